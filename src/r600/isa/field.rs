//! Bit fields of a 32-bit word.

use crate::r600::Generation;

/// A run of bits in a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    shift: u8,
    bits: u8,
}

impl Field {
    /// A field that a generation lacks: it reads as zero, and stores nothing.
    pub const ABSENT: Self = Self { shift: 0, bits: 0 };

    /// Bits `low` to `high`, inclusive.
    pub(crate) const fn new(low: u8, high: u8) -> Self {
        Self { shift: low, bits: high - low + 1 }
    }

    /// The largest value that fits.
    #[cfg_attr(not(small), inline(always))]
    pub const fn max(self) -> u32 {
        ((1u64 << (self.bits & 63)) - 1) as u32
    }

    /// The field's bits, in place.
    #[cfg_attr(not(small), inline(always))]
    pub const fn mask(self) -> u32 {
        self.put_low_bits(u32::MAX)
    }

    /// The field's value in `word`.
    #[cfg_attr(not(small), inline(always))]
    pub const fn get(self, word: u32) -> u32 {
        word.wrapping_shr(self.shift as u32) & self.max()
    }

    /// The field's value in `word`, as a signed number.
    #[inline]
    pub const fn get_signed(self, word: u32) -> i32 {
        let sign = self.max() ^ self.max() >> 1;
        (self.get(word) ^ sign).wrapping_sub(sign) as i32
    }

    /// Whether the field is not zero in `word`.
    #[cfg_attr(not(small), inline(always))]
    pub const fn is_set(self, word: u32) -> bool {
        word & self.mask() != 0
    }

    /// A word that holds only `value`, which fits unless the field is absent.
    #[cfg_attr(not(small), inline(always))]
    #[cfg_attr(debug_assertions, track_caller)]
    pub const fn put(self, value: u32) -> u32 {
        debug_assert!(value <= self.max() || self.bits == 0, "a value is too wide for its field");
        self.put_low_bits(value)
    }

    /// A word that holds only `value`, cut to the field's width.
    #[cfg_attr(not(small), inline(always))]
    pub const fn put_low_bits(self, value: u32) -> u32 {
        (value & self.max()).wrapping_shl(self.shift as u32)
    }

    /// A word that holds only a flag.
    #[cfg_attr(not(small), inline(always))]
    pub const fn flag(self, on: bool) -> u32 {
        self.put(on as u32)
    }

    /// `word` with the field changed to `value`.
    #[cfg_attr(not(small), inline(always))]
    #[cfg_attr(debug_assertions, track_caller)]
    pub const fn replace(self, word: u32, value: u32) -> u32 {
        word & !self.mask() | self.put(value)
    }
}

/// A field that moves between generations, or that some lack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FieldByGeneration(pub(crate) [Field; 4]);

impl FieldByGeneration {
    /// The field as `generation` has it.
    #[cfg_attr(not(small), inline(always))]
    pub const fn on(self, generation: Generation) -> Field {
        self.0[generation as usize]
    }
}

/// Declares a module of fields for each word. A place is `(bit)`, `(low, high)`, or four of those in
/// brackets, oldest generation first, with `()` where the field is absent.
macro_rules! fields {
    ($($(#[$about:meta])* $word:ident { $($(#[$doc:meta])* $name:ident $place:tt)* })*) => {$(
        $(#[$about])*
        pub mod $word {
            $($crate::r600::isa::fields!(@declare $(#[$doc])* $name $place);)*

            /// Every field of the word, by name.
            pub const ALL: &[(&str, $crate::r600::isa::FieldByGeneration)] =
                &[$((stringify!($name), $crate::r600::isa::fields!(@by_generation $place))),*];
        }
    )*};
    (@declare $(#[$doc:meta])* $name:ident [$($place:tt)*]) => {
        $(#[$doc])*
        #[doc = concat!("Bits by generation: `", stringify!($($place)*), "`.")]
        pub const $name: $crate::r600::isa::FieldByGeneration = $crate::r600::isa::fields!(@by_generation [$($place)*]);
    };
    (@declare $(#[$doc:meta])* $name:ident $place:tt) => {
        $(#[$doc])*
        #[doc = concat!("Bits `", stringify!($place), "`.")]
        pub const $name: $crate::r600::isa::Field = $crate::r600::isa::fields!(@field $place);
    };
    (@by_generation [$($place:tt)*]) => {
        $crate::r600::isa::FieldByGeneration([$($crate::r600::isa::fields!(@field $place)),*])
    };
    (@by_generation $place:tt) => { $crate::r600::isa::FieldByGeneration([$crate::r600::isa::fields!(@field $place); 4]) };
    (@field ()) => { $crate::r600::isa::Field::ABSENT };
    (@field ($bit:literal)) => { $crate::r600::isa::Field::new($bit, $bit) };
    (@field ($low:literal, $high:literal)) => { $crate::r600::isa::Field::new($low, $high) };
}
pub(crate) use fields;
