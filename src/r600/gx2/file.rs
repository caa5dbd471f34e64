//! The `.gsh` container: a file header, then blocks with no gaps. Its words are big-endian.
//!
//! The loaders in use disagree, and this shape suits them all: one pipeline in a file, each head before its code, and the
//! code aligned by zeros inside the block before it, not by padding blocks.

use zerocopy::big_endian::U32;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::ALIGNMENT;
use super::head::{Extent, WORD, put};

/// The first bytes of a `.gsh` file.
pub const MAGIC: [u8; 4] = *b"Gfx2";
pub(super) const BLOCK_MAGIC: [u8; 4] = *b"BLK{";
const TRAILER_MAGIC: [u8; 4] = *b"}BLK";
pub(super) const MAJOR_VERSION: u32 = 7;
const MINOR_VERSION: u32 = 1;
const BLOCK_MAJOR_VERSION: u32 = 1;
const LATTE: u32 = 2;

/// A pointer in a file is a tag, and an offset from the start of the head.
pub(super) const DATA_TAG: u32 = 0xD060_0000;
pub(super) const NAME_TAG: u32 = 0xCA70_0000;
pub(super) const MAX_OFFSET: usize = 0xF_FFFF;

/// The types of block.
pub(super) const END: u32 = 1;
pub(super) const VERTEX_HEAD: u32 = 3;
pub(super) const VERTEX_CODE: u32 = 5;
pub(super) const PIXEL_HEAD: u32 = 6;
pub(super) const PIXEL_CODE: u32 = 7;
pub(super) const GEOMETRY_HEAD: u32 = 8;
pub(super) const GEOMETRY_CODE: u32 = 9;
pub(super) const COPY_CODE: u32 = 10;
pub(super) const COMPUTE_HEAD: u32 = 14;

/// What the file and each block start with.
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub(super) struct Header {
    pub magic: [u8; 4],
    pub header_bytes: U32,
    pub major_version: U32,
    minor_version: U32,
    /// The file's GPU, or a block's type.
    pub kind: U32,
    /// Whether the file's code is aligned, or the size of a block's data.
    pub data: U32,
    unused: [U32; 2],
}

pub(super) const HEADER_BYTES: usize = size_of::<Header>();

impl Header {
    fn new(magic: [u8; 4], version: [u32; 2], kind: u32, data: usize) -> Self {
        let [major_version, minor_version] = version.map(U32::new);
        let (header_bytes, kind, data) = ((HEADER_BYTES as u32).into(), kind.into(), (data as u32).into());
        Self { magic, header_bytes, major_version, minor_version, kind, data, unused: [U32::ZERO; 2] }
    }

    fn block(kind: u32, bytes: usize) -> Self {
        Self::new(BLOCK_MAGIC, [BLOCK_MAJOR_VERSION, 0], kind, bytes)
    }
}

/// The last bytes of a head's block, which tell a loader where the patches are.
#[derive(IntoBytes, Immutable, Default)]
#[repr(C)]
struct Trailer {
    magic: [u8; 4],
    trailer_bytes: U32,
    unused: U32,
    data_bytes: U32,
    data: U32,
    name_bytes: U32,
    names: U32,
    also_unused: U32,
    patch_count: U32,
    patches: U32,
}

const TRAILER_BYTES: usize = size_of::<Trailer>();

/// Where one shader's head and code are in the output.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub extent: Extent,
    pub head: usize,
    pub code: usize,
    code_end: usize,
    /// Where the copy shader's code starts: the end, if there is none.
    pub copy: usize,
    pub end: usize,
}

impl Place {
    /// `sizes` are those of the code and of the copy shader's, before which there must be a `gap`.
    pub fn new(extent: Extent, head: usize, code: usize, [own, of_copy]: [usize; 2], gap: usize) -> Self {
        let of_copy = if cfg!(feature = "stages") { of_copy } else { 0 };
        let copy = code + if of_copy == 0 { own } else { (own + gap).next_multiple_of(ALIGNMENT) };
        Self { extent, head, code, code_end: code + own, copy, end: copy + of_copy }
    }

    /// For a shader whose first block starts at `start`.
    pub fn in_file(start: usize, extent: Extent, sizes: [usize; 2]) -> Self {
        let head = start + HEADER_BYTES;
        let code = (head + extent.end + TRAILER_BYTES + HEADER_BYTES).next_multiple_of(ALIGNMENT);
        Self::new(extent, head, code, sizes, HEADER_BYTES)
    }

    pub fn code_sizes(&self) -> [usize; 2] {
        [self.code_end - self.code, self.end - self.copy]
    }

    fn frame(&self, output: &mut [u8], [head_kind, code_kind]: [u32; 2]) {
        let Self { extent, head, code, mut code_end, copy, end } = *self;
        if cfg!(feature = "stages") && copy != end {
            output.iter_mut().take(copy).skip(code_end).for_each(|byte| *byte = 0);
            code_end = copy - HEADER_BYTES;
            put(output, code_end, Header::block(COPY_CODE, end - copy).as_bytes());
        }
        let (code_block, word) = (code - HEADER_BYTES, |number: usize| U32::new(number as u32));
        let trailer = Trailer {
            magic: TRAILER_MAGIC,
            trailer_bytes: word(TRAILER_BYTES),
            data_bytes: word(extent.patches),
            data: DATA_TAG.into(),
            name_bytes: word(extent.patches - extent.names),
            names: word(extent.names) | DATA_TAG,
            patch_count: word((extent.end - extent.patches) / WORD),
            patches: word(extent.patches) | DATA_TAG,
            ..Trailer::default()
        };
        put(output, head - HEADER_BYTES, Header::block(head_kind, code_block - head).as_bytes());
        output.iter_mut().take(code_block).skip(head + extent.end).for_each(|byte| *byte = 0);
        put(output, code_block - TRAILER_BYTES, trailer.as_bytes());
        put(output, code_block, Header::block(code_kind, code_end - code).as_bytes());
    }
}

/// A vertex shader, perhaps a geometry shader, and a pixel shader.
pub(super) const SHADERS: usize = 2 + cfg!(feature = "stages") as usize;

/// Writes all that surrounds the vertex, geometry and pixel shader, which reach to `end`. Gives the size of the file.
pub(super) fn frame(output: &mut [u8], places: &[Option<Place>; SHADERS], end: usize) -> usize {
    const KINDS: [[u32; 2]; SHADERS] = {
        let mut kinds = [[GEOMETRY_HEAD, GEOMETRY_CODE]; _];
        (kinds[0], kinds[SHADERS - 1]) = ([VERTEX_HEAD, VERTEX_CODE], [PIXEL_HEAD, PIXEL_CODE]);
        kinds
    };
    let is_aligned = 1;
    put(output, 0, Header::new(MAGIC, [MAJOR_VERSION, MINOR_VERSION], LATTE, is_aligned).as_bytes());
    for (place, &kinds) in places.iter().zip(&KINDS) {
        place.iter().for_each(|place| place.frame(output, kinds));
    }
    put(output, end, Header::block(END, 0).as_bytes());
    end + HEADER_BYTES
}
