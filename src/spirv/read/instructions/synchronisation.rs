//! Barriers and atomic operations, and the small instructions that speak to the pipeline.

use spirv::{MemorySemantics, Scope};

use crate::error::{Error, Result};
use crate::ir::{AtomicOp, Barrier, Op, Record, Space, Stage, Type};
use crate::lower::functions::Function;
use crate::lower::places::AtomicTarget;
use crate::spirv::read::op;
use crate::spirv::read::values::{Values, wrong_type};
use crate::spirv::read::words::Instruction;

const RELEASES: MemorySemantics = MemorySemantics::RELEASE.union(BOTH_WAYS);
const ACQUIRES: MemorySemantics = MemorySemantics::ACQUIRE.union(BOTH_WAYS);
const BOTH_WAYS: MemorySemantics = MemorySemantics::ACQUIRE_RELEASE.union(MemorySemantics::SEQUENTIALLY_CONSISTENT);

/// The semantics at word `index + 1`, and the memory that they and the scope at word `index` cover.
fn ordering(values: &mut Values, instruction: Instruction, index: usize) -> Result<(MemorySemantics, Barrier)> {
    let scope = Scope::from_u32(values.literal(instruction.word(index))?);
    let semantics = MemorySemantics::from_bits_retain(values.literal(instruction.word(index + 1))?);
    let mut memory = Barrier::empty();
    memory.set(Barrier::SHARED, semantics.contains(MemorySemantics::WORKGROUP_MEMORY));
    memory.set(Barrier::BUFFER, semantics.contains(MemorySemantics::UNIFORM_MEMORY));
    memory.set(Barrier::IMAGE, semantics.contains(MemorySemantics::IMAGE_MEMORY));
    memory.set(Barrier::OUTPUT, semantics.contains(MemorySemantics::OUTPUT_MEMORY));
    let is_near = matches!(scope, Some(Scope::Workgroup | Scope::Subgroup | Scope::Invocation));
    memory.set(Barrier::DEVICE, !is_near && !memory.is_empty());
    Ok((semantics, memory))
}

pub(super) fn barrier(values: &mut Values, instruction: Instruction) -> Result<()> {
    let is_control = instruction.opcode() == op::ControlBarrier;
    let (_, mut flags) = ordering(values, instruction, if is_control { 2 } else { 1 })?;
    if is_control {
        if values.literal(instruction.word(1))? != Scope::Workgroup as u32 {
            return Err(Error::unsupported("OpControlBarrier for less than a workgroup"));
        }
        flags |= Barrier::CONTROL;
        if values.require(Stage::Compute).is_err() {
            flags |= values.require(Stage::TessellationControl).map(|()| Barrier::OUTPUT)?;
        }
    }
    values.lower.barrier(flags);
    Ok(())
}

pub(super) fn atomic(values: &mut Values, instruction: Instruction) -> Result<()> {
    let opcode = instruction.opcode();
    let first = if opcode == op::AtomicStore { 1 } else { 3 };
    let (id, operand) = (instruction.word(first), instruction.word(first + 3));
    let place = values.operand(id)?;
    let pointer;
    let (target, ty) = match place.as_texel() {
        Some(texel) => (AtomicTarget::Texel(texel), place.ty().shape),
        None => {
            pointer = values.as_pointer(id, place)?;
            if !matches!(pointer.space, Space::Global | Space::Shared) {
                return Err(wrong_type(id));
            }
            (AtomicTarget::Memory(&pointer), pointer.ty.shape)
        }
    };
    let takes_floats = matches!(opcode, op::AtomicLoad | op::AtomicStore | op::AtomicExchange);
    if !(matches!(ty, Type::I32 | Type::I64) || (takes_floats && ty == Type::F32)) {
        return Err(wrong_type(id));
    }
    let (operation, value) = match opcode {
        op::AtomicLoad => (AtomicOp::Load, values.builder().constant(ty, 0)),
        op::AtomicIIncrement => (AtomicOp::Add, values.builder().constant(ty, 1)),
        op::AtomicIDecrement => (AtomicOp::Add, values.builder().constant(ty, u64::MAX)),
        op::AtomicISub => {
            let amount = values.components(operand, ty)?;
            (AtomicOp::Add, values.lower.apply(Function::IntNegate, ty, [amount; 3])[0])
        }
        op::AtomicCompareExchange => {
            let both = [values.whole(instruction.word(7), ty)?, values.whole(instruction.word(8), ty)?];
            (AtomicOp::CompareExchange, values.builder().vector(&both))
        }
        op::AtomicStore | op::AtomicExchange => (AtomicOp::Exchange, values.whole(operand, ty)?),
        op::AtomicIAdd => (AtomicOp::Add, values.whole(operand, ty)?),
        op::AtomicSMin => (AtomicOp::SMin, values.whole(operand, ty)?),
        op::AtomicUMin => (AtomicOp::UMin, values.whole(operand, ty)?),
        op::AtomicSMax => (AtomicOp::SMax, values.whole(operand, ty)?),
        op::AtomicUMax => (AtomicOp::UMax, values.whole(operand, ty)?),
        op::AtomicAnd => (AtomicOp::And, values.whole(operand, ty)?),
        op::AtomicOr => (AtomicOp::Or, values.whole(operand, ty)?),
        op::AtomicXor => (AtomicOp::Xor, values.whole(operand, ty)?),
        _ => return Err(instruction.unsupported()),
    };
    let (semantics, memory) = ordering(values, instruction, first + 1)?;
    let barriers = [RELEASES, ACQUIRES].map(|way| if semantics.intersects(way) { memory } else { Barrier::empty() });
    let old = values.lower.atomic(target, operation, value, barriers)?;
    if opcode == op::AtomicStore { Ok(()) } else { values.define_whole(instruction, ty, old) }
}

pub(super) fn emit(values: &mut Values, instruction: Instruction, op: Op) -> Result<()> {
    const STREAMS: u32 = 4;
    values.require(Stage::Geometry)?;
    let stream = if instruction.len() > 1 { values.literal(instruction.word(1))? } else { 0 };
    if stream >= STREAMS {
        return Err(Error::limit(STREAMS, "vertex streams"));
    }
    values.builder().append(Record::new(op, Type::VOID, []).with_immediate(stream as u16));
    Ok(())
}

pub(super) fn is_helper(values: &mut Values, instruction: Instruction) -> Result<()> {
    values.require(Stage::Fragment)?;
    let is_helper = values.builder().append(Record::new(Op::IsHelper, Type::BOOL, []));
    values.define_whole(instruction, Type::BOOL, is_helper)
}
