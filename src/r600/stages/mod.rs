//! The hardware stages. Each is one module, with its inputs, its outputs and its state registers.
//!
//! A stage of the API is not a stage of the hardware: which one a shader runs as is decided here, in [`choose`], and
//! nowhere else. `inputs` and `exports` have the bookkeeping that several stages share.

mod compute;
mod exports;
mod inputs;
mod pixel;
mod vertex;

use super::registers::StageRegisters;
use super::select::{Job, Selected};
use super::{Target, Uniforms, Varying};
use crate::arena::{List, Scratch};
use crate::error::{Detail, Enumerant, Error, Result};
use crate::ir::{Ir, Modes, Stage};

pub struct HardwareStage {
    /// The register budget under GX2, if that is less than a shader can name.
    pub gx2_register_budget: Option<u8>,
    /// Runs instruction selection with this stage.
    pub select: for<'s> fn(Job, Scratch<'s>) -> Result<(Selected<'s>, Interface<'s>)>,
}

/// What a stage finds out for the driver.
pub struct Interface<'s> {
    pub registers: StageRegisters,
    pub inputs: List<'s, Varying>,
    pub outputs: List<'s, Varying>,
    pub per_sample_shading: bool,
}

impl<'s> Interface<'s> {
    fn new(registers: StageRegisters, scratch: Scratch<'s>) -> Result<Self> {
        Ok(Self { registers, inputs: scratch.list(4)?, outputs: scratch.list(4)?, per_sample_shading: false })
    }
}

/// The stage that a shader runs as.
pub fn choose(ir: &Ir, target: &Target) -> Result<&'static HardwareStage> {
    target.chip.require_built()?;
    if let Some(mode) = ir.modes().find(|mode| mode.needs_full_floats()) {
        let error = Error::unsupported("on the R600 family, for 32-bit floats,");
        return Err(error.naming(Detail::Spirv(Enumerant::ExecutionMode, mode.number)));
    }
    let is_evergreen = target.chip.as_built().generation().is_evergreen_or_later();
    Err(Error::unsupported(match ir.stage() {
        _ if ir.info().modes().contains(Modes::XFB) => "stream-out (transform feedback)",
        _ if is_evergreen && target.uniforms == Uniforms::Registers => "reading uniform registers from Evergreen on",
        Stage::Vertex => return Ok(&vertex::STAGE),
        Stage::Fragment => return Ok(&pixel::STAGE),
        Stage::Compute if is_evergreen => return Ok(&compute::STAGE),
        Stage::Compute => "a compute shader before Evergreen",
        Stage::Geometry => "a geometry shader on the R600 family",
        Stage::TessellationControl | Stage::TessellationEvaluation => "tessellation on the R600 family",
        Stage::Task | Stage::Mesh => "a task or mesh shader on the R600 family",
        _ => "ray tracing on the R600 family",
    }))
}
