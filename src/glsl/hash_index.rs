//! Finds the items of a list by their hashes. The list's owner compares the candidates.

use crate::arena::{List, Scratch};
use crate::error::{Error, Result};

/// Chance never makes a chain so long, and a crafted one would take quadratic time.
const MAX_CHAIN: u32 = 64;
const MOST_HEADS: usize = 1 << u16::BITS;

/// A multiplication mixes upwards, so a hash's high bits are the good ones.
pub(super) const fn mix(hash: u32, item: u32) -> u32 {
    (hash ^ item).wrapping_mul(0x9E37_79B1)
}

#[derive(Clone, Copy, Default)]
struct Link {
    hash: u16,
    /// One more than the next item's number, or 0.
    next: u16,
}

/// Items are numbered in the order in which they are added.
pub(super) struct HashIndex<'s> {
    heads: List<'s, u16>,
    links: List<'s, Link>,
}

impl<'s> HashIndex<'s> {
    /// `expected` is 0 or a power of two.
    pub(super) fn new(scratch: Scratch<'s>, expected: usize) -> Result<Self> {
        let mut heads = scratch.list(8 * expected)?;
        heads.resize(8 * expected, 0)?;
        Ok(Self { heads, links: scratch.list(expected)? })
    }

    #[cfg_attr(not(small), inline(always))]
    fn bucket(&self, hash: u16) -> usize {
        ((u64::from(hash) * self.heads.len() as u64) >> u16::BITS) as usize
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn find(&self, hash: u32, is_match: impl Fn(u16) -> bool) -> Result<Option<u16>> {
        let hash = (hash >> u16::BITS) as u16;
        let mut next = self.heads.get(self.bucket(hash)).copied().unwrap_or(0);
        for _ in 0..MAX_CHAIN {
            match self.links.get(usize::from(next).wrapping_sub(1)) {
                Some(link) if link.hash == hash && is_match(next - 1) => return Ok(Some(next - 1)),
                Some(link) => next = link.next,
                None => return Ok(None),
            }
        }
        Err(Error::limit(MAX_CHAIN, "names with one hash"))
    }

    /// Adds the next item. `things` names them, if they are too many.
    pub(super) fn add(&mut self, hash: u32, things: &'static str) -> Result<u16> {
        let (hash, number) = ((hash >> u16::BITS) as u16, self.links.len());
        if number == usize::from(u16::MAX) {
            return Err(Error::limit(u16::MAX.into(), things));
        }
        self.links.push(Link { hash, next: 0 })?;
        // A walk along a chain is a mispredicted branch, and a head takes only two bytes.
        let is_crowded = 2 * number >= self.heads.len() && self.heads.len() < MOST_HEADS;
        if is_crowded {
            self.heads.clear();
            self.heads.resize((8 * number).clamp(32, MOST_HEADS), 0)?;
        }
        for item in if is_crowded { 0 } else { number }..=number {
            let bucket = self.bucket(self.links[item].hash);
            self.links[item].next = core::mem::replace(&mut self.heads[bucket], item as u16 + 1);
        }
        Ok(number as u16)
    }
}
