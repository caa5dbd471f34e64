//! Writes out loops whose last trip is certain, innermost first, within a budget. For a target that
//! [unrolls for size](crate::target_info::TargetInfo::unrolls_for_size), only those that get no larger.
//!
//! A break that depends on data becomes an if whose second arm holds all that follows it.
//! A loop that never reaches its latch costs nothing, and counts as control-flow clean-up.
//!
//! Needs: folded counters. Gives: copies that are folded as they are made.
//! Cost: for each loop, a run of its constant part for each trip; and the copies. Out of room: unrolled loops stay so.

mod trips;

use super::copy::Copier;
use super::edit::for_each_phi;
use super::{Changed, Context, Report, Step};
use crate::analysis::{Arm, Census, If, Loop};
use crate::arena::{List, Scratch};
use crate::error::Result;
use crate::ir::views::Branch;
use crate::ir::{Ir, LoopHints, Op, Record, Value};
use crate::{Options, Passes};
use trips::{Counter, Trips};

/// The most trips of a loop without a hint, and of one whose source asks for unrolling.
const MAX_TRIPS: u32 = 64;
const MAX_HINTED_TRIPS: u32 = 1024;
/// The most trips of a loop that may leave early, as each nests what follows one level deeper.
const MAX_UNCERTAIN_TRIPS: u32 = 8;
/// A nest of one-trip loops has its core copied once for each. So copying counts against the budget too, at this rate.
const COPIES_PER_RECORD: u32 = 8;
/// The records of a counted exit: a branch, three labels and two jumps.
const BREAK_RECORDS: u32 = 6;
/// The jump of a latch, and the label of the exit.
const LOOP_RECORDS: u32 = 2;

struct Unroller<'b, 'a, 's> {
    copier: Copier<'b, 'a, 's>,
    counter: Counter<'s>,
    /// The values that the header's phis take next, or that the exit's phis get from each early exit and the last.
    values: List<'s, Value>,
    /// The branch of each early exit.
    early_exits: List<'s, Value>,
}

pub(crate) const STEP: Step = Step::new(Passes::UNROLL.union(Passes::CLEAN_FLOW), run).working_on(Census::LOOPS);

fn run(cx: &mut Context, scratch: Scratch) -> Result<Changed> {
    let result = unroll_all(cx, scratch);
    // Early exits have become ifs, and there may be no loop left.
    if result != Ok(false) {
        cx.forget_census();
    }
    result.map(|has_unrolled| Changed::Values(&[]).only_if(has_unrolled))
}

fn unroll_all(cx: &mut Context, scratch: Scratch) -> Result<bool> {
    let Context { ir, options, report, unroll_budget: budget, .. } = cx;
    let mut unroller = Unroller {
        counter: Counter::new(scratch)?,
        values: scratch.list(8)?,
        early_exits: scratch.list(0)?,
        copier: Copier::new(ir, scratch, options.rewrites())?,
    };
    // Where each open loop began, in records walked or added.
    let (mut starts, mut position) = (scratch.list::<u32>(4)?, 0u32);
    let (mut value, mut has_unrolled) = (unroller.copier.builder.ir.before_work(), false);
    while value.is_some() {
        let ir = &*unroller.copier.builder.ir;
        position += 1;
        match ir[value].op() {
            Op::Loop => starts.push(position)?,
            Op::Exit => {
                let (looped, start) = (Loop::at_exit(ir, value), starts.pop_top());
                let (before, records) = (ir.prev(looped.entry), ir.record_count());
                if let Some((pass, trips)) = unroller.plan(looped, position - start, options, *budget, report)?
                    && let Some(after) = unroller.unroll(looped, trips)?
                {
                    let ir = &*unroller.copier.builder.ir;
                    let added = (ir.record_count() - records) as u32;
                    *budget =
                        budget.saturating_sub(added.saturating_sub(position - start).max(added / COPIES_PER_RECORD));
                    position = start + ir.between(before, after).count() as u32;
                    report.add(pass, 1);
                    (value, has_unrolled) = (after, true);
                    continue;
                }
            }
            _ => {}
        }
        value = unroller.copier.builder.ir.next(value);
    }
    Ok(has_unrolled)
}

impl Unroller<'_, '_, '_> {
    /// Decides whether a loop of `size` records is unrolled, and which pass has the credit.
    fn plan(
        &mut self,
        looped: Loop,
        size: u32,
        options: &Options,
        budget: u32,
        report: &mut Report,
    ) -> Result<Option<(Passes, Trips)>> {
        let ir = &*self.copier.builder.ir;
        let hints = LoopHints::from_bits_retain(ir[looped.header].flags);
        let most = match hints {
            _ if hints.contains(LoopHints::DONT_UNROLL) || !options.passes.contains(Passes::UNROLL) => 0,
            _ if hints.contains(LoopHints::UNROLL) => MAX_HINTED_TRIPS,
            _ => MAX_TRIPS,
        };
        let Some(trips) = self.counter.count(ir, looped, most)? else { return Ok(None) };
        let growth = size.saturating_sub(trips.folding + BREAK_RECORDS).saturating_mul(trips.whole);
        let is_short = !trips.may_leave_early || trips.whole <= MAX_UNCERTAIN_TRIPS;
        let ids_left = (Ir::MAX_RECORDS - ir.record_count()) as u32;
        let fits = growth.max(size / COPIES_PER_RECORD) <= budget && size.saturating_mul(trips.whole + 2) < ids_left;
        let is_clean_up = trips.whole == 0 && options.passes.contains(Passes::CLEAN_FLOW);
        let pass = if is_clean_up { Passes::CLEAN_FLOW } else { Passes::UNROLL };
        let is_small =
            growth <= size.saturating_add(LOOP_RECORDS * trips.whole) || !options.target_info().unrolls_for_size;
        let is_wanted = is_short && is_small && options.passes.contains(pass);
        if is_wanted && !fits {
            report.note_cut_short(pass);
        }
        Ok((is_wanted && fits).then_some((pass, trips)))
    }

    /// Gives the record after the unrolled code.
    fn unroll(&mut self, looped: Loop, trips: Trips) -> Result<Option<Value>> {
        let Self { copier, values, early_exits, .. } = self;
        values.clear();
        early_exits.clear();
        let built = copier.build_aside(looped.entry, |copier| {
            let mut writer = Writer { copier, values, early_exits, looped };
            for trip in 0..=trips.whole {
                writer.begin_trip(usize::from(trip != 0))?;
                if writer.copy_trip()? {
                    return writer.join_exits().map(Some);
                }
            }
            Ok(None)
        })?;
        let ir = &mut *copier.builder.ir;
        Ok(built.map(|()| {
            let mut results = values.iter();
            let after =
                for_each_phi(ir, looped.exit, |ir, phi| ir.replace(phi, *results.next().unwrap_or(&Value::NONE)));
            ir.unlink_range(looped.entry, looped.exit);
            after
        }))
    }
}

struct Writer<'w, 'b, 'a, 's> {
    copier: &'w mut Copier<'b, 'a, 's>,
    values: &'w mut List<'s, Value>,
    early_exits: &'w mut List<'s, Value>,
    looped: Loop,
}

impl Writer<'_, '_, '_, '_> {
    /// Notes what the phis of an old block get from one edge.
    fn push_inputs(&mut self, label: Value, edge: usize) -> Result<()> {
        self.copier.builder.ir.phis(label).try_for_each(|phi| self.values.push(self.copier.input(phi, edge)))
    }

    /// The phis take their values all at once, as one may be the input of another.
    fn begin_trip(&mut self, edge: usize) -> Result<()> {
        let (start, mut phi) = (self.values.len(), self.looped.header);
        self.push_inputs(phi, edge)?;
        for &value in self.values.tail(start) {
            phi = self.copier.builder.ir.next(phi);
            self.copier.set(phi, value);
        }
        self.values.truncate(start);
        Ok(())
    }

    fn copy_arm(&mut self, arm: Arm) -> Result<()> {
        let mut value = self.copier.builder.ir.next(arm.label);
        while value != arm.jump {
            self.copier.copy(value)?;
            value = self.copier.builder.ir.next(value);
        }
        Ok(())
    }

    /// Says whether this was the last trip.
    fn copy_trip(&mut self) -> Result<bool> {
        let (header, ir) = (self.looped.header, &*self.copier.builder.ir);
        let mut value = ir.next(ir.phis(header).last().unwrap_or(header));
        while value != self.looped.latch {
            let ir = &*self.copier.builder.ir;
            let conditional = (ir[value].op() == Op::Branch).then(|| If::at_branch(ir, value));
            let leaves = |arm: &Arm| ir[arm.jump].target() == self.looped.exit;
            value = match conditional {
                Some(conditional) if conditional.arms.iter().any(leaves) => match self.copy_break(conditional)? {
                    Some(next) => next,
                    None => return Ok(true),
                },
                _ => {
                    self.copier.copy(value)?;
                    self.copier.builder.ir.next(value)
                }
            };
        }
        Ok(false)
    }

    /// Gives the record after the if, unless all lanes leave here.
    fn copy_break(&mut self, conditional: If) -> Result<Option<Value>> {
        let holds = conditional.breaks_when(self.copier.builder.ir).unwrap_or(true);
        let condition = self.copier.get(conditional.condition);
        let leaves = if holds { condition } else { self.copier.builder.unary(Op::Not, condition) };
        let certain = self.copier.builder.ir.constant(leaves);
        let mut early_exit = None;
        if certain.is_none() {
            let branch = self.copier.add_branch(leaves)?;
            self.early_exits.push(branch)?;
            let labels = early_exit.insert(self.copier.builder.ir[branch].branch());
            self.copier.place(labels.then)?;
        }
        if certain != Some(0) {
            self.copy_arm(conditional.arm(holds))?;
            self.push_inputs(self.looped.exit, conditional.arm(holds).edge(self.copier.builder.ir))?;
            let Some(Branch { other, merge, .. }) = early_exit else { return Ok(None) };
            self.copier.end_region(merge, 0)?;
            self.copier.place(other)?;
        }
        self.copy_arm(conditional.arm(!holds))?;
        let mut phi = self.copier.builder.ir.next(conditional.merge);
        while self.copier.builder.ir[phi].op() == Op::Phi {
            self.copier.set(phi, self.copier.input(phi, 0));
            phi = self.copier.builder.ir.next(phi);
        }
        Ok(Some(phi))
    }

    /// Closes the early exits from the inside out, which leaves one value for each of the exit's phis.
    fn join_exits(&mut self) -> Result<()> {
        let results = self.copier.builder.ir.phis(self.looped.exit).count();
        while let Some(branch) = self.early_exits.pop() {
            let merge = self.copier.builder.ir[branch].merge();
            self.copier.end_region(merge, 1)?;
            self.copier.place(merge)?;
            let later = self.values.len().saturating_sub(results);
            for index in later.saturating_sub(results)..later {
                let inputs = [self.values[index], self.values[index + results]];
                let builder = &mut self.copier.builder;
                self.values[index] = builder.append(Record::new(Op::Phi, builder.ty(inputs[0]), inputs));
            }
            self.values.truncate(later);
        }
        Ok(())
    }
}
