//! The fields of each state register.

use crate::r600::isa::fields;

fields! {
    /// SQ_PGM_RESOURCES of any stage.
    resources {
        NUM_GPRS (0, 7) STACK_SIZE (8, 15) DX10_CLAMP (21)
        /// Of a pixel shader: its code is fetched at the draw, before the first pixel needs it.
        PRIME_CACHE_ON_DRAW [() () (23) (23)]
        UNCACHED_FIRST_INST (28)
    }
    /// SQ_PGM_RESOURCES_2 of any stage. Zero rounds to nearest even and flushes denormals.
    resources_2 { SINGLE_ROUND (0, 1) ALLOW_SINGLE_DENORM_IN (4) ALLOW_SINGLE_DENORM_OUT (5) }
    /// The ITEMSIZE of any ring, and SQ_GS_VERT_ITEMSIZE, in dwords.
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
        /// 1 puts the point coordinate in x and y of the register PARAM_GEN_ADDR.
        PARAM_GEN (15, 18)
        PARAM_GEN_ADDR [(19, 25) (19, 25) () ()]
        /// One of [`baryc_sample_cntl`](super::baryc_sample_cntl).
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
    /// VGT_STRMOUT_VTX_STRIDE, in dwords.
    strmout_vtx_stride { STRIDE (0, 9) }
    /// VGT_STRMOUT_CONFIG.
    strmout_config { STREAMOUT_0_EN (0) STREAMOUT_1_EN (1) STREAMOUT_2_EN (2) STREAMOUT_3_EN (3) RAST_STREAM (4, 6) }
    /// VGT_GS_MODE.
    gs_mode {
        /// 3 with a geometry shader; 1 for a primitive's id without one.
        MODE (0, 1)
        /// 3, 2, 1 or 0 for up to 128, 256, 512 or 1,024 vertices.
        CUT_MODE (3, 4)
    }
    /// VGT_GS_OUT_PRIM_TYPE: 0 for points, 1 for a line strip, 2 for a triangle strip.
    gs_out_prim_type { OUTPRIM_TYPE (0, 5) }
    /// VGT_GS_MAX_VERT_OUT.
    gs_max_vert_out { MAX_VERT_OUT (0, 10) }
    /// VGT_GS_INSTANCE_CNT.
    gs_instance_cnt { ENABLE (0) CNT (2, 8) }
    /// VGT_SHADER_STAGES_EN.
    shader_stages_en { LS_EN (0, 1) HS_EN (2) ES_EN (3, 4) GS_EN (5) VS_EN (6, 7) }
    /// VGT_LS_HS_CONFIG.
    ls_hs_config { NUM_PATCHES (0, 7) HS_NUM_INPUT_CP (8, 13) HS_NUM_OUTPUT_CP (14, 19) }
    /// VGT_TF_PARAM.
    tf_param {
        /// 0 for isolines, 1 for triangles, 2 for quads.
        TYPE (0, 1)
        /// 0 for equal spacing, 2 for odd, 3 for even.
        PARTITIONING (2, 4)
        /// 0 for points, 1 for lines, 2 for clockwise triangles, 3 for counter-clockwise ones.
        TOPOLOGY (5, 7)
    }
}

/// The values of BARYC_SAMPLE_CNTL: the points at which the inputs can be interpolated.
pub mod baryc_sample_cntl {
    /// Only the centroid.
    pub const CENTROIDS: u32 = 0;
    /// Only the centre.
    pub const CENTRES: u32 = 1;
    /// Each input's SEL_CENTROID chooses.
    pub const BOTH: u32 = 2;
}
