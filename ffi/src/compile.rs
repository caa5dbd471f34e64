//! The one-call compile.

use core::ffi::c_void;

use crate::call::Call;
use crate::options::kiln_options;
use crate::program::kiln_program;
use crate::report::{kiln_report, kiln_status};
use crate::target::kiln_target;

/// A size to start with, for the `memory`, `ir` or `scratch` of any call on a shader of `input_size` bytes.
///
/// Inlining and unrolling can make a rare shader need more. The call then gives KILN_NO_ROOM, and a size to try.
/// GLSL says more in a byte, and has `kiln_glsl_memory_estimate`.
#[unsafe(no_mangle)]
pub extern "C" fn kiln_memory_estimate(input_size: usize) -> usize {
    shaderkiln::memory_estimate(input_size)
}

/// Compiles a shader to machine code. `input` is SPIR-V in either byte order, IR from the separate steps, or GLSL
/// text, whose stage `options.glsl` gives. The size of text does not count a NUL.
///
/// All the work is done in `memory`, and `program` points into it afterwards; the input is no longer needed.
/// `options`, `target` and `report` may be NULL. After a failure `program` is as it was.
///
/// Returns KILN_OK, KILN_INVALID_INPUT, KILN_UNSUPPORTED, KILN_OVER_LIMIT or KILN_NO_ROOM.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_compile(
    input: *const c_void,
    input_size: usize,
    memory: *mut c_void,
    memory_size: usize,
    options: *const kiln_options,
    target: *const kiln_target,
    program: *mut kiln_program,
    report: *mut kiln_report,
) -> kiln_status {
    unsafe {
        Call::run(report, |call| {
            let (input, mut memory) =
                (call.bytes("input", input, input_size)?, call.memory("memory", memory, memory_size)?);
            let out = call.result("program", program)?;
            let options = call.compile_options("options", options, input, &mut memory)?;
            let target = call.target(target, &mut memory)?;
            let program = call.deliver(memory, out, |memory| {
                shaderkiln::compile_then(input, memory, &options, &target, |program, ir| {
                    (program, &raw const *ir.bytes())
                })
            })?;
            call.warn_of_unused(&target, program);
            Ok(())
        })
    }
}
