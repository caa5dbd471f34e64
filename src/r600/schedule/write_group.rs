//! Writes out a finished ALU group.

use core::hint::select_unpredictable;

use super::Scheduler;
use super::group::{Effects, Item};
use super::ports::Reads;
use super::slot::Slot;
use crate::bounded::Bounded;
use crate::error::Result;
use crate::r600::emit::SlotOrigin;
use crate::r600::isa::{AluFlags, AluOp, alu0, alu1, index_mode};
use crate::r600::mir::{Class, Flags, Kind, Modifiers, NodeId, Src, VirtualRegister};
use crate::r600::{Errata, Generation};

/// The virtual registers that a group reads. They are listed first, so that an operand takes no branch.
#[derive(Default)]
struct RegistersRead {
    list: [VirtualRegister; 16],
    count: usize,
}

impl Scheduler<'_, '_> {
    pub(super) fn write_group(&mut self) -> Result<()> {
        self.tick()?;
        if self.chip.has(Errata::EMULATED) {
            self.hold_previous_scalar();
        }
        self.code.begin_group()?;
        let mut read = RegistersRead::default();
        for slot in self.group.filled().each() {
            self.write_slot(slot, &mut read)?;
        }
        read.list.iter().take(read.count).for_each(|&vreg| self.ranges.read(vreg, self.now, self.clause));
        let [word0, _] = self.code.last_slot();
        *word0 |= alu0::LAST.mask();
        if self.group.has_any(Effects::LOADS_AR) && self.chip.has(Errata::MOVA_GPR) {
            *word0 |= alu0::INDEX_MODE.put(index_mode::LOOP);
        }
        let ([a, b, c, d], count) = (self.group.literals, self.group.assigned.literals);
        for (pair, first) in [([a, b], 0), ([c, d], 2)] {
            if count > first {
                self.code.add_slot([pair[0], if count > first + 1 { pair[1] } else { 0 }], SlotOrigin::default());
            }
        }
        self.forwarding = self.now;
        if self.group.assigned.effects.is_empty() { Ok(()) } else { self.follow_up() }
    }

    /// What must come after a kill, or a use of an array.
    #[cold]
    fn follow_up(&mut self) -> Result<()> {
        if self.group.items().any(|item| item.op.has(AluFlags::KILL)) {
            return self.end_clause();
        }
        // With MOVA_GPR_INT a relative read must not follow any write, so each group of them gets a load and a NOP.
        let (has_slow_index, loads_ar) = (self.chip.has(Errata::MOVA_GPR), self.group.has_any(Effects::LOADS_AR));
        if has_slow_index && !loads_ar {
            self.ar = NodeId::NONE;
        }
        let is_stale = self.group.has_any(Effects::WRITES_ARRAY) && self.chip.has(Errata::STALE_AFTER_RELATIVE_WRITE);
        if is_stale || (has_slow_index && loads_ar) { self.write_nop_group() } else { Ok(()) }
    }

    pub(super) fn write_nop_group(&mut self) -> Result<()> {
        self.tick()?;
        self.forwarding = self.now;
        self.code.begin_group()?;
        self.code.add_slot([alu0::LAST.mask(), AluOp::Nop.encode(self.generation)], SlotOrigin::default());
        Ok(())
    }

    #[cfg_attr(not(small), inline(always))]
    fn write_slot(&mut self, slot: Slot, read: &mut RegistersRead) -> Result<()> {
        let (item, channel) = (self.group.item_in(slot), self.group.channel_in(slot));
        let &Item { op, effects, node, tuple, reads: Reads { src, from, .. }, .. } = item;
        let [word0, mut word1] = encode(item, self.generation);
        word1 |= alu1::BANK_SWIZZLE.put(self.group.swizzle_in(slot).into()) | alu1::DST_CHAN.put(channel.number());
        for source in from {
            read.list[Bounded(read.count)] = source.vreg();
            read.count += usize::from(source.is_of_vreg());
        }
        let is_uniform = |at: usize| u8::from(src[at].class() == Class::Constant) << at;
        let mut uniforms = is_uniform(0) | is_uniform(1) | is_uniform(2);
        while uniforms != 0 {
            let at = uniforms.trailing_zeros() as u8;
            self.code.add_uniform(at, self.group.item_in(slot).reads.src[Bounded(at)].constant())?;
            uniforms &= uniforms - 1;
        }
        if effects.intersects(Effects::WRITES_ARRAY | Effects::TESTS) {
            word1 = self.without_result(node, op, word1);
        } else if node.is_some() {
            // Whichever slot of a DOT4 writes, its result is forwarded from x.
            let forwarded_from = select_unpredictable(op == AluOp::Dot4Ieee, Slot::X, slot);
            let is_kept = op.is_op3() | self.graph.nodes[node].has_any(Flags::KEEP);
            let users = self.define(node, tuple, channel, forwarded_from, self.clause, is_kept);
            self.region.release_users(&mut self.states, users);
        }
        let operands = [src[0].node_or_none(), src[1].node_or_none(), src[2].node_or_none()];
        self.code.add_slot([word0, word1], SlotOrigin { operands, node });
        Ok(())
    }

    /// Word 1 of a write to an array, a predicate or a kill.
    #[cold]
    fn without_result(&mut self, id: NodeId, op: AluOp, word1: u32) -> u32 {
        let (node, users, is_predicate) = (&self.graph.nodes[id], self.states[id].users, op.has(AluFlags::PRED));
        self.region.release_users(&mut self.states, users);
        if let Kind::WriteArray { register } = node.kind {
            word1 | alu1::DST_GPR.put(register.into()) | alu1::DST_REL.flag(node.index() != Src::NONE)
        } else {
            word1 & !alu1::WRITE.mask() | alu1::UPDATE_EXEC.flag(is_predicate) | alu1::UPDATE_PRED.flag(is_predicate)
        }
    }
}

/// An item's words, without the swizzle, the result's channel, the registers and the uniforms' selectors.
/// The two forms share bits, but an OP3 has no ABS and no scale, and an OP2 no third operand.
#[cfg_attr(not(small), inline(always))]
fn encode(
    &Item { op, modifiers, node, reads: Reads { src, from, .. }, .. }: &Item,
    generation: Generation,
) -> [u32; 2] {
    debug_assert!(!op.is_op3() || !(src.iter().any(|src| src.is_absolute()) || modifiers.scale() != 0));
    debug_assert!(op.is_op3() || src[2] == Src::NONE);
    let field = |at: usize| src[at].field() | from[at].field();
    let word1 = op.encode(generation)
        | alu1::SRC2.put(field(2))
        | alu1::SRC0_ABS.flag(src[0].is_absolute())
        | alu1::SRC1_ABS.flag(src[1].is_absolute())
        | alu1::WRITE.flag(node.is_some() & !op.is_op3());
    let word0 = alu0::SRC0.put(field(0)) | alu0::SRC1.put(field(1));
    if modifiers.is_empty() {
        return [word0, word1];
    }
    let clamp = alu1::CLAMP.flag(modifiers.contains(Modifiers::CLAMP));
    [word0, word1 | clamp | alu1::OMOD.on(generation).put(modifiers.scale())]
}
