//! The flags for GLSL text, and the stage that a file's name gives.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use shaderkiln::Source;
use shaderkiln::ir::Stage;

use crate::failure::{Failure, Kind};
use crate::files;

/// glslang's extensions. `--stage` takes them, and the stages' own names.
const STAGES: [(&str, Stage); 14] = [
    ("vert", Stage::Vertex),
    ("tesc", Stage::TessellationControl),
    ("tese", Stage::TessellationEvaluation),
    ("geom", Stage::Geometry),
    ("frag", Stage::Fragment),
    ("comp", Stage::Compute),
    ("task", Stage::Task),
    ("mesh", Stage::Mesh),
    ("rgen", Stage::RayGeneration),
    ("rint", Stage::Intersection),
    ("rahit", Stage::AnyHit),
    ("rchit", Stage::ClosestHit),
    ("rmiss", Stage::Miss),
    ("rcall", Stage::Callable),
];
const VERSIONS: [&str; 17] = [
    "100", "110", "120", "130", "140", "150", "300", "310", "320", "330", "400", "410", "420", "430", "440", "450",
    "460",
];

#[derive(clap::Args)]
#[command(next_help_heading = "GLSL text")]
pub struct GlslFlags {
    /// The stage, in place of the one that the file's name gives; for a pipeline, one for each file
    #[arg(long = "stage", value_name = "STAGE", value_delimiter = ',', value_parser = stage())]
    stages: Vec<Stage>,
    /// Define a macro, by default as 1
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    pub defines: Vec<String>,
    /// Look in this folder for included files
    #[arg(short = 'I', value_name = "DIR")]
    pub folders: Vec<PathBuf>,
    /// The version of text that has no #version; 100, 300, 310 and 320 are ES [default: 110]
    #[arg(long, value_name = "N", value_parser = version(), hide_possible_values = true)]
    pub default_version: Option<u16>,
}

impl GlslFlags {
    /// Whether a file that might be machine code is GLSL. A stage is no proof, as code may be saved under any name.
    pub fn claims(&self, path: &Path, bytes: &[u8]) -> bool {
        let has_stage = !self.stages.is_empty() || stage_by_name(path).is_some();
        // The address in the first word of code has a zero byte, and so has every program and .gsh file.
        let is_text = !bytes.iter().take(16).any(|&byte| byte == 0);
        let is_utf16 = matches!(bytes, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]);
        match Source::of(bytes) {
            Source::Glsl if !has_stage => !bytes.contains(&0),
            Source::Glsl | Source::Spirv => has_stage && (is_text || is_utf16) && !files::is_spirv(bytes),
            _ => false,
        }
    }

    /// The stage of the file at `index` among `paths`. One `--stage` for a pipeline is for the files whose names give none.
    pub fn stage(&self, paths: &[&Path], index: usize) -> Result<Option<Stage>, Failure> {
        let stage = match self.stages[..] {
            _ if self.stages.len() == paths.len() => Some(self.stages[index]),
            [] | [_] => stage_by_name(paths[index]).or(self.stages.first().copied()),
            _ => return Err(Failure::new(Kind::Invalid, "--stage must name one stage for each file")),
        };
        match STAGES.iter().find(|&&(_, known)| Some(known) == stage && !is_supported(known)) {
            Some((extension, stage)) => Err(Failure::new(
                Kind::Unsupported,
                format_args!("the {} stage (.{extension}) is not supported in GLSL, but only in SPIR-V", stage.name()),
            )),
            None => Ok(stage),
        }
    }
}

fn is_supported(stage: Stage) -> bool {
    stage as u8 <= Stage::Compute as u8
}

fn by_extension(extension: &OsStr) -> Option<Stage> {
    STAGES.iter().find(|(known, _)| extension.eq_ignore_ascii_case(known)).map(|&(_, stage)| stage)
}

/// That of `a.vert` or `a.vert.glsl`.
fn stage_by_name(path: &Path) -> Option<Stage> {
    let is_double = path.extension()?.eq_ignore_ascii_case("glsl");
    by_extension(if is_double { Path::new(path.file_stem()?) } else { path }.extension()?)
}

fn stage() -> impl TypedValueParser<Value = Stage> {
    let value = |(extension, stage): (_, Stage)| {
        let value = PossibleValue::new(extension).hide(!is_supported(stage));
        if extension == stage.name() { value } else { value.alias(stage.name()) }
    };
    PossibleValuesParser::new(STAGES.map(value)).try_map(|name| {
        let found = STAGES.iter().find(|(extension, stage)| name == *extension || name == stage.name());
        found.map(|&(_, stage)| stage).ok_or("no such stage")
    })
}

fn version() -> impl TypedValueParser<Value = u16> {
    PossibleValuesParser::new(VERSIONS).try_map(|number| number.parse())
}
