//! Loop versioning and loop constant hoisting: takes the clamps, and the ratio of a step's ends, out of a
//! geometric-step loop.
//!
//! ```text
//! while t < hi:                            A: while t < lo: work(lo, n); step       (only with a lower clamp)
//!   work(max(t, lo), min(n, hi))     =>    B: while n < hi: work(t, n);  step       (n / t is k here)
//!   step: t = n; n = n * k                 C: the original loop, from the state that B left
//! ```
//!
//! A and B run only if `k > 1`, `t` starts as a positive normal number, and `lo * k < hi`. Then `t` never falls and
//! rounding is monotonic, so `t < lo` implies `n < hi`, which implies that the original goes on: the split is exact.
//!
//! Needs: folded IR, with invariants hoisted. Gives: copies in which the ratio, and what follows from it, is invariant.
//! Cost: a walk of each body with a geometric step, and the copies. Out of room: loops that were split stay so.

mod geometric;

use super::copy::Copier;
use super::edit::for_each_phi;
use super::{Changed, Context, Step};
use crate::analysis::{Census, Loop};
use crate::arena::{List, Scratch};
use crate::error::Result;
use crate::ir::float::least_normal;
use crate::ir::views::Branch;
use crate::ir::{Builder, Ir, LoopHints, Op, Record, Type, Value};
use crate::{Options, Passes};
use geometric::GeometricLoop;

/// A branch, its three labels and its two jumps.
const IF_RECORDS: usize = 6;

pub(crate) const STEP: Step =
    Step::new(Passes::VERSION_LOOPS.union(Passes::HOIST_LOOP_CONSTANTS), run).working_on(Census::LOOPS);

fn run(cx: &mut Context, scratch: Scratch) -> Result<Changed> {
    let (ir, options) = (&*cx.ir, cx.options);
    let mut chosen = scratch.list::<Value>(0)?;
    for exit in ir.body().filter(|&value| ir[value].op() == Op::Exit) {
        if plan(ir, Loop::at_exit(ir, exit), options).is_some() {
            chosen.push(exit)?;
        }
    }
    if chosen.is_empty() {
        return Ok(Changed::No);
    }
    cx.forget_census();
    let (mut copier, mut state) = (Copier::new(cx.ir, scratch, options.rewrites())?, scratch.list(8)?);
    for &exit in chosen.iter() {
        // Splitting an inner loop may have made this one too large.
        let looped = Loop::at_exit(copier.builder.ir, exit);
        if let Some((pass, form)) = plan(copier.builder.ir, looped, options) {
            split(&mut copier, &mut state, looped, form)?;
            cx.report.add(pass, 1);
        }
    }
    Ok(Changed::Anything)
}

fn plan(ir: &Ir, looped: Loop, options: &Options) -> Option<(Passes, GeometricLoop)> {
    let form = GeometricLoop::find(ir, looped)?;
    let (pass, form) = match form.lo.is_some() && options.passes.contains(Passes::VERSION_LOOPS) {
        true => (Passes::VERSION_LOOPS, form),
        false => (Passes::HOIST_LOOP_CONSTANTS, form.one_sided()),
    };
    let pays = ir.between(looped.header, looped.exit).any(|at| form.is_ratio(ir, at));
    (pays && options.passes.contains(pass)).then_some((pass, form))
}

fn split<'s>(
    copier: &mut Copier<'_, '_, 's>,
    state: &mut List<'s, Value>,
    looped: Loop,
    form: GeometricLoop,
) -> Result<()> {
    let has_left = copier.build_aside(looped.entry, |copier| {
        let mut splitter = Splitter { has_left: copier.builder.bool(false), copier, state, looped, form };
        splitter.add_copies().map(Some)
    })?;
    has_left.map_or(Ok(()), |has_left| resume_in_original(copier, state, looped, has_left))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    BelowLo,
    Unclamped,
}

struct Splitter<'w, 'b, 'a, 's> {
    copier: &'w mut Copier<'b, 'a, 's>,
    /// What the copies so far have left: a value for each phi of the header, then one for each phi of the exit.
    state: &'w mut List<'s, Value>,
    /// Whether a copy was left by one of the loop's own breaks.
    has_left: Value,
    looped: Loop,
    form: GeometricLoop,
}

impl Splitter<'_, '_, '_, '_> {
    /// Gives `has_left`, and room for `resume_in_original`.
    fn add_copies(&mut self) -> Result<Value> {
        let (builder, form) = (&mut self.copier.builder, self.form);
        self.state.clear();
        builder.ir.phis(self.looped.header).try_for_each(|phi| self.state.push(builder.ir[phi].initial()))?;
        // Nothing is below this bound, so a copy that has it makes no trip.
        let never = builder.float(builder.ty(form.t), f64::NEG_INFINITY);
        let guard = guard(builder, &form);
        if form.lo.is_some() {
            let bound = builder.select(guard, form.lo, never);
            self.add_copy(Phase::BelowLo, bound)?;
        }
        let bound = self.copier.builder.select(guard, form.hi, never);
        let bound = self.copier.builder.select(self.has_left, never, bound);
        self.add_copy(Phase::Unclamped, bound)?;
        let ir = &mut *self.copier.builder.ir;
        ir.reserve(IF_RECORDS + ir.phis(self.looped.exit).count()).map(|()| self.has_left)
    }

    fn add_copy(&mut self, phase: Phase, bound: Value) -> Result<()> {
        let Loop { header: old_header, exit: old_exit, .. } = self.looped;
        let header = self.copier.add_loop(self.copier.builder.ir[old_header].flags | LoopHints::VERSIONED.bits())?;
        let exit = self.copier.builder.ir[header].exit();
        self.copier.set(old_header, header);
        self.copier.place(header)?;
        let (mut old, mut carried) = (self.copier.builder.ir.next(old_header), 0);
        while self.copier.builder.ir[old].op() == Op::Phi {
            let entering = [self.state[carried]; 2];
            let phi = self.copier.builder.append(Record::new(Op::Phi, self.copier.builder.ty(old), entering));
            self.copier.set(old, phi);
            (old, carried) = (self.copier.builder.ir.next(old), carried + 1);
        }
        self.add_test(phase, bound, exit)?;
        let mut edges = 1;
        while old != old_exit {
            let record = self.copier.builder.ir[old];
            if record.op() == Op::Jump && record.target() == old_exit {
                self.copier.end_region(exit, edges)?;
                edges += 1;
            } else if let Some(known) = self.known_value(phase, old) {
                self.copier.set(old, known);
            } else {
                self.copier.copy(old)?;
            }
            old = self.copier.builder.ir.next(old);
        }
        self.copier.place(exit)?;
        self.add_exit_phis(header, carried, edges.into())
    }

    /// The copy's own test, which is its first way out.
    fn add_test(&mut self, phase: Phase, bound: Value, exit: Value) -> Result<()> {
        let GeometricLoop { t, n, step, .. } = self.form;
        if phase == Phase::Unclamped && n == step {
            self.copier.copy(step)?;
        }
        let tested = self.copier.get(if phase == Phase::BelowLo { t } else { n });
        let goes_on = self.copier.builder.binary(Op::FLt, tested, bound);
        let branch = self.copier.add_branch(goes_on)?;
        let Branch { then, other, merge, .. } = self.copier.builder.ir[branch].branch();
        self.copier.place(then)?;
        self.copier.end_region(merge, 0)?;
        self.copier.place(other)?;
        self.copier.end_region(exit, 0)?;
        self.copier.place(merge)
    }

    fn known_value(&mut self, phase: Phase, old: Value) -> Option<Value> {
        let (form, ir) = (self.form, &*self.copier.builder.ir);
        let known = match phase {
            _ if old == form.upper_clamp => form.n,
            Phase::BelowLo if old == form.lower_clamp => form.lo,
            Phase::Unclamped if old == form.lower_clamp => form.t,
            Phase::Unclamped if form.is_ratio(ir, old) => form.k,
            _ => return form.test_result(ir, old).map(|holds| self.copier.builder.bool(holds)),
        };
        Some(self.copier.get(known))
    }

    fn add_phi(&mut self, edges: usize, input: impl Fn(&Copier, usize) -> Value) -> Value {
        let mut inputs = [Value::NONE; Record::MAX_OPERANDS];
        let inputs = inputs.get_mut(..edges).unwrap_or_default();
        inputs.iter_mut().enumerate().for_each(|(edge, value)| *value = input(self.copier, edge));
        let ty = self.copier.builder.ty(input(self.copier, 0));
        self.copier.builder.emit_list(Record::new(Op::Phi, ty, []), inputs)
    }

    fn add_exit_phis(&mut self, header: Value, carried: usize, edges: usize) -> Result<()> {
        let mut phi = header;
        for index in 0..carried {
            phi = self.copier.builder.ir.next(phi);
            self.state[index] = self.add_phi(edges, |_, _| phi);
        }
        let flags = [false, true].map(|value| self.copier.builder.bool(value));
        let has_left = self.add_phi(edges, |_, edge| flags[usize::from(edge != 0)]);
        let (earlier, mut old) = (self.state.len() - carried, self.copier.builder.ir.next(self.looped.exit));
        while self.copier.builder.ir[old].op() == Op::Phi {
            let unused = self.copier.builder.undef(self.copier.builder.ty(old));
            let result =
                self.add_phi(edges, |copier, edge| edge.checked_sub(1).map_or(unused, |e| copier.input(old, e)));
            self.state.push(result)?;
            old = self.copier.builder.ir.next(old);
        }
        for index in carried..carried + earlier {
            self.state[index] =
                self.copier.builder.select(self.has_left, self.state[index], self.state[index + earlier]);
        }
        if earlier != 0 {
            self.state.truncate(carried + earlier);
        }
        self.has_left = self.copier.builder.binary(Op::Or, self.has_left, has_left);
        self.copier.builder.status()
    }
}

/// Ordered comparisons without fast-math flags: any NaN fails it.
fn guard(builder: &mut Builder, form: &GeometricLoop) -> Value {
    let (ty, t0) = (builder.ty(form.t), builder.ir[form.t].initial());
    let (one, least) = (builder.float(ty, 1.0), builder.constant(ty, least_normal(ty)));
    let (grows, is_normal) = (builder.binary(Op::FLt, one, form.k), builder.binary(Op::FLe, least, t0));
    let guard = builder.binary(Op::And, grows, is_normal);
    if !form.lo.is_some() {
        return guard;
    }
    let past_lo = builder.binary(Op::FMul, form.lo, form.k);
    let is_wide = builder.binary(Op::FLt, past_lo, form.hi);
    builder.binary(Op::And, guard, is_wide)
}

/// Starts the original loop from `state`, in the lanes that have not left. The room for this is reserved.
fn resume_in_original(copier: &mut Copier, state: &[Value], looped: Loop, has_left: Value) -> Result<()> {
    let branch = copier.add_branch(has_left)?;
    let ir = &mut *copier.builder.ir;
    let Branch { then, other, merge, .. } = ir[branch].branch();
    let mut state = state.iter().copied();
    ir[looped.header].flags |= LoopHints::VERSIONED.bits();
    for_each_phi(ir, looped.header, |ir, phi| ir[phi].set_initial(state.next().unwrap_or_default()));

    let jump = |edge| Record::new(Op::Jump, Type::VOID, [merge]).with_immediate(edge);
    ir.link(then, looped.entry);
    ir.insert(jump(0), looped.entry)?;
    ir.link(other, looped.entry);
    let mut phi = ir.next(looped.exit);
    let last_jump = ir.insert(jump(1), phi)?;
    ir.link(merge, phi);
    // Each old phi keeps its users, as a phi of the merge block.
    for early_result in state {
        let result = ir.insert(ir[phi], last_jump)?;
        ir.overwrite(phi, Record::new(Op::Phi, ir[phi].ty(), [early_result, result]));
        phi = ir.next(phi);
    }
    Ok(())
}
