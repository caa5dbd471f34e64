//! The chip's arithmetic, as pure functions.
//!
//! Denormals are flushed on the way in and out, and every NaN is the same one. The accuracy of the transcendentals is
//! not documented, so here they are as near to exact as a float can be.

use std::f64::consts::TAU;

use shaderkiln::internal::float;
use shaderkiln::ir::Type;

/// What a float is to the chip: a denormal is a zero of the same sign.
pub fn flush(value: f32) -> f32 {
    match value.classify() {
        std::num::FpCategory::Subnormal => 0f32.copysign(value),
        std::num::FpCategory::Nan => f32::from_bits(0x7FC0_0000),
        _ => value,
    }
}

fn rounded(value: f32, exact: impl FnOnce(f64) -> f64) -> f32 {
    flush(exact(flush(value).into()) as f32)
}

/// ADD.
pub fn add(a: f32, b: f32) -> f32 {
    flush(flush(a) + flush(b))
}

/// MUL_IEEE.
pub fn mul(a: f32, b: f32) -> f32 {
    flush(flush(a) * flush(b))
}

/// MUL: zero times anything is zero.
pub fn mul_legacy(a: f32, b: f32) -> f32 {
    if flush(a) == 0.0 || flush(b) == 0.0 { 0.0 } else { mul(a, b) }
}

/// MULADD_IEEE, which rounds twice.
pub fn mul_add(a: f32, b: f32, c: f32) -> f32 {
    add(mul(a, b), c)
}

/// FMA, which rounds once.
pub fn fma(a: f32, b: f32, c: f32) -> f32 {
    flush(libm::fmaf(flush(a), flush(b), flush(c)))
}

/// MAX_DX10: a NaN loses, and so does -0 to +0.
pub fn max(a: f32, b: f32) -> f32 {
    let (a, b) = (flush(a), flush(b));
    if a.is_nan() || !b.is_nan() && a.total_cmp(&b).is_lt() { b } else { a }
}

/// MIN_DX10: a NaN loses, and so does +0 to -0.
pub fn min(a: f32, b: f32) -> f32 {
    flush(-max(-a, -b))
}

/// The CLAMP modifier, with DX10_CLAMP set: a NaN becomes zero.
pub fn saturate(value: f32) -> f32 {
    min(max(value, 0.0), 1.0)
}

/// FLOOR.
pub fn floor(value: f32) -> f32 {
    rounded(value, libm::floor)
}

/// CEIL.
pub fn ceil(value: f32) -> f32 {
    rounded(value, libm::ceil)
}

/// TRUNC.
pub fn trunc(value: f32) -> f32 {
    rounded(value, libm::trunc)
}

/// RNDNE.
pub fn round_even(value: f32) -> f32 {
    rounded(value, libm::rint)
}

/// FRACT.
pub fn fract(value: f32) -> f32 {
    add(value, -floor(value))
}

/// RECIP_IEEE.
pub fn recip(value: f32) -> f32 {
    flush(1.0 / flush(value))
}

/// A division: the code multiplies by the reciprocal, and takes the nearest whole number if that fits exactly.
pub fn divide(a: f32, b: f32) -> f32 {
    let near = mul(a, recip(b));
    if mul(round_even(near), b) == flush(a) { round_even(near) } else { near }
}

/// RECIPSQRT_IEEE.
pub fn rsq(value: f32) -> f32 {
    rounded(value, |value| 1.0 / libm::sqrt(value))
}

/// SQRT_IEEE.
pub fn sqrt(value: f32) -> f32 {
    rounded(value, libm::sqrt)
}

/// EXP_IEEE.
pub fn exp2(value: f32) -> f32 {
    rounded(value, libm::exp2)
}

/// LOG_IEEE.
pub fn log2(value: f32) -> f32 {
    rounded(value, libm::log2)
}

/// SIN from R700 on, whose angle is in turns.
pub fn sin_turns(turns: f32) -> f32 {
    rounded(turns, |turns| libm::sin(turns * TAU))
}

/// COS from R700 on.
pub fn cos_turns(turns: f32) -> f32 {
    rounded(turns, |turns| libm::cos(turns * TAU))
}

/// SIN on R600, whose angle is in radians.
pub fn sin_radians(radians: f32) -> f32 {
    rounded(radians, libm::sin)
}

/// COS on R600.
pub fn cos_radians(radians: f32) -> f32 {
    rounded(radians, libm::cos)
}

/// FLT_TO_INT. That it saturates, and makes a NaN zero, is our guess.
pub fn to_int(value: f32) -> i32 {
    value as i32
}

/// FLT_TO_UINT, with the same guess.
pub fn to_uint(value: f32) -> u32 {
    value as u32
}

/// FLT32_TO_FLT16.
pub fn to_half(value: f32) -> u16 {
    float::from_f64(Type::F16, flush(value).into()) as u16
}

/// FLT16_TO_FLT32.
pub fn from_half(bits: u16) -> f32 {
    flush(float::to_f64(Type::F16, bits.into()) as f32)
}

/// RECIP_UINT: 2^32 over the value, or the most that fits.
pub fn recip_uint(value: u32) -> u32 {
    (1u64 << 32).checked_div(value.into()).and_then(|quotient| quotient.try_into().ok()).unwrap_or(u32::MAX)
}

/// A varying at barycentric coordinates (i, j), the weights of the second and third vertices.
pub fn interpolate([first, second, third]: [f32; 3], [i, j]: [f32; 2]) -> f32 {
    mul_add(j, add(third, -first), mul_add(i, add(second, -first), first))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn denormals_are_zero_on_the_way_in_and_out() {
        let denormal = f32::MIN_POSITIVE / 2.0;
        assert_eq!(mul(denormal, 1e30).to_bits(), 0);
        assert_eq!(mul(-f32::MIN_POSITIVE, 0.5).to_bits(), (-0f32).to_bits());
        assert_eq!(recip(denormal), f32::INFINITY);
        assert_eq!(floor(-denormal), 0.0);
    }

    #[test]
    fn only_the_legacy_product_of_zero_and_infinity_is_zero() {
        assert_eq!(mul_legacy(0.0, f32::INFINITY), 0.0);
        assert!(mul(0.0, f32::INFINITY).is_nan());
    }

    #[test]
    fn a_nan_loses_to_a_number() {
        assert_eq!(
            [max(f32::NAN, -1.0), max(-1.0, f32::NAN), min(f32::NAN, 2.0), min(2.0, f32::NAN)],
            [-1.0, -1.0, 2.0, 2.0]
        );
        assert_eq!(saturate(f32::NAN).to_bits(), 0);
    }
}
