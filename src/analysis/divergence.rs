//! Finds the values that are sure to be the same in all the active lanes of a wave.
//!
//! They come from constants, uniforms and what a whole draw or workgroup shares, through pure operations and through
//! phis whose edge all lanes take alike. The lanes that are still in a loop have made the same number of trips, so a
//! counter qualifies inside its loop even if they leave at different times. No decoration is trusted.
//!
//! Cost: a walk, and another while a loop carries something new round, up to a fixed number.

use spirv::BuiltIn;

use crate::arena::{Scratch, Table};
use crate::error::Result;
use crate::ir::{Ir, Op, Space, Stage, Traits, Value, VariableFlags};

/// After this many, nothing is known.
const MOST_SWEEPS: usize = 8;

pub(crate) struct Divergence<'s> {
    /// For a label, whether lanes reach it by different edges.
    diverges: Table<'s, bool>,
    is_settled: bool,
}

impl<'s> Divergence<'s> {
    #[cold]
    pub(crate) fn find(ir: &Ir, scratch: Scratch<'s>) -> Result<Self> {
        let mut found = Self { diverges: scratch.table(ir.record_count(), false)?, is_settled: false };
        for _ in 0..MOST_SWEEPS {
            found.is_settled = found.is_settled || !scratch.scope(|scratch| found.spread(ir, scratch))?;
        }
        Ok(found)
    }

    pub(crate) fn is_uniform(&self, value: Value) -> bool {
        self.is_settled && !self.diverges[value]
    }

    /// Says whether it marked anything new.
    fn spread(&mut self, ir: &Ir, scratch: Scratch) -> Result<bool> {
        // For each open construct, whether only some of the innermost loop's lanes are in it.
        let (mut is_partial, mut label, mut has_spread) = (scratch.list::<bool>(4)?, Value::ENTRY, false);
        for value in ir.body() {
            let (record, is_inside_partial) = (&ir[value], is_partial.last().is_some_and(|&partial| partial));
            let is_inherited = || ir.operands(value).iter().any(|&operand| self.diverges[operand]);
            let (marked, diverges) = match record.op() {
                Op::Branch => {
                    let splits = self.diverges[record.condition()];
                    is_partial.push(is_inside_partial || splits)?;
                    (record.merge(), splits)
                }
                Op::Loop => is_partial.push(false).map(|()| (value, false))?,
                Op::Jump => (record.target(), is_inside_partial && ir[record.target()].op() == Op::Exit),
                op @ (Op::Merge | Op::Exit) => {
                    is_partial.pop();
                    // Helper pixels may skip a loop.
                    (value, op == Op::Exit && ir.stage() == Stage::Fragment)
                }
                Op::Block | Op::Else => (value, false),
                Op::Phi => (value, self.diverges[label] || is_inherited()),
                Op::Load => (value, !is_shared_by_wave(ir, value) || is_inherited()),
                op => (value, !op.is(Traits::PURE) || op.is(Traits::CONVERGENT) || is_inherited()),
            };
            if record.op().is(Traits::LABEL) {
                label = value;
            }
            has_spread |= diverges && !core::mem::replace(&mut self.diverges[marked], true);
        }
        Ok(has_spread)
    }
}

/// Whether lanes that load from one place get one value.
fn is_shared_by_wave(ir: &Ir, load: Value) -> bool {
    use BuiltIn::*;
    let variable = ir.variable(ir[load].base());
    match ir[load].access().space() {
        Space::Uniform | Space::PushConstant => true,
        Space::Global => variable.is(VariableFlags::NON_WRITABLE) && !ir.is_coherent_read(load),
        Space::Input => matches!(
            variable.built_in(),
            Some(WorkgroupId | NumWorkgroups | WorkgroupSize | DrawIndex | BaseVertex | BaseInstance | ViewIndex)
        ),
        _ => false,
    }
}
