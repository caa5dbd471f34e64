//! Issues accesses to the local data share, and barriers. Each has its groups to itself.

use super::Scheduler;
use super::alu::{GROUP_ROOM, Outcome};
use super::group::Item;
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
        let mut access = Item { op: node.op, src: [a, b, c], ..Item::EMPTY };
        access.reads.forbidden = !(1 << bank_swizzle::VECTOR_012);
        let at = self.code.alu.len();
        self.issue_alone(access)?;
        self.code.alu[at][1] |= alu1::LDS_OP.put(node.aux.into());
        self.consume(node.src);
        self.lives.homes[id].issued = self.now;
        self.region.note_issued(id, 0);
        self.region.release_users(self.graph, id)?;
        if node.is(Flags::LEADS) {
            let src = [Src::fixed(sel::LDS_QUEUE_A_POP, 0), Src::NONE, Src::NONE];
            self.issue_alone(Item { op: AluOp::Mov, src, ..self.item_for(id + 1, &self.graph.nodes[id + 1]) })?;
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
        self.issue_alone(Item { op: node.op, ..Item::EMPTY })?;
        self.end_clause()
    }

    fn issue_alone(&mut self, item: Item) -> Result<()> {
        self.group.clear();
        if self.place(&mut Item { slots: SLOT_X, ..item }) != Outcome::Placed {
            return Err(Error::unsupported("a combination of operands that fits no ALU group"));
        }
        self.emit_group()
    }
}
