//! The names of a pair's varyings.

use core::ffi::{c_char, c_void};

use shaderkiln::{Buffer, compare_varyings};

use crate::call::{Call, print};
use crate::gx2::{kiln_gx2_input, pair_failure};
use crate::report::{Failure, kiln_report, kiln_status};

/// Writes a line for each input that a fragment shader reads from a vertex shader's output of an unlike name, for any
/// chip. The two may also be other neighbours in a pipeline, in their order.
/// SPIR-V links by location and the compiles do not look at its names, so call this where the source may have no locations.
///
/// `text` ends with a NUL. `written` is its length without that, so 0 says that all is well. `memory` is free again
/// afterwards; twice the `kiln_memory_estimate` of the larger shader is enough.
///
/// Returns KILN_OK, KILN_INVALID_INPUT, KILN_UNSUPPORTED, KILN_OVER_LIMIT or KILN_NO_ROOM.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_compare_varyings(
    vertex: *const kiln_gx2_input,
    fragment: *const kiln_gx2_input,
    memory: *mut c_void,
    memory_size: usize,
    text: *mut c_char,
    text_size: usize,
    report: *mut kiln_report,
) -> kiln_status {
    unsafe {
        Call::run(report, |call| {
            let (mut memory, text) =
                (call.memory("memory", memory, memory_size)?, call.output("text", text, text_size)?);
            let (inputs, options) = call.pair([vertex, fragment], &mut memory)?;
            let mut length = print(text, "");
            call.peak_bytes = memory.len();
            compare_varyings(inputs, memory, options.each_ref(), &mut |mismatch| {
                length += print(text.get_mut(length..).unwrap_or_default(), format_args!("{mismatch}\n"));
            })
            .map_err(pair_failure)?;
            call.written = length;
            if length < text.len() { Ok(()) } else { Err(Failure::no_room(Buffer::Output, length + 1)) }
        })
    }
}
