//! The optimiser: the passes, their names, and the report of what each changed.
//!
//! A pass takes canonical IR and leaves canonical IR with the same meaning, also when it stops for room.
//! `context.rs` says what a pass is, and `pipeline.rs` has their order.

mod canonicalize_loops;
mod clean_flow;
mod context;
mod copy;
pub(crate) mod dead_code;
pub(crate) mod edit;
pub(crate) mod explicit_indices;
mod hoist_invariants;
mod if_convert;
pub(crate) mod memory;
pub(crate) mod pipeline;
pub(crate) mod promote_arrays;
#[cfg(feature = "r600")]
pub(crate) mod promote_emitted;
pub(crate) mod promote_outputs;
mod promotion;
mod reassociate;
pub(crate) mod simplify;
mod specialize;
mod strict;
mod unroll;
mod version_loops;

use crate::Passes;
pub use crate::message_counts::Messages;
pub use crate::optimize::optimize;
pub(crate) use context::{Changed, Context, Step};

/// An optional pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pass {
    /// Its name on the command line and in reports.
    pub name: &'static str,
    /// Its switch in [`Options::passes`](crate::Options::passes).
    pub flag: Passes,
    /// What it does, in one line.
    pub purpose: &'static str,
}

const fn pass(name: &'static str, flag: Passes, purpose: &'static str) -> Pass {
    Pass { name, flag, purpose }
}

impl Pass {
    /// Every optional pass.
    pub const ALL: &[Pass] = &[
        pass("fold", Passes::FOLD, "Folds constants and applies identities"),
        pass("number-values", Passes::NUMBER_VALUES, "Computes equal values once"),
        pass("dead-code", Passes::DEAD_CODE, "Removes what no output or effect depends on"),
        pass("clean-flow", Passes::CLEAN_FLOW, "Removes and joins branches and loops that decide nothing"),
        pass("hoist-invariants", Passes::HOIST_INVARIANTS, "Moves work that no trip changes out of its loop"),
        pass("unroll", Passes::UNROLL, "Writes out loops with a known number of trips, within a budget"),
        pass("if-convert", Passes::IF_CONVERT, "Turns cheap ifs into straight code and selects"),
        pass("promote-arrays", Passes::PROMOTE_ARRAYS, "Turns private arrays with constant indices into values"),
        pass("canonicalize-loops", Passes::CANONICALIZE_LOOPS, "Gives every loop one preheader and one latch"),
        pass(
            "version-loops",
            Passes::VERSION_LOOPS,
            "Splits in three a loop that clamps a geometric step at both ends",
        ),
        pass(
            "hoist-loop-constants",
            Passes::HOIST_LOOP_CONSTANTS,
            "Splits in two a loop that clamps a geometric step at one end",
        ),
        pass("split-64bit", Passes::SPLIT_64BIT, "Turns 64-bit loads and stores into dwords"),
        pass("vectorize", Passes::VECTORIZE, "Joins neighbouring loads and stores into the fewest messages"),
        pass("widen-stores", Passes::WIDEN_STORES, "Widens ray-tracing stores to 16-byte chunks that stay in L1"),
        pass("merge-urb-writes", Passes::MERGE_URB_WRITES, "Joins writes to neighbouring URB slots"),
        pass("reassociate", Passes::REASSOCIATE, "Regroups sums and products into fewer operations or steps"),
    ];

    /// The pass called `name`.
    pub fn named(name: &str) -> Option<&'static Pass> {
        Self::ALL.iter().find(|pass| pass.name == name)
    }
}

/// How many rewrites each pass made, and which passes were cut short.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Report {
    /// By the number of the pass's bit.
    rewrites: [u32; Pass::ALL.len()],
    cut_short: Passes,
}

impl Default for Report {
    fn default() -> Self {
        Self { rewrites: [0; Pass::ALL.len()], cut_short: Passes::empty() }
    }
}

impl Report {
    /// The rewrites of `passes`, added up.
    pub fn rewrites(&self, passes: Passes) -> u32 {
        let chosen = self.rewrites.iter().enumerate().filter(|(bit, _)| passes.bits() >> bit & 1 != 0);
        chosen.fold(0, |sum, (_, &count)| sum.saturating_add(count))
    }

    /// The passes that left work undone at a limit of the whole shader: the IR's ids, the unrolling budget, the scalars
    /// that are promoted together, or the sweeps of a memory pass. The result is right, but may be slower.
    pub fn cut_short(&self) -> Passes {
        self.cut_short
    }

    pub(crate) fn note_cut_short(&mut self, passes: Passes) {
        self.cut_short |= passes;
    }

    /// Counts `rewrites` more for one pass.
    #[inline]
    pub(crate) fn add(&mut self, pass: Passes, rewrites: u32) {
        if let Some(count) = self.rewrites.get_mut(pass.bits().trailing_zeros() as usize) {
            *count = count.saturating_add(rewrites);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_switch_has_one_name() {
        assert!(Pass::ALL.iter().map(|pass| pass.flag).eq(Passes::all().iter()));
        assert!(Pass::ALL.iter().all(|pass| Pass::named(pass.name) == Some(pass)));
    }
}
