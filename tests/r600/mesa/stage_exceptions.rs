//! The pipelines for which Mesa's code does not give the interpreter's values, and why.
//!
//! Each is a part of `BACKEND CHIP NAME;`.

use crate::exceptions::Exception;

pub const EXCEPTIONS: &[Exception] = &[
    (
        "Mesa cannot compile SPIR-V's InstanceIndex",
        &["/fs-primitiveid-instanced;", "/gs-primitiveid-instanced;", "/tes-no-tcs-primitiveid-instanced;"],
    ),
    (
        "Mesa offers no storage buffer in a tessellation shader, and crashes",
        &["/invocation-counting-even;", "/invocation-counting-odd;", "/tes-primitiveid;"],
    ),
    ("Mesa crashes on two captured variables of SPIR-V in one location", &["/shared-location.vert;"]),
    (
        "Mesa offers neither gl_InvocationID nor indexed resources on R700, and has only Evergreen's code for them",
        &[
            "rv730 spec/arb_gpu_shader5/execution/invocation-id-without-qualifier;",
            "rv730 spec/arb_gpu_shader5/execution/sampler_array_indexing/gs-nonzero-base;",
            "rv730 spec/arb_gpu_shader5/execution/sampler_array_indexing/gs-simple@captured;",
            "rv730 spec/arb_gpu_shader5/execution/ubo_array_indexing/",
        ],
    ),
    (
        "Mesa's ES writes each of SPIR-V's clip distances as a whole vector, over the one before",
        &[
            "/clip-distance-bulk-copy;",
            "/clip-distance-in-bulk-read",
            "/clip-distance-in-param;",
            "/clip-distance-itemized-copy;",
        ],
    ),
    (
        "Mesa's code has a wrong constant for the last vertex",
        &[
            "rv730 spec/glsl-1.50/execution/geometry/clip-distance-out-values;",
            "cypress spec/glsl-1.50/execution/geometry/clip-distance-out-values;",
        ],
    ),
    ("Mesa drops a run-time index into SPIR-V's levels", &["/indexed-levels.tesc triangles.tese;"]),
    (
        "Mesa gives SPIR-V's evaluation shader the size of the input patch, for that of the output patch",
        &["/execution/quads;", "/execution/quads@captured;", "/32-vertices.tesc last-vertex.tese 7;"],
    ),
    (
        "Mesa writes a whole vector of the patch back to change one component, so the invocations undo each other's stores",
        &["/tcs-patch-vec4-index-wr;", "/tcs-patch-vec4-swiz-index-wr;"],
    ),
    (
        "Mesa gives the primitive's id the semantic id of location 0",
        &["cypress samples/primitive-id.frag;", "cayman samples/primitive-id.frag;"],
    ),
    (
        "Mesa gives a geometry shader without outputs no registers, and the checker wants the two that the hardware fills",
        &[
            "/generate-zero-primitives;",
            "sfn-sb rv730 spec/arb_arrays_of_arrays/linker/vs-to-gs;",
            "sfn-sb cypress spec/arb_arrays_of_arrays/linker/vs-to-gs;",
            "sfn-sb cayman spec/arb_arrays_of_arrays/linker/vs-to-gs;",
        ],
    ),
];
