//! Finds the constant tables: private arrays whose every store puts the same constant in the same place.
//!
//! Such an array is read-only data. A target fills it once, in whatever way suits it, and passes over the stores. It does
//! not matter where those stand if the array starts undefined, since a load that came before them could give anything.
//!
//! Cost: two walks, and a table by value.

use crate::arena::{List, Scratch, Table};
use crate::error::Result;
use crate::ir::views::Memory;
use crate::ir::{Ir, Op, Space, Value, VariableFlags};

/// An array of which little is stored is left as it is, which keeps the work in proportion to the stores.
const WORDS_PER_STORE: u32 = 8;
/// How many earlier tables are compared with each.
const MOST_COMPARED: usize = 256;

#[derive(Clone, Copy, Default)]
struct Array {
    stores: u16,
    is_loaded: bool,
    may_change: bool,
    /// Where its words start.
    start: u32,
    /// The first table that has the same contents, which may be this one. None if it is no table.
    original: Value,
}

pub(crate) struct ConstantTables<'s> {
    /// By variable.
    arrays: Table<'s, Array>,
    words: List<'s, Option<u32>>,
}

impl<'s> ConstantTables<'s> {
    pub(crate) fn find(ir: &Ir, scratch: Scratch<'s>) -> Result<Self> {
        let mut tables = Self { arrays: scratch.table(ir.record_count(), Array::default())?, words: scratch.list(0)? };
        tables.survey(ir);
        for (value, variable) in ir.variables() {
            let (array, words) = (&mut tables.arrays[value], variable.bytes.get().div_ceil(4));
            if array.stores != 0 && !array.may_change && words <= WORDS_PER_STORE * u32::from(array.stores) {
                (array.start, array.original) = (tables.words.len() as u32, value);
                tables.words.resize(tables.words.len() + words as usize, None)?;
            }
        }
        for store in ir.body().filter(|&value| ir[value].op() == Op::Store) {
            if tables.original(ir[store].base()).is_some() && tables.take_in(ir, store).is_none() {
                tables.arrays[ir[store].base()].original = Value::NONE;
            }
        }
        tables.find_copies(ir, scratch).map(|()| tables)
    }

    /// The table that stands for `variable`, if that is one.
    pub(crate) fn original(&self, variable: Value) -> Option<Value> {
        Some(self.arrays[variable].original).filter(|original| original.is_some())
    }

    /// A table's contents. A word that nothing stores may be taken as zero.
    pub(crate) fn words(&self, ir: &Ir, table: Value) -> &[Option<u32>] {
        let count = ir.variable(table).bytes.get().div_ceil(4) as usize;
        self.words.tail(self.arrays[table].start as usize).get(..count).unwrap_or_default()
    }

    fn survey(&mut self, ir: &Ir) {
        let mut depth = 0u32;
        for value in ir.body() {
            let record = &ir[value];
            match record.op() {
                Op::Branch | Op::Loop => depth += 1,
                Op::Merge | Op::Exit => depth -= 1,
                op @ (Op::Load | Op::Store | Op::Atomic) if record.access().space() == Space::Private => {
                    let Memory { base, offset, .. } = record.memory();
                    let array = &mut self.arrays[ir.root(base)];
                    array.may_change |= op == Op::Atomic || record.access().is_volatile() || ir.root(base) != base;
                    if op == Op::Store {
                        let is_in_time = ir.variable(base).is(VariableFlags::UNSET) || (depth == 0 && !array.is_loaded);
                        array.may_change |= !is_in_time || ir.constant(offset).is_none();
                        array.stores += 1;
                    }
                    array.is_loaded |= op == Op::Load;
                }
                _ => {}
            }
        }
    }

    /// Notes what `store` writes. Gives nothing unless that is whole words of constants, which agree with the others.
    fn take_in(&mut self, ir: &Ir, store: Value) -> Option<()> {
        let Memory { base: table, offset, data } = ir[store].memory();
        let (mut offset, ty) = (ir.constant(offset)?, ir[data].ty());
        let scalar_bytes = u64::from(ty.scalar().bytes());
        for component in 0..ty.lanes() {
            let bits = ir.constant(if ir[data].op() == Op::Vector { ir.operand(data, component) } else { data })?;
            if !offset.is_multiple_of(4) || offset + scalar_bytes > ir.variable(table).bytes.get().into() {
                return None;
            }
            let first = self.arrays[table].start as usize + offset as usize / 4;
            for (at, word) in (first..).zip([bits as u32, (bits >> 32) as u32]).take(scalar_bytes.div_ceil(4) as usize)
            {
                (*self.words[at].get_or_insert(word) == word).then_some(())?;
            }
            offset += scalar_bytes;
        }
        Some(())
    }

    fn find_copies(&mut self, ir: &Ir, scratch: Scratch) -> Result<()> {
        let mut originals = scratch.list(0)?;
        for (table, _) in ir.variables() {
            if self.original(table).is_none() {
                continue;
            }
            let is_same = |&&other: &&Value| self.words(ir, other) == self.words(ir, table);
            match originals.iter().rev().take(MOST_COMPARED).find(is_same) {
                Some(&original) => self.arrays[table].original = original,
                None => originals.push(table)?,
            }
        }
        Ok(())
    }
}
