//! Issues accesses to the local data share, and barriers. A barrier has its group to itself.

use super::Scheduler;
use super::alu::GROUP_ROOM;
use super::group::Effects;
use super::place::{Operation, Outcome};
use super::slot::{Slot, SlotSet};
use crate::error::{Error, Result};
use crate::r600::isa::{ALU_CLAUSE_SLOTS, AluOp, LdsOp, alu1, bank_swizzle, sel};
use crate::r600::mir::{Alu, Channel, NodeId, Src};

impl Scheduler<'_, '_> {
    /// A result goes to a queue, from which the next group of the same clause takes it. A group has one access or one
    /// read of the queue, and other work in the vector slots that are left.
    pub(super) fn access_shared(&mut self, id: NodeId, op: LdsOp) -> Result<()> {
        if self.code.clause_slots() + 2 * GROUP_ROOM > ALU_CLAUSE_SLOTS {
            self.end_clause()?;
        }
        let operands @ [a, b, c, _] = self.graph.nodes[id].src;
        let (slots, effects, forbidden) = (SlotSet::only(Slot::X), Effects::USES_LDS, !(1 << bank_swizzle::VECTOR_012));
        self.begin_group_with(&Operation { slots, effects, forbidden, ..Operation::new(AluOp::LdsIdxOp, [a, b, c]) })?;
        // The second dword of a pair goes one dword on.
        self.group.first_item().slot.words[1] |=
            alu1::LDS_OP.put(op.number(self.generation)) | alu1::LDS_OFFSET_0.flag(op == LdsOp::WriteRel);
        self.consume_any(operands);
        self.fill_and_write_group()?;
        if let Some(result) = self.graph.results(id).iter().next() {
            let pop = self.operation_for(result, &self.graph.nodes[result], Alu::new(AluOp::Mov));
            let src = [Src::fixed(sel::LDS_QUEUE_A_POP, Channel::X), Src::NONE, Src::NONE];
            self.begin_group_with(&Operation { src, effects, slots: SlotSet::of(pop.channels), ..pop })?;
            self.fill_and_write_group()?;
        }
        // Until now it has counted as left, which has kept a predicate out of these groups.
        self.finish_transfer(id);
        Ok(())
    }

    #[inline(never)]
    fn fill_and_write_group(&mut self) -> Result<()> {
        self.fill_by_priority();
        self.write_group()
    }

    /// GROUP_BARRIER ends its clause, which must not have used AR.
    pub(super) fn barrier(&mut self, waits_for_workgroup: bool, waits_for_writes: bool) -> Result<()> {
        if waits_for_writes {
            self.wait_for_writes()?;
        }
        if !waits_for_workgroup {
            return Ok(());
        } else if self.ar.is_some() || self.code.clause_slots() >= ALU_CLAUSE_SLOTS {
            self.end_clause()?;
        }
        self.issue_alone(Operation::new(AluOp::GroupBarrier, [Src::NONE; 3]), 0)?;
        self.end_clause()
    }

    /// A group of one operation, in slot x, with `fields` added to its word 1.
    pub(super) fn issue_alone(&mut self, operation: Operation, fields: u32) -> Result<()> {
        self.begin_group_with(&Operation { slots: SlotSet::only(Slot::X), ..operation })?;
        self.group.first_item().slot.words[1] |= fields;
        self.write_group()
    }

    fn begin_group_with(&mut self, operation: &Operation) -> Result<()> {
        self.group.clear();
        if self.place(operation) == Outcome::Placed {
            Ok(())
        } else {
            Err(Error::internal("an operation fits no ALU group"))
        }
    }
}
