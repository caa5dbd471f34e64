//! Texture fetches: from the chip's operand conventions to the reference texture unit.

use std::array::from_fn;

use shaderkiln::internal::decode::Fetch;
use shaderkiln::internal::isa::{FetchOp, tex0, tex1};
use shaderkiln::internal::{ChipErrata, Errata};
use shaderkiln::r600::Generation;

use super::value::all;
use super::wave::{Feed, QUAD_LANES, Wave};
use super::{Cause, FaultKind, Machine, Poison, Resource, Value};
use crate::chip_math;
use crate::texture::{Address, Dimension, Lod, Lookup, Sampler, Shape, Texture, cube};

const NO_RESULT: Value = Cause::NoResult.poison();
/// From Evergreen on, a cube array's third coordinate is the face plus this many times the cube.
const CUBE_STRIDE: f32 = 8.0;
/// LOD_BIAS has four bits of fraction.
const BIAS_UNIT: f32 = 1.0 / 16.0;
/// A sample map in which neighbouring samples have changed places, so that code which skips the map goes wrong.
const SAMPLE_MAP: u32 = 0x6745_2301;

/// What earlier fetches of the clause have set for one lane.
#[derive(Clone, Copy)]
pub(super) struct TextureState {
    gradients: [[Value; 4]; 2],
    offsets: [Value; 4],
    cube: Value,
}

impl Default for TextureState {
    fn default() -> Self {
        let unset = [Cause::FetchClause.poison(); 4];
        Self { gradients: [unset; 2], offsets: unset, cube: unset[0] }
    }
}

fn float(value: Value) -> Result<f32, Poison> {
    value.map(|bits| chip_math::flush(f32::from_bits(bits)))
}

/// One lane's view of a texture fetch.
struct Access<'a> {
    fetch: &'a Fetch,
    texture: &'a Texture,
    shape: &'a Shape,
    source: [Value; 4],
    /// The sources of its quad, in a pixel shader.
    quad: Option<&'a [[Value; 4]]>,
    state: &'a TextureState,
    errata: Errata,
    generation: Generation,
}

/// A quad's sources. Whatever is undefined in the other lanes is so for `own` because it is their neighbour.
fn seen_from(own: usize, quad: &[[Value; 4]]) -> [[Value; 4]; QUAD_LANES] {
    from_fn(|lane| if lane == own { quad[lane] } else { quad[lane].map(|value| value.or(Cause::Neighbour.poison())) })
}

impl Wave<'_> {
    pub(super) fn fetch_texture(
        &self,
        lane: usize,
        fetch: &Fetch,
        sources: &[[Value; 4]],
        state: &mut TextureState,
        machine: &Machine,
    ) -> Result<[Value; 4], FaultKind> {
        let (chip, source) = (self.registers.chip, sources[lane]);
        let quad = sources.chunks(QUAD_LANES).nth(lane / QUAD_LANES).filter(|_| matches!(self.feed, Feed::Quads(_)));
        let quad = quad.map(|quad| seen_from(lane % QUAD_LANES, quad));
        let quad = quad.as_ref().map(|quad| &quad[..]);
        match fetch.op {
            FetchOp::SetGradientsH => state.gradients[0] = source,
            FetchOp::SetGradientsV => state.gradients[1] = source,
            FetchOp::SetTextureOffsets => state.offsets = source,
            FetchOp::SetCubemapIndex => state.cube = source[0],
            FetchOp::GetGradientsH | FetchOp::GetGradientsV => {
                let is_fine = tex0::INST_MOD.on(chip.generation()).is_set(fetch.words[0]);
                let step = if fetch.op == FetchOp::GetGradientsH { 1 } else { 2 };
                let from = if is_fine { (lane % QUAD_LANES) & !step } else { 0 };
                return Ok(from_fn(|chan| {
                    let quad = Cause::Input.unless(quad)?;
                    Ok(chip_math::add(float(quad[from + step][chan])?, -float(quad[from][chan])?).to_bits())
                }));
            }
            FetchOp::KeepGradients => return Err(FaultKind::Unsupported(fetch.op.name())),
            _ => {
                let result = self.texture(fetch, machine).and_then(|texture| {
                    let (shape, errata, generation) = (texture.shape(), chip.errata(), chip.generation());
                    Access { fetch, texture, shape, source, quad, state, errata, generation }
                        .run(self.sampler(fetch, machine))
                });
                return Ok(result.unwrap_or_else(|poison| [Err(poison); 4]));
            }
        }
        Ok([NO_RESULT; 4])
    }

    fn texture<'m>(&self, fetch: &Fetch, machine: &'m Machine) -> Result<&'m Texture, Poison> {
        let Resource::Texture(texture) = self.resource(fetch, machine)? else { return Cause::Resource.poison() };
        Cause::Resource
            .unless(machine.textures.get(texture).filter(|texture| texture.shape().dimension != Dimension::Buffer))
    }

    fn sampler(&self, fetch: &Fetch, machine: &Machine) -> Result<Sampler, Poison> {
        let number = self.indexed(fetch.sampler(), fetch.index_modes()[1])?;
        let sampler = Cause::Resource.unless(machine.samplers.get(&number))?;
        Ok(Sampler {
            lod_bias: sampler.lod_bias + tex1::LOD_BIAS.get_signed(fetch.words[1]) as f32 * BIAS_UNIT,
            ..*sampler
        })
    }
}

impl Access<'_> {
    fn run(&self, sampler: Result<Sampler, Poison>) -> Result<[Value; 4], Poison> {
        use FetchOp::*;
        Ok(match self.fetch.op {
            Ld => self.load()?,
            GetTextureResinfo => self.size(),
            GetNumberOfSamples => [NO_RESULT, NO_RESULT, NO_RESULT, Ok(self.shape.samples)],
            GetLod => {
                let [level, unclamped] =
                    self.texture.query_lod(&sampler?, self.coordinates(self.source)?, self.implicit_lod(0.0)?);
                let [x, y] =
                    if self.generation.is_evergreen_or_later() { [unclamped, level] } else { [level, unclamped] };
                [Ok(x.to_bits()), Ok(y.to_bits()), NO_RESULT, NO_RESULT]
            }
            // Nothing says where FETCH4 finds the texels of an integer format.
            Fetch4 if self.shape.integer => [NO_RESULT; 4],
            Fetch4 | Gather4 | Gather4O | Gather4C | Gather4CO => self.gather(&sampler?)?.map(Ok),
            _ => {
                let sampler = sampler?;
                let lod_matters = self.shape.levels > 1 || sampler.minify != sampler.magnify;
                let lod = if lod_matters { self.lod()? } else { Lod::Explicit(0.0) };
                self.texture.sample(&sampler, &self.lookup()?, lod).map(Ok)
            }
        })
    }

    fn modifier(&self) -> u32 {
        tex0::INST_MOD.on(self.generation).get(self.fetch.words[0])
    }

    fn is_cube(&self) -> bool {
        self.shape.dimension == Dimension::Cube
    }

    fn is_normalised(&self, axis: usize) -> bool {
        tex1::NORMALISED.get(self.fetch.words[1]) >> axis & 1 == 1
    }

    fn load(&self) -> Result<[Value; 4], Poison> {
        if self.modifier() != 0 {
            return Ok([Ok(SAMPLE_MAP), NO_RESULT, NO_RESULT, NO_RESULT]);
        }
        Cause::Operand.unless((self.fetch.offsets() == [0; 3]).then_some(()))?;
        let mut address = Address::default();
        for axis in 0..self.shape.dimension.axes() {
            address.position[axis] = self.source[axis]? as i32;
        }
        if self.shape.layers.is_some() || self.is_cube() {
            address.slice = self.source[2]? as i32;
        }
        match self.source[3]? as i32 {
            level if self.shape.samples == 1 => address.level = level,
            sample => address.sample = sample ^ i32::from(self.generation.is_evergreen_or_later()),
        }
        Ok(self.texture.fetch(address).map(Ok))
    }

    /// The layers follow the last axis. A cube array's come from the driver instead.
    fn size(&self) -> [Value; 4] {
        let axes = self.shape.dimension.axes();
        from_fn(|chan| match self.shape.layers {
            _ if chan == 3 => Ok(self.shape.levels),
            _ if chan < axes => Ok(self.shape.level_size(self.source[0]?)[chan]),
            Some(layers) if chan == axes && !self.is_cube() => Ok(layers),
            _ => NO_RESULT,
        })
    }

    fn gather(&self, sampler: &Sampler) -> Result<[u32; 4], Poison> {
        let mut lookup = self.lookup()?;
        if self.shape.integer && self.errata.contains(Errata::INTEGER_GATHER_OFFSET) && !self.is_cube() {
            lookup.coordinates = from_fn(|axis| lookup.coordinates[axis] + 0.5 / self.shape.size[axis] as f32);
        }
        let [x, y, z, w] = self.texture.gather(sampler, &lookup, self.modifier() as usize);
        let is_rotated = self.fetch.op == FetchOp::Fetch4 || self.errata.contains(Errata::GATHER_ORDER);
        Ok(if is_rotated { [z, x, y, w] } else { [x, y, z, w] })
    }

    /// A point or a gradient along the texture's axes, normalised.
    fn normalised(&self, source: [Value; 4]) -> Result<[f32; 3], Poison> {
        all(from_fn(|axis| match axis < self.shape.dimension.axes() {
            true if self.is_normalised(axis) => float(source[axis]),
            true => Ok(float(source[axis])? / self.shape.size[axis] as f32),
            false => Ok(0.0),
        }))
    }

    fn face(&self, source: [Value; 4]) -> Result<u32, Poison> {
        let slice = float(source[2])?.max(0.0);
        let face = if self.generation.is_evergreen_or_later() { slice % CUBE_STRIDE } else { slice };
        Cause::Operand.unless(Some(face as u32).filter(|&face| face < cube::FACES))
    }

    /// A cube's face runs from 1 to 2.
    fn coordinates(&self, source: [Value; 4]) -> Result<[f32; 3], Poison> {
        let point @ [s, t, _] = self.normalised(source)?;
        Ok(if self.is_cube() { cube::direction(self.face(source)?, s - 1.0, t - 1.0) } else { point })
    }

    fn lookup(&self) -> Result<Lookup, Poison> {
        use FetchOp::*;
        let layer = match self.shape.layers {
            None => 0.0,
            Some(_) if self.is_cube() && !self.generation.is_evergreen_or_later() => float(self.state.cube)?,
            Some(_) if self.is_cube() => float(self.source[2])? / CUBE_STRIDE,
            Some(_) if self.is_normalised(2) => return Cause::Operand.poison(),
            Some(_) => float(self.source[2])?,
        };
        let reference = match self.fetch.op {
            SampleCL | SampleCLb => Some(float(self.source[2])?),
            SampleC | SampleCLz | SampleCG | Gather4C | Gather4CO => Some(float(self.source[3])?),
            _ => None,
        };
        let halves = self.fetch.offsets();
        let offset = all(from_fn(|axis| match self.fetch.op {
            Gather4O | Gather4CO if axis < 2 => Ok(self.state.offsets[axis]? as i32),
            _ => Cause::Operand.unless((halves[axis] % 2 == 0).then_some(halves[axis] / 2)),
        }))?;
        Ok(Lookup { coordinates: self.coordinates(self.source)?, layer: libm::floorf(layer), offset, reference })
    }

    fn lod(&self) -> Result<Lod, Poison> {
        use FetchOp::*;
        match self.fetch.op {
            SampleL | SampleCL => float(self.source[3]).map(Lod::Explicit),
            SampleLz | SampleCLz => Ok(Lod::Explicit(0.0)),
            SampleLb | SampleCLb => self.implicit_lod(float(self.source[3])?),
            SampleG | SampleCG => all(self.state.gradients.map(|gradient| self.gradient(gradient))).map(Lod::Gradients),
            _ => self.implicit_lod(0.0),
        }
    }

    /// A cube's gradients are those of the face's own coordinates.
    fn gradient(&self, source: [Value; 4]) -> Result<[f32; 3], Poison> {
        let gradient @ [s, t, _] = self.normalised(source)?;
        Ok(if self.is_cube() { cube::from_face(self.face(self.source)?, [2.0 * s, 2.0 * t, 0.0]) } else { gradient })
    }

    fn implicit_lod(&self, bias: f32) -> Result<Lod, Poison> {
        let Some(quad) = self.quad else { return Ok(Lod::Explicit(bias)) };
        Ok(Lod::Implicit { quad: all(from_fn(|lane| self.coordinates(quad[lane])))?, bias })
    }
}
