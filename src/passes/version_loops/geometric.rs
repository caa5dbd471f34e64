//! Recognises a loop that goes through an interval in geometric steps, and clamps each step to it.

use crate::analysis::{If, Loop, strip_not};
use crate::ir::float::from_f64;
use crate::ir::{FastMath, Ir, LoopHints, Op, Record, Traits, Value, evaluate};

/// The most records that a body may have. It keeps the exits of a copy within a phi's reach too.
const MAX_BODY: usize = 200;
/// What `(t * k) / t = k` takes: in f32, `(3 * 1.7) / 3` is one ulp above 1.7.
const RATIO_FOLD: FastMath = FastMath::REASSOCIATE.union(FastMath::RECIPROCAL);

/// The parts of `while t < hi { n = t * k; work(max(t, lo), min(n, hi)); t = n }`.
#[derive(Clone, Copy)]
pub(super) struct GeometricLoop {
    /// A phi of the header.
    pub t: Value,
    /// The product `t * k`, or a phi that carries it.
    pub n: Value,
    /// The multiplication by `k`.
    pub step: Value,
    pub k: Value,
    pub hi: Value,
    pub upper_clamp: Value,
    /// `Value::NONE` in both, if only the upper end is clamped.
    pub lo: Value,
    pub lower_clamp: Value,
}

struct Body<'b> {
    ir: &'b Ir<'b>,
    looped: Loop,
    records: heapless::Vec<Value, MAX_BODY>,
}

impl GeometricLoop {
    pub(super) fn find(ir: &Ir, looped: Loop) -> Option<GeometricLoop> {
        let is_versioned = LoopHints::from_bits_retain(ir[looped.header].flags).contains(LoopHints::VERSIONED);
        let mut steps = ir.phis(looped.header).filter_map(|t| Some((t, geometric_step(ir, t)?))).peekable();
        steps.peek().filter(|_| !is_versioned)?;
        let mut body = Body { ir, looped, records: heapless::Vec::new() };
        for value in ir.between(looped.header, looped.exit) {
            // Lanes in the same trip would sit in different copies.
            if ir[value].op().is(Traits::CONVERGENT) {
                return None;
            }
            body.records.push(value).ok()?;
        }
        steps.find_map(|(t, (step, k))| body.recognise(t, step, k))
    }

    /// The same loop, with its lower clamp taken as ordinary work.
    pub(super) fn one_sided(self) -> GeometricLoop {
        GeometricLoop { lo: Value::NONE, lower_clamp: Value::NONE, ..self }
    }

    /// If `value` compares `t` or `n` with `hi`, its result while both are below that.
    pub(super) fn test_result(&self, ir: &Ir, value: Value) -> Option<bool> {
        let [a, b] = ir[value].pair();
        let is_stepped = |operand| operand == self.t || operand == self.n;
        match ir[value].op() {
            Op::FLt if is_stepped(a) && b == self.hi => Some(true),
            Op::FLe if is_stepped(b) && a == self.hi => Some(false),
            _ => None,
        }
    }

    /// Whether `value` is the end of a step over its start, and may become `k` where no clamp bites.
    pub(super) fn is_ratio(&self, ir: &Ir, value: Value) -> bool {
        let permits = |value: Value| ir[value].math().contains(RATIO_FOLD);
        let is_end = |value: Value| value == self.n || value == self.upper_clamp;
        let is_start = |value: Value| value == self.t || (value == self.lower_clamp && value.is_some());
        let is_reciprocal = |value: Value| ir[value].op() == Op::Rcp && is_start(ir[value].lhs()) && permits(value);
        let [a, b] = ir[value].pair();
        let divides = match ir[value].op() {
            Op::FDiv => is_end(a) && is_start(b),
            Op::FMul => (is_end(a) && is_reciprocal(b)) || (is_end(b) && is_reciprocal(a)),
            _ => false,
        };
        divides && permits(value) && permits(self.step)
    }
}

/// If `value` is `op` of `known` and something else, that other operand.
fn partner(ir: &Ir, value: Value, op: Op, known: Value) -> Option<Value> {
    match ir[value].pair() {
        _ if ir[value].op() != op => None,
        [a, b] if a == known => Some(b),
        [a, b] => (b == known).then_some(a),
    }
}

/// If each trip multiplies the phi `t` by something, the multiplication and that factor.
fn geometric_step(ir: &Ir, t: Value) -> Option<(Value, Value)> {
    let (t0, n) = (ir[t].initial(), ir[t].carried());
    if ir[n].op() != Op::Phi {
        return Some((n, partner(ir, n, Op::FMul, t)?));
    }
    let (n0, step) = (ir.operand(n, 0), ir.operand(n, 1));
    let (k, ty) = (partner(ir, step, Op::FMul, n)?, ir[t].ty());
    let product = || evaluate(&Record::new(Op::FMul, ty, []), ty, ir.constant(t0)?, ir.constant(k)?);
    let starts_one_step_ahead = partner(ir, n0, Op::FMul, t0) == Some(k)
        || (n0 == k && ir.constant(t0) == Some(from_f64(ty, 1.0)))
        || ir.constant(n0).is_some_and(|bits| product() == Some(bits));
    starts_one_step_ahead.then_some((step, k))
}

impl Body<'_> {
    fn is_invariant(&self, value: Value) -> bool {
        !self.records.contains(&value)
    }

    /// The first `op` of `stepped` and an invariant bound, with that bound.
    fn clamps(&self, op: Op, stepped: Value) -> impl Iterator<Item = (Value, Value)> {
        let clamps = self.records.iter().filter_map(move |&value| Some((value, partner(self.ir, value, op, stepped)?)));
        clamps.filter(|&(_, bound)| self.is_invariant(bound))
    }

    fn recognise(&self, t: Value, step: Value, k: Value) -> Option<GeometricLoop> {
        let n = self.ir[t].carried();
        if !self.is_invariant(k) || (n != step && !self.ir.phis(self.looped.header).any(|phi| phi == n)) {
            return None;
        }
        let (lower_clamp, lo) = self.clamps(Op::FMax, t).next().unwrap_or_default();
        let candidates = self.clamps(Op::FMin, n);
        let mut candidates =
            candidates.map(|(upper_clamp, hi)| GeometricLoop { t, n, step, k, hi, upper_clamp, lo, lower_clamp });
        candidates.find(|form| self.looped.top_level(self.ir).any(|value| self.is_exit_test(form, value)))
    }

    /// Whether `value` is a branch that breaks once `hi` is reached, if not for other reasons too.
    fn is_exit_test(&self, form: &GeometricLoop, value: Value) -> bool {
        let ir = self.ir;
        let conditional = (ir[value].op() == Op::Branch).then(|| If::at_branch(ir, value));
        let Some((conditional, holds)) = conditional.and_then(|found| Some((found, found.breaks_when(ir)?))) else {
            return false;
        };
        let (condition, is_negated) = strip_not(ir, conditional.condition);
        let leaves_when = holds != is_negated;
        let decides = |value: Value| {
            let (test, is_negated) = strip_not(ir, value);
            form.test_result(ir, test).is_some_and(|below| (below != is_negated) != leaves_when)
        };
        let either = if leaves_when { Op::Or } else { Op::And };
        decides(condition) || (ir[condition].op() == either && ir.operands(condition).iter().copied().any(decides))
    }
}
