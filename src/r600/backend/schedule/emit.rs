//! Writes out a finished ALU group.

use super::Scheduler;
use super::group::{Item, each};
use crate::bounded::Bounded;
use crate::error::Result;
use crate::r600::Errata;
use crate::r600::backend::graph::{Flags, MAX_NODES, NodeId};
use crate::r600::clauses::Site;
use crate::r600::isa::{AluFlags, AluOp, TRANS_SLOT, alu0, alu1, index_mode, operand};

/// Five slots and two pairs of literals.
const MOST_PAIRS: usize = 7;

impl Scheduler<'_, '_> {
    pub(super) fn emit_group(&mut self) -> Result<()> {
        self.tick()?;
        if self.chip.has(Errata::EMULATED) {
            self.hold_previous_scalar();
        }
        self.code.alu.reserve(MOST_PAIRS)?;
        self.code.alu_homes.reserve(MOST_PAIRS)?;
        for slot in each(self.group.filled()) {
            self.emit_slot(slot)?;
        }
        let [word0, _] = self.code.alu.top();
        *word0 |= alu0::LAST.mask();
        if self.group.seating.loads_ar && self.chip.has(Errata::MOVA_GPR) {
            *word0 |= alu0::INDEX_MODE.put(index_mode::LOOP);
        }
        let ([a, b, c, d], count) = (self.group.literals, self.group.seating.literals);
        for (pair, first) in [([a, b], 0), ([c, d], 2)] {
            if count > first {
                self.code.alu.push_reserved([pair[0], if count > first + 1 { pair[1] } else { 0 }]);
                self.code.alu_homes.push_reserved([0; 4]);
            }
        }
        self.forwarding = self.now;
        if self.group.seating.flags.intersects(Flags::TO_CELL | Flags::LAST | Flags::RELATIVE)
            || self.group.seating.loads_ar
        {
            self.follow_up()
        } else {
            Ok(())
        }
    }

    /// What must come after a kill, or a use of an array.
    #[cold]
    fn follow_up(&mut self) -> Result<()> {
        let (flags, loads_ar) = (self.group.seating.flags, self.group.seating.loads_ar);
        if each(self.group.filled()).any(|slot| self.group.item_in(slot).op.has(AluFlags::KILL)) {
            return self.end_clause();
        }
        // With MOVA_GPR_INT a relative read must not follow any write, so each group of them gets a load and a NOP.
        let has_slow_index = self.chip.has(Errata::MOVA_GPR);
        if has_slow_index && !loads_ar {
            self.ar = 0;
        }
        let is_stale = flags.contains(Flags::TO_CELL) && self.chip.has(Errata::STALE_AFTER_RELATIVE_WRITE);
        if is_stale || (has_slow_index && loads_ar) { self.emit_nop_group() } else { Ok(()) }
    }

    pub(super) fn emit_nop_group(&mut self) -> Result<()> {
        self.tick()?;
        self.forwarding = self.now;
        self.code.alu.push([alu0::LAST.mask(), AluOp::Nop.encode(self.generation)])?;
        self.code.alu_homes.push([0; 4])
    }

    #[cfg_attr(not(small), inline(always))]
    fn emit_slot(&mut self, slot: usize) -> Result<()> {
        let (item, channel) = (self.group.item_in(slot), self.group.channel_in(slot));
        let &Item { words: [word0, mut word1], op, flags, result, .. } = item;
        word1 |= alu1::BANK_SWIZZLE.put(self.group.swizzle_in(slot).into()) | alu1::DST_CHAN.put(channel.into());
        let mut homes = [0; 4];
        for (home, key) in homes.iter_mut().zip(item.reads.keys) {
            if (1..MAX_NODES as NodeId).contains(&key) {
                self.lives.read(key, self.now, self.clause);
                *home = key;
            }
        }
        for source in each(item.uniforms) {
            let site = Site { pair: self.code.clause_slots() as u8, source: source as u8 };
            self.code.sites.push(site)?;
            self.code.constants.push(item.src[Bounded(source)].constant())?;
        }
        if flags.intersects(Flags::TO_CELL | Flags::LAST) {
            word1 = self.without_home(result, word1)?;
        } else if result != 0 {
            // Whichever slot of a DOT4 writes, its result is forwarded from x.
            let forwarded_from = if op == AluOp::Dot4Ieee { 0 } else { slot.min(TRANS_SLOT) as u8 };
            homes[3] =
                self.define(result, channel, forwarded_from, self.clause, op.is_op3() || flags.contains(Flags::KEEP))?;
        }
        self.code.alu.push_reserved([word0, word1]);
        self.code.alu_homes.push_reserved(homes);
        Ok(())
    }

    /// Word 1 of a write to an array, a predicate or a kill.
    #[cold]
    fn without_home(&mut self, id: NodeId, word1: u32) -> Result<u32> {
        let node = self.graph.nodes[id];
        self.region.release_users(&mut self.graph, node.state.users)?;
        let (cell, is_predicate) = (u32::from(node.aux), node.op.has(AluFlags::PRED));
        Ok(if node.is(Flags::TO_CELL) {
            word1 | alu1::DST_GPR.put(operand::SEL.get(cell)) | alu1::DST_REL.put(operand::REL.get(cell))
        } else {
            word1 & !alu1::WRITE.mask() | alu1::UPDATE_EXEC.flag(is_predicate) | alu1::UPDATE_PRED.flag(is_predicate)
        })
    }
}
