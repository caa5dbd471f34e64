//! The formats of textures: the plain ones, and those that only a texture can have.

use std::array::from_fn;

use super::{Result, unmodelled};
use crate::format::Format;
use crate::texture::Texel;

const SHARED_EXPONENT: u32 = 43;
const BC1: u32 = 49;
const BC7: u32 = 55;
/// A block's width and height.
const BLOCK: usize = 4;

#[derive(Clone, Copy)]
pub(super) enum TexelFormat {
    Plain(Format),
    /// Three mantissas of nine bits, and an exponent.
    SharedExponent,
    /// BC1 to BC7.
    Compressed {
        number: u32,
        is_signed: bool,
    },
}

impl TexelFormat {
    pub(super) fn new(data_format: u32, conversion: u32, signed: [bool; 4]) -> Result<Self> {
        match data_format {
            SHARED_EXPONENT => Ok(Self::SharedExponent),
            BC1..=BC7 => Ok(Self::Compressed { number: data_format - BC1 + 1, is_signed: signed[0] }),
            _ => {
                let mut format = Format::new(data_format, conversion, false)
                    .ok_or_else(|| unmodelled("texture format", data_format))?;
                format.signed = signed;
                Ok(Self::Plain(format))
            }
        }
    }

    /// How many texels an element has along x, and along y.
    pub(super) fn side(self) -> u32 {
        if matches!(self, Self::Compressed { .. }) { BLOCK as u32 } else { 1 }
    }

    pub(super) fn bytes(self) -> usize {
        match self {
            Self::Plain(format) => format.bytes(),
            Self::SharedExponent => 4,
            Self::Compressed { number: 1 | 4, .. } => 8,
            Self::Compressed { .. } => 16,
        }
    }

    pub(super) fn is_float(self) -> bool {
        !matches!(self, Self::Plain(Format { is_float: false, .. }))
    }

    /// The texel at `place` in an element.
    pub(super) fn decode(self, element: u128, place: usize) -> Texel {
        match self {
            Self::Plain(format) => format.decode(element),
            Self::SharedExponent => {
                let part =
                    |chan: usize| libm::scalbnf((element >> (9 * chan) & 0x1FF) as f32, (element >> 27) as i32 - 24);
                [part(0), part(1), part(2), 1.0].map(f32::to_bits)
            }
            Self::Compressed { number, is_signed } => {
                decompress(number, is_signed, &element.to_le_bytes(), place).map(f32::to_bits)
            }
        }
    }
}

fn decompress(number: u32, is_signed: bool, block: &[u8], place: usize) -> [f32; 4] {
    let bytes = |decode: fn(&[u8], &mut [u8], usize)| {
        let mut texels = [0; 4 * BLOCK * BLOCK];
        decode(block, &mut texels, 4 * BLOCK);
        from_fn(|chan| f32::from(texels[4 * place + chan]) / 255.0)
    };
    let floats = |decode: fn(&[u8], &mut [f32], usize, bool), channels: usize| {
        let mut texels = [0.0; 3 * BLOCK * BLOCK];
        decode(block, &mut texels, channels * BLOCK, is_signed);
        from_fn(|chan| if chan < channels { texels[channels * place + chan] } else { f32::from(chan == 3) })
    };
    match number {
        1 => bytes(bcdec_rs::bc1),
        2 => bytes(bcdec_rs::bc2),
        3 => bytes(bcdec_rs::bc3),
        4 => floats(bcdec_rs::bc4_float, 1),
        5 => floats(bcdec_rs::bc5_float, 2),
        6 => floats(bcdec_rs::bc6h_float, 3),
        _ => bytes(bcdec_rs::bc7),
    }
}
