//! The one-call compiles for the Wii U.

use crate::compile::compile_stage;
use crate::error::{Error, Result};
use crate::ir::Stage;
use crate::r600::gx2::{Form, Writer, Written};
use crate::r600::registers::MAX_VARYINGS;
use crate::r600::{Abi, Chip, Target};
use crate::source::NamedInputs;
use crate::{Options, PairError};

fn under_gx2<'t>(target: &Target<'t>) -> Result<Target<'t>, PairError> {
    if target.chip != Chip::Latte {
        return Err(in_first(Error::unsupported("GX2 output for any chip but latte")));
    }
    Ok(Target { abi: Abi::Gx2, fragment_inputs: None, reader: None, packs_inputs: false, ..*target })
}

fn in_first(error: Error) -> PairError {
    PairError { stage: Stage::Vertex, error }
}

/// Compiles and links a vertex and a fragment shader for the Wii U, and writes them to `output` with their tables.
///
/// The chip must be [`Chip::Latte`], and the ABI is GX2's whatever `target` says. `memory` is free again afterwards.
/// If `output` is too small, the error has a size that is enough.
pub fn compile_gx2(
    [vertex, fragment]: [&[u8]; 2],
    memory: &mut [u8],
    [vertex_options, fragment_options]: [&Options; 2],
    target: &Target,
    form: Form,
    output: &mut [u8],
) -> Result<Written, PairError> {
    let (mut target, mut writer) = (under_gx2(target)?, Writer::new(output, form));
    target.key.next_stage = Default::default();
    let (mut inputs, names) = (heapless::Vec::<_, MAX_VARYINGS>::new(), &NamedInputs::default());
    compile_stage(Stage::Fragment, fragment, names, memory, fragment_options, &target, |program, ir| {
        inputs.extend_from_slice(program.inputs).map_err(|_| Error::limit(MAX_VARYINGS as u32, "varyings"))?;
        writer.add(&program, ir)
    })?;
    let target = Target { fragment_inputs: Some(&inputs), ..target };
    compile_stage(Stage::Vertex, vertex, names, memory, vertex_options, &target, |program, ir| {
        writer.add(&program, ir)
    })?;
    writer.finish().map(Written::of_pair).map_err(in_first)
}

/// As [`compile_gx2`], for one shader, or for a vertex shader and then a geometry shader, a fragment shader or both.
///
/// A lone shader has the layouts of separable stages, and a lone vertex shader feeds what the
/// [key](crate::r600::PipelineKey::next_stage) says. If it cannot be compiled, the error names the vertex stage.
#[cfg(feature = "stages")]
pub fn compile_gx2_stages(
    inputs: &[&[u8]],
    memory: &mut [u8],
    options: &[&Options],
    target: &Target,
    form: Form,
    output: &mut [u8],
) -> Result<crate::r600::gx2::WrittenStages, PairError> {
    let (target, mut writer) = (under_gx2(target)?, Writer::new(output, form));
    let peak_bytes = if let ([input], [options]) = (inputs, options) {
        let added = crate::compile_then(input, memory, options, &target, |program, ir| {
            writer
                .add(&program, ir)
                .map(|()| program.peak_bytes)
                .map_err(|error| PairError { stage: ir.stage(), error })
        });
        added.map_err(in_first)??
    } else {
        let mut add = |program: &_, ir: &crate::ir::Ir| writer.add(program, ir);
        crate::compile_pipeline_then(inputs, memory, options, &target, &mut add)?.vertex.peak_bytes
    };
    writer.finish().map(|written| crate::r600::gx2::WrittenStages { peak_bytes, ..written }).map_err(in_first)
}
