//! What a pass is, and how one is run.
//!
//! A pass is a [`Step`]: one function from a [`Context`] and scratch memory to what it has [`Changed`]. It knows nothing
//! of the other passes. The context skips a step that is switched off or has no work, folds what the step says it has
//! made, and under debug assertions verifies the result. So between two steps the IR is always valid, has no replaced
//! value among its operands, and is as folded as it was.

use super::Report;
use super::simplify::{self, Refold};
use crate::analysis::Census;
use crate::arena::Scratch;
use crate::error::{ErrorKind, Result};
use crate::ir::{Ir, Op};
use crate::{Options, Passes};

/// With this many records, a pass that adds some may run out of ids, so dead ones are dropped after each.
const CROWDED: usize = Ir::MAX_RECORDS / 2;

/// What a pass has done to the shader, which says what is worth folding again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Changed {
    No,
    /// It has made nothing that folding could improve.
    Yes,
    /// It has replaced values, and made unfolded instructions with these opcodes.
    Values(&'static [Op]),
    /// Any instruction may now fold.
    Anything,
}

impl Changed {
    /// `self` if `has_changed`.
    pub(crate) fn only_if(self, has_changed: bool) -> Changed {
        if has_changed { self } else { Changed::No }
    }
}

/// A pass, and when it runs.
pub(crate) struct Step {
    /// It is on if any of these is. A step that has none can only be [required](Context::require).
    pub switches: Passes,
    /// It has work only in a shader with any of these. If there are none, it always looks for itself.
    pub works_on: Census,
    pub run: fn(&mut Context, Scratch) -> Result<Changed>,
}

impl Step {
    pub(crate) const fn new(switches: Passes, run: fn(&mut Context, Scratch) -> Result<Changed>) -> Self {
        Self { switches, works_on: Census::empty(), run }
    }

    pub(crate) const fn working_on(self, works_on: Census) -> Self {
        Self { works_on, ..self }
    }
}

pub(crate) struct Context<'c, 'a> {
    pub ir: &'c mut Ir<'a>,
    pub options: &'c Options<'c>,
    pub report: Report,
    /// How many registers of four channels the target will have, where that is known.
    pub register_budget: u8,
    /// How many records unrolling may still add.
    pub(super) unroll_budget: u32,
    /// What [`simplify`] is to look at.
    pub(super) refold: Refold,
    /// It may list what has gone since, but lacks nothing.
    census: Option<Census>,
    scratch: Scratch<'c>,
}

impl<'c, 'a> Context<'c, 'a> {
    pub(crate) fn new(ir: &'c mut Ir<'a>, scratch: Scratch<'c>, options: &'c Options<'c>) -> Self {
        let (report, unroll_budget) = (Report::default(), options.unroll_budget);
        Self {
            ir,
            options,
            report,
            register_budget: u8::MAX,
            unroll_budget,
            refold: Refold::All,
            census: None,
            scratch,
        }
    }

    /// Whether the shader may contain any of `things`.
    #[inline]
    pub(crate) fn has_any(&mut self, things: Census) -> bool {
        self.census.get_or_insert_with(|| Census::take(self.ir)).intersects(things)
    }

    /// A pass must call this before it adds anything that a [`Census`] lists.
    pub(crate) fn forget_census(&mut self) {
        self.census = None;
    }

    /// Counts a pass's `rewrites` for the report, and says whether there were any.
    pub(crate) fn count(&mut self, pass: Passes, rewrites: u32) -> bool {
        self.report.add(pass, rewrites);
        rewrites != 0
    }

    /// Runs `step` if it is switched on, and says whether it changed anything. At a limit it just stops, and the
    /// report tells of it.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn run(&mut self, step: &Step) -> Result<bool> {
        if cfg!(not(small)) && !self.has_work_for(step) { Ok(false) } else { self.attempt_and_fold(step) }
    }

    #[cfg_attr(not(small), inline(always))]
    fn has_work_for(&mut self, step: &Step) -> bool {
        step.works_on.is_empty() || self.has_any(step.works_on)
    }

    #[inline(never)]
    fn attempt_and_fold(&mut self, step: &Step) -> Result<bool> {
        let changed = self.attempt(step)?;
        self.fold_after(changed)
    }

    /// Runs a step that the output needs, whatever the switches say. A limit is then an error.
    #[inline(never)]
    pub(crate) fn require(&mut self, step: &Step) -> Result<bool> {
        let changed = self.perform(step)?;
        self.fold_after(changed)
    }

    /// The same for a pass that takes more than the context, and makes nothing to fold.
    #[cfg(feature = "wide")]
    pub(crate) fn require_with(&mut self, pass: impl FnOnce(&mut Ir, Scratch) -> Result<()>) -> Result<()> {
        self.scratch.scope(|scratch| pass(self.ir, scratch)).inspect_err(|_| self.ir.resolve_all())?;
        self.finish_step();
        Ok(())
    }

    /// Lets unrolling add no more than `records`.
    #[cfg(feature = "wide")]
    pub(crate) fn limit_unrolling(&mut self, records: u32) {
        self.unroll_budget = self.unroll_budget.min(records);
    }

    /// Folds and numbers again, as far as those passes are on.
    pub(crate) fn simplify(&mut self, refold: Refold) -> Result<()> {
        self.refold = refold;
        self.attempt(&simplify::STEP).map(|_| self.finish_step())
    }

    fn attempt(&mut self, step: &Step) -> Result<Changed> {
        let switches = step.switches & self.options.passes;
        if switches.is_empty() {
            return Ok(Changed::No);
        }
        self.perform(step).or_else(|error| match error.kind() {
            ErrorKind::Limit => {
                self.report.note_cut_short(switches);
                self.ir.compact(self.scratch).map(|()| Changed::Anything)
            }
            _ => Err(error),
        })
    }

    fn perform(&mut self, step: &Step) -> Result<Changed> {
        if !self.has_work_for(step) {
            return Ok(Changed::No);
        }
        #[cfg(feature = "defmt")]
        let before = self.report;
        let (scratch, records) = (self.scratch, self.ir.record_count());
        let changed = scratch.scope(|scratch| (step.run)(self, scratch)).inspect_err(|_| self.ir.resolve_all())?;
        #[cfg(feature = "defmt")]
        crate::trace::passes_ran(step.switches & self.options.passes, &before, &self.report, self.ir);
        if self.ir.record_count() > records.max(CROWDED) {
            // That hides which values were replaced.
            self.ir.compact(scratch)?;
            return Ok(if matches!(changed, Changed::Values(_)) { Changed::Anything } else { changed });
        }
        Ok(changed)
    }

    fn fold_after(&mut self, changed: Changed) -> Result<bool> {
        match changed {
            Changed::No => return Ok(false),
            Changed::Yes => self.finish_step(),
            Changed::Values(made) => self.simplify(Refold::New(made))?,
            Changed::Anything => self.simplify(Refold::All)?,
        }
        Ok(true)
    }

    fn finish_step(&mut self) {
        self.ir.resolve_all();
        #[cfg(debug_assertions)]
        if let Err(error) = self.ir.verify(self.scratch, self.ir.level) {
            debug_assert!(error.kind() != ErrorKind::Invalid, "a pass left invalid IR: {error}");
        }
    }
}
