//! A plain reference texture unit that follows Vulkan's rules, shared by the interpreter and the simulator.
//!
//! It computes in full precision, has no anisotropic filter, and takes one level of detail for a whole quad.

pub mod cube;
mod sample;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use sample::{Compare, Filter, Lod, Lookup, Sampler, Wrap};

/// The bits of four channels: floats or integers, as the texture's [`Shape`] says.
pub type Texel = [u32; 4];

/// How a texture is addressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Dimension {
    /// A row.
    D1,
    /// A plane.
    D2,
    /// A volume.
    D3,
    /// Six square faces, chosen by a direction.
    Cube,
    /// A row that is only fetched from.
    Buffer,
}

/// All about a texture but its texels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Shape {
    /// How it is addressed.
    pub dimension: Dimension,
    /// The width, height and depth of level 0; 1 along an axis that it lacks.
    pub size: [u32; 3],
    /// For an array, its layers; for a cube array, its cubes.
    pub layers: Option<u32>,
    /// Mip levels.
    #[serde(default)]
    pub levels: u32,
    /// Samples in a texel.
    #[serde(default)]
    pub samples: u32,
    /// Whether the texels are integers, which are never blended.
    #[serde(default)]
    pub integer: bool,
}

/// Which texel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Address {
    /// x, y and z; 0 along an axis that the texture lacks.
    pub position: [i32; 3],
    /// The layer; for a cube, the face plus six times the cube.
    pub slice: i32,
    /// The mip level.
    pub level: i32,
    /// The sample.
    pub sample: i32,
}

/// A texture, with its texels already converted from their format.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Texture {
    shape: Shape,
    texels: Arc<Vec<Texel>>,
    /// Which channel each of a result comes from; 4 is zero and 5 is one.
    selects: [u8; 4],
    /// Whether the format holds only 0 to 1, to which a comparison then clamps its reference.
    is_normalised: bool,
}

impl Dimension {
    /// How many axes a level has. A cube's faces have two.
    pub fn axes(self) -> usize {
        match self {
            Self::D1 | Self::Buffer => 1,
            Self::D2 | Self::Cube => 2,
            Self::D3 => 3,
        }
    }
}

impl Shape {
    /// One level of float texels, not an array.
    pub fn new(dimension: Dimension, size: [u32; 3]) -> Self {
        Self { dimension, size, layers: None, levels: 1, samples: 1, integer: false }
    }

    /// The size of a level.
    pub fn level_size(&self, level: u32) -> [u32; 3] {
        self.size.map(|length| length.checked_shr(level).unwrap_or(0).max(1))
    }

    /// Layers times faces.
    pub fn slices(&self) -> u32 {
        self.layers.unwrap_or(1).saturating_mul(if self.dimension == Dimension::Cube { cube::FACES } else { 1 })
    }

    /// The length along each part of an address within a level, from the slowest to vary to the fastest.
    fn extents(&self, level: u32) -> [usize; 5] {
        let [width, height, depth] = self.level_size(level);
        [self.slices(), depth, height, width, self.samples].map(|length| length as usize)
    }

    fn texel_count(&self, level: u32) -> usize {
        self.extents(level).into_iter().fold(1, usize::saturating_mul)
    }

    fn with_ones_for_zeros(self) -> Self {
        let (layers, levels, samples) =
            (self.layers.map(|layers| layers.max(1)), self.levels.max(1), self.samples.max(1));
        Self { size: self.level_size(0), layers, levels, samples, ..self }
    }

    /// How many texels a texture of this shape holds, over all its levels and faces.
    pub(super) fn all_texels(self) -> usize {
        let shape = self.with_ones_for_zeros();
        (0..shape.levels).map(|level| shape.texel_count(level)).fold(0, usize::saturating_add)
    }

    fn index(&self, address: Address) -> Option<usize> {
        let level = u32::try_from(address.level).ok().filter(|&level| level < self.levels)?;
        let [x, y, z] = address.position;
        let mut parts = [address.slice, z, y, x, address.sample].into_iter().zip(self.extents(level));
        let within = parts.try_fold(0, |index, (part, length)| {
            usize::try_from(part).ok().filter(|&part| part < length).map(|part| index * length + part)
        })?;
        Some((0..level).map(|level| self.texel_count(level)).sum::<usize>() + within)
    }
}

impl Texture {
    /// Asks `texel` for each texel in turn: by level, then slice, z, y, x and sample. A zero in `shape` counts as 1.
    pub fn from_fn(shape: Shape, mut texel: impl FnMut(Address) -> Texel) -> Self {
        let shape = shape.with_ones_for_zeros();
        let mut texels = Vec::with_capacity(shape.all_texels());
        for level in 0..shape.levels {
            let [slices, depth, height, width, samples] = shape.extents(level).map(|length| length as i32);
            for (slice, z) in (0..slices).flat_map(|slice| (0..depth).map(move |z| (slice, z))) {
                for (y, x) in (0..height).flat_map(|y| (0..width).map(move |x| (y, x))) {
                    let address = |sample| Address { position: [x, y, z], slice, level: level as i32, sample };
                    texels.extend((0..samples).map(address).map(&mut texel));
                }
            }
        }
        Self { shape, texels: texels.into(), selects: [0, 1, 2, 3], is_normalised: false }
    }

    /// As a chip's resource shows it. The swizzle comes after any comparison.
    pub(crate) fn viewed(self, selects: [u8; 4], is_normalised: bool) -> Self {
        Self { selects, is_normalised, ..self }
    }

    fn swizzled(&self, [x, y, z, w]: Texel) -> Texel {
        let choices = [x, y, z, w, 0, if self.shape.integer { 1 } else { 1f32.to_bits() }, 0, 0];
        self.selects.map(|select| choices[usize::from(select) % choices.len()])
    }

    /// Its shape.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// Every texel, in the order of [`from_fn`](Self::from_fn).
    pub fn texels(&self) -> &[Texel] {
        &self.texels
    }

    /// One texel, or zeros outside the texture.
    pub fn fetch(&self, address: Address) -> Texel {
        self.swizzled(self.stored(address))
    }

    fn stored(&self, address: Address) -> Texel {
        self.shape.index(address).map_or([0; 4], |index| self.texels[index])
    }

    /// One texel of a storage image, if it is inside.
    pub fn texel_mut(&mut self, address: Address) -> Option<&mut Texel> {
        self.shape.index(address).map(|index| &mut Arc::make_mut(&mut self.texels)[index])
    }
}
