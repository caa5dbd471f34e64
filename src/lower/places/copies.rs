//! Copies and clears large aggregates with loops, so that the code does not grow with the lengths of their arrays.

use super::{Pointer, Step};
use crate::error::{Error, Result};
use crate::ir::{Initial, LoopHints, Op, Space, Traits, Type, Var};
use crate::lower::types::Class;
use crate::lower::{Lower, Rvalue, STEPS_PER_BLOCK, TypeId};

/// A value with more scalars is *large*. A smaller one is best left as scalars, of which those that nothing uses vanish.
/// It might also fit the registers, where a loop would need a second array to copy from, and so scratch memory.
const MOST_SCALARS_UNROLLED: u32 = 512;
/// Where size counts, a copy from memory to memory of more scalars is a loop too.
const MOST_SCALARS_FOR_SIZE: u32 = 32;
/// Inside a large value, an array with more scalars is a loop.
const MOST_SCALARS_IN_A_TRIP: u32 = 16;
/// How far back [`Lower::is_unchanged`] looks.
const MOST_RECORDS_SINCE: usize = 64;

const UNLIKE: Error = Error::invalid("the two sides of a copy have different parts");

impl Lower<'_, '_> {
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn is_large(&self, ty: TypeId) -> bool {
        !ty.is_vector() && self.types[ty].scalars > MOST_SCALARS_UNROLLED
    }

    /// Whether a loop should copy it, if both sides are memory anyway.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn is_worth_a_loop(&self, ty: TypeId) -> bool {
        let most = if self.copies_for_size { MOST_SCALARS_FOR_SIZE } else { MOST_SCALARS_UNROLLED };
        !ty.is_vector() && self.types[ty].scalars > most
    }

    /// Whether `pointer` is to large data that a run-time index reaches by an offset.
    pub(crate) fn suits_a_loop(&self, pointer: &Pointer) -> bool {
        self.is_worth_a_loop(pointer.ty)
            && self.types[pointer.ty].is_data()
            && pointer.is_memory()
            && pointer.element_levels == 0
            && !matches!(pointer.space, Space::Input | Space::Output)
    }

    /// Whether what `pointer` points to surely holds what it did when the IR had so many `records`.
    pub(crate) fn is_unchanged(&self, pointer: &Pointer, records: u16) -> bool {
        let builder = &self.flow.builder;
        let earlier = core::iter::successors(Some(builder.cursor), |&value| Some(builder.ir.prev(value)));
        // A loop may come round to a store that has not been read yet. Whatever was open then has closed, or is around
        // the cursor, so all that is newer lies in between.
        let is_harmless = |op: Op| !op.is(Traits::EFFECT) && op != Op::Loop;
        let mut recent = earlier.skip(1).take(MOST_RECORDS_SINCE);
        let stop = recent.find(|&value| value.id() < records || !is_harmless(builder.ir[value].op()));
        pointer.space.is_read_only() || stop.is_some_and(|value| value.id() < records)
    }

    /// Whether all the scalars of an aggregate are zeros.
    pub(crate) fn is_zero(&self, aggregate: Rvalue) -> bool {
        self.scalars(aggregate).iter().all(|&scalar| self.flow.builder.ir.constant(scalar) == Some(0))
    }

    /// A new private array that holds what `source` does.
    #[cold]
    pub(crate) fn private_copy(&mut self, source: &Pointer) -> Result<Pointer> {
        let copy = self.declare_private(source.ty, true)?;
        self.copy_in_loops(&copy, Some(source)).map(|()| copy)
    }

    /// As `copy_in_loops`, for places that may overlap, as those at two addresses can.
    pub(crate) fn copy_large(&mut self, target: &Pointer, source: &Pointer) -> Result<()> {
        let may_overlap = target.address.is_some() && source.address.is_some();
        let source = if may_overlap { self.private_copy(source)? } else { *source };
        self.copy_in_loops(target, Some(&source))
    }

    /// Copies `source` to `target`, or zeros if there is none. Both [suit a loop](Self::suits_a_loop), they do not
    /// overlap in part, and their types differ only in layout.
    #[cold]
    pub(crate) fn copy_in_loops(&mut self, target: &Pointer, source: Option<&Pointer>) -> Result<()> {
        // The walk holds a step for the target and one for the source. An array's has its loop's counter.
        let (outer, mut parts) = (self.places.walk.len(), [*target, *source.unwrap_or(target)]);
        loop {
            self.budget.spend(STEPS_PER_BLOCK)?;
            let (info, other) = (&self.types[parts[0].ty], &self.types[parts[1].ty]);
            if (info.class, info.count, info.scalars) != (other.class, other.count, other.scalars) {
                return Err(UNLIKE);
            } else if info.scalars <= MOST_SCALARS_IN_A_TRIP {
                let mark = self.mark();
                let value = if source.is_some() { self.load(&parts[1]) } else { self.zero(parts[0].ty) }?;
                let value = match value.ty.matches(parts[0].ty) {
                    true => value,
                    false => self.retype(value, parts[0].ty)?.ok_or(UNLIKE)?,
                };
                self.store(&parts[0], value)?;
                self.release(mark);
            } else {
                let counter = if info.class == Class::Array { Some(self.begin_counted_loop()?) } else { None };
                for part in &mut parts {
                    self.places.walk.push(Step { pointer: *part, next: counter.unwrap_or_default().0 })?;
                    if let Some(counter) = counter {
                        let index = self.flow.read(counter, Type::I32);
                        let _in_memory = self.step_at_run_time(part, index)?;
                    }
                }
                if counter.is_some() {
                    continue;
                }
            }
            if !self.next_members(outer, &mut parts)? {
                return Ok(());
            }
        }
    }

    /// Ends the loops and the structs of the walk that are done, and moves `parts` to the next members, if there are any.
    fn next_members(&mut self, outer: usize, parts: &mut [Pointer; 2]) -> Result<bool> {
        while let Some([target, source]) = self.places.walk.tail(outer).last_chunk() {
            let (info, next) = (&self.types[target.pointer.ty], source.next);
            if info.class == Class::Array {
                self.end_counted_loop(Var(next), info.count)?;
            } else if next < info.count {
                *parts = [target.pointer, source.pointer];
                self.places.walk.top().next += 1;
                return parts.iter_mut().try_for_each(|member| self.step(member, next)).map(|()| true);
            }
            self.places.walk.truncate(self.places.walk.len() - 2);
        }
        Ok(false)
    }

    fn begin_counted_loop(&mut self) -> Result<Var> {
        self.flow.begin_scope()?;
        let counter = self.flow.declare(1, Initial::Zero)?;
        let hints = if self.copies_for_size { LoopHints::empty() } else { LoopHints::DONT_UNROLL };
        self.flow.begin_loop(hints).map(|()| counter)
    }

    fn end_counted_loop(&mut self, counter: Var, trips: u32) -> Result<()> {
        let (index, builder) = (self.flow.read(counter, Type::I32), self.builder());
        let (one, trips) = (builder.i32(1), builder.i32(trips));
        let next = builder.binary(Op::IAdd, index, one);
        let is_done = builder.binary(Op::ULe, trips, next);
        self.flow.write(counter, next);
        self.flow.break_if(is_done)?;
        self.flow.end_loop()?;
        self.flow.end_scope()
    }
}
