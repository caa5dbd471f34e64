//! How much an instruction grows when it is lowered. A loop of doubles in software is small until then, and unrolling it
//! could take the IR past its limit of records.

use crate::ir::{Ir, Op, Traits, Type, Value};
use crate::r600::Chip;

/// What unrolling may add to a shader once it is lowered.
const MOST_RECORDS: u32 = Ir::MAX_RECORDS as u32 / 4;

/// About how many records an instruction becomes.
fn records_of(ir: &Ir, value: Value, chip: Chip) -> u32 {
    let record = &ir[value];
    if !record.op().is_any(Traits::SCALAR | Traits::FLOAT) {
        return 1;
    }
    let types = [record.ty(), ir[ir.operand(value, 0)].ty()];
    let of_doubles = if chip.has_doubles() { 12 } else { 120 };
    match record.op() {
        _ if !types.iter().any(|ty| ty.is_wide_or_narrow()) => 1,
        _ if !types.iter().any(|ty| ty.bits() == u64::BITS) => 8,
        Op::FDiv | Op::Rcp | Op::Sqrt | Op::Rsqrt | Op::UDiv | Op::SDiv | Op::URem | Op::SRem => 160,
        Op::Dot | Op::Fma => of_doubles * record.count() as u32,
        Op::Floor | Op::Ceil | Op::Trunc | Op::RoundEven | Op::FToS | Op::FToU => 40,
        op if op.is(Traits::FLOAT) && types.contains(&Type::F64) => of_doubles,
        _ => 12,
    }
}

/// The records that unrolling may add, if they grow as those of the worst nest of loops do.
pub(super) fn most_unrolled(ir: &Ir, chip: Chip) -> u32 {
    let (mut depth, mut before, mut after, mut growth) = (0u32, 0u32, 0u32, 1);
    for value in ir.body() {
        match ir[value].op() {
            Op::Loop => depth += 1,
            Op::Exit if depth == 1 => {
                growth = growth.max(after.checked_div(before).unwrap_or(1));
                (depth, before, after) = (0, 0, 0);
            }
            Op::Exit => depth = depth.saturating_sub(1),
            // What makes the loop a loop is not copied.
            op if depth == 0 || op == Op::Phi || op.is_any(Traits::LABEL | Traits::TERMINATOR) => {}
            _ => (before, after) = (before + 1, after.saturating_add(records_of(ir, value, chip))),
        }
    }
    MOST_RECORDS.checked_div(growth).unwrap_or(MOST_RECORDS)
}
