//! The LS stage: a vertex shader before tessellation. It exports nothing, and writes each vertex to LDS, where the
//! control shader's inputs start.

use super::attributes::Attributes;
use super::patch::patch_layout;
use super::source::{Id, Source};
use super::{HardwareStage, Interface, NO_RATS, listed};
use crate::arena::Scratch;
use crate::error::Result;
use crate::ir::Value;
use crate::r600::isa::AluOp;
use crate::r600::layout::{SLOT_BYTES, slots};
use crate::r600::mir::{Src, Vec4};
use crate::r600::registers::{LocalRegisters, StageRegisters};
use crate::r600::select::{self, Context, Flow, Job, Order, Selected, Stage, ring, shared};

pub(super) const STAGE: HardwareStage = HardwareStage { gx2_register_budget: None, select };

struct Local<'i, 's> {
    source: Attributes<'i, 's>,
    vertex_bytes: u32,
    /// The address of this vertex.
    vertex: Src,
    order: Order,
}

fn select<'s>(job: Job, scratch: Scratch<'s>) -> Result<(Selected<'s>, Interface<'s>)> {
    let outputs = listed(&job.output_layout()?.streams[0], scratch)?;
    let (source, vertex_bytes) = (Attributes::new(job, scratch)?, SLOT_BYTES * slots(&outputs)[0]);
    let mut stage = Local { source, vertex_bytes, vertex: Src::NONE, order: Order::default() };
    let selected = select::run(job, &NO_RATS, &mut stage, scratch)?;
    let (source, start) = (stage.source.finish(), job.target.reader.map(|reader| reader.start));
    let registers = LocalRegisters { vertex_bytes, start, semantics: source.semantics };
    Ok((selected, Interface::of(StageRegisters::Local(registers), source.inputs, outputs)))
}

impl Stage for Local<'_, '_> {
    fn note_input(&mut self, load: Value, used: u8) -> Result<()> {
        self.source.note(load, used)
    }

    fn inputs(&self) -> usize {
        self.source.count()
    }

    fn begin(&mut self, cx: &mut Context) -> Result<()> {
        let in_patch = self.source.begin(cx, (self.vertex_bytes != 0).then_some(Id::InPatch))?;
        if self.vertex_bytes != 0 {
            let [start, stride] = match cx.target.reader {
                Some(reader) => [cx.mir.int(reader.start), cx.mir.int(self.vertex_bytes)],
                None => patch_layout(cx).map(|layout| [layout.input_start, layout.input_vertex_bytes])?,
            };
            self.vertex = cx.mir.op3(AluOp::MuladdUint24, [in_patch, stride, start]);
        }
        Ok(())
    }

    fn load_input(&mut self, cx: &mut Context, load: Value) -> Result<Vec4> {
        self.source.load(cx, load)
    }

    fn send(&mut self, cx: &mut Context, write: Value) -> Result<()> {
        let (bytes, data) = (SLOT_BYTES * u32::from(cx.ir[write].immediate()), ring::data_of(cx, write));
        shared::write_dwords(cx, &mut self.order, self.vertex, bytes, data);
        Ok(())
    }

    fn end(&mut self, _: &mut Context, _: &mut Flow) -> Result<()> {
        Ok(())
    }
}
