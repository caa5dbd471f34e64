//! The IR: one position-independent, little-endian buffer of 16-byte records, edited in place.
//!
//! Records are linked in one order: constants and declarations, then the blocks. It is SSA with scalar arithmetic.
//! Passes and back ends take *canonical* form, in which the order spells out the structure:
//!
//! ```text
//! shader    = Entry region Return
//! region    = (instruction | if | loop)*
//! if        = Branch  Block region Jump  Else region Jump  Merge Phi*
//! loop      = Jump  Loop Phi* region Jump  Exit Phi*
//! ```
//!
//! An arm's jump goes to its `Merge`, or (for at most one of the two) to the innermost loop's `Exit`: that is a break.
//! A loop's last jump goes back to its header. A value is visible from its definition to the end of its region, and
//! leaves it only through a phi, even one of a single input. So a walk with a stack stands in for dominator trees
//! and loop analysis. Phis and selects are scalar.
//!
//! At the *input* level, which text IR may use, blocks form any reducible graph with ordinary dominance.

mod attributes;
mod buffer;
mod builder;
mod compact;
mod declaration;
mod dominators;
mod edits;
mod effects;
mod enables;
#[cfg(feature = "r600")]
mod excerpt;
mod facts;
pub(crate) mod float;
mod flow;
mod fold;
mod format;
mod initial;
#[allow(missing_docs, reason = "its flags have SPIR-V's names and meanings")]
mod interface;
#[cfg(front_end)]
pub(crate) mod lanes;
mod layout;
mod modes;
mod numbering;
pub(crate) mod op;
#[cfg(any(front_end, feature = "spirv-write"))]
pub(crate) mod polynomials;
mod quotients;
mod record;
mod revisit;
mod shader_builder;
mod signature;
mod spec_constant;
mod subgroup;
#[cfg(feature = "text-form")]
pub mod text;
mod types;
mod verify;
#[allow(unsafe_code)]
mod view;
pub(crate) mod views;
mod walks;

pub(crate) use attributes::query_getter;
pub use attributes::{Access, AtomicOp, Barrier, FastMath, LoopHints, MemoryFlags, MemoryScope, Space, texture};
pub use buffer::{FORMAT_VERSION, Ir, MAGIC};
pub(crate) use builder::{Builder, Rewrites, Visible};
pub use declaration::{Declaration, Header};
pub(crate) use dominators::Dominators;
#[cfg(front_end)]
pub(crate) use enables::Enables;
pub(crate) use facts::Facts;
#[cfg(front_end)]
pub(crate) use flow::{Flattening, Guards, MOST_NESTED_GUARDS};
pub(crate) use flow::{Flow, Initial, Region, Scope, Var, Variables};
pub(crate) use fold::{are_opposite, evaluate};
#[cfg(any(front_end, feature = "spirv-write", feature = "r600", feature = "intel"))]
pub(crate) use interface::LOCATION_BYTES;
pub use interface::{COUNTER_SET, Dim, Modes, Resource, Stage, VariableFlags};
pub(crate) use interface::{Info, Variable};
pub(crate) use layout::Node;
#[cfg(any(front_end, feature = "spirv-write", feature = "r600", feature = "text-form"))]
pub(crate) use layout::NodeFlags;
pub use layout::{Layout, LayoutKind};
pub use modes::Mode;
pub use op::Op;
pub(crate) use op::{Shape, Traits};
pub(crate) use quotients::Quotients;
pub use record::{Record, Value};
pub use shader_builder::{Instruction, Local, ShaderBuilder};
pub(crate) use signature::Signature;
pub(crate) use spec_constant::SpecConstant;
pub use subgroup::{SubgroupOp, group_operation};
pub use types::Type;
pub use verify::Level;
