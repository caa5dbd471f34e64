//! Keeps apart the reads and writes that an emulator would confuse in one group.
//!
//! The chip reads all of a group's operands before it writes. Cemu runs the slots in turn, and saves an overwritten
//! register only for an operand that names it: not for a relative access, nor for PS, which it reads from the register
//! that slot t wrote.

use super::Scheduler;
use super::group::each;
use crate::r600::backend::graph::{Flags, Node, NodeId};
use crate::r600::backend::source::Src;
use crate::r600::isa::TRANS_SLOT;

impl Scheduler<'_, '_> {
    /// Whether PS holds the result of `id`, in a channel for which Cemu would not save it.
    fn is_previous_scalar(&self, id: NodeId) -> bool {
        let state = &self.graph.nodes[id].state;
        state.issued == self.forwarding && usize::from(state.slot) == TRANS_SLOT && state.channel != 0
    }

    /// Whether `node` overwrites what another slot of the group may read in one of those ways.
    #[cold]
    pub(super) fn would_confuse_emulators(&self, node: &Node) -> bool {
        if !node.is(Flags::TO_CELL) {
            return node.after != 0 && self.is_previous_scalar(node.after);
        }
        each(self.group.filled()).map(|slot| self.group.item_in(slot)).any(|reader| {
            let reads_channel = reader.src[0].is_cell() && 1 << reader.src[0].channel() == node.channels;
            reads_channel && (reader.flags | node.flags).contains(Flags::RELATIVE)
        })
    }

    /// Keeps other values out of the register behind PS, where the group that is being written out reads that late.
    #[cold]
    pub(super) fn hold_previous_scalar(&mut self) {
        for slot in each(self.group.filled()) {
            for id in self.group.item_in(slot).src.into_iter().filter_map(Src::as_node) {
                let node = &self.graph.nodes[id];
                if self.is_previous_scalar(id) && usize::from(node.state.channel) < slot {
                    let life = &mut self.lives.homes[node.home];
                    life.end = life.end.max(self.now + 1);
                }
            }
        }
    }
}
