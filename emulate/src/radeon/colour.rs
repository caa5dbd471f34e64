//! Colour targets: their formats, blending, and the draws that copy or resolve in place of colouring.

use std::array::from_fn;

use shaderkiln::internal::isa::num_format;

use super::depth::Planes;
use super::memory::{Bytes, Surface, load, store};
use super::registers::*;
use super::textures::TILE;
use super::{Context, Result, unmodelled};
use crate::format::{Format, from_srgb, to_srgb};
use crate::texture::Texel;

pub(super) const TARGETS: usize = 8;
pub(super) const NORMAL: u32 = 1;
pub(super) const RESOLVE: u32 = 3;
const NUMBER_SRGB: u32 = 6;
/// The raster operation that takes the source.
const COPY: u32 = 0xC;

#[derive(Clone, Copy)]
pub(super) struct Target<'a> {
    pub(super) surface: Surface<'a>,
    pub(super) format: Format,
    /// Which of red, green, blue and alpha each channel of the format holds.
    holds: &'static [usize],
    is_srgb: bool,
    /// The first slice and the last.
    view: [u32; 2],
}

impl<'a> Target<'a> {
    pub(super) fn slices(&self) -> u32 {
        (self.view[1] + 1).saturating_sub(self.view[0])
    }

    pub(super) fn at(&self, [x, y, layer]: [u32; 3], sample: usize) -> Result<Bytes<'a>> {
        self.surface.at([x, y, self.view[0].saturating_add(layer).min(self.view[1])], sample)
    }

    pub(super) fn read(&self, pixel: [u32; 3], sample: usize) -> Result<Texel> {
        let mut colour = [0, 0, 0, self.format.one()];
        for (&part, value) in self.holds.iter().zip(self.format.decode(load(self.at(pixel, sample)?))) {
            colour[part] = if self.is_srgb && part < 3 { from_srgb(value) } else { value };
        }
        Ok(colour)
    }

    pub(super) fn encode(&self, colour: Texel) -> u128 {
        self.format.encode(from_fn(|chan| match self.holds.get(chan) {
            Some(&part) if self.is_srgb && part < 3 => to_srgb(colour[part]),
            Some(&part) => colour[part],
            None => 0,
        }))
    }
}

impl<'a> Context<'a> {
    pub(super) fn target(&self, number: u32, samples: usize) -> Result<Target<'a>> {
        let get = |field: Field| self.registers.get(field.after(number * TARGET_WORDS));
        let conversion =
            [num_format::NORM, num_format::SCALED, num_format::INT, num_format::NORM][get(NUMBER_TYPE) as usize / 2];
        let format =
            Format::new(get(COLOR_FORMAT), conversion, get(NUMBER_TYPE) % 2 == 1).filter(|_| get(COLOR_ENDIAN) == 0);
        let format = format.ok_or_else(|| unmodelled("a colour target with CB_COLOR_INFO", get(CB_COLOR0_INFO)))?;
        let swaps: [&[usize]; 4] = match format.widths.len() {
            1 => [&[0], &[1], &[2], &[3]],
            2 => [&[0, 1], &[0, 3], &[1, 0], &[3, 0]],
            3 => [&[0, 1, 2], &[0, 1, 3], &[2, 1, 0], &[3, 1, 0]],
            _ => [&[0, 1, 2, 3], &[2, 1, 0, 3], &[3, 2, 1, 0], &[3, 0, 1, 2]],
        };
        let surface = Surface {
            bytes: self.memory.up_to(u64::from(get(CB_COLOR0_BASE)) << 8, usize::MAX)?,
            element_bytes: format.bytes(),
            samples,
            pitch: (get(PITCH_TILE_MAX) as usize + 1) * TILE,
            slice: (get(SLICE_TILE_MAX) as usize + 1) * TILE * TILE,
        };
        // A fast clear zeroes the CMASK. Its first word stands for all: the whole target is filled at its next use.
        let cmask = u64::from(get(CB_COLOR0_CMASK)) << 8;
        if get(FAST_CLEAR) == 1 && self.memory.read(cmask)? == 0 {
            let colour =
                u128::from(get(CB_COLOR0_CLEAR_WORD0.after(1))) << u32::BITS | u128::from(get(CB_COLOR0_CLEAR_WORD0));
            let elements = surface.slice * samples * (get(SLICE_MAX) as usize + 1);
            surface.bytes.chunks(format.bytes()).take(elements).for_each(|element| store(element, colour));
            self.memory.write(cmask, 4, u32::MAX.into())?;
        }
        let (holds, is_srgb) = (swaps[get(COMP_SWAP) as usize], get(NUMBER_TYPE) == NUMBER_SRGB);
        Ok(Target { surface, format, holds, is_srgb, view: [get(SLICE_START), get(SLICE_MAX)] })
    }
}

/// A target that takes one of the shader's colours.
pub(super) struct Output<'a> {
    /// Which colour.
    number: usize,
    target: Target<'a>,
    /// The bits of an element that are written.
    written: u128,
    blend: Option<Blend>,
}

struct Blend {
    /// The source factor, the function and the destination factor, as in a register: for the colour, and for alpha.
    equations: [u32; 2],
    constant: [f32; 4],
    /// What the inputs are clamped to.
    range: [f32; 2],
}

impl Blend {
    fn apply(&self, sources: [Texel; 2], destination: Texel) -> Texel {
        let clamped = |value: f32| value.clamp(self.range[0], self.range[1]);
        let [source, second] = sources.map(|colour| colour.map(f32::from_bits).map(clamped));
        let (destination, constant) = (destination.map(f32::from_bits), self.constant.map(clamped));
        from_fn(|part| {
            // Each factor but one is followed by one minus itself.
            let factor = |number: u32| match number & 0x1F {
                10 if part < 3 => source[3].min(1.0 - destination[3]),
                10 => 1.0,
                number => {
                    let pairs = [
                        0.0,
                        source[part],
                        source[3],
                        destination[3],
                        destination[part],
                        f32::NAN,
                        constant[part],
                        second[part],
                        second[3],
                        constant[3],
                    ];
                    let place = number as usize - usize::from(number > 10);
                    let value = pairs.get(place / 2).copied().unwrap_or(f32::NAN);
                    if place % 2 == 1 { 1.0 - value } else { value }
                }
            };
            let (equation, new, old) = (self.equations[part / 3], source[part], destination[part]);
            let [weighted_new, weighted_old] = [(new, equation), (old, equation >> 8)]
                .map(|(value, by)| crate::chip_math::mul_legacy(value, factor(by)));
            match equation >> 5 & 7 {
                0 => weighted_new + weighted_old,
                1 => weighted_new - weighted_old,
                2 => new.min(old),
                3 => new.max(old),
                _ => weighted_old - weighted_new,
            }
            .to_bits()
        })
    }
}

/// What a draw does to the colour targets.
pub(super) enum Colours<'a> {
    /// The raster operation is a table of four bits, by the source's bit and the destination's.
    Draw { outputs: Vec<Output<'a>>, raster_operation: u32 },
    /// Averages the samples of the first target into the second.
    Resolve { from: Target<'a>, to: Target<'a> },
    /// Copies one sample of the depth and stencil buffers to the first target.
    CopyDepth { from: Planes<'a>, sample: usize, to: Target<'a> },
}

impl<'a> Colours<'a> {
    pub(super) fn new(context: &Context<'a>, samples: usize, mut planes: Planes<'a>) -> Result<Self> {
        let file = &context.registers;
        if file.is(DEPTH_COPY) || file.is(STENCIL_COPY) {
            planes.depth = planes.depth.filter(|_| file.is(DEPTH_COPY));
            planes.stencil = planes.stencil.filter(|_| file.is(STENCIL_COPY));
            return Ok(Self::CopyDepth {
                from: planes,
                sample: file.get(COPY_SAMPLE) as usize,
                to: context.target(0, samples)?,
            });
        } else if file.get(CB_MODE) == RESOLVE {
            return Ok(Self::Resolve { from: context.target(0, samples)?, to: context.target(1, 1)? });
        }
        let mut outputs = Vec::new();
        for number in 0..TARGETS as u32 {
            let is = |field: Field| file.is(field.after(number * TARGET_WORDS));
            if !is(COLOR_FORMAT) || is(RAT) || file.get(CB_TARGET_MASK) >> (4 * number) & 0xF == 0 {
                continue;
            }
            // The other modes only undo compression, which finding the target has done.
            let target = context.target(number, samples)?;
            let mask = (file.get(CB_TARGET_MASK) & file.get(CB_SHADER_MASK)) >> (4 * number) & 0xF;
            let written = target.holds.iter().enumerate().filter(|&(_, part)| mask >> part & 1 == 1);
            let written = written.map(|(chan, _)| target.format.mask(chan)).sum();
            let alpha = if file.is(SEPARATE_ALPHA_BLEND.after(number)) { ALPHA_BLEND } else { COLOR_BLEND };
            let blend = (file.is(BLEND_ENABLE.after(number)) && !is(BLEND_BYPASS)).then(|| Blend {
                equations: [COLOR_BLEND, alpha].map(|field| file.get(field.after(number))),
                constant: from_fn(|part| file.float(CB_BLEND_RED.after(part as u32))),
                range: if is(BLEND_CLAMP) {
                    [-f32::from(target.format.signed[0]), 1.0]
                } else {
                    [f32::NEG_INFINITY, f32::INFINITY]
                },
            });
            if file.get(CB_MODE) == NORMAL && written != 0 {
                let number = if file.is(MULTIWRITE_ENABLE) { 0 } else { number as usize };
                outputs.push(Output { number, target, written, blend });
            }
        }
        Ok(Self::Draw { outputs, raster_operation: file.get(ROP3) })
    }

    /// Writes the samples of `mask`.
    pub(super) fn write(&self, pixel: [u32; 3], mask: u32, colours: &[Texel; TARGETS]) -> Result<()> {
        let mut samples = (0..u32::BITS - mask.leading_zeros())
            .filter(|sample| mask >> sample & 1 == 1)
            .map(|sample| sample as usize);
        match self {
            Self::Draw { outputs, raster_operation } => samples.try_for_each(|sample| {
                outputs.iter().try_for_each(|output| output.write(pixel, sample, colours, *raster_operation))
            }),
            Self::Resolve { from, to } if mask != 0 => {
                let (count, mut mean) = (from.surface.samples, [0.0; 4]);
                for sample in 0..count {
                    let colour = from.read(pixel, sample)?;
                    mean = from_fn(|part| mean[part] + f32::from_bits(colour[part]) / count as f32);
                }
                to.at(pixel, 0).map(|place| store(place, to.encode(mean.map(f32::to_bits))))
            }
            Self::CopyDepth { from, sample, to } => samples.try_for_each(|own| {
                let place = to.at(pixel, own)?;
                let mut element = load(place);
                for (plane, is_stencil) in [(from.depth, false), (from.stencil, true)] {
                    let chan = to.format.widths.iter().position(|&width| (width == u8::BITS) == is_stencil);
                    if let (Some(plane), Some(chan)) = (plane, chan) {
                        let value = load(plane.at(from.place(pixel), *sample)?) << to.format.first_bit(chan);
                        element = element & !to.format.mask(chan) | value & to.format.mask(chan);
                    }
                }
                store(place, element);
                Ok(())
            }),
            Self::Resolve { .. } => Ok(()),
        }
    }
}

impl Output<'_> {
    fn write(&self, pixel: [u32; 3], sample: usize, colours: &[Texel; TARGETS], raster_operation: u32) -> Result<()> {
        let colour = match &self.blend {
            Some(blend) => blend.apply([colours[self.number], colours[1]], self.target.read(pixel, sample)?),
            None => colours[self.number],
        };
        let place = self.target.at(pixel, sample)?;
        let (mut new, old) = (self.target.encode(colour), load(place));
        if raster_operation != COPY {
            let terms = [!new & !old, !new & old, new & !old, new & old].into_iter().enumerate();
            new = terms.filter(|(bit, _)| raster_operation >> bit & 1 == 1).map(|(_, term)| term).sum();
        }
        store(place, old & !self.written | new & self.written);
        Ok(())
    }
}
