//! Quick ways through the commonest instructions, in their usual forms.
//!
//! Each does all that the general way would, or nothing: then it gives `None`, and the general way reads the instruction
//! and finds any fault in it. They call nothing, so they need no stack frame and can lie in the reader's loop.

use crate::ir::{Initial, Type};
use crate::lower::{Rvalue, TypeId};
use crate::spirv::read::ids::{Constant, Entry, Kind, Local, Operand, SharedPointer};
use crate::spirv::read::values::Values;
use crate::spirv::read::words::Instruction;

/// A function's own vector, without an initialiser.
#[cfg_attr(not(small), inline(always))]
pub(in crate::spirv::read) fn variable(values: &mut Values, instruction: Instruction) -> Option<()> {
    let [_, ty, id, _] = instruction.exactly()?;
    let Entry::PointerType(ty) = *values.ids.near(ty).filter(|_| values.may_define(id))? else { return None };
    let first = values.lower.flow.declare_plainly(ty.shape, Initial::Zero)?;
    // A run-time index into a vector never asks for memory, so its origin does not matter.
    values.define_plainly(id, Operand::local(ty, Local { first, origin: 0 }))
}

/// From such a vector, or a vector in a variable that is not memory.
#[cfg_attr(not(small), inline(always))]
pub(in crate::spirv::read) fn load(values: &mut Values, instruction: Instruction) -> Option<()> {
    let [_, ty, id, source] = instruction.exactly()?;
    let ty = vector_type(values, ty)?;
    let source = values.plain_operand(source, Kind::Local).filter(|source| source.ty().shape == ty.shape)?;
    let components = values.lower.flow.read_plainly(source.as_local()?.first, source.ty().shape)?;
    values.define_plainly(id, Operand::value(Rvalue::vector(source.ty(), components)))
}

/// To one.
#[cfg_attr(not(small), inline(always))]
pub(in crate::spirv::read) fn store(values: &mut Values, instruction: Instruction) -> Option<()> {
    let [_, target, value] = instruction.exactly()?;
    let target = values.plain_operand(target, Kind::Local).filter(|target| target.ty().is_vector())?;
    let value = values.plain_operand(value, Kind::Value).filter(|value| value.ty().shape == target.ty().shape)?;
    values.lower.flow.write_plainly(target.as_local()?.first, target.ty().shape, value.rvalue().components())
}

/// A constant index that picks a local vector's component, or one or two that lead to a vector or a scalar in memory.
#[cfg_attr(not(small), inline(always))]
pub(in crate::spirv::read) fn access_chain(values: &mut Values, instruction: Instruction) -> Option<()> {
    let [_, _, id, base, index] = instruction.first()?;
    let Entry::Operand(base) = *values.ids.near(base)? else { return None };
    let (index, is_last) = (constant_index(values, index)?, instruction.len() == 5);
    if !values.lower.flow.is_plainly_open(base.region) {
        return None;
    } else if let Some(Local { first, origin }) = base.as_local() {
        (is_last && base.ty().shape.lanes() > (index as usize).max(1)).then_some(())?;
        let ty = values.lower.types.get(base.ty())?.element;
        let component = Operand::local(ty, Local { first: first.plus(index as usize), origin });
        return values.define_plainly_in(values.frame.region, id, component);
    }
    let SharedPointer { number, offset } = base.as_pointer()?;
    let pointer = values.shared_pointer(number)?;
    let (mut ty, mut distance) = values.lower.step_plainly(pointer, base.ty(), index)?;
    if !is_last {
        let [.., index] = instruction.exactly::<6>()?;
        let (component, further) = values.lower.step_plainly(pointer, ty, constant_index(values, index)?)?;
        (ty, distance) = (component, distance.wrapping_add(further));
    }
    values.define_plainly(id, Operand::pointer(ty, SharedPointer { number, offset: offset.wrapping_add(distance) }))
}

#[cfg_attr(not(small), inline(always))]
fn constant_index(values: &Values, id: u32) -> Option<u32> {
    match *values.ids.near(id)? {
        Entry::Constant(Constant { bits, ty: TypeId { shape: Type::I32, .. } }) => Some(bits as u32),
        _ => None,
    }
}

#[cfg_attr(not(small), inline(always))]
pub(super) fn vector_type(values: &Values, id: u32) -> Option<TypeId> {
    match *values.ids.near(id)? {
        Entry::Type(ty) if ty.is_vector() => Some(ty),
        _ => None,
    }
}

/// A vector's component.
#[cfg_attr(not(small), inline(always))]
pub(in crate::spirv::read) fn extract(values: &mut Values, instruction: Instruction) -> Option<()> {
    let [_, ty, id, whole, index] = instruction.exactly()?;
    let (ty, whole) = (vector_type(values, ty)?, values.plain_operand(whole, Kind::Value)?.rvalue());
    (ty.shape == whole.ty.shape.scalar() && (index as usize) < whole.ty.shape.lanes()).then_some(())?;
    values.define_plainly(id, Operand::value(Rvalue { ty, contents: whole.contents.wrapping_shr(16 * index) }))
}
