//! Writes out a finished ALU group.

use super::Scheduler;
use super::alu::NOT_FORWARDED;
use super::group::{Item, each};
use crate::error::Result;
use crate::r600::Errata;
use crate::r600::backend::graph::{Flags, MAX_NODES};
use crate::r600::backend::source::Class;
use crate::r600::clauses::{Constant, Site};
use crate::r600::isa::{AluFlags, AluOp, TRANS_SLOT, alu0, alu1, index_mode, operand};

impl Scheduler<'_, '_> {
    pub(super) fn emit_group(&mut self) -> Result<()> {
        self.tick()?;
        for slot in each(self.group.filled) {
            self.emit_slot(slot)?;
        }
        if let Some([word0, _]) = self.code.alu.last_mut() {
            *word0 |= alu0::LAST.mask();
        }
        let [a, b, c, d] = self.group.literals.values;
        let only = |count: u8, literal: u32| if self.group.literals.len >= count { literal } else { 0 };
        for pair in
            [[a, only(2, b)], [c, only(4, d)]].into_iter().take(usize::from(self.group.literals.len).div_ceil(2))
        {
            self.code.alu.push(pair)?;
            self.code.alu_homes.push([0; 4])?;
        }
        self.forwarding = self.now;
        let flags = self.group.flags;
        if flags.contains(Flags::TO_CELL) && self.chip.has(Errata::STALE_AFTER_RELATIVE_WRITE | Errata::MOVA_GPR) {
            self.emit_nop_group()?;
        } else if flags.contains(Flags::LAST)
            && each(self.group.filled).any(|slot| self.group.items[slot].op.has(AluFlags::KILL))
        {
            self.end_clause()?;
        }
        Ok(())
    }

    pub(super) fn emit_nop_group(&mut self) -> Result<()> {
        self.tick()?;
        self.forwarding = self.now;
        self.code.alu.push([alu0::LAST.mask(), AluOp::Nop.encode(self.generation)])?;
        self.code.alu_homes.push([0; 4])
    }

    #[inline]
    fn emit_slot(&mut self, slot: usize) -> Result<()> {
        let item = self.group.items[slot % 5];
        let channel = if slot == TRANS_SLOT { item.channels.trailing_zeros() as usize } else { slot };
        let mut homes = [0; 4];
        for (operand, home) in homes.iter_mut().enumerate().take(item.op.sources().min(3)) {
            let (key, src) = (item.reads.keys[operand], item.src[operand]);
            if key != 0 && usize::from(key) < MAX_NODES {
                self.lives.read(key, self.now, self.clause);
                *home = key;
            } else if src.class() == Class::Constant {
                let (bank, index) = src.bank_and_index();
                self.code.constants.push(Constant::new(bank, index))?;
                self.code.sites.push(Site { pair: self.code.clause_slots() as u8, source: operand as u8 })?;
            }
        }
        let mut words = self.encode(&item, channel);
        if item.result != 0 {
            let node = &self.graph.nodes[item.result];
            if item.flags.contains(Flags::TO_CELL) {
                let cell = u32::from(node.aux);
                words[1] |= alu1::DST_GPR.put(operand::SEL.get(cell)) | alu1::DST_REL.put(operand::REL.get(cell));
            } else if !item.flags.contains(Flags::LAST) {
                homes[3] = node.home;
                self.define(item.result, channel, self.clause, item.op.is_op3() || item.flags.contains(Flags::KEEP))?;
            }
            self.lives.homes[item.result].forwarded_from = match item.op {
                _ if homes[3] == 0 => NOT_FORWARDED,
                AluOp::Dot4Ieee => 0,
                _ => slot as u8,
            };
            self.region.release_users(self.graph, item.result)?;
        }
        self.code.alu.push(words)?;
        self.code.alu_homes.push(homes)
    }

    #[inline(always)]
    fn encode(&self, item: &Item, channel: usize) -> [u32; 2] {
        let [a, b, c] = item.operands.map(u32::from);
        let index_mode = if item.op == AluOp::MovaGprInt { index_mode::LOOP } else { index_mode::AR_X };
        let word0 = alu0::SRC0.put(a) | alu0::SRC1.put(b) | alu0::INDEX_MODE.put(index_mode);
        let word1 = item.op.encode(self.generation)
            | alu1::BANK_SWIZZLE.put(item.swizzle.into())
            | alu1::DST_CHAN.put(channel as u32)
            | alu1::CLAMP.flag(item.flags.contains(Flags::CLAMP));
        if item.op.is_op3() {
            return [word0, word1 | alu1::SRC2.put(c)];
        }
        let is_last = item.flags.contains(Flags::LAST);
        let is_predicate = is_last && item.op.has(AluFlags::PRED);
        let fields = alu1::SRC0_ABS.flag(item.src[0].is_absolute())
            | alu1::SRC1_ABS.flag(item.src[1].is_absolute())
            | alu1::UPDATE_EXEC.flag(is_predicate)
            | alu1::UPDATE_PRED.flag(is_predicate)
            | alu1::WRITE.flag(item.result != 0 && !is_last)
            | alu1::OMOD.on(self.generation).put(item.flags.scale());
        [word0, word1 | fields]
    }
}
