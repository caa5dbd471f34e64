//! Barriers and atomic operations, and the small instructions that speak to the pipeline.

use spirv::{MemorySemantics, Scope};

use super::formulas::Formula;
use super::ids::Kind;
use super::values::wrong_type;
use super::words::Instruction;
use super::{Reader, op};
use crate::error::{Error, Result};
use crate::ir::{AtomicOp, Barrier, Op, Record, Space, Stage, Type};

const RELEASES: MemorySemantics = MemorySemantics::RELEASE.union(BOTH_WAYS);
const ACQUIRES: MemorySemantics = MemorySemantics::ACQUIRE.union(BOTH_WAYS);
const BOTH_WAYS: MemorySemantics = MemorySemantics::ACQUIRE_RELEASE.union(MemorySemantics::SEQUENTIALLY_CONSISTENT);

impl Reader<'_, '_> {
    /// The semantics at word `index + 1`, and the memory that they and the scope at word `index` cover.
    fn ordering(&mut self, instruction: Instruction, index: usize) -> Result<(MemorySemantics, Barrier)> {
        let scope = Scope::from_u32(self.literal(instruction.word(index))?);
        let semantics = MemorySemantics::from_bits_retain(self.literal(instruction.word(index + 1))?);
        let mut memory = Barrier::empty();
        memory.set(Barrier::SHARED, semantics.contains(MemorySemantics::WORKGROUP_MEMORY));
        memory.set(Barrier::BUFFER, semantics.contains(MemorySemantics::UNIFORM_MEMORY));
        memory.set(Barrier::IMAGE, semantics.contains(MemorySemantics::IMAGE_MEMORY));
        memory.set(Barrier::OUTPUT, semantics.contains(MemorySemantics::OUTPUT_MEMORY));
        let is_near = matches!(scope, Some(Scope::Workgroup | Scope::Subgroup | Scope::Invocation));
        memory.set(Barrier::DEVICE, !is_near && !memory.is_empty());
        Ok((semantics, memory))
    }

    fn add_barrier(&mut self, flags: Barrier) {
        if !flags.is_empty() {
            self.builder().append(Record::new(Op::Barrier, Type::VOID, []).with_immediate(flags.bits()));
        }
    }

    pub(super) fn read_barrier(&mut self, instruction: Instruction) -> Result<()> {
        let is_control = instruction.opcode() == op::ControlBarrier;
        let (_, mut flags) = self.ordering(instruction, if is_control { 2 } else { 1 })?;
        if is_control {
            if self.literal(instruction.word(1))? != Scope::Workgroup as u32 {
                return Err(Error::unsupported("OpControlBarrier for less than a workgroup"));
            }
            flags |= Barrier::CONTROL;
            if self.require(Stage::Compute).is_err() {
                flags |= self.require(Stage::TessellationControl).map(|()| Barrier::OUTPUT)?;
            }
        }
        self.add_barrier(flags);
        Ok(())
    }

    pub(super) fn read_atomic(&mut self, instruction: Instruction) -> Result<()> {
        let opcode = instruction.opcode();
        let first = if opcode == op::AtomicStore { 1 } else { 3 };
        let (id, operand) = (instruction.word(first), instruction.word(first + 3));
        let target = self.operand(id)?;
        let pointer = if target.kind == Kind::Texel { None } else { Some(self.entry_as_pointer(id, target)?) };
        let ty = pointer.map_or(target.shape, |pointer| pointer.sort.shape);
        let takes_floats = matches!(opcode, op::AtomicLoad | op::AtomicStore | op::AtomicExchange);
        if !(matches!(ty, Type::I32 | Type::I64) || (takes_floats && ty == Type::F32)) {
            return Err(wrong_type(id));
        }
        let (operation, value) = match opcode {
            op::AtomicLoad => (AtomicOp::Load, self.builder().constant(ty, 0)),
            op::AtomicIIncrement => (AtomicOp::Add, self.builder().constant(ty, 1)),
            op::AtomicIDecrement => (AtomicOp::Add, self.builder().constant(ty, u64::MAX)),
            op::AtomicISub => {
                let amount = self.whole(operand, ty)?;
                (AtomicOp::Add, Formula::new(self.builder(), ty).negated(amount))
            }
            op::AtomicCompareExchange => {
                let both = [self.whole(instruction.word(7), ty)?, self.whole(instruction.word(8), ty)?];
                (AtomicOp::CompareExchange, self.builder().vector(&both))
            }
            op::AtomicStore | op::AtomicExchange => (AtomicOp::Exchange, self.whole(operand, ty)?),
            op::AtomicIAdd => (AtomicOp::Add, self.whole(operand, ty)?),
            op::AtomicSMin => (AtomicOp::SMin, self.whole(operand, ty)?),
            op::AtomicUMin => (AtomicOp::UMin, self.whole(operand, ty)?),
            op::AtomicSMax => (AtomicOp::SMax, self.whole(operand, ty)?),
            op::AtomicUMax => (AtomicOp::UMax, self.whole(operand, ty)?),
            op::AtomicAnd => (AtomicOp::And, self.whole(operand, ty)?),
            op::AtomicOr => (AtomicOp::Or, self.whole(operand, ty)?),
            op::AtomicXor => (AtomicOp::Xor, self.whole(operand, ty)?),
            _ => return Err(instruction.unsupported()),
        };
        let record = match pointer {
            Some(pointer) if !matches!(pointer.space, Space::Global | Space::Shared) => return Err(wrong_type(id)),
            Some(pointer) => {
                let operands = [self.base(&pointer), self.byte_offset(&pointer, 0), value];
                Record::new(Op::Atomic, ty, operands).with_immediate(Self::access(&pointer, 0)?.0)
            }
            None => {
                let [image, coordinate, sample, _] = target.lanes();
                Record::new(Op::ImageAtomic, ty, [image, coordinate, value, sample])
            }
        };
        let (semantics, memory) = self.ordering(instruction, first + 1)?;
        self.add_barrier(if semantics.intersects(RELEASES) { memory } else { Barrier::empty() });
        let old = self.builder().append(record.with_flags(operation as u8));
        self.add_barrier(if semantics.intersects(ACQUIRES) { memory } else { Barrier::empty() });
        if opcode == op::AtomicStore { Ok(()) } else { self.define_whole(instruction, ty, old) }
    }

    pub(super) fn read_emit(&mut self, instruction: Instruction, op: Op) -> Result<()> {
        const STREAMS: u32 = 4;
        self.require(Stage::Geometry)?;
        let stream = if instruction.len() > 1 { self.literal(instruction.word(1))? } else { 0 };
        if stream >= STREAMS {
            return Err(Error::limit(STREAMS, "vertex streams"));
        }
        self.builder().append(Record::new(op, Type::VOID, []).with_immediate(stream as u16));
        Ok(())
    }

    pub(super) fn read_is_helper(&mut self, instruction: Instruction) -> Result<()> {
        self.require(Stage::Fragment)?;
        let is_helper = self.builder().append(Record::new(Op::IsHelper, Type::BOOL, []));
        self.define_whole(instruction, Type::BOOL, is_helper)
    }
}
