//! Issues what reaches past the lanes of a wave: clauses for the global data share, and loads of the index registers.

use super::Scheduler;
use super::alu::GROUP_ROOM;
use super::group::Effects;
use super::place::Operation;
use crate::error::Result;
use crate::r600::Generation;
use crate::r600::isa::{ALU_CLAUSE_SLOTS, AluOp, alu1, cf_index, gds0, gds2, mova_target, swizzle};
use crate::r600::mir::{Channels, FetchMode, Kind, NodeId, Src};

impl Scheduler<'_, '_> {
    /// Issues `first`, and in the same clause the accesses that only waited for their turn. One with a result ends the
    /// clause, so none can read a register that its clause writes.
    #[cold]
    pub(super) fn access_global(&mut self, first: NodeId, mode: FetchMode) -> Result<()> {
        self.end_clause()?;
        let mut id = first;
        for room in (0..self.chip.fetch_clause_length()).rev() {
            self.add_gds(id)?;
            let suits = |&at: &usize| {
                let node = &self.graph.nodes[self.transfer_at(at)];
                matches!(node.kind, Kind::Gds { mode: own, .. } if own == mode) && self.may_overwrite(node)
            };
            let may_go_on = room != 0 && self.graph.results(id).len() == 0;
            let Some(at) = (0..self.region.ready_transfers.len()).find(suits).filter(|_| may_go_on) else { break };
            id = self.transfer_at(at);
            self.region.ready_transfers.remove(at);
        }
        self.code.end_fetch_clause(mode)
    }

    fn add_gds(&mut self, id: NodeId) -> Result<()> {
        let (operands, Kind::Gds { words, .. }) = (self.graph.nodes[id].src, self.graph.nodes[id].kind) else {
            return Ok(());
        };
        self.tick()?;
        let mut words = self.graph.words[words];
        words[0] |= gds0::SRC_SWIZZLE.put_low_bits(swizzle::pack(self.read_register(&operands)));
        self.consume_any(operands);
        words[2] |= gds2::DST_SWIZZLE.put(swizzle::pack(self.write_results(self.graph.results(id), false)));
        self.finish_transfer(id);
        self.code.add_fetch(words, id)
    }

    /// Cayman loads an index register at once, and Evergreen through AR. It is usable from the next clause.
    #[cold]
    pub(super) fn load_index(&mut self, id: NodeId, register: u8) -> Result<()> {
        if self.code.clause_slots() + 2 * GROUP_ROOM > ALU_CLAUSE_SLOTS {
            self.end_clause()?;
        }
        let (operands, is_first) = (self.graph.nodes[id].src, u32::from(register) == cf_index::IDX0);
        let load = Operation {
            effects: Effects::LOADS_AR,
            channels: Channels::X,
            ..Operation::new(AluOp::MovaInt, [operands[0], Src::NONE, Src::NONE])
        };
        if self.generation == Generation::Cayman {
            let target = if is_first { mova_target::IDX0 } else { mova_target::IDX1 };
            self.issue_alone(load, alu1::DST_GPR.put(target))?;
        } else {
            self.issue_alone(load, 0)?;
            let op = if is_first { AluOp::SetCfIdx0 } else { AluOp::SetCfIdx1 };
            self.issue_alone(Operation { channels: Channels::X, ..Operation::new(op, [Src::NONE; 3]) }, 0)?;
        }
        self.consume_any(operands);
        self.end_clause()
    }
}
