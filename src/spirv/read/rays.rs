//! Ray tracing and ray queries.

use super::dispatch::wrong_stage;
use super::ids::{Entry, Kind};
use super::types::Class;
use super::values::{scalar, wrong_result, wrong_type};
use super::words::Instruction;
use super::{Reader, op};
use crate::bounded::MustFit;
use crate::error::Result;
use crate::ir::{Op, Record, Resource, Space, Stage, Type, Value, query_getter};

const POINT: Type = Type::F32.with_lanes(3);

/// A trace has the most.
type Operands = heapless::Vec<Value, 15>;

impl Reader<'_, '_> {
    /// Also refuses every instruction that the reader does not know.
    #[cold]
    pub(super) fn read_ray_instruction(&mut self, instruction: Instruction) -> Result<()> {
        match instruction.opcode() {
            op::TraceRayKHR => self.read_trace(instruction),
            op::ExecuteCallableKHR => {
                self.require(Stage::Callable).or_else(|_| self.require_a_tracing_stage())?;
                let data =
                    self.whole_variable(instruction.word(2), [Space::CallableData, Space::IncomingCallableData])?;
                let record = self.whole(instruction.word(1), Type::I32)?;
                self.add_effect(Op::ExecuteCallable, &[record, data])
            }
            op::ReportIntersectionKHR => {
                self.require(Stage::Intersection)?;
                let operands =
                    [self.whole(instruction.word(3), Type::F32)?, self.whole(instruction.word(4), Type::I32)?];
                let is_accepted = self.builder().append(Record::new(Op::ReportIntersection, Type::BOOL, operands));
                self.define_whole(instruction, Type::BOOL, is_accepted)
            }
            op::ConvertUToAccelerationStructureKHR => {
                let address = match self.vector(instruction.word(3))? {
                    (Type::I64, [address, ..]) => address,
                    (shape, [low, high, ..]) if shape == Type::I32.with_lanes(2) => {
                        self.builder().binary(Op::Pack64, low, high)
                    }
                    _ => return Err(wrong_type(instruction.word(3))),
                };
                let sort = super::ids::Sort { shape: Type::I64, ..self.sort(instruction.word(1))? };
                self.define(instruction.word(2), Entry::vector(sort, scalar(address)))
            }
            _ => self.read_query_instruction(instruction),
        }
    }

    fn add_effect(&mut self, op: Op, operands: &[Value]) -> Result<()> {
        self.builder().emit_list(Record::new(op, Type::VOID, []), operands);
        Ok(())
    }

    fn whole_variable(&mut self, id: u32, spaces: [Space; 2]) -> Result<Value> {
        let pointer = self.pointer(id)?;
        let is_whole = spaces.contains(&pointer.space) && pointer.offset == 0 && !pointer.dynamic.is_some();
        if is_whole { Ok(pointer.variable) } else { Err(wrong_type(id)) }
    }

    /// Adds the operands from the acceleration structure at word `first` to the end of the ray. `integers` of them
    /// lie between the two.
    fn add_ray(
        &mut self,
        operands: &mut Operands,
        instruction: Instruction,
        first: usize,
        integers: usize,
    ) -> Result<()> {
        let id = instruction.word(first);
        let structure = if self.operand(id)?.kind == Kind::Vector {
            self.whole(id, Type::I64)?
        } else {
            let resource = self.resource(id, Space::Opaque)?;
            let suits = self.builder().ir.variable(resource).resource() == Resource::AccelerationStructure;
            suits.then_some(resource).ok_or(wrong_type(id))?
        };
        operands.push(structure).must_fit();
        let shapes = core::iter::repeat_n(Type::I32, integers).chain([POINT, Type::F32, POINT, Type::F32]);
        for (word, shape) in (first + 1..).zip(shapes) {
            let lanes = self.lanes(instruction.word(word), shape)?;
            operands.extend_from_slice(lanes.get(..shape.lanes()).unwrap_or_default()).must_fit();
        }
        Ok(())
    }

    fn read_trace(&mut self, instruction: Instruction) -> Result<()> {
        self.require_a_tracing_stage()?;
        let mut operands = Operands::new();
        self.add_ray(&mut operands, instruction, 1, 5)?;
        operands.push(self.whole_variable(instruction.word(11), [Space::Payload, Space::IncomingPayload])?).must_fit();
        self.add_effect(Op::TraceRay, &operands)
    }

    fn require_a_tracing_stage(&mut self) -> Result<()> {
        let traces = matches!(self.builder().ir.stage(), Stage::RayGeneration | Stage::ClosestHit | Stage::Miss);
        if traces { Ok(()) } else { Err(wrong_stage()) }
    }

    fn read_query_instruction(&mut self, instruction: Instruction) -> Result<()> {
        let op = match instruction.opcode() {
            op::RayQueryInitializeKHR => Op::QueryInitialize,
            op::RayQueryTerminateKHR => Op::QueryTerminate,
            op::RayQueryConfirmIntersectionKHR => Op::QueryConfirm,
            op::RayQueryGenerateIntersectionKHR => Op::QueryGenerate,
            op::RayQueryProceedKHR => {
                let query = self.resource(instruction.word(3), Space::RayQuery)?;
                let goes_on = self.builder().append(Record::new(Op::QueryProceed, Type::BOOL, [query]));
                return self.define_whole(instruction, Type::BOOL, goes_on);
            }
            _ => return self.read_getter(instruction),
        };
        let mut operands = Operands::new();
        operands.push(self.resource(instruction.word(1), Space::RayQuery)?).must_fit();
        if op == Op::QueryInitialize {
            self.add_ray(&mut operands, instruction, 2, 2)?;
        } else if op == Op::QueryGenerate {
            operands.push(self.whole(instruction.word(2), Type::F32)?).must_fit();
        }
        self.add_effect(op, &operands)
    }

    fn read_getter(&mut self, instruction: Instruction) -> Result<()> {
        let (ty, is_of_a_hit) = query_getter(instruction.opcode()).ok_or(instruction.unsupported())?;
        let query = self.resource(instruction.word(3), Space::RayQuery)?;
        let is_committed = is_of_a_hit && self.literal(instruction.word(4))? != 0;
        let record = Record::new(Op::QueryGet, ty, [query]).with_immediate(instruction.opcode() as u16);
        let value = self.builder().append(record.with_flags(is_committed.into()));
        if ty.lanes() <= 4 {
            return self.define_whole(instruction, ty, value);
        }
        let (sort, start) = (self.sort(instruction.word(1))?, self.pool.len());
        let info = self.info(sort);
        if info.class != Class::Matrix || info.count != 4 || info.element.shape != POINT {
            return Err(wrong_result());
        }
        (0..ty.lanes()).try_for_each(|lane| self.pool.push(self.flow.builder.extract(value, lane)))?;
        self.define(instruction.word(2), Entry::new(Kind::Aggregate, sort, start as u64))
    }
}
