//! Float constants of any width, as `f64`. Nothing here depends on the host's NaNs or denormal mode.

use super::Type;

const HALF_SIGN: u16 = 0x8000;
const HALF_INFINITY: u16 = 0x7C00;
const HALF_NAN: u16 = 0x7E00;
const HALF_FRACTION_BITS: i32 = 10;
/// The exponent of the lowest bit of a denormal half.
const HALF_TINY: i32 = -24;

/// Exact.
#[inline]
pub fn to_f64(ty: Type, bits: u64) -> f64 {
    match ty {
        Type::F32 => f32::from_bits(bits as u32).into(),
        Type::F16 => from_half(bits as u16),
        _ => f64::from_bits(bits),
    }
}

/// Rounds to nearest, ties to even.
#[inline]
pub fn from_f64(ty: Type, value: f64) -> u64 {
    match ty {
        Type::F32 => (value as f32).to_bits().into(),
        Type::F16 => to_half(value).into(),
        _ => value.to_bits(),
    }
}

pub(crate) const fn sign_bit(ty: Type) -> u64 {
    ty.mask() ^ ty.mask() >> 1
}

/// The bits of the least positive number that is not a denormal.
pub const fn least_normal(ty: Type) -> u64 {
    match ty {
        Type::F16 => 1 << HALF_FRACTION_BITS,
        Type::F32 => f32::MIN_POSITIVE.to_bits() as u64,
        _ => f64::MIN_POSITIVE.to_bits(),
    }
}

/// Whether every host and chip reads these bits alike: they are neither a NaN nor a denormal.
pub(crate) fn is_plain(ty: Type, bits: u64) -> bool {
    let (least_normal, infinity) = (least_normal(ty), sign_bit(ty).wrapping_sub(least_normal(ty)));
    let magnitude = bits & !sign_bit(ty);
    magnitude == 0 || (least_normal..=infinity).contains(&magnitude)
}

/// The same, for an f32.
#[cfg_attr(not(small), inline(always))]
pub(crate) fn is_plain_single(bits: u32) -> bool {
    const LEAST: u32 = f32::MIN_POSITIVE.to_bits() << 1;
    (bits << 1 == 0) | ((bits << 1).wrapping_sub(LEAST) <= (f32::INFINITY.to_bits() << 1) - LEAST)
}

pub(crate) fn is_power_of_two(ty: Type, bits: u64) -> bool {
    bits & (least_normal(ty) - 1) == 0 && to_f64(ty, bits).is_normal()
}

fn from_half(bits: u16) -> f64 {
    let (exponent, fraction) = (i32::from(bits >> HALF_FRACTION_BITS & 31), bits & 0x3FF);
    let magnitude = match exponent {
        31 if fraction == 0 => f64::INFINITY,
        31 => f64::NAN,
        0 => libm::scalbn(fraction.into(), HALF_TINY),
        _ => libm::scalbn((fraction | 0x400).into(), HALF_TINY + exponent - 1),
    };
    if bits & HALF_SIGN == 0 { magnitude } else { -magnitude }
}

fn to_half(value: f64) -> u16 {
    let sign = if value.is_sign_negative() { HALF_SIGN } else { 0 };
    if value.is_nan() {
        return HALF_NAN;
    } else if value.abs() >= 65520.0 {
        return sign | HALF_INFINITY;
    }
    let exponent = (value.abs().to_bits() >> 52) as i32 - 1023;
    let unit = (exponent - HALF_FRACTION_BITS).max(HALF_TINY);
    // The leading bit of `units` carries into the exponent field.
    let units = libm::rint(libm::scalbn(value.abs(), -unit)) as u16;
    sign | ((((unit - HALF_TINY) as u16) << HALF_FRACTION_BITS) + units)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_half_survives_the_round_trip() {
        for bits in (0..=u16::MAX).filter(|bits| bits & !HALF_SIGN <= HALF_INFINITY) {
            assert_eq!(to_half(from_half(bits)), bits);
        }
        assert_eq!(
            [1.0, 65519.9, 1.0 + 1.0 / 2048.0, 1.0 + 3.0 / 2048.0].map(to_half),
            [0x3C00, 0x7BFF, 0x3C00, 0x3C02]
        );
    }
}
