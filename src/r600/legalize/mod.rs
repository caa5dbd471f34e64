//! Gives IR from any source what the back end needs of it. Each need has one implementation:
//!
//! | The back end needs | Because | Step |
//! | --- | --- | --- |
//! | canonical form | it walks the structure with a stack | `canonicalize_loops` |
//! | [outputs at the top level](crate::ir::Facts::has_top_level_outputs) | it exports them once, at the end | `promote_outputs`, then [`shadow_outputs`] and `promote_arrays` for what that declines |
//! | the outputs of a geometry shader stored just before each emit | it writes a whole vertex there | `promote_emitted`, or else the same two |
//! | URB messages in place of outputs that go to a ring or LDS | it writes a slot at a time | [`to_memory`] |
//! | no specialisation constants | it has no operand for them | `specialize` |
//! | no subgroups | a lane cannot read another | [`lone_lanes`] |
//! | no dead phis in loops | it gives each a register | `dead_code` |
//! | discarded lanes out of loops | they run on | [`stop_discarded`] |
//! | one buffer, image or counter for each write of a wave | an index register holds one number | [`branch_on_elements`] |
//! | no numbers but dwords, and the chip's doubles | a channel has 32 bits | `wide` |
//!
//! What the chip cannot do at all, such as a ray query, selection refuses where it meets a live value.

mod branch_on_elements;
mod choose_elements;
mod emits;
mod hold_levels;
mod lone_lanes;
mod place_outputs;
mod shadow_outputs;
mod stop_discarded;
mod to_memory;
#[cfg(feature = "wide")]
mod wide;
mod write_outputs;

pub(super) use place_outputs::{UNNUMBERED_OUTPUT, stream_number};

use crate::Passes;
use crate::analysis::Census;
use crate::arena::Scratch;
use crate::error::{Error, Result};
use crate::ir::{Ir, Level, Stage};
use crate::passes::{Context, dead_code, promote_arrays, promote_emitted, promote_outputs};
use crate::r600::layout::OutputLayout;
use crate::r600::{Chip, Target, stages};

pub(super) const LOWERED_FOR_INTEL: Error =
    Error::unsupported("IR that was lowered for the Intel profile, on the R600 family,");

/// The steps that give the optimiser more to work on. They follow `pipeline::prepare`.
pub(crate) fn before_optimizing(cx: &mut Context) -> Result<()> {
    if cx.ir.facts.has_subgroups {
        cx.require(&lone_lanes::STEP)?;
    }
    if stages::HAS_STAGES && cx.ir.stage() == Stage::Geometry && cx.require(&promote_emitted::STEP)? {
        return Ok(());
    }
    cx.require(&promote_outputs::STEP)?;
    if cx.require(&shadow_outputs::STEP)? {
        cx.require(&promote_arrays::STEP)?;
    }
    Ok(())
}

/// Leaves each access to an input or an output as at most four dwords of one location. It follows [`before_optimizing`].
#[cfg_attr(not(feature = "wide"), expect(unused_variables))]
#[inline]
pub(crate) fn split_interface(cx: &mut Context, target: &Target) -> Result<()> {
    #[cfg(feature = "wide")]
    if cx.ir.facts.has_wide_or_narrow {
        // A stage that the chip lacks is the better reason to refuse.
        stages::choose(cx.ir, target)?;
        wide::split_interface(cx, target.chip)?;
    }
    Ok(())
}

/// Follows the optimiser. It gives where the outputs are, if that is memory.
#[inline]
pub(crate) fn outputs_to_memory<'s>(
    cx: &mut Context,
    target: &Target,
    scratch: Scratch<'s>,
) -> Result<Option<OutputLayout<'s>>> {
    if !stages::writes_outputs_to_memory(cx.ir, target) {
        return Ok(None);
    }
    stages::choose(cx.ir, target)?;
    to_memory::run(cx, target, scratch).map(Some)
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
    // No step may follow this one.
    #[cfg(feature = "wide")]
    if cx.ir.facts.has_wide_or_narrow {
        wide::lower(cx, chip)?;
    }
    Ok(())
}

/// Whether the back end can take `ir` as it is.
pub(super) fn is_legal(ir: &Ir) -> bool {
    let is_lowered = ir.facts.has_top_level_outputs && !ir.facts.has_spec_constants && !ir.facts.has_subgroups;
    let may_branch = cfg!(feature = "counters") && ir.facts.has_storage_elements;
    let is_lowered = is_lowered && !(cfg!(feature = "wide") && ir.facts.has_wide_or_narrow);
    ir.level() == Level::Canonical && is_lowered && !may_branch && !stop_discarded::may_loop_after_a_discard(ir)
}
