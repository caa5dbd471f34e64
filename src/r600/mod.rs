//! The R600 family: R600, R700, Evergreen and Cayman.

mod allocate;
pub(crate) mod backend;
mod bindings;
pub mod check;
pub(crate) mod chip;
pub mod clauses;
mod compile_ir;
mod copy_shader;
pub mod decode;
mod default_control;
mod emit;
mod fetch_shader;
pub mod gx2;
pub(crate) mod inspection;
pub(crate) mod isa;
pub(crate) mod layout;
pub(crate) mod legalize;
pub(crate) mod link;
mod mir;
mod numbers;
mod offset;
mod program;
pub mod registers;
mod rule;
mod schedule;
mod select;
mod stages;
mod stored;
mod target;
#[cfg(any(feature = "validate", debug_assertions))]
mod value_checker;
mod vertex_layout;

pub(crate) use chip::Errata;
pub use chip::{Chip, Generation};
pub use compile_ir::compile_ir;
pub use default_control::default_control_shader;
pub(crate) use default_control::default_control_shader_in;
pub use fetch_shader::{FETCH_SHADER_WORDS, fetch_shader, fixed_fetch_shader};
pub(crate) use inspection::Inspection;
pub use numbers::VaryingNumber;
pub use program::{Binding, BindingKind, CopyShader, DriverValue, DriverValueKind, Program, RingOutput, Varying};
pub use registers::Registers;
pub use rule::{Complaint, Rule};
pub(crate) use stages::patch::tessellator;
pub use target::{Abi, Bind, Capture, NextStage, PipelineKey, Reader, Slots, Target, Uniforms};
pub use vertex_layout::{Attribute, ByteSwap, Channels, Number, Select};
