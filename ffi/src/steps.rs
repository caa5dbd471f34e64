//! The separate steps, which keep the IR in one buffer and work in another.

use core::ffi::c_void;

use shaderkiln::ir::Ir;
use shaderkiln::{Buffer, passes, spirv};

use crate::call::Call;
use crate::options::kiln_options;
use crate::report::{kiln_report, kiln_status};

/// Reads SPIR-V, in either byte order, into `ir`. `written` counts the bytes of IR; copying them copies the shader.
///
/// `options` and `report` may be NULL, here and in the next two. After a failure `ir` holds nothing of use.
/// Returns KILN_OK, KILN_INVALID_INPUT, KILN_UNSUPPORTED, KILN_OVER_LIMIT or KILN_NO_ROOM.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_read_spirv(
    spirv: *const c_void,
    spirv_size: usize,
    ir: *mut c_void,
    ir_size: usize,
    scratch: *mut c_void,
    scratch_size: usize,
    options: *const kiln_options,
    report: *mut kiln_report,
) -> kiln_status {
    unsafe {
        Call::run(report, |call| {
            let (spirv, options) = (call.bytes("spirv", spirv, spirv_size)?, call.options("options", options)?);
            let (ir, work) = (
                call.arena("ir", ir, ir_size, Buffer::Ir)?,
                call.arena("scratch", scratch, scratch_size, Buffer::Scratch)?,
            );
            call.written = spirv::read(spirv, &ir, work.scratch(), &options)?.bytes().len();
            call.peak_bytes = work.peak_bytes();
            Ok(())
        })
    }
}

/// As `kiln_read_spirv`, for GLSL text, whose stage `options.glsl` gives.
#[cfg(feature = "glsl")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_read_glsl(
    text: *const c_void,
    text_size: usize,
    ir: *mut c_void,
    ir_size: usize,
    scratch: *mut c_void,
    scratch_size: usize,
    options: *const kiln_options,
    report: *mut kiln_report,
) -> kiln_status {
    unsafe {
        Call::run(report, |call| {
            call.has_scratch = true;
            let (text, ir) = (call.bytes("text", text, text_size)?, call.arena("ir", ir, ir_size, Buffer::Ir)?);
            let mut scratch = call.memory("scratch", scratch, scratch_size)?;
            let options = call.text_options(options, text, &mut scratch)?;
            let work = shaderkiln::arena::Arena::new(scratch, Buffer::Scratch);
            call.written = shaderkiln::glsl::read(text, &ir, work.scratch(), &options)?.bytes().len();
            call.peak_bytes = work.peak_bytes();
            Ok(())
        })
    }
}

/// Optimises in place the IR that `ir` starts with. `ir_size` is the whole buffer, into which the IR may grow.
/// `written` counts its bytes afterwards.
///
/// Returns KILN_OK; KILN_INVALID_INPUT, if the IR fails verification, and it is then not written to; or
/// KILN_UNSUPPORTED, KILN_OVER_LIMIT or KILN_NO_ROOM, and it is then valid and means the same, but is partly optimised.
/// After KILN_INTERNAL_ERROR it is spoilt, and no call takes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_optimize(
    ir: *mut c_void,
    ir_size: usize,
    scratch: *mut c_void,
    scratch_size: usize,
    options: *const kiln_options,
    report: *mut kiln_report,
) -> kiln_status {
    unsafe {
        Call::run(report, |call| {
            let (ir, work) = (
                call.arena("ir", ir, ir_size, Buffer::Ir)?,
                call.arena("scratch", scratch, scratch_size, Buffer::Scratch)?,
            );
            let (options, mut ir) = (call.options("options", options)?, Ir::open(&ir, ir_size, work.scratch())?);
            call.passes_cut_short = passes::optimize(&mut ir, work.scratch(), &options)?.cut_short().bits();
            (call.written, call.peak_bytes) = (ir.bytes().len(), work.peak_bytes());
            Ok(())
        })
    }
}

/// Writes IR as little-endian SPIR-V. `written` counts its bytes. Read and optimise it under KILN_PROFILE_GENERIC.
///
/// Returns KILN_OK, KILN_INVALID_INPUT, KILN_UNSUPPORTED, KILN_OVER_LIMIT or KILN_NO_ROOM.
#[cfg(feature = "spirv-write")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_write_spirv(
    ir: *const c_void,
    ir_size: usize,
    spirv: *mut c_void,
    spirv_size: usize,
    scratch: *mut c_void,
    scratch_size: usize,
    report: *mut kiln_report,
) -> kiln_status {
    unsafe {
        Call::run(report, |call| {
            let (ir, spirv) = (call.bytes("ir", ir, ir_size)?, call.memory("spirv", spirv, spirv_size)?);
            let work = call.arena("scratch", scratch, scratch_size, Buffer::Scratch)?;
            call.written = Ir::view(ir, work.scratch(), |ir| spirv::write(ir, work.scratch(), spirv))??;
            call.peak_bytes = work.peak_bytes();
            Ok(())
        })
    }
}

/// The three steps in one call: optimises SPIR-V, IR or GLSL text, and writes it to `spirv`. `written` counts its bytes.
///
/// A module keeps all its entry points unless `options` choose one. All the work is done in `memory`, for whose size see
/// kiln_memory_estimate. `options` and `report` may be NULL. After a failure `spirv` holds nothing of use.
/// With several entry points, the size that a report suggests for `spirv` is enough only for one more.
///
/// Returns KILN_OK, KILN_INVALID_INPUT, KILN_UNSUPPORTED, KILN_OVER_LIMIT or KILN_NO_ROOM.
#[cfg(feature = "spirv-write")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_optimize_spirv(
    input: *const c_void,
    input_size: usize,
    spirv: *mut c_void,
    spirv_size: usize,
    memory: *mut c_void,
    memory_size: usize,
    options: *const kiln_options,
    report: *mut kiln_report,
) -> kiln_status {
    unsafe {
        Call::run(report, |call| {
            let (input, out) = (call.bytes("input", input, input_size)?, call.memory("spirv", spirv, spirv_size)?);
            let mut memory = call.memory("memory", memory, memory_size)?;
            let options = call.reading_options("options", options, input, &mut memory)?;
            let done = spirv::optimize(input, memory, &options, out)?;
            (call.written, call.peak_bytes) = (done.bytes, done.peak_bytes);
            call.passes_cut_short = done.passes_cut_short.bits();
            Ok(())
        })
    }
}

/// Checks the IR that `ir` starts with, from any source. `written` counts its bytes.
///
/// Returns KILN_OK, KILN_INVALID_INPUT, KILN_UNSUPPORTED (a later format), KILN_OVER_LIMIT or KILN_NO_ROOM.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_verify(
    ir: *const c_void,
    ir_size: usize,
    scratch: *mut c_void,
    scratch_size: usize,
    report: *mut kiln_report,
) -> kiln_status {
    unsafe {
        Call::run(report, |call| {
            let (ir, work) =
                (call.bytes("ir", ir, ir_size)?, call.arena("scratch", scratch, scratch_size, Buffer::Scratch)?);
            call.written = Ir::view(ir, work.scratch(), |ir| ir.bytes().len())?;
            call.peak_bytes = work.peak_bytes();
            Ok(())
        })
    }
}

/// Prints IR in its text form, with a NUL after it. `written` counts the text without the NUL.
///
/// Returns KILN_OK, KILN_INVALID_INPUT, KILN_UNSUPPORTED, KILN_OVER_LIMIT or KILN_NO_ROOM.
#[cfg(feature = "text")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_print_ir(
    ir: *const c_void,
    ir_size: usize,
    text: *mut core::ffi::c_char,
    text_size: usize,
    scratch: *mut c_void,
    scratch_size: usize,
    report: *mut kiln_report,
) -> kiln_status {
    unsafe {
        Call::run(report, |call| {
            let (ir, text) = (call.bytes("ir", ir, ir_size)?, call.output("text", text, text_size)?);
            let work = call.arena("scratch", scratch, scratch_size, Buffer::Scratch)?;
            let print = |ir: &Ir| call.print(text, shaderkiln::ir::text::Text::new(ir, work.scratch())?);
            Ir::view(ir, work.scratch(), print)??;
            call.peak_bytes = work.peak_bytes();
            Ok(())
        })
    }
}
