//! Gives IR from any source what the back end needs of it. Each need has one implementation:
//!
//! | The back end needs | Because | Step |
//! | --- | --- | --- |
//! | canonical form | it walks the structure with a stack | `canonicalize_loops` |
//! | [outputs at the top level](crate::ir::Facts::has_top_level_outputs) | it exports them once, at the end | `promote_outputs`, then [`shadow_outputs`] and `promote_arrays` for what that declines |
//! | no specialisation constants | it has no operand for them | `specialize` |
//! | no subgroups | a lane cannot read another | [`lone_lanes`] |
//! | no dead phis in loops | it gives each a register | `dead_code` |
//! | discarded lanes out of loops | they run on | [`stop_discarded`] |
//! | one buffer, image or counter for each write of a wave | an index register holds one number | [`branch_on_elements`] |
//!
//! What the chip cannot do at all, such as 64-bit arithmetic, selection refuses where it meets a live value.

mod branch_on_elements;
mod choose_elements;
mod lone_lanes;
mod shadow_outputs;
mod stop_discarded;

use crate::Passes;
use crate::analysis::Census;
use crate::error::Result;
use crate::ir::{Ir, Level};
use crate::passes::{Context, dead_code, promote_arrays, promote_outputs};
use crate::r600::Chip;

/// The steps that give the optimiser more to work on. They follow `pipeline::prepare`.
pub(crate) fn before_optimizing(cx: &mut Context) -> Result<()> {
    if cx.ir.facts.has_subgroups {
        cx.require(&lone_lanes::STEP)?;
    }
    cx.require(&promote_outputs::STEP)?;
    if cx.require(&shadow_outputs::STEP)? {
        cx.require(&promote_arrays::STEP)?;
    }
    Ok(())
}

/// The steps that come last, on the way into the back end: a loop that they have changed can no longer be unrolled.
pub(crate) fn before_selecting(cx: &mut Context, chip: Chip) -> Result<()> {
    if cx.has_any(Census::LOOPS) {
        if !cx.options.passes.contains(Passes::DEAD_CODE) {
            cx.require(&dead_code::STEP)?;
        }
        cx.require(&stop_discarded::STEP)?;
    }
    if cfg!(feature = "counters") && cx.ir.facts.has_storage_elements {
        cx.require(branch_on_elements::step(chip.generation()))?;
    }
    Ok(())
}

/// Whether the back end can take `ir` as it is.
pub(super) fn is_legal(ir: &Ir) -> bool {
    let is_lowered = ir.facts.has_top_level_outputs && !ir.facts.has_spec_constants && !ir.facts.has_subgroups;
    let may_branch = cfg!(feature = "counters") && ir.facts.has_storage_elements;
    ir.level() == Level::Canonical && is_lowered && !may_branch && !stop_discarded::may_loop_after_a_discard(ir)
}
