//! The chips of the family, and the one table of what sets them apart.

use core::fmt;

use crate::error::{Error, Result};
use crate::subset;

/// An instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(u8)]
pub enum Generation {
    /// Radeon HD 2000 and 3000.
    R600,
    /// Radeon HD 4000, and the Wii U.
    R700,
    /// Radeon HD 5000, and HD 6000 below the 6900.
    Evergreen,
    /// Radeon HD 6900, Trinity and Richland.
    Cayman,
}

impl Generation {
    /// Every generation, oldest first.
    pub const ALL: [Self; 4] = [Self::R600, Self::R700, Self::Evergreen, Self::Cayman];

    /// The name, in lower case.
    pub const fn name(self) -> &'static str {
        ["r600", "r700", "evergreen", "cayman"][self as usize]
    }

    /// Whether this is Evergreen or Cayman, which share most encodings.
    #[inline]
    pub const fn is_evergreen_or_later(self) -> bool {
        self as u8 >= Self::Evergreen as u8
    }

    /// Whether an ALU group has the fifth slot, t.
    #[inline]
    pub(crate) const fn has_trans_slot(self) -> bool {
        !matches!(self, Self::Cayman)
    }

    /// How many constant-cache locks an ALU clause may hold.
    #[inline]
    pub(crate) const fn lock_sets(self) -> usize {
        [2, 2, 4, 4][self as usize]
    }

    /// The size of the local data share, in dwords.
    pub const fn lds_dwords(self) -> u32 {
        [0, 0, 8192, 8160][self as usize]
    }

    /// How many atomic counters all the stages have together.
    pub const fn atomic_counters(self) -> u32 {
        [0, 0, 12, 4096][self as usize]
    }
}

bitflags::bitflags! {
    /// Faults and omissions that code for a chip must work around. `docs/hardware.md` has the remedies.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Errata: u32 {
        /// ALU_PUSH_BEFORE fails near the boundary of a stack entry.
        const PUSH_AT_ENTRY_BOUNDARY = 1 << 0;
        /// ALU_PUSH_BEFORE fails inside two or more loops.
        const PUSH_IN_NESTED_LOOPS = 1 << 1;
        /// The group after a relative write reads stale data.
        const STALE_AFTER_RELATIVE_WRITE = 1 << 2;
        /// The index comes from MOVA_GPR_INT, and a relative read straight after a write is stale.
        const MOVA_GPR = 1 << 3;
        /// A clause with MOVA_INT needs USES_WATERFALL.
        const WATERFALL = 1 << 4;
        /// MULADD is suspect in slot t.
        const MULADD_IN_TRANS = 1 << 5;
        /// A vertex shader with no ALU clause is suspect.
        const VERTEX_NEEDS_ALU = 1 << 6;
        /// An enabled colour target with no export may hang the chip.
        const EXPORT_EVERY_TARGET = 1 << 7;
        /// A gap in the colour mask may hang the chip.
        const COLOUR_MASK_GAP = 1 << 8;
        /// Pixel shaders need UNCACHED_FIRST_INST.
        const UNCACHED_FIRST_INST = 1 << 9;
        /// Float-to-integer conversions do not always truncate.
        const CONVERSION_ROUNDS = 1 << 10;
        /// A gather from an integer format is half a texel off.
        const INTEGER_GATHER_OFFSET = 1 << 11;
        /// A gather returns its texels in the order z, x, y, w.
        const GATHER_ORDER = 1 << 12;
        /// Indexed constant locks ignore banks 14 and 15.
        const INDEXED_HIGH_BANKS = 1 << 13;
        /// The 2-bit w of a signed 10-10-10-2 vertex comes back unsigned.
        const UNSIGNED_2_BIT_ALPHA = 1 << 14;
        /// There is no vertex cache, or as under GX2 it is off.
        const NO_VERTEX_CACHE = 1 << 15;
        /// Its code is also run by emulators, which lack some opcodes and misread some forms.
        const EMULATED = 1 << 16;
    }
}

impl Errata {
    /// What every chip of a generation has.
    const fn common_to(generation: Generation) -> Self {
        let early = Self::MULADD_IN_TRANS.union(Self::VERTEX_NEEDS_ALU).union(Self::EXPORT_EVERY_TARGET);
        let late = Self::COLOUR_MASK_GAP
            .union(Self::CONVERSION_ROUNDS)
            .union(Self::INTEGER_GATHER_OFFSET)
            .union(Self::INDEXED_HIGH_BANKS);
        match generation {
            Generation::R600 | Generation::R700 => early,
            Generation::Evergreen => late.union(Self::GATHER_ORDER),
            Generation::Cayman => late.union(Self::PUSH_IN_NESTED_LOOPS).union(Self::NO_VERTEX_CACHE),
        }
    }
}

#[derive(Clone, Copy)]
struct Traits {
    generation: Generation,
    wave_size: u8,
    errata: Errata,
}

macro_rules! chips {
    ($($chip:ident $name:literal $generation:ident $wave:literal $($erratum:ident)*;)*) => {
        /// A chip, by Mesa's name for it. `Latte` is the Wii U's: an RV730 whose code also suits its emulators.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        #[non_exhaustive]
        pub enum Chip {
            $(#[doc = concat!("`", $name, "`")] $chip,)*
        }

        const COUNT: usize = [$($name),*].len();
        const NAMES: [&str; COUNT] = [$($name),*];
        const THE_OTHERS: [&str; COUNT] = [$(concat!("another chip, in a build for ", $name, " only,")),*];
        const TRAITS: [Traits; COUNT] = [$(Traits {
            generation: Generation::$generation,
            wave_size: $wave,
            errata: Errata::common_to(Generation::$generation)$(.union(Errata::$erratum))*,
        }),*];

        impl Chip {
            /// Every chip. A chip's place here is its number, `chip as u8`, and does not change.
            pub const ALL: &[Self] = &[$(Self::$chip),*];
        }
    };
}

chips! {
    R600    "r600"    R600      64 STALE_AFTER_RELATIVE_WRITE MOVA_GPR UNCACHED_FIRST_INST;
    Rv610   "rv610"   R600      16 STALE_AFTER_RELATIVE_WRITE MOVA_GPR NO_VERTEX_CACHE;
    Rv630   "rv630"   R600      32 STALE_AFTER_RELATIVE_WRITE MOVA_GPR;
    Rv670   "rv670"   R600      64 WATERFALL;
    Rv620   "rv620"   R600      16 STALE_AFTER_RELATIVE_WRITE MOVA_GPR NO_VERTEX_CACHE;
    Rv635   "rv635"   R600      32 STALE_AFTER_RELATIVE_WRITE MOVA_GPR;
    Rs780   "rs780"   R600      16 WATERFALL NO_VERTEX_CACHE;
    Rs880   "rs880"   R600      16 WATERFALL NO_VERTEX_CACHE;
    Rv770   "rv770"   R700      64 STALE_AFTER_RELATIVE_WRITE;
    Rv730   "rv730"   R700      32;
    Rv710   "rv710"   R700      32 NO_VERTEX_CACHE;
    Rv740   "rv740"   R700      64;
    Latte   "latte"   R700      32 EMULATED NO_VERTEX_CACHE;
    Cedar   "cedar"   Evergreen 32 PUSH_AT_ENTRY_BOUNDARY NO_VERTEX_CACHE;
    Redwood "redwood" Evergreen 64 PUSH_AT_ENTRY_BOUNDARY;
    Juniper "juniper" Evergreen 64;
    Cypress "cypress" Evergreen 64;
    Hemlock "hemlock" Evergreen 64;
    Palm    "palm"    Evergreen 32 PUSH_AT_ENTRY_BOUNDARY NO_VERTEX_CACHE UNSIGNED_2_BIT_ALPHA;
    Sumo    "sumo"    Evergreen 64 PUSH_AT_ENTRY_BOUNDARY NO_VERTEX_CACHE UNSIGNED_2_BIT_ALPHA;
    Sumo2   "sumo2"   Evergreen 64 PUSH_AT_ENTRY_BOUNDARY NO_VERTEX_CACHE UNSIGNED_2_BIT_ALPHA;
    Barts   "barts"   Evergreen 64 PUSH_AT_ENTRY_BOUNDARY UNSIGNED_2_BIT_ALPHA;
    Turks   "turks"   Evergreen 64 PUSH_AT_ENTRY_BOUNDARY UNSIGNED_2_BIT_ALPHA;
    Caicos  "caicos"  Evergreen 64 PUSH_AT_ENTRY_BOUNDARY NO_VERTEX_CACHE UNSIGNED_2_BIT_ALPHA;
    Cayman  "cayman"  Cayman    64 UNSIGNED_2_BIT_ALPHA;
    Aruba   "aruba"   Cayman    64 UNSIGNED_2_BIT_ALPHA;
}

impl Chip {
    /// The one chip that this build compiles for, if `KILN_ONLY_CHIP` named one.
    pub const ONLY: Option<Self> = match subset::ONLY_CHIP {
        None => None,
        Some(name) => {
            let mut number = 0;
            while !NAMES[number].eq_ignore_ascii_case(name) {
                number += 1;
                assert!(number < COUNT, "KILN_ONLY_CHIP names no chip");
            }
            Some(Self::ALL[number])
        }
    };

    /// Whether this build is for one chip that writes no memory: it has neither RATs nor a local data share.
    pub(crate) const ONLY_BEFORE_EVERGREEN: bool =
        matches!(Self::ONLY, Some(only) if !only.generation().is_evergreen_or_later());

    /// Refuses a chip that this build does not compile for.
    #[inline]
    pub(crate) fn require_built(self) -> Result<()> {
        if self.as_built() == self { Ok(()) } else { Err(Error::unsupported(THE_OTHERS[self.as_built() as usize])) }
    }

    /// The same chip, once [`Chip::require_built`] has passed it. In a build for one chip that is a constant, so the
    /// optimiser drops what only the others need.
    #[inline(always)]
    pub(crate) const fn as_built(self) -> Self {
        if let Some(only) = Self::ONLY { only } else { self }
    }

    /// The chip with this lower-case name.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|chip| chip.name() == name)
    }

    /// The name, in lower case.
    pub const fn name(self) -> &'static str {
        NAMES[self as usize]
    }

    /// The instruction set.
    #[inline]
    pub const fn generation(self) -> Generation {
        TRAITS[self as usize].generation
    }

    /// How many lanes run together.
    #[inline]
    pub const fn wave_size(self) -> u32 {
        TRAITS[self as usize].wave_size as u32
    }

    /// How many lanes of a workgroup count as one wave: as in Mesa, 16 for each quad pipe. Caicos has only two,
    /// though Mesa gives it waves of 64 elsewhere.
    #[inline]
    pub(crate) const fn workgroup_wave_size(self) -> u32 {
        if matches!(self, Chip::Caicos) { 32 } else { self.wave_size() }
    }

    /// How many elements make a stack entry. An `if` takes one element, and a loop a whole entry.
    #[inline]
    pub(crate) const fn stack_entry_size(self) -> u32 {
        if self.wave_size() < 64 { 8 } else { 4 }
    }

    /// The most instructions in a fetch clause.
    #[inline]
    pub(crate) const fn fetch_clause_length(self) -> usize {
        [8, 16, 16, 16][self.generation() as usize]
    }

    /// Whether it is known to run the operations on doubles. RV670, RV740 and RV770 have numbers for some, but no
    /// driver that we have read uses them.
    #[inline]
    pub(crate) const fn has_doubles(self) -> bool {
        matches!(self, Chip::Cypress | Chip::Hemlock | Chip::Cayman | Chip::Aruba)
    }

    /// What code for this chip must work around.
    #[inline]
    pub(crate) const fn errata(self) -> Errata {
        TRAITS[self as usize].errata
    }

    /// Whether the chip has any of `errata`.
    #[inline]
    pub(crate) const fn has(self, errata: Errata) -> bool {
        self.errata().intersects(errata)
    }
}

impl fmt::Display for Chip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
