//! The value of a scalar operation on constants.
//!
//! It declines wherever a chip or a host might answer otherwise: NaNs, denormals, unspecified results, and inexact
//! functions without permission. So folding never changes a strict result, and never depends on the host.

use crate::arithmetic;
use crate::bounded::Bounded;
use crate::ir::float::{from_f64, is_plain, is_plain_single, least_normal, sign_bit, to_f64};
use crate::ir::{FastMath, Op, Record, Shape, Type};

/// `from` is the type of the first operand; `a` and `b` are the operands' bits.
#[inline(never)]
pub(crate) fn evaluate(record: &Record, from: Type, a: u64, b: u64) -> Option<u64> {
    let is_usual = !cfg!(small) && from == Type::F32 && matches!(record.op(), Op::FAdd | Op::FSub | Op::FMul);
    if is_usual && is_plain_single(a as u32) & is_plain_single(b as u32) {
        let (a, b) = (f32::from_bits(a as u32), f32::from_bits(b as u32));
        let result = [a + b, a - b, a * b][Bounded(record.op() as u8 - Op::FAdd as u8)];
        // Anything near a denormal is left to the general way.
        if result.abs() > f32::MIN_POSITIVE {
            return Some(result.to_bits().into());
        }
    }
    evaluate_any(record, from, a, b)
}

#[inline(never)]
fn evaluate_any(record: &Record, from: Type, a: u64, b: u64) -> Option<u64> {
    let (op, to) = (record.op(), record.ty());
    let bits = match op {
        Op::FNeg => a ^ sign_bit(to),
        Op::FAbs => a & !sign_bit(to),
        Op::Bitcast | Op::Low32 | Op::UConvert => a,
        Op::SConvert => from.signed(a) as u64,
        Op::High32 => a >> 32,
        Op::Pack64 => a | b << 32,
        Op::UnpackHalf => convert(Type::F16, a & Type::F16.mask(), to)?,
        Op::PackHalf => convert(from, a, Type::F16)?,
        Op::QuantizeHalf if to_f64(from, a).abs() < to_f64(Type::F16, least_normal(Type::F16)) => a & sign_bit(to),
        Op::QuantizeHalf => convert(Type::F16, convert(from, a, Type::F16)?, to)?,
        Op::FConvert => convert(from, a, to)?,
        Op::SToF if to == Type::F32 => (from.signed(a) as f32).to_bits().into(),
        Op::UToF if to == Type::F32 => (a as f32).to_bits().into(),
        Op::SToF => from_f64(to, from.signed(a) as f64),
        Op::UToF => from_f64(to, a as f64),
        _ if !from.is_float() => integer(op, from, a, b)?,
        _ if !is_plain(from, a) || !is_plain(from, b) => return None,
        _ => match op.shape() {
            Shape::FloatCompare => compare(op, to_f64(from, a), to_f64(from, b)).into(),
            Shape::FloatToInt => truncate(op, to_f64(from, a), to)?,
            _ => plain(to, float(op, record.math(), to_f64(from, a), to_f64(from, b))?)?,
        },
    };
    Some(bits & to.mask())
}

fn plain(ty: Type, value: f64) -> Option<u64> {
    let bits = from_f64(ty, value);
    // A zero from something that was not one may be a denormal that the host flushed.
    (is_plain(ty, bits) && (value == 0.0 || bits & !sign_bit(ty) != 0)).then_some(bits)
}

fn convert(from: Type, bits: u64, to: Type) -> Option<u64> {
    if is_plain(from, bits) { plain(to, to_f64(from, bits)) } else { None }
}

fn truncate(op: Op, value: f64, to: Type) -> Option<u64> {
    let half_range = sign_bit(to) as f64;
    match op {
        Op::FToS => (value >= -half_range && value < half_range).then_some(value as i64 as u64),
        _ => (value > -1.0 && value < 2.0 * half_range).then_some(value as u64),
    }
}

fn compare(op: Op, a: f64, b: f64) -> bool {
    match op {
        Op::FEq => a == b,
        Op::FNe => a != b,
        Op::FLt => a < b,
        _ => a <= b,
    }
}

/// Rounding twice is harmless for the exact operations: an `f64` has more than twice the bits of the narrower types.
fn float(op: Op, math: FastMath, a: f64, b: f64) -> Option<f64> {
    Some(match op {
        Op::FAdd => a + b,
        Op::FSub => a - b,
        Op::FMulLegacy if a == 0.0 || b == 0.0 => 0.0,
        Op::FMul | Op::FMulLegacy => a * b,
        Op::FMin if a == b => f64::from_bits(a.to_bits() | b.to_bits()),
        Op::FMax if a == b => f64::from_bits(a.to_bits() & b.to_bits()),
        Op::FMin => a.min(b),
        Op::FMax => a.max(b),
        Op::Saturate if a > 0.0 => a.min(1.0),
        Op::Saturate => 0.0,
        Op::Floor => libm::floor(a),
        Op::Ceil => libm::ceil(a),
        Op::Trunc => libm::trunc(a),
        Op::RoundEven => libm::rint(a),
        _ if !math.contains(FastMath::APPROXIMATE) => return None,
        Op::Fract => a - libm::floor(a),
        Op::FDiv => a / b,
        Op::Rcp => 1.0 / a,
        Op::Sqrt => arithmetic::sqrt(a),
        Op::Rsqrt => 1.0 / arithmetic::sqrt(a),
        // SPIR-V has these for 16 and 32 bits only.
        Op::Exp2 => libm::exp2f(a as f32).into(),
        Op::Log2 => libm::log2f(a as f32).into(),
        Op::Sin => sine_of_turns(a / core::f64::consts::TAU)?,
        Op::Cos => sine_of_turns(a / core::f64::consts::TAU + 0.25)?,
        _ => return None,
    })
}

/// A Taylor series, good to 1e-11: `libm`'s sine links an argument reduction that has panics and 5 KiB of code.
fn sine_of_turns(turns: f64) -> Option<f64> {
    let half_turns = libm::rint(2.0 * turns);
    let x = (2.0 * turns - half_turns) * core::f64::consts::PI;
    let sine = x * (1..=7).rev().fold(1.0, |rest, n| 1.0 - x * x * rest / f64::from(2 * n * (2 * n + 1)));
    (turns.abs() < 1e6).then_some(if half_turns as i32 & 1 == 0 { sine } else { -sine })
}

fn integer(op: Op, ty: Type, a: u64, b: u64) -> Option<u64> {
    let (signed_a, signed_b, width) = (ty.signed(a), ty.signed(b), ty.bits());
    Some(match op {
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul | Op::Index => a.wrapping_mul(b),
        Op::UMulHigh => ((u128::from(a) * u128::from(b)) >> width) as u64,
        Op::SMulHigh => ((i128::from(signed_a) * i128::from(signed_b)) >> width) as u64,
        Op::UDiv | Op::URem => arithmetic::divide(a, b)?[usize::from(op == Op::URem)],
        Op::SDiv | Op::SRem => arithmetic::divide_signed(signed_a, signed_b)?[usize::from(op == Op::SRem)],
        Op::UMin => a.min(b),
        Op::UMax => a.max(b),
        Op::SMin => signed_a.min(signed_b) as u64,
        Op::SMax => signed_a.max(signed_b) as u64,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Not => !a,
        Op::Shl | Op::UShr | Op::SShr if b >= width.into() => return None,
        Op::Shl => a << b,
        Op::UShr => a >> b,
        Op::SShr => (signed_a >> b) as u64,
        Op::BitCount => a.count_ones().into(),
        Op::BitReverse => (a as u32).reverse_bits().into(),
        Op::FindLsb | Op::FindMsb if a == 0 => u64::MAX,
        Op::FindLsb => a.trailing_zeros().into(),
        Op::FindMsb => a.checked_ilog2()?.into(),
        Op::IEq => (a == b).into(),
        Op::INe => (a != b).into(),
        Op::ULt => (a < b).into(),
        Op::ULe => (a <= b).into(),
        Op::SLt => (signed_a < signed_b).into(),
        Op::SLe => (signed_a <= signed_b).into(),
        _ => return None,
    })
}
