//! The hardware stages. Each is one module, with its inputs, its outputs and its state registers.
//!
//! A stage of the API is not a stage of the hardware: which one a shader runs as is decided here, in [`choose`], and
//! nowhere else.
//!
//! | Stage | Module | Its inputs | Its outputs |
//! | --- | --- | --- | --- |
//! | VS | `vertex` | `attributes` or `domain` | `rasteriser`, `capture` |
//! | VS | `copy` | a ring | the same |
//! | ES | `export` | `attributes` or `domain` | a ring |
//! | GS | `geometry` | `varyings` in a ring | a ring |
//! | LS | `local` | `attributes` | a `patch` |
//! | HS | `hull` | `varyings` in a `patch` | the same |
//! | PS, CS | `pixel`, `compute` | their own | their own |
//!
//! `inputs` and `exports` have the bookkeeping that several stages share.

mod attributes;
pub(super) mod capture;
mod compute;
pub(super) mod copy;
mod domain;
mod export;
mod exports;
mod geometry;
pub(super) mod hull;
mod inputs;
mod local;
pub(super) mod patch;
mod pixel;
pub(super) mod rasteriser;
mod source;
mod varyings;
mod vertex;

use spirv::BuiltIn;

use super::bindings::Rats;
use super::mir::Src;
use super::registers::{MAX_PATCH_VERTICES, StageRegisters};
use super::select::{Context, Job, Selected, StageTraits};
use super::{DriverValueKind, NextStage, Target, Uniforms, Varying};
use crate::arena::{List, Scratch};
use crate::error::{Detail, Enumerant, Error, Result};
use crate::ir::{Ir, Stage};

/// Whether this build has stream-out, geometry and tessellation.
pub(super) const HAS_STAGES: bool = cfg!(feature = "stages");

/// Those of every stage before the rasteriser.
const NO_RATS: StageTraits = StageTraits {
    rats: Rats::None("writing a storage buffer or image before the rasteriser, on the R600 family,"),
    has_helpers: false,
};
const NO_DOMAIN: Error = Error::invalid("the shader does not declare the domain, and the target does not give it");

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
        Ok(Self::of(registers, scratch.list(4)?, scratch.list(4)?))
    }

    #[inline]
    fn of(registers: StageRegisters, inputs: List<'s, Varying>, outputs: List<'s, Varying>) -> Self {
        Self { registers, inputs, outputs, per_sample_shading: false }
    }
}

pub(super) fn listed<'s>(varyings: &[Varying], scratch: Scratch<'s>) -> Result<List<'s, Varying>> {
    let mut list = scratch.list(varyings.len())?;
    list.extend_from_slice(varyings).map(|()| list)
}

/// The built-ins that any stage may read.
fn view_or_device(cx: &mut Context, input: &inputs::Input) -> Result<Src> {
    match input.key.built_in() {
        Some(BuiltIn::ViewIndex) => cx.resources.driver_value(DriverValueKind::ViewIndex, 0).map(|[view]| view),
        Some(BuiltIn::DeviceIndex) => Ok(Src::ZERO),
        _ => Err(input.unsupported()),
    }
}

/// Whether the shader's outputs go to a ring or to LDS.
#[inline]
pub fn writes_outputs_to_memory(ir: &Ir, target: &Target) -> bool {
    HAS_STAGES
        && match ir.stage() {
            Stage::Vertex | Stage::TessellationEvaluation => target.key.next_stage != NextStage::Fragment,
            stage => matches!(stage, Stage::Geometry | Stage::TessellationControl),
        }
}

pub fn require_tessellation(target: &Target) -> Result<()> {
    target.chip.require_built()?;
    match () {
        _ if !target.chip.as_built().generation().is_evergreen_or_later() => {
            Err(Error::unsupported("tessellation before Evergreen"))
        }
        _ if !HAS_STAGES => Err(NO_STAGES),
        _ if target.key.patch_vertices.is_some_and(|count| !(1..=MAX_PATCH_VERTICES).contains(&count.into())) => {
            Err(Error::invalid("a patch has from 1 to 32 vertices"))
        }
        _ => Ok(()),
    }
}

const NO_STAGES: Error =
    Error::unsupported("stream-out, geometry or tessellation, in a build without the `stages` feature,");

/// As [`choose`], for all that is not a plain vertex shader before the rasteriser.
#[cold]
fn choose_later(ir: &Ir, target: &Target) -> Result<&'static HardwareStage> {
    let next = target.key.next_stage;
    let is_tessellated = matches!(ir.stage(), Stage::TessellationControl | Stage::TessellationEvaluation);
    if is_tessellated || (ir.stage() == Stage::Vertex && next == NextStage::Tessellation) {
        require_tessellation(target)?;
    }
    Ok(match (ir.stage(), next) {
        _ if !HAS_STAGES => return Err(NO_STAGES),
        (Stage::Vertex, NextStage::Fragment) => &vertex::STAGE,
        (Stage::Vertex, NextStage::Geometry) => &export::STAGE,
        (Stage::Vertex, NextStage::Tessellation) => &local::STAGE,
        (Stage::TessellationControl, NextStage::Geometry) => {
            return Err(Error::invalid("a control shader cannot feed a geometry shader"));
        }
        (Stage::TessellationControl, _) => &hull::STAGE,
        (Stage::TessellationEvaluation, NextStage::Fragment) => &vertex::EVALUATION,
        (Stage::TessellationEvaluation, NextStage::Geometry) => &export::EVALUATION,
        (Stage::TessellationEvaluation, _) => {
            return Err(Error::invalid("an evaluation shader cannot feed tessellation"));
        }
        _ if target.uniforms == Uniforms::Registers => {
            return Err(Error::unsupported("a geometry shader with uniform registers"));
        }
        _ => &geometry::STAGE,
    })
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
        _ if is_evergreen && target.uniforms == Uniforms::Registers => "reading uniform registers from Evergreen on",
        Stage::Vertex if target.key.next_stage == NextStage::Fragment && !capture::has_any(ir, target) => {
            return Ok(&vertex::STAGE);
        }
        stage if stage.precedes_rasteriser() => return choose_later(ir, target),
        Stage::Fragment => return Ok(&pixel::STAGE),
        Stage::Compute if is_evergreen => return Ok(&compute::STAGE),
        Stage::Compute => "a compute shader before Evergreen",
        Stage::Task | Stage::Mesh => "a task or mesh shader on the R600 family",
        _ => "ray tracing on the R600 family",
    }))
}
