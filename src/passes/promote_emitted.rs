//! Keeps the outputs of a geometry shader in values, and stores them just before each emit of their stream. They
//! therefore keep their values from one vertex to the next.
//!
//! Needs: folded offsets. Gives: that for every output, with no load of one; or, if any is accessed at a run-time offset,
//! the shader as it was. Cost: two walks, and at each emit a store of each output. Out of room: nothing has changed.

use super::edit::add_or_undo;
use super::promote_outputs::{Survey, store_written};
use super::promotion::{Forwarder, Scalars, assign_scalars};
use super::{Changed, Context, Step};
use crate::Passes;
use crate::arena::Scratch;
use crate::error::Result;
use crate::ir::{Op, Rewrites, Value};

pub(crate) const STEP: Step = Step::new(Passes::empty(), run);

fn run(cx: &mut Context, scratch: Scratch) -> Result<Changed> {
    let (ir, rewrites) = (&mut *cx.ir, cx.options.rewrites());
    let mut survey = Survey::with_ordered_ids(ir, true, scratch)?;
    let Scalars { count, is_full } = assign_scalars(ir, &mut survey.outputs);
    if survey.declines_any || is_full {
        return Ok(Changed::No);
    }
    // In a loop, a store may come after the emit that it is for.
    let mut is_stored = scratch.table(count as usize, false)?;
    for store in survey.stores.iter().map(|&store| ir[store].memory()) {
        let first = usize::from(survey.outputs[store.base].first) + ir.constant(store.offset).unwrap_or(0) as usize / 4;
        (first..first + ir[store.data].ty().lanes()).for_each(|scalar| is_stored[scalar] = true);
    }
    let (mut promoted, outputs) = (scratch.list::<Value>(4)?, &survey.outputs);
    ir.variables()
        .filter(|&(value, _)| outputs[value].is_promoted())
        .try_for_each(|(value, _)| promoted.push(value))?;
    let loads = add_or_undo(ir, |ir| {
        let mut forwarder = Forwarder::new(ir, scratch, rewrites - Rewrites::NUMBER, outputs, count)?;
        forwarder.walk(&mut |forwarder, emit| {
            if forwarder.builder.ir[emit].op() == Op::EmitVertex {
                forwarder.builder.cursor = emit;
                for &output in promoted.iter() {
                    if u16::from(forwarder.builder.ir.variable(output).stream) == forwarder.builder.ir[emit].immediate()
                    {
                        store_written(forwarder, output, outputs[output], &|_, scalar| is_stored[scalar]);
                    }
                }
            }
        })?;
        Ok(forwarder.loads)
    })?;
    loads.iter().for_each(|&(load, value)| ir.replace(load, value));
    survey.stores.iter().for_each(|&store| ir.remove(store));
    Ok(if loads.is_empty() { Changed::Yes } else { Changed::Values(&[]) })
}
