//! What each id stands for.

use bitflags::bitflags;

use crate::arena::{Scratch, Table};
use crate::error::{Detail, Error, Result};
use crate::ir::{Region, Type, Value, Var};
use crate::lower::functions::images::Texel;
use crate::lower::types::Name;
use crate::lower::{Rvalue, TypeId};

/// There is one for every id, so it is kept to 16 bytes: an [`Operand`] fills them all, and the other variants fit beside
/// its `kind`. That is why some are packed.
#[derive(Clone, Copy)]
pub(super) enum Entry {
    /// What a function body defines, again each time that it is inlined; also global variables and composite constants.
    /// An id that has no definition yet is one too, so that a single test says whether an instruction may define it.
    Operand(Operand),
    /// An operand that is used after its region has closed: its number among the escapes.
    Escaping(u32),
    /// A scalar constant that has not been needed as a value yet.
    Constant(Constant),
    Type(TypeId),
    /// A logical pointer's type, with what it points to.
    PointerType(TypeId),
    /// The same, where the pointer may be a variable one: also the type that it has as a value.
    ReferenceType(TypeId, TypeId),
    Label(Label),
    /// Its number among the functions.
    Function(u16),
    GlslInstructions,
    NonSemanticInstructions,
    /// `SPV_AMD_shader_trinary_minmax`.
    TrinaryInstructions,
    /// Any other set, which is refused only if it is used.
    OtherInstructions,
    /// Id 0, which a missing operand reads as. Nothing can define or use it.
    Reserved,
}

const _: () = assert!(size_of::<Entry>() == 16);

/// What has been said of an id ahead of its definition.
#[derive(Clone, Copy, Default)]
pub(super) struct Undefined {
    pub name: Name,
    /// The chain of its decorations among the [`Notes`](super::decorations::Notes).
    pub decorations: u32,
}

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
pub(super) struct Constant {
    pub bits: u64,
    pub ty: TypeId,
}

#[derive(Clone, Copy, Default)]
#[repr(C, packed)]
pub(super) struct Label {
    /// The word after the `OpLabel`.
    pub start: u32,
    /// The word of the block's `OpLoopMerge`, or 0.
    pub loop_merge: u32,
    /// The first variable of its phis, counted from its function's.
    pub first_phi: u32,
    /// The open construct that it ends, counted from 1; or 0.
    pub claim: u16,
    pub has_phis: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// It is never visible.
    Undefined,
    /// A scalar, a vector or an aggregate.
    Value,
    /// A large aggregate that is still in memory.
    Unloaded,
    Local,
    /// Any other pointer, or an image or the like that was loaded through it.
    Pointer,
    /// A function's variable that will hold an image or a sampler.
    Unbound,
    SampledImage,
    Texel,
}

/// A pointer to the flow's variables, as most of a function's own are.
#[derive(Clone, Copy)]
pub(super) struct Local {
    pub first: Var,
    /// The slot of the `OpVariable` that it is a part of.
    pub origin: u32,
}

/// One of the pointers that [`Values`](super::values::Values) keeps. Unless that is an address, it is moved to the
/// operand's type and to `offset`, so that many ids can share it.
#[derive(Clone, Copy)]
pub(super) struct SharedPointer {
    pub number: u32,
    pub offset: u32,
}

/// Anything that an instruction can take or give. It is not an enum, so that the commonest steps, which copy one or test
/// whether it is visible, need not look at its kind. Each kind has a constructor and an `as_` method.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Operand {
    contents: u64,
    /// Where it is visible.
    pub region: Region,
    /// The parts of a [`TypeId`], whose padding would take the place of `kind`.
    type_index: u16,
    shape: Type,
    pub kind: Kind,
}

impl Operand {
    #[cfg_attr(not(small), inline(always))]
    fn new(kind: Kind, ty: TypeId, contents: u64) -> Operand {
        Operand { contents, region: Region::default(), type_index: ty.index, shape: ty.shape, kind }
    }

    #[cfg_attr(not(small), inline(always))]
    fn of_halves(kind: Kind, ty: TypeId, [low, high]: [u32; 2]) -> Operand {
        Operand::new(kind, ty, u64::from(low) | u64::from(high) << 32)
    }

    #[cfg_attr(not(small), inline(always))]
    fn halves(&self, kind: Kind) -> Option<[u32; 2]> {
        (self.kind == kind).then_some([self.contents as u32, (self.contents >> 32) as u32])
    }

    fn of_values(kind: Kind, ty: TypeId, values: [Value; 4]) -> Operand {
        Operand::new(kind, ty, Rvalue::vector(ty, values).contents)
    }

    fn values(&self, kind: Kind) -> Option<[Value; 4]> {
        (self.kind == kind).then_some(self.rvalue().components())
    }

    /// A value's type, or what a pointer points to. For an address, the index is that of the pointer's own type.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn ty(&self) -> TypeId {
        TypeId { index: self.type_index, shape: self.shape }
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn with_type_index(self, type_index: u16) -> Operand {
        Operand { type_index, ..self }
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn visible_in(self, region: Region) -> Operand {
        Operand { region, ..self }
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn value(value: Rvalue) -> Operand {
        Operand::new(Kind::Value, value.ty, value.contents)
    }

    /// For an operand that is known to be a value.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn rvalue(&self) -> Rvalue {
        Rvalue { ty: self.ty(), contents: self.contents }
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn local(ty: TypeId, local: Local) -> Operand {
        Operand::of_halves(Kind::Local, ty, [local.first.0, local.origin])
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn as_local(&self) -> Option<Local> {
        self.halves(Kind::Local).map(|[first, origin]| Local { first: Var(first), origin })
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn pointer(ty: TypeId, pointer: SharedPointer) -> Operand {
        Operand::of_halves(Kind::Pointer, ty, [pointer.number, pointer.offset])
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn as_pointer(&self) -> Option<SharedPointer> {
        self.halves(Kind::Pointer).map(|[number, offset]| SharedPointer { number, offset })
    }

    /// `number` is its place among those that [`Values`](super::values::Values) keeps.
    pub(super) fn unloaded(ty: TypeId, number: u32) -> Operand {
        Operand::of_halves(Kind::Unloaded, ty, [number, 0])
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn as_unloaded(&self) -> Option<u32> {
        self.halves(Kind::Unloaded).map(|[number, _]| number)
    }

    pub(super) fn unbound(ty: TypeId) -> Operand {
        Operand::new(Kind::Unbound, ty, 0)
    }

    pub(super) fn sampled_image(image: Value, sampler: Value) -> Operand {
        Operand::of_values(Kind::SampledImage, TypeId::default(), [image, sampler, Value::NONE, Value::NONE])
    }

    /// The image and the sampler.
    pub(super) fn as_sampled_image(&self) -> Option<(Value, Value)> {
        self.values(Kind::SampledImage).map(|[image, sampler, ..]| (image, sampler))
    }

    /// A pointer to a texel whose components are of type `scalar`.
    pub(super) fn texel(scalar: Type, texel: Texel) -> Operand {
        let ty = TypeId { shape: scalar, ..TypeId::default() };
        Operand::of_values(Kind::Texel, ty, [texel.image, texel.coordinate, texel.sample, Value::NONE])
    }

    pub(super) fn as_texel(&self) -> Option<Texel> {
        self.values(Kind::Texel).map(|[image, coordinate, sample, _]| Texel { image, coordinate, sample })
    }
}

bitflags! {
    /// What is known of an id beside its entry. Marks last from one attempt to the next.
    #[derive(Clone, Copy, Default)]
    pub(super) struct Marks: u8 {
        /// A variable that is indexed at run time, or a large value that outlasts its source. It must be memory.
        const INDEXED = 1 << 0;
        /// It is used after its region has closed.
        const ESCAPES = 1 << 1;
        /// `NoContraction`.
        const PRECISE = 1 << 2;
        /// The entry point lists it.
        const INTERFACE = 1 << 3;
        /// A struct that is decorated as `Block`.
        const BLOCK = 1 << 4;
    }
}

/// An id's slot is the id itself, unless the ids are spread out, as a remapper leaves them. Then they are hashed.
pub(super) struct Ids<'s> {
    /// Of the ids that are their own slots.
    entries: Table<'s, Entry>,
    pub marks: Table<'s, Marks>,
    bound: u32,
    /// The id and the entry in each slot after those. The length is a power of two.
    hashed: Table<'s, (u32, Entry)>,
}

const UNDEFINED: Entry = Entry::Operand(Operand {
    contents: 0,
    region: Region::NEVER,
    type_index: 0,
    shape: Type::VOID,
    kind: Kind::Undefined,
});

impl Entry {
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn as_undefined(&self) -> Option<Undefined> {
        let Entry::Operand(operand) = self else { return None };
        operand.halves(Kind::Undefined).map(|[name, decorations]| Undefined { name: Name(name), decorations })
    }

    /// Gives an undefined id another chain of decorations, and gives back the one that it had.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn replace_decorations(&mut self, chain: u32) -> Option<u32> {
        let Entry::Operand(Operand { kind: Kind::Undefined, contents, .. }) = self else { return None };
        let before = core::mem::replace(contents, u64::from(*contents as u32) | u64::from(chain) << 32);
        Some((before >> 32) as u32)
    }

    /// A name that comes after the definition is dropped.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn set_name(&mut self, Name(name): Name) {
        if let Entry::Operand(Operand { kind: Kind::Undefined, contents, .. }) = self {
            *contents = *contents >> 32 << 32 | u64::from(name);
        }
    }
}

impl<'s> Ids<'s> {
    const MAX_PROBES: u32 = 256;

    pub(super) fn new(scratch: Scratch<'s>, bound: u32, module_words: usize) -> Result<Self> {
        // A definition takes two words at least, and nearly always four.
        let (direct, hashed) = if bound as usize <= module_words { (bound, 0) } else { (1, module_words / 2) };
        let hashed = if hashed == 0 { 0 } else { hashed.next_power_of_two() };
        let direct = direct.max(1) as usize;
        let (mut entries, marks) = (scratch.table(direct, UNDEFINED)?, scratch.table(direct + hashed, Marks::empty())?);
        entries[0usize] = Entry::Reserved;
        Ok(Self { entries, marks, bound, hashed: scratch.table(hashed, (0, UNDEFINED))? })
    }

    pub(super) fn reborrow(&mut self) -> Ids<'_> {
        let (entries, marks, hashed) = (self.entries.reborrow(), self.marks.reborrow(), self.hashed.reborrow());
        Ids { entries, marks, hashed, bound: self.bound }
    }

    pub(super) fn forget_entries(&mut self) {
        self.entries.fill(UNDEFINED);
        self.hashed.iter_mut().for_each(|(_, entry)| *entry = UNDEFINED);
        self.entries[0usize] = Entry::Reserved;
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn slot(&mut self, id: u32) -> Result<u32> {
        let direct = self.entries.len() as u32;
        if id < direct { Ok(id) } else { self.hashed_place(id).map(|place| direct + place) }
    }

    #[cold]
    fn hashed_place(&mut self, id: u32) -> Result<u32> {
        const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;
        if id >= self.bound {
            return Err(bad_id("the header's bound is too low for id", id));
        }
        let start = (u64::from(id).wrapping_mul(GOLDEN_RATIO) >> 33) as u32;
        for probe in 0..Self::MAX_PROBES {
            let place = (start + probe) & (self.hashed.len() as u32).wrapping_sub(1);
            let (owner, _) = &mut self.hashed[place];
            if *owner == 0 || *owner == id {
                *owner = id;
                return Ok(place);
            }
        }
        Err(Error::limit(Self::MAX_PROBES, "widely spread ids with one hash"))
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn get(&mut self, id: u32) -> Result<&mut Entry> {
        if (id as usize) < self.entries.len() { Ok(&mut self.entries[id]) } else { self.hashed_entry(id) }
    }

    #[cold]
    fn hashed_entry(&mut self, id: u32) -> Result<&mut Entry> {
        self.hashed_place(id).map(|place| &mut self.hashed[place].1)
    }

    /// The entry of an id that is its own slot, as nearly all are.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn near(&self, id: u32) -> Option<&Entry> {
        self.entries.get(id as usize)
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn near_mut(&mut self, id: u32) -> Option<&mut Entry> {
        self.entries.get_mut(id as usize)
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn marks(&mut self, id: u32) -> Result<&mut Marks> {
        let slot = self.slot(id)?;
        Ok(&mut self.marks[slot])
    }

    /// The type of a value, that `id` must stand for.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn ty(&mut self, id: u32) -> Result<TypeId> {
        if let Some(Entry::Type(ty)) = self.near(id) { Ok(*ty) } else { self.far_type(id) }
    }

    #[cold]
    fn far_type(&mut self, id: u32) -> Result<TypeId> {
        match self.get(id)? {
            Entry::Type(ty) | Entry::ReferenceType(_, ty) => Ok(*ty),
            _ => Err(bad_id("expected the type of a value, and found id", id)),
        }
    }

    /// What has been said of an id that must not be defined yet.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn undefined(&mut self, id: u32) -> Result<Undefined> {
        self.get(id)?.as_undefined().ok_or(defined_twice(id))
    }

    /// Defines `id` for good.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn declare(&mut self, id: u32, entry: Entry) -> Result<()> {
        let place = self.get(id)?;
        if place.as_undefined().is_none() {
            return Err(defined_twice(id));
        }
        *place = entry;
        Ok(())
    }
}

pub(super) const fn bad_id(rule: &'static str, id: u32) -> Error {
    Error::invalid(rule).naming(Detail::Number(id))
}

pub(super) const fn defined_twice(id: u32) -> Error {
    bad_id("there is a second definition of id", id)
}
