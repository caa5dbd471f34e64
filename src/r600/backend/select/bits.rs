//! Bit counts and half floats. Evergreen has instructions for them; earlier chips get sequences.

use super::Selector;
use super::operand::SIGN;
use crate::r600::backend::source::Src;
use crate::r600::isa::AluOp::*;

/// For fields of 1, 2, 4, 8 and 16 bits, every other one.
const ALTERNATE_FIELDS: [(u32, u32); 5] =
    [(1, 0x5555_5555), (2, 0x3333_3333), (4, 0x0F0F_0F0F), (8, 0x00FF_00FF), (16, 0xFFFF)];

/// How many more fraction bits a float has than a half, and how much larger its exponent's bias is, in place.
const EXTRA_FRACTION: u32 = 13;
const EXTRA_BIAS: u32 = (127 - 15) << 23;
const HALF_SIGN: u32 = 0x8000;
const HALF_LEAST_NORMAL: u32 = 0x0400;
const HALF_INFINITY: u32 = 0x7C00;
const HALF_NAN: u32 = 0x7E00;

impl Selector<'_, '_> {
    /// The even fields of `a`, and the odd ones moved down to them.
    fn split_fields(&mut self, a: Src, (width, mask): (u32, u32)) -> (Src, Src) {
        let shifted = self.int2_with(LshrInt, a, width);
        (self.int2_with(AndInt, a, mask), self.int2_with(AndInt, shifted, mask))
    }

    pub(super) fn bit_count(&mut self, a: Src) -> Src {
        if BcntInt.exists(self.generation) {
            return self.op1(BcntInt, a);
        }
        ALTERNATE_FIELDS.into_iter().fold(a, |counts, fields| {
            let (even, odd) = self.split_fields(counts, fields);
            self.int2(AddInt, even, odd)
        })
    }

    pub(super) fn bit_reverse(&mut self, a: Src) -> Src {
        if BfrevInt.exists(self.generation) {
            return self.op1(BfrevInt, a);
        }
        ALTERNATE_FIELDS.into_iter().fold(a, |bits, fields| {
            let (even, odd) = self.split_fields(bits, fields);
            let raised = self.int2_with(LshlInt, even, fields.0);
            self.int2(OrInt, raised, odd)
        })
    }

    pub(super) fn find_lsb(&mut self, a: Src) -> Src {
        if FfblInt.exists(self.generation) {
            return self.op1(FfblInt, a);
        }
        let negated = self.int2(SubInt, Src::ZERO, a);
        let lowest = self.int2(AndInt, a, negated);
        self.place_of_top_bit(lowest)
    }

    pub(super) fn find_msb(&mut self, a: Src) -> Src {
        if FfbhUint.exists(self.generation) {
            let (from_the_top, top) = (self.op1(FfbhUint, a), self.int(31));
            let place = self.int2(SubInt, top, from_the_top);
            return self.pick(a, place, Src::MINUS_ONE_INT);
        }
        // With the bit below the top one clear, the conversion cannot round up to the next power of two.
        let below = self.int2_with(LshrInt, a, 1);
        let others = self.op1(NotInt, below);
        let sparse = self.int2(AndInt, a, others);
        self.place_of_top_bit(sparse)
    }

    /// The exponent of `a` as a float, or -1 for zero.
    fn place_of_top_bit(&mut self, a: Src) -> Src {
        let as_float = self.op1(UintToFlt, a);
        let biased = self.int2_with(LshrInt, as_float, f32::MANTISSA_DIGITS - 1);
        let place = self.int2_with(SubInt, biased, 127);
        self.int2(MaxInt, place, Src::MINUS_ONE_INT)
    }

    pub(super) fn pack_half(&mut self, a: Src) -> Src {
        if Flt32ToFlt16.exists(self.generation) {
            return self.op1(Flt32ToFlt16, a);
        }
        let magnitude = self.int2_with(AndInt, a, !SIGN);
        // Adding a half lines a denormal's bits up at the bottom, rounded.
        let aligned = self.op2(Add, magnitude, Src::HALF);
        let denormal = self.int2(SubInt, aligned, Src::HALF);
        let kept = self.int2_with(LshrInt, magnitude, EXTRA_FRACTION);
        let odd = self.int2_with(AndInt, kept, 1);
        let rebiased = self.int2_with(SubInt, magnitude, EXTRA_BIAS - ((1 << (EXTRA_FRACTION - 1)) - 1));
        let rounded = self.int2(AddInt, rebiased, odd);
        let normal = self.int2_with(LshrInt, rounded, EXTRA_FRACTION);
        let normal = self.int2_with(MinUint, normal, HALF_INFINITY);
        let is_normal = self.int2_with(SetgeUint, magnitude, EXTRA_BIAS + (HALF_LEAST_NORMAL << EXTRA_FRACTION));
        let number = self.pick(is_normal, normal, denormal);
        let high = self.int2_with(LshrInt, a, 16);
        let sign = self.int2_with(AndInt, high, HALF_SIGN);
        let signed = self.int2(OrInt, number, sign);
        let (is_nan, nan) = (self.int2_with(SetgtUint, magnitude, f32::INFINITY.to_bits()), self.int(HALF_NAN));
        self.pick(is_nan, nan, signed)
    }

    /// It rounds the bits itself, since the chip's conversion need not give an infinity for what is too large.
    pub(super) fn quantize_half(&mut self, a: Src) -> Src {
        let magnitude = self.int2_with(AndInt, a, !SIGN);
        let kept = self.int2_with(LshrInt, magnitude, EXTRA_FRACTION);
        let odd = self.int2_with(AndInt, kept, 1);
        let raised = self.int2_with(AddInt, magnitude, (1 << (EXTRA_FRACTION - 1)) - 1);
        let raised = self.int2(AddInt, raised, odd);
        let rounded = self.int2_with(AndInt, raised, u32::MAX << EXTRA_FRACTION);
        let is_normal = self.int2_with(SetgeUint, magnitude, EXTRA_BIAS + (HALF_LEAST_NORMAL << EXTRA_FRACTION));
        let finite = self.int2(AndInt, rounded, is_normal);
        let overflows = self.int2_with(SetgeUint, rounded, EXTRA_BIAS + (HALF_INFINITY << EXTRA_FRACTION));
        let infinity_or_nan = self.int2_with(MaxUint, magnitude, f32::INFINITY.to_bits());
        let (number, sign) = (self.pick(overflows, infinity_or_nan, finite), self.int2_with(AndInt, a, SIGN));
        self.int2(OrInt, number, sign)
    }

    pub(super) fn unpack_half(&mut self, a: Src) -> Src {
        if Flt16ToFlt32.exists(self.generation) {
            return self.op1(Flt16ToFlt32, a);
        }
        let magnitude = self.int2_with(AndInt, a, HALF_SIGN - 1);
        let (units, unit) = (self.op1(UintToFlt, magnitude), self.float(1.0 / 16_777_216.0));
        let denormal = self.mul(units, unit);
        let is_special = self.int2_with(SetgeUint, magnitude, HALF_INFINITY);
        let (bias, twice) = (self.int(EXTRA_BIAS), self.int(2 * EXTRA_BIAS));
        let (bias, moved) = (self.pick(is_special, twice, bias), self.int2_with(LshlInt, magnitude, EXTRA_FRACTION));
        let (normal, is_normal) =
            (self.int2(AddInt, moved, bias), self.int2_with(SetgeUint, magnitude, HALF_LEAST_NORMAL));
        let number = self.pick(is_normal, normal, denormal);
        let high = self.int2_with(LshlInt, a, 16);
        let sign = self.int2_with(AndInt, high, SIGN);
        self.int2(OrInt, number, sign)
    }
}
