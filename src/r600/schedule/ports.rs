//! The register read ports of a group: three cycles, in each of which a channel reads one register.
//!
//! An operation's bank swizzle says in which cycle each of its operands is read. Two operands can share a port if they
//! are the same channel of the same register. Registers are not allocated yet, so only the same virtual register counts
//! as the same: whatever the allocator does then, it can only make sharing possible, never a clash.
//!
//! ```text
//!               cycle 0   cycle 1   cycle 2
//! channel x     v1        v2        v3          ADD v1.x, v2.x takes swizzle 012. MUL v3.x, v1.x then needs 201,
//! channel y                                     and no fourth value in x can be read by this group.
//! ```

use crate::bounded::Bounded;
use crate::r600::isa::{TRANS_READ_CYCLES, TRANS_SLOT, VECTOR_READ_CYCLES};
use crate::r600::mir::{Channel, MAX_NODES, VirtualRegister};

/// How many swizzles a search may try before the operation is left for another group.
const SEARCH_BUDGET: u32 = 24;
const ALL_CYCLES: u8 = 0b111;

/// What an operation asks of the ports.
#[derive(Clone, Copy, Default)]
pub(super) struct Reads {
    /// For each operand, what names its register, and its channel. The key is the number of a virtual register, or
    /// [`MAX_NODES`] plus an array's register, or 0 if it is read from none.
    pub keys: [u16; 3],
    pub channels: [Channel; 3],
    /// One bit for each operand that is PV or PS.
    pub forwarded: u8,
    /// How many operands are constants of any kind.
    pub constants: u8,
    /// One bit for each swizzle that the operation forbids.
    pub forbidden: u8,
}

/// For each operand and each set of cycles, the swizzles that read the operand in one of them.
const fn swizzles_by_cycles<const N: usize>(cycles: [[u8; 3]; N]) -> [[u8; 8]; 3] {
    let mut table = [[0; 8]; 3];
    let mut cell = 0;
    while cell < N * 3 * 8 {
        let (swizzle, operand, set) = (cell / 24, cell / 8 % 3, cell % 8);
        table[operand][set] |= ((set as u8 >> cycles[swizzle][operand]) & 1) << swizzle;
        cell += 1;
    }
    table
}
const SWIZZLES: [[[u8; 8]; 3]; 2] = [swizzles_by_cycles(VECTOR_READ_CYCLES), swizzles_by_cycles(TRANS_READ_CYCLES)];

/// The cycles of the vector slots' swizzles and of t's, padded so that a mask bounds the index.
const CYCLES: [[[u8; 3]; 8]; 2] = {
    let ([a, b, c, d, e, f], [p, q, r, s]) = (VECTOR_READ_CYCLES, TRANS_READ_CYCLES);
    [[a, b, c, d, e, f, a, a], [p, q, r, s, p, p, p, p]]
};

/// By channel, then by cycle; the fourth is spare.
#[derive(Clone, Copy, Default)]
pub(super) struct Ports([[u16; 4]; 4]);

impl Reads {
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn virtual_registers(&self) -> impl Iterator<Item = VirtualRegister> {
        self.keys.into_iter().map(usize::from).filter(|key| (1..MAX_NODES).contains(key)).map(VirtualRegister::new)
    }

    /// In a vector slot, a second operand that equals the first rides along with it.
    #[cfg_attr(not(small), inline(always))]
    fn key(&self, operand: usize, is_trans: bool) -> u16 {
        let rides = operand == 1 && !is_trans && self.keys[0] == self.keys[1] && self.channels[0] == self.channels[1];
        if rides { 0 } else { self.keys[Bounded(operand)] }
    }
}

impl Ports {
    /// The swizzles with which `reads` fits, and those of them that share every port that they can.
    #[cfg_attr(not(small), inline(always))]
    fn options(&self, reads: &Reads, is_trans: bool) -> (u8, u8) {
        // Slot t reads its constants first, and its other operands only afterwards.
        let late = if is_trans { ALL_CYCLES << reads.constants.min(3) & ALL_CYCLES } else { ALL_CYCLES };
        let table = &SWIZZLES[usize::from(is_trans)];
        let mut fitting = table[0][usize::from(ALL_CYCLES)] & !reads.forbidden;
        let mut sharing = fitting;
        for (operand, by_cycles) in table.iter().enumerate() {
            let key = reads.key(operand, is_trans);
            if key != 0 {
                let [a, b, c, _] = self.0[reads.channels[Bounded(operand)]];
                let holding = |wanted| u8::from(a == wanted) | u8::from(b == wanted) << 1 | u8::from(c == wanted) << 2;
                let same = holding(key);
                fitting &= by_cycles[usize::from((same | holding(0)) & late & 7)];
                sharing &= by_cycles[usize::from(if same != 0 { same & 7 } else { ALL_CYCLES })];
            } else if reads.forwarded >> operand & 1 != 0 {
                fitting &= by_cycles[Bounded(late)];
            }
        }
        if is_trans {
            fitting &= if reads.constants > 2 { 0 } else { !clashing_with_itself(reads) };
        }
        (fitting, fitting & sharing)
    }

    #[cfg_attr(not(small), inline(always))]
    fn take(&mut self, reads: &Reads, is_trans: bool, swizzle: u8) {
        let cycles = CYCLES[usize::from(is_trans)][Bounded(swizzle)];
        for (operand, cycle) in cycles.into_iter().enumerate() {
            // An operand that needs no port takes the spare one.
            let key = reads.key(operand, is_trans);
            self.0[reads.channels[Bounded(operand)]][Bounded(if key != 0 { cycle } else { 3 })] = key;
        }
    }

    /// Finds a swizzle for `reads` without changing the others', and takes its ports.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn add(&mut self, reads: &Reads, is_trans: bool) -> Option<u8> {
        // Most operations fit with the first swizzle that they allow.
        let first = (!reads.forbidden).trailing_zeros() as u8;
        if !is_trans && (reads.keys == [0; 3] || self.try_take(reads, first)) {
            return Some(first);
        }
        self.search(reads, is_trans)
    }

    #[cfg_attr(not(small), inline(always))]
    fn try_take(&mut self, reads: &Reads, swizzle: u8) -> bool {
        let cycles = CYCLES[0][Bounded(swizzle)];
        let fits = |operand: usize| {
            let (key, held) = (
                reads.keys[Bounded(operand)],
                self.0[reads.channels[Bounded(operand)]][Bounded(cycles[Bounded(operand)])],
            );
            key == 0 || held == 0 || held == key
        };
        let all_fit = fits(0) && fits(1) && fits(2);
        if all_fit {
            self.take(reads, false, swizzle);
        }
        all_fit
    }

    #[inline(never)]
    fn search(&mut self, reads: &Reads, is_trans: bool) -> Option<u8> {
        let (fitting, sharing) = self.options(reads, is_trans);
        let swizzle = if sharing != 0 { sharing } else { fitting }.trailing_zeros() as u8;
        (fitting != 0).then(|| {
            self.take(reads, is_trans, swizzle);
            swizzle
        })
    }

    /// Finds swizzles for all the slots anew, by backtracking. An empty slot reads nothing.
    pub(super) fn solve(slots: &[Reads; 5]) -> Option<(Ports, [u8; 5])> {
        // Slot t has the fewest choices, so it goes first.
        const ORDER: [usize; 5] = [TRANS_SLOT, 0, 1, 2, 3];
        if !Self::has_enough(slots) {
            return None;
        }
        let (mut before, mut untried, mut swizzles) = ([Ports::default(); 6], [0u8; 5], [0u8; 5]);
        let (mut level, mut is_new) = (0, true);
        for _ in 0..SEARCH_BUDGET {
            let Some(&slot) = ORDER.get(level) else { break };
            let (reads, is_trans, mut ports) = (&slots[Bounded(slot)], slot == TRANS_SLOT, before[level]);
            let (fitting, sharing) = ports.options(reads, is_trans);
            let left = if is_new { fitting } else { untried[level] };
            if left == 0 {
                (level, is_new) = (level.checked_sub(1)?, false);
                continue;
            }
            let swizzle = if left & sharing != 0 { left & sharing } else { left }.trailing_zeros() as u8;
            untried[level] = if reads.keys == [0; 3] { 0 } else { left & !(1 << swizzle) };
            ports.take(reads, is_trans, swizzle);
            (swizzles[Bounded(slot)], before[level + 1]) = (swizzle, ports);
            (level, is_new) = (level + 1, true);
        }
        (level == ORDER.len()).then_some((before[5], swizzles))
    }

    /// No channel can read more than three registers, whatever the swizzles.
    fn has_enough(slots: &[Reads; 5]) -> bool {
        let mut seen = [[0u16; 3]; 4];
        let mut reads = slots.iter().flat_map(|reads| reads.keys.into_iter().zip(reads.channels));
        reads.all(|(key, channel)| {
            key == 0
                || seen[channel].iter_mut().find(|seen| **seen == key || **seen == 0).map(|seen| *seen = key).is_some()
        })
    }
}

/// The swizzles of slot t that would read two of its registers through one port.
fn clashing_with_itself(reads: &Reads) -> u8 {
    let mut clashing = 0;
    for operand in 0..3 {
        let (a, b) = (operand % 3, (operand + 1) % 3);
        if reads.keys[a] != 0
            && reads.keys[b] != 0
            && reads.keys[a] != reads.keys[b]
            && reads.channels[a] == reads.channels[b]
        {
            let (a, b) = (&SWIZZLES[1][a], &SWIZZLES[1][b]);
            clashing |= a[1] & b[1] | a[2] & b[2] | a[4] & b[4];
        }
    }
    clashing
}
