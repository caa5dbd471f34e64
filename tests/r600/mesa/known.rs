//! The programs that Mesa gets wrong, and those that it cannot compile.

use shaderkiln::r600::Chip;

use crate::exceptions::Exception;

/// Part of the name of each program that fails, from its back end to its shader.
pub const EXPLAINED: &[Exception] = &[
    ("Mesa folds the shader to the wrong constant", &["/const-unpackSnorm2x16", "/const-unpackUnorm2x16"]),
    (
        "R700 lacks the opcode",
        &[
            "rv730 spec/arb_shading_language_packing/execution/built-in-functions/fs-unpackHalf",
            "rv730 spec/arb_shading_language_packing/execution/built-in-functions/vs-unpackHalf",
        ],
    ),
    (
        "Mesa evaluates the index of an out argument after the call",
        &["/fs-inout-index-two-level", "/vs-out-conversion-int-to-float-vec4-index"],
    ),
    ("Mesa leaves a killed pixel in a loop that never ends for it", &["/fs-discard-exit-1"]),
    ("Mesa moves a kill ahead of a store", &["asymptote/count.frag", "asymptote/zero.frag"]),
    ("sb gives INTERP_Z another bank swizzle than sfn does", &["sfn-sb cypress meshlab/normalmap.frag"]),
    (
        "a hash magnifies rounding",
        &[
            "kodi-screensaver-shadertoy/balloffire.frag",
            "kodi-visualization-shadertoy-data/coloredbars.frag",
            "kodi-visualization-shadertoy-data/io.frag",
        ],
    ),
];

/// Short names for two of piglit's folders.
const FOLDERS: [(&str, &str); 2] = [
    ("spec/arb_gpu_shader5/execution/built-in-functions/", "gpu5 "),
    ("spec/arb_shading_language_packing/execution/built-in-functions/", "packing "),
];
/// They link, but Mesa's back end gives no code.
const ON_NO_CHIP: &[&str] = &[
    "ddnet-data/spritemulti.vert",
    "gpu5 fs-ldexp",
    "gpu5 fs-uaddCarry",
    "gpu5 fs-uaddCarry-only-carry",
    "gpu5 fs-usubBorrow",
    "gpu5 fs-usubBorrow-only-borrow",
    "gpu5 vs-ldexp",
    "gpu5 vs-uaddCarry",
    "gpu5 vs-uaddCarry-only-carry",
    "gpu5 vs-usubBorrow",
    "gpu5 vs-usubBorrow-only-borrow",
    "packing fs-packSnorm4x8",
    "packing fs-packUnorm2x16",
    "packing fs-packUnorm4x8",
    "packing fs-unpackSnorm4x8",
    "packing fs-unpackUnorm2x16",
    "packing fs-unpackUnorm4x8",
    "packing vs-packSnorm2x16",
    "packing vs-packUnorm2x16",
    "packing vs-packUnorm4x8",
    "packing vs-unpackSnorm2x16",
    "packing vs-unpackSnorm4x8",
    "packing vs-unpackUnorm4x8",
];
/// They need stores, compute or an operation that R700 lacks.
const NOT_ON_R700: &[&str] = &[
    "asymptote/blend.frag",
    "asymptote/compress.frag",
    "asymptote/count.frag",
    "asymptote/sum2.comp",
    "asymptote/sum2fast.comp",
    "asymptote/sum3.comp",
    "asymptote/zero.frag",
    "gpu5 fs-bitfieldExtract",
    "gpu5 fs-bitfieldInsert",
    "gpu5 fs-findLSB",
    "gpu5 fs-findMSB",
    "gpu5 vs-bitfieldExtract",
    "gpu5 vs-bitfieldInsert",
    "gpu5 vs-findLSB",
    "packing fs-packHalf2x16",
    "packing vs-packHalf2x16",
];
/// Mesa crashes on these with sb.
const NOT_ON_R700_WITH_SB: &[&str] = &["packing fs-unpackHalf2x16", "packing vs-unpackHalf2x16"];

pub fn mesa_compiles(shader: &str, chip: Chip, backend: &str) -> bool {
    let name = FOLDERS.iter().fold(shader.to_owned(), |name, (folder, short)| name.replace(folder, short));
    let is_in = |names: &[&str]| names.contains(&name.as_str());
    let fails_on_r700 = is_in(NOT_ON_R700) || (backend == "sfn-sb" && is_in(NOT_ON_R700_WITH_SB));
    !(is_in(ON_NO_CHIP) || (chip == Chip::Rv730 && fails_on_r700))
}
