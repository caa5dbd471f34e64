//! Identities of float arithmetic.

use super::{Step, evaluate};
use crate::ir::float::{is_plain, is_plain_single, sign_bit, to_f64};
use crate::ir::{Builder, FastMath, Op, Record, Rewrites, Traits, Type, Value};

/// What dropping an operand takes: `x * 0` is NaN for some `x`, and -0 for others.
const DROP: FastMath = FastMath::FINITE.union(FastMath::LOOSE_ZERO);
/// What an identity takes that holds but for rounding and the sign of a zero.
const NEARLY: FastMath = FastMath::APPROXIMATE.union(FastMath::LOOSE_ZERO);

/// `outer`, with only the permissions that its operand has too.
fn merged(outer: &Record, inner: &Record) -> Record {
    outer.with_flags(outer.flags & inner.flags)
}

/// Whether only `outer` must get rid of a NaN: a driver that is given `inner` may pass one on.
fn limits_nans_alone(outer: &Record, inner: &Record) -> bool {
    !outer.math().contains(FastMath::FINITE) && inner.math().contains(FastMath::FINITE)
}

#[inline(never)]
fn other_value(ty: Type, bits: u64) -> Option<f64> {
    is_plain(ty, bits).then(|| to_f64(ty, bits))
}

impl Builder<'_, '_, '_> {
    /// The value of a float constant, unless it is a NaN or a denormal.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn float_value(&self, value: Value) -> Option<f64> {
        let record = Some(&self.ir[value]).filter(|record| record.op() == Op::Const)?;
        let (bits, ty) = (record.bits(), record.ty());
        if ty == Type::F32 && !cfg!(small) {
            return is_plain_single(bits as u32).then(|| f32::from_bits(bits as u32).into());
        }
        other_value(ty, bits)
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
        let a = record.lhs();
        let inner = self.ir[a];
        let x = inner.lhs();
        let approximate = (record.math() & inner.math()).contains(NEARLY);
        match (record.op(), inner.op()) {
            (FNeg, FNeg) => Step::Same(x),
            (FAbs, FNeg | FAbs) => Step::rewrite(record, FAbs, [x]),
            (FAbs, Saturate) => Step::Same(a),
            (Saturate, Saturate) if !limits_nans_alone(record, &inner) => Step::Same(a),
            (Floor | Ceil | Trunc | RoundEven, Floor | Ceil | Trunc | RoundEven | SToF | UToF) => Step::Same(a),
            (_, Select) => self.fold_into_select(record, a),
            _ if !approximate => Step::Keep,
            (FAbs, _) if self.is_not_negative(a) => Step::Same(a),
            (Fract, Fract) => Step::Same(a),
            (Sqrt, FMul) if x == inner.rhs() => Step::rewrite(record, FAbs, [x]),
            (Saturate, FMax) if self.float_value(inner.rhs()).is_some_and(|least| least <= 0.0) => {
                Step::rewrite(&merged(record, &inner), Saturate, [x])
            }
            (Rcp, Rcp) | (Exp2, Log2) | (Log2, Exp2) => Step::Same(x),
            (Rcp, Sqrt) | (Sqrt, Rcp) => Step::rewrite(record, Rsqrt, [x]),
            (Rcp, Rsqrt) | (Rsqrt, Rcp) => Step::rewrite(record, Sqrt, [x]),
            (Cos, FNeg | FAbs) => Step::rewrite(record, Cos, [x]),
            (Exp2, FMul) if self.ir[x].op() == Log2 => self.fold_power(record, self.ir[x].lhs(), inner.rhs()),
            _ => Step::Keep,
        }
    }

    /// `exp2(log2(x) * exponent)`, where up to three multiplications, or one root, will do.
    fn fold_power(&mut self, record: &Record, x: Value, exponent: Value) -> Step {
        let magnitude = if self.ir[x].op() == Op::FAbs { self.ir[x].lhs() } else { x };
        match self.float_value(exponent) {
            Some(0.5) => Step::rewrite(record, Op::Sqrt, [x]),
            Some(-0.5) => Step::rewrite(record, Op::Rsqrt, [x]),
            Some(-1.0) => Step::rewrite(record, Op::Rcp, [x]),
            Some(2.0) => Step::rewrite(record, Op::FMul, [x, x]),
            Some(power @ (3.0 | 4.0)) => {
                let square = self.helper(record, Op::FMul, [magnitude, magnitude]);
                Step::rewrite(record, Op::FMul, [square, if power == 3.0 { x } else { square }])
            }
            Some(power @ (5.0 | 6.0 | 8.0)) if !self.keeps_lanes() => {
                let square = self.helper(record, Op::FMul, [magnitude, magnitude]);
                let fourth = self.helper(record, Op::FMul, [square, square]);
                let rest = if power == 8.0 {
                    fourth
                } else if power == 6.0 {
                    square
                } else {
                    x
                };
                Step::rewrite(record, Op::FMul, [fourth, rest])
            }
            _ => Step::Keep,
        }
    }

    #[inline]
    pub(super) fn fold_float_binary(&mut self, record: &Record) -> Step {
        let [a, b] = record.pair();
        if record.op() == Op::FDiv {
            return self.fold_division(record);
        } else if let Some(constant) = self.float_value(b) {
            return self.fold_with_constant(record, constant);
        }
        use Op::*;
        let (left, right, math) = (self.ir[a], self.ir[b], record.math());
        let approximate = math.contains(NEARLY);
        match (record.op(), left.op(), right.op()) {
            (FAdd, _, FNeg) => Step::rewrite(record, FSub, [a, right.lhs()]),
            (FAdd, FNeg, _) => Step::rewrite(record, FSub, [b, left.lhs()]),
            (FSub, _, FNeg) => Step::rewrite(record, FAdd, [a, right.lhs()]),
            (FMul, FNeg, FNeg) => Step::rewrite(record, FMul, [left.lhs(), right.lhs()]),
            (FSub, ..) if a == b && math.contains(DROP) => Step::Same(self.constant(record.ty(), 0)),
            (FMin | FMax, ..) if a == b && math.contains(DROP) => Step::Same(a),
            (FSub, Const, _) if math.contains(FastMath::LOOSE_ZERO) && self.float_value(a) == Some(0.0) => {
                Step::rewrite(record, FNeg, [b])
            }
            (FSub, _, Floor) if right.lhs() == a && approximate => Step::rewrite(record, Fract, [a]),
            (FMul, Sqrt, _) if a == b && approximate => Step::rewrite(record, FAbs, [left.lhs()]),
            (FSub, Const, Select) if self.float_value(a) == Some(1.0) => self.fold_into_select(record, b),
            (FSub, ..) if math.contains(FastMath::LOOSE_ZERO) && left.op() != Const && !self.keeps_lanes() => {
                let reversed = self.existing(Record::new(FSub, record.ty(), [b, a]).with_flags(record.flags));
                reversed.map_or(Step::Keep, |reversed| Step::rewrite(record, FNeg, [reversed]))
            }
            (FMul, FAbs, _) if a == b => Step::rewrite(record, FMul, [left.lhs(), left.lhs()]),
            _ => Step::Keep,
        }
    }

    fn fold_with_constant(&mut self, record: &Record, constant: f64) -> Step {
        use Op::*;
        let [a, b] = record.pair();
        let (op, inner, math) = (record.op(), self.ir[a], record.math());
        let [x, y] = inner.pair();
        let loose = math.contains(FastMath::LOOSE_ZERO);
        let regroup = (math & inner.math()).contains(FastMath::REASSOCIATE);
        match (op, inner.op()) {
            (FSub, _) => Step::rewrite(record, FAdd, [a, self.negated_constant(b)]),
            (FAdd, _) if constant == 0.0 && loose => Step::Same(a),
            (FMul, _) if constant == 1.0 && loose => Step::Same(a),
            (FMul, _) if constant == -1.0 && loose => Step::rewrite(record, FNeg, [a]),
            (FMul, _) if constant == 0.0 && math.contains(DROP) => Step::Same(b),
            (FMulLegacy, _) if constant == 0.0 => Step::Same(self.constant(record.ty(), 0)),
            (FMulLegacy, _) if loose && (constant as f32).is_normal() => Step::rewrite(record, FMul, [a, b]),
            (FMul, FNeg) => Step::rewrite(record, FMul, [x, self.negated_constant(b)]),
            (FAdd, FNeg) => Step::rewrite(record, FSub, [b, x]),
            // A choice between 0 and 1 is one instruction on some chips, and feeds a multiply-add.
            (_, Select) if !self.is_flag(a) => self.fold_into_select(record, a),
            (FAdd, FAdd) | (FMul, FMul) | (FMin, FMin) | (FMax, FMax) if regroup => {
                let outer = merged(record, &inner);
                self.combine(record, op, y, b).map_or(Step::Keep, |both| Step::rewrite(&outer, op, [x, both]))
            }
            (FAdd, FSub) if regroup => {
                self.combine(record, op, x, b).map_or(Step::Keep, |both| Step::rewrite(record, FSub, [both, y]))
            }
            (FMin | FMax, _) if loose => self.fold_limit(record, constant),
            _ => Step::Keep,
        }
    }

    fn is_flag(&self, select: Value) -> bool {
        let [_, yes, no] = self.ir[select].triple();
        matches!([yes, no].map(|arm| self.float_value(arm)), [Some(0.0), Some(1.0)] | [Some(1.0), Some(0.0)])
    }

    /// A minimum or maximum with a constant. A saturation is free on most chips, so it takes over what it can.
    fn fold_limit(&mut self, record: &Record, limit: f64) -> Step {
        use Op::*;
        let [a, b] = record.pair();
        let (op, inner) = (record.op(), self.ir[a]);
        let ([x, y], both) = (inner.pair(), merged(record, &inner));
        let is_saturated = inner.op() == Saturate && !limits_nans_alone(record, &inner);
        // Only in this order does a NaN become the lower limit, as it does in a saturation.
        let least = if (op, inner.op()) == (FMin, FMax) { self.float_value(y) } else { None };
        match (op, least) {
            (FMin, Some(0.0)) if limit == 1.0 => Step::rewrite(&both, Saturate, [x]),
            (FMin, _) if limit >= 1.0 && is_saturated => Step::Same(a),
            (FMax, _) if limit <= 0.0 && is_saturated => Step::Same(a),
            _ if !record.math().contains(NEARLY) => Step::Keep,
            (FMin, Some(0.0)) if limit > 0.0 && limit < 1.0 => {
                Step::rewrite(record, FMin, [self.helper(&both, Saturate, [x]), b])
            }
            (FMin, Some(least @ 0.0..1.0)) if least > 0.0 && limit == 1.0 => {
                Step::rewrite(&both, FMax, [self.helper(&both, Saturate, [x]), y])
            }
            (FMax, _) if limit == 0.0 && self.is_at_most_one(a) => Step::rewrite(record, Saturate, [a]),
            _ => Step::Keep,
        }
    }

    /// Takes a root, or a factor that cannot change a sign, out of a comparison with a constant.
    pub(super) fn fold_float_compare(&mut self, record: &Record) -> Step {
        let [a, b] = record.pair();
        let is_left = self.ir.constant(b).is_some();
        let (tested, bound) = if is_left { (a, b) } else { (b, a) };
        let (inner, Some(constant)) = (self.ir[tested], self.float_value(bound)) else { return Step::Keep };
        if !inner.op().is(Traits::FLOAT) || !(record.math() & inner.math()).contains(NEARLY) {
            return Step::Keep;
        }
        if record.op() == Op::FLt && is_left && constant <= 0.0 && self.is_not_negative(tested) {
            return Step::Same(self.bool(false));
        }
        let [x, y] = inner.pair();
        let (bound, is_left) = match (inner.op(), self.float_value(y)) {
            (Op::Sqrt, _) if constant >= 0.0 && self.is_not_negative(x) => {
                (self.combine(&inner, Op::FMul, bound, bound), is_left)
            }
            // A smaller factor can make the product underflow to zero.
            (Op::FMul, Some(factor)) if constant == 0.0 && factor.abs() >= 1.0 => {
                (Some(bound), is_left == (factor > 0.0))
            }
            _ => return Step::Keep,
        };
        bound.map_or(Step::Keep, |bound| {
            Step::rewrite(record, record.op(), if is_left { [x, bound] } else { [bound, x] })
        })
    }

    /// The reciprocal of a constant, if its error is too small to move a quotient that is a whole number.
    fn close_reciprocal(&mut self, division: &Record, divisor: Value) -> Option<Value> {
        const LEAST_HALF_PLACE: f64 = f32::EPSILON as f64 / 4.0;
        let may_fold = division.ty() == Type::F32 && division.math().contains(FastMath::APPROXIMATE);
        let divisor = self.float_value(divisor).filter(|_| may_fold)?;
        let reciprocal = 1.0 / divisor as f32;
        let is_close = reciprocal.is_normal() && (f64::from(reciprocal) * divisor - 1.0).abs() <= LEAST_HALF_PLACE;
        is_close.then(|| self.float(Type::F32, reciprocal.into()))
    }

    fn fold_division(&mut self, record: &Record) -> Step {
        let [a, b] = record.pair();
        // The reciprocal of a half may overflow, or be denormal, where the quotient is not.
        if !record.math().contains(FastMath::RECIPROCAL) || record.ty() == Type::F16 {
            let product = record.with_flags((record.math() - FastMath::REASSOCIATE).bits());
            let reciprocal = self.close_reciprocal(record, b);
            return reciprocal.map_or(Step::Keep, |reciprocal| Step::rewrite(&product, Op::FMul, [a, reciprocal]));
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
                Some(self.helper(record, Op::Rsqrt, [divisor.lhs()]))
            }
            Op::Rcp if divisor.math().contains(FastMath::APPROXIMATE) => Some(divisor.lhs()),
            _ if self.rewrites.contains(Rewrites::SPLIT_DIVISION) => Some(self.helper(record, Op::Rcp, [b])),
            _ => None,
        };
        // The spent permission keeps the product apart from one that the source has, which is not a quotient.
        let product = record.with_flags((record.math() - FastMath::RECIPROCAL).bits());
        reciprocal.map_or(Step::Keep, |reciprocal| Step::rewrite(&product, Op::FMul, [a, reciprocal]))
    }
}
