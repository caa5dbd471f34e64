//! Fetches from a buffer, which uniforms, storage and texel buffers all need.

use super::builder::{Builder, IN_ORDER};
use crate::r600::Generation;
use crate::r600::bindings::ROW_BYTES;
use crate::r600::isa::{FetchOp, fetch_type, fetch0, vtx0, vtx2};
use crate::r600::mir::{Fetch, FetchMode, Kind, Node, NodeId, Src, Vec4, only};

/// A fetch that is still to be added.
#[derive(Clone, Copy)]
pub(super) struct BufferFetch {
    pub fetch: Fetch,
    pub operands: Vec4,
}

impl BufferFetch {
    /// Element `index` of a resource, from `bytes` into it. `format` is word 1.
    pub(super) fn new(mir: &mut Builder, resource: u8, index: Src, format: u32, bytes: u32) -> Self {
        let (op, generation) = (FetchOp::Fetch, mir.generation());
        let word0 = fetch0::INST.put(op.number(generation))
            | fetch0::RESOURCE.put(resource.into())
            | vtx0::FETCH_TYPE.put(fetch_type::NO_INDEX_OFFSET)
            | vtx0::MEGA_FETCH_COUNT.on(generation).put(ROW_BYTES - 1);
        let words = mir.add_words([word0, format, vtx2::OFFSET.put(bytes) | vtx2::MEGA_FETCH.on(generation).mask()]);
        let fetch = Fetch { op, mode: vertex_cache_before(mir, Generation::Evergreen), words };
        Self { fetch, operands: only(mir.in_register(index)) }
    }

    /// The same fetch, made to see the write that `token` is.
    pub(super) fn after(mut self, token: NodeId) -> Self {
        self.operands[3] = Src::node(token);
        self.fetch.mode |= FetchMode::WAITS_FOR_WRITES;
        self
    }

    /// Adds it, and gives the components in `used`.
    pub(super) fn add(self, mir: &mut Builder, used: u8) -> Vec4 {
        let fetch = mir.add(Node::new(Kind::Fetch(self.fetch), self.operands));
        mir.add_results(fetch, used, IN_ORDER)
    }
}

/// The mode of a fetch that goes in a VTX clause before `generation`. Latte has those only in fetch shaders.
pub(super) fn vertex_cache_before(mir: &Builder, generation: Generation) -> FetchMode {
    if mir.generation() < generation && !mir.is_emulated() { FetchMode::VERTEX_CACHE } else { FetchMode::empty() }
}
