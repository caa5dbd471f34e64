//! What a shader is run on. The interpreter and the simulator take the same case, and its JSON is `kiln run --case`.

mod primitives;
mod random;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use shaderkiln::internal::limit;
use shaderkiln::ir::{Ir, Stage};
use spirv::BuiltIn;

use super::chip_math;
use super::outcome::{Outcome, Output};
use super::texture::{Sampler, Shape, Texture};
use crate::Result;
use crate::declaration::initial_blocks;
pub(super) use random::random_words;

/// The most texels in a case's texture, over all its levels and faces. They take 64 MiB.
const MAX_TEXELS: u32 = 1 << 22;
/// The most levels that a texture of that size can have.
const MAX_LEVELS: u32 = MAX_TEXELS.ilog2() + 1;
const DEFAULT_TOLERANCE: f32 = 0.01;

/// Some runs of one shader, and what they should give.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Case {
    /// The location of the output that expectations are about.
    #[serde(default)]
    pub output: u32,
    /// How far each component, clamped to 0..1 as a framebuffer does, may be from what is expected.
    pub tolerance: Option<f32>,
    /// Whether the primitives come from a triangle strip with adjacency.
    #[serde(default, skip_serializing_if = "is_default")]
    pub strip_adjacency: bool,
    /// The runs, which know nothing of each other.
    pub invocations: Vec<Invocation>,
}

/// One vertex, primitive, patch or pixel, or a whole compute dispatch. Whatever it does not give reads as zeros.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Invocation {
    /// Uniform and storage buffers.
    pub buffers: Vec<BoundBuffer>,
    /// For the simulator: what the blocks of each stage hold if there is no buffer for them.
    #[serde(skip)]
    pub(crate) initial_blocks: Vec<(Stage, Arc<[BoundBuffer]>)>,
    /// The push constants.
    pub push_constants: Vec<u32>,
    /// Textures and storage images.
    pub textures: Vec<BoundTexture>,
    /// Vertex attributes, or a fragment's varyings.
    pub inputs: Vec<Input>,
    /// The words of built-in inputs, by their SPIR-V names.
    pub built_ins: BTreeMap<String, Vec<u32>>,
    /// In a pipeline, the points (u, v) at which a patch is evaluated. There are six unless some are given.
    #[serde(skip_serializing_if = "is_default")]
    pub domain_points: Vec<[f32; 2]>,
    /// In a pipeline, the outputs of the stage before, which take the place of `inputs`.
    #[serde(skip)]
    pub(crate) received: Option<Vec<Output>>,
    /// `gl_FragCoord`.
    pub frag_coord: Option<[f32; 4]>,
    /// The size of a compute dispatch. One workgroup runs if it is absent.
    pub workgroups: Option<[u32; 3]>,
    /// The seed of whatever rays meet: hits, and what other shaders leave in payloads.
    #[serde(skip_serializing_if = "is_default")]
    pub scene: u64,
    /// The incoming payload, task payload or callable data. Words that are not given come from the scene, here and in the next two.
    #[serde(skip_serializing_if = "is_default")]
    pub payload: Vec<u32>,
    /// The hit attributes.
    #[serde(skip_serializing_if = "is_default")]
    pub hit_attributes: Vec<u32>,
    /// The shader record.
    #[serde(skip_serializing_if = "is_default")]
    pub shader_record: Vec<u32>,
    /// What the run should give.
    pub expect: Option<Expectation>,
}

/// Where a resource is bound.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub struct Binding {
    /// The descriptor set.
    pub set: u32,
    /// The binding in that set.
    pub binding: u32,
    /// Its place in an array of resources.
    #[serde(default, skip_serializing_if = "is_default")]
    pub element: u32,
}

/// A uniform or storage buffer.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct BoundBuffer {
    /// Where it is bound.
    #[serde(flatten)]
    pub at: Binding,
    /// Its device address, if the shader reaches it by one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub address: Option<u64>,
    /// Whether every address that no earlier buffer has falls into this one, whose words go round and round.
    #[serde(default, skip_serializing_if = "is_default")]
    pub repeats: bool,
    /// Its contents, laid out as the shader's decorations say.
    pub words: Vec<u32>,
}

/// An image, a sampler, or both.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct BoundTexture {
    /// Where it is bound.
    #[serde(flatten)]
    pub at: Binding,
    /// The image's shape. A sampler alone has none.
    pub shape: Option<Shape>,
    /// Four for each texel, in the order of [`Texture::from_fn`].
    #[serde(default)]
    pub words: Vec<u32>,
    /// The sampler.
    #[serde(default)]
    pub sampler: Sampler,
}

/// An input with a location. Words past the fourth belong to the next locations.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Input {
    /// Its location. For a built-in that each vertex has, it is [`FIRST_BUILT_IN`](crate::FIRST_BUILT_IN) plus its number.
    pub location: u32,
    /// Which vertex of a primitive or patch it belongs to.
    #[serde(default, skip_serializing_if = "is_default")]
    pub vertex: u32,
    /// Its components.
    pub words: Vec<u32>,
    /// For a varying that is interpolated, how much each component grows from one pixel to the next on its right.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ddx: Vec<f32>,
    /// The same for the pixel below.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ddy: Vec<f32>,
}

/// What an invocation should give.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Expectation {
    /// The fragment is dropped.
    Discard,
    /// The components of the case's output. Those that are `None` are not checked.
    #[serde(untagged)]
    Color([Option<f32>; 4]),
}

/// One component of an input across the screen.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Plane {
    /// Its bits at the invocation's pixel.
    pub bits: u32,
    /// Its slopes along x and y.
    pub slopes: [f32; 2],
}

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Case {
    /// A case with no expectations of its own.
    pub fn new(invocations: Vec<Invocation>) -> Self {
        Self { invocations, ..Self::default() }
    }

    /// Takes the initial values of a stage's uniforms, which its program does not have, for the simulator.
    pub fn add_initial_values(&mut self, ir: &Ir) {
        let blocks = Arc::<[_]>::from(initial_blocks(ir));
        self.invocations.iter_mut().for_each(|invocation| invocation.initial_blocks.push((ir.stage(), blocks.clone())));
    }

    /// Reads a case file. A byte-order mark is allowed.
    pub fn from_json(json: &[u8]) -> Result<Self, serde_json::Error> {
        serde_json::from_slice(json.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(json))
    }

    /// Says how the first of `outcomes` that misses its invocation's expectation does so.
    pub fn check(&self, outcomes: &[Outcome]) -> Result<(), String> {
        let tolerance = self.tolerance.unwrap_or(DEFAULT_TOLERANCE);
        for (index, (invocation, outcome)) in self.invocations.iter().zip(outcomes).enumerate() {
            let words = outcome.output(self.output).unwrap_or_default();
            // An undefined word has bits too, which may well clamp to the 0 or 1 that is expected.
            let color: Vec<_> =
                words.iter().map(|word| (!outcome.is_undefined(*word)).then_some(f32::from_bits(word.bits))).collect();
            let is_near = |(lane, wanted): (usize, &Option<f32>)| {
                wanted.is_none_or(|wanted| {
                    color
                        .get(lane)
                        .copied()
                        .flatten()
                        .is_some_and(|got| (chip_math::saturate(got) - wanted).abs() <= tolerance)
                })
            };
            let wanted = match invocation.expect {
                Some(Expectation::Discard) if !outcome.discarded => "a discard".into(),
                Some(Expectation::Color(wanted)) if outcome.discarded || !wanted.iter().enumerate().all(is_near) => {
                    serde_json::to_string(&wanted).unwrap_or_default()
                }
                _ => continue,
            };
            let shown: Vec<_> = color.iter().map(|part| part.map_or("_".into(), |part| format!("{part:?}"))).collect();
            let got = if outcome.discarded { "a discard".into() } else { format!("[{}]", shown.join(", ")) };
            return Err(format!("invocation {index}: expected {wanted} at location {}, got {got}", self.output));
        }
        Ok(())
    }
}

impl Invocation {
    /// The buffer that is bound `at`.
    pub fn buffer(&self, at: Binding) -> Option<&BoundBuffer> {
        self.buffers.iter().find(|buffer| buffer.at == at)
    }

    /// The same for a uniform block of `stage`, or else its initial values.
    pub(crate) fn uniform_block(&self, stage: Stage, at: Binding) -> Option<&BoundBuffer> {
        let own = self.initial_blocks.iter().filter(|&&(owner, _)| owner == stage);
        self.buffer(at).or_else(|| own.flat_map(|(_, blocks)| blocks.iter()).find(|block| block.at == at))
    }

    /// The texture or sampler that is bound `at`.
    pub fn texture(&self, at: Binding) -> Option<&BoundTexture> {
        self.textures.iter().find(|texture| texture.at == at)
    }

    /// One input component. `word` is four times its location, plus its place in that location.
    pub fn input(&self, vertex: u32, word: u64) -> Plane {
        let found = self.inputs.iter().filter(|input| input.vertex == vertex).find_map(|input| {
            let index = usize::try_from(word.checked_sub(4 * u64::from(input.location))?).ok()?;
            let slopes = [&input.ddx, &input.ddy].map(|slopes| slopes.get(index).copied().unwrap_or(0.0));
            Some(Plane { bits: *input.words.get(index)?, slopes })
        });
        found.unwrap_or_default()
    }

    /// One word of a built-in input. Unless the case says otherwise, the pixel is the top left one, faces front, and
    /// covers the sample that is shaded, which is at its centre.
    pub(crate) fn built_in(&self, built_in: BuiltIn, word: usize) -> Plane {
        if built_in == BuiltIn::FragCoord {
            let value = self.frag_coord.unwrap_or([0.5, 0.5, 0.5, 1.0]).get(word).copied().unwrap_or(0.0);
            return Plane { bits: value.to_bits(), slopes: [0, 1].map(|axis| f32::from(word == axis)) };
        }
        let given = self.built_ins.get(&format!("{built_in:?}")).and_then(|words| words.get(word).copied());
        let default = match built_in {
            BuiltIn::FrontFacing => 1,
            BuiltIn::SampleMask if word == 0 => self.sample_bit(),
            BuiltIn::SamplePosition => 0.5f32.to_bits(),
            _ => 0,
        };
        Plane { bits: given.unwrap_or(default), slopes: [0.0; 2] }
    }

    /// The bit of a sample mask that stands for the sample that is shaded.
    pub(crate) fn sample_bit(&self) -> u32 {
        1u32.wrapping_shl(self.built_in(BuiltIn::SampleId, 0).bits)
    }
}

impl Plane {
    /// Its bits `x` pixels to the right and `y` down.
    pub fn at(self, [x, y]: [f32; 2]) -> u32 {
        if self.slopes == [0.0; 2] {
            return self.bits;
        }
        chip_math::interpolate(self.corners().map(f32::from_bits), [x, y]).to_bits()
    }

    /// Its bits at the vertices of the triangle: the pixel, the next on its right, and the one below.
    pub fn corners(self) -> [u32; 3] {
        let step = |slope: f32| if slope == 0.0 { self.bits } else { (f32::from_bits(self.bits) + slope).to_bits() };
        [0.0, self.slopes[0], self.slopes[1]].map(step)
    }
}

impl BoundTexture {
    /// Its image, if it has one. Texels that `words` lacks are zeros.
    pub fn image(&self) -> Result<Option<Texture>> {
        let Some(shape) = self.shape else { return Ok(None) };
        if shape.levels > MAX_LEVELS {
            return Err(limit(MAX_LEVELS, "levels in a case's texture"));
        } else if shape.all_texels() > MAX_TEXELS as usize {
            return Err(limit(MAX_TEXELS, "texels in a case's texture"));
        }
        let mut texels = self.words.as_chunks().0.iter().copied();
        Ok(Some(Texture::from_fn(shape, |_| texels.next().unwrap_or_default())))
    }
}

impl Input {
    /// An input that is the same at every pixel.
    pub fn flat(location: u32, words: Vec<u32>) -> Self {
        Self { location, vertex: 0, words, ddx: vec![], ddy: vec![] }
    }
}
