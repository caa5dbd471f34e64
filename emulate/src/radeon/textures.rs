//! Textures and samplers, from their registers.

use std::array::from_fn;
use std::cell::RefCell;
use std::collections::VecDeque;

use shaderkiln::internal::isa::{num_format, swizzle};

use super::memory::{Surface, load, words};
use super::registers::*;
use super::texels::TexelFormat;
use super::{Context, Result, Stop, unmodelled};
use crate::format::from_srgb;
use crate::texture::{Compare, Dimension, Filter, Sampler, Shape, Texture, Wrap, cube};

const LINEAR_ALIGNED: u32 = 1;
const TILED_1D: u32 = 2;
const TILED_2D: u32 = 4;
/// A tile's width and height.
pub(super) const TILE: usize = 8;
/// The pipe interleave that the stand-in device reports.
const GROUP_BYTES: usize = 256;
/// A sampler's levels of detail have eight bits of fraction.
const LOD_UNIT: f32 = 1.0 / 256.0;
/// A level of detail that minifies, but is nearest to the first level.
const FIRST_LEVEL_ONLY: f32 = 0.25;

/// So many textures are kept.
const KEPT: usize = 16;

/// The textures that were decoded last, each with the registers and the memory that it came from.
#[derive(Debug, Default)]
pub(super) struct Decoded(RefCell<VecDeque<(Vec<Vec<u32>>, Texture)>>);

impl Decoded {
    fn get_or(&self, source: Vec<Vec<u32>>, decode: impl FnOnce() -> Result<Texture>) -> Result<Texture> {
        let mut kept = self.0.borrow_mut();
        let found = kept.iter().position(|(known, _)| *known == source).and_then(|at| kept.remove(at));
        let texture = found.map_or_else(decode, |(_, texture)| Ok(texture))?;
        kept.truncate(KEPT - 1);
        kept.push_front((source, texture.clone()));
        Ok(texture)
    }
}

impl<'a> Context<'a> {
    /// The texture whose registers start `first` after those of the first resource.
    pub(super) fn texture(&self, first: u32) -> Result<Texture> {
        let get = |field: Field| self.registers.get(field.after(first));
        let signed = from_fn(|chan| get(TEX_FORMAT_COMP) >> (2 * chan) & 3 == 1);
        let format = TexelFormat::new(get(TEX_DATA_FORMAT), get(TEX_NUM_FORMAT), signed)?;
        let (dimension, is_array, has_samples) = match get(TEX_DIM) {
            kind @ (0 | 4) => (Dimension::D1, kind == 4, false),
            2 => (Dimension::D3, false, false),
            3 => (Dimension::Cube, get(TEX_DEPTH) != 0, false),
            kind => (Dimension::D2, kind == 5 || kind == 7, kind >= 6),
        };
        let (depth, is_volume) = (get(TEX_DEPTH) + 1, dimension == Dimension::D3);
        let size = [get(TEX_WIDTH) + 1, get(TEX_HEIGHT) + 1, if is_volume { depth } else { 1 }];
        let (last_level, samples) = if has_samples { (0, 1 << get(LAST_LEVEL)) } else { (get(LAST_LEVEL), 1) };
        let whole =
            Shape { layers: is_array.then_some(depth), levels: last_level + 1, samples, ..Shape::new(dimension, size) };

        let (first_level, first_slice) = (get(BASE_LEVEL).min(last_level), if is_volume { 0 } else { get(BASE_ARRAY) });
        let faces = if dimension == Dimension::Cube { cube::FACES } else { 1 };
        let view = Shape {
            size: whole.level_size(first_level),
            layers: is_array.then_some((get(LAST_ARRAY) + 1).saturating_sub(first_slice) / faces),
            levels: whole.levels - first_level,
            integer: get(TEX_NUM_FORMAT) == num_format::INT,
            ..whole
        };
        let levels = self.levels(first, &whole, format)?.split_off(first_level as usize);
        let registers = (0..RESOURCE_WORDS).map(|word| get(SQ_TEX_RESOURCE_WORD0.after(word))).collect();
        let source = [registers].into_iter().chain(levels.iter().map(|level| words(level.bytes))).collect();
        self.decoded.get_or(source, || {
            let (is_srgb, side, mut stop) = (get(FORCE_DEGAMMA) == 1, format.side(), None);
            let texture = Texture::from_fn(view, |at| {
                let [x, y, z] = at.position.map(|part| part as u32);
                let place = [x / side, y / side, z + first_slice + at.slice as u32];
                let bytes = levels[at.level as usize].at(place, at.sample as usize);
                let element = bytes.map_err(|error| stop = Some(error)).map_or(0, load);
                let [r, g, b, a] = format.decode(element, (y % side * side + x % side) as usize);
                if is_srgb { [from_srgb(r), from_srgb(g), from_srgb(b), a] } else { [r, g, b, a] }
            });
            stop.map_or(Ok(texture.viewed(swizzle::unpack(get(TEX_DST_SEL)), !format.is_float())), Err)
        })
    }

    /// Where each level is. After the first, each has a size that is a power of two, and they follow each other.
    fn levels(&self, first: u32, shape: &Shape, format: TexelFormat) -> Result<Vec<Surface<'a>>> {
        let (element_bytes, side, samples) = (format.bytes(), format.side() as usize, shape.samples as usize);
        let get = |field: Field| self.registers.get(field.after(first)) as usize;
        let [width_unit, height_unit] = match get(TEX_ARRAY_MODE) as u32 {
            LINEAR_ALIGNED => [(GROUP_BYTES / element_bytes).max(64), 1],
            TILED_1D => [(GROUP_BYTES / TILE / element_bytes).max(TILE), TILE],
            TILED_2D if shape.levels == 1 => {
                [1, (TILE << get(BANK_HEIGHT) << (get(NUM_BANKS) + 1)) >> get(MACRO_TILE_ASPECT)]
            }
            TILED_2D => return Err(Stop::Unmodelled("a texture with 2D tiling and several levels".into())),
            mode => return Err(unmodelled("array mode", mode)),
        };
        let mut next = self.registers.base(TEX_MIP_ADDRESS.after(first));
        let level = |level| {
            let [width, height, depth] = shape.level_size(level).map(|length| length as usize);
            let (start, pitch, height) = match level {
                0 => (self.registers.base(TEX_BASE_ADDRESS.after(first)), (get(TEX_PITCH) + 1) * TILE / side, height),
                _ => (
                    next,
                    width.next_power_of_two().div_ceil(side).next_multiple_of(width_unit),
                    height.next_power_of_two(),
                ),
            };
            let slice = pitch * height.div_ceil(side).next_multiple_of(height_unit);
            let size = slice * (depth * shape.slices() as usize).next_power_of_two() * samples * element_bytes;
            if level != 0 {
                next += size as u64;
            }
            Ok(Surface { bytes: self.memory.up_to(start, size)?, element_bytes, samples, pitch, slice })
        };
        (0..shape.levels).map(level).collect()
    }

    pub(super) fn sampler(&self, number: u32) -> Option<Sampler> {
        use Wrap::*;
        const WRAPS: [Wrap; 8] = [
            Repeat,
            MirroredRepeat,
            ClampToEdge,
            MirrorClampToEdge,
            ClampToHalfBorder,
            MirrorClampToHalfBorder,
            ClampToBorder,
            MirrorClampToBorder,
        ];
        let get = |field: Field| self.registers.get(field.after(number * SAMPLER_WORDS));
        let filter = |is_linear| if is_linear { Filter::Linear } else { Filter::Nearest };
        let [least, most] = [MIN_LOD, MAX_LOD].map(|field| get(field) as f32 * LOD_UNIT);
        let (has_levels, one) = (get(MIP_FILTER) != 0, 1f32.to_bits());
        (get(SAMPLER_IS_VALID) == 1).then(|| Sampler {
            magnify: filter(get(XY_MAG_IS_LINEAR) == 1),
            minify: filter(get(XY_MIN_IS_LINEAR) == 1),
            mip: filter(get(MIP_FILTER) == 2),
            wrap: from_fn(|axis| WRAPS[get(CLAMP_XYZ) as usize >> (3 * axis) & 7]),
            has_seams: get(DISABLE_CUBE_WRAP) == 1,
            border: match get(BORDER_COLOR_TYPE) {
                0 => [0; 4],
                1 => [0, 0, 0, one],
                2 => [one; 4],
                _ => self.borders.get(&number).copied().unwrap_or([super::JUNK; 4]),
            },
            compare: Compare::numbered(get(DEPTH_COMPARE_FUNCTION)),
            lod_bias: self.registers.signed(LOD_BIAS.after(number * SAMPLER_WORDS)) as f32 * LOD_UNIT,
            min_lod: if has_levels { least } else { least.min(FIRST_LEVEL_ONLY) },
            max_lod: if has_levels { most } else { FIRST_LEVEL_ONLY },
        })
    }
}
