//! 64-bit integers, as pairs of dwords. The bits of a double are kept in the same way.

use super::formulas::{Formulas, SIGN, Term};
use crate::ir::{Op, Type, Value};

pub(super) const TWO_TO_THE_32: f32 = (1u64 << 32) as f32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Pair {
    pub low: Value,
    pub high: Value,
}

impl Formulas<'_, '_, '_> {
    pub(super) fn pair(&mut self, low: impl Term, high: impl Term) -> Pair {
        Pair { low: self.term(low), high: self.term(high) }
    }

    pub(super) fn constant_pair(&mut self, bits: u64) -> Pair {
        self.pair(bits as u32, (bits >> u32::BITS) as u32)
    }

    pub(super) fn extend(&mut self, dword: Value, is_signed: bool) -> Pair {
        Pair { low: dword, high: if is_signed { self.sshr(dword, 31) } else { self.term(0) } }
    }

    /// `op` on the low dwords, and on the high ones.
    pub(super) fn each(&mut self, op: Op, a: Pair, b: Pair) -> Pair {
        Pair { low: self.binary(op, a.low, b.low), high: self.binary(op, a.high, b.high) }
    }

    pub(super) fn not_pair(&mut self, a: Pair) -> Pair {
        Pair { low: self.not(a.low), high: self.not(a.high) }
    }

    pub(super) fn select_pair(&mut self, condition: Value, if_true: Pair, if_false: Pair) -> Pair {
        let low = self.select(condition, if_true.low, if_false.low);
        Pair { low, high: self.select(condition, if_true.high, if_false.high) }
    }

    pub(super) fn add_pairs(&mut self, a: Pair, b: Pair) -> Pair {
        let sum = self.each(Op::IAdd, a, b);
        let either = if self.builder.ir.constant(a.low).is_some() { b.low } else { a.low };
        let carries = self.ult(sum.low, either);
        let minus_carry = self.mask(carries);
        Pair { high: self.sub(sum.high, minus_carry), ..sum }
    }

    pub(super) fn add_dword(&mut self, a: Pair, dword: Value) -> Pair {
        let b = self.extend(dword, false);
        self.add_pairs(a, b)
    }

    pub(super) fn sub_pairs(&mut self, a: Pair, b: Pair) -> Pair {
        let (difference, borrows) = (self.each(Op::ISub, a, b), self.ult(a.low, b.low));
        let minus_borrow = self.mask(borrows);
        Pair { high: self.add(difference.high, minus_borrow), ..difference }
    }

    /// `a`, negated if `sign` is negative.
    pub(super) fn times_sign(&mut self, a: Pair, sign: Value) -> Pair {
        let zero = self.constant_pair(0);
        let (negated, is_negative) = (self.sub_pairs(zero, a), self.slt(sign, 0));
        self.select_pair(is_negative, negated, a)
    }

    pub(super) fn mul_dwords(&mut self, a: Value, b: Value) -> Pair {
        Pair { low: self.mul(a, b), high: self.binary(Op::UMulHigh, a, b) }
    }

    pub(super) fn mul_pairs(&mut self, a: Pair, b: Pair) -> Pair {
        let is_extended = |formulas: &Self, Pair { low, high }: Pair| {
            let ir = &*formulas.builder.ir;
            ir[high].op() == Op::SShr && ir[high].lhs() == low && ir.constant(ir[high].rhs()) == Some(31)
        };
        if is_extended(self, a) && is_extended(self, b) {
            return Pair { low: self.mul(a.low, b.low), high: self.binary(Op::SMulHigh, a.low, b.low) };
        }
        let (first, second) = (self.mul(a.low, b.high), self.mul(a.high, b.low));
        let (crossed, lowest) = (self.add(first, second), self.mul_dwords(a.low, b.low));
        Pair { high: self.add(lowest.high, crossed), ..lowest }
    }

    /// The high 64 bits of the product.
    pub(super) fn mul_high(&mut self, a: Pair, b: Pair, is_signed: bool) -> Pair {
        let (mut high, mut middle) = (self.mul_dwords(a.high, b.high), self.binary(Op::UMulHigh, a.low, b.low));
        for (a, b) in [(a, b), (b, a)] {
            let crossed = self.mul_dwords(a.high, b.low);
            let sum = self.add_dword(crossed, middle);
            (high, middle) = (self.add_dword(high, sum.high), sum.low);
            if is_signed {
                // A negative factor, taken as unsigned, is 2^64 too large.
                let sign = self.sshr(a.high, 31);
                let excess = self.each(Op::And, b, Pair { low: sign, high: sign });
                high = self.sub_pairs(high, excess);
            }
        }
        high
    }

    /// `op` is a comparison of integers.
    pub(super) fn compare_pairs(&mut self, op: Op, a: Pair, b: Pair) -> Value {
        if let Op::IEq | Op::INe = op {
            let halves = self.each(op, a, b);
            return self.binary(if op == Op::IEq { Op::And } else { Op::Or }, halves.low, halves.high);
        }
        let by_low = self.binary(if matches!(op, Op::ULt | Op::SLt) { Op::ULt } else { Op::ULe }, a.low, b.low);
        let (by_high, is_tied) = (self.binary(op, a.high, b.high), self.eq(a.high, b.high));
        self.select(is_tied, by_low, by_high)
    }

    /// The dword that starts `count` bits up in `a`, for a count from 0 to 32.
    pub(super) fn window(&mut self, a: Pair, count: u32) -> Value {
        match count {
            0 => a.low,
            u32::BITS => a.high,
            _ => {
                let (lower, upper) = (self.ushr(a.low, count), self.shl(a.high, u32::BITS.wrapping_sub(count)));
                self.or(lower, upper)
            }
        }
    }

    /// `op` is one of the three shifts, here and in the next. Only the low six bits of `count` matter.
    pub(super) fn shift_by(&mut self, op: Op, a: Pair, count: u32) -> Pair {
        let within = count % u32::BITS;
        let near = match op {
            Op::Shl => Pair { low: self.shl(a.low, within), high: self.window(a, u32::BITS - within) },
            _ => Pair { low: self.window(a, within), high: self.binary(op, a.high, within) },
        };
        if count & u32::BITS == 0 { near } else { self.shift_by_a_dword(op, near) }
    }

    pub(super) fn shift(&mut self, op: Op, a: Pair, count: Value) -> Pair {
        if let Some(count) = self.builder.ir.constant(count) {
            return self.shift_by(op, a, count as u32);
        }
        let (near, far_bit) = (self.shift_within_a_dword(op, a, count), self.and(count, u32::BITS));
        let (far, is_near) = (self.shift_by_a_dword(op, near), self.eq(far_bit, 0));
        self.select_pair(is_near, near, far)
    }

    /// By the low five bits of `count`. What crosses from one dword to the other moves in two steps, as one could be of 32.
    pub(super) fn shift_within_a_dword(&mut self, op: Op, a: Pair, count: Value) -> Pair {
        let within = self.and(count, 31);
        let (from, to, back) = if op == Op::Shl { (a.low, a.high, Op::UShr) } else { (a.high, a.low, Op::Shl) };
        let (stepped, rest) = (self.binary(back, from, 1), self.xor(within, 31));
        let crossing = self.binary(back, stepped, rest);
        let staying = self.binary(if op == Op::Shl { op } else { Op::UShr }, to, within);
        let (from, to) = (self.binary(op, from, within), self.or(staying, crossing));
        if op == Op::Shl { Pair { low: from, high: to } } else { Pair { low: to, high: from } }
    }

    fn shift_by_a_dword(&mut self, op: Op, a: Pair) -> Pair {
        if op == Op::Shl { self.pair(0, a.low) } else { self.extend(a.high, op == Op::SShr) }
    }

    /// `a` shifted up until its top bit is set, and by how much: 64 for zero.
    pub(super) fn normalize(&mut self, a: Pair) -> (Pair, Value) {
        let (is_short, raised) = (self.eq(a.high, 0), self.pair(0, a.low));
        let a = self.select_pair(is_short, raised, a);
        let top = self.unary(Op::FindMsb, a.high);
        let (within, dwords) = (self.sub(31, top), self.select(is_short, u32::BITS, 0));
        (self.shift_within_a_dword(Op::Shl, a, within), self.add(within, dwords))
    }

    /// Its high dword, with the last bit set if any of the low one's is. That rounds to fewer bits as the whole does.
    pub(super) fn sticky_high(&mut self, a: Pair) -> Value {
        let sticky = self.umin(a.low, 1);
        self.or(a.high, sticky)
    }

    /// The nearest single float.
    pub(super) fn single_from_pair(&mut self, a: Pair, is_signed: bool) -> Value {
        let magnitude = if is_signed { self.times_sign(a, a.high) } else { a };
        let top = self.unary(Op::FindMsb, magnitude.high);
        let count = self.xor(top, 31);
        let raised = self.shift_within_a_dword(Op::Shl, magnitude, count);
        let (leading, is_short) = (self.sticky_high(raised), self.eq(magnitude.high, 0));
        let leading = self.select(is_short, magnitude.low, leading);
        // The power of two that was dropped is 1 where there is no top bit, whose place is -1.
        let biased = self.add(top, f32::MAX_EXP as u32);
        let mut scale = self.shl(biased, f32::MANTISSA_DIGITS - 1);
        if is_signed {
            let sign = self.and(a.high, SIGN);
            scale = self.or(scale, sign);
        }
        let (leading, scale) = (self.convert(Op::UToF, Type::F32, leading), self.single_from(scale));
        self.fmul(leading, scale)
    }

    /// The whole part of a single float. Every step is exact.
    pub(super) fn pair_from_single(&mut self, single: Value, is_signed: bool) -> Pair {
        let magnitude = self.unary(Op::FAbs, single);
        let scaled = self.fmul(magnitude, 1.0 / TWO_TO_THE_32);
        let high = self.unary(Op::Trunc, scaled);
        let taken = self.fmul(high, TWO_TO_THE_32);
        let low = self.fsub(magnitude, taken);
        let whole = Pair { low: self.convert(Op::FToU, Type::I32, low), high: self.convert(Op::FToU, Type::I32, high) };
        if !is_signed {
            return whole;
        }
        let sign = self.bits_of(single);
        self.times_sign(whole, sign)
    }

    /// Arithmetic on two 64-bit integers.
    pub(super) fn on_pairs(&mut self, op: Op, a: Pair, b: Pair) -> Pair {
        let test = match op {
            Op::IAdd => return self.add_pairs(a, b),
            Op::ISub => return self.sub_pairs(a, b),
            Op::IMul | Op::Index => return self.mul_pairs(a, b),
            Op::UMulHigh | Op::SMulHigh => return self.mul_high(a, b, op == Op::SMulHigh),
            Op::UDiv | Op::URem => return self.divide_pairs(a, b, op == Op::URem),
            Op::SDiv | Op::SRem => {
                let (dividend, divisor) = (self.times_sign(a, a.high), self.times_sign(b, b.high));
                let sign = if op == Op::SRem { a.high } else { self.xor(a.high, b.high) };
                let magnitude = self.divide_pairs(dividend, divisor, op == Op::SRem);
                return self.times_sign(magnitude, sign);
            }
            Op::UMin | Op::UMax => Op::ULt,
            Op::SMin | Op::SMax => Op::SLt,
            _ => return self.each(op, a, b),
        };
        let is_less = self.compare_pairs(test, a, b);
        let (if_less, otherwise) = if matches!(op, Op::UMin | Op::SMin) { (a, b) } else { (b, a) };
        // The high dword need not wait for the comparison.
        Pair { low: self.select(is_less, if_less.low, otherwise.low), high: self.binary(op, a.high, b.high) }
    }
}
