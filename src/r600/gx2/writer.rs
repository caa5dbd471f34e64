//! Puts a pair of shaders in the output buffer.
//!
//! Linking compiles the pixel shader first, and its names are gone once the vertex shader takes over the arena. So it
//! is written at once, at the start. A file has the vertex shader first, and the pixel shader is then moved behind it.

use super::file::{self, HEADER_BYTES, Place};
use super::head::{Head, WORD, put};
use super::{ALIGNMENT, Form, Written};
use crate::error::{Buffer, Error, Result};
use crate::ir::Ir;
use crate::r600::Program;

pub(crate) struct Writer<'o> {
    output: &'o mut [u8],
    form: Form,
    pixel: Place,
    peak_bytes: usize,
    cut_short: crate::Passes,
}

impl<'o> Writer<'o> {
    /// Writes the pixel shader.
    pub fn start(output: &'o mut [u8], form: Form, program: &Program, ir: &Ir) -> Result<Self> {
        let head = Head::measure(program, ir, form)?;
        let pixel = match form {
            Form::File => {
                let code = head.extent.end;
                Place { extent: head.extent, head: 0, code, end: code + size_of_val(program.code) }
            }
            Form::Structures => place_in_memory(output, 0, &head, program),
        };
        write(output, &pixel, &head, program)?;
        Ok(Self { output, form, pixel, peak_bytes: program.peak_bytes, cut_short: program.passes_cut_short })
    }

    /// Writes the vertex shader. If the buffer is too small, the error has a size that is enough.
    pub fn finish(self, program: &Program, ir: &Ir) -> Result<Written> {
        let Self { output, form, mut pixel, peak_bytes, cut_short } = self;
        let head = Head::measure(program, ir, form)?;
        let (vertex, bytes, slack) = match form {
            Form::File => {
                let vertex = Place::in_file(HEADER_BYTES, head.extent, size_of_val(program.code));
                let behind = Place::in_file(vertex.end, pixel.extent, pixel.end - pixel.code);
                move_up(output, pixel.code..pixel.end, behind.code);
                move_up(output, pixel.head..pixel.code, behind.head);
                pixel = behind;
                (vertex, file::frame(output, &vertex, &pixel), 0)
            }
            // Another buffer may need more padding.
            Form::Structures => {
                let vertex = place_in_memory(output, pixel.end, &head, program);
                (vertex, vertex.end, 2 * ALIGNMENT)
            }
        };
        if bytes > output.len() {
            return Err(Error::no_room(Buffer::Output, bytes + slack));
        }
        write(output, &vertex, &head, program)?;
        let (peak_bytes, passes_cut_short) = (peak_bytes.max(program.peak_bytes), cut_short | program.passes_cut_short);
        Ok(Written { bytes, vertex: vertex.head, pixel: pixel.head, peak_bytes, passes_cut_short })
    }
}

fn place_in_memory(output: &[u8], start: usize, head: &Head, program: &Program) -> Place {
    let align = |at: usize, to: usize| at + (output.as_ptr().addr().wrapping_add(at).wrapping_neg() & (to - 1));
    let (extent, head) = (head.extent, align(start, align_of::<usize>()));
    let code = align(head + extent.end, ALIGNMENT);
    Place { extent, head, code, end: code + size_of_val(program.code) }
}

fn write(output: &mut [u8], place: &Place, head: &Head, program: &Program) -> Result<()> {
    for (index, word) in program.code.iter().enumerate() {
        put(output, place.code + WORD * index, &word.to_le_bytes());
    }
    head.write(output.get_mut(place.head..).unwrap_or_default(), place.code - place.head)
}

fn move_up(output: &mut [u8], from: core::ops::Range<usize>, to: usize) {
    let distance = to - from.start;
    for at in from.rev() {
        let byte = output.get(at).copied().unwrap_or_default();
        put(output, at + distance, &[byte]);
    }
}
