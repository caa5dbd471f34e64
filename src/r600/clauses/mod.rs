//! Forms ALU clauses from scheduled groups, for our back end or for a driver's own.
//!
//! Needs: encoded groups with their literals, and the [`Constant`] that each constant operand reads.
//! Gives: the fewest clauses that keep the groups in order, their markers, and selectors that match their locks.
//! Cost: one short walk when the run fits one clause. Nothing is allocated.
//! A refusal leaves the groups as they were. `docs/clauses.md` has the rules and an example.

mod constants;
mod forward;
mod marker;
mod nesting;
mod outline;
mod plan;
mod program;
mod single;
mod words;

pub use constants::Constant;
pub(crate) use constants::{Cover, Locks};
pub use nesting::Nesting;
pub use program::reform;
pub(crate) use words::Site;

use super::Chip;
pub use super::isa::CfAluOp;
use super::isa::{FIRST_CLAUSE_TEMPORARY, GPR_COUNT, cf_alu0};
use crate::error::{Error, Result};
use marker::{Markers, Summary};
use plan::Planner;

/// The most 32-bit words of markers that one clause needs: PUSH, ALU_EXTENDED and the marker itself.
pub const MAX_MARKER_WORDS: usize = 6;

/// Where a run of groups lies in its program, and what it does to the stack.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Run {
    /// The chip.
    pub chip: Chip,
    /// Where the first group will be, in 64-bit units from the start of the program.
    pub address: u32,
    /// Where the first marker will be. A separate PUSH holds the address of the instruction after it.
    pub marker_address: u32,
    /// What the run does to the stack. A push goes on the first clause that updates the execution mask, or failing
    /// that on the last clause; any other kind goes on the last.
    pub kind: CfAluOp,
    /// The loops and ifs that are open before the run, which decide whether a push needs its own instruction.
    pub nesting: Nesting,
    /// How many registers, counted down from R127, are lost at the end of a clause. At most 4.
    pub clause_temporaries: u8,
    /// Whether the clauses run in whole-quad mode.
    pub whole_quad: bool,
    /// Whether a kill ends its clause, which is the careful choice. Mesa's code often goes on after one.
    pub kill_ends_clause: bool,
}

impl Run {
    /// A plain run at address 0, outside all control flow, with four clause temporaries.
    pub const fn new(chip: Chip) -> Self {
        Self {
            chip,
            address: 0,
            marker_address: 0,
            kind: CfAluOp::Plain,
            nesting: Nesting { loops: 0, ifs: 0 },
            clause_temporaries: MOST_TEMPORARIES as u8,
            whole_quad: false,
            kill_ends_clause: true,
        }
    }
}

const MOST_TEMPORARIES: usize = (GPR_COUNT - FIRST_CLAUSE_TEMPORARY) as usize;

/// What a run became.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Formed {
    /// How many clauses.
    pub clauses: usize,
    /// How many 32-bit words of markers; two make a control-flow instruction.
    pub marker_words: usize,
}

/// Cuts `groups` into clauses, patches their constant selectors, and writes the control-flow words to `markers`.
///
/// A constant operand is one that the operation reads and whose selector is that of any lock, such as
/// [`sel::KCACHE0`](super::isa::sel::KCACHE0). `constants` has one entry for each, in the order of the words.
/// The groups keep their length. A kill, a barrier or an update of the execution mask ends its clause.
///
/// Only what bears on the cuts is verified here; [`check`](super::check) judges the rest.
pub fn form(run: &Run, groups: &mut [u32], constants: &[Constant], markers: &mut [u32]) -> Result<Formed> {
    validate(run, groups)?;
    let (generation, mut sites) = (run.chip.generation(), single::Sites::new());
    // A stray selector in an unused operand spoils the count, and the planner then sorts it out.
    if let Some(mut clause) = single::summarise(generation, groups, constants)
        && single::scan(generation, groups, &mut sites, &mut clause).is_some()
        && sites.len() == constants.len()
    {
        return form_one(run, &clause, groups, constants, &sites, markers);
    }
    form_several(run, groups, constants, markers)
}

/// The markers for `slots` that a scheduler has kept to one clause, with the `cover` of their constants. Gives how many
/// instructions they are. The selectors are left to the caller.
pub(crate) fn mark_one(
    run: &Run,
    slots: usize,
    cover: Cover,
    loads_ar: bool,
    markers: &mut [u32; MAX_MARKER_WORDS],
) -> Result<usize> {
    require_address(run, slots)?;
    let mut markers = Markers::new(run, markers);
    markers.add(&Summary { words: 2 * slots, cover, loads_ar, updates_mask: false, ends_run: true });
    Ok(markers.formed().marker_words / 2)
}

#[inline]
fn form_one(
    run: &Run,
    clause: &Summary,
    groups: &mut [u32],
    constants: &[Constant],
    sites: &[Site],
    markers: &mut [u32],
) -> Result<Formed> {
    let mut markers = Markers::new(run, markers);
    markers.add(clause);
    let formed = markers.finish()?;
    for (site, &constant) in sites.iter().zip(constants) {
        site.select(groups, &clause.cover, constant);
    }
    Ok(formed)
}

fn validate(run: &Run, groups: &[u32]) -> Result<()> {
    if run.kind == CfAluOp::Extended || !run.kind.exists(run.chip.generation()) {
        return Err(Error::invalid("the chip has no such kind of ALU clause"));
    }
    if usize::from(run.clause_temporaries) > MOST_TEMPORARIES {
        return Err(Error::limit(MOST_TEMPORARIES as u32, "clause temporaries"));
    }
    require_address(run, groups.len() / 2)
}

#[inline]
fn require_address(run: &Run, slots: usize) -> Result<()> {
    let last = cf_alu0::ADDR.max();
    if (run.address.max(run.marker_address) as usize).saturating_add(slots) > last as usize {
        return Err(Error::limit(last, "64-bit words in a program"));
    }
    Ok(())
}

/// Plans the run without changing it. Whatever can fail does so here, but for a lack of room.
fn measure(run: &Run, groups: &[u32], constants: &[Constant]) -> Result<Formed> {
    let (mut planner, mut markers) = (Planner::new(run), Markers::new(run, &mut []));
    while let Some(clause) = planner.next(groups, constants)? {
        markers.add(&clause.summary);
    }
    Ok(markers.formed())
}

#[cold]
fn form_several(run: &Run, groups: &mut [u32], constants: &[Constant], markers: &mut [u32]) -> Result<Formed> {
    marker::require_room(measure(run, groups, constants)?, markers)?;
    let (mut planner, mut markers) = (Planner::new(run), Markers::new(run, markers));
    while let Some(clause) = planner.next(groups, constants)? {
        markers.add(&clause.summary);
        clause.patch(groups, constants);
    }
    markers.finish()
}
