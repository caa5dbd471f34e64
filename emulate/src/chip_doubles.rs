//! The chip's arithmetic on doubles, as pure functions. As in [`chip_math`](crate::chip_math), denormals are flushed on
//! the way in and out, and every NaN is the same one.

use std::num::FpCategory;

/// What a double is to the chip: a denormal is a zero of the same sign.
pub fn flush(value: f64) -> f64 {
    match value.classify() {
        FpCategory::Subnormal => 0f64.copysign(value),
        FpCategory::Nan => f64::from_bits(0x7FF8 << 48),
        _ => value,
    }
}

/// MAX_64: a NaN loses, and so does -0 to +0.
pub fn max(a: f64, b: f64) -> f64 {
    let (a, b) = (flush(a), flush(b));
    if a.is_nan() || !b.is_nan() && a.total_cmp(&b).is_lt() { b } else { a }
}

/// MIN_64: a NaN loses, and so does +0 to -0.
pub fn min(a: f64, b: f64) -> f64 {
    flush(-max(-a, -b))
}

/// What RECIP_64, RECIPSQRT_64 and SQRT_64 make of their exact result. No source gives their accuracy, so this is the
/// least that they can have: only the high dword is right. Code that needs more must refine it.
pub fn estimate(exact: f64) -> f64 {
    f64::from_bits(flush(exact).to_bits() >> u32::BITS << u32::BITS)
}
