//! Ray tracing and ray queries.

use crate::bounded::MustFit;
use crate::error::{Error, Result};
use crate::ir::{Op, Record, Resource, Space, Stage, Type, Value, query_getter};
use crate::lower::types::Class;
use crate::lower::{TypeId, each_component, splat};
use crate::spirv::read::ids::Kind;
use crate::spirv::read::op;
use crate::spirv::read::values::{Values, WRONG_RESULT, WRONG_STAGE, wrong_type};
use crate::spirv::read::words::Instruction;

const POINT: Type = Type::F32.with_lanes(3);

/// A trace has the most.
type Operands = heapless::Vec<Value, 15>;

#[cold]
pub(super) fn read(values: &mut Values, instruction: Instruction) -> Result<()> {
    match instruction.opcode() {
        op::IgnoreIntersectionNV => super::add_ending(values, Op::IgnoreIntersection, Stage::AnyHit),
        op::TerminateRayNV => super::add_ending(values, Op::TerminateRay, Stage::AnyHit),
        op::TraceRayKHR | op::TraceNV => trace(values, instruction),
        op::ExecuteCallableKHR | op::ExecuteCallableNV => {
            values.require(Stage::Callable).or_else(|_| require_a_tracing_stage(values))?;
            let data = whole_variable(values, instruction.word(2), [Space::CallableData, Space::IncomingCallableData])?;
            let record = values.whole(instruction.word(1), Type::I32)?;
            add_effect(values, Op::ExecuteCallable, &[record, data])
        }
        op::ReportIntersectionKHR => {
            values.require(Stage::Intersection)?;
            let operands =
                [values.whole(instruction.operand(0), Type::F32)?, values.whole(instruction.operand(1), Type::I32)?];
            let is_accepted = values.builder().append(Record::new(Op::ReportIntersection, Type::BOOL, operands));
            values.define_whole(instruction, Type::BOOL, is_accepted)
        }
        op::ConvertUToAccelerationStructureKHR => {
            values.builder().ir.facts.has_wide_or_narrow |= cfg!(feature = "wide");
            let address = match values.vector(instruction.operand(0))? {
                (Type::I64, [address, ..]) => address,
                (shape, [low, high, ..]) if shape == Type::I32.with_lanes(2) => {
                    values.builder().binary(Op::Pack64, low, high)
                }
                _ => return Err(wrong_type(instruction.operand(0))),
            };
            let ty = TypeId { shape: Type::I64, ..values.ids.ty(instruction.result_type())? };
            values.define_vector(instruction, ty, splat(address))
        }
        _ => query(values, instruction),
    }
}

fn add_effect(values: &mut Values, op: Op, operands: &[Value]) -> Result<()> {
    values.builder().emit_list(Record::new(op, Type::VOID, []), operands);
    Ok(())
}

fn whole_variable(values: &mut Values, id: u32, spaces: [Space; 2]) -> Result<Value> {
    if values.operand(id)?.kind == Kind::Value {
        // NVIDIA's instructions name it by its location.
        let location = values.literal(id)?;
        let ir = &*values.builder().ir;
        let outgoing =
            ir.variables().find(|(_, variable)| variable.space() == spaces[0] && variable.location == location);
        let found = outgoing.or_else(|| ir.variables().find(|(_, variable)| variable.space() == spaces[1]));
        return found.map(|(value, _)| value).ok_or(Error::unsupported("a call whose payload is not declared"));
    }
    let pointer = values.pointer(id)?;
    let is_whole = spaces.contains(&pointer.space) && pointer.is_at_start();
    if is_whole { Ok(pointer.variable) } else { Err(wrong_type(id)) }
}

/// Adds the operands from the acceleration structure at word `first` to the end of the ray. `integers` of them
/// lie between the two.
fn add_ray(
    values: &mut Values,
    operands: &mut Operands,
    instruction: Instruction,
    first: usize,
    integers: usize,
) -> Result<()> {
    let id = instruction.word(first);
    let structure = if values.operand(id)?.kind == Kind::Value {
        values.whole(id, Type::I64)?
    } else {
        let resource = values.resource(id, Space::Opaque)?;
        let suits = values.builder().ir.variable(resource).resource() == Resource::AccelerationStructure;
        suits.then_some(resource).ok_or(wrong_type(id))?
    };
    operands.push(structure).must_fit();
    let shapes = core::iter::repeat_n(Type::I32, integers).chain([POINT, Type::F32, POINT, Type::F32]);
    for (word, shape) in (first + 1..).zip(shapes) {
        let components = values.components(instruction.word(word), shape)?;
        operands.extend_from_slice(components.get(..shape.lanes()).unwrap_or_default()).must_fit();
    }
    Ok(())
}

fn trace(values: &mut Values, instruction: Instruction) -> Result<()> {
    require_a_tracing_stage(values)?;
    let mut operands = Operands::new();
    add_ray(values, &mut operands, instruction, 1, 5)?;
    operands.push(whole_variable(values, instruction.word(11), [Space::Payload, Space::IncomingPayload])?).must_fit();
    add_effect(values, Op::TraceRay, &operands)
}

fn require_a_tracing_stage(values: &mut Values) -> Result<()> {
    let traces = matches!(values.builder().ir.stage(), Stage::RayGeneration | Stage::ClosestHit | Stage::Miss);
    if traces { Ok(()) } else { Err(WRONG_STAGE) }
}

fn query(values: &mut Values, instruction: Instruction) -> Result<()> {
    let op = match instruction.opcode() {
        op::RayQueryInitializeKHR => Op::QueryInitialize,
        op::RayQueryTerminateKHR => Op::QueryTerminate,
        op::RayQueryConfirmIntersectionKHR => Op::QueryConfirm,
        op::RayQueryGenerateIntersectionKHR => Op::QueryGenerate,
        op::RayQueryProceedKHR => {
            let query = values.resource(instruction.operand(0), Space::RayQuery)?;
            let goes_on = values.builder().append(Record::new(Op::QueryProceed, Type::BOOL, [query]));
            return values.define_whole(instruction, Type::BOOL, goes_on);
        }
        _ => return getter(values, instruction),
    };
    let mut operands = Operands::new();
    operands.push(values.resource(instruction.word(1), Space::RayQuery)?).must_fit();
    if op == Op::QueryInitialize {
        add_ray(values, &mut operands, instruction, 2, 2)?;
    } else if op == Op::QueryGenerate {
        operands.push(values.whole(instruction.word(2), Type::F32)?).must_fit();
    }
    add_effect(values, op, &operands)
}

fn getter(values: &mut Values, instruction: Instruction) -> Result<()> {
    let getter = query_getter(instruction.opcode()).ok_or(instruction.unsupported())?;
    let query = values.resource(instruction.operand(0), Space::RayQuery)?;
    let is_committed = getter.chooses_hit && values.literal(instruction.operand(1))? != 0;
    let ty = getter.answer;
    let record = Record::new(Op::QueryGet, ty, [query]).with_immediate(instruction.opcode() as u16);
    let value = values.builder().append(record.with_flags(is_committed.into()));
    if ty.lanes() <= 4 {
        return values.define_whole(instruction, ty, value);
    }
    let ty = values.ids.ty(instruction.result_type())?;
    let info = &values.lower.types[ty];
    if info.class != Class::Matrix || info.count != 4 || info.element.shape != POINT {
        return Err(WRONG_RESULT);
    }
    let columns = [0, 3, 6, 9].map(|first| each_component(3, |row| values.builder().extract(value, first + row.0)));
    let matrix = values.lower.aggregate_of(ty, &columns, 3)?;
    values.define_value(instruction, matrix)
}
