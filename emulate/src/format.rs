//! How an element of a buffer, a texture or a colour target holds its channels.

use shaderkiln::internal::isa::num_format;

use crate::chip_math;
use crate::texture::Texel;

/// The width of each channel, from the lowest bits up, and whether they are floats. Buffers, textures and colour
/// targets number their formats alike.
fn channels(data_format: u32) -> Option<(&'static [u32], bool)> {
    let widths: &[u32] = match data_format {
        1 => &[8],
        2 => &[4, 4],
        3 => &[2, 3, 3],
        5 | 6 => &[16],
        7 => &[8, 8],
        8 => &[5, 6, 5],
        10 => &[5, 5, 5, 1],
        11 => &[4, 4, 4, 4],
        12 => &[1, 5, 5, 5],
        13 | 14 => &[32],
        15 | 16 => &[16, 16],
        17 => &[24, 8],
        19 => &[8, 24],
        21 | 22 => &[11, 11, 10],
        23 | 24 => &[10, 11, 11],
        25 => &[10, 10, 10, 2],
        26 => &[8; 4],
        27 => &[2, 10, 10, 10],
        28 => &[32, 8, 24],
        29 | 30 => &[32, 32],
        31 | 32 => &[16; 4],
        34 | 35 => &[32; 4],
        44 => &[8; 3],
        45 | 46 => &[16; 3],
        47 | 48 => &[32; 3],
        _ => return None,
    };
    Some((widths, matches!(data_format, 6 | 14 | 16 | 22 | 24 | 28 | 30 | 32 | 35 | 46 | 48)))
}

/// A data format, with how its integers are converted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub(crate) widths: &'static [u32],
    pub(crate) is_float: bool,
    /// One of [`num_format`].
    conversion: u32,
    pub(crate) signed: [bool; 4],
}

/// A half has this many bits besides its sign. The floats of 11 and 10 bits are its upper ones.
const HALF_MAGNITUDE: u32 = 15;

fn ones(width: u32) -> u32 {
    u32::MAX >> (u32::BITS - width)
}

impl Format {
    pub(crate) fn new(data_format: u32, conversion: u32, is_signed: bool) -> Option<Self> {
        channels(data_format).map(|(widths, is_float)| Self { widths, is_float, conversion, signed: [is_signed; 4] })
    }

    pub(crate) fn bytes(&self) -> usize {
        self.widths.iter().sum::<u32>() as usize / 8
    }

    pub(crate) fn is_integer(&self) -> bool {
        self.conversion == num_format::INT
    }

    /// What a select of one gives.
    pub(crate) fn one(&self) -> u32 {
        if self.is_integer() { 1 } else { 1f32.to_bits() }
    }

    /// Where a channel starts.
    pub(crate) fn first_bit(&self, chan: usize) -> u32 {
        self.widths[..chan].iter().sum()
    }

    /// A channel's bits, in place.
    pub(crate) fn mask(&self, chan: usize) -> u128 {
        u128::from(ones(self.widths[chan])) << self.first_bit(chan)
    }

    /// The least and the greatest integer of a channel.
    fn range(&self, chan: usize) -> (i64, i64) {
        let most = i64::from(ones(self.widths[chan]));
        if self.signed[chan] { (!(most >> 1), most >> 1) } else { (0, most) }
    }

    /// The channels that the format lacks are 0, 0, 0 and 1.
    pub(crate) fn decode(&self, mut element: u128) -> Texel {
        let mut texel = [0, 0, 0, self.one()];
        for (chan, &width) in self.widths.iter().enumerate() {
            let (bits, spare) = (element as u32 & ones(width), u32::BITS - width);
            let value = if self.signed[chan] { i64::from((bits << spare) as i32 >> spare) } else { i64::from(bits) };
            texel[chan] = match (self.is_float, width, self.conversion) {
                (true, 32, _) => bits,
                (true, 16, _) => chip_math::from_half(bits as u16).to_bits(),
                (true, 10 | 11, _) => chip_math::from_half((bits << (HALF_MAGNITUDE - width)) as u16).to_bits(),
                (.., num_format::INT) => value as u32,
                // Mesa reads the integers of its LDS layout so, and offers no scaled attribute of 32 bits.
                (_, 32, num_format::SCALED) => bits,
                (.., num_format::NORM) => ((value as f64 / self.range(chan).1 as f64).max(-1.0) as f32).to_bits(),
                _ => (value as f32).to_bits(),
            };
            element >>= width;
        }
        texel
    }

    /// The nearest element.
    pub(crate) fn encode(&self, texel: Texel) -> u128 {
        self.widths.iter().enumerate().rev().fold(0, |element, (chan, &width)| {
            let (given, float, (least, most)) = (texel[chan], f32::from_bits(texel[chan]), self.range(chan));
            let bits = match (self.is_float, width, self.conversion) {
                (true, 32, _) => given,
                (true, 16, _) => chip_math::to_half(float).into(),
                (true, 10 | 11, _) => u32::from(chip_math::to_half(float.max(0.0))) >> (HALF_MAGNITUDE - width),
                (.., num_format::INT) if self.signed[chan] => i64::from(given as i32).clamp(least, most) as u32,
                (.., num_format::INT) => given.min(most as u32),
                (.., num_format::NORM) => {
                    let scaled = f64::from(float.max(-1.0) * f32::from(!float.is_nan())) * most as f64;
                    ((scaled + 0.5f64.copysign(scaled)) as i64).clamp(least, most) as u32
                }
                _ => (float as i64).clamp(least, most) as u32,
            };
            element << width | u128::from(bits & ones(width))
        })
    }
}

/// An sRGB channel's linear value.
pub(crate) fn from_srgb(bits: u32) -> u32 {
    let value = f32::from_bits(bits);
    if value <= 0.04045 { value / 12.92 } else { libm::powf((value + 0.055) / 1.055, 2.4) }.to_bits()
}

/// The inverse of [`from_srgb`].
pub(crate) fn to_srgb(bits: u32) -> u32 {
    let value = f32::from_bits(bits);
    if value <= 0.003_130_8 { value * 12.92 } else { 1.055 * libm::powf(value, 1.0 / 2.4) - 0.055 }.to_bits()
}
