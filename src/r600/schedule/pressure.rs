//! Register pressure while scheduling: how many live values each channel holds, and what must wait when they are many.
//!
//! A value counts from its write to its last use, and for as long as a loop or an if holds it. The oldest node that is
//! left never waits, so the schedule always goes on, and at worst in source order.

use super::live_ranges::Holder;
use super::ports::Read;
use super::{ClauseId, LONGEST_CLAUSE, Scheduler};
use crate::bounded::Bounded;
use crate::r600::isa::FetchOp;
use crate::r600::mir::{Channel, Channels, Fetch, Graph, Kind, NodeId, NodeRange, VirtualRegister};

/// What one value adds to a channel's rank. The bits below are the channel's own number.
const VALUE: u32 = 4;

/// By channel, its rank. The fifth takes what has no channel, such as a token, so that counting needs no branch.
#[derive(Clone, Copy)]
pub(super) struct Pressure([u32; 8]);

/// For each set of channels, what puts the others last.
const BARRED: &[[u32; 4]; 16] = &{
    let (mut table, mut cell) = ([[0; 4]; 16], 0);
    while cell < 16 * 4 {
        table[cell / 4][cell % 4] = (!(cell / 4) as u32 >> (cell % 4)) << 31;
        cell += 1;
    }
    table
};

impl Pressure {
    /// That of the arrays, which have their channels from start to end.
    pub(super) fn at_start(graph: &Graph) -> Self {
        let mut pressure = Pressure([0, 1, 2, 3, 0, 0, 0, 0]);
        for array in graph.arrays.iter() {
            array.channels.each().for_each(|channel| pressure.0[channel as usize] += VALUE * u32::from(array.count));
        }
        pressure
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn add_if(&mut self, is_live: bool, channel: Channel) {
        self.0[Bounded(channel as usize)] += VALUE * u32::from(is_live);
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn remove_if(&mut self, is_dead: bool, value: Read) {
        let rank = &mut self.0[Bounded(core::hint::select_unpredictable(is_dead, value.channel_or_four(), 4))];
        *rank = rank.wrapping_sub(VALUE);
    }

    /// Takes away what a loop has held.
    pub(super) fn release(&mut self, held: [u16; 4]) {
        self.0.iter_mut().zip(held).for_each(|(live, held)| *live -= VALUE * u32::from(held));
    }

    /// Whether the fullest channel is far enough from the emptiest to cost a register.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn is_uneven(&self) -> bool {
        let [x, y, z, w, ..] = self.0;
        x.max(y).max(z).max(w) / VALUE >= x.min(y).min(z).min(w) / VALUE + 2
    }

    #[inline]
    pub(super) fn emptier_than(&self, channel: Channel) -> Channels {
        let own = self.0[channel as usize] & !(VALUE - 1);
        let is_emptier = |other: usize| u8::from(self.0[other] < own) << other;
        Channels::from_bits_retain(is_emptier(0) | is_emptier(1) | is_emptier(2) | is_emptier(3))
    }

    /// Whether one more value would make `most` or more.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn is_near(&self, most: u16) -> bool {
        self.total() + 1 >= most.into()
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn total(&self) -> u32 {
        // The channels' own numbers add up to one value.
        (self.0[0] + self.0[1] + self.0[2] + self.0[3]) / VALUE - 1
    }

    /// The channel among `channels` that holds the fewest, and of those the first.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn least(&self, channels: Channels) -> Channel {
        let barred = &BARRED[Bounded(channels.bits())];
        let rank = |channel: usize| self.0[channel] | barred[channel];
        Channel::of_dword(rank(0).min(rank(1)).min(rank(2)).min(rank(3)))
    }
}

/// The ready transfers, if they were all reads of scratch memory when none of them could go. They wait for many groups.
#[derive(Clone, Copy, Default)]
pub(super) struct EarlyReads {
    count: usize,
    oldest: NodeId,
}

fn is_scratch_read(kind: Kind) -> bool {
    matches!(kind, Kind::Fetch(Fetch { op: FetchOp::Memory, .. }))
}

impl Scheduler<'_, '_> {
    /// Notes that a register is read now, by `clause`.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn read(&mut self, vreg: VirtualRegister, clause: ClauseId) {
        if self.ranges.read(vreg, self.now, clause) {
            self.read_from_outside_loop(vreg);
        }
    }

    /// The value stays after its last read, so from then on it counts against the loop.
    #[inline(never)]
    fn read_from_outside_loop(&mut self, vreg: VirtualRegister) {
        self.ranges.keep_through_loop(vreg);
        if self.states[vreg.owner()].uses_left == 0
            && let Some(channel) = self.ranges.hold(vreg)
        {
            self.pressure.add_if(true, channel);
        }
    }

    /// Counts the phis of an if that have been written already: the lanes that do not take an arm keep their values.
    pub(super) fn hold_phis(&mut self, phis: NodeRange) {
        for phi in phis.iter() {
            let range = &mut self.ranges.of[self.graph.nodes[phi].vreg];
            if let (Some(channel), Holder::None) = (range.channel, range.holder) {
                range.holder = Holder::If;
                self.pressure.add_if(true, channel);
            }
        }
    }

    /// Undoes that, as the phi gets its value.
    pub(super) fn release_phi(&mut self, phi: NodeId) {
        let range = &mut self.ranges.of[self.graph.nodes[phi].vreg];
        if let (Some(channel), Holder::If) = (range.channel, range.holder) {
            range.holder = Holder::None;
            self.pressure.0[channel as usize] -= VALUE;
        }
    }

    /// Whether the registers are full, and a write is ready that would free some.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn must_make_room(&self) -> bool {
        let is_write = |&priority| matches!(self.graph.nodes[self.region.node(priority)].kind, Kind::Write { .. });
        self.limits.is_tight()
            && self.pressure.is_near(self.limits.most_values)
            && self.region.ready_transfers.iter().any(is_write)
    }

    /// The ready fetches that may go now. If there is no room for all, they wait until one of them is the oldest node, so
    /// that clauses stay few. A read of scratch memory always waits for that, since its data is safest where it is.
    #[cold]
    pub(super) fn fetches_that_fit(&self) -> heapless::Vec<NodeId, LONGEST_CLAUSE> {
        let transfers = self.region.ready_transfers.iter().rev().map(|&priority| self.region.node(priority));
        let ready = transfers.filter(|&id| matches!(self.graph.nodes[id].kind, Kind::Fetch(_)));
        let oldest = self.oldest_ready();
        let is_due = ready.clone().any(|id| id == oldest);
        let is_timely = |&id: &NodeId| {
            !is_scratch_read(self.graph.nodes[id].kind) || (is_due && id <= oldest.plus(4 * self.limits.window))
        };
        let mut room = i32::from(self.limits.most_values) - self.pressure.total() as i32;
        let mut chosen = heapless::Vec::new();
        for id in ready.filter(is_timely) {
            let addresses = self.graph.nodes[id].src.into_iter().map(|src| self.graph.value_of(src));
            room += addresses.filter(|&used| used.is_some() && self.states[used].uses_left == 1).count() as i32;
            room -= self.graph.with_followers(id).iter().filter(|&it| self.states[it].uses_left != 0).count() as i32;
            if room < 0 && !is_due {
                return heapless::Vec::new();
            } else if (room < 0 && !chosen.is_empty()) || chosen.push(id).is_err() {
                break;
            }
        }
        chosen
    }

    /// No transfer could go.
    #[cold]
    pub(super) fn note_early_reads(&mut self) {
        let ready = self.region.ready_transfers.iter().map(|&priority| self.region.node(priority));
        if ready.clone().all(|id| is_scratch_read(self.graph.nodes[id].kind)) {
            self.early_reads = EarlyReads { count: ready.len(), oldest: ready.min().unwrap_or_default() };
        }
    }

    /// The oldest of those reads, if no other transfer has become ready since.
    #[cfg_attr(not(small), inline(always))]
    fn oldest_early_read(&self) -> Option<NodeId> {
        let EarlyReads { count, oldest } = self.early_reads;
        (count != 0 && count == self.region.ready_transfers.len()).then_some(oldest)
    }

    /// Whether they must still wait, as an ALU node is older.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn are_reads_still_early(&self) -> bool {
        let has_older = |oldest| self.region.ready.iter().any(|&priority| self.region.node(priority) < oldest);
        self.oldest_early_read().is_some_and(has_older)
    }

    /// Whether a read of scratch memory must wait on R600, where it has the form of a write and no clause to share.
    pub(super) fn is_read_too_early(&self, id: NodeId) -> bool {
        self.limits.is_tight()
            && matches!(self.graph.nodes[id].kind, Kind::Write { .. })
            && self.graph.results(id.plus(1)).len() != 0
            && id != self.oldest_ready()
    }

    fn oldest_ready(&self) -> NodeId {
        let known = self.oldest_early_read();
        let transfers = if known.is_some() { &[][..] } else { &self.region.ready_transfers };
        let ready = self.region.ready.iter().chain(transfers).map(|&priority| self.region.node(priority));
        ready.chain(known).min().unwrap_or_default()
    }

    /// Where many values are live, only the nodes before this one may add another.
    #[cold]
    pub(super) fn end_of_window(&self) -> NodeId {
        self.oldest_ready().plus(self.limits.window)
    }
}
