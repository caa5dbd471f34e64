//! Keeps outputs in the flow's variables and stores each once, at the end, for a target that exports them so.
//!
//! The pass `promote_outputs` gives any IR that form. Here it costs next to nothing, an if that writes an output can be
//! flattened as it ends, and the pass has nothing to look at unless the shader uses an output that is not a plain vector.

use super::Pointer;
use crate::error::Result;
use crate::ir::{Access, Initial, MemoryFlags, Space, Type, Value, Var};
use crate::lower::Lower;

#[derive(Clone, Copy, Default)]
pub(super) struct Output {
    first: Var,
    variable: Value,
    shape: Type,
    /// As a pointer's.
    alignment: u8,
}

impl Lower<'_, '_> {
    /// Gives variables that stand for `output`, a whole vector of 32-bit scalars. Call it before any code.
    #[cfg_attr(not(small), inline(always))]
    pub(in crate::lower) fn keep_output(&mut self, output: &Pointer) -> Result<Var> {
        let (Pointer { variable, alignment, .. }, shape) = (*output, output.ty.shape);
        let first = self.flow.declare(shape.lanes(), Initial::Zero)?;
        self.places.outputs.push(Output { first, variable, shape, alignment }).map(|()| first)
    }

    /// Stores each from the first to the last component that some path writes.
    pub(in crate::lower) fn store_outputs(&mut self) {
        for &Output { first, variable, shape, alignment } in self.places.outputs.iter() {
            let flow = &mut self.flow;
            let (start, count, components) = match flow.read_plainly(first, shape).filter(|_| !cfg!(small)) {
                Some(all) => (0, shape.lanes(), all),
                None => {
                    let mut written = (0..shape.lanes()).filter(|&lane| flow.is_written(first.plus(lane)));
                    let Some(start) = written.next() else { continue };
                    let count = written.next_back().unwrap_or(start) + 1 - start;
                    (start as u32, count, flow.read_lanes(first.plus(start), shape.with_lanes(count)))
                }
            };
            let (offset, data) = (flow.builder.offset(4 * start), flow.builder.join(components, count));
            let access = Access::new(Space::Output, u32::from(alignment) | (4 * start), MemoryFlags::empty());
            flow.builder.store(variable, offset, data, access);
        }
        self.flow.builder.ir.facts.has_top_level_outputs =
            !self.places.outputs.is_empty() && !self.places.accesses_outputs;
    }
}
