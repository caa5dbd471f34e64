//! Uniforms: operands from the constant cache, or a buffer fetch when the offset is not constant.
//! In the constant file they are operands too, and a run-time offset goes through AR.

use core::ops::Range;

use super::address::Offset;
use super::bundle::IN_ORDER;
use super::{Lanes, Selector};
use crate::bounded::Bounded;
use crate::error::{Error, Result};
use crate::ir::{Op, Value};
use crate::r600::backend::bindings::{ROW_BYTES, require_slots, stride_in_file};
use crate::r600::backend::graph::{ALL_CHANNELS, Flags, Kind, Node};
use crate::r600::backend::source::Src;
use crate::r600::isa::{AluOp, BANK_SIZE, FetchOp, data_format, fetch_type, fetch0, num_format, vtx0, vtx1, vtx2};
use crate::r600::{Abi, Binding, Errata, Generation, Uniforms};

const BLOCK_BYTES: u32 = BANK_SIZE * ROW_BYTES;

/// A resource, or one of an array of them.
pub(super) struct Handle {
    pub binding: Binding,
    /// The elements that it may be, and if there are several, the index that says which.
    pub elements: Range<u8>,
    index: Src,
}

/// Where one block is.
#[derive(Clone, Copy)]
pub(super) struct Block {
    /// `None` for the constant file.
    bank: Option<u8>,
    resource: u8,
    start: u32,
    bytes: u32,
}

impl Block {
    /// The `bytes` from `offset` on.
    #[inline]
    pub(super) fn part(self, offset: u32, bytes: u32) -> Result<Block> {
        let start = self.start.saturating_add(offset);
        if start.saturating_add(bytes) > BLOCK_BYTES {
            return Err(Error::limit(BLOCK_BYTES, "bytes in a uniform block"));
        }
        Ok(Block { start, bytes, ..self })
    }

    #[inline]
    pub(super) fn word(&self, offset: u32) -> Src {
        let dword = (self.start + offset) / 4;
        self.bank.map_or_else(|| Src::in_file(dword), |bank| Src::uniform(bank.into(), dword))
    }
}

impl Selector<'_, '_> {
    #[inline]
    pub(super) fn handle(&mut self, operand: Value) -> Result<Handle> {
        let binding =
            *require_slots(&mut self.interface.bindings, self.ir.root(operand), self.ir.stage(), self.target)?;
        let index = if self.ir[operand].op() == Op::Element { self.value(self.ir[operand].args[1]) } else { Src::ZERO };
        let last = binding.count.saturating_sub(1);
        let known =
            if index == Src::ZERO { Some(0) } else { self.constant(index).map(|index| index.min(last.into()) as u8) };
        Ok(Handle { binding, elements: known.map_or(0..binding.count, |element| element..element + 1), index })
    }

    /// What `read` gives for the element that a handle names. Only Evergreen can choose a resource at run time,
    /// and only for all lanes alike, so every element is read and the right one selected.
    #[inline]
    pub(super) fn read_element(
        &mut self,
        handle: &Handle,
        mut read: impl FnMut(&mut Self, u8) -> Result<Lanes>,
    ) -> Result<Lanes> {
        let mut chosen = [Src::NONE; 4];
        for element in handle.elements.clone() {
            let lanes = read(self, element)?;
            if element == handle.elements.start {
                chosen = lanes;
                continue;
            }
            let is_this = self.int2_with(AluOp::SeteInt, handle.index, element.into());
            for (chosen, lane) in chosen.iter_mut().zip(lanes).filter(|(_, lane)| *lane != Src::NONE) {
                *chosen = self.pick(is_this, lane, *chosen);
            }
        }
        Ok(chosen)
    }

    #[inline]
    pub(super) fn block(&self, binding: &Binding, element: u8) -> Block {
        let (start, bytes) = (u32::from(binding.offset), binding.bytes);
        if self.target.uniforms == Uniforms::Registers {
            return Block {
                bank: None,
                resource: 0,
                start: start + stride_in_file(binding) * u32::from(element),
                bytes,
            };
        }
        Block { bank: Some(binding.bank + element), resource: binding.resource + element, start, bytes }
    }

    pub(super) fn load_uniform(&mut self, load: Value) -> Result<Lanes> {
        let [base, offset, ..] = self.ir[load].args;
        let (handle, offset, used) = (self.handle(base)?, Offset::of(self.ir, offset), self.used_lanes(load));
        let bytes = self.ir[load].ty().bytes();
        if !offset.constant.is_multiple_of(4) {
            return Err(Error::unsupported("a uniform that is not aligned to four bytes"));
        } else if self.target.key.robust_buffer_access && offset.constant.saturating_add(bytes) > handle.binding.bytes {
            return Ok([Src::ZERO; 4]);
        }
        self.read_element(&handle, |selector, element| {
            let block = selector.block(&handle.binding, element);
            if offset.variable.is_some() {
                // The array must start inside the bank, wherever the driver has put the block.
                let start = offset.constant.saturating_add_signed(offset.bias);
                block.part(start.min(block.bytes.saturating_sub(bytes)), bytes)?;
                return selector.read_at_run_time(&block, &offset, used);
            }
            let part = block.part(offset.constant, bytes)?;
            Ok(core::array::from_fn(|lane| if used >> lane & 1 != 0 { part.word(4 * lane as u32) } else { Src::NONE }))
        })
    }

    /// The highest row that may be added to the dword at byte `offset`.
    fn last_row(&self, block: &Block, offset: u32) -> u32 {
        let last = block.bytes.saturating_sub(offset.saturating_add(4)) / ROW_BYTES;
        if self.target.key.robust_buffer_access { last } else { u32::MAX }
    }

    fn read_at_run_time(&mut self, block: &Block, offset: &Offset, used: u8) -> Result<Lanes> {
        let mut lanes = [Src::NONE; 4];
        if !offset.stride.is_multiple_of(ROW_BYTES) {
            for (lane, result) in lanes.iter_mut().enumerate().filter(|(lane, _)| used >> lane & 1 != 0) {
                *result = self.read_any_dword(block, offset, lane)?;
            }
            return Ok(lanes);
        }
        let last_byte = offset.constant + 4 * used.checked_ilog2().unwrap_or(0);
        let last_row = self.last_row(block, last_byte);
        // Where a fetch can have no offset, each row's index is best made straight from the shared terms.
        let is_folded = self.is_emulated() && block.bank.is_some() && last_row == u32::MAX;
        let row = if is_folded { Src::NONE } else { self.row(offset, ROW_BYTES, 0, last_row) };
        // The lanes start anywhere in a row, and may run on into the next.
        let first = offset.constant / 4 % 4;
        for next in 0..2 {
            let channels = used << first >> (4 * next) & ALL_CHANNELS;
            if channels != 0 {
                let (mut block, mut row, mut rows) = (*block, row, offset.constant / ROW_BYTES + next);
                if is_folded {
                    row = self.row(offset, ROW_BYTES, block.start / ROW_BYTES + rows, last_row);
                    (block.start, rows) = (0, 0);
                }
                let read = self.read_row(&block, row, rows * ROW_BYTES, channels)?;
                let places = read.into_iter().zip(4 * next..).filter(|(result, _)| *result != Src::NONE);
                places.for_each(|(result, place)| lanes[Bounded(place - first)] = result);
            }
        }
        Ok(lanes)
    }

    /// Only whole rows can be indexed, so a dword at a finer stride is selected from its row.
    fn read_any_dword(&mut self, block: &Block, offset: &Offset, lane: usize) -> Result<Src> {
        let variable = self.value(offset.variable);
        let mut bytes = self.plus(variable, (offset.constant + 4 * lane as u32).wrapping_add_signed(offset.bias));
        if self.target.key.robust_buffer_access {
            bytes = self.int2_with(AluOp::MinUint, bytes, block.bytes.saturating_sub(4));
        }
        let row = self.int2_with(AluOp::LshrInt, bytes, ROW_BYTES.trailing_zeros());
        let [x, y, z, w] = self.read_row(block, row, 0, ALL_CHANNELS)?;
        let (is_odd, is_high) = (self.int2_with(AluOp::AndInt, bytes, 4), self.int2_with(AluOp::AndInt, bytes, 8));
        let (low, high) = (self.pick(is_odd, y, x), self.pick(is_odd, w, z));
        Ok(self.pick(is_high, high, low))
    }

    /// The `channels` of the row that is `row` rows and `bytes` into a block.
    pub(super) fn read_row(&mut self, block: &Block, row: Src, bytes: u32, channels: u8) -> Result<Lanes> {
        if block.bank.is_some() {
            let mut format = vtx1::DATA_FORMAT.put(data_format::XYZW32) | vtx1::NUM_FORMAT.put(num_format::INT);
            let (mut row, mut bytes) = (row, block.start + bytes);
            // Cemu ignores a fetch's offset. decaf also wants the format to be the resource's, which only GX2 sets.
            if self.is_emulated() {
                (row, bytes) = (self.plus(row, bytes / ROW_BYTES), 0);
                if self.target.abi == Abi::Gx2 && block.resource >= Abi::Gx2.conventions().first_block_resource {
                    format = vtx1::USE_CONST_FIELDS.mask();
                }
            }
            let fetch = self.buffer_fetch(block.resource, row, format, bytes);
            let fetch = self.add(fetch);
            return Ok(self.add_results(fetch, channels, IN_ORDER));
        } else if self.target.chip.has(Errata::MOVA_GPR) {
            return Err(Error::unsupported("a uniform register at a run-time offset, on this chip,"));
        }
        let row = self.in_register(row);
        Ok(core::array::from_fn(|channel| {
            if channels >> channel & 1 == 0 {
                return Src::NONE;
            }
            let operand = block.word(bytes + 4 * channel as u32).relative();
            let src = [operand, Src::NONE, Src::NONE, row];
            Src::node(self.add(Node { src, flags: Flags::RELATIVE, ..Node::mov(operand) }))
        }))
    }

    /// A fetch that is still to be added. `format` is its word 1.
    pub(super) fn buffer_fetch(&mut self, resource: u8, index: Src, format: u32, bytes: u32) -> Node {
        let word0 = fetch0::INST.put(FetchOp::Fetch.number(self.generation))
            | fetch0::RESOURCE.put(resource.into())
            | vtx0::FETCH_TYPE.put(fetch_type::NO_INDEX_OFFSET)
            | vtx0::MEGA_FETCH_COUNT.on(self.generation).put(ROW_BYTES - 1);
        let aux =
            self.add_words([word0, format, vtx2::OFFSET.put(bytes) | vtx2::MEGA_FETCH.on(self.generation).mask()]);
        let src = [self.in_register(index), Src::NONE, Src::NONE, Src::NONE];
        Node { src, aux, flags: self.vertex_cache_before(Generation::Evergreen), ..Node::new(Kind::Fetch) }
    }

    /// The flag of a fetch that goes in a VTX clause before `generation`. Latte has those only in fetch shaders.
    pub(super) fn vertex_cache_before(&self, generation: Generation) -> Flags {
        let is_used = self.generation < generation && !self.is_emulated();
        if is_used { Flags::VERTEX_CACHE } else { Flags::empty() }
    }
}
