//! The four channels of a register.

use core::ops::{Index, IndexMut};

use crate::bounded::Bounded;

/// A value is given its channel by the scheduler, unless the hardware fixes it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u8)]
pub enum Channel {
    #[default]
    X,
    Y,
    Z,
    W,
}

impl Channel {
    pub const ALL: [Channel; 4] = [Channel::X, Channel::Y, Channel::Z, Channel::W];

    /// The channel that dword number `dword` lies in, where dwords fill one register after another.
    #[inline(always)]
    pub const fn of_dword(dword: u32) -> Channel {
        match dword % 4 {
            0 => Channel::X,
            1 => Channel::Y,
            2 => Channel::Z,
            _ => Channel::W,
        }
    }

    /// As the hardware numbers it.
    #[inline(always)]
    pub const fn number(self) -> u32 {
        self as u32
    }
}

// With a plain index, a channel that comes out of an `Option` can link a bounds check's panic.
impl<T> Index<Channel> for [T; 4] {
    type Output = T;

    #[inline(always)]
    fn index(&self, channel: Channel) -> &T {
        &self[Bounded(channel as usize)]
    }
}

impl<T> IndexMut<Channel> for [T; 4] {
    #[inline(always)]
    fn index_mut(&mut self, channel: Channel) -> &mut T {
        &mut self[Bounded(channel as usize)]
    }
}

bitflags::bitflags! {
    /// A set of channels, as in a write mask.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Channels: u8 {
        const X = 1;
        const Y = 2;
        const Z = 4;
        const W = 8;
    }
}

impl Channels {
    #[inline(always)]
    pub const fn only(channel: Channel) -> Channels {
        Channels::from_bits_retain(1 << channel as u8)
    }

    #[inline(always)]
    pub const fn has(self, channel: Channel) -> bool {
        self.bits() >> channel as u8 & 1 != 0
    }

    /// The lowest, or x if there is none.
    #[inline(always)]
    pub const fn first(self) -> Channel {
        Channel::of_dword(self.bits().trailing_zeros())
    }

    pub fn each(self) -> impl Iterator<Item = Channel> {
        Channel::ALL.into_iter().filter(move |&channel| self.has(channel))
    }
}
