//! Private variables, access chains, loads and stores.

use spirv::MemoryAccess;

use crate::error::{Error, Result};
use crate::ir::{MemoryFlags, Space, Type};
use crate::lower::interface::declare_ray_query;
use crate::lower::places::Indexed;
use crate::lower::types::{Class, TypeFlags};
use crate::lower::{Pointer, Rvalue, TypeId};
use crate::spirv::read::ids::{Entry, Kind, Marks, Operand, SharedPointer, bad_id};
use crate::spirv::read::op;
use crate::spirv::read::values::{Index, Values, WRONG_RESULT, wrong_type};
use crate::spirv::read::words::Instruction;

/// The type of what an `OpVariable` holds.
#[cfg_attr(not(small), inline(always))]
pub(in crate::spirv::read) fn pointee(values: &mut Values, instruction: Instruction) -> Result<TypeId> {
    match values.ids.get(instruction.result_type())? {
        Entry::PointerType(pointee) | Entry::ReferenceType(pointee, _) => Ok(*pointee),
        _ => Err(bad_id("expected a pointer type, and found id", instruction.result_type())),
    }
}

/// A variable in the `Function` or `Private` storage class.
#[inline(never)]
pub(in crate::spirv::read) fn private_variable(values: &mut Values, instruction: Instruction) -> Result<()> {
    let (ty, origin) = (pointee(values, instruction)?, values.ids.slot(instruction.result())?);
    let (id, lower) = (instruction.result(), &mut values.lower);
    let mut pointer = if lower.types[ty].is_data() {
        let is_copied = values.retry.copies_large_values && lower.is_large(ty);
        lower.declare_private(ty, is_copied || values.ids.marks[origin].contains(Marks::INDEXED))?
    } else if lower.types[lower.types.arrays(ty).innermost].class == Class::RayQuery {
        declare_ray_query(lower, ty)?
    } else {
        return values.define(id, Operand::unbound(ty));
    };
    if !pointer.is_memory() {
        pointer.origin = origin;
        // glslang declares a copy of a table for each look-up, and as values each would cost its whole length.
        const MOST_SCALARS_BEFORE: u32 = 1 << 15;
        if values.lower.is_large(ty) && pointer.as_variables().is_some_and(|first| first.0 > MOST_SCALARS_BEFORE) {
            values.retry.ask_for_copies();
        }
    }
    values.define_pointer(id, pointer)?;
    instruction.operands_from(1).next().map_or(Ok(()), |initial| store_id(values, &pointer, initial))
}

#[inline(never)]
pub(in crate::spirv::read) fn access_chain(values: &mut Values, instruction: Instruction) -> Result<()> {
    let base = values.operand(instruction.operand(0))?;
    let (mut pointer, mut indices) = (values.as_pointer(instruction.operand(0), base)?, instruction.operands_from(1));
    if instruction.opcode() == op::PtrAccessChain {
        pointer = step_over(values, base.ty(), pointer, indices.next().unwrap_or(0))?;
    }
    // If only the type and the offset change, the result can share the pointer of its base.
    let (flags, mut shared) = (pointer.flags, base.as_pointer().filter(|_| pointer.stays_in_its_variable()));
    for id in indices {
        match values.index(id)? {
            Index::Constant(index) => values.lower.step(&mut pointer, index)?,
            Index::Dynamic(index) => {
                shared = None;
                if values.lower.step_at_run_time(&mut pointer, index)? == Indexed::NeedsMemory {
                    values.note_indexed(pointer.origin);
                }
            }
        }
    }
    let result = match shared {
        _ if pointer.address.is_some() => {
            let own_type = values.ids.ty(instruction.result_type())?;
            values.keep_pointer(pointer)?.with_type_index(own_type.index)
        }
        Some(shared) if pointer.is_plain_vector() && pointer.flags == flags => {
            Operand::pointer(pointer.ty, SharedPointer { offset: pointer.offset, ..shared })
        }
        _ => return values.define_pointer(instruction.result(), pointer),
    };
    values.define(instruction.result(), result)
}

/// Moves a pointer, whose own type is `ty`, by `count` of the things that it points to.
#[cold]
fn step_over(values: &mut Values, ty: TypeId, mut pointer: Pointer, count: u32) -> Result<Pointer> {
    if !pointer.address.is_some() {
        return Err(Error::unsupported("OpPtrAccessChain on a pointer that is not physical"));
    }
    let (count, stride) = (values.integer(count)?, values.lower.types[ty].stride());
    values.lower.step_over(&mut pointer, count, stride);
    Ok(pointer)
}

pub(super) fn array_length(values: &mut Values, instruction: Instruction) -> Result<()> {
    let mut array = values.pointer(instruction.operand(0))?;
    values.lower.step(&mut array, instruction.operand(1))?;
    if array.space != Space::Global || !array.variable.is_some() || values.lower.types[array.ty].class != Class::Array {
        return Err(wrong_type(instruction.operand(0)));
    }
    let length = values.lower.array_length(&array);
    values.define_whole(instruction, Type::I32, length)
}

/// A load of a vector that makes no [`Pointer`], or else any other.
#[inline(never)]
pub(in crate::spirv::read) fn load(values: &mut Values, instruction: Instruction) -> Result<()> {
    if let Some([_, ty, id, source]) = instruction.exactly()
        && let Some(source) = values.plain_operand(source, Kind::Pointer)
        && super::quick::vector_type(values, ty).is_some_and(|ty| ty.matches(source.ty()))
        && let Some(shared) = source.as_pointer()
        && let Some(components) = values.load_plainly(source.ty().shape, shared)
    {
        return values.define(id, Operand::value(Rvalue::vector(source.ty(), components)));
    }
    other_load(values, instruction)
}

#[inline(never)]
pub(super) fn other_load(values: &mut Values, instruction: Instruction) -> Result<()> {
    let source = values.operand(instruction.operand(0))?;
    if source.kind == Kind::Pointer && values.lower.types[source.ty()].flags.contains(TypeFlags::OPAQUE) {
        return values.define(instruction.result(), source);
    } else if let Some(local) = source.as_local().filter(|_| source.ty().is_vector()) {
        let components = values.lower.flow.read_lanes(local.first, source.ty().shape);
        return values.define_vector(instruction, source.ty(), components);
    }
    let mut pointer = values.as_pointer(instruction.operand(0), source)?;
    if !values.ids.ty(instruction.result_type())?.matches(pointer.ty) {
        return Err(WRONG_RESULT);
    }
    apply_memory_operands(values, &mut pointer, instruction, 4, READS)?;
    if values.lower.suits_a_loop(&pointer) {
        return values.define_unloaded(instruction.result(), pointer);
    }
    let value = values.lower.load(&pointer)?;
    values.define_value(instruction, value)
}

/// A store of a vector that makes no [`Pointer`], or else any other.
#[inline(never)]
pub(in crate::spirv::read) fn store(values: &mut Values, instruction: Instruction) -> Result<()> {
    if instruction.len() != 3 {
        return other_store(values, instruction);
    }
    let target = values.operand(instruction.word(1))?;
    let ty = target.ty();
    if ty.is_vector() && matches!(target.kind, Kind::Local | Kind::Pointer) {
        let components = values.components(instruction.word(2), ty.shape)?;
        if let Some(local) = target.as_local() {
            values.lower.flow.write_lanes(local.first, ty.shape, components);
            return Ok(());
        } else if let Some(shared) = target.as_pointer()
            && values.store_plainly(shared, Rvalue::vector(ty, components)).is_some()
        {
            return Ok(());
        }
    }
    other_store(values, instruction)
}

#[inline(never)]
pub(super) fn other_store(values: &mut Values, instruction: Instruction) -> Result<()> {
    let (target_id, value_id) = (instruction.word(1), instruction.word(2));
    let target = values.operand(target_id)?;
    if target.kind == Kind::Unbound {
        let resource = values.operand(value_id)?;
        return values.define(target_id, resource);
    }
    let mut pointer = values.as_pointer(target_id, target)?;
    if pointer.space == Space::Opaque {
        return Err(Error::unsupported("a second OpStore to a variable that holds an image or a sampler"));
    }
    apply_memory_operands(values, &mut pointer, instruction, 3, WRITES)?;
    store_id(values, &pointer, value_id)
}

/// Stores the value that `id` stands for.
#[inline]
pub(in crate::spirv::read) fn store_id(values: &mut Values, pointer: &Pointer, id: u32) -> Result<()> {
    if values.lower.is_worth_a_loop(pointer.ty) {
        return values.store_large(pointer, id);
    }
    let value = values.value_of(id, pointer.ty)?;
    values.store(pointer, value)
}

pub(super) fn copy(values: &mut Values, instruction: Instruction) -> Result<()> {
    let (mut target, mut source) = (values.pointer(instruction.word(1))?, values.pointer(instruction.word(2))?);
    if !target.ty.matches(source.ty) {
        return Err(wrong_type(instruction.word(2)));
    }
    let next = apply_memory_operands(values, &mut target, instruction, 3, WRITES)?;
    apply_memory_operands(
        values,
        &mut source,
        instruction,
        if next < instruction.words.len() { next } else { 3 },
        READS,
    )?;
    if values.lower.suits_a_loop(&target) && values.lower.suits_a_loop(&source) {
        return values.lower.copy_large(&target, &source);
    }
    let value = values.lower.load(&source)?;
    values.store_any(&target, value)
}

/// The operand whose scope is that of a load, and of a store.
const READS: MemoryAccess = MemoryAccess::MAKE_POINTER_VISIBLE;
const WRITES: MemoryAccess = MemoryAccess::MAKE_POINTER_AVAILABLE;

/// Takes in the memory operands that start at word `index`, and gives the word after them.
#[cfg_attr(not(small), inline(always))]
fn apply_memory_operands(
    values: &mut Values,
    pointer: &mut Pointer,
    instruction: Instruction,
    index: usize,
    direction: MemoryAccess,
) -> Result<usize> {
    match instruction.word(index) {
        0 => Ok(index + 1),
        _ => apply_some_operands(values, pointer, instruction, index, direction),
    }
}

#[cold]
fn apply_some_operands(
    values: &mut Values,
    pointer: &mut Pointer,
    instruction: Instruction,
    mut index: usize,
    direction: MemoryAccess,
) -> Result<usize> {
    let mask = MemoryAccess::from_bits_retain(instruction.word(index));
    let mut operand_of = |bit| {
        index += usize::from(mask.contains(bit));
        mask.contains(bit).then_some(instruction.word(index))
    };
    let [alignment, available, visible] = [MemoryAccess::ALIGNED, WRITES, READS].map(&mut operand_of);
    alignment.into_iter().for_each(|bytes| pointer.assume_aligned(bytes));
    if mask.contains(MemoryAccess::VOLATILE) && pointer.space != Space::Private {
        pointer.flags |= MemoryFlags::VOLATILE;
    }
    if mask.contains(MemoryAccess::NONTEMPORAL) {
        pointer.flags |= MemoryFlags::NONTEMPORAL;
    }
    if mask.contains(MemoryAccess::NON_PRIVATE_POINTER)
        && pointer.space != Space::Private
        && !pointer.space.is_read_only()
    {
        pointer.flags |=
            super::synchronisation::coherence(values, if direction == READS { visible } else { available })?;
    }
    Ok(index + 1)
}
