//! Fetch clauses, and the fetches that read buffers.

use std::array::from_fn;

use shaderkiln::internal::decode::Fetch;
use shaderkiln::internal::isa::{FetchOp, data_format, endian_swap, fetch_type, num_format, swizzle, vtx0, vtx1, vtx2};
use shaderkiln::internal::{ChipErrata, Errata};
use shaderkiln::r600::{Chip, Generation};

use super::sampling::TextureState;
use super::wave::{Mask, Shared, Wave, lanes_of, swizzled};
use super::{Cause, Fault, FaultKind, Machine, Poison, Resource, Value};
use crate::chip_math;
use crate::texture::{Address, Dimension};

const FLOAT_ONE: u32 = 1f32.to_bits();
/// GX2 gives these resources, its uniform blocks, a format of four dwords that are not converted.
const GX2_BLOCKS: std::ops::Range<u32> = 0x80..0x90;

/// The width of each channel of a format, and whether they are floats.
fn channels(format: u32) -> Option<(&'static [u32], bool)> {
    use data_format::*;
    let families: [([u32; 4], &[u32], bool); 5] = [
        ([X8, XY8, XYZ8, XYZW8], &[8; 4], false),
        ([X16, XY16, XYZ16, XYZW16], &[16; 4], false),
        ([X16_FLOAT, XY16_FLOAT, XYZ16_FLOAT, XYZW16_FLOAT], &[16; 4], true),
        ([X32, XY32, XYZ32, XYZW32], &[32; 4], false),
        ([X32_FLOAT, XY32_FLOAT, XYZ32_FLOAT, XYZW32_FLOAT], &[32; 4], true),
    ];
    let packed: [(u32, &[u32]); 7] = [
        (XYZ10_W2, &[10, 10, 10, 2]),
        (XY4, &[4; 2]),
        (XYZW4, &[4; 4]),
        (X5_Y6_Z5, &[5, 6, 5]),
        (XYZ5_W1, &[5, 5, 5, 1]),
        (X1_YZW5, &[1, 5, 5, 5]),
        (XY11_Z10_FLOAT, &[11, 11, 10]),
    ];
    if let Some((_, widths)) = packed.into_iter().find(|&(each, _)| each == format) {
        return Some((widths, format == XY11_Z10_FLOAT));
    }
    families.into_iter().find_map(|(formats, widths, is_float)| {
        formats.iter().position(|&each| each == format).map(|last| (&widths[..=last], is_float))
    })
}

/// What a select of one gives: an integer where the fetch gives integers.
fn one(fetch: &Fetch) -> u32 {
    let word1 = fetch.words[1];
    let is_integer = fetch.op.is_buffer_fetch()
        && !vtx1::USE_CONST_FIELDS.is_set(word1)
        && vtx1::NUM_FORMAT.get(word1) == num_format::INT;
    if is_integer { 1 } else { FLOAT_ONE }
}

fn convert(bits: u32, width: u32, is_signed: bool, conversion: u32) -> u32 {
    let spare = u32::BITS - width;
    let (value, most) = match is_signed {
        true => (i64::from((bits << spare) as i32 >> spare), i32::MAX as u32 >> spare),
        false => (i64::from(bits), u32::MAX >> spare),
    };
    match conversion {
        num_format::INT => value as u32,
        // Mesa reads the integers of its LDS layout so, and offers no scaled attribute of 32 bits.
        num_format::SCALED if spare == 0 => bits,
        num_format::NORM => ((value as f64 / f64::from(most)).max(-1.0) as f32).to_bits(),
        _ => (value as f32).to_bits(),
    }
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
        Cause::Resource.unless(machine.resources.get(&number).copied())
    }

    fn fetch_buffer(&self, fetch: &Fetch, index: Value, shared: &Shared<'_>) -> Result<[Value; 4], Poison> {
        let (machine, [word0, word1, word2, _]) = (&*shared.machine, fetch.words);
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
        match self.resource(fetch, machine)? {
            Resource::Buffer { buffer, stride } => {
                let words = Cause::Resource.unless(machine.buffers.get(buffer))?;
                if asks_size {
                    return Ok(size(size_of_val(words.as_slice()) as u32));
                }
                let stride = if vtx2::NO_STRIDE.is_set(word2) { 0 } else { stride };
                let start = u64::from(index?) * u64::from(stride) + u64::from(vtx2::OFFSET.get(word2));
                let is_in_flight = |byte| shared.in_flight.contains(&(buffer, (byte / 4) as usize));
                let is_gx2_block = self.registers.chip == Chip::Latte && GX2_BLOCKS.contains(&fetch.resource());
                let own = is_gx2_block.then_some(vtx1::DATA_FORMAT.put(data_format::XYZW32_FLOAT));
                let format = Cause::Resource.unless(if has_format { Some(word1) } else { own })?;
                Cause::Resource.unless(self.unpack(fetch, format, words, start, is_in_flight))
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
            Resource::Returns(rat) => Cause::Memory.unless(shared.returns.get(&(rat, index?)).copied()),
        }
    }

    /// The element that starts at byte `start`, in the format that `word1` has. Before Cayman only its first four bytes
    /// are checked against the buffer's end, and the rest come from whatever lies beyond.
    fn unpack(
        &self,
        fetch: &Fetch,
        word1: u32,
        words: &[u32],
        start: u64,
        is_in_flight: impl Fn(u64) -> bool,
    ) -> Option<[Value; 4]> {
        let end = size_of_val(words) as u64;
        let overruns = self.registers.chip.generation() != Generation::Cayman && start + 4 <= end;
        let (widths, is_float) = channels(vtx1::DATA_FORMAT.get(word1))?;
        let swap = match vtx2::ENDIAN_SWAP.get(fetch.words[2]) {
            endian_swap::NONE => 0,
            endian_swap::IN_16 => 1,
            endian_swap::IN_32 => 3,
            _ => return None,
        };
        let byte = |at: u64| {
            usize::try_from(at / 4)
                .ok()
                .and_then(|word| words.get(word))
                .map_or(0, |word| word.to_le_bytes()[at as usize % 4])
        };
        let mut rest = u128::from_le_bytes(from_fn(|place| byte(start + (place as u64 ^ swap))));
        let (mut values, mut first_bit) = ([0, 0, 0, one(fetch)].map(Ok), 0);
        for (value, &width) in values.iter_mut().zip(widths) {
            let bits = rest as u32 & u32::MAX >> (u32::BITS - width);
            rest >>= width;
            let loses_sign = width == 2 && self.registers.chip.has(Errata::UNSIGNED_2_BIT_ALPHA);
            let converted = match (is_float, width) {
                (true, u16::BITS) => chip_math::from_half(bits as u16).to_bits(),
                (true, u32::BITS) => bits,
                // It is a half float with no sign and fewer digits.
                (true, _) => chip_math::from_half((bits << (15 - width)) as u16).to_bits(),
                _ => convert(bits, width, vtx1::SIGNED.is_set(word1) && !loses_sign, vtx1::NUM_FORMAT.get(word1)),
            };
            *value = match start + first_bit / 8 {
                at if at >= end && overruns => Cause::Memory.poison(),
                at if is_in_flight(at) => Cause::Unacknowledged.poison(),
                _ => Ok(converted),
            };
            first_bit += u64::from(width);
        }
        Some(values)
    }
}
