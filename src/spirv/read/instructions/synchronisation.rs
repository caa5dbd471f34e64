//! Barriers and atomic operations, and the small instructions that speak to the pipeline.

use spirv::{MemorySemantics, Scope};

use crate::error::{Error, Result};
use crate::ir::{AtomicOp, Barrier, MemoryFlags, MemoryScope, Op, Record, Space, Stage, Type, VariableFlags};
use crate::lower::functions::Function;
use crate::lower::places::AtomicTarget;
use crate::spirv::read::op;
use crate::spirv::read::values::{Values, WRONG_STAGE, wrong_type};
use crate::spirv::read::words::Instruction;

const RELEASES: MemorySemantics = MemorySemantics::RELEASE.union(BOTH_WAYS);
const ACQUIRES: MemorySemantics = MemorySemantics::ACQUIRE.union(BOTH_WAYS);
const BOTH_WAYS: MemorySemantics = MemorySemantics::ACQUIRE_RELEASE.union(MemorySemantics::SEQUENTIALLY_CONSISTENT);

/// What a scope and the semantics after it ask for.
#[derive(Clone, Copy)]
struct Ordering {
    semantics: MemorySemantics,
    /// The memory that they cover.
    memory: Barrier,
    /// Unstated outside Vulkan's memory model, where `memory` says enough, but for a subgroup.
    scope: MemoryScope,
}

impl Ordering {
    fn read(values: &mut Values, instruction: Instruction, index: usize) -> Result<Ordering> {
        let scope = memory_scope(values, instruction.word(index))?;
        let semantics = MemorySemantics::from_bits_retain(values.literal(instruction.word(index + 1))?);
        let mut memory = Barrier::empty();
        memory.set(Barrier::SHARED, semantics.contains(MemorySemantics::WORKGROUP_MEMORY));
        memory.set(Barrier::BUFFER, semantics.contains(MemorySemantics::UNIFORM_MEMORY));
        memory.set(Barrier::IMAGE, semantics.contains(MemorySemantics::IMAGE_MEMORY));
        memory.set(Barrier::OUTPUT, semantics.contains(MemorySemantics::OUTPUT_MEMORY));
        let is_near = matches!(scope, MemoryScope::Workgroup | MemoryScope::Subgroup | MemoryScope::Invocation);
        memory.set(Barrier::DEVICE, !is_near && !memory.is_empty());
        let is_stated = values.has_vulkan_memory || scope == MemoryScope::Subgroup;
        Ok(Ordering { semantics, memory, scope: if is_stated { scope } else { MemoryScope::Unstated } })
    }

    /// The memory, with the scope and those of the semantics that are `wanted`.
    fn barrier(self, wanted: Barrier) -> Barrier {
        if self.scope == MemoryScope::Unstated {
            return self.memory;
        }
        let mut stated = Barrier::OF_ATOMIC;
        stated.set(Barrier::ACQUIRE, self.semantics.intersects(ACQUIRES));
        stated.set(Barrier::RELEASE, self.semantics.intersects(RELEASES));
        stated.set(Barrier::MAKE_AVAILABLE, self.semantics.contains(MemorySemantics::MAKE_AVAILABLE));
        stated.set(Barrier::MAKE_VISIBLE, self.semantics.contains(MemorySemantics::MAKE_VISIBLE));
        self.memory | stated & wanted | Barrier::from_bits_retain(self.scope.in_immediate())
    }
}

/// The scope that the constant `id` names.
pub(super) fn memory_scope(values: &mut Values, id: u32) -> Result<MemoryScope> {
    const DEVICE: u32 = Scope::Device as u32;
    const SHADER_CALL: u32 = Scope::ShaderCallKHR as u32;
    Ok(match values.literal(id)? {
        scope @ DEVICE..=SHADER_CALL => MemoryScope::from_byte(scope as u8),
        _ => MemoryScope::Device,
    })
}

/// The flags of an access that is not private, with the id of the scope at which it is available or visible.
#[cold]
pub(super) fn coherence(values: &mut Values, scope: Option<u32>) -> Result<MemoryFlags> {
    let scope = scope.map_or(Ok(MemoryScope::NonPrivate), |id| memory_scope(values, id))?;
    // Even without a scope of its own, a barrier can show it another invocation's write.
    Ok(MemoryFlags::COHERENT | MemoryFlags::from_bits_retain(scope.in_flags()))
}

pub(super) fn barrier(values: &mut Values, instruction: Instruction) -> Result<()> {
    let is_control = instruction.opcode() == op::ControlBarrier;
    let ordering = Ordering::read(values, instruction, if is_control { 2 } else { 1 })?;
    let mut flags = ordering.barrier(!Barrier::OF_ATOMIC);
    if is_control {
        flags |= match (Scope::from_u32(values.literal(instruction.word(1))?), values.builder().ir.stage()) {
            (Some(Scope::Subgroup), _) => Barrier::SUBGROUP,
            (Some(Scope::Workgroup), Stage::TessellationControl) if !values.has_vulkan_memory => {
                Barrier::CONTROL | Barrier::OUTPUT
            }
            (Some(Scope::Workgroup), Stage::TessellationControl) => Barrier::CONTROL,
            (Some(Scope::Workgroup), stage) if stage.has_workgroups() => Barrier::CONTROL,
            (Some(Scope::Workgroup), _) => return Err(WRONG_STAGE),
            _ => return Err(Error::unsupported("OpControlBarrier for neither a workgroup nor a subgroup")),
        };
    } else if ordering.memory.is_empty() {
        return Ok(());
    }
    values.lower.barrier(flags);
    Ok(())
}

pub(super) fn interlock(values: &mut Values, op: Op) -> Result<()> {
    values.require(Stage::Fragment)?;
    values.builder().append(Record::new(op, Type::VOID, []));
    Ok(())
}

pub(super) fn atomic(values: &mut Values, instruction: Instruction) -> Result<()> {
    let opcode = instruction.opcode();
    let first = if opcode == op::AtomicStore { 1 } else { 3 };
    let (id, operand) = (instruction.word(first), instruction.word(first + 3));
    let place = values.operand(id)?;
    let ordering = Ordering::read(values, instruction, first + 1)?;
    let mut pointer;
    let (target, ty) = match place.as_texel() {
        Some(texel) => {
            if ordering.semantics.contains(MemorySemantics::VOLATILE) {
                values.builder().ir.qualify(texel.image, VariableFlags::VOLATILE);
            }
            (AtomicTarget::Texel(texel), place.ty().shape)
        }
        None => {
            pointer = values.as_pointer(id, place)?;
            if !matches!(pointer.space, Space::Global | Space::Shared | Space::TaskPayload) {
                return Err(wrong_type(id));
            }
            if ordering.semantics.contains(MemorySemantics::VOLATILE) {
                pointer.flags |= MemoryFlags::VOLATILE;
            }
            (AtomicTarget::Memory(&pointer), pointer.ty.shape)
        }
    };
    let takes_floats = matches!(opcode, op::AtomicLoad | op::AtomicStore | op::AtomicExchange | op::AtomicFAddEXT);
    if takes_floats && matches!(ty, Type::F16 | Type::F64) {
        return Err(Error::unsupported("an atomic operation on a 16- or 64-bit float"));
    } else if !((matches!(ty, Type::I32 | Type::I64) && opcode != op::AtomicFAddEXT)
        || (takes_floats && ty == Type::F32))
    {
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
        op::AtomicIAdd | op::AtomicFAddEXT => (AtomicOp::Add, values.whole(operand, ty)?),
        op::AtomicSMin => (AtomicOp::SMin, values.whole(operand, ty)?),
        op::AtomicUMin => (AtomicOp::UMin, values.whole(operand, ty)?),
        op::AtomicSMax => (AtomicOp::SMax, values.whole(operand, ty)?),
        op::AtomicUMax => (AtomicOp::UMax, values.whole(operand, ty)?),
        op::AtomicAnd => (AtomicOp::And, values.whole(operand, ty)?),
        op::AtomicOr => (AtomicOp::Or, values.whole(operand, ty)?),
        op::AtomicXor => (AtomicOp::Xor, values.whole(operand, ty)?),
        _ => return Err(instruction.unsupported()),
    };
    let halves = [Barrier::RELEASE | Barrier::MAKE_AVAILABLE, Barrier::ACQUIRE | Barrier::MAKE_VISIBLE];
    let barriers = [(RELEASES, halves[0]), (ACQUIRES, halves[1])].map(|(way, half)| {
        let has_any = ordering.semantics.intersects(way) && !ordering.memory.is_empty();
        if has_any { ordering.barrier(half | Barrier::OF_ATOMIC) } else { Barrier::empty() }
    });
    let old = values.lower.atomic(target, (operation, ordering.scope), value, barriers)?;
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
