//! The registers of stream-out, and of the stages that come before the hardware's VS.

use serde::Serialize;

use super::{MAX_VARYINGS, NO_SEMANTIC};
use crate::r600::Generation;

/// The most stream-out buffers, and the most streams.
pub const MAX_STREAMS: usize = 4;

/// What the shader in the VS stage captures. It is all zero if that is nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct StreamOut {
    /// VGT_STRMOUT_VTX_STRIDE of each buffer, in dwords.
    pub strides: [u16; MAX_STREAMS],
    /// VGT_STRMOUT_BUFFER_CONFIG, or before Evergreen VGT_STRMOUT_BUFFER_EN: for each stream, a bit for each buffer that
    /// it writes. Clear the bits of buffers that are not bound.
    pub buffers: u16,
}

impl StreamOut {
    /// VGT_STRMOUT_CONFIG, or before Evergreen VGT_STRMOUT_EN. Write zero while nothing is being captured. As in Mesa it
    /// enables all the chip's streams, and leaves the rest to `buffers`.
    pub fn enables(&self, generation: Generation) -> u32 {
        let streams = if generation.is_evergreen_or_later() { MAX_STREAMS } else { 1 };
        if self.buffers == 0 { 0 } else { (1 << streams) - 1 }
    }

    /// A bit for each stream that writes a buffer.
    pub fn streams(&self) -> u32 {
        (0..MAX_STREAMS).fold(0, |all, stream| all | u32::from(self.buffers >> (4 * stream) & 0xF != 0) << stream)
    }
}

/// What a patch is divided into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Domain {
    /// Lines: two outer levels.
    Isolines,
    /// A triangle: three outer levels and an inner one.
    Triangles,
    /// A quad: four outer levels and two inner ones.
    Quads,
}

/// How an edge is divided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Spacing {
    /// Into equal parts.
    Equal,
    /// Into an odd number, two of them shorter.
    FractionalOdd,
    /// Into an even number, two of them shorter.
    FractionalEven,
}

/// What one shader declares of the tessellator. Either the control or the evaluation shader may say each thing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tessellator {
    /// The domain.
    pub domain: Option<Domain>,
    /// The spacing, which is equal if neither says.
    pub spacing: Option<Spacing>,
    /// The order of a triangle's vertices, which is counter-clockwise if neither says.
    pub is_clockwise: Option<bool>,
    /// Whether it makes points.
    pub is_point_mode: bool,
}

/// The registers of a vertex or evaluation shader in the ES stage, which writes the ring that a geometry shader reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ExportRegisters {
    /// SQ_ESGS_RING_ITEMSIZE: the dwords of one vertex.
    pub ring_item_size: u32,
    /// SQ_VTX_SEMANTIC, as [a vertex shader's](super::VertexRegisters::semantics).
    pub semantics: [u8; MAX_VARYINGS],
    /// Set for an evaluation shader.
    pub tessellator: Option<Tessellator>,
}

/// A geometry shader's registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct GeometryRegisters {
    /// VGT_GS_OUT_PRIM_TYPE.
    pub out_prim_type: u32,
    /// VGT_GS_MAX_VERT_OUT, from R700 on.
    pub max_vert_out: u32,
    /// VGT_GS_INSTANCE_CNT, from Evergreen on.
    pub instance_cnt: u32,
    /// SQ_GS_VERT_ITEMSIZE of each stream: the dwords of one vertex.
    pub vertex_item_sizes: [u32; MAX_STREAMS],
    /// SQ_GSVS_RING_ITEMSIZE: the dwords of all that one invocation may emit.
    pub ring_item_size: u32,
    /// How many vertices its input primitive has: 1, 2, 3, or with adjacency 4 or 6.
    pub input_vertices: u8,
    /// Whether it reads the primitive's id.
    pub reads_primitive_id: bool,
}

impl GeometryRegisters {
    /// Where a stream's part of an item starts, in dwords: SQ_GSVS_RING_OFFSET_1 to _3.
    pub fn ring_offset(&self, stream: usize) -> u32 {
        let earlier = self.vertex_item_sizes.iter().take(stream);
        earlier.fold(0u32, |sum, size| sum.wrapping_add(size.wrapping_mul(self.max_vert_out)))
    }
}

/// The registers of a vertex shader in the LS stage, which writes the LDS that a control shader reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LocalRegisters {
    /// The bytes from one of its vertices to the next.
    pub vertex_bytes: u32,
    /// Where the first is, if that was fixed by linking. Otherwise the driver's values say.
    pub start: Option<u32>,
    /// SQ_VTX_SEMANTIC, as [a vertex shader's](super::VertexRegisters::semantics).
    pub semantics: [u8; MAX_VARYINGS],
}

/// The registers of a control shader, which runs in the HS stage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct HullRegisters {
    /// Its domain is always known.
    pub tessellator: Tessellator,
    /// How many vertices an output patch has. It is 0 for the default control shader, whose output vertices are the
    /// input vertices, where they lie.
    pub output_vertices: u8,
    /// Where the first output vertex is in LDS, in bytes. The patch's own outputs come before it.
    pub output_start: u32,
    /// The bytes from one output vertex to the next.
    pub output_vertex_bytes: u32,
    /// Where the first input vertex is.
    pub input_start: u32,
}

impl Default for ExportRegisters {
    fn default() -> Self {
        Self { ring_item_size: 0, semantics: [NO_SEMANTIC; MAX_VARYINGS], tessellator: None }
    }
}

impl Default for LocalRegisters {
    fn default() -> Self {
        Self { vertex_bytes: 0, start: None, semantics: [NO_SEMANTIC; MAX_VARYINGS] }
    }
}
