//! Constants, and the fewest locks that hold a set of them.

use crate::bounded::Bounded;
use crate::r600::Generation;
use crate::r600::isa::{BANK_COUNT, BANK_SIZE, Field, LINE_SIZE, cf_index, lock_mode, sel};

/// The vec4 that a constant operand reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Constant {
    /// Its place in the bank, below 4096.
    pub index: u16,
    /// The bank, below 16.
    pub bank: u8,
    /// What is added to the bank at run time, from Evergreen on: 0 for nothing, 1 for CF_IDX0, 2 for CF_IDX1.
    pub bank_index: u8,
}

// A line's key sorts it among the others. The bit above LINE keeps a lock from running into the next bank.
const LINE: Field = Field::new(0, 7);
const BANK: Field = Field::new(9, 12);
const BANK_INDEX: Field = Field::new(13, 14);
const NO_LINE: u16 = u16::MAX;

const MOST_SETS: usize = 4;

impl Constant {
    /// Entry `index` of `bank`.
    #[inline]
    pub const fn new(bank: u8, index: u16) -> Self {
        Self { index, bank, bank_index: cf_index::NONE as u8 }
    }

    /// Its selector in a clause that has one lock, which starts at an even line.
    #[inline]
    pub(crate) const fn usual_selector(self) -> u32 {
        sel::KCACHE0 + self.index as u32 % sel::KCACHE_SET_SIZE
    }

    #[inline]
    pub(super) fn exists(self, generation: Generation) -> bool {
        let last_index = if generation.is_evergreen_or_later() { cf_index::IDX1 } else { cf_index::NONE };
        u32::from(self.index) < BANK_SIZE
            && u32::from(self.bank) < BANK_COUNT
            && u32::from(self.bank_index) <= last_index
    }

    #[inline]
    fn key(self) -> u16 {
        let line = u32::from(self.index) / LINE_SIZE;
        (LINE.put(line) | BANK.put(self.bank.into()) | BANK_INDEX.put(self.bank_index.into())) as u16
    }
}

/// The cache lines that one clause reads. Whatever it accepts, in any order, fits one clause's locks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Locks {
    /// Sorted, so that `NO_LINE` comes last.
    lines: [u16; 2 * MOST_SETS],
    sets: u8,
}

impl Locks {
    /// No lines yet.
    #[inline]
    pub(crate) const fn new(generation: Generation) -> Self {
        Self { lines: [NO_LINE; 2 * MOST_SETS], sets: generation.lock_sets() as u8 }
    }

    /// Adds entry `index` of `bank`. If that takes one lock too many, says no and changes nothing.
    #[inline]
    pub(crate) fn try_add(&mut self, bank: u8, index: u16) -> bool {
        self.try_add_constant(Constant::new(bank, index))
    }

    /// The same, for a constant whose bank may be indexed.
    #[inline]
    pub(crate) fn try_add_constant(&mut self, constant: Constant) -> bool {
        let key = constant.key();
        self.lines[0] == key || self.lines.contains(&key) || self.try_insert(key)
    }

    fn try_insert(&mut self, key: u16) -> bool {
        let (mut grown, mut carried) = (*self, key);
        for line in &mut grown.lines {
            if carried == NO_LINE {
                break;
            }
            if carried < *line {
                core::mem::swap(line, &mut carried);
            }
        }
        let fits = carried == NO_LINE && (grown.lines[2] == NO_LINE || grown.cover().count <= usize::from(self.sets));
        if fits {
            *self = grown;
        }
        fits
    }

    /// Starts each lock at the lowest line not yet held, which takes the fewest.
    /// If that is more than `MOST_SETS`, only the count is right.
    #[inline]
    pub(crate) fn cover(&self) -> Cover {
        let mut cover = Cover { first: [0; MOST_SETS], modes: [lock_mode::NONE as u8; MOST_SETS], count: 0 };
        let mut second_line = NO_LINE;
        for &line in self.lines.iter().take_while(|&&line| line != NO_LINE) {
            if line == second_line {
                cover.modes[(cover.count - 1) % MOST_SETS] = lock_mode::TWO_LINES as u8;
            } else {
                cover.first[cover.count % MOST_SETS] = line;
                cover.modes[cover.count % MOST_SETS] = lock_mode::ONE_LINE as u8;
                cover.count += 1;
                second_line = line + 1;
            }
        }
        cover
    }
}

/// A clause's locks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cover {
    first: [u16; MOST_SETS],
    modes: [u8; MOST_SETS],
    count: usize,
}

/// The fields of one lock; all zero if it is unused.
pub(super) struct Set {
    pub(super) mode: u32,
    pub(super) bank: u32,
    pub(super) line: u32,
    pub(super) bank_index: u32,
}

impl Cover {
    #[inline]
    pub(super) fn set(&self, set: usize) -> Set {
        let (key, mode) = (u32::from(self.first[Bounded(set)]), self.modes[Bounded(set)].into());
        Set { mode, bank: BANK.get(key), line: LINE.get(key), bank_index: BANK_INDEX.get(key) }
    }

    #[inline]
    pub(super) fn needs_extension(&self) -> bool {
        self.count > 2 || BANK_INDEX.is_set((self.first[0] | self.first[1]).into())
    }

    /// Whether each constant's selector is its [usual](Constant::usual_selector) one.
    #[inline]
    pub(crate) fn has_usual_selectors(&self) -> bool {
        self.count <= 1 && self.first[0].is_multiple_of(2)
    }

    /// The selector of a constant that these locks hold.
    #[inline]
    pub(crate) fn selector(&self, constant: Constant) -> u32 {
        let key = constant.key();
        let mut sets = self.first.iter().zip(sel::KCACHE).map(|(&first, base)| (key.wrapping_sub(first), base));
        let (line, base) = sets.find(|&(line, _)| u32::from(line) < lock_mode::TWO_LINES).unwrap_or_default();
        base + u32::from(line) * LINE_SIZE + u32::from(constant.index) % LINE_SIZE
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each set of lines out of two banks of six, in two orders, against a search for the fewest locks.
    #[test]
    fn locks_accept_exactly_what_fits_in_any_order() {
        const LINES: u32 = 12;
        let constant = |line: u32| Constant::new((line / 6) as u8, (line % 6 * LINE_SIZE + line) as u16);
        let held_from = |line: u32| if line % 6 == 5 { 1 << line } else { 3 << line };
        let mut fewest = [u8::MAX; 1 << LINES];
        fewest[0] = 0;
        for lines in 1..fewest.len() {
            fewest[lines] = (0..LINES).map(|first| fewest[lines & !held_from(first)].saturating_add(1)).min().unwrap();
        }
        for generation in [Generation::R700, Generation::Evergreen] {
            for (lines, stride) in (0..fewest.len()).flat_map(|lines| [(lines, 1), (lines, 5)]) {
                let (mut locks, mut accepted) = (Locks::new(generation), 0);
                for line in (0..LINES).map(|step| step * stride % LINES).filter(|line| lines >> line & 1 == 1) {
                    let fits = usize::from(fewest[accepted | 1 << line]) <= generation.lock_sets();
                    assert_eq!(locks.try_add_constant(constant(line)), fits);
                    accepted |= usize::from(fits) << line;
                }
                assert_eq!(locks.cover().count, usize::from(fewest[accepted]));
            }
        }
    }
}
