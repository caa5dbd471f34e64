//! Subgroup operations, in their core forms and in those of the older KHR extensions.

use spirv::Scope;

use crate::bounded::MustFit;
use crate::error::{Error, Result};
use crate::ir::group_operation::CLUSTERED_REDUCE;
use crate::ir::{Op, Record, SubgroupOp, Type, Value};
use crate::spirv::enumerants::{OLD_SUBGROUP_OPS, subgroup_opcode};
use crate::spirv::read::values::Values;
use crate::spirv::read::words::Instruction;

/// The first version in which a broadcast's lane need not be a constant.
const COMPUTED_LANES: u8 = 5;

/// The operation, and whether the instruction's first operand is a scope.
pub(super) fn operation(opcode: u32) -> Option<(SubgroupOp, bool)> {
    let old = OLD_SUBGROUP_OPS.iter().find(|(known, ..)| *known as u32 == opcode).map(|&(_, op, _)| (op, false));
    old.or_else(|| SubgroupOp::ALL.iter().find(|&&op| subgroup_opcode(op) == opcode).map(|&op| (op, op.has_scope())))
}

#[cold]
pub(super) fn read(values: &mut Values, instruction: Instruction, (op, has_scope): (SubgroupOp, bool)) -> Result<()> {
    if has_scope && values.literal(instruction.operand(0))? != Scope::Subgroup as u32 {
        return Err(Error::unsupported("a group operation on more than a subgroup"));
    }
    let mut words = instruction.operands_from(has_scope.into());
    let immediate = if op.has_group_operation() { words.next().unwrap_or(u32::MAX) } else { 0 };
    let immediate = u16::try_from(immediate).unwrap_or(u16::MAX);
    let has_constant_lane = has_scope && values.builder().ir.info().spirv_minor < COMPUTED_LANES;
    let constant_place = match op {
        SubgroupOp::Rotate => Some(2),
        SubgroupOp::Broadcast | SubgroupOp::QuadBroadcast => has_constant_lane.then_some(1),
        _ => (op == SubgroupOp::QuadSwap || immediate == CLUSTERED_REDUCE).then_some(1),
    };
    let (mut operands, mut types) = (heapless::Vec::<Value, 4>::new(), heapless::Vec::<Type, 4>::new());
    for (place, id) in words.take(operands.capacity()).enumerate() {
        let (shape, components) = values.vector(id)?;
        if constant_place == Some(place) {
            values.require_constant(id, components[0])?;
        }
        operands.push(values.builder().join(components, shape.lanes())).must_fit();
        types.push(shape).must_fit();
    }
    let result = values.ids.ty(instruction.result_type())?.shape;
    if !op.is_well_typed(immediate, &types, result) {
        return Err(Error::invalid("the operands or the result do not suit a subgroup operation"));
    }
    let builder = values.builder();
    builder.ir.facts.has_subgroups = true;
    let record = Record::new(Op::Subgroup, result, []).with_flags(op as u8).with_immediate(immediate);
    let value = builder.emit_list(record, &operands);
    values.define_whole(instruction, result, value)
}
