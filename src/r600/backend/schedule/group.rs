//! The group that is being filled: its slots, read ports, constant ports and literals.

use super::ports::{Ports, Reads};
use crate::r600::backend::graph::{ALL_CHANNELS, Flags, NodeId};
use crate::r600::backend::source::Src;
use crate::r600::isa::{AluOp, GROUP_LITERALS, TRANS_SLOT};

pub(super) const TRANS: u8 = 1 << TRANS_SLOT;

/// An operation with its operands resolved for this group.
#[derive(Clone, Copy)]
pub(super) struct Item {
    pub op: AluOp,
    pub flags: Flags,
    /// The node whose result it writes, or 0.
    pub result: NodeId,
    pub bundle: u16,
    pub src: [Src; 3],
    /// The hardware's operand fields, without registers and constant selectors.
    pub operands: [u16; 3],
    pub reads: Reads,
    /// The slots that it may sit in, and the channels that it may write.
    pub slots: u8,
    pub channels: u8,
    pub swizzle: u8,
}

impl Item {
    pub(super) const EMPTY: Item = Item {
        op: AluOp::Nop,
        flags: Flags::empty(),
        result: 0,
        bundle: 0,
        src: [Src::NONE; 3],
        operands: [0; 3],
        reads: Reads { keys: [0; 3], channels: [0; 3], forwarded: 0, constants: 0, forbidden: 0 },
        slots: 0,
        channels: ALL_CHANNELS,
        swizzle: 0,
    };
}

/// A few values that only grow, so that an attempt is undone by putting the length back.
#[derive(Clone, Copy, Default)]
pub(super) struct Few {
    pub values: [u32; GROUP_LITERALS],
    pub len: u8,
}

impl Few {
    /// The place of `value`, which is added if there are fewer than `most`.
    #[inline]
    pub(super) fn place_of(&mut self, value: u32, most: u8) -> Option<u8> {
        let place = (0..self.len).find(|&place| self.values[usize::from(place & 3)] == value).unwrap_or(self.len);
        (place < most).then(|| {
            self.values[usize::from(place & 3)] = value;
            self.len = self.len.max(place + 1);
            place
        })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Group {
    /// By slot; only those in `filled` count.
    pub items: [Item; 5],
    pub filled: u8,
    ports: Ports,
    pub literals: Few,
    pub constants: Few,
    /// The interpolation parameter, with the operation that reads it, or 0.
    pub parameter: u32,
    pub loads_ar: bool,
    pub uses_ar: bool,
    /// The flags of all its items.
    pub flags: Flags,
}

fn lowest(slots: u8) -> usize {
    slots.trailing_zeros() as usize % 5
}

/// The numbers of the set bits.
#[inline(always)]
pub(super) fn each(mut slots: u8) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let slot = (slots != 0).then(|| lowest(slots));
        slots &= slots.wrapping_sub(1);
        slot
    })
}

/// The channel among `channels` that holds the fewest live values.
#[inline]
pub(super) fn least_loaded(channels: u8, load: &[u16; 4]) -> usize {
    let cost = |channel: usize| {
        if channels >> channel & 1 != 0 { u32::from(load[channel]) << 2 | channel as u32 } else { u32::MAX }
    };
    (cost(0).min(cost(1)).min(cost(2)).min(cost(3)) & 3) as usize
}

impl Group {
    pub(super) fn new() -> Self {
        let (ports, literals, constants) = Default::default();
        Self {
            items: [Item::EMPTY; 5],
            filled: 0,
            ports,
            literals,
            constants,
            parameter: 0,
            loads_ar: false,
            uses_ar: false,
            flags: Flags::empty(),
        }
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        (self.filled, self.ports, self.literals.len, self.constants.len) = (0, Ports::default(), 0, 0);
        (self.parameter, self.loads_ar, self.uses_ar, self.flags) = (0, false, false, Flags::empty());
    }

    /// Finds `item` a slot and ports, moving one other item if that helps. On failure nothing has changed.
    #[inline]
    pub(super) fn seat(&mut self, item: &mut Item, load: &[u16; 4]) -> bool {
        if item.bundle != 0 && self.filled & TRANS != 0 && self.items[TRANS_SLOT].bundle == item.bundle {
            item.channels &= !self.items[TRANS_SLOT].channels;
            item.slots &= item.channels;
        }
        let free = item.slots & !self.filled;
        let seated = if free & ALL_CHANNELS != 0 {
            self.put(item, least_loaded(free, load))
        } else {
            self.seat_by_moving(item)
                || (free != 0 && self.put_in_trans(item, load))
                || self.seat_by_moving_to_trans(item, load)
        };
        if seated {
            self.flags |= item.flags;
        }
        seated
    }

    /// Moves an item that is in the way to another vector slot, which leaves its ports as they are.
    fn seat_by_moving(&mut self, item: &Item) -> bool {
        let vacant = !self.filled & ALL_CHANNELS;
        let Some(slot) = each(item.slots & ALL_CHANNELS).find(|&slot| self.items[slot].slots & vacant != 0) else {
            return false;
        };
        let (other, filled) = (self.items[slot], self.filled);
        let place = lowest(other.slots & vacant);
        self.items[place] = other;
        self.filled = filled & !(1 << slot) | 1 << place;
        if self.put(item, slot) {
            return true;
        }
        self.filled = filled;
        false
    }

    fn seat_by_moving_to_trans(&mut self, item: &Item, load: &[u16; 4]) -> bool {
        if self.filled & TRANS != 0 {
            return false;
        }
        let movable = |&slot: &usize| self.items[slot].slots & TRANS != 0 && self.items[slot].reads.constants < 3;
        let Some(slot) = each(item.slots & ALL_CHANNELS).find(movable) else { return false };
        let saved = *self;
        let mut other = core::mem::replace(&mut self.items[slot], *item);
        if self.choose_trans_channel(&mut other, load) {
            self.items[TRANS_SLOT] = other;
            self.filled |= TRANS;
            if self.solve() {
                self.keep_trans_channel();
                return true;
            }
        }
        *self = saved;
        false
    }

    fn put_in_trans(&mut self, item: &mut Item, load: &[u16; 4]) -> bool {
        let mut placed = *item;
        let seated = self.choose_trans_channel(&mut placed, load) && self.put(&placed, TRANS_SLOT);
        if seated {
            self.keep_trans_channel();
        }
        seated
    }

    /// Leaves one channel in `item.channels`. An operation that could run in a vector slot runs in t only if the
    /// slot of its channel is taken.
    fn choose_trans_channel(&self, item: &mut Item, load: &[u16; 4]) -> bool {
        let mut channels = if item.slots == TRANS { item.channels } else { item.channels & self.filled };
        if item.bundle != 0 {
            each(self.filled & ALL_CHANNELS)
                .filter(|&slot| self.items[slot].bundle == item.bundle)
                .for_each(|slot| channels &= !(1 << slot));
        }
        item.channels = 1 << least_loaded(channels, load);
        channels != 0
    }

    /// Keeps the other members of the bundle of the item in t from moving into its channel.
    fn keep_trans_channel(&mut self) {
        let Item { bundle, channels, .. } = self.items[TRANS_SLOT];
        if bundle != 0 {
            self.items
                .iter_mut()
                .take(TRANS_SLOT)
                .filter(|item| item.bundle == bundle)
                .for_each(|item| item.slots &= !channels);
        }
    }

    #[inline]
    fn put(&mut self, item: &Item, slot: usize) -> bool {
        if let Some(swizzle) = self.ports.add(&item.reads, slot == TRANS_SLOT) {
            self.items[slot % 5] = Item { swizzle, ..*item };
            self.filled |= 1 << slot;
            return true;
        }
        let old = core::mem::replace(&mut self.items[slot % 5], *item);
        self.filled |= 1 << slot;
        let solved = self.solve();
        if !solved {
            self.items[slot % 5] = old;
            self.filled &= !(1 << slot);
        }
        solved
    }

    fn solve(&mut self) -> bool {
        let reads =
            core::array::from_fn(
                |slot| if self.filled >> slot & 1 != 0 { self.items[slot].reads } else { Reads::default() },
            );
        let Some((ports, swizzles)) = Ports::solve(&reads) else { return false };
        self.ports = ports;
        self.items.iter_mut().zip(swizzles).for_each(|(item, swizzle)| item.swizzle = swizzle);
        true
    }
}
