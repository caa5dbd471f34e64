//! Keeps apart the reads and writes that an emulator would confuse in one group.
//!
//! The chip reads all of a group's operands before it writes. Cemu runs the slots in turn, and saves an overwritten
//! register only for an operand that names it: not for a relative access, nor for PS, which it reads from the register
//! that slot t wrote.

use super::Scheduler;
use super::group::each;
use crate::r600::backend::graph::{Flags, Node};
use crate::r600::backend::source::Src;
use crate::r600::isa::TRANS_SLOT;

impl Scheduler<'_, '_> {
    /// Whether `node` writes an array cell that another slot of the group may read, where either access is relative.
    #[cold]
    pub(super) fn may_overwrite_read_cell(&self, node: &Node) -> bool {
        each(self.group.filled()).map(|slot| self.group.item_in(slot)).any(|reader| {
            let reads_channel = reader.src[0].is_cell() && 1 << reader.src[0].channel() == node.channels;
            reads_channel && (reader.flags | node.flags).contains(Flags::RELATIVE)
        })
    }

    /// Keeps other values out of the register behind PS, where the group that is being written out reads that late.
    /// The values that share its home need no care: each is written for an edge, so a mark lies between them.
    #[cold]
    pub(super) fn hold_previous_scalar(&mut self) {
        for slot in each(self.group.filled()) {
            for id in self.group.item_in(slot).src.into_iter().filter_map(Src::as_node) {
                let node = &self.graph.nodes[id];
                let is_previous_scalar =
                    node.state.issued == self.forwarding && usize::from(node.state.slot) == TRANS_SLOT;
                // Cemu does save channel x.
                if is_previous_scalar && (1..slot).contains(&node.state.channel.into()) {
                    let life = &mut self.lives.homes[node.home];
                    life.end = life.end.max(self.now + 1);
                }
            }
        }
    }
}
