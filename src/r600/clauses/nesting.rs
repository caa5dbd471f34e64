//! How deep the stack is, and what follows from that.

use crate::r600::{Chip, Errata};

/// The loops and ifs that are open at some point of a program.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Nesting {
    /// Open loops.
    pub loops: u16,
    /// Open ifs, inside and outside those loops.
    pub ifs: u16,
}

/// STACK_SIZE counts in fours, whatever the size of an entry.
const STACK_SIZE_UNIT: u32 = 4;

impl Nesting {
    /// The least STACK_SIZE at this depth. A program needs the largest over all its points, and at least 1 for CALL_FS.
    pub fn stack_size(self, chip: Chip) -> u32 {
        self.elements(chip).div_ceil(STACK_SIZE_UNIT)
    }

    /// Whether one more if must be opened with PUSH, because ALU_PUSH_BEFORE would fail here.
    #[inline]
    pub fn needs_separate_push(self, chip: Chip) -> bool {
        let elements = Self { ifs: self.ifs.saturating_add(1), ..self }.elements(chip);
        chip.has(Errata::PUSH_AT_ENTRY_BOUNDARY) && elements % chip.stack_entry_size() <= 1
            || chip.has(Errata::PUSH_IN_NESTED_LOOPS) && self.loops > 1
    }

    fn elements(self, chip: Chip) -> u32 {
        // What each generation keeps in reserve while an if is open, and while only loops are.
        const RESERVE: [(u32, u32); 4] = [(2, 0), (2, 0), (1, 0), (2, 2)];
        let (with_ifs, with_loops) = RESERVE[chip.generation() as usize];
        let reserve = match (self.ifs, self.loops) {
            (0, 0) => 0,
            (0, _) => with_loops,
            _ => with_ifs,
        };
        u32::from(self.loops) * chip.stack_entry_size() + u32::from(self.ifs) + reserve
    }
}
