//! The Wii U's GX2: its vertex, geometry and pixel shader structures, in memory or in a `.gsh` file.
//!
//! [`compile_gx2`](crate::compile_gx2) makes either, and [`read`] takes a file apart.

mod entries;
mod file;
mod head;
mod members;
mod read;
mod state;
mod writer;

pub(crate) use entries::DEFAULT_BLOCK;
pub use entries::{Entry, VariableType};
pub use file::MAGIC;
pub use read::{Shader, other_stages, read};
pub(crate) use writer::Writer;

/// The GPU reads code, and uniform blocks, from addresses that are a multiple of this.
pub const ALIGNMENT: usize = 256;

/// How the shaders are laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form {
    /// A `.gsh` file. It is the same on every host.
    File,
    /// `GX2VertexShader` and its kin as this machine's C compiler lays them out, with pointers to their
    /// tables, names and code, all in the output buffer. The buffer needs no alignment, but must not move afterwards.
    Structures,
}

/// What has been written to an output buffer for a pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Written {
    /// How much of the buffer is in use, from its start.
    pub bytes: usize,
    /// Where the vertex shader's structure starts.
    pub vertex: usize,
    /// Where the pixel shader's structure starts.
    pub pixel: usize,
    /// An arena of this size is enough for the same compile.
    pub peak_bytes: usize,
    /// The passes that were [cut short](crate::passes::Report::cut_short) in either shader.
    pub passes_cut_short: crate::Passes,
}

/// The same for any stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WrittenStages {
    /// How much of the buffer is in use, from its start.
    pub bytes: usize,
    /// Where the vertex shader's structure starts, if there is one.
    pub vertex: Option<usize>,
    /// The same for the geometry shader.
    pub geometry: Option<usize>,
    /// The same for the pixel shader.
    pub pixel: Option<usize>,
    /// An arena of this size is enough for the same compile.
    pub peak_bytes: usize,
    /// The passes that were [cut short](crate::passes::Report::cut_short) in any shader.
    pub passes_cut_short: crate::Passes,
}

impl Written {
    pub(crate) fn of_pair(
        WrittenStages { bytes, vertex, pixel, peak_bytes, passes_cut_short, .. }: WrittenStages,
    ) -> Self {
        Self { bytes, vertex: vertex.unwrap_or(0), pixel: pixel.unwrap_or(0), peak_bytes, passes_cut_short }
    }
}
