//! Fills one ALU group from the ready nodes.

use super::Scheduler;
use super::group::{Item, TRANS, each, least_loaded};
use super::region::{Priority, width};
use crate::error::Result;
use crate::r600::backend::graph::{ALL_CHANNELS, Flags, MAX_NODES, Node, NodeId};
use crate::r600::backend::source::{Class, Src};
use crate::r600::isa::{
    ALU_CLAUSE_SLOTS, AluFlags, AluOp, GROUP_LITERALS, Slots, TRANS_SLOT, bank_swizzle, operand, sel,
};
use crate::r600::{Errata, Generation};

/// In place of the slot whose PV or PS has a result.
pub(super) const NOT_FORWARDED: u8 = u8::MAX;

/// The most that a group takes of its clause: five slots, two pairs of literals, and a NOP for an erratum.
pub(super) const GROUP_ROOM: usize = 8;
/// How many nodes are looked at, and how many of them may fail the full test, once the group holds something.
const MOST_CANDIDATES: usize = 48;
const MOST_FAILURES: u32 = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    Placed,
    /// It cannot go in this group; finding that out cost little.
    Skipped,
    /// It does not fit the ports or the literals.
    Failed,
    /// It cannot go in this clause.
    NeedsNewClause,
}

impl Scheduler<'_, '_> {
    /// Issues one group, if any node can go. `is_forced` takes the oldest node, however many values are live.
    pub(super) fn issue_group(&mut self, is_forced: bool) -> Result<bool> {
        if self.ar_user == 0 && self.code.clause_slots() + GROUP_ROOM > ALU_CLAUSE_SLOTS {
            self.end_clause()?;
        }
        if self.fill_group(is_forced) && self.group.filled == 0 {
            self.end_clause()?;
            self.fill_group(is_forced);
        }
        if self.group.filled == 0 {
            return Ok(false);
        }
        self.emit_group()?;
        Ok(true)
    }

    /// Says whether a node was left out for the clause's sake.
    fn fill_group(&mut self, is_forced: bool) -> bool {
        self.group.clear();
        let ar_user = core::mem::take(&mut self.ar_user);
        let mut needs_new_clause = false;
        if ar_user != 0 {
            self.try_ready(|scheduler, id| id == ar_user && scheduler.try_place(id) == Outcome::Placed);
        } else if is_forced {
            let can_go = |id: &NodeId| self.may_issue(&self.graph.nodes[*id]);
            let oldest =
                self.region.ready.iter().map(|priority| self.region.first + priority.index()).filter(can_go).min();
            self.try_ready(|scheduler, id| {
                let outcome = if Some(id) == oldest { scheduler.try_place(id) } else { Outcome::Skipped };
                needs_new_clause |= outcome == Outcome::NeedsNewClause;
                outcome == Outcome::Placed
            });
        }
        needs_new_clause | self.fill_by_priority()
    }

    /// Takes from the ready list the most pressing node that `place` places.
    fn try_ready(&mut self, mut place: impl FnMut(&mut Self, NodeId) -> bool) {
        for at in (0..self.region.ready.len()).rev() {
            if place(self, self.region.first + self.region.ready[at].index()) {
                self.region.ready.remove(at);
                return;
            }
        }
    }

    fn fill_by_priority(&mut self) -> bool {
        let all_slots = if self.generation.has_trans_slot() { ALL_CHANNELS | TRANS } else { ALL_CHANNELS };
        let most_pressing = self.region.ready.last().copied().unwrap_or_default();
        let mut live: u16 = self.load.iter().sum();
        let (mut needs_new_clause, mut failures, mut at) = (false, 0, self.region.ready.len());
        let last_candidate = at.saturating_sub(MOST_CANDIDATES);
        while at > 0 && self.group.filled != all_slots {
            if self.group.filled != 0
                && (failures >= MOST_FAILURES || (at <= last_candidate && live < self.effort.live_values))
            {
                break;
            }
            at -= 1;
            let priority = self.region.ready[at];
            let id = self.region.first + priority.index();
            if live >= self.effort.live_values && self.adds_live_value(&self.graph.nodes[id]) {
                continue;
            }
            match self.try_node(id, priority, most_pressing) {
                Outcome::Placed => {
                    self.region.ready.remove(at);
                    live = self.load.iter().sum::<u16>() + self.group.filled.count_ones() as u16;
                }
                Outcome::Skipped => {}
                Outcome::Failed => failures += 1,
                Outcome::NeedsNewClause => needs_new_clause = true,
            }
        }
        needs_new_clause
    }

    fn adds_live_value(&self, node: &Node) -> bool {
        let is_last_use = |used| {
            let reads = node.src.iter().filter(|src| src.as_node() == Some(used)).count();
            usize::from(self.graph.nodes[used].uses) == reads
        };
        (node.uses != 0 || node.is(Flags::LEADS)) && !node.src.iter().filter_map(|src| src.as_node()).any(is_last_use)
    }

    #[inline]
    fn try_node(&mut self, id: NodeId, priority: Priority, most_pressing: Priority) -> Outcome {
        if self.graph.nodes[id].is(Flags::LINKED) && self.try_dot(id, priority, most_pressing) {
            return Outcome::Placed;
        }
        self.try_place(id)
    }

    #[inline]
    fn may_issue(&self, node: &Node) -> bool {
        // A NOP group may have to follow a write to an array, and nothing may follow the last group.
        (!node.is(Flags::LAST) || (self.region.left == 1 && !self.group.flags.contains(Flags::TO_CELL)))
            && self.may_overwrite(node)
    }

    fn try_place(&mut self, id: NodeId) -> Outcome {
        let node = self.graph.nodes[id];
        if !self.may_issue(&node) {
            return Outcome::Skipped;
        } else if node.is(Flags::RELATIVE) && (self.ar != node.src[3].payload() || self.group.loads_ar) {
            return self.load_ar(id, node.src[3]);
        }
        let slots = node.op.slots(self.generation);
        let outcome = match slots {
            _ if node.is(Flags::LEADS) => self.atomically(|scheduler| scheduler.place_with_followers(id)),
            Slots::Three | Slots::Four => self.atomically(|scheduler| scheduler.place_replicas(id, slots)),
            _ => self.place_single(id, &node, slots.mask()),
        };
        if outcome == Outcome::Placed {
            let mut slots = 0;
            for member in self.graph.with_followers(id) {
                slots += width(&self.graph.nodes[member], self.generation);
                self.consume(self.graph.nodes[member].src);
            }
            if node.is(Flags::TO_CELL) {
                // Another array write may follow in this very group.
                self.lives.homes[id].issued = self.now;
            }
            self.region.note_issued(id, slots);
            self.group.uses_ar |= node.is(Flags::RELATIVE);
        }
        outcome
    }

    /// Undoes all that `place` did, unless it succeeds.
    pub(super) fn atomically(&mut self, place: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let saved = (self.group, self.locks);
        let outcome = place(self);
        if outcome != Outcome::Placed {
            (self.group, self.locks) = saved;
        }
        outcome
    }

    /// The item that writes a node's result, before its operands are resolved.
    #[inline]
    pub(super) fn item_for(&self, id: NodeId, node: &Node) -> Item {
        let [a, b, c, _] = node.src;
        let (channels, bundle) = (self.channels_for(node), self.graph.nodes[node.home].bundle);
        Item { op: node.op, flags: node.flags, result: id, bundle, src: [a, b, c], channels, ..Item::EMPTY }
    }

    #[inline]
    fn place_single(&mut self, id: NodeId, node: &Node, mut slots: u8) -> Outcome {
        // Two writes to cells that may be the same must not share a group, and with one channel they cannot.
        if node.is(Flags::TO_CELL | Flags::LAST)
            || (node.op == AluOp::MuladdIeee && self.chip.has(Errata::MULADD_IN_TRANS))
        {
            slots &= ALL_CHANNELS;
        }
        let is_crowded = self.group.filled & ALL_CHANNELS == ALL_CHANNELS;
        if slots & !self.group.filled == 0 && (slots == TRANS || (is_crowded && self.group.filled & TRANS != 0)) {
            return Outcome::Skipped;
        }
        let mut item = self.item_for(id, node);
        item.slots = slots & (item.channels | TRANS);
        self.place(&mut item)
    }

    /// Whether the vector slots in `wanted` are free, or could be made so.
    pub(super) fn can_clear(&self, wanted: u8) -> bool {
        let spare = self.generation.has_trans_slot() as u32 + ALL_CHANNELS.count_ones() - wanted.count_ones();
        self.group.filled.count_ones() <= spare
            && each(self.group.filled & wanted).all(|slot| self.group.items[slot].slots & !wanted != 0)
    }

    /// An interpolation or a cube projection: each slot has a node, in its own channel.
    fn place_with_followers(&mut self, id: NodeId) -> Outcome {
        let members = self.graph.with_followers(id);
        if !self.can_clear(members.clone().fold(0, |slots, member| slots | self.graph.nodes[member].channels)) {
            return Outcome::Skipped;
        }
        for member in members {
            let node = self.graph.nodes[member];
            let mut item = self.item_for(member, &node);
            item.slots = node.channels;
            if node.op.has(AluFlags::INTERP) {
                item.reads.forbidden = !(1 << bank_swizzle::VECTOR_210);
            }
            if node.uses == 0 && !node.is(Flags::KEEP) {
                (item.result, item.bundle) = (0, 0);
            }
            match self.place(&mut item) {
                Outcome::Placed => {}
                failure => return failure,
            }
        }
        Outcome::Placed
    }

    /// Cayman runs a transcendental or a multiplication in several slots at once, of which one writes.
    fn place_replicas(&mut self, id: NodeId, slots: Slots) -> Outcome {
        const XYZ: u8 = 0b0111;
        let whole = self.item_for(id, &self.graph.nodes[id]);
        let wanted = if slots == Slots::Three && whole.channels & XYZ != 0 { XYZ } else { ALL_CHANNELS };
        let channels = whole.channels & wanted;
        if !self.can_clear(wanted) {
            return Outcome::Skipped;
        }
        let written = least_loaded(channels, &self.load);
        for slot in each(wanted) {
            let mut item = if slot == written { whole } else { Item { result: 0, bundle: 0, ..whole } };
            item.slots = 1 << slot;
            match self.place(&mut item) {
                Outcome::Placed => {}
                failure => return failure,
            }
        }
        Outcome::Placed
    }

    /// Loads AR for `user`, which then goes first in the next group.
    fn load_ar(&mut self, user: NodeId, index: Src) -> Outcome {
        if self.group.loads_ar || self.group.uses_ar {
            return Outcome::Skipped;
        } else if self.code.clause_slots() + 2 * GROUP_ROOM > ALU_CLAUSE_SLOTS {
            return Outcome::NeedsNewClause;
        }
        let (op, slots) =
            if self.chip.has(Errata::MOVA_GPR) { (AluOp::MovaGprInt, TRANS) } else { (AluOp::MovaInt, 1) };
        let mut item = Item { op, slots, channels: 1, src: [index, Src::NONE, Src::NONE], ..Item::EMPTY };
        if self.place(&mut item) == Outcome::Placed {
            (self.ar, self.ar_user, self.group.loads_ar) = (index.payload(), user, true);
        }
        Outcome::Skipped
    }

    /// Resolves an item's operands and seats it. A failure leaves the group as it was, but may leave a lock.
    pub(super) fn place(&mut self, item: &mut Item) -> Outcome {
        let saved = (self.group.literals.len, self.group.constants.len, self.group.parameter);
        let mut outcome = self.resolve(item);
        if outcome == Outcome::Placed && !self.group.seat(item, &self.load) {
            outcome = Outcome::Failed;
        }
        if outcome != Outcome::Placed {
            (self.group.literals.len, self.group.constants.len, self.group.parameter) = saved;
        }
        outcome
    }

    #[inline(always)]
    fn resolve(&mut self, item: &mut Item) -> Outcome {
        for operand in 0..item.op.sources().min(3) {
            let src = item.src[operand];
            let mut bits = src.bits();
            match src.class() {
                Class::Node => {
                    let own = &self.lives.homes[src.payload()];
                    if own.issued == self.forwarding && own.forwarded_from != NOT_FORWARDED {
                        let slot = u32::from(own.forwarded_from);
                        bits |= if slot == TRANS_SLOT as u32 { sel::PS } else { sel::PV | operand::CHAN.put(slot) };
                        item.reads.forwarded |= 1 << operand;
                    } else {
                        let home = self.graph.nodes[src.payload()].home;
                        let channel = self.lives.homes[home].channel;
                        (item.reads.keys[operand], item.reads.channels[operand]) = (home, channel);
                        bits |= operand::CHAN.put(channel.into());
                    }
                }
                Class::Literal => {
                    let value = self.graph.literals[src.payload()];
                    let Some(place) = self.group.literals.place_of(value, GROUP_LITERALS as u8) else {
                        return Outcome::Failed;
                    };
                    bits |= operand::CHAN.put(place.into());
                    item.reads.constants += 1;
                }
                Class::Constant => {
                    // R600 reads any four scalars; later chips read two halves of a vec4.
                    let by_halves = self.generation != Generation::R600;
                    if self
                        .group
                        .constants
                        .place_of(src.constant_port(by_halves), if by_halves { 2 } else { 4 })
                        .is_none()
                    {
                        return Outcome::Skipped;
                    }
                    let (bank, index) = src.bank_and_index();
                    if !self.locks.try_add(bank, index) {
                        return Outcome::NeedsNewClause;
                    }
                    item.reads.constants += 1;
                }
                Class::Fixed if src.is_cell() => {
                    let register = bits & (operand::SEL.mask() | operand::REL.mask());
                    (item.reads.keys[operand], item.reads.channels[operand]) =
                        (MAX_NODES as u16 + register as u16, src.channel());
                }
                Class::Fixed if src.selector() >= sel::PARAMETER => {
                    let parameter = src.selector() << 8 | item.op as u32;
                    if self.group.parameter != 0 && self.group.parameter != parameter {
                        return Outcome::Skipped;
                    }
                    self.group.parameter = parameter;
                }
                Class::Fixed => item.reads.constants += 1,
            }
            item.operands[operand] = bits as u16;
        }
        Outcome::Placed
    }
}
