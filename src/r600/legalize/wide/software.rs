//! The sums, products, comparisons, roundings and conversions of doubles, for a chip that has none. They have no branch.

use super::doubles::{BIAS, Class, FRACTION, FRACTION_BITS, INFINITY, ONE, SPECIAL};
use super::formulas::{Formulas, SIGN};
use super::pairs::Pair;
use crate::ir::{Op, Value};

/// The bits below a significand that fills a pair.
const SPARE_BITS: u32 = u64::BITS - f64::MANTISSA_DIGITS;
/// How many more bits of fraction a double has than a single, and how much larger its bias is.
const EXTRA_FRACTION: u32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;
const EXTRA_BIAS: u32 = BIAS - SINGLE_BIAS;
const HALF: u32 = (BIAS - 1) << FRACTION_BITS;
const SINGLE_BIAS: u32 = 127;
const SINGLE_SPECIAL: u32 = 2 * SINGLE_BIAS + 1;
const SINGLE_NAN: u32 = 0x7FC0_0000;

impl Formulas<'_, '_, '_> {
    /// 1 if dropping the low `count` bits of `dword` rounds the rest up, and otherwise 0. A tie goes to the even one.
    fn rounding(&mut self, dword: Value, count: u32) -> Value {
        let (dropped, odd) = (self.field(dword, 0, count), self.field(dword, count, 1));
        let raised = self.add(dropped, u32::MAX.unbounded_shr(u32::BITS + 1 - count));
        let sum = self.add(raised, odd);
        self.ushr(sum, count)
    }

    /// The nearest significand to 64 bits, of which the first is set and the last is set if any later one was.
    fn round_significand(&mut self, bits: Pair) -> Pair {
        let (kept, added) = (self.shift_by(Op::UShr, bits, SPARE_BITS), self.rounding(bits.low, SPARE_BITS));
        self.add_dword(kept, added)
    }

    /// `a`, with its last bit set unless `lost` is zero.
    fn with_sticky(&mut self, a: Pair, lost: Value) -> Pair {
        Pair { low: self.sticky_high(Pair { low: lost, high: a.low }), ..a }
    }

    /// `count` is below 64.
    fn shift_down_sticky(&mut self, a: Pair, count: Value) -> Pair {
        let (within, far_bit) = (self.and(count, 31), self.and(count, u32::BITS));
        let (kept, is_near) = (self.shl(u32::MAX, within), self.eq(far_bit, 0));
        let dropped = self.not(kept);
        let parts = self.each(Op::And, a, Pair { low: dropped, high: dropped });
        let if_far = self.or(a.low, parts.high);
        let (shifted, lost) = (self.shift(Op::UShr, a, count), self.select(is_near, parts.low, if_far));
        self.with_sticky(shifted, lost)
    }

    pub(super) fn soft_add(&mut self, a: Pair, b: Pair) -> Pair {
        let [of_a, of_b] = [a, b].map(|term| self.magnitude(term));
        let is_less = self.compare_pairs(Op::ULt, of_a, of_b);
        let (larger, smaller) = (self.select_pair(is_less, of_b, of_a), self.select_pair(is_less, of_a, of_b));
        let (exponent, least) = (self.ushr(larger.high, FRACTION_BITS), self.ushr(smaller.high, FRACTION_BITS));
        let (distance, adds_zero) = (self.sub(exponent, least), self.eq(least, 0));
        let (distance, zero) = (self.umin(distance, 63), self.constant_pair(0));
        // The top bit is left for a carry.
        let [above, below] = [larger, smaller].map(|term| {
            let significand = self.significand(term);
            self.shift_by(Op::Shl, significand, SPARE_BITS - 1)
        });
        let below = self.select_pair(adds_zero, zero, below);
        let (below, signs) = (self.shift_down_sticky(below, distance), self.xor(a.high, b.high));
        let (sum, difference, differ) =
            (self.add_pairs(above, below), self.sub_pairs(above, below), self.slt(signs, 0));
        let result = self.select_pair(differ, difference, sum);
        let ((bits, count), any_bits) = (self.normalize(result), self.or(result.low, result.high));
        let (cancels, are_zeros) = (self.eq(any_bits, 0), self.eq(exponent, 0));
        let (is_zero, is_infinite) = (self.or(cancels, are_zeros), self.eq(exponent, SPECIAL));
        let (are_infinite, leading) = (self.eq(least, SPECIAL), self.sticky_high(larger));
        let (is_invalid, has_nan) = (self.and(are_infinite, differ), self.ult(INFINITY, leading));
        let class = Class { is_nan: self.or(is_invalid, has_nan), is_infinite, is_zero };
        let (sign, shared_sign) = (self.select(is_less, b.high, a.high), self.and(a.high, b.high));
        let (sign, raised) = (self.select(is_zero, shared_sign, sign), self.add(exponent, 1));
        let (exponent, significand) = (self.sub(raised, count), self.round_significand(bits));
        self.assemble(sign, exponent, significand, class)
    }

    pub(super) fn soft_multiply(&mut self, a: Pair, b: Pair) -> Pair {
        let (x, y) = (self.significand(a), self.significand(b));
        let (lowest, highest) = (self.mul_dwords(x.low, y.low), self.mul_dwords(x.high, y.high));
        // The high dwords are short, so no sum overflows.
        let (first, second) = (self.mul_dwords(x.low, y.high), self.mul_dwords(x.high, y.low));
        let first = self.add_dword(first, lowest.high);
        let middle = self.add_pairs(first, second);
        let top = self.add_dword(highest, middle.high);
        // The product has 105 or 106 bits, of which these are the upper 64.
        let low = self.window(Pair { low: middle.low, high: top.low }, SPARE_BITS - 1);
        let bits = Pair { low, high: self.window(top, SPARE_BITS - 1) };
        let (is_long, doubled) = (self.slt(bits.high, 0), self.shift_by(Op::Shl, bits, 1));
        let (bits, dropped) = (self.select_pair(is_long, bits, doubled), self.field(middle.low, 0, SPARE_BITS - 1));
        let lost = self.or(dropped, lowest.low);
        let bits = self.with_sticky(bits, lost);
        let (of_a, of_b, bias) = (self.exponent(a), self.exponent(b), self.select(is_long, BIAS - 1, BIAS));
        let (sum, sign, significand) = (self.add(of_a, of_b), self.xor(a.high, b.high), self.round_significand(bits));
        let (exponent, of_a, of_b) = (self.sub(sum, bias), self.classify(a), self.classify(b));
        let class = self.class_of_product(of_a, of_b);
        self.assemble(sign, exponent, significand, class)
    }

    /// A signed integer that is in the order of the doubles, with -0 below +0.
    fn rank(&mut self, a: Pair) -> Pair {
        let low = self.sshr(a.high, 31);
        let high = self.and(low, !SIGN);
        self.each(Op::Xor, a, Pair { low, high })
    }

    pub(super) fn soft_compare(&mut self, op: Op, a: Pair, b: Pair) -> Value {
        let either = self.or(a.high, b.high);
        let exponents = self.and(either, INFINITY);
        let (are_zeros, nan_a, nan_b) = (self.eq(exponents, 0), self.is_nan(a), self.is_nan(b));
        let holds = if let Op::FEq | Op::FNe = op {
            self.compare_pairs(Op::IEq, a, b)
        } else {
            let (a, b) = (self.rank(a), self.rank(b));
            self.compare_pairs(if op == Op::FLt { Op::SLt } else { Op::SLe }, a, b)
        };
        let (mut holds, mut fails) = (holds, self.or(nan_a, nan_b));
        if op == Op::FLt {
            fails = self.or(fails, are_zeros);
        } else {
            holds = self.or(holds, are_zeros);
        }
        let may_hold = self.not(fails);
        let holds = self.and(holds, may_hold);
        if op == Op::FNe { self.not(holds) } else { holds }
    }

    /// `op` is `FMin` or `FMax`.
    pub(super) fn soft_limit(&mut self, op: Op, a: Pair, b: Pair) -> Pair {
        let (first, second) = if op == Op::FMin { (self.rank(a), self.rank(b)) } else { (self.rank(b), self.rank(a)) };
        let (wins, nan_a, nan_b) = (self.compare_pairs(Op::SLt, first, second), self.is_nan(a), self.is_nan(b));
        let (wins, is_number) = (self.or(wins, nan_b), self.not(nan_a));
        let wins = self.and(wins, is_number);
        let chosen = self.select_pair(wins, a, b);
        let (exponent, sign) = (self.and(chosen.high, INFINITY), self.and(chosen.high, SIGN));
        let (is_zero, zero) = (self.eq(exponent, 0), self.pair(0, sign));
        self.select_pair(is_zero, zero, chosen)
    }

    /// `op` is one of the four roundings to a whole number. It adds what will carry where it must, and clears the rest.
    pub(super) fn soft_round(&mut self, op: Op, a: Pair) -> Pair {
        let (exponent, all) = (self.exponent(a), self.pair(u32::MAX, FRACTION));
        let whole_bits = self.sub(exponent, BIAS);
        let whole_bits = self.umin(whole_bits, f64::MANTISSA_DIGITS - 1);
        let (below_point, magnitude) = (self.shift(Op::UShr, all, whole_bits), self.magnitude(a));
        // A number below 1 has no bit to carry into.
        let (added, becomes_one) = match op {
            Op::Trunc => (self.constant_pair(0), self.builder.bool(false)),
            Op::RoundEven => {
                let (half, leading) = (self.shift_by(Op::UShr, below_point, 1), self.sticky_high(magnitude));
                // Just under a half is added, or a half if the whole part is odd.
                let (halved, exact_half) = (self.shift_by(Op::UShr, a, 1), self.each(Op::Xor, below_point, half));
                let odd = self.each(Op::And, halved, exact_half);
                let odd = self.or(odd.low, odd.high);
                let is_even = self.eq(odd, 0);
                (self.select_pair(is_even, half, exact_half), self.ult(HALF, leading))
            }
            _ => {
                let facing = if op == Op::Floor { a.high } else { self.xor(a.high, SIGN) };
                let grows = self.sshr(facing, 31);
                let added = self.each(Op::And, below_point, Pair { low: grows, high: grows });
                (added, self.ult(SIGN | FRACTION, facing))
            }
        };
        let (sum, kept) = (self.add_pairs(a, added), self.not_pair(below_point));
        let (whole, sign) = (self.each(Op::And, sum, kept), self.and(a.high, SIGN));
        let (is_small, small) = (self.ult(exponent, BIAS), self.select(becomes_one, ONE, 0));
        let small = self.or(small, sign);
        let small = self.pair(0, small);
        self.select_pair(is_small, small, whole)
    }

    pub(super) fn soft_from_integer(&mut self, a: Pair, is_signed: bool, is_wide: bool) -> Pair {
        let mut magnitude = if is_signed { self.times_sign(a, a.high) } else { a };
        if !is_wide {
            magnitude = self.extend(magnitude.low, false);
        }
        let ((bits, count), any_bits) = (self.normalize(magnitude), self.or(magnitude.low, magnitude.high));
        let (exponent, significand) = (self.sub(BIAS + 63 - 1, count), self.round_significand(bits));
        let (placed, sign) = (self.shl(exponent, FRACTION_BITS), self.and(a.high, if is_signed { SIGN } else { 0 }));
        let (signed, is_zero) = (self.or(placed, sign), self.eq(any_bits, 0));
        let high = self.add(signed, significand.high);
        Pair { high: self.select(is_zero, 0, high), ..significand }
    }

    pub(super) fn soft_from_single(&mut self, single: Value) -> Pair {
        let bits = self.bits_of(single);
        let (magnitude, sign) = (self.and(bits, !SIGN), self.and(bits, SIGN));
        let exponent = self.ushr(magnitude, f32::MANTISSA_DIGITS - 1);
        let (is_special, is_zero) = (self.eq(exponent, SINGLE_SPECIAL), self.eq(exponent, 0));
        let bias = self.select(is_special, (SPECIAL - SINGLE_SPECIAL) << FRACTION_BITS, EXTRA_BIAS << FRACTION_BITS);
        let (low, moved) = (self.shl(bits, EXTRA_FRACTION), self.ushr(magnitude, u32::BITS - EXTRA_FRACTION));
        let (number, zero) = (Pair { low, high: self.add(moved, bias) }, self.constant_pair(0));
        let magnitude = self.select_pair(is_zero, zero, number);
        Pair { high: self.or(magnitude.high, sign), ..magnitude }
    }

    pub(super) fn soft_to_single(&mut self, a: Pair) -> Value {
        let rebiased = Pair { high: self.sub(a.high, EXTRA_BIAS << FRACTION_BITS), ..a };
        let (kept, added) = (self.window(rebiased, EXTRA_FRACTION), self.rounding(a.low, EXTRA_FRACTION));
        let (number, exponent) = (self.add(kept, added), self.exponent(a));
        let (underflows, overflows) = (self.ule(exponent, EXTRA_BIAS), self.ule(EXTRA_BIAS + SINGLE_SPECIAL, exponent));
        let (is_nan, sign) = (self.is_nan(a), self.and(a.high, SIGN));
        let finite = self.select(underflows, 0, number);
        let special = self.select(is_nan, SINGLE_NAN, f32::INFINITY.to_bits());
        let magnitude = self.select(overflows, special, finite);
        let bits = self.or(magnitude, sign);
        self.single_from(bits)
    }
}
