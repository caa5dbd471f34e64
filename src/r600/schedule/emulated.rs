//! Keeps apart the reads and writes that an emulator would confuse in one group.
//!
//! The chip reads all of a group's operands before it writes. Cemu runs the slots in turn, and saves an overwritten
//! register only for an operand that names it: not for a relative access, nor for PS, which it reads from the register
//! that slot t wrote.

use super::Scheduler;
use super::group::Effects;
use super::slot::Slot;
use crate::r600::mir::{Node, Src};

impl Scheduler<'_, '_> {
    /// Whether `write` may change what another slot of the group reads from an array, where either is relative.
    #[cold]
    pub(super) fn may_overwrite_read(&self, write: &Node) -> bool {
        self.group.items().any(|reader| {
            let first = reader.reads.from[0];
            let reads_channel = first.is_of_array() && write.channels.has(first.channel());
            reads_channel && (reader.effects.contains(Effects::READS_AR) || write.index() != Src::NONE)
        })
    }

    /// Keeps other values out of the register behind PS, where the group that is being written out reads that late.
    /// The values that share its virtual register need no care: each is written for an edge, so a mark lies between.
    #[cold]
    pub(super) fn hold_previous_scalar(&mut self) {
        for slot in self.group.filled().each() {
            for state in self.group.item_in(slot).slot.operands().map(|value| self.states[value]) {
                let is_previous_scalar = state.issued == self.forwarding && state.slot == Slot::T;
                // An earlier slot may write that channel. Cemu does save channel x.
                if is_previous_scalar && (1..slot as u32).contains(&state.result.channel_or_four()) {
                    let span = &mut self.ranges.of[state.result.vreg()].span;
                    span.end = span.end.max(self.now + 1);
                }
            }
        }
    }
}
