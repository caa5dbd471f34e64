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

pub(super) struct Numbering<'s> {
    /// The newest entry of each bucket, counted from 1.
    buckets: Table<'s, u16>,
    entries: List<'s, Entry>,
    scratch: Scratch<'s>,
}

#[cfg_attr(not(small), inline(always))]
pub(crate) fn hash(head: u32, bits: u64) -> u16 {
    const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;
    ((bits ^ u64::from(head).rotate_right(20)).wrapping_mul(GOLDEN_RATIO) >> 48) as u16
}

impl<'s> Numbering<'s> {
    pub(super) fn new(scratch: Scratch<'s>, expected: usize) -> Result<Self> {
        let expected = expected.clamp(8, 1 << 15);
        Ok(Self { buckets: scratch.table(expected, 0)?, entries: scratch.unpadded_list(expected)?, scratch })
    }

    #[cfg_attr(not(small), inline(always))]
    fn bucket(&self, hash: u16) -> usize {
        // The high bits of a product are the well mixed ones.
        (usize::from(hash) * self.buckets.len()) >> u16::BITS
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn find(&self, hash: u16, is_same: impl Fn(Value) -> bool) -> Option<Value> {
        let mut at = self.buckets[self.bucket(hash)];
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
        self.entries.push(Entry { value, hash, older: self.buckets[bucket] })?;
        self.buckets[bucket] = self.entries.len() as u16;
        Ok(())
    }

    #[cold]
    fn grow(&mut self) -> Result<()> {
        self.entries.reserve(1)?;
        if self.entries.len() < self.buckets.len() {
            return Ok(());
        }
        self.buckets = self.scratch.table((2 * self.entries.len()).next_power_of_two().min(1 << 15), 0)?;
        for index in 0..self.entries.len() {
            let bucket = self.bucket(self.entries[index].hash);
            self.entries[index].older = core::mem::replace(&mut self.buckets[bucket], index as u16 + 1);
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
            self.buckets[bucket] = entry.older;
        }
    }
}
