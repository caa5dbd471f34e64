//! The one-call compile for the Wii U.

use crate::compile::compile_stage;
use crate::error::{Error, Result};
use crate::ir::Stage;
use crate::r600::gx2::{Form, Writer, Written};
use crate::r600::registers::MAX_VARYINGS;
use crate::r600::{Abi, Chip, Target};
use crate::{Options, PairError};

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
    if target.chip != Chip::Latte {
        return Err(PairError { stage: Stage::Vertex, error: Error::unsupported("GX2 output for any chip but latte") });
    }
    let target = Target { abi: Abi::Gx2, fragment_inputs: None, ..*target };
    let mut inputs = heapless::Vec::<_, MAX_VARYINGS>::new();
    let (writer, _) = compile_stage(Stage::Fragment, fragment, memory, fragment_options, &target, |program, ir| {
        inputs.extend_from_slice(program.inputs).map_err(|_| Error::limit(MAX_VARYINGS as u32, "varyings"))?;
        Writer::start(output, form, &program, ir)
    })?;
    let target = Target { fragment_inputs: Some(&inputs), ..target };
    compile_stage(Stage::Vertex, vertex, memory, vertex_options, &target, |program, ir| writer.finish(&program, ir))
        .map(|(written, _)| written)
}
