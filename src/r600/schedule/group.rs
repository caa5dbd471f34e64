//! The group that is being filled: its slots, read ports, constant ports and literals.
//!
//! Slots are not handed out once and for all. Each item remembers those that it may take, and a newcomer that finds its
//! own taken may move one other item: to a free vector slot, or to t. Two rules of the hardware shape this. An item in a
//! vector slot writes that slot's channel, and one that could run there goes to t only if the slot of its channel is
//! taken. And members of one tuple must write different channels.

use super::ports::{Ports, Reads};
use super::pressure::Pressure;
use super::slot::{Slot, SlotSet};
use crate::bounded::Bounded;
use crate::r600::emit::AluSlot;
use crate::r600::isa::{AluOp, GPR_COUNT, GROUP_LITERALS, sel};
use crate::r600::mir::{Channel, Channels, TupleId};

/// Five items and the next one, rounded up so that bounding an index is cheap.
const ROOM: usize = 8;

bitflags::bitflags! {
    /// What an operation does besides making a value.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub(super) struct Effects: u8 {
        const WRITES_ARRAY = 1 << 0;
        /// It is a predicate or a kill.
        const TESTS = 1 << 1;
        const READS_AR = 1 << 2;
        const LOADS_AR = 1 << 3;
        /// It is an access to the local data share or a read of its queue, beside which t stays empty.
        const USES_LDS = 1 << 4;
        /// It works on doubles, so its result is not forwarded.
        const DOUBLE = 1 << 5;
    }
}

/// An operation in a group, with its operands resolved.
#[derive(Clone, Copy)]
pub(super) struct Item {
    /// Without the swizzle and the result's channel.
    pub slot: AluSlot,
    pub op: AluOp,
    pub effects: Effects,
    /// Whether its register is written even if only PV or PS is read.
    pub is_kept: bool,
    /// The tuple of its node's virtual register.
    pub tuple: TupleId,
    pub reads: Reads,
    /// The channels that it may write.
    pub channels: Channels,
}

impl Item {
    /// How many operands are constants of any kind.
    #[inline]
    fn constants(&self) -> u8 {
        let is_constant = |selector| u8::from((selector >= GPR_COUNT) & !matches!(selector, sel::PV | sel::PS));
        let [a, b, c] = self.slot.selectors();
        is_constant(a) + is_constant(b) + is_constant(c)
    }
}

/// All that changes when an item is added, so that a copy of it undoes any number of additions.
#[derive(Clone, Copy, Default)]
pub(super) struct Assignment {
    ports: Ports,
    /// By item: the slots that it may take, and its bank swizzle.
    allowed: [SlotSet; ROOM],
    swizzles: [u8; ROOM],
    /// By slot, for those in `filled`.
    item_in: [u8; 5],
    pub filled: SlotSet,
    pub items: u8,
    pub literals: u8,
    pub constants: ConstantPorts,
    /// The channel that the item in t writes, and its tuple.
    trans_channel: Channel,
    trans_tuple: TupleId,
    /// Those of all the items.
    pub effects: Effects,
    /// The interpolation parameter, with the operation that reads it, or 0.
    pub parameter: u32,
}

pub(super) struct Group {
    /// In the order in which they were added. The one after them is where the next is put together.
    items: [Item; ROOM],
    pub literals: [u32; GROUP_LITERALS],
    pub assigned: Assignment,
}

/// The uniforms that a group reads, each as its [port](crate::r600::mir::Src::constant_port), the latest first.
#[derive(Clone, Copy, Default)]
pub(super) struct ConstantPorts {
    latest: u64,
    /// R600 reads any four scalars; later chips read only two halves of a vec4.
    on_r600: u64,
}

impl ConstantPorts {
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn has(&self, port: u32, by_halves: bool) -> bool {
        let holds = |pair: u64| (pair as u32 == port) | ((pair >> 32) as u32 == port);
        holds(self.latest) || (!by_halves && holds(self.on_r600))
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn is_full(&self, by_halves: bool) -> bool {
        (if by_halves { self.latest } else { self.on_r600 }) >> 32 != 0
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn add(&mut self, port: u32) {
        (self.latest, self.on_r600) = (self.latest << 32 | u64::from(port), self.on_r600 << 32 | self.latest >> 32);
    }
}

impl Group {
    pub(super) fn new() -> Self {
        let item = Item {
            op: AluOp::Nop,
            slot: AluSlot::default(),
            effects: Effects::empty(),
            is_kept: false,
            tuple: TupleId::NONE,
            reads: Reads::default(),
            channels: Channels::empty(),
        };
        Self { items: [item; ROOM], literals: [0; GROUP_LITERALS], assigned: Assignment::default() }
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn clear(&mut self) {
        self.assigned = Assignment::default();
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn filled(&self) -> SlotSet {
        self.assigned.filled
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn has_any(&self, effects: Effects) -> bool {
        self.assigned.effects.intersects(effects)
    }

    /// The item in a slot that is filled.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn item_in(&self, slot: Slot) -> &Item {
        &self.items[Bounded(self.assigned.item_in[slot])]
    }

    pub(super) fn items(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().take(self.assigned.items.into())
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn swizzle_in(&self, slot: Slot) -> u8 {
        self.assigned.swizzles[Bounded(self.assigned.item_in[slot])]
    }

    /// The slots that the item in `slot` could move to.
    pub(super) fn alternatives(&self, slot: Slot) -> SlotSet {
        self.assigned.allowed[Bounded(self.assigned.item_in[slot])]
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn channel_in(&self, slot: Slot) -> Channel {
        slot.channel().unwrap_or(self.assigned.trans_channel)
    }

    /// Whether the item in vector slot `from` can leave it for `to`. The item in t needs the slot of its channel filled.
    pub(super) fn may_swap(&self, from: Slot, to: Slot) -> bool {
        match self.filled().has(to) {
            true => self.alternatives(to).has(from),
            false => !self.filled().has(Slot::T) || Slot::of(self.assigned.trans_channel) != from,
        }
    }

    pub(super) fn swap(&mut self, from: Slot, to: Slot) {
        let (moved, other) = (self.assigned.item_in[from], self.assigned.item_in[to]);
        match self.filled().has(to) {
            true => self.assign(other, from),
            false => self.vacate(from),
        }
        self.assign(moved, to);
    }

    pub(super) fn first_item(&mut self) -> &mut Item {
        &mut self.items[0]
    }

    /// The channel of a literal, which is added if it is new and there is room.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn place_literal(&mut self, value: u32) -> Option<Channel> {
        let (count, holds) = (self.assigned.literals, |place: usize| u32::from(self.literals[place] == value) << place);
        let place = (holds(0) | holds(1) | holds(2) | holds(3) | 1 << (count & 7)).trailing_zeros();
        *self.literals.get_mut(place as usize)? = value;
        self.assigned.literals = count.max(place as u8 + 1);
        Some(Channel::of_dword(place))
    }

    /// Finds `item` one of `slots`, and ports, moving one other item if that helps. A failure changes nothing.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn add(&mut self, item: Item, mut slots: SlotSet, pressure: &Pressure) -> bool {
        let new = self.assigned.items;
        if self.assigned.trans_tuple.is_some() && self.assigned.trans_tuple == item.tuple {
            core::hint::cold_path();
            slots -= SlotSet::only(Slot::of(self.assigned.trans_channel));
        }
        (self.items[Bounded(new)], self.assigned.allowed[Bounded(new)]) = (item, slots);
        let free = (slots - self.filled()).channels();
        let is_added = if free.is_empty() {
            self.make_way(new, pressure)
        } else {
            self.put(new, item.reads, Slot::of(pressure.least(free)))
        };
        self.assigned.items += u8::from(is_added);
        is_added
    }

    /// If `slots` are vacant and nothing else is in the way, takes the `parameter` and the ports for all of `reads`, each
    /// with the first swizzle that it allows.
    #[inline]
    pub(super) fn take_ports_for_all(&mut self, reads: &[Reads; 2], slots: SlotSet, parameter: u32) -> bool {
        let Assignment { mut ports, filled, trans_tuple, parameter: other, .. } = self.assigned;
        let fits = !filled.intersects(slots)
            && !trans_tuple.is_some()
            && (other == 0 || other == parameter)
            && ports.take_first(&reads[0]).is_some()
            && ports.take_first(&reads[1]).is_some();
        if fits {
            (self.assigned.ports, self.assigned.parameter) = (ports, parameter);
        }
        fits
    }

    /// Adds an item that has its ports to a vacant slot, which it may not leave.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn add_fixed(&mut self, item: Item, slot: Slot, swizzle: u8) {
        let new = self.assigned.items;
        (self.items[Bounded(new)], self.assigned.allowed[Bounded(new)]) = (item, SlotSet::only(slot));
        (self.assigned.swizzles[Bounded(new)], self.assigned.items) = (swizzle, new + 1);
        self.assign(new, slot);
    }

    /// No vector slot that the item could take is free. Another item moves over, or else one of the two goes to t.
    #[inline(never)]
    fn make_way(&mut self, new: u8, pressure: &Pressure) -> bool {
        let (slots, vacant) = (self.assigned.allowed[Bounded(new)], SlotSet::VECTOR - self.filled());
        // A move to another vector slot leaves an item's ports as they are.
        if !vacant.is_empty()
            && let Some(slot) =
                (slots & SlotSet::VECTOR).each().find(|&slot| self.alternatives(slot).intersects(vacant))
        {
            let other = self.assigned.item_in[slot];
            let place = Slot::of((self.alternatives(slot) & vacant).channels().first());
            self.assign(other, place);
            self.vacate(slot);
            if self.put(new, self.items[Bounded(new)].reads, slot) {
                return true;
            }
            self.assign(other, slot);
            self.vacate(place);
            return false;
        }
        if self.filled().has(Slot::T) || self.has_any(Effects::USES_LDS) {
            return false;
        }
        if slots.has(Slot::T)
            && let Some(channel) = self.trans_channel_for(new, pressure)
            && self.put_by_search(new, Slot::T)
        {
            self.keep_trans_channel(channel);
            return true;
        }
        self.move_another_to_trans(new, pressure)
    }

    fn move_another_to_trans(&mut self, new: u8, pressure: &Pressure) -> bool {
        let is_movable = |&slot: &Slot| self.alternatives(slot).has(Slot::T) && self.item_in(slot).constants() < 3;
        let wanted = self.assigned.allowed[Bounded(new)] & SlotSet::VECTOR;
        let Some(slot) = wanted.each().find(is_movable) else { return false };
        let other = self.assigned.item_in[slot];
        self.assign(new, slot);
        if let Some(channel) = self.trans_channel_for(other, pressure) {
            self.assign(other, Slot::T);
            if self.solve(new) {
                self.keep_trans_channel(channel);
                return true;
            }
            self.vacate(Slot::T);
        }
        self.assign(other, slot);
        false
    }

    /// The channel that an item would write from t, if it can.
    #[inline]
    fn trans_channel_for(&self, index: u8, pressure: &Pressure) -> Option<Channel> {
        let (item, filled) = (&self.items[Bounded(index)], self.filled() & SlotSet::VECTOR);
        let is_only_trans = self.assigned.allowed[Bounded(index)] == SlotSet::TRANS;
        let mut channels = if is_only_trans { item.channels } else { item.channels & filled.channels() };
        if item.tuple.is_some() {
            for slot in filled.each().filter(|&slot| self.item_in(slot).tuple == item.tuple) {
                channels -= SlotSet::only(slot).channels();
            }
        }
        (!channels.is_empty()).then(|| pressure.least(channels))
    }

    /// Also keeps the other members of its tuple from moving into that channel.
    #[inline]
    fn keep_trans_channel(&mut self, channel: Channel) {
        let tuple = self.item_in(Slot::T).tuple;
        (self.assigned.trans_channel, self.assigned.trans_tuple) = (channel, tuple);
        if tuple.is_some() {
            let members = self.assigned.allowed.iter_mut().zip(&self.items).filter(|(_, item)| item.tuple == tuple);
            members.for_each(|(slots, _)| *slots -= SlotSet::only(Slot::of(channel)));
        }
    }

    #[cfg_attr(not(small), inline(always))]
    fn assign(&mut self, index: u8, slot: Slot) {
        self.assigned.item_in[slot] = index;
        if slot == Slot::T {
            let item = &mut self.items[Bounded(index)];
            item.reads.constants = item.constants();
        }
        self.assigned.filled |= SlotSet::only(slot);
    }

    #[cfg_attr(not(small), inline(always))]
    fn vacate(&mut self, slot: Slot) {
        self.assigned.filled -= SlotSet::only(slot);
    }

    /// Puts an item, which has these `reads`, in a free vector slot, if there are ports for it.
    #[cfg_attr(not(small), inline(always))]
    fn put(&mut self, index: u8, reads: Reads, slot: Slot) -> bool {
        let Some(swizzle) = self.assigned.ports.take_first(&reads) else { return self.put_by_search(index, slot) };
        self.assign(index, slot);
        self.assigned.swizzles[Bounded(index)] = swizzle;
        true
    }

    /// The same for any free slot and any swizzle.
    #[inline(never)]
    fn put_by_search(&mut self, index: u8, slot: Slot) -> bool {
        self.assign(index, slot);
        if let Some(swizzle) = self.assigned.ports.add(&self.items[Bounded(index)].reads, slot == Slot::T) {
            self.assigned.swizzles[Bounded(index)] = swizzle;
            return true;
        }
        let is_solved = self.solve(index);
        if !is_solved {
            self.vacate(slot);
        }
        is_solved
    }

    /// Looks for bank swizzles anew, for all the items, of which only `new` has no ports yet.
    #[inline(never)]
    fn solve(&mut self, new: u8) -> bool {
        if !self.assigned.ports.may_admit(&self.items[Bounded(new)].reads) {
            return false;
        }
        let reads =
            Slot::ALL.map(|slot| if self.filled().has(slot) { self.item_in(slot).reads } else { Reads::default() });
        let Some((ports, swizzles)) = Ports::solve(&reads) else { return false };
        self.assigned.ports = ports;
        for slot in self.filled().each() {
            self.assigned.swizzles[Bounded(self.assigned.item_in[slot])] = swizzles[slot];
        }
        true
    }
}
