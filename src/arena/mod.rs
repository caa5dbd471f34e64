//! The caller's memory. This module holds all of the crate's `unsafe`.
//!
//! An [`Arena`] is used from both ends: the IR grows up from its start, and scratch tables are taken from its end.
//! So the boundary between the two is wherever they have got to, and the peak of their sum is the size that works.

mod front;
#[cfg(feature = "cache")]
mod index;
mod list;
#[cfg(feature = "text")]
mod map;
mod table;
mod view;

use core::cell::Cell;
use core::marker::PhantomData;
use core::ptr::NonNull;

use crate::error::{Buffer, Error, Result};
pub(crate) use front::Front;
#[cfg(feature = "cache")]
pub(crate) use index::{Index, index_in};
pub(crate) use list::List;
#[cfg(feature = "text")]
pub(crate) use map::Map;
pub(crate) use table::{Key, Table};

/// Every scratch allocation is aligned to this, and is a multiple of it.
const ALIGN: usize = 8;

/// `index` if it is below `len`, as it is unless there is a bug.
#[cfg_attr(not(small), inline(always))]
fn index_or(index: usize, len: usize, otherwise: usize) -> usize {
    if index < len {
        return index;
    }
    // A branch that is never taken costs less than a conditional move, which the compiler would otherwise choose.
    core::hint::cold_path();
    otherwise
}

/// Memory lent by the caller. It needs no alignment and no initial contents.
pub struct Arena<'m> {
    start: NonNull<u8>,
    /// The length, cut back so that the end is aligned.
    size: usize,
    /// The length as lent; the front may use all of it while there is no scratch.
    whole: usize,
    role: Buffer,
    front_taken: Cell<bool>,
    front_bytes: Cell<usize>,
    scratch_bytes: Cell<usize>,
    peak: Cell<usize>,
    open_scopes: Cell<u32>,
    /// The outermost scope that has allocated since the innermost one opened.
    outermost_user: Cell<u32>,
    memory: PhantomData<&'m mut [u8]>,
}

impl<'m> Arena<'m> {
    /// Lends `memory`. `role` is the name that a "no room" error gives it.
    pub fn new(memory: &'m mut [u8], role: Buffer) -> Self {
        let whole = memory.len();
        let size = whole.saturating_sub(memory.as_ptr_range().end.addr() % ALIGN);
        Self {
            start: NonNull::from(memory).cast(),
            size,
            whole,
            role,
            front_taken: Cell::new(false),
            front_bytes: Cell::new(0),
            scratch_bytes: Cell::new(0),
            peak: Cell::new(0),
            open_scopes: Cell::new(0),
            outermost_user: Cell::new(0),
            memory: PhantomData,
        }
    }

    /// A size that is enough for all the work so far, at any alignment.
    pub fn peak_bytes(&self) -> usize {
        self.peak.get().max(self.front_bytes.get() + self.scratch_bytes.get()) + ALIGN
    }

    /// A handle for taking working memory.
    pub fn scratch(&self) -> Scratch<'_> {
        Scratch { arena: self, depth: 0 }
    }

    /// `len` copies of `fill` that outlast the arena: a result, for as long as the memory is lent.
    pub(crate) fn lasting<T: Copy>(&self, len: usize, fill: T) -> Result<&'m mut [T]> {
        let items = self.scratch().take::<T>(len)?;
        for index in 0..len {
            // SAFETY: `take` gave room for `len` items.
            unsafe { items.add(index).write(fill) };
        }
        // SAFETY: what is taken outside every scope is never taken back, and the memory is lent for `'m`.
        Ok(unsafe { core::slice::from_raw_parts_mut(items.as_ptr(), len) })
    }

    /// Ends the arena, and gives back the memory below what was taken to last.
    #[cfg(feature = "r600")]
    pub(crate) fn into_unused(self) -> &'m mut [u8] {
        let unused = self.size - self.scratch_bytes.get();
        // SAFETY: only lasting tables outlive the arena, and they lie past `unused`. Scratch may have left padding
        // uninitialised, from as far down as its peak reached, so those bytes are written first.
        unsafe {
            let touched = self.size.saturating_sub(self.peak_bytes());
            self.start.add(touched).write_bytes(0, unused.saturating_sub(touched));
            core::slice::from_raw_parts_mut(self.start.as_ptr(), unused)
        }
    }

    /// Records the use so far. It must be called before either end shrinks.
    fn note_peak(&self) {
        self.peak.set(self.peak_bytes() - ALIGN);
    }

    /// Later steps will want more than this one, so the size to try is generous.
    #[cold]
    fn no_room(&self, more: usize) -> Error {
        let needed = self.peak_bytes().saturating_add(more);
        Error::no_room(self.role, needed.saturating_mul(2).max(4096))
    }
}

/// Working memory: a bump allocator whose tables live for `'s`.
#[derive(Clone, Copy)]
pub struct Scratch<'s> {
    arena: &'s Arena<'s>,
    depth: u32,
}

impl<'s> Scratch<'s> {
    /// Runs `work`, then takes back what it allocated through the handle that it is given.
    ///
    /// Allocating through an outer handle meanwhile (a `List` that grows) is sound, but then nothing is taken back.
    pub(crate) fn scope<R>(self, work: impl for<'t> FnOnce(Scratch<'t>) -> R) -> R {
        let arena = self.arena;
        let (mark, depth) = (arena.scratch_bytes.get(), arena.open_scopes.get() + 1);
        let outer_user = arena.outermost_user.replace(depth);
        arena.open_scopes.set(depth);
        let result = work(Scratch { arena, depth });
        arena.open_scopes.set(depth - 1);
        if arena.outermost_user.get() >= depth {
            arena.note_peak();
            arena.scratch_bytes.set(mark);
        }
        arena.outermost_user.set(arena.outermost_user.get().min(outer_user));
        result
    }

    /// Takes uninitialised room for `len` items, which nothing else refers to during `'s`.
    #[inline]
    fn take<T>(self, len: usize) -> Result<NonNull<T>> {
        const { assert!(align_of::<T>() <= ALIGN && size_of::<T>() > 0) };
        let arena = self.arena;
        let bytes = len.saturating_mul(size_of::<T>()).saturating_add(ALIGN - 1) & !(ALIGN - 1);
        let used = arena.scratch_bytes.get();
        if bytes > (arena.size - used).saturating_sub(arena.front_bytes.get()) {
            return Err(arena.no_room(bytes));
        }
        arena.scratch_bytes.set(used + bytes);
        arena.outermost_user.set(arena.outermost_user.get().min(self.depth));
        // SAFETY: `used + bytes <= size`, so the offset is inside the lent memory.
        Ok(unsafe { arena.start.add(arena.size - used - bytes) }.cast())
    }

    /// A table of `len` copies of `fill`.
    pub(crate) fn table<T: Copy>(self, len: usize, fill: T) -> Result<Table<'s, T>> {
        Table::new(self, len, fill)
    }

    /// An empty list with room for `capacity` items. It moves to a larger place when it outgrows that.
    pub(crate) fn list<T: Copy + Default>(self, capacity: usize) -> Result<List<'s, T>> {
        List::new(self, capacity)
    }
}

#[cfg(test)]
mod tests;
