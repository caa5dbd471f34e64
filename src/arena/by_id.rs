//! Tables and lists that only one type of id can index, so that mixing up two kinds of id does not compile.

use core::marker::PhantomData;
use core::ops::{Deref, DerefMut, Index, IndexMut};

use super::{List, Table};

/// A place in a [`ById`]. It must not also be a [`Key`](super::Key), which indexes any table.
pub(crate) trait Id: Copy {
    fn index(self) -> usize;
}

/// A table or a list, indexed by `K`. All else is as for the container itself.
pub(crate) struct ById<K, C>(C, PhantomData<K>);

pub(crate) type TableById<'s, K, V> = ById<K, Table<'s, V>>;
pub(crate) type ListById<'s, K, V> = ById<K, List<'s, V>>;

impl<K, C> From<C> for ById<K, C> {
    #[inline(always)]
    fn from(container: C) -> Self {
        Self(container, PhantomData)
    }
}

impl<K, C> Deref for ById<K, C> {
    type Target = C;

    #[inline(always)]
    fn deref(&self) -> &C {
        &self.0
    }
}

impl<K, C> DerefMut for ById<K, C> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut C {
        &mut self.0
    }
}

impl<K: Id, C: Index<usize>> Index<K> for ById<K, C> {
    type Output = C::Output;

    #[inline(always)]
    #[cfg_attr(debug_assertions, track_caller)]
    fn index(&self, id: K) -> &C::Output {
        &self.0[id.index()]
    }
}

impl<K: Id, C: IndexMut<usize>> IndexMut<K> for ById<K, C> {
    #[inline(always)]
    #[cfg_attr(debug_assertions, track_caller)]
    fn index_mut(&mut self, id: K) -> &mut C::Output {
        &mut self.0[id.index()]
    }
}
