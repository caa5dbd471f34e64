//! The group that is being filled: its slots, read ports, constant ports and literals.

use super::ports::{Ports, Reads};
use crate::bounded::Bounded;
use crate::r600::backend::graph::{ALL_CHANNELS, Flags, NodeId};
use crate::r600::backend::source::Src;
use crate::r600::isa::{AluOp, GROUP_LITERALS, TRANS_SLOT};

pub(super) const TRANS: u8 = 1 << TRANS_SLOT;
/// Five items or slots, rounded up so that a mask bounds the index.
const ROOM: usize = 8;

/// An operation in a group, with its operands resolved.
#[derive(Clone, Copy)]
pub(super) struct Item {
    /// Without the swizzle, the result's channel, the registers and the constants' selectors.
    pub words: [u32; 2],
    pub op: AluOp,
    pub flags: Flags,
    /// The node whose result it writes, or 0.
    pub result: NodeId,
    pub bundle: u16,
    pub src: [Src; 3],
    pub reads: Reads,
    /// One bit for each operand that is a uniform.
    pub uniforms: u8,
    /// The channels that it may write.
    pub channels: u8,
}

/// All that changes when an item is added, so that a copy of it undoes any number of additions.
#[derive(Clone, Copy, Default)]
pub(super) struct Seating {
    ports: Ports,
    /// By item: the slots that it may sit in, and its swizzle.
    slots: [u8; ROOM],
    swizzles: [u8; ROOM],
    /// By slot, for those in `filled`.
    item_in: [u8; ROOM],
    pub filled: u8,
    pub items: u8,
    pub literals: u8,
    pub constants: u8,
    /// The channel that the item in t writes, as a mask, and its bundle.
    trans_channel: u8,
    trans_bundle: u16,
    /// The flags of all the items.
    pub flags: Flags,
    /// The interpolation parameter, with the operation that reads it, or 0.
    pub parameter: u32,
    pub loads_ar: bool,
}

pub(super) struct Group {
    /// In the order in which they were added. The one after them is where the next is put together.
    items: [Item; ROOM],
    pub literals: [u32; GROUP_LITERALS],
    pub constants: [u32; 4],
    pub seating: Seating,
}

/// The place of `value` among the first `len` of `values`, where it is added if there are fewer than `most`.
#[cfg_attr(not(small), inline(always))]
pub(super) fn place_among(values: &mut [u32; 4], len: &mut u8, most: u8, value: u32) -> Option<u8> {
    let mut place = 0;
    while place < *len {
        if values[Bounded(place)] == value {
            return Some(place);
        }
        place += 1;
    }
    (place < most).then(|| {
        values[Bounded(place)] = value;
        *len += 1;
        place
    })
}

/// The numbers of the set bits.
#[cfg_attr(not(small), inline(always))]
pub(super) fn each(mut slots: u8) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let slot = (slots != 0).then(|| slots.trailing_zeros() as usize);
        slots &= slots.wrapping_sub(1);
        slot
    })
}

/// How many live values each channel holds, times four, plus the channel. The fifth counts what has no channel.
#[derive(Clone, Copy)]
pub(super) struct Load([u32; ROOM]);

impl Load {
    /// Far enough from both ends that a miscount cannot wrap.
    const NONE: u32 = 1 << 24;

    pub(super) fn new() -> Load {
        Load(core::array::from_fn(|channel| Self::NONE + channel as u32))
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn add(&mut self, channel: u8) {
        self.0[Bounded(channel)] += 4;
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn remove(&mut self, channel: u8) {
        self.0[Bounded(channel)] -= 4;
    }

    /// Whether `values` or more are live.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn reaches(&self, values: u16) -> bool {
        self.0[0] + self.0[1] + self.0[2] + self.0[3] >= 4 * (Self::NONE + u32::from(values))
    }

    /// The channel among `channels` that holds the fewest.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn least(&self, channels: u8) -> usize {
        if channels & channels.wrapping_sub(1) == 0 {
            return channels.trailing_zeros() as usize & 3;
        }
        let barred = u32::from(!channels);
        let cost = |channel: usize| self.0[channel] | (barred >> channel) << 31;
        (cost(0).min(cost(1)).min(cost(2)).min(cost(3)) & 3) as usize
    }
}

impl Group {
    pub(super) fn new() -> Self {
        let (op, flags, src, reads) = (AluOp::Nop, Flags::empty(), [Src::NONE; 3], Reads::default());
        let item = Item { words: [0; 2], op, flags, result: 0, bundle: 0, src, reads, uniforms: 0, channels: 0 };
        Self { items: [item; ROOM], literals: [0; GROUP_LITERALS], constants: [0; 4], seating: Seating::default() }
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn clear(&mut self) {
        self.seating = Seating::default();
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn filled(&self) -> u8 {
        self.seating.filled
    }

    #[cfg_attr(not(small), inline(always))]
    fn index_in(&self, slot: usize) -> usize {
        usize::from(self.seating.item_in[Bounded(slot)]) % ROOM
    }

    /// The item in a slot that is filled.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn item_in(&self, slot: usize) -> &Item {
        &self.items[self.index_in(slot)]
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn swizzle_in(&self, slot: usize) -> u8 {
        self.seating.swizzles[self.index_in(slot)]
    }

    /// The slots that the item in `slot` could move to.
    pub(super) fn alternatives(&self, slot: usize) -> u8 {
        self.seating.slots[self.index_in(slot)]
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn channel_in(&self, slot: usize) -> u8 {
        if slot == TRANS_SLOT { self.seating.trans_channel.trailing_zeros() as u8 } else { slot as u8 }
    }

    #[cfg_attr(not(small), inline(always))]
    fn next_index(&self) -> usize {
        usize::from(self.seating.items) % ROOM
    }

    /// Where the item for [`Group::seat`] is put together.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn next_item(&mut self) -> &mut Item {
        &mut self.items[self.next_index()]
    }

    /// Finds the next item one of `slots`, and ports, moving one other item if that helps. A failure changes nothing.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn seat(&mut self, mut slots: u8, load: &Load) -> bool {
        let new = self.next_index();
        if self.seating.trans_bundle != 0 && self.seating.trans_bundle == self.items[new].bundle {
            slots &= !self.seating.trans_channel;
        }
        self.seating.slots[new] = slots;
        let free = slots & !self.seating.filled & ALL_CHANNELS;
        let seated = if free != 0 { self.put(new, load.least(free)) } else { self.seat_in_crowd(new, load) };
        if seated {
            self.seating.items += 1;
            self.seating.flags |= self.items[new].flags;
        }
        seated
    }

    /// No vector slot that the item could take is free.
    #[inline(never)]
    fn seat_in_crowd(&mut self, new: usize, load: &Load) -> bool {
        let (slots, vacant) = (self.seating.slots[Bounded(new)], !self.seating.filled & ALL_CHANNELS);
        // A move to another vector slot leaves an item's ports as they are.
        if vacant != 0
            && let Some(slot) = each(slots & ALL_CHANNELS).find(|&slot| self.alternatives(slot) & vacant != 0)
        {
            let (other, place) = (self.index_in(slot), (self.alternatives(slot) & vacant).trailing_zeros() as usize);
            self.assign(other, place);
            self.seating.filled &= !(1 << slot);
            if self.put(new, slot) {
                return true;
            }
            self.assign(other, slot);
            self.seating.filled &= !(1 << place);
            return false;
        }
        if self.seating.filled & TRANS != 0 {
            return false;
        }
        if slots & TRANS != 0
            && let Some(channel) = self.trans_channel_for(new, load)
            && self.put(new, TRANS_SLOT)
        {
            self.keep_trans_channel(channel);
            return true;
        }
        self.seat_by_moving_to_trans(new, load)
    }

    fn seat_by_moving_to_trans(&mut self, new: usize, load: &Load) -> bool {
        let is_movable = |&slot: &usize| self.alternatives(slot) & TRANS != 0 && self.item_in(slot).reads.constants < 3;
        let Some(slot) = each(self.seating.slots[Bounded(new)] & ALL_CHANNELS).find(is_movable) else { return false };
        let other = self.index_in(slot);
        self.assign(new, slot);
        if let Some(channel) = self.trans_channel_for(other, load) {
            self.assign(other, TRANS_SLOT);
            if self.solve() {
                self.keep_trans_channel(channel);
                return true;
            }
            self.seating.filled &= !TRANS;
        }
        self.assign(other, slot);
        false
    }

    /// An operation that could run in a vector slot runs in t only if the slot of its channel is taken.
    #[inline]
    fn trans_channel_for(&self, index: usize, load: &Load) -> Option<u8> {
        let (item, filled) = (&self.items[Bounded(index)], self.seating.filled & ALL_CHANNELS);
        let mut channels =
            if self.seating.slots[Bounded(index)] == TRANS { item.channels } else { item.channels & filled };
        if item.bundle != 0 {
            each(filled)
                .filter(|&slot| self.item_in(slot).bundle == item.bundle)
                .for_each(|slot| channels &= !(1 << slot));
        }
        (channels != 0).then(|| 1 << load.least(channels))
    }

    /// Also keeps the other members of its bundle from moving into that channel.
    #[inline]
    fn keep_trans_channel(&mut self, channel: u8) {
        let bundle = self.item_in(TRANS_SLOT).bundle;
        (self.seating.trans_channel, self.seating.trans_bundle) = (channel, bundle);
        if bundle != 0 {
            let members = self.seating.slots.iter_mut().zip(&self.items).filter(|(_, item)| item.bundle == bundle);
            members.for_each(|(slots, _)| *slots &= !channel);
        }
    }

    #[cfg_attr(not(small), inline(always))]
    fn assign(&mut self, index: usize, slot: usize) {
        self.seating.item_in[Bounded(slot)] = index as u8;
        self.seating.filled |= 1 << (slot % ROOM);
    }

    /// Puts an item in a free slot, if there are ports for it.
    #[cfg_attr(not(small), inline(always))]
    fn put(&mut self, index: usize, slot: usize) -> bool {
        self.assign(index, slot);
        if let Some(swizzle) = self.seating.ports.add(&self.items[Bounded(index)].reads, slot == TRANS_SLOT) {
            self.seating.swizzles[Bounded(index)] = swizzle;
            return true;
        }
        let solved = self.solve();
        if !solved {
            self.seating.filled &= !(1 << (slot % ROOM));
        }
        solved
    }

    #[inline(never)]
    fn solve(&mut self) -> bool {
        let reads = core::array::from_fn(|slot| {
            if self.filled() >> slot & 1 != 0 { self.item_in(slot).reads } else { Reads::default() }
        });
        let Some((ports, swizzles)) = Ports::solve(&reads) else { return false };
        self.seating.ports = ports;
        for slot in each(self.filled()) {
            self.seating.swizzles[self.index_in(slot)] = swizzles[Bounded(slot)];
        }
        true
    }
}
