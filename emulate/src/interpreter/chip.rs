//! The float operations whose result on an R600-family chip is not IEEE's.

use std::f32::consts::{PI, TAU};
use std::num::FpCategory;

use shaderkiln::internal::float::{from_f64, least_normal, to_f64};
use shaderkiln::internal::{OpTable, Shape};
use shaderkiln::ir::{Op, Type};
use shaderkiln::r600::Generation;

use super::{Scalar, arithmetic};
use crate::{chip_doubles, chip_math as math};

/// Whether a float's bits are the same however the code moves it. A move may flush a denormal, or turn a NaN's sign.
pub(super) fn is_stable(value: f32) -> bool {
    !matches!(value.classify(), FpCategory::Nan | FpCategory::Subnormal)
}

/// Gives nothing where the chip does as IEEE says.
pub(super) fn apply(generation: Generation, op: Op, a: f32, b: f32) -> Option<Scalar> {
    let result = match op {
        Op::Bitcast => return Some(Scalar::defined(a.to_bits()).provided(is_stable(a))),
        Op::PackHalf => return Some(Scalar::defined(math::to_half(a)).provided(!a.is_nan())),
        _ if op.shape() == Shape::FloatCompare => {
            return Some(Scalar::defined(arithmetic::compare(op, math::flush(a).into(), math::flush(b).into())));
        }
        Op::FAdd => math::add(a, b),
        Op::FSub => math::add(a, -b),
        Op::FMulLegacy if math::flush(a) == 0.0 || math::flush(b) == 0.0 => 0.0,
        Op::FMul | Op::FMulLegacy => math::mul(a, b),
        Op::FDiv => math::divide(a, b),
        Op::FMin => math::min(a, b),
        Op::FMax => math::max(a, b),
        Op::Saturate => math::saturate(a),
        Op::Floor => math::floor(a),
        Op::Ceil => math::ceil(a),
        Op::Trunc => math::trunc(a),
        Op::RoundEven => math::round_even(a),
        Op::Fract => math::fract(a),
        Op::Rcp => math::recip(a),
        Op::Sqrt => math::sqrt(a),
        Op::Rsqrt => math::rsq(a),
        Op::Exp2 => math::exp2(a),
        Op::Log2 => math::log2(a),
        Op::Sin | Op::Cos => sine_or_cosine(generation, op, a),
        _ => return None,
    };
    Some(Scalar::defined(result.to_bits()))
}

/// A half float is worked on as a single, and then rounded.
pub(super) fn on_halves(generation: Generation, op: Op, a: u64, b: u64) -> Option<Scalar> {
    let [x, y] = [a, b].map(|bits| math::from_half(bits as u16));
    match op.shape() {
        _ if op == Op::Bitcast => Some(Scalar::defined(a).provided(!x.is_nan())),
        Shape::FloatUnary | Shape::FloatBinary => {
            apply(generation, op, x, y).map(|single| Scalar::defined(math::to_half(single.float())))
        }
        _ => None,
    }
}

/// An operation that takes or gives a double is IEEE's, with denormals flushed on the way in and out. No source says
/// whether a result is flushed before it is rounded, so one that may have been rounded up to the least normal is left open.
pub(super) fn on_doubles(op: Op, [from, to]: [Type; 2], a: u64, b: u64) -> Option<Scalar> {
    let flushed = |ty: Type, bits: u64| match ty {
        Type::F64 => chip_doubles::flush(f64::from_bits(bits)).to_bits(),
        Type::F32 => from_f64(ty, math::flush(to_f64(ty, bits) as f32).into()),
        _ => bits,
    };
    if op == Op::Bitcast {
        return Some(Scalar::defined(a).provided(from != Type::F64 || !f64::from_bits(a).is_nan()));
    } else if matches!(op, Op::FNeg | Op::FAbs) {
        return None;
    }
    let result = flushed(to, arithmetic::exact(op, from, to, flushed(from, a), flushed(from, b), false)?);
    let is_power_of_two = |bits: u64| bits.is_multiple_of(least_normal(Type::F64));
    let may_round = matches!(op, Op::FMul | Op::FDiv) || (op, to) == (Op::FConvert, Type::F32);
    let is_in_doubt = may_round && !(is_power_of_two(a) && is_power_of_two(b));
    Some(Scalar::defined(result).provided(!is_in_doubt || to_f64(to, result).abs() != to_f64(to, least_normal(to))))
}

/// The chip takes only half a turn either way: in radians on R600, and in turns after it.
fn sine_or_cosine(generation: Generation, op: Op, radians: f32) -> f32 {
    let shifted = math::fract(math::mul_add(radians, 1.0 / TAU, 0.5));
    match (generation, op) {
        (Generation::R600, Op::Sin) => math::sin_radians(math::mul_add(shifted, TAU, -PI)),
        (Generation::R600, _) => math::cos_radians(math::mul_add(shifted, TAU, -PI)),
        (_, Op::Sin) => math::sin_turns(math::add(shifted, -0.5)),
        _ => math::cos_turns(math::add(shifted, -0.5)),
    }
}
