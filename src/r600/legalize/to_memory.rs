//! The steps for a stage that passes its outputs on through a ring or LDS: ES, LS, HS and GS.

use super::emits::{Counters, drop_idle_cuts};
use super::{hold_levels, place_outputs, write_outputs};
use crate::analysis::Census;
use crate::arena::Scratch;
use crate::error::Result;
use crate::ir::{Access, Builder, Ir, MemoryFlags, Rewrites, Space, Stage, Value, Variable};
use crate::passes::memory::merge_urb_writes;
use crate::passes::{Context, dead_code, promote_arrays};
use crate::r600::layout::{Cell, OutputLayout};
use crate::r600::{Errata, Target};

/// It follows the optimiser, which makes constants of most offsets.
#[cold]
pub(super) fn run<'s>(cx: &mut Context, target: &Target, scratch: Scratch<'s>) -> Result<OutputLayout<'s>> {
    let stage = cx.ir.stage();
    let levels =
        if stage == Stage::TessellationControl { scratch.scope(|work| hold_levels::run(cx.ir, work))? } else { None };
    let layout = place_outputs::run(cx.ir, target, levels.is_some(), scratch)?;
    let mut shares_a_slot = false;
    let is_counted_at_run_time = scratch.scope(|work| {
        let mut counters = if stage == Stage::Geometry { Some(Counters::new(cx.ir, &layout, work)?) } else { None };
        shares_a_slot = write_outputs::run(cx.ir, &layout, counters.as_mut(), work)?;
        levels.map_or(Ok(()), |levels| store_levels(cx.ir, &levels, work))?;
        counters.map_or(Ok(false), |counters| counters.guard(cx.ir, work).map(|()| counters.array.is_some()))
    })?;
    // Only a control shader reads back what it has written.
    if shares_a_slot || stage == Stage::TessellationControl {
        cx.run(&merge_urb_writes::STEP)?;
    }
    if is_counted_at_run_time {
        cx.forget_census();
        cx.require(&promote_arrays::STEP)?;
    }
    if stage == Stage::Geometry && target.chip.has(Errata::EMULATED) && !target.key.keeps_idle_cuts {
        drop_idle_cuts(cx.ir);
    }
    // Selection skips dead values, but not an if or a loop that only fed a dropped store.
    let may_have_dropped =
        target.reader.is_some() || target.fragment_inputs.is_some() || !target.output_numbers.is_empty();
    if may_have_dropped && cx.has_any(Census::IFS | Census::LOOPS) {
        cx.run(&dead_code::STEP)?;
    }
    Ok(layout)
}

/// These are the only stores at constant offsets that are left, and the stage takes the levels from them.
fn store_levels(ir: &mut Ir, levels: &hold_levels::Levels, scratch: Scratch) -> Result<()> {
    let mut builder = Builder::new(ir, scratch, Rewrites::empty(), 0)?;
    builder.cursor = builder.ir.prev(Value::NONE);
    for (level, &value) in levels.iter().enumerate().filter(|(_, value)| value.is_some()) {
        let cell = Cell::of_level(level);
        let has_it = |variable: &Variable| {
            let first = Cell::first_of(variable, Stage::TessellationControl);
            variable.space() == Space::Output
                && first == Ok(Some(Cell::new(cell.row(), 0)))
                && 4 * cell.channel().number() < variable.bytes.get()
        };
        let Some((variable, _)) = builder.ir.variables().find(|(_, variable)| has_it(variable)) else { continue };
        let (offset, value) = (builder.i32(4 * cell.channel().number()), builder.ir.resolve(value));
        builder.store(variable, offset, value, Access::new(Space::Output, 4, MemoryFlags::empty()));
    }
    builder.status()
}
