//! Puts one operation in the group: resolves its operands, encodes what is known of it, and finds it a seat.

use super::Scheduler;
use super::group::{Item, each, place_among};
use super::ports::Reads;
use crate::bounded::Bounded;
use crate::r600::Generation;
use crate::r600::backend::graph::{ALL_CHANNELS, Flags, MAX_NODES, NodeId};
use crate::r600::backend::source::{Class, Src};
use crate::r600::isa::{AluOp, GROUP_LITERALS, TRANS_SLOT, alu0, alu1, operand, sel};

/// The operand that reads each slot's previous result.
const FORWARDED: [u16; 8] = {
    let mut operands = [sel::PS as u16; 8];
    let mut slot = 0;
    while slot < TRANS_SLOT {
        operands[slot] = (sel::PV | operand::CHAN.put(slot as u32)) as u16;
        slot += 1;
    }
    operands
};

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
    pub flags: Flags,
    /// The node whose result it writes, or 0, and the bundle of that node's home.
    pub result: NodeId,
    pub bundle: u16,
    pub src: [Src; 3],
    /// The slots that it may sit in, the channels that it may write, and the swizzles that it may not have.
    pub slots: u8,
    pub channels: u8,
    pub forbidden: u8,
}

impl Operation {
    pub(super) const EMPTY: Operation = Operation {
        op: AluOp::Nop,
        flags: Flags::empty(),
        result: 0,
        bundle: 0,
        src: [Src::NONE; 3],
        slots: 0,
        channels: ALL_CHANNELS,
        forbidden: 0,
    };
}

/// What resolving the operands has found so far.
#[derive(Default)]
struct Resolved {
    reads: Reads,
    uniforms: u8,
}

impl Scheduler<'_, '_> {
    /// The operation that writes a node's result, with no slots yet.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn operation_for(&self, id: NodeId) -> Operation {
        let node = &self.graph.nodes[id];
        let [a, b, c, _] = node.src;
        let (channels, bundle) =
            if node.home == id && node.bundle == 0 { (node.channels, 0) } else { self.channels_of(node.home) };
        Operation { op: node.op, flags: node.flags, result: id, bundle, src: [a, b, c], channels, ..Operation::EMPTY }
    }

    /// Places, in each of `slots`, what `part` gives for its number and its slot; or if one fails, none.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn place_all(&mut self, slots: u8, part: impl Fn(&Self, u16, usize) -> Operation) -> Outcome {
        let saved = (self.group.seating, self.locks);
        for (number, slot) in (0..).zip(each(slots)) {
            let outcome = self.place(&Operation { slots: 1 << slot, ..part(self, number, slot) });
            if outcome != Outcome::Placed {
                (self.group.seating, self.locks) = saved;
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
        let seating = &self.group.seating;
        let saved = (seating.literals, seating.constants, seating.parameter);
        let outcome = match self.prepare_item(operation) {
            Ok(()) if self.group.seat(operation.slots, &self.load) => return Outcome::Placed,
            Ok(()) => Outcome::Failed,
            Err(outcome) => outcome,
        };
        let seating = &mut self.group.seating;
        (seating.literals, seating.constants, seating.parameter) = saved;
        outcome
    }

    #[cfg_attr(not(small), inline(always))]
    fn prepare_item(&mut self, operation: &Operation) -> Result<(), Outcome> {
        let &Operation { op, flags, result, bundle, src, channels, forbidden, .. } = operation;
        let mut found = Resolved::default();
        let first = self.resolve::<0>(op, src[0], &mut found)?;
        let second = self.resolve::<1>(op, src[1], &mut found)?;
        let fields = if op.is_op3() {
            alu1::SRC2.put(self.resolve::<2>(op, src[2], &mut found)?)
        } else {
            alu1::SRC0_ABS.flag(src[0].is_absolute())
                | alu1::SRC1_ABS.flag(src[1].is_absolute())
                | alu1::WRITE.flag(result != 0)
                | if flags.scale() == 0 { 0 } else { alu1::OMOD.on(self.generation).put(flags.scale()) }
        };
        let word1 = fields | op.encode(self.generation) | alu1::CLAMP.flag(flags.contains(Flags::CLAMP));
        let (words, reads) =
            ([alu0::SRC0.put(first) | alu0::SRC1.put(second), word1], Reads { forbidden, ..found.reads });
        *self.group.next_item() =
            Item { words, op, flags, result, bundle, src, reads, uniforms: found.uniforms, channels };
        Ok(())
    }

    /// The hardware's field for operand `N`, without its register or its lock's selector.
    #[cfg_attr(not(small), inline(always))]
    fn resolve<const N: usize>(&mut self, op: AluOp, src: Src, found: &mut Resolved) -> Result<u32, Outcome> {
        let bits = src.bits();
        if let Some(id) = src.as_node() {
            let node = &self.graph.nodes[id];
            if node.state.issued == self.forwarding {
                found.reads.forwarded |= 1 << N;
                return Ok(bits | u32::from(FORWARDED[Bounded(node.state.slot)]));
            }
            (found.reads.keys[N], found.reads.channels[N]) = (node.home, node.state.channel);
            return Ok(bits | operand::CHAN.put(node.state.channel.into()));
        }
        let seating = &mut self.group.seating;
        match src.class() {
            _ if src == Src::NONE => return Ok(0),
            Class::Literal => {
                let value = self.graph.literals[src.payload()];
                let place = place_among(&mut self.group.literals, &mut seating.literals, GROUP_LITERALS as u8, value);
                found.reads.constants += 1;
                return Ok(bits | operand::CHAN.put(place.ok_or(Outcome::Skipped)?.into()));
            }
            Class::Constant => {
                // R600 reads any four scalars; later chips read two halves of a vec4.
                let (by_halves, known) = (self.generation != Generation::R600, seating.constants);
                let most = if by_halves { 2 } else { 4 };
                let place =
                    place_among(&mut self.group.constants, &mut seating.constants, most, src.constant_port(by_halves));
                if place.ok_or(Outcome::Skipped)? >= known && !self.locks.try_add_constant(src.constant()) {
                    return Err(Outcome::NeedsNewClause);
                }
                found.reads.constants += 1;
                found.uniforms |= 1 << N;
            }
            _ if src.selector() >= sel::PARAMETER => {
                let parameter = src.selector() << 8 | op as u32;
                if seating.parameter != 0 && seating.parameter != parameter {
                    return Err(Outcome::Skipped);
                }
                seating.parameter = parameter;
            }
            _ if src.is_cell() => {
                let register = bits & (operand::SEL.mask() | operand::REL.mask());
                (found.reads.keys[N], found.reads.channels[N]) = (MAX_NODES as u16 + register as u16, src.channel());
            }
            _ => found.reads.constants += 1,
        }
        Ok(bits)
    }
}
