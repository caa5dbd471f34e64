//! Turns a private array whose stores all have constant offsets into values.
//!
//! Its loads at constant offsets become the values that were stored. The stores go too, unless a load at a run-time
//! offset still needs them. Cost: one walk, and a compaction and three more if there is such an array.
//! Out of room: nothing has changed.

use super::edit::add_or_undo;
use super::promotion::{Candidate, Forwarder, assign_scalars};
use crate::arena::{Scratch, Table};
use crate::error::Result;
use crate::ir::{Ir, Op, Rewrites, Space, Value};

/// Gives the number of loads replaced.
pub(super) fn run(ir: &mut Ir, scratch: Scratch) -> Result<u32> {
    if scratch.scope(|scratch| survey(ir, scratch).map(|(_, scalars)| scalars))? == 0 {
        return Ok(0);
    }
    // `Variables` tells from ids which values are visible where.
    ir.compact(scratch)?;
    let (arrays, scalars) = survey(ir, scratch)?;
    let loads = add_or_undo(ir, |ir| Ok(Forwarder::run(ir, scratch, Rewrites::empty(), &arrays, scalars)?.loads))?;
    for &(load, value) in loads.iter() {
        ir.replace(load, value);
    }
    remove_stores(ir, &arrays);
    Ok(loads.len() as u32)
}

/// Also gives how many scalars the promoted arrays have.
fn survey<'s>(ir: &Ir, scratch: Scratch<'s>) -> Result<(Table<'s, Candidate>, u32)> {
    let mut arrays = scratch.table(ir.record_count(), Candidate::default())?;
    for value in ir.body() {
        let (op, base) = (ir[value].op(), ir[value].args[0]);
        if matches!(op, Op::Load | Op::Store | Op::Atomic) && ir[value].access().space() == Space::Private {
            let array = &mut arrays[base];
            array.is_wanted |= array.note_access(ir, value) && op == Op::Load;
        }
    }
    let scalars = assign_scalars(ir, &mut arrays);
    Ok((arrays, scalars))
}

fn remove_stores(ir: &mut Ir, arrays: &Table<Candidate>) {
    let mut value = ir.next(Value::ENTRY);
    while value.is_some() {
        let is_unread = |array: Candidate| array.is_promoted() && !array.has_indexed_load;
        if ir[value].op() == Op::Store && is_unread(arrays[ir[value].args[0]]) {
            ir.remove(value);
        }
        value = ir.next(value);
    }
}
