//! Evergreen's registers, and the fields of the fixed hardware. Those of a program's own registers are the library's.

/// Bits of the register at an address.
#[derive(Clone, Copy)]
pub(super) struct Field {
    pub(super) address: u32,
    low: u32,
    high: u32,
}

pub(super) const fn bits(address: u32, low: u32, high: u32) -> Field {
    Field { address, low, high }
}

pub(super) const fn word(address: u32) -> Field {
    bits(address, 0, 31)
}

impl Field {
    /// The same bits, `count` registers further on.
    pub(super) const fn after(self, count: u32) -> Self {
        Self { address: self.address + 4 * count, ..self }
    }

    #[cfg(test)]
    pub(super) const fn put(self, value: u32) -> u32 {
        value << self.low
    }
}

/// Declares each register, which stands for its whole word, and its fields.
macro_rules! registers {
    ($($name:ident $address:literal $({ $($field:ident ($low:literal $(, $high:literal)?))* })?)*) => {$(
        #[allow(dead_code)]
        pub(super) const $name: Field = word($address);
        $($(pub(super) const $field: Field = bits($address, $low, [$($high,)? $low][0]);)*)?
    )*};
}

registers! {
    VGT_PRIMITIVE_TYPE 0x8958
    VGT_INDEX_TYPE 0x895C
    VGT_NUM_INSTANCES 0x8974
    SQ_GPR_RESOURCE_MGMT_1 0x8C04 { NUM_CLAUSE_TEMP_GPRS(28, 31) }
    SQ_ESGS_RING_BASE 0x8C40
    SQ_GSVS_RING_BASE 0x8C48
    TD_PS_SAMPLER0_BORDER_INDEX 0xA400

    DB_RENDER_CONTROL 0x28000 { FAST_DEPTH_CLEAR(0, 1) DEPTH_COPY(2) STENCIL_COPY(3) COPY_SAMPLE(8, 10) }
    DB_COUNT_CONTROL 0x28004 { ZPASS_INCREMENT_DISABLE(0) }
    DB_DEPTH_VIEW 0x28008 { DEPTH_SLICE_START(0, 10) DEPTH_SLICE_MAX(13, 23) }
    PA_SC_SCREEN_SCISSOR_TL 0x28030
    DB_Z_INFO 0x28040 { Z_FORMAT(0, 1) TILE_SURFACE_ENABLE(29) }
    DB_STENCIL_INFO 0x28044 { STENCIL_FORMAT(0) }
    DB_Z_WRITE_BASE 0x28050
    DB_STENCIL_WRITE_BASE 0x28054
    DB_DEPTH_SIZE 0x28058 { DEPTH_PITCH_TILE_MAX(0, 10) }
    DB_DEPTH_SLICE 0x2805C { DEPTH_SLICE_TILE_MAX(0, 21) }
    PA_SC_WINDOW_SCISSOR_TL 0x28204
    CB_TARGET_MASK 0x28238
    CB_SHADER_MASK 0x2823C
    PA_SC_GENERIC_SCISSOR_TL 0x28240
    PA_SC_VPORT_SCISSOR_0_TL 0x28250
    PA_SC_VPORT_ZMIN_0 0x282D0
    SQ_VTX_SEMANTIC_0 0x28380
    VGT_INDX_OFFSET 0x28408
    VGT_MULTI_PRIM_IB_RESET_INDX 0x2840C
    SX_ALPHA_TEST_CONTROL 0x28410 { ALPHA_FUNC(0, 2) ALPHA_TEST_ENABLE(3) ALPHA_TEST_BYPASS(8) }
    CB_BLEND_RED 0x28414
    DB_STENCILREFMASK 0x28430 { STENCILREF(0, 7) STENCILMASK(8, 15) STENCILWRITEMASK(16, 23) }
    SX_ALPHA_REF 0x28438
    PA_CL_VPORT_XSCALE_0 0x2843C
    PA_CL_UCP0_X 0x285BC
    SPI_VS_OUT_ID_0 0x2861C
    SPI_PS_INPUT_CNTL_0 0x28644
    SPI_VS_OUT_CONFIG 0x286C4
    SPI_PS_IN_CONTROL_0 0x286CC
    SPI_PS_IN_CONTROL_1 0x286D0
    SPI_INTERP_CONTROL_0 0x286D4 { PNT_SPRITE_ENA(1) PNT_SPRITE_OVRD(2, 13) PNT_SPRITE_TOP_1(14) }
    SPI_INPUT_Z 0x286D8
    SPI_BARYC_CNTL 0x286E0
    SPI_COMPUTE_NUM_THREAD_X 0x286EC
    GDS_APPEND_COUNT_0 0x2872C
    CB_BLEND0_CONTROL 0x28780 { COLOR_BLEND(0, 12) ALPHA_BLEND(16, 28) SEPARATE_ALPHA_BLEND(29) BLEND_ENABLE(30) }
    DB_DEPTH_CONTROL 0x28800 {
        STENCIL_ENABLE(0) Z_ENABLE(1) Z_WRITE_ENABLE(2) ZFUNC(4, 6) BACKFACE_ENABLE(7)
        FRONT_STENCIL(8, 19) BACK_STENCIL(20, 31)
    }
    CB_COLOR_CONTROL 0x28808 { MULTIWRITE_ENABLE(1) CB_MODE(4, 6) ROP3(16, 19) }
    DB_SHADER_CONTROL 0x2880C { ALPHA_TO_MASK_DISABLE(12) }
    PA_CL_CLIP_CNTL 0x28810 {
        UCP_ENA(0, 5) CLIP_DISABLE(16) DX_CLIP_SPACE_DEF(19) DX_RASTERIZATION_KILL(22)
        ZCLIP_NEAR_DISABLE(26) ZCLIP_FAR_DISABLE(27)
    }
    PA_SU_SC_MODE_CNTL 0x28814 {
        CULL_FRONT(0) CULL_BACK(1) FRONT_IS_CLOCKWISE(2) POLY_MODE(3, 4) POLYMODE_FRONT_PTYPE(5, 7)
        POLYMODE_BACK_PTYPE(8, 10) POLY_OFFSET_FRONT_ENABLE(11) POLY_OFFSET_BACK_ENABLE(12) PROVOKING_VTX_LAST(19)
    }
    PA_CL_VTE_CNTL 0x28818 { VPORT_ENA(0, 5) VTX_XY_FMT(8) VTX_Z_FMT(9) VTX_W0_FMT(10) }
    PA_CL_VS_OUT_CNTL 0x2881C
    SQ_PGM_EXPORTS_PS 0x2884C
    SQ_PGM_START_FS 0x288A4
    SQ_LDS_ALLOC 0x288E8
    SQ_VTX_SEMANTIC_CLEAR 0x288F0
    SQ_ESGS_RING_ITEMSIZE 0x28900
    SQ_GSVS_RING_ITEMSIZE 0x28904
    SQ_GS_VERT_ITEMSIZE 0x2891C
    SQ_GSVS_RING_OFFSET_1 0x2892C
    PA_SU_POINT_SIZE 0x28A00 { POINT_HEIGHT(0, 15) POINT_WIDTH(16, 31) }
    PA_SU_POINT_MINMAX 0x28A04 { POINT_MIN_SIZE(0, 15) POINT_MAX_SIZE(16, 31) }
    PA_SU_LINE_CNTL 0x28A08 { LINE_WIDTH(0, 15) }
    VGT_GS_MODE 0x28A40
    PA_SC_MODE_CNTL_0 0x28A48 { MSAA_ENABLE(0) VPORT_SCISSOR_ENABLE(1) LINE_STIPPLE_ENABLE(2) }
    PA_SC_MODE_CNTL_1 0x28A4C { PS_ITER_SAMPLE(16) }
    VGT_GS_OUT_PRIM_TYPE 0x28A6C
    VGT_PRIMITIVEID_EN 0x28A84
    VGT_MULTI_PRIM_IB_RESET_EN 0x28A94
    VGT_STRMOUT_BUFFER_SIZE_0 0x28AD0
    VGT_STRMOUT_VTX_STRIDE_0 0x28AD4
    VGT_STRMOUT_BUFFER_BASE_0 0x28AD8
    VGT_STRMOUT_DRAW_OPAQUE_BUFFER_FILLED_SIZE 0x28B2C
    VGT_STRMOUT_DRAW_OPAQUE_VERTEX_STRIDE 0x28B30
    VGT_GS_MAX_VERT_OUT 0x28B38
    VGT_SHADER_STAGES_EN 0x28B54
    VGT_LS_HS_CONFIG 0x28B58
    VGT_TF_PARAM 0x28B6C
    DB_ALPHA_TO_MASK 0x28B70 { ALPHA_TO_MASK_ENABLE(0) }
    PA_SU_POLY_OFFSET_DB_FMT_CNTL 0x28B78 { POLY_OFFSET_NEG_NUM_DB_BITS(0, 7) POLY_OFFSET_DB_IS_FLOAT_FMT(8) }
    PA_SU_POLY_OFFSET_CLAMP 0x28B7C
    PA_SU_POLY_OFFSET_FRONT_SCALE 0x28B80
    VGT_GS_INSTANCE_CNT 0x28B90
    VGT_STRMOUT_CONFIG 0x28B94 { STREAMOUT_EN(0, 3) RAST_STREAM(4, 6) }
    VGT_STRMOUT_BUFFER_CONFIG 0x28B98
    CB_IMMED0_BASE 0x28B9C
    CAYMAN_PA_SC_AA_CONFIG 0x28BE0 { CAYMAN_MSAA_NUM_SAMPLES(0, 2) }
    CAYMAN_PA_SC_AA_SAMPLE_LOCS_0 0x28BF8
    PA_SC_AA_CONFIG 0x28C04 { MSAA_NUM_SAMPLES(0, 1) }
    PA_SC_AA_SAMPLE_LOCS_0 0x28C1C
    PA_SC_AA_MASK 0x28C3C { AA_MASK(0, 7) }
    CB_COLOR0_BASE 0x28C60
    CB_COLOR0_PITCH 0x28C64 { PITCH_TILE_MAX(0, 10) }
    CB_COLOR0_SLICE 0x28C68 { SLICE_TILE_MAX(0, 21) }
    CB_COLOR0_VIEW 0x28C6C { SLICE_START(0, 10) SLICE_MAX(13, 23) }
    CB_COLOR0_INFO 0x28C70 {
        COLOR_ENDIAN(0, 1) COLOR_FORMAT(2, 7) NUMBER_TYPE(12, 14) COMP_SWAP(15, 16) FAST_CLEAR(17) BLEND_CLAMP(19)
        BLEND_BYPASS(20) SOURCE_IS_16_BITS(24) RAT(26) RESOURCE_TYPE(27, 29)
    }
    CB_COLOR0_DIM 0x28C78 { WIDTH_MAX(0, 15) HEIGHT_MAX(16, 31) }
    CB_COLOR0_CMASK 0x28C7C
    CB_COLOR0_CLEAR_WORD0 0x28C8C

    SQ_TEX_RESOURCE_WORD0 0x30000 { TEX_DIM(0, 2) TEX_PITCH(6, 17) TEX_WIDTH(18, 31) }
    SQ_TEX_RESOURCE_WORD1 0x30004 { TEX_HEIGHT(0, 13) TEX_DEPTH(14, 26) TEX_ARRAY_MODE(28, 31) }
    TEX_BASE_ADDRESS 0x30008
    TEX_MIP_ADDRESS 0x3000C
    SQ_TEX_RESOURCE_WORD4 0x30010 {
        TEX_FORMAT_COMP(0, 7) TEX_NUM_FORMAT(8, 9) FORCE_DEGAMMA(11) TEX_DST_SEL(16, 27) BASE_LEVEL(28, 31)
    }
    SQ_TEX_RESOURCE_WORD5 0x30014 { LAST_LEVEL(0, 3) BASE_ARRAY(4, 16) LAST_ARRAY(17, 29) }
    SQ_TEX_RESOURCE_WORD7 0x3001C {
        TEX_DATA_FORMAT(0, 5) MACRO_TILE_ASPECT(6, 7) BANK_HEIGHT(10, 11) NUM_BANKS(16, 17) RESOURCE_KIND(30, 31)
    }
    VTX_BASE_ADDRESS 0x30000
    VTX_LAST_BYTE 0x30004
    SQ_VTX_CONSTANT_WORD2 0x30008 {
        VTX_BASE_ADDRESS_HI(0, 7) VTX_STRIDE(8, 18) VTX_DATA_FORMAT(20, 25) VTX_NUM_FORMAT(26, 27) VTX_SIGNED(28)
    }
    SQ_VTX_CONSTANT_WORD3 0x3000C { VTX_DST_SEL(3, 14) }
    VTX_ELEMENTS 0x30010

    SQ_TEX_SAMPLER_WORD0 0x3C000 {
        CLAMP_XYZ(0, 8) XY_MAG_IS_LINEAR(9) XY_MIN_IS_LINEAR(11) MIP_FILTER(15, 16) BORDER_COLOR_TYPE(20, 21)
        DEPTH_COMPARE_FUNCTION(22, 24)
    }
    SQ_TEX_SAMPLER_WORD1 0x3C004 { MIN_LOD(0, 11) MAX_LOD(12, 23) }
    SQ_TEX_SAMPLER_WORD2 0x3C008 { LOD_BIAS(0, 13) DISABLE_CUBE_WRAP(29) SAMPLER_IS_VALID(31) }
    SQ_VTX_BASE_VTX_LOC 0x3CFF0
    SQ_VTX_START_INST_LOC 0x3CFF4
}

/// The registers from one colour target, resource or sampler to the next.
pub(super) const TARGET_WORDS: u32 = 15;
pub(super) const RESOURCE_WORDS: u32 = 8;
pub(super) const SAMPLER_WORDS: u32 = 3;
pub(super) const END: u32 = 0x40000;

/// Every register, by its address.
pub(super) struct RegisterFile(Vec<u32>);

impl Default for RegisterFile {
    fn default() -> Self {
        Self(vec![0; END as usize / 4])
    }
}

impl RegisterFile {
    pub(super) fn word(&self, address: u32) -> u32 {
        self.0[address as usize / 4]
    }

    pub(super) fn set(&mut self, address: u32, value: u32) {
        self.0[address as usize / 4] = value;
    }

    /// Changes one field to the low bits of `value`.
    pub(super) fn replace(&mut self, field: Field, value: u32) {
        let mask = u32::MAX >> (31 - field.high + field.low) << field.low;
        self.set(field.address, self.word(field.address) & !mask | value << field.low & mask);
    }

    pub(super) fn get(&self, field: Field) -> u32 {
        self.word(field.address) << (31 - field.high) >> (31 - field.high + field.low)
    }

    pub(super) fn signed(&self, field: Field) -> i32 {
        (self.word(field.address) as i32) << (31 - field.high) >> (31 - field.high + field.low)
    }

    pub(super) fn is(&self, field: Field) -> bool {
        self.get(field) != 0
    }

    pub(super) fn float(&self, register: Field) -> f32 {
        f32::from_bits(self.get(register))
    }

    /// The address in a register that counts in 256 bytes.
    pub(super) fn base(&self, register: Field) -> u64 {
        u64::from(self.get(register)) << 8
    }
}
