//! Scalar functions in terms of the IR's primitives, in forms that suit a multiply-add.

use core::f64::consts::{FRAC_PI_2, LN_2, LOG2_E, PI};

use crate::bounded::Bounded;
use crate::ir::polynomials::{ACOS, ASIN, ASIN_ROOT, ATAN, POWER_GUARD_MARK};
use crate::ir::views::Select;
use crate::ir::{Builder, FastMath, Op, Record, Rewrites, Type, Value};
use crate::lower::Components;

/// A function of each component alone, for which the IR has no one operation. The names are GLSL's, and its operands
/// are in GLSL's order. Unless it says otherwise, they and the result are floats of one type.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd)]
pub(crate) enum Function {
    // These have one operand. Up to `Pow` they take no doubles.
    Radians,
    Degrees,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Tanh,
    Asinh,
    Acosh,
    Atanh,
    Exp,
    Log,
    Exp2,
    Log2,
    // These two have two operands.
    Atan2,
    Pow,
    // These have one again.
    Sign,
    /// It gives bools, as the next does.
    IsNan,
    IsInf,
    /// Of f32s.
    QuantizeHalf,
    /// Of signed integers, as the next two are.
    IntNegate,
    IntAbs,
    IntSign,
    /// Of signed i32s.
    FindSignedMsb,
    // These have two.
    Step,
    /// It gives the other operand if one is NaN, whatever the fast-math flags; also the next, and `NanClamp`.
    NanMin,
    NanMax,
    /// The exponents are i32s.
    Ldexp,
    /// It has the divisor's sign.
    Modulo,
    /// It has the dividend's sign.
    Remainder,
    /// Of signed integers, with the divisor's sign.
    IntModulo,
    /// Of bools.
    BoolEqual,
    // These have three.
    Clamp,
    NanClamp,
    /// Of integers, as the next is.
    UnsignedClamp,
    SignedClamp,
    Mix,
    SmoothStep,
    Fma,
}

impl Function {
    pub(crate) fn operand_count(self) -> usize {
        match self {
            Function::Atan2 | Function::Pow => 2,
            _ => 1 + usize::from(self >= Function::Step) + usize::from(self >= Function::Clamp),
        }
    }

    /// Whether its first operand may have this type.
    pub(crate) fn takes(self, shape: Type) -> bool {
        use Function::*;
        match self {
            IntNegate | IntAbs | IntSign | IntModulo | UnsignedClamp | SignedClamp => shape.is_int(),
            FindSignedMsb => shape.scalar() == Type::I32,
            QuantizeHalf => shape.scalar() == Type::F32,
            BoolEqual => shape.scalar() == Type::BOOL,
            _ => shape.is_float() && (self > Pow || shape.scalar() != Type::F64),
        }
    }
}

/// A value, a float constant of the formula's type, or an i32 constant.
pub(super) trait Term: Copy {
    fn value(self, formula: &mut Formula) -> Value;
}

impl Term for Value {
    #[cfg_attr(not(small), inline(always))]
    fn value(self, _: &mut Formula) -> Value {
        self
    }
}

impl Term for f64 {
    fn value(self, formula: &mut Formula) -> Value {
        formula.builder.float(formula.ty, self)
    }
}

impl Term for u32 {
    fn value(self, formula: &mut Formula) -> Value {
        formula.builder.i32(self)
    }
}

/// A builder, and the scalar type that it works in.
pub(super) struct Formula<'f, 'b, 'a, 's> {
    builder: &'f mut Builder<'b, 'a, 's>,
    ty: Type,
}

impl<'f, 'b, 'a, 's> Formula<'f, 'b, 'a, 's> {
    pub(super) fn new(builder: &'f mut Builder<'b, 'a, 's>, shape: Type) -> Self {
        Self { builder, ty: shape.scalar() }
    }

    /// Builds without fast-math permissions.
    pub(super) fn exactly<R>(&mut self, build: impl FnOnce(&mut Self) -> R) -> R {
        self.without(FastMath::all(), build)
    }

    fn without<R>(&mut self, withheld: FastMath, build: impl FnOnce(&mut Self) -> R) -> R {
        let math = self.builder.math;
        self.builder.math -= withheld;
        let result = build(self);
        self.builder.math = math;
        result
    }

    pub(super) fn integer(&mut self, value: i64) -> Value {
        self.builder.constant(self.ty, value as u64)
    }

    pub(super) fn unary(&mut self, op: Op, a: Value) -> Value {
        self.builder.unary(op, a)
    }

    pub(super) fn convert(&mut self, op: Op, ty: Type, a: Value) -> Value {
        self.builder.convert(op, ty, a)
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn binary(&mut self, op: Op, a: impl Term, b: impl Term) -> Value {
        let (a, b) = (a.value(self), b.value(self));
        self.emit(op, a, b)
    }

    #[inline(never)]
    fn emit(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.builder.binary(op, a, b)
    }

    pub(super) fn select(&mut self, condition: Value, if_true: impl Term, if_false: impl Term) -> Value {
        let (if_true, if_false) = (if_true.value(self), if_false.value(self));
        self.builder.select(condition, if_true, if_false)
    }

    pub(super) fn sub(&mut self, a: impl Term, b: impl Term) -> Value {
        self.binary(Op::FSub, a, b)
    }

    pub(super) fn mul(&mut self, a: impl Term, b: impl Term) -> Value {
        self.binary(Op::FMul, a, b)
    }

    pub(super) fn mul_add(&mut self, a: impl Term, b: impl Term, c: impl Term) -> Value {
        let product = self.mul(a, b);
        self.binary(Op::FAdd, product, c)
    }

    pub(super) fn clamp(&mut self, x: Value, least: impl Term, most: impl Term) -> Value {
        self.limit([Op::FMax, Op::FMin], x, least, most)
    }

    fn limit(&mut self, [max, min]: [Op; 2], x: Value, least: impl Term, most: impl Term) -> Value {
        let raised = self.binary(max, x, least);
        self.binary(min, raised, most)
    }

    /// `a[i] * b[j] - a[j] * b[i]`
    pub(super) fn cross_term(&mut self, a: Components, b: Components, i: usize, j: usize) -> Value {
        let (plus, minus) = (self.mul(a[Bounded(i)], b[Bounded(j)]), self.mul(a[Bounded(j)], b[Bounded(i)]));
        self.sub(plus, minus)
    }

    fn polynomial(&mut self, x: Value, coefficients: &[f64]) -> Value {
        let highest = coefficients.first().map_or(Value::NONE, |highest| highest.value(self));
        coefficients.iter().skip(1).fold(highest, |sum, &next| self.mul_add(sum, x, next))
    }

    /// `if_negative` if `x` is below zero, and otherwise `other`.
    fn by_sign(&mut self, x: Value, if_negative: impl Term, other: Value) -> Value {
        let is_negative = self.binary(Op::FLt, x, 0.0);
        self.select(is_negative, if_negative, other)
    }

    fn with_sign_of(&mut self, x: Value, magnitude: Value) -> Value {
        let negated = self.unary(Op::FNeg, magnitude);
        self.by_sign(x, negated, magnitude)
    }

    fn negated(&mut self, integer: Value) -> Value {
        let zero = self.integer(0);
        self.binary(Op::ISub, zero, integer)
    }

    /// The remainder with the divisor's sign.
    fn signed_modulo(&mut self, a: Value, b: Value) -> Value {
        if let Some(bits) =
            self.builder.ir.constant(b).filter(|&bits| bits.is_power_of_two() && self.ty.signed(bits) > 0)
        {
            let mask = self.integer(bits as i64 - 1);
            return self.binary(Op::And, a, mask);
        }
        let (remainder, zero) = (self.binary(Op::SRem, a, b), self.integer(0));
        let is_wrong = if self.builder.ir.constant(b).is_some_and(|bits| self.ty.signed(bits) > 0) {
            self.binary(Op::SLt, remainder, zero)
        } else {
            let signs = self.binary(Op::Xor, remainder, b);
            let (differ, is_left) = (self.binary(Op::SLt, signs, zero), self.binary(Op::INe, remainder, zero));
            self.binary(Op::And, differ, is_left)
        };
        let moved = self.binary(Op::IAdd, remainder, b);
        self.select(is_wrong, moved, remainder)
    }

    /// It is zero for a multiple of `b`.
    fn remainder(&mut self, a: Value, b: Value, round: Op) -> Value {
        if self.builder.float_value(b) == Some(1.0) {
            let whole = self.unary(round, a);
            return self.without(FastMath::REASSOCIATE, |formula| formula.sub(a, whole));
        }
        let quotient = self.builder.quotient_to_round(a, b);
        let whole = self.unary(round, quotient);
        self.without(FastMath::REASSOCIATE, |formula| {
            let multiple = formula.mul(whole, b);
            formula.sub(a, multiple)
        })
    }

    /// One component of `function`.
    pub(super) fn apply(&mut self, function: Function, x: Value, y: Value, z: Value) -> Value {
        use Function::*;
        match function {
            Clamp => self.clamp(x, y, z),
            NanClamp => self.without(FastMath::FINITE, |formula| formula.clamp(x, y, z)),
            NanMin => self.without(FastMath::FINITE, |formula| formula.binary(Op::FMin, x, y)),
            NanMax => self.without(FastMath::FINITE, |formula| formula.binary(Op::FMax, x, y)),
            UnsignedClamp => self.limit([Op::UMax, Op::UMin], x, y, z),
            SignedClamp => self.limit([Op::SMax, Op::SMin], x, y, z),
            Mix => self.mix(x, y, z),
            Fma if self.builder.rewrites.contains(Rewrites::KEEP_FMA) => {
                self.builder.emit(Record::new(Op::Fma, self.ty, [x, y, z]).with_flags(self.builder.math.bits()))
            }
            Fma => self.mul_add(x, y, z),
            SmoothStep => self.smooth_step(x, y, z),
            Step => {
                let is_below = self.binary(Op::FLt, y, x);
                self.select(is_below, 0.0, 1.0)
            }
            Sign => {
                let is_positive = self.binary(Op::FLt, 0.0, x);
                let unless_negative = self.select(is_positive, 1.0, 0.0);
                self.by_sign(x, -1.0, unless_negative)
            }
            IntSign => {
                let (least, most) = (self.integer(-1), self.integer(1));
                self.limit([Op::SMax, Op::SMin], x, least, most)
            }
            IntAbs => {
                let negated = self.negated(x);
                self.binary(Op::SMax, x, negated)
            }
            FindSignedMsb => {
                let sign = self.binary(Op::SShr, x, 31);
                let differences = self.binary(Op::Xor, x, sign);
                self.unary(Op::FindMsb, differences)
            }
            IntNegate => self.negated(x),
            IntModulo => self.signed_modulo(x, y),
            Modulo | Remainder => self.remainder(x, y, if function == Modulo { Op::Floor } else { Op::Trunc }),
            QuantizeHalf => self.unary(Op::QuantizeHalf, x),
            BoolEqual => {
                let differ = self.binary(Op::Xor, x, y);
                self.unary(Op::Not, differ)
            }
            IsNan => self.exactly(|formula| formula.binary(Op::FNe, x, x)),
            IsInf => self.exactly(|formula| {
                let magnitude = formula.unary(Op::FAbs, x);
                formula.binary(Op::FEq, magnitude, f64::INFINITY)
            }),
            Ldexp => self.exactly(|formula| formula.ldexp(x, y)),
            _ => self.elementary(function, x, y),
        }
    }

    fn elementary(&mut self, function: Function, x: Value, y: Value) -> Value {
        use Function::*;
        match function {
            Radians => self.mul(x, PI / 180.0),
            Degrees => self.mul(x, 180.0 / PI),
            Sin => self.unary(Op::Sin, x),
            Cos => self.unary(Op::Cos, x),
            Tan => {
                let (sine, cosine) = (self.unary(Op::Sin, x), self.unary(Op::Cos, x));
                self.binary(Op::FDiv, sine, cosine)
            }
            Asin => self.asin(x),
            Acos => self.acos(x),
            Atan => self.atan(x),
            Atan2 => self.atan2(x, y),
            Sinh | Cosh => {
                let exponent = self.mul(x, LOG2_E);
                // Halving is one less in the exponent.
                let halves = [self.sub(exponent, 1.0), self.sub(-1.0, exponent)];
                let [up, down] = halves.map(|exponent| self.unary(Op::Exp2, exponent));
                self.binary(if function == Sinh { Op::FSub } else { Op::FAdd }, up, down)
            }
            Tanh => self.tanh(x),
            Asinh => {
                let magnitude = self.unary(Op::FAbs, x);
                let area = self.hyperbolic_area(magnitude, 1.0);
                self.with_sign_of(x, area)
            }
            Acosh => self.hyperbolic_area(x, -1.0),
            Atanh => {
                let (above, below) = (self.binary(Op::FAdd, x, 1.0), self.sub(1.0, x));
                let ratio = self.binary(Op::FDiv, above, below);
                self.scaled_log(ratio, LN_2 / 2.0)
            }
            Pow => self.pow(x, y),
            Exp => self.scaled_exp(x, LOG2_E),
            Log => self.scaled_log(x, LN_2),
            Exp2 => self.unary(Op::Exp2, x),
            _ => self.unary(Op::Log2, x),
        }
    }

    /// `pow(0, 0)` is 1, though its exponent is an infinity times zero.
    fn pow(&mut self, x: Value, y: Value) -> Value {
        let mut exponent = self.scaled_log(x, y);
        if !self.builder.float_value(x).is_some_and(|x| x > 0.0) {
            let mark = if self.builder.keeps_lanes() { POWER_GUARD_MARK } else { FastMath::empty() };
            let is_zero = self.without(mark, |formula| formula.binary(Op::FEq, y, 0.0));
            exponent = self.select(is_zero, 0.0, exponent);
        }
        self.unary(Op::Exp2, exponent)
    }

    fn scaled_log(&mut self, x: Value, scale: impl Term) -> Value {
        let logarithm = self.unary(Op::Log2, x);
        self.mul(logarithm, scale)
    }

    fn scaled_exp(&mut self, x: Value, scale: f64) -> Value {
        let exponent = self.mul(x, scale);
        self.unary(Op::Exp2, exponent)
    }

    /// It gives `a` for 0 and `b` for 1, however far apart they are, which `a + (b - a) * t` does not.
    fn mix(&mut self, a: Value, b: Value, t: Value) -> Value {
        if self.builder.math.is_all() && self.builder.ir[t].op() == Op::Select {
            let Select { condition, if_true, if_false } = self.builder.ir[t].select();
            match [if_true, if_false].map(|weight| self.builder.float_value(weight)) {
                [Some(0.0), Some(1.0)] => return self.select(condition, a, b),
                [Some(1.0), Some(0.0)] => return self.select(condition, b, a),
                _ => {}
            }
        }
        if self.builder.math.contains(FastMath::REASSOCIATE) {
            if a == b {
                return a;
            } else if !self.builder.keeps_lanes()
                && let Some(span) = self.constant_span(a, b)
            {
                return self.without(FastMath::REASSOCIATE, |formula| formula.mul_add(t, span, a));
            }
        }
        let from_b = self.mul(b, t);
        // Multiplied out, this would bring the difference back.
        let rest = self.without(FastMath::REASSOCIATE, |formula| formula.sub(1.0, t));
        self.mul_add(a, rest, from_b)
    }

    /// `b - a`, if they are constants and adding it to `a` gives `b` again.
    fn constant_span(&mut self, a: Value, b: Value) -> Option<Value> {
        self.builder.float_value(a).and(self.builder.float_value(b))?;
        let span = self.sub(b, a);
        (self.binary(Op::FAdd, a, span) == b).then_some(span)
    }

    fn smooth_step(&mut self, low: Value, high: Value, x: Value) -> Value {
        let (past, span) = (self.sub(x, low), self.sub(high, low));
        let ratio = self.binary(Op::FDiv, past, span);
        let t = self.unary(Op::Saturate, ratio);
        let (square, ease) = (self.mul(t, t), self.mul_add(t, -2.0, 3.0));
        self.mul(square, ease)
    }

    /// `|x|`, and `sqrt(1 - |x|)`.
    fn magnitude_and_root(&mut self, x: Value) -> (Value, Value) {
        let magnitude = self.unary(Op::FAbs, x);
        let rest = self.sub(1.0, magnitude);
        (magnitude, self.unary(Op::Sqrt, rest))
    }

    fn asin(&mut self, x: Value) -> Value {
        let (t, root) = self.magnitude_and_root(x);
        let (plain, rooted) = (self.polynomial(t, &ASIN), self.polynomial(t, &ASIN_ROOT));
        let ratio = self.mul_add(root, rooted, plain);
        self.mul(ratio, x)
    }

    fn acos(&mut self, x: Value) -> Value {
        let (t, root) = self.magnitude_and_root(x);
        let ratio = self.polynomial(t, &ACOS);
        let angle = self.mul(root, ratio);
        let mirrored = self.sub(PI, angle);
        self.by_sign(x, mirrored, angle)
    }

    /// The angle of a point whose coordinates are not negative.
    fn first_quadrant(&mut self, y: Value, x: impl Term, may_be_origin: bool) -> Value {
        let (least, most) = (self.binary(Op::FMin, y, x), self.binary(Op::FMax, y, x));
        let mut t = self.binary(Op::FDiv, least, most);
        if may_be_origin {
            // 0 / 0 becomes 0, and most chips saturate for nothing.
            t = self.without(FastMath::FINITE, |formula| formula.unary(Op::Saturate, t));
        }
        let square = self.mul(t, t);
        let ratio = self.polynomial(square, &ATAN);
        let angle = self.mul(ratio, t);
        let (is_steep, mirrored) = (self.binary(Op::FLt, x, y), self.sub(FRAC_PI_2, angle));
        self.select(is_steep, mirrored, angle)
    }

    fn atan(&mut self, slope: Value) -> Value {
        let magnitude = self.unary(Op::FAbs, slope);
        let angle = self.first_quadrant(magnitude, 1.0, false);
        self.with_sign_of(slope, angle)
    }

    fn atan2(&mut self, y: Value, x: Value) -> Value {
        let (height, width) = (self.unary(Op::FAbs, y), self.unary(Op::FAbs, x));
        let angle = self.first_quadrant(height, width, true);
        let mirrored = self.sub(PI, angle);
        let upper = self.by_sign(x, mirrored, angle);
        self.with_sign_of(y, upper)
    }

    fn tanh(&mut self, x: Value) -> Value {
        // Past this the result rounds to one, and the power could overflow.
        let most = if self.ty == Type::F16 { 5.0 } else { 10.0 };
        let limited = self.binary(Op::FMin, x, most);
        let power = self.scaled_exp(limited, 2.0 * LOG2_E);
        let (below, above) = (self.sub(power, 1.0), self.binary(Op::FAdd, power, 1.0));
        self.binary(Op::FDiv, below, above)
    }

    /// `ln(x + sqrt(x * x + shift))`
    fn hyperbolic_area(&mut self, x: Value, shift: f64) -> Value {
        let square = self.mul_add(x, x, shift);
        let root = self.unary(Op::Sqrt, square);
        let sum = self.binary(Op::FAdd, x, root);
        self.scaled_log(sum, LN_2)
    }

    /// The integer type that holds the float's bits, how many of them are the fraction, and the exponent's bias.
    fn format(&self) -> (Type, u32, u32) {
        match self.ty {
            Type::F16 => (Type::I16, 10, 15),
            Type::F32 => (Type::I32, 23, 127),
            _ => (Type::I64, 52, 1023),
        }
    }

    fn resized(&mut self, value: Value, to: Type) -> Value {
        if self.builder.ty(value) == to { value } else { self.convert(Op::UConvert, to, value) }
    }

    /// Multiplies by two powers of two, each a normal number or, far past underflow, zero. Denormals become zero.
    fn ldexp(&mut self, x: Value, exponent: Value) -> Value {
        let (integer, fraction_bits, bias) = self.format();
        let exponent = self.limit([Op::SMax, Op::SMin], exponent, (2 * bias).wrapping_neg(), 2 * bias);
        let half = self.binary(Op::SShr, exponent, 1);
        let scaled = [half, self.binary(Op::ISub, exponent, half)].into_iter().fold(x, |x, part| {
            let biased = self.binary(Op::IAdd, part, bias);
            let biased = self.resized(biased, integer);
            let bits = self.binary(Op::Shl, biased, fraction_bits);
            let power = self.convert(Op::Bitcast, self.ty, bits);
            self.mul(x, power)
        });
        let (magnitude, least_normal) =
            (self.unary(Op::FAbs, scaled), self.builder.constant(self.ty, 1 << fraction_bits));
        let is_tiny = self.binary(Op::FLt, magnitude, least_normal);
        // The sign is taken as a bit, since drivers fold `x * 0.0` to a positive zero even under NoContraction.
        let (bits, sign_bit) =
            (self.convert(Op::Bitcast, integer, x), self.builder.constant(integer, 1 << (integer.bits() - 1)));
        let sign = self.binary(Op::And, bits, sign_bit);
        let zero = self.convert(Op::Bitcast, self.ty, sign);
        self.select(is_tiny, zero, scaled)
    }

    /// The fraction, and the exponent as an i32. A denormal counts as zero.
    pub(super) fn frexp(&mut self, x: Value) -> [Value; 2] {
        let (integer, fraction_bits, bias) = self.format();
        let exponent_mask = 2 * bias + 1;
        let bits = self.convert(Op::Bitcast, integer, x);
        let shifted = self.binary(Op::UShr, bits, fraction_bits);
        let shifted = self.resized(shifted, Type::I32);
        let biased = self.binary(Op::And, shifted, exponent_mask);
        let (is_zero, exponent) = (self.binary(Op::IEq, biased, 0), self.binary(Op::ISub, biased, bias - 1));
        let all_but_exponent = self.builder.constant(integer, !(u64::from(exponent_mask) << fraction_bits));
        let one_half = self.builder.constant(integer, u64::from(bias - 1) << fraction_bits);
        let fraction = self.binary(Op::And, bits, all_but_exponent);
        let fraction = self.binary(Op::Or, fraction, one_half);
        let fraction = self.convert(Op::Bitcast, self.ty, fraction);
        [self.select(is_zero, x, fraction), self.select(is_zero, 0, exponent)]
    }
}
