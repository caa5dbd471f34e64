//! The depth and stencil tests.

use super::memory::{Bytes, Surface, load, store};
use super::registers::*;
use super::setup::Shape;
use super::textures::TILE;
use super::{Context, Result, Stop};
use crate::texture::Compare;

/// Each format's depths have one byte more than its number. The third has floats.
const Z_16: u32 = 1;
const Z_24: u32 = 2;

/// Some bytes of each element of a surface.
#[derive(Clone, Copy)]
pub(super) struct Part<'a> {
    surface: Surface<'a>,
    first: usize,
    count: usize,
}

impl<'a> Part<'a> {
    pub(super) fn at(&self, pixel: [u32; 3], sample: usize) -> Result<Bytes<'a>> {
        Ok(&self.surface.at(pixel, sample)?[self.first..][..self.count])
    }
}

/// The depth and the stencil buffer, if there are any.
#[derive(Clone, Copy)]
pub(super) struct Planes<'a> {
    pub(super) depth: Option<Part<'a>>,
    pub(super) stencil: Option<Part<'a>>,
    /// The first slice and the last.
    slices: [u32; 2],
}

impl Planes<'_> {
    pub(super) fn place(&self, [x, y, layer]: [u32; 3]) -> [u32; 3] {
        [x, y, self.slices[0].saturating_add(layer).min(self.slices[1])]
    }
}

#[derive(Clone, Copy)]
struct StencilTest {
    compare: Compare,
    /// If the stencil test fails, if both pass, and if the depth test fails.
    operations: [u32; 3],
    reference: u8,
    mask: u8,
    write_mask: u8,
}

pub(super) struct DepthStencil<'a> {
    planes: Planes<'a>,
    /// What stands for a depth of one, unless the depths are floats.
    scale: Option<f64>,
    /// The comparison, and whether a depth that passes is written.
    depth_test: Option<(Compare, bool)>,
    /// For the front and the back.
    stencil_tests: Option<[StencilTest; 2]>,
    /// The samples that have passed.
    pub(super) passed: u64,
}

impl<'a> DepthStencil<'a> {
    pub(super) fn new(context: &Context<'a>, samples: usize) -> Result<Self> {
        let file = &context.registers;
        if file.is(TILE_SURFACE_ENABLE) || file.is(FAST_DEPTH_CLEAR) {
            return Err(Stop::Unmodelled("a hierarchical depth buffer".into()));
        }
        let pitch = (file.get(DEPTH_PITCH_TILE_MAX) as usize + 1) * TILE;
        let slice = (file.get(DEPTH_SLICE_TILE_MAX) as usize + 1) * TILE * TILE;
        let part = |format, base, element_bytes, first, count| {
            let bytes = file.is(format).then(|| context.memory.up_to(file.base(base), usize::MAX)).transpose()?;
            Ok(bytes.map(|bytes| Part {
                surface: Surface { bytes, element_bytes, samples, pitch, slice },
                first,
                count,
            }))
        };
        // Before Evergreen, each stencil value follows its depth.
        let (depth_bytes, is_joined) =
            (file.get(Z_FORMAT) as usize + 1, !context.is_evergreen() && file.is(STENCIL_FORMAT));
        let element_bytes = (depth_bytes + usize::from(is_joined)).next_power_of_two();
        let (stencil_bytes, stencil_place) = if is_joined { (element_bytes, depth_bytes) } else { (1, 0) };
        let stencil_test = |is_back: bool| {
            let is_back = is_back && file.is(BACKFACE_ENABLE);
            let state = file.get(if is_back { BACK_STENCIL } else { FRONT_STENCIL });
            let [reference, mask, write_mask] =
                [STENCILREF, STENCILMASK, STENCILWRITEMASK].map(|field| file.get(field.after(is_back.into())) as u8);
            let operations = [3, 6, 9].map(|low| state >> low & 7);
            StencilTest { compare: Compare::numbered(state), operations, reference, mask, write_mask }
        };
        Ok(Self {
            planes: Planes {
                depth: part(Z_FORMAT, DB_Z_WRITE_BASE, element_bytes, 0, depth_bytes)?,
                stencil: part(STENCIL_FORMAT, DB_STENCIL_WRITE_BASE, stencil_bytes, stencil_place, 1)?,
                slices: [file.get(DEPTH_SLICE_START), file.get(DEPTH_SLICE_MAX)],
            },
            scale: match file.get(Z_FORMAT) {
                Z_16 => Some(0xFFFF.into()),
                Z_24 => Some(0xFF_FFFF.into()),
                _ => None,
            },
            depth_test: file.is(Z_ENABLE).then(|| (Compare::numbered(file.get(ZFUNC)), file.is(Z_WRITE_ENABLE))),
            stencil_tests: file.is(STENCIL_ENABLE).then(|| [false, true].map(stencil_test)),
            passed: 0,
        })
    }

    pub(super) fn planes(&self) -> Planes<'a> {
        self.planes
    }

    /// Tests and writes the samples of `mask`, and gives those that pass. The shader may give a depth and a reference.
    pub(super) fn test(
        &mut self,
        shape: &Shape,
        [x, y]: [u32; 2],
        mut mask: u32,
        samples: &[[f64; 2]],
        [given_depth, given_reference]: [Option<u32>; 2],
    ) -> Result<u32> {
        let (place, covered) = (self.planes.place([x, y, shape.layer]), mask);
        for (sample, [right, down]) in samples.iter().enumerate().filter(|(sample, _)| covered >> sample & 1 == 1) {
            let (mut is_near, mut update) = (true, None);
            if let (Some(surface), Some((compare, writes))) = (self.planes.depth, self.depth_test) {
                let own = || shape.depth.at([f64::from(x) + right, f64::from(y) + down]) as f32;
                let depth =
                    given_depth.map_or_else(own, f32::from_bits).max(shape.depth_range[0]).min(shape.depth_range[1]);
                let bytes = surface.at(place, sample)?;
                let (old, stored) = (load(bytes) as u32, self.encode(depth));
                is_near = compare.passes(self.comparable(stored), self.comparable(old));
                update = writes.then_some((bytes, stored));
            }
            let mut passes = is_near;
            if let (Some(surface), Some(tests)) = (self.planes.stencil, self.stencil_tests) {
                let (test, stencil) = (tests[usize::from(shape.quad.back_facing)], &surface.at(place, sample)?[0]);
                let (reference, old) = (given_reference.map_or(test.reference, |given| given as u8), stencil.get());
                let holds = test.compare.passes((reference & test.mask).into(), (old & test.mask).into());
                let choices = [
                    old,
                    0,
                    reference,
                    old.saturating_add(1),
                    old.saturating_sub(1),
                    !old,
                    old.wrapping_add(1),
                    old.wrapping_sub(1),
                ];
                let new = choices[test.operations[if holds { 1 + usize::from(!is_near) } else { 0 }] as usize];
                stencil.set(old & !test.write_mask | new & test.write_mask);
                passes &= holds;
            }
            if let Some((bytes, stored)) = update.filter(|_| passes) {
                store(bytes, stored.into());
            }
            mask &= !(u32::from(!passes) << sample);
        }
        self.passed += u64::from(mask.count_ones());
        Ok(mask)
    }

    fn encode(&self, depth: f32) -> u32 {
        self.scale.map_or(depth.to_bits(), |scale| (f64::from(depth.clamp(0.0, 1.0)) * scale + 0.5) as u32)
    }

    fn comparable(&self, stored: u32) -> f32 {
        self.scale.map_or(f32::from_bits(stored), |_| stored as f32)
    }
}
