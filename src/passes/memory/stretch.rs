//! The loads and stores between two fences, and which of them can be brought together.
//!
//! A *fence* is anything that no access moves past: the end of a block, a barrier, an atomic or volatile access, an
//! image access, a trace, or an instruction that ends the invocation.

use core::ops::Range;

use super::edit::is_repacking;
use super::image::{Image, MAX_SPAN};
use crate::analysis::{Address, Known};
use crate::arena::{List, Scratch};
use crate::error::Result;
use crate::ir::{Ir, Op, Record, Space, Traits, Value};

/// How many instructions an access may move, which bounds both the registers held and the time taken.
const WINDOW: u16 = 150;

#[derive(Clone, Copy, Default)]
pub(crate) struct Item {
    pub value: Value,
    /// What a store writes, or the load itself.
    pub data: Value,
    pub is_store: bool,
    /// Whether it has been rewritten since the scan.
    pub is_gone: bool,
    position: u16,
    /// How many items it can move past: upwards for a load, downwards for a store.
    freedom: u16,
    pub address: Address,
}

impl Item {
    /// `value`, if it is a load or store in a `wanted` space.
    pub(crate) fn of(ir: &Ir, value: Value, wanted: impl Fn(Space) -> bool) -> Option<Item> {
        let record = &ir[value];
        let is_store = record.op() == Op::Store;
        ((is_store || record.op() == Op::Load) && wanted(record.access().space())).then(|| {
            let (data, address) = (if is_store { record.data() } else { value }, Address::of(ir, value));
            Item { value, data, is_store, is_gone: false, position: 0, freedom: 0, address }
        })
    }
}

/// An item at a known distance from the one that leads a cluster.
#[derive(Clone, Copy, Default)]
pub(crate) struct Member {
    pub item: u16,
    can_join: bool,
    start: i32,
    end: i32,
}

impl Member {
    pub(crate) fn places(self) -> Range<i32> {
        self.start..self.end
    }
}

pub(crate) struct Stretch<'s> {
    pub items: List<'s, Item>,
    /// The latest cluster: its leader, then the others from the nearest on.
    pub members: List<'s, Member>,
}

fn is_fence(record: &Record) -> bool {
    match record.op() {
        Op::Load | Op::Store => record.access().is_volatile(),
        Op::UrbWrite | Op::UrbRead | Op::IsHelper => false,
        op => op.is_any(Traits::READS | Traits::EFFECT | Traits::LABEL | Traits::TERMINATOR),
    }
}

impl<'s> Stretch<'s> {
    pub(crate) fn new(scratch: Scratch<'s>) -> Result<Self> {
        Ok(Self { items: scratch.list(8)?, members: scratch.list(8)? })
    }

    /// Takes the accesses to `wanted` spaces that follow `fence`, and gives the next fence.
    #[cfg(feature = "intel")]
    pub(crate) fn scan(&mut self, ir: &Ir, fence: Value, wanted: impl Fn(Space) -> bool) -> Result<Value> {
        self.scan_for(ir, fence, |record| wanted(record.access().space()))
    }

    /// The same for `wanted` accesses.
    pub(crate) fn scan_for(&mut self, ir: &Ir, fence: Value, wanted: impl Fn(&Record) -> bool) -> Result<Value> {
        self.items.clear();
        let mut position = 0;
        for value in ir.between(fence, Value::NONE) {
            let record = &ir[value];
            if is_fence(record) {
                return Ok(value);
            }
            position += u16::from(!is_repacking(record.op()));
            if let Some(item) = Item::of(ir, value, |_| wanted(record)) {
                self.items.push(Item { position, ..item })?;
            }
        }
        Ok(Value::NONE)
    }

    /// Makes `item` the only access, and a cluster of its own.
    #[cfg(feature = "intel")]
    pub(crate) fn hold_only(&mut self, item: Item) -> Result<()> {
        self.items.clear();
        self.members.clear();
        self.items.push(item)?;
        self.members.push(Member { item: 0, can_join: true, start: 0, end: item.address.bytes as i32 })
    }

    /// The items inside the window on one side of item `from`, from the nearest on.
    fn near(&self, from: usize, downwards: bool) -> impl Iterator<Item = (usize, &Item)> {
        let (position, step) = (self.items[from].position, if downwards { 1 } else { -1 });
        let indices = (1..).map(move |count| from.wrapping_add_signed(count * step));
        let items = indices.map_while(|index| Some((index, self.items.get(index)?)));
        items.take_while(move |(_, item)| item.position.abs_diff(position) <= WINDOW)
    }

    /// Works out how far each store can sink, or each load rise.
    pub(crate) fn find_freedom(&mut self, of_stores: bool) {
        let has_stores = self.items.iter().any(|item| item.is_store);
        for index in 0..self.items.len() {
            let item = &self.items[index];
            // `cluster` sees to the order of stores at known distances.
            let stops = |other: &Item| {
                let conflicts = match of_stores {
                    true => !other.is_store || item.address.distance_to(&other.address).is_none(),
                    false => other.is_store,
                };
                conflicts && item.address.may_overlap(&other.address)
            };
            self.items[index].freedom = if !has_stores || item.address.space().is_read_only() {
                u16::MAX
            } else if item.is_store == of_stores {
                self.near(index, of_stores).take_while(|(_, other)| !stops(other)).count() as u16
            } else {
                0
            };
        }
    }

    /// Finds the accesses that can move to `leader`, which is the first load or the last store, and that reach it
    /// through gaps of at most `gap` bytes. `extent` gives the places that an access counts as taking, if it may join.
    /// The result is the span of the cluster, from the leader's address.
    pub(crate) fn cluster(
        &mut self,
        leader: usize,
        gap: i32,
        extent: impl Fn(&Item, Range<i32>) -> Option<Range<i32>>,
    ) -> Result<Option<Range<i32>>> {
        let Item { address, is_store, is_gone, .. } = self.items[leader];
        let own = Member { item: leader as u16, can_join: true, start: 0, end: address.bytes as i32 };
        let own_extent = if is_gone { None } else { extent(&self.items[leader], own.places()) };
        let Some(mut span) = own_extent else { return Ok(None) };
        self.members.clear();
        self.members.push(own)?;
        for step in 1..=self.near(leader, !is_store).count() {
            let index = if is_store { leader - step } else { leader + step };
            let item = &self.items[index];
            if let Some(start) = address.distance_to(&item.address).filter(|_| item.is_store == is_store) {
                let end = start + item.address.bytes as i32;
                let can_join = !item.is_gone
                    && usize::from(item.freedom) >= step
                    && item.address.access().flags() == address.access().flags()
                    && extent(item, start..end).is_some();
                self.members.push(Member { item: index as u16, can_join, start, end })?;
            }
        }
        let taken = |member: &Member| member.can_join.then(|| extent(&self.items[member.item], member.places()))?;
        let mut before = 0..0;
        while before != span {
            before = span.clone();
            for next in self.members.iter().filter_map(taken) {
                let joined = span.start.min(next.start)..span.end.max(next.end);
                if next.start - span.end <= gap && span.start - next.end <= gap && joined.end - joined.start <= MAX_SPAN
                {
                    span = joined;
                }
            }
        }
        self.keep_members_in(&span, is_store);
        let extents = self.members.iter().filter_map(|member| extent(&self.items[member.item], member.places()));
        Ok(extents.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)))
    }

    fn keep_members_in(&mut self, span: &Range<i32>, are_stores: bool) {
        let mut kept = 0;
        for index in 0..self.members.len() {
            let member = self.members[index];
            if member.can_join && span.start <= member.start && member.end <= span.end {
                self.members[kept] = member;
                kept += 1_usize;
            } else if are_stores && member.start < span.end && span.start < member.end {
                break; // This store stays, so earlier ones that it may overwrite stay too.
            }
        }
        self.members.truncate(kept);
    }

    /// The best that any member knows of the leader's address.
    pub(crate) fn phase(&self) -> Known {
        let phases = self.members.iter().map(|member| self.items[member.item].address.phase.offset_by(-member.start));
        phases.fold(Known::default(), Known::and_also)
    }

    /// Fills `image` with the members' values, of which the nearest wins.
    pub(crate) fn lay_members(&self, image: &mut Image) {
        self.members.iter().for_each(|member| image.lay_under(self.items[member.item].data, member.places()));
    }

    /// Fills the gaps in `image`, which is anchored at item `index`, with what `usable` accesses before it show
    /// memory to hold.
    pub(crate) fn recall(&self, index: usize, image: &mut Image, usable: impl Fn(&Item) -> bool) {
        let (address, span) = (&self.items[index].address, image.span());
        let wanted = address.part(span.start, span.end);
        for (_, item) in self.near(index, false) {
            if let Some(start) = address.distance_to(&item.address).filter(|_| usable(item)) {
                image.lay_under(item.data, start..start + item.address.bytes as i32);
            } else if item.is_store && item.address.may_overlap(&wanted) {
                break;
            }
        }
    }
}
