//! Identities of integers and booleans. All are exact.

use super::{Step, evaluate};
use crate::ir::{Builder, Op, Record, Rewrites, Type};

impl Builder<'_, '_, '_> {
    pub(super) fn fold_integer(&mut self, record: &Record) -> Step {
        use Op::*;
        let [a, b, ..] = record.args;
        if let Some(constant) = self.ir.constant(b) {
            return self.fold_integer_with_constant(record, constant);
        }
        let (op, ty, left, right) = (record.op(), record.ty(), self.ir[a], self.ir[b]);
        let opposite = (left.op() == Not && left.args[0] == b) || (right.op() == Not && right.args[0] == a);
        match op {
            And | Or | UMin | UMax | SMin | SMax if a == b => Step::Same(a),
            ISub | Xor if a == b => Step::Same(self.constant(ty, 0)),
            And if opposite => Step::Same(self.constant(ty, 0)),
            Or | Xor if opposite => Step::Same(self.constant(ty, u64::MAX)),
            Shl | UShr | SShr if self.ir.constant(a) == Some(0) => Step::Same(a),
            ISub if left.op() == IAdd && left.args[0] == b => Step::Same(left.args[1]),
            ISub if left.op() == IAdd && left.args[1] == b => Step::Same(left.args[0]),
            ISub if right.op() == ISub && right.args[0] == a => Step::Same(right.args[1]),
            _ => Step::Keep,
        }
    }

    fn fold_integer_with_constant(&mut self, record: &Record, constant: u64) -> Step {
        use Op::*;
        let [a, b, ..] = record.args;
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
            IAdd if inner.op() == Select && self.rewrites.contains(Rewrites::KEEP_OFFSETS) => Step::Keep,
            _ if inner.op() == Select => self.fold_into_select(record, a),
            _ if inner.op() != op => Step::Keep,
            _ => match (op, self.ir.constant(inner.args[1])) {
                (Shl | UShr | SShr, Some(first)) if first + constant < ty.bits().into() => {
                    Step::rewrite(record, op, [inner.args[0], self.constant(Type::I32, first + constant)])
                }
                (IAdd | IMul | And | Or | Xor | UMin | UMax | SMin | SMax, Some(first)) => {
                    let Some(both) = evaluate(record, ty, first, constant) else { return Step::Keep };
                    Step::rewrite(record, op, [inner.args[0], self.constant(ty, both)])
                }
                _ => Step::Keep,
            },
        }
    }

    pub(super) fn fold_not(&mut self, record: &Record) -> Step {
        use Op::*;
        let inner = self.ir[record.args[0]];
        let [x, y, ..] = inner.args;
        // Ordered float comparisons have no opposite: both are false on NaN.
        match inner.op() {
            Not => Step::Same(x),
            IEq => Step::rewrite(&inner, INe, [x, y]),
            INe => Step::rewrite(&inner, IEq, [x, y]),
            FEq => Step::rewrite(&inner, FNe, [x, y]),
            FNe => Step::rewrite(&inner, FEq, [x, y]),
            ULt => Step::rewrite(&inner, ULe, [y, x]),
            ULe => Step::rewrite(&inner, ULt, [y, x]),
            SLt => Step::rewrite(&inner, SLe, [y, x]),
            SLe => Step::rewrite(&inner, SLt, [y, x]),
            _ => Step::Keep,
        }
    }

    pub(super) fn fold_compare(&mut self, record: &Record) -> Step {
        use Op::*;
        let [a, b, ..] = record.args;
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
