//! The source's types, with their sizes under each way of laying them out.
//!
//! Types are not shared: each call makes a new one. So a struct or an array carries its own explicit layout, and a front
//! end that uses one struct under two layouts declares it twice.

use core::ops::Index;

use bitflags::bitflags;

use crate::arena::{List, Scratch};
use crate::error::{Error, Result};
use crate::ir::{Dim, LOCATION_BYTES, Type, VariableFlags};

const MAX_TYPES: u32 = u16::MAX as u32;
/// SPIR-V's own limit.
const MAX_TYPE_DEPTH: u8 = 255;

/// A type, with what most operations need to know of it.
#[derive(Clone, Copy, Default)]
pub(crate) struct TypeId {
    pub index: u16,
    /// A scalar or vector's IR type. Otherwise void.
    pub shape: Type,
}

impl TypeId {
    /// Here and below, a scalar counts as a vector.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn is_vector(self) -> bool {
        self.shape != Type::VOID
    }

    /// Whether values of the two are interchangeable. Signs do not matter.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn matches(self, other: TypeId) -> bool {
        if self.is_vector() { self.shape == other.shape } else { self.index == other.index }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Class {
    #[default]
    Void,
    Scalar,
    /// A physical pointer, which is an i64.
    Address,
    Vector,
    Matrix,
    Array,
    Struct,
    Image,
    SampledImage,
    Sampler,
    AccelerationStructure,
    RayQuery,
}

impl Class {
    /// Whether its parts all have one type, so that an index into it need not be constant.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn has_elements(self) -> bool {
        matches!(self, Class::Vector | Class::Matrix | Class::Array)
    }
}

bitflags! {
    /// An array has those of its element. A struct has the first three if any member has.
    #[derive(Clone, Copy, Default)]
    pub(crate) struct TypeFlags: u8 {
        /// It has 64-bit scalars.
        const WIDE = 1 << 0;
        /// It ends in an array that has no length.
        const UNSIZED = 1 << 1;
        /// It is not data, but an image or the like.
        const OPAQUE = 1 << 2;
        const SIGNED = 1 << 3;
        /// A matrix, or arrays of them.
        const MATRICES = 1 << 4;
        /// A struct that is a storage block, even if it is declared as a uniform.
        const BUFFER_BLOCK = 1 << 5;
        /// A struct that is an interface block.
        const BLOCK = 1 << 6;
    }
}

/// A name in the source, as the front end's [`Names`](super::interface::Names) numbers them. The default is no name.
#[derive(Clone, Copy, Default)]
pub(crate) struct Name(pub u32);

bitflags! {
    /// Which qualifiers are given, where zero is a value like any other.
    #[derive(Clone, Copy, Default)]
    pub(crate) struct Given: u8 {
        const LOCATION = 1 << 0;
        const OFFSET = 1 << 1;
        const ROW_MAJOR = 1 << 2;
        const XFB_BUFFER = 1 << 3;
        const STREAM = 1 << 4;
    }
}

/// All that the source says of a variable or a member, beside its type. Qualifiers that never meet share a field.
#[derive(Clone, Copy, Default)]
pub(crate) struct Qualifiers {
    pub name: Name,
    pub flags: VariableFlags,
    /// Also a built-in, or an input attachment's index.
    pub location: u32,
    /// In a block, or in a transform feedback buffer.
    pub offset: u32,
    /// Of a matrix's columns or rows.
    pub stride: u32,
    /// Also a transform feedback buffer.
    pub set: u32,
    /// Also that buffer's stride.
    pub binding: u32,
    pub given: Given,
    pub component: u8,
    pub index: u8,
    pub stream: u8,
}

/// What an image's type says, beside its texel.
#[derive(Clone, Copy)]
pub(crate) struct ImageType {
    pub dim: Dim,
    pub is_depth: bool,
    pub is_arrayed: bool,
    pub is_multisampled: bool,
    /// It is read without a sampler.
    pub is_storage: bool,
    /// As [`Declaration::format`](crate::ir::Declaration::format).
    pub format: u8,
}

/// Sizes saturate, and are checked when a variable or a value of the type appears.
#[derive(Clone, Copy, Default)]
pub(crate) struct TypeInfo {
    pub class: Class,
    pub flags: TypeFlags,
    depth: u8,
    /// The size of its largest scalar.
    pub alignment: u8,
    /// A component, column or element; an image's texel; what an address points to.
    pub element: TypeId,
    /// Components, columns, elements or members. It is 0 for an array that runs to the end of its buffer, and 1 for an
    /// address whose `element` is known.
    pub count: u32,
    pub scalars: u32,
    /// The size with each scalar aligned to its own.
    pub bytes: u32,
    /// How many locations it takes as an input or output.
    pub locations: u32,
    /// The explicit stride of an array or an address; for a struct, its first member among all members; for an image,
    /// its number among all images.
    detail: u32,
    /// A struct's.
    pub name: Name,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Member {
    pub ty: TypeId,
    /// The scalars, bytes and locations before it, counted as its struct's are.
    pub scalars: u32,
    pub bytes: u32,
    pub locations: u32,
    pub qualifiers: Qualifiers,
}

impl TypeInfo {
    fn scalar(class: Class, shape: Type, is_signed: bool) -> TypeInfo {
        let bytes = in_memory(shape).bytes();
        let mut flags = if bytes == 8 { TypeFlags::WIDE } else { TypeFlags::empty() };
        flags.set(TypeFlags::SIGNED, is_signed);
        TypeInfo { class, flags, alignment: bytes as u8, scalars: 1, bytes, locations: 1, ..TypeInfo::default() }
    }

    fn opaque(class: Class) -> TypeInfo {
        TypeInfo { class, flags: TypeFlags::OPAQUE, ..TypeInfo::default() }
    }

    /// Whether its values are runs of scalars.
    pub(crate) fn is_data(&self) -> bool {
        self.class != Class::Void && !self.flags.intersects(TypeFlags::OPAQUE | TypeFlags::UNSIZED)
    }

    /// The explicit stride of an array or an address.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn stride(&self) -> u32 {
        self.detail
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

/// A struct whose members are being added. No other may be begun meanwhile.
pub(crate) struct OpenStruct(TypeInfo);

/// The arrays round a type, as in `T a[2][3]`.
#[derive(Clone, Copy)]
pub(crate) struct Arrays {
    pub innermost: TypeId,
    /// How deep they go, and how many of the innermost type they hold in all.
    pub levels: u8,
    pub count: u32,
}

pub(crate) struct Types<'s> {
    infos: List<'s, TypeInfo>,
    members: List<'s, Member>,
    images: List<'s, Option<ImageType>>,
}

impl Index<TypeId> for Types<'_> {
    type Output = TypeInfo;

    #[cfg_attr(not(small), inline(always))]
    fn index(&self, ty: TypeId) -> &TypeInfo {
        &self.infos[ty.index]
    }
}

/// Making types.
impl<'s> Types<'s> {
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn new(scratch: Scratch<'s>) -> Result<Self> {
        Ok(Self { infos: scratch.list(16)?, members: scratch.list(8)?, images: scratch.list(2)? })
    }

    #[cfg_attr(not(small), inline(always))]
    fn add(&mut self, shape: Type, info: TypeInfo) -> Result<TypeId> {
        let index = self.infos.len();
        if index >= MAX_TYPES as usize {
            return Err(Error::limit(MAX_TYPES, "types"));
        }
        self.infos.push(info).map(|()| TypeId { index: index as u16, shape })
    }

    pub(crate) fn void(&mut self) -> Result<TypeId> {
        self.add(Type::VOID, TypeInfo::default())
    }

    #[inline]
    pub(crate) fn scalar(&mut self, shape: Type, is_signed: bool) -> Result<TypeId> {
        self.add(shape, TypeInfo::scalar(Class::Scalar, shape, is_signed))
    }

    #[inline]
    pub(crate) fn vector(&mut self, component: TypeId, count: u32) -> Result<TypeId> {
        let TypeInfo { class, flags, alignment, bytes, .. } = self[component];
        if class != Class::Scalar || !(2..=4).contains(&count) {
            return Err(ILL_SHAPED);
        }
        let (class, bytes, locations) = (Class::Vector, bytes * count, (bytes * count).div_ceil(LOCATION_BYTES));
        let info = TypeInfo {
            class,
            flags,
            depth: 1,
            alignment,
            element: component,
            count,
            scalars: count,
            bytes,
            locations,
            ..TypeInfo::default()
        };
        self.add(component.shape.with_lanes(count as usize), info)
    }

    pub(crate) fn matrix(&mut self, column: TypeId, count: u32) -> Result<TypeId> {
        if self[column].class != Class::Vector || !column.shape.is_float() || !(2..=4).contains(&count) {
            return Err(ILL_SHAPED);
        }
        let info = self.repeated(Class::Matrix, column, count)?;
        self.add(Type::VOID, TypeInfo { flags: info.flags | TypeFlags::MATRICES, ..info })
    }

    /// With a `count` of 0 it runs to the end of its buffer. The `stride` counts only in a block.
    pub(crate) fn array(&mut self, element: TypeId, count: u32, stride: u32) -> Result<TypeId> {
        let mut info = self.repeated(Class::Array, element, count)?;
        info.flags |= if count == 0 { TypeFlags::UNSIZED } else { TypeFlags::empty() };
        self.add(Type::VOID, TypeInfo { detail: stride, ..info })
    }

    /// `count` of `element` in a row.
    fn repeated(&self, class: Class, element: TypeId, count: u32) -> Result<TypeInfo> {
        let part = self.nestable(element)?;
        let times = |one: u32| one.saturating_mul(count);
        let (scalars, bytes, locations) = (times(part.scalars), times(part.bytes), times(part.locations));
        let (depth, name) = (part.depth + 1, Name::default());
        Ok(TypeInfo { class, depth, element, count, scalars, bytes, locations, detail: 0, name, ..*part })
    }

    fn nestable(&self, ty: TypeId) -> Result<&TypeInfo> {
        match &self[ty] {
            part if part.depth == MAX_TYPE_DEPTH => {
                Err(Error::limit(MAX_TYPE_DEPTH.into(), "nested arrays and structs"))
            }
            part if part.class == Class::Void => Err(Error::invalid("a type has a part that is void")),
            part => Ok(part),
        }
    }

    /// Begins a struct of about so many `members`.
    pub(crate) fn begin_struct(&mut self, members: usize) -> Result<OpenStruct> {
        let info =
            TypeInfo { class: Class::Struct, detail: self.members.len() as u32, depth: 1, ..TypeInfo::default() };
        self.members.reserve(members).map(|()| OpenStruct(info))
    }

    #[inline]
    pub(crate) fn add_member(
        &mut self,
        OpenStruct(info): &mut OpenStruct,
        ty: TypeId,
        qualifiers: Qualifiers,
    ) -> Result<()> {
        let part = *self.nestable(ty)?;
        let TypeInfo { scalars, locations, .. } = *info;
        let bytes = align(info.bytes, part.alignment);
        self.members.push(Member { ty, scalars, bytes, locations, qualifiers })?;
        info.count += 1;
        info.scalars = scalars.saturating_add(part.scalars);
        info.bytes = bytes.saturating_add(part.bytes);
        info.locations = locations.saturating_add(part.locations);
        (info.depth, info.alignment) = (info.depth.max(part.depth + 1), info.alignment.max(part.alignment));
        info.flags |= part.flags & (TypeFlags::WIDE | TypeFlags::UNSIZED | TypeFlags::OPAQUE);
        Ok(())
    }

    /// The members so far, for qualifiers that come apart from them.
    pub(crate) fn members_mut(&mut self, OpenStruct(info): &OpenStruct) -> &mut [Member] {
        self.members.get_mut(info.detail as usize..).unwrap_or_default()
    }

    /// `flags` says what kind of block it is, if any.
    pub(crate) fn end_struct(&mut self, OpenStruct(info): OpenStruct, name: Name, flags: TypeFlags) -> Result<TypeId> {
        let bytes = align(info.bytes, info.alignment);
        self.add(Type::VOID, TypeInfo { bytes, name, flags: info.flags | flags, ..info })
    }

    /// `texel` is a 32-bit scalar or an i64.
    pub(crate) fn image(&mut self, texel: TypeId, image: ImageType) -> Result<TypeId> {
        let info = TypeInfo { element: texel, detail: self.images.len() as u32, ..TypeInfo::opaque(Class::Image) };
        self.images.push(Some(image))?;
        self.add(Type::VOID, info)
    }

    /// An image with a sampler of its own.
    pub(crate) fn sampled_image(&mut self, image: TypeId) -> Result<TypeId> {
        self.add(Type::VOID, TypeInfo { class: Class::SampledImage, ..self[image] })
    }

    /// A sampler, an acceleration structure or a ray query.
    pub(crate) fn opaque(&mut self, class: Class) -> Result<TypeId> {
        self.add(Type::VOID, TypeInfo::opaque(class))
    }

    /// A physical pointer. It may point to a struct that holds it, so `point_at` gives it its target later.
    pub(crate) fn address(&mut self, stride: u32) -> Result<TypeId> {
        self.add(Type::I64, TypeInfo { detail: stride, ..TypeInfo::scalar(Class::Address, Type::I64, false) })
    }

    pub(crate) fn point_at(&mut self, address: TypeId, pointee: TypeId) {
        let info = &mut self.infos[address.index];
        (info.element, info.count) = (pointee, 1);
    }
}

/// Looking into types.
impl Types<'_> {
    /// As indexing, for a quick way that leaves a bad id to the general way.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn get(&self, ty: TypeId) -> Option<&TypeInfo> {
        self.infos.get(usize::from(ty.index))
    }

    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn member(&self, of: &TypeInfo, index: u32) -> Result<&Member> {
        if index >= of.count || of.class != Class::Struct {
            return Err(Error::invalid("an index is past the end of a struct"));
        }
        Ok(&self.members[of.detail + index])
    }

    /// All the members of a struct.
    pub(super) fn members(&self, of: &TypeInfo) -> impl Iterator<Item = &Member> {
        self.members.tail(of.detail as usize).iter().take(of.count as usize)
    }

    /// Nothing unless it is an image, with or without a sampler.
    pub(super) fn image_type(&self, of: &TypeInfo) -> Option<ImageType> {
        if matches!(of.class, Class::Image | Class::SampledImage) { self.images[of.detail] } else { None }
    }

    /// The type of part `index` of a composite, and how many scalars come before it.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn part(&self, ty: TypeId, index: u32) -> Result<(TypeId, u32)> {
        match &self[ty] {
            info if !info.class.has_elements() && info.class != Class::Struct => Err(TOO_MANY_INDICES),
            info if index >= info.count => Err(PAST_THE_END),
            info if info.class == Class::Struct => self.member(info, index).map(|member| (member.ty, member.scalars)),
            info => Ok((info.element, index.wrapping_mul(self[info.element].scalars))),
        }
    }

    /// As `part`, for one index after another.
    pub(crate) fn nested_part(&self, ty: TypeId, mut indices: impl Iterator<Item = u32>) -> Result<(TypeId, u32)> {
        indices
            .try_fold((ty, 0), |(ty, start), index| self.part(ty, index).map(|(part, before)| (part, start + before)))
    }

    pub(crate) fn arrays(&self, ty: TypeId) -> Arrays {
        let mut arrays = Arrays { innermost: ty, levels: 0, count: 1 };
        while let info @ TypeInfo { class: Class::Array, .. } = &self[arrays.innermost] {
            let count = arrays.count.saturating_mul(info.count);
            arrays = Arrays { innermost: info.element, levels: arrays.levels + 1, count };
        }
        arrays
    }

    /// Whether it is a struct, or arrays of them.
    pub(super) fn holds_structs(&self, ty: TypeId) -> bool {
        !ty.is_vector() && self[self.arrays(ty).innermost].class == Class::Struct
    }

    /// The bytes of all the locations that it takes.
    pub(super) fn located_bytes(&self, ty: TypeId) -> u32 {
        self[ty].locations.saturating_mul(LOCATION_BYTES)
    }
}

const ILL_SHAPED: Error = Error::invalid("a vector has two to four scalars, and a matrix two to four float vectors");
pub(crate) const PAST_THE_END: Error = Error::invalid("an index is past the end of a composite");
pub(super) const TOO_MANY_INDICES: Error = Error::invalid("an index goes into a scalar, or into a struct at run time");
