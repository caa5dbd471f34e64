//! Keeps one copy of each constant array, filled once.
//!
//! glslang stores a `const` array to a fresh variable before each look-up. So a store of constants to the whole of an
//! array is put off, and a stand-in marks its place. At the end, the arrays that nothing else has changed are shared and
//! filled at the start of the shader. The others get their stores after all.

use super::Reader;
use super::ids::{Entry, Kind};
use super::pointers::{Pointer, Rule};
use crate::arena::{Scratch, Table};
use crate::error::Result;
use crate::ir::{Access, Op, Rewrites, Space, Value};

/// How many earlier tables are compared with each.
const MOST_COMPARED: usize = 256;

/// A store that has been put off.
#[derive(Clone, Copy, Default)]
pub(super) struct Fill {
    array: Pointer,
    contents: Entry,
    stand_in: Value,
}

/// What a variable holds, by the stores to it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Holds {
    Nothing,
    /// The contents of this fill.
    Table(u16),
    Anything,
}

impl Reader<'_, '_> {
    /// Says whether it has dealt with the store of an aggregate.
    pub(super) fn put_off_fill(&mut self, array: &Pointer, contents: Entry) -> Result<bool> {
        let ir = &*self.flow.builder.ir;
        let is_whole = |unit: u8| {
            let bytes = self.info(array.sort).scalars.wrapping_mul(unit.into());
            array.offset == 0 && !array.dynamic.is_some() && bytes == ir.variable(array.variable).bytes.get()
        };
        let may_be_table = match array.rule {
            Rule::Even(unit) => is_whole(unit),
            // This attempt is lost, and inside a loop each scalar would take a phi.
            Rule::Variables => self.progress.must_retry && self.info(array.sort).scalars > 16,
            _ => false,
        };
        if !may_be_table || !self.scalars_of(contents).iter().all(|&scalar| ir[scalar].op() == Op::Const) {
            return Ok(false);
        }
        let count = self.scalars(array.sort)?;
        if array.is_memory() {
            let (zero, access) = (self.builder().i32(0), Access::new(Space::Private, 4, array.flags));
            let stand_in = self.builder().store(array.variable, zero, zero, access);
            self.fills.push(Fill { array: *array, contents, stand_in })?;
            self.kept_pool = self.kept_pool.max(contents.low() + count);
        }
        Ok(true)
    }

    fn scalars_of(&self, aggregate: Entry) -> &[Value] {
        debug_assert!(aggregate.kind == Kind::Aggregate);
        let count = self.info(aggregate.sort()).scalars as usize;
        self.pool.tail(aggregate.low() as usize).get(..count).unwrap_or_default()
    }

    fn are_alike(&self, a: &Fill, b: &Fill) -> bool {
        let (first, second) = (self.scalars_of(a.contents), self.scalars_of(b.contents));
        core::ptr::eq(first, second) || first == second
    }

    #[cold]
    pub(super) fn fill_tables(&mut self, scratch: Scratch) -> Result<()> {
        self.flow.builder.status()?;
        let (mut holds, mut tables) = (self.survey_fills(scratch)?, scratch.list::<Fill>(0)?);
        // What was numbered last is not visible where the stores go.
        self.builder().rewrites = Rewrites::FOLD;
        let end = self.builder().cursor;
        for number in 0..self.fills.len() {
            let fill = self.fills[number];
            let variable = fill.array.variable;
            let cursor = match holds[variable] {
                Holds::Anything => Some(fill.stand_in),
                Holds::Nothing => None,
                Holds::Table(_) => {
                    holds[variable] = Holds::Nothing;
                    let same = tables.iter().rev().take(MOST_COMPARED).find(|table| self.are_alike(table, &fill));
                    if let Some(table) = same {
                        self.builder().ir.replace(variable, table.array.variable);
                        None
                    } else {
                        tables.push(fill)?;
                        Some(self.builder().ir.next(Value::ENTRY))
                    }
                }
            };
            if let Some(cursor) = cursor {
                self.builder().cursor = cursor;
                self.store_parts(&fill.array, fill.contents)?;
            }
            self.builder().ir.remove(fill.stand_in);
        }
        self.builder().cursor = end;
        Ok(())
    }

    /// What each variable holds. A stand-in has `Anything`.
    fn survey_fills<'s>(&self, scratch: Scratch<'s>) -> Result<Table<'s, Holds>> {
        let ir = &*self.flow.builder.ir;
        let mut holds = scratch.table(ir.record_count(), Holds::Nothing)?;
        for (number, fill) in (0..).zip(self.fills.iter()) {
            holds[fill.stand_in] = Holds::Anything;
            holds[fill.array.variable] = match holds[fill.array.variable] {
                Holds::Nothing => Holds::Table(number),
                Holds::Table(first) if self.are_alike(&self.fills[first], fill) => Holds::Table(first),
                _ => Holds::Anything,
            };
        }
        for write in ir.body().filter(|&value| matches!(ir[value].op(), Op::Store | Op::Atomic)) {
            if ir[write].access().space() == Space::Private && holds[write] == Holds::Nothing {
                holds[ir[write].args[0]] = Holds::Anything;
            }
        }
        Ok(holds)
    }
}
