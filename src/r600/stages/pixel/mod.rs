//! The PS stage: a fragment shader.
//!
//! `registers` says what arrives in which register, and has every state register. `inputs` has the code that makes
//! varyings and built-ins from what arrives, and `outputs` the colours and the depth.

mod inputs;
mod outputs;
mod registers;

use super::exports::Exports;
use super::{HardwareStage, Interface};
use crate::arena::Scratch;
use crate::error::Result;
use crate::ir::Value;
use crate::r600::bindings::Rats;
use crate::r600::mir::{Src, Vec4};
use crate::r600::registers::{PixelRegisters, StageRegisters};
use crate::r600::select::{self, Context, Flow, Job, Selected, Stage, StageTraits};
use inputs::PixelInputs;
use registers::Arrivals;

pub(super) const STAGE: HardwareStage = HardwareStage { gx2_register_budget: None, select };
/// The colour targets and the RATs are numbered together.
const TRAITS: StageTraits = StageTraits { rats: Rats::From(outputs::colour_targets), has_helpers: true };

struct Pixel<'i, 's> {
    inputs: PixelInputs<'i, 's>,
    arrivals: Arrivals,
    exports: Exports<'s>,
    interface: Interface<'s>,
}

fn select<'s>(job: Job, scratch: Scratch<'s>) -> Result<(Selected<'s>, Interface<'s>)> {
    let inputs = PixelInputs::new(job.ir, job.target, scratch)?;
    let mut interface = Interface::new(StageRegisters::Pixel(PixelRegisters::default()), scratch)?;
    interface.per_sample_shading = inputs.is_per_sample;
    let mut stage = Pixel { inputs, arrivals: Arrivals::default(), exports: Exports::new(2, scratch)?, interface };
    Ok((select::run(job, &TRAITS, &mut stage, scratch)?, stage.interface))
}

impl Stage for Pixel<'_, '_> {
    fn note_input(&mut self, load: Value, used: u8) -> Result<()> {
        self.inputs.note(load, used)
    }

    fn note_own_pixel(&mut self, read: Value) -> Result<()> {
        self.inputs.note_own_pixel(read)
    }

    fn inputs(&self) -> usize {
        self.inputs.all.list.len()
    }

    fn begin(&mut self, cx: &mut Context) -> Result<()> {
        self.inputs.all.put_in_order();
        if cx.target.key.two_sided_colours != [None; 2] {
            self.inputs.note_back_colours()?;
        }
        self.arrivals.lay_out(cx, &mut self.inputs, &mut self.interface.inputs)?;
        self.inputs.make_early(cx)
    }

    fn load_input(&mut self, cx: &mut Context, load: Value) -> Result<Vec4> {
        self.inputs.load(cx, load)
    }

    fn own_pixel(&mut self, cx: &mut Context) -> Result<[Src; 2]> {
        Ok(self.inputs.own_pixel(cx))
    }

    fn store_output(&mut self, cx: &mut Context, store: Value, data: Vec4, is_nested: bool) -> Result<()> {
        outputs::store(cx, &mut self.exports, store, data, is_nested)
    }

    fn end(&mut self, cx: &mut Context, flow: &mut Flow) -> Result<()> {
        let exported = outputs::export(cx, &mut self.exports, flow, &mut self.interface.outputs)?;
        let state = registers::state(cx, &self.arrivals, &exported, flow.has_discards())?;
        self.interface.registers = StageRegisters::Pixel(state);
        Ok(())
    }
}
