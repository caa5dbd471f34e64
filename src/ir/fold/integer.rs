//! Identities of integers and booleans. All are exact.

use super::{Step, evaluate};
use crate::ir::{Builder, Ir, Op, Record, Rewrites, Type, Value};

/// The comparison that holds where `test` does not. An ordered float comparison has none: both are false on NaN.
fn opposite_test(test: &Record) -> Option<Record> {
    use Op::*;
    let [x, y] = test.pair();
    let (op, operands) = match test.op() {
        IEq => (INe, [x, y]),
        INe => (IEq, [x, y]),
        FEq => (FNe, [x, y]),
        FNe => (FEq, [x, y]),
        ULt => (ULe, [y, x]),
        ULe => (ULt, [y, x]),
        SLt => (SLe, [y, x]),
        SLe => (SLt, [y, x]),
        _ => return None,
    };
    Some(Record::new(op, Type::BOOL, operands).with_flags(test.flags))
}

/// Whether each bit of `a` is plainly the opposite of `b`'s.
pub(crate) fn are_opposite(ir: &Ir, a: Value, b: Value) -> bool {
    let negates = |value: Value, other: Value| ir[value].op() == Op::Not && ir[value].lhs() == other;
    let is_b = |test: Record| test.op() == ir[b].op() && test.pair() == ir[b].pair();
    negates(a, b) || negates(b, a) || opposite_test(&ir[a]).is_some_and(is_b)
}

impl Builder<'_, '_, '_> {
    pub(super) fn fold_integer(&mut self, record: &Record) -> Step {
        use Op::*;
        let [a, b] = record.pair();
        if record.op() == Index {
            let is_kept = self.rewrites.contains(Rewrites::KEEP_INDICES);
            return if is_kept { Step::Keep } else { Step::rewrite(record, IMul, [a, b]) };
        } else if let Some(constant) = self.ir.constant(b) {
            return self.fold_integer_with_constant(record, constant);
        }
        let (op, ty, left, right) = (record.op(), record.ty(), self.ir[a], self.ir[b]);
        let opposite = matches!(op, And | Or | Xor) && are_opposite(self.ir, a, b);
        match op {
            And | Or | UMin | UMax | SMin | SMax if a == b => Step::Same(a),
            ISub | Xor if a == b => Step::Same(self.constant(ty, 0)),
            And if opposite => Step::Same(self.constant(ty, 0)),
            Or | Xor if opposite => Step::Same(self.constant(ty, u64::MAX)),
            Shl | UShr | SShr if self.ir.constant(a) == Some(0) => Step::Same(a),
            And | Or if ty == Type::BOOL => self.fold_to_complement(record),
            ISub if left.op() == IAdd && left.lhs() == b => Step::Same(left.rhs()),
            ISub if left.op() == IAdd && left.rhs() == b => Step::Same(left.lhs()),
            ISub if right.op() == ISub && right.lhs() == a => Step::Same(right.rhs()),
            _ => Step::Keep,
        }
    }

    /// `any(notEqual(x, y))` is the opposite of an `all(equal(x, y))` that is there already, and the other way round.
    fn fold_to_complement(&mut self, record: &Record) -> Step {
        let opposite = |value: Value| match &self.ir[value] {
            negation if negation.op() == Op::Not => Some(negation.lhs()),
            test => self.existing(opposite_test(test)?),
        };
        let dual = if record.op() == Op::And { Op::Or } else { Op::And };
        let complement = || {
            let (a, b) = (opposite(record.lhs())?, opposite(record.rhs())?);
            self.existing(Record::new(dual, Type::BOOL, if a.id() < b.id() { [a, b] } else { [b, a] }))
        };
        complement().map_or(Step::Keep, |complement| Step::rewrite(record, Op::Not, [complement]))
    }

    fn fold_integer_with_constant(&mut self, record: &Record, constant: u64) -> Step {
        use Op::*;
        let [a, b] = record.pair();
        let (op, ty, inner) = (record.op(), record.ty(), self.ir[a]);
        let all_ones = constant == ty.mask();
        match op {
            IAdd | ISub | Or | Xor | Shl | UShr | SShr | UMax if constant == 0 => Step::Same(a),
            IMul | And | UMin | UMulHigh | SMulHigh if constant == 0 => Step::Same(b),
            IMul | UDiv | SDiv if constant == 1 => Step::Same(a),
            URem | SRem if constant == 1 => Step::Same(self.constant(ty, 0)),
            And | UMin if all_ones => Step::Same(a),
            Or | UMax if all_ones => Step::Same(b),
            Xor if all_ones => Step::rewrite(record, Not, [a]),
            IMul if all_ones => Step::rewrite(record, ISub, [self.constant(ty, 0), a]),
            ISub => Step::rewrite(record, IAdd, [a, self.constant(ty, constant.wrapping_neg())]),
            IMul if constant.is_power_of_two() => Step::rewrite(record, Shl, [a, self.i32(constant.trailing_zeros())]),
            UDiv if constant.is_power_of_two() => Step::rewrite(record, UShr, [a, self.i32(constant.trailing_zeros())]),
            URem if constant.is_power_of_two() => Step::rewrite(record, And, [a, self.constant(ty, constant - 1)]),
            _ if inner.op() == Select => self.fold_into_select(record, a),
            // Two factors stay apart: the inner one may be an index's, which can wrap round, and the outer a stride.
            _ if inner.op() != op || matches!(op, Shl | IMul) => Step::Keep,
            _ => match (op, self.ir.constant(inner.rhs())) {
                (UShr | SShr, Some(first)) if first + constant < ty.bits().into() => {
                    Step::rewrite(record, op, [inner.lhs(), self.constant(Type::I32, first + constant)])
                }
                (IAdd | And | Or | Xor | UMin | UMax | SMin | SMax, Some(first)) => {
                    let Some(both) = evaluate(record, ty, first, constant) else { return Step::Keep };
                    Step::rewrite(record, op, [inner.lhs(), self.constant(ty, both)])
                }
                _ => Step::Keep,
            },
        }
    }

    pub(super) fn fold_not(&mut self, record: &Record) -> Step {
        let inner = self.ir[record.lhs()];
        if inner.op() == Op::Not {
            Step::Same(inner.lhs())
        } else {
            opposite_test(&inner).map_or(Step::Keep, Step::Rewrite)
        }
    }

    pub(super) fn fold_compare(&mut self, record: &Record) -> Step {
        use Op::*;
        let [a, b] = record.pair();
        match record.op() {
            IEq | ULe | SLe if a == b => Step::Same(self.bool(true)),
            INe | ULt | SLt | FLt if a == b => Step::Same(self.bool(false)),
            ULt if self.ir.constant(b) == Some(0) => Step::Same(self.bool(false)),
            ULe if self.ir.constant(a) == Some(0) => Step::Same(self.bool(true)),
            _ if self.ir[a].op() == Select => self.fold_into_select(record, a),
            _ if self.ir[b].op() == Select => self.fold_into_select(record, b),
            FLt | FLe | FEq | FNe => self.fold_float_compare(record),
            _ => Step::Keep,
        }
    }
}
