//! Reads the vertex and pixel shaders of a `.gsh` file, whoever wrote it. Other blocks are passed over.

use core::array::from_fn;

use zerocopy::FromBytes;
use zerocopy::big_endian::U32;

use super::entries::{Entry, Table};
use super::file::{self, Header, MAX_OFFSET};
use super::state;
use crate::error::{Detail, Error, Result};
use crate::r600::Registers;

const CUT_SHORT: Error = Error::invalid("the .gsh file is cut short");
const BAD_POINTER: Error = Error::invalid("a table or a name in the .gsh file lies outside its block");
/// GX2 sets this many aside.
const CLAUSE_TEMPORARIES: u8 = 4;
/// Two values of `GX2ShaderMode`.
const REGISTER_MODE: u32 = 0;
const GEOMETRY_MODE: u32 = 2;

/// One shader of a file.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Shader<'f> {
    /// Its registers, which also tell its stage and its uniform mode.
    pub registers: Registers,
    /// Its machine code, as the GPU reads it.
    pub code: &'f [u8],
    /// Whether it is a vertex shader that writes to a geometry shader's ring, and so exports nothing.
    pub feeds_geometry: bool,
    head: &'f [u8],
    /// The count and the pointer of each table.
    tables: &'f [[U32; 2]],
}

/// The file's vertex and pixel shaders, in order. Nothing follows an error.
pub fn read(file: &[u8]) -> Result<impl Iterator<Item = Result<Shader<'_>>>> {
    let mut cursors = Some([blocks(file)?; 3]);
    Ok(core::iter::from_fn(move || {
        let mut moved = cursors.take()?;
        let shader = next_shader(&mut moved).transpose()?;
        cursors = shader.is_ok().then_some(moved);
        Some(shader)
    }))
}

/// The stage of each shader that [`read`] passes over, `"geometry"` or `"compute"`, as far as the file can be read.
pub fn other_stages(file: &[u8]) -> impl Iterator<Item = &'static str> {
    let mut rest = blocks(file).unwrap_or_default();
    core::iter::from_fn(move || next_block(&mut rest, &[file::GEOMETRY_HEAD, file::COMPUTE_HEAD]).ok()?)
        .map(|(kind, _)| if kind == file::GEOMETRY_HEAD { "geometry" } else { "compute" })
}

/// What follows the file's header.
fn blocks(file: &[u8]) -> Result<&[u8]> {
    if !file.starts_with(&file::MAGIC) {
        return Err(Error::invalid("this is not a .gsh file"));
    }
    let (header, rest) = split_header(file)?;
    if header.major_version != file::MAJOR_VERSION {
        return Err(Error::unsupported(".gsh version").naming(Detail::Number(header.major_version.get())));
    }
    Ok(rest)
}

fn split_header(bytes: &[u8]) -> Result<(&Header, &[u8])> {
    let (header, _) = Header::ref_from_prefix(bytes).map_err(|_| CUT_SHORT)?;
    let length = (header.header_bytes.get() as usize).max(file::HEADER_BYTES);
    Ok((header, bytes.get(length..).ok_or(CUT_SHORT)?))
}

/// Takes the type and the data of the next block that is one of `kinds`, unless the file ends first.
fn next_block<'f>(blocks: &mut &'f [u8], kinds: &[u32]) -> Result<Option<(u32, &'f [u8])>> {
    loop {
        let (header, rest) = split_header(blocks)?;
        if header.magic != file::BLOCK_MAGIC {
            return Err(Error::invalid("a block of the .gsh file has no header"));
        }
        let data;
        (data, *blocks) = rest.split_at_checked(header.data.get() as usize).ok_or(CUT_SHORT)?;
        match header.kind.get() {
            file::END => return Ok(None),
            kind if kinds.contains(&kind) => return Ok(Some((kind, data))),
            _ => {}
        }
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u32; N]> {
    let words;
    (words, *bytes) = <[U32; N]>::ref_from_prefix(bytes).map_err(|_| CUT_SHORT)?;
    Ok(words.map(U32::get))
}

/// A stage's nth head goes with its nth code, wherever each lies, so each kind of block has a cursor.
fn next_shader<'f>([heads, vertex_code, pixel_code]: &mut [&'f [u8]; 3]) -> Result<Option<Shader<'f>>> {
    let Some((kind, head)) = next_block(heads, &[file::VERTEX_HEAD, file::PIXEL_HEAD])? else {
        let spare = next_block(vertex_code, &[file::VERTEX_CODE])?.or(next_block(pixel_code, &[file::PIXEL_CODE])?);
        return spare.map_or(Ok(None), |_| Err(Error::invalid("the .gsh file has code that belongs to no shader")));
    };
    let mut rest = head;
    let (mut registers, blocks, code_kind, tables) = match kind {
        file::VERTEX_HEAD => (state::decode_vertex(take(&mut rest)?), vertex_code, file::VERTEX_CODE, Table::ALL.len()),
        _ => (state::decode_pixel(take(&mut rest)?), pixel_code, file::PIXEL_CODE, Table::ALL.len() - 1),
    };
    let [code_bytes, _code_pointer, mode] = take(&mut rest)?;
    if mode > GEOMETRY_MODE {
        return Err(Error::invalid("a shader in the .gsh file has the unknown mode").naming(Detail::Number(mode)));
    }
    (registers.constant_file, registers.clause_temporaries) = (mode == REGISTER_MODE, CLAUSE_TEMPORARIES);
    let (tables, _) = <[[U32; 2]]>::ref_from_prefix_with_elems(rest, tables).map_err(|_| CUT_SHORT)?;
    let (_, code) = next_block(blocks, &[code_kind])?.ok_or(Error::invalid("a shader in the .gsh file has no code"))?;
    // GX2 is given this size, whatever the block's is.
    let code =
        code.get(..code_bytes as usize).ok_or(Error::invalid("a shader in the .gsh file is longer than its code"))?;
    let feeds_geometry = kind == file::VERTEX_HEAD && mode == GEOMETRY_MODE;
    let mut shader = Shader { registers, code, feeds_geometry, head, tables };
    shader.for_each_entry(|_, entry| {
        if let Entry::Loop { offset: 0, value } = entry {
            registers.loop_const = value;
        }
    })?;
    shader.registers = registers;
    Ok(Some(shader))
}

impl<'f> Shader<'f> {
    fn follow(&self, pointer: U32) -> Result<&'f [u8]> {
        self.head.get(pointer.get() as usize & MAX_OFFSET..).ok_or(BAD_POINTER)
    }

    fn name(&self, pointer: U32) -> Result<&'f [u8]> {
        Ok(core::ffi::CStr::from_bytes_until_nul(self.follow(pointer)?).map_err(|_| BAD_POINTER)?.to_bytes())
    }

    /// Visits each entry of the tables, with its name, which is empty for a loop.
    pub fn for_each_entry(&self, mut visit: impl FnMut(&'f [u8], Entry)) -> Result<()> {
        for (table, &[count, pointer]) in Table::ALL.into_iter().zip(self.tables) {
            let (mut rest, names) = (self.follow(pointer)?, usize::from(table.has_names()));
            for _ in 0..count.get() {
                let words;
                (words, rest) =
                    <[U32]>::ref_from_prefix_with_elems(rest, names + table.words()).map_err(|_| BAD_POINTER)?;
                let name = words.first().filter(|_| table.has_names()).map_or(Ok(&[][..]), |&at| self.name(at))?;
                let fields = from_fn(|index| words.get(names + index).map_or(0, |word| word.get()));
                Entry::decode(table, fields).into_iter().for_each(|entry| visit(name, entry));
            }
        }
        Ok(())
    }
}
