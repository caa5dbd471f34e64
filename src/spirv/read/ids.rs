//! What each id stands for.

use bitflags::bitflags;
use zerocopy::transmute;

use crate::arena::{Scratch, Table};
use crate::error::{Detail, Error, Result};
use crate::ir::{Type, Value};

/// The lanes of a scalar or a vector. Those past its length mean nothing.
pub(super) type Lanes = [Value; 4];

/// The kinds up to `Texel` belong to a function body, and are defined again each time that it is inlined.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd)]
pub(super) enum Kind {
    /// Not defined yet. `tag` is the place of its `OpName`, and `low` its first decoration.
    #[default]
    Unknown,
    /// A scalar or a vector: `lanes`. From here to `Texel`, `tag` is the region in which it is visible.
    Vector,
    /// A matrix, array or struct, whose scalars are in the pool from `low` on.
    Aggregate,
    /// A pointer to the flow's variables from `low` on, which is a part of the `OpVariable` in slot `high`.
    Local,
    /// Any other pointer, or an image or the like that was loaded through it: number `low` among the pointers.
    /// Unless that is an address, it points to `sort` at offset `high`, so that many ids can share one.
    Pointer,
    /// A function's variable that will hold an image or a sampler.
    Unbound,
    /// An image and a sampler, in the first two lanes.
    SampledImage,
    /// An image, a coordinate and a sample, in the first three lanes.
    Texel,
    /// Something that is used after its region has closed: number `low` among the escapes.
    Escaping,
    /// A scalar constant that has not been needed as a value yet: `data` is its bits.
    Constant,
    /// `sort` is the type itself.
    Type,
    /// A logical pointer's type. `sort` is what it points to.
    PointerType,
    /// The block starts at word `low`. `high` is the place of its `OpLoopMerge`, if it has one; `tag` is one more
    /// than its phis' first variable, if it has any; `sort.index` is one more than the open construct that it ends.
    Label,
    /// Number `low` among the functions.
    Function,
    GlslInstructions,
    NonSemanticInstructions,
    /// Defined, but of no use to us.
    Other,
}

/// A type, with what most instructions need to know of it.
#[derive(Clone, Copy, Default)]
pub(super) struct Sort {
    pub index: u16,
    /// A scalar or vector's IR type. Otherwise void.
    pub shape: Type,
}

impl Sort {
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn is_vector(self) -> bool {
        self.shape != Type::VOID
    }

    /// Whether values of the two are interchangeable. Signs do not matter.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn matches(self, other: Sort) -> bool {
        if self.is_vector() { self.shape == other.shape } else { self.index == other.index }
    }
}

/// Sixteen bytes, so `sort` is spelled out.
#[derive(Clone, Copy, Default)]
pub(super) struct Entry {
    pub data: u64,
    pub tag: u32,
    pub index: u16,
    pub shape: Type,
    pub kind: Kind,
}

impl Entry {
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn new(kind: Kind, sort: Sort, data: u64) -> Entry {
        Entry { data, tag: 0, index: sort.index, shape: sort.shape, kind }
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn with_lanes(kind: Kind, sort: Sort, lanes: Lanes) -> Entry {
        Entry::new(kind, sort, u64::from_le_bytes(transmute!(lanes)))
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn vector(sort: Sort, lanes: Lanes) -> Entry {
        Entry::with_lanes(Kind::Vector, sort, lanes)
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn sort(&self) -> Sort {
        Sort { index: self.index, shape: self.shape }
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn lanes(&self) -> Lanes {
        transmute!(self.data.to_le_bytes())
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn low(&self) -> u32 {
        self.data as u32
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn high(&self) -> u32 {
        (self.data >> 32) as u32
    }
}

#[cfg_attr(not(small), inline(always))]
pub(super) fn pair(low: u32, high: u32) -> u64 {
    u64::from(low) | u64::from(high) << 32
}

bitflags! {
    /// What is known of an id beside its entry. Marks last from one attempt to the next.
    #[derive(Clone, Copy, Default)]
    pub(super) struct Marks: u8 {
        /// A variable that is indexed at run time, and so must be memory.
        const INDEXED = 1 << 0;
        /// It is used after its region has closed.
        const ESCAPES = 1 << 1;
        /// `NoContraction`.
        const PRECISE = 1 << 2;
        /// The entry point lists it.
        const INTERFACE = 1 << 3;
        /// A struct that is decorated as `Block`.
        const BLOCK = 1 << 7;
    }
}

/// An id's slot is the id itself, unless the ids are spread out, as a remapper leaves them. Then they are hashed.
/// The last slot belongs to no id.
pub(super) struct Ids<'s> {
    pub entries: Table<'s, Entry>,
    pub marks: Table<'s, Marks>,
    /// How many ids are their own slots.
    direct: u32,
    bound: u32,
    /// The id in each hashed slot. The length is a power of two.
    hashed: Table<'s, u32>,
}

impl<'s> Ids<'s> {
    const MAX_PROBES: u32 = 256;

    pub(super) fn new(scratch: Scratch<'s>, bound: u32, module_words: usize) -> Result<Self> {
        // A definition takes two words at least, and nearly always four.
        let (direct, hashed) = if bound as usize <= module_words { (bound, 0) } else { (1, module_words / 2) };
        let hashed = if hashed == 0 { 0 } else { hashed.next_power_of_two() };
        let slots = direct.max(1) as usize + hashed + 1;
        let (entries, marks) = (scratch.table(slots, Entry::default())?, scratch.table(slots, Marks::empty())?);
        let mut ids = Self { entries, marks, direct, bound, hashed: scratch.table(hashed, 0)? };
        ids.reserve_zero();
        Ok(ids)
    }

    pub(super) fn reborrow(&mut self) -> Ids<'_> {
        let (entries, marks, hashed) = (self.entries.reborrow(), self.marks.reborrow(), self.hashed.reborrow());
        Ids { entries, marks, hashed, direct: self.direct, bound: self.bound }
    }

    /// A missing operand reads as id 0, which nothing can define or use.
    fn reserve_zero(&mut self) {
        self.entries[0usize].kind = Kind::Other;
    }

    pub(super) fn forget_entries(&mut self) {
        self.entries.fill(Entry::default());
        self.reserve_zero();
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn slot(&mut self, id: u32) -> Result<u32> {
        if id < self.direct { Ok(id) } else { self.hashed_slot(id) }
    }

    #[cold]
    fn hashed_slot(&mut self, id: u32) -> Result<u32> {
        const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;
        if id >= self.bound {
            return Err(bad_id("the header's bound is too low for id", id));
        }
        let start = (u64::from(id).wrapping_mul(GOLDEN_RATIO) >> 33) as u32;
        for probe in 0..Self::MAX_PROBES {
            let place = (start + probe) & (self.hashed.len() as u32).wrapping_sub(1);
            if self.hashed[place] == 0 || self.hashed[place] == id {
                self.hashed[place] = id;
                return Ok(self.direct + place);
            }
        }
        Err(Error::limit(Self::MAX_PROBES, "widely spread ids with one hash"))
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn get(&mut self, id: u32) -> Result<&mut Entry> {
        let slot = self.slot(id)?;
        Ok(&mut self.entries[slot])
    }

    /// The entry of an id that is its own slot, as nearly all are.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn near(&self, id: u32) -> Option<&Entry> {
        if id < self.direct { self.entries.get(id as usize) } else { None }
    }

    /// Puts `entry` in the slot that belongs to no id, and gives that.
    pub(super) fn hold(&mut self, entry: Entry) -> u32 {
        let slot = (self.entries.len() as u32).wrapping_sub(1);
        self.entries[slot] = entry;
        slot
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn marks(&mut self, id: u32) -> Result<&mut Marks> {
        let slot = self.slot(id)?;
        Ok(&mut self.marks[slot])
    }

    /// The entry of `id`, which must be of this kind.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn expect(&mut self, id: u32, kind: Kind, otherwise: &'static str) -> Result<Entry> {
        let entry = self.get(id)?;
        if entry.kind == kind { Ok(*entry) } else { Err(bad_id(otherwise, id)) }
    }

    /// Defines `id` for good.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn declare(&mut self, id: u32, entry: Entry) -> Result<()> {
        let place = self.get(id)?;
        if place.kind != Kind::Unknown {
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
