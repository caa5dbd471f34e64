//! Regroups sums, products and dot products so that they take fewer operations or fewer steps.
//!
//! Unlike folding, it knows how often each value is used, and about when it is ready. It takes apart only what is used
//! once, in the same block, and permits reassociation.
//! Cost: a walk backwards and one forwards. Out of room: what was regrouped stays so. It leaves dead values.

mod chains;
mod dots;
mod sums;

use crate::arena::{List, Scratch};
use crate::error::Result;
use crate::ir::{Builder, FastMath, Ir, Op, Rewrites, Traits, Type, Value};

/// The most terms or factors that are regrouped together.
const MAX_LEAVES: usize = 12;

/// Delays, in half steps of a wide machine. A link of a sum takes less, as several can run as one dot product.
const STEP: u16 = 2;
const LINK: u16 = 1;
const FETCH: u16 = 16;

#[derive(Clone, Copy, Default)]
struct Facts {
    /// The only user, if that is in the same block.
    user: Value,
    /// How long after the shader's start it can be ready. During the walk backwards, the block of its last user.
    ready: u16,
    uses: u8,
}

struct Regrouper<'b, 'a, 's> {
    builder: Builder<'b, 'a, 's>,
    facts: List<'s, Facts>,
}

/// Gives the number of expressions regrouped.
pub(super) fn run(ir: &mut Ir, scratch: Scratch, rewrites: Rewrites) -> Result<u32> {
    let mut facts = scratch.list(ir.record_count() * 3 / 2)?;
    facts.resize(ir.record_count(), Facts::default())?;
    count_uses(ir, &mut facts);
    let mut regrouper = Regrouper { builder: Builder::new(ir, scratch, rewrites, 32)?, facts };
    let (mut value, mut regrouped, mut latest) = (regrouper.builder.ir.next(Value::ENTRY), 0, 0);
    let nothing_visible = regrouper.builder.visible();
    while value.is_some() {
        let (op, next) = (regrouper.builder.ir[value].op(), regrouper.builder.ir.next(value));
        if op.is(Traits::LABEL) {
            regrouper.builder.forget_since(nothing_visible);
        } else if op == Op::Phi {
            regrouper.facts[value].ready = latest;
        } else if regrouper.facts[value].uses != 0 {
            regrouper.builder.ir.resolve_operands(value);
            regrouper.time(value);
            latest = latest.max(regrouper.facts[value].ready);
            regrouped += u32::from(regrouper.regroup(value)?);
        }
        value = next;
    }
    Ok(regrouped)
}

/// Dead values count for nothing.
fn count_uses(ir: &Ir, facts: &mut List<Facts>) {
    let (mut value, mut block) = (ir.prev(Value::NONE), 0u16);
    while value != Value::ENTRY {
        let record = &ir[value];
        if record.op().is(Traits::LABEL) {
            block += 1;
        } else if record.op() == Op::Jump {
            for phi in ir.phis(record.args[0]) {
                let input = &mut facts[ir.operand(phi, record.immediate().into())];
                *input = Facts { user: phi, ready: block, uses: input.uses.saturating_add(1) };
            }
        } else if record.op() != Op::Phi && (facts[value].uses != 0 || !record.is_pure()) {
            for &operand in ir.operands(value) {
                facts[operand] = Facts { user: value, ready: block, uses: facts[operand].uses.saturating_add(1) };
            }
        }
        let own = &mut facts[value];
        if own.uses != 1 || own.ready != block {
            own.user = Value::NONE;
        }
        value = ir.prev(value);
    }
    ir.globals().for_each(|global| facts[global].ready = 0);
    facts[Value::NONE].ready = 0;
}

impl Regrouper<'_, '_, '_> {
    fn op(&self, value: Value) -> Op {
        self.builder.ir[value].op()
    }

    fn ready(&self, value: Value) -> u16 {
        self.facts[value].ready
    }

    fn permits(&self, value: Value) -> bool {
        let record = &self.builder.ir[value];
        record.math().contains(FastMath::REASSOCIATE | FastMath::LOOSE_ZERO) || record.ty() == Type::BOOL
    }

    /// Whether `value` is an `op` that may be taken apart.
    fn is_private(&self, value: Value, op: Op) -> bool {
        self.op(value) == op && self.facts[value].user.is_some() && self.permits(value)
    }

    /// Estimates when `value` is ready.
    fn time(&mut self, value: Value) {
        let ir = &*self.builder.ir;
        let operands = ir.operands(value).iter().map(|&operand| self.ready(operand)).max().unwrap_or(0);
        let delay = match ir[value].op() {
            Op::FAdd | Op::FSub => return self.facts[value].ready = self.time_of_sum(value),
            Op::FNeg | Op::FAbs | Op::Saturate | Op::Extract | Op::Vector | Op::Bitcast => 0,
            Op::Load if ir.constant(ir[value].args[1]).is_some() => {
                STEP * u16::from(ir[value].access().space() == crate::ir::Space::Input)
            }
            Op::Dot => STEP + LINK * (ir[value].count() as u16 / 2 - 1),
            Op::Sin | Op::Cos => 4 * STEP,
            op if op.is(Traits::SCALAR) => STEP,
            _ => FETCH,
        };
        self.facts[value].ready = operands.saturating_add(delay);
    }

    /// Gives the records that were just added their facts. They count as shared, as a later rewrite may find them.
    fn note_new(&mut self) -> Result<()> {
        self.builder.status()?;
        while self.facts.len() < self.builder.ir.record_count() {
            self.facts.push(Facts { uses: 2, ..Facts::default() })?;
        }
        Ok(())
    }

    fn binary(&mut self, op: Op, a: Value, b: Value) -> Result<Value> {
        let value = self.builder.binary(op, a, b);
        self.timed(value)
    }

    fn timed(&mut self, value: Value) -> Result<Value> {
        let is_new = usize::from(value.id()) >= self.facts.len();
        self.note_new()?;
        if is_new && self.op(value) != Op::Const {
            self.time(value);
        }
        Ok(value)
    }

    fn regroup(&mut self, value: Value) -> Result<bool> {
        let (op, user) = (self.op(value), self.facts[value].user);
        let continues = |ops: &[Op]| ops.contains(&self.op(user)) && self.permits(user);
        let regroup = match op {
            Op::FAdd | Op::FSub if !continues(&[Op::FAdd, Op::FSub]) => Self::regroup_sum,
            Op::FMul | Op::FMin | Op::FMax | Op::And | Op::Or if !continues(&[op]) => Self::regroup_chain,
            Op::Dot => Self::regroup_dot,
            _ => return Ok(false),
        };
        if !self.permits(value) {
            return Ok(false);
        }
        (self.builder.cursor, self.builder.math) = (value, self.builder.ir[value].math());
        let known = self.facts.len();
        let Some(better) = regroup(self, value)?.filter(|&better| better != value) else { return Ok(false) };
        let (old, new) = (self.facts[value], self.facts[better]);
        self.facts[better] = match usize::from(better.id()) >= known {
            true => Facts { ready: new.ready, ..old },
            false => Facts { user: Value::NONE, uses: new.uses.saturating_add(old.uses), ..new },
        };
        self.builder.ir.replace(value, better);
        Ok(true)
    }
}
