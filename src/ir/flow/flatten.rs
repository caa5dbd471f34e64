//! Turns a cheap, harmless if into straight code and selects as it ends.
//!
//! The pass `if-convert` would do the same later. But by then the if has phis, what uses them has to be folded again, and
//! several passes have looked at it. Most shaders that have ifs have only such, and then skip all that.
//!
//! This takes only what the pass surely would: it counts dead values as work, and leaves loops and deep nests alone.

use super::{Flow, Kind, Lanes};
use crate::error::Result;
use crate::ir::views::Branch;
use crate::ir::{Ir, Op, Rewrites, Value};

/// How deep such an if may lie among others, and how many variables it may change.
const MOST_NESTED: usize = 3;
const MOST_SELECTS: usize = 32;

/// What the front end's caller lets run where the source would have skipped it.
#[derive(Clone, Copy)]
pub(crate) struct Flattening<'f> {
    /// The most work in both arms together. A select or a discard counts as one.
    pub limit: u32,
    /// The work of an instruction, or `None` if running it could be noticed.
    pub cost: &'f dyn Fn(&Ir, Value) -> Option<u32>,
}

impl Flow<'_, '_, '_> {
    /// Ends the innermost if as `close_if` does, but for popping its frame, unless it must stay an if.
    #[inline(never)]
    pub(super) fn flatten(&mut self, flattening: Flattening) -> Result<bool> {
        let (frame, end) = (*self.top(), self.builder.cursor);
        let Some(has_discards) = self.survey_arms(flattening, frame.branch) else { return Ok(false) };
        let Branch { condition, then, other, .. } = self.builder.ir[frame.branch].branch();
        let before = self.builder.ir.prev(frame.branch);
        if has_discards {
            self.narrow_discards(frame.branch);
        }
        let lanes = if frame.kind == Kind::Else {
            let jump = self.builder.ir.prev(other);
            self.builder.ir.unlink_range(jump, other);
            self.builder.ir.unlink_range(frame.branch, then);
            if self.builder.ir.prev(jump) != then {
                // The second arm was built without the values of the first.
                self.builder.forget_since(frame.visible);
                let mut value = self.builder.ir.next(before);
                while value != end {
                    let next = self.builder.ir.next(value);
                    self.builder.revisit(value)?;
                    value = next;
                }
            }
            [frame.then_lanes, self.lanes]
        } else {
            self.builder.ir.unlink_range(frame.branch, then);
            self.variables.switch_arms();
            [self.lanes, if frame.kind == Kind::Guard { Lanes::Leaving } else { Lanes::Running }]
        };
        self.builder.cursor = end;
        self.variables.end_flat_if(&mut self.builder, condition);
        self.lanes = if lanes == [Lanes::Leaving; 2] { Lanes::Leaving } else { Lanes::Running };
        self.builder.status().map(|()| true)
    }

    /// Whether the if has a discard, if it is to be flattened.
    fn survey_arms(&self, Flattening { limit, cost }: Flattening, branch: Value) -> Option<bool> {
        let (ir, (depth, selects)) = (&*self.builder.ir, self.variables.innermost_if());
        if self.innermost_loop != 0 || depth > MOST_NESTED || selects > MOST_SELECTS || self.builder.has_failed() {
            return None;
        }
        let (mut left, mut has_discards) = (limit.checked_sub(selects as u32)?, false);
        for value in ir.between(ir.next(branch), self.builder.cursor) {
            let work = match ir[value].op() {
                // An inner if or loop is refused at its own branch or header.
                Op::Jump | Op::Else => 0,
                Op::Discard | Op::Demote => {
                    has_discards = true;
                    1
                }
                _ => cost(ir, value)?,
            };
            left = left.checked_sub(work)?;
        }
        Some(has_discards)
    }

    /// Makes each discard act only in the lanes that take its arm.
    fn narrow_discards(&mut self, branch: Value) {
        let builder = &mut self.builder;
        let (mut value, end, mut runs) = (branch, builder.cursor, builder.ir[branch].condition());
        // What is numbered now is not all visible at a discard.
        let rewrites = builder.rewrites;
        builder.rewrites -= Rewrites::NUMBER;
        builder.forget_since(self.frames.top().visible);
        while value != end {
            let next = builder.ir.next(value);
            if builder.ir[value].op() == Op::Else {
                builder.cursor = next;
                runs = builder.unary(Op::Not, runs);
            } else if matches!(builder.ir[value].op(), Op::Discard | Op::Demote) {
                builder.cursor = value;
                let narrowed = builder.binary(Op::And, runs, builder.ir[value].condition());
                builder.ir[value].set_condition(narrowed);
            }
            value = next;
        }
        (builder.cursor, builder.rewrites) = (end, rewrites);
    }
}
