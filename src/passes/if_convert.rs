//! Turns an if whose arms are cheap and harmless into straight code, and its phis into selects.
//!
//! A discard in an arm takes the arm's condition into its own. So does an inner if with one empty arm, such as
//! a break, which is how `if (a) { if (b) break; }` becomes one test.
//!
//! Needs: no dead values, which would count as work. Gives: no if that is under the target's limit.
//! Cost: one walk; an arm is walked again only while its cost is under the limit. Out of room: what is flat stays so.

use super::edit::{for_each_phi, move_arm};
use super::{Changed, Context, Step};
use crate::Passes;
use crate::analysis::{Arm, Census, If, speculation_cost};
use crate::arena::Scratch;
use crate::error::Result;
use crate::ir::{Ir, Op, Record, Type, Value};

/// A flattened if keeps its condition and its phis' inputs in registers until its inner ones are done.
/// A nest stays a nest where it would hold more values than this, or than fill a quarter of the register budget.
const MOST_HELD: u32 = 32;

/// More than any limit.
const IMPOSSIBLE: u32 = u32::MAX;

/// What running both arms of an open if would take.
#[derive(Clone, Copy, Default)]
struct Cost {
    work: u32,
    /// Discards and inner ifs, whose conditions must be narrowed.
    conditions: u32,
    /// The most values that a nest of ifs in the arms would hold, flattened.
    held: u32,
}

impl Cost {
    fn add(&mut self, work: u32, conditions: u32) {
        (self.work, self.conditions) = (self.work.saturating_add(work), self.conditions.saturating_add(conditions));
    }
}

pub(crate) const STEP: Step = Step::new(Passes::CLEAN_FLOW.union(Passes::IF_CONVERT), run).working_on(Census::IFS);

/// Ifs that hold no work count as control-flow clean-up, and go if that pass is on.
fn run(cx: &mut Context, scratch: Scratch) -> Result<Changed> {
    let (ir, options, mut changed) = (&mut *cx.ir, cx.options, Changed::No);
    let limits = options.target_info().flatten_limits;
    let budget = u32::from(cx.register_budget);
    let (mut outer, mut cost, mut loop_depth) = (scratch.list::<Cost>(8)?, Cost::default(), 0u32);
    let mut value = ir.next(ir.before_work());
    while value.is_some() {
        let mut next = ir.next(value);
        match ir[value].op() {
            Op::Branch => outer.push(core::mem::take(&mut cost))?,
            Op::Block | Op::Else | Op::Jump | Op::Phi => {}
            Op::Loop => (loop_depth, cost.work) = (loop_depth + 1, IMPOSSIBLE),
            Op::Exit => loop_depth = loop_depth.saturating_sub(1),
            Op::Discard | Op::Demote => cost.add(0, 1),
            Op::Merge => {
                let conditional = If::at_merge(ir, value);
                let mut arms = core::mem::replace(&mut cost, outer.pop_top());
                let phis = ir.phis(value).count() as u32;
                arms.add(phis, 0);
                let held = if arms.held == 0 { 1 } else { arms.held + 1 + phis };
                cost.held = cost.held.max(held);
                let limit = if loop_depth == 0 { limits.outside_loops } else { limits.in_loops };
                let is_clean_up = arms.work == 0 && options.passes.contains(Passes::CLEAN_FLOW);
                let pass = if is_clean_up { Passes::CLEAN_FLOW } else { Passes::IF_CONVERT };
                let fits = arms.work.saturating_add(arms.conditions) <= limit
                    && held <= MOST_HELD.min(budget)
                    // The first arm's results wait beside the second's, where phis would have shared their registers.
                    && phis <= 2 * budget
                    && conditional.breaks_when(ir).is_none();
                if fits && options.passes.contains(pass) {
                    next = flatten(ir, conditional, arms.conditions)?;
                    cost.add(arms.work, arms.conditions);
                    cx.report.add(pass, 1);
                    changed = Changed::Values(&[Op::Select, Op::And, Op::Or, Op::Not]);
                } else if working_arm(ir, &conditional).is_some() {
                    cost.add(0, 1);
                } else {
                    cost.work = IMPOSSIBLE;
                }
            }
            _ => cost.add(speculation_cost(ir, value, options.target_info()).unwrap_or(IMPOSSIBLE), 0),
        }
        value = next;
    }
    Ok(changed)
}

/// If one arm does nothing at all, the value of the condition that takes the other.
fn working_arm(ir: &Ir, conditional: &If) -> Option<bool> {
    let is_idle = |arm: Arm| arm.is_empty(ir) && !arm.breaks(ir);
    [true, false].into_iter().find(|&holds| is_idle(conditional.arm(!holds)))
}

/// Gives the record after the selects.
fn flatten(ir: &mut Ir, conditional: If, conditions: u32) -> Result<Value> {
    let If { branch, condition, arms: [then, other], merge } = conditional;
    if conditions != 0 {
        ir.reserve(conditions as usize + 1)?;
        let opposite = ir.insert(Record::new(Op::Not, Type::BOOL, [condition]), branch)?;
        narrow(ir, then, condition, opposite)?;
        narrow(ir, other, opposite, condition)?;
    }
    let next = for_each_phi(ir, merge, |ir, phi| {
        let [if_true, if_false] = [0, 1].map(|edge| ir.operand(phi, edge));
        ir.overwrite(phi, Record::new(Op::Select, ir[phi].ty(), [condition, if_true, if_false]));
    });
    move_arm(ir, then, branch);
    move_arm(ir, other, branch);
    ir.unlink_range(branch, merge);
    Ok(next)
}

/// Makes the discards and ifs of an arm act only in the lanes for which it `runs`.
fn narrow(ir: &mut Ir, arm: Arm, runs: Value, skipped: Value) -> Result<()> {
    let mut value = ir.next(arm.label);
    while value != arm.jump {
        let (acts_when, last) = match ir[value].op() {
            Op::Discard | Op::Demote => (Some(true), value),
            Op::Branch => (working_arm(ir, &If::at_branch(ir, value)), ir[value].merge()),
            _ => (None, value),
        };
        if let Some(holds) = acts_when {
            let (op, lanes) = if holds { (Op::And, runs) } else { (Op::Or, skipped) };
            let narrowed = ir.insert(Record::new(op, Type::BOOL, [lanes, ir[value].condition()]), value)?;
            ir[value].set_condition(narrowed);
        }
        value = ir.next(last);
    }
    Ok(())
}
