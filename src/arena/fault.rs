//! How a broken invariant becomes an internal error, where nothing may panic.
//!
//! Code that cannot return an error, such as indexing, notes a [`Fault`] in its arena and carries on with a harmless
//! stand-in. Each public call asks the arena before it returns. With debug assertions, a fault panics where it happens.

use core::cell::Cell;

use crate::error::{Error, Result};

/// What should never happen.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Fault {
    Index,
    FullList,
    EmptyStack,
    /// The IR was being changed when a bug was found.
    SpoiltIr,
}

/// The latest fault in an arena. It is never cleared.
#[derive(Default)]
pub(crate) struct FaultCell(Cell<Option<Fault>>);

/// The crate's unit tests go without, so that they see what a release build does.
const PANICS: bool = cfg!(all(debug_assertions, not(test)));

impl FaultCell {
    #[cfg_attr(not(small), inline(always))]
    #[cfg_attr(debug_assertions, track_caller)]
    pub(crate) fn note(&self, fault: Fault) {
        // A branch that is never taken costs less than a conditional move, which the compiler would otherwise choose.
        core::hint::cold_path();
        debug_assert!(!PANICS || matches!(fault, Fault::SpoiltIr), "fault: {fault:?}");
        self.0.set(Some(fault));
    }

    /// `index` if it is below `len`, as it is unless there is a bug.
    #[cfg_attr(not(small), inline(always))]
    #[cfg_attr(debug_assertions, track_caller)]
    pub(super) fn index_or(&self, index: usize, len: usize, otherwise: usize) -> usize {
        debug_assert!(index < len || !PANICS, "index {index} of {len}");
        if index < len {
            return index;
        }
        self.note(Fault::Index);
        otherwise
    }

    /// The internal error, if there has been a fault. It outranks any other outcome, which may only follow from it.
    pub(crate) fn check(&self) -> Result<()> {
        Err(Error::internal(match self.0.get() {
            None => return Ok(()),
            Some(Fault::Index) => "an index is out of range",
            Some(Fault::FullList) => "a list has no room left",
            Some(Fault::EmptyStack) => "a stack is empty",
            Some(Fault::SpoiltIr) => "an earlier one has spoilt the IR",
        }))
    }
}
