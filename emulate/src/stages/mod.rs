//! Plays the driver, and the neighbouring stages, for geometry and tessellation: for one stage alone, or a pipeline.

mod linked;
mod lone;
mod results;
mod varyings;

pub use linked::simulate_pipeline;
pub(crate) use lone::run_alone;
pub(crate) use results::add_captures;
pub use results::rasteriser_input;

use shaderkiln::r600::check::first_complaint;
use shaderkiln::r600::{Program, Registers};

use crate::simulator::{Fault, FaultKind, Machine, Resource, Simulator, Stage};

fn checked(code: &[u32], registers: &Registers) -> Result<Simulator, Fault> {
    first_complaint(code, registers.chip, Some(registers))?;
    Simulator::new(code, registers)
}

/// Binds the ring of a geometry shader, and gives the stage of its copy shader.
fn copy_stage(program: &Program, geometry: &mut Stage) -> Result<Stage, Fault> {
    let (copy, mut machine) = (program.copy_shader.ok_or(FaultKind::WrongStage.at(0))?, Machine::default());
    machine.resources.insert(copy.ring_resource.into(), Resource::Ring);
    if geometry.machine.resources.insert(copy.ring_resource.into(), Resource::Ring).is_some() {
        return Err(FaultKind::Unsupported("a binding in the ring's resource").at(0));
    }
    Ok(Stage::new(checked(copy.code, &copy.registers)?, machine))
}
