//! Uniforms: operands from the constant cache, or a buffer fetch when the offset is not constant.

use core::ops::Range;

use super::address::Offset;
use super::bundle::IN_ORDER;
use super::{Lanes, Selector};
use crate::error::{Error, Result};
use crate::ir::{Op, Value};
use crate::r600::Binding;
use crate::r600::backend::bindings::require_slots;
use crate::r600::backend::graph::{ALL_CHANNELS, Flags, Kind, Node};
use crate::r600::backend::source::Src;
use crate::r600::isa::{AluOp, BANK_SIZE, FetchOp, data_format, fetch_type, fetch0, num_format, vtx0, vtx1, vtx2};

const ROW_BYTES: u32 = 16;
const BLOCK_BYTES: u32 = BANK_SIZE * ROW_BYTES;

/// A resource, or one of an array of them.
pub(super) struct Handle {
    pub binding: Binding,
    /// The elements that it may be, and if there are several, the index that says which.
    elements: Range<u8>,
    index: Src,
}

impl Selector<'_, '_> {
    #[inline]
    pub(super) fn handle(&mut self, operand: Value) -> Result<Handle> {
        let binding = require_slots(&mut self.interface.bindings, self.ir.root(operand), self.target)?;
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

    pub(super) fn load_uniform(&mut self, load: Value) -> Result<Lanes> {
        let [base, offset, ..] = self.ir[load].args;
        let (handle, offset, used) = (self.handle(base)?, Offset::of(self.ir, offset), self.used_lanes(load));
        if offset.constant.saturating_add(self.ir[load].ty().bytes()) > BLOCK_BYTES {
            return Err(Error::limit(BLOCK_BYTES, "bytes in a uniform block"));
        } else if offset.constant % 4 != 0 {
            return Err(Error::unsupported("a uniform that is not aligned to four bytes"));
        }
        self.read_element(&handle, |selector, element| {
            if offset.variable.is_some() {
                return Ok(selector.fetch_uniform(handle.binding.resource + element, &offset, used));
            }
            let uniform =
                |lane: usize| Src::uniform((handle.binding.bank + element).into(), offset.constant / 4 + lane as u32);
            Ok(core::array::from_fn(|lane| if used >> lane & 1 != 0 { uniform(lane) } else { Src::NONE }))
        })
    }

    fn fetch_uniform(&mut self, resource: u8, offset: &Offset, used: u8) -> Lanes {
        if offset.stride() % ROW_BYTES != 0 {
            return core::array::from_fn(|lane| {
                if used >> lane & 1 != 0 { self.fetch_any_dword(resource, offset, lane) } else { Src::NONE }
            });
        }
        let row = self.row(offset, ROW_BYTES, u32::MAX);
        let mut lanes = [Src::NONE; 4];
        // The lanes start anywhere in a row, and may run on into the next.
        let first = offset.constant / 4 % 4;
        for next in 0..2 {
            let channels = used << first >> (4 * next) & ALL_CHANNELS;
            if channels != 0 {
                let fetched = self.fetch_row(resource, row, (offset.constant / ROW_BYTES + next) * ROW_BYTES, channels);
                let places = fetched.into_iter().zip(4 * next..).filter(|(result, _)| *result != Src::NONE);
                places.for_each(|(result, place)| lanes[(place - first) as usize & 3] = result);
            }
        }
        lanes
    }

    /// The resource's stride is a row, so a dword at a finer stride is selected from its row.
    fn fetch_any_dword(&mut self, resource: u8, offset: &Offset, lane: usize) -> Src {
        let variable = self.value(offset.variable);
        let bytes = self.int2_with(AluOp::AddInt, variable, offset.constant + 4 * lane as u32);
        let row = self.int2_with(AluOp::LshrInt, bytes, ROW_BYTES.trailing_zeros());
        let [x, y, z, w] = self.fetch_row(resource, row, 0, ALL_CHANNELS);
        let (is_odd, is_high) = (self.int2_with(AluOp::AndInt, bytes, 4), self.int2_with(AluOp::AndInt, bytes, 8));
        let (low, high) = (self.pick(is_odd, y, x), self.pick(is_odd, w, z));
        self.pick(is_high, high, low)
    }

    fn fetch_row(&mut self, resource: u8, row: Src, bytes: u32, channels: u8) -> Lanes {
        let format = vtx1::DATA_FORMAT.put(data_format::XYZW32) | vtx1::NUM_FORMAT.put(num_format::INT);
        self.fetch_from_buffer(resource, row, format, bytes, channels)
    }

    /// `format` is the fetch's word 1.
    pub(super) fn fetch_from_buffer(&mut self, resource: u8, index: Src, format: u32, bytes: u32, used: u8) -> Lanes {
        let word0 = fetch0::INST.put(FetchOp::Fetch.number(self.generation))
            | fetch0::RESOURCE.put(resource.into())
            | vtx0::FETCH_TYPE.put(fetch_type::NO_INDEX_OFFSET)
            | vtx0::MEGA_FETCH_COUNT.on(self.generation).put(ROW_BYTES - 1);
        let aux =
            self.add_words([word0, format, vtx2::OFFSET.put(bytes) | vtx2::MEGA_FETCH.on(self.generation).mask()]);
        let src = [self.in_register(index), Src::NONE, Src::NONE, Src::NONE];
        let fetch = self.add(Node { src, aux, flags: Flags::VERTEX_CACHE, ..Node::new(Kind::Fetch) });
        self.add_results(fetch, used, IN_ORDER)
    }
}
