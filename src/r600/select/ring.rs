//! The rings between the ES, GS and VS stages, and the writes that stream-out shares with them.

use super::Context;
use super::builder::Builder;
use super::fetch::{BufferFetch, vertex_cache_before};
use crate::bounded::Bounded;
use crate::ir::Value;
use crate::r600::Generation;
use crate::r600::isa::{CfOp, data_format, export0, export1, memory_type, num_format, vtx1};
use crate::r600::layout::SLOT_DWORDS;
use crate::r600::mir::{EMPTY, FetchMode, Kind, Node, NodeId, Src, Vec4, only, present};

/// The channels that a URB write has.
pub fn data_of(cx: &mut Context, write: Value) -> Vec4 {
    let message = cx.ir[write].urb();
    let mask = cx.ir.constant(message.mask).unwrap_or(0);
    core::array::from_fn(|at| if mask >> at & 1 != 0 { cx.component(message.data, at) } else { Src::NONE })
}

/// The latest write to each slot. A dword that was not merged away is written twice, and the later value must stay.
/// Slots that share an entry are only ordered needlessly.
pub struct Writes([NodeId; 64]);

impl Default for Writes {
    fn default() -> Self {
        Self([NodeId::NONE; _])
    }
}

/// Writes to the ring of a stream, `slot` slots after `vertex`, which also counts slots and may be `Src::NONE`.
pub fn write(mir: &mut Builder, writes: &mut Writes, stream: usize, vertex: Src, slot: u32, data: Vec4) {
    let known = if vertex == Src::NONE { Some(0) } else { mir.constant(vertex) };
    let base = known.map(|vertex| vertex.saturating_add(slot).saturating_mul(SLOT_DWORDS));
    let (word0, size, index) = match base.filter(|&base| base <= export0::ARRAY_BASE.max()) {
        Some(base) => (export0::ARRAY_BASE.put(base), 0, Src::NONE),
        None => {
            let word0 = export0::TYPE.put(memory_type::INDEXED) | export0::ARRAY_BASE.put(SLOT_DWORDS * slot);
            let index = mir.derive(super::Derivation::Index, vertex, |mir| mir.collect_for_write(only(vertex))[0]);
            (word0, export1::ARRAY_SIZE.mask(), index)
        }
    };
    let (word1, data) = (CfOp::MEM_RINGS[Bounded(stream)].word(mir.generation()) | size, mir.collect_for_write(data));
    let latest = &mut writes.0[slot as usize % writes.0.len()];
    *latest = add_write(mir, [word0 | export0::ELEM_SIZE.put(SLOT_DWORDS - 1), word1], data, index, *latest);
}

/// A write that no read of this shader follows, after the one that it `overwrites`, if any. `data` is in place.
pub fn add_write(mir: &mut Builder, [word0, word1]: [u32; 2], data: Vec4, index: Src, overwrites: NodeId) -> NodeId {
    let words = mir.add_words([word0, word1 | export1::COMP_MASK.put(present(data).into()), 0]);
    let mut write =
        mir.add(Node { overwrites, ..Node::new(Kind::Write { waits_for_writes: false, words }, data).kept() });
    mir.add_with(&mut write, Node::new(Kind::Address, if index == Src::NONE { EMPTY } else { only(index) }));
    write
}

/// The `channels` of the four dwords from `dword` on of the vertex at `offset`, in the ring that the stage reads. Its resource has four floats.
pub fn fetch(cx: &mut Context, offset: Src, dword: u32, channels: u8, is_copy: bool) -> Vec4 {
    let format = match cx.mir.generation().is_evergreen_or_later() {
        true => vtx1::USE_CONST_FIELDS.mask(),
        false => vtx1::DATA_FORMAT.put(data_format::XYZW32_FLOAT) | vtx1::NUM_FORMAT.put(num_format::SCALED),
    };
    let mut fetch = BufferFetch::new(&mut cx.mir, cx.target.ring_resource(), offset, format, 4 * dword);
    // The Wii U's emulators want a geometry shader's in a TEX clause, and a copy shader's in a VTX clause.
    fetch.fetch.mode = match is_copy && cx.mir.is_emulated() {
        true => FetchMode::VERTEX_CACHE | FetchMode::EVEN_WITHOUT_CACHE,
        false => vertex_cache_before(&cx.mir, Generation::Cayman),
    };
    fetch.add(&mut cx.mir, channels)
}
