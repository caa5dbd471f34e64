//! How many values are live at once in source order, and which to spill so that fewer are.
//!
//! Both walk backwards, so a value becomes live at its last use. The live values wait in a queue in that order, and
//! where they are too many the first goes: the one that is needed furthest on.

use super::usage::Uses;
use crate::arena::{List, Scratch, Table};
use crate::error::Result;
use crate::ir::{Ir, Op, Record, Space, Traits, Value};

/// Values with this many reads may keep half of the room.
const OFTEN: u8 = 8;
/// What a read in a loop counts for.
const IN_LOOP: u8 = 4;
/// A loop is walked once more for each loop around it, so deeper ones count as straight code.
const DEEPEST_LOOP: u16 = 4;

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

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    Unread,
    Queued,
    /// It is live, and read too often to go.
    Kept,
    /// It is spilled, or takes no register, or the walk has passed its start.
    Gone,
}

#[derive(Clone, Copy, Default)]
#[repr(align(4))]
struct Tally {
    state: State,
    reads: u8,
    /// How many loops are around it, once the innermost of them has been reached.
    loops: u8,
    /// Whether it is read only by an edge, and so shares the register of that phi.
    is_passed_on: bool,
}

struct Walk<'w, 's> {
    ir: &'w Ir<'w>,
    uses: &'w Table<'w, Uses>,
    tallies: Table<'s, Tally>,
    /// Those before `front` have left it. Some of the others are gone too.
    queue: List<'s, Value>,
    front: usize,
    live: usize,
    kept: usize,
    loops: u16,
    /// What a read counts for here.
    weight: u8,
}

/// Calls `spill`, with about its number of reads, for enough values that no more than `most` others are live at once.
pub(super) fn relieve(
    ir: &Ir,
    uses: &Table<Uses>,
    most: usize,
    scratch: Scratch,
    mut spill: impl FnMut(Value, u8),
) -> Result<()> {
    let (tallies, queue) = (scratch.table(ir.record_count(), Tally::default())?, scratch.list(ir.record_count())?);
    let mut walk = Walk { ir, uses, tallies, queue, front: 0, live: 0, kept: 0, loops: 0, weight: 1 };
    for (value, record) in ir.walk_back_to(Value::ENTRY).filter(|&(value, _)| uses[value].is_used()) {
        walk.visit(value, record);
        while walk.live > most
            && let Some(&first) = walk.queue.get(walk.front)
        {
            walk.front += 1;
            let tally = &mut walk.tallies[first];
            if tally.state == State::Queued && tally.reads >= OFTEN && walk.kept < most / 2 {
                (tally.state, walk.kept) = (State::Kept, walk.kept + 1);
            } else if tally.state == State::Queued {
                (tally.state, walk.live) = (State::Gone, walk.live - 1);
                spill(first, tally.reads);
            }
        }
    }
    Ok(())
}

impl Walk<'_, '_> {
    #[cfg_attr(not(small), inline(always))]
    fn visit(&mut self, value: Value, record: &Record) {
        if !record.op().is(Traits::SCALAR) {
            return self.visit_special(value, record);
        }
        self.start(value);
        let [a, b, c] = record.triple();
        self.read(a);
        // With one operand this reads no value, which takes no register.
        self.read(b);
        if c.is_some() {
            self.read(c);
        }
    }

    #[inline(never)]
    fn visit_special(&mut self, value: Value, record: &Record) {
        let ir = self.ir;
        match record.op() {
            Op::Phi => {}
            Op::Exit | Op::Loop | Op::Merge => {
                for phi in ir.phis(value) {
                    if record.op() != Op::Merge || self.tallies[phi].is_passed_on {
                        self.start(phi);
                    }
                }
                self.set_loops(self.loops - u16::from(record.op() == Op::Loop));
                if record.op() == Op::Exit {
                    self.enter_loop(value);
                }
            }
            // An if's phi is first written at the end of the first arm, or before the branch if the second is empty.
            Op::Else if ir[ir.next(value)].op() == Op::Jump => {}
            Op::Else => ir.phis(ir[record.opener()].merge()).for_each(|phi| self.start(phi)),
            Op::Branch => ir.phis(record.merge()).for_each(|phi| self.start(phi)),
            _ => self.start(value),
        }
        for_each_read(ir, self.uses, record, &mut |operand| {
            self.tallies[operand].is_passed_on = record.op() == Op::Jump && self.uses[operand].is_used_once();
            self.read(operand);
        });
    }

    fn set_loops(&mut self, loops: u16) {
        (self.loops, self.weight) = (loops, if loops == 0 { 1 } else { IN_LOOP });
    }

    /// What a loop reads from outside is live all through it.
    fn enter_loop(&mut self, exit: Value) {
        self.set_loops(self.loops + 1);
        let (ir, uses, loops) = (self.ir, self.uses, self.loops as u8);
        if self.loops <= DEEPEST_LOOP {
            for value in ir.between(ir[exit].opener(), exit).filter(|&value| uses[value].is_used()) {
                self.tallies[value].loops = loops;
                for_each_read(ir, uses, &ir[value], &mut |operand| {
                    if self.tallies[operand].loops != loops {
                        self.read(operand);
                    }
                });
            }
        }
    }

    #[cfg_attr(not(small), inline(always))]
    fn read(&mut self, value: Value) {
        let tally = &mut self.tallies[value];
        tally.reads = tally.reads.saturating_add(self.weight);
        if tally.state == State::Unread {
            if takes_a_register(self.ir, value) {
                (tally.state, self.live) = (State::Queued, self.live + 1);
                self.queue.push_reserved(value);
            } else {
                tally.state = State::Gone;
            }
        }
    }

    /// The live range of `value` starts here.
    #[cfg_attr(not(small), inline(always))]
    fn start(&mut self, value: Value) {
        let state = core::mem::replace(&mut self.tallies[value].state, State::Gone);
        self.live -= usize::from(state == State::Queued);
        if state == State::Kept {
            core::hint::cold_path();
            (self.live, self.kept) = (self.live - 1, self.kept - 1);
        }
    }
}

/// A vector is read where it is used, and a phi's input on its edge.
fn for_each_read(ir: &Ir, uses: &Table<Uses>, record: &Record, read: &mut dyn FnMut(Value)) {
    match record.op() {
        Op::Phi | Op::Vector => {}
        Op::Jump => {
            let phis = ir.phis(record.target()).filter(|&phi| uses[phi].is_used());
            phis.for_each(|phi| read(ir.operand(phi, record.edge())));
        }
        _ => ir.operands_of(record).iter().for_each(|&operand| match ir[operand].op() {
            Op::Vector => ir.operands(operand).iter().copied().for_each(&mut *read),
            _ => read(operand),
        }),
    }
}

#[cfg_attr(not(small), inline(always))]
fn takes_a_register(ir: &Ir, value: Value) -> bool {
    if ir[value].op().is(Traits::SCALAR) {
        return true;
    }
    let producer = if ir[value].op() == Op::Extract { &ir[ir[value].vector()] } else { &ir[value] };
    let is_uniform = producer.op() == Op::Load
        && matches!(producer.access().space(), Space::Uniform | Space::PushConstant)
        && ir[producer.offset()].op() == Op::Const;
    ir[value].ty().bits() != 0 && ir[value].ty().lanes() == 1 && !is_uniform && !producer.op().is(Traits::GLOBAL)
}
