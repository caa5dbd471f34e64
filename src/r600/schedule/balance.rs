//! Evens out the channels, since the fullest of the four decides how many registers there are.
//!
//! A group is filled in order of urgency, so a value that is not needed for a long time gets the slot that is left over,
//! which tends to be the same one each time. Here it changes places with a value that will be gone sooner. A move
//! between vector slots changes no read port.

use super::Scheduler;
use super::region::GROUP_HEIGHT;
use super::slot::{Slot, SlotSet};
use crate::r600::mir::{Flags, NodeId};

/// A value that lives for less is likely to be forwarded, or to get a clause temporary.
const LASTING: u32 = 2 * GROUP_HEIGHT;

impl Scheduler<'_, '_> {
    /// In a finished group, moves the results that live longest to the channels that hold the fewest values.
    #[inline(never)]
    pub(super) fn balance_channels(&mut self) {
        for from in (self.group.filled() & SlotSet::VECTOR).each() {
            let emptier = self.pressure.emptier_than(self.group.channel_in(from));
            let others = self.group.alternatives(from) & SlotSet::of(emptier);
            if others.is_empty() {
                continue;
            }
            let own = self.lifetime(self.group.item_in(from).slot.node);
            let mut others = others.channels();
            while own >= LASTING && !others.is_empty() {
                let to = Slot::of(self.pressure.least(others));
                let is_shorter =
                    || !self.group.filled().has(to) || self.lifetime(self.group.item_in(to).slot.node) < own;
                if self.group.may_swap(from, to) && is_shorter() {
                    self.group.swap(from, to);
                    break;
                }
                others -= SlotSet::only(to).channels();
            }
        }
    }

    /// How far the last user of a result is from the work in hand, by their priorities.
    fn lifetime(&self, id: NodeId) -> u32 {
        let state = &self.states[id];
        let (mut count, mut last) = (0, state.priority);
        for user in self.region.users(state.users) {
            (count, last) = (count + 1, last.min(self.states[user].priority));
        }
        let outlives_region = count < state.uses_left || self.graph.nodes[id].has_any(Flags::KEEP);
        let now = self.region.ready.last().copied().unwrap_or_default().max(state.priority);
        if outlives_region { u32::MAX } else { now.lead_over(last) }
    }
}
