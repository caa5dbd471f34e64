//! The order of the passes. A census decides which can fire, and a step runs only if an earlier one gave it work.

use super::simplify::Refold;
use super::{
    Report, canonicalize_loops, clean_flow, dead_code, hoist_invariants, if_convert, memory, promote_arrays,
    promote_outputs, reassociate, simplify, strict, unroll, version_loops,
};
use crate::analysis::{Census, Holds};
use crate::arena::Scratch;
use crate::error::{ErrorKind, Result};
#[cfg(feature = "intel")]
use crate::intel;
use crate::ir::{Ir, Level, Op};
#[cfg(feature = "r600")]
use crate::r600::legalize::{shadow_outputs, stop_discarded};
use crate::{Options, Passes, Profile};

/// Unrolling a loop can settle the trips of the loops inside it, so it is tried this often.
const UNROLL_ROUNDS: usize = 3;
/// Joining accesses brings others into the window, so it is repeated until nothing changes, but at most this often.
const JOIN_ROUNDS: usize = 32;
/// For the R600 family, regrouping costs more time than it gains unless there are this many links, this close.
const FEWEST_LINKS: u32 = 8;
const RECORDS_A_LINK: u32 = 24;
/// With at most this many selections, and no loop, the R600 back end's own walk finds all the dead code that matters.
const FEW_SELECTIONS: u32 = 2;
/// The R600 back end keeps every phi of a loop. More than its registers could hold are cleared of dead ones even without
/// the pass, since a table that is copied in a loop leaves one for each entry.
const MANY_PHIS: u32 = 512;
/// With this many records, a pass that adds some may run out of ids.
const CROWDED: usize = Ir::MAX_RECORDS / 2;

/// Optimises verified IR in place. After any error but an internal one it is still valid, and means the same.
pub fn optimize(ir: &mut Ir, scratch: Scratch, options: &Options) -> Result<Report> {
    ir.edit(scratch, |ir, scratch| {
        let report = run_all(ir, scratch, options)?;
        ir.is_legal_for_r600 = options.profile == Profile::R600;
        ir.validate(scratch, options).map(|()| report)
    })
}

fn run_all(ir: &mut Ir, scratch: Scratch, options: &Options) -> Result<Report> {
    let mut pipeline = Pipeline::new(ir, scratch, options);
    pipeline.legalize()?;
    if !pipeline.has_lowered_calls() {
        pipeline.optimize()?;
    }
    pipeline.finish(|pipeline| match options.profile {
        Profile::Generic => pipeline.vectorize(),
        Profile::Intel => pipeline.lower_for_intel(),
        Profile::R600 => pipeline.stop_discarded(),
    })
}

/// As [`optimize`], for the R600 back end, so that a driver which only compiles links no memory pass.
/// Dead values may stay: the back end skips them. `link` sees the outputs once they are stored last.
#[cfg(feature = "r600")]
pub(crate) fn optimize_for_r600(
    ir: &mut Ir,
    scratch: Scratch,
    options: &Options,
    link: impl FnOnce(&mut Ir, Scratch) -> Result<()>,
) -> Result<Report> {
    let mut pipeline = Pipeline::new(ir, scratch, options);
    pipeline.legalize()?;
    pipeline.required(link)?;
    let census = pipeline.optimize()?;
    if census.has(Holds::LOOPS) {
        pipeline.stop_discarded()?;
    }
    Ok(pipeline.report)
}

/// Gives any verified IR what the R600 back end needs, and nothing more. Its variables keep their order.
#[cfg(feature = "r600")]
pub(crate) fn legalize_for_r600(ir: &mut Ir, scratch: Scratch) -> Result<()> {
    let options = Options { profile: Profile::R600, passes: Passes::empty(), ..Options::default() };
    let mut pipeline = Pipeline::new(ir, scratch, &options);
    pipeline.legalize()?;
    pipeline.stop_discarded()
}

struct Pipeline<'p, 'a> {
    ir: &'p mut Ir<'a>,
    scratch: Scratch<'p>,
    options: &'p Options<'p>,
    report: Report,
    /// Whether nothing has changed since the last folding and numbering.
    is_simple: bool,
    /// Whether passes leave their forwarding records for the folding that follows.
    keeps_forwards: bool,
}

/// The steps, in order.
impl Pipeline<'_, '_> {
    /// What the output needs, whichever passes are on.
    fn legalize(&mut self) -> Result<()> {
        if self.options.strict_math {
            strict::run(self.ir);
        }
        if self.ir.level == Level::Input {
            let loops = self.required(canonicalize_loops::run)?;
            self.report.add(Passes::CANONICALIZE_LOOPS, loops);
        }
        let wants_values = self.options.target_info().stores_outputs_last
            && (self.is_for_r600() || self.options.passes.contains(Passes::PROMOTE_ARRAYS));
        if wants_values {
            let (rewrites, mut is_complete) = (self.options.rewrites(), true);
            self.before_refolding(|pipeline| {
                let promoted = pipeline.required(|ir, scratch| promote_outputs::run(ir, scratch, rewrites))?;
                pipeline.report.add(Passes::PROMOTE_ARRAYS, promoted.loads);
                is_complete = promoted.is_complete;
                Ok((promoted.loads != 0).then_some(Refold::Changed))
            })?;
            if self.is_for_r600() && !is_complete {
                #[cfg(feature = "r600")]
                self.required(shadow_outputs::run)?;
            }
        }
        Ok(())
    }

    fn optimize(&mut self) -> Result<Census> {
        self.simplify()?;
        if self.ir.stage().uses_urb() && !self.options.strict_math {
            let options = self.options;
            let regrouped = self.required(|ir, scratch| reassociate::position::settle(ir, scratch, options))?;
            self.report.add(Passes::REASSOCIATE, regrouped);
        }
        let mut census = Census::take(self.ir);
        if census.has(Holds::all()) {
            // A loop's phis are made as it is read, and hide its constants until it ends.
            self.reshape(census, census.has(Holds::LOOPS).then_some(Refold::Loops))?;
        }
        if census.has(Holds::LOOPS) {
            census = self.optimize_loops(census)?;
        }
        let has_many_links =
            census.links >= FEWEST_LINKS && census.links * RECORDS_A_LINK >= self.ir.record_count() as u32;
        if has_many_links || !self.is_for_r600() {
            let rewrites = self.options.rewrites();
            if self.counted(Passes::REASSOCIATE, |ir, scratch| reassociate::run(ir, scratch, rewrites))? {
                self.hoist_invariants(census)?;
            }
        }
        Ok(census)
    }

    /// Gives the census of what is left.
    fn optimize_loops(&mut self, mut census: Census) -> Result<Census> {
        self.hoist_invariants(census)?;
        if self.optional(Passes::VERSION_LOOPS | Passes::HOIST_LOOP_CONSTANTS, version_loops::run)? {
            self.refold(Refold::All)?;
            census = self.tidy_copies()?;
        }
        let mut budget = self.options.unroll_budget;
        for _ in 0..UNROLL_ROUNDS {
            if !census.has(Holds::LOOPS) || !self.unroll(&mut budget)? {
                break;
            }
            census = self.tidy_copies()?;
        }
        Ok(census)
    }

    fn unroll(&mut self, budget: &mut u32) -> Result<bool> {
        self.before_refolding(|pipeline| {
            let passes = Passes::UNROLL | Passes::CLEAN_FLOW;
            let unroll = |ir: &mut Ir, scratch: Scratch, options: &Options, report: &mut Report| {
                unroll::run(ir, scratch, options, budget, report)
            };
            Ok(pipeline.optional(passes, unroll)?.then_some(if pipeline.is_for_r600() {
                Refold::Unnumbered
            } else {
                Refold::Changed
            }))
        })
    }

    /// Copies of a loop's body have constants that the original had not. Gives the census of the result.
    fn tidy_copies(&mut self) -> Result<Census> {
        let census = Census::take(self.ir);
        if census.has(Holds::all()) {
            self.reshape(census, None)?;
        }
        self.hoist_invariants(census).map(|()| census)
    }

    /// Makes values of arrays, and straight code of selections. `due` is folding that an earlier step calls for.
    fn reshape(&mut self, census: Census, mut due: Option<Refold>) -> Result<()> {
        if census.has(Holds::PRIVATE_STORES) {
            due.take().map_or(Ok(()), |refold| self.refold(refold))?;
            if self.counted(Passes::PROMOTE_ARRAYS, promote_arrays::run)? {
                self.refold(Refold::All)?;
            }
        }
        let is_plain = self.is_for_r600()
            && census.selections <= FEW_SELECTIONS
            && !census.has(Holds::LOOPS | Holds::PRIVATE_STORES);
        if self.is_for_r600() && census.phis > MANY_PHIS {
            let removed = self.required(dead_code::run)?;
            self.report.add(Passes::DEAD_CODE, removed);
        } else if !is_plain {
            self.counted(Passes::DEAD_CODE, dead_code::run)?;
        }
        let flatten = |pipeline: &mut Self| {
            if census.has(Holds::SELECTIONS) {
                let is_cleaned = (census.selections > 1 || census.has(Holds::LOOPS))
                    && pipeline.counted(Passes::CLEAN_FLOW, clean_flow::run)?;
                let is_converted = pipeline.optional(Passes::CLEAN_FLOW | Passes::IF_CONVERT, if_convert::run)?;
                due = due.or(is_cleaned.then_some(Refold::All)).or(is_converted.then_some(if is_plain {
                    Refold::Unnumbered
                } else {
                    Refold::Changed
                }));
            }
            Ok(due)
        };
        self.before_refolding(flatten).map(drop)
    }

    fn hoist_invariants(&mut self, census: Census) -> Result<()> {
        let target = self.options.target_info();
        if census.has(Holds::LOOPS) {
            self.counted(Passes::HOIST_INVARIANTS, |ir, scratch| hoist_invariants::run(ir, scratch, target))?;
        }
        Ok(())
    }

    /// There the time counts most, as each load of a shader pays it.
    fn is_for_r600(&self) -> bool {
        self.options.profile == Profile::R600
    }

    fn simplify(&mut self) -> Result<()> {
        if core::mem::replace(&mut self.is_simple, true) { Ok(()) } else { self.refold(Refold::All) }
    }

    fn refold(&mut self, refold: Refold) -> Result<()> {
        let passes = Passes::FOLD | Passes::NUMBER_VALUES | Passes::CLEAN_FLOW;
        self.optional(passes, |ir, scratch, options, report| simplify::run(ir, scratch, options, refold, report))
            .map(drop)
    }

    /// Runs `steps`, then the folding that they ask for, if any. It finds their changes by the forwarding records.
    fn before_refolding(&mut self, steps: impl FnOnce(&mut Self) -> Result<Option<Refold>>) -> Result<bool> {
        self.keeps_forwards = true;
        let due = steps(self);
        self.keeps_forwards = false;
        let result = due.and_then(|due| due.map_or(Ok(false), |refold| self.refold(refold).map(|()| true)));
        self.ir.settle();
        result
    }

    /// This comes last, as a loop that it has changed can no longer be unrolled.
    fn stop_discarded(&mut self) -> Result<()> {
        #[cfg(feature = "r600")]
        if self.required(stop_discarded::run)? {
            self.required(promote_arrays::run)?;
            self.refold(Refold::All)?;
            self.counted(Passes::DEAD_CODE, dead_code::run)?;
        }
        Ok(())
    }

    /// Leaves the IR as it is stored: with nothing dead, and numbered in layout order.
    fn finish(mut self, for_profile: impl FnOnce(&mut Self) -> Result<()>) -> Result<Report> {
        self.counted(Passes::DEAD_CODE, dead_code::run)?;
        for_profile(&mut self)?;
        self.required(|ir, scratch| ir.compact(scratch))?;
        Ok(self.report)
    }
}

/// The memory passes. Each needs, and leaves, IR with nothing dead.
impl Pipeline<'_, '_> {
    #[cfg(feature = "intel")]
    fn lower_for_intel(&mut self) -> Result<()> {
        let options = self.options;
        self.required(intel::save_values::run)?;
        self.required(|ir, scratch| intel::lower_rays::run(ir, scratch, options.memory))?;
        self.required(intel::lower_outputs::run)?;
        self.optional(Passes::SPLIT_64BIT, |ir, scratch, _, report| memory::split::run(ir, scratch, report))?;
        self.tidy()?;
        self.vectorize()?;
        if self.optional(Passes::WIDEN_STORES, intel::widen_stores::run)? {
            self.tidy()?;
            self.vectorize()?;
        }
        if self.required(|ir, scratch| memory::vectorize::cut_to_messages(ir, scratch, options))? {
            self.tidy()?;
            self.vectorize()?;
        }
        self.repeat(Passes::MERGE_URB_WRITES, |ir, scratch, _, report| {
            intel::merge_urb_writes::run(ir, scratch, report)
        })
    }

    #[cfg(not(feature = "intel"))]
    fn lower_for_intel(&mut self) -> Result<()> {
        Err(crate::Error::unsupported("the Intel profile, in a build without the `intel` feature,"))
    }

    fn vectorize(&mut self) -> Result<()> {
        self.repeat(Passes::VECTORIZE, memory::vectorize::run)
    }

    fn repeat(&mut self, flag: Passes, sweep: fn(&mut Ir, Scratch, &Options, &mut Report) -> Result<()>) -> Result<()> {
        for _ in 0..JOIN_ROUNDS {
            if !self.optional(flag, sweep)? {
                break;
            }
            self.tidy()?;
        }
        Ok(())
    }

    fn tidy(&mut self) -> Result<()> {
        if self.has_lowered_calls() {
            #[cfg(feature = "intel")]
            self.optional(Passes::FOLD | Passes::NUMBER_VALUES, intel::number_locally::run)?;
        } else {
            self.is_simple = false;
            self.simplify()?;
        }
        self.counted(Passes::DEAD_CODE, dead_code::run).map(drop)
    }

    /// No register outlives a lowered call, which the general passes do not know.
    fn has_lowered_calls(&self) -> bool {
        let ir = &*self.ir;
        ir.stage().can_call() && ir.body().any(|value| ir[value].op() == Op::Traverse && ir[value].is_call())
    }
}

/// How a pass is run.
impl<'p, 'a> Pipeline<'p, 'a> {
    fn new(ir: &'p mut Ir<'a>, scratch: Scratch<'p>, options: &'p Options<'p>) -> Self {
        ir.is_legal_for_r600 = false;
        let is_simple = ir.read_with.take() == Some(options.rewrites());
        Self { ir, scratch, options, report: Report::default(), is_simple, keeps_forwards: false }
    }

    fn required<T>(&mut self, pass: impl FnOnce(&mut Ir, Scratch) -> Result<T>) -> Result<T> {
        let result = self.scratch.scope(|scratch| pass(self.ir, scratch));
        if !self.keeps_forwards {
            self.ir.settle();
        }
        #[cfg(debug_assertions)]
        if self.ir.is_settled()
            && let Err(error) = self.ir.verify(self.scratch, self.ir.level)
        {
            debug_assert!(error.kind() != ErrorKind::Invalid, "a pass left invalid IR: {error}");
        }
        result
    }

    /// Runs `pass` if any of `passes` is on, and says whether it may have changed anything.
    /// One that runs out of ids just stops.
    fn optional(
        &mut self,
        passes: Passes,
        pass: impl FnOnce(&mut Ir, Scratch, &Options, &mut Report) -> Result<()>,
    ) -> Result<bool> {
        if !self.options.passes.intersects(passes) {
            return Ok(false);
        }
        let (options, mut report, records) = (self.options, self.report, self.ir.record_count());
        let is_cut_short = match self.required(|ir, scratch| pass(ir, scratch, options, &mut report)) {
            Err(error) if error.kind() != ErrorKind::Limit => return Err(error),
            result => result.is_err(),
        };
        if self.ir.record_count() > records.max(CROWDED) {
            self.required(|ir, scratch| ir.compact(scratch))?;
        }
        #[cfg(feature = "defmt")]
        crate::trace::passes_ran(passes & options.passes, &self.report, &report, self.ir);
        Ok(core::mem::replace(&mut self.report, report) != report || is_cut_short)
    }

    /// As `optional`, for a pass that gives the number of its rewrites.
    fn counted(&mut self, flag: Passes, pass: impl FnOnce(&mut Ir, Scratch) -> Result<u32>) -> Result<bool> {
        self.optional(flag, |ir, scratch, _, report| pass(ir, scratch).map(|rewrites| report.add(flag, rewrites)))
    }
}
