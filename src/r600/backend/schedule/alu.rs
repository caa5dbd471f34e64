//! Fills one ALU group from the ready nodes.

use super::Scheduler;
use super::group::{TRANS, each};
use super::place::{Operation, Outcome};
use super::region::Priority;
use crate::error::Result;
use crate::r600::Errata;
use crate::r600::backend::graph::{ALL_CHANNELS, Flags, Node, NodeId};
use crate::r600::backend::source::Src;
use crate::r600::isa::{ALU_CLAUSE_SLOTS, AluFlags, AluOp, Slots, bank_swizzle};

/// The most that a group takes of its clause: five slots, two pairs of literals, and a NOP for an erratum.
pub(super) const GROUP_ROOM: usize = 8;
/// How many nodes may be passed over once the group holds something. One that fails the full test counts for more.
const PATIENCE: u32 = 32;
const FAILURE_COST: u32 = 5;
/// The nodes that take more than finding a slot.
const SPECIAL: Flags = Flags::LAST.union(Flags::RELATIVE).union(Flags::TO_CELL).union(Flags::LEADS);

impl Scheduler<'_, '_> {
    /// Issues one group, if any node can go. `is_forced` takes the oldest node, however many values are live.
    pub(super) fn issue_group(&mut self, is_forced: bool) -> Result<bool> {
        if self.code.clause_slots() + GROUP_ROOM > ALU_CLAUSE_SLOTS && self.ar_user == 0 {
            self.end_clause()?;
        }
        for is_second_try in [false, true] {
            self.group.clear();
            let mut needs_new_clause = (is_forced || self.ar_user != 0) && self.place_first();
            needs_new_clause |= self.fill_by_priority();
            if self.group.filled() != 0 {
                return self.emit_group().map(|()| true);
            } else if is_second_try || !needs_new_clause {
                break;
            }
            self.end_clause()?;
        }
        Ok(false)
    }

    /// Places the node that AR was loaded for, or else the oldest. Says whether it was left out for the clause's sake.
    #[cold]
    fn place_first(&mut self) -> bool {
        let ready = || self.region.ready.iter().map(|&priority| self.region.node(priority));
        let first = match self.ar_user {
            0 => ready().filter(|&id| self.may_issue(&self.graph.nodes[id])).min(),
            ar_user => Some(ar_user),
        };
        let Some((at, id)) = ready().enumerate().find(|&(_, id)| Some(id) == first) else { return false };
        self.ar_user = 0;
        let outcome = self.try_special(id);
        if outcome == Outcome::Placed {
            self.region.ready.remove(at);
        }
        outcome == Outcome::NeedsNewClause
    }

    /// Says whether a node was left out for the clause's sake.
    #[cfg_attr(not(small), inline(always))]
    fn fill_by_priority(&mut self) -> bool {
        let most_pressing = self.region.ready.last().copied().unwrap_or_default();
        let is_crowded = self.load.reaches(self.effort.live_values);
        let (mut needs_new_clause, mut passed_over, mut at) = (false, 0, self.region.ready.len());
        while at > 0 && self.group.filled() != self.all_slots && (passed_over < PATIENCE || self.group.filled() == 0) {
            at -= 1;
            let id = self.region.node(self.region.ready[at]);
            if is_crowded && self.adds_live_value(id) {
                continue;
            }
            match self.try_node(id, most_pressing) {
                Outcome::Placed => self.region.ready.remove(at),
                Outcome::Skipped => passed_over += 1,
                Outcome::Failed => passed_over += FAILURE_COST,
                Outcome::NeedsNewClause => needs_new_clause = true,
            }
        }
        needs_new_clause
    }

    #[inline(never)]
    fn adds_live_value(&self, id: NodeId) -> bool {
        let (node, mut frees_one) = (&self.graph.nodes[id], false);
        Src::for_each_node(node.src, |used| frees_one |= self.graph.nodes[used].uses == reads_of(node, used));
        (node.uses != 0 || node.is(Flags::LEADS)) && !frees_one
    }

    /// The slots that a node of one slot may take.
    #[cfg_attr(not(small), inline(always))]
    fn slots_for(&self, op: AluOp, slots: Slots) -> u8 {
        if op == AluOp::MuladdIeee && self.chip.has(Errata::MULADD_IN_TRANS) { ALL_CHANNELS } else { slots.mask() }
    }

    #[cfg_attr(not(small), inline(always))]
    fn try_node(&mut self, id: NodeId, most_pressing: Priority) -> Outcome {
        let node = &self.graph.nodes[id];
        let slots = node.op.slots(self.generation);
        if node.is(SPECIAL) || node.after != 0 || slots as u8 > Slots::Any as u8 {
            return self.try_special(id);
        }
        let slots = self.slots_for(node.op, slots);
        if slots == TRANS && self.group.filled() & TRANS != 0 {
            return Outcome::Skipped;
        } else if node.is(Flags::LINKED) && self.try_dot(id, most_pressing) {
            return Outcome::Placed;
        }
        let mut operation = self.operation_for(id);
        operation.slots = slots & (operation.channels | TRANS);
        let outcome = self.place_inline(&operation);
        if outcome == Outcome::Placed {
            self.finish(id, 1);
        }
        outcome
    }

    fn may_issue(&self, node: &Node) -> bool {
        // A NOP group may have to follow a write to an array, and nothing may follow the last group.
        (!node.is(Flags::LAST) || (self.region.left == 1 && !self.group.seating.flags.contains(Flags::TO_CELL)))
            && (!node.is(Flags::TO_CELL) || !self.may_clash_with_cell(node))
            && self.may_overwrite(node)
            && !(node.is(Flags::TO_CELL) && self.chip.has(Errata::EMULATED) && self.may_overwrite_read_cell(node))
    }

    /// Whether the group writes an array cell that may be the one that `node` writes.
    fn may_clash_with_cell(&self, node: &Node) -> bool {
        let writes = each(self.group.filled()).map(|slot| &self.graph.nodes[self.group.item_in(slot).result]);
        let mut in_its_channel = writes.filter(|other| other.is(Flags::TO_CELL) && other.channels == node.channels);
        in_its_channel.any(|other| other.aux == node.aux || (other.flags | node.flags).contains(Flags::RELATIVE))
    }

    /// Places any node.
    #[inline(never)]
    fn try_special(&mut self, id: NodeId) -> Outcome {
        let node = &self.graph.nodes[id];
        let (flags, slots) = (node.flags, node.op.slots(self.generation));
        if flags.contains(Flags::LEADS) {
            return self.place_with_followers(id);
        } else if !self.may_issue(node) {
            return Outcome::Skipped;
        } else if flags.contains(Flags::RELATIVE) && (self.ar != node.src[3].payload() || self.group.seating.loads_ar) {
            return self.load_ar(id, node.src[3]);
        } else if matches!(slots, Slots::Three | Slots::Four) {
            return self.place_replicas(id, slots);
        }
        let mut operation = self.operation_for(id);
        operation.slots =
            self.slots_for(node.op, slots) & (operation.channels | if flags.contains(Flags::LAST) { 0 } else { TRANS });
        let outcome = self.place(&operation);
        if outcome == Outcome::Placed {
            self.finish(id, 1);
            if flags.contains(Flags::TO_CELL) {
                // The next write to the array may go in this very group.
                self.graph.nodes[id].state.issued = self.now;
            }
        }
        outcome
    }

    /// Whether the vector slots in `wanted` are free, or could be made so.
    #[inline]
    pub(super) fn can_clear(&self, wanted: u8) -> bool {
        let filled = self.group.filled();
        filled & wanted == 0
            || (u32::from(self.group.seating.items) + wanted.count_ones() <= self.all_slots.count_ones()
                && each(filled & wanted).all(|slot| self.group.alternatives(slot) & !wanted != 0))
    }

    /// An interpolation, a cube projection or a count of lanes: each slot has a node, in its own channel.
    fn place_with_followers(&mut self, id: NodeId) -> Outcome {
        let leader = &self.graph.nodes[id];
        // The members take slots side by side, from the leader's on.
        let count = self.graph.with_followers(id).len() as u16;
        let wanted = leader.channels * ((1 << count.min(4)) - 1);
        if !self.can_clear(wanted) {
            return Outcome::Skipped;
        }
        let forbidden = if leader.op.has(AluFlags::INTERP) { !(1 << bank_swizzle::VECTOR_210) } else { 0 };
        let outcome = self.place_all(wanted, |scheduler, part, _| {
            let node = &scheduler.graph.nodes[id + part];
            let (result, bundle) =
                if node.uses != 0 || node.is(Flags::KEEP) { (id + part, node.bundle) } else { (0, 0) };
            let [a, b, c, _] = node.src;
            Operation { op: node.op, flags: node.flags, result, bundle, src: [a, b, c], forbidden, ..Operation::EMPTY }
        });
        if outcome == Outcome::Placed {
            self.finish(id, count);
            (id + 1..id + count).for_each(|member| self.consume(self.graph.nodes[member].src));
        }
        outcome
    }

    /// Cayman runs a transcendental or a multiplication in several slots at once, of which one writes.
    fn place_replicas(&mut self, id: NodeId, slots: Slots) -> Outcome {
        const XYZ: u8 = 0b0111;
        let whole = self.operation_for(id);
        let wanted = if slots == Slots::Three && whole.channels & XYZ != 0 { XYZ } else { ALL_CHANNELS };
        if !self.can_clear(wanted) {
            return Outcome::Skipped;
        }
        let written = self.load.least(whole.channels & wanted);
        let outcome =
            self.place_all(
                wanted,
                |_, _, slot| if slot == written { whole } else { Operation { result: 0, bundle: 0, ..whole } },
            );
        if outcome == Outcome::Placed {
            self.finish(id, if slots == Slots::Three { 3 } else { 4 });
        }
        outcome
    }

    /// Loads AR for `user`, which then goes first in the next group.
    fn load_ar(&mut self, user: NodeId, index: Src) -> Outcome {
        if self.group.seating.loads_ar || self.group.seating.flags.contains(Flags::RELATIVE) {
            return Outcome::Skipped;
        } else if self.code.clause_slots() + 2 * GROUP_ROOM > ALU_CLAUSE_SLOTS {
            return Outcome::NeedsNewClause;
        }
        let (op, slots) =
            if self.chip.has(Errata::MOVA_GPR) { (AluOp::MovaGprInt, TRANS) } else { (AluOp::MovaInt, 1) };
        if self.place(&Operation { op, slots, channels: 1, src: [index, Src::NONE, Src::NONE], ..Operation::EMPTY })
            == Outcome::Placed
        {
            (self.ar, self.ar_user, self.group.seating.loads_ar) = (index.payload(), user, true);
        }
        Outcome::Skipped
    }
}

/// How many of a node's operands are `used`.
pub(super) fn reads_of(node: &Node, used: NodeId) -> u16 {
    node.src.iter().map(|src| u16::from(src.as_node() == Some(used))).sum()
}
