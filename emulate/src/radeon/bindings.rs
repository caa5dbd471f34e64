//! Gives the simulator copies of what a program reads, and writes back what it has stored.

use std::collections::BTreeMap;

use shaderkiln::internal::decode::Fetch;
use shaderkiln::internal::isa::{BANK_COUNT, FetchOp, cf_index, swizzle};

use super::colour::Target;
use super::memory::{Bytes, address, store, words};
use super::packets::STAGE_SAMPLERS;
use super::programs::Stage;
use super::registers::*;
use super::{Context, Result, r700, unmodelled};
use crate::format::Format;
use crate::simulator::{Machine, Rat, Resource, Simulator};
use crate::texture::{Address, Dimension, Shape, Texel, Texture};

pub(super) const FETCH_SHADER_RESOURCES: u32 = 992;
const STAGE_RESOURCES: u32 = 176;
const ALL_RESOURCES: u32 = 1024;
pub(super) const VALID_TEXTURE: u32 = 2;
const VALID_BUFFER: u32 = 3;
/// The colour targets that can be RATs here. A chip has four more, with registers elsewhere.
const RATS: u32 = 8;
/// Enough for the longest test, and reached within a minute by a shader that hangs.
const STEP_LIMIT: u64 = 1 << 27;

/// What a stage runs with.
pub(super) struct Bound<'a> {
    pub(super) machine: Machine,
    /// The place in the machine of the buffer that a RAT has at each address, which fetches then share.
    shared: BTreeMap<u64, usize>,
    written: Vec<Written<'a>>,
    counters_before: BTreeMap<u32, u32>,
}

/// A RAT's memory, and what its copy held at first. Only changes are written back, since RATs may overlap.
enum Written<'a> {
    Buffer { buffer: usize, bytes: Bytes<'a>, before: Vec<u32> },
    Image { texture: usize, target: Target<'a>, before: Vec<(Address, Texel)> },
}

/// The numbers that `fetches` may name.
fn named(fetches: &[&Fetch]) -> Vec<u32> {
    let reading = fetches.iter().filter(|fetch| fetch.op != FetchOp::Memory);
    let each = reading.flat_map(|fetch| match fetch.index_modes()[0] {
        cf_index::NONE => fetch.resource()..fetch.resource() + 1,
        _ => fetch.resource()..STAGE_RESOURCES,
    });
    each.collect()
}

fn pixel(Address { position: [x, y, z], slice, .. }: Address) -> [u32; 3] {
    [x as u32, y as u32, (z + slice) as u32]
}

impl<'a> Context<'a> {
    pub(super) fn bind(&self, stage: Stage, simulator: &Simulator) -> Result<Bound<'a>> {
        let (places, file, mut machine) = (stage.places(), &self.registers, Machine::default());
        (machine.base_vertex, machine.start_instance) =
            (file.get(SQ_VTX_BASE_VTX_LOC), file.get(SQ_VTX_START_INST_LOC));
        (machine.counters, machine.step_limit) = (self.atomic_counters.clone(), STEP_LIMIT);
        let first_named = if self.is_evergreen() { 0 } else { r700::RESOURCES };
        machine.fetch_shader_resources = FETCH_SHADER_RESOURCES - places.first_resource - first_named;
        for bank in 0..BANK_COUNT {
            let [start, size] = places.banks.map(|first| u64::from(file.word(first + 4 * bank)) << 8);
            if size != 0 {
                machine.banks[bank as usize] = Some(machine.buffers.len());
                machine.buffers.push(words(self.memory.up_to(start, size as usize)?));
            }
        }
        for number in 0..STAGE_SAMPLERS {
            machine.samplers.extend(self.sampler(places.samplers * STAGE_SAMPLERS + number).map(|each| (number, each)));
        }
        let counters_before = machine.counters.clone();
        let mut bound = Bound { machine, shared: BTreeMap::new(), written: Vec::new(), counters_before };
        if matches!(stage, Stage::Pixel | Stage::Compute) && simulator.has_side_effects() {
            let is_rat = |&number: &u32| file.is(RAT.after(number * TARGET_WORDS));
            (0..RATS).filter(is_rat).try_for_each(|number| self.bind_rat(&mut bound, number))?;
        }
        let ([own, fetch_shader], first) = (simulator.fetches(), bound.machine.fetch_shader_resources);
        for number in named(&own).into_iter().chain(named(&fetch_shader).into_iter().map(|number| first + number)) {
            if !bound.machine.resources.contains_key(&number) && places.first_resource + number < ALL_RESOURCES {
                let resource = self.resource(&mut bound, stage, (places.first_resource + number) * RESOURCE_WORDS)?;
                bound.machine.resources.extend(resource.map(|resource| (number, resource)));
            }
        }
        Ok(bound)
    }

    /// The resource whose registers start `first` after those of the first.
    fn resource(&self, bound: &mut Bound<'a>, stage: Stage, first: u32) -> Result<Option<Resource>> {
        let (get, machine) = (|field: Field| self.registers.get(field.after(first)), &mut bound.machine);
        match get(RESOURCE_KIND) {
            VALID_TEXTURE => {
                machine.textures.push(self.texture(first)?);
                return Ok(Some(Resource::Texture(machine.textures.len() - 1)));
            }
            VALID_BUFFER => {}
            _ => return Ok(None),
        }
        let start = address(get(VTX_BASE_ADDRESS), get(VTX_BASE_ADDRESS_HI));
        let format = Format::new(get(VTX_DATA_FORMAT), get(VTX_NUM_FORMAT), get(VTX_SIGNED) == 1);
        let ring = if stage == Stage::Geometry { SQ_ESGS_RING_BASE } else { SQ_GSVS_RING_BASE };
        if start == self.registers.base(ring) {
            return Ok(Some(Resource::Ring));
        } else if let Some(&rat) = machine.rats.keys().find(|&&rat| self.return_buffer(rat) == start) {
            return Ok(Some(format.map_or(Resource::Returns(rat), |format| Resource::TypedReturns(rat, format))));
        }
        let size = get(VTX_LAST_BYTE).wrapping_add(1) as usize;
        let bytes = if size == 0 { &[] } else { self.memory.up_to(start, size)? };
        let buffer = bound.shared.get(&start).copied().unwrap_or_else(|| {
            machine.buffers.push(words(bytes));
            machine.buffers.len() - 1
        });
        Ok(Some(Resource::Typed {
            buffer,
            bytes: bytes.len(),
            stride: get(VTX_STRIDE),
            format,
            selects: swizzle::unpack(get(VTX_DST_SEL)),
            elements: get(VTX_ELEMENTS),
        }))
    }

    fn return_buffer(&self, rat: u32) -> u64 {
        self.registers.base(CB_IMMED0_BASE.after(rat))
    }

    fn bind_rat(&self, bound: &mut Bound<'a>, number: u32) -> Result<()> {
        let get = |field: Field| self.registers.get(field.after(number * TARGET_WORDS));
        let (target, machine) = (self.target(number, 1)?, &mut bound.machine);
        let (width, height, slices) = (get(WIDTH_MAX) + 1, get(HEIGHT_MAX) + 1, target.slices());
        let elements = (target.surface.bytes.len() / target.surface.element_bytes).min(get(CB_COLOR0_DIM) as usize + 1);
        let (dimension, size, layers) = match get(RESOURCE_TYPE) {
            0 => (Dimension::Buffer, [elements as u32, 1, 1], None),
            1 => (Dimension::D1, [width, 1, 1], None),
            2 => (Dimension::D1, [width, 1, 1], Some(slices)),
            3 => (Dimension::D2, [width, height, 1], None),
            4 => (Dimension::D2, [width, height, 1], Some(slices)),
            5 => (Dimension::D3, [width, height, slices], None),
            other => return Err(unmodelled("a RAT of type", other)),
        };
        let rat = if dimension == Dimension::Buffer && target.format.widths == [u32::BITS] {
            let start = self.registers.base(CB_COLOR0_BASE.after(number * TARGET_WORDS));
            let (bytes, buffer) = (&target.surface.bytes[..4 * elements], machine.buffers.len());
            if *bound.shared.entry(start).or_insert(buffer) == buffer {
                machine.buffers.push(words(bytes));
                bound.written.push(Written::Buffer { buffer, bytes, before: words(bytes) });
            }
            Rat::Buffer(bound.shared[&start])
        } else {
            let (mut before, texture) = (Vec::new(), machine.textures.len());
            let shape = Shape { layers, integer: target.format.is_integer(), ..Shape::new(dimension, size) };
            machine.textures.push(Texture::from_fn(shape, |at| {
                let texel = target.read(pixel(at), 0).unwrap_or_default();
                before.push((at, texel));
                texel
            }));
            bound.written.push(Written::Image { texture, target, before });
            Rat::Image(texture)
        };
        let sharer = machine.rats.keys().find(|&&other| self.return_buffer(other) == self.return_buffer(number));
        machine.shared_returns.extend(sharer.map(|&other| (number, other)));
        machine.rats.insert(number, rat);
        Ok(())
    }

    pub(super) fn write_back(&mut self, bound: Bound<'a>) -> Result<()> {
        // The stages of a draw each count from the same start.
        for (number, after) in bound.machine.counters {
            let change = after.wrapping_sub(bound.counters_before[&number]);
            self.atomic_counters.entry(number).and_modify(|counter| *counter = counter.wrapping_add(change));
        }
        for written in bound.written {
            match written {
                Written::Buffer { buffer, bytes, before } => {
                    let pairs = bytes.chunks(4).zip(before.iter().zip(&bound.machine.buffers[buffer]));
                    pairs.filter(|(_, (old, new))| old != new).for_each(|(place, (_, &new))| store(place, new.into()));
                }
                Written::Image { texture, target, before } => {
                    let pairs = before.into_iter().zip(bound.machine.textures[texture].texels());
                    for ((at, _), &new) in pairs.filter(|((_, old), new)| old != *new) {
                        store(target.at(pixel(at), 0)?, target.encode(new));
                    }
                }
            }
        }
        Ok(())
    }
}
