//! Entries end to end in a ring of bytes, and an index to them. A new entry pushes out the oldest.

use core::ops::Range;

use super::entry::Entry;
use super::key::Key;
use crate::arena::{Index, index_in};
use crate::error::{Buffer, Error, Result};

const LEAST_BYTES: usize = 1024;
/// The index has a bucket for this much of the memory, rounded down to a power of two.
const BYTES_PER_BUCKET: usize = 64;
/// An offset and a control byte.
const BUCKET_BYTES: usize = size_of::<u32>() + 1;
/// For the index's alignment and its last group of control bytes.
const INDEX_SLACK: usize = 64;

pub(super) struct Ring<'m> {
    bytes: &'m mut [u8],
    /// The entries from before the last turn. If there are any, they start at `newer_end` or later.
    older: Range<usize>,
    /// The entries since then start at 0.
    newer_end: usize,
    /// Where each live entry starts. One that was replaced stays in the ring, but is not here.
    index: Index<'m, u32>,
    /// Half the capacity: up to there the index clears its tombstones in place, and never has to grow.
    most_entries: usize,
}

fn hash(key: &Key) -> u64 {
    u128::from_le_bytes(*key) as u64
}

/// An entry starts with its key.
fn key_at(bytes: &[u8], offset: u32) -> Option<&Key> {
    bytes.get(offset as usize..)?.first_chunk()
}

impl<'m> Ring<'m> {
    pub(super) fn new(memory: &'m mut [u8]) -> Result<Self> {
        let no_room = Error::no_room(Buffer::Arena, LEAST_BYTES);
        let usable = memory.len().min(u32::MAX as usize);
        let memory = memory.get_mut(..usable).filter(|_| usable >= LEAST_BYTES).ok_or(no_room)?;
        let buckets = 1 << (usable / BYTES_PER_BUCKET).ilog2();
        let (table, bytes) = memory.split_at_mut_checked(buckets * BUCKET_BYTES + INDEX_SLACK).ok_or(no_room)?;
        let mut index = index_in(table);
        index.try_reserve(buckets / 4 * 3, |_| 0).or(Err(no_room))?;
        Ok(Self { bytes, older: 0..0, newer_end: 0, most_entries: index.capacity() / 2, index })
    }

    pub(super) fn len(&self) -> usize {
        self.index.len()
    }

    fn offset_of(&self, key: &Key) -> Option<usize> {
        self.index.find(hash(key), |&offset| key_at(self.bytes, offset) == Some(key)).map(|&offset| offset as usize)
    }

    pub(super) fn find(&self, key: &Key) -> Option<Entry<'_>> {
        Entry::at(self.bytes.get(self.offset_of(key)?..)?)
    }

    /// The live entries, oldest first.
    pub(super) fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        let runs = [self.older.clone(), 0..self.newer_end].map(|run| self.bytes.get(run).unwrap_or_default());
        let offset = |entry: &Entry| entry.bytes.as_ptr().addr() - self.bytes.as_ptr().addr();
        runs.into_iter().flat_map(Entry::each_in).filter(move |entry| self.offset_of(&entry.key) == Some(offset(entry)))
    }

    /// Has `write` fill the room for an entry of `size` bytes, in place of any with that key. One that is larger
    /// than the ring is not kept.
    pub(super) fn insert(&mut self, key: &Key, size: usize, write: impl FnOnce(&mut [u8])) {
        if size > self.bytes.len() {
            return;
        }
        if let Some(offset) = self.offset_of(key) {
            self.forget(key, offset);
        }
        while self.index.len() >= self.most_entries || self.free_end() - self.newer_end < size {
            self.evict();
        }
        let start = self.newer_end;
        self.newer_end += size;
        write(self.bytes.get_mut(start..self.newer_end).unwrap_or_default());
        let rehash = |&offset: &u32| key_at(self.bytes, offset).map_or(0, hash);
        if self.index.try_reserve(1, rehash).is_ok() {
            self.index.insert_unique(hash(key), start as u32, rehash);
        }
    }

    fn free_end(&self) -> usize {
        if self.older.is_empty() { self.bytes.len() } else { self.older.start }
    }

    fn forget(&mut self, key: &Key, offset: usize) {
        _ = self.index.find_entry(hash(key), |&other| other as usize == offset).map(|found| found.remove());
    }

    /// Drops the oldest entry, or everything if there is none that can be read.
    fn evict(&mut self) {
        if self.older.is_empty() {
            self.older = 0..core::mem::take(&mut self.newer_end);
        }
        match self.bytes.get(self.older.clone()).and_then(Entry::at).map(|entry| (entry.key, entry.bytes.len())) {
            Some((key, size)) => {
                self.forget(&key, self.older.start);
                self.older.start += size;
            }
            None => {
                self.index.clear();
                (self.older, self.newer_end) = (0..0, 0);
            }
        }
    }
}
