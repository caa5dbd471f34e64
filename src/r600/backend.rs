//! The back end: legal IR to machine code, for all four generations. [`attempt`] lists its phases.
//!
//! If the registers do not suffice, all of them are run again with the next, more frugal, [`Effort`].

use zerocopy::IntoBytes;

use super::allocate::{self, Allocation, coalesce};
use super::isa::GPR_COUNT;
use super::layout::OutputLayout;
use super::registers::resources;
use super::schedule::{self, Limits, MAX_REGION};
use super::select::{self, Policy};
use super::stages::{self, HAS_STAGES, HardwareStage};
use super::{Errata, Inspection, Program, Registers, Target, Uniforms, copy_shader, link};
use crate::arena::{Arena, Scratch};
use crate::bounded::copy_items;
use crate::error::{Buffer, Error, ErrorKind, Result};
use crate::ir::{Ir, Space, Stage, Value};

/// What is to be compiled, and for whom.
#[derive(Clone, Copy)]
pub(crate) struct Job<'j> {
    pub ir: &'j Ir<'j>,
    pub target: &'j Target<'j>,
    /// Each binding names the variable that this gives for its own.
    pub caller_variable: &'j dyn Fn(Value) -> Value,
    pub inspection: Inspection<'j>,
    /// From [`outputs_to_memory`](super::legalize::outputs_to_memory).
    pub output_layout: Option<&'j OutputLayout<'j>>,
    /// For a copy shader, whose own IR is empty.
    pub geometry: Option<&'j Ir<'j>>,
}

/// How far one attempt goes for short code, at the cost of registers.
#[derive(Clone, Copy)]
pub(super) struct Effort {
    pub policy: Policy,
    pub limits: Limits,
}

/// How near a schedule keeps to source order, which needs few registers.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    Eager,
    Wary,
    Careful,
    Close,
    Source,
}

/// What does not get registers.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Evicted {
    Nothing,
    Tables,
    /// All arrays, and as many values as it takes to leave this many eighths of the budget's channels live.
    Values(u8),
    /// All arrays and values, and the inputs before anything else runs.
    Everything,
}

/// One attempt.
#[derive(Clone, Copy)]
pub(super) struct Rung(Order, Evicted);

/// The attempts, in order. Any schedule is tried before anything goes to scratch memory.
pub(super) const LADDER: [Rung; 16] = {
    use {Evicted::*, Order::*};
    [
        Rung(Eager, Nothing),
        Rung(Wary, Nothing),
        Rung(Careful, Nothing),
        Rung(Close, Nothing),
        Rung(Eager, Tables),
        Rung(Wary, Tables),
        Rung(Close, Tables),
        Rung(Wary, Values(7)),
        Rung(Wary, Values(6)),
        Rung(Wary, Values(5)),
        Rung(Careful, Values(4)),
        Rung(Close, Values(3)),
        Rung(Close, Values(1)),
        Rung(Source, Values(2)),
        Rung(Source, Values(0)),
        Rung(Source, Everything),
    ]
};

impl Order {
    fn limits(self, budget: u16) -> Limits {
        let (live_values, window, region_nodes, fetches) = match self {
            // Every register that it saves lets more waves run, so even this one holds back where that costs little.
            Order::Eager => (32, 120, MAX_REGION, 12),
            Order::Wary => (2 * budget, 32, MAX_REGION, budget * 3 / 4),
            Order::Careful => (2 * budget, 16, MAX_REGION, budget * 3 / 8),
            Order::Close => (budget, 8, 48, budget / 8),
            Order::Source => (budget, 0, 1, 1),
        };
        let region_fetches = usize::from(fetches).clamp(1, 12);
        // Tuples and uneven channels leave about a quarter of the channels idle.
        let most_values = if self == Order::Eager { u16::MAX } else { 3 * budget };
        Limits {
            most_values,
            live_values: live_values.min(48),
            window,
            region_nodes,
            region_fetches,
            region_results: 40,
        }
    }
}

impl Effort {
    /// What a rung means for a `budget` of registers.
    pub(super) fn at(Rung(order, evicted): Rung, budget: u16) -> Effort {
        let cached_elements = if order == Order::Source { 0 } else { (2 + budget / 5).min(8) };
        let spill_above = match evicted {
            Evicted::Values(eighths) => Some(u16::from(eighths) * budget.saturating_sub(cached_elements) / 2),
            Evicted::Everything => Some(0),
            Evicted::Nothing | Evicted::Tables => None,
        };
        let policy = Policy {
            register_budget: budget.into(),
            interpolates_late: order != Order::Eager,
            array_registers: if spill_above.is_some() { 0 } else { u32::from(budget) * 3 / 4 },
            has_tables_in_registers: evicted == Evicted::Nothing,
            spill_above,
            spills_inputs_first: evicted == Evicted::Everything,
            cached_elements: cached_elements as u8,
        };
        Effort { policy, limits: order.limits(budget) }
    }
}

/// Compiles IR that is legal for the family, and leaves the program in `output`.
pub(crate) fn run<'s>(job: &Job, scratch: Scratch, output: &Arena<'s>) -> Result<Program<'s>> {
    link::check(job.ir, job.target)?;
    job.inspection.ir(job.ir, scratch)?;
    let stage = stages::choose(job.ir, job.target)?;
    if HAS_STAGES && job.ir.stage() == Stage::Geometry {
        return copy_shader::compile_with(job, stage, scratch, output);
    }
    run_as(job, stage, scratch, output)
}

/// Lends a shader that does nothing, for a stage whose code owes nothing to IR.
pub(super) fn with_empty_ir<R>(scratch: Scratch, work: impl FnOnce(&Ir) -> Result<R>) -> Result<R> {
    let mut memory = scratch.list(256)?;
    memory.resize(256, 0)?;
    work(&Ir::new(&Arena::new(&mut memory, Buffer::Ir), Stage::Vertex)?)
}

#[inline]
pub(super) fn run_as<'s>(
    job: &Job,
    stage: &HardwareStage,
    scratch: Scratch,
    output: &Arena<'s>,
) -> Result<Program<'s>> {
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

/// How many registers the shader may have.
pub(crate) fn register_budget(ir: &Ir, target: &Target) -> u8 {
    target.register_budget(stages::choose(ir, target).ok().and_then(|stage| stage.gx2_register_budget))
}

/// The program of the first effort that fits the registers.
#[inline(never)]
fn climb_ladder<'s>(job: &Job, stage: &HardwareStage, scratch: Scratch, output: &Arena<'s>) -> Result<Program<'s>> {
    let budget = u16::from(job.target.register_budget(stage.gx2_register_budget));
    // No schedule is tried for a shader that holds far more values than the budget has channels, or more than any has.
    let hopeless = if job.target.has_scratch() { 5 * usize::from(budget) + 16 } else { usize::MAX };
    let hopeless = hopeless.min(4 * GPR_COUNT as usize);
    let must_spill = scratch.scope(|scratch| select::pressure::exceeds(job.ir, hopeless, scratch))?;
    let may_have_tables = || job.ir.variables().any(|(_, variable)| variable.space() == Space::Private);
    for &rung in &LADDER {
        let can_help = match rung.1 {
            Evicted::Nothing => !must_spill,
            Evicted::Tables => !must_spill && may_have_tables(),
            Evicted::Values(_) | Evicted::Everything => true,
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
    let (Job { ir, target, inspection, output_layout, geometry, .. }, budget) =
        (*job, effort.policy.register_budget as usize);
    let (mut selected, interface) =
        (stage.select)(select::Job { ir, target, policy: &effort.policy, output_layout, geometry }, work)?;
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
    let mut program = Program {
        code: words.as_flattened(),
        registers,
        bindings: keep(&selected.bindings, output)?,
        inputs: keep(&interface.inputs, output)?,
        outputs: keep(&interface.outputs, output)?,
        driver_values: keep(&selected.driver_values, output)?,
        per_sample_shading: interface.per_sample_shading,
        copy_shader: None,
        has_packed_inputs: HAS_STAGES
            && target.packs_inputs
            && ir.stage() != Stage::Vertex
            && ir.stage().precedes_rasteriser(),
        declarations: &[],
        peak_bytes: 0,
        passes_cut_short: crate::Passes::empty(),
    };
    inspection.allocated(program.code, &code, &allocation, work)?;
    program.peak_bytes = output.peak_bytes();
    Ok(Some(program))
}

pub(super) fn keep<'s, T: Copy + Default + IntoBytes>(items: &[T], output: &Arena<'s>) -> Result<&'s [T]> {
    let kept = output.lasting(items.len(), T::default())?;
    copy_items(kept, items);
    Ok(kept)
}
