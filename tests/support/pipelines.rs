//! Linked pipelines with a geometry shader, tessellation or stream-out: the corpus's, and our own samples.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use serde::Deserialize;
use shaderkiln::r600::Chip;
use spirv::{Capability, Decoration, ExecutionMode, Op};

use crate::corpus;
use crate::module::{has_capability, instructions};

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/pipelines");
const TRIANGLE_VERTICES: u8 = 3;
/// Each has one feature. `plain.vert` goes first, and `plain.frag` last, unless it has its own. A number is the size
/// of an input patch, and `strips` draws triangle strips with adjacency.
const SAMPLES: &[&str] = &[
    "four-buffers.vert",
    "third-buffer.vert",
    "components.vert",
    "shared-location.vert",
    "primitive-id.frag",
    "triangles.geom",
    "points.geom",
    "cuts.geom",
    "lines-adjacency.geom",
    "triangles-adjacency.geom",
    "triangles-adjacency.geom strips",
    "instanced.geom",
    "primitive-id.geom primitive-id.frag",
    "layer.geom",
    "viewport.geom",
    "clip-distances.geom",
    "indexed.geom",
    "no-vertex.geom",
    "129-vertices.geom",
    "257-vertices.geom",
    "513-vertices.geom",
    "captured.geom",
    "streams.geom",
    "third-stream.geom",
    "plain.tesc triangles.tese",
    "plain.tesc clockwise.tese",
    "plain.tesc quads.tese 4",
    "plain.tesc isolines.tese",
    "plain.tesc points.tese",
    "plain.tesc levels.tese",
    "plain.tesc captured.tese",
    "plain.tesc quads.tese primitive-id.frag",
    "plain.tesc triangles.tese triangles.geom",
    "plain.tesc isolines.tese cuts.geom",
    "barrier.tesc patch.tese",
    "indexed-levels.tesc triangles.tese",
    "32-vertices.tesc triangles.tese 32",
    "32-vertices.tesc last-vertex.tese 7",
    "triangles.tese",
    "isolines.tese",
    "levels.tese 2",
    "last-vertex.tese 32",
    "triangles.tese captured.geom",
];

#[derive(Clone)]
pub struct Pipeline {
    pub name: String,
    /// The stages' modules, from the vertex shader to the fragment shader.
    pub spirv: Vec<PathBuf>,
    pub patch_vertices: u8,
    /// Whether it is drawn with triangle strips that have adjacency.
    pub has_strips: bool,
    /// Whether it uses 64-bit numbers.
    pub is_wide: bool,
    /// A JSON list, which has the uniform buffers at some of piglit's draws.
    pub uniforms: Option<PathBuf>,
}

impl Pipeline {
    pub fn modules(&self) -> Vec<Vec<u8>> {
        self.spirv.iter().map(|path| fs::read(path).unwrap()).collect()
    }

    /// Before Evergreen there is no tessellation, no storage buffer can be written, and a geometry shader has one stream and one invocation.
    pub fn runs_on(&self, chip: Chip) -> bool {
        let needs_evergreen = |module: &Vec<u8>| {
            let is_late = |(op, operands): (Op, Vec<u32>)| match op {
                Op::ExecutionMode => operands[1] == ExecutionMode::Invocations as u32 && operands[2] > 1,
                Op::Decorate => operands[1] == Decoration::BufferBlock as u32,
                _ => false,
            };
            has_capability(module, Capability::GeometryStreams) || instructions(module).any(is_late)
        };
        chip.generation().is_evergreen_or_later() || !(self.has("tese") || self.modules().iter().any(needs_evergreen))
    }

    /// Whether it has the stage with this extension, such as `geom`.
    pub fn has(&self, stage: &str) -> bool {
        self.spirv.iter().any(|path| path.with_extension("").extension().is_some_and(|own| own == stage))
    }
}

/// The corpus's pipelines and then our samples, which are compiled into `folder`. `CORPUS` picks among both.
pub fn all(folder: &str) -> Vec<Pipeline> {
    [of_corpus(), samples(folder)].concat()
}

/// Our samples, and one of so many `parts` of the corpus; with `KILN_ALL`, all of it.
pub fn part(all: &[Pipeline], part: usize, parts: usize) -> Vec<&Pipeline> {
    let (part, parts) = if corpus::takes_all() { (0, 1) } else { (part, parts) };
    let is_taken = |(number, pipeline): &(usize, &Pipeline)| number % parts == part || pipeline.uniforms.is_none();
    all.iter().enumerate().filter(is_taken).map(|(_, pipeline)| pipeline).collect()
}

/// The corpus's alone.
pub fn of_corpus() -> Vec<Pipeline> {
    #[derive(Deserialize)]
    struct Row {
        name: String,
        group: String,
        patch_vertices: Option<u8>,
        files: Files,
    }
    #[derive(Deserialize)]
    struct Files {
        spirv: Vec<PathBuf>,
        uniforms: PathBuf,
    }
    let folder = corpus::folder("pipelines");
    let pipelines = corpus::index::<Row>("pipelines").into_iter().map(|row| Pipeline {
        name: row.name,
        spirv: row.files.spirv.iter().map(|path| folder.join(path)).collect(),
        patch_vertices: row.patch_vertices.unwrap_or(TRIANGLE_VERTICES),
        has_strips: false,
        is_wide: row.group == "wide",
        uniforms: Some(folder.join(row.files.uniforms)),
    });
    pipelines.filter(|pipeline| corpus::is_picked(&pipeline.name)).collect()
}

/// Our samples, which are compiled into `folder`.
pub fn samples(folder: &str) -> Vec<Pipeline> {
    static COMPILED: OnceLock<PathBuf> = OnceLock::new();
    let folder = COMPILED.get_or_init(|| compile_samples(Path::new(folder)));
    let pipelines = SAMPLES.iter().map(|sample| {
        let words = || sample.split(' ');
        let plain = |stage| Some(format!("plain.{stage}")).filter(|_| !words().any(|word| word.ends_with(stage)));
        let own = words().filter(|word| word.contains('.')).map(String::from);
        let files = plain("vert").into_iter().chain(own).chain(plain("frag"));
        Pipeline {
            name: format!("samples/{sample}"),
            spirv: files.map(|file| folder.join(file + ".spv")).collect(),
            patch_vertices: words().find_map(|word| word.parse().ok()).unwrap_or(TRIANGLE_VERTICES),
            has_strips: words().any(|word| word == "strips"),
            is_wide: false,
            uniforms: None,
        }
    });
    pipelines.filter(|pipeline| corpus::is_picked(&pipeline.name)).collect()
}

/// Compiles those that have changed, and gives the folder of the modules.
fn compile_samples(parent: &Path) -> PathBuf {
    let glslang = |arguments: &[&Path]| {
        let output = Command::new("glslangValidator").args(arguments).output().unwrap();
        let text = String::from_utf8_lossy(&output.stdout).into_owned();
        assert!(output.status.success(), "{text}");
        text
    };
    let folder = parent.join("pipelines");
    let limits = folder.join("limits.conf");
    fs::create_dir_all(&folder).unwrap();
    let defaults = glslang(&[Path::new("-c")]);
    fs::write(&limits, defaults + "MaxGeometryOutputVertices 1024\n").unwrap();
    let changed_at = |path: &Path| fs::metadata(path).and_then(|data| data.modified()).ok();
    for source in fs::read_dir(SOURCES).unwrap().map(|entry| entry.unwrap().path()) {
        let module = folder.join(source.file_name().unwrap()).with_added_extension("spv");
        if changed_at(&module) < changed_at(&source) {
            glslang(&[Path::new("-V"), &limits, &source, Path::new("-o"), &module]);
        }
    }
    folder
}
