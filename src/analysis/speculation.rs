//! Which instructions may run where the source would have skipped them, and what that costs.

use crate::ir::{Ir, Op, Traits, Value};
use crate::target_info::TargetInfo;

/// Costs, in units of one addition.
const TRANSCENDENTAL: u32 = 3;
const FETCH: u32 = 16;
const INTEGER_DIVISION: u32 = 40;

/// The cost of running `value` for nothing, or `None` if that could be noticed.
///
/// A derivative may be taken earlier: more lanes are running there, which only makes it better defined.
#[inline]
pub(crate) fn speculation_cost(ir: &Ir, value: Value, target: &TargetInfo) -> Option<u32> {
    use Op::*;
    let record = &ir[value];
    let is_safe = |index: Value| target.never_faults || ir[ir.resolve(index)].op() == Const;
    match record.op() {
        FNeg | FAbs | Saturate | Bitcast | Vector | Extract | Index => Some(0),
        FDiv | Rcp | Sqrt | Rsqrt | Exp2 | Log2 | Sin | Cos | IMul | UMulHigh | SMulHigh => Some(TRANSCENDENTAL),
        UDiv | SDiv | URem | SRem => is_safe(record.rhs()).then_some(INTEGER_DIVISION),
        op if op.is(Traits::SCALAR) => Some(1),
        Fma => Some(1),
        Dot => Some(record.count() as u32 / 2),
        _ if !record.is_pure() => None,
        Element => is_safe(record.index()).then_some(0),
        Load if ir[ir.resolve(record.offset())].op() == Const => Some(0),
        Load => target.never_faults.then_some(FETCH),
        Fetch if !target.never_faults => None,
        _ => Some(FETCH),
    }
}
