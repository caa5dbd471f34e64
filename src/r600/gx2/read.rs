//! Reads the vertex, geometry and pixel shaders of a `.gsh` file, whoever wrote it. Other blocks are passed over.

use core::array::from_fn;

use zerocopy::FromBytes;
use zerocopy::big_endian::U32;

use super::entries::{Entry, Table};
use super::file::{self, Header, MAX_OFFSET};
use super::state::{self, GEOMETRY_MODE, REGISTER_MODE};
use crate::error::{Detail, Error, Place, Result};
use crate::r600::Registers;

const CUT_SHORT: Error = Error::invalid("the .gsh file is cut short");
const BAD_POINTER: Error = Error::invalid("a table or a name in the .gsh file lies outside its block");
/// GX2 sets this many aside.
const CLAUSE_TEMPORARIES: u8 = 4;
const CODE_KINDS: [u32; 4] = [file::VERTEX_CODE, file::GEOMETRY_CODE, file::COPY_CODE, file::PIXEL_CODE];

/// Some bytes of a file, and where they start in it.
#[derive(Clone, Copy, Debug, Default)]
struct Part<'f> {
    bytes: &'f [u8],
    start: usize,
}

impl<'f> Part<'f> {
    /// Places `error` at the part's first byte.
    fn blame(self, error: Error) -> Error {
        error.at(Place::Byte(self.start as u32))
    }

    /// Takes the first `length` bytes off.
    fn split_off(&mut self, length: usize) -> Result<Self> {
        let bytes = self.bytes.split_off(..length).ok_or(self.blame(CUT_SHORT))?;
        let first = Self { bytes, start: self.start };
        self.start += length;
        Ok(first)
    }

    fn words<const N: usize>(&mut self) -> Result<[u32; N]> {
        let (words, _) = <[U32; N]>::ref_from_prefix(self.bytes).map_err(|_| self.blame(CUT_SHORT))?;
        self.split_off(size_of_val(words)).map(|_| words.map(U32::get))
    }

    /// Takes off the count and the pointer of so many tables.
    fn tables(&mut self, count: usize) -> Result<&'f [[U32; 2]]> {
        let (tables, _) =
            <[[U32; 2]]>::ref_from_prefix_with_elems(self.bytes, count).map_err(|_| self.blame(CUT_SHORT))?;
        self.split_off(size_of_val(tables)).map(|_| tables)
    }

    /// Takes off the header of the file or of a block.
    fn header(&mut self) -> Result<&'f Header> {
        let (header, _) = Header::ref_from_prefix(self.bytes).map_err(|_| self.blame(CUT_SHORT))?;
        self.split_off((header.header_bytes.get() as usize).max(file::HEADER_BYTES)).map(|_| header)
    }
}

/// One shader of a file.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Shader<'f> {
    /// Its registers, which also tell its stage and its uniform mode.
    pub registers: Registers,
    /// Its machine code, as the GPU reads it.
    pub code: &'f [u8],
    /// The same two of a geometry shader's copy shader.
    pub copy_shader: Option<(Registers, &'f [u8])>,
    head: Part<'f>,
    /// The count and the pointer of each table.
    tables: &'f [[U32; 2]],
}

/// The file's vertex, geometry and pixel shaders, in order. Nothing follows an error.
pub fn read(file: &[u8]) -> Result<impl Iterator<Item = Result<Shader<'_>>>> {
    let mut cursors = Some([blocks(file)?; 1 + CODE_KINDS.len()]);
    Ok(core::iter::from_fn(move || {
        let mut moved = cursors.take()?;
        let shader = next_shader(&mut moved).transpose()?;
        cursors = shader.is_ok().then_some(moved);
        Some(shader)
    }))
}

/// The stage of each shader that [`read`] passes over, which is `"compute"`, as far as the file can be read.
pub fn other_stages(file: &[u8]) -> impl Iterator<Item = &'static str> {
    let mut rest = blocks(file).unwrap_or_default();
    core::iter::from_fn(move || next_block(&mut rest, &[file::COMPUTE_HEAD]).ok()?).map(|_| "compute")
}

/// What follows the file's header.
fn blocks(file: &[u8]) -> Result<Part<'_>> {
    let whole = Part { bytes: file, start: 0 };
    if !file.starts_with(&file::MAGIC) {
        return Err(whole.blame(Error::invalid("this is not a .gsh file")));
    }
    let mut rest = whole;
    let header = rest.header()?;
    if header.major_version != file::MAJOR_VERSION {
        return Err(whole.blame(Error::unsupported(".gsh version").naming(Detail::Number(header.major_version.get()))));
    }
    Ok(rest)
}

/// Takes the type and the data of the next block that is one of `kinds`, unless the file ends first.
fn next_block<'f>(blocks: &mut Part<'f>, kinds: &[u32]) -> Result<Option<(u32, Part<'f>)>> {
    loop {
        let (block, header) = (*blocks, blocks.header()?);
        if header.magic != file::BLOCK_MAGIC {
            return Err(block.blame(Error::invalid("a block of the .gsh file has no header")));
        }
        let data = blocks.split_off(header.data.get() as usize)?;
        match header.kind.get() {
            file::END => return Ok(None),
            kind if kinds.contains(&kind) => return Ok(Some((kind, data))),
            _ => {}
        }
    }
}

/// A stage's nth head goes with its nth code, wherever each lies, so each kind of block has a cursor.
fn next_shader<'f>([heads, codes @ ..]: &mut [Part<'f>; 1 + CODE_KINDS.len()]) -> Result<Option<Shader<'f>>> {
    let Some((kind, head)) = next_block(heads, &[file::VERTEX_HEAD, file::GEOMETRY_HEAD, file::PIXEL_HEAD])? else {
        for (blocks, kind) in codes.iter_mut().zip(CODE_KINDS) {
            if let Some((_, code)) = next_block(blocks, &[kind])? {
                return Err(code.blame(Error::invalid("the .gsh file has code that belongs to no shader")));
            }
        }
        return Ok(None);
    };
    let ([vertex_code, geometry_code, copy_code, pixel_code], mut rest) = (codes, head);
    let (mut registers, mode, code, copy_shader, tables);
    match kind {
        file::VERTEX_HEAD => {
            let (words, [bytes, _pointer, own_mode]) = (rest.words()?, rest.words()?);
            (mode, tables) = (own_mode, rest.tables(Table::ALL.len())?);
            (registers, copy_shader) = (state::decode_vertex(words, mode, rest.words()?), None);
            code = next_code(head, vertex_code, file::VERTEX_CODE, bytes)?;
        }
        file::GEOMETRY_HEAD => {
            let (words, [bytes, _pointer, copy_bytes, _copy_pointer, own_mode]) = (rest.words()?, rest.words()?);
            (mode, tables) = (own_mode, rest.tables(Table::ALL.len() - 1)?);
            let [own, mut copy] = state::decode_geometry(words, rest.words()?);
            (registers, copy.clause_temporaries) = (own, CLAUSE_TEMPORARIES);
            code = next_code(head, geometry_code, file::GEOMETRY_CODE, bytes)?;
            copy_shader = Some((copy, next_code(head, copy_code, file::COPY_CODE, copy_bytes)?));
        }
        _ => {
            let (words, [bytes, _pointer, own_mode]) = (rest.words()?, rest.words()?);
            (mode, tables) = (own_mode, rest.tables(Table::ALL.len() - 1)?);
            (registers, copy_shader) = (state::decode_pixel(words), None);
            code = next_code(head, pixel_code, file::PIXEL_CODE, bytes)?;
        }
    }
    if mode > GEOMETRY_MODE {
        return Err(
            head.blame(Error::invalid("a shader in the .gsh file has the unknown mode").naming(Detail::Number(mode)))
        );
    }
    (registers.constant_file, registers.clause_temporaries) = (mode == REGISTER_MODE, CLAUSE_TEMPORARIES);
    let mut shader = Shader { registers, code, copy_shader, head, tables };
    shader.for_each_entry(|_, entry| {
        if let Entry::Loop { offset: 0, value } = entry {
            registers.loop_const = value;
        }
    })?;
    shader.registers = registers;
    Ok(Some(shader))
}

/// The code of the shader that has `head`. GX2 is given the head's size in `bytes`, whatever the block's is.
fn next_code<'f>(head: Part, blocks: &mut Part<'f>, kind: u32, bytes: u32) -> Result<&'f [u8]> {
    let (_, code) =
        next_block(blocks, &[kind])?.ok_or(head.blame(Error::invalid("a shader in the .gsh file has no code")))?;
    code.bytes
        .get(..bytes as usize)
        .ok_or(head.blame(Error::invalid("a shader in the .gsh file is longer than its code")))
}

impl<'f> Shader<'f> {
    fn follow(&self, pointer: U32) -> Result<&'f [u8]> {
        self.head.bytes.get(pointer.get() as usize & MAX_OFFSET..).ok_or(self.head.blame(BAD_POINTER))
    }

    fn name(&self, pointer: U32) -> Result<&'f [u8]> {
        Ok(core::ffi::CStr::from_bytes_until_nul(self.follow(pointer)?)
            .map_err(|_| self.head.blame(BAD_POINTER))?
            .to_bytes())
    }

    /// Visits each entry of the tables, with its name, which is empty for a loop or an initial value.
    pub fn for_each_entry(&self, mut visit: impl FnMut(&'f [u8], Entry)) -> Result<()> {
        for (table, &[count, pointer]) in Table::ALL.into_iter().zip(self.tables) {
            let (mut rest, names) = (self.follow(pointer)?, usize::from(table.has_names()));
            for _ in 0..count.get() {
                let words;
                (words, rest) = <[U32]>::ref_from_prefix_with_elems(rest, names + table.words())
                    .map_err(|_| self.head.blame(BAD_POINTER))?;
                let name = words.first().filter(|_| table.has_names()).map_or(Ok(&[][..]), |&at| self.name(at))?;
                let fields = from_fn(|index| words.get(names + index).map_or(0, |word| word.get()));
                visit(name, Entry::decode(table, fields));
            }
        }
        Ok(())
    }
}
