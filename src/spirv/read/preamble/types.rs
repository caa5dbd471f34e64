//! `OpType*`. Word 1 of each is its id.

use spirv::StorageClass;

use crate::error::{Error, Result};
use crate::ir::{Dim, Type};
use crate::lower::TypeId;
use crate::lower::types::{Class, ImageType, Qualifiers, TypeFlags};
use crate::spirv::read::decorations::{Decorations, Notes};
use crate::spirv::read::ids::{Entry, Marks, bad_id, defined_twice};
use crate::spirv::read::op;
use crate::spirv::read::values::Values;
use crate::spirv::read::words::Instruction;

const BAD_WIDTH: Error = Error::invalid("a scalar type has a width that shaders do not have");

/// Void counts as one.
#[inline(never)]
pub(super) fn read_scalar(values: &mut Values, instruction: Instruction) -> Result<()> {
    let (opcode, width) = (instruction.opcode(), instruction.word(2));
    if cfg!(feature = "wide") && width != 32 && (opcode == op::TypeFloat || opcode == op::TypeInt) {
        values.lower.flow.builder.ir.facts.has_wide_or_narrow = true;
    }
    let types = &mut values.lower.types;
    let shape = if opcode == op::TypeFloat {
        if instruction.len() > 3 {
            return Err(Error::unsupported("OpTypeFloat with an encoding"));
        }
        if width == 32 { Type::F32 } else { Type::float(width).ok_or(BAD_WIDTH)? }
    } else if opcode == op::TypeInt {
        if width == 32 { Type::I32 } else { Type::int(width).ok_or(BAD_WIDTH)? }
    } else if opcode == op::TypeBool {
        Type::BOOL
    } else {
        return values.ids.declare(instruction.word(1), Entry::Type(types.void()?));
    };
    let ty = types.scalar(shape, opcode == op::TypeInt && instruction.word(3) != 0)?;
    values.ids.declare(instruction.word(1), Entry::Type(ty))
}

#[inline(never)]
pub(super) fn read_vector(values: &mut Values, instruction: Instruction) -> Result<()> {
    instruction.require_words(4)?;
    let ty = values.lower.types.vector(values.ids.ty(instruction.word(2))?, instruction.word(3))?;
    values.ids.declare(instruction.word(1), Entry::Type(ty))
}

/// A matrix, an array or an opaque type.
pub(super) fn read(values: &mut Values, notes: &Notes, instruction: Instruction) -> Result<()> {
    let (ids, types) = (&mut values.ids, &mut values.lower.types);
    let (first, second) = (instruction.word(2), instruction.word(3));
    let ty = match instruction.opcode() {
        op::TypeMatrix => types.matrix(ids.ty(first)?, second),
        op::TypeArray | op::TypeRuntimeArray => array(values, notes, instruction),
        op::TypeImage => image(values, instruction),
        op::TypeSampledImage => match ids.ty(first)? {
            image if types[image].class == Class::Image => types.sampled_image(image),
            _ => Err(bad_id("expected an image type, and found id", first)),
        },
        op::TypeSampler => types.opaque(Class::Sampler),
        op::TypeRayQueryKHR => types.opaque(Class::RayQuery),
        _ => types.opaque(Class::AccelerationStructure),
    }?;
    values.ids.declare(instruction.word(1), Entry::Type(ty))
}

fn array(values: &mut Values, notes: &Notes, instruction: Instruction) -> Result<TypeId> {
    let is_sized = instruction.opcode() == op::TypeArray;
    let element = values.ids.ty(instruction.word(2))?;
    let count = if is_sized { values.literal(instruction.word(3))? } else { 0 };
    if is_sized && count == 0 {
        return Err(match values.retry.needed_constant {
            Some(_) => {
                Error::unsupported("an array whose length is zero until a specialisation constant has its value")
            }
            None => Error::invalid("an array has a length of zero"),
        });
    }
    let stride = notes.of(&mut values.ids, instruction.word(1))?.qualifiers.stride;
    values.lower.types.array(element, count, stride)
}

#[inline(never)]
pub(super) fn read_struct(values: &mut Values, notes: &Notes, instruction: Instruction) -> Result<()> {
    let (ids, types, id) = (&mut values.ids, &mut values.lower.types, instruction.word(1));
    let mut open = types.begin_struct(instruction.tail(2).len())?;
    for member in instruction.words_from(2) {
        types.add_member(&mut open, ids.ty(member)?, Qualifiers::default())?;
    }
    let (mut own, mut flags) = (Decorations::default(), TypeFlags::empty());
    notes.gather(ids.undefined(id)?, &mut own, types.members_mut(&open))?;
    flags.set(TypeFlags::BUFFER_BLOCK, own.is_buffer_block);
    flags.set(TypeFlags::BLOCK, ids.marks(id)?.contains(Marks::BLOCK));
    ids.declare(id, Entry::Type(types.end_struct(open, own.qualifiers.name, flags)?))
}

fn image(values: &mut Values, instruction: Instruction) -> Result<TypeId> {
    const WITHOUT_SAMPLER: u32 = 2;
    instruction.require_words(9)?;
    let [_, _, texel, dim, depth, arrayed, multisampled, sampled, format] = instruction.first().unwrap_or_default();
    let texel = values.ids.ty(texel)?;
    let (Type::F32 | Type::I32 | Type::I64, Some(&dim)) = (texel.shape, Dim::ALL.get(dim as usize)) else {
        return Err(Error::unsupported("OpTypeImage with a texel of doubles or of less than 32 bits, or of tile data"));
    };
    let image = ImageType {
        dim,
        is_depth: depth == 1,
        is_arrayed: arrayed != 0,
        is_multisampled: multisampled != 0,
        is_storage: sampled == WITHOUT_SAMPLER,
        format: format as u8,
    };
    values.lower.types.image(texel, image)
}

/// `OpTypePointer` or `OpTypeForwardPointer`.
#[cfg_attr(not(small), inline(always))]
pub(super) fn read_pointer(values: &mut Values, notes: &Notes, instruction: Instruction) -> Result<()> {
    instruction.require_words(3)?;
    if instruction.word(2) == StorageClass::PhysicalStorageBuffer as u32 {
        return read_address(values, notes, instruction);
    }
    let pointee = values.ids.ty(instruction.word(3))?;
    let may_vary = |class| class == StorageClass::StorageBuffer as u32 || class == StorageClass::Workgroup as u32;
    if crate::subset::READS_EVERYTHING && values.references.are_allowed && may_vary(instruction.word(2)) {
        let stride = notes.of(&mut values.ids, instruction.word(1))?.qualifiers.stride;
        let own = values.add_reference_type(pointee, stride)?;
        return values.ids.declare(instruction.word(1), Entry::ReferenceType(pointee, own));
    }
    values.ids.declare(instruction.word(1), Entry::PointerType(pointee))
}

#[cold]
fn read_address(values: &mut Values, notes: &Notes, instruction: Instruction) -> Result<()> {
    values.lower.flow.builder.ir.facts.has_wide_or_narrow |= cfg!(feature = "wide");
    let (ids, types, id) = (&mut values.ids, &mut values.lower.types, instruction.word(1));
    if ids.get(id)?.as_undefined().is_some() {
        let stride = notes.of(ids, id)?.qualifiers.stride;
        ids.declare(id, Entry::Type(types.address(stride)?))?;
    }
    let address = ids.ty(id)?;
    if types[address].class != Class::Address || types[address].count != 0 {
        return Err(defined_twice(id));
    } else if instruction.opcode() == op::TypePointer {
        types.point_at(address, ids.ty(instruction.word(3))?);
    }
    Ok(())
}
