//! The single-float operations whose result on an R600-family chip is not IEEE's.

use std::f32::consts::{PI, TAU};
use std::num::FpCategory;

use shaderkiln::internal::{OpTable, Shape};
use shaderkiln::ir::Op;
use shaderkiln::r600::Generation;

use super::{Scalar, arithmetic};
use crate::chip_math as math;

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
        Op::FMul => math::mul(a, b),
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
