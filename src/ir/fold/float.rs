//! Identities of float arithmetic.

use super::{Step, evaluate};
use crate::ir::float::{is_plain, sign_bit, to_f64};
use crate::ir::{Builder, FastMath, Op, Record, Rewrites, Value};

/// What dropping an operand takes: `x * 0` is NaN for some `x`, and -0 for others.
const DROP: FastMath = FastMath::FINITE.union(FastMath::LOOSE_ZERO);

impl Builder<'_, '_, '_> {
    /// The value of a float constant, unless it is a NaN or a denormal.
    #[inline]
    pub(crate) fn float_value(&self, value: Value) -> Option<f64> {
        let (bits, ty) = (self.ir.constant(value)?, self.ty(value));
        is_plain(ty, bits).then(|| to_f64(ty, bits))
    }

    fn negated_constant(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        self.constant(ty, self.ir[value].bits() ^ sign_bit(ty))
    }

    /// `op` on two constants, if that has a finite value.
    fn combine(&mut self, like: &Record, op: Op, a: Value, b: Value) -> Option<Value> {
        let ty = like.ty();
        let record = Record::new(op, ty, []).with_flags(FastMath::APPROXIMATE.bits());
        let bits = evaluate(&record, ty, self.ir.constant(a)?, self.ir.constant(b)?)?;
        to_f64(ty, bits).is_finite().then(|| self.constant(ty, bits))
    }

    /// A step on the way to a rewritten `like`.
    fn helper<const N: usize>(&mut self, like: &Record, op: Op, operands: [Value; N]) -> Value {
        self.number(Record::new(op, like.ty(), operands).with_flags(like.flags))
    }

    pub(super) fn fold_float_unary(&mut self, record: &Record) -> Step {
        use Op::*;
        let a = record.args[0];
        let inner = self.ir[a];
        let x = inner.args[0];
        let approximate = (record.math() & inner.math()).contains(FastMath::APPROXIMATE | FastMath::FINITE);
        match (record.op(), inner.op()) {
            (FNeg, FNeg) => Step::Same(x),
            (FAbs, FNeg | FAbs) => Step::rewrite(record, FAbs, [x]),
            (FAbs | Saturate, Saturate) => Step::Same(a),
            (Floor | Ceil | Trunc | RoundEven, Floor | Ceil | Trunc | RoundEven | SToF | UToF) => Step::Same(a),
            (_, Select) => self.fold_into_select(record, a),
            _ if !approximate => Step::Keep,
            (Saturate, Fract) => Step::Same(a),
            (Saturate, FMax) if self.float_value(inner.args[1]).is_some_and(|least| least <= 0.0) => {
                Step::rewrite(record, Saturate, [x])
            }
            (Saturate, FMin) if self.float_value(inner.args[1]).is_some_and(|most| most >= 1.0) => {
                Step::rewrite(record, Saturate, [x])
            }
            (Rcp, Rcp) | (Exp2, Log2) | (Log2, Exp2) => Step::Same(x),
            (Rcp, Sqrt) | (Sqrt, Rcp) => Step::rewrite(record, Rsqrt, [x]),
            (Rcp, Rsqrt) | (Rsqrt, Rcp) => Step::rewrite(record, Sqrt, [x]),
            (Cos, FNeg | FAbs) => Step::rewrite(record, Cos, [x]),
            (Exp2, FMul) if self.ir[x].op() == Log2 => self.fold_power(record, self.ir[x].args[0], inner.args[1]),
            _ => Step::Keep,
        }
    }

    /// `exp2(log2(x) * exponent)`, where a multiplication or two, or one root, will do.
    fn fold_power(&mut self, record: &Record, x: Value, exponent: Value) -> Step {
        match self.float_value(exponent) {
            Some(0.5) => Step::rewrite(record, Op::Sqrt, [x]),
            Some(-0.5) => Step::rewrite(record, Op::Rsqrt, [x]),
            Some(2.0) => Step::rewrite(record, Op::FMul, [x, x]),
            Some(power @ (3.0 | 4.0)) => {
                let square = self.helper(record, Op::FMul, [x, x]);
                Step::rewrite(record, Op::FMul, [square, if power == 3.0 { x } else { square }])
            }
            _ => Step::Keep,
        }
    }

    #[inline]
    pub(super) fn fold_float_binary(&mut self, record: &Record) -> Step {
        let [a, b, ..] = record.args;
        if record.op() == Op::FDiv {
            return self.fold_division(record);
        } else if let Some(constant) = self.float_value(b) {
            return self.fold_with_constant(record, constant);
        }
        use Op::*;
        let (left, right, math) = (self.ir[a], self.ir[b], record.math());
        let approximate = math.contains(FastMath::APPROXIMATE | DROP);
        match (record.op(), left.op(), right.op()) {
            (FAdd, _, FNeg) => Step::rewrite(record, FSub, [a, right.args[0]]),
            (FAdd, FNeg, _) => Step::rewrite(record, FSub, [b, left.args[0]]),
            (FSub, _, FNeg) => Step::rewrite(record, FAdd, [a, right.args[0]]),
            (FMul, FNeg, FNeg) => Step::rewrite(record, FMul, [left.args[0], right.args[0]]),
            (FSub, ..) if a == b && math.contains(DROP) => Step::Same(self.constant(record.ty(), 0)),
            (FMin | FMax, ..) if a == b && math.contains(DROP) => Step::Same(a),
            (FSub, Const, _) if math.contains(FastMath::LOOSE_ZERO) && self.float_value(a) == Some(0.0) => {
                Step::rewrite(record, FNeg, [b])
            }
            (FSub, _, Floor) if right.args[0] == a && approximate => Step::rewrite(record, Fract, [a]),
            (FMul, Sqrt, _) if a == b && approximate => Step::rewrite(record, FAbs, [left.args[0]]),
            (FMul, FAbs, _) if a == b => Step::rewrite(record, FMul, [left.args[0], left.args[0]]),
            _ => Step::Keep,
        }
    }

    fn fold_with_constant(&mut self, record: &Record, constant: f64) -> Step {
        use Op::*;
        let [a, b, ..] = record.args;
        let (op, inner, math) = (record.op(), self.ir[a], record.math());
        let [x, y, ..] = inner.args;
        let loose = math.contains(FastMath::LOOSE_ZERO);
        let regroup = (math & inner.math()).contains(FastMath::REASSOCIATE);
        match (op, inner.op()) {
            (FSub, _) => Step::rewrite(record, FAdd, [a, self.negated_constant(b)]),
            (FAdd, _) if constant == 0.0 && loose => Step::Same(a),
            (FMul, _) if constant == 1.0 && loose => Step::Same(a),
            (FMul, _) if constant == -1.0 && loose => Step::rewrite(record, FNeg, [a]),
            (FMul, _) if constant == 0.0 && math.contains(DROP) => Step::Same(b),
            (FMul, FNeg) => Step::rewrite(record, FMul, [x, self.negated_constant(b)]),
            (FAdd, FAdd) | (FMul, FMul) | (FMin, FMin) | (FMax, FMax) if regroup => {
                self.combine(record, op, y, b).map_or(Step::Keep, |both| Step::rewrite(record, op, [x, both]))
            }
            (FAdd, FSub) if regroup => {
                self.combine(record, op, x, b).map_or(Step::Keep, |both| Step::rewrite(record, FSub, [both, y]))
            }
            (FMin, FMax) if constant == 1.0 && loose && self.float_value(y) == Some(0.0) => {
                Step::rewrite(record, Saturate, [x])
            }
            (FMax, FMin) if constant == 0.0 && math.contains(DROP) && self.float_value(y) == Some(1.0) => {
                Step::rewrite(record, Saturate, [x])
            }
            (FMax, Saturate | FAbs) if constant <= 0.0 && math.contains(DROP) => Step::Same(a),
            (FMin, Saturate) if constant >= 1.0 && loose => Step::Same(a),
            _ => Step::Keep,
        }
    }

    fn fold_division(&mut self, record: &Record) -> Step {
        let [a, b, ..] = record.args;
        if !record.math().contains(FastMath::RECIPROCAL) {
            return Step::Keep;
        } else if self.float_value(a) == Some(1.0) {
            return Step::rewrite(record, Op::Rcp, [b]);
        }
        let divisor = self.ir[b];
        let reciprocal = match divisor.op() {
            Op::Const => {
                let one = self.float(record.ty(), 1.0);
                self.combine(record, Op::FDiv, one, b)
            }
            Op::Sqrt if divisor.math().contains(FastMath::APPROXIMATE) => {
                Some(self.helper(record, Op::Rsqrt, [divisor.args[0]]))
            }
            Op::Rcp if divisor.math().contains(FastMath::APPROXIMATE) => Some(divisor.args[0]),
            _ if self.rewrites.contains(Rewrites::SPLIT_DIVISION) => Some(self.helper(record, Op::Rcp, [b])),
            _ => None,
        };
        reciprocal.map_or(Step::Keep, |reciprocal| Step::rewrite(record, Op::FMul, [a, reciprocal]))
    }
}
