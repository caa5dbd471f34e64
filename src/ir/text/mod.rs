//! The text form of the IR, which round-trips and is meant to be written by hand too.
//!
//! ```text
//! kiln-ir 1
//! shader vertex
//! @count = variable input i32 location=0
//! @total = variable output i32 location=0
//! entry:
//!     %count = load i32 @count, 0
//!     jump head
//! head: loop merge done
//!     %i = phi i32 [entry: 0], [next: %more]
//!     %is_over = ule %count, %i
//!     branch %is_over, done, next merge next
//! next:
//!     %more = add %i, 3
//!     jump head
//! done:
//!     %last = phi i32 [head: %i]
//!     store @total, 0, %last
//!     return
//! ```
//!
//! An instruction is `%name = opcode type operands attributes`. The type may be left out where the operands determine it.
//! `docs/ir.md` has the whole syntax.

mod attributes;
mod edges;
mod enables;
mod initial;
mod layout;
mod line;
mod literal;
mod parse;
mod print;

use super::{Ir, Op, Shape, Traits, Type, Value};
#[cfg(all(feature = "r600", feature = "text"))]
pub(crate) use parse::origin;
pub use parse::{is_text, parse};
pub use print::Text;

/// The first word of text IR. The version follows it.
const KEYWORD: &str = "kiln-ir";
/// The version of the text form.
pub const VERSION: u32 = 1;

/// The type of a result whose type is not written.
fn implied_type(ir: &Ir, op: Op, operands: &[Value]) -> Type {
    let operand = |index: usize| ir[operands.get(index).copied().unwrap_or_default()].ty();
    match (op, op.shape()) {
        (Op::Dot | Op::Fma | Op::QuantizeHalf, _) => operand(0),
        (Op::Select, _) => operand(1),
        (Op::Vector, _) => operand(0).with_lanes(operands.len()),
        (Op::Extract, _) => operand(0).scalar(),
        (_, Shape::FloatCompare | Shape::IntCompare) => Type::BOOL,
        (_, Shape::Shift | Shape::Int32Unary) => operand(0),
        (_, shape) if shape != Shape::Special && has_one_type(op) => operand(0),
        _ => Type::VOID,
    }
}

/// Whether the opcode's numbers all have one type, which a constant can take from its neighbours.
fn has_one_type(op: Op) -> bool {
    use Shape::{BitsBinary, BitsUnary, FloatBinary, FloatCompare, FloatUnary, IntBinary, IntCompare};
    matches!(op, Op::Dot | Op::Fma | Op::QuantizeHalf | Op::Select | Op::Vector | Op::Phi)
        || matches!(
            op.shape(),
            FloatUnary | FloatBinary | FloatCompare | IntBinary | IntCompare | BitsUnary | BitsBinary
        )
}

fn is_label(ir: &Ir, value: Value) -> bool {
    ir[value].op().is(Traits::LABEL)
}

/// What a declaration's symbol says that its name is: `@color` and `@color.2` are both called "color".
fn name_in(symbol: &str) -> &str {
    symbol.trim_start_matches('@').split('.').next().unwrap_or_default()
}
