//! GLSL's types.
//!
//! A number, vector, matrix, sampler or image is spelt out in the bits of its [`Ty`]. Arrays and structs are entries of a
//! table. Each array specifier makes an entry of its own, so that an array with no length can grow with its uses.

use core::fmt::{self, Write};

use bitflags::bitflags;

use super::diagnostic::write_escaped;
use super::dialect::Feature;
use super::hash_index::{HashIndex, mix};
use super::qualifiers::LayoutId;
use super::spelling::hash_bytes;
use super::symbols::{Symbol, Symbols};
use crate::arena::{List, Scratch};
use crate::bounded::Bounded;
use crate::error::{Error, Result};
use crate::ir::{Dim, Type, VariableFlags};

const MAX_COMPOSITES: u32 = (u16::MAX - Ty::FIRST_COMPOSITE) as u32;
const MAX_DEPTH: u8 = 254;

/// The type of a component. Implicit conversions go only down this list.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd)]
pub(super) enum Base {
    Bool,
    Int,
    Uint,
    Int64,
    Uint64,
    Float,
    Double,
}

impl Base {
    pub(super) const ALL: [Base; 7] =
        [Base::Bool, Base::Int, Base::Uint, Base::Int64, Base::Uint64, Base::Float, Base::Double];

    pub(super) fn shape(self) -> Type {
        [Type::BOOL, Type::I32, Type::I32, Type::I64, Type::I64, Type::F32, Type::F64][self as usize]
    }

    pub(super) fn is_float(self) -> bool {
        self >= Base::Float
    }

    pub(super) fn is_integer(self) -> bool {
        self != Base::Bool && !self.is_float()
    }

    pub(super) fn is_signed(self) -> bool {
        matches!(self, Base::Int | Base::Int64)
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Ty(pub u16);

impl Ty {
    pub(super) const VOID: Ty = Ty(0);
    pub(super) const BOOL: Ty = Ty::vector(Base::Bool, 1);
    pub(super) const INT: Ty = Ty::vector(Base::Int, 1);
    pub(super) const UINT: Ty = Ty::vector(Base::Uint, 1);
    pub(super) const FLOAT: Ty = Ty::vector(Base::Float, 1);
    /// Each kind of type has a run of numbers.
    const FIRST_NUMERIC: u16 = 0x80;
    pub(super) const NUMERIC_TYPES: usize = 0x80;
    const FIRST_OPAQUE: u16 = 0x800;
    const FIRST_COMPOSITE: u16 = 0x1000;

    /// A vector has one column, and a scalar one row too.
    pub(super) const fn matrix(base: Base, columns: usize, rows: usize) -> Ty {
        Ty(Ty::FIRST_NUMERIC
            | (base as u16) << 4
            | (columns.wrapping_sub(1) as u16 & 3) << 2
            | rows.wrapping_sub(1) as u16 & 3)
    }

    pub(super) const fn vector(base: Base, rows: usize) -> Ty {
        Ty::matrix(base, 1, rows)
    }

    /// Bools count. What follows, down to `with_base`, is for such types.
    pub(super) fn is_numeric(self) -> bool {
        self.0 & !0x7F == Ty::FIRST_NUMERIC
    }

    #[cfg_attr(small, inline(never))]
    pub(super) fn base(self) -> Base {
        Base::ALL[usize::from(self.0 >> 4 & 7).min(Base::ALL.len() - 1)]
    }

    pub(super) fn columns(self) -> usize {
        usize::from(self.0 >> 2 & 3) + 1
    }

    pub(super) fn rows(self) -> usize {
        usize::from(self.0 & 3) + 1
    }

    pub(super) fn components(self) -> usize {
        self.columns() * self.rows()
    }

    pub(super) fn with_base(self, base: Base) -> Ty {
        Ty(self.0 & !0x70 | (base as u16) << 4)
    }

    pub(super) fn is_scalar(self) -> bool {
        self.0 & !0x70 == Ty::FIRST_NUMERIC
    }

    /// A scalar counts.
    pub(super) fn is_vector(self) -> bool {
        self.0 & !0x73 == Ty::FIRST_NUMERIC
    }

    pub(super) fn is_matrix(self) -> bool {
        self.is_numeric() && !self.is_vector()
    }

    /// A column of a matrix, or a component of a vector.
    pub(super) fn part(self) -> Ty {
        Ty::vector(self.base(), if self.is_matrix() { self.rows() } else { 1 })
    }

    #[inline]
    pub(super) fn opaque(self) -> Option<Opaque> {
        use OpaqueClass::*;
        let field = |shift: u16, mask: u16| usize::from(self.0 >> shift & mask);
        (self.0 & !0x7FF == Ty::FIRST_OPAQUE).then(|| Opaque {
            class: [Combined, Texture, Image, Sampler, Counter][field(8, 7).min(4)],
            texel: [Base::Float, Base::Int, Base::Uint][field(6, 3).min(2)],
            dim: Dim::from_byte(field(3, 7) as u8),
            is_arrayed: field(2, 1) != 0,
            is_multisampled: field(1, 1) != 0,
            is_shadow: field(0, 1) != 0,
        })
    }

    /// Its place in the table, which is past the end for any other type.
    pub(super) fn composite_index(self) -> usize {
        usize::from(self.0).wrapping_sub(Ty::FIRST_COMPOSITE.into())
    }

    pub(super) fn of_composite(index: usize) -> Ty {
        Ty(Ty::FIRST_COMPOSITE.wrapping_add(index as u16))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum OpaqueClass {
    /// A texture with its sampler.
    Combined,
    Texture,
    /// Also a subpass's input.
    Image,
    Sampler,
    Counter,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Opaque {
    pub class: OpaqueClass,
    pub texel: Base,
    pub dim: Dim,
    pub is_arrayed: bool,
    pub is_multisampled: bool,
    pub is_shadow: bool,
}

/// Takes `prefix` off `text`, if it is there.
pub(super) fn eat(text: &mut &[u8], prefix: &str) -> bool {
    text.strip_prefix(prefix.as_bytes()).map(|rest| *text = rest).is_some()
}

const DIMS: [(&str, Dim); 6] = [
    ("2DRect", Dim::Rect),
    ("2D", Dim::D2),
    ("Cube", Dim::Cube),
    ("3D", Dim::D3),
    ("1D", Dim::D1),
    ("Buffer", Dim::Buffer),
];

pub(super) fn eat_dim(text: &mut &[u8]) -> Option<Dim> {
    DIMS.iter().find(|(name, _)| eat(text, name)).map(|&(_, dim)| dim)
}

impl Opaque {
    pub(super) const fn plain(class: OpaqueClass, dim: Dim) -> Opaque {
        Opaque { class, texel: Base::Float, dim, is_arrayed: false, is_multisampled: false, is_shadow: false }
    }

    pub(super) const fn ty(self) -> Ty {
        let texel = if self.texel as u8 == Base::Float as u8 { 0 } else { self.texel as u16 };
        let flags = (self.is_arrayed as u16) << 2 | (self.is_multisampled as u16) << 1 | self.is_shadow as u16;
        Ty(Ty::FIRST_OPAQUE | (self.class as u16) << 8 | texel << 6 | (self.dim as u16) << 3 | flags)
    }

    pub(super) fn named(mut text: &[u8]) -> Option<Opaque> {
        use OpaqueClass::*;
        let text = &mut text;
        if *text == b"atomic_uint" {
            return Some(Opaque::plain(Counter, Dim::D1));
        } else if *text == b"sampler" || *text == b"samplerShadow" {
            return Some(Opaque::plain(Sampler, Dim::D1));
        }
        let is_signed = !text.starts_with(b"image") && eat(text, "i");
        let texel = if is_signed {
            Base::Int
        } else if eat(text, "u") {
            Base::Uint
        } else {
            Base::Float
        };
        let (class, dim) = match () {
            _ if eat(text, "sampler") => (Combined, eat_dim(text)?),
            _ if eat(text, "texture") => (Texture, eat_dim(text)?),
            _ if eat(text, "image") => (Image, eat_dim(text)?),
            _ => eat(text, "subpassInput").then_some((Image, Dim::Subpass))?,
        };
        let is_multisampled = matches!(dim, Dim::D2 | Dim::Subpass) && eat(text, "MS");
        let is_arrayed = matches!(dim, Dim::D1 | Dim::D2 | Dim::Cube) && eat(text, "Array");
        let can_compare =
            class != Texture && texel == Base::Float && !is_multisampled && !matches!(dim, Dim::D3 | Dim::Buffer);
        let is_shadow = can_compare && eat(text, "Shadow");
        text.is_empty().then_some(Opaque { class, texel, dim, is_arrayed, is_multisampled, is_shadow })
    }

    pub(super) fn is_vulkans(self) -> bool {
        matches!(self.class, OpaqueClass::Texture | OpaqueClass::Sampler) || self.dim == Dim::Subpass
    }

    /// The feature that brings it, and the one under which its name is otherwise reserved.
    pub(super) fn needs(self) -> (Feature, Feature) {
        use Feature::*;
        let is_integer = self.texel != Base::Float;
        match (self.class, self.dim) {
            _ if self.is_vulkans() => (Vulkan, Never),
            (OpaqueClass::Counter, _) => (Counters, Es300),
            (OpaqueClass::Image, _) if self.is_shadow => (Never, Glsl130),
            (OpaqueClass::Image, _) => {
                (Images, if self.is_multisampled || self.dim == Dim::Rect { Es300 } else { Glsl130 })
            }
            _ if self.is_multisampled => (if self.is_arrayed { MultisampleArrays } else { Multisample }, Es300),
            (_, Dim::Buffer) => (TextureBuffers, if is_integer { Es300 } else { Glsl130 }),
            (_, Dim::Cube) if self.is_arrayed => (CubeArrays, Never),
            _ if is_integer => (Integers, Never),
            _ if self.is_arrayed => (TextureArrays, Never),
            (_, Dim::D1 | Dim::Rect) => (Desktop, Always),
            (_, Dim::D3) => (Texture3D, Always),
            (_, Dim::Cube) if self.is_shadow => (Integers, Never),
            _ => (if self.is_shadow { ShadowSamplers } else { Always }, Always),
        }
    }

    /// The components of a coordinate, with the layer.
    pub(super) fn coordinates(self) -> usize {
        self.dim.coordinates() + usize::from(self.is_arrayed)
    }

    /// The type of its size.
    pub(super) fn size(self) -> Ty {
        Ty::vector(Base::Int, self.coordinates() - usize::from(self.dim == Dim::Cube))
    }

    fn write_name(self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dim = DIMS.iter().find(|(_, dim)| *dim == self.dim).map_or("", |(name, _)| name);
        let (class, dim) = match self.class {
            OpaqueClass::Counter => ("atomic_uint", ""),
            OpaqueClass::Sampler => ("sampler", ""),
            OpaqueClass::Combined => ("sampler", dim),
            OpaqueClass::Texture => ("texture", dim),
            OpaqueClass::Image => (if dim.is_empty() { "subpassInput" } else { "image" }, dim),
        };
        let parts = [
            (self.texel == Base::Int, "i"),
            (self.texel == Base::Uint, "u"),
            (true, class),
            (true, dim),
            (self.is_multisampled, "MS"),
            (self.is_arrayed, "Array"),
            (self.is_shadow, "Shadow"),
        ];
        parts.iter().filter(|(is_there, _)| *is_there).try_for_each(|(_, part)| f.write_str(part))
    }
}

bitflags! {
    /// What a type is or holds, at any depth.
    #[derive(Clone, Copy, Default)]
    pub(super) struct Contents: u16 {
        const DATA = 1 << 0;
        const BOOL = 1 << 1;
        const INTEGER = 1 << 2;
        const WIDE = 1 << 3;
        const MATRIX = 1 << 4;
        const OPAQUE = 1 << 5;
        const IMAGE = 1 << 6;
        const COUNTER = 1 << 7;
        const ARRAY = 1 << 8;
        const STRUCT = 1 << 9;
        const BLOCK = 1 << 10;
    }
}

/// How an array that was declared with no length gets one.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Sizing {
    /// From its largest constant index, or from a later declaration.
    #[default]
    ByUse,
    /// It ends a storage block, or is an array of resources that the driver sizes.
    AtRunTime,
    /// It has an element for each vertex, so a layout gives it.
    ByLayout,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Composite {
    /// An array's. It is void for a struct.
    pub element: Ty,
    pub name: Symbol,
    /// Its elements, which is 0 until that is known; or its members.
    pub count: u32,
    /// One more than its largest constant index so far, and the most that a built-in array may have, or 0.
    pub reach: u32,
    pub limit: u8,
    pub sizing: Sizing,
    pub first_member: u16,
    resources: u32,
    contents: Contents,
    depth: u8,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Member {
    pub name: Symbol,
    pub ty: Ty,
    pub layout: LayoutId,
    pub flags: VariableFlags,
    pub at: u32,
}

pub(super) struct Types<'s> {
    pub composites: List<'s, Composite>,
    members: List<'s, Member>,
    by_name: HashIndex<'s>,
}

impl<'s> Types<'s> {
    pub(super) fn new(scratch: Scratch<'s>) -> Result<Self> {
        let (composites, members) = scratch.lists(&[4, 4])?;
        Ok(Self { composites, members, by_name: HashIndex::new(scratch, 0)? })
    }

    #[cfg_attr(small, inline(never))]
    pub(super) fn array(&self, ty: Ty) -> Option<&Composite> {
        self.composites.get(ty.composite_index()).filter(|composite| composite.element != Ty::VOID)
    }

    pub(super) fn structure(&self, ty: Ty) -> Option<&Composite> {
        self.composites.get(ty.composite_index()).filter(|composite| composite.element == Ty::VOID)
    }

    /// That of a type which has one.
    pub(super) fn entry(&mut self, ty: Ty) -> &mut Composite {
        &mut self.composites[ty.composite_index()]
    }

    /// The type and then each array's element, down to one that is no array.
    pub(super) fn levels(&self, ty: Ty) -> impl Iterator<Item = Ty> + Clone {
        core::iter::successors(Some(ty), |&ty| self.array(ty).map(|array| array.element))
    }

    pub(super) fn innermost(&self, ty: Ty) -> Ty {
        self.levels(ty).last().unwrap_or(ty)
    }

    /// How many of that it holds.
    pub(super) fn flat_count(&self, ty: Ty) -> u32 {
        self.levels(ty).filter_map(|ty| self.array(ty)).fold(1, |all, array| all.saturating_mul(array.count))
    }

    /// Whether any of its levels of array has no length yet.
    #[inline]
    pub(super) fn is_unsized(&self, ty: Ty) -> bool {
        !ty.is_numeric() && self.flat_count(ty) == 0
    }

    /// None for what is no struct.
    pub(super) fn members(&self, ty: Ty) -> &[Member] {
        let run = |it: &Composite| self.members.tail(it.first_member.into()).get(..it.count as usize);
        self.structure(ty).and_then(run).unwrap_or_default()
    }

    /// The number of a struct's member.
    pub(super) fn member_named(&self, ty: Ty, name: Symbol) -> Result<Option<u16>> {
        let Some(&Composite { first_member, count, .. }) = self.structure(ty) else { return Ok(None) };
        let is_it = |at: u16| self.members[at].name == name && u32::from(at.wrapping_sub(first_member)) < count;
        Ok(self.by_name.find(mix(mix(0, ty.0.into()), name.0.into()), is_it)?.map(|at| at - first_member))
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn contents(&self, ty: Ty) -> Contents {
        /// By base.
        const OWN: [Contents; Base::ALL.len()] = {
            let (integer, wide) = (Contents::INTEGER, Contents::WIDE);
            let long = integer.union(wide);
            [Contents::BOOL, integer, integer, long, long, Contents::empty(), wide]
        };
        if !ty.is_numeric() {
            return self.other_contents(ty);
        }
        OWN[ty.base() as usize] | if ty.is_vector() { Contents::DATA } else { Contents::DATA | Contents::MATRIX }
    }

    fn other_contents(&self, ty: Ty) -> Contents {
        match (self.composites.get(ty.composite_index()), ty.opaque().map(|opaque| opaque.class)) {
            (Some(composite), _) => composite.contents,
            (_, Some(OpaqueClass::Image)) => Contents::OPAQUE | Contents::IMAGE,
            (_, Some(OpaqueClass::Counter)) => Contents::OPAQUE | Contents::COUNTER,
            (_, Some(_)) => Contents::OPAQUE,
            _ => Contents::empty(),
        }
    }

    pub(super) fn holds(&self, ty: Ty, any: Contents) -> bool {
        self.contents(ty).intersects(any)
    }

    fn depth_around(&self, part: Ty) -> Result<u8> {
        match self.composites.get(part.composite_index()).map_or(0, |part| part.depth) {
            MAX_DEPTH.. => Err(Error::limit(MAX_DEPTH.into(), "nested arrays and structs")),
            depth => Ok(depth + 1),
        }
    }

    pub(super) fn add(&mut self, composite: Composite) -> Result<Ty> {
        if self.composites.len() == MAX_COMPOSITES as usize {
            return Err(Error::limit(MAX_COMPOSITES, "array and struct types"));
        }
        self.composites.push(composite).map(|()| Ty::of_composite(self.composites.len() - 1))
    }

    /// A `count` of 0 leaves the length open.
    pub(super) fn add_array(&mut self, element: Ty, count: u32) -> Result<Ty> {
        if element == Ty::VOID {
            return Err(Error::invalid("an array's elements cannot be void"));
        }
        let (contents, depth) = (self.contents(element) | Contents::ARRAY, self.depth_around(element)?);
        self.add(Composite { element, count, contents, depth, ..Composite::default() })
    }

    /// Its members come next, by `add_member`, before any other struct is begun.
    pub(super) fn begin_struct(&mut self, name: Symbol, is_block: bool) -> Result<Ty> {
        let contents = if is_block { Contents::BLOCK } else { Contents::STRUCT };
        self.add(Composite { name, first_member: self.members.len() as u16, contents, ..Composite::default() })
    }

    pub(super) fn add_member(&mut self, ty: Ty, member: Member) -> Result<()> {
        if self.member_named(ty, member.name)?.is_some() {
            return Err(Error::invalid("two members have one name"));
        }
        self.by_name.add(mix(mix(0, ty.0.into()), member.name.0.into()), "members of structs and blocks")?;
        let (contents, depth) = (self.contents(member.ty), self.depth_around(member.ty)?);
        let (resources, entry) = (self.resources(member.ty), self.entry(ty));
        entry.resources = entry.resources.saturating_add(resources);
        (entry.count, entry.contents, entry.depth) =
            (entry.count + 1, entry.contents | contents, entry.depth.max(depth));
        self.members.push(member)
    }

    /// Whether two types are one.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn are_same(&self, a: Ty, b: Ty) -> bool {
        a == b || (!a.is_numeric() && self.are_same_arrays(a, b))
    }

    fn are_same_arrays(&self, mut a: Ty, mut b: Ty) -> bool {
        while let (Some(one), Some(other)) = (self.array(a), self.array(b))
            && one.count == other.count
        {
            (a, b) = (one.element, other.element);
        }
        a == b
    }

    /// Whether it is or holds a struct that has a sampler or an image in it.
    pub(super) fn is_mixed(&self, ty: Ty) -> bool {
        self.contents(ty).contains(Contents::STRUCT | Contents::OPAQUE)
    }

    /// How many samplers and images it holds. An array of them is one.
    pub(super) fn resources(&self, ty: Ty) -> u32 {
        match self.structure(self.innermost(ty)) {
            Some(inner) => self.flat_count(ty).saturating_mul(inner.resources),
            None => self.holds(ty, Contents::OPAQUE).into(),
        }
    }

    /// A hash that is the same for the same type in another shader. A struct inside another counts by its name.
    pub(super) fn signature(&self, ty: Ty, symbols: &Symbols) -> u32 {
        let outline = |hash: u32, ty: Ty| {
            self.levels(ty).fold(hash, |hash, level| match self.composites.get(level.composite_index()) {
                Some(composite) => mix(mix(hash, !composite.count), hash_bytes(symbols[composite.name].text)),
                None => mix(hash, level.0.into()),
            })
        };
        let members = self.members(self.innermost(ty)).iter();
        members
            .fold(outline(0, ty), |hash, member| outline(mix(hash, hash_bytes(symbols[member.name].text)), member.ty))
    }

    pub(super) fn write_name(&self, f: &mut fmt::Formatter<'_>, ty: Ty, symbols: &Symbols) -> fmt::Result {
        const PREFIXES: [&str; 7] = ["b", "i", "u", "i64", "u64", "", "d"];
        const SCALARS: [&str; 7] = ["bool", "int", "uint", "int64_t", "uint64_t", "float", "double"];
        let inner = self.innermost(ty);
        let (base, digit) = (Bounded(inner.base() as usize), |count: usize| char::from(b'0' + count as u8));
        match (self.structure(inner), inner.opaque()) {
            (Some(structure), _) if structure.name == Symbol::NONE => f.write_str("struct")?,
            (Some(structure), _) => write_escaped(f, symbols[structure.name].text)?,
            (_, Some(opaque)) => opaque.write_name(f)?,
            _ if inner == Ty::VOID => f.write_str("void")?,
            _ if inner.is_scalar() => f.write_str(SCALARS[base])?,
            _ => {
                f.write_str(PREFIXES[base])?;
                f.write_str(if inner.is_matrix() { "mat" } else { "vec" })?;
                if inner.is_matrix() && inner.columns() != inner.rows() {
                    f.write_char(digit(inner.columns())).and_then(|()| f.write_char('x'))?;
                }
                f.write_char(digit(inner.rows()))?;
            }
        }
        self.levels(ty).filter_map(|level| self.array(level)).try_for_each(|array| match array.count {
            0 => f.write_str("[]"),
            count => write!(f, "[{count}]"),
        })
    }
}
