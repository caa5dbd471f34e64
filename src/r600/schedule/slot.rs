//! The five slots of an ALU group.

use crate::r600::isa::{AluOp, Slots};
use crate::r600::mir::{Channel, Channels};
use crate::r600::{Chip, Errata};

/// An operation in a vector slot writes that slot's channel. One in t may write any.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u8)]
pub(super) enum Slot {
    #[default]
    X,
    Y,
    Z,
    W,
    T,
}

impl Slot {
    pub(super) const ALL: [Slot; 5] = [Slot::X, Slot::Y, Slot::Z, Slot::W, Slot::T];

    #[inline(always)]
    pub(super) fn of(channel: Channel) -> Slot {
        match channel {
            Channel::X => Slot::X,
            Channel::Y => Slot::Y,
            Channel::Z => Slot::Z,
            Channel::W => Slot::W,
        }
    }

    #[inline(always)]
    pub(super) fn channel(self) -> Option<Channel> {
        (self != Slot::T).then(|| Channel::of_dword(self as u32))
    }
}

impl<T> core::ops::Index<Slot> for [T; 5] {
    type Output = T;

    #[inline(always)]
    fn index(&self, slot: Slot) -> &T {
        &self[slot as usize]
    }
}

impl<T> core::ops::IndexMut<Slot> for [T; 5] {
    #[inline(always)]
    fn index_mut(&mut self, slot: Slot) -> &mut T {
        &mut self[slot as usize]
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(super) struct SlotSet: u8 {
        const VECTOR = 0b01111;
        const TRANS = 0b10000;
    }
}

impl SlotSet {
    #[inline(always)]
    pub(super) fn only(slot: Slot) -> SlotSet {
        SlotSet::from_bits_retain(1 << slot as u8)
    }

    /// The vector slots that write `channels`.
    #[inline(always)]
    pub(super) fn of(channels: Channels) -> SlotSet {
        SlotSet::from_bits_retain(channels.bits())
    }

    /// Those that an operation of one slot may take on `chip`, if its generation gives it `slots`.
    #[inline(always)]
    pub(super) fn for_one(op: AluOp, slots: Slots, chip: Chip) -> SlotSet {
        let avoids_trans = chip.has(Errata::MULADD_IN_TRANS) && matches!(op, AluOp::Muladd | AluOp::MuladdIeee);
        if avoids_trans { SlotSet::VECTOR } else { SlotSet::from_bits_retain(slots.mask()) }
    }

    /// `count` slots side by side, from that of `first` on.
    #[inline(always)]
    pub(super) fn run(first: Channel, count: usize) -> SlotSet {
        SlotSet::from_bits_retain(((1 << count.min(4)) - 1) << first.number())
    }

    /// The channels that its vector slots write.
    #[inline(always)]
    pub(super) fn channels(self) -> Channels {
        Channels::from_bits_truncate(self.bits())
    }

    #[inline(always)]
    pub(super) fn has(self, slot: Slot) -> bool {
        self.intersects(SlotSet::only(slot))
    }

    #[inline(always)]
    pub(super) fn count(self) -> u32 {
        // Few hosts are compiled for an instruction that counts bits.
        const BY_NIBBLE: u64 = 0x4332_3221_3221_2110;
        (BY_NIBBLE >> (4 * (self.bits() & 15)) & 7) as u32 + u32::from(self.has(Slot::T))
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn each(self) -> impl Iterator<Item = Slot> {
        let mut left = self.bits();
        core::iter::from_fn(move || {
            let slot = match left.trailing_zeros() {
                0 => Slot::X,
                1 => Slot::Y,
                2 => Slot::Z,
                3 => Slot::W,
                4 => Slot::T,
                _ => return None,
            };
            left &= left - 1;
            Some(slot)
        })
    }
}
