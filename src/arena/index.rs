//! A hash table in one block of the caller's memory, for the cache. It stays off the compile path.

use core::alloc::Layout;
use core::cell::Cell;
use core::ptr::NonNull;

use allocator_api2::alloc::{AllocError, Allocator};

/// Gives its memory to the first request that fits it, and refuses every other.
pub(crate) struct Block<'m>(Cell<&'m mut [u8]>);

pub(crate) type Index<'m, T> = hashbrown::HashTable<T, Block<'m>>;

// SAFETY: the memory is given out once, for `'m`, with the size and alignment that were asked for.
unsafe impl Allocator for Block<'_> {
    fn allocate(&self, layout: Layout) -> Result<NonNull<[u8]>, AllocError> {
        let memory = self.0.take();
        let gap = memory.as_ptr().addr().wrapping_neg() & (layout.align() - 1);
        memory.get_mut(gap..).and_then(|rest| rest.get_mut(..layout.size())).map(NonNull::from).ok_or(AllocError)
    }

    unsafe fn deallocate(&self, _: NonNull<u8>, _: Layout) {}
}

// SAFETY: only the table has it, and that allocates only through `&mut self`.
unsafe impl Sync for Block<'_> {}

/// An empty table that can never be larger than `memory`.
pub(crate) fn index_in<T>(memory: &mut [u8]) -> Index<'_, T> {
    Index::new_in(Block(Cell::new(memory)))
}
