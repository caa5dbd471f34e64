//! Mesa's machine code for the corpus, with the registers that Mesa's driver would program.

use std::collections::BTreeMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{self, Command};

use serde::Deserialize;

use shaderkiln::r600::registers::Field;
use shaderkiln::r600::registers::*;
use shaderkiln::r600::{Chip, Registers};

use crate::corpus::{Shader, cache};

pub const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tools/peers/mesa-r600");
/// Mesa does not print how much scratch memory it asks for.
const SCRATCH_DWORDS: u32 = 4 * 4096;

/// The numbers that Mesa's layout gives to kinds of input and output.
pub mod name {
    pub const POSITION: u32 = 0;
    pub const POINT_SIZE: u32 = 4;
    pub const GENERIC: u32 = 5;
    pub const FACE: u32 = 7;
    pub const FIRST_ATTRIBUTE: u32 = 15;
    /// The semantic id of location 0.
    pub const FIRST_VARYING_ID: u32 = 10;
    /// That of the primitive's id.
    pub const PRIMITIVE_ID: u32 = 201;
}

/// A line of `mesa-r600`. One for a shader that Mesa fails to compile has no code.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Compiled {
    pub file: PathBuf,
    pub stage: String,
    pub code: Vec<u32>,
    pub layout: Layout,
    pub gprs: u32,
    pub stack: u32,
    /// By address, if it drew.
    pub registers: BTreeMap<u32, u32>,
    /// The hardware stage that it drew in.
    pub hardware: String,
    /// The words of a control shader's constant buffer 16.
    pub lds_layout: Vec<u32>,
    /// Mesa counts only the program's own stages.
    mesa_cf: Option<u32>,
    pub groups: u32,
    pub slots: u32,
    pub literal_dwords: u32,
    pub fetches: u32,
    pub cf: u32,
    pub alu_clauses: u32,
    pub fetch_clauses: u32,
    pub loops: u32,
}

#[derive(Clone, Default, Deserialize)]
pub struct Layout {
    pub info: Info,
    pub inputs: Vec<Varying>,
    outputs: Vec<Varying>,
    pub uniforms: Vec<Uniform>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Info {
    uses_kill: u32,
    nr_ps_color_exports: u32,
    ps_color_export_mask: u32,
    needs_scratch_space: u32,
    pub rat_base: u32,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Varying {
    pub name: u32,
    pub spi_sid: u32,
    /// In bytes, for a geometry shader's input.
    pub ring_offset: u32,
    gpr: u32,
    /// 0 flat, 1 linear, otherwise with perspective.
    interpolate: u32,
    /// 0 centre, 1 centroid, 2 sample.
    interpolate_location: u32,
}

#[derive(Clone, Deserialize)]
pub struct Uniform {
    pub kind: String,
    #[serde(rename = "type")]
    pub type_name: String,
    pub name: String,
    pub base: u32,
    pub binding: u32,
}

pub fn json_lines(text: &[u8]) -> Vec<Compiled> {
    serde_json::Deserializer::from_slice(text).into_iter().collect::<Result<_, _>>().unwrap()
}

/// Mesa's code for each shader alone.
pub fn compile(shaders: &[&Shader], chip: Chip, backend: &str) -> Vec<Compiled> {
    let inputs: Vec<_> = shaders.iter().map(|shader| shader.files.spirv.to_str().unwrap().to_owned()).collect();
    run(&inputs, chip, backend, &["--separable", "--code", "--layout"]).concat()
}

/// The lines that the script prints for each of `inputs`. They are kept beside the corpus, under a hash of all that went
/// into them.
pub fn run(inputs: &[String], chip: Chip, backend: &str, options: &[&str]) -> Vec<Vec<Compiled>> {
    if inputs.is_empty() {
        return Vec::new();
    }
    let files = inputs.iter().flat_map(|input| input.split(':').next().unwrap().split(',')).map(PathBuf::from);
    let script = ["mesa-r600", "runner.c", "fake_radeon.c"].map(|name| Path::new(SCRIPT).with_file_name(name));
    let mut hasher = DefaultHasher::new();
    (inputs, options).hash(&mut hasher);
    files.chain(script).for_each(|file| fs::read(file).unwrap().hash(&mut hasher));
    let cached = cache().join(format!("shaderkiln-peers/{chip}-{backend}-{:x}.jsonl", hasher.finish()));
    let lines = json_lines(&fs::read(&cached).unwrap_or_else(|_| {
        let common = ["--quick", "--chip", chip.name(), "--backend", backend];
        let output = Command::new(SCRIPT).args(common).args(options).args(inputs).output().unwrap();
        let is_whole =
            json_lines(&output.stdout).last().is_some_and(|line| line.file == Path::new(&inputs[inputs.len() - 1]));
        assert!(is_whole, "{}", String::from_utf8_lossy(&output.stderr));
        let partial = cached.with_extension(process::id().to_string());
        fs::write(&partial, &output.stdout).and_then(|()| fs::rename(&partial, &cached)).unwrap();
        output.stdout
    }));
    let by_input: BTreeMap<_, _> =
        lines.chunk_by(|one, next| one.file == next.file).map(|lines| (lines[0].file.as_path(), lines)).collect();
    inputs.iter().map(|input| by_input[Path::new(input)].to_vec()).collect()
}

impl Compiled {
    pub fn registers(&self, chip: Chip, group_size: [u32; 3]) -> Registers {
        let stage = match self.stage.as_str() {
            "VS" => StageRegisters::Vertex(self.layout.vertex()),
            "FS" => StageRegisters::Pixel(self.layout.pixel(chip)),
            _ => crate::asm::compute_registers(chip, group_size, chip.generation().lds_dwords()).stage,
        };
        self.with_resources(chip, stage)
    }

    /// Whether it is a copy shader or a default control shader.
    pub fn is_added(&self) -> bool {
        self.mesa_cf.is_none()
    }

    pub fn with_resources(&self, chip: Chip, stage: StageRegisters) -> Registers {
        let mut registers = Registers::new(chip, stage);
        registers.resources |= resources::NUM_GPRS.put(self.gprs) | resources::STACK_SIZE.put(self.stack);
        registers.scratch_dwords = self.layout.info.needs_scratch_space * SCRATCH_DWORDS;
        registers.clause_temporaries = 4;
        registers
    }
}

impl Layout {
    /// Registers with no outputs yet, for a vertex shader.
    pub fn attributes(&self) -> VertexRegisters {
        let mut vertex = VertexRegisters::default();
        for input in &self.inputs {
            vertex.semantics[input.gpr as usize - 1] = (input.name - name::FIRST_ATTRIBUTE) as u8;
        }
        vertex
    }

    fn vertex(&self) -> VertexRegisters {
        let mut vertex = self.attributes();
        for (parameter, output) in self.outputs.iter().filter(|output| output.spi_sid != 0).enumerate() {
            vertex.out_ids[parameter] = output.spi_sid as u8;
            vertex.out_config = vs_out_config::VS_EXPORT_COUNT.put(parameter as u32);
        }
        vertex
    }

    fn pixel(&self, chip: Chip) -> PixelRegisters {
        use ps_in_control_0::*;
        let (mut pixel, generation) = (PixelRegisters::default(), chip.generation());
        let listed = self.inputs.iter().filter(|input| input.spi_sid != 0 || !generation.is_evergreen_or_later());
        for (control, input) in pixel.input_cntl.iter_mut().zip(listed.clone()) {
            *control = input.control();
            pixel.baryc_cntl |= input.barycentric_enable().put(1);
        }
        if pixel.baryc_cntl == 0 {
            pixel.baryc_cntl = baryc_cntl::PERSP_SAMPLE_ENA.put(1);
        }
        let count = (listed.count() as u32).max(generation.is_evergreen_or_later().into());
        pixel.in_control_0 = NUM_INTERP.put(count) | PERSP_GRADIENT_ENA.mask() | LINEAR_GRADIENT_ENA.mask();
        let gpr_of = |name| self.inputs.iter().find(|input| input.name == name).map(|input| input.gpr);
        if let Some(gpr) = gpr_of(name::POSITION) {
            pixel.in_control_0 |= POSITION_ENA.mask() | POSITION_ADDR.put(gpr);
            pixel.input_z = input_z::PROVIDE_Z_TO_SPI.mask();
        }
        if let Some(gpr) = gpr_of(name::FACE) {
            pixel.in_control_1 = ps_in_control_1::FRONT_FACE_ENA.mask() | ps_in_control_1::FRONT_FACE_ADDR.put(gpr);
        }
        let has_depth = self.outputs.iter().any(|output| output.name == name::POSITION);
        pixel.exports =
            exports_ps::EXPORT_COLORS.put(self.info.nr_ps_color_exports) | exports_ps::EXPORT_Z.flag(has_depth);
        pixel.cb_shader_mask = self.info.ps_color_export_mask;
        pixel.db_shader_control = db_shader_control::KILL_ENABLE.put(self.info.uses_kill)
            | db_shader_control::Z_EXPORT_ENABLE.flag(has_depth);
        pixel
    }
}

impl Varying {
    fn control(&self) -> u32 {
        use ps_input_cntl::*;
        let mode = FLAT_SHADE.flag(self.interpolate == 0) | SEL_LINEAR.flag(self.interpolate == 1);
        let place = SEL_CENTROID.flag(self.interpolate_location == 1) | SEL_SAMPLE.flag(self.interpolate_location == 2);
        SEMANTIC.put(self.spi_sid) | mode | place
    }

    fn barycentric_enable(&self) -> Field {
        use baryc_cntl::*;
        let by_place = match self.interpolate {
            0 => [Field::ABSENT; 3],
            1 => [LINEAR_CENTER_ENA, LINEAR_CENTROID_ENA, LINEAR_SAMPLE_ENA],
            _ => [PERSP_CENTER_ENA, PERSP_CENTROID_ENA, PERSP_SAMPLE_ENA],
        };
        by_place[self.interpolate_location as usize]
    }
}
