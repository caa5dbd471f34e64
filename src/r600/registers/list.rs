//! The registers one by one, with their names and addresses.

use super::fields::*;
use super::{
    ComputeRegisters, GeometryRegisters, MAX_STREAMS, MAX_VARYINGS, NO_SEMANTIC, PipelineRegisters, PixelRegisters,
    Registers, StageRegisters, StreamOut, VertexRegisters, semantic_clear,
};
use crate::r600::Generation;
use crate::r600::isa::{Field, FieldByGeneration};

/// One register, as [`Registers::for_each`] gives it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Register {
    /// AMD's name for it, without the index.
    pub name: &'static str,
    /// Its place in a run of registers, such as SPI_PS_INPUT_CNTL_0 to _31.
    pub index: Option<u8>,
    /// Its address on this chip, in bytes, with the index counted in. SQ_LOOP_CONST is written by SET_LOOP_CONST, and
    /// the others by SET_CONTEXT_REG.
    pub address: u32,
    /// The whole word.
    pub value: u32,
    /// The bits that are the compiler's. The others are zero in `value`, and the driver ORs its own into them.
    /// The fields of [`Registers`] say where a driver's state also changes bits of the compiler's.
    pub mask: u32,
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

/// A register, or the first of a run.
struct Definition {
    name: &'static str,
    /// Before Evergreen, and from it on.
    addresses: [u32; 2],
    layout: Layout,
    driver_bits: u32,
}

/// The address of a register that a generation lacks.
const ABSENT: u32 = 0;

macro_rules! definitions {
    ($($name:ident $addresses:tt $($layout:ident $($driver_bits:literal)?)?;)*) => {$(
        static $name: Definition = Definition {
            name: stringify!($name),
            addresses: $addresses,
            layout: definitions!(@layout $($layout)?),
            driver_bits: 0 $($(| $driver_bits)?)?,
        };
    )*};
    (@layout) => { &[] };
    (@layout $layout:ident) => { $layout::ALL };
}

definitions! {
    SQ_LOOP_CONST            [0x3E200, 0x3A200] loop_const;

    SQ_PGM_RESOURCES_VS      [0x28868, 0x28860] resources;
    SQ_PGM_RESOURCES_2_VS    [ABSENT,  0x28864] resources_2;
    SQ_VSTMP_RING_ITEMSIZE   [0x288B8, 0x28910] ring_item_size;
    SPI_VS_OUT_CONFIG        [0x286C4, 0x286C4] vs_out_config;
    SPI_VS_OUT_ID            [0x28614, 0x2861C] vs_out_id;
    PA_CL_VS_OUT_CNTL        [0x2881C, 0x2881C] vs_out_cntl;
    SQ_VTX_SEMANTIC_CLEAR    [0x288E0, 0x288F0];
    SQ_VTX_SEMANTIC          [0x28380, 0x28380] vtx_semantic;

    SQ_PGM_RESOURCES_PS      [0x28850, 0x28844] resources;
    SQ_PGM_RESOURCES_2_PS    [ABSENT,  0x28848] resources_2;
    SQ_PSTMP_RING_ITEMSIZE   [0x288BC, 0x28914] ring_item_size;
    SQ_PGM_EXPORTS_PS        [0x28854, 0x2884C] exports_ps;
    SPI_PS_IN_CONTROL_0      [0x286CC, 0x286CC] ps_in_control_0;
    SPI_PS_IN_CONTROL_1      [0x286D0, 0x286D0] ps_in_control_1;
    SPI_PS_INPUT_CNTL        [0x28644, 0x28644] ps_input_cntl 0x1_E300;
    SPI_INPUT_Z              [0x286D8, 0x286D8] input_z;
    SPI_BARYC_CNTL           [ABSENT,  0x286E0] baryc_cntl;
    CB_SHADER_CONTROL        [0x287A0, ABSENT];
    CB_SHADER_MASK           [0x2823C, 0x2823C];
    DB_SHADER_CONTROL        [0x2880C, 0x2880C] db_shader_control 0x7280;

    SQ_PGM_RESOURCES_LS      [ABSENT,  0x288D4] resources;
    SQ_PGM_RESOURCES_2_LS    [ABSENT,  0x288D8] resources_2;
    SQ_LSTMP_RING_ITEMSIZE   [ABSENT,  0x28830] ring_item_size;
    SPI_COMPUTE_NUM_THREAD_X [ABSENT,  0x286EC];
    SPI_COMPUTE_NUM_THREAD_Y [ABSENT,  0x286F0];
    SPI_COMPUTE_NUM_THREAD_Z [ABSENT,  0x286F4];
    SQ_LDS_ALLOC             [ABSENT,  0x288E8] lds_alloc;

    VGT_STRMOUT_VTX_STRIDE_0 [0x28AD4, 0x28AD4] strmout_vtx_stride;
    VGT_STRMOUT_VTX_STRIDE_1 [0x28AE4, 0x28AE4] strmout_vtx_stride;
    VGT_STRMOUT_VTX_STRIDE_2 [0x28AF4, 0x28AF4] strmout_vtx_stride;
    VGT_STRMOUT_VTX_STRIDE_3 [0x28B04, 0x28B04] strmout_vtx_stride;
    VGT_STRMOUT_EN           [0x28AB0, ABSENT];
    VGT_STRMOUT_BUFFER_EN    [0x28B20, ABSENT];
    VGT_STRMOUT_CONFIG       [ABSENT,  0x28B94] strmout_config 0x70;
    VGT_STRMOUT_BUFFER_CONFIG [ABSENT, 0x28B98];

    SQ_PGM_RESOURCES_ES      [0x28890, 0x28890] resources;
    SQ_PGM_RESOURCES_2_ES    [ABSENT,  0x28894] resources_2;
    SQ_ESTMP_RING_ITEMSIZE   [0x288B0, 0x28908] ring_item_size;
    SQ_ESGS_RING_ITEMSIZE    [0x288A8, 0x28900] ring_item_size;

    SQ_PGM_RESOURCES_GS      [0x2887C, 0x28878] resources;
    SQ_PGM_RESOURCES_2_GS    [ABSENT,  0x2887C] resources_2;
    SQ_GSTMP_RING_ITEMSIZE   [0x288B4, 0x2890C] ring_item_size;
    VGT_GS_OUT_PRIM_TYPE     [0x28A6C, 0x28A6C] gs_out_prim_type;
    VGT_GS_MAX_VERT_OUT      [0x28B38, 0x28B38] gs_max_vert_out;
    VGT_GS_INSTANCE_CNT      [ABSENT,  0x28B90] gs_instance_cnt;
    SQ_GSVS_RING_ITEMSIZE    [0x288AC, 0x28904] ring_item_size;
    SQ_GS_VERT_ITEMSIZE      [0x288C8, 0x2891C] ring_item_size;
    SQ_GSVS_RING_OFFSET      [ABSENT,  0x28928];

    SQ_PGM_RESOURCES_HS      [ABSENT,  0x288BC] resources;
    SQ_PGM_RESOURCES_2_HS    [ABSENT,  0x288C0] resources_2;
    SQ_HSTMP_RING_ITEMSIZE   [ABSENT,  0x28834] ring_item_size;

    VGT_SHADER_STAGES_EN     [ABSENT,  0x28B54] shader_stages_en;
    VGT_VTX_CNT_EN           [0x28AB8, 0x28AB8];
    VGT_GS_MODE              [0x28A40, 0x28A40] gs_mode;
    VGT_PRIMITIVEID_EN       [0x28A84, 0x28A84];
    VGT_LS_HS_CONFIG         [ABSENT,  0x28B58] ls_hs_config;
    VGT_TF_PARAM             [ABSENT,  0x28B6C] tf_param;
}

type Visit<'a> = &'a mut dyn FnMut(&Definition, Option<u8>, u32);

/// Gives `each` those of the registers in `list` that `generation` has.
fn place(generation: Generation, list: impl FnOnce(Visit<'_>), mut each: impl FnMut(Register)) {
    list(&mut |&Definition { name, addresses, layout, driver_bits }, index, value| {
        let first = addresses[usize::from(generation.is_evergreen_or_later())];
        if first != ABSENT {
            let address = first + 4 * u32::from(index.unwrap_or(0));
            each(Register { name, index, address, value, mask: !driver_bits, layout, generation });
        }
    });
}

impl PipelineRegisters {
    /// Calls `visit` with each register that the chip has.
    pub fn for_each(&self, visit: impl FnMut(Register)) {
        let list = |visit: Visit<'_>| {
            visit(&VGT_SHADER_STAGES_EN, None, self.shader_stages_en);
            visit(&VGT_VTX_CNT_EN, None, (self.shader_stages_en != 0).into());
            visit(&VGT_GS_MODE, None, self.gs_mode);
            visit(&VGT_PRIMITIVEID_EN, None, self.primitive_id_en);
            visit(&VGT_LS_HS_CONFIG, None, self.ls_hs_config);
            visit(&VGT_TF_PARAM, None, self.tf_param);
            visit(&SQ_LDS_ALLOC, None, self.lds_alloc);
        };
        place(self.chip.generation(), list, visit);
    }
}

impl Registers {
    /// Calls `visit` with each register that the chip has for this stage.
    pub fn for_each(&self, visit: impl FnMut(Register)) {
        place(self.chip.generation(), |visit| self.visit(visit), visit);
    }

    fn visit(&self, visit: Visit<'_>) {
        // Each stage has 32 of the loop constants.
        let (first, second, ring, first_loop) = match self.stage {
            StageRegisters::Vertex(_) => (&SQ_PGM_RESOURCES_VS, &SQ_PGM_RESOURCES_2_VS, &SQ_VSTMP_RING_ITEMSIZE, 32),
            StageRegisters::Pixel(_) => (&SQ_PGM_RESOURCES_PS, &SQ_PGM_RESOURCES_2_PS, &SQ_PSTMP_RING_ITEMSIZE, 0),
            StageRegisters::Compute(_) => (&SQ_PGM_RESOURCES_LS, &SQ_PGM_RESOURCES_2_LS, &SQ_LSTMP_RING_ITEMSIZE, 160),
            _ if cfg!(not(feature = "stages")) => return,
            StageRegisters::Export(_) => (&SQ_PGM_RESOURCES_ES, &SQ_PGM_RESOURCES_2_ES, &SQ_ESTMP_RING_ITEMSIZE, 32),
            StageRegisters::Geometry(_) => (&SQ_PGM_RESOURCES_GS, &SQ_PGM_RESOURCES_2_GS, &SQ_GSTMP_RING_ITEMSIZE, 64),
            StageRegisters::Hull(_) => (&SQ_PGM_RESOURCES_HS, &SQ_PGM_RESOURCES_2_HS, &SQ_HSTMP_RING_ITEMSIZE, 96),
            StageRegisters::Local(_) => (&SQ_PGM_RESOURCES_LS, &SQ_PGM_RESOURCES_2_LS, &SQ_LSTMP_RING_ITEMSIZE, 128),
        };
        visit(first, None, self.resources);
        visit(second, None, self.resources_2);
        visit(ring, None, self.scratch_dwords);
        visit(&SQ_LOOP_CONST, Some(first_loop), self.loop_const);
        match &self.stage {
            StageRegisters::Vertex(vertex) => vertex.visit(self.chip.generation(), visit),
            StageRegisters::Pixel(pixel) => pixel.visit(visit),
            StageRegisters::Compute(compute) => compute.visit(visit),
            _ if cfg!(not(feature = "stages")) => {}
            StageRegisters::Export(export) => visit(&SQ_ESGS_RING_ITEMSIZE, None, export.ring_item_size),
            StageRegisters::Geometry(geometry) => geometry.visit(self.chip.generation(), visit),
            StageRegisters::Local(_) | StageRegisters::Hull(_) => {}
        }
        if let Some(semantics) = self.stage.semantics() {
            visit_semantics(semantics, visit);
        }
    }
}

impl VertexRegisters {
    fn visit(&self, generation: Generation, visit: Visit<'_>) {
        visit(&SPI_VS_OUT_CONFIG, None, self.out_config);
        for (index, &ids) in (0..).zip(self.out_ids.as_chunks().0).take(self.parameters().div_ceil(4)) {
            visit(&SPI_VS_OUT_ID, Some(index), u32::from_le_bytes(ids));
        }
        visit(&PA_CL_VS_OUT_CNTL, None, self.out_cntl);
        if cfg!(feature = "stages") && self.stream_out.buffers != 0 {
            self.stream_out.visit(generation, visit);
        }
    }
}

fn visit_semantics(semantics: &[u8; MAX_VARYINGS], visit: Visit<'_>) {
    visit(&SQ_VTX_SEMANTIC_CLEAR, None, semantic_clear(semantics));
    for (index, &id) in (0..).zip(semantics).filter(|&(_, &id)| id != NO_SEMANTIC) {
        visit(&SQ_VTX_SEMANTIC, Some(index), id.into());
    }
}

impl StreamOut {
    fn visit(&self, generation: Generation, visit: Visit<'_>) {
        let strides = [
            &VGT_STRMOUT_VTX_STRIDE_0,
            &VGT_STRMOUT_VTX_STRIDE_1,
            &VGT_STRMOUT_VTX_STRIDE_2,
            &VGT_STRMOUT_VTX_STRIDE_3,
        ];
        for (register, stride) in strides.into_iter().zip(self.strides).filter(|&(_, stride)| stride != 0) {
            visit(register, None, stride.into());
        }
        visit(&VGT_STRMOUT_EN, None, self.enables(generation));
        visit(&VGT_STRMOUT_BUFFER_EN, None, self.buffers.into());
        visit(&VGT_STRMOUT_CONFIG, None, self.enables(generation));
        visit(&VGT_STRMOUT_BUFFER_CONFIG, None, self.buffers.into());
    }
}

impl GeometryRegisters {
    fn visit(&self, generation: Generation, visit: Visit<'_>) {
        visit(&VGT_GS_OUT_PRIM_TYPE, None, self.out_prim_type);
        if generation != Generation::R600 {
            visit(&VGT_GS_MAX_VERT_OUT, None, self.max_vert_out);
        }
        visit(&VGT_GS_INSTANCE_CNT, None, self.instance_cnt);
        visit(&SQ_GSVS_RING_ITEMSIZE, None, self.ring_item_size);
        let streams = if generation.is_evergreen_or_later() { MAX_STREAMS } else { 1 };
        for (stream, size) in (0..).zip(self.vertex_item_sizes).take(streams) {
            visit(&SQ_GS_VERT_ITEMSIZE, (stream != 0).then_some(stream), size);
            if stream != 0 {
                visit(&SQ_GSVS_RING_OFFSET, Some(stream), self.ring_offset(stream.into()));
            }
        }
    }
}

impl PixelRegisters {
    fn visit(&self, visit: Visit<'_>) {
        visit(&SQ_PGM_EXPORTS_PS, None, self.exports);
        visit(&SPI_PS_IN_CONTROL_0, None, self.in_control_0);
        visit(&SPI_PS_IN_CONTROL_1, None, self.in_control_1);
        for (index, &input) in (0..).zip(self.inputs()) {
            visit(&SPI_PS_INPUT_CNTL, Some(index), input);
        }
        visit(&SPI_INPUT_Z, None, self.input_z);
        visit(&SPI_BARYC_CNTL, None, self.baryc_cntl);
        visit(&CB_SHADER_CONTROL, None, self.cb_shader_control());
        visit(&CB_SHADER_MASK, None, self.cb_shader_mask);
        visit(&DB_SHADER_CONTROL, None, self.db_shader_control);
    }
}

impl ComputeRegisters {
    fn visit(&self, visit: Visit<'_>) {
        let [x, y, z] = self.group_size;
        visit(&SPI_COMPUTE_NUM_THREAD_X, None, x);
        visit(&SPI_COMPUTE_NUM_THREAD_Y, None, y);
        visit(&SPI_COMPUTE_NUM_THREAD_Z, None, z);
        visit(&SQ_LDS_ALLOC, None, self.lds_alloc);
    }
}
