//! What the back end gives a driver.

use serde::Serialize;
use zerocopy::IntoBytes;

use super::Registers;
use crate::ir::Value;

/// Machine code, and all that a driver needs to run it. It lives in the arena that it was compiled in.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Program<'a> {
    /// The code. The GPU reads each word in little-endian order, from an address that is a multiple of 256.
    pub code: &'a [u32],
    /// The state registers that go with it.
    pub registers: Registers,
    /// Where each block, texture and sampler is bound, in the order of (set, binding).
    pub bindings: &'a [Binding],
    /// The attributes or varyings that the code reads.
    pub inputs: &'a [Varying],
    /// The varyings or colours that it writes. A geometry shader's are those that its copy shader exports.
    pub outputs: &'a [Varying],
    /// What the code reads from the block of kind [`BindingKind::DriverValues`].
    pub driver_values: &'a [DriverValue],
    /// Whether a fragment shader must run for each sample, as it or the [key](super::PipelineKey::sample_shading) asks.
    /// No register of ours says so: the driver sets PS_ITER_SAMPLE.
    pub per_sample_shading: bool,
    /// A geometry shader's partner in the VS stage.
    pub copy_shader: Option<CopyShader<'a>>,
    /// Whether its inputs were [packed](super::Target::packs_inputs), so that the stage before must be linked to it.
    pub has_packed_inputs: bool,
    /// If the target [asks](super::Target::keeps_declarations), binary IR with the names, layouts and initial values of
    /// the interface, and no instructions. Open it with [`Ir::view`](crate::ir::Ir::view). It is not [stored](Self::store).
    pub declarations: &'a [u8],
    /// An arena of this size is enough for the same compile.
    pub peak_bytes: usize,
    /// The passes that were [cut short](crate::passes::Report::cut_short) at a limit. This is not stored, so a program
    /// that was loaded, or found in a cache, has none.
    pub passes_cut_short: crate::Passes,
}

impl<'a> Program<'a> {
    /// That of its copy shader; none if it has none.
    pub(crate) fn copy_code(&self) -> &'a [u32] {
        self.copy_shader.as_ref().filter(|_| cfg!(feature = "stages")).map_or(&[], |copy| copy.code)
    }
}

/// Reads each vertex that a geometry shader has emitted from the ring, captures it and exports it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct CopyShader<'a> {
    /// The code, for the VS stage. It calls no fetch shader.
    pub code: &'a [u32],
    /// The state registers that go with it.
    pub registers: Registers,
    /// The fetch resource at which it reads the geometry shader's ring, and the geometry shader the ES stage's.
    pub ring_resource: u8,
    /// What each vertex in the ring holds.
    pub ring: &'a [RingOutput],
}

/// One location of a geometry shader's outputs, in its ring.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, IntoBytes)]
#[repr(C)]
#[non_exhaustive]
pub struct RingOutput {
    /// The stream.
    pub stream: u8,
    /// As a [`Varying`]'s.
    pub location: u8,
    /// One bit for each component that is there. They follow each other with no gaps.
    pub components: u8,
    /// Where the lowest of them is in the vertex, in dwords.
    pub dword: u8,
}

/// What is bound.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, IntoBytes)]
#[repr(u8)]
#[non_exhaustive]
#[serde(rename_all = "snake_case")]
pub enum BindingKind {
    /// A uniform block: a bank, and a resource of stride 16 for run-time offsets.
    #[default]
    UniformBlock,
    /// The push constants, bound like a uniform block. They have no set or binding.
    PushConstants,
    /// An image with no sampler of its own: a resource.
    Texture,
    /// A sampler.
    Sampler,
    /// An image with its sampler.
    SampledTexture,
    /// A storage buffer: a resource of stride 4 to read it, and a RAT of dwords to write it.
    StorageBuffer,
    /// A storage image: a resource for its size, and a RAT.
    StorageImage,
    /// An input attachment: a resource, read like a texture.
    InputAttachment,
    /// The driver's values, bound like a uniform block. It is listed, last, only if the code reads any.
    DriverValues,
    /// An atomic counter or an array of them, in [their own set](crate::ir::COUNTER_SET): the `bytes` at `offset` in the
    /// buffer of that binding. The driver copies them to the chip's counters from `counter` on, and back if they are written.
    AtomicCounters,
}

impl BindingKind {
    /// Whether it has a bank, or a place in the constant file.
    #[inline]
    pub const fn is_block(self) -> bool {
        matches!(self, Self::UniformBlock | Self::PushConstants | Self::DriverValues)
    }

    /// Whether it has a fetch resource.
    #[inline]
    pub const fn has_resource(self) -> bool {
        !matches!(self, Self::Sampler | Self::AtomicCounters)
    }

    /// Whether its resource is among the textures'.
    #[inline]
    pub(crate) const fn is_texture(self) -> bool {
        matches!(self, Self::Texture | Self::SampledTexture | Self::InputAttachment)
    }

    /// Whether it has a sampler.
    #[inline]
    pub const fn has_sampler(self) -> bool {
        matches!(self, Self::Sampler | Self::SampledTexture)
    }

    /// Whether it has a RAT, in a stage that can write.
    #[inline]
    pub const fn is_storage(self) -> bool {
        matches!(self, Self::StorageBuffer | Self::StorageImage)
    }
}

/// The hardware slots of one (set, binding). An array takes `count` slots in a row of each kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, IntoBytes)]
#[repr(C)]
#[non_exhaustive]
pub struct Binding {
    /// The descriptor set.
    pub set: u32,
    /// The binding within it.
    pub binding: u32,
    /// What it is, which says which of the slots count.
    pub kind: BindingKind,
    /// The constant bank.
    pub bank: u8,
    /// Where a block starts in its bank or in the constant file, or counters in their buffer, in bytes.
    pub offset: u16,
    /// The size of a block, without a run-time array at its end.
    pub bytes: u32,
    /// The fetch resource.
    pub resource: u8,
    /// The sampler.
    pub sampler: u8,
    /// The random-access target, if `is_written` or `has_returns`.
    pub rat: u8,
    /// The fetch resource of that target's return buffer, if `has_returns`.
    pub return_resource: u8,
    /// 1, or the length of the array.
    pub count: u8,
    /// Whether the code uses it.
    pub is_used: bool,
    /// Whether the code writes it.
    pub is_written: bool,
    /// Whether the code takes results from its RAT: those of atomics, or the texels of an image.
    pub has_returns: bool,
    /// Its variable in the IR, which has its name and layout.
    pub variable: Value,
    /// Whether it must be bound uncached, as storage that may change while the code runs: it is `coherent` or
    /// `volatile`, or the code may write it. Its return resource must be uncached too.
    pub is_uncached: bool,
    /// Spelt out, so that a program leaves no byte of the caller's memory uninitialised.
    pub(crate) padding: [u8; 3],
    /// The chip's first counter.
    pub counter: u16,
}

impl core::hash::Hash for Binding {
    fn hash<H: core::hash::Hasher>(&self, state: &mut H) {
        (self.set, self.binding, self.offset, self.counter).hash(state);
    }
}

/// One location of a shader's inputs or outputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, IntoBytes)]
#[repr(C)]
#[non_exhaustive]
pub struct Varying {
    /// The location.
    pub location: u8,
    /// One bit for each component that is read or written.
    pub components: u8,
    /// An attribute's register, a varying's place among the parameters, or a colour's target. In a ring or in LDS it is
    /// the dword, in the vertex or in the patch's own part, of the lowest component; the others follow with no gaps.
    pub slot: u8,
    /// The id that matches a varying between the stages; otherwise 0.
    pub semantic: u8,
    /// Whether it holds integers, not floats.
    pub is_integer: bool,
}

impl Varying {
    /// In place of a location: the first four clip distances, on their way to a fragment shader. The next has the rest.
    pub const CLIP_DISTANCES: u8 = 32;
    /// In place of a location: the layer in x, on its way to a fragment shader. The next has the viewport.
    pub const LAYER_AND_VIEWPORT: u8 = 34;
    /// In place of a location: the primitive's id in x, on its way to a fragment shader.
    pub const PRIMITIVE_ID: u8 = 36;
    /// In place of a location: the first four cull distances. The next has the rest.
    pub const CULL_DISTANCES: u8 = 37;
    /// In place of a location: the position, in a ring or in LDS.
    pub const POSITION: u8 = 39;
    /// In place of a location: the point size in x, in a ring or in LDS.
    pub const POINT_SIZE: u8 = 40;
    /// In place of a location: a patch's outer levels. The next has the inner ones.
    pub const TESSELLATION_LEVELS: u8 = 41;
    /// Added to a location that a patch has once, and not for each vertex.
    pub const PATCH: u8 = 43;
    /// In place of a location: the point coordinate, for a [`VaryingNumber`](super::VaryingNumber).
    pub const POINT_COORD: u8 = 75;
}

/// Something that the hardware does not supply. Each is one 32-bit integer unless it says otherwise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, IntoBytes)]
#[repr(u8)]
#[non_exhaustive]
#[serde(rename_all = "snake_case")]
pub enum DriverValueKind {
    /// The draw's first vertex, or for an indexed draw what is added to each index.
    #[default]
    BaseVertex,
    /// The draw's first instance.
    BaseInstance,
    /// The draw's place in a multiple draw.
    DrawIndex,
    /// Three integers: the dispatch's workgroups in x, y and z.
    GroupCount,
    /// A vec4 for each of eight samples, whose x and y are its place in the pixel, from 0 to 1.
    SamplePositions,
    /// How many cubes a cube array has.
    Cubes,
    /// Before Evergreen, the bytes of a storage buffer or the elements of a texel buffer.
    BufferSize,
    /// Before Evergreen, five words for a texel buffer: for each channel all ones if the format has it, and then
    /// the bits of one (1 or 1.0) if the format has no alpha. Otherwise each is zero.
    TexelChannels,
    /// What SQ_VTX_BASE_VTX_LOC holds: the base vertex of an indirect draw, or of one under GX2. Vertex fetches add it,
    /// but the vertex's index lacks it. It is 0 for a draw whose base vertex goes in VGT_INDX_OFFSET.
    VertexOffset,
    /// The view that is being drawn. The chip has no multiview, so the driver draws once for each.
    ViewIndex,
    /// Four integers, all in bytes of LDS: where the output vertices start, their stride, and the same for the input
    /// vertices. [`PipelineRegisters`](super::registers::PipelineRegisters) has them. Linked stages do not read it.
    PatchLayout,
    /// How many vertices a patch has as this stage gets it: an input patch for a control shader, and an output patch
    /// for an evaluation shader.
    PatchVertices,
    /// Six floats: the four outer and two inner levels that the default control shader sets.
    DefaultLevels,
    /// Where the patch's own part starts, in bytes of LDS. It is 0 beside the layout that
    /// [`PipelineRegisters`](super::registers::PipelineRegisters) has. Linked stages do not read it.
    PatchStart,
    /// What is added to each index into a buffer's RAT: dwords for a storage buffer, and texels for a texel buffer.
    RatOffset,
    /// One bit for each of the stage's samplers that has `unnormalizedCoordinates`.
    UnnormalisedSamplers,
}

/// A value that the driver must write to its block before a draw or dispatch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, IntoBytes)]
#[repr(C)]
#[non_exhaustive]
pub struct DriverValue {
    /// What it is.
    pub kind: DriverValueKind,
    /// The fetch resource of the buffer or image that it describes, if it describes one.
    pub resource: u8,
    /// In bytes from the start of the driver's values.
    pub offset: u16,
}
