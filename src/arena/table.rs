//! A fixed-length table whose indexing cannot panic.

#[cfg(feature = "r600")]
use core::hint::select_unpredictable;
use core::marker::PhantomData;
use core::ops::{Deref, DerefMut, Index, IndexMut};
use core::ptr::NonNull;

use super::{FaultCell, Scratch};
use crate::error::Result;

/// Something that indexes a table.
pub(crate) trait Key: Copy {
    fn index(self) -> usize;
}

macro_rules! integer_keys {
    ($($integer:ty)*) => {$(
        impl Key for $integer {
            #[cfg_attr(not(small), inline(always))]
            fn index(self) -> usize {
                self as usize
            }
        }
    )*};
}
integer_keys!(u8 u16 u32 usize);

/// A slice in scratch memory, followed by one spare item.
///
/// An index out of range is a fault, and reaches the spare item. Check indices that come from the input with `get`.
pub(crate) struct Table<'s, T> {
    items: NonNull<T>,
    len: usize,
    faults: &'s FaultCell,
    memory: PhantomData<&'s mut [T]>,
}

impl<'s, T: Copy> Table<'s, T> {
    #[inline]
    pub(super) fn new(scratch: Scratch<'s>, len: usize, fill: T) -> Result<Self> {
        let with_spare = len.saturating_add(1);
        let items = scratch.take::<T>(with_spare)?;
        for index in 0..with_spare {
            // SAFETY: `take` gave room for `len + 1` items.
            unsafe { items.add(index).write(fill) };
        }
        Ok(Self { items, len, faults: scratch.faults(), memory: PhantomData })
    }

    /// A table of what `make` gives for each of `sources`. Its spare item is `spare`.
    #[cfg(feature = "r600")]
    #[inline]
    pub(crate) fn mapped<S>(scratch: Scratch<'s>, sources: &[S], spare: T, make: impl Fn(&S) -> T) -> Result<Self> {
        let len = sources.len();
        let items = scratch.take::<T>(len.saturating_add(1))?;
        // SAFETY: `take` gave room for `len + 1` items.
        unsafe {
            sources.iter().enumerate().for_each(|(index, source)| items.add(index).write(make(source)));
            items.add(len).write(spare);
        }
        Ok(Self { items, len, faults: scratch.faults(), memory: PhantomData })
    }

    /// The same table, for a shorter time.
    #[cfg(front_end)]
    pub(crate) fn reborrow(&mut self) -> Table<'_, T> {
        Table { items: self.items, len: self.len, faults: self.faults, memory: PhantomData }
    }

    /// The items, for as long as the scratch memory lives.
    #[cfg(front_end)]
    pub(crate) fn into_slice(self) -> &'s [T] {
        // SAFETY: the table owned `len` initialised items for `'s`, and is gone.
        unsafe { core::slice::from_raw_parts(self.items.as_ptr(), self.len) }
    }
}

impl<T> Table<'_, T> {
    /// The item at `index`, or the spare one past the end, with no branch and no fault. It is for an index that has
    /// been checked before, and for which "past the end" means "none".
    #[cfg(feature = "r600")]
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn or_spare(&mut self, index: usize) -> &mut T {
        // SAFETY: the table owns `len + 1` initialised items.
        unsafe { self.items.add(select_unpredictable(index < self.len, index, self.len)).as_mut() }
    }

    #[cfg_attr(small, inline(never))]
    #[cfg_attr(not(small), inline(always))]
    #[cfg_attr(debug_assertions, track_caller)]
    fn place(&self, index: usize) -> NonNull<T> {
        // SAFETY: the table has room for `len + 1` items.
        unsafe { self.items.add(self.faults.index_or(index, self.len, self.len)) }
    }
}

impl<T> Deref for Table<'_, T> {
    type Target = [T];

    #[cfg_attr(not(small), inline(always))]
    fn deref(&self) -> &[T] {
        // SAFETY: the table owns `len + 1` initialised items.
        unsafe { core::slice::from_raw_parts(self.items.as_ptr(), self.len) }
    }
}

impl<T> DerefMut for Table<'_, T> {
    #[cfg_attr(not(small), inline(always))]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`.
        unsafe { core::slice::from_raw_parts_mut(self.items.as_ptr(), self.len) }
    }
}

impl<T, K: Key> Index<K> for Table<'_, T> {
    type Output = T;

    #[cfg_attr(not(small), inline(always))]
    #[cfg_attr(debug_assertions, track_caller)]
    fn index(&self, key: K) -> &T {
        // SAFETY: the table owns `len + 1` initialised items.
        unsafe { self.place(key.index()).as_ref() }
    }
}

impl<T, K: Key> IndexMut<K> for Table<'_, T> {
    #[cfg_attr(not(small), inline(always))]
    #[cfg_attr(debug_assertions, track_caller)]
    fn index_mut(&mut self, key: K) -> &mut T {
        // SAFETY: as for `index`.
        unsafe { self.place(key.index()).as_mut() }
    }
}
