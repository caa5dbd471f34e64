//! Issues accesses to the local data share, and barriers. Each has its groups to itself.

use super::Scheduler;
use super::alu::GROUP_ROOM;
use super::place::{Operation, Outcome};
use super::slot::{Slot, SlotSet};
use crate::error::{Error, Result};
use crate::r600::isa::{ALU_CLAUSE_SLOTS, AluOp, LdsOp, alu1, bank_swizzle, sel};
use crate::r600::mir::{Alu, Channel, NodeId, Src};

impl Scheduler<'_, '_> {
    /// A result goes to a queue, from which the next group of the same clause takes it.
    pub(super) fn access_shared(&mut self, id: NodeId, op: LdsOp) -> Result<()> {
        if self.code.clause_slots() + GROUP_ROOM > ALU_CLAUSE_SLOTS {
            self.end_clause()?;
        }
        let operands @ [a, b, c, _] = self.graph.nodes[id].src;
        let access =
            Operation { forbidden: !(1 << bank_swizzle::VECTOR_012), ..Operation::new(AluOp::LdsIdxOp, [a, b, c]) };
        // The second dword of a pair goes one dword on.
        let fields = alu1::LDS_OP.put(op.number(self.generation)) | alu1::LDS_OFFSET_0.flag(op == LdsOp::WriteRel);
        self.issue_alone(access, fields)?;
        self.consume_any(operands);
        self.finish_transfer(id);
        if let Some(result) = self.graph.results(id).iter().next() {
            let src = [Src::fixed(sel::LDS_QUEUE_A_POP, Channel::X), Src::NONE, Src::NONE];
            self.issue_alone(
                Operation { src, ..self.operation_for(result, &self.graph.nodes[result], Alu::new(AluOp::Mov)) },
                0,
            )?;
        }
        Ok(())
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
        self.group.clear();
        if self.place(&Operation { slots: SlotSet::only(Slot::X), ..operation }) != Outcome::Placed {
            return Err(Error::internal("an operation fits no ALU group"));
        }
        self.group.first_item().slot.words[1] |= fields;
        self.write_group()
    }
}
