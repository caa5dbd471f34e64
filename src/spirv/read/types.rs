//! Types, with their sizes under each way of laying them out.

use bitflags::bitflags;
use spirv::StorageClass;

use super::decorations::{Decorations, Has};
use super::ids::{Entry, Kind, Marks, Sort, bad_id};
use super::limits::{MAX_TYPE_DEPTH, MAX_TYPES};
use super::words::Instruction;
use super::{Reader, op};
use crate::error::{Error, Result};
use crate::ir::Type;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd)]
pub(super) enum Class {
    #[default]
    Void,
    Scalar,
    /// A physical pointer, which is an i64. `count` is the id of what it points to.
    Address,
    Vector,
    Matrix,
    /// `count` is 0 if it runs to the end of its buffer.
    Array,
    Struct,
    /// From here on, types are opaque. `count` is the place of an image's `OpTypeImage`.
    Image,
    SampledImage,
    Sampler,
    AccelerationStructure,
    RayQuery,
}

bitflags! {
    /// An array or a struct has those of its parts, up to `OPAQUE`.
    #[derive(Clone, Copy, Default)]
    pub(super) struct TypeFlags: u8 {
        /// It has 64-bit scalars.
        const WIDE = 1 << 0;
        /// It ends in an array that has no length.
        const UNSIZED = 1 << 1;
        const OPAQUE = 1 << 2;
        const SIGNED = 1 << 3;
        /// A matrix, or arrays of them.
        const MATRICES = 1 << 4;
        const BUFFER_BLOCK = 1 << 5;
        const BLOCK = 1 << 6;
    }
}

/// Sizes saturate, and are checked when a variable or a value of the type appears.
#[derive(Clone, Copy, Default)]
pub(super) struct TypeInfo {
    pub class: Class,
    pub flags: TypeFlags,
    depth: u8,
    /// The size of its largest scalar.
    pub alignment: u8,
    /// A lane, column or element.
    pub element: Sort,
    /// Lanes, columns, elements or members.
    pub count: u32,
    pub scalars: u32,
    /// The size with each scalar aligned to its own.
    pub bytes: u32,
    /// How many locations it takes as an input or output.
    pub locations: u32,
    /// The `ArrayStride`; for a struct, its first member among all members.
    pub stride: u32,
    /// The place of a struct's name.
    pub name: u32,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Member {
    pub sort: Sort,
    /// The scalars, bytes and locations before it, counted as its struct's are.
    pub scalars: u32,
    pub bytes: u32,
    pub locations: u32,
    pub decorations: Decorations,
}

impl TypeInfo {
    fn scalar(class: Class, shape: Type, is_signed: bool) -> TypeInfo {
        let bytes = in_memory(shape).bytes();
        let mut flags = if bytes == 8 { TypeFlags::WIDE } else { TypeFlags::empty() };
        flags.set(TypeFlags::SIGNED, is_signed);
        TypeInfo { class, flags, alignment: bytes as u8, scalars: 1, bytes, locations: 1, ..TypeInfo::default() }
    }

    fn opaque(class: Class, count: u32) -> TypeInfo {
        TypeInfo { class, flags: TypeFlags::OPAQUE, count, ..TypeInfo::default() }
    }

    /// Whether its values are runs of scalars.
    pub(super) fn is_data(&self) -> bool {
        self.class != Class::Void && !self.flags.intersects(TypeFlags::OPAQUE | TypeFlags::UNSIZED)
    }
}

/// The type that memory holds a value as.
#[cfg_attr(not(small), inline(always))]
pub(super) fn in_memory(shape: Type) -> Type {
    if shape.scalar() == Type::BOOL { Type::I32.with_lanes(shape.lanes()) } else { shape }
}

fn align(bytes: u32, alignment: u8) -> u32 {
    let spare = u32::from(alignment.max(1)) - 1;
    bytes.saturating_add(spare) & !spare
}

impl Reader<'_, '_> {
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn sort(&mut self, id: u32) -> Result<Sort> {
        self.ids.expect(id, Kind::Type, "expected the type of a value, and found id").map(|entry| entry.sort())
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn info(&self, sort: Sort) -> &TypeInfo {
        &self.types[sort.index]
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn member(&self, of: &TypeInfo, index: u32) -> Result<&Member> {
        if index >= of.count || of.class != Class::Struct {
            return Err(Error::invalid("an index is past the end of a struct"));
        }
        Ok(&self.members[of.stride + index])
    }

    #[inline(never)]
    pub(super) fn read_type(&mut self, instruction: Instruction) -> Result<()> {
        let bad_width = Error::invalid("a scalar type has a width that shaders do not have");
        let shape = match instruction.opcode() {
            op::TypeBool => Type::BOOL,
            op::TypeInt => Type::int(instruction.word(2)).ok_or(bad_width)?,
            op::TypeFloat if instruction.len() > 3 => return Err(Error::unsupported("OpTypeFloat with an encoding")),
            op::TypeFloat => Type::float(instruction.word(2)).ok_or(bad_width)?,
            op::TypeVector => self.sort(instruction.word(2))?.shape.with_lanes(instruction.word(3) as usize),
            _ => Type::VOID,
        };
        let info = match instruction.opcode() {
            op::TypeVoid => TypeInfo::default(),
            op::TypeVector | op::TypeMatrix => self.vector_or_matrix(instruction)?,
            op::TypeArray | op::TypeRuntimeArray => self.array(instruction)?,
            op::TypeStruct => self.structure(instruction)?,
            op::TypeImage => TypeInfo::opaque(Class::Image, self.at),
            op::TypeSampler => TypeInfo::opaque(Class::Sampler, 0),
            op::TypeSampledImage => match self.sort(instruction.word(2)).map(|image| self.info(image))? {
                image if image.class == Class::Image => TypeInfo::opaque(Class::SampledImage, image.count),
                _ => return Err(bad_id("expected an image type, and found id", instruction.word(2))),
            },
            op::TypeRayQueryKHR => TypeInfo::opaque(Class::RayQuery, 0),
            op::TypeAccelerationStructureKHR => TypeInfo::opaque(Class::AccelerationStructure, 0),
            _ => TypeInfo::scalar(Class::Scalar, shape, instruction.word(3) != 0),
        };
        self.add_type(instruction.word(1), shape, info)
    }

    #[cfg_attr(not(small), inline(always))]
    fn add_type(&mut self, id: u32, shape: Type, info: TypeInfo) -> Result<()> {
        if self.types.len() >= MAX_TYPES as usize {
            return Err(Error::limit(MAX_TYPES, "types"));
        }
        self.ids.declare(id, Entry::new(Kind::Type, Sort { index: self.types.len() as u16, shape }, 0))?;
        self.types.push(info)
    }

    /// `count` of `element` in a row.
    fn repeated(&self, class: Class, element: Sort, count: u32) -> Result<TypeInfo> {
        let part = self.part(element)?;
        let [scalars, bytes, locations] =
            [part.scalars, part.bytes, part.locations].map(|one| one.saturating_mul(count));
        Ok(TypeInfo {
            class,
            depth: part.depth + 1,
            element,
            count,
            scalars,
            bytes,
            locations,
            stride: 0,
            name: 0,
            ..*part
        })
    }

    fn part(&self, sort: Sort) -> Result<&TypeInfo> {
        match self.info(sort) {
            part if part.depth == MAX_TYPE_DEPTH => {
                Err(Error::limit(MAX_TYPE_DEPTH.into(), "nested arrays and structs"))
            }
            part if part.class == Class::Void => Err(Error::invalid("a type has a part that is void")),
            part => Ok(part),
        }
    }

    fn vector_or_matrix(&mut self, instruction: Instruction) -> Result<TypeInfo> {
        let (element, count) = (self.sort(instruction.word(2))?, instruction.word(3));
        match (instruction.opcode(), self.info(element).class, count) {
            (op::TypeVector, Class::Scalar, 2..=4) => {
                let info = self.repeated(Class::Vector, element, count)?;
                Ok(TypeInfo { locations: info.bytes.div_ceil(16), ..info })
            }
            (op::TypeMatrix, Class::Vector, 2..=4) if element.shape.is_float() => {
                let info = self.repeated(Class::Matrix, element, count)?;
                Ok(TypeInfo { flags: info.flags | TypeFlags::MATRICES, ..info })
            }
            _ => Err(Error::invalid("a vector has two to four scalars, and a matrix two to four float vectors")),
        }
    }

    fn array(&mut self, instruction: Instruction) -> Result<TypeInfo> {
        let is_sized = instruction.opcode() == op::TypeArray;
        let element = self.sort(instruction.word(2))?;
        let count = if is_sized { self.literal(instruction.word(3))? } else { 0 };
        if is_sized && count == 0 {
            return Err(Error::invalid("an array has a length of zero"));
        }
        let mut info = self.repeated(Class::Array, element, count)?;
        info.stride = self.decorations_of(instruction.word(1))?.stride;
        info.flags |= if is_sized { TypeFlags::empty() } else { TypeFlags::UNSIZED };
        Ok(info)
    }

    fn structure(&mut self, instruction: Instruction) -> Result<TypeInfo> {
        let first = self.members.len();
        let mut info = TypeInfo { class: Class::Struct, stride: first as u32, depth: 1, ..TypeInfo::default() };
        self.members.reserve(instruction.tail(2).len())?;
        for id in instruction.words_from(2) {
            let sort = self.sort(id)?;
            let part = *self.part(sort)?;
            let TypeInfo { scalars, locations, .. } = info;
            let bytes = align(info.bytes, part.alignment);
            self.members.push(Member { sort, scalars, bytes, locations, decorations: Decorations::default() })?;
            info.count += 1;
            info.scalars = scalars.saturating_add(part.scalars);
            info.bytes = bytes.saturating_add(part.bytes);
            info.locations = locations.saturating_add(part.locations);
            (info.depth, info.alignment) = (info.depth.max(part.depth + 1), info.alignment.max(part.alignment));
            info.flags |= part.flags & (TypeFlags::WIDE | TypeFlags::UNSIZED | TypeFlags::OPAQUE);
        }
        let undefined = self.ids.expect(instruction.word(1), Kind::Unknown, "there is a second definition of id")?;
        let own = self.decorations(undefined, first)?;
        info.flags.set(TypeFlags::BUFFER_BLOCK, own.has.contains(Has::BUFFER_BLOCK));
        info.flags.set(TypeFlags::BLOCK, self.ids.marks(instruction.word(1))?.contains(Marks::BLOCK));
        Ok(TypeInfo { bytes: align(info.bytes, info.alignment), name: own.name, ..info })
    }

    /// `OpTypePointer` or `OpTypeForwardPointer`.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn read_pointer_type(&mut self, instruction: Instruction) -> Result<()> {
        if instruction.word(2) == StorageClass::PhysicalStorageBuffer as u32 {
            return self.read_address_type(instruction);
        }
        let pointee = self.sort(instruction.word(3))?;
        self.ids.declare(instruction.word(1), Entry::new(Kind::PointerType, pointee, 0))
    }

    #[cold]
    fn read_address_type(&mut self, instruction: Instruction) -> Result<()> {
        let id = instruction.word(1);
        if self.ids.get(id)?.kind == Kind::Unknown {
            let stride = self.decorations_of(id)?.stride;
            self.add_type(id, Type::I64, TypeInfo { stride, ..TypeInfo::scalar(Class::Address, Type::I64, false) })?;
        }
        let sort = self.sort(id)?;
        match &mut self.types[sort.index] {
            address if address.class == Class::Address && address.count == 0 => address.count = instruction.word(3),
            _ => return Err(super::ids::defined_twice(id)),
        }
        Ok(())
    }
}
