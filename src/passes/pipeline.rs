//! The order of the general passes. A target runs [`prepare`], what it needs first, [`optimize`], and what it needs last.

use super::simplify::Refold;
use super::{
    Context, canonicalize_loops, clean_flow, dead_code, hoist_invariants, if_convert, promote_arrays, reassociate,
    specialize, strict, unroll, version_loops,
};
use crate::analysis::Census;
use crate::error::Result;
use crate::ir::Level;
use crate::subset;

/// Unrolling a loop can make the trips of the loops inside it known, so it is tried this often.
const UNROLL_ROUNDS: usize = 3;

/// Makes any verified IR canonical and folded.
pub(crate) fn prepare(cx: &mut Context) -> Result<()> {
    let is_folded = cx.ir.facts.folded_under.take() == Some(cx.options.rewrites());
    cx.require(&strict::STEP)?;
    if subset::HAS_IR_INPUT {
        cx.require(&canonicalize_loops::STEP)?;
    } else if cx.ir.level() != Level::Canonical {
        return Err(subset::NO_IR_INPUT);
    }
    if subset::HAS_IR_INPUT && cx.ir.facts.has_spec_constants {
        cx.require(&specialize::STEP)?;
    }
    if cx.ir.has_lowered_calls() {
        Ok(())
    } else if !is_folded {
        cx.simplify(Refold::All)
    } else if cx.has_any(Census::LOOPS) {
        cx.simplify(Refold::Loops)
    } else {
        Ok(())
    }
}

/// It leaves dead values.
pub(crate) fn optimize(cx: &mut Context) -> Result<()> {
    if cx.ir.has_lowered_calls() {
        return Ok(());
    }
    cx.require(&reassociate::position::STEP)?;
    straighten(cx)?;
    if cx.run(&version_loops::STEP)? {
        straighten(cx)?;
    }
    for _ in 0..UNROLL_ROUNDS {
        if !cx.run(&unroll::STEP)? {
            break;
        }
        straighten(cx)?;
    }
    if cx.run(&reassociate::STEP)? {
        cx.run(&hoist_invariants::STEP)?;
    }
    Ok(())
}

/// Makes values of arrays and straight code of ifs, and takes what it can out of loops.
fn straighten(cx: &mut Context) -> Result<()> {
    cx.run(&promote_arrays::STEP)?;
    if cx.has_any(Census::IFS | Census::LOOPS | Census::PRIVATE_STORES) {
        cx.run(&dead_code::STEP)?;
    }
    cx.run(&clean_flow::STEP)?;
    cx.run(&if_convert::STEP)?;
    cx.run(&hoist_invariants::STEP).map(drop)
}
