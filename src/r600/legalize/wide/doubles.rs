//! Doubles: what is done on their bits on every chip, and the choice between [`hardware`](super::hardware) and
//! [`software`](super::software) for the rest.
//!
//! Either way a result is rounded to the nearest, and a denormal operand or result is a zero of its sign.

use super::formulas::{Formulas, SIGN};
use super::pairs::Pair;
use crate::ir::{FastMath, Op, Value};
use crate::r600::Generation;

/// The fields of the high dword.
pub(super) const FRACTION_BITS: u32 = 20;
pub(super) const EXPONENT_BITS: u32 = 11;
pub(super) const FRACTION: u32 = (1 << FRACTION_BITS) - 1;
pub(super) const BIAS: u32 = 1023;
/// The exponent of an infinity or a NaN.
pub(super) const SPECIAL: u32 = 2 * BIAS + 1;
pub(super) const INFINITY: u32 = SPECIAL << FRACTION_BITS;
const NAN: u32 = INFINITY | 1 << (FRACTION_BITS - 1);
pub(super) const ONE: u32 = BIAS << FRACTION_BITS;

/// What a result is, if it is not a number with a significand. The first that holds counts.
#[derive(Clone, Copy)]
pub(super) struct Class {
    pub is_nan: Value,
    pub is_infinite: Value,
    pub is_zero: Value,
}

impl Formulas<'_, '_, '_> {
    /// With its bias.
    pub(super) fn exponent(&mut self, a: Pair) -> Value {
        self.field(a.high, FRACTION_BITS, EXPONENT_BITS)
    }

    /// Of 53 bits, whatever the exponent.
    pub(super) fn significand(&mut self, a: Pair) -> Pair {
        let fraction = self.and(a.high, FRACTION);
        Pair { high: self.or(fraction, FRACTION + 1), ..a }
    }

    pub(super) fn magnitude(&mut self, a: Pair) -> Pair {
        Pair { high: self.and(a.high, !SIGN), ..a }
    }

    pub(super) fn negate(&mut self, a: Pair) -> Pair {
        Pair { high: self.xor(a.high, SIGN), ..a }
    }

    pub(super) fn double(&mut self, value: f64) -> Pair {
        self.constant_pair(value.to_bits())
    }

    pub(super) fn is_nan(&mut self, a: Pair) -> Value {
        let magnitude = self.magnitude(a);
        let leading = self.sticky_high(magnitude);
        self.ult(INFINITY, leading)
    }

    /// A NaN counts as infinite too.
    pub(super) fn classify(&mut self, a: Pair) -> Class {
        let exponent = self.exponent(a);
        Class { is_nan: self.is_nan(a), is_infinite: self.eq(exponent, SPECIAL), is_zero: self.eq(exponent, 0) }
    }

    /// A double with the top bit of `sign`. `exponent` has its bias and may be out of range, and `significand` may have been
    /// rounded up to 2^53.
    pub(super) fn assemble(&mut self, sign: Value, exponent: Value, significand: Pair, class: Class) -> Pair {
        let (overflows, underflows) = (self.slt(SPECIAL - 1, exponent), self.slt(exponent, 1));
        let (is_infinite, is_zero) = (self.or(class.is_infinite, overflows), self.or(class.is_zero, underflows));
        let (is_extreme, extreme) = (self.or(is_infinite, is_zero), self.select(is_infinite, INFINITY, 0));
        let (is_special, special) = (self.or(is_extreme, class.is_nan), self.select(class.is_nan, NAN, extreme));
        // The significand's leading bit adds one.
        let lower = self.sub(exponent, 1);
        let placed = self.shl(lower, FRACTION_BITS);
        let (number, special) =
            (Pair { high: self.add(placed, significand.high), ..significand }, self.pair(0, special));
        let (magnitude, sign) = (self.select_pair(is_special, special, number), self.and(sign, SIGN));
        Pair { high: self.or(magnitude.high, sign), ..magnitude }
    }

    fn divide_doubles(&mut self, a: Pair, b: Pair) -> Pair {
        let (dividend, divisor) = (self.significand(a), self.significand(b));
        let (is_less, doubled) = (self.compare_pairs(Op::ULt, dividend, divisor), self.shift_by(Op::Shl, dividend, 1));
        let dividend = self.select_pair(is_less, doubled, dividend);
        let quotient = self.divide_significands(dividend, divisor);
        let (above, below, bias) = (self.exponent(a), self.exponent(b), self.select(is_less, BIAS - 1, BIAS));
        let difference = self.sub(above, below);
        let (exponent, sign) = (self.add(difference, bias), self.xor(a.high, b.high));
        let (of_a, of_b) = (self.classify(a), self.classify(b));
        let class = self.class_of_product(of_a, Class { is_infinite: of_b.is_zero, is_zero: of_b.is_infinite, ..of_b });
        self.assemble(sign, exponent, quotient, class)
    }

    pub(super) fn class_of_product(&mut self, a: Class, b: Class) -> Class {
        let (is_infinite, is_zero) = (self.or(a.is_infinite, b.is_infinite), self.or(a.is_zero, b.is_zero));
        let (has_nan, is_invalid) = (self.or(a.is_nan, b.is_nan), self.and(is_infinite, is_zero));
        Class { is_nan: self.or(has_nan, is_invalid), is_infinite, is_zero }
    }

    fn square_root(&mut self, a: Pair) -> Pair {
        let (exponent, significand, class) = (self.exponent(a), self.significand(a), self.classify(a));
        let twice_biased = self.add(exponent, BIAS);
        let (odd, doubled) = (self.and(twice_biased, 1), self.shift_by(Op::Shl, significand, 1));
        let is_even = self.eq(odd, 0);
        let significand = self.select_pair(is_even, significand, doubled);
        let (root, exponent) = (self.root_of_significand(significand), self.ushr(twice_biased, 1));
        let is_negative = self.ult(SIGN | FRACTION, a.high);
        let is_nan = self.or(class.is_nan, is_negative);
        self.assemble(a.high, exponent, root, Class { is_nan, ..class })
    }

    /// The whole part. Only its low dword is right unless `is_wide`.
    pub(super) fn integer_from_double(&mut self, a: Pair, is_signed: bool, is_wide: bool) -> Pair {
        let (exponent, raised) = (self.exponent(a), self.shift_by(Op::Shl, a, EXPONENT_BITS));
        let leading = Pair { high: self.or(raised.high, SIGN), ..raised };
        let magnitude = if is_wide {
            let count = self.sub(BIAS + 63, exponent);
            self.shift(Op::UShr, leading, count)
        } else {
            let count = self.sub(BIAS + 31, exponent);
            let low = self.ushr(leading.high, count);
            self.extend(low, false)
        };
        let (is_small, zero) = (self.ult(exponent, BIAS), self.constant_pair(0));
        let magnitude = self.select_pair(is_small, zero, magnitude);
        if is_signed { self.times_sign(magnitude, a.high) } else { magnitude }
    }

    /// Without the feature `soft-doubles`, a chip that has none never comes here.
    fn is_in_software(&self) -> bool {
        cfg!(feature = "soft-doubles") && !self.chip.has_doubles()
    }

    /// Evergreen has the estimates too, but in slot t, which can write only one of the two dwords.
    fn may_estimate(&self, math: FastMath) -> bool {
        self.chip.generation() == Generation::Cayman && math.contains(FastMath::APPROXIMATE)
    }

    /// `a` has been extended from one dword unless `is_wide`.
    pub(super) fn double_from_integer(&mut self, a: Pair, is_signed: bool, is_wide: bool) -> Pair {
        if self.is_in_software() {
            self.soft_from_integer(a, is_signed, is_wide)
        } else {
            self.hard_from_integer(a, is_signed, is_wide)
        }
    }

    pub(super) fn double_from_single(&mut self, single: Value) -> Pair {
        if self.is_in_software() { self.soft_from_single(single) } else { self.hard_from_single(single) }
    }

    pub(super) fn single_from_double(&mut self, a: Pair) -> Value {
        if self.is_in_software() { self.soft_to_single(a) } else { self.hard_to_single(a) }
    }

    pub(super) fn compare_doubles(&mut self, op: Op, a: Pair, b: Pair) -> Value {
        if self.is_in_software() { self.soft_compare(op, a, b) } else { self.hard_compare(op, a, b) }
    }

    /// Arithmetic on two doubles.
    pub(super) fn on_doubles(&mut self, op: Op, math: FastMath, a: Pair, b: Pair) -> Pair {
        match op {
            Op::FDiv if self.may_estimate(math) => self.refined_quotient(a, b),
            Op::FDiv => self.divide_doubles(a, b),
            Op::FSub => {
                let negated = self.negate(b);
                self.add_doubles(math, a, negated)
            }
            Op::FAdd => self.add_doubles(math, a, b),
            _ if !self.is_in_software() => self.hard(op, math, &[a, b]),
            Op::FMul => self.soft_multiply(a, b),
            _ => self.soft_limit(op, a, b),
        }
    }

    fn add_doubles(&mut self, math: FastMath, a: Pair, b: Pair) -> Pair {
        if self.is_in_software() { self.soft_add(a, b) } else { self.hard_add(math, a, b) }
    }

    /// A function of one double, if there is such.
    pub(super) fn on_double(&mut self, op: Op, math: FastMath, a: Pair) -> Option<Pair> {
        Some(match op {
            Op::FNeg => self.negate(a),
            Op::FAbs => self.magnitude(a),
            Op::Floor | Op::Ceil | Op::Trunc | Op::RoundEven if self.is_in_software() => self.soft_round(op, a),
            Op::Floor | Op::Ceil | Op::Trunc | Op::RoundEven => self.hard_round(op, a),
            Op::Fract if !self.is_in_software() => self.hard(op, math, &[a]),
            Op::Fract => {
                let whole = self.soft_round(Op::Floor, a);
                self.on_doubles(Op::FSub, math, a, whole)
            }
            Op::Saturate => {
                let (zero, one) = (self.double(0.0), self.double(1.0));
                let raised = self.on_doubles(Op::FMax, math, a, zero);
                self.on_doubles(Op::FMin, math, raised, one)
            }
            Op::Rcp if self.may_estimate(math) => self.refined_reciprocal(a),
            Op::Sqrt | Op::Rsqrt if self.may_estimate(math) => self.refined_root(op, a),
            Op::Sqrt => self.square_root(a),
            Op::Rcp | Op::Rsqrt => {
                let (one, divisor) = (self.double(1.0), if op == Op::Rcp { a } else { self.square_root(a) });
                self.divide_doubles(one, divisor)
            }
            _ => return None,
        })
    }
}
