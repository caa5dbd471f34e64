//! What is known to hold of a shader, beyond the rules of its [`Level`](super::Level).
//!
//! Whoever makes a fact true records it, whoever may make it false withdraws it, and [`Ir::verify`] checks it. Others
//! ask for a fact, never for where the IR came from. A missing fact costs time or a refusal, and never gives wrong code.
//! Facts are not stored: IR that is opened starts with those that its records imply.

use super::{Ir, Op, Rewrites, Space, Value};

#[derive(Clone, Copy, Default)]
pub(crate) struct Facts {
    /// Outside loops, each instruction is as a [`Builder`](super::Builder) with these rewrites leaves it. In a loop it
    /// may not be, since a phi hides a constant until the loop's end shows that no trip changes it.
    pub folded_under: Option<Rewrites>,
    /// No output is loaded, and each store to one has a constant offset and stands outside every if and loop.
    pub has_top_level_outputs: bool,
    /// Each offset was built by stepping through its variable's layout. One that the layout cannot express therefore
    /// has an index outside its array, and its access is undefined.
    pub has_chained_offsets: bool,
    /// If there is one, the body up to this record is only *leading loads*: invariant loads from variables at constant
    /// offsets, and their components. Those are nearly half of a shader, and most walks skip them.
    pub last_leading_load: Value,
    /// There is no if, no loop and no private array, so most passes have no work.
    pub is_straight: bool,
    /// The rest say what a shader may have, so that the many which lack it pay nothing. Whoever adds it must
    /// record it. This one is a `SpecConst`.
    pub has_spec_constants: bool,
    /// A subgroup operation, or a load of a subgroup's built-in.
    pub has_subgroups: bool,
    /// A mode under which [no float operation may fold](super::Mode::pins_floats).
    pub pins_floats: bool,
    /// An `Element` of an array of storage buffers, images or counters. Only a build with `counters` records it.
    pub has_storage_elements: bool,
    /// A value of 8, 16 or 64 bits. Only a build with `wide` records it.
    pub has_wide_or_narrow: bool,
}

impl Ir<'_> {
    /// The record before the first that is not known to be a [leading load](Facts::last_leading_load).
    #[inline(always)]
    pub(crate) fn before_work(&self) -> Value {
        if self.facts.last_leading_load.is_some() { self.facts.last_leading_load } else { Value::ENTRY }
    }

    /// Records the last three facts, for IR that the reader did not make.
    pub(super) fn note_rare_records(&mut self) {
        [self.facts.has_spec_constants, self.facts.has_subgroups, self.facts.pins_floats] = self.rare_records();
        self.facts.has_storage_elements = self.has_storage_elements();
        self.facts.has_wide_or_narrow = self.has_wide_or_narrow();
    }

    pub(super) fn has_wide_or_narrow(&self) -> bool {
        cfg!(feature = "wide") && self.globals().chain(self.body()).any(|value| self[value].ty().is_wide_or_narrow())
    }

    pub(super) fn has_storage_elements(&self) -> bool {
        let is_one = |value: Value| self[value].op() == Op::Element && self.variable(value).is_storage();
        cfg!(feature = "counters") && self.body().any(is_one)
    }

    pub(super) fn rare_records(&self) -> [bool; 3] {
        [
            self.globals().any(|value| self[value].op() == Op::SpecConst),
            self.body().any(|value| self.is_of_subgroup(value)),
            self.modes().any(super::Mode::pins_floats),
        ]
    }

    /// The accesses that keep [`Facts::has_top_level_outputs`] from holding.
    pub(crate) fn stray_output_accesses(&self) -> impl Iterator<Item = Value> {
        let mut depth = 0u32;
        self.body().filter(move |&value| {
            let record = &self[value];
            match record.op() {
                Op::Branch | Op::Loop => depth += 1,
                Op::Merge | Op::Exit => depth = depth.saturating_sub(1),
                Op::Store if depth == 0 && self.constant(record.offset()).is_some() => {}
                Op::Load | Op::Store => return record.access().space() == Space::Output,
                _ => {}
            }
            false
        })
    }
}
