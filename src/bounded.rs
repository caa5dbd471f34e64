//! Arrays and short lists outside the arena, whose bounds hold unless there is a bug.
//!
//! They have no fault cell at hand, so a bug fails an assertion in tests and in fuzzing. A release build must not
//! panic: there an index wraps, and an item that does not fit is dropped.

use core::ops::{Index, IndexMut};

use crate::arena::Key;

/// An index that is known to lie within its array: `lanes[Bounded(lane)]`.
#[derive(Clone, Copy)]
pub(crate) struct Bounded<K>(pub K);

impl<T, K: Key, const N: usize> Index<Bounded<K>> for [T; N] {
    type Output = T;

    #[cfg_attr(not(small), inline(always))]
    #[cfg_attr(debug_assertions, track_caller)]
    fn index(&self, index: Bounded<K>) -> &T {
        debug_assert!(index.0.index() < N, "index {} of {N}", index.0.index());
        &self[index.0.index() % N]
    }
}

impl<T, K: Key, const N: usize> IndexMut<Bounded<K>> for [T; N] {
    #[cfg_attr(not(small), inline(always))]
    #[cfg_attr(debug_assertions, track_caller)]
    fn index_mut(&mut self, index: Bounded<K>) -> &mut T {
        debug_assert!(index.0.index() < N, "index {} of {N}", index.0.index());
        &mut self[index.0.index() % N]
    }
}

/// The outcome of adding to a list that is known to have room.
pub(crate) trait MustFit {
    fn must_fit(self);
}

impl<E> MustFit for Result<(), E> {
    #[cfg_attr(not(small), inline(always))]
    #[cfg_attr(debug_assertions, track_caller)]
    fn must_fit(self) {
        debug_assert!(self.is_ok(), "a list has no room left");
    }
}

/// Changes an item that `items` is known to have.
#[cfg_attr(not(small), inline(always))]
#[cfg_attr(debug_assertions, track_caller)]
pub(crate) fn set_item<T>(items: &mut [T], index: usize, item: T) {
    debug_assert!(index < items.len(), "index {index} of {}", items.len());
    if let Some(place) = items.get_mut(index) {
        *place = item;
    }
}

/// Copies as many items as both slices have. `copy_from_slice` would link a panic.
#[cfg_attr(not(small), inline(always))]
pub(crate) fn copy_items<T: Copy>(to: &mut [T], from: &[T]) {
    to.iter_mut().zip(from).for_each(|(to, from)| *to = *from);
}
