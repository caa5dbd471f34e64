//! Arithmetic that a microcontroller lacks. A build for size goes bit by bit: the runtime's routines take 1.7 KiB.

/// The quotient and the remainder.
#[inline]
pub(crate) fn divide(dividend: u64, divisor: u64) -> Option<[u64; 2]> {
    if cfg!(small) {
        return (divisor != 0).then(|| divide_by_bits(dividend, divisor));
    }
    Some([dividend.checked_div(divisor)?, dividend.checked_rem(divisor)?])
}

/// The same for signed numbers, as their bits. There is none where the quotient overflows.
#[inline]
pub(crate) fn divide_signed(dividend: i64, divisor: i64) -> Option<[u64; 2]> {
    let [quotient, remainder] = divide(dividend.unsigned_abs(), divisor.unsigned_abs())?;
    let signed = |size: u64, sign: i64| if sign < 0 { size.wrapping_neg() } else { size };
    ((dividend, divisor) != (i64::MIN, -1)).then(|| [signed(quotient, dividend ^ divisor), signed(remainder, dividend)])
}

fn divide_by_bits(mut bits: u64, divisor: u64) -> [u64; 2] {
    let mut remainder = 0;
    for _ in 0..u64::BITS {
        (remainder, bits) = (remainder << 1 | bits >> 63, bits << 1);
        if remainder >= divisor {
            (remainder, bits) = (remainder - divisor, bits | 1);
        }
    }
    [bits, remainder]
}

/// Correctly rounded.
#[inline]
pub(crate) fn sqrt(number: f64) -> f64 {
    if cfg!(small) { sqrt_by_bits(number) } else { libm::sqrt(number) }
}

fn sqrt_by_bits(number: f64) -> f64 {
    const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    const ONE: u64 = 1 << FRACTION_BITS;
    const BIAS: i32 = f64::MAX_EXP - 1;
    let bits = number.to_bits();
    if bits << 1 == 0 || bits >= f64::INFINITY.to_bits() {
        return if bits << 1 == 0 || bits == f64::INFINITY.to_bits() { number } else { f64::NAN };
    }
    let (mut exponent, mut rest) = ((bits >> FRACTION_BITS) as i32, bits % ONE);
    (exponent, rest) = if exponent == 0 { (1 - BIAS, rest) } else { (exponent - BIAS, rest | ONE) };
    while rest < ONE || exponent & 1 != 0 {
        (exponent, rest) = (exponent - 1, rest << 1);
    }
    // The root gets one bit more than it keeps. It is never just halfway.
    let (mut root, mut bit) = (0, 2 * ONE);
    while bit != 0 {
        rest <<= 1;
        if let Some(less) = rest.checked_sub(2 * root + bit) {
            (rest, root) = (less, root + bit);
        }
        bit >>= 1;
    }
    f64::from_bits((((exponent / 2 + BIAS - 1) as u64) << FRACTION_BITS) + root.div_ceil(2))
}

/// By two series in doubles, which are good to far more places than a float has. `libm`'s takes 1.3 KiB more. There is none for
/// a base that is zero or not finite, or for a negative one with a fraction as its exponent.
#[cfg(feature = "glsl")]
pub(crate) fn power(base: f32, exponent: f32) -> Option<f32> {
    use core::f64::consts::{LN_2, SQRT_2};
    const TERMS: u8 = 14;
    // The fraction lies round 1, where its logarithm is then exact.
    let (exponent, magnitude) = (f64::from(exponent), f64::from(base.abs()));
    let twos = libm::ilogb(magnitude * SQRT_2);
    let fraction = libm::scalbn(magnitude, twos.wrapping_neg());
    let ratio = (fraction - 1.0) / (fraction + 1.0);
    let series = (0..TERMS).rev().fold(0.0, |sum, term| sum * ratio * ratio + 2.0 / f64::from(2 * term + 1));
    let logarithm = (exponent * (f64::from(twos) + ratio * series / LN_2)).clamp(-200.0, 200.0);
    let whole = libm::rint(logarithm);
    let rest = (1..TERMS).rev().fold(1.0, |sum, term| 1.0 + sum * (logarithm - whole) * LN_2 / f64::from(term));
    let size = libm::scalbn(rest, whole as i32) as f32;
    match exponent - 2.0 * libm::floor(exponent / 2.0) {
        _ if !base.is_normal() => None,
        _ if base > 0.0 => Some(size),
        0.0 => Some(size),
        1.0 => Some(-size),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Edges, and scrambled bits of every length.
    fn numbers() -> impl Iterator<Item = u64> {
        let edges = (0..64).flat_map(|shift| [1 << shift, (1 << shift) - 1, u64::MAX << shift, 0x7FF << shift]);
        edges
            .chain((0..768u64).map(|step| step.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (step % 256).saturating_sub(192)))
    }

    #[test]
    fn a_power_is_the_nearest_float() {
        let some = || (-40..40).map(|step| step as f32 / 4.0).chain([1e-30, 0.3, 1.000001, 100.0, 255.0, 7e20]);
        for (base, exponent) in some().filter(|&base| base != 0.0).flat_map(|base| some().map(move |it| (base, it))) {
            let wanted = libm::pow(base.into(), exponent.into());
            // An exact tie may go either way.
            let near =
                [1.0 - 1e-13, 1.0 + 1e-13].map(|factor| Some((wanted * factor) as f32).filter(|it| !it.is_nan()));
            assert!(near.contains(&power(base, exponent)), "{base} to the {exponent}");
        }
    }

    #[test]
    fn bit_by_bit_gives_the_same() {
        for (a, b) in numbers().flat_map(|a| numbers().map(move |b| (a, b))) {
            assert!(b == 0 || divide_by_bits(a, b) == [a / b, a % b], "{a} / {b}");
            let (a, b) = (a as i64, b as i64);
            assert_eq!(divide_signed(a, b), a.checked_div(b).map(|quotient| [quotient as u64, (a % b) as u64]));
            let number = f64::from_bits((a ^ b) as u64);
            let (ours, theirs) = (sqrt_by_bits(number), libm::sqrt(number));
            assert!(ours.to_bits() == theirs.to_bits() || (ours.is_nan() && theirs.is_nan()), "{number:e}");
        }
    }
}
