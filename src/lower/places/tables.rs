//! Keeps one copy of each constant array, filled once.
//!
//! A function's `const` array is a new variable each time that the function is inlined, and glslang even makes one for
//! each look-up. With a store for every scalar of every copy, the IR would run out of ids before any pass could see that
//! they are equal. So a store of constants to the whole of an array is put off, and a placeholder marks where it was. At
//! the end, the arrays that nothing else has changed are shared, and filled at the start of the shader. The others get
//! their stores after all.

use super::{Pointer, Rule};
use crate::arena::{Scratch, Table};
use crate::error::Result;
use crate::ir::{Access, Op, Rewrites, Space, Value};
use crate::lower::{Lower, Rvalue};

/// How many earlier tables are compared with each.
const MOST_COMPARED: usize = 256;

/// A store that has been put off.
#[derive(Clone, Copy, Default)]
pub(super) struct Fill {
    array: Pointer,
    contents: Rvalue,
    placeholder: Value,
}

/// What a variable holds, by the stores to it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Holds {
    Nothing,
    /// The contents of this fill.
    Table(u16),
    Anything,
}

impl Lower<'_, '_> {
    /// Says whether it has dealt with the store of an aggregate.
    pub(super) fn put_off_fill(&mut self, array: &Pointer, contents: Rvalue) -> Result<bool> {
        let Rule::Even(unit) = array.rule else { return Ok(false) };
        let bytes = self.types[array.ty].scalars.wrapping_mul(unit.into());
        let is_whole = array.is_at_start() && bytes == self.builder().ir.variable(array.variable).bytes.get();
        if !is_whole {
            return Ok(false);
        } else if !self.is_recent_table(contents) {
            if !self.is_constant(contents) {
                return Ok(false);
            }
            let count = self.count_scalars(array.ty)?;
            self.pool.keep(contents, count);
        }
        let (zero, access) = (self.builder().i32(0), Access::new(Space::Private, 4, array.flags));
        let placeholder = self.builder().store(array.variable, zero, zero, access);
        self.places.fills.push(Fill { array: *array, contents, placeholder }).map(|()| true)
    }

    /// Whether a recent fill has these very scalars, so that a look-up need not cost the length of its table.
    pub(crate) fn is_recent_table(&self, contents: Rvalue) -> bool {
        let is_same = |fill: &Fill| core::ptr::eq(self.scalars(fill.contents), self.scalars(contents));
        self.places.fills.iter().rev().take(MOST_COMPARED).any(is_same)
    }

    fn are_alike(&self, a: &Fill, b: &Fill) -> bool {
        let (first, second) = (self.scalars(a.contents), self.scalars(b.contents));
        core::ptr::eq(first, second) || first == second
    }

    #[inline]
    pub(in crate::lower) fn fill_tables(&mut self, scratch: Scratch) -> Result<()> {
        if self.places.fills.is_empty() { Ok(()) } else { self.share_and_fill(scratch) }
    }

    #[cold]
    fn share_and_fill(&mut self, scratch: Scratch) -> Result<()> {
        let (mut holds, mut tables) = (self.survey_fills(scratch)?, scratch.list::<Fill>(0)?);
        // What was numbered last is not visible where the stores go.
        self.builder().rewrites = Rewrites::FOLD;
        for number in 0..self.places.fills.len() {
            let fill = self.places.fills[number];
            let variable = fill.array.variable;
            let cursor = match holds[variable] {
                Holds::Anything => Some(fill.placeholder),
                Holds::Nothing => None,
                Holds::Table(_) => {
                    holds[variable] = Holds::Nothing;
                    let same = tables.iter().rev().take(MOST_COMPARED).find(|table| self.are_alike(table, &fill));
                    if let Some(table) = same {
                        self.builder().ir.replace(variable, table.array.variable);
                        None
                    } else {
                        tables.push(fill)?;
                        let ir = &self.builder().ir;
                        Some(ir.next(ir.before_work()))
                    }
                }
            };
            if let Some(cursor) = cursor {
                self.builder().cursor = cursor;
                self.store_leaves(&fill.array, fill.contents)?;
            }
            self.builder().ir.remove(fill.placeholder);
        }
        Ok(())
    }

    /// What each variable holds. A placeholder has `Anything`.
    fn survey_fills<'s>(&self, scratch: Scratch<'s>) -> Result<Table<'s, Holds>> {
        let (ir, fills) = (&*self.flow.builder.ir, &self.places.fills);
        let mut holds = scratch.table(ir.record_count(), Holds::Nothing)?;
        for (number, fill) in (0..).zip(fills.iter()) {
            holds[fill.placeholder] = Holds::Anything;
            holds[fill.array.variable] = match holds[fill.array.variable] {
                Holds::Nothing => Holds::Table(number),
                Holds::Table(first) if self.are_alike(&fills[first], fill) => Holds::Table(first),
                _ => Holds::Anything,
            };
        }
        for write in ir.body().filter(|&value| matches!(ir[value].op(), Op::Store | Op::Atomic)) {
            if ir[write].access().space() == Space::Private && holds[write] == Holds::Nothing {
                holds[ir[write].base()] = Holds::Anything;
            }
        }
        Ok(holds)
    }
}
