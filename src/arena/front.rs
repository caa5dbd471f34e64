//! The array that grows up from the start of an arena: the IR's records.

use core::marker::PhantomData;
use core::ops::{Deref, DerefMut};
use core::ptr::NonNull;

use zerocopy::{FromBytes, IntoBytes, Unaligned};

use super::{Arena, FaultCell};
use crate::error::{Error, Result};

/// Claims end one short of a multiple of this, so a limit of 2^16 - 1 items is never claimed past.
const CLAIM_STEP: usize = 16;

/// At least one item, at the start of an arena. An index out of range is a fault, and reaches item 0.
pub(crate) struct Front<'a, T> {
    items: NonNull<T>,
    len: usize,
    /// Items that scratch may not take: `len`, or more after `reserve`.
    claimed: usize,
    arena: &'a Arena<'a>,
    memory: PhantomData<&'a mut [T]>,
}

impl<'a, T: FromBytes + IntoBytes + Unaligned + Copy> Front<'a, T> {
    /// Takes the first `len` items as the caller left them. An arena has one front at a time.
    pub(crate) fn new(arena: &'a Arena<'a>, len: usize) -> Result<Self> {
        // Old contents are only there before scratch is used.
        let untouched = arena.peak.get() == 0 && arena.scratch_bytes.get() == 0;
        if !untouched || arena.front_taken.replace(true) {
            return Err(Error::invalid("an arena takes one shader, before any other use"));
        }
        let mut front = Self { items: arena.start.cast(), len: 0, claimed: 0, arena, memory: PhantomData };
        front.reserve(len.max(1))?;
        front.len = len.max(1);
        Ok(front)
    }

    /// Makes sure that `more` items can be added without failing.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn reserve(&mut self, more: usize) -> Result<()> {
        if self.try_reserve(more) { Ok(()) } else { Err(self.no_room(more)) }
    }

    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn try_reserve(&mut self, more: usize) -> bool {
        self.has_room_for(more) || self.claim(self.len.saturating_add(more))
    }

    /// Whether an item can be added without asking the arena.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn has_room(&self) -> bool {
        self.len < self.claimed
    }

    /// The same for `count` items.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn has_room_for(&self, count: usize) -> bool {
        count <= self.claimed - self.len
    }

    /// Claims up to `wanted` items, and a few more where there is room, so that most pushes need not ask.
    fn claim(&mut self, wanted: usize) -> bool {
        let scratch = self.arena.scratch_bytes.get();
        let room = if scratch == 0 { self.arena.whole } else { self.arena.size - scratch };
        if wanted > room / size_of::<T>() {
            return false;
        }
        self.claimed = (wanted | (CLAIM_STEP - 1)).min(room / size_of::<T>());
        self.arena.extend_front(self.claimed * size_of::<T>());
        true
    }

    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn faults(&self) -> &'a FaultCell {
        &self.arena.faults
    }

    #[cold]
    pub(crate) fn no_room(&self, more: usize) -> Error {
        self.arena.no_room(more.saturating_mul(size_of::<T>()))
    }

    /// Adds an item, or returns false if there is no room.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn push(&mut self, item: T) -> bool {
        let fits = self.try_reserve(1);
        if fits {
            // SAFETY: `len < claimed`, and scratch keeps out of the claimed items.
            unsafe { self.items.add(self.len).write(item) };
            self.len += 1;
        }
        fits
    }

    /// Adds the first `count` of `items` with no loop, or returns false unless there is room at hand for them all.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn push_first<const N: usize>(&mut self, items: &[T; N], count: usize) -> bool {
        let fits = self.has_room_for(N);
        if fits {
            // SAFETY: `len + N <= claimed`, and a `T` needs no alignment.
            unsafe { self.items.add(self.len).cast().write(*items) };
            self.len += count.min(N);
        }
        fits
    }

    /// Adds items that hold `bytes` and then zeros, or returns false if there is no room.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn push_bytes(&mut self, bytes: &[u8]) -> bool {
        let count = bytes.len().div_ceil(size_of::<T>());
        let fits = self.try_reserve(count);
        if fits && count != 0 {
            // SAFETY: `len + count <= claimed`, `bytes` cannot borrow from `self`, and any bytes are a valid `T`.
            unsafe {
                self.items.add(self.len + count - 1).write(T::new_zeroed());
                self.items
                    .add(self.len)
                    .cast::<u8>()
                    .copy_from_nonoverlapping(NonNull::from(bytes).cast(), bytes.len());
            }
            self.len += count;
        }
        fits
    }

    /// Drops the items from `len` on, and gives their room back to the arena.
    pub(crate) fn truncate(&mut self, len: usize) {
        self.arena.note_peak();
        self.keep_opened(len);
    }

    /// As `truncate`, for items that were only looked at: they do not count towards the peak.
    pub(crate) fn keep_opened(&mut self, len: usize) {
        self.len = self.len.min(len.max(1));
        self.claimed = self.len;
        self.arena.front_bytes.set(self.len * size_of::<T>());
    }

    #[cfg_attr(small, inline(never))]
    #[cfg_attr(not(small), inline(always))]
    #[cfg_attr(debug_assertions, track_caller)]
    fn place(&self, index: usize) -> NonNull<T> {
        // SAFETY: `len` is at least 1.
        unsafe { self.items.add(self.faults().index_or(index, self.len, 0)) }
    }

    #[cfg_attr(not(small), inline(always))]
    #[cfg_attr(debug_assertions, track_caller)]
    pub(crate) fn at(&self, index: usize) -> &T {
        // SAFETY: the item is initialised, needs no alignment, and any bytes are a valid `T`.
        unsafe { self.place(index).as_ref() }
    }

    #[cfg_attr(not(small), inline(always))]
    #[cfg_attr(debug_assertions, track_caller)]
    pub(crate) fn at_mut(&mut self, index: usize) -> &mut T {
        // SAFETY: as for `at`.
        unsafe { self.place(index).as_mut() }
    }
}

impl<T> Deref for Front<'_, T> {
    type Target = [T];

    #[cfg_attr(not(small), inline(always))]
    fn deref(&self) -> &[T] {
        // SAFETY: the front owns `len` initialised items.
        unsafe { core::slice::from_raw_parts(self.items.as_ptr(), self.len) }
    }
}

impl<T> DerefMut for Front<'_, T> {
    #[cfg_attr(not(small), inline(always))]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`.
        unsafe { core::slice::from_raw_parts_mut(self.items.as_ptr(), self.len) }
    }
}
