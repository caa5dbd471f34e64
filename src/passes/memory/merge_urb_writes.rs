//! Joins URB writes into the fewest messages, and replaces reads of what was just written.
//!
//! A *group* is the writes of one arm or loop body that have a constant mask and the same base terms. It stays open,
//! also across nested ifs and loops, until something may touch one of its channels, or must see them.
//!
//! Needs: nothing. Gives: fewer writes.
//! Cost: for each message, a look at the open writes, of which there are at most 256.
//! Out of room: merged groups stay merged, and another sweep does the rest.

use super::urb::{CHANNELS, MESSAGE_CHANNELS, Slot};
use crate::Passes;
use crate::analysis::{Known, Sum};
use crate::arena::{List, Scratch};
use crate::bounded::Bounded;
use crate::error::Result;
use crate::ir::views::Urb;
use crate::ir::{Ir, Op, Space, Type, Value};
use crate::passes::memory::Edit;
use crate::passes::{Changed, Context, Report, Step};

const MAX_OPEN: usize = 256;

/// How many constructs, and how many loops, are around an instruction.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Nesting {
    depth: u16,
    loops: u16,
}

/// A URB write or read.
#[derive(Clone, Copy, Default)]
struct Message {
    value: Value,
    nesting: Nesting,
    /// The channels that it may touch, and whether it is sure to.
    mask: u8,
    has_constant_mask: bool,
    base: Sum,
    /// Its first slot, apart from the terms of `base`.
    slot: i64,
    /// Of its first slot, terms included.
    known: Known,
}

impl Message {
    fn of(ir: &Ir, value: Value, nesting: Nesting) -> Message {
        let (record, Urb { base, mask, data }) = (&ir[value], ir[value].urb());
        let components = ir[if record.op() == Op::UrbWrite { data } else { value }].ty().lanes();
        let (mask, offset) = (ir.constant(ir.resolve(mask)), i32::from(record.immediate()));
        let sum = Sum::of(ir, Value::NONE, base);
        Message {
            value,
            nesting,
            mask: (mask.unwrap_or(u64::MAX) & ((1 << components) - 1)) as u8,
            has_constant_mask: mask.is_some(),
            base: sum,
            slot: (sum.constant as i32).wrapping_add(offset).into(),
            known: if base.is_some() { Known::of(ir, base) } else { Known::exactly(0) }.offset_by(offset),
        }
    }

    /// Each slot that it touches: how far after its first, and which channels.
    fn halves(&self) -> impl Iterator<Item = (i32, u8)> {
        [(0, self.mask % (1 << CHANNELS)), (1, self.mask >> CHANNELS)].into_iter().filter(|half| half.1 != 0)
    }

    fn may_touch(&self, other: &Message) -> bool {
        let slots = match self.base.has_terms_of(&other.base) {
            true => [self, other].map(|message| Known::exactly(message.slot as u32)),
            false => [self.known, other.known],
        };
        self.halves().any(|(step, channels)| {
            other.halves().any(|(other_step, other_channels)| {
                channels & other_channels != 0
                    && slots[0].offset_by(step).may_meet(1, slots[1].offset_by(other_step), 1)
            })
        })
    }

    fn joins(&self, other: &Message) -> bool {
        self.nesting == other.nesting && self.base.has_terms_of(&other.base)
    }

    /// The component of its data that goes to channel `channel`, counted from the start of `slot`.
    fn component_for(&self, slot: i64, channel: usize) -> Option<usize> {
        let component = usize::try_from((slot - self.slot) * i64::from(CHANNELS) + channel as i64).ok()?;
        (component < MESSAGE_CHANNELS && self.mask >> component & 1 != 0).then_some(component)
    }

    fn data(&self, edit: &mut Edit, component: usize) -> Value {
        let data = edit.ir.resolve(edit.ir[self.value].data());
        edit.extract(data, component)
    }
}

struct Merger<'s, 'r> {
    /// In program order. No two of different groups can touch the same channel.
    open: List<'s, Message>,
    group: List<'s, Message>,
    nesting: Nesting,
    /// How many slots one message of the target reaches.
    message_slots: i64,
    report: &'r mut Report,
}

pub(crate) const STEP: Step = Step::new(Passes::MERGE_URB_WRITES, run);

/// One sweep over the shader. It counts the writes saved and the reads forwarded.
fn run(cx: &mut Context, scratch: Scratch) -> Result<Changed> {
    let message_slots = cx.options.target_info().urb_message_slots.into();
    let Context { ir, report, .. } = cx;
    if !ir.body().any(|value| ir[value].op() == Op::UrbWrite) {
        return Ok(Changed::No);
    }
    Edit::run(ir, scratch, |edit, scratch| {
        let mut merger = Merger {
            open: scratch.list(8)?,
            group: scratch.list(8)?,
            nesting: Nesting::default(),
            message_slots,
            report,
        };
        edit.each_instruction(|edit, value| merger.visit(edit, value))
    })
}

impl Merger<'_, '_> {
    fn visit(&mut self, edit: &mut Edit, value: Value) -> Result<()> {
        let (op, here) = (edit.ir[value].op(), self.nesting);
        match op {
            Op::UrbWrite | Op::UrbRead => return self.visit_message(edit, Message::of(edit.ir, value, here)),
            Op::Jump if edit.ir[edit.ir[value].target()].op() == Op::Exit => {
                self.close_where(edit, |write| write.nesting.loops == here.loops)?;
            }
            Op::Else | Op::Merge | Op::Exit => self.close_where(edit, |write| write.nesting == here)?,
            Op::Return | Op::Barrier | Op::EmitVertex | Op::EndPrimitive | Op::Traverse => {
                self.close_where(edit, |_| true)?;
            }
            Op::Load | Op::Store if edit.ir[value].access().is_in(Space::Output) => self.close_where(edit, |_| true)?,
            _ => {}
        }
        let [depth, loops] = match op {
            Op::Branch => [1, 0],
            Op::Loop => [1, 1],
            Op::Merge => [-1, 0],
            Op::Exit => [-1, -1],
            _ => [0, 0],
        };
        self.nesting =
            Nesting { depth: here.depth.wrapping_add_signed(depth), loops: here.loops.wrapping_add_signed(loops) };
        Ok(())
    }

    fn visit_message(&mut self, edit: &mut Edit, mut message: Message) -> Result<()> {
        let is_write = edit.ir[message.value].op() == Op::UrbWrite;
        if !is_write && message.has_constant_mask {
            self.forward(edit, &mut message)?;
        }
        let can_join = is_write && message.has_constant_mask;
        let is_full = self.open.len() == MAX_OPEN;
        self.close_where(edit, |write| is_full || (!(can_join && write.joins(&message)) && write.may_touch(&message)))?;
        if can_join { self.open.push(message) } else { Ok(()) }
    }

    /// Takes from open writes the channels of a read that they have, and leaves `read` with the others. A write outside
    /// the read's loop may have been overwritten by an earlier trip.
    fn forward(&mut self, edit: &mut Edit, read: &mut Message) -> Result<()> {
        let sure = |write: &&Message| write.nesting.loops == read.nesting.loops && write.base.has_terms_of(&read.base);
        let sources: [_; MESSAGE_CHANNELS] = core::array::from_fn(|channel| {
            read.component_for(read.slot, channel)?;
            self.open
                .iter()
                .rev()
                .filter(sure)
                .find_map(|write| Some((write, write.component_for(read.slot, channel)?)))
        });
        let found = sources.iter().rfold(0, |mask, source| mask << 1 | u8::from(source.is_some()));
        if found == 0 {
            return Ok(());
        }
        read.mask &= !found;
        let mut narrower = edit.ir[read.value];
        narrower.set_mask(edit.i32(read.mask.into()));
        let (ty, rest) = (narrower.ty(), (read.mask != 0).then(|| edit.append(narrower)));
        let value = edit.vector_with(ty.lanes(), |edit, channel| {
            let bits = match (sources[Bounded(channel)], rest) {
                (Some((write, component)), _) => write.data(edit, component),
                (None, Some(rest)) => edit.extract(rest, channel),
                (None, None) => edit.constant(Type::I32, 0),
            };
            edit.retype(bits, ty.scalar())
        });
        edit.replace(read.value, value);
        edit.commit()?;
        self.report.add(Passes::MERGE_URB_WRITES, 1);
        Ok(())
    }

    /// Closes each group that has such a write.
    fn close_where(&mut self, edit: &mut Edit, must_close: impl Fn(&Message) -> bool) -> Result<()> {
        while let Some(&first) = self.open.iter().find(|write| must_close(write)) {
            self.group.clear();
            let mut kept = 0;
            for index in 0..self.open.len() {
                let write = self.open[index];
                if write.joins(&first) {
                    self.group.push(write)?;
                } else {
                    self.open[kept] = write;
                    kept += 1_usize;
                }
            }
            self.open.truncate(kept);
            self.merge_group(edit)?;
        }
        Ok(())
    }

    /// The first slot of each new write, with an old write that touches it: always the lowest that is left.
    fn new_writes(&self) -> impl Iterator<Item = (i64, &Message)> {
        let lowest_from = |from: i64| {
            let slots = self
                .group
                .iter()
                .flat_map(|write| write.halves().map(move |half| (write.slot + i64::from(half.0), write)));
            slots.filter(|&(slot, _)| slot >= from).min_by_key(|&(slot, _)| slot)
        };
        core::iter::successors(lowest_from(i64::MIN), move |&(slot, _)| lowest_from(slot + self.message_slots))
    }

    fn merge_group(&mut self, edit: &mut Edit) -> Result<()> {
        let saved = self.group.len().saturating_sub(self.new_writes().count());
        if saved == 0 {
            return Ok(());
        }
        for (slot, earliest) in self.new_writes() {
            let sources: [_; MESSAGE_CHANNELS] = core::array::from_fn(|channel| {
                let is_reached = channel < self.message_slots as usize * CHANNELS as usize;
                self.group
                    .iter()
                    .enumerate()
                    .rev()
                    .filter(|_| is_reached)
                    .find_map(|(index, write)| Some((index, write.component_for(slot, channel)?)))
            });
            edit.cursor = self.group[sources.iter().flatten().map(|source| source.0).max().unwrap_or(0)].value;
            let channels = sources
                .map(|source| source.map_or(Value::NONE, |(index, component)| self.group[index].data(edit, component)));
            let model = edit.ir[earliest.value];
            let own = Slot { base: edit.ir.resolve(model.urb().base), offset: model.immediate().into() };
            own.offset_by((slot - earliest.slot) as i32).write(edit, channels);
        }
        self.group.iter().for_each(|write| edit.remove(write.value));
        edit.commit()?;
        self.report.add(Passes::MERGE_URB_WRITES, saved as u32);
        Ok(())
    }
}
