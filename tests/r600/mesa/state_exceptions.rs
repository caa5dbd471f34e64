//! Where our registers are not Mesa's, and why. Each name has our value, and then Mesa's.
//! One that names no shader holds for every shader on its chip.

use crate::exceptions::Exception;

pub const EXCEPTIONS: &[Exception] = &[
    (
        "We fill the table for a fetch shader that uses semantic fetches, as GX2's does. Mesa's, like ours, ignores it",
        &[
            "cypress: SQ_VTX_SEMANTIC_0 is not set by Mesa",
            "cypress: SQ_VTX_SEMANTIC_CLEAR 0xfffffffe, not 0xffffffff",
            "cypress varyings.vert: SQ_VTX_SEMANTIC_1 is not set by Mesa",
            "cypress varyings.vert: SQ_VTX_SEMANTIC_CLEAR 0xfffffffc, not 0xffffffff",
            "rv730: SQ_VTX_SEMANTIC_0 is not set by Mesa",
            "rv730: SQ_VTX_SEMANTIC_CLEAR 0xfffffffe, not 0xffffffff",
            "rv730 varyings.vert: SQ_VTX_SEMANTIC_1 is not set by Mesa",
            "rv730 varyings.vert: SQ_VTX_SEMANTIC_CLEAR 0xfffffffc, not 0xffffffff",
        ],
    ),
    (
        "We write zero where Mesa leaves what was there: for the dummy input, and for compute without scratch memory",
        &["cypress: SPI_PS_INPUT_CNTL_0 is not set by Mesa", "cypress: SQ_LSTMP_RING_ITEMSIZE is not set by Mesa"],
    ),
    (
        "The driver's own state, as the comment on PA_CL_VS_OUT_CNTL says: no fixed clip planes, and VGT_REUSE_OFF",
        &[
            "cypress clip-distances.vert with two planes: Mesa also sets 0x28810 to 0x1000000",
            "cypress clip-and-cull.vert with two planes: Mesa also sets 0x28810 to 0x1000000",
            "cypress viewport.vert: Mesa also sets 0x28AB4 to 0x1",
            "rv730 clip-distances.vert with two planes: Mesa also sets 0x28810 to 0x1000000",
            "rv730 clip-and-cull.vert with two planes: Mesa also sets 0x28810 to 0x1000000",
        ],
    ),
    (
        "Mesa exports cull distances as varyings too. We refuse a fragment shader that reads them",
        &[
            "cypress clip-and-cull.vert: SPI_VS_OUT_ID_0.SEMANTIC_1 33, not 19",
            "cypress clip-and-cull.vert with two planes: SPI_VS_OUT_ID_0.SEMANTIC_1 33, not 19",
            "cypress clip-and-cull.vert: SPI_VS_OUT_ID_0.SEMANTIC_2 0, not 33",
            "cypress clip-and-cull.vert with two planes: SPI_VS_OUT_ID_0.SEMANTIC_2 0, not 33",
            "cypress clip-and-cull.vert: SPI_VS_OUT_CONFIG.VS_EXPORT_COUNT 1, not 2",
            "cypress clip-and-cull.vert with two planes: SPI_VS_OUT_CONFIG.VS_EXPORT_COUNT 1, not 2",
            "rv730 clip-and-cull.vert: SPI_VS_OUT_ID_0.SEMANTIC_1 33, not 19",
            "rv730 clip-and-cull.vert with two planes: SPI_VS_OUT_ID_0.SEMANTIC_1 33, not 19",
            "rv730 clip-and-cull.vert: SPI_VS_OUT_ID_0.SEMANTIC_2 0, not 33",
            "rv730 clip-and-cull.vert with two planes: SPI_VS_OUT_ID_0.SEMANTIC_2 0, not 33",
            "rv730 clip-and-cull.vert: SPI_VS_OUT_CONFIG.VS_EXPORT_COUNT 1, not 2",
            "rv730 clip-and-cull.vert with two planes: SPI_VS_OUT_CONFIG.VS_EXPORT_COUNT 1, not 2",
        ],
    ),
    (
        "Mesa has only centroids (0), or with the position only centres (1), wherever the inputs are to be taken",
        &[
            "rv730: SPI_PS_IN_CONTROL_0.BARYC_SAMPLE_CNTL 1, not 0",
            "rv730 at-centroid.frag: SPI_PS_IN_CONTROL_0.BARYC_SAMPLE_CNTL 2, not 0",
            "rv730 centroid-and-centre.frag: SPI_PS_IN_CONTROL_0.BARYC_SAMPLE_CNTL 2, not 0",
            "rv730 centroid-and-position.frag: SPI_PS_IN_CONTROL_0.BARYC_SAMPLE_CNTL 2, not 1",
        ],
    ),
    (
        "Mesa offers no interpolateAt before Evergreen. Made to compile it, it has one input for two points, or fails",
        &[
            "rv730 at-centroid.frag: SPI_PS_INPUT_CNTL_1 is not set by Mesa",
            "rv730 at-centroid.frag: SPI_PS_IN_CONTROL_0.NUM_INTERP 2, not 1",
            "rv730 at-offset.frag: Mesa refuses it",
        ],
    ),
    (
        "Mesa offers no gl_SampleMaskIn before Evergreen. Made to compile it, it reads a register that it does not enable",
        &[
            "rv730 coverage.frag: SPI_PS_IN_CONTROL_1.FRONT_FACE_ADDR 2, not 0",
            "rv730 coverage.frag: SPI_PS_IN_CONTROL_1.FRONT_FACE_ENA 1, not 0",
            "rv730 coverage.frag for each sample: SPI_PS_IN_CONTROL_1.FRONT_FACE_ADDR 2, not 0",
            "rv730 coverage.frag for each sample: SPI_PS_IN_CONTROL_1.FRONT_FACE_ENA 1, not 0",
            "rv730 sample-input-unused.frag: SPI_PS_IN_CONTROL_1.FRONT_FACE_ADDR 1, not 0",
            "rv730 sample-input-unused.frag: SPI_PS_IN_CONTROL_1.FRONT_FACE_ENA 1, not 0",
            "rv730 sample-mask.frag: SPI_PS_IN_CONTROL_1.FRONT_FACE_ENA 1, not 0",
            "rv730 sample-position.frag: SPI_PS_IN_CONTROL_1.FRONT_FACE_ENA 1, not 0",
        ],
    ),
    (
        "With the coverage Mesa always spends a register on the sample's number, and we only when the code reads it",
        &[
            "cypress coverage.frag: SPI_PS_IN_CONTROL_1.FIXED_PT_POSITION_ADDR 0, not 3",
            "cypress coverage.frag: SPI_PS_IN_CONTROL_1.FIXED_PT_POSITION_ENA 0, not 1",
            "rv730 coverage.frag: SPI_PS_IN_CONTROL_1.FIXED_PT_POSITION_ADDR 0, not 3",
            "rv730 coverage.frag: SPI_PS_IN_CONTROL_1.FIXED_PT_POSITION_ENA 0, not 1",
            "rv730 coverage.frag: SPI_PS_IN_CONTROL_0.NUM_INTERP 3, not 4",
            "rv730 coverage.frag: SPI_PS_INPUT_CNTL_2.SEL_LINEAR 1, not 0",
            "rv730 coverage.frag: Mesa also sets 0x28650 to 0x1400",
        ],
    ),
    (
        "Vulkan puts the position at the sample that is shaded. Mesa leaves it at the centre; a fork of Terakan does as we do",
        &[
            "cypress coverage.frag for each sample: SPI_PS_IN_CONTROL_0.POSITION_SAMPLE 1, not 0",
            "cypress sample-input.frag: SPI_PS_IN_CONTROL_0.POSITION_SAMPLE 1, not 0",
            "cypress sample-input-unused.frag: SPI_PS_IN_CONTROL_0.POSITION_SAMPLE 1, not 0",
            "rv730 coverage.frag for each sample: SPI_PS_IN_CONTROL_0.POSITION_SAMPLE 1, not 0",
            "rv730 sample-input.frag: SPI_PS_IN_CONTROL_0.POSITION_SAMPLE 1, not 0",
            "rv730 sample-input-unused.frag: SPI_PS_IN_CONTROL_0.POSITION_SAMPLE 1, not 0",
        ],
    ),
    (
        "Mesa forgets a use that its optimiser removes",
        &[
            "cypress sample-id-unused.frag: PS_ITER_SAMPLE true, not false",
            "cypress sample-input-unused.frag: PS_ITER_SAMPLE true, not false",
        ],
    ),
    (
        "Before Evergreen Mesa settles the bit when it makes a rasteriser state, which here is before it knows the shader",
        &["rv730: PS_ITER_SAMPLE true, not false"],
    ),
    (
        "Mesa loses the promise when it reads GLSL. Given these shaders as SPIR-V, it sets the field as we do",
        &[
            "cypress depth-greater.frag: DB_SHADER_CONTROL.CONSERVATIVE_Z_EXPORT 2, not 0",
            "cypress depth-less.frag: DB_SHADER_CONTROL.CONSERVATIVE_Z_EXPORT 1, not 0",
        ],
    ),
    (
        "After early tests a depth or a stencil reference has no effect, and we do not export it",
        &[
            "cypress early-tests.frag: DB_SHADER_CONTROL.Z_EXPORT_ENABLE 0, not 1",
            "cypress early-tests.frag: SQ_PGM_EXPORTS_PS.EXPORT_Z 0, not 1",
            "cypress early-tests-mask.frag: DB_SHADER_CONTROL.Z_EXPORT_ENABLE 0, not 1",
            "cypress early-tests-stencil.frag: DB_SHADER_CONTROL.STENCIL_EXPORT_ENABLE 0, not 1",
            "cypress early-tests-stencil.frag: DB_SHADER_CONTROL.Z_EXPORT_ENABLE 0, not 1",
            "cypress early-tests-stencil.frag: SQ_PGM_EXPORTS_PS.EXPORT_Z 0, not 1",
            "rv730 early-tests-stencil.frag: DB_SHADER_CONTROL.STENCIL_EXPORT_ENABLE 0, not 1",
            "rv730 early-tests-stencil.frag: DB_SHADER_CONTROL.Z_EXPORT_ENABLE 0, not 1",
            "rv730 early-tests-stencil.frag: SQ_PGM_EXPORTS_PS.EXPORT_Z 0, not 1",
        ],
    ),
    (
        "Before Evergreen nothing forces early tests. Mesa does not offer them there, and ignores the mode",
        &["rv730 early-tests.frag: we refuse it", "rv730 early-tests-mask.frag: we refuse it"],
    ),
    (
        "Each bound target gets an export and a whole mask, as `colour_targets` promises. Mesa stops at the last one \
         written, and enables one channel of a gap",
        &[
            "cypress plain.frag with three targets: CB_SHADER_MASK 0xfff, not 0xf",
            "cypress plain.frag with three targets: SQ_PGM_EXPORTS_PS.EXPORT_COLORS 3, not 1",
            "cypress third-target.frag with three targets: CB_SHADER_MASK 0xfff, not 0xf11",
            "rv730 plain.frag with three targets: CB_SHADER_MASK 0xfff, not 0xf",
            "rv730 plain.frag with three targets: SQ_PGM_EXPORTS_PS.EXPORT_COLORS 3, not 1",
            "rv730 third-target.frag with three targets: CB_SHADER_MASK 0xfff, not 0xf1f",
        ],
    ),
];

/// The same for our sample pipelines.
pub const OF_PIPELINES: &[Exception] = &[
    (
        "As for a lone vertex shader, we fill the table for semantic fetches",
        &[
            "cypress: SQ_VTX_SEMANTIC_0 is not set by Mesa",
            "cypress: SQ_VTX_SEMANTIC_1 is not set by Mesa",
            "cypress: SQ_VTX_SEMANTIC_CLEAR 0xfffffffc, not 0xffffffff",
            "rv730: SQ_VTX_SEMANTIC_0 is not set by Mesa",
            "rv730: SQ_VTX_SEMANTIC_1 is not set by Mesa",
            "rv730: SQ_VTX_SEMANTIC_CLEAR 0xfffffffc, not 0xffffffff",
        ],
    ),
    (
        "As for a lone fragment shader, Mesa has only centroids",
        &["rv730: SPI_PS_IN_CONTROL_0.BARYC_SAMPLE_CNTL 1, not 0"],
    ),
    (
        "We write zero where Mesa leaves what was there, for a stage without scratch memory",
        &["cypress: SQ_HSTMP_RING_ITEMSIZE is not set by Mesa", "cypress: SQ_LSTMP_RING_ITEMSIZE is not set by Mesa"],
    ),
    ("VGT_REUSE_OFF is the driver's own", &["cypress samples/viewport.geom: Mesa also sets 0x28AB4 to 0x1"]),
    (
        "Mesa 25 cannot compile a run-time index of a vertex in SPIR-V",
        &[
            "cypress samples/indexed.geom: Mesa cannot draw with it",
            "rv730 samples/indexed.geom: Mesa cannot draw with it",
        ],
    ),
    (
        "Mesa's NIR back end never enables the id for a geometry shader, though it reads it. Its TGSI one does",
        &[
            "cypress samples/primitive-id.geom primitive-id.frag: VGT_PRIMITIVEID_EN 0x1, not 0x0",
            "cypress samples/triangles-adjacency.geom strips: VGT_PRIMITIVEID_EN 0x1, not 0x0",
            "rv730 samples/primitive-id.geom primitive-id.frag: VGT_PRIMITIVEID_EN 0x1, not 0x0",
            "rv730 samples/triangles-adjacency.geom strips: VGT_PRIMITIVEID_EN 0x1, not 0x0",
        ],
    ),
    (
        "Mesa's linker makes a geometry shader's primitive id an ordinary varying. We keep the id that it has from a \
         vertex shader",
        &[
            "cypress samples/primitive-id.geom primitive-id.frag: SPI_PS_INPUT_CNTL_1.SEMANTIC 22, not 34",
            "cypress samples/primitive-id.geom primitive-id.frag: SPI_VS_OUT_ID_0.SEMANTIC_1 22, not 34",
            "rv730 samples/primitive-id.geom primitive-id.frag: SPI_PS_INPUT_CNTL_1.SEMANTIC 22, not 34",
            "rv730 samples/primitive-id.geom primitive-id.frag: SPI_VS_OUT_ID_0.SEMANTIC_1 22, not 34",
        ],
    ),
    (
        "Mesa passes no primitive id on from an evaluation shader, so its fragment shader reads a default",
        &[
            "cypress samples/plain.tesc quads.tese primitive-id.frag: SPI_VS_OUT_CONFIG.VS_EXPORT_COUNT 1, not 0",
            "cypress samples/plain.tesc quads.tese primitive-id.frag: SPI_VS_OUT_ID_0.SEMANTIC_1 22, not 0",
        ],
    ),
];
