//! The back end as a step of its own, for IR from anywhere.

use super::{Program, Target, backend, legalize};
use crate::arena::{Arena, Scratch};
use crate::error::{Buffer, Result};
use crate::ir::{Ir, Space, Value};
use crate::passes::{Context, pipeline};
use crate::{Options, Passes, Profile};

/// Compiles IR without optimising it. The work is done in `arena`, which may be the one that holds the IR, and the
/// program is left in its memory.
///
/// Unless the IR has just been optimised under [`Profile::R600`], and has no loop after a discard, a copy of it first
/// goes through the passes that the back end needs, which takes more memory.
pub fn compile_ir<'s>(ir: &Ir, target: &Target, arena: &Arena<'s>) -> Result<Program<'s>> {
    ir.inspect(arena.scratch(), |scratch| {
        if legalize::is_legal(ir) {
            return run_back_end(ir, target, &|variable| variable, scratch, arena);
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
    match copy.edit(scratch, |ir, scratch| legalize_only(ir, target, scratch)) {
        Err(error) if error.room().is_some_and(|(buffer, _)| buffer == role) => return Ok(None),
        legalized => legalized?,
    }
    let original = |variable| {
        let found = interface(&copy).zip(interface(ir)).find(|&(in_copy, _)| in_copy == variable);
        found.map_or(Value::NONE, |(_, original)| original)
    };
    copy.inspect(scratch, |scratch| run_back_end(&copy, target, &original, scratch, output)).map(Some)
}

fn run_back_end<'s>(
    ir: &Ir,
    target: &Target,
    caller_variable: &dyn Fn(Value) -> Value,
    scratch: Scratch,
    output: &Arena<'s>,
) -> Result<Program<'s>> {
    backend::run(&backend::Job { ir, target, caller_variable, inspection: Default::default() }, scratch, output)
}

fn legalize_only(ir: &mut Ir, target: &Target, scratch: Scratch) -> Result<()> {
    let options = Options { profile: Profile::R600, passes: Passes::empty(), ..Options::default() };
    let cx = &mut Context::new(ir, scratch, &options);
    pipeline::prepare(cx)?;
    legalize::before_optimizing(cx)?;
    legalize::before_selecting(cx, target.chip)
}

/// The variables that legalising neither adds nor removes.
fn interface(ir: &Ir) -> impl Iterator<Item = Value> {
    ir.variables().filter(|(_, variable)| variable.space() != Space::Private).map(|(value, _)| value)
}
