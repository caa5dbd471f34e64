//! What a build leaves out to save flash. `docs/firmware.md` has the settings.
//!
//! They are variables of the build's environment, not Cargo features: they take away, so they are for whoever links the
//! image to choose, and no dependency can. Each is a constant here, and the optimiser drops the code behind a false one.

use crate::Error;

/// The name of the one chip that this build is for.
#[cfg(any(feature = "r600", feature = "spirv-read"))]
pub(crate) const ONLY_CHIP: Option<&str> = setting(option_env!("KILN_ONLY_CHIP"));

/// Whether a call that takes any form of a shader takes SPIR-V.
pub(crate) const HAS_SPIRV_INPUT: bool = setting(option_env!("KILN_ONLY_GLSL")).is_none();

/// Whether a shader may come as IR, which needs the verifier and `canonicalize_loops`.
pub(crate) const HAS_IR_INPUT: bool = HAS_SPIRV_INPUT && setting(option_env!("KILN_ONLY_SPIRV")).is_none();

pub(crate) const NO_IR_INPUT: Error = Error::unsupported(if HAS_SPIRV_INPUT {
    "IR as input, in a build for SPIR-V only,"
} else {
    "IR as input, in a build for GLSL only,"
});

/// Whether the reader takes what no chip of the family runs, such as ray tracing; variable pointers; and extensions' shorthands.
#[cfg(feature = "spirv-read")]
pub(crate) const READS_EVERYTHING: bool = ONLY_CHIP.is_none();
#[cfg(feature = "spirv-read")]
pub(crate) const NO_RAYS: Error = Error::unsupported("ray tracing, in a build for one chip,");

/// A Makefile passes a variable that is not set as an empty one.
const fn setting(value: Option<&'static str>) -> Option<&'static str> {
    match value {
        Some(text) if !text.is_empty() => value,
        _ => None,
    }
}
