//! Puts one operation in the group: resolves its operands, and finds it a slot. It is encoded only with its group.

use core::hint::select_unpredictable;

use super::Scheduler;
use super::group::{Effects, Item, place_among};
use super::ports::{Read, Reads};
use super::slot::{Slot, SlotSet};
use crate::r600::Generation;
use crate::r600::isa::{AluOp, GROUP_LITERALS};
use crate::r600::mir::{Alu, Channel, Channels, Class, Flags, Modifiers, Node, NodeId, Src, TupleId, VirtualRegister};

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

/// What one slot is to do.
#[derive(Clone, Copy)]
pub(super) struct Operation {
    pub op: AluOp,
    pub modifiers: Modifiers,
    pub effects: Effects,
    /// The node whose result or effect it makes, if any, and the tuple of that node's virtual register.
    pub node: NodeId,
    pub tuple: TupleId,
    pub src: [Src; 3],
    /// The slots that it may take, the channels that it may write, and the bank swizzles that it may not have.
    pub slots: SlotSet,
    pub channels: Channels,
    pub forbidden: u8,
}

impl Operation {
    /// One that writes nothing, with no slots yet.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn new(op: AluOp, src: [Src; 3]) -> Operation {
        Operation {
            op,
            modifiers: Modifiers::empty(),
            effects: Effects::empty(),
            node: NodeId::NONE,
            tuple: TupleId::NONE,
            src,
            slots: SlotSet::empty(),
            channels: Channels::all(),
            forbidden: 0,
        }
    }
}

impl Scheduler<'_, '_> {
    /// The operation that makes a node's result by `alu`, with no slots yet.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn operation_for(&self, id: NodeId, node: &Node, alu: Alu) -> Operation {
        let [a, b, c, _] = node.src;
        // Most nodes have a virtual register of their own, which is not written yet.
        let (channels, tuple) = if node.vreg == VirtualRegister::of(id) && !node.has_any(Flags::KEEP) {
            let free = !self.ranges.tuples[node.tuple].taken;
            (select_unpredictable(node.channels.is_all(), free, node.channels), node.tuple)
        } else {
            self.channels_of(node.vreg)
        };
        Operation { modifiers: alu.modifiers, node: id, tuple, channels, ..Operation::new(alu.op, [a, b, c]) }
    }

    /// Places, in each of `slots`, what `part` gives for its number and its slot; or if one fails, none.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn place_all(&mut self, slots: SlotSet, part: impl Fn(&Self, u16, Slot) -> Operation) -> Outcome {
        let saved = (self.group.assigned, self.locks);
        for (number, slot) in (0..).zip(slots.each()) {
            let outcome = self.place(&Operation { slots: SlotSet::only(slot), ..part(self, number, slot) });
            if outcome != Outcome::Placed {
                (self.group.assigned, self.locks) = saved;
                return outcome;
            }
        }
        Outcome::Placed
    }

    /// A failure leaves the group as it was, but may leave a lock.
    #[inline(never)]
    pub(super) fn place(&mut self, operation: &Operation) -> Outcome {
        let (mut operation, first) = (*operation, operation.src[0]);
        if !operation.op.is_op3() {
            // It may be a token.
            operation.src[2] = Src::NONE;
        }
        let mut parameter = self.group.assigned.parameter;
        if let Some(src) = operation.src[..2].iter().find(|src| src.is_parameter()) {
            let own = src.selector() << 8 | operation.op as u32;
            if parameter != 0 && parameter != own {
                return Outcome::Skipped;
            }
            parameter = own;
        }
        let mut from = self.sources_of(operation.src);
        if first.is_in_array() {
            from[0] = Read::of_array(first);
        }
        let outcome = self.place_resolved(&operation, from);
        if outcome == Outcome::Placed {
            self.group.assigned.parameter = parameter;
            self.group.assigned.effects |= operation.effects;
        }
        outcome
    }

    /// The same for an operation that has no effects, and no special operand.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn place_plain(&mut self, operation: &Operation) -> Outcome {
        let from = self.sources_of(operation.src);
        self.place_resolved(operation, from)
    }

    /// Where the operands that are nodes are read from.
    #[cfg_attr(not(small), inline(always))]
    fn sources_of(&mut self, [a, b, c]: [Src; 3]) -> [Read; 3] {
        let mut source = |src: Src| {
            let state = self.states.or_spare(src.node_index());
            select_unpredictable(state.issued == self.forwarding, Read::forwarded(state.slot), state.result)
        };
        [source(a), source(b), source(c)]
    }

    #[cfg_attr(not(small), inline(always))]
    fn place_resolved(&mut self, operation: &Operation, from: [Read; 3]) -> Outcome {
        let &Operation { op, modifiers, effects, node, tuple, src, channels, forbidden, slots } = operation;
        let saved = (self.group.assigned.literals, self.group.assigned.constants);
        let reads = Reads { src, from, forbidden };
        *self.group.next_item() = Item { op, modifiers, effects, node, tuple, reads, channels };
        let admitted = self.admit::<0>(src).and_then(|()| self.admit::<1>(src)).and_then(|()| self.admit::<2>(src));
        let outcome = match admitted {
            Ok(()) if self.group.add_next(slots, &self.pressure) => return Outcome::Placed,
            Ok(()) => Outcome::Failed,
            Err(outcome) => outcome,
        };
        (self.group.assigned.literals, self.group.assigned.constants) = saved;
        outcome
    }

    /// If operand `N` of the next item is a literal or a uniform, finds it a place in the group.
    #[cfg_attr(not(small), inline(always))]
    fn admit<const N: usize>(&mut self, operands: [Src; 3]) -> Result<(), Outcome> {
        let (src, assigned) = (operands[N], &mut self.group.assigned);
        if !src.is_uniform_or_literal() {
            return Ok(());
        } else if src.class() == Class::Literal {
            let value = self.graph.literals[src.literal_id()];
            let place = place_among(&mut self.group.literals, &mut assigned.literals, GROUP_LITERALS as u8, value);
            let channel = Channel::of_dword(place.ok_or(Outcome::Skipped)?.into());
            self.group.next_item().reads.from[N] = Read::NOTHING.in_channel(channel);
            return Ok(());
        }
        // R600 reads any four scalars; later chips read two halves of a vec4.
        let by_halves = self.generation != Generation::R600;
        let most = if by_halves { 2 } else { 4 };
        place_among(&mut self.group.constants, &mut assigned.constants, most, src.constant_port(by_halves))
            .ok_or(Outcome::Skipped)?;
        if self.locks.try_add_constant(src.constant()) { Ok(()) } else { Err(Outcome::NeedsNewClause) }
    }
}
