//! Subgroup operations.

use spirv::{Capability, Op as Spv, Scope};

use super::{Id, Writer};
use crate::ir::group_operation::{CLUSTERED_REDUCE, PARTITIONED};
use crate::ir::{SubgroupOp, Value};
use crate::spirv::enumerants::{OLD_SUBGROUP_OPS, subgroup_opcode};

fn capability(op: SubgroupOp, immediate: u16) -> Capability {
    use {Capability::*, SubgroupOp::*};
    match op {
        Elect => GroupNonUniform,
        All | Any | AllEqual => GroupNonUniformVote,
        Shuffle | ShuffleXor => GroupNonUniformShuffle,
        ShuffleUp | ShuffleDown => GroupNonUniformShuffleRelative,
        QuadBroadcast | QuadSwap => GroupNonUniformQuad,
        QuadAll | QuadAny => QuadControlKHR,
        Rotate => GroupNonUniformRotateKHR,
        _ if op == Partition || immediate >= PARTITIONED => GroupNonUniformPartitionedEXT,
        _ if immediate == CLUSTERED_REDUCE => GroupNonUniformClustered,
        _ if op.combiner().is_some() => GroupNonUniformArithmetic,
        _ => GroupNonUniformBallot,
    }
}

impl Writer<'_, '_> {
    pub(super) fn write_subgroup_operation(&mut self, value: Value) -> Id {
        let (ir, record) = (self.ir, &self.ir[value]);
        let op = SubgroupOp::from_byte(record.flags);
        let core = capability(op, record.immediate());
        let has_computed_lane = op == SubgroupOp::Broadcast && !ir.is_any_constant(record.rhs());
        let suits_core = self.is_at_least(3) && self.may_use(core) && (self.is_at_least(5) || !has_computed_lane);
        let old =
            OLD_SUBGROUP_OPS.iter().find(|&&(_, known, needed)| known == op && !suits_core && self.may_use(needed));
        self.require(old.map_or(core, |&(.., needed)| needed));
        if old.is_none() && op.has_scope() {
            let scope = self.i32(Scope::Subgroup as u32);
            self.push_operand(scope);
        }
        if op.has_group_operation() {
            self.push_operand(record.immediate().into());
        }
        ir.operands(value).iter().for_each(|&operand| self.push_value(operand));
        let opcode = old.map(|&(opcode, ..)| opcode).or_else(|| Spv::from_u32(subgroup_opcode(op)));
        let ty = self.shape(record.ty());
        self.define_with_operands(opcode.unwrap_or(Spv::Nop), ty)
    }
}
