//! The caller's memory. This module holds all of the crate's `unsafe`, but for one call of `Arena::over_shared`.
//!
//! An [`Arena`] is used from both ends: the IR grows up from its start, and scratch tables are taken from its end.
//! So the boundary between the two is wherever they have got to, and the peak of their sum is the size that works.
//!
//! Scratch holds types with padding, whose bytes are uninitialised, and the caller may read its memory once it has it
//! back. So the outermost scope zeroes what it used, and what outlives every scope has no padding.

#[cfg(feature = "r600")]
mod by_id;
mod fault;
mod front;
#[cfg(feature = "cache")]
mod index;
mod list;
#[cfg(feature = "glsl")]
mod lists;
#[cfg(feature = "text-form")]
mod map;
mod table;

use core::cell::Cell;
use core::marker::PhantomData;
use core::ops::Range;
use core::ptr::NonNull;

use zerocopy::IntoBytes;

use crate::error::{Buffer, Error, Result};
#[cfg(feature = "r600")]
pub(crate) use by_id::{Id, ListById, TableById};
pub(crate) use fault::{Fault, FaultCell};
pub(crate) use front::Front;
#[cfg(feature = "cache")]
pub(crate) use index::{Index, index_in};
pub(crate) use list::List;
#[cfg(feature = "text-form")]
pub(crate) use map::Map;
pub(crate) use table::{Key, Table};

/// Every scratch allocation is aligned to this, and is a multiple of it.
const ALIGN: usize = 8;

/// The size of a type that scratch can hold.
const fn item_bytes<T>() -> usize {
    const { assert!(align_of::<T>() <= ALIGN && size_of::<T>() > 0) };
    size_of::<T>()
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
    /// How far from the end scopes have reached since the last wipe. The front never lies within it.
    deepest: Cell<usize>,
    /// Where the lasting tables of the outermost scope start, and where all end, counted from the end.
    lasting_start: Cell<Option<usize>>,
    lasting_end: Cell<usize>,
    faults: FaultCell,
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
            deepest: Cell::new(0),
            lasting_start: Cell::new(None),
            lasting_end: Cell::new(0),
            faults: FaultCell::default(),
            memory: PhantomData,
        }
    }

    /// An arena that has no room for scratch, and whose front is `bytes`.
    ///
    /// # Safety
    /// Nothing may write to the front.
    pub(crate) unsafe fn over_shared(bytes: &'m [u8], role: Buffer) -> Self {
        Self { start: NonNull::from(bytes).cast(), whole: bytes.len(), ..Self::new(&mut [], role) }
    }

    /// A size that is enough for all the work so far, at any alignment.
    pub fn peak_bytes(&self) -> usize {
        self.peak.get().max(self.front_bytes.get() + self.scratch_bytes.get()) + ALIGN
    }

    #[cfg(feature = "r600")]
    pub(crate) fn role(&self) -> Buffer {
        self.role
    }

    /// A handle for taking working memory.
    pub fn scratch(&self) -> Scratch<'_> {
        Scratch { arena: self, depth: 0 }
    }

    /// `len` copies of `fill` that outlast the arena: a result, for as long as the memory is lent.
    /// Take all of a result's tables in a row, as scratch between them would not be wiped.
    #[cfg(feature = "r600")]
    pub(crate) fn lasting<T: Copy + IntoBytes>(&self, len: usize, fill: T) -> Result<&'m mut [T]> {
        let start = self.scratch_bytes.get();
        debug_assert!(self.lasting_start.get().is_none() || start == self.lasting_end.get());
        let items = self.take::<T>(len)?;
        self.lasting_start.set(self.lasting_start.get().or(Some(start)));
        self.lasting_end.set(self.scratch_bytes.get());
        // SAFETY: these bytes were just taken. The items may not fill the last of them.
        unsafe { self.wipe(start..self.scratch_bytes.get().min(start + ALIGN)) };
        for index in 0..len {
            // SAFETY: `take` gave room for `len` items.
            unsafe { items.add(index).write(fill) };
        }
        // SAFETY: no scope takes back or wipes a lasting table, and the memory is lent for `'m`.
        Ok(unsafe { core::slice::from_raw_parts_mut(items.as_ptr(), len) })
    }

    /// Ends the arena, and gives back the memory below what was taken to last.
    #[cfg(feature = "r600")]
    pub(crate) fn into_unused(self) -> &'m mut [u8] {
        // SAFETY: only lasting tables outlive the arena, and they lie past this length.
        unsafe { core::slice::from_raw_parts_mut(self.start.as_ptr(), self.size - self.scratch_bytes.get()) }
    }

    /// Takes uninitialised room for `len` items from the end.
    #[cfg(feature = "r600")]
    #[inline]
    fn take<T>(&self, len: usize) -> Result<NonNull<T>> {
        self.take_items(len, item_bytes::<T>()).map(NonNull::cast)
    }

    #[inline]
    fn take_items(&self, len: usize, item_bytes: usize) -> Result<NonNull<u8>> {
        // With these bounds nothing below overflows.
        let (used, is_sane) = (self.scratch_bytes.get(), len <= u32::MAX as usize && item_bytes <= u16::MAX.into());
        let bytes = (len as u64).wrapping_mul(item_bytes as u64).wrapping_add(ALIGN as u64 - 1) & !(ALIGN as u64 - 1);
        if !is_sane || bytes + (used + self.front_bytes.get()) as u64 > self.size as u64 {
            return Err(self.no_room(len.saturating_mul(item_bytes)));
        }
        let bytes = bytes as usize;
        self.scratch_bytes.set(used + bytes);
        // SAFETY: `used + bytes <= size`, so the offset is inside the lent memory.
        Ok(unsafe { self.start.add(self.size - used - bytes) })
    }

    /// Zeroes bytes, which are counted from the end.
    ///
    /// # Safety
    /// They are within `size`, and nothing refers to them.
    unsafe fn wipe(&self, bytes: Range<usize>) {
        /// The C library clears a longer run with one repeated instruction, which Valgrind counts once for each byte.
        const PIECE: usize = 2048;
        let mut end = bytes.end;
        while end > bytes.start {
            let length = PIECE.min(end - bytes.start);
            // SAFETY: the caller's promise.
            unsafe { self.start.add(self.size - end).write_bytes(0, length) };
            end -= length;
        }
    }

    /// Opens a scope, and gives what `close_scope` needs.
    #[inline]
    fn open_scope(&self) -> Scope {
        let (mark, depth) = (self.scratch_bytes.get(), self.open_scopes.get() + 1);
        self.open_scopes.set(depth);
        Scope { mark, depth, outer_user: self.outermost_user.replace(depth) }
    }

    fn close_scope(&self, Scope { mark, depth, outer_user }: Scope) {
        let is_taken_back = self.outermost_user.get() >= depth;
        self.open_scopes.set(depth - 1);
        self.outermost_user.set(self.outermost_user.get().min(outer_user));
        if is_taken_back {
            self.note_peak();
            let reached = self.scratch_bytes.replace(mark.max(self.lasting_end.get()));
            self.deepest.set(self.deepest.get().max(reached));
        }
        if depth == 1 {
            let (kept, lasting) = (self.scratch_bytes.get(), self.lasting_start.take());
            // SAFETY: nothing lives beyond `kept`, nor, in a scope that is taken back, before its lasting tables.
            unsafe {
                self.wipe(kept..self.deepest.take());
                self.wipe(mark..lasting.filter(|_| is_taken_back).unwrap_or(mark));
            }
        }
    }

    /// Gives the first `bytes` to the front, wiping any of them that a scope has used. No scratch is alive there.
    #[inline]
    fn extend_front(&self, bytes: usize) {
        let beyond = self.size.saturating_sub(bytes);
        if self.deepest.get() > beyond {
            // SAFETY: these bytes are in neither the old front nor living scratch.
            unsafe { self.wipe(beyond..self.deepest.replace(beyond)) };
        }
        self.front_bytes.set(bytes);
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

/// An open scope.
struct Scope {
    /// The scratch bytes in use when it opened.
    mark: usize,
    depth: u32,
    /// The arena's `outermost_user` when it opened.
    outer_user: u32,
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
        let scope = self.arena.open_scope();
        let result = work(Scratch { arena: self.arena, depth: scope.depth });
        self.arena.close_scope(scope);
        result
    }

    /// A scope for a check that only a build with assertions makes. What it takes does not count towards the peak.
    #[cfg(all(debug_assertions, feature = "r600"))]
    pub(crate) fn unmetered<R>(self, work: impl for<'t> FnOnce(Scratch<'t>) -> R) -> R {
        self.arena.note_peak();
        let peak = self.arena.peak.get();
        let result = self.scope(work);
        self.arena.peak.set(peak);
        result
    }

    /// The scope for all of a public call's work. After a fault, it gives the internal error.
    pub(crate) fn call<R>(self, work: impl for<'t> FnOnce(Scratch<'t>) -> Result<R>) -> Result<R> {
        let result = self.scope(work);
        self.faults().check().and(result)
    }

    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn faults(self) -> &'s FaultCell {
        &self.arena.faults
    }

    /// Takes uninitialised room for `len` items, which nothing else refers to during `'s`.
    #[inline]
    fn take<T>(self, len: usize) -> Result<NonNull<T>> {
        self.take_items(len, item_bytes::<T>()).map(NonNull::cast)
    }

    /// A build for size has one copy of this, and not one for each type.
    #[cfg_attr(not(small), inline)]
    #[cfg_attr(small, inline(never))]
    fn take_items(self, len: usize, item_bytes: usize) -> Result<NonNull<u8>> {
        let arena = self.arena;
        arena
            .take_items(len, item_bytes)
            .inspect(|_| arena.outermost_user.set(arena.outermost_user.get().min(self.depth)))
    }

    /// A table of `len` copies of `fill`.
    pub(crate) fn table<T: Copy>(self, len: usize, fill: T) -> Result<Table<'s, T>> {
        Table::new(self, len, fill)
    }

    /// An empty list with room for `capacity` items. It moves to a larger place when it outgrows that.
    pub(crate) fn list<T: Copy + Default>(self, capacity: usize) -> Result<List<'s, T>> {
        List::new(self, capacity)
    }

    /// A tuple of such lists.
    #[cfg(feature = "glsl")]
    #[inline(always)]
    pub(crate) fn lists<L: lists::Lists<'s, N>, const N: usize>(self, capacities: &[u8; N]) -> Result<L> {
        L::new(self, capacities)
    }

    /// A list that may outlive a public call, as a `ShaderBuilder`'s do. No scope wipes it.
    pub(crate) fn unpadded_list<T: Copy + Default + IntoBytes>(self, capacity: usize) -> Result<List<'s, T>> {
        List::new(self, capacity)
    }
}

#[cfg(test)]
mod tests;
