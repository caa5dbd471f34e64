//! Knows again the functions of one component that lowering takes apart, as the folder leaves them.
//!
//! Each match is an identity, whoever wrote the arithmetic. Where GLSL.std.450 leaves a function undefined and the
//! arithmetic is not, the operands are such that this cannot arise: `FClamp` needs constant limits in order, and
//! `SmoothStep` always goes from 0 to 1. `Step` and `FSign` are not formed, since a driver may turn their test round.

use core::f64::consts::{FRAC_PI_2, LN_2, LOG2_E, PI};

use spirv::{GlslStd450Op as Glsl, Op as Spv};

use super::Form;
use crate::ir::polynomials::{ACOS, ASIN, ASIN_ROOT, ATAN, POWER_GUARD_MARK};
use crate::ir::{FastMath, Ir, Op, Traits, Type, Value, float};

/// What every float operation in a function must permit.
pub(super) const INEXACT: FastMath = FastMath::APPROXIMATE.union(FastMath::CONTRACT);

/// What gives a scalar. Operands that are not used are `Value::NONE`.
#[derive(Clone, Copy)]
pub(super) struct Call {
    pub form: Form,
    pub operands: [Value; 3],
}

impl Call {
    fn new<const N: usize>(function: Glsl, operands: [Value; N]) -> Option<Call> {
        let operands = core::array::from_fn(|index| operands.get(index).copied().unwrap_or_default());
        Some(Call { form: Form::Function(function), operands })
    }

    /// The function whose last operation is `value`, or else that operation.
    #[inline]
    pub(super) fn of(ir: &Ir, value: Value) -> Call {
        let (record, it) = (&ir[value], Matcher { ir, needed: INEXACT });
        let function = match record.op() {
            // Most of the functions take no doubles.
            _ if record.ty() == Type::F64 => None,
            Op::FAdd => it.mix(value),
            Op::FSub => it.modulo(value),
            Op::FMul => it.product(value),
            Op::FDiv => it.tangent(value).or_else(|| it.tanh(value)),
            Op::FMin => it.clamp(value),
            Op::Exp2 => it.power(value),
            Op::Select => it.angle(value),
            _ => None,
        };
        function.unwrap_or(Call { form: Form::Plain, operands: record.triple() })
    }
}

/// Tries `test` on two operands in both orders.
#[cfg_attr(not(small), inline(always))]
pub(super) fn either<T>([a, b]: [Value; 2], test: impl Fn(Value, Value) -> Option<T>) -> Option<T> {
    test(a, b).or_else(|| test(b, a))
}

/// The one of two values that is not `known`, if the other is.
#[cfg_attr(not(small), inline(always))]
pub(super) fn other([a, b]: [Value; 2], known: Value) -> Option<Value> {
    if a == known { Some(b) } else { (b == known).then_some(a) }
}

/// Takes apart operations that have the `needed` permissions.
#[derive(Clone, Copy)]
pub(super) struct Matcher<'w, 'a> {
    pub ir: &'w Ir<'a>,
    pub needed: FastMath,
}

impl Matcher<'_, '_> {
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn is(self, value: Value, op: Op) -> bool {
        self.ir[value].op() == op && (!op.is(Traits::FLOAT) || self.ir[value].math().contains(self.needed))
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn unary(self, value: Value, op: Op) -> Option<Value> {
        self.is(value, op).then(|| self.ir[value].lhs())
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn binary(self, value: Value, op: Op) -> Option<[Value; 2]> {
        self.is(value, op).then(|| self.ir[value].pair())
    }

    pub(super) fn select(self, value: Value) -> Option<[Value; 3]> {
        self.is(value, Op::Select).then(|| self.ir[value].triple())
    }

    pub(super) fn number(self, value: Value) -> Option<f64> {
        self.ir.constant(value).map(|bits| float::to_f64(self.ir[value].ty(), bits))
    }

    pub(super) fn is_number(self, value: Value, number: f64) -> bool {
        self.ir.constant(value).is_some_and(|bits| bits == float::from_f64(self.ir[value].ty(), number))
    }

    /// The `x` of `x op number`.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn with_number(self, value: Value, op: Op, number: f64) -> Option<Value> {
        self.binary(value, op).filter(|&[_, b]| self.is_number(b, number)).map(|[a, _]| a)
    }

    /// The `x` of `number - x`.
    fn taken_from(self, value: Value, number: f64) -> Option<Value> {
        self.binary(value, Op::FSub).filter(|&[a, _]| self.is_number(a, number)).map(|[_, b]| b)
    }

    /// The `x` of `x * known`.
    pub(super) fn times(self, value: Value, known: Value) -> Option<Value> {
        other(self.binary(value, Op::FMul)?, known)
    }

    /// The `x` of a polynomial in Horner's form.
    fn polynomial(self, mut value: Value, coefficients: &[f64]) -> Option<Value> {
        let [highest, second, ref lower @ ..] = *coefficients else { return None };
        let mut variable = None;
        for &coefficient in lower.iter().rev() {
            let product = self.binary(self.with_number(value, Op::FAdd, coefficient)?, Op::FMul)?;
            let (sum, x) = either(product, |sum, x| self.is(sum, Op::FAdd).then_some((sum, x)))?;
            (value, variable) = (sum, Some(variable.is_none_or(|known| known == x).then_some(x)?));
        }
        let x = self.with_number(self.with_number(value, Op::FAdd, second)?, Op::FMul, highest)?;
        variable.is_none_or(|known| known == x).then_some(x)
    }

    /// `a * (1 - t) + b * t`, where a product with 1 has been folded.
    fn mix(self, value: Value) -> Option<Call> {
        either(self.binary(value, Op::FAdd)?, |from_a, from_b| {
            let with_rest = |a: Option<Value>, rest| {
                let [one, t] = self.binary(rest, Op::FSub).filter(|&[one, _]| self.is_number(one, 1.0))?;
                Call::new(Glsl::FMix, [a.unwrap_or(one), if from_b == t { one } else { self.times(from_b, t)? }, t])
            };
            match self.binary(from_a, Op::FMul) {
                Some(factors) => either(factors, |a, rest| with_rest(Some(a), rest)),
                None => with_rest(None, from_a),
            }
        })
    }

    /// `a - floor(a / b) * b`, or the same with `trunc`.
    fn modulo(self, value: Value) -> Option<Call> {
        let [a, multiple] = self.binary(value, Op::FSub)?;
        either(self.binary(multiple, Op::FMul)?, |whole, b| {
            let (op, rounding) =
                if self.is(whole, Op::Floor) { (Spv::FMod, Op::Floor) } else { (Spv::FRem, Op::Trunc) };
            let quotient = self.unary(whole, rounding)?;
            let is_quotient = self.binary(quotient, Op::FDiv) == Some([a, b])
                || self.with_number(quotient, Op::FMul, 1.0 / self.number(b)?) == Some(a);
            is_quotient.then_some(Call { form: Form::Core(op), operands: [a, b, Value::NONE] })
        })
    }

    fn product(self, value: Value) -> Option<Call> {
        let factors @ [a, b] = self.binary(value, Op::FMul)?;
        match self.unary(a, Op::Log2) {
            Some(x) if self.is_number(b, LN_2) => Call::new(Glsl::Log, [x]),
            _ => either(factors, |sum, x| {
                let terms = self.binary(sum, Op::FAdd)?;
                self.smooth_step(sum, x).or_else(|| self.asin(terms, x))
            }),
        }
    }

    /// `(3 - 2 * t) * (t * t)`, where `t` is saturated.
    fn smooth_step(self, ease: Value, square: Value) -> Option<Call> {
        let t = self.with_number(self.with_number(ease, Op::FAdd, 3.0)?, Op::FMul, -2.0)?;
        let x = self.unary(t, Op::Saturate).filter(|_| self.ir[t].math().contains(FastMath::FINITE))?;
        Call::new(Glsl::SmoothStep, [x]).filter(|_| self.times(square, t) == Some(t))
    }

    fn clamp(self, value: Value) -> Option<Call> {
        let it = Matcher { needed: FastMath::FINITE, ..self };
        let [raised, most] = it.binary(value, Op::FMin)?;
        let [x, least] = it.binary(raised, Op::FMax)?;
        Call::new(Glsl::FClamp, [x, least, most])
            .filter(|_| it.number(least).zip(it.number(most)).is_some_and(|(a, b)| a <= b))
    }

    fn power(self, value: Value) -> Option<Call> {
        let exponent = self.unary(value, Op::Exp2)?;
        let (x, y) = if let Some([is_zero, zero, product]) = self.select(exponent) {
            let y = self.with_number(is_zero, Op::FEq, 0.0)?;
            if !self.is_number(zero, 0.0) || self.ir[is_zero].math().contains(POWER_GUARD_MARK) {
                return None;
            }
            (self.unary(self.times(product, y)?, Op::Log2)?, y)
        } else if let Some(x) = self.with_number(exponent, Op::FMul, LOG2_E) {
            return Call::new(Glsl::Exp, [x]);
        } else {
            either(self.binary(exponent, Op::FMul)?, |logarithm, y| Some((self.unary(logarithm, Op::Log2)?, y)))?
        };
        Call::new(Glsl::Pow, [x, y])
    }

    fn tangent(self, value: Value) -> Option<Call> {
        let [sine, cosine] = self.binary(value, Op::FDiv)?;
        Call::new(Glsl::Tan, [self.unary(sine, Op::Sin).filter(|&x| self.unary(cosine, Op::Cos) == Some(x))?])
    }

    /// `(e - 1) / (e + 1)`, where `e` is `exp(2 * x)`. The limit on `x` stays, as a driver's power could overflow too.
    fn tanh(self, value: Value) -> Option<Call> {
        let [below, above] = self.binary(value, Op::FDiv)?;
        let power = self.with_number(below, Op::FAdd, -1.0)?;
        let x = self.with_number(self.unary(power, Op::Exp2)?, Op::FMul, 2.0 * LOG2_E)?;
        Call::new(Glsl::Tanh, [x]).filter(|_| self.with_number(above, Op::FAdd, 1.0) == Some(power))
    }

    /// Whether `magnitude` is that of `x`. The folder takes a negation out of it, and drops it where it changes nothing.
    fn is_magnitude(self, magnitude: Value, x: Value) -> bool {
        let bare = self.unary(x, Op::FNeg).unwrap_or(x);
        self.unary(magnitude, Op::FAbs) == Some(bare) || (magnitude == bare && self.is(bare, Op::FAbs))
    }

    /// The `t` of `sqrt(1 - t) * polynomial(t)`.
    fn rooted(self, value: Value, coefficients: &[f64]) -> Option<Value> {
        either(self.binary(value, Op::FMul)?, |root, ratio| {
            let t = self.taken_from(self.unary(root, Op::Sqrt)?, 1.0)?;
            (self.polynomial(ratio, coefficients)? == t).then_some(t)
        })
    }

    fn asin(self, terms: [Value; 2], x: Value) -> Option<Call> {
        let t = either(terms, |rooted, plain| {
            self.rooted(rooted, &ASIN_ROOT).filter(|&t| self.polynomial(plain, &ASIN) == Some(t))
        })?;
        Call::new(Glsl::Asin, [x]).filter(|_| self.is_magnitude(t, x))
    }

    /// The `x`, and the two results, of a choice by whether `x` is below zero.
    fn by_sign(self, value: Value) -> Option<[Value; 3]> {
        let [test, if_negative, otherwise] = self.select(value)?;
        Some([self.with_number(test, Op::FLt, 0.0)?, if_negative, otherwise])
    }

    /// The `x` and the `angle` of `x < 0 ? pi - angle : angle`.
    fn mirrored(self, value: Value) -> Option<[Value; 2]> {
        let [x, mirrored, angle] = self.by_sign(value)?;
        (self.taken_from(mirrored, PI)? == angle).then_some([x, angle])
    }

    /// The `y` and the `x` of a point in the first quadrant, from its angle.
    fn first_quadrant(self, value: Value) -> Option<[Value; 2]> {
        let [is_steep, mirrored, angle] = self.select(value)?;
        let [x, y] = self.binary(is_steep, Op::FLt).filter(|_| self.taken_from(mirrored, FRAC_PI_2) == Some(angle))?;
        let t = either(self.binary(angle, Op::FMul)?, |ratio, t| {
            (self.times(self.polynomial(ratio, &ATAN)?, t)? == t).then_some(t)
        })?;
        let [least, most] = self.binary(self.unary(t, Op::Saturate).unwrap_or(t), Op::FDiv)?;
        let is_of_both = |limit, op| self.binary(limit, op).and_then(|pair| other(pair, x)) == Some(y);
        (is_of_both(least, Op::FMin) && is_of_both(most, Op::FMax)).then_some([y, x])
    }

    /// `Acos`, `Atan` or `Atan2`, each of which ends in a choice by a sign.
    fn angle(self, value: Value) -> Option<Call> {
        let [y, negated, upper] = self.by_sign(value)?;
        if let Some([x, angle]) = self.mirrored(value) {
            let t = self.rooted(angle, &ACOS)?;
            return Call::new(Glsl::Acos, [x]).filter(|_| self.is_magnitude(t, x));
        }
        let (x, angle) = self.mirrored(upper).map_or((None, upper), |[x, angle]| (Some(x), angle));
        let [height, width] = self.first_quadrant(angle)?;
        match x {
            _ if self.unary(negated, Op::FNeg) != Some(upper) || !self.is_magnitude(height, y) => None,
            Some(x) => Call::new(Glsl::Atan2, [y, x]).filter(|_| self.is_magnitude(width, x)),
            None => Call::new(Glsl::Atan, [y]).filter(|_| self.is_number(width, 1.0)),
        }
    }
}
