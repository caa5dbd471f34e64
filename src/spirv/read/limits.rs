//! What the reader refuses as too large. Each is far above what applications bring.

pub(super) const MAX_MODULE_BYTES: u32 = 64 << 20;
/// The specification's own.
pub(super) const MAX_ID_BOUND: u32 = 4_194_303;
pub(super) const MAX_TYPES: u32 = u16::MAX as u32;
pub(super) const MAX_FUNCTIONS: u32 = u16::MAX as u32;
/// The specification's own.
pub(super) const MAX_TYPE_DEPTH: u8 = 255;
/// In one value that is loaded, stored or passed whole.
pub(super) const MAX_SCALARS: u32 = 1 << 16;
/// In one variable that the shader owns: private, shared, a payload, an input or an output.
pub(super) const MAX_VARIABLE_BYTES: u32 = 1 << 24;
/// Among which the run-time indices of an input or output choose.
pub(super) const MAX_CHOICES: u32 = 1024;
/// Selections, loops, switches and calls that are open at once.
pub(super) const MAX_NESTING: u32 = 2048;
/// A step is a word of a function body, each time that it is read, or a scalar of a struct, array or matrix that is
/// copied. This bounds the time that any module takes.
pub(super) const MAX_STEPS: u32 = 1 << 23;
/// Entering a block takes about as long as this many steps.
pub(super) const STEPS_PER_BLOCK: u32 = 32;
