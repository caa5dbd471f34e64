//! How an [`Error`] is held: as just two scalars, a pointer and a `u128`.
//!
//! Rust moves such a pair whole. It copies any other struct field by field, in pieces cut to fit whatever else the
//! `Result` may hold, at every `?`. That took 18 KiB of a Cortex-M4's flash.

use core::ptr::NonNull;

#[cfg(doc)]
use super::Error;
use super::{Buffer, Detail, Enumerant, ErrorKind, Place};
use crate::ir::Signature;

/// A run of bits: where it starts, and how many they are.
#[derive(Clone, Copy)]
struct Bits(u32, u32);

// A plain error has only the lowest word, which is cheap to make.
const CAUSE_LENGTH: Bits = Bits(0, 16);
const KIND: Bits = Bits(16, 8);
const PLACE_TAG: Bits = Bits(24, 4);
const DETAIL_TAG: Bits = Bits(28, 4);
const PLACE: Bits = Bits(32, 32);
const DETAIL: Bits = Bits(64, 64);

#[derive(Clone, Copy)]
pub(super) struct Packed {
    /// The start of a `&'static str` of at least `CAUSE_LENGTH` bytes, which end a character.
    cause: NonNull<u8>,
    fields: u128,
}

// SAFETY: the pointer stands for a `&'static str`.
unsafe impl Send for Packed {}
// SAFETY: as for `Send`.
unsafe impl Sync for Packed {}

impl Packed {
    #[inline(always)]
    pub(super) const fn new(kind: ErrorKind, cause: &'static str) -> Self {
        let length = if cause.len() >> CAUSE_LENGTH.1 == 0 { cause.len() } else { 0 };
        let cause = NonNull::from_ref(cause).cast();
        Self { cause, fields: 0 }.with(CAUSE_LENGTH, length as u64).with_kind(kind)
    }

    #[inline(always)]
    const fn get(self, Bits(start, count): Bits) -> u64 {
        (self.fields >> start & ((1 << count) - 1)) as u64
    }

    #[inline(always)]
    const fn with(self, Bits(start, count): Bits, value: u64) -> Self {
        let mask = ((1 << count) - 1) << start;
        Self { fields: self.fields & !mask | (value as u128) << start & mask, ..self }
    }

    pub(super) fn cause(self) -> &'static str {
        // SAFETY: only `new` sets the pointer and the length, to those of a `&'static str` or of none of it.
        unsafe {
            str::from_utf8_unchecked(core::slice::from_raw_parts(self.cause.as_ptr(), self.get(CAUSE_LENGTH) as usize))
        }
    }

    #[inline(always)]
    pub(super) fn kind(self) -> ErrorKind {
        use ErrorKind::*;
        member([Invalid, Unsupported, Limit, NoRoom, Internal], self.get(KIND))
    }

    #[inline(always)]
    pub(super) const fn with_kind(self, kind: ErrorKind) -> Self {
        self.with(KIND, kind as u64)
    }

    #[inline(always)]
    pub(super) fn place(self) -> Place {
        let at = self.get(PLACE) as u32;
        match self.get(PLACE_TAG) {
            0 => Place::Whole,
            1 => Place::Word(at),
            2 => Place::Line(at),
            3 => Place::Value(at),
            4 => Place::Group(at),
            5 => Place::Location(at),
            _ => Place::Byte(at),
        }
    }

    #[inline(always)]
    pub(super) const fn with_place(self, place: Place) -> Self {
        let (tag, at) = match place {
            Place::Whole => (0, 0),
            Place::Word(at) => (1, at),
            Place::Line(at) => (2, at),
            Place::Value(at) => (3, at),
            Place::Group(at) => (4, at),
            Place::Location(at) => (5, at),
            Place::Byte(at) => (6, at),
        };
        self.with(PLACE_TAG, tag).with(PLACE, at as u64)
    }

    #[inline(always)]
    pub(super) fn detail(self) -> Detail {
        use Enumerant::*;
        const BUFFERS: [Buffer; 4] = [Buffer::Arena, Buffer::Ir, Buffer::Scratch, Buffer::Output];
        const ENUMERANTS: [Enumerant; 8] =
            [Op, GlslStd450, Capability, ExecutionModel, ExecutionMode, StorageClass, Decoration, BuiltIn];
        let bits = self.get(DETAIL);
        match self.get(DETAIL_TAG) {
            0 => Detail::None,
            1 => Detail::Number(bits as u32),
            2 => Detail::Room(member(BUFFERS, bits >> 32), bits as u32),
            3 => Detail::Spirv(member(ENUMERANTS, bits >> 32), bits as u32),
            _ => Detail::Instruction(Signature::from_bits(bits)),
        }
    }

    #[inline(always)]
    pub(super) const fn with_detail(self, detail: Detail) -> Self {
        let (tag, bits) = match detail {
            Detail::None => (0, 0),
            Detail::Number(number) => (1, number as u64),
            Detail::Room(buffer, bytes) => (2, (buffer as u64) << 32 | bytes as u64),
            Detail::Spirv(enumerant, number) => (3, (enumerant as u64) << 32 | number as u64),
            Detail::Instruction(signature) => (4, signature.to_bits()),
        };
        self.with(DETAIL_TAG, tag).with(DETAIL, bits)
    }
}

/// The member of an enum with this number. `all` is in their order.
#[inline(always)]
fn member<T: Copy, const N: usize>(all: [T; N], number: u64) -> T {
    all[(number as usize).min(N - 1)]
}

impl PartialEq for Packed {
    fn eq(&self, other: &Self) -> bool {
        self.fields == other.fields && self.cause() == other.cause()
    }
}

impl Eq for Packed {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_part_comes_back_and_leaves_the_others() {
        let places = [Place::Word, Place::Line, Place::Value, Place::Group, Place::Location, Place::Byte];
        let details = [
            Detail::None,
            Detail::Number(u32::MAX),
            Detail::Room(Buffer::Ir, u32::MAX),
            Detail::Room(Buffer::Output, 1),
            Detail::Spirv(Enumerant::GlslStd450, u32::MAX),
            Detail::Spirv(Enumerant::BuiltIn, 0),
            Detail::Instruction(Signature::from_bits(0x00FF_0504_0302_0107)),
        ];
        let mut packed = Packed::new(ErrorKind::Limit, "things");
        for place in places.map(|place| place(u32::MAX)).into_iter().chain([Place::Whole]) {
            for detail in details {
                packed = packed.with_place(place).with_detail(detail);
                assert_eq!((packed.place(), packed.detail()), (place, detail));
                assert_eq!((packed.kind(), packed.cause()), (ErrorKind::Limit, "things"));
            }
        }
    }
}
