//! The control shader of a pipeline that has none.

use super::backend::{Job, run_as, with_empty_ir};
use super::{Inspection, Program, Target, stages};
use crate::arena::Arena;
use crate::error::{Buffer, Result};

/// Makes the control shader for an evaluation shader that has none, as OpenGL allows, and leaves it in `memory`.
///
/// It sets the levels to the driver's [`DefaultLevels`](super::DriverValueKind::DefaultLevels), and the output patch is
/// the input patch. The `target` has the domain in its key, or is [linked](Target::linked_to) to the evaluation shader.
pub fn default_control_shader<'m>(memory: &'m mut [u8], target: &Target) -> Result<Program<'m>> {
    default_control_shader_in(&Arena::new(memory, Buffer::Arena), target)
}

pub(crate) fn default_control_shader_in<'m>(arena: &Arena<'m>, target: &Target) -> Result<Program<'m>> {
    stages::require_tessellation(target)?;
    let (caller_variable, inspection) = (&|variable| variable, Inspection::default());
    let program = arena.scratch().call(|scratch| {
        with_empty_ir(scratch, |ir| {
            let job = Job { ir, target, caller_variable, inspection, output_layout: None, geometry: None };
            run_as(&job, &stages::hull::DEFAULT_CONTROL, scratch, arena)
        })
    })?;
    Ok(Program { has_packed_inputs: target.reader.is_some(), ..program })
}
