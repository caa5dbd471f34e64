//! Writes out a finished ALU group.

use super::Scheduler;
use super::group::{Effects, Item};
use super::slot::Slot;
use crate::error::Result;
use crate::r600::Errata;
use crate::r600::emit::SlotOrigin;
use crate::r600::isa::{AluFlags, AluOp, alu0, alu1, index_mode};
use crate::r600::mir::{Flags, Kind, NodeId, Src};

impl Scheduler<'_, '_> {
    pub(super) fn write_group(&mut self) -> Result<()> {
        self.tick()?;
        if self.chip.has(Errata::EMULATED) {
            self.hold_previous_scalar();
        }
        self.code.begin_group()?;
        for slot in self.group.filled().each() {
            self.write_slot(slot)?;
        }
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
    fn write_slot(&mut self, slot: Slot) -> Result<()> {
        let (item, channel) = (self.group.item_in(slot), self.group.channel_in(slot));
        let &Item { words: [word0, mut word1], op, effects, node, values, .. } = item;
        word1 |= alu1::BANK_SWIZZLE.put(self.group.swizzle_in(slot).into()) | alu1::DST_CHAN.put(channel.number());
        for vreg in item.reads.virtual_registers() {
            self.ranges.read(vreg, self.now, self.clause);
        }
        if item.uniforms != 0 {
            for (source, src) in (0..).zip(item.src).filter(|(source, _)| item.uniforms >> source & 1 != 0) {
                self.code.add_uniform(source, src.constant())?;
            }
        }
        if effects.intersects(Effects::WRITES_ARRAY | Effects::TESTS) {
            word1 = self.without_result(node, op, word1)?;
        } else if node.is_some() {
            // Whichever slot of a DOT4 writes, its result is forwarded from x.
            let forwarded_from = if op == AluOp::Dot4Ieee { Slot::X } else { slot };
            let is_kept = op.is_op3() || self.graph.nodes[node].has_any(Flags::KEEP);
            self.define(node, channel, forwarded_from, self.clause, is_kept)?;
        }
        self.code.add_slot([word0, word1], SlotOrigin { operands: values, node });
        Ok(())
    }

    /// Word 1 of a write to an array, a predicate or a kill.
    #[cold]
    fn without_result(&mut self, id: NodeId, op: AluOp, word1: u32) -> Result<u32> {
        let (node, users, is_predicate) = (&self.graph.nodes[id], self.states[id].users, op.has(AluFlags::PRED));
        self.region.release_users(self.graph, &mut self.states, users)?;
        Ok(if let Kind::WriteArray { register } = node.kind {
            word1 | alu1::DST_GPR.put(register.into()) | alu1::DST_REL.flag(node.index() != Src::NONE)
        } else {
            word1 & !alu1::WRITE.mask() | alu1::UPDATE_EXEC.flag(is_predicate) | alu1::UPDATE_PRED.flag(is_predicate)
        })
    }
}
