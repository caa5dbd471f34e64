//! Joins neighbouring loads and stores into the fewest messages, and replaces loads of what was just stored.
//!
//! Needs: nothing. Gives: fewer messages, or the shader as it was. One sweep can bring more into the window.
//! Cost: for each access, a look at the others within 150 instructions.
//! Out of room: joined accesses stay joined, and another sweep does the rest.

use crate::passes::{Changed, Context, Report, Step};
use core::ops::Range;

use super::Edit;
use super::image::{DWORD, Image};
use super::messages::{Plan, Target};
use super::stretch::{Item, Stretch};
use crate::arena::Scratch;
use crate::error::Result;
use crate::ir::{Ir, Op, Record, Space, Stage, Type, Value};
use crate::{Options, Passes};

struct Vectorizer<'s> {
    target: Target,
    /// Whether 64-bit accesses may become dwords as they join.
    splits: bool,
    stretch: Stretch<'s>,
    image: Image<'s>,
    plan: Plan<'s>,
}

pub(crate) const STEP: Step = Step::new(Passes::VECTORIZE, run);

/// One sweep over the shader. It counts the messages saved.
fn run(cx: &mut Context, scratch: Scratch) -> Result<Changed> {
    let Context { ir, options, report, .. } = cx;
    let is_access = |record: &Record| matches!(record.op(), Op::Load | Op::Store);
    let target = Target::new(options);
    if ir
        .records_between(Value::ENTRY, Value::NONE)
        .filter(|(_, record)| is_access(record) && may_join(target, ir, record))
        .nth(1)
        .is_none()
    {
        return Ok(Changed::No);
    }
    Edit::run(ir, scratch, |edit, scratch| {
        let mut vectorizer = Vectorizer::new(scratch, options)?;
        let mut fence = Value::ENTRY;
        while fence.is_some() {
            fence = vectorizer.sweep_after(edit, fence, report)?;
        }
        Ok(())
    })
}

impl<'s> Vectorizer<'s> {
    fn new(scratch: Scratch<'s>, options: &Options) -> Result<Self> {
        Ok(Self {
            target: Target::new(options),
            splits: options.passes.contains(Passes::SPLIT_64BIT),
            stretch: Stretch::new(scratch)?,
            image: Image::new(scratch)?,
            plan: Plan::new(scratch)?,
        })
    }

    /// Loads rise and stores sink in turn, so that the two never cross unseen.
    fn sweep_after(&mut self, edit: &mut Edit, fence: Value, report: &mut Report) -> Result<Value> {
        let target = self.target;
        let scan = |this: &mut Self, ir: &Ir| this.stretch.scan_for(ir, fence, |access| may_join(target, ir, access));
        let next = scan(self, edit.ir)?;
        if self.stretch.items.len() < 2 {
            return Ok(next);
        }
        let has_stores = self.stretch.items.iter().any(|item| item.is_store);
        if has_stores && self.forward(edit, report)? {
            scan(self, edit.ir)?;
        }
        if self.join_all(edit, false, report)? && has_stores {
            scan(self, edit.ir)?;
        }
        if has_stores {
            self.join_all(edit, true, report)?;
        }
        Ok(next)
    }

    /// Replaces the loads whose bytes are all in values already.
    fn forward(&mut self, edit: &mut Edit, report: &mut Report) -> Result<bool> {
        let mut changed = false;
        for index in 0..self.stretch.items.len() {
            let load = self.stretch.items[index];
            let (ir, span) = (&*edit.ir, 0..load.address.bytes as i32);
            // A store is dropped if it is out of range, or is made by a fragment's helper.
            let may_be_dropped = self.target.checks_bounds(&load.address)
                || (ir.stage() == Stage::Fragment && load.address.space() == Space::Global);
            if load.is_store || may_be_dropped || !takes(self.target, self.splits, ir, &load) {
                continue;
            }
            self.image.reset(load.value, load.address.phase, span.clone());
            self.stretch.recall(index, &mut self.image, |item| takes(self.target, self.splits, ir, item));
            if span.into_iter().all(|place| self.image.has(place)) {
                edit.cursor = load.value;
                let value = self.image.value(edit, edit.ty(load.value), 0);
                edit.replace(load.value, value);
                edit.commit()?;
                report.add(Passes::VECTORIZE, 1);
                changed = true;
            }
        }
        Ok(changed)
    }

    fn join_all(&mut self, edit: &mut Edit, stores: bool, report: &mut Report) -> Result<bool> {
        self.stretch.find_freedom(stores);
        let (count, mut changed) = (self.stretch.items.len(), false);
        for step in 0..count {
            let leader = if stores { count - 1 - step } else { step };
            if self.stretch.items[leader].is_store == stores {
                changed |= self.join(edit, leader, report)?;
            }
        }
        Ok(changed)
    }

    /// Rewrites the cluster that `leader` leads, if that saves a message.
    fn join(&mut self, edit: &mut Edit, leader: usize, report: &mut Report) -> Result<bool> {
        let Item { value: anchor, data, address, is_store, .. } = self.stretch.items[leader];
        let (target, splits, ir) = (self.target, self.splits, &*edit.ir);
        let (scalar, is_laid_out) = (ir[data].ty().scalar(), target.is_portable && has_layout(ir, address.root));
        let extent = |item: &Item, places: Range<i32>| {
            let is_adjacent =
                !target.checks_bounds(&address) || address.cannot_wrap_within(places.start.min(0), places.end.max(1));
            // Scalars of two types lie in two members, which the writer would have to take apart again.
            let is_alike = || ir[item.data].ty().scalar() == scalar && scalar.bits() == u32::BITS;
            let is_reachable = !target.is_portable
                || ((!is_laid_out || is_alike()) && is_in_reach(ir, anchor, item.value, is_store || places.start >= 0));
            (is_adjacent && is_reachable && takes(target, splits, ir, item)).then_some(places)
        };
        let gap = if is_store || target.is_portable { 0 } else { target.widest - 2 };
        let Some(span) = self.stretch.cluster(leader, gap, extent)?.filter(|_| self.stretch.members.len() > 1) else {
            return Ok(false);
        };
        if is_store && target.is_portable && !self.is_in_reach_of_lowest(edit.ir) {
            return Ok(false);
        }
        let (mut before, mut edges, mut wide, mut dword) = (0, 0, 0, Type::F32);
        for index in 0..self.stretch.members.len() {
            let member = self.stretch.members[index];
            let item = self.stretch.items[member.item];
            before += self.messages_for(&item);
            edges |= member.places().start | member.places().end;
            wide += u32::from(edit.ty(item.data).bits() == u64::BITS);
            if edit.ty(item.data).scalar() != Type::F32 {
                dword = Type::I32;
            }
        }
        if gap == 0 && span.len() > (before - 1) * target.widest as usize {
            return Ok(false);
        }
        self.image.reset(anchor, self.stretch.phase(), span);
        self.stretch.lay_members(&mut self.image);
        let after = self.plan.make(target, &address, &self.image, is_store, unit_of(edges));
        if after >= before {
            return Ok(false);
        }
        self.rewrite(edit, anchor, is_store, dword)?;
        report.add(Passes::VECTORIZE, (before - after) as u32);
        report.add(Passes::SPLIT_64BIT, wide);
        Ok(true)
    }

    /// The member of the cluster with the lowest address, whose offset joined stores start from.
    fn lowest(&self) -> Option<(Value, i32)> {
        let lowest = self.stretch.members.iter().min_by_key(|member| member.places().start)?;
        Some((self.stretch.items[lowest.item].value, lowest.places().start))
    }

    fn is_in_reach_of_lowest(&self, ir: &Ir) -> bool {
        let mut members = self.stretch.members.iter().map(|member| self.stretch.items[member.item].value);
        self.lowest().is_some_and(|(lowest, _)| members.all(|member| is_in_reach(ir, lowest, member, true)))
    }

    /// How many messages an access would be cut into, left alone. If several, they are left in the plan.
    fn messages_for(&mut self, item: &Item) -> usize {
        let (phase, bytes) = (item.address.phase, item.address.bytes as i32);
        if self.target.is_portable || self.target.allows(&item.address, phase, bytes) {
            return 1;
        }
        self.image.reset(item.value, phase, 0..bytes);
        self.image.lay_under(item.data, 0..bytes);
        self.plan.make(self.target, &item.address, &self.image, item.is_store, unit_of(bytes))
    }

    /// Puts the planned messages where `anchor` stands, in place of the cluster's members.
    fn rewrite(&mut self, edit: &mut Edit, anchor: Value, is_store: bool, dword: Type) -> Result<()> {
        edit.cursor = anchor;
        if is_store {
            if let Some((lowest, place)) = self.lowest() {
                self.image.anchor_at(lowest, place);
            }
            self.plan.messages().for_each(|places| self.image.store(edit, places, dword));
        } else {
            self.image.reset(anchor, self.image.phase_at(0), self.image.span());
            self.plan.messages().for_each(|places| self.image.load(edit, places, dword));
        }
        for member in self.stretch.members.iter() {
            let item = &mut self.stretch.items[member.item];
            item.is_gone = true;
            if is_store {
                edit.remove(item.value);
            } else {
                edit.cursor = item.value;
                let value = self.image.value(edit, edit.ty(item.value), member.places().start);
                edit.replace(item.value, value);
            }
        }
        edit.commit()
    }
}

/// Cuts each access that no single message moves.
///
/// Needs: nothing. Gives: one message for each access. Cost: one walk. Out of room: cut accesses stay cut.
#[cfg(feature = "intel")]
pub(crate) const CUT_TO_MESSAGES: Step = Step::new(Passes::empty(), cut_to_messages);

#[cfg(feature = "intel")]
fn cut_to_messages(cx: &mut Context, scratch: Scratch) -> Result<Changed> {
    Edit::run(cx.ir, scratch, |edit, scratch| {
        let mut this = Vectorizer::new(scratch, cx.options)?;
        edit.each_instruction(|edit, value| {
            if let Some(item) = Item::of(edit.ir, value, |space| this.target.covers(space))
                && this.messages_for(&item) > 1
            {
                this.stretch.hold_only(item)?;
                let dword = if edit.ty(item.data).scalar() == Type::F32 { Type::F32 } else { Type::I32 };
                this.rewrite(edit, value, item.is_store, dword)?;
            }
            Ok(())
        })
    })
}

/// SPIR-V cannot load across the members of a block, and a read-only one has no store to forward.
#[inline]
fn may_join(target: Target, ir: &Ir, access: &Record) -> bool {
    let space = access.access().space();
    target.covers(space) && !(target.is_portable && space.is_read_only() && has_layout(ir, access.base()))
}

/// `base` may be a variable, an element of one, an address, or none.
fn has_layout(ir: &Ir, base: Value) -> bool {
    let root = ir.root(ir.resolve(base));
    ir[root].op() == Op::Variable && ir[ir.operand(root, 1)].op() == Op::Layout
}

/// The offset of an access, as its outermost constant and the rest.
fn split_offset(ir: &Ir, access: Value) -> (u32, Value) {
    let offset = ir.resolve(ir[access].offset());
    let [rest, constant] = ir[offset].pair();
    match ir[offset].op() {
        Op::Const => (ir[offset].bits() as u32, Value::NONE),
        Op::IAdd => ir.constant(constant).map_or((0, offset), |constant| (constant as u32, rest)),
        _ => (0, offset),
    }
}

/// The constant that an index is multiplied by.
fn stride_in(ir: &Ir, product: Value) -> Option<u32> {
    let product = &ir[ir.resolve(product)];
    match product.op() {
        Op::IMul | Op::Index => ir.constant(product.rhs()).map(|factor| factor as u32),
        Op::Shl => ir.constant(product.rhs()).map(|count| 1 << (count & 31)),
        _ => None,
    }
}

/// Whether the SPIR-V writer will find `other` from the offset of `anchor` and a distance. It picks a member by the
/// outermost constant, and never carries from an inner index into an outer one. So with other indices than the
/// anchor's, `other` must be further on in the same array: `s.a[i + 3]` is no way to `s.b[i]`, even where the two touch.
fn is_in_reach(ir: &Ir, anchor: Value, other: Value, is_forwards: bool) -> bool {
    let [(constant, rest), (other_constant, other_rest)] = [anchor, other].map(|access| split_offset(ir, access));
    let is_in_same_array = || {
        let stride = stride_in(ir, rest).filter(|&stride| stride_in(ir, other_rest) == Some(stride));
        stride.is_some_and(|stride| constant.abs_diff(other_constant) < stride)
    };
    rest == other_rest || (is_forwards && (ir.layout(ir.resolve(ir[anchor].base())).is_none() || is_in_same_array()))
}

/// The step in which a plan is made for accesses that start and end at places whose OR is `edges`.
fn unit_of(edges: i32) -> i32 {
    if edges % DWORD == 0 { DWORD } else { 1 }
}

/// Whether an access may be taken apart and joined.
fn takes(target: Target, splits: bool, ir: &Ir, item: &Item) -> bool {
    let bits = ir[item.data].ty().bits();
    let is_dwords = bits >= u32::BITS && item.address.phase.alignment() >= DWORD as u32;
    let is_allowed = match (target.is_portable, target.checks_bounds(&item.address)) {
        // A message is checked dword by dword, but SPIR-V may drop the whole of a vector that is partly out of range.
        (true, true) => false,
        (false, false) => bits >= u8::BITS,
        _ => is_dwords,
    };
    is_allowed && (splits || bits < u64::BITS)
}
