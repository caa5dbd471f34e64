//! What each one-slot ALU operation computes.

use std::f32::consts::PI;

use shaderkiln::internal::decode::Alu;
use shaderkiln::internal::isa::{AluFlags, AluOp, omod};
use shaderkiln::r600::registers::resources;
use shaderkiln::r600::{Generation, Registers};

use super::value::all;
use super::{Cause, Poison, Value};
use crate::chip_math as math;

fn float(bits: u32) -> f32 {
    math::flush(f32::from_bits(bits))
}

/// A legacy product with zero is zero, whatever the other factor holds.
pub(super) fn product(legacy: bool, a: Value, b: Value) -> Result<f32, Poison> {
    if legacy && [a, b].iter().any(|factor| factor.is_ok_and(|bits| float(bits) == 0.0)) {
        return Ok(0.0);
    }
    Ok(math::mul(float(a?), float(b?)))
}

/// Applies OMOD and CLAMP. A double has had them already, as a whole.
pub(super) fn modify_result(alu: &Alu, result: Value, registers: &Registers) -> Value {
    let mut bits = result?;
    if alu.op.has(AluFlags::DOUBLE) {
        return Ok(bits);
    }
    if alu.output_scale() != omod::OFF {
        bits = math::mul(float(bits), [1.0, 2.0, 4.0, 0.5][alu.output_scale() as usize]).to_bits();
    }
    if alu.clamps() && (!float(bits).is_nan() || resources::DX10_CLAMP.is_set(registers.resources)) {
        bits = math::saturate(float(bits)).to_bits();
    }
    Ok(bits)
}

/// The result of `op`, or none if it is not simulated. Operands that it lacks are zero.
pub(super) fn evaluate(op: AluOp, operands: [Value; 3], generation: Generation) -> Option<Value> {
    if let Some(result) = evaluate_lazily(op, operands) {
        return Some(result);
    }
    let [a, b, c] = match all(operands) {
        Ok(defined) => defined,
        Err(poison) => return Some(Err(poison)),
    };
    if !is_in_range(op, float(a), generation) {
        return Some(Cause::Operand.poison());
    }
    let result = if let Some(holds) = test(op, a, b) {
        truth(op, holds)
    } else if op.has(AluFlags::FLOAT_IN) {
        of_floats(op, [a, b, c].map(float), generation)?
    } else {
        of_integers(op, a, b, c)?
    };
    Some(Ok(result))
}

/// The operations that move bits untouched, or whose result need not depend on every operand.
fn evaluate_lazily(op: AluOp, [a, b, c]: [Value; 3]) -> Option<Value> {
    use AluOp::*;
    let select =
        |holds: fn(u32) -> bool| if b == c { b } else { a.and_then(|tested| if holds(tested) { b } else { c }) };
    let multiply_add = |legacy, scale| Ok(math::mul(math::add(product(legacy, a, b)?, float(c?)), scale).to_bits());
    Some(match op {
        Mov | MovaInt | MovaGprInt => a,
        Cnde => select(|bits| float(bits) == 0.0),
        Cndgt => select(|bits| float(bits) > 0.0),
        Cndge => select(|bits| float(bits) >= 0.0),
        CndeInt => select(|bits| bits == 0),
        CndgtInt => select(|bits| bits as i32 > 0),
        CndgeInt => select(|bits| bits as i32 >= 0),
        AndInt if a == Ok(0) || b == Ok(0) => Ok(0),
        OrInt if a == Ok(u32::MAX) || b == Ok(u32::MAX) => Ok(u32::MAX),
        Mul | MulIeee => product(op == Mul, a, b).map(f32::to_bits),
        Muladd | MuladdIeee => multiply_add(op == Muladd, 1.0),
        MuladdM2 | MuladdIeeeM2 => multiply_add(op == MuladdM2, 2.0),
        MuladdM4 | MuladdIeeeM4 => multiply_add(op == MuladdM4, 4.0),
        MuladdD2 | MuladdIeeeD2 => multiply_add(op == MuladdD2, 0.5),
        _ => return None,
    })
}

/// Angles must be reduced, and on Evergreen a float must be whole before it is converted.
fn is_in_range(op: AluOp, value: f32, generation: Generation) -> bool {
    const ROUNDING_SLACK: f32 = 1.0001;
    let half_turn = if generation == Generation::R600 { PI } else { 0.5 };
    match op {
        _ if value.is_nan() => true,
        AluOp::Sin | AluOp::Cos => value.abs() <= half_turn * ROUNDING_SLACK,
        AluOp::FltToInt | AluOp::FltToUint => generation != Generation::Evergreen || math::trunc(value) == value,
        _ => true,
    }
}

/// Whether a comparison holds.
fn test(op: AluOp, a: u32, b: u32) -> Option<bool> {
    use AluOp::*;
    Some(match op {
        Sete | SeteDx10 | PredSete | Kille => float(a) == float(b),
        Setne | SetneDx10 | PredSetne | Killne => float(a) != float(b),
        Setgt | SetgtDx10 | PredSetgt | Killgt => float(a) > float(b),
        Setge | SetgeDx10 | PredSetge | Killge => float(a) >= float(b),
        SeteInt | PredSeteInt | KilleInt => a == b,
        SetneInt | PredSetneInt | KillneInt => a != b,
        SetgtInt | PredSetgtInt | KillgtInt => a as i32 > b as i32,
        SetgeInt | PredSetgeInt | KillgeInt => a as i32 >= b as i32,
        SetgtUint | PredSetgtUint | KillgtUint => a > b,
        SetgeUint | PredSetgeUint | KillgeUint => a >= b,
        _ => return None,
    })
}

fn truth(op: AluOp, holds: bool) -> u32 {
    if op.has(AluFlags::PRED) {
        f32::from(!holds).to_bits()
    } else if op.has(AluFlags::FLOAT_OUT | AluFlags::KILL) {
        f32::from(holds).to_bits()
    } else {
        u32::from(holds).wrapping_neg()
    }
}

fn of_floats(op: AluOp, [a, b, c]: [f32; 3], generation: Generation) -> Option<u32> {
    use AluOp::*;
    let instead_of_infinity =
        |value: f32, stand_in: f32| if value.is_infinite() { stand_in.copysign(value) } else { value };
    let result = match op {
        FltToInt | FltToIntTrunc => return Some(math::to_int(a) as u32),
        FltToIntFloor | MovaFloor => return Some(math::to_int(math::floor(a)) as u32),
        Mova => return Some(math::to_int(math::floor(a + 0.5)) as u32),
        FltToUint => return Some(math::to_uint(a)),
        Flt32ToFlt16 => return Some(math::to_half(a).into()),
        Add => math::add(a, b),
        Fma => math::fma(a, b, c),
        Max if a >= b => a,
        Min if a < b => a,
        Max | Min => b,
        MaxDx10 => math::max(a, b),
        MinDx10 => math::min(a, b),
        Fract => math::fract(a),
        Trunc => math::trunc(a),
        Ceil => math::ceil(a),
        Rndne => math::round_even(a),
        Floor => math::floor(a),
        ExpIeee => math::exp2(a),
        LogIeee => math::log2(a),
        LogClamped => instead_of_infinity(math::log2(a), f32::MAX),
        RecipIeee => math::recip(a),
        RecipClamped => instead_of_infinity(math::recip(a), f32::MAX),
        RecipFf => instead_of_infinity(math::recip(a), 0.0),
        RecipsqrtIeee => math::rsq(a),
        RecipsqrtClamped => instead_of_infinity(math::rsq(a), f32::MAX),
        RecipsqrtFf => instead_of_infinity(math::rsq(a), 0.0),
        SqrtIeee => math::sqrt(a),
        Sin if generation == Generation::R600 => math::sin_radians(a),
        Cos if generation == Generation::R600 => math::cos_radians(a),
        Sin => math::sin_turns(a),
        Cos => math::cos_turns(a),
        _ => return None,
    };
    Some(result.to_bits())
}

/// Shift counts, offsets and widths use their low five bits.
fn of_integers(op: AluOp, a: u32, b: u32, c: u32) -> Option<u32> {
    use AluOp::*;
    let (signed_a, signed_b) = (a as i32, b as i32);
    let unsigned_24 = || u64::from(a << 8 >> 8) * u64::from(b << 8 >> 8);
    let signed_24 = || i64::from(signed_a << 8 >> 8) * i64::from(signed_b << 8 >> 8);
    let found = |count: u32| if count == u32::BITS { u32::MAX } else { count };
    let byte = |index: usize| f32::from(a.to_le_bytes()[index]).to_bits();
    let joined = u64::from(a) << u32::BITS | u64::from(b);
    // A field that reaches past the top bit is cut short there.
    let width = (c % u32::BITS).min(u32::BITS - b % u32::BITS);
    let field_at_top = a.wrapping_shr(b).wrapping_shl(u32::BITS - width);
    Some(match op {
        AndInt => a & b,
        OrInt => a | b,
        XorInt => a ^ b,
        NotInt => !a,
        AddInt => a.wrapping_add(b),
        SubInt => a.wrapping_sub(b),
        AddcUint => a.overflowing_add(b).1.into(),
        SubbUint => (a < b).into(),
        MaxInt => signed_a.max(signed_b) as u32,
        MinInt => signed_a.min(signed_b) as u32,
        MaxUint => a.max(b),
        MinUint => a.min(b),
        AshrInt => signed_a.wrapping_shr(b) as u32,
        LshrInt => a.wrapping_shr(b),
        LshlInt => a.wrapping_shl(b),
        MulloInt | MulloUint => a.wrapping_mul(b),
        MulhiInt => ((i64::from(signed_a) * i64::from(signed_b)) >> u32::BITS) as u32,
        MulhiUint => ((u64::from(a) * u64::from(b)) >> u32::BITS) as u32,
        MulUint24 | MuladdUint24 => (unsigned_24() as u32).wrapping_add(c),
        MulhiUint24 => (unsigned_24() >> u32::BITS) as u32,
        MulInt24 | MuladdInt24 => (signed_24() as u32).wrapping_add(c),
        MulhiInt24 => (signed_24() >> u32::BITS) as u32,
        RecipUint => math::recip_uint(a),
        IntToFlt => (signed_a as f32).to_bits(),
        UintToFlt => (a as f32).to_bits(),
        Flt16ToFlt32 => math::from_half(a as u16).to_bits(),
        Ubyte0Flt => byte(0),
        Ubyte1Flt => byte(1),
        Ubyte2Flt => byte(2),
        Ubyte3Flt => byte(3),
        BfrevInt => a.reverse_bits(),
        BcntInt => a.count_ones(),
        FfbhUint => found(a.leading_zeros()),
        FfbhInt => found(a.leading_zeros().max(a.leading_ones())),
        FfblInt => found(a.trailing_zeros()),
        BfmInt => (1u32.wrapping_shl(a) - 1).wrapping_shl(b),
        BfiInt => a & b | !a & c,
        BfeUint | BfeInt if width == 0 => 0,
        BfeUint => field_at_top >> (u32::BITS - width),
        BfeInt => (field_at_top as i32 >> (u32::BITS - width)) as u32,
        BitAlignInt => (joined >> (c % u32::BITS)) as u32,
        ByteAlignInt => (joined >> (c % 4 * u8::BITS)) as u32,
        _ => return None,
    })
}
