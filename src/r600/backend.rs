//! The back end: legal IR to machine code, for all four generations. [`attempt`] lists its phases.
//!
//! If the registers do not suffice, all of them are run again with the next, more frugal, [`Effort`].

use zerocopy::IntoBytes;

use super::allocate::{self, Allocation, coalesce};
use super::isa::GPR_COUNT;
use super::registers::resources;
use super::schedule::{self, Limits, MAX_REGION};
use super::select::{self, Policy};
use super::stages::{self, HardwareStage};
use super::{Errata, Inspection, Program, Registers, Target, Uniforms, link};
use crate::arena::{Arena, Scratch};
use crate::bounded::copy_items;
use crate::error::{Error, ErrorKind, Result};
use crate::ir::{Ir, Space, Value};

/// What is to be compiled, and for whom.
#[derive(Clone, Copy)]
pub(crate) struct Job<'j> {
    pub ir: &'j Ir<'j>,
    pub target: &'j Target<'j>,
    /// Each binding names the variable that this gives for its own.
    pub caller_variable: &'j dyn Fn(Value) -> Value,
    pub inspection: Inspection<'j>,
}

/// How far one attempt goes for short code, at the cost of registers.
#[derive(Clone, Copy)]
pub(super) struct Effort {
    pub policy: Policy,
    pub limits: Limits,
}

/// The attempts, in order.
#[derive(Clone, Copy)]
pub(super) enum Rung {
    Eager,
    /// Small regions, few fetches in a clause, and varyings interpolated where they are read.
    Careful,
    /// The same two with constant tables out of the registers.
    EagerWithoutTables,
    CarefulWithoutTables,
    /// Careful, with no more live values than this many for each register of the budget, and no arrays in registers.
    Spilling(u8),
}

const LADDER: [Rung; 8] = {
    use Rung::*;
    [Eager, Careful, EagerWithoutTables, CarefulWithoutTables, Spilling(3), Spilling(2), Spilling(1), Spilling(0)]
};

impl Effort {
    /// What a rung means for a `budget` of registers.
    pub(super) fn at(rung: Rung, budget: u16) -> Effort {
        // A fetch may hold a register for its address and one for its result. These may have a quarter of the budget.
        let few_fetches = usize::from(budget / 8).max(1);
        let careful = Limits { live_values: budget.min(32), region_nodes: 48, region_fetches: few_fetches };
        let (limits, spill_above) = match rung {
            // Three of each register's four channels may fill before the schedule holds back.
            Rung::Eager | Rung::EagerWithoutTables => {
                (Limits { live_values: (3 * budget).min(128), region_nodes: MAX_REGION, region_fetches: 12 }, None)
            }
            Rung::Careful | Rung::CarefulWithoutTables => (careful, None),
            Rung::Spilling(each) => {
                // The last two keep to source order.
                let (region_nodes, region_fetches) = if each > 1 { (24, few_fetches.min(4)) } else { (1, 1) };
                (Limits { region_nodes, region_fetches, ..careful }, Some(u16::from(each) * budget))
            }
        };
        let policy = Policy {
            register_budget: budget.into(),
            interpolates_late: !matches!(rung, Rung::Eager | Rung::EagerWithoutTables),
            array_registers: if spill_above.is_some() { 0 } else { u32::from(budget) * 3 / 4 },
            has_tables_in_registers: matches!(rung, Rung::Eager | Rung::Careful),
            spill_above,
        };
        Effort { policy, limits }
    }
}

/// Compiles IR that is legal for the family, and leaves the program in `output`.
pub(crate) fn run<'s>(job: &Job, scratch: Scratch, output: &Arena<'s>) -> Result<Program<'s>> {
    link::check(job.ir, job.target)?;
    job.inspection.ir(job.ir, scratch)?;
    let stage = stages::choose(job.ir, job.target)?;
    // The emulators have no scratch memory, so there it comes after every other way.
    if job.target.chip.has(Errata::EMULATED) && job.target.has_scratch() {
        let target = &Target { forbid_scratch: true, ..*job.target };
        match climb_ladder(&Job { target, ..*job }, stage, scratch, output) {
            Err(error) if matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::Limit) => {}
            result => return result,
        }
    }
    climb_ladder(job, stage, scratch, output)
}

/// The program of the first effort that fits the registers.
#[inline(never)]
fn climb_ladder<'s>(job: &Job, stage: &HardwareStage, scratch: Scratch, output: &Arena<'s>) -> Result<Program<'s>> {
    let budget = u16::from(job.target.register_budget(stage.gx2_register_budget));
    // No schedule saves a shader that holds more values than any budget has channels, so none is tried.
    let must_spill = scratch.scope(|scratch| select::pressure::exceeds(job.ir, 4 * GPR_COUNT as usize, scratch))?;
    let may_have_tables = || job.ir.variables().any(|(_, variable)| variable.space() == Space::Private);
    for &rung in &LADDER {
        let can_help = match rung {
            Rung::Eager | Rung::Careful => !must_spill,
            Rung::EagerWithoutTables | Rung::CarefulWithoutTables => !must_spill && may_have_tables(),
            Rung::Spilling(_) => true,
        };
        if can_help
            && let Some(program) = scratch.scope(|work| attempt(job, stage, &Effort::at(rung, budget), work, output))?
        {
            return Ok(program);
        }
    }
    Err(Error::limit(budget.into(), "registers, even with values in scratch memory"))
}

/// Gives `None` if the registers do not suffice.
fn attempt<'s>(
    job: &Job,
    stage: &HardwareStage,
    effort: &Effort,
    work: Scratch,
    output: &Arena<'s>,
) -> Result<Option<Program<'s>>> {
    let (Job { ir, target, inspection, .. }, budget) = (*job, effort.policy.register_budget as usize);
    let (mut selected, interface) = (stage.select)(select::Job { ir, target, policy: &effort.policy }, work)?;
    let graph = &mut selected.graph;
    inspection.selected(graph, work)?;
    if !graph.hints.is_empty() {
        work.scope(|scratch| coalesce::run(graph, scratch))?;
    }
    inspection.coalesced(graph);
    let (mut code, mut ranges) = schedule::run(graph, target, effort.limits, work)?;
    inspection.scheduled(&code, &Allocation { graph, ranges: &ranges }, work)?;
    let Some(usage) = work.scope(|scratch| allocate::run(graph, &mut ranges, budget, scratch))? else {
        return Ok(None);
    };
    let allocation = Allocation { graph, ranges: &ranges };
    let placement = allocation.placement(work)?;
    code.join_exports(graph, &placement);
    let words = output.lasting(code.layout().pairs, [0u32; 2])?;
    code.assemble(graph, &placement, words);

    selected.bindings.iter_mut().for_each(|binding| binding.variable = (job.caller_variable)(binding.variable));
    let mut registers = Registers::new(target.chip, interface.registers);
    registers.resources |= resources::NUM_GPRS.put(usage.registers) | resources::STACK_SIZE.put(code.stack_size());
    registers.clause_temporaries = if usage.has_temporaries { allocate::CLAUSE_TEMPORARIES as u8 } else { 0 };
    (registers.scratch_dwords, registers.constant_file) =
        (selected.scratch_dwords, target.uniforms == Uniforms::Registers);
    let program = Program {
        code: words.as_flattened(),
        registers,
        bindings: keep(&selected.bindings, output)?,
        inputs: keep(&interface.inputs, output)?,
        outputs: keep(&interface.outputs, output)?,
        driver_values: keep(&selected.driver_values, output)?,
        per_sample_shading: interface.per_sample_shading,
        peak_bytes: 0,
        passes_cut_short: crate::Passes::empty(),
    };
    inspection.allocated(program.code, &code, &allocation, work)?;
    Ok(Some(Program { peak_bytes: output.peak_bytes(), ..program }))
}

fn keep<'s, T: Copy + Default + IntoBytes>(items: &[T], output: &Arena<'s>) -> Result<&'s [T]> {
    let kept = output.lasting(items.len(), T::default())?;
    copy_items(kept, items);
    Ok(kept)
}
