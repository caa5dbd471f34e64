//! Compares a length in doubles by its square, as no chip has their root: `sqrt(x) <= y` becomes `x <= y * |y|`.
//!
//! Needs: nothing. Gives: dead roots. Cost: one walk. Out of room: the comparisons that have been changed stay so.

use crate::Passes;
use crate::arena::Scratch;
use crate::error::Result;
use crate::ir::{FastMath, Ir, Op, Type, Value};
use crate::passes::memory::Edit;
use crate::passes::{Changed, Context, Step};

const PERMITTED: FastMath = FastMath::APPROXIMATE.union(FastMath::LOOSE_ZERO).union(FastMath::FINITE);

pub(super) const STEP: Step = Step::new(Passes::FOLD, run);

/// Whether `value` is an ordered comparison of doubles that has a root on one side.
fn compares_a_root(ir: &Ir, value: Value) -> bool {
    let is_root = |root: Value| ir[root].op() == Op::Sqrt && ir[root].ty() == Type::F64;
    matches!(ir[value].op(), Op::FLt | Op::FLe) && ir[value].pair().into_iter().any(is_root)
}

fn run(cx: &mut Context, scratch: Scratch) -> Result<Changed> {
    if !cx.ir.body().any(|value| compares_a_root(cx.ir, value)) {
        return Ok(Changed::No);
    }
    Edit::run(cx.ir, scratch, |edit, _| {
        edit.each_instruction(|edit, value| if compares_a_root(edit.ir, value) { square(edit, value) } else { Ok(()) })
    })
}

fn square(edit: &mut Edit, comparison: Value) -> Result<()> {
    let record = edit.ir[comparison];
    // The root of a negative number is a NaN, for which the comparison fails.
    let is_length = |edit: &Edit, side: Value| {
        let root = &edit.ir[side];
        root.op() == Op::Sqrt && (root.math() & record.math()).contains(PERMITTED) && edit.is_not_negative(root.lhs())
    };
    if !record.pair().into_iter().any(|side| is_length(edit, side)) {
        return Ok(());
    }
    edit.math = record.math();
    for (place, side) in (0..).zip(record.pair()) {
        let squared = if is_length(edit, side) {
            edit.ir[side].lhs()
        } else {
            let magnitude = edit.unary(Op::FAbs, side);
            edit.binary(Op::FMul, side, magnitude)
        };
        edit.set_operand(comparison, place, squared);
    }
    edit.commit()
}
