//! Regroups sums, products and dot products so that they take fewer operations or fewer steps.
//!
//! Unlike folding, it knows how often each value is used, and about when it is ready. It takes apart only what is used
//! once, in the same block, and permits reassociation.
//! Its choices change the rounding, so they look only at an expression, at what that depends on, and at the other users
//! of its parts: never at the size of the shader, or at who else uses a constant.
//!
//! For a target that [keeps its lanes alike](Rewrites::KEEP_LANES), only products of matrices are regrouped.
//!
//! Needs: numbered IR. Gives: regrouped expressions, and dead values.
//! Cost: a walk backwards, and one forwards if any expression may gain. Out of room: what was regrouped stays so.

mod chains;
mod dots;
pub(super) mod position;
mod selects;
mod sums;

use core::hint::select_unpredictable;

use super::{Changed, Context, Step};
use crate::Passes;
use crate::arena::{List, Scratch};
use crate::error::Result;
use crate::ir::{Builder, FastMath, Ir, Op, Record, Rewrites, Space, Traits, Type, Value};
use dots::{is_dot_of_dots, is_nested_dot};
use sums::{has_like_terms, time_of_sum};

/// The most terms or factors that are regrouped together.
const MAX_LEAVES: usize = 12;

const PERMISSIONS: FastMath = FastMath::REASSOCIATE.union(FastMath::LOOSE_ZERO);

/// Delays, in half cycles of a wide machine. Each further term of a sum takes less, as several can run as one dot product.
const CYCLE: u16 = 2;
const NEXT_TERM: u16 = 1;
const FETCH: u16 = 16;

#[derive(Clone, Copy)]
struct Usage {
    /// How long after the shader's start it can be ready. During the walk backwards, the block of its last user.
    ready: u16,
    uses: u8,
    /// Its opcode (`FAdd` for a subtraction too) if it may be taken apart, and otherwise `Nop`.
    /// During the walk backwards, the same for its last user.
    private: Op,
}

impl Usage {
    /// A constant counts as shared, whoever else uses it.
    const CONSTANT: Self = Self { ready: 0, uses: u8::MAX, private: Op::Nop };
}

impl Default for Usage {
    fn default() -> Self {
        Self { ready: 0, uses: 0, private: Op::Nop }
    }
}

struct Regrouper<'b, 'a, 's> {
    builder: Builder<'b, 'a, 's>,
    usage: List<'s, Usage>,
}

pub(crate) const STEP: Step = Step::new(Passes::REASSOCIATE, run);

fn run(cx: &mut Context, scratch: Scratch) -> Result<Changed> {
    let (ir, rewrites) = (&mut *cx.ir, cx.options.rewrites());
    // The best order of a sum turns on when its terms are ready, which differs from lane to lane.
    let keeps_lanes = rewrites.contains(Rewrites::KEEP_LANES);
    if keeps_lanes && !ir.walk_work().any(|(_, record)| is_dot_of_dots(ir, record)) {
        return Ok(Changed::No);
    }
    // Many a shader has nothing to gain even if every part is used only once, which takes no table to tell.
    let may_gain_at_best = |(_, record): (_, &Record)| {
        record.op().is_any(Traits::FLOAT | Traits::SCALAR)
            && family(record) != Op::Nop
            && may_gain(ir, record, |part| family(&ir[part]))
    };
    if cfg!(not(small)) && !ir.walk_work().any(may_gain_at_best) {
        return Ok(Changed::No);
    }
    let (mut usage, mut live) = (scratch.list(ir.record_count() * 5 / 4)?, scratch.list(ir.record_count())?);
    usage.resize(ir.record_count(), Usage::default())?;
    count_uses(ir, &mut usage, &mut live)?;
    if cfg!(not(small))
        && !live.iter().any(|&(value, is_root)| is_root && may_gain(ir, &ir[value], |part| usage[part].private))
    {
        return Ok(Changed::No);
    }
    let mut regrouper = Regrouper { builder: Builder::new(ir, scratch, rewrites, 32)?, usage };
    let (mut changed, mut is_in_header, nothing_visible) = (Changed::No, false, regrouper.builder.visible());
    for &(value, is_root) in live.iter().rev() {
        let (ir, usage) = (&*regrouper.builder.ir, &mut regrouper.usage);
        let record = &ir[value];
        if !record.op().is_any(Traits::LABEL | Traits::TERMINATOR) {
            usage[value].ready = match record.op() {
                // Its other input comes later, and has no time yet.
                Op::Phi if is_in_header => usage[record.initial()].ready.saturating_add(FETCH),
                _ => time(ir, record, usage),
            };
        } else {
            (usage[value].ready, is_in_header) = (0, record.op() == Op::Loop);
            regrouper.builder.forget_since(nothing_visible);
            continue;
        }
        if is_root && may_gain(ir, record, |part| usage[part].private) && regrouper.regroup(value)? {
            cx.report.add(Passes::REASSOCIATE, 1);
            changed = Changed::Yes;
        }
    }
    Ok(changed)
}

/// A quick test that most expressions fail: whether there is anything in one to take apart.
/// `private` gives the family of a part that may be.
#[cfg_attr(not(small), inline(always))]
fn may_gain(ir: &Ir, root: &Record, private: impl Fn(Value) -> Op) -> bool {
    let (op, [a, b, c]) = (root.op(), root.triple());
    if op == Op::Dot {
        return is_nested_dot(ir, root);
    }
    let parts = [private(a), private(b)];
    match op {
        Op::Select => [b, c].iter().any(|&arm| private(arm) != Op::Nop),
        Op::FAdd | Op::FSub => {
            parts.iter().any(|part| matches!(part, Op::FAdd | Op::Dot))
                || (parts.contains(&Op::FMul) && has_like_terms(ir, root))
        }
        _ => parts.contains(&op) || (op == Op::FMul && parts[0] == Op::FAdd && ir[b].op() == Op::Const),
    }
}

/// The kind of expression that a record can be a part of, or `Nop`.
#[cfg_attr(not(small), inline(always))]
fn family(record: &Record) -> Op {
    // By opcode: the family, the permissions that it takes, and all ones if it takes bools. Every walk asks, and a
    // match would be mispredicted.
    const FAMILIES: &[(Op, FastMath, u8); Op::NUMBERS] = &{
        // Terms may cancel, which takes more than reassociation.
        let cancelling = PERMISSIONS.union(FastMath::FINITE);
        let (mut families, mut at) = ([(Op::Nop, FastMath::empty(), 0); Op::NUMBERS], 0);
        while at < families.len() {
            families[at] = match Op::from_byte(at as u8) {
                op @ (Op::And | Op::Or) => (op, FastMath::empty(), u8::MAX),
                Op::Select => (Op::Select, FastMath::empty(), 0),
                op @ (Op::FMul | Op::Dot) => (op, PERMISSIONS, 0),
                op @ (Op::FAdd | Op::FMin | Op::FMax) => (op, cancelling, 0),
                Op::FSub => (Op::FAdd, cancelling, 0),
                _ => families[at],
            };
            at += 1;
        }
        families
    };
    let (family, needed, takes_bools) = FAMILIES[record.op() as usize];
    let unmet = needed.bits() & !record.flags | takes_bools & (record.ty().to_byte() ^ Type::BOOL.to_byte());
    select_unpredictable(unmet == 0, family, Op::Nop)
}

/// When a load from a constant offset is ready, which depends on nothing else.
#[cfg_attr(not(small), inline(always))]
fn time_of_plain_load(ir: &Ir, record: &Record) -> Option<u16> {
    let is_plain = record.op() == Op::Load && ir[record.offset()].op() == Op::Const;
    is_plain.then(|| CYCLE * u16::from(record.access().space() == Space::Input))
}

/// Estimates when a record is ready, from when its operands are.
#[cfg_attr(not(small), inline(always))]
fn time(ir: &Ir, record: &Record, usage: &List<Usage>) -> u16 {
    let ([a, b, c], ready) = (record.triple(), |value: Value| usage[value].ready);
    // By opcode, the delay of what has up to three operands, each of which counts. The others have `None`.
    const DELAYS: &[Option<u8>; Op::NUMBERS] = &{
        let (mut delays, mut at) = ([None; Op::NUMBERS], 0);
        while at < delays.len() {
            delays[at] = match Op::from_byte(at as u8) {
                Op::FAdd | Op::FSub => None,
                Op::FNeg | Op::FAbs | Op::Saturate | Op::Extract | Op::Bitcast => Some(0),
                Op::Sin | Op::Cos => Some(4 * CYCLE as u8),
                op if op.is(Traits::SCALAR) || matches!(op, Op::Fma) => Some(CYCLE as u8),
                _ => None,
            };
            at += 1;
        }
        delays
    };
    if let Some(delay) = DELAYS[record.op() as usize] {
        return ready(a).max(ready(b)).max(ready(c)).saturating_add(delay.into());
    } else if matches!(record.op(), Op::FAdd | Op::FSub) {
        return time_of_sum(usage[a], usage[b]);
    } else if record.op().is(Traits::EFFECT) {
        return 0;
    }
    let mut start = 0;
    ir.visit_operands(record, |operand| start = start.max(ready(operand)));
    start.saturating_add(match record.op() {
        Op::Dot => CYCLE + NEXT_TERM * (record.count() as u16 / 2 - 1),
        Op::Vector => 0,
        _ => FETCH,
    })
}

/// Lists the live records, last first, each with whether it ends an expression. Dead values count for nothing.
/// Uniforms and inputs, which are nearly half of the records, get their times at once and are not listed.
fn count_uses(ir: &Ir, usage: &mut List<Usage>, live: &mut List<(Value, bool)>) -> Result<()> {
    let (mut block, mut vector, mut time_of_vector) = (0u16, Value::NONE, None);
    for (value, record) in ir.walk_back_to(ir.before_work()) {
        let own_usage = &mut usage[value];
        let Usage { ready: user_block, uses, private: user } = *own_usage;
        if record.op() == Op::Extract {
            *own_usage = Usage { ready: time_of_vector.unwrap_or(0), uses, private: Op::Nop };
            if uses != 0 && record.vector() != vector {
                (vector, time_of_vector) = (record.vector(), time_of_plain_load(ir, &ir[record.vector()]));
                (usage[vector].uses, usage[value].ready) = (u8::MAX, time_of_vector.unwrap_or(0));
            }
            if time_of_vector.is_none() && uses != 0 {
                live.push((value, false))?;
            }
            continue;
        } else if uses == 0 && record.is_pure() {
            continue;
        }
        let own = family(record);
        let is_private = (uses == 1) & (user_block == block);
        own_usage.private = select_unpredictable(is_private, own, Op::Nop);
        let mut note_use = |operand: Value| {
            let usage = &mut usage[operand];
            *usage = Usage { ready: block, uses: usage.uses + u8::from(usage.uses != u8::MAX), private: own };
        };
        match record.op() {
            op if op.is(Traits::SCALAR) && op != Op::Select => record.pair().into_iter().for_each(note_use),
            op if !op.is_any(Traits::LABEL | Traits::TERMINATOR) && op != Op::Phi || op == Op::Branch => {
                if let Some(ready) = time_of_plain_load(ir, record) {
                    note_use(record.base());
                    usage[value].ready = ready;
                    continue;
                }
                ir.operands_of(record).iter().for_each(|&operand| note_use(operand))
            }
            Op::Jump => ir.phis(record.target()).for_each(|phi| note_use(ir.operand(phi, record.edge()))),
            op => block += u16::from(op.is(Traits::LABEL)),
        }
        let ends_anyway = (own == Op::Dot) | (own == Op::Select);
        live.push((value, (own != Op::Nop) & (ends_anyway | !is_private | (user != own))))?;
    }
    let mut ready = 0;
    for (value, record) in ir.records_between(Value::ENTRY, ir.next(ir.before_work())) {
        let own = CYCLE * u16::from(record.access().is_in(Space::Input));
        ready = select_unpredictable(record.op() == Op::Load, own, ready);
        usage[value] = Usage { ready, private: Op::Nop, ..usage[value] };
    }
    for global in ir.globals().chain([Value::NONE]) {
        usage[global] = Usage::CONSTANT;
    }
    Ok(())
}

impl Regrouper<'_, '_, '_> {
    #[cfg_attr(not(small), inline(always))]
    fn op(&self, value: Value) -> Op {
        self.builder.ir[value].op()
    }

    #[cfg_attr(not(small), inline(always))]
    fn ready(&self, value: Value) -> u16 {
        self.usage[value].ready
    }

    /// Whether `value` is of the family `op`, and may be taken apart.
    #[cfg_attr(not(small), inline(always))]
    fn is_private(&self, value: Value, op: Op) -> bool {
        self.usage[value].private == op
    }

    fn binary(&mut self, op: Op, a: Value, b: Value) -> Result<Value> {
        let value = self.builder.binary(op, a, b);
        self.timed(value)
    }

    /// Gives the records that were just added their usage. They count as shared, as a later rewrite may find them.
    #[inline(never)]
    fn timed(&mut self, value: Value) -> Result<Value> {
        self.builder.status()?;
        let is_new = usize::from(value.id()) >= self.usage.len();
        self.usage.resize(self.builder.ir.record_count(), Usage { uses: 2, ..Usage::default() })?;
        if self.op(value) == Op::Const {
            self.usage[value] = Usage::CONSTANT;
        } else if is_new {
            self.usage[value].ready = time(self.builder.ir, &self.builder.ir[value], &self.usage);
        }
        Ok(value)
    }

    /// The key by which values that are ready together are ordered. A constant's id tells only who used it first.
    fn rank(&self, value: Value) -> u64 {
        self.builder.ir.constant(value).map_or(u64::from(value.id()), |bits| bits | 1 << 63)
    }

    #[inline(never)]
    fn regroup(&mut self, root: Value) -> Result<bool> {
        (self.builder.cursor, self.builder.math) = (root, self.builder.ir[root].math());
        let known = self.usage.len();
        let better = match self.op(root) {
            Op::Dot => self.regroup_dot(root)?,
            _ if self.builder.keeps_lanes() => None,
            Op::FAdd | Op::FSub => self.regroup_sum(root)?,
            Op::Select => self.regroup_select(root)?,
            _ => self.regroup_chain(root)?,
        };
        let Some(better) = better else { return Ok(false) };
        let (record, ir) = (self.builder.ir[better], &mut *self.builder.ir);
        let is_last_added = usize::from(better.id()) >= known && ir.prev(root) == better;
        let is_private = is_last_added && self.usage[root].private != Op::Nop;
        if is_last_added {
            // The root keeps its id, so that its users need not be visited.
            ir.overwrite(root, record);
            ir.remove(better);
        } else {
            ir.replace(root, better);
        }
        let private = if is_private { family(&record) } else { Op::Nop };
        self.usage[root] = Usage { ready: self.ready(better), private, ..self.usage[root] };
        Ok(true)
    }
}
