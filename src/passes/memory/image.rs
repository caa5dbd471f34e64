//! A short run of memory, as the byte of a value that each of its bytes holds; and loads and stores of its parts.

use core::ops::Range;

use super::Edit;
use crate::analysis::Known;
use crate::arena::{Scratch, Table};
use crate::error::Result;
use crate::ir::{Access, Op, Type, Value};

/// The most bytes that are rearranged at once. It is twice the widest access.
pub(crate) const MAX_SPAN: i32 = 256;
pub(crate) const DWORD: i32 = 4;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Byte {
    value: Value,
    index: u8,
}

/// Places are counted from the address of an access. New ones are modelled on the *anchor*, at first that same one.
pub(crate) struct Image<'s> {
    bytes: Table<'s, Byte>,
    anchor: Value,
    anchor_place: i32,
    /// Of place 0.
    phase: Known,
    span: Range<i32>,
}

impl<'s> Image<'s> {
    pub(crate) fn new(scratch: Scratch<'s>) -> Result<Self> {
        let bytes = scratch.table(MAX_SPAN as usize, Byte::default())?;
        Ok(Self { bytes, anchor: Value::NONE, anchor_place: 0, phase: Known::default(), span: 0..0 })
    }

    /// Starts again with nothing known of `span`.
    pub(crate) fn reset(&mut self, anchor: Value, phase: Known, span: Range<i32>) {
        self.bytes.iter_mut().take(span.len()).for_each(|byte| *byte = Byte::default());
        (self.anchor, self.anchor_place, self.phase, self.span) = (anchor, 0, phase, span);
    }

    /// Takes another anchor, which stands at `place`.
    pub(crate) fn anchor_at(&mut self, anchor: Value, place: i32) {
        (self.anchor, self.anchor_place) = (anchor, place);
    }

    pub(crate) fn span(&self) -> Range<i32> {
        self.span.clone()
    }

    /// What is known of the address of `place`.
    pub(crate) fn phase_at(&self, place: i32) -> Known {
        self.phase.offset_by(place)
    }

    fn byte(&self, place: i32) -> Byte {
        self.bytes[(place - self.span.start) as usize]
    }

    pub(crate) fn has(&self, place: i32) -> bool {
        self.byte(place).value.is_some()
    }

    /// Puts `value` at `places`, wherever nothing is yet.
    pub(crate) fn lay_under(&mut self, value: Value, places: Range<i32>) {
        for place in places.start.max(self.span.start)..places.end.min(self.span.end) {
            if !self.has(place) {
                self.bytes[(place - self.span.start) as usize] = Byte { value, index: (place - places.start) as u8 };
            }
        }
    }

    /// Loads `places` at the cursor, as components of `dword` if they are whole dwords.
    pub(crate) fn load(&mut self, edit: &mut Edit, places: Range<i32>, dword: Type) {
        let (base, offset) = edit.beside(self.anchor, places.start - self.anchor_place);
        let access = self.access_at(edit, places.start);
        let loaded = edit.load(message_type(&places, dword), base, offset, access);
        self.lay_under(loaded, places);
    }

    /// Stores `places` at the cursor, as components of `dword` if they are whole dwords.
    pub(crate) fn store(&self, edit: &mut Edit, places: Range<i32>, dword: Type) {
        let value = self.value(edit, message_type(&places, dword), places.start);
        let (base, offset) = edit.beside(self.anchor, places.start - self.anchor_place);
        let access = self.access_at(edit, places.start);
        edit.store(base, offset, value, access);
    }

    fn access_at(&self, edit: &Edit, place: i32) -> Access {
        let model = edit.ir[self.anchor].access();
        Access::new(model.space(), self.phase_at(place).alignment(), model.flags())
    }

    /// Builds the value of type `ty` that stands at `place`. Bytes of which nothing is known are undefined.
    pub(crate) fn value(&self, edit: &mut Edit, ty: Type, place: i32) -> Value {
        let width = ty.scalar().bytes() as i32;
        edit.vector_with(ty.lanes(), |edit, component| self.scalar(edit, ty.scalar(), place + component as i32 * width))
    }

    fn scalar(&self, edit: &mut Edit, ty: Type, place: i32) -> Value {
        let (first, width) = (self.byte(place), ty.bytes() as i32);
        let is_one_lane = edit.ty(first.value).bits() == ty.bits()
            && i32::from(first.index) & (width - 1) == 0
            && self.run_length(place, width) == width;
        if is_one_lane {
            let component = lane_holding(edit, first);
            return edit.retype(component, ty);
        }
        let low = self.bits(edit, place, width.min(DWORD));
        let high = if width > DWORD { self.bits(edit, place + DWORD, DWORD) } else { Value::NONE };
        edit.join_dwords(ty, low, high)
    }

    /// How many bytes from `place` on, up to `most`, follow one another in one value.
    fn run_length(&self, place: i32, most: i32) -> i32 {
        let first = self.byte(place);
        let follows =
            |&step: &i32| self.byte(place + step) == Byte { index: first.index.wrapping_add(step as u8), ..first };
        (0..most).take_while(follows).count() as i32
    }

    /// An i32 whose low `length` bytes are those at `place`.
    fn bits(&self, edit: &mut Edit, place: i32, length: i32) -> Value {
        let (mut result, mut done) = (None, 0);
        while done < length {
            let byte = self.byte(place + done);
            if !byte.value.is_some() {
                done += 1;
                continue;
            }
            let component = lane_holding(edit, byte);
            let width = DWORD.min(edit.ty(component).bytes() as i32);
            let skipped = i32::from(byte.index) & (width - 1);
            let taken = self.run_length(place + done, (width - skipped).min(length - done)).max(1);
            let dword = edit.dword(component, i32::from(byte.index) & DWORD != 0);
            let mut part = edit.with_constant(Op::UShr, dword, (8 * skipped).into());
            if skipped + taken < width && done + taken < length {
                part = edit.with_constant(Op::And, part, (1 << (8 * taken)) - 1);
            }
            part = edit.with_constant(Op::Shl, part, (8 * done).into());
            result = Some(result.map_or(part, |lower| edit.binary(Op::Or, lower, part)));
            done += taken;
        }
        result.unwrap_or_else(|| edit.undef(Type::I32))
    }
}

fn lane_holding(edit: &mut Edit, byte: Byte) -> Value {
    let value = edit.ir.resolve(byte.value);
    let component = u32::from(byte.index).unbounded_shr(edit.ty(value).scalar().bytes().trailing_zeros());
    edit.extract(value, component as usize)
}

fn message_type(places: &Range<i32>, dword: Type) -> Type {
    match places.len() {
        1 => Type::I8,
        2 => Type::I16,
        bytes => dword.with_lanes(bytes / DWORD as usize),
    }
}
