//! Sampling: the level of detail, wrapping, comparing and filtering.

use std::array::from_fn;

use serde::{Deserialize, Serialize};

use super::{Address, Dimension, Texel, Texture, cube};

/// How to choose between neighbouring texels or levels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Filter {
    /// The nearest.
    #[default]
    Nearest,
    /// A blend.
    Linear,
}

/// What lies outside a texture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Wrap {
    /// Copies of it.
    #[default]
    Repeat,
    /// Copies, every other one reversed.
    MirroredRepeat,
    /// Its edge.
    ClampToEdge,
    /// The sampler's border.
    ClampToBorder,
    /// One reversed copy, and then its edge.
    MirrorClampToEdge,
    /// One reversed copy, and then the border.
    MirrorClampToBorder,
    /// Its edge, which a linear filter blends evenly with the border: OpenGL's `GL_CLAMP`.
    ClampToHalfBorder,
    /// One reversed copy, and then the same.
    MirrorClampToHalfBorder,
}

/// When a depth comparison passes. The reference is on the left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Compare {
    Never,
    Less,
    Equal,
    #[default]
    LessOrEqual,
    Greater,
    NotEqual,
    GreaterOrEqual,
    Always,
}

/// A sampler.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sampler {
    /// The filter when the level of detail is 0 or less.
    pub magnify: Filter,
    /// The filter otherwise.
    pub minify: Filter,
    /// The filter between levels.
    pub mip: Filter,
    /// For x, y and z. A cube without seams ignores it.
    pub wrap: [Wrap; 3],
    /// Whether each face of a cube is filtered alone.
    #[serde(skip)]
    pub has_seams: bool,
    /// The border.
    pub border: Texel,
    /// For look-ups that have a reference.
    pub compare: Compare,
    /// Added to every level of detail.
    pub lod_bias: f32,
    /// The least level of detail.
    pub min_lod: f32,
    /// The greatest.
    pub max_lod: f32,
}

impl Default for Sampler {
    fn default() -> Self {
        Self {
            magnify: Filter::Nearest,
            minify: Filter::Nearest,
            mip: Filter::Nearest,
            wrap: [Wrap::Repeat; 3],
            has_seams: false,
            border: [0; 4],
            compare: Compare::default(),
            lod_bias: 0.0,
            min_lod: 0.0,
            max_lod: f32::MAX,
        }
    }
}

/// Where the level of detail comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lod {
    /// It is given.
    Explicit(f32),
    /// From the change in the coordinates along the screen's x, and along its y.
    Gradients([[f32; 3]; 2]),
    /// From the coordinates of a quad.
    Implicit {
        /// Those of its top left, top right and bottom left pixels.
        quad: [[f32; 3]; 3],
        /// Added to the result.
        bias: f32,
    },
}

/// Where to sample.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Lookup {
    /// Normalised coordinates, or for a cube a direction. Those that the texture lacks are ignored.
    pub coordinates: [f32; 3],
    /// The layer of an array, which is rounded to even and clamped.
    pub layer: f32,
    /// In texels.
    pub offset: [i32; 3],
    /// For a depth comparison. Its result is in all four channels.
    pub reference: Option<f32>,
}

/// A look-up on one level and one slice, with a cube's face already chosen.
struct Footprint<'a> {
    texture: &'a Texture,
    sampler: &'a Sampler,
    reference: Option<f32>,
    level: u32,
    slice: u32,
    size: [i32; 3],
    /// In texels.
    point: [f32; 3],
    offset: [i32; 3],
}

impl Wrap {
    /// The texel that stands at `index`; none for the border.
    fn apply(self, index: i32, length: i32) -> Option<i32> {
        let mirror = |index: i32| if index < 0 { !index } else { index };
        match self {
            Self::Repeat => Some(index.rem_euclid(length)),
            Self::MirroredRepeat => Some(length - 1 - mirror(index.rem_euclid(2 * length) - length)),
            Self::ClampToEdge => Some(index.clamp(0, length - 1)),
            Self::ClampToBorder | Self::ClampToHalfBorder => (0..length).contains(&index).then_some(index),
            Self::MirrorClampToEdge => Some(mirror(index).min(length - 1)),
            Self::MirrorClampToBorder | Self::MirrorClampToHalfBorder => Some(mirror(index)).filter(|&at| at < length),
        }
    }

    /// Where a look-up at `point` reads, in texels.
    fn limit(self, point: f32, length: i32) -> f32 {
        let end = (length as f32).next_down();
        match self {
            Self::ClampToHalfBorder => point.clamp(0.0, end),
            Self::MirrorClampToHalfBorder => point.clamp(-end, end),
            _ => point,
        }
    }
}

impl Compare {
    /// The chip's comparisons, by their numbers.
    pub(crate) fn numbered(number: u32) -> Self {
        use Compare::*;
        [Never, Less, Equal, LessOrEqual, Greater, NotEqual, GreaterOrEqual, Always][number as usize % 8]
    }

    pub(crate) fn passes(self, reference: f32, depth: f32) -> bool {
        match self {
            Self::Never => false,
            Self::Less => reference < depth,
            Self::Equal => reference == depth,
            Self::LessOrEqual => reference <= depth,
            Self::Greater => reference > depth,
            Self::NotEqual => reference != depth,
            Self::GreaterOrEqual => reference >= depth,
            Self::Always => true,
        }
    }
}

fn blend(low: Texel, high: Texel, weight: f32) -> Texel {
    from_fn(|chan| (f32::from_bits(low[chan]) * (1.0 - weight) + f32::from_bits(high[chan]) * weight).to_bits())
}

/// A NaN counts as zero, so that the result is the same on every host.
fn number(value: f32) -> f32 {
    if value.is_nan() { 0.0 } else { value }
}

impl Texture {
    /// A filtered texel.
    pub fn sample(&self, sampler: &Sampler, lookup: &Lookup, lod: Lod) -> Texel {
        let [level, unclamped] = self.query_lod(sampler, lookup.coordinates, lod);
        let magnifies = unclamped.max(sampler.min_lod).min(sampler.max_lod) <= 0.0;
        let filter = if magnifies { sampler.magnify } else { sampler.minify };
        let filtered = |level: u32| {
            let footprint = self.footprint(sampler, lookup, level);
            if filter == Filter::Nearest || self.shape.integer { footprint.nearest() } else { footprint.linear() }
        };
        let (low, weight) = (level as u32, level - libm::floorf(level));
        if weight == 0.0 { filtered(low) } else { blend(filtered(low), filtered(low + 1), weight) }
    }

    /// One channel of the four texels that a linear filter would blend on level 0.
    pub fn gather(&self, sampler: &Sampler, lookup: &Lookup, channel: usize) -> Texel {
        let footprint = self.footprint(sampler, lookup, 0);
        let ([x, y, _], _) = footprint.corner();
        [(0, 1), (1, 1), (1, 0), (0, 0)].map(|(right, down)| footprint.texel([x + right, y + down, 0])[channel % 4])
    }

    /// The level that would be read, and the level of detail before clamping.
    pub fn query_lod(&self, sampler: &Sampler, coordinates: [f32; 3], lod: Lod) -> [f32; 2] {
        let unclamped = number(sampler.lod_bias + self.base_lod(coordinates, lod));
        let level = unclamped.max(sampler.min_lod).min(sampler.max_lod).clamp(0.0, (self.shape.levels - 1) as f32);
        let is_whole = sampler.mip == Filter::Nearest || self.shape.integer;
        [if is_whole { libm::ceilf(level + 0.5) - 1.0 } else { level }, unclamped]
    }

    fn base_lod(&self, coordinates: [f32; 3], lod: Lod) -> f32 {
        let is_cube = self.shape.dimension == Dimension::Cube;
        let (gradients, bias) = match lod {
            Lod::Explicit(lod) => return lod,
            Lod::Gradients(gradients) if is_cube => (
                gradients.map(|gradient| cube::project_gradient(cube::face_of(coordinates), coordinates, gradient)),
                0.0,
            ),
            Lod::Gradients(gradients) => (gradients, 0.0),
            Lod::Implicit { quad, bias } => {
                let [origin, right, below] =
                    quad.map(|at| if is_cube { cube::project(cube::face_of(quad[0]), at) } else { at });
                ([right, below].map(|next| from_fn(|axis| next[axis] - origin[axis])), bias)
            }
        };
        let [across, down] = gradients.map(|gradient: [f32; 3]| {
            let scaled =
                gradient.into_iter().zip(self.shape.size).map(|(change, length)| f64::from(change) * f64::from(length));
            scaled.take(self.shape.dimension.axes()).map(|texels| texels * texels).sum::<f64>()
        });
        (0.5 * libm::log2(across.max(down))) as f32 + bias
    }

    fn footprint<'a>(&'a self, sampler: &'a Sampler, lookup: &Lookup, level: u32) -> Footprint<'a> {
        /// Further out than this, a float cannot tell texels apart.
        const FAR: f32 = (1 << 24) as f32;
        let shape = &self.shape;
        let mut slice = (libm::rintf(lookup.layer) as u32).min(shape.layers.unwrap_or(1) - 1);
        let mut coordinates = lookup.coordinates;
        if shape.dimension == Dimension::Cube {
            let face = cube::face_of(coordinates);
            (slice, coordinates) = (slice * cube::FACES + face, cube::project(face, coordinates));
        }
        let size = shape.level_size(level).map(|length| length as i32);
        let point = from_fn(|axis| {
            sampler.wrap[axis].limit(number(coordinates[axis] * size[axis] as f32).clamp(-FAR, FAR), size[axis])
        });
        let offset = lookup.offset.map(|offset| offset.clamp(-FAR as i32, FAR as i32));
        Footprint { texture: self, sampler, reference: lookup.reference, level, slice, size, point, offset }
    }
}

impl Footprint<'_> {
    fn dimension(&self) -> Dimension {
        self.texture.shape.dimension
    }

    fn nearest(&self) -> Texel {
        let position = from_fn(|axis| libm::floorf(self.point[axis]) as i32 + self.offset[axis]);
        let is_cube = self.dimension() == Dimension::Cube;
        self.texel(if is_cube { self.clamp(position) } else { position })
    }

    fn clamp(&self, position: [i32; 3]) -> [i32; 3] {
        from_fn(|axis| position[axis].clamp(0, self.size[axis] - 1))
    }

    /// The first texel that a linear filter reads, and the weight of the next along each axis.
    fn corner(&self) -> ([i32; 3], [f32; 3]) {
        let floors = self.point.map(|at| libm::floorf(at - 0.5));
        (from_fn(|axis| floors[axis] as i32 + self.offset[axis]), from_fn(|axis| self.point[axis] - 0.5 - floors[axis]))
    }

    fn linear(&self) -> Texel {
        let ((corner, weights), axes) = (self.corner(), self.dimension().axes());
        let mut texels = [[0; 4]; 8];
        for (steps, texel) in texels.iter_mut().enumerate().take(1 << axes) {
            *texel = self.texel(from_fn(|axis| corner[axis] + (steps >> axis & 1) as i32));
        }
        for axis in (0..axes).rev() {
            for low in 0..1 << axis {
                texels[low] = blend(texels[low], texels[low + (1 << axis)], weights[axis]);
            }
        }
        texels[0]
    }

    /// A texel after wrapping and comparing.
    fn texel(&self, position: [i32; 3]) -> Texel {
        let is_seamless = self.dimension() == Dimension::Cube && !self.sampler.has_seams;
        let address = if is_seamless { Some(self.on_cube(position)) } else { self.wrap(position) };
        let texel = address.map_or(self.sampler.border, |address| self.texture.stored(address));
        let Some(reference) = self.reference else { return self.texture.swizzled(texel) };
        let reference = if self.texture.is_normalised { reference.clamp(0.0, 1.0) } else { reference };
        let passes = self.sampler.compare.passes(reference, f32::from_bits(texel[0]));
        self.texture.swizzled([f32::from(passes).to_bits(); 4])
    }

    fn address(&self, position: [i32; 3], slice: u32) -> Address {
        Address { position, slice: slice as i32, level: self.level as i32, sample: 0 }
    }

    fn wrap(&self, position: [i32; 3]) -> Option<Address> {
        let mut wrapped = [0; 3];
        for axis in 0..self.dimension().axes() {
            wrapped[axis] = self.sampler.wrap[axis].apply(position[axis], self.size[axis])?;
        }
        Some(self.address(wrapped, self.slice))
    }

    /// Past an edge lies the next face. Past a corner, one of the two next faces stands in for all three.
    fn on_cube(&self, [x, y, _]: [i32; 3]) -> Address {
        let (face, length) = (self.slice % cube::FACES, self.size[0] as f32);
        let direction = cube::direction(face, (x as f32 + 0.5) / length, (y as f32 + 0.5) / length);
        let next_face = cube::face_of(direction);
        let position = cube::project(next_face, direction).map(|at| (at * length) as i32);
        self.address(self.clamp(position), self.slice - face + next_face)
    }
}
