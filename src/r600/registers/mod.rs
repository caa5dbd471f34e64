//! The state registers that a driver programs along with a shader.

mod fields;
mod list;
mod pipeline;
mod stages;

pub use self::fields::*;
pub use self::list::Register;
pub use self::pipeline::{MAX_PATCH_VERTICES, Patches, PipelineRegisters};
pub use self::stages::*;
pub use super::isa::{Field, FieldByGeneration};
use super::{Chip, Errata};

/// The loop constant with the highest count. Our loops need one with a count, but may run for more rounds.
pub const LONGEST_LOOP: u32 = loop_const::COUNT.mask() | loop_const::INC.put(1);
/// The semantic id of an unused entry.
pub const NO_SEMANTIC: u8 = 0xFF;
/// The most attributes, parameters or pixel inputs.
pub const MAX_VARYINGS: usize = 32;

/// The register values for one shader. The modules beside this type name their fields.
///
/// A driver writes each word as it is, unless its comment gives a rule for merging the driver's own state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Registers {
    /// The chip that they are for.
    pub chip: Chip,
    /// SQ_PGM_RESOURCES of the stage.
    pub resources: u32,
    /// SQ_PGM_RESOURCES_2 of the stage, from Evergreen on.
    pub resources_2: u32,
    /// The stage's TMP_RING_ITEMSIZE: dwords of scratch memory for each lane, four to an element.
    pub scratch_dwords: u32,
    /// The stage's first SQ_LOOP_CONST: number 0 for PS, 32 for VS and ES, 64 for GS, 96 for HS, 128 for LS and 160 for
    /// compute.
    pub loop_const: u32,
    /// How many clause temporaries the driver must have set aside (NUM_CLAUSE_TEMP_GPRS), counted down from R127.
    pub clause_temporaries: u8,
    /// Whether constants come from the constant file (DX9_CONSTS of SQ_CONFIG) and not from banks.
    pub constant_file: bool,
    /// The registers that only this stage has.
    pub stage: StageRegisters,
}

/// The registers that only one stage has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StageRegisters {
    /// Those of the VS stage, which feeds the rasteriser: a vertex, evaluation or copy shader.
    Vertex(VertexRegisters),
    /// A pixel shader's.
    Pixel(PixelRegisters),
    /// A compute shader's.
    Compute(ComputeRegisters),
    /// Those of the ES stage: a vertex or evaluation shader before a geometry shader.
    Export(ExportRegisters),
    /// A geometry shader's.
    Geometry(GeometryRegisters),
    /// Those of the LS stage: a vertex shader before tessellation.
    Local(LocalRegisters),
    /// A control shader's.
    Hull(HullRegisters),
}

/// The registers of the VS stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VertexRegisters {
    /// SPI_VS_OUT_CONFIG.
    pub out_config: u32,
    /// The semantic id of each parameter. Four make an SPI_VS_OUT_ID word, lowest byte first.
    pub out_ids: [u8; MAX_VARYINGS],
    /// PA_CL_VS_OUT_CNTL. CLIP_DIST_ENA has every clip distance that the shader writes: AND it with the planes that
    /// are enabled. A point is never clipped, so OR the result into CULL_DIST_ENA too. The fixed planes of
    /// PA_CL_CLIP_CNTL are only for a shader that writes no clip distance. From Evergreen on, USE_VTX_VIEWPORT_INDX
    /// needs VGT_REUSE_OFF.
    pub out_cntl: u32,
    /// SQ_VTX_SEMANTIC: entry i is the attribute location that the fetch shader leaves in R(i + 1).
    pub semantics: [u8; MAX_VARYINGS],
    /// What it captures.
    pub stream_out: StreamOut,
    /// Set for an evaluation shader.
    pub tessellator: Option<Tessellator>,
    /// Whether it passes the primitive's id, which the hardware gives it, to the fragment shader.
    pub exports_primitive_id: bool,
    /// Whether it is a copy shader. SQ_VTX_SEMANTIC then belongs to the vertex shader, in an earlier stage.
    pub is_copy_shader: bool,
}

/// A pixel shader's registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PixelRegisters {
    /// SQ_PGM_EXPORTS_PS.
    pub exports: u32,
    /// SPI_PS_IN_CONTROL_0.
    pub in_control_0: u32,
    /// SPI_PS_IN_CONTROL_1.
    pub in_control_1: u32,
    /// SPI_PS_INPUT_CNTL, of which the first NUM_INTERP count. DEFAULT_VAL and CYL_WRAP are the driver's. It may also
    /// OR in FLAT_SHADE for a flat-shaded colour, and PT_SPRITE_TEX for a coordinate that a sprite replaces.
    pub input_cntl: [u32; MAX_VARYINGS],
    /// SPI_INPUT_Z.
    pub input_z: u32,
    /// SPI_BARYC_CNTL, from Evergreen on.
    pub baryc_cntl: u32,
    /// CB_SHADER_MASK: four bits for each colour target. It must match the exports, so a driver's write masks and
    /// RATs go in CB_TARGET_MASK.
    pub cb_shader_mask: u32,
    /// DB_SHADER_CONTROL. COVERAGE_TO_MASK_ENABLE, DUAL_EXPORT_ENABLE, ALPHA_TO_MASK_DISABLE and DB_SOURCE_FORMAT are
    /// the driver's. With an alpha test, replace Z_ORDER by 0 (LATE_Z). Without multisampling, clear
    /// MASK_EXPORT_ENABLE if the API then ignores the shader's mask, as OpenGL does.
    pub db_shader_control: u32,
}

/// A compute shader's registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ComputeRegisters {
    /// SPI_COMPUTE_NUM_THREAD_X, _Y and _Z.
    pub group_size: [u32; 3],
    /// SQ_LDS_ALLOC.
    pub lds_alloc: u32,
}

impl Default for VertexRegisters {
    fn default() -> Self {
        Self {
            out_config: 0,
            out_ids: [NO_SEMANTIC; MAX_VARYINGS],
            out_cntl: 0,
            semantics: [NO_SEMANTIC; MAX_VARYINGS],
            stream_out: StreamOut::default(),
            tessellator: None,
            exports_primitive_id: false,
            is_copy_shader: false,
        }
    }
}

impl VertexRegisters {
    /// How many parameters the shader exports.
    pub fn parameters(&self) -> usize {
        vs_out_config::VS_EXPORT_COUNT.get(self.out_config) as usize + 1
    }

    /// SQ_VTX_SEMANTIC_CLEAR: one bit for each unused entry of `semantics`.
    pub fn semantic_clear(&self) -> u32 {
        semantic_clear(&self.semantics)
    }
}

/// SQ_VTX_SEMANTIC_CLEAR: one bit for each unused entry of `semantics`.
pub fn semantic_clear(semantics: &[u8; MAX_VARYINGS]) -> u32 {
    semantics.iter().rev().fold(0, |clear, &id| clear << 1 | u32::from(id == NO_SEMANTIC))
}

impl StageRegisters {
    /// SQ_VTX_SEMANTIC, in a stage that can call a fetch shader.
    pub fn semantics(&self) -> Option<&[u8; MAX_VARYINGS]> {
        match self {
            Self::Vertex(VertexRegisters { semantics, tessellator: None, is_copy_shader: false, .. })
            | Self::Export(ExportRegisters { semantics, tessellator: None, .. })
            | Self::Local(LocalRegisters { semantics, .. }) => Some(semantics),
            _ => None,
        }
    }
}

impl PixelRegisters {
    /// The SPI_PS_INPUT_CNTL words that count.
    pub fn inputs(&self) -> &[u32] {
        let count = ps_in_control_0::NUM_INTERP.get(self.in_control_0) as usize;
        self.input_cntl.get(..count).unwrap_or(&self.input_cntl)
    }

    /// CB_SHADER_CONTROL, before Evergreen: one bit for each colour target in the mask. With dual-source blending,
    /// clear bit 1: the second source is no target.
    pub fn cb_shader_control(&self) -> u32 {
        (0..8).fold(0, |targets, target| targets | u32::from(self.cb_shader_mask >> (4 * target) & 0xF != 0) << target)
    }
}

impl Registers {
    /// The registers of a shader with no GPRs, stack or scratch memory yet.
    pub fn new(chip: Chip, stage: StageRegisters) -> Self {
        let is_pixel = matches!(stage, StageRegisters::Pixel(_));
        Self {
            chip,
            resources: resources::DX10_CLAMP.mask()
                | resources::PRIME_CACHE_ON_DRAW.on(chip.generation()).flag(is_pixel)
                | resources::UNCACHED_FIRST_INST.flag(is_pixel && chip.has(Errata::UNCACHED_FIRST_INST)),
            resources_2: 0,
            scratch_dwords: 0,
            loop_const: LONGEST_LOOP,
            clause_temporaries: 0,
            constant_file: false,
            stage,
        }
    }

    /// NUM_GPRS.
    pub fn gprs(&self) -> u32 {
        resources::NUM_GPRS.get(self.resources)
    }

    /// STACK_SIZE, in units of four elements.
    pub fn stack_size(&self) -> u32 {
        resources::STACK_SIZE.get(self.resources)
    }

    /// Dwords of local data share for each workgroup.
    pub fn lds_dwords(&self) -> u32 {
        match self.stage {
            StageRegisters::Compute(compute) => lds_alloc::SIZE.get(compute.lds_alloc),
            _ => 0,
        }
    }
}
