//! Scalar operations of every width, written apart from the compiler's folding so that each checks the other.

use shaderkiln::internal::float::{from_f64, least_normal, to_f64};
use shaderkiln::internal::{OpTable, Shape};
use shaderkiln::ir::{Op, Type};

use super::mask;
use super::{Arithmetic, FloatControls, Scalar, chip};

/// Does `op` on an `a` of type `from`, and for a binary one on `b`, for a result of type `to`.
pub(super) fn apply(mode: Arithmetic, op: Op, [from, to]: [Type; 2], a: Scalar, b: Scalar) -> Scalar {
    let on_chip = match mode {
        Arithmetic::Chip(_) if [from, to].contains(&Type::F64) => chip::on_doubles(op, [from, to], a.bits, b.bits),
        Arithmetic::Chip(generation) if from == Type::F16 => chip::on_halves(generation, op, a.bits, b.bits),
        Arithmetic::Chip(generation) if from == Type::F32 => chip::apply(generation, op, a.float(), b.float()),
        _ => None,
    };
    let result = on_chip.or_else(|| match mode {
        Arithmetic::Controlled(controls) => controlled(controls, op, [from, to], [a.bits, b.bits]).map(Scalar::defined),
        _ => exact(op, from, to, a.bits, b.bits, false).map(Scalar::defined),
    });
    let is_specified = op.shape() != Shape::Shift || b.bits < from.bits().into();
    let result = result.unwrap_or(Scalar::UNSPECIFIED).provided(is_specified);
    Scalar { undefined: result.undefined | undefined_bits(op, from, a, b), ..result }.masked(mask(to))
}

fn controlled(controls: FloatControls, op: Op, [from, to]: [Type; 2], operands: [u64; 2]) -> Option<u64> {
    if op == Op::Bitcast {
        return Some(operands[0]);
    }
    let [a, b] = operands.map(|bits| controls.flushed(from, bits));
    let nearest = exact(op, from, to, a, b, controls.preserves(to))?;
    let operands = match op {
        Op::SToF => [signed(from, a) as f64, 0.0],
        Op::UToF => [a as f64, 0.0],
        _ if from.is_float() => [a, b].map(|bits| to_f64(from, bits)),
        _ => [0.0; 2],
    };
    Some(controls.flushed(to, controls.rounded(op, to, nearest, operands)))
}

/// The bits of a result that depend on undefined bits of its operands.
fn undefined_bits(op: Op, from: Type, a: Scalar, b: Scalar) -> u64 {
    let (open_a, open_b) = (a.undefined & mask(from), b.undefined);
    match op {
        _ if open_a | open_b == 0 => 0,
        Op::And => open_a & (open_b | b.bits) | open_b & a.bits,
        Op::Or => open_a & (open_b | !b.bits) | open_b & !a.bits,
        Op::Shl if open_b == 0 => open_a.unbounded_shl(b.bits as u32),
        Op::UShr if open_b == 0 => open_a.unbounded_shr(b.bits as u32),
        Op::Bitcast | Op::UConvert | Op::Low32 => open_a,
        Op::High32 => open_a >> 32,
        Op::Pack64 => open_b << 32 | open_a,
        _ => u64::MAX,
    }
}

pub(super) fn select(condition: Scalar, if_true: Scalar, if_false: Scalar) -> Scalar {
    if condition.bits != 0 { if_true } else { if_false }.provided(condition.is_defined() || if_true == if_false)
}

/// Gives nothing where the result is unspecified.
pub(super) fn exact(op: Op, from: Type, to: Type, a: u64, b: u64, keeps_denormals: bool) -> Option<u64> {
    let sign = 1 << (from.bits() - 1);
    Some(match op {
        Op::FNeg => a ^ sign,
        Op::FAbs => a & !sign,
        Op::Bitcast | Op::UConvert | Op::Low32 => a,
        Op::SConvert => signed(from, a) as u64,
        Op::High32 => a >> 32,
        Op::Pack64 => b << 32 | a,
        Op::PackHalf => rounded(Type::F16, to_f64(from, a)),
        Op::UnpackHalf => rounded(to, to_f64(Type::F16, a & 0xFFFF)),
        Op::QuantizeHalf if to_f64(from, a).abs() < to_f64(Type::F16, least_normal(Type::F16)) => a & sign,
        Op::QuantizeHalf => rounded(to, to_f64(Type::F16, rounded(Type::F16, to_f64(from, a)))),
        Op::FConvert => rounded(to, to_f64(from, a)),
        Op::SToF => to_float(to, signed(from, a)),
        Op::UToF => to_float(to, a.into()),
        Op::FToS | Op::FToU => to_integer(op, to, to_f64(from, a))?,
        _ if op.shape() == Shape::FloatCompare => compare(op, to_f64(from, a), to_f64(from, b)).into(),
        _ if matches!(op, Op::FMin | Op::FMax | Op::Saturate) || (from.is_float() && keeps_denormals) => {
            rounded(to, float(op, to_f64(from, a), to_f64(from, b))?)
        }
        _ if from.is_float() => flushed(to, rounded(to, float(op, to_f64(from, a), to_f64(from, b))?)),
        _ => integer(op, from, a, b)? as u64,
    })
}

/// Hosts differ in the NaNs that they make, so every NaN becomes the same one.
fn rounded(ty: Type, value: f64) -> u64 {
    match ty {
        Type::F32 if value.is_nan() => 0x7FC0_0000,
        Type::F64 if value.is_nan() => 0x7FF8 << 48,
        _ => from_f64(ty, value),
    }
}

/// A denormal single or double becomes a zero of its sign. Vulkan allows that, GPUs do it, and piglit expects it.
fn flushed(ty: Type, bits: u64) -> u64 {
    let is_denormal = match ty {
        Type::F32 => f32::from_bits(bits as u32).is_subnormal(),
        _ => ty == Type::F64 && f64::from_bits(bits).is_subnormal(),
    };
    if is_denormal { bits & 1 << (ty.bits() - 1) } else { bits }
}

fn signed(ty: Type, bits: u64) -> i128 {
    i128::from(bits) - (i128::from(bits >> (ty.bits() - 1)) << ty.bits())
}

fn to_float(ty: Type, value: i128) -> u64 {
    // Going by way of a double would round a large integer twice.
    rounded(ty, if ty == Type::F32 { (value as f32).into() } else { value as f64 })
}

fn to_integer(op: Op, ty: Type, value: f64) -> Option<u64> {
    let least = if op == Op::FToS { -(1i128 << (ty.bits() - 1)) } else { 0 };
    let whole = value as i128;
    (!value.is_nan() && (least..least + (1 << ty.bits())).contains(&whole)).then_some(whole as u64)
}

pub(super) fn compare(op: Op, a: f64, b: f64) -> bool {
    match op {
        Op::FEq => a == b,
        Op::FNe => a != b,
        Op::FLt => a < b,
        _ => a <= b,
    }
}

/// Narrower floats are computed as doubles. Rounding again does not change a sum, product, quotient or square root.
fn float(op: Op, a: f64, b: f64) -> Option<f64> {
    Some(match op {
        Op::FAdd => a + b,
        Op::FSub => a - b,
        Op::FMulLegacy if [a, b].iter().any(|factor| factor.abs() < f32::MIN_POSITIVE.into()) => 0.0,
        Op::FMul | Op::FMulLegacy => a * b,
        Op::FDiv => a / b,
        Op::FMin | Op::FMax if a.is_nan() => b,
        Op::FMin | Op::FMax if b.is_nan() => a,
        Op::FMin => std::cmp::min_by(a, b, f64::total_cmp),
        Op::FMax => std::cmp::max_by(a, b, f64::total_cmp),
        Op::Saturate if a > 0.0 => a.min(1.0),
        Op::Saturate => 0.0,
        Op::Floor => libm::floor(a),
        Op::Ceil => libm::ceil(a),
        Op::Trunc => libm::trunc(a),
        Op::RoundEven => libm::roundeven(a),
        Op::Fract => a - libm::floor(a),
        Op::Rcp => 1.0 / a,
        Op::Sqrt => libm::sqrt(a),
        Op::Rsqrt => 1.0 / libm::sqrt(a),
        Op::Exp2 => libm::exp2(a),
        Op::Log2 => libm::log2(a),
        Op::Sin => libm::sin(a),
        Op::Cos => libm::cos(a),
        _ => return None,
    })
}

/// Computes in 128 bits, where nothing overflows but the unsigned product; the caller cuts the result to its type.
fn integer(op: Op, ty: Type, a: u64, b: u64) -> Option<i128> {
    let (width, word) = (ty.bits(), a as u32);
    let is_signed =
        matches!(op, Op::SMulHigh | Op::SDiv | Op::SRem | Op::SMin | Op::SMax | Op::SShr | Op::SLt | Op::SLe);
    // GPUs take the low bits of a count, and the usual spelling of a rotation relies on that.
    let count = b as u32 % width;
    let [a, b] = [a, b].map(|bits| if is_signed { signed(ty, bits) } else { bits.into() });
    Some(match op {
        Op::IAdd => a + b,
        Op::ISub => a - b,
        Op::IMul | Op::Index => a.wrapping_mul(b),
        Op::UMulHigh | Op::SMulHigh => a.wrapping_mul(b) >> width,
        Op::UDiv | Op::SDiv => a.checked_div(b)?,
        Op::URem | Op::SRem => a.checked_rem(b)?,
        Op::UMin | Op::SMin => a.min(b),
        Op::UMax | Op::SMax => a.max(b),
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Not => !a,
        Op::Shl => a << count,
        Op::UShr | Op::SShr => a >> count,
        Op::BitCount => word.count_ones().into(),
        Op::BitReverse => word.reverse_bits().into(),
        Op::FindLsb => (0..32).find(|bit| word >> bit & 1 != 0).unwrap_or(-1),
        Op::FindMsb => (0..32).rfind(|bit| word >> bit & 1 != 0).unwrap_or(-1),
        Op::IEq => (a == b).into(),
        Op::INe => (a != b).into(),
        Op::ULt | Op::SLt => (a < b).into(),
        Op::ULe | Op::SLe => (a <= b).into(),
        _ => return None,
    })
}
