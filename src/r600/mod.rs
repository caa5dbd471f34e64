//! The R600 family: R600, R700, Evergreen and Cayman.

pub(crate) mod backend;
pub mod check;
mod chip;
pub mod clauses;
mod compile_ir;
pub mod decode;
mod fetch_shader;
pub mod gx2;
#[doc(hidden)]
pub mod isa;
pub(crate) mod legalize;
pub(crate) mod link;
mod program;
pub mod registers;
mod rule;
mod stored;
mod target;
mod vertex_layout;

#[doc(hidden)]
pub use chip::Errata;
pub use chip::{Chip, Generation};
pub use compile_ir::compile_ir;
pub use fetch_shader::{FETCH_SHADER_WORDS, fetch_shader};
pub use program::{Binding, BindingKind, DriverValue, DriverValueKind, Program, Varying};
pub use registers::Registers;
pub use rule::{Complaint, Rule};
pub use target::{Abi, Bind, PipelineKey, Slots, Target, Uniforms};
pub use vertex_layout::{Attribute, ByteSwap, Channels, Number, Select};
