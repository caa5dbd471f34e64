//! Large arrays and structs that are loaded whole. Most are only stored again, which a loop can do.
//!
//! So such a load makes no scalars, but an operand that says where they are. If that memory may have changed by the time
//! of a use, the load's id is marked, and in the next attempt it takes a private copy.

use super::{Values, wrong_type};
use crate::error::Result;
use crate::lower::{Pointer, Rvalue, TypeId};
use crate::spirv::read::ids::{Marks, Operand};

#[derive(Clone, Copy, Default)]
pub(super) struct Unloaded {
    pointer: Pointer,
    /// The slot of the load's id.
    slot: u32,
    /// How many records the IR had at the load, unless the pointer is to a copy that never changes.
    records: Option<u16>,
}

impl Values<'_, '_> {
    /// Defines `id` as what `pointer` points to, which suits a loop.
    #[cold]
    pub(in crate::spirv::read) fn define_unloaded(&mut self, id: u32, mut pointer: Pointer) -> Result<()> {
        let (slot, mut records) = (self.ids.slot(id)?, Some(self.builder().ir.record_count() as u16));
        if self.ids.marks[slot].contains(Marks::INDEXED) {
            if !self.lower.is_large(pointer.ty) {
                let value = self.lower.load(&pointer)?;
                return self.define(id, Operand::value(value));
            }
            (pointer, records) = (self.lower.private_copy(&pointer)?, None);
        }
        self.unloaded.push(Unloaded { pointer, slot, records })?;
        self.define(id, Operand::unloaded(pointer.ty, self.unloaded.len() as u32 - 1))
    }

    /// Where the scalars of an operand are, if it has not been loaded yet.
    #[cfg_attr(not(small), inline(always))]
    pub(in crate::spirv::read) fn source_of(&mut self, operand: Operand) -> Option<Pointer> {
        operand.as_unloaded().map(|number| self.current_source(number))
    }

    #[cold]
    fn current_source(&mut self, number: u32) -> Pointer {
        let Unloaded { pointer, slot, records } = self.unloaded[number];
        if records.is_some_and(|records| !self.lower.is_unchanged(&pointer, records)) {
            self.note_indexed(slot);
        }
        pointer
    }

    /// Loads a large value, or a part of one, as a value of type `ty`, which may have another layout.
    #[cold]
    pub(in crate::spirv::read) fn load_as(&mut self, id: u32, source: &Pointer, ty: TypeId) -> Result<Rvalue> {
        let value = self.lower.load(source)?;
        if value.ty.matches(ty) { Ok(value) } else { self.lower.retype(value, ty)?.ok_or(wrong_type(id)) }
    }

    /// Stores the large value that `id` stands for.
    #[cold]
    pub(in crate::spirv::read) fn store_large(&mut self, target: &Pointer, id: u32) -> Result<()> {
        let operand = self.operand(id)?;
        if operand.ty().matches(target.ty)
            && self.lower.suits_a_loop(target)
            && let Some(source) = self.source_of(operand)
        {
            return self.lower.copy_large(target, &source);
        }
        let value = self.value_of(id, target.ty)?;
        self.store_any(target, value)
    }

    /// As `store`, for a value that may be large.
    pub(in crate::spirv::read) fn store_any(&mut self, target: &Pointer, value: Rvalue) -> Result<()> {
        if self.lower.suits_a_loop(target) && !self.lower.is_recent_table(value) {
            if self.lower.is_zero(value) {
                return self.lower.copy_in_loops(target, None);
            } else if self.lower.is_large(target.ty)
                && !self.retry.copies_large_values
                && !self.lower.is_constant(value)
            {
                // Most likely it comes from a variable, which a loop could copy if it were memory.
                self.retry.ask_for_copies();
            }
            if self.retry.is_due {
                return Ok(());
            }
        }
        self.store(target, value)
    }
}
