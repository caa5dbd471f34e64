//! Turns a decimal number into the nearest double, exactly.
//!
//! `core`'s parser and the crates for this can panic, and their tables take 12 KiB of flash. Here a number of few digits
//! is one exact product or quotient, and any other is worked out as a long integer.

/// A number halfway between two doubles has at most 767 digits, so those after these only break a tie.
const MOST_DIGITS: i32 = 770;
/// With a first digit beyond this power of ten, or its inverse, a number is infinite or zero.
const MOST_MAGNITUDE: i32 = 330;
/// Up to this one, a power of ten is a double.
const MOST_EXACT_POWER: u32 = 22;
const FRACTION_BITS: i32 = 52;
/// The worth of a denormal's last bit.
const LEAST_EXPONENT: i32 = -1074;

/// An integer, lowest word first, with no zero at its top. There is room for a quotient of 64 bits by the largest divisor.
/// The words are short, so that a microcontroller needs no routine to divide them.
#[derive(Default)]
struct Long {
    words: heapless::Vec<u16, 256>,
    /// Something was dropped below its last bit.
    is_inexact: bool,
}

impl Long {
    fn multiply_add(&mut self, factor: u16, mut carry: u16) -> Option<()> {
        for word in &mut self.words {
            (*word, carry) = word.carrying_mul(factor, carry);
        }
        if carry == 0 { Some(()) } else { self.words.push(carry).ok() }
    }

    fn divide(&mut self, divisor: u16) -> Option<()> {
        let (divisor, mut rest) = (core::num::NonZeroU32::new(divisor.into())?, 0);
        for word in self.words.iter_mut().rev() {
            let both = rest << u16::BITS | u32::from(*word);
            (*word, rest) = ((both / divisor) as u16, both % divisor);
        }
        self.is_inexact |= rest != 0;
        if self.words.last() == Some(&0) {
            self.words.pop();
        }
        Some(())
    }

    fn bits(&self) -> i32 {
        self.words.last().map_or(0, |top| (self.words.len() as u32 * u16::BITS - top.leading_zeros()) as i32)
    }

    fn bit(&self, index: i32) -> bool {
        self.words.get((index >> 4) as usize).is_some_and(|word| word >> (index & 15) & 1 != 0)
    }

    /// Its product with 10 to the power `tens`.
    fn scaled(mut self, tens: i32) -> Option<f64> {
        const STEP: u32 = 15;
        let mut twos = 0;
        // A power of ten takes less than 10/3 bits.
        while tens < 0 && self.bits() < 64 - tens * 10 / 3 {
            self.multiply_add(1 << STEP, 0)?;
            twos -= STEP as i32;
        }
        let mut left = tens.unsigned_abs();
        while left != 0 {
            let step = left.min(4);
            if tens < 0 { self.divide(10u16.pow(step)) } else { self.multiply_add(10u16.pow(step), 0) }?;
            left -= step;
        }
        // `last` is the last bit that the double keeps. A tie goes to the even.
        let last = (self.bits() - FRACTION_BITS - 1).max(LEAST_EXPONENT - twos);
        let kept = (last..self.bits()).rev().fold(0, |kept, index| kept << 1 | u64::from(self.bit(index)));
        let is_up = self.bit(last - 1) && (self.is_inexact || kept & 1 != 0 || (0..last - 1).any(|at| self.bit(at)));
        // The leading one, or a carry out of the fraction, adds to the exponent.
        let bits = (((last + twos - LEAST_EXPONENT) as u64) << FRACTION_BITS) + kept + u64::from(is_up);
        Some(f64::from_bits(bits.min(f64::INFINITY.to_bits())))
    }
}

fn digit(byte: u8) -> Option<u16> {
    char::from(byte).to_digit(10).map(|digit| digit as u16)
}

fn exponent(text: &[u8]) -> Option<i32> {
    let (sign, digits) = match text {
        [b'-', digits @ ..] => (-1, digits),
        [b'+', digits @ ..] | digits => (1, digits),
    };
    let sum =
        digits.iter().try_fold(0i32, |sum, &byte| Some(sum.saturating_mul(10).saturating_add(digit(byte)? as i32)));
    Some(sign * sum.filter(|_| !digits.is_empty())?)
}

/// Digits, perhaps with a point among them, and perhaps an exponent.
#[inline(never)]
pub(super) fn parse(mut text: &[u8]) -> Option<f64> {
    let (mut long, mut digits, mut tens, mut has_point, mut has_digit) = (Long::default(), 0, 0i32, false, false);
    while let Some(&byte) = text.split_off_first() {
        match byte {
            b'.' if !has_point => has_point = true,
            b'e' | b'E' => tens = tens.saturating_add(exponent(core::mem::take(&mut text))?),
            _ if digits < MOST_DIGITS => {
                long.multiply_add(10, digit(byte)?)?;
                (digits, tens, has_digit) =
                    (digits + i32::from(!long.words.is_empty()), tens - i32::from(has_point), true);
            }
            _ => (long.is_inexact, tens) = (long.is_inexact | (digit(byte)? != 0), tens + i32::from(!has_point)),
        }
    }
    match *long.words {
        [] => has_digit.then_some(0.0),
        [_] | [_, _] | [_, _, _] if tens.unsigned_abs() <= MOST_EXACT_POWER => {
            let value = long.words.iter().rev().fold(0.0, |value, &word| value * 65536.0 + f64::from(word));
            let power = (0..tens.unsigned_abs()).fold(1.0, |power, _| power * 10.0);
            Some(if tens < 0 { value / power } else { value * power })
        }
        _ if tens.saturating_add(digits) > MOST_MAGNITUDE => Some(f64::INFINITY),
        _ if tens.saturating_add(digits) < -MOST_MAGNITUDE => Some(0.0),
        _ => long.scaled(tens),
    }
}

#[cfg(test)]
mod tests {
    extern crate std;
    use std::format;

    fn check(text: &str) {
        assert_eq!(super::parse(text.as_bytes()).map(f64::to_bits), text.parse().ok().map(f64::to_bits), "{text}");
    }

    #[test]
    fn edges_are_as_in_core() {
        let edges = "0. .0 . 1e 1e+ .e1 1.2.3 1e1.0 1e2e3 1x 0e99999999999 1e99999999999 1e-99999999999 1e22 1e23 1e-22 \
            4294967296. 9007199254740993. 9007199254740995. 1.7976931348623158e308 1.7976931348623159e308 1e329 \
            2.4703282292062327e-324 2.4703282292062328e-324 2.2250738585072011e-308 2.2250738585072014e-308";
        edges.split(' ').for_each(check);
        for power in [-1400, -1331, -1330, -1320, -1000, -700, -670, 0] {
            check(&format!("{}e{power}", "9".repeat(1000)));
        }
        check(&format!("9007199254740993.{}1", "0".repeat(1000)));
        check(&format!("0.{}1e1000", "0".repeat(1000)));
    }

    #[test]
    fn random_numbers_and_ties_are_as_in_core() {
        let mut state = 1u64;
        for round in 0..20_000 {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            check(&format!("{}e{}", state >> (round % 64), (state >> 40) as i32 % 700 - 360));
            check(&format!("{}.{}", state >> 60, state >> 24 >> (round % 40)));
            // An odd number of 54 bits is halfway between two doubles, and so is its quotient by 2 to the power `places`.
            let places = round % 31;
            let tie = u128::from(state >> 10 | 1 << 53 | 1) * 5u128.pow(places);
            (tie - 1..=tie + 1).for_each(|near| check(&format!("{near}e-{places}")));
        }
    }
}
