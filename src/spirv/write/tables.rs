//! Writes a constant table as one variable with an initialiser, in place of its stores and its copies.

use spirv::{Op as Spv, StorageClass};

use super::{Section, Writer};
use crate::analysis::ConstantTables;
use crate::arena::Scratch;
use crate::error::Result;
use crate::ir::{Space, Type, Value};

/// The most parts that an `OpConstantComposite` can have.
const MOST_WORDS: u32 = u16::MAX as u32 - 3;

impl<'w> Writer<'w, '_> {
    pub(super) fn find_tables(&mut self, scratch: Scratch<'w>) -> Result<()> {
        if self.ir.variables().any(|(_, variable)| variable.space() == Space::Private) {
            self.tables = Some(ConstantTables::find(self.ir, scratch)?);
        }
        Ok(())
    }

    /// The table that is written for `variable`, if that is one. It is an array of words, with no type of its own.
    pub(super) fn table_of(&self, variable: Value) -> Option<Value> {
        let is_words = |table: Value| {
            let described = self.ir.variable(table);
            described.ty() == Type::VOID
                && self.ir.layout(table).is_none()
                && (5..=4 * MOST_WORDS).contains(&described.bytes.get())
        };
        self.tables.as_ref()?.original(variable).filter(|&original| is_words(original) && is_words(variable))
    }

    /// Declares `variable`, for which `table` stands. A table comes before its copies.
    pub(super) fn declare_table(&mut self, variable: Value, table: Value, scratch: Scratch) -> Result<()> {
        if variable != table {
            (self.ids[variable], self.first_parts[variable]) = (self.ids[table], self.first_parts[table]);
            return Ok(());
        }
        let ty = self.data_type(table)?;
        let (word, count) =
            (self.parts[self.first_parts[table] + 1].ty, self.ir.variable(table).bytes.get().div_ceil(4));
        let mut entries = scratch.list(count as usize)?;
        for at in 0..count as usize {
            let words = self.tables.as_ref().map(|tables| tables.words(self.ir, table)).unwrap_or_default();
            let bits = words.get(at).copied().flatten().unwrap_or(0);
            entries.push(self.constant(word, bits.into()))?;
        }
        let contents = self.define(Section::Globals, Spv::ConstantComposite, ty, &entries);
        let (class, pointer) = (StorageClass::Function, self.pointer_type(StorageClass::Function, ty));
        self.ids[table] = self.define(Section::Locals, Spv::Variable, pointer, &[class as u32, contents]);
        Ok(())
    }
}
