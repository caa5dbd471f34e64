//! Long division and square roots of pairs, in digits that a single float estimates.
//!
//! An estimate is the remainder times a reciprocal. Its roundings come to less than 2^-21 of it, even if conversions truncate
//! and the reciprocal is a last place off, and it is made 2^-20 smaller. So a digit is never too large, and is short by less
//! than 2^-19.4 of itself, plus one. What it lacks stays in the remainder for the next. The remainder is exact: its true value
//! fits 64 bits, so what overflows on the way does not matter. After the last digit at most one is lacking.

use super::formulas::Formulas;
use super::pairs::{Pair, TWO_TO_THE_32};
use crate::ir::{FastMath, Op, Type, Value};

const NEARLY_ONE: f32 = 1.0 - 1.0 / (1 << 20) as f32;
/// Estimates may be fused and folded, but not regrouped.
const ESTIMATING: FastMath = FastMath::APPROXIMATE.union(FastMath::CONTRACT).union(FastMath::LOOSE_ZERO);

impl Formulas<'_, '_, '_> {
    fn approximate(&mut self, a: Pair) -> Value {
        self.with_math(ESTIMATING, |formulas| {
            let [low, high] = [a.low, a.high].map(|dword| formulas.convert(Op::UToF, Type::F32, dword));
            let high = formulas.fmul(high, TWO_TO_THE_32);
            formulas.fadd(high, low)
        })
    }

    /// `op` is `Rcp` or `Rsqrt`.
    fn reciprocal(&mut self, op: Op, a: Pair) -> Value {
        let a = self.approximate(a);
        self.with_math(ESTIMATING, |formulas| formulas.unary(op, a))
    }

    /// At most `remainder * reciprocal * scale`.
    fn digit(&mut self, remainder: Pair, reciprocal: Value, scale: f32) -> Value {
        let (remainder, factor) = (self.approximate(remainder), self.fmul(reciprocal, scale * NEARLY_ONE));
        let estimate = self.fmul(remainder, factor);
        self.convert(Op::FToU, Type::I32, estimate)
    }

    fn less_multiple(&mut self, remainder: Pair, digit: Value, unit: Pair) -> Pair {
        let digit = self.extend(digit, false);
        let multiple = self.mul_pairs(digit, unit);
        self.sub_pairs(remainder, multiple)
    }

    /// The unsigned quotient, or the remainder. What is left of the quotient falls below 2^45, 2^26, 2^7 and 2 in turn.
    pub(super) fn divide_pairs(&mut self, dividend: Pair, divisor: Pair, wants_remainder: bool) -> Pair {
        if [dividend.high, divisor.high].iter().all(|&high| self.builder.ir.constant(high) == Some(0)) {
            let low = self.binary(if wants_remainder { Op::URem } else { Op::UDiv }, dividend.low, divisor.low);
            return self.extend(low, false);
        }
        let (reciprocal, mut remainder) = (self.reciprocal(Op::Rcp, divisor), dividend);
        let [high, middle, low, lowest] = [32, 16, 0, 0].map(|place| {
            let digit = self.digit(remainder, reciprocal, 1.0 / (1u64 << place) as f32);
            let unit = self.shift_by(Op::Shl, divisor, place);
            remainder = self.less_multiple(remainder, digit, unit);
            digit
        });
        let is_short = self.compare_pairs(Op::ULe, divisor, remainder);
        if wants_remainder {
            let less = self.sub_pairs(remainder, divisor);
            return self.select_pair(is_short, less, remainder);
        }
        let (upper, lower) = (self.ushr(middle, 16), self.shl(middle, 16));
        let (quotient, rest) = (Pair { low: lower, high: self.add(high, upper) }, self.add(low, lowest));
        let minus_lacking = self.mask(is_short);
        let rest = self.sub(rest, minus_lacking);
        self.add_dword(quotient, rest)
    }

    /// `a / b * 2^52`, to the nearest, for a `b` of 53 bits and an `a` from `b` to below twice that.
    /// The remainder stays below 1.6 times `b`.
    pub(super) fn divide_significands(&mut self, a: Pair, b: Pair) -> Pair {
        let (reciprocal, mut remainder, mut quotient) = (self.reciprocal(Op::Rcp, b), a, self.constant_pair(0));
        for bits in [17, 18, 18] {
            let digit = self.digit(remainder, reciprocal, (1u32 << bits) as f32);
            let [raised_remainder, raised] = [remainder, quotient].map(|pair| self.shift_by(Op::Shl, pair, bits));
            (remainder, quotient) = (self.less_multiple(raised_remainder, digit, b), self.add_dword(raised, digit));
        }
        let is_short = self.compare_pairs(Op::ULe, b, remainder);
        self.round_last_bit(quotient, is_short)
    }

    /// `sqrt(a * 2^52)`, to the nearest, for an `a` of 53 or 54 bits.
    ///
    /// The root is short by less than 195, 1.3 and 1.5 in turn. A digit's divisor is twice the whole root, which is more
    /// than twice the root so far plus the digit.
    pub(super) fn root_of_significand(&mut self, a: Pair) -> Pair {
        let reciprocal = self.reciprocal(Op::Rsqrt, a);
        let first = self.digit(a, reciprocal, 1.0);
        let mut root = self.extend(first, false);
        let mut remainder = self.less_multiple(a, first, root);
        for bits in [9, 18] {
            let digit = self.digit(remainder, reciprocal, 256.0);
            let (raised, raised_remainder) =
                (self.shift_by(Op::Shl, root, bits), self.shift_by(Op::Shl, remainder, 2 * bits));
            root = self.add_dword(raised, digit);
            let unit = self.add_pairs(root, raised);
            remainder = self.less_multiple(raised_remainder, digit, unit);
        }
        let twice = self.shift_by(Op::Shl, root, 1);
        let is_short = self.compare_pairs(Op::ULt, twice, remainder);
        self.round_last_bit(root, is_short)
    }

    /// Neither a quotient nor a root of doubles can lie half-way between two, so one bit more says how it rounds.
    fn round_last_bit(&mut self, result: Pair, is_short: Value) -> Pair {
        let added = self.select(is_short, 2, 1);
        let raised = self.add_dword(result, added);
        self.shift_by(Op::UShr, raised, 1)
    }
}
