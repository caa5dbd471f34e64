//! Reads and writes the variables of a vector together, with no branch for each lane.

use super::variables::{Slot, ZERO};
use super::{Flow, Var, Variables};
use crate::arena::Key;
use crate::bounded::Bounded;
use crate::ir::Type;
use crate::ir::lanes::{Components, packed, unpacked};

impl Flow<'_, '_, '_> {
    /// A quick `read_lanes`, unless a variable needs a phi or has not been written.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn read_plainly(&self, first: Var, shape: Type) -> Option<Components> {
        self.variables.read_plainly(first, shape.lanes())
    }

    /// [`read`](Self::read) for each lane of `shape`, from `first` on.
    #[inline(never)]
    pub(crate) fn read_lanes(&mut self, first: Var, shape: Type) -> Components {
        let mut components = Components::default();
        for (index, component) in components.iter_mut().enumerate().take(shape.lanes()) {
            *component = self.read(first.plus(index), shape.scalar());
        }
        components
    }

    /// A quick `write_lanes`, unless the innermost construct has not changed a variable before.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn write_plainly(&mut self, first: Var, shape: Type, components: Components) -> Option<()> {
        self.variables.write_plainly(first, shape.lanes(), components)
    }

    /// [`write`](Self::write), likewise.
    #[inline(never)]
    pub(crate) fn write_lanes(&mut self, first: Var, shape: Type, components: Components) {
        for (index, component) in components.into_iter().enumerate().take(shape.lanes()) {
            self.write(first.plus(index), component);
        }
    }
}

impl Variables<'_> {
    #[cfg_attr(not(small), inline(always))]
    fn read_plainly(&self, first: Var, count: usize) -> Option<Components> {
        let slots: &[Slot; 4] = self.slots.get(first.index()..first.index() + 4)?.first_chunk()?;
        let values = packed([slots[0].value, slots[1].value, slots[2].value, slots[3].value]);
        let is_known = self.loop_depth == 0 || are_at_least(depths(slots), count, self.loop_depth);
        (is_known && are_at_least(values, count, ZERO.id() + 1)).then(|| unpacked(values))
    }

    #[cfg_attr(not(small), inline(always))]
    fn write_plainly(&mut self, first: Var, count: usize, components: Components) -> Option<()> {
        let slots: &mut [Slot; 4] = self.slots.get_mut(first.index()..first.index() + 4)?.first_chunk_mut()?;
        if self.depth != 0 && !are_at_least(depths(slots), count, self.depth) {
            return None;
        }
        // Lanes past the last land on it, and it comes after them.
        for lane in [3, 2, 1, 0] {
            slots[Bounded(lane.min(count - 1))].value = components[Bounded(lane)];
        }
        Some(())
    }
}

#[cfg_attr(not(small), inline(always))]
fn depths(slots: &[Slot; 4]) -> u64 {
    slots.iter().rev().fold(0, |later, slot| later << 16 | u64::from(slot.depth))
}

/// Compares the first `count` of the four numbers in a word all at once. `least` is below 2^15.
#[cfg_attr(not(small), inline(always))]
fn are_at_least(numbers: u64, count: usize, least: u16) -> bool {
    const ONES: u64 = 0x0001_0001_0001_0001;
    const TOPS: [u64; 4] = [0x8000, 0x8000_8000, 0x8000_8000_8000, ONES << 15];
    // A number that is too small borrows the top bit that it has been lent, and had none of its own.
    let tops = TOPS[Bounded(count - 1)];
    !((numbers | tops).wrapping_sub(u64::from(least) * ONES) | numbers) & tops == 0
}
