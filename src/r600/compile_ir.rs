//! The back end as a step of its own, for IR from anywhere.

use super::layout::OutputLayout;
use super::{Program, Target, backend, legalize, stages};
use crate::arena::{Arena, Scratch};
use crate::error::{Buffer, Result};
use crate::ir::{Ir, Space, Value};
use crate::passes::{Context, pipeline};
use crate::{Options, Passes, Profile};

/// Compiles IR without optimising it. The work is done in `arena`, which may be the one that holds the IR, and the
/// program is left in its memory.
///
/// Unless the IR has just been optimised under [`Profile::R600`], has no loop after a discard and writes no ring or LDS, a copy of it first
/// goes through the passes that the back end needs, which takes more memory.
pub fn compile_ir<'s>(ir: &Ir, target: &Target, arena: &Arena<'s>) -> Result<Program<'s>> {
    ir.inspect(arena.scratch(), |scratch| {
        if legalize::is_legal(ir) && !stages::writes_outputs_to_memory(ir, target) {
            return run_back_end(ir, target, None, &|variable| variable, scratch, arena);
        }
        // The copy is in scratch, so it cannot grow in place.
        let mut room = 2 * ir.bytes().len();
        loop {
            match scratch.scope(|scratch| compile_copy(ir, room, target, scratch, arena))? {
                Some(program) => return Ok(program),
                None => room = room.saturating_mul(2),
            }
        }
    })
}

/// Gives `None` if the copy outgrows its `room`.
fn compile_copy<'s>(
    ir: &Ir,
    room: usize,
    target: &Target,
    scratch: Scratch,
    output: &Arena<'s>,
) -> Result<Option<Program<'s>>> {
    let mut memory = scratch.list(room)?;
    memory.extend_from_slice(ir.bytes())?;
    memory.resize(room, 0)?;
    // A role that tells its shortage from the caller's.
    let role = if output.role() == Buffer::Ir { Buffer::Arena } else { Buffer::Ir };
    let arena = Arena::new(&mut memory, role);
    let mut copy = Ir::open(&arena, ir.bytes().len(), scratch)?;
    let layout = match legalize_only(&mut copy, target, scratch) {
        Err(error) if error.room().is_some_and(|(buffer, _)| buffer == role) => return Ok(None),
        legalized => copy.faults().check().and(legalized)?,
    };
    let original = |variable| {
        let found = interface(&copy).zip(interface(ir)).find(|&(in_copy, _)| in_copy == variable);
        found.map_or(Value::NONE, |(_, original)| original)
    };
    copy.inspect(scratch, |scratch| run_back_end(&copy, target, layout.as_ref(), &original, scratch, output)).map(Some)
}

fn run_back_end<'s>(
    ir: &Ir,
    target: &Target,
    output_layout: Option<&OutputLayout>,
    caller_variable: &dyn Fn(Value) -> Value,
    scratch: Scratch,
    output: &Arena<'s>,
) -> Result<Program<'s>> {
    backend::run(
        &backend::Job { ir, target, caller_variable, inspection: Default::default(), output_layout, geometry: None },
        scratch,
        output,
    )
}

fn legalize_only<'s>(ir: &mut Ir, target: &Target, scratch: Scratch<'s>) -> Result<Option<OutputLayout<'s>>> {
    // Where outputs go to memory, no optimiser has seen what legalising adds.
    let tidying = Passes::FOLD | Passes::NUMBER_VALUES | Passes::DEAD_CODE | Passes::MERGE_URB_WRITES;
    let passes = if stages::writes_outputs_to_memory(ir, target) { tidying } else { Passes::empty() };
    let options = Options { profile: Profile::R600, passes, ..Options::default() };
    let cx = &mut Context::new(ir, scratch, &options);
    pipeline::prepare(cx)?;
    legalize::before_optimizing(cx)?;
    legalize::split_interface(cx, target)?;
    let layout = legalize::outputs_to_memory(cx, target, scratch)?;
    legalize::before_selecting(cx, target.chip).map(|()| layout)
}

/// The variables that legalising neither adds nor removes.
fn interface(ir: &Ir) -> impl Iterator<Item = Value> {
    ir.variables().filter(|(_, variable)| variable.space() != Space::Private).map(|(value, _)| value)
}
