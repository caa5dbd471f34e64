//! Register pressure while scheduling: how many live values each channel holds.

use crate::r600::mir::{Channel, Channels};

/// The fifth count takes what has no channel, such as a token, so that counting needs no branch. It means nothing.
#[derive(Clone, Copy, Default)]
pub(super) struct Pressure([u32; 5]);

impl Pressure {
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn add(&mut self, channel: Channel) {
        self.0[channel as usize] += 1;
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn remove(&mut self, channel: Option<Channel>) {
        let live = &mut self.0[channel.map_or(4, |channel| channel as usize)];
        *live = live.wrapping_sub(1);
    }

    /// Whether one more value would make `most` or more.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn is_near(&self, most: u16) -> bool {
        self.0[0] + self.0[1] + self.0[2] + self.0[3] + 1 >= most.into()
    }

    /// The channel among `channels` that holds the fewest, and of those the first.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn least(&self, channels: Channels) -> Channel {
        if channels.bits() & channels.bits().wrapping_sub(1) == 0 {
            return channels.first();
        }
        // One number ranks a channel, so that the choice takes no branch: whether it is barred, its count, itself.
        let barred = u32::from(!channels.bits());
        let rank = |channel: usize| (barred >> channel) << 31 | self.0[channel] << 2 | channel as u32;
        Channel::of_dword(rank(0).min(rank(1)).min(rank(2)).min(rank(3)))
    }
}
