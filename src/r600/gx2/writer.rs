//! Puts the shaders of a pipeline in the output buffer.
//!
//! Linking compiles the last stage first, and its names are gone once the next takes over the arena. So each is written
//! at once. A file has them in the order of their stages, so there the earlier ones are moved up to make room.

use core::ops::Range;

use super::file::{self, HEADER_BYTES, Place, SHADERS};
use super::head::{Head, WORD, put, put_registers};
use super::{ALIGNMENT, Form, WrittenStages, state};
use crate::error::{Buffer, Error, Result};
use crate::ir::{Ir, Stage};
use crate::r600::{Program, Registers};

pub(crate) struct Writer<'o> {
    output: &'o mut [u8],
    form: Form,
    /// The vertex, geometry and pixel shader, as far as they have been added.
    places: [Option<Place>; SHADERS],
    /// The pixel shader's, which a geometry shader changes.
    pixel: Option<Registers>,
    end: usize,
    peak_bytes: usize,
    cut_short: crate::Passes,
}

impl<'o> Writer<'o> {
    pub fn new(output: &'o mut [u8], form: Form) -> Self {
        Self { output, form, places: [None; _], pixel: None, end: 0, peak_bytes: 0, cut_short: crate::Passes::empty() }
    }

    /// Writes a shader, which comes before those that were added so far.
    pub fn add(&mut self, program: &Program, ir: &Ir) -> Result<()> {
        let index = match ir.stage() {
            Stage::Vertex => 0,
            Stage::Geometry if cfg!(feature = "stages") => 1,
            Stage::Fragment => SHADERS - 1,
            _ => return Err(Error::unsupported("GX2 output for this stage")),
        };
        let mut matched = cfg!(feature = "stages").then_some(*program);
        if let Some(program) = &mut matched {
            self.pixel = self.pixel.or((ir.stage() == Stage::Fragment).then_some(program.registers));
            self.match_semantics(program)?;
        }
        let program = matched.as_ref().unwrap_or(program);
        let head = Head::measure(program, ir, self.form)?;
        let sizes = [size_of_val(program.code), size_of_val(program.copy_code())];
        let place = match self.form {
            Form::File => self.make_room(Place::in_file(HEADER_BYTES, head.extent, sizes)),
            Form::Structures => self.place_in_memory(&head, sizes),
        };
        (self.places[index], self.end) = (Some(place), self.end.max(place.end));
        (self.peak_bytes, self.cut_short) =
            (self.peak_bytes.max(program.peak_bytes), self.cut_short | program.passes_cut_short);
        put_code(self.output, place.code, program.code);
        if cfg!(feature = "stages") {
            put_code(self.output, place.copy, program.copy_code());
        }
        head.write(
            self.output.get_mut(place.head..).unwrap_or_default(),
            [place.code, place.copy].map(|at| at - place.head),
        )
    }

    /// If the buffer is too small, the error has a size that is enough.
    pub fn finish(self) -> Result<WrittenStages> {
        let Self { output, form, places, end, peak_bytes, cut_short: passes_cut_short, .. } = self;
        // Another buffer may need more padding before each run of code.
        let (bytes, slack) =
            if form == Form::File { (file::frame(output, &places, end), 0) } else { (end, 4 * ALIGNMENT) };
        if bytes > output.len() {
            return Err(Error::no_room(Buffer::Output, bytes + slack));
        }
        let head = |index: usize| places.get(index)?.as_ref().map(|place| place.head);
        let (vertex, geometry, pixel) = (head(0), head(1).filter(|_| cfg!(feature = "stages")), head(SHADERS - 1));
        Ok(WrittenStages { bytes, vertex, geometry, pixel, peak_bytes, passes_cut_short })
    }

    /// If `program` is a geometry shader, gives it and its pixel shader the semantic ids that Cemu expects.
    fn match_semantics(&mut self, program: &mut Program) -> Result<()> {
        let (Some(copy), Some(pixel), Some(place)) =
            (&mut program.copy_shader, &mut self.pixel, self.places[SHADERS - 1])
        else {
            return Ok(());
        };
        state::follow_geometry_shader(&mut copy.registers, pixel)?;
        put_registers(self.output.get_mut(place.head..).unwrap_or_default(), self.form, pixel);
        Ok(())
    }

    /// Moves the shaders of a file up, so that they follow `first`.
    fn make_room(&mut self, first: Place) -> Place {
        let follow = |end: usize, place: &Place| Place::in_file(end, place.extent, place.code_sizes());
        // The last moves first, so that nothing is overwritten.
        for index in (1..SHADERS).rev() {
            let between = self.places.iter().take(index).skip(1).flatten();
            let start = between.fold(first.end, |end, place| follow(end, place).end);
            let Some(Some(place)) = self.places.get_mut(index) else { continue };
            let new = follow(start, place);
            move_up(self.output, place.code..place.end, new.code);
            move_up(self.output, place.head..place.head + place.extent.end, new.head);
            (*place, self.end) = (new, self.end.max(new.end));
        }
        first
    }

    fn place_in_memory(&self, head: &Head, sizes: [usize; 2]) -> Place {
        let align =
            |at: usize, to: usize| at + (self.output.as_ptr().addr().wrapping_add(at).wrapping_neg() & (to - 1));
        let start = align(self.end, align_of::<usize>());
        Place::new(head.extent, start, align(start + head.extent.end, ALIGNMENT), sizes, 0)
    }
}

fn put_code(output: &mut [u8], start: usize, code: &[u32]) {
    for (index, word) in code.iter().enumerate() {
        put(output, start + WORD * index, &word.to_le_bytes());
    }
}

fn move_up(output: &mut [u8], from: Range<usize>, to: usize) {
    let distance = to - from.start;
    for at in from.rev() {
        let byte = output.get(at).copied().unwrap_or_default();
        put(output, at + distance, &[byte]);
    }
}
