//! Hash maps in scratch memory, for the text form's names. They stay off the compile path.

use core::alloc::Layout;
use core::hash::Hash;
use core::ptr::NonNull;

use allocator_api2::alloc::{AllocError, Allocator};
use foldhash::fast::FixedState;
use hashbrown::{HashMap, TryReserveError};

use super::Scratch;
use crate::error::Result;

struct Bump<'s>(Scratch<'s>);

// SAFETY: each block is the map's alone for `'s`, and has the size and alignment that were asked for.
unsafe impl Allocator for Bump<'_> {
    fn allocate(&self, layout: Layout) -> Result<NonNull<[u8]>, AllocError> {
        let start = self.0.take::<u8>(layout.size().saturating_add(layout.align())).map_err(|_| AllocError)?;
        // SAFETY: the padding is less than the alignment, which was taken beyond the size.
        let aligned = unsafe { start.add(start.addr().get().wrapping_neg() & (layout.align() - 1)) };
        Ok(NonNull::slice_from_raw_parts(aligned, layout.size()))
    }

    unsafe fn deallocate(&self, _: NonNull<u8>, _: Layout) {}
}

/// A map that reports running out of room.
pub(crate) struct Map<'s, K, V>(HashMap<K, V, FixedState, Bump<'s>>);

impl<'s, K: Hash + Eq + Copy, V: Copy> Map<'s, K, V> {
    pub(crate) fn new(scratch: Scratch<'s>) -> Self {
        Self(HashMap::with_hasher_in(FixedState::default(), Bump(scratch)))
    }

    pub(crate) fn get(&self, key: K) -> Option<V> {
        self.0.get(&key).copied()
    }

    /// Gives the value that the key had.
    pub(crate) fn insert(&mut self, key: K, value: V) -> Result<Option<V>> {
        match self.0.try_reserve(1) {
            Ok(()) => Ok(self.0.insert(key, value)),
            Err(TryReserveError::AllocError { layout }) => Err(self.0.allocator().0.arena.no_room(layout.size())),
            Err(TryReserveError::CapacityOverflow) => Err(self.0.allocator().0.arena.no_room(usize::MAX)),
        }
    }
}
