//! Puts one operation in the group: resolves its operands, encodes what is known of it, and finds it a slot.

use super::Scheduler;
use super::group::{Effects, Item, place_among};
use super::ports::Reads;
use super::slot::{Slot, SlotSet};
use crate::arena::Id;
use crate::r600::Generation;
use crate::r600::isa::{AluOp, GROUP_LITERALS, alu0, alu1, operand, sel};
use crate::r600::mir::{Alu, Channels, Class, MAX_NODES, Modifiers, NodeId, Src, TupleId, VirtualRegister};

/// The operand that reads each slot's previous result.
const FORWARDED: [u32; 5] =
    [sel::PV, sel::PV | operand::CHAN.put(1), sel::PV | operand::CHAN.put(2), sel::PV | operand::CHAN.put(3), sel::PS];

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

/// What resolving the operands has found so far.
#[derive(Default)]
struct Resolved {
    values: [NodeId; 3],
    reads: Reads,
    uniforms: u8,
}

impl Scheduler<'_, '_> {
    /// The operation that makes a node's result by `alu`, with no slots yet.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn operation_for(&self, id: NodeId, alu: Alu) -> Operation {
        let node = &self.graph.nodes[id];
        let [a, b, c, _] = node.src;
        let is_alone = node.vreg == VirtualRegister::of(id) && !node.tuple.is_some();
        let (channels, tuple) = if is_alone { (node.channels, TupleId::NONE) } else { self.channels_of(node.vreg) };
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
        self.place_inline(operation)
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn place_inline(&mut self, operation: &Operation) -> Outcome {
        let assigned = &self.group.assigned;
        let saved = (assigned.literals, assigned.constants, assigned.parameter);
        let outcome = match self.prepare_item(operation) {
            Ok(()) if self.group.add_next(operation.slots, &self.pressure) => return Outcome::Placed,
            Ok(()) => Outcome::Failed,
            Err(outcome) => outcome,
        };
        let assigned = &mut self.group.assigned;
        (assigned.literals, assigned.constants, assigned.parameter) = saved;
        outcome
    }

    #[cfg_attr(not(small), inline(always))]
    fn prepare_item(&mut self, operation: &Operation) -> Result<(), Outcome> {
        let &Operation { op, modifiers, effects, node, tuple, src, channels, forbidden, .. } = operation;
        let mut found = Resolved::default();
        let first = self.resolve::<0>(op, src[0], &mut found)?;
        let second = self.resolve::<1>(op, src[1], &mut found)?;
        let fields = if op.is_op3() {
            alu1::SRC2.put(self.resolve::<2>(op, src[2], &mut found)?)
        } else {
            alu1::SRC0_ABS.flag(src[0].is_absolute())
                | alu1::SRC1_ABS.flag(src[1].is_absolute())
                | alu1::WRITE.flag(node.is_some())
                | if modifiers.scale() == 0 { 0 } else { alu1::OMOD.on(self.generation).put(modifiers.scale()) }
        };
        let word1 = fields | op.encode(self.generation) | alu1::CLAMP.flag(modifiers.contains(Modifiers::CLAMP));
        let (words, Resolved { values, reads, uniforms }) =
            ([alu0::SRC0.put(first) | alu0::SRC1.put(second), word1], found);
        let reads = Reads { forbidden, ..reads };
        *self.group.next_item() = Item { words, op, effects, node, tuple, src, values, reads, uniforms, channels };
        Ok(())
    }

    /// The hardware's field for operand `N`, without its register or its lock's selector.
    #[cfg_attr(not(small), inline(always))]
    fn resolve<const N: usize>(&mut self, op: AluOp, src: Src, found: &mut Resolved) -> Result<u32, Outcome> {
        let field = src.field();
        if let Some(id) = src.as_node() {
            let state = &self.states[id];
            found.values[N] = id;
            if state.issued == self.forwarding {
                found.reads.forwarded |= 1 << N;
                return Ok(field | FORWARDED[state.slot]);
            }
            let channel = state.channel.unwrap_or_default();
            (found.reads.keys[N], found.reads.channels[N]) = (state.vreg.index() as u16, channel);
            return Ok(field | operand::CHAN.put(channel.number()));
        }
        let assigned = &mut self.group.assigned;
        match src.class() {
            _ if src == Src::NONE => return Ok(0),
            Class::Literal => {
                let value = self.graph.literals[src.literal_id()];
                let place = place_among(&mut self.group.literals, &mut assigned.literals, GROUP_LITERALS as u8, value);
                found.reads.constants += 1;
                return Ok(field | operand::CHAN.put(place.ok_or(Outcome::Skipped)?.into()));
            }
            Class::Constant => {
                // R600 reads any four scalars; later chips read two halves of a vec4.
                let (by_halves, known) = (self.generation != Generation::R600, assigned.constants);
                let most = if by_halves { 2 } else { 4 };
                let place =
                    place_among(&mut self.group.constants, &mut assigned.constants, most, src.constant_port(by_halves));
                if place.ok_or(Outcome::Skipped)? >= known && !self.locks.try_add_constant(src.constant()) {
                    return Err(Outcome::NeedsNewClause);
                }
                found.reads.constants += 1;
                found.uniforms |= 1 << N;
            }
            _ if src.selector() >= sel::PARAMETER => {
                let parameter = src.selector() << 8 | op as u32;
                if assigned.parameter != 0 && assigned.parameter != parameter {
                    return Err(Outcome::Skipped);
                }
                assigned.parameter = parameter;
            }
            _ if src.is_in_array() => {
                let register = field & (operand::SEL.mask() | operand::REL.mask());
                (found.reads.keys[N], found.reads.channels[N]) = (MAX_NODES as u16 + register as u16, src.channel());
            }
            _ => found.reads.constants += 1,
        }
        Ok(field)
    }
}
