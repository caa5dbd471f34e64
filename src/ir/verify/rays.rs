//! The operands and results of the ray-tracing and URB opcodes.

use super::types::is_whole_variable;
use crate::ir::{Ir, Op, Record, Resource, Space, Stage, Type, Value, query_getter};

const RAY_FLOATS: usize = 8;
const URB_LANES: usize = 8;
const URB_SLOTS: u16 = 2048;

pub(super) fn has_known_immediate(record: &Record) -> bool {
    match record.op() {
        Op::UrbWrite | Op::UrbRead => record.immediate() < URB_SLOTS,
        Op::Traverse => record.immediate() == record.traversal() as u16,
        _ => query_getter(record.immediate().into()).is_some(),
    }
}

/// `op` may also be what a `Traverse` stands for.
pub(super) fn suits(op: Op, stage: Stage) -> bool {
    match op {
        Op::TraceRay => stage.can_call() && stage != Stage::Callable,
        Op::ExecuteCallable => stage.can_call(),
        Op::ReportIntersection => stage == Stage::Intersection,
        Op::IgnoreIntersection | Op::TerminateRay => stage == Stage::AnyHit,
        Op::UrbWrite | Op::UrbRead => stage.precedes_rasteriser(),
        _ => true,
    }
}

pub(super) fn is_well_typed(ir: &Ir, value: Value) -> bool {
    let (record, ty) = (&ir[value], |value: Value| ir[value].ty());
    let is_in =
        |base: Value, spaces: &[Space]| is_whole_variable(ir, base) && spaces.contains(&ir.variable(base).space());
    let is_structure =
        |value| is_whole_variable(ir, value) && ir.variable(value).resource() == Resource::AccelerationStructure;
    let is_ray = |structure: Value, rest: &[Value], integers: usize| {
        let types = core::iter::repeat_n(Type::I32, integers).chain([Type::F32; RAY_FLOATS]);
        (ty(structure) == Type::I64 || is_structure(structure)) && rest.iter().map(|&value| ty(value)).eq(types)
    };
    let is_urb = |base: Value, mask: Value, data: Type| {
        (!base.is_some() || ty(base) == Type::I32)
            && ty(mask) == Type::I32
            && data.bits() == 32
            && data.lanes() <= URB_LANES
    };
    let result = match (record.op(), ir.operands(value)) {
        (op, operands) if op.is_query() && !is_in(ir.operand(value, 0), &[Space::RayQuery]) || operands.is_empty() => {
            None
        }
        (Op::TraceRay, &[structure, ref rest @ .., payload]) => (is_ray(structure, rest, 5)
            && is_in(payload, &[Space::Payload, Space::IncomingPayload]))
        .then_some(Type::VOID),
        (Op::ExecuteCallable, &[index, data]) => (ty(index) == Type::I32
            && is_in(data, &[Space::CallableData, Space::IncomingCallableData]))
        .then_some(Type::VOID),
        (Op::ReportIntersection, &[t, kind]) => (ty(t) == Type::F32 && ty(kind) == Type::I32).then_some(Type::BOOL),
        (Op::IgnoreIntersection | Op::TerminateRay, &[condition]) => {
            (ty(condition) == Type::BOOL).then_some(Type::VOID)
        }
        (Op::QueryInitialize, &[_, structure, ref rest @ ..]) => is_ray(structure, rest, 2).then_some(Type::VOID),
        (Op::QueryProceed, [_]) => Some(Type::BOOL),
        (Op::QueryTerminate | Op::QueryConfirm, [_]) => Some(Type::VOID),
        (Op::QueryGenerate, &[_, t]) => (ty(t) == Type::F32).then_some(Type::VOID),
        (Op::QueryGet, [_]) => query_getter(record.immediate().into())
            .and_then(|getter| (record.flags <= u8::from(getter.chooses_hit)).then_some(getter.answer)),
        (Op::UrbWrite, &[base, mask, data]) => is_urb(base, mask, ty(data)).then_some(Type::VOID),
        (Op::UrbRead, &[base, mask]) => is_urb(base, mask, record.ty()).then_some(record.ty()),
        (Op::StructureAddress, &[structure]) => is_structure(structure).then_some(Type::I64),
        (Op::Traverse, operands) => {
            let (spaces, result): (&[Space], _) = match record.traversal() {
                Op::TraceRay => (&[Space::AsyncStack, Space::SoftwareStack], Type::VOID),
                Op::ExecuteCallable => (&[Space::SoftwareStack; 2], Type::VOID),
                Op::ReportIntersection => (&[Space::AsyncStack], Type::BOOL),
                Op::QueryProceed => (&[Space::SyncStack], Type::BOOL),
                _ => return false,
            };
            let is_placed = operands.iter().zip(spaces).all(|(&operand, &space)| is_in(operand, &[space]));
            (operands.len() == spaces.len() && is_placed).then_some(result)
        }
        _ => None,
    };
    result == Some(record.ty())
}
