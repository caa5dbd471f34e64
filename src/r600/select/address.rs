//! Works out the row of an array or a buffer that a run-time [`Offset`] reaches.

use super::Context;
use super::builder::Derivation;
use super::integer::multiply_by;
use crate::r600::isa::AluOp;
use crate::r600::mir::Src;
use crate::r600::offset::Offset;

/// The offset less its constant, over `row_bytes`, plus `more` rows, and no more than `last_row`.
/// `row_bytes` divides the offset's stride, or is a power of two.
pub fn row(cx: &mut Context, offset: &Offset, row_bytes: u32, more: u32, last_row: u32) -> Src {
    let added = (offset.bias as u32).wrapping_add(more.wrapping_mul(row_bytes));
    let (derivation, key) = (Derivation::Row { row_bytes, added, last_row }, offset.variable.id().into());
    cx.mir.recall(derivation, key).unwrap_or_else(|| {
        let row = unclamped_row(cx, offset, row_bytes, added);
        let row = if last_row == u32::MAX { row } else { cx.mir.int2_with(AluOp::MinUint, row, last_row) };
        let row = cx.mir.in_register(row);
        cx.mir.remember(derivation, key, row)
    })
}

/// The variable part and `added` bytes, over `row_bytes`.
fn unclamped_row(cx: &mut Context, offset: &Offset, row_bytes: u32, added: u32) -> Src {
    if !offset.terms.iter().all(|&(_, scale)| scale.is_multiple_of(row_bytes)) {
        let variable = cx.value(offset.variable);
        let bytes = cx.mir.plus(variable, added);
        return cx.mir.int2_with(AluOp::LshrInt, bytes, row_bytes.trailing_zeros());
    }
    let (derivation, key) = (Derivation::Terms { row_bytes }, offset.variable.id().into());
    let rows = cx.mir.recall(derivation, key).unwrap_or_else(|| {
        let rows = offset.terms.iter().fold(Src::NONE, |sum, &(index, scale)| {
            let index = cx.value(index);
            let term = multiply_by(&mut cx.mir, index, scale.checked_div(row_bytes).unwrap_or(0));
            if sum == Src::NONE { term } else { cx.mir.int2(AluOp::AddInt, sum, term) }
        });
        cx.mir.remember(derivation, key, rows)
    });
    cx.mir.plus(rows, (added as i32).checked_div(row_bytes as i32).unwrap_or(0) as u32)
}
