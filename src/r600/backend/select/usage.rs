//! One walk backwards over the IR, before selection: what is used, how often, and how large the tables must be.

use super::arrays::{self, Array};
use super::helpers;
use super::inputs::{self, Input};
use crate::analysis::ConstantTables;
use crate::arena::{List, Scratch, Table};
use crate::error::Result;
use crate::ir::{Dim, Ir, Op, Space, Stage, Traits, Value};

pub(super) struct Usage<'s> {
    /// By value: how a scalar is used, or which lanes of a vector are. 0 if it need not be selected.
    pub uses: Table<'s, u16>,
    pub inputs: List<'s, Input>,
    pub arrays: List<'s, Array>,
    pub tables: Option<ConstantTables<'s>>,
    scratch: Scratch<'s>,
    sample_shading: bool,
    /// Estimates: the lists grow if they are too low.
    pub nodes: usize,
    pub transfers: usize,
    pub vectors: usize,
    pub outputs: usize,
    /// Whether any storage buffer or image is written.
    pub writes_memory: bool,
    pub asks_for_helpers: bool,
}

/// The bits that say how a scalar is used.
const USED: u16 = 1;
pub(super) const USED_AGAIN: u16 = 2;
/// For a loop's header: helper pixels skip the loop.
pub(super) const WITHOUT_HELPERS: u16 = 4;
/// With that: a pixel may become a helper inside the loop.
pub(super) const MAKES_HELPERS: u16 = 8;

#[cfg_attr(not(small), inline(always))]
fn used_again(uses: u16) -> u16 {
    uses | ((uses & USED) * USED_AGAIN) | USED
}

const STAYS: Traits = Traits::EFFECT.union(Traits::LABEL).union(Traits::TERMINATOR);

/// Whether it reads memory that others can write, and must do so even if nothing uses the result.
#[cold]
fn is_volatile_read(ir: &Ir, value: Value) -> bool {
    let is_shared = || matches!(ir[value].access().space(), Space::Global | Space::Shared);
    ir.has_effect(value) && (ir[value].op() == Op::ImageLoad || is_shared())
}

pub(super) fn find<'s>(ir: &Ir, sample_shading: bool, scratch: Scratch<'s>) -> Result<Usage<'s>> {
    let (uses, inputs, arrays) = (scratch.table(ir.record_count(), 0)?, scratch.list(4)?, scratch.list(0)?);
    let mut usage = Usage {
        uses,
        inputs,
        arrays,
        tables: None,
        scratch,
        sample_shading,
        nodes: 12,
        transfers: 2,
        vectors: 0,
        outputs: 0,
        writes_memory: false,
        asks_for_helpers: false,
    };
    let mut value = ir.prev(Value::NONE);
    while value != Value::ENTRY {
        if usage.uses[value] != 0 || ir[value].op().is(STAYS) {
            usage.visit(ir, value)?;
        } else if ir[value].op().is(Traits::READS) && is_volatile_read(ir, value) {
            usage.uses[value] = USED;
            usage.visit(ir, value)?;
        }
        value = ir.prev(value);
    }
    if usage.writes_memory && ir.stage() == Stage::Fragment {
        let uses = &mut usage.uses;
        let skip = |header, demotes| uses[header] |= WITHOUT_HELPERS | if demotes { MAKES_HELPERS } else { 0 };
        scratch.scope(|scratch| helpers::for_each_skipped_loop(ir, scratch, skip))?;
    }
    usage.nodes += usage.nodes / 8 + 6 * usage.inputs.len();
    Ok(usage)
}

impl Usage<'_> {
    #[cfg_attr(not(small), inline(always))]
    fn count(&mut self, ir: &Ir, operand: Value) {
        let (uses, lanes) = (&mut self.uses[operand], ir[operand].ty().lanes());
        *uses = if lanes == 1 { used_again(*uses) } else { ((1u32 << lanes) - 1) as u16 };
    }

    #[cfg_attr(not(small), inline(always))]
    fn visit(&mut self, ir: &Ir, value: Value) -> Result<()> {
        let record = &ir[value];
        if record.op().is(Traits::SCALAR) {
            // The fields that it does not use name no value, whose count means nothing.
            let [a, b, c, _] = record.args;
            self.uses[a] = used_again(self.uses[a]);
            self.uses[b] = used_again(self.uses[b]);
            if record.op() == Op::Select {
                self.uses[c] = used_again(self.uses[c]);
            }
            self.nodes += if matches!(record.op(), Op::Sin | Op::Cos) { 4 } else { 1 };
            return Ok(());
        } else if record.op() == Op::Extract {
            self.uses[record.args[0]] |= 1 << (record.immediate() & 15);
            return Ok(());
        }
        ir.operands(value).iter().for_each(|&operand| self.count(ir, operand));
        self.vectors += usize::from(record.ty().lanes() > 1 && record.op() != Op::Vector);
        if record.op().is(STAYS) {
            // An atomic counts as a use of itself, which tells it from one whose result is used too.
            if matches!(record.op(), Op::Atomic | Op::ImageAtomic) {
                self.count(ir, value);
            }
            // It counts as a use of itself.
            self.uses[value] = used_again(self.uses[value]);
        }
        match record.op() {
            Op::Vector | Op::Block | Op::Jump => {}
            Op::Branch => self.nodes += 2,
            Op::Dot | Op::Fma => self.nodes += record.count() / 2,
            Op::Phi => self.nodes += 1 + 2 * record.count(),
            Op::Load | Op::Store | Op::Interpolate => return self.visit_access(ir, value),
            Op::IsHelper => self.asks_for_helpers = true,
            Op::Atomic | Op::ImageAtomic | Op::ImageStore => {
                self.writes_memory |= record.op() != Op::Atomic || record.access().space() == Space::Global;
                (self.nodes, self.transfers) = (self.nodes + 12, self.transfers + 2);
            }
            Op::ImageLoad if ir.variable(record.args[0]).dim() == Dim::Subpass => {
                inputs::note_own_pixel(&mut self.inputs)?
            }
            // The latch comes before its header on this walk.
            Op::Exit => ir.phis(record.args[0]).for_each(|phi| self.count(ir, ir[phi].args[1])),
            op if op.is(STAYS) => self.nodes += 1,
            _ => (self.nodes, self.transfers) = (self.nodes + 6, self.transfers + 1),
        }
        Ok(())
    }

    fn visit_access(&mut self, ir: &Ir, value: Value) -> Result<()> {
        let record = &ir[value];
        match if record.op() == Op::Interpolate { Space::Input } else { record.access().space() } {
            Space::Input if ir.asks_for_helper(value) => self.asks_for_helpers = true,
            Space::Input => {
                let lanes = if record.ty().lanes() == 1 { 1 } else { self.uses[value] as u8 };
                inputs::note(ir, value, lanes, self.sample_shading, &mut self.inputs)?;
            }
            Space::Output => {
                (self.nodes, self.transfers, self.outputs) = (self.nodes + 3, self.transfers + 1, self.outputs + 1)
            }
            Space::Private => {
                self.nodes += 2;
                let tables = match &mut self.tables {
                    Some(tables) => tables,
                    none => none.insert(ConstantTables::find(ir, self.scratch)?),
                };
                arrays::note(ir, value, tables, &mut self.arrays)?;
            }
            Space::Global => self.writes_memory |= record.op() == Op::Store,
            _ => {}
        }
        Ok(())
    }
}
