//! Issues accesses to the local data share, and barriers. Each has its groups to itself.

use super::Scheduler;
use super::alu::GROUP_ROOM;
use super::place::{Operation, Outcome};
use crate::error::{Error, Result};
use crate::r600::backend::graph::{Flags, Node, NodeId};
use crate::r600::backend::source::Src;
use crate::r600::isa::{ALU_CLAUSE_SLOTS, AluOp, alu1, bank_swizzle, sel};

const SLOT_X: u8 = 1;

impl Scheduler<'_, '_> {
    /// A result goes to a queue, from which the next group of the same clause takes it.
    pub(super) fn access_shared(&mut self, id: NodeId) -> Result<()> {
        if self.code.clause_slots() + GROUP_ROOM > ALU_CLAUSE_SLOTS {
            self.end_clause()?;
        }
        let node = self.graph.nodes[id];
        let [a, b, c, _] = node.src;
        let forbidden = !(1 << bank_swizzle::VECTOR_012);
        let access = Operation { op: node.op, src: [a, b, c], forbidden, ..Operation::EMPTY };
        let at = self.code.alu.len();
        self.issue_alone(access)?;
        self.code.alu[at][1] |= alu1::LDS_OP.put(node.aux.into());
        self.consume(node.src);
        self.finish_transfer(id)?;
        if node.is(Flags::LEADS) {
            let src = [Src::fixed(sel::LDS_QUEUE_A_POP, 0), Src::NONE, Src::NONE];
            self.issue_alone(Operation { op: AluOp::Mov, src, ..self.operation_for(id + 1) })?;
        }
        Ok(())
    }

    /// GROUP_BARRIER ends its clause, which must not have used AR.
    pub(super) fn barrier(&mut self, node: &Node) -> Result<()> {
        if node.is(Flags::AFTER_WRITES) {
            self.wait_for_writes()?;
        }
        if node.op != AluOp::GroupBarrier {
            return Ok(());
        } else if self.ar != 0 || self.code.clause_slots() >= ALU_CLAUSE_SLOTS {
            self.end_clause()?;
        }
        self.issue_alone(Operation { op: node.op, ..Operation::EMPTY })?;
        self.end_clause()
    }

    fn issue_alone(&mut self, operation: Operation) -> Result<()> {
        self.group.clear();
        if self.place(&Operation { slots: SLOT_X, ..operation }) != Outcome::Placed {
            return Err(Error::unsupported("a combination of operands that fits no ALU group"));
        }
        self.emit_group()
    }
}
