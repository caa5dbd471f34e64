//! Writes out a finished ALU group.

use core::hint::select_unpredictable;

use super::group::{Effects, Item};
use super::ports::Read;
use super::slot::Slot;
use super::{NEVER, Scheduler};
use crate::bounded::Bounded;
use crate::error::Result;
use crate::r600::Errata;
use crate::r600::emit::AluSlot;
use crate::r600::isa::{AluFlags, AluOp, alu0, alu1, index_mode};
use crate::r600::mir::{Kind, NodeId, Src};

impl Scheduler<'_, '_> {
    pub(super) fn write_group(&mut self) -> Result<()> {
        self.tick()?;
        if self.chip.has(Errata::EMULATED) {
            self.hold_previous_scalar();
        }
        self.code.begin_group()?;
        self.note_reads();
        self.group.filled().each().for_each(|slot| self.write_slot(slot));
        self.code.last_slot().words[0] |= alu0::LAST.mask();
        if self.group.has_any(Effects::LOADS_AR) {
            self.code.loads_ar = true;
            if self.chip.has(Errata::MOVA_GPR) {
                self.code.last_slot().words[0] |= alu0::INDEX_MODE.put(index_mode::LOOP);
            }
        }
        let ([a, b, c, d], count) = (self.group.literals, self.group.assigned.literals);
        for (pair, first) in [([a, b], 0), ([c, d], 2)] {
            if count > first {
                self.code.add_slot(AluSlot::of_literals([pair[0], if count > first + 1 { pair[1] } else { 0 }]));
            }
        }
        self.forwarding = self.now;
        if self.group.assigned.effects.is_empty() { Ok(()) } else { self.follow_up() }
    }

    /// What must come after a kill, a double, or a use of an array.
    #[cold]
    fn follow_up(&mut self) -> Result<()> {
        if cfg!(feature = "wide") && self.group.has_any(Effects::DOUBLE) {
            self.forwarding = NEVER;
        }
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
        self.code.add_slot(AluSlot::new([alu0::LAST.mask(), AluOp::Nop.encode(self.generation)], NodeId::NONE));
        Ok(())
    }

    /// The registers that the group reads are live until now. They are listed first, so that an operand takes no branch.
    #[cfg_attr(not(small), inline(always))]
    fn note_reads(&mut self) {
        let (mut registers, mut count) = ([Read::default(); 16], 0usize);
        for item in self.group.items() {
            for read in item.reads.from {
                registers[Bounded(count)] = read;
                count += usize::from(read.is_of_register());
            }
        }
        for read in registers.get(..count).unwrap_or_default() {
            if !read.is_of_array() {
                self.read(read.vreg(), self.clause);
            }
        }
    }

    #[cfg_attr(not(small), inline(always))]
    fn write_slot(&mut self, slot: Slot) {
        let (item, channel) = (self.group.item_in(slot), self.group.channel_in(slot));
        let &Item { slot: mut written @ AluSlot { node, .. }, op, effects, is_kept, tuple, .. } = item;
        written.words[1] |=
            alu1::BANK_SWIZZLE.put(self.group.swizzle_in(slot).into()) | alu1::DST_CHAN.put(channel.number());
        self.code.add_slot(written);
        if effects.intersects(Effects::WRITES_ARRAY | Effects::TESTS) {
            self.code.last_slot().words[1] = self.without_result(node, op, written.words[1]);
        } else if node.is_some() {
            // Whichever slot of a DOT4 writes, its result is forwarded from x.
            let forwarded_from = select_unpredictable(matches!(op, AluOp::Dot4 | AluOp::Dot4Ieee), Slot::X, slot);
            let users = self.define(
                node,
                tuple,
                channel,
                forwarded_from,
                self.clause,
                is_kept | alu1::IS_OP3.is_set(written.words[1]),
            );
            self.region.release_users(&mut self.states, users);
        }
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
