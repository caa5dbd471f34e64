//! Counts a loop's trips by running the part of its body that depends only on constants.

use crate::analysis::{If, Loop};
use crate::arena::{List, Scratch};
use crate::error::Result;
use crate::ir::{Ir, Op, Traits, Type, Value, evaluate};

/// An instruction that may have a known value in each trip.
#[derive(Clone, Copy, Default)]
struct Step {
    value: Value,
    bits: Option<u64>,
    /// For a header phi, its value in the next trip.
    next_bits: Option<u64>,
}

/// What is known of a loop whose last trip is certain.
#[derive(Clone, Copy)]
pub(super) struct Trips {
    /// How many trips reach the latch, at most.
    pub whole: u32,
    /// How many instructions of the body become constants in every copy.
    pub folding: u32,
    /// Whether some break depends on data.
    pub may_leave_early: bool,
}

pub(super) struct Counter<'s> {
    /// The header's phis come first.
    steps: List<'s, Step>,
    /// Each record's step, counted from 1. An entry counts only if that step names the record.
    places: List<'s, u16>,
    /// Each break's condition, and the value of it that leaves.
    breaks: List<'s, (Value, bool)>,
}

impl<'s> Counter<'s> {
    pub(super) fn new(scratch: Scratch<'s>) -> Result<Self> {
        Ok(Self { steps: scratch.list(8)?, places: scratch.list(0)?, breaks: scratch.list(2)? })
    }

    /// Gives `None` if more than `most` trips may reach the latch, or if a break is inside another if.
    pub(super) fn count(&mut self, ir: &Ir, looped: Loop, most: u32) -> Result<Option<Trips>> {
        self.collect(ir, looped)?;
        let is_counted = |&(condition, _): &(Value, bool)| self.may_be_known(ir, condition);
        if !self.breaks.iter().any(is_counted) || self.breaks.len() != looped.breaks(ir).count() {
            return Ok(None);
        }
        let mut may_leave_early = false;
        for whole in 0..=most {
            self.run_trip(ir);
            for &(condition, leaves_when) in self.breaks.iter() {
                match self.bits(ir, condition) {
                    None => may_leave_early = true,
                    Some(bits) if (bits != 0) != leaves_when => {}
                    Some(_) => {
                        let folding = self.steps.iter().filter(|step| step.bits.is_some()).count() as u32;
                        return Ok(Some(Trips { whole, folding, may_leave_early }));
                    }
                }
            }
        }
        Ok(None)
    }

    fn collect(&mut self, ir: &Ir, looped: Loop) -> Result<()> {
        self.steps.clear();
        self.breaks.clear();
        self.places.resize(ir.record_count(), 0)?;
        for phi in ir.phis(looped.header) {
            if let Some(bits) = ir.constant(ir.resolve(ir[phi].initial())) {
                self.add(Step { value: phi, bits: None, next_bits: Some(bits) })?;
            }
        }
        for value in looped.top_level(ir) {
            let (op, mut operands) = (ir[value].op(), ir.operands(value).iter());
            let is_known = |&operand: &Value| self.may_be_known(ir, operand);
            if op == Op::Branch {
                let conditional = If::at_branch(ir, value);
                if let Some(holds) = conditional.breaks_when(ir) {
                    self.breaks.push((conditional.condition, holds))?;
                }
            } else if op.is(Traits::SCALAR)
                && if is_logic(ir, value) { operands.any(is_known) } else { operands.all(is_known) }
            {
                self.add(Step { value, ..Step::default() })?;
            }
        }
        Ok(())
    }

    fn add(&mut self, step: Step) -> Result<()> {
        self.steps.push(step)?;
        self.places[step.value] = self.steps.len() as u16;
        Ok(())
    }

    fn step(&self, value: Value) -> Option<&Step> {
        self.steps.get(usize::from(self.places[value]).wrapping_sub(1)).filter(|step| step.value == value)
    }

    fn may_be_known(&self, ir: &Ir, value: Value) -> bool {
        let value = ir.resolve(value);
        ir[value].op() == Op::Const || self.step(value).is_some()
    }

    fn bits(&self, ir: &Ir, value: Value) -> Option<u64> {
        let value = ir.resolve(value);
        ir.constant(value).or_else(|| self.step(value)?.bits)
    }

    fn run_trip(&mut self, ir: &Ir) {
        for index in 0..self.steps.len() {
            let Step { value, next_bits, .. } = self.steps[index];
            self.steps[index].bits = if ir[value].op() == Op::Phi { next_bits } else { self.evaluate(ir, value) };
        }
        for index in 0..self.steps.len() {
            let phi = &ir[self.steps[index].value];
            if phi.op() != Op::Phi {
                break;
            }
            self.steps[index].next_bits = self.bits(ir, phi.carried());
        }
    }

    fn evaluate(&self, ir: &Ir, value: Value) -> Option<u64> {
        let record = &ir[value];
        let operand = |index| self.bits(ir, ir.operand(value, index));
        let (a, b) = (operand(0), if record.count() > 1 { operand(1) } else { Some(0) });
        let deciding = Some(u64::from(record.op() == Op::Or));
        match record.op() {
            Op::Select => operand(if a? != 0 { 1 } else { 2 }),
            _ if is_logic(ir, value) && (a == deciding || b == deciding) => deciding,
            _ if ir.is_pinned(record) => None,
            _ => evaluate(record, ir[record.lhs()].ty(), a?, b?),
        }
    }
}

/// One operand can decide these, as the counter does in `i < 8 && !found`.
fn is_logic(ir: &Ir, value: Value) -> bool {
    matches!(ir[value].op(), Op::And | Op::Or) && ir[value].ty() == Type::BOOL
}
