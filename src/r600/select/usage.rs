//! One walk backwards over the IR, before selection: what is used, how often, and how large the tables must be.

use super::arrays::Arrays;
use super::builder::Estimate;
use super::{Stage, at};
use crate::arena::{Scratch, Table};
use crate::error::Result;
use crate::ir::{Dim, Ir, Op, Record, Space, Traits, Type, Value};

/// How a value is used. One that is not need not be selected.
#[derive(Clone, Copy, Default)]
pub(super) struct Uses(u8);

/// What must stay counts as a use of itself.
const USED: u8 = 1 << 0;
const USED_AGAIN: u8 = 1 << 1;
/// The bit of the first of four components. The two bits below it mean nothing.
const FIRST_COMPONENT: u8 = 1 << 4;

impl Uses {
    #[inline(always)]
    fn add(&mut self, component: usize) {
        self.0 |= ((self.0 & USED) * USED_AGAIN) | USED | FIRST_COMPONENT << (component % 4);
    }

    #[inline(always)]
    fn add_whole(&mut self) {
        self.0 = self.0 << 1 | USED | (0xF * FIRST_COMPONENT);
    }

    #[inline(always)]
    pub(super) fn is_used(self) -> bool {
        self.0 != 0
    }

    #[inline(always)]
    pub(super) fn is_used_once(self) -> bool {
        self.0 & USED_AGAIN == 0
    }

    /// One bit for each of the first four components that is used, of a value of type `ty`.
    #[inline]
    pub(super) fn components(self, ty: Type) -> u8 {
        if ty.lanes() == 1 { 1 } else { (self.0 / FIRST_COMPONENT) & ((1 << ty.lanes().min(4)) - 1) }
    }
}

/// What the shader does anywhere, which changes how other operations are selected.
#[derive(Clone, Copy, Default)]
pub struct Effects {
    /// Whether any storage buffer or image is written.
    pub writes_memory: bool,
    pub asks_for_helpers: bool,
    /// Whether one of an array of resources is chosen at run time.
    pub chooses_resources: bool,
}

pub(super) struct Usage<'s> {
    pub uses: Table<'s, Uses>,
    pub effects: Effects,
    pub size: Estimate,
    /// How many vectors are made other than from their components, and how many stores go to outputs.
    pub vectors: usize,
    pub outputs: usize,
}

const STAYS: Traits = Traits::EFFECT.union(Traits::LABEL).union(Traits::TERMINATOR);

/// Whether it reads memory that others can write, and must do so even if nothing uses the result.
#[cold]
fn is_volatile_read(ir: &Ir, value: Value) -> bool {
    let is_shared = || matches!(ir[value].access().space(), Space::Global | Space::Shared);
    ir.has_effect(value) && (ir[value].op() == Op::ImageLoad || is_shared())
}

/// It also tells `stage` of each input that is read, and `arrays` of each access to one.
pub(super) fn find<'s>(ir: &Ir, stage: &mut dyn Stage, arrays: &mut Arrays, scratch: Scratch<'s>) -> Result<Usage<'s>> {
    let (uses, size) =
        (scratch.table(ir.record_count(), Uses::default())?, Estimate { nodes: 12, words: 1, ..Estimate::default() });
    let mut usage = Usage { uses, effects: Effects::default(), size, vectors: 0, outputs: 0 };
    for (value, record) in ir.walk_back_to(ir.before_work()) {
        let op = record.op();
        if !usage.uses[value].is_used() {
            if op.is(Traits::READS) && !op.is_any(STAYS) && is_volatile_read(ir, value) {
                usage.uses[value].add(0);
            } else if !op.is_any(STAYS) {
                continue;
            }
        }
        if op == Op::Extract {
            usage.uses[record.vector()].add(record.component());
        } else if op.is(Traits::SCALAR) {
            // The fields that it does not use name no value, whose count means nothing.
            record.triple().into_iter().for_each(|operand| usage.uses[operand].add_whole());
            usage.size.nodes += if matches!(op, Op::Sin | Op::Cos) { 4 } else { 1 };
        } else if let Err(error) = usage.visit(ir, value, record, stage, arrays) {
            return Err(at(error, value));
        }
    }
    usage.visit_leading_loads(ir, stage)?;
    usage.size.nodes += usage.size.nodes / 8 + 6 * stage.inputs();
    Ok(usage)
}

impl Usage<'_> {
    #[inline(never)]
    fn visit_leading_loads(&mut self, ir: &Ir, stage: &mut dyn Stage) -> Result<()> {
        let (mut value, mut components) = (ir.before_work(), 0);
        while value != Value::ENTRY {
            let (record, uses) = (&ir[value], &mut self.uses[value]);
            if record.op() == Op::Extract {
                components |= ((uses.0 & USED) * FIRST_COMPONENT) << (record.component() % 4);
            } else {
                self.vectors += 1;
                uses.0 |= components | u8::from(core::mem::take(&mut components) != 0);
                if record.access().is_in(Space::Input) && uses.is_used() {
                    let noted = super::require_32_bits(record.ty());
                    noted
                        .and_then(|()| stage.note_input(value, uses.components(record.ty())))
                        .map_err(|error| at(error, value))?;
                }
            }
            value = record.prev();
        }
        Ok(())
    }

    #[cfg_attr(not(small), inline(always))]
    fn visit(
        &mut self,
        ir: &Ir,
        value: Value,
        record: &Record,
        stage: &mut dyn Stage,
        arrays: &mut Arrays,
    ) -> Result<()> {
        let size = &mut self.size;
        ir.visit_operands(record, |operand| self.uses[operand].add_whole());
        self.vectors += usize::from(record.ty().lanes() > 1 && record.op() != Op::Vector);
        if record.op().is_any(STAYS) {
            self.uses[value].add_whole();
        }
        match record.op() {
            Op::Vector | Op::Block | Op::Jump => {}
            Op::Branch => size.nodes += 2,
            Op::Dot | Op::Fma => size.nodes += record.count() / 2,
            Op::Phi => {
                (size.nodes, size.hints) = (size.nodes + 1 + 2 * record.count(), size.hints + 2 * record.count() + 1)
            }
            Op::Load | Op::Store | Op::Interpolate => return self.visit_access(ir, value, record, stage, arrays),
            Op::Element if cfg!(feature = "counters") => {
                let is_resource = !matches!(ir.variable(value).space(), Space::Input | Space::Output);
                self.effects.chooses_resources |= is_resource && ir.constant(record.index()).is_none();
                (size.nodes, size.words) = (size.nodes + 6, size.words + 1);
            }
            Op::IsHelper => self.effects.asks_for_helpers = true,
            Op::Atomic | Op::ImageAtomic | Op::ImageStore => {
                self.effects.writes_memory |= record.op() != Op::Atomic || record.access().space() == Space::Global;
                (size.nodes, size.words) = (size.nodes + 12, size.words + 2);
            }
            Op::ImageLoad if ir.variable(record.image()).dim() == Dim::Subpass => stage.note_own_pixel(value)?,
            // The latch comes before its header on this walk.
            Op::Exit => ir.phis(record.opener()).for_each(|phi| self.uses[ir[phi].carried()].add_whole()),
            op if op.is_any(STAYS) => size.nodes += 1,
            _ => (size.nodes, size.words) = (size.nodes + 6, size.words + 1),
        }
        Ok(())
    }

    #[cfg_attr(not(small), inline(always))]
    fn visit_access(
        &mut self,
        ir: &Ir,
        value: Value,
        record: &Record,
        stage: &mut dyn Stage,
        arrays: &mut Arrays,
    ) -> Result<()> {
        match if record.op() == Op::Interpolate { Space::Input } else { record.access().space() } {
            Space::Input if ir.asks_for_helper(value) => self.effects.asks_for_helpers = true,
            Space::Input => {
                super::require_32_bits(record.ty())?;
                stage.note_input(value, self.uses[value].components(record.ty()))?;
            }
            Space::Output => (self.size.nodes, self.outputs) = (self.size.nodes + 3, self.outputs + 1),
            Space::Private => {
                self.size.nodes += 2;
                arrays.note(ir, value)?;
            }
            Space::Global => self.effects.writes_memory |= record.op() == Op::Store,
            _ => {}
        }
        Ok(())
    }
}
