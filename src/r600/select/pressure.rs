//! How many values are live at once in source order, and which to spill so that fewer are.

use super::usage::Uses;
use crate::arena::{List, Scratch, Table};
use crate::error::Result;
use crate::ir::{Ir, Op, Space, Traits, Value};

/// When a value is defined and last used, counted in records.
#[derive(Clone, Copy, Default)]
struct Range {
    start: u16,
    end: u16,
    reads: u16,
}

/// Whether more than `most` values are certain to be live somewhere. Phis and loops are left out, which only add more.
pub fn exceeds(ir: &Ir, most: usize, scratch: Scratch) -> Result<bool> {
    // Most values have a record that makes them and another that ends them.
    if ir.record_count() <= 2 * most {
        return Ok(false);
    }
    let (mut is_used, mut live, mut value) = (scratch.table(ir.record_count(), false)?, 0, ir.prev(Value::NONE));
    while value != Value::ENTRY && live <= most {
        live -= usize::from(is_used[value] && takes_a_register(ir, value));
        if (is_used[value] && ir[value].op() != Op::Phi) || ir[value].op().is_any(Traits::EFFECT | Traits::TERMINATOR) {
            for &operand in ir.operands(value) {
                let is_last_use = !core::mem::replace(&mut is_used[operand], true);
                live += usize::from(is_last_use && takes_a_register(ir, operand));
            }
        }
        value = ir.prev(value);
    }
    Ok(live > most)
}

/// The values that are still in registers, in the order in which they end.
struct Kept<'s> {
    values: List<'s, Value>,
    /// How many of the first have ended.
    ended: usize,
}

impl Kept<'_> {
    fn live(&self) -> &[Value] {
        self.values.tail(self.ended)
    }
}

/// Calls `spill`, with its number of reads, for enough values that no more than `most` others are live at once.
/// Of too many, the one that lives longest goes; but those that are read often may keep half of the room.
pub(super) fn relieve(
    ir: &Ir,
    uses: &Table<Uses>,
    most: usize,
    scratch: Scratch,
    mut spill: impl FnMut(Value, u16),
) -> Result<()> {
    const OFTEN: u16 = 8;
    let ranges = live_ranges(ir, uses, scratch)?;
    let kept = |room| scratch.list(room).map(|values| Kept { values, ended: 0 });
    let (mut quiet, mut busy) = (kept(ir.record_count())?, kept(0)?);
    for value in ir.body().filter(|&value| uses[value].is_used() && takes_a_register(ir, value)) {
        let Range { start, end, reads } = ranges[value];
        for kept in [&mut quiet, &mut busy] {
            kept.ended += kept.live().iter().take_while(|&&other| ranges[other].end <= start).count();
        }
        let own = if reads < OFTEN { &mut quiet } else { &mut busy };
        own.values.insert(own.ended + own.live().partition_point(|&other| ranges[other].end <= end), value)?;
        if quiet.live().len() + busy.live().len() > most {
            let fuller = if busy.live().len() > most / 2 { &mut busy } else { &mut quiet };
            if let Some(longest) = fuller.values.pop() {
                spill(longest, ranges[longest].reads);
            }
        }
    }
    Ok(())
}

fn takes_a_register(ir: &Ir, value: Value) -> bool {
    let producer = if ir[value].op() == Op::Extract { &ir[ir[value].vector()] } else { &ir[value] };
    let is_uniform = producer.op() == Op::Load
        && matches!(producer.access().space(), Space::Uniform | Space::PushConstant)
        && ir[producer.offset()].op() == Op::Const;
    ir[value].ty().bits() != 0 && ir[value].ty().lanes() == 1 && !is_uniform && !producer.op().is(Traits::GLOBAL)
}

fn live_ranges<'t>(ir: &Ir, uses: &Table<Uses>, scratch: Scratch<'t>) -> Result<Table<'t, Range>> {
    let mut ranges = scratch.table(ir.record_count(), Range::default())?;
    for (value, start) in ir.body().zip(1..) {
        ranges[value] = Range { start, end: start, reads: 0 };
    }
    let mut loops = scratch.list::<Range>(4)?;
    for value in ir.body().filter(|&value| uses[value].is_used()) {
        let (record, now) = (&ir[value], ranges[value].start);
        match record.op() {
            Op::Loop => loops.push(Range { start: now, end: ranges[record.exit()].start, reads: 0 })?,
            Op::Exit => drop(loops.pop()),
            _ => {}
        }
        let mut read = |operand: Value| {
            let range = &mut ranges[operand];
            let around = loops.get(loops.partition_point(|open| open.start <= range.start));
            range.end = range.end.max(around.map_or(now, |open| open.end));
            range.reads = range.reads.saturating_add(1);
        };
        match record.op() {
            Op::Phi | Op::Vector => {}
            Op::Jump => ir.phis(record.target()).for_each(|phi| read(ir.operand(phi, record.edge()))),
            _ => ir.operands(value).iter().for_each(|&operand| match ir[operand].op() {
                Op::Vector => ir.operands(operand).iter().copied().for_each(&mut read),
                _ => read(operand),
            }),
        }
    }
    Ok(ranges)
}
