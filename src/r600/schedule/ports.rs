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

use super::slot::Slot;
use crate::arena::Id;
use crate::bounded::Bounded;
use crate::r600::isa::{Field, TRANS_READ_CYCLES, TRANS_SLOT, VECTOR_READ_CYCLES, operand, sel};
use crate::r600::mir::{Channel, MAX_NODES, Src, VirtualRegister};

/// How many swizzles a search may try before the operation is left for another group.
const SEARCH_BUDGET: u32 = 24;
const ALL_CYCLES: u8 = 0b111;

/// Where an operand is read from. The low bits are what that adds to its field in the instruction.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Read(u32);

const FIELD: Field = Field::new(0, 11);
/// The channel, or 4 if there is none.
const CHANNEL_OR_FOUR: Field = Field::new(10, 12);
/// What names the register: the number of a virtual register, or [`MAX_NODES`] plus an array's register, or 0 for none.
const KEY: Field = Field::new(16, 31);

impl Read {
    pub(super) const NOTHING: Read = Read(CHANNEL_OR_FOUR.put(4));

    #[inline(always)]
    pub(super) fn unwritten(vreg: VirtualRegister) -> Read {
        Read(KEY.put(vreg.index() as u32) | Read::NOTHING.0)
    }

    #[inline(always)]
    pub(super) fn in_channel(self, channel: Channel) -> Read {
        Read(CHANNEL_OR_FOUR.replace(self.0, channel.number()))
    }

    pub(super) fn of_array(cell: Src) -> Read {
        let register = cell.field() & (operand::SEL.mask() | operand::REL.mask());
        Read(KEY.put(MAX_NODES as u32 + register)).in_channel(cell.channel())
    }

    /// PV or PS: what `slot` gave in the group before.
    #[inline(always)]
    pub(super) fn forwarded(slot: Slot) -> Read {
        const fn vector(channel: u32) -> Read {
            Read(sel::PV | operand::CHAN.put(channel))
        }
        const BY_SLOT: &[Read; 5] = &[vector(0), vector(1), vector(2), vector(3), Read(sel::PS)];
        BY_SLOT[slot]
    }

    #[inline(always)]
    fn is_forwarded(self) -> bool {
        operand::SEL.is_set(self.0)
    }

    #[inline(always)]
    pub(super) fn field(self) -> u32 {
        FIELD.get(self.0)
    }

    #[inline(always)]
    fn key(self) -> u16 {
        KEY.get(self.0) as u16
    }

    #[inline(always)]
    pub(super) fn vreg(self) -> VirtualRegister {
        VirtualRegister::new(self.key().into())
    }

    #[inline(always)]
    pub(super) fn is_of_register(self) -> bool {
        self.key() != 0
    }

    #[inline(always)]
    pub(super) fn is_of_array(self) -> bool {
        usize::from(self.key()) >= MAX_NODES
    }

    /// Channel x if there is none.
    #[inline(always)]
    pub(super) fn channel(self) -> Channel {
        Channel::of_dword(operand::CHAN.get(self.0))
    }

    #[inline(always)]
    pub(super) fn channel_or_four(self) -> u32 {
        CHANNEL_OR_FOUR.get(self.0)
    }
}

/// What an operation asks of the ports.
#[derive(Clone, Copy, Default)]
pub(super) struct Reads {
    pub from: [Read; 3],
    /// One bit for each swizzle that the operation forbids.
    pub forbidden: u8,
    /// How many operands are constants of any kind. Only slot t cares, so they are counted when it is tried.
    pub constants: u8,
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
    /// In a vector slot, a second operand that equals the first rides along with it.
    #[cfg_attr(not(small), inline(always))]
    fn key(&self, operand: usize, is_trans: bool) -> u16 {
        let rides = operand == 1 && !is_trans && self.from[0] == self.from[1];
        core::hint::select_unpredictable(rides, 0, self.from[Bounded(operand)].key())
    }

    #[cfg_attr(not(small), inline(always))]
    fn channel(&self, operand: usize) -> Channel {
        self.from[Bounded(operand)].channel()
    }

    fn needs_no_port(&self) -> bool {
        self.from[0].key() | self.from[1].key() | self.from[2].key() == 0
    }
}

impl Ports {
    /// The swizzles with which `reads` fits, and those of them that share every port that they can.
    #[cfg_attr(not(small), inline(always))]
    fn options(&self, reads: &Reads, is_trans: bool) -> (u8, u8) {
        // Slot t reads its constants first, and its other operands only afterwards.
        let constants = if is_trans { reads.constants.min(3) } else { 0 };
        let late = ALL_CYCLES << constants & ALL_CYCLES;
        let table = &SWIZZLES[usize::from(is_trans)];
        let mut fitting = table[0][usize::from(ALL_CYCLES)] & !reads.forbidden;
        let mut sharing = fitting;
        for (operand, by_cycles) in table.iter().enumerate() {
            let key = reads.key(operand, is_trans);
            if key != 0 {
                let [a, b, c, _] = self.0[reads.channel(operand)];
                let holding = |wanted| u8::from(a == wanted) | u8::from(b == wanted) << 1 | u8::from(c == wanted) << 2;
                let same = holding(key);
                fitting &= by_cycles[usize::from((same | holding(0)) & late & 7)];
                sharing &= by_cycles[usize::from(if same != 0 { same & 7 } else { ALL_CYCLES })];
            } else if reads.from[Bounded(operand)].is_forwarded() {
                fitting &= by_cycles[Bounded(late)];
            }
        }
        if is_trans {
            fitting &= if constants > 2 { 0 } else { !clashing_with_itself(reads) };
        }
        (fitting, fitting & sharing)
    }

    #[cfg_attr(not(small), inline(always))]
    fn take(&mut self, reads: &Reads, is_trans: bool, swizzle: u8) {
        let cycles = CYCLES[usize::from(is_trans)][Bounded(swizzle)];
        for (operand, cycle) in cycles.into_iter().enumerate() {
            // The port is free or has this key, and an operand that needs none adds nothing.
            self.0[reads.channel(operand)][Bounded(cycle)] |= reads.key(operand, is_trans);
        }
    }

    /// Finds a swizzle for `reads` without changing the others', and takes its ports.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn add(&mut self, reads: &Reads, is_trans: bool) -> Option<u8> {
        let (fitting, sharing) = self.options(reads, is_trans);
        let swizzle = if sharing != 0 { sharing } else { fitting }.trailing_zeros() as u8;
        (fitting != 0).then(|| {
            self.take(reads, is_trans, swizzle);
            swizzle
        })
    }

    /// The same in a vector slot, if the first swizzle that `reads` allows will do. For most it does.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn take_first(&mut self, reads: &Reads) -> Option<u8> {
        let swizzle = (!reads.forbidden).trailing_zeros() as u8;
        let cycles = CYCLES[0][Bounded(swizzle)];
        // Zero if the operand needs no port, or the port is free, or it holds the same register.
        let clash = |operand: usize| {
            let key = u64::from(reads.from[operand].key());
            let held = u64::from(self.0[reads.channel(operand)][Bounded(cycles[operand])]);
            key * held * (key ^ held)
        };
        let all_fit = clash(0) | clash(1) | clash(2) == 0;
        all_fit.then(|| {
            self.take(reads, false, swizzle);
            swizzle
        })
    }

    /// Finds swizzles for all the slots anew, by backtracking. An empty slot reads nothing.
    pub(super) fn solve(slots: &[Reads; 5]) -> Option<(Ports, [u8; 5])> {
        // Slot t has the fewest choices, so it goes first.
        const ORDER: [usize; 5] = [TRANS_SLOT, 0, 1, 2, 3];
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
            untried[level] = if reads.needs_no_port() { 0 } else { left & !(1 << swizzle) };
            ports.take(reads, is_trans, swizzle);
            (swizzles[Bounded(slot)], before[level + 1]) = (swizzle, ports);
            (level, is_new) = (level + 1, true);
        }
        (level == ORDER.len()).then_some((before[5], swizzles))
    }

    /// Whether `reads` could join if all the swizzles were chosen anew: no channel can read more than three registers.
    #[inline]
    pub(super) fn may_admit(&self, reads: &Reads) -> bool {
        // Operand `at` needs a port of its own unless an earlier one, or the group, reads the same.
        let is_new = |at: usize| {
            let (read, [a, b, c, _]) = (reads.from[at], self.0[reads.channel(at)]);
            let is_repeated = (at > 0 && read == reads.from[0]) | (at > 1 && read == reads.from[1]);
            (read.key() != 0) & (read.key() != a) & (read.key() != b) & (read.key() != c) & !is_repeated
        };
        let mut added = [0u8; 4];
        let mut fits = |at: usize| {
            let [a, b, c, _] = self.0[reads.channel(at)];
            let held = u8::from(a != 0) + u8::from((b != 0) & (b != a)) + u8::from((c != 0) & (c != a) & (c != b));
            added[reads.channel(at)] += u8::from(is_new(at));
            held + added[reads.channel(at)] <= 3
        };
        fits(0) & fits(1) & fits(2)
    }
}

/// The swizzles of slot t that would read two of its registers through one port.
fn clashing_with_itself(reads: &Reads) -> u8 {
    let mut clashing = 0;
    for operand in 0..3 {
        let (a, b) = (operand % 3, (operand + 1) % 3);
        let keys = [reads.from[a].key(), reads.from[b].key()];
        if keys[0] != 0 && keys[1] != 0 && keys[0] != keys[1] && reads.channel(a) == reads.channel(b) {
            let (a, b) = (&SWIZZLES[1][a], &SWIZZLES[1][b]);
            clashing |= a[1] & b[1] | a[2] & b[2] | a[4] & b[4];
        }
    }
    clashing
}
