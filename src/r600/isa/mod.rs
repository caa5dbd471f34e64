//! The instruction set: opcodes, operand selectors and bit layouts.

mod alu_op;
mod field;
mod layout;
mod opcodes;
mod values;

pub use alu_op::{AluFlags, AluOp, Slots};
pub(crate) use field::fields;
pub use field::{Field, FieldByGeneration};
pub use layout::*;
pub use opcodes::{CfAluOp, CfOp, FetchOp, LdsOp, RatOp};
pub use values::*;
