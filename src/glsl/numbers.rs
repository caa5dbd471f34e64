//! The values of numbers.

use super::dialect::{Dialect, Feature};
use super::types::Base;
use crate::error::{Error, Result};

const MALFORMED: Error = Error::invalid("this is not a number");

/// A number's type and bits.
pub(super) fn parse(text: &[u8], dialect: &Dialect) -> Result<(Base, u64)> {
    let is_hexadecimal = matches!(text, [b'0', b'x' | b'X', ..]);
    let is_float = !is_hexadecimal && text.iter().any(|byte| matches!(byte, b'.' | b'e' | b'E'));
    let (digits, base, needs) = match text {
        [digits @ .., b'l', b'f'] | [digits @ .., b'L', b'F'] if is_float => (digits, Base::Double, Feature::Doubles),
        // Only 1.20 brings this suffix, and drivers take it on the desktop in any version.
        [digits @ .., b'f' | b'F'] if is_float => {
            (digits, Base::Float, if dialect.is_es { Feature::Es300 } else { Feature::Always })
        }
        _ if is_float => (text, Base::Float, Feature::Always),
        [digits @ .., b'u', b'l'] | [digits @ .., b'U', b'L'] => (digits, Base::Uint64, Feature::Int64),
        [digits @ .., b'l' | b'L'] => (digits, Base::Int64, Feature::Int64),
        [digits @ .., b'u' | b'U'] => (digits, Base::Uint, Feature::Integers),
        _ => (text, Base::Int, Feature::Always),
    };
    if !dialect.has(needs) {
        return Err(Error::invalid("this version lacks the suffix"));
    } else if is_float {
        let value = super::decimal::parse(digits).ok_or(MALFORMED)?;
        return Ok((base, if base == Base::Float { (value as f32).to_bits().into() } else { value.to_bits() }));
    }
    let value = integer(digits)?;
    // Before 1.30 an overflow is undefined, and no error.
    if value > base.shape().mask() && dialect.has(Feature::Glsl130) {
        return Err(TOO_LARGE);
    }
    Ok((base, value & base.shape().mask()))
}

const TOO_LARGE: Error = Error::invalid("the number is too large for its type");

/// Decimal, octal or hexadecimal digits.
pub(super) fn integer(text: &[u8]) -> Result<u64> {
    let (radix, digits) = match text {
        [b'0', b'x' | b'X', digits @ ..] if !digits.is_empty() => (16, digits),
        [b'0', digits @ ..] => (8, digits),
        _ => (10, text),
    };
    digits.iter().try_fold(0u64, |value, &byte| {
        let digit = char::from(byte).to_digit(16).filter(|&digit| digit < radix).ok_or(MALFORMED)?;
        value.checked_mul(radix.into()).and_then(|value| value.checked_add(digit.into())).ok_or(TOO_LARGE)
    })
}
