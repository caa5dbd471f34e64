//! The operands, result, flags and immediate that each opcode takes.

use super::{images, rays, require};
use crate::error::Result;
use crate::ir::{
    AtomicOp, Barrier, FastMath, Ir, LoopHints, MemoryScope, Op, Record, Shape, Space, Stage, SubgroupOp, Traits, Type,
    Value, VariableFlags,
};

pub(super) const WRONG_TYPES: &str = "the operands or the result do not have the opcode's number and types";
const STREAMS: u16 = 4;
const DERIVATIVE_KINDS: u16 = 3;
const SPACE_BITS: u16 = 31;

/// Whether `ty` is a known scalar, or a vector of one.
pub(super) fn is_data(ty: Type) -> bool {
    ty.bits() != 0
}

pub(super) fn check(ir: &Ir, value: Value) -> Result<()> {
    let record = &ir[value];
    let op = record.op();
    require(record.ty() == Type::VOID || is_data(record.ty()), "the type is unknown")?;
    require(has_known_flags(record), "a flag is not one of the opcode's")?;
    require(has_known_immediate(ir, record), "the immediate is not one of the opcode's")?;
    require(
        suits(if op == Op::Traverse { record.traversal() } else { op }, ir.stage()),
        "the instruction does not belong in this stage",
    )?;
    match op {
        Op::Load | Op::Store | Op::Atomic => check_access(ir, record, ir.operands(value)),
        _ if op.takes_image() => images::check(ir, value),
        _ if op.is_any(Traits::LABEL | Traits::TERMINATOR) => {
            require(record.ty() == Type::VOID && is_flow(ir, value), "a label or terminator has the wrong operands")
        }
        _ if op.shape() == Shape::Special => {
            let is_typed = is_common(ir, record, ir.operands(value)).unwrap_or_else(|| is_special(ir, value));
            require(is_typed, WRONG_TYPES)
        }
        _ => require(has_shape(ir, record, ir.operands(value)), WRONG_TYPES),
    }
}

/// Whether [`check`] would take an instruction that is not in the IR yet. It knows only the common opcodes.
#[inline]
pub(in crate::ir) fn is_plainly_typed(ir: &Ir, record: &Record, operands: &[Value]) -> bool {
    let (op, immediate) = (record.op(), record.immediate());
    let known_flags = if op.is(Traits::FLOAT) { FastMath::all().bits() } else { 0 };
    if record.flags & !known_flags != 0 {
        false
    } else if op.shape() != Shape::Special {
        immediate == 0 && op.is(Traits::SCALAR) && has_shape(ir, record, operands)
    } else if matches!(op, Op::Load | Op::Store) {
        has_known_immediate(ir, record) && check_access(ir, record, operands).is_ok()
    } else {
        immediate == 0 && is_common(ir, record, operands) == Some(true)
    }
}

fn has_known_flags(record: &Record) -> bool {
    match record.op() {
        Op::Loop => LoopHints::from_bits(record.flags).is_some(),
        Op::Atomic => usize::from(record.flags) < AtomicOp::ALL.len(),
        Op::ImageAtomic => usize::from(record.flags & !MemoryScope::MASK) < AtomicOp::ALL.len(),
        Op::Subgroup => usize::from(record.flags) < SubgroupOp::ALL.len(),
        op if op.is(Traits::FLOAT) => FastMath::from_bits(record.flags).is_some(),
        Op::QueryGet | Op::ImageLoad | Op::ImageStore => true,
        _ => record.flags == 0,
    }
}

fn has_known_immediate(ir: &Ir, record: &Record) -> bool {
    let immediate = record.immediate();
    match record.op() {
        _ if record.count() == Record::INLINE_OPERANDS => true,
        Op::Jump | Op::Subgroup => true,
        Op::Extract => record.count() == 1 && usize::from(immediate) < ir[record.vector()].ty().lanes(),
        Op::Load | Op::Store | Op::Atomic => usize::from(immediate & SPACE_BITS) < Space::ALL.len(),
        Op::Barrier => Barrier::from_bits(immediate ^ record.scope().in_immediate()).is_some(),
        Op::Ddx | Op::Ddy => immediate < DERIVATIVE_KINDS,
        Op::EmitVertex | Op::EndPrimitive => immediate < STREAMS,
        Op::QueryGet | Op::Traverse | Op::UrbWrite | Op::UrbRead => rays::has_known_immediate(record),
        _ => immediate == 0,
    }
}

fn suits(op: Op, stage: Stage) -> bool {
    match op {
        Op::Sample | Op::QueryLod | Op::Ddx | Op::Ddy | Op::Interpolate | Op::Discard | Op::Demote | Op::IsHelper => {
            stage == Stage::Fragment
        }
        Op::BeginInterlock | Op::EndInterlock => stage == Stage::Fragment,
        Op::SetMeshOutputs => stage == Stage::Mesh,
        Op::EmitMeshTasks => stage == Stage::Task,
        Op::EmitVertex | Op::EndPrimitive => stage == Stage::Geometry,
        _ => rays::suits(op, stage),
    }
}

#[inline]
fn has_shape(ir: &Ir, record: &Record, operands: &[Value]) -> bool {
    let (to, shape) = (record.ty(), record.op().shape());
    let is_bits = |ty: Type| ty.is_int() || ty == Type::BOOL;
    let fits = match *operands {
        [a] => {
            let a = ir[a].ty();
            match shape {
                Shape::FloatUnary => a.is_float() && to == a,
                Shape::BitsUnary => is_bits(a) && to == a,
                Shape::Int32Unary => a == Type::I32 && to == a,
                Shape::FloatToInt => a.is_float() && to.is_int(),
                Shape::IntToFloat => a.is_int() && to.is_float(),
                Shape::FloatToFloat => a.is_float() && to.is_float(),
                Shape::IntToInt => a.is_int() && to.is_int(),
                _ => false,
            }
        }
        [a, b] => {
            let (a, b) = (ir[a].ty(), ir[b].ty());
            match shape {
                Shape::FloatBinary => {
                    a.is_float() && b == a && to == a && (a == Type::F32 || record.op() != Op::FMulLegacy)
                }
                Shape::FloatCompare => a.is_float() && b == a && to == Type::BOOL,
                Shape::IntBinary => a.is_int() && b == a && to == a,
                Shape::IntCompare => a.is_int() && b == a && to == Type::BOOL,
                Shape::BitsBinary => is_bits(a) && b == a && to == a,
                Shape::Shift => a.is_int() && b == Type::I32 && to == a,
                _ => false,
            }
        }
        _ => false,
    };
    fits && to.lanes() == 1 && operands.first().is_some_and(|&first| ir[first].ty().lanes() == 1)
}

fn is_flow(ir: &Ir, value: Value) -> bool {
    let op = |value: Value| ir[value].op();
    let is_target = |label: Value| op(label).is(Traits::LABEL) && label != Value::ENTRY;
    match (op(value), ir.operands(value)) {
        (Op::Block | Op::Return, []) => true,
        (Op::Else | Op::Merge, &[branch]) => op(branch) == Op::Branch,
        (Op::Loop, &[exit]) => is_target(exit) || !exit.is_some(),
        (Op::Exit, &[header]) => op(header) == Op::Loop,
        (Op::Jump, &[target]) => is_target(target),
        (Op::Branch, &[condition, then, other, merge]) => {
            ir[condition].ty() == Type::BOOL
                && is_target(then)
                && is_target(other)
                && (is_target(merge) || !merge.is_some())
        }
        _ => false,
    }
}

/// Whether `value` is a variable that is not an array of resources, or an element of one that is.
pub(super) fn is_whole_variable(ir: &Ir, value: Value) -> bool {
    ir[value].op() == Op::Element || (ir[value].op() == Op::Variable && !ir.variable(value).is(VariableFlags::ELEMENTS))
}

/// Whether one of the special opcodes that most shaders have is well typed. There is no answer for any other.
fn is_common(ir: &Ir, record: &Record, operands: &[Value]) -> Option<bool> {
    let (to, ty) = (record.ty(), |value: Value| ir[value].ty());
    let is_scalar = is_data(to) && to.lanes() == 1;
    let all_are = |wanted: Type| operands.iter().all(|&operand| ty(operand) == wanted);
    Some(match (record.op(), operands) {
        (Op::Dot, _) => is_scalar && to.is_float() && matches!(operands.len(), 4 | 6 | 8) && all_are(to),
        (Op::Bitcast, &[a]) => is_scalar && to != Type::BOOL && ty(a).lanes() == 1 && ty(a).bits() == to.bits(),
        (Op::Select, &[condition, a, b]) => is_scalar && ty(condition) == Type::BOOL && ty(a) == to && ty(b) == to,
        (Op::Vector, [_, _, ..]) => is_data(to) && to.lanes() == operands.len() && all_are(to.scalar()),
        _ => return None,
    })
}

fn is_special(ir: &Ir, value: Value) -> bool {
    let (to, operands) = (ir[value].ty(), ir.operands(value));
    let ty = |value: Value| ir[value].ty();
    let is_scalar = is_data(to) && to.lanes() == 1;
    let all_are = |wanted: Type| operands.iter().all(|&operand| ty(operand) == wanted);
    let is_in = |base: Value, space: Space| is_whole_variable(ir, base) && ir.variable(base).space() == space;
    match (ir[value].op(), operands) {
        (Op::Phi, _) => is_scalar && all_are(to),
        (Op::Fma, [_, _, _]) => is_scalar && to.is_float() && all_are(to),
        (Op::QuantizeHalf, [_]) => all_are(Type::F32) && to == Type::F32,
        (Op::PackHalf, [_]) => all_are(Type::F32) && to == Type::I32,
        (Op::UnpackHalf, [_]) => all_are(Type::I32) && to == Type::F32,
        (Op::Pack64, [_, _]) => all_are(Type::I32) && to == Type::I64,
        (Op::Low32 | Op::High32, [_]) => all_are(Type::I64) && to == Type::I32,
        (Op::Extract, &[vector]) => is_scalar && ty(vector).lanes() > 1 && ty(vector).scalar() == to,
        (Op::Element, &[array, index]) => {
            let is_array = ir[array].op() == Op::Variable && ir.variable(array).is(VariableFlags::ELEMENTS);
            is_array && ty(index) == Type::I32 && to == Type::VOID
        }
        (Op::BufferSize, &[buffer]) => {
            (is_in(buffer, Space::Global) || is_in(buffer, Space::Uniform)) && to == Type::I32
        }
        (Op::Interpolate, &[input, offset, ref place @ ..]) => {
            let is_place = |place: Value| !place.is_some() || [Type::I32, Type::F32.with_lanes(2)].contains(&ty(place));
            let is_offset = ir.constant(offset).is_some() && ty(offset) == Type::I32;
            is_in(input, Space::Input)
                && is_offset
                && to.is_float()
                && place.len() <= 1
                && place.iter().copied().all(is_place)
        }
        (Op::Discard | Op::Demote, [_]) => all_are(Type::BOOL) && to == Type::VOID,
        (Op::IsHelper, []) => to == Type::BOOL,
        (Op::Barrier | Op::EmitVertex | Op::EndPrimitive | Op::BeginInterlock | Op::EndInterlock, []) => {
            to == Type::VOID
        }
        (Op::Subgroup, [] | [_] | [_, _] | [_, _, _]) => {
            let types = [0, 1, 2].map(|index| ty(ir.operand(value, index)));
            let types = types.get(..operands.len()).unwrap_or_default();
            SubgroupOp::from_byte(ir[value].flags).is_well_typed(ir[value].immediate(), types, to)
        }
        (Op::Residency, &[read]) => to == Type::I32 && ir[read].op().reads_texels(),
        (Op::IsResident, [_]) => all_are(Type::I32) && to == Type::BOOL,
        (Op::SetMeshOutputs, [_, _]) => all_are(Type::I32) && to == Type::VOID,
        (Op::EmitMeshTasks, &[x, y, z, ref payload @ ..]) => {
            let has_payload = payload.len() <= 1 && payload.iter().all(|&payload| is_in(payload, Space::TaskPayload));
            [x, y, z].map(ty) == [Type::I32; 3] && has_payload && to == Type::VOID
        }
        _ => rays::is_well_typed(ir, value),
    }
}

fn check_access(ir: &Ir, record: &Record, operands: &[Value]) -> Result<()> {
    let (to, space) = (record.ty(), record.access().space());
    let [base, offset, data] = [0, 1, 2].map(|index| operands.get(index).copied().unwrap_or_default());
    let is_storable = |ty: Type| ty.bytes() != 0;
    let fits = match (record.op(), operands.len()) {
        (Op::Load, 2) => is_storable(to),
        (Op::Store, 3) => is_storable(ir[data].ty()) && to == Type::VOID,
        (Op::Atomic, 3) => is_atomic(record, ir[data].ty()),
        _ => false,
    };
    require(fits && ir[offset].ty() == Type::I32, WRONG_TYPES)?;
    let is_base = match ir[base].ty() {
        Type::I64 => space == Space::Global,
        _ => is_whole_variable(ir, base) && ir.variable(base).space() == space,
    };
    require(!matches!(space, Space::Opaque | Space::RayQuery), "an image, a sampler or a ray query is used as memory")?;
    require(is_base, "the base is neither a variable of the access's space nor a global address")?;
    require(record.op() == Op::Load || !space.is_read_only(), "a read-only space is written")
}

pub(super) fn is_atomic(record: &Record, data: Type) -> bool {
    let components = if record.atomic_op() == AtomicOp::CompareExchange { 2 } else { 1 };
    matches!(record.ty(), Type::I32 | Type::I64 | Type::F32) && data == record.ty().with_lanes(components)
}
