//! Fills one ALU group from the ready nodes.

use super::group::Effects;
use super::place::{Operation, Outcome};
use super::region::Priority;
use super::slot::{Slot, SlotSet};
use super::{Scheduler, interpolation};
use crate::error::Result;
use crate::r600::Errata;
use crate::r600::isa::{ALU_CLAUSE_SLOTS, AluFlags, AluOp, Slots};
use crate::r600::mir::{Alu, Channel, Channels, Flags, Kind, Node, NodeId, Src, TupleId};

/// The most that a group takes of its clause: five slots, two pairs of literals, and a NOP for an erratum.
pub(super) const GROUP_ROOM: usize = 8;
/// How many nodes may be passed over once the group holds something. One that fails the full test counts for more.
const PATIENCE: u32 = 32;
const FAILURE_COST: u32 = 5;
/// How many may be passed over for the registers' sake. If that leaves the group empty, the oldest node is forced.
const MOST_HELD_BACK: u32 = 48;

impl Scheduler<'_, '_> {
    /// Issues one group, if any node can go. `is_forced` takes the oldest node, however many values are live.
    pub(super) fn issue_group(&mut self, is_forced: bool) -> Result<bool> {
        if self.code.clause_slots() + GROUP_ROOM > ALU_CLAUSE_SLOTS && !self.ar_user.is_some() {
            self.end_clause()?;
        }
        for is_second_try in [false, true] {
            self.group.clear();
            let mut needs_new_clause = (is_forced || self.ar_user.is_some()) && self.place_first();
            needs_new_clause |= self.fill_by_priority();
            if !self.group.filled().is_empty() {
                // A lone operation has had its pick of the channels.
                if (self.group.assigned.items > 1) & self.pressure.is_uneven() {
                    self.balance_channels();
                }
                return self.write_group().map(|()| true);
            } else if is_second_try || !needs_new_clause {
                break;
            }
            self.end_clause()?;
        }
        Ok(false)
    }

    /// Places the node that AR was loaded for, or else the oldest. Says whether it was left out for the clause's sake.
    #[cold]
    #[inline(never)]
    fn place_first(&mut self) -> bool {
        let may_be_first = |id: NodeId, priority: Priority| match self.ar_user {
            NodeId::NONE => priority.is_plain() || self.may_issue(&self.graph.nodes[id]),
            ar_user => id == ar_user,
        };
        let ready = self.region.ready.iter().enumerate().map(|(at, &it)| (self.region.node(it), at, it));
        let first = ready.filter(|&(id, _, priority)| may_be_first(id, priority)).min_by_key(|&(id, ..)| id);
        let Some((id, at, priority)) = first else { return false };
        self.ar_user = NodeId::NONE;
        let outcome = match self.graph.nodes[id].as_alu() {
            Some(alu) if cfg!(not(small)) && priority.is_plain() => {
                self.place_plain(id, &self.graph.nodes[id], alu, priority)
            }
            _ => self.try_any_node(id),
        };
        if outcome == Outcome::Placed {
            self.region.ready.remove(at);
        }
        outcome == Outcome::NeedsNewClause
    }

    /// Says whether a node was left out for the clause's sake.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn fill_by_priority(&mut self) -> bool {
        let most_pressing = self.region.ready.last().copied().unwrap_or_default();
        let is_pressure_high = self.pressure.is_near(self.limits.live_values);
        let window_end = if is_pressure_high { self.end_of_window() } else { self.region.nodes.end };
        let (mut needs_new_clause, mut passed_over, mut at) = (false, 0, self.region.ready.len());
        let mut held_back = 0;
        while let Some(&priority) = self.region.ready.get(at.wrapping_sub(1)) {
            at -= 1;
            let id = self.region.node(priority);
            if id >= window_end && self.adds_live_value(id) {
                held_back += 1;
                if held_back >= MOST_HELD_BACK {
                    break;
                }
                continue;
            }
            let outcome =
                if priority.is_plain() { self.try_plain(id, priority, most_pressing) } else { self.try_any_node(id) };
            match outcome {
                Outcome::Placed => {
                    self.region.ready.remove(at);
                    if self.group.filled() == self.all_slots {
                        break;
                    }
                }
                Outcome::Skipped => passed_over += 1,
                Outcome::Failed => passed_over += FAILURE_COST,
                Outcome::NeedsNewClause => needs_new_clause = true,
            }
            if passed_over >= PATIENCE && !self.group.filled().is_empty() {
                break;
            }
        }
        needs_new_clause
    }

    #[inline(never)]
    fn adds_live_value(&self, id: NodeId) -> bool {
        let (node, mut frees_one) = (&self.graph.nodes[id], false);
        Src::for_each_node(node.src, |used| frees_one |= self.states[used].uses_left == node.reads_of(used));
        (self.states[id].uses_left != 0 || node.has_any(Flags::LEADS)) && !frees_one
    }

    /// The quick way, for a node that needs nothing but a slot.
    #[cfg_attr(not(small), inline(always))]
    fn try_plain(&mut self, id: NodeId, priority: Priority, most_pressing: Priority) -> Outcome {
        let (node, slots) = (&self.graph.nodes[id], priority.slots());
        let Kind::Alu(alu) = node.kind else { return Outcome::Skipped };
        if (slots - (self.group.filled() & SlotSet::TRANS)).is_empty() {
            return Outcome::Skipped;
        } else if alu.next_term.is_some() && self.try_dot(id, priority, most_pressing) {
            return Outcome::Placed;
        }
        self.place_plain(id, node, alu, priority)
    }

    #[cfg_attr(not(small), inline(always))]
    fn place_plain(&mut self, id: NodeId, node: &Node, alu: Alu, priority: Priority) -> Outcome {
        // Many a node fails for its uniforms, so those come first.
        let [a, b, c, _] = node.src;
        let before = self.constants_read();
        let outcome = match self.admit([a, b, c]) {
            Ok(src) => {
                let operation = self.operation_for(id, node, alu);
                let slots = priority.slots() & (SlotSet::of(operation.channels) | SlotSet::TRANS);
                self.place_admitted(&Operation { src, slots, ..operation }, None)
            }
            Err(outcome) => outcome,
        };
        if outcome == Outcome::Placed {
            self.region.note_issued(priority, 1);
            let [a, b, c, _] = node.src;
            self.consume([a, b, c]);
        } else {
            self.withdraw_constants(before);
        }
        outcome
    }

    fn may_issue(&self, node: &Node) -> bool {
        let has_its_turn = match node.kind {
            // A NOP group may have to follow a write to an array, and nothing may follow the last group.
            Kind::Test(_) => self.region.left == 1 && !self.group.has_any(Effects::WRITES_ARRAY),
            Kind::WriteArray { .. } => {
                !(self.may_clash_in_array(node) || self.chip.has(Errata::EMULATED) && self.may_overwrite_read(node))
            }
            _ => true,
        };
        has_its_turn && self.may_overwrite(node)
    }

    /// Whether the group has a write to an array that may reach the same place as `write`.
    fn may_clash_in_array(&self, write: &Node) -> bool {
        let writes = self.group.items().filter(|item| item.effects.contains(Effects::WRITES_ARRAY));
        writes.map(|item| &self.graph.nodes[item.slot.node]).any(|other| {
            let is_relative = other.index() != Src::NONE || write.index() != Src::NONE;
            other.channels == write.channels && (other.kind == write.kind || is_relative)
        })
    }

    #[inline(never)]
    fn try_any_node(&mut self, id: NodeId) -> Outcome {
        let node = &self.graph.nodes[id];
        let (alu, mut effects) = match node.kind {
            Kind::Alu(alu) => (alu, Effects::empty()),
            Kind::Test(op) => (Alu::new(op), Effects::TESTS),
            Kind::WriteArray { .. } => (Alu::new(AluOp::Mov), Effects::WRITES_ARRAY),
            _ => return Outcome::Skipped,
        };
        let (slots, index) = (alu.op.slots(self.generation), node.index().as_node());
        effects.set(Effects::READS_AR, index.is_some());
        if node.has_any(Flags::LEADS) {
            let is_double = cfg!(feature = "wide") && alu.op.has(AluFlags::DOUBLE);
            return if is_double {
                self.place_double(id, alu.op)
            } else {
                self.place_with_followers(id, alu.op, node.channels.first())
            };
        } else if !self.may_issue(node) {
            return Outcome::Skipped;
        } else if let Some(index) = index.filter(|&index| self.ar != index || self.group.has_any(Effects::LOADS_AR)) {
            return self.load_ar(id, index);
        }
        let mut operation = Operation { effects, ..self.operation_for(id, node, alu) };
        if matches!(slots, Slots::Three | Slots::Four) {
            return self.place_replicas(operation, slots);
        }
        let trans = if effects.contains(Effects::TESTS) { SlotSet::empty() } else { SlotSet::TRANS };
        operation.slots = SlotSet::for_one(alu.op, slots, self.chip) & (SlotSet::of(operation.channels) | trans);
        let outcome = self.place(&operation);
        if outcome == Outcome::Placed {
            self.finish(id, 1);
            if effects.contains(Effects::WRITES_ARRAY) {
                // The next write to the array may go in this very group.
                self.states[id].issued = self.now;
            }
        }
        outcome
    }

    /// Whether the vector slots in `wanted` are free, or could be made so.
    #[inline]
    pub(super) fn can_clear(&self, wanted: SlotSet) -> bool {
        let in_the_way = self.group.filled() & wanted;
        in_the_way.is_empty()
            || (u32::from(self.group.assigned.items) + wanted.count() <= self.all_slots.count()
                && in_the_way.each().all(|slot| !wanted.contains(self.group.alternatives(slot))))
    }

    /// An interpolation, a cube projection, a count of lanes or a double: each slot from `first` on has a node.
    #[inline]
    pub(super) fn place_with_followers(&mut self, id: NodeId, leading_op: AluOp, first: Channel) -> Outcome {
        let members = self.graph.with_followers(id);
        let wanted = SlotSet::run(first, members.len().into());
        let interpolates = leading_op.has(AluFlags::INTERP);
        if !self.can_clear(wanted) {
            return Outcome::Skipped;
        } else if cfg!(not(small)) && interpolates && self.try_interpolation(leading_op, members, wanted) {
            return Outcome::Placed;
        }
        let forbidden = if interpolates { interpolation::FORBIDDEN } else { 0 };
        let outcome = self.place_all(wanted, |scheduler, part, _| {
            let (member, node) = (id.plus(part), &scheduler.graph.nodes[id.plus(part)]);
            let ([a, b, c, _], Alu { op, modifiers, .. }) = (node.src, node.as_alu().unwrap_or(Alu::new(leading_op)));
            let is_kept = node.has_any(Flags::KEEP);
            let is_written =
                scheduler.states[member].uses_left != 0 || is_kept || (cfg!(feature = "wide") && op.is_op3());
            let (node, tuple) = if is_written { (member, node.tuple) } else { (NodeId::NONE, TupleId::NONE) };
            Operation { modifiers, node, tuple, is_kept, forbidden, ..Operation::new(op, [a, b, c]) }
        });
        if outcome == Outcome::Placed {
            self.finish(id, members.len());
            members.iter().skip(1).for_each(|member| self.consume_any(self.graph.nodes[member].src));
        }
        outcome
    }

    /// Cayman runs a transcendental or a multiplication in several slots at once, of which one writes.
    fn place_replicas(&mut self, whole: Operation, slots: Slots) -> Outcome {
        let xyz = !Channels::W;
        let wanted = if slots == Slots::Three && whole.channels.intersects(xyz) { xyz } else { Channels::all() };
        if !self.can_clear(SlotSet::of(wanted)) {
            return Outcome::Skipped;
        }
        let written = Slot::of(self.pressure.least(whole.channels & wanted));
        let replica = Operation { node: NodeId::NONE, tuple: TupleId::NONE, ..whole };
        let outcome = self.place_all(SlotSet::of(wanted), |_, _, slot| if slot == written { whole } else { replica });
        if outcome == Outcome::Placed {
            self.finish(whole.node, if slots == Slots::Three { 3 } else { 4 });
        }
        outcome
    }

    /// Loads AR for `user`, which then goes first in the next group.
    fn load_ar(&mut self, user: NodeId, index: NodeId) -> Outcome {
        if self.group.has_any(Effects::LOADS_AR | Effects::READS_AR) {
            return Outcome::Skipped;
        } else if self.code.clause_slots() + 2 * GROUP_ROOM > ALU_CLAUSE_SLOTS {
            return Outcome::NeedsNewClause;
        }
        let (op, slot) =
            if self.chip.has(Errata::MOVA_GPR) { (AluOp::MovaGprInt, Slot::T) } else { (AluOp::MovaInt, Slot::X) };
        let load = Operation {
            effects: Effects::LOADS_AR,
            slots: SlotSet::only(slot),
            channels: Channels::only(Channel::X),
            ..Operation::new(op, [Src::node(index), Src::NONE, Src::NONE])
        };
        if self.place(&load) == Outcome::Placed {
            (self.ar, self.ar_user) = (index, user);
        }
        Outcome::Skipped
    }
}
