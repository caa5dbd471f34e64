//! Removes everything that no effect depends on: values, cycles of phis, selections, loops, and stores to private
//! arrays that are never read. A loop is taken to end.
//!
//! Cost: two walks and a worklist. Out of room: nothing has changed.

use crate::arena::{List, Scratch, Table};
use crate::error::Result;
use crate::ir::{Ir, Op, Space, Traits, Value};

/// What a record keeps alive besides its operands.
#[derive(Clone, Copy, Default)]
struct Needs {
    /// The `Branch` or `Loop` that decides whether it runs or, for a phi, what it gives.
    construct: Value,
    /// A chain through a loop's breaks, or through an array's stores.
    chained: Value,
    is_live: bool,
}

struct Liveness<'s> {
    needs: Table<'s, Needs>,
    pending: List<'s, Value>,
}

/// Gives the number of instructions and constructs removed.
pub(super) fn run(ir: &mut Ir, scratch: Scratch) -> Result<u32> {
    let needs = scratch.table(ir.record_count(), Needs::default())?;
    let mut liveness = Liveness { needs, pending: scratch.list(ir.record_count())? };
    liveness.needs[Value::NONE].is_live = true;
    liveness.find_effects(ir)?;
    liveness.spread(ir)?;
    Ok(sweep(ir, &liveness.needs))
}

impl Liveness<'_> {
    #[cfg_attr(not(small), inline(always))]
    fn mark(&mut self, value: Value) -> Result<()> {
        if core::mem::replace(&mut self.needs[value].is_live, true) { Ok(()) } else { self.pending.push(value) }
    }

    fn chain(&mut self, owner: Value, member: Value) {
        self.needs[member].chained = core::mem::replace(&mut self.needs[owner].chained, member);
    }

    fn find_effects(&mut self, ir: &Ir) -> Result<()> {
        let (mut open, mut phis_of) = (Value::NONE, Value::NONE);
        for value in ir.body() {
            let (record, [first, ..]) = (&ir[value], ir[value].args);
            self.needs[value].construct = open;
            match record.op() {
                Op::Branch | Op::Loop => (open, phis_of) = (value, value),
                Op::Merge | Op::Exit => (open, phis_of) = (self.needs[first].construct, first),
                Op::Phi => self.needs[value].construct = phis_of,
                Op::Jump if ir[first].op() == Op::Exit => self.chain(ir[first].args[0], value),
                Op::Store if is_private_array(ir, first) && !record.access().is_volatile() => self.chain(first, value),
                _ if record.has_effect() => self.mark(value)?,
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

fn is_private_array(ir: &Ir, value: Value) -> bool {
    ir[value].op() == Op::Variable && ir.variable(value).space() == Space::Private
}

fn sweep(ir: &mut Ir, needs: &Table<Needs>) -> u32 {
    let (mut value, mut removed) = (ir.next(Value::NONE), 0);
    while value.is_some() {
        let (op, mut last) = (ir[value].op(), value);
        if !needs[value].is_live {
            match op {
                Op::Branch => last = ir[value].args[3],
                Op::Loop => (value, last) = (ir.prev(value), ir[value].args[0]),
                _ => {}
            }
            let is_declaration = op.is(Traits::GLOBAL) && !op.is(Traits::PURE) && !is_private_array(ir, value);
            if last != value || !(is_declaration || op.is(Traits::LABEL | Traits::TERMINATOR)) {
                ir.unlink_range(value, last);
                removed += u32::from(!op.is(Traits::GLOBAL));
            }
        }
        value = ir.next(last);
    }
    removed
}
