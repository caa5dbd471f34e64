//! Instructions that only rearrange scalars. Those with constant indices add nothing to the IR.

use crate::bounded::Bounded;
use crate::error::{Error, Result};
use crate::ir::lanes::{first_lanes, unpacked};
use crate::ir::{Type, Value};
use crate::lower::types::PAST_THE_END;
use crate::lower::{Rvalue, TypeId, splat};
use crate::spirv::read::ids::{Kind, Operand};
use crate::spirv::read::values::{Values, WRONG_RESULT, wrong_type};
use crate::spirv::read::words::Instruction;

const WRONG_PARTS: Error = Error::invalid("the parts of a composite do not add up to its type");

#[inline(never)]
pub(in crate::spirv::read) fn extract(values: &mut Values, instruction: Instruction) -> Result<()> {
    let (result, whole) = (values.ids.ty(instruction.result_type())?, values.operand(instruction.operand(0))?);
    if whole.kind != Kind::Value {
        return extract_from_memory(values, instruction);
    }
    let whole = whole.rvalue();
    let part = if whole.ty.is_vector() {
        let index = instruction.operand(1) as usize;
        if index >= whole.ty.shape.lanes() || instruction.operands_from(1).len() != 1 {
            return Err(PAST_THE_END);
        } else if result.shape != whole.ty.shape.scalar() {
            return Err(WRONG_RESULT);
        }
        Rvalue::vector(result, splat(whole.components()[Bounded(index)]))
    } else {
        let (ty, before) = values.lower.types.nested_part(whole.ty, instruction.operands_from(1))?;
        values.lower.part(whole, before, ty)
    };
    values.define_value(instruction, part)
}

/// Loads just the part of a large value that is wanted.
#[cold]
fn extract_from_memory(values: &mut Values, instruction: Instruction) -> Result<()> {
    let (id, whole) = (instruction.operand(0), values.operand(instruction.operand(0))?);
    let mut source = values.source_of(whole).ok_or(wrong_type(id))?;
    let (ty, _) = values.lower.types.nested_part(whole.ty(), instruction.operands_from(1))?;
    instruction.operands_from(1).try_for_each(|index| values.lower.step(&mut source, index))?;
    if values.lower.suits_a_loop(&source) && source.ty.matches(ty) {
        return values.define_unloaded(instruction.result(), source);
    }
    let part = values.load_as(id, &source, ty)?;
    values.define_value(instruction, part)
}

pub(super) fn insert(values: &mut Values, instruction: Instruction) -> Result<()> {
    let ty = values.ids.ty(instruction.result_type())?;
    let whole = values.value_of(instruction.operand(1), ty)?;
    let (part_type, before) = values.lower.types.nested_part(ty, instruction.operands_from(2))?;
    let part = values.value_of(instruction.operand(0), part_type)?;
    let result = values.lower.with_part(Rvalue { ty, ..whole }, before, part)?;
    values.define_value(instruction, result)
}

#[inline(never)]
pub(in crate::spirv::read) fn construct(values: &mut Values, instruction: Instruction) -> Result<()> {
    instruction.require_words(3)?;
    let ty = values.ids.ty(instruction.result_type())?;
    if !ty.is_vector() {
        return construct_aggregate(values, instruction, ty);
    }
    let (mut components, mut filled) = (0, 0);
    for id in instruction.operands_from(0) {
        let part = values.value(id)?;
        if part.ty.shape.scalar() != ty.shape.scalar() {
            return Err(WRONG_PARTS);
        }
        components |= (part.contents & first_lanes(part.ty.shape.lanes())).wrapping_shl(16 * filled as u32);
        filled += part.ty.shape.lanes();
    }
    if filled == ty.shape.lanes() {
        values.define_vector(instruction, ty, unpacked(components))
    } else {
        Err(WRONG_PARTS)
    }
}

#[inline(never)]
fn construct_aggregate(values: &mut Values, instruction: Instruction, ty: TypeId) -> Result<()> {
    let aggregate = values.lower.blank_aggregate(ty)?;
    if instruction.operands_from(0).len() != values.lower.types[ty].count as usize {
        return Err(WRONG_PARTS);
    }
    fill(values, aggregate, instruction.operands_from(0))?;
    values.define_value(instruction, aggregate)
}

/// Gives the parts of a blank aggregate the values of `ids`.
#[cfg_attr(not(small), inline(always))]
pub(super) fn fill(values: &mut Values, aggregate: Rvalue, ids: impl Iterator<Item = u32>) -> Result<()> {
    for (index, id) in (0..).zip(ids) {
        let (part_type, before) = values.lower.types.part(aggregate.ty, index)?;
        let part = values.value_of(id, part_type)?;
        values.lower.set_part(aggregate, before, Rvalue { ty: part_type, ..part });
    }
    Ok(())
}

#[inline(never)]
pub(in crate::spirv::read) fn shuffle(values: &mut Values, instruction: Instruction) -> Result<()> {
    const UNDEFINED_COMPONENT: u32 = u32::MAX;
    instruction.require_words(5)?;
    let ((a_shape, a), (b_shape, b)) = (values.vector(instruction.operand(0))?, values.vector(instruction.operand(1))?);
    let ty = values.result(instruction, |shape| {
        shape.scalar() == a_shape.scalar()
            && shape.scalar() == b_shape.scalar()
            && shape.lanes() == instruction.operands_from(2).len()
    })?;
    let (mut components, mut both) = ([Value::NONE; 4], [a[0], a[1], a[2], a[3], b[0], b[1], b[2], b[3]]);
    if let Some(second) = both.get_mut(a_shape.lanes()..).and_then(<[Value]>::first_chunk_mut) {
        *second = b;
    }
    for (component, index) in components.iter_mut().zip(instruction.operands_from(2)) {
        *component = match index as usize {
            index if index < a_shape.lanes() + b_shape.lanes() => both[Bounded(index)],
            _ if index == UNDEFINED_COMPONENT => values.builder().constant(ty.shape.scalar(), 0),
            _ => return Err(PAST_THE_END),
        };
    }
    values.define_vector(instruction, ty, components)
}

pub(super) fn dynamic_extract(values: &mut Values, instruction: Instruction) -> Result<()> {
    let ((shape, vector), index) = (values.vector(instruction.operand(0))?, values.integer(instruction.operand(1))?);
    let chosen = values.lower.component_at(shape, vector, index);
    values.define_whole(instruction, shape.scalar(), chosen)
}

pub(super) fn dynamic_insert(values: &mut Values, instruction: Instruction) -> Result<()> {
    let ty = values.result(instruction, |_| true)?;
    let vector = values.components(instruction.operand(0), ty.shape)?;
    let (new, index) =
        (values.whole(instruction.operand(1), ty.shape.scalar())?, values.integer(instruction.operand(2))?);
    let result = values.lower.with_component_at(ty.shape, vector, index, new);
    values.define_vector(instruction, ty, result)
}

pub(super) fn select(values: &mut Values, instruction: Instruction) -> Result<()> {
    let ty = values.ids.ty(instruction.result_type())?;
    let (shape, mut conditions) = values.vector(instruction.operand(0))?;
    let (a, b) = (values.value_of(instruction.operand(1), ty)?, values.value_of(instruction.operand(2), ty)?);
    if shape == Type::BOOL {
        conditions = splat(conditions[0]);
    } else if shape != Type::BOOL.with_lanes(ty.shape.lanes()) {
        return Err(wrong_type(instruction.operand(0)));
    }
    let result = values.lower.select(conditions, Rvalue { ty, ..a }, b)?;
    values.define_value(instruction, result)
}

pub(super) fn copy(values: &mut Values, instruction: Instruction) -> Result<()> {
    let original = values.operand(instruction.operand(0))?;
    values.define_operand(instruction.result(), original)
}

pub(super) fn logical_copy(values: &mut Values, instruction: Instruction) -> Result<()> {
    let ty = values.ids.ty(instruction.result_type())?;
    if let Some(number) =
        values.operand(instruction.operand(0))?.as_unloaded().filter(|_| values.lower.is_worth_a_loop(ty))
    {
        return values.define(instruction.result(), Operand::unloaded(ty, number));
    }
    let original = values.value(instruction.operand(0))?;
    let result = values.lower.retype(original, ty)?.ok_or(wrong_type(instruction.operand(0)))?;
    values.define_value(instruction, result)
}

/// `OpConstantNull`, and `OpUndef`, which is as good as a variable that has not been written.
pub(in crate::spirv::read) fn zero(values: &mut Values, instruction: Instruction) -> Result<()> {
    let ty = values.ids.ty(instruction.result_type())?;
    if !values.lower.types[ty].is_data() {
        // An image, say. It may be declared, but nothing can be done with it.
        return values.define(instruction.result(), Operand::unbound(ty));
    }
    let zero = values.lower.zero(ty)?;
    values.define_value(instruction, zero)
}
