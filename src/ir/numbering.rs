//! The table behind value numbering: hash chains that unwind like a stack when a region ends.

use zerocopy::IntoBytes;

use super::Value;
use crate::arena::{List, Scratch, Table};
use crate::error::Result;

#[derive(Clone, Copy, Default, IntoBytes)]
#[repr(C)]
struct Entry {
    value: Value,
    hash: u16,
    /// The next older entry of the same bucket, counted from 1.
    older: u16,
}

#[derive(Clone, Copy, Default)]
#[repr(C, align(4))]
struct Bucket {
    /// Its newest entry, counted from 1.
    newest: u16,
    /// A Bloom filter of its entries' hashes, which spares most searches the chain.
    filter: u16,
}

pub(super) struct Numbering<'s> {
    buckets: Table<'s, Bucket>,
    entries: List<'s, Entry>,
    scratch: Scratch<'s>,
}

#[cfg_attr(not(small), inline(always))]
fn filter_bit(hash: u16) -> u16 {
    1 << (hash % 16)
}

#[cfg_attr(not(small), inline(always))]
pub(crate) fn hash(head: u32, bits: u64) -> u16 {
    const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;
    ((bits ^ u64::from(head).rotate_right(20)).wrapping_mul(GOLDEN_RATIO) >> 48) as u16
}

impl<'s> Numbering<'s> {
    #[inline]
    pub(super) fn new(scratch: Scratch<'s>, expected: usize, buckets: usize) -> Result<Self> {
        let buckets = scratch.table(buckets.clamp(4, 1 << 14), Bucket::default())?;
        Ok(Self { buckets, entries: scratch.unpadded_list(expected.clamp(8, 1 << 15))?, scratch })
    }

    #[cfg_attr(not(small), inline(always))]
    fn bucket(&self, hash: u16) -> usize {
        // The high bits of a product are the well mixed ones.
        (usize::from(hash) * self.buckets.len()) >> u16::BITS
    }

    /// False if no entry has this hash.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn may_have(&self, hash: u16) -> bool {
        self.buckets[self.bucket(hash)].filter & filter_bit(hash) != 0
    }

    /// Adds an entry, unless another may have its hash or there is no room at hand. It calls nothing.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn insert_new(&mut self, hash: u16, value: Value) -> Option<()> {
        let bucket = self.bucket(hash);
        let bucket = self.buckets.get_mut(bucket).filter(|_| !cfg!(small) && !self.entries.is_full())?;
        let filter = bucket.filter | filter_bit(hash);
        if filter == bucket.filter {
            return None;
        }
        bucket.filter = filter;
        let older = core::mem::replace(&mut bucket.newest, self.entries.len() as u16 + 1);
        self.entries.push_reserved(Entry { value, hash, older });
        Some(())
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn find(&self, hash: u16, is_same: impl Fn(Value) -> bool) -> Option<Value> {
        let mut at = self.buckets[self.bucket(hash)].newest;
        while let Some(entry) = self.entries.get(usize::from(at).wrapping_sub(1)) {
            if entry.hash == hash && is_same(entry.value) {
                return Some(entry.value);
            }
            at = entry.older;
        }
        None
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn insert(&mut self, hash: u16, value: Value) -> Result<()> {
        if self.entries.is_full() {
            self.grow()?;
        }
        let bucket = self.bucket(hash);
        let Bucket { newest, filter } = self.buckets[bucket];
        self.entries.push_reserved(Entry { value, hash, older: newest });
        self.buckets[bucket] = Bucket { newest: self.entries.len() as u16, filter: filter | filter_bit(hash) };
        Ok(())
    }

    #[cold]
    fn grow(&mut self) -> Result<()> {
        self.entries.reserve(1)?;
        if self.entries.len() < 2 * self.buckets.len() {
            return Ok(());
        }
        self.buckets = self.scratch.table(self.entries.len().next_power_of_two().min(1 << 14), Bucket::default())?;
        for index in 0..self.entries.len() {
            let hash = self.entries[index].hash;
            let bucket = self.bucket(hash);
            let Bucket { newest, filter } = self.buckets[bucket];
            self.entries[index].older = newest;
            self.buckets[bucket] = Bucket { newest: index as u16 + 1, filter: filter | filter_bit(hash) };
        }
        Ok(())
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    /// Forgets all but the first `len` entries.
    pub(super) fn unwind(&mut self, len: usize) {
        while self.entries.len() > len {
            let entry = self.entries.pop_top();
            let bucket = self.bucket(entry.hash);
            // While older entries remain, the filter keeps this one's bit, which does no harm.
            let bucket = &mut self.buckets[bucket];
            *bucket = Bucket { newest: entry.older, filter: if entry.older == 0 { 0 } else { bucket.filter } };
        }
    }
}
