//! Turns a private array whose stores all have constant offsets into values.
//!
//! Its loads at constant offsets become the values that were stored. The stores go too, unless a load at a run-time
//! offset still needs them.
//!
//! Needs: folded offsets. Gives: no such array has a load at a constant offset.
//! Cost: one walk, and a compaction and three more if there is such an array. Out of room: nothing has changed.

use super::edit::add_or_undo;
use super::promotion::{Candidate, Forwarder, Scalars, assign_scalars};
use super::{Changed, Context, Step};
use crate::Passes;
use crate::analysis::Census;
use crate::arena::{Scratch, Table};
use crate::error::Result;
use crate::ir::{Ir, Op, Rewrites, Space, Value};

pub(crate) const STEP: Step = Step::new(Passes::PROMOTE_ARRAYS, run).working_on(Census::PRIVATE_STORES);

fn run(cx: &mut Context, scratch: Scratch) -> Result<Changed> {
    let ir = &mut *cx.ir;
    let Scalars { count, is_full } = scratch.scope(|scratch| survey(ir, scratch).map(|(_, scalars)| scalars))?;
    if is_full {
        cx.report.note_cut_short(Passes::PROMOTE_ARRAYS);
    }
    if count == 0 {
        return Ok(Changed::No);
    }
    ir.compact(scratch)?;
    let (arrays, _) = survey(ir, scratch)?;
    let loads = add_or_undo(ir, |ir| Ok(Forwarder::run(ir, scratch, Rewrites::empty(), &arrays, count)?.loads))?;
    for &(load, value) in loads.iter() {
        ir.replace(load, value);
    }
    remove_stores(ir, &arrays);
    cx.report.add(Passes::PROMOTE_ARRAYS, loads.len() as u32);
    Ok(Changed::Anything)
}

fn survey<'s>(ir: &Ir, scratch: Scratch<'s>) -> Result<(Table<'s, Candidate>, Scalars)> {
    let mut arrays = scratch.table(ir.record_count(), Candidate::default())?;
    for value in ir.body() {
        let op = ir[value].op();
        if matches!(op, Op::Load | Op::Store | Op::Atomic) && ir[value].access().space() == Space::Private {
            let array = &mut arrays[ir[value].base()];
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
        if ir[value].op() == Op::Store && is_unread(arrays[ir[value].base()]) {
            ir.remove(value);
        }
        value = ir.next(value);
    }
}
