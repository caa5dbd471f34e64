//! Reads PM4 packets.

use std::array::from_fn;
use std::ops::Range;

use shaderkiln::internal::isa::COUNTER_BYTES;
use shaderkiln::r600::registers::{MAX_VARYINGS, NO_SEMANTIC};

use super::memory::{address, load, store};
use super::registers::*;
use super::{Context, Result, Stop, r700, unmodelled};

pub(super) const NOP: u32 = 0x10;
const SET_BASE: u32 = 0x11;
const INDEX_BUFFER_SIZE: u32 = 0x13;
const DEALLOC_STATE: u32 = 0x14;
const DISPATCH_DIRECT: u32 = 0x15;
pub(super) const SET_PREDICATION: u32 = 0x20;
const DRAW_INDIRECT: u32 = 0x24;
const DRAW_INDEX_INDIRECT: u32 = 0x25;
const INDEX_BASE: u32 = 0x26;
const CONTEXT_CONTROL: u32 = 0x28;
const INDEX_TYPE: u32 = 0x2A;
pub(super) const DRAW_INDEX: u32 = 0x2B;
pub(super) const DRAW_INDEX_AUTO: u32 = 0x2D;
const DRAW_INDEX_IMMD: u32 = 0x2E;
pub(super) const NUM_INSTANCES: u32 = 0x2F;
pub(super) const STRMOUT_BUFFER_UPDATE: u32 = 0x34;
pub(super) const COPY_DW: u32 = 0x3B;
const WAIT_REG_MEM: u32 = 0x3C;
pub(super) const MEM_WRITE: u32 = 0x3D;
pub(super) const CP_DMA: u32 = 0x41;
const PFP_SYNC_ME: u32 = 0x42;
const SURFACE_SYNC: u32 = 0x43;
pub(super) const EVENT_WRITE: u32 = 0x46;
pub(super) const EVENT_WRITE_EOP: u32 = 0x47;
const EVENT_WRITE_EOS: u32 = 0x48;
pub(super) const SET_RESOURCE: u32 = 0x6D;
const STRMOUT_BASE_UPDATE: u32 = 0x72;
const SET_APPEND_CNT: u32 = 0x75;

/// The address from which a packet that sets registers counts.
pub(super) fn first_register(opcode: u32, is_evergreen: bool) -> Option<u32> {
    let [r700, evergreen] = match opcode {
        0x68 => [0x8000; 2],
        0x69 => [FIRST_CONTEXT_REGISTER; 2],
        0x6B => [0x3E380, 0x3A500],
        0x6C => [0x3E200, 0x3A200],
        SET_RESOURCE => [0x38000, 0x30000],
        0x6E => [0x3C000; 2],
        0x6F => [0x3CFF0; 2],
        _ => return None,
    };
    Some(if is_evergreen { evergreen } else { r700 })
}

pub(super) struct Packet {
    pub(super) opcode: u32,
    /// Its words in the stream, after the header. There is at least one.
    pub(super) body: Range<usize>,
    is_predicated: bool,
    is_for_compute: bool,
}

/// The packets of a stream, without the padding.
pub(super) fn split(words: &[u32]) -> Result<Vec<Packet>> {
    let (mut packets, mut next) = (Vec::new(), 0);
    while let Some(header) = words.get(next) {
        let body = next + 1..next + 2 + (header >> 16 & 0x3FFF) as usize;
        next = match header >> 30 {
            2 => body.start,
            3 if body.end > words.len() => return Err(Stop::Invalid("a packet runs past the end of the stream")),
            3 => {
                let (is_predicated, is_for_compute) = (header & 1 != 0, header & 2 != 0);
                packets.push(Packet { opcode: header >> 8 & 0xFF, body: body.clone(), is_predicated, is_for_compute });
                body.end
            }
            kind => return Err(unmodelled("a packet of type", kind)),
        };
    }
    Ok(packets)
}

const FIRST_CONTEXT_REGISTER: u32 = 0x28000;
/// The draw takes its count from what stream-out has written.
const USE_OPAQUE: u32 = 1 << 6;
const WRITES_32_BITS: u32 = 1 << 18;
/// For each stage there is a register for a sampler's number, and then four for its border.
const BORDER_WORDS: u32 = 5;
pub(super) const STAGE_SAMPLERS: u32 = 18;

/// Where an indirect draw finds its arguments and indices.
#[derive(Default)]
pub(super) struct Indirect {
    arguments: u64,
    indices: u64,
    index_count: u32,
}

impl Context<'_> {
    pub(super) fn run(&mut self, words: &[u32]) -> Result<()> {
        for packet in split(words)? {
            if !(packet.is_predicated && self.is_skipping) {
                self.execute(packet.opcode, &words[packet.body], packet.is_for_compute)?;
            }
        }
        Ok(())
    }

    fn execute(&mut self, opcode: u32, body: &[u32], is_for_compute: bool) -> Result<()> {
        if let Some(first) = first_register(opcode, self.is_evergreen()) {
            return (body[0].into()..).zip(&body[1..]).try_for_each(|(number, &value): (u64, _)| {
                self.set_register(u64::from(first) + 4 * number, value, is_for_compute)
            });
        }
        match (opcode, body) {
            // Each packet is finished before the next starts, and there are no caches.
            (NOP | CONTEXT_CONTROL | DEALLOC_STATE | WAIT_REG_MEM | PFP_SYNC_ME | SURFACE_SYNC, _) => {}
            (STRMOUT_BASE_UPDATE, _) => {}
            (MEM_WRITE, &[low, high, data, _]) if high & WRITES_32_BITS != 0 => {
                self.memory.write(address(low, high), 4, data.into())?
            }
            (INDEX_TYPE, &[value]) => self.registers.set(VGT_INDEX_TYPE.address, value),
            (NUM_INSTANCES, &[value]) => self.registers.set(VGT_NUM_INSTANCES.address, value),
            (SET_BASE, &[_, low, high]) => self.indirect.arguments = address(low, high),
            (INDEX_BASE, &[low, high]) => self.indirect.indices = address(low, high),
            (INDEX_BUFFER_SIZE, &[count]) => self.indirect.index_count = count,
            (DRAW_INDEX_AUTO, &[_, initiator]) if initiator & USE_OPAQUE != 0 => {
                let dwords = self.registers.get(VGT_STRMOUT_DRAW_OPAQUE_BUFFER_FILLED_SIZE) / 4;
                let stride = self.registers.get(VGT_STRMOUT_DRAW_OPAQUE_VERTEX_STRIDE);
                self.draw(&Vec::from_iter(0..dwords.checked_div(stride).unwrap_or(0)), false)?;
            }
            (DRAW_INDEX_AUTO, &[count, _]) => self.draw(&Vec::from_iter(0..count), false)?,
            (DRAW_INDEX, &[low, high, count, _]) => self.draw(&self.indices(address(low, high), count)?, true)?,
            (DRAW_INDEX_IMMD, &[count, _, ref words @ ..]) => {
                let halves = words.iter().flat_map(|word| [word & 0xFFFF, word >> 16]);
                let indices: Vec<_> = if self.index_bytes() == 4 { words.into() } else { halves.collect() };
                self.draw(&indices[..indices.len().min(count as usize)], true)?;
            }
            (DRAW_INDIRECT | DRAW_INDEX_INDIRECT, &[offset, _]) => {
                self.draw_indirect(offset, opcode != DRAW_INDIRECT)?
            }
            (DISPATCH_DIRECT, &[x, y, z, _]) => self.dispatch([x, y, z])?,
            (CP_DMA, &[source, control, low, high, command]) => {
                self.copy(source, control, address(low, high), command as usize & 0x1F_FFFF)?;
            }
            // From memory to a register.
            (COPY_DW, &[1, low, high, number, _]) => {
                self.set_register(4 * u64::from(number), self.memory.read(address(low, high))?, is_for_compute)?;
            }
            (SET_APPEND_CNT, &[control, low, high]) if control & 3 == 3 => {
                let number = (control >> 16).wrapping_sub((GDS_APPEND_COUNT_0.address - FIRST_CONTEXT_REGISTER) / 4);
                self.atomic_counters.insert(number, self.memory.read(address(low, high))?);
            }
            (STRMOUT_BUFFER_UPDATE, &[control, low, high, source, source_high]) => {
                self.update_stream_out(control, address(low, high), [source, source_high])?;
            }
            (EVENT_WRITE, [_]) => {}
            (EVENT_WRITE, &[event, low, high]) => self.report(event & 0x3F, address(low, high))?,
            (EVENT_WRITE_EOP, &[_, low, high, data, _]) => self.end_of_pipe(high >> 29, address(low, high), data)?,
            (EVENT_WRITE_EOS, &[_, low, high, data]) => self.end_of_shaders(high >> 29, address(low, high), data)?,
            (SET_PREDICATION, &[low, control]) => self.predicate(control, address(low, control))?,
            _ => return Err(Stop::Unmodelled(format!("packet {opcode:#x} of {} words", body.len()))),
        }
        Ok(())
    }

    fn set_register(&mut self, address: u64, value: u32, is_for_compute: bool) -> Result<()> {
        let address = u32::try_from(address).ok().filter(|&address| address < END);
        let address = address.ok_or(Stop::Invalid("a packet sets a register past the last"))?;
        self.compute_registers.set(address, value);
        if !is_for_compute {
            self.registers.set(address, value);
        }
        let in_borders = address.wrapping_sub(TD_PS_SAMPLER0_BORDER_INDEX.address) / 4;
        if in_borders < 6 * BORDER_WORDS && in_borders % BORDER_WORDS == BORDER_WORDS - 1 {
            let stage = in_borders / BORDER_WORDS;
            let word =
                |word| self.compute_registers.get(TD_PS_SAMPLER0_BORDER_INDEX.after(stage * BORDER_WORDS + word));
            self.borders.insert(stage * STAGE_SAMPLERS + word(0) % 32, from_fn(|chan| word(1 + chan as u32)));
        } else if address == if self.is_evergreen() { SQ_VTX_SEMANTIC_CLEAR } else { r700::SEMANTIC_CLEAR }.address {
            for entry in (0..MAX_VARYINGS as u32).filter(|entry| value >> entry & 1 == 1) {
                self.registers.set(SQ_VTX_SEMANTIC_0.after(entry).address, NO_SEMANTIC.into());
            }
        }
        Ok(())
    }

    fn index_bytes(&self) -> usize {
        2 << (self.registers.get(VGT_INDEX_TYPE) & 1)
    }

    fn indices(&self, start: u64, count: u32) -> Result<Vec<u32>> {
        let bytes = self.memory.bytes(start, count as usize * self.index_bytes())?;
        Ok(bytes.chunks(self.index_bytes()).map(|index| load(index) as u32).collect())
    }

    fn draw_indirect(&mut self, offset: u32, is_indexed: bool) -> Result<()> {
        let argument =
            |number: u32| self.memory.read(self.indirect.arguments + u64::from(offset) + 4 * u64::from(number));
        let (count, skipped) = (argument(0)?, u32::from(is_indexed));
        let indices = if is_indexed {
            let first = argument(2)?;
            let start = self.indirect.indices + u64::from(first) * self.index_bytes() as u64;
            self.indices(start, count.min(self.indirect.index_count.saturating_sub(first)))?
        } else {
            (0..count).collect()
        };
        let values = [argument(1)?, argument(2 + skipped)?, argument(3 + skipped)?];
        for (register, value) in [VGT_NUM_INSTANCES, SQ_VTX_BASE_VTX_LOC, SQ_VTX_START_INST_LOC].into_iter().zip(values)
        {
            self.registers.set(register.address, value);
        }
        self.draw(&indices, is_indexed)
    }

    /// CP_DMA copies memory, fills it with a word, or loads a counter on Cayman.
    fn copy(&mut self, source: u32, control: u32, destination: u64, count: usize) -> Result<()> {
        match (control >> 29 & 3, control >> 20 & 3) {
            (0, 0) => {
                let (from, to) =
                    (self.memory.bytes(address(source, control), count)?, self.memory.bytes(destination, count)?);
                to.iter().zip(from).for_each(|(to, from)| to.set(from.get()));
            }
            (2, 0) => self.memory.bytes(destination, count)?.chunks(4).for_each(|word| store(word, source.into())),
            (0, 1) if count == COUNTER_BYTES as usize => {
                let value = self.memory.read(address(source, control))?;
                self.atomic_counters.insert(destination as u32 / COUNTER_BYTES, value);
            }
            _ => return Err(unmodelled("CP_DMA with the control word", control)),
        }
        Ok(())
    }
}
