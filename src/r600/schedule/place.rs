//! Puts one operation in the group: finds its constants a place, resolves its other operands, encodes it, and finds it a
//! slot.

use core::hint::select_unpredictable;

use super::Scheduler;
use super::group::{ConstantPorts, Effects, Item};
use super::ports::{Read, Reads};
use super::slot::{Slot, SlotSet};
use crate::r600::Generation;
use crate::r600::emit::AluSlot;
use crate::r600::isa::{AluOp, alu0, alu1};
use crate::r600::mir::{Alu, Channels, Class, Flags, Modifiers, Node, NodeId, Src, TupleId};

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
    /// Whether it writes its register even if nothing reads that.
    pub is_kept: bool,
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
            is_kept: false,
            src,
            slots: SlotSet::empty(),
            channels: Channels::all(),
            forbidden: 0,
        }
    }
}

/// What a group read before an operation's constants were admitted.
#[derive(Clone, Copy)]
pub(super) struct ConstantsRead(u8, ConstantPorts);

impl Scheduler<'_, '_> {
    /// The operation that makes a node's result by `alu`, with no slots yet.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn operation_for(&self, id: NodeId, node: &Node, alu: Alu) -> Operation {
        let [a, b, c, _] = node.src;
        let (is_kept, (channels, tuple)) = (node.has_any(Flags::KEEP), self.channels_for(id, node));
        Operation { modifiers: alu.modifiers, node: id, tuple, is_kept, channels, ..Operation::new(alu.op, [a, b, c]) }
    }

    /// Places, in each of `slots`, what `part` gives for its number and its slot; or if one fails, none.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn place_all(&mut self, slots: SlotSet, part: impl Fn(&Self, u16, Slot) -> Operation) -> Outcome {
        let saved = (self.group.assigned, self.code.locks);
        for (number, slot) in (0..).zip(slots.each()) {
            let outcome = self.place(&Operation { slots: SlotSet::only(slot), ..part(self, number, slot) });
            if outcome != Outcome::Placed {
                (self.group.assigned, self.code.locks) = saved;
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
            let own = parameter_key(operation.op, *src);
            if parameter != 0 && parameter != own {
                return Outcome::Skipped;
            }
            parameter = own;
        }
        let (before, array) = (self.constants_read(), first.is_in_array().then(|| Read::of_array(first)));
        let outcome = match self.admit(operation.src) {
            Ok(src) => self.place_admitted(&Operation { src, ..operation }, array),
            Err(outcome) => outcome,
        };
        if outcome == Outcome::Placed {
            self.group.assigned.parameter = parameter;
            self.group.assigned.effects |= operation.effects;
        } else {
            self.withdraw_constants(before);
        }
        outcome
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn constants_read(&self) -> ConstantsRead {
        ConstantsRead(self.group.assigned.literals, self.group.assigned.constants)
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn withdraw_constants(&mut self, ConstantsRead(literals, constants): ConstantsRead) {
        (self.group.assigned.literals, self.group.assigned.constants) = (literals, constants);
    }

    /// Finds the literals and the uniforms among some operands a place in the group, and the uniforms a lock. Gives the
    /// operands with their literals' channels. If the operation is then not placed, they must be withdrawn.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn admit(&mut self, [a, b, c]: [Src; 3]) -> Result<[Src; 3], Outcome> {
        Ok([self.admit_one(a)?, self.admit_one(b)?, self.admit_one(c)?])
    }

    #[cfg_attr(not(small), inline(always))]
    fn admit_one(&mut self, src: Src) -> Result<Src, Outcome> {
        if !src.is_uniform_or_literal() {
            return Ok(src);
        } else if src.class() == Class::Literal {
            let channel = self.group.place_literal(self.graph.literals[src.literal_id()]);
            return channel
                .map(|channel| src.with_field(Read::NOTHING.in_channel(channel).field()))
                .ok_or(Outcome::Skipped);
        }
        let by_halves = self.generation != Generation::R600;
        let (port, constants) = (src.constant_port(by_halves), &mut self.group.assigned.constants);
        if !constants.has(port, by_halves) {
            if constants.is_full(by_halves) {
                return Err(Outcome::Skipped);
            } else if !self.code.locks.try_add_constant(src.constant()) {
                return Err(Outcome::NeedsNewClause);
            }
            constants.add(port);
        }
        Ok(src)
    }

    /// Where an operand is read from, if it is a node.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn source_of(&mut self, src: Src) -> Read {
        let state = self.states.or_spare(src.node_index());
        select_unpredictable(state.issued == self.forwarding, Read::forwarded(state.slot), state.result)
    }

    /// The rest of [`place`](Self::place), but for effects and parameters. `array` is where the first operand is, if in one.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn place_admitted(&mut self, operation: &Operation, array: Option<Read>) -> Outcome {
        let &Operation { op, effects, tuple, is_kept, src, channels, forbidden, slots, .. } = operation;
        let from = [array.unwrap_or_else(|| self.source_of(src[0])), self.source_of(src[1]), self.source_of(src[2])];
        let reads = Reads { from, forbidden, constants: 0 };
        let resolved = |at: usize| src[at].with_field(from[at].field());
        let slot = encode(operation, [resolved(0), resolved(1), resolved(2)], self.generation);
        let item = Item { slot, op, effects, is_kept, tuple, reads, channels };
        if self.group.add(item, slots, &self.pressure) { Outcome::Placed } else { Outcome::Failed }
    }
}

/// A group reads one interpolation parameter, by one operation. This is never 0.
#[inline(always)]
pub(super) fn parameter_key(op: AluOp, parameter: Src) -> u32 {
    parameter.selector() << 8 | op as u32
}

/// An operation's words, without the swizzle, the result's channel and the registers.
/// The two forms share bits, but an OP3 has no ABS and no scale, and an OP2 no third operand.
#[cfg_attr(not(small), inline(always))]
pub(super) fn encode(
    &Operation { op, modifiers, node, .. }: &Operation,
    [a, b, c]: [Src; 3],
    generation: Generation,
) -> AluSlot {
    debug_assert!(!op.is_op3() || !(a.is_absolute() || b.is_absolute() || c.is_absolute() || modifiers.scale() != 0));
    debug_assert!(op.is_op3() || c == Src::NONE);
    let mut word1 = op.encode(generation)
        | alu1::SRC2.put(c.field())
        | alu1::SRC0_ABS.flag(a.is_absolute())
        | alu1::SRC1_ABS.flag(b.is_absolute())
        | alu1::WRITE.flag(node.is_some() & !op.is_op3());
    if !modifiers.is_empty() {
        word1 |=
            alu1::CLAMP.flag(modifiers.contains(Modifiers::CLAMP)) | alu1::OMOD.on(generation).put(modifiers.scale());
    }
    let word0 = alu0::SRC0.put(a.field()) | alu0::SRC1.put(b.field());
    AluSlot { words: [word0, word1], payloads: [a.payload(), b.payload(), c.payload()], node }
}
