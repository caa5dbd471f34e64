//! The ES stage: a vertex or an evaluation shader before a geometry shader. It exports nothing, and writes each vertex to
//! a ring, whose items have SQ_ESGS_RING_ITEMSIZE dwords.

use super::attributes::Attributes;
use super::domain::DomainPoint;
use super::geometry::require_own_ring;
use super::source::Source;
use super::{HardwareStage, Interface, NO_RATS, listed};
use crate::arena::Scratch;
use crate::error::Result;
use crate::ir::Value;
use crate::r600::layout::{SLOT_DWORDS, ring_slots};
use crate::r600::mir::{Src, Vec4, only};
use crate::r600::registers::{ExportRegisters, StageRegisters};
use crate::r600::select::{self, Context, Flow, Job, Selected, Stage, ring};

pub(super) const STAGE: HardwareStage =
    HardwareStage { gx2_register_budget: Some(44), select: |job, scratch| select::<Attributes>(job, scratch) };
pub(super) const EVALUATION: HardwareStage =
    HardwareStage { gx2_register_budget: None, select: |job, scratch| select::<DomainPoint>(job, scratch) };

struct Export<S> {
    source: S,
    slots: u32,
    has_last_slot: bool,
    writes: ring::Writes,
}

fn select<'i, 's, S: Source<'i, 's>>(job: Job<'i>, scratch: Scratch<'s>) -> Result<(Selected<'s>, Interface<'s>)> {
    let outputs = listed(&job.output_layout()?.streams[0], scratch)?;
    let mut stage = Export {
        source: S::new(job, scratch)?,
        slots: ring_slots(&outputs),
        has_last_slot: false,
        writes: Default::default(),
    };
    let selected = select::run(job, &NO_RATS, &mut stage, scratch)?;
    require_own_ring(&selected.bindings, job.target)?;
    let (source, ring_item_size) = (stage.source.finish(), SLOT_DWORDS * stage.slots);
    let registers = ExportRegisters { ring_item_size, semantics: source.semantics, tessellator: source.tessellator };
    Ok((selected, Interface::of(StageRegisters::Export(registers), source.inputs, outputs)))
}

impl<'i, 's, S: Source<'i, 's>> Stage for Export<S> {
    fn note_input(&mut self, load: Value, used: u8) -> Result<()> {
        self.source.note(load, used)
    }

    fn inputs(&self) -> usize {
        self.source.count()
    }

    fn begin(&mut self, cx: &mut Context) -> Result<()> {
        self.source.begin(cx, None).map(drop)
    }

    fn load_input(&mut self, cx: &mut Context, load: Value) -> Result<Vec4> {
        self.source.load(cx, load)
    }

    fn send(&mut self, cx: &mut Context, write: Value) -> Result<()> {
        let (slot, data) = (u32::from(cx.ir[write].immediate()), ring::data_of(cx, write));
        self.has_last_slot |= slot + 1 == self.slots;
        ring::write(&mut cx.mir, &mut self.writes, 0, Src::NONE, slot, data);
        Ok(())
    }

    fn end(&mut self, cx: &mut Context, _: &mut Flow) -> Result<()> {
        // The Wii U's emulators take the size of a vertex from the writes.
        if cx.mir.is_emulated() && !self.has_last_slot {
            ring::write(&mut cx.mir, &mut self.writes, 0, Src::NONE, self.slots - 1, only(Src::ZERO));
        }
        Ok(())
    }
}
