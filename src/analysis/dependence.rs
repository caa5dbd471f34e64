//! Finds all that some instructions depend on: their operands, the ifs and loops that decide whether they run or
//! what their phis give, and the stores to the variables that they read.
//!
//! Cost: one walk backwards, which meets most records after all that use them. The rest go through a worklist: what
//! a loop carries round or leaves by, and stores.

use crate::arena::{List, Scratch, Table};
use crate::error::Result;
use crate::ir::{Ir, Op, Record, Traits, Value};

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
        let mut dependences = Self { needs, pending: scratch.list(0)? };
        dependences.needs[Value::NONE].is_needed = true;
        dependences.walk_back(ir, &is_root)?;
        dependences.spread(ir)?;
        Ok(dependences)
    }

    /// Whether `value` is a root, or one depends on it.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn contains(&self, value: Value) -> bool {
        self.needs[value].is_needed
    }

    /// Marks a record that the walk has passed.
    #[cfg_attr(not(small), inline(always))]
    fn mark(&mut self, value: Value) -> Result<()> {
        if core::mem::replace(&mut self.needs[value].is_needed, true) { Ok(()) } else { self.pending.push(value) }
    }

    fn chain(&mut self, owner: Value, member: Value) {
        self.needs[member].chained = core::mem::replace(&mut self.needs[owner].chained, member);
    }

    fn walk_back(&mut self, ir: &Ir, is_root: &dyn Fn(Value) -> bool) -> Result<()> {
        const NOTABLE: Traits = Traits::LABEL.union(Traits::TERMINATOR).union(Traits::EFFECT).union(Traits::READS);
        let (mut open, mut loops) = (Value::NONE, 0);
        for (value, record) in ir.walk_back_to(Value::ENTRY) {
            let op = record.op();
            if op.is_any(NOTABLE) {
                match op {
                    Op::Merge | Op::Exit => {
                        self.needs[record.opener()].construct = open;
                        (open, loops) = (record.opener(), loops + u32::from(op == Op::Exit));
                        self.visit_phis(ir, value, open)?;
                    }
                    Op::Branch => open = self.needs[value].construct,
                    Op::Loop => {
                        self.visit_phis(ir, value, value)?;
                        (open, loops) = (self.needs[value].construct, loops - 1);
                        self.mark_chain(value)?;
                    }
                    _ => self.visit_effect(ir, value, record, if loops != 0 { open } else { Value::NONE }, is_root),
                }
            }
            let needs = &mut self.needs[value];
            needs.construct = open;
            if needs.is_needed && op != Op::Phi {
                self.needs[open].is_needed = true;
                ir.visit_operands(record, |operand| self.needs[operand].is_needed = true);
            }
        }
        ir.globals().try_for_each(|global| self.mark_chain(global))
    }

    /// `looping` is the innermost construct, if that is in a loop or is one.
    #[inline]
    fn visit_effect(
        &mut self,
        ir: &Ir,
        value: Value,
        record: &Record,
        looping: Value,
        is_root: &dyn Fn(Value) -> bool,
    ) {
        match record.op() {
            Op::Jump if ir[record.target()].op() == Op::Exit => self.chain(ir[record.target()].opener(), value),
            // The loop may be waiting. The read itself is needed only if a break, or something else, uses it.
            _ if !ir.has_effect(value) => {
                self.needs[looping].is_needed |= looping.is_some() && ir.is_coherent_read(value) && is_root(value)
            }
            _ if is_root(value) => self.needs[value].is_needed = true,
            Op::Store => self.chain(ir.root(record.base()), value),
            _ => {}
        }
    }

    /// The phis of a `label` depend on the `construct` that chooses among their inputs.
    fn visit_phis(&mut self, ir: &Ir, label: Value, construct: Value) -> Result<()> {
        for phi in ir.phis(label) {
            self.needs[phi].construct = construct;
            if self.needs[phi].is_needed {
                self.needs[construct].is_needed = true;
                for (edge, &input) in ir.operands(phi).iter().enumerate() {
                    // Only what comes from a latch has been passed.
                    if label == construct && edge != 0 { self.mark(input)? } else { self.needs[input].is_needed = true }
                }
            }
        }
        Ok(())
    }

    /// Marks the breaks of a loop, or the stores to a variable, if that is needed.
    #[inline]
    fn mark_chain(&mut self, owner: Value) -> Result<()> {
        let Needs { chained, is_needed, .. } = self.needs[owner];
        if is_needed { self.mark(chained) } else { Ok(()) }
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
