//! Finds all that some instructions depend on: their operands, the ifs and loops that decide whether they run or
//! what their phis give, and the stores to the variables that they read.
//!
//! Cost: one walk and a worklist.

use crate::arena::{List, Scratch, Table};
use crate::error::Result;
use crate::ir::{Ir, Op, Value};

/// What a record depends on besides its operands.
#[derive(Clone, Copy, Default)]
struct Needs {
    /// The `Branch` or `Loop` that decides whether it runs or, for a phi, what it gives.
    construct: Value,
    /// A chain through a loop's breaks, or through a variable's stores.
    chained: Value,
    is_needed: bool,
}

pub(crate) struct Dependences<'s> {
    needs: Table<'s, Needs>,
    pending: List<'s, Value>,
}

impl<'s> Dependences<'s> {
    /// Starts from the instructions with an effect, and the loops around coherent reads, for which `is_root` holds.
    #[inline]
    pub(crate) fn find(ir: &Ir, scratch: Scratch<'s>, is_root: impl Fn(Value) -> bool) -> Result<Self> {
        let needs = scratch.table(ir.record_count(), Needs::default())?;
        let mut dependences = Self { needs, pending: scratch.list(ir.record_count())? };
        dependences.needs[Value::NONE].is_needed = true;
        dependences.find_roots(ir, &is_root)?;
        dependences.spread(ir)?;
        Ok(dependences)
    }

    /// Whether `value` is a root, or one depends on it.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn contains(&self, value: Value) -> bool {
        self.needs[value].is_needed
    }

    #[cfg_attr(not(small), inline(always))]
    fn mark(&mut self, value: Value) -> Result<()> {
        if core::mem::replace(&mut self.needs[value].is_needed, true) { Ok(()) } else { self.pending.push(value) }
    }

    fn chain(&mut self, owner: Value, member: Value) {
        self.needs[member].chained = core::mem::replace(&mut self.needs[owner].chained, member);
    }

    fn find_roots(&mut self, ir: &Ir, is_root: &dyn Fn(Value) -> bool) -> Result<()> {
        let (mut open, mut phis_of, mut loops) = (Value::NONE, Value::NONE, 0);
        for value in ir.body() {
            let record = &ir[value];
            self.needs[value].construct = open;
            match record.op() {
                Op::Branch => (open, phis_of) = (value, value),
                Op::Loop => (open, phis_of, loops) = (value, value, loops + 1),
                Op::Merge => (open, phis_of) = (self.needs[record.opener()].construct, record.opener()),
                Op::Exit => {
                    (open, phis_of, loops) = (self.needs[record.opener()].construct, record.opener(), loops - 1)
                }
                Op::Phi => self.needs[value].construct = phis_of,
                Op::Jump if ir[record.target()].op() == Op::Exit => self.chain(ir[record.target()].opener(), value),
                // The loop may be waiting. The read itself is needed only if a break, or something else, uses it.
                _ if loops != 0 && ir.is_coherent_read(value) && !ir.has_effect(value) && is_root(value) => {
                    self.mark(open)?
                }
                _ if !ir.has_effect(value) => {}
                _ if is_root(value) => self.mark(value)?,
                Op::Store => self.chain(ir.root(record.base()), value),
                _ => {}
            }
        }
        Ok(())
    }

    fn spread(&mut self, ir: &Ir) -> Result<()> {
        while let Some(value) = self.pending.pop() {
            let Needs { construct, chained, .. } = self.needs[value];
            self.mark(construct)?;
            self.mark(chained)?;
            for &operand in ir.operands(value) {
                self.mark(operand)?;
            }
        }
        Ok(())
    }
}
