//! Compiles a geometry shader together with its copy shader.

use super::backend::{Job, keep, run_as, with_empty_ir};
use super::stages::{self, HardwareStage};
use super::{CopyShader, Program, RingOutput, Target};
use crate::arena::{Arena, Scratch};
use crate::error::{Buffer, Result};

/// Enough for a copy shader of a dozen exports.
const FIRST_ROOM: usize = 512;

/// A result's tables must lie in a row, so the copy shader waits in scratch until the geometry shader has left its own.
#[cold]
pub(super) fn compile_with<'s>(
    job: &Job,
    stage: &HardwareStage,
    scratch: Scratch,
    output: &Arena<'s>,
) -> Result<Program<'s>> {
    // The geometry shader's register budget is not that of the VS stage.
    let (target, geometry) = (&Target { max_gprs: None, ..*job.target }, Some(job.ir));
    let mut memory = scratch.list(0)?;
    loop {
        memory.resize(FIRST_ROOM.max(2 * memory.len()), 0)?;
        // No other arena has this role, so its shortage can be told from theirs.
        let waiting = Arena::new(&mut memory, Buffer::Output);
        let copy = scratch.scope(|scratch| {
            with_empty_ir(scratch, |ir| {
                run_as(&Job { ir, target, geometry, ..*job }, &stages::copy::STAGE, scratch, &waiting)
            })
        });
        match copy {
            Err(error) if error.room().is_some_and(|(buffer, _)| buffer == Buffer::Output) => {}
            copy => return join(job, &copy?, run_as(job, stage, scratch, output)?, output),
        }
    }
}

fn join<'s>(job: &Job, copy: &Program, geometry: Program<'s>, output: &Arena<'s>) -> Result<Program<'s>> {
    let streams = job.output_layout.iter().flat_map(|layout| (0..).zip(&layout.streams));
    let runs = streams.flat_map(|(stream, layout)| layout.iter().map(move |run| (stream, run)));
    let ring = output.lasting(runs.clone().count(), RingOutput::default())?;
    for (listed, (stream, run)) in ring.iter_mut().zip(runs) {
        *listed = RingOutput { stream, location: run.location, components: run.components, dword: run.slot };
    }
    let (code, outputs) = (keep(copy.code, output)?, keep(copy.outputs, output)?);
    let copy_shader =
        Some(CopyShader { code, registers: copy.registers, ring_resource: job.target.ring_resource(), ring });
    Ok(Program { outputs, copy_shader, peak_bytes: output.peak_bytes(), ..geometry })
}
