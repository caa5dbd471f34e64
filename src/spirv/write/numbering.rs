//! Writes an instruction once where several would be equal.
//!
//! The IR is numbered already, but the writer makes instructions of its own: constants, shuffles, access chains, matrix
//! products. Here they are looked up by their words. As in the IR, one is visible to the end of its region.

use spirv::Op as Spv;

use super::{Id, Section, Writer};
use crate::arena::{List, Scratch, Table};
use crate::error::Result;
use crate::ir::Type;

/// How many instructions of one bucket are compared, which keeps the time linear for any input.
const MAX_PROBES: usize = 8;

#[derive(Clone, Copy, Default)]
struct Entry {
    /// The instruction's first word in its section.
    start: u32,
    /// What else must be equal for two instructions to be.
    tag: u32,
    bucket: u32,
    /// The entry before it in its bucket. Entries are counted from one.
    earlier: u32,
}

/// The instructions of one section that may be used again.
pub(super) struct Numbering<'s> {
    buckets: Table<'s, u32>,
    entries: List<'s, Entry>,
    /// The number of entries at the start of each open region.
    regions: List<'s, u32>,
}

impl<'s> Numbering<'s> {
    pub(super) fn new(scratch: Scratch<'s>, expected: usize) -> Result<Self> {
        Ok(Self { buckets: scratch.table(expected + 16, 0)?, entries: scratch.list(32)?, regions: scratch.list(0)? })
    }

    pub(super) fn begin_region(&mut self) -> Result<()> {
        self.regions.push(self.entries.len() as u32)
    }

    pub(super) fn end_region(&mut self) {
        let kept = self.regions.pop().unwrap_or(0) as usize;
        while self.entries.len() > kept {
            let entry = self.entries.pop_top();
            self.buckets[entry.bucket] = entry.earlier;
        }
    }

    #[cfg_attr(not(small), inline(always))]
    fn bucket_of(&self, op: Spv, ty: Id, operands: &[u32]) -> u32 {
        let mix = |hash: u32, &word: &u32| (hash.rotate_left(5) ^ word).wrapping_mul(0x9E37_79B9);
        ((u64::from(operands.iter().fold(ty << 16 | op as u32, mix)) * self.buckets.len() as u64) >> u32::BITS) as u32
    }

    #[cfg_attr(not(small), inline(always))]
    fn find(&self, words: &[u32], new: Entry, op: Spv, ty: Id, operands: &[u32]) -> Option<Id> {
        let (first_word, mut number) = ((3 + operands.len() as u32) << 16 | op as u32, new.earlier);
        for _ in 0..MAX_PROBES {
            let entry = self.entries.get((number as usize).wrapping_sub(1))?;
            if let Some(&[first, known_type, id, ref rest @ ..]) = words.get(entry.start as usize..)
                && (first, known_type, entry.tag) == (first_word, ty, new.tag)
                && rest.iter().zip(operands).all(|(known, operand)| known == operand)
            {
                return Some(id);
            }
            number = entry.earlier;
        }
        None
    }
}

impl Writer<'_, '_> {
    /// As `define`, in `Globals` or `Body`, unless a visible instruction has the same words and `tag`.
    /// Says whether the instruction is new.
    pub(super) fn define_once(&mut self, section: Section, op: Spv, ty: Id, operands: &[u32], tag: u32) -> (Id, bool) {
        let words = &self.sections[section as usize];
        let numbering = if matches!(section, Section::Body) { &mut self.values } else { &mut self.constants };
        let bucket = numbering.bucket_of(op, ty, operands);
        let entry = Entry { start: words.len() as u32, tag, bucket, earlier: numbering.buckets[bucket] };
        if let Some(id) = numbering.find(words, entry, op, ty, operands) {
            return (id, false);
        }
        let pushed = numbering.entries.push(entry).map(|()| numbering.buckets[bucket] = numbering.entries.len() as u32);
        self.note(pushed);
        (self.define(section, op, ty, operands), true)
    }

    /// As `compute`, for an instruction whose result depends only on its operands.
    pub(super) fn compute_once(&mut self, op: Spv, ty: Type, operands: &[u32]) -> Id {
        let ty = self.shape(ty);
        self.define_once(Section::Body, op, ty, operands, 0).0
    }

    pub(super) fn define_constant(&mut self, op: Spv, ty: Id, operands: &[u32]) -> Id {
        self.define_once(Section::Globals, op, ty, operands, 0).0
    }
}
