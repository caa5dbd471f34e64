//! Fetch clauses, and the fetches that read buffers.

use std::array::from_fn;

use shaderkiln::internal::decode::Fetch;
use shaderkiln::internal::isa::{FetchOp, data_format, endian_swap, fetch_type, num_format, swizzle, vtx0, vtx1, vtx2};
use shaderkiln::internal::{ChipErrata, Errata};
use shaderkiln::r600::{Chip, Generation};

use super::sampling::TextureState;
use super::wave::{Mask, Shared, Wave, lanes_of, swizzled};
use super::{Cause, Fault, FaultKind, Machine, Poison, Resource, Value};
use crate::format::Format;
use crate::texture::{Address, Dimension};

const FLOAT_ONE: u32 = 1f32.to_bits();
/// GX2 gives these resources, its uniform blocks, a format of four dwords that are not converted.
const GX2_BLOCKS: std::ops::Range<u32> = 0x80..0x90;

/// The format that word 1 of a buffer fetch gives.
fn own_format(word1: u32) -> Option<Format> {
    Format::new(vtx1::DATA_FORMAT.get(word1), vtx1::NUM_FORMAT.get(word1), vtx1::SIGNED.is_set(word1))
}

/// What a select of one gives: an integer where the fetch gives integers.
fn one(fetch: &Fetch) -> u32 {
    let word1 = fetch.words[1];
    let is_integer = fetch.op.is_buffer_fetch()
        && !vtx1::USE_CONST_FIELDS.is_set(word1)
        && vtx1::NUM_FORMAT.get(word1) == num_format::INT;
    if is_integer { 1 } else { FLOAT_ONE }
}

impl Wave<'_> {
    pub(super) fn run_fetch_clause(
        &mut self,
        fetches: &[Fetch],
        lanes: Mask,
        shared: &Shared<'_>,
    ) -> Result<(), Fault> {
        let mut states = vec![TextureState::default(); self.lanes.len()];
        let mut fetched = Vec::new();
        for fetch in fetches {
            if fetch.is_relative() {
                return Err(FaultKind::Unsupported("a loop-relative fetch").at(fetch.word));
            }
            // Derivatives read the neighbours' registers, whether they are active or not.
            let sources: Vec<_> = self
                .lanes
                .iter()
                .map(|lane| {
                    let register = lane.gpr(fetch.source());
                    let defined = from_fn(|chan| {
                        if fetched.contains(&(fetch.source(), chan)) {
                            Cause::FetchClause.poison()
                        } else {
                            register[chan]
                        }
                    });
                    swizzled(defined, fetch.source_selects(), FLOAT_ONE)
                })
                .collect();
            let gpr = match fetch.op {
                FetchOp::Semantic => self.attribute_gpr(vtx1::SEMANTIC_ID.get(fetch.words[1]) as u8),
                _ => Some(fetch.destination()),
            };
            let selects = fetch.destination_selects();
            let written = gpr.into_iter().flat_map(|gpr| (0..4).map(move |chan| (gpr, chan)));
            let written = written.filter(|&(_, chan)| u32::from(selects[chan]) != swizzle::MASKED);
            for lane in lanes_of(lanes) {
                let result = match fetch.op {
                    FetchOp::Memory => self.fetch_scratch(lane, fetch, sources[lane][0]),
                    _ if fetch.is_texture() => {
                        self.fetch_texture(lane, fetch, &sources, &mut states[lane], shared.machine)
                    }
                    _ => {
                        Ok(self.fetch_buffer(fetch, sources[lane][0], shared).unwrap_or_else(|poison| [Err(poison); 4]))
                    }
                };
                let values = swizzled(result.map_err(|kind| kind.at(fetch.word))?, selects, one(fetch));
                for (gpr, chan) in written.clone() {
                    if let Some(register) = self.lanes[lane].gpr_mut(gpr) {
                        register[chan] = values[chan].map_err(|poison| poison.read_at(fetch.word));
                    }
                }
            }
            fetched.extend(written);
        }
        Ok(())
    }

    pub(super) fn resource(&self, fetch: &Fetch, machine: &Machine) -> Result<Resource, Poison> {
        let number = self.indexed(fetch.resource(), fetch.index_modes()[0])?;
        Cause::Resource.unless(machine.resources.get(&number.wrapping_add(self.first_resource)).copied())
    }

    fn fetch_buffer(&self, fetch: &Fetch, index: Value, shared: &Shared<'_>) -> Result<[Value; 4], Poison> {
        let (machine, [word0, word1, ..]) = (&*shared.machine, fetch.words);
        let first = match vtx0::FETCH_TYPE.get(word0) {
            fetch_type::VERTEX => machine.base_vertex,
            fetch_type::INSTANCE => machine.start_instance,
            _ => 0,
        };
        let index = index.map(|index| index.wrapping_add(first));
        let size = |elements: u32| {
            [Ok(elements), Cause::NoResult.poison(), Cause::NoResult.poison(), Cause::NoResult.poison()]
        };
        let (asks_size, has_format) = (fetch.op == FetchOp::GetBufferResinfo, !vtx1::USE_CONST_FIELDS.is_set(word1));
        // The values are converted already, so a format only fills in the channels that it lacks.
        let returned = |rat: u32, implied: Option<Format>| {
            let mut values = *Cause::Memory.unless(shared.returns.get(&(rat, index?)))?;
            if let Some(format) = if has_format { own_format(word1) } else { implied } {
                (format.widths.len()..4).for_each(|chan| values[chan] = Ok(format.decode(0)[chan]));
            }
            Ok(values)
        };
        match self.resource(fetch, machine)? {
            Resource::Buffer { buffer, stride } => {
                let bytes = size_of_val(Cause::Resource.unless(machine.buffers.get(buffer))?.as_slice());
                if asks_size {
                    return Ok(size(bytes as u32));
                }
                let is_gx2_block = self.registers.chip == Chip::Latte && GX2_BLOCKS.contains(&fetch.resource());
                let implied = is_gx2_block.then_some(vtx1::DATA_FORMAT.put(data_format::XYZW32_FLOAT));
                let format = if has_format { Some(word1) } else { implied }.and_then(own_format);
                self.unpack(fetch, format, (buffer, bytes, stride), index?, shared)
            }
            Resource::Typed { elements, .. } if asks_size => Ok(size(elements)),
            Resource::Typed { buffer, bytes, stride, format, selects, .. } => {
                let format = if has_format { own_format(word1) } else { format };
                let values = self.unpack(fetch, format, (buffer, bytes, stride), index?, shared)?;
                Ok(swizzled(values, selects, format.map_or(FLOAT_ONE, |format| format.one())))
            }
            Resource::Texture(texture) => {
                let texture =
                    machine.textures.get(texture).filter(|texture| texture.shape().dimension == Dimension::Buffer);
                let texture = Cause::Resource.unless(texture.filter(|_| asks_size || !has_format))?;
                if asks_size {
                    return Ok(size(texture.shape().size[0]));
                }
                Ok(texture.fetch(Address { position: [index? as i32, 0, 0], ..Address::default() }).map(Ok))
            }
            Resource::Ring => self.fetch_ring(fetch, index, &shared.ring),
            Resource::Returns(rat) => returned(rat, None),
            Resource::TypedReturns(rat, format) => returned(rat, Some(format)),
        }
    }

    /// An element of a buffer that ends after `bytes`. Before Cayman only its first four bytes are checked against
    /// that end, and the rest come from whatever lies beyond.
    fn unpack(
        &self,
        fetch: &Fetch,
        format: Option<Format>,
        (buffer, bytes, stride): (usize, usize, u32),
        index: u32,
        shared: &Shared<'_>,
    ) -> Result<[Value; 4], Poison> {
        let (mut format, word2) = (Cause::Resource.unless(format)?, fetch.words[2]);
        let words = Cause::Resource.unless(shared.machine.buffers.get(buffer))?;
        let stride = if vtx2::NO_STRIDE.is_set(word2) { 0 } else { stride };
        let (start, end) = (u64::from(index) * u64::from(stride) + u64::from(vtx2::OFFSET.get(word2)), bytes as u64);
        let overruns = self.registers.chip.generation() != Generation::Cayman && start + 4 <= end;
        let swap = match vtx2::ENDIAN_SWAP.get(word2) {
            endian_swap::NONE => 0,
            endian_swap::IN_16 => 1,
            endian_swap::IN_32 => 3,
            _ => return Cause::Resource.poison(),
        };
        let byte = |at: u64| {
            let word = (at < end).then(|| words.get(at as usize / 4)).flatten();
            word.map_or(0, |word| word.to_le_bytes()[at as usize % 4])
        };
        format.signed[3] &= format.widths.get(3) != Some(&2) || !self.registers.chip.has(Errata::UNSIGNED_2_BIT_ALPHA);
        let element = u128::from_le_bytes(from_fn(|place| byte(start + (place as u64 ^ swap))));
        let mut values = format.decode(element).map(Ok);
        for (chan, value) in values.iter_mut().enumerate().take(format.widths.len()) {
            *value = match start + u64::from(format.first_bit(chan) / 8) {
                at if at >= end && overruns => Cause::Memory.poison(),
                at if shared.in_flight.contains(&(buffer, (at / 4) as usize)) => Cause::Unacknowledged.poison(),
                _ => *value,
            };
        }
        Ok(values)
    }
}
