//! A shader's head: its structure, then its tables, its names and, in a file, the patches that list its pointers.

use super::entries::{self, Table};
use super::file::{DATA_TAG, MAX_OFFSET, NAME_TAG};
use super::{Form, state};
use crate::error::{Error, Result};
use crate::ir::{Ir, Stage};
use crate::r600::{Program, Registers};

pub(super) const WORD: usize = size_of::<u32>();
/// A `GX2RBuffer` has these, and then a pointer.
const BUFFER_WORDS: usize = 3;

/// Copies `data` to `at`, as far as it fits. The caller compares sizes once, at the end.
pub(super) fn put(output: &mut [u8], at: usize, data: &[u8]) {
    output.iter_mut().skip(at).zip(data).for_each(|(to, from)| *to = *from);
}

/// Writes anew the registers that the head at the start of `output` begins with.
pub(super) fn put_registers(output: &mut [u8], form: Form, registers: &Registers) {
    let mut pen = Pen { output, form, at: 0, patch: 0 };
    state::encode(registers, None, &mut |words| pen.words(words));
}

/// The sizes of a head's parts, and their offsets in it.
#[derive(Clone, Copy, Default)]
pub(super) struct Extent {
    counts: [usize; Table::ALL.len()],
    tables: [usize; Table::ALL.len()],
    pub names: usize,
    pub patches: usize,
    pub end: usize,
}

impl Form {
    fn pointer_bytes(self) -> usize {
        if self == Form::File { WORD } else { size_of::<usize>() }
    }

    /// Rounds up as a C compiler does before a pointer, or at the end of a struct that holds one.
    fn align(self, offset: usize) -> usize {
        (offset + self.pointer_bytes() - 1) & !(self.pointer_bytes() - 1)
    }

    fn entry_bytes(self, table: Table) -> usize {
        self.align(if table.has_names() { self.pointer_bytes() } else { 0 } + WORD * table.words())
    }
}

pub(super) struct Head<'h> {
    program: &'h Program<'h>,
    ir: &'h Ir<'h>,
    form: Form,
    pub extent: Extent,
}

impl<'h> Head<'h> {
    pub fn measure(program: &'h Program, ir: &'h Ir, form: Form) -> Result<Self> {
        state::require_runnable(&program.registers)?;
        let too_large = Error::limit(MAX_OFFSET as u32, "bytes in a GX2 shader's tables and names");
        let (mut extent, mut name_bytes, mut pointers) = (Extent::default(), 0, 0);
        entries::for_each(program, ir, &mut |name, entry| {
            let (table, _) = entry.encode();
            extent.counts[table as usize] += 1;
            if table.has_names() {
                name.spell(&mut |piece| name_bytes += piece.len());
                (name_bytes, pointers) = (name_bytes + 1, pointers + 1);
            }
            if name_bytes > MAX_OFFSET { Err(too_large) } else { Ok(()) }
        })?;
        let mut head = Self { program, ir, form, extent };
        let mut end = head.structure(&mut Pen { output: &mut [], form, at: 0, patch: 0 }, [0; 2]);
        for ((table, count), start) in Table::ALL.into_iter().zip(extent.counts).zip(&mut extent.tables) {
            *start = end;
            end += count * form.entry_bytes(table);
            pointers += usize::from(count != 0);
        }
        (extent.names, extent.patches) = (end, (end + name_bytes).next_multiple_of(WORD));
        extent.end = extent.patches + if form == Form::File { WORD * pointers } else { 0 };
        head.extent = extent;
        if extent.end > MAX_OFFSET { Err(too_large) } else { Ok(head) }
    }

    /// Writes the head at the start of `output`. For [`Form::Structures`], the code and the copy shader's are
    /// `code` bytes further on.
    pub fn write(&self, output: &mut [u8], code: [usize; 2]) -> Result<()> {
        output.iter_mut().take(self.extent.end).for_each(|byte| *byte = 0);
        let mut pen = Pen { output, form: self.form, at: 0, patch: self.extent.patches };
        self.structure(&mut pen, code);
        let (mut places, mut next_name) = (self.extent.tables, self.extent.names);
        entries::for_each(self.program, self.ir, &mut |name, entry| {
            let (table, words) = entry.encode();
            pen.at = places[table as usize];
            places[table as usize] += self.form.entry_bytes(table);
            if table.has_names() {
                pen.pointer(NAME_TAG, next_name);
                name.spell(&mut |piece| {
                    put(pen.output, next_name, piece);
                    next_name += piece.len();
                });
                next_name += 1;
            }
            words.iter().take(table.words()).for_each(|&word| pen.words(&[word]));
            Ok(())
        })
    }

    /// Writes the structure, and gives its size.
    fn structure(&self, pen: &mut Pen, starts: [usize; 2]) -> usize {
        let (registers, is_vertex) = (&self.program.registers, self.ir.stage() == Stage::Vertex);
        let copy = self.program.copy_shader.as_ref().filter(|_| cfg!(feature = "stages")).map(|copy| &copy.registers);
        state::encode(registers, copy, &mut |words| pen.words(words));
        pen.code(self.program.code, starts[0]);
        if copy.is_some() {
            pen.code(self.program.copy_code(), starts[1]);
        }
        pen.words(&[state::mode(registers)]);
        let tables = self.extent.counts.into_iter().zip(self.extent.tables);
        for (count, start) in tables.take(Table::ALL.len() - usize::from(!is_vertex)) {
            pen.words(&[count as u32]);
            if count == 0 { pen.null() } else { pen.pointer(DATA_TAG, start) }
        }
        if self.ir.stage() != Stage::Fragment {
            pen.words(&state::stream_words(registers, copy));
        }
        for _ in 0..1 + usize::from(copy.is_some()) {
            pen.at = self.form.align(pen.at) + WORD * BUFFER_WORDS;
            pen.null();
        }
        pen.at
    }
}

/// Writes fields one after another, over zeros.
struct Pen<'o> {
    output: &'o mut [u8],
    form: Form,
    at: usize,
    /// Where the next patch goes.
    patch: usize,
}

impl Pen<'_> {
    /// A loader fills in the pointer of a file.
    fn code(&mut self, code: &[u32], start: usize) {
        self.words(&[size_of_val(code) as u32]);
        if self.form == Form::File { self.null() } else { self.pointer(DATA_TAG, start) }
    }

    fn words(&mut self, words: &[u32]) {
        for word in words {
            put(self.output, self.at, &if self.form == Form::File { word.to_be_bytes() } else { word.to_ne_bytes() });
            self.at += WORD;
        }
    }

    fn null(&mut self) {
        self.at = self.form.align(self.at) + self.form.pointer_bytes();
    }

    /// RetroArch's loader wants the data tag on every patch, also on that of a name.
    fn pointer(&mut self, tag: u32, offset: usize) {
        let at = self.form.align(self.at);
        if self.form == Form::File {
            put(self.output, at, &(tag | offset as u32).to_be_bytes());
            put(self.output, self.patch, &(DATA_TAG | at as u32).to_be_bytes());
            self.patch += WORD;
        } else {
            let address = self.output.as_mut_ptr().expose_provenance().wrapping_add(offset);
            put(self.output, at, &address.to_ne_bytes());
        }
        self.null();
    }
}
