//! The back end: canonical IR to machine code, for all four generations.
//!
//! `select` turns the IR into a graph of machine operations, `coalesce` joins phis with their inputs, `schedule`
//! forms groups and clauses and chooses channels, `allocate` gives out registers, and `code` links the words.
//! If the registers do not suffice, all of it is done again with the next, more frugal, [`Effort`].

mod allocate;
mod bindings;
mod coalesce;
mod code;
mod graph;
mod gx2_slots;
mod lives;
mod schedule;
mod select;
mod source;

use zerocopy::IntoBytes;

use super::isa::GPR_COUNT;
use super::registers::resources;
use super::{Errata, Program, Target, link};
use crate::arena::{Arena, Scratch};
use crate::error::{Error, ErrorKind, Result};
use crate::ir::{Ir, Space, Value};

/// How far one attempt goes for short code, at the cost of registers.
struct Effort {
    /// With this many values live, nodes that add another wait.
    live_values: u16,
    /// Small regions keep the code near to source order.
    region_nodes: usize,
    region_fetches: usize,
    /// Whether varyings are interpolated where they are read, not once at the start.
    interpolates_late: bool,
    /// How many registers the arrays that are indexed at run time may take; the rest go to scratch memory.
    array_registers: u32,
    /// Whether constant tables may be among those.
    has_tables_in_registers: bool,
    /// If set, values are spilled until no more than this many are live in source order.
    spill_above: Option<u16>,
}

impl Effort {
    /// The attempts for a share of `registers`, in order.
    fn ladder(registers: u16, may_have_tables: bool) -> impl Iterator<Item = Effort> {
        let eager = Effort {
            live_values: (3 * registers).min(128),
            region_nodes: schedule::MAX_REGION,
            region_fetches: 12,
            interpolates_late: false,
            array_registers: u32::from(registers) * 3 / 4,
            has_tables_in_registers: true,
            spill_above: None,
        };
        let region_fetches = usize::from(registers / 8).max(1);
        let careful = Effort {
            live_values: registers.min(32),
            region_nodes: 48,
            region_fetches,
            interpolates_late: true,
            ..eager
        };
        let spilling = [3 * registers, 2 * registers, registers, 0].map(|most| Effort {
            region_nodes: if most > registers { 24 } else { 1 },
            region_fetches: if most > registers { region_fetches.min(4) } else { 1 },
            array_registers: 0,
            has_tables_in_registers: false,
            spill_above: Some(most),
            ..careful
        });
        let without_tables = [&eager, &careful].map(|effort| Effort { has_tables_in_registers: false, ..*effort });
        [eager, careful].into_iter().chain(without_tables.into_iter().filter(move |_| may_have_tables)).chain(spilling)
    }
}

/// Compiles IR that is legal for the family, and leaves the program in `output`.
/// Each binding names the variable that `caller_variable` gives for its own.
pub(crate) fn run<'s>(
    ir: &Ir,
    target: &Target,
    scratch: Scratch,
    output: &Arena<'s>,
    caller_variable: &dyn Fn(Value) -> Value,
) -> Result<Program<'s>> {
    link::check(ir, target)?;
    // The emulators have no scratch memory, so there it comes after every other way.
    if target.chip.has(Errata::EMULATED) && target.has_scratch() {
        match climb_ladder(ir, &Target { forbid_scratch: true, ..*target }, scratch, output, caller_variable) {
            Err(error) if matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::Limit) => {}
            result => return result,
        }
    }
    climb_ladder(ir, target, scratch, output, caller_variable)
}

/// The program of the first effort that fits the registers.
#[inline(never)]
fn climb_ladder<'s>(
    ir: &Ir,
    target: &Target,
    scratch: Scratch,
    output: &Arena<'s>,
    caller_variable: &dyn Fn(Value) -> Value,
) -> Result<Program<'s>> {
    let registers = u16::from(target.register_share(ir.stage()));
    // No schedule saves a shader that holds more values than any share has channels, so none is tried.
    let must_spill = scratch.scope(|scratch| select::pressure::exceeds(ir, 4 * GPR_COUNT as usize, scratch))?;
    let may_have_tables = ir.variables().any(|(_, variable)| variable.space() == Space::Private);
    for effort in
        Effort::ladder(registers, may_have_tables).filter(|effort| !must_spill || effort.spill_above.is_some())
    {
        if let Some(program) =
            scratch.scope(|work| attempt(ir, target, &effort, registers.into(), work, output, caller_variable))?
        {
            return Ok(program);
        }
    }
    Err(Error::limit(registers.into(), "registers, even with values in scratch memory"))
}

fn attempt<'s>(
    ir: &Ir,
    target: &Target,
    effort: &Effort,
    registers: usize,
    work: Scratch,
    output: &Arena<'s>,
    caller_variable: &dyn Fn(Value) -> Value,
) -> Result<Option<Program<'s>>> {
    let (mut graph, mut interface) = select::run(ir, target, effort, work)?;
    if graph.has_phis {
        work.scope(|scratch| coalesce::run(&mut graph, scratch))?;
    }
    let (mut graph, code, mut lives) = schedule::run(graph, target, ir.stage(), effort, work)?;
    let Some(usage) = work.scope(|scratch| allocate::run(&mut graph, &mut lives, registers, scratch))? else {
        return Ok(None);
    };
    bindings::mark_uncached(&mut interface.bindings, ir);
    interface.bindings.iter_mut().for_each(|binding| binding.variable = caller_variable(binding.variable));
    let mut registers = interface.registers;
    registers.resources |= resources::NUM_GPRS.put(usage.registers) | resources::STACK_SIZE.put(code.stack_size);
    registers.clause_temporaries = if usage.has_temporaries { allocate::CLAUSE_TEMPORARIES as u8 } else { 0 };
    Ok(Some(Program {
        code: code.link(&lives, output)?,
        registers,
        bindings: keep(&interface.bindings, output)?,
        inputs: keep(&interface.inputs, output)?,
        outputs: keep(&interface.outputs, output)?,
        driver_values: keep(&interface.driver_values, output)?,
        per_sample_shading: interface.per_sample_shading,
        peak_bytes: output.peak_bytes(),
    }))
}

fn keep<'s, T: Copy + Default + IntoBytes>(items: &[T], output: &Arena<'s>) -> Result<&'s [T]> {
    let kept = output.lasting(items.len(), T::default())?;
    kept.iter_mut().zip(items).for_each(|(to, from)| *to = *from);
    Ok(kept)
}
