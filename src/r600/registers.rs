//! The state registers that a driver programs along with a shader.

use serde::{Deserialize, Serialize};

use super::isa::fields;
pub use super::isa::{Field, FieldByGeneration};
use super::{Chip, Errata, Generation};

fields! {
    /// SQ_PGM_RESOURCES_VS, _PS and _LS.
    resources { NUM_GPRS (0, 7) STACK_SIZE (8, 15) DX10_CLAMP (21) UNCACHED_FIRST_INST (28) }
    /// SQ_PGM_RESOURCES_2_VS, _PS and _LS. Zero rounds to nearest even and flushes denormals.
    resources_2 { SINGLE_ROUND (0, 1) ALLOW_SINGLE_DENORM_IN (4) ALLOW_SINGLE_DENORM_OUT (5) }
    /// SQ_VSTMP_, SQ_PSTMP_ and SQ_LSTMP_RING_ITEMSIZE, in dwords.
    ring_item_size { ITEMSIZE (0, 14) }
    /// SQ_LOOP_CONST.
    loop_const { COUNT (0, 11) INIT (12, 23) INC (24, 31) }
    /// SPI_VS_OUT_CONFIG.
    vs_out_config {
        /// Parameters, less one.
        VS_EXPORT_COUNT (1, 5)
    }
    /// SPI_VS_OUT_ID.
    vs_out_id { SEMANTIC_0 (0, 7) SEMANTIC_1 (8, 15) SEMANTIC_2 (16, 23) SEMANTIC_3 (24, 31) }
    /// PA_CL_VS_OUT_CNTL.
    vs_out_cntl {
        CLIP_DIST_ENA (0, 7) CULL_DIST_ENA (8, 15)
        USE_VTX_POINT_SIZE (16) USE_VTX_EDGE_FLAG (17) USE_VTX_RENDER_TARGET_INDX (18) USE_VTX_VIEWPORT_INDX (19)
        VS_OUT_MISC_VEC_ENA (21) VS_OUT_CCDIST0_VEC_ENA (22) VS_OUT_CCDIST1_VEC_ENA (23)
    }
    /// SQ_VTX_SEMANTIC.
    vtx_semantic { SEMANTIC_ID (0, 7) }
    /// SQ_PGM_EXPORTS_PS.
    exports_ps { EXPORT_Z (0) EXPORT_COLORS (1, 4) }
    /// SPI_PS_INPUT_CNTL.
    ps_input_cntl {
        SEMANTIC (0, 7)
        /// For an input that no parameter feeds: bit 1 makes x, y and z one, and bit 0 makes w one.
        DEFAULT_VAL (8, 9)
        FLAT_SHADE (10) SEL_CENTROID (11) SEL_LINEAR (12) PT_SPRITE_TEX (17) SEL_SAMPLE (18)
    }
    /// SPI_PS_IN_CONTROL_0.
    ps_in_control_0 {
        NUM_INTERP (0, 5) POSITION_ENA (8) POSITION_CENTROID (9) POSITION_ADDR (10, 14)
        BARYC_SAMPLE_CNTL [(26, 27) (26, 27) () ()]
        PERSP_GRADIENT_ENA (28) LINEAR_GRADIENT_ENA (29) POSITION_SAMPLE (30)
    }
    /// SPI_PS_IN_CONTROL_1.
    ps_in_control_1 {
        FRONT_FACE_ENA (8) FRONT_FACE_ADDR (12, 16) FIXED_PT_POSITION_ENA (24) FIXED_PT_POSITION_ADDR (25, 29)
    }
    /// SPI_INPUT_Z.
    input_z { PROVIDE_Z_TO_SPI (0) }
    /// SPI_BARYC_CNTL, with the fields in the order in which the enabled pairs fill registers.
    baryc_cntl {
        PERSP_SAMPLE_ENA (8, 9) PERSP_CENTER_ENA (0, 1) PERSP_CENTROID_ENA (4, 5)
        LINEAR_SAMPLE_ENA (24, 25) LINEAR_CENTER_ENA (16, 17) LINEAR_CENTROID_ENA (20, 21)
    }
    /// DB_SHADER_CONTROL.
    db_shader_control {
        Z_EXPORT_ENABLE (0) STENCIL_EXPORT_ENABLE (1) Z_ORDER (4, 5) KILL_ENABLE (6) MASK_EXPORT_ENABLE (8)
        EXEC_ON_HIER_FAIL [() () (10) (10)]
        EXEC_ON_NOOP [() () (11) (11)]
        DEPTH_BEFORE_SHADER [() () (15) (15)]
        /// 1 promises a depth no greater than the pixel's, and 2 one no less.
        CONSERVATIVE_Z_EXPORT [() () (16, 17) (16, 17)]
    }
    /// SQ_LDS_ALLOC.
    lds_alloc {
        /// In dwords.
        SIZE (0, 13)
        WAVES (14, 23)
    }
}

/// The loop constant with the highest count. Our loops need one with a count, but may run for more rounds.
pub const LONGEST_LOOP: u32 = loop_const::COUNT.mask() | loop_const::INC.put(1);
/// The semantic id of an unused entry.
pub const NO_SEMANTIC: u8 = 0xFF;
/// The most attributes, parameters or pixel inputs.
pub const MAX_VARYINGS: usize = 32;

/// The register values for one shader. The modules beside this type name their fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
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
    /// The stage's first SQ_LOOP_CONST.
    pub loop_const: u32,
    /// How many clause temporaries the driver must have set aside (NUM_CLAUSE_TEMP_GPRS), counted down from R127.
    pub clause_temporaries: u8,
    /// Whether constants come from the constant file (DX9_CONSTS of SQ_CONFIG) and not from banks.
    pub constant_file: bool,
    /// The registers that only this stage has.
    pub stage: StageRegisters,
}

/// The registers that only one stage has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[non_exhaustive]
pub enum StageRegisters {
    /// A vertex shader's.
    Vertex(VertexRegisters),
    /// A pixel shader's.
    Pixel(PixelRegisters),
    /// A compute shader's.
    Compute(ComputeRegisters),
}

/// A vertex shader's registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct VertexRegisters {
    /// SPI_VS_OUT_CONFIG.
    pub out_config: u32,
    /// The semantic id of each parameter. Four make an SPI_VS_OUT_ID word, lowest byte first.
    pub out_ids: [u8; MAX_VARYINGS],
    /// PA_CL_VS_OUT_CNTL.
    pub out_cntl: u32,
    /// SQ_VTX_SEMANTIC: entry i is the attribute location that the fetch shader leaves in R(i + 1).
    pub semantics: [u8; MAX_VARYINGS],
}

/// A pixel shader's registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct PixelRegisters {
    /// SQ_PGM_EXPORTS_PS.
    pub exports: u32,
    /// SPI_PS_IN_CONTROL_0.
    pub in_control_0: u32,
    /// SPI_PS_IN_CONTROL_1.
    pub in_control_1: u32,
    /// SPI_PS_INPUT_CNTL, of which the first NUM_INTERP count.
    pub input_cntl: [u32; MAX_VARYINGS],
    /// SPI_INPUT_Z.
    pub input_z: u32,
    /// SPI_BARYC_CNTL, from Evergreen on.
    pub baryc_cntl: u32,
    /// CB_SHADER_MASK: four bits for each colour target.
    pub cb_shader_mask: u32,
    /// DB_SHADER_CONTROL.
    pub db_shader_control: u32,
}

/// A compute shader's registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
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
        self.semantics.iter().rev().fold(0, |clear, &id| clear << 1 | u32::from(id == NO_SEMANTIC))
    }
}

impl PixelRegisters {
    /// The SPI_PS_INPUT_CNTL words that count.
    pub fn inputs(&self) -> &[u32] {
        let count = ps_in_control_0::NUM_INTERP.get(self.in_control_0) as usize;
        self.input_cntl.get(..count).unwrap_or(&self.input_cntl)
    }

    /// CB_SHADER_CONTROL, before Evergreen: one bit for each colour target in the mask.
    pub fn cb_shader_control(&self) -> u32 {
        (0..8).fold(0, |targets, target| targets | u32::from(self.cb_shader_mask >> (4 * target) & 0xF != 0) << target)
    }
}

/// One register, as [`Registers::for_each`] gives it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Register {
    /// AMD's name for it, without the index.
    pub name: &'static str,
    /// Its place in a run of registers, such as SPI_PS_INPUT_CNTL_0 to _31.
    pub index: Option<u8>,
    /// The whole word.
    pub value: u32,
    layout: Layout,
    generation: Generation,
}

type Layout = &'static [(&'static str, FieldByGeneration)];

impl Register {
    /// The name and value of each field.
    pub fn fields(self) -> impl Iterator<Item = (&'static str, u32)> {
        let placed = self.layout.iter().map(move |&(name, field)| (name, field.on(self.generation)));
        placed.filter(|&(_, field)| field != Field::ABSENT).map(move |(name, field)| (name, field.get(self.value)))
    }
}

impl Registers {
    /// The registers of a shader with no GPRs, stack or scratch memory yet.
    pub fn new(chip: Chip, stage: StageRegisters) -> Self {
        let uncached = matches!(stage, StageRegisters::Pixel(_)) && chip.has(Errata::UNCACHED_FIRST_INST);
        Self {
            chip,
            resources: resources::DX10_CLAMP.mask() | resources::UNCACHED_FIRST_INST.flag(uncached),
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

    /// Calls `visit` with each register that the chip has for this stage.
    pub fn for_each(&self, mut visit: impl FnMut(Register)) {
        let generation = self.chip.generation();
        let mut visit = |name, index, value, layout| visit(Register { name, index, value, layout, generation });
        let [first, second, ring] = match self.stage {
            StageRegisters::Vertex(_) => ["SQ_PGM_RESOURCES_VS", "SQ_PGM_RESOURCES_2_VS", "SQ_VSTMP_RING_ITEMSIZE"],
            StageRegisters::Pixel(_) => ["SQ_PGM_RESOURCES_PS", "SQ_PGM_RESOURCES_2_PS", "SQ_PSTMP_RING_ITEMSIZE"],
            StageRegisters::Compute(_) => ["SQ_PGM_RESOURCES_LS", "SQ_PGM_RESOURCES_2_LS", "SQ_LSTMP_RING_ITEMSIZE"],
        };
        visit(first, None, self.resources, resources::ALL);
        if generation.is_evergreen_or_later() {
            visit(second, None, self.resources_2, resources_2::ALL);
        }
        visit(ring, None, self.scratch_dwords, ring_item_size::ALL);
        visit("SQ_LOOP_CONST", Some(0), self.loop_const, loop_const::ALL);
        match &self.stage {
            StageRegisters::Vertex(vertex) => vertex.visit(&mut visit),
            StageRegisters::Pixel(pixel) => pixel.visit(generation, &mut visit),
            StageRegisters::Compute(compute) => compute.visit(&mut visit),
        }
    }
}

type Visit<'a> = &'a mut dyn FnMut(&'static str, Option<u8>, u32, Layout);

impl VertexRegisters {
    fn visit(&self, visit: Visit<'_>) {
        visit("SPI_VS_OUT_CONFIG", None, self.out_config, vs_out_config::ALL);
        for (index, &ids) in (0..).zip(self.out_ids.as_chunks().0).take(self.parameters().div_ceil(4)) {
            visit("SPI_VS_OUT_ID", Some(index), u32::from_le_bytes(ids), vs_out_id::ALL);
        }
        visit("PA_CL_VS_OUT_CNTL", None, self.out_cntl, vs_out_cntl::ALL);
        visit("SQ_VTX_SEMANTIC_CLEAR", None, self.semantic_clear(), &[]);
        for (index, &id) in (0..).zip(&self.semantics).filter(|&(_, &id)| id != NO_SEMANTIC) {
            visit("SQ_VTX_SEMANTIC", Some(index), id.into(), vtx_semantic::ALL);
        }
    }
}

impl PixelRegisters {
    fn visit(&self, generation: Generation, visit: Visit<'_>) {
        visit("SQ_PGM_EXPORTS_PS", None, self.exports, exports_ps::ALL);
        visit("SPI_PS_IN_CONTROL_0", None, self.in_control_0, ps_in_control_0::ALL);
        visit("SPI_PS_IN_CONTROL_1", None, self.in_control_1, ps_in_control_1::ALL);
        for (index, &input) in (0..).zip(self.inputs()) {
            visit("SPI_PS_INPUT_CNTL", Some(index), input, ps_input_cntl::ALL);
        }
        visit("SPI_INPUT_Z", None, self.input_z, input_z::ALL);
        if generation.is_evergreen_or_later() {
            visit("SPI_BARYC_CNTL", None, self.baryc_cntl, baryc_cntl::ALL);
        } else {
            visit("CB_SHADER_CONTROL", None, self.cb_shader_control(), &[]);
        }
        visit("CB_SHADER_MASK", None, self.cb_shader_mask, &[]);
        visit("DB_SHADER_CONTROL", None, self.db_shader_control, db_shader_control::ALL);
    }
}

impl ComputeRegisters {
    fn visit(&self, visit: Visit<'_>) {
        let names = ["SPI_COMPUTE_NUM_THREAD_X", "SPI_COMPUTE_NUM_THREAD_Y", "SPI_COMPUTE_NUM_THREAD_Z"];
        for (name, size) in names.into_iter().zip(self.group_size) {
            visit(name, None, size, &[]);
        }
        visit("SQ_LDS_ALLOC", None, self.lds_alloc, lds_alloc::ALL);
    }
}
