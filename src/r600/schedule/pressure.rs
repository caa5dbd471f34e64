//! Register pressure while scheduling: how many live values each channel holds.

use super::ports::Read;
use crate::bounded::Bounded;
use crate::r600::mir::{Channel, Channels};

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
    pub(super) const NONE: Pressure = Pressure([0, 1, 2, 3, 0, 0, 0, 0]);

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn add_if(&mut self, is_live: bool, channel: Channel) {
        self.0[Bounded(channel as usize)] += VALUE * u32::from(is_live);
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn remove_if(&mut self, is_dead: bool, value: Read) {
        let rank = &mut self.0[Bounded(core::hint::select_unpredictable(is_dead, value.channel_or_four(), 4))];
        *rank = rank.wrapping_sub(VALUE);
    }

    /// Whether one more value would make `most` or more.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn is_near(&self, most: u16) -> bool {
        // The channels' own numbers add up to that one value.
        (self.0[0] + self.0[1] + self.0[2] + self.0[3]) / VALUE >= most.into()
    }

    /// The channel among `channels` that holds the fewest, and of those the first.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn least(&self, channels: Channels) -> Channel {
        let barred = &BARRED[Bounded(channels.bits())];
        let rank = |channel: usize| self.0[channel] | barred[channel];
        Channel::of_dword(rank(0).min(rank(1)).min(rank(2)).min(rank(3)))
    }
}
