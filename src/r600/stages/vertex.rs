//! The VS stage with a vertex or an evaluation shader in it. It feeds the [`Rasteriser`], and stream-out.

use super::attributes::Attributes;
use super::capture::Captures;
use super::domain::DomainPoint;
use super::exports::Stored;
use super::rasteriser::{Rasteriser, cell_of};
use super::source::{Id, Source};
use super::{HAS_STAGES, HardwareStage, Interface, NO_RATS};
use crate::arena::Scratch;
use crate::error::Result;
use crate::ir::{self, Ir, Value};
use crate::r600::Varying;
use crate::r600::layout::Cell;
use crate::r600::mir::{Src, Vec4};
use crate::r600::registers::{StageRegisters, VertexRegisters};
use crate::r600::select::{self, Context, Flow, Job, Selected, Stage};

pub(super) const STAGE: HardwareStage =
    HardwareStage { gx2_register_budget: Some(48), select: |job, scratch| select::<Attributes>(job, scratch) };
pub(super) const EVALUATION: HardwareStage =
    HardwareStage { gx2_register_budget: None, select: |job, scratch| select::<DomainPoint>(job, scratch) };

struct Vertex<'i, 's, S> {
    ir: &'i Ir<'i>,
    source: S,
    rasteriser: Rasteriser<'s>,
    captures: Option<Captures<'s>>,
}

fn select<'i, 's, S: Source<'i, 's>>(job: Job<'i>, scratch: Scratch<'s>) -> Result<(Selected<'s>, Interface<'s>)> {
    let (source, rasteriser) = (S::new(job, scratch)?, Rasteriser::new(scratch)?);
    let mut stage = Vertex { ir: job.ir, source, rasteriser, captures: Captures::of(job.ir, job.target, scratch)? };
    let selected = select::run(job, &NO_RATS, &mut stage, scratch)?;
    let (source, Rasteriser { registers, outputs, .. }) = (stage.source.finish(), stage.rasteriser);
    let stream_out = stage.captures.map(|captures| captures.registers).unwrap_or_default();
    let registers =
        VertexRegisters { semantics: source.semantics, tessellator: source.tessellator, stream_out, ..registers };
    Ok((selected, Interface::of(StageRegisters::Vertex(registers), source.inputs, outputs)))
}

impl<'i, 's, S: Source<'i, 's>> Stage for Vertex<'i, 's, S> {
    fn note_input(&mut self, load: Value, used: u8) -> Result<()> {
        self.source.note(load, used)
    }

    fn inputs(&self) -> usize {
        self.source.count()
    }

    fn begin(&mut self, cx: &mut Context) -> Result<()> {
        let target = cx.target;
        let is_linked = target.fragment_inputs.is_some();
        let passes_id = HAS_STAGES
            && if is_linked {
                target.components_read(Varying::PRIMITIVE_ID.into()) != 0
            } else {
                target.key.primitive_id
            };
        let id = self.source.begin(cx, passes_id.then_some(Id::Primitive))?;
        self.rasteriser.registers.exports_primitive_id = passes_id;
        if passes_id {
            self.rasteriser.set_parameter(target, Cell::new(Varying::PRIMITIVE_ID, 0), id, true)
        } else {
            Ok(())
        }
    }

    fn load_input(&mut self, cx: &mut Context, load: Value) -> Result<Vec4> {
        self.source.load(cx, load)
    }

    fn store_output(&mut self, cx: &mut Context, store: Value, data: Vec4, is_nested: bool) -> Result<()> {
        let stored = Stored::by(self.ir, store, data, is_nested)?;
        if let Some(captures) = self.captures.as_mut().filter(|_| HAS_STAGES) {
            let component = u32::from(stored.variable.component);
            let mut dwords = stored.dwords();
            dwords.try_for_each(|(operand, dword): (Src, u32)| {
                if cx.target.captures.is_empty() {
                    return captures.set(stored.variable, dword.wrapping_sub(component), operand);
                }
                cell_of(stored.variable, dword).map(|cell| captures.set_listed(cx.target, 0, cell, operand))
            })?;
        }
        self.rasteriser.store(cx, &stored)
    }

    fn end(&mut self, cx: &mut Context, _: &mut Flow) -> Result<()> {
        if let Some(captures) = self.captures.as_mut().filter(|_| HAS_STAGES) {
            captures.write(cx, 0, &mut |before, after| self.rasteriser.prefer(before, after));
        }
        if let Some(location) = cx.target.edge_flag().filter(|_| self.ir.stage() == ir::Stage::Vertex) {
            self.rasteriser.take_edge_flag(cx, location)?;
        }
        self.rasteriser.export(cx)
    }
}
