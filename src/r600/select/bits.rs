//! Bit counts and half floats. Evergreen has instructions for them; earlier chips get sequences.

use super::builder::{Builder, SIGN};
use crate::r600::isa::AluOp::*;
use crate::r600::mir::Src;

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

/// The even fields of `a`, and the odd ones moved down to them.
fn split_fields(mir: &mut Builder, a: Src, (width, mask): (u32, u32)) -> (Src, Src) {
    let shifted = mir.int2_with(LshrInt, a, width);
    (mir.int2_with(AndInt, a, mask), mir.int2_with(AndInt, shifted, mask))
}

pub(super) fn bit_count(mir: &mut Builder, a: Src) -> Src {
    if BcntInt.exists(mir.generation()) {
        return mir.op1(BcntInt, a);
    }
    ALTERNATE_FIELDS.into_iter().fold(a, |counts, fields| {
        let (even, odd) = split_fields(mir, counts, fields);
        mir.int2(AddInt, even, odd)
    })
}

pub(super) fn bit_reverse(mir: &mut Builder, a: Src) -> Src {
    if BfrevInt.exists(mir.generation()) {
        return mir.op1(BfrevInt, a);
    }
    ALTERNATE_FIELDS.into_iter().fold(a, |bits, fields| {
        let (even, odd) = split_fields(mir, bits, fields);
        let raised = mir.int2_with(LshlInt, even, fields.0);
        mir.int2(OrInt, raised, odd)
    })
}

pub(super) fn find_lsb(mir: &mut Builder, a: Src) -> Src {
    if FfblInt.exists(mir.generation()) {
        return mir.op1(FfblInt, a);
    }
    let negated = mir.int2(SubInt, Src::ZERO, a);
    let lowest = mir.int2(AndInt, a, negated);
    place_of_top_bit(mir, lowest)
}

pub(super) fn find_msb(mir: &mut Builder, a: Src) -> Src {
    if FfbhUint.exists(mir.generation()) {
        let (from_the_top, top) = (mir.op1(FfbhUint, a), mir.int(31));
        let place = mir.int2(SubInt, top, from_the_top);
        return mir.pick(a, place, Src::MINUS_ONE_INT);
    }
    // With the bit below the top one clear, the conversion cannot round up to the next power of two.
    let below = mir.int2_with(LshrInt, a, 1);
    let others = mir.op1(NotInt, below);
    let sparse = mir.int2(AndInt, a, others);
    place_of_top_bit(mir, sparse)
}

/// The exponent of `a` as a float, or -1 for zero.
fn place_of_top_bit(mir: &mut Builder, a: Src) -> Src {
    let as_float = mir.op1(UintToFlt, a);
    let biased = mir.int2_with(LshrInt, as_float, f32::MANTISSA_DIGITS - 1);
    let place = mir.int2_with(SubInt, biased, 127);
    mir.int2(MaxInt, place, Src::MINUS_ONE_INT)
}

pub(super) fn pack_half(mir: &mut Builder, a: Src) -> Src {
    if Flt32ToFlt16.exists(mir.generation()) {
        return mir.op1(Flt32ToFlt16, a);
    }
    let magnitude = mir.int2_with(AndInt, a, !SIGN);
    // Adding a half lines a denormal's bits up at the bottom, rounded.
    let aligned = mir.op2(Add, magnitude, Src::HALF);
    let denormal = mir.int2(SubInt, aligned, Src::HALF);
    let kept = mir.int2_with(LshrInt, magnitude, EXTRA_FRACTION);
    let odd = mir.int2_with(AndInt, kept, 1);
    let rebiased = mir.int2_with(SubInt, magnitude, EXTRA_BIAS - ((1 << (EXTRA_FRACTION - 1)) - 1));
    let rounded = mir.int2(AddInt, rebiased, odd);
    let normal = mir.int2_with(LshrInt, rounded, EXTRA_FRACTION);
    let normal = mir.int2_with(MinUint, normal, HALF_INFINITY);
    let is_normal = mir.int2_with(SetgeUint, magnitude, EXTRA_BIAS + (HALF_LEAST_NORMAL << EXTRA_FRACTION));
    let number = mir.pick(is_normal, normal, denormal);
    let high = mir.int2_with(LshrInt, a, 16);
    let sign = mir.int2_with(AndInt, high, HALF_SIGN);
    let signed = mir.int2(OrInt, number, sign);
    let (is_nan, nan) = (mir.int2_with(SetgtUint, magnitude, f32::INFINITY.to_bits()), mir.int(HALF_NAN));
    mir.pick(is_nan, nan, signed)
}

/// It rounds the bits itself, since the chip's conversion need not give an infinity for what is too large.
pub(super) fn quantize_half(mir: &mut Builder, a: Src) -> Src {
    let magnitude = mir.int2_with(AndInt, a, !SIGN);
    let kept = mir.int2_with(LshrInt, magnitude, EXTRA_FRACTION);
    let odd = mir.int2_with(AndInt, kept, 1);
    let raised = mir.int2_with(AddInt, magnitude, (1 << (EXTRA_FRACTION - 1)) - 1);
    let raised = mir.int2(AddInt, raised, odd);
    let rounded = mir.int2_with(AndInt, raised, u32::MAX << EXTRA_FRACTION);
    let is_normal = mir.int2_with(SetgeUint, magnitude, EXTRA_BIAS + (HALF_LEAST_NORMAL << EXTRA_FRACTION));
    let finite = mir.int2(AndInt, rounded, is_normal);
    let overflows = mir.int2_with(SetgeUint, rounded, EXTRA_BIAS + (HALF_INFINITY << EXTRA_FRACTION));
    let infinity_or_nan = mir.int2_with(MaxUint, magnitude, f32::INFINITY.to_bits());
    let (number, sign) = (mir.pick(overflows, infinity_or_nan, finite), mir.int2_with(AndInt, a, SIGN));
    mir.int2(OrInt, number, sign)
}

pub(super) fn unpack_half(mir: &mut Builder, a: Src) -> Src {
    if Flt16ToFlt32.exists(mir.generation()) {
        return mir.op1(Flt16ToFlt32, a);
    }
    let magnitude = mir.int2_with(AndInt, a, HALF_SIGN - 1);
    let (units, unit) = (mir.op1(UintToFlt, magnitude), mir.float(1.0 / 16_777_216.0));
    let denormal = mir.mul(units, unit);
    let is_special = mir.int2_with(SetgeUint, magnitude, HALF_INFINITY);
    let (bias, twice) = (mir.int(EXTRA_BIAS), mir.int(2 * EXTRA_BIAS));
    let (bias, moved) = (mir.pick(is_special, twice, bias), mir.int2_with(LshlInt, magnitude, EXTRA_FRACTION));
    let (normal, is_normal) = (mir.int2(AddInt, moved, bias), mir.int2_with(SetgeUint, magnitude, HALF_LEAST_NORMAL));
    let number = mir.pick(is_normal, normal, denormal);
    let high = mir.int2_with(LshlInt, a, 16);
    let sign = mir.int2_with(AndInt, high, SIGN);
    mir.int2(OrInt, number, sign)
}
