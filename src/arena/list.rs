//! A growing list in scratch memory, whose indexing cannot panic.

use core::marker::PhantomData;
use core::ops::{Deref, DerefMut, Index, IndexMut};
use core::ptr::NonNull;

use super::{Fault, Key, Scratch, item_bytes};
use crate::error::Result;

/// Like a [`Table`](super::Table), but with the spare item in front, so that the room behind needs no filling.
#[repr(transparent)]
pub(crate) struct List<'s, T> {
    room: Room<'s>,
    memory: PhantomData<&'s mut [T]>,
}

/// A list without its type, so that a build for size has one copy of the code that takes memory.
pub(super) struct Room<'s> {
    /// The first item. The spare one is just before it.
    items: NonNull<u8>,
    len: usize,
    capacity: usize,
    scratch: Scratch<'s>,
}

impl<'s> Room<'s> {
    /// Room for `capacity` items, with a copy of the spare one before it.
    ///
    /// # Safety
    /// `spare` points at `item_bytes` readable bytes.
    #[cfg_attr(small, inline(never))]
    #[cfg_attr(not(small), inline(always))]
    unsafe fn new(scratch: Scratch<'s>, capacity: usize, spare: NonNull<u8>, item_bytes: usize) -> Result<Self> {
        // SAFETY: the caller's promise, and the place is fresh.
        unsafe {
            Self::new_with(scratch, capacity, item_bytes, |place| place.copy_from_nonoverlapping(spare, item_bytes))
        }
    }

    /// # Safety
    /// `write_spare` puts an item of `item_bytes` at the place that it is given.
    #[inline(always)]
    pub(super) unsafe fn new_with(
        scratch: Scratch<'s>,
        capacity: usize,
        item_bytes: usize,
        write_spare: impl FnOnce(NonNull<u8>),
    ) -> Result<Self> {
        let start = scratch.take_items(capacity.saturating_add(1), item_bytes)?;
        write_spare(start);
        // SAFETY: there is room for the spare item and `capacity` more.
        Ok(Self { items: unsafe { start.add(item_bytes) }, len: 0, capacity, scratch })
    }

    /// Moves to a place with room for `more` items.
    ///
    /// # Safety
    /// `item_bytes` is the size that it was made with.
    #[cold]
    #[inline(never)]
    unsafe fn relocate(&mut self, more: usize, item_bytes: usize) -> Result<()> {
        let capacity = self.len.saturating_add(more).max(self.capacity * 2).max(8);
        // SAFETY: the spare item is before the first. The new place is apart from the old, and has room for `len` items.
        unsafe {
            let larger = Self::new(self.scratch, capacity, self.items.sub(item_bytes), item_bytes)?;
            larger.items.copy_from_nonoverlapping(self.items, self.len * item_bytes);
            (self.items, self.capacity) = (larger.items, capacity);
        }
        Ok(())
    }
}

impl<'s, T: Copy + Default> List<'s, T> {
    #[inline]
    pub(super) fn new(scratch: Scratch<'s>, capacity: usize) -> Result<Self> {
        let spare = T::default();
        // SAFETY: the pointer and the size are those of `spare`.
        let room = unsafe { Room::new(scratch, capacity, NonNull::from(&spare).cast(), item_bytes::<T>()) };
        room.map(|room| Self { room, memory: PhantomData })
    }

    /// # Safety
    /// `room` was made for this type.
    #[cfg(feature = "glsl")]
    #[inline(always)]
    pub(super) unsafe fn from_room(room: Room<'s>) -> Self {
        Self { room, memory: PhantomData }
    }

    /// Makes sure that `more` items can be added without failing.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn reserve(&mut self, more: usize) -> Result<()> {
        if self.has_room_for(more) { Ok(()) } else { self.relocate(more) }
    }

    #[inline(always)]
    fn relocate(&mut self, more: usize) -> Result<()> {
        // SAFETY: `new` made the room for items of this type.
        unsafe { self.room.relocate(more, item_bytes::<T>()) }
    }

    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn push(&mut self, item: T) -> Result<()> {
        if self.room.len == self.room.capacity {
            self.relocate(1)?;
        }
        // SAFETY: now `len < capacity`.
        unsafe { self.items().add(self.room.len).write(item) };
        self.room.len += 1;
        Ok(())
    }

    /// As `push`, where `reserve` has made room. Without room, it is a fault.
    #[cfg_attr(not(small), inline(always))]
    #[cfg_attr(debug_assertions, track_caller)]
    pub(crate) fn push_reserved(&mut self, item: T) {
        self.push_reserved_if(true, item);
    }

    /// The same if `is_wanted`, with no branch on that. There must be room either way.
    #[cfg_attr(not(small), inline(always))]
    #[cfg_attr(debug_assertions, track_caller)]
    pub(crate) fn push_reserved_if(&mut self, is_wanted: bool, item: T) {
        if self.room.len < self.room.capacity {
            // SAFETY: the place is within the capacity.
            unsafe { self.items().add(self.room.len).write(item) };
            self.room.len += usize::from(is_wanted);
        } else {
            self.room.scratch.faults().note(Fault::FullList);
        }
    }

    /// Whether `more` items can be added without moving the list.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn has_room_for(&self, more: usize) -> bool {
        more <= self.room.capacity - self.room.len
    }

    /// Whether the next `push` will move the list.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn is_full(&self) -> bool {
        self.room.capacity == self.room.len
    }

    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn extend_from_slice(&mut self, items: &[T]) -> Result<()> {
        self.reserve(items.len())?;
        // SAFETY: `reserve` made room, and `items` cannot borrow from `self`.
        unsafe { self.items().add(self.room.len).copy_from_nonoverlapping(NonNull::from(items).cast(), items.len()) };
        self.room.len += items.len();
        Ok(())
    }

    /// Cuts the list to `len` items, or pads it with `fill`.
    #[inline]
    pub(crate) fn resize(&mut self, len: usize, fill: T) -> Result<()> {
        self.reserve(len.saturating_sub(self.room.len))?;
        for index in self.room.len..len {
            // SAFETY: `reserve` left `len <= capacity`.
            unsafe { self.items().add(index).write(fill) };
        }
        self.room.len = len;
        Ok(())
    }

    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn pop(&mut self) -> Option<T> {
        let last = self.last().copied()?;
        self.room.len -= 1;
        Some(last)
    }

    /// The last item of a stack that has one. An empty stack is a fault.
    #[cfg_attr(not(small), inline(always))]
    #[cfg_attr(debug_assertions, track_caller)]
    pub(crate) fn top(&mut self) -> &mut T {
        if self.is_empty() {
            self.room.scratch.faults().note(Fault::EmptyStack);
        }
        // SAFETY: before the end there is the last item or the spare one.
        unsafe { self.items().add(self.room.len).sub(1).as_mut() }
    }

    /// Takes the [top](Self::top) off.
    #[cfg_attr(not(small), inline(always))]
    #[cfg_attr(debug_assertions, track_caller)]
    pub(crate) fn pop_top(&mut self) -> T {
        let top = *self.top();
        self.room.len = self.room.len.saturating_sub(1);
        top
    }

    /// Adds an item before the one at `index`, or at the end if that is the length.
    pub(crate) fn insert(&mut self, index: usize, item: T) -> Result<()> {
        self.reserve(1)?;
        let index = self.room.scratch.faults().index_or(index, self.room.len + 1, self.room.len);
        // A loop, as in `remove`: `memmove` would take 1.5 KiB of a microcontroller's flash.
        // SAFETY: `reserve` made room for the items from `index` on to move up by one.
        unsafe {
            (index..self.room.len).rev().for_each(|at| self.items().add(at + 1).write(self.items().add(at).read()));
            self.items().add(index).write(item);
        }
        self.room.len += 1;
        Ok(())
    }

    /// Takes out one item, keeping the order of the rest.
    #[cfg(feature = "r600")]
    #[inline]
    pub(crate) fn remove(&mut self, index: usize) {
        if index < self.room.len {
            self.room.len -= 1;
            for at in index..self.room.len {
                // SAFETY: both places held items a moment ago.
                unsafe { self.items().add(at).write(self.items().add(at + 1).read()) };
            }
        } else {
            self.room.scratch.faults().note(Fault::Index);
        }
    }

    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn truncate(&mut self, len: usize) {
        self.room.len = self.room.len.min(len);
    }

    /// The slice's own has a bounds check that a build for size keeps.
    #[cfg(feature = "r600")]
    pub(crate) fn reverse(&mut self) {
        let mut items = self.iter_mut();
        while let (Some(first), Some(last)) = (items.next(), items.next_back()) {
            core::mem::swap(first, last);
        }
    }

    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn clear(&mut self) {
        self.room.len = 0;
    }

    /// The items from `start` on; none if that is past the end.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn tail(&self, start: usize) -> &[T] {
        self.get(start..).unwrap_or_default()
    }
}

impl<T> List<'_, T> {
    #[inline(always)]
    fn items(&self) -> NonNull<T> {
        self.room.items.cast()
    }

    #[cfg_attr(small, inline(never))]
    #[cfg_attr(not(small), inline(always))]
    #[cfg_attr(debug_assertions, track_caller)]
    fn place(&self, index: usize) -> NonNull<T> {
        // SAFETY: the first `len` items and the one before them are in the list's room.
        unsafe { self.items().offset(self.room.scratch.faults().index_or(index, self.room.len, usize::MAX) as isize) }
    }
}

impl<T> Deref for List<'_, T> {
    type Target = [T];

    #[cfg_attr(not(small), inline(always))]
    fn deref(&self) -> &[T] {
        // SAFETY: the list owns `len` initialised items.
        unsafe { core::slice::from_raw_parts(self.items().as_ptr(), self.room.len) }
    }
}

impl<T> DerefMut for List<'_, T> {
    #[cfg_attr(not(small), inline(always))]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`.
        unsafe { core::slice::from_raw_parts_mut(self.items().as_ptr(), self.room.len) }
    }
}

impl<T, K: Key> Index<K> for List<'_, T> {
    type Output = T;

    #[cfg_attr(not(small), inline(always))]
    #[cfg_attr(debug_assertions, track_caller)]
    fn index(&self, key: K) -> &T {
        // SAFETY: `place` gives an initialised item that the list owns.
        unsafe { self.place(key.index()).as_ref() }
    }
}

impl<T, K: Key> IndexMut<K> for List<'_, T> {
    #[cfg_attr(not(small), inline(always))]
    #[cfg_attr(debug_assertions, track_caller)]
    fn index_mut(&mut self, key: K) -> &mut T {
        // SAFETY: as for `index`.
        unsafe { self.place(key.index()).as_mut() }
    }
}
