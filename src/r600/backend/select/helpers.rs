//! Finds the loops that helper pixels must skip, in a fragment shader that writes memory.
//!
//! A helper's stores and atomics are dropped, and what its atomics return is undefined. A loop that waits for either
//! may never end for it, and that hangs the chip. But a helper that skips a loop is useless for later derivatives. So
//! helpers skip a loop only if no derivative can follow, or if its end is undefined for them anyway.
//! A pixel that is demoted inside such a loop becomes a helper there, and leaves at the start of the next round.

use crate::arena::{Scratch, Table};
use crate::error::Result;
use crate::ir::{Ir, Op, Space, Traits, Value};

/// Each sweep follows undefined values once more round the loops. After this many, helpers skip every loop.
const MOST_SWEEPS: usize = 16;

/// Calls `skip` with the header of each such loop, and whether a pixel may be demoted inside it.
#[cold]
pub(super) fn for_each_skipped_loop(ir: &Ir, scratch: Scratch, mut skip: impl FnMut(Value, bool)) -> Result<()> {
    if !ir.body().any(|value| ir[value].op() == Op::Loop) {
        return Ok(());
    }
    let (mut is_undefined, mut may_spread) = (scratch.table(ir.record_count(), false)?, true);
    for _ in 0..MOST_SWEEPS {
        may_spread = may_spread && scratch.scope(|scratch| spread(ir, &mut is_undefined, scratch))?;
    }
    let is_derivative = |&value: &Value| ir[value].op().is(Traits::CONVERGENT) && ir[value].op() != Op::Barrier;
    let (mut derivatives_left, mut needs_helpers) = (ir.body().filter(is_derivative).count(), true);
    let mut last_demotion = Value::NONE;
    // For each open loop: its header if helpers skip it, and the last demotion before it.
    let mut open = scratch.list::<(Value, Value)>(4)?;
    for value in ir.body() {
        derivatives_left -= usize::from(is_derivative(&value));
        match ir[value].op() {
            Op::Loop => {
                // Inside a loop, an earlier derivative is reached again.
                needs_helpers &= !open.is_empty() || derivatives_left != 0;
                let is_skipped = !needs_helpers || may_spread || is_undefined[value];
                open.push((if is_skipped { value } else { Value::NONE }, last_demotion))?;
            }
            Op::Demote => last_demotion = value,
            Op::Exit => {
                let (header, earlier_demotion) = open.pop_top();
                if header.is_some() {
                    skip(header, last_demotion != earlier_demotion);
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// Marks what an atomic's result decides: values, private arrays, selections and loops. Says whether any is new.
fn spread(ir: &Ir, is_undefined: &mut Table<bool>, scratch: Scratch) -> Result<bool> {
    let (mut constructs, mut label, mut has_spread) = (scratch.list::<Value>(4)?, Value::ENTRY, false);
    for value in ir.body() {
        let (op, [first, ..]) = (ir[value].op(), ir[value].args);
        let construct = constructs.last().copied().unwrap_or_default();
        // What the record decides, and what decides that besides its operands.
        let (decided, control) = match op {
            Op::Branch | Op::Loop => constructs.push(value).map(|()| (value, construct))?,
            Op::Merge | Op::Exit => (value, constructs.pop().unwrap_or_default()),
            Op::Phi => (value, label),
            Op::Jump if ir[first].op() == Op::Exit => (ir[first].args[0], construct),
            Op::Store if ir[value].access().space() == Space::Private => (first, construct),
            _ => (value, Value::NONE),
        };
        if op.is(Traits::LABEL) {
            label = value;
        }
        let is_open = matches!(op, Op::Atomic | Op::ImageAtomic)
            || is_undefined[control]
            || ir.operands(value).iter().any(|&operand| is_undefined[operand]);
        has_spread |= is_open && !core::mem::replace(&mut is_undefined[decided], true);
    }
    Ok(has_spread)
}
