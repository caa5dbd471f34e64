//! What a program binds, reads and writes.

use shaderkiln::r600::{Binding, BindingKind, DriverValueKind, Varying};

use crate::call::Growing;
use crate::program::{kiln_program, look_up};
use crate::report::kiln_status;
use crate::same_numbers;
use crate::target::{
    KILN_SLOT_BANK, KILN_SLOT_OFFSET, KILN_SLOT_RAT, KILN_SLOT_RESOURCE, KILN_SLOT_RETURN_RESOURCE, KILN_SLOT_SAMPLER,
    kiln_slots,
};

/// A bank, and a resource of stride 16 for run-time offsets.
pub const KILN_BINDING_UNIFORM_BLOCK: u32 = 0;
/// Bound like a uniform block. They have no set or binding.
pub const KILN_BINDING_PUSH_CONSTANTS: u32 = 1;
/// An image with no sampler of its own.
pub const KILN_BINDING_TEXTURE: u32 = 2;
pub const KILN_BINDING_SAMPLER: u32 = 3;
/// An image with its sampler.
pub const KILN_BINDING_SAMPLED_TEXTURE: u32 = 4;
/// A resource of stride 4 to read it, and a RAT of dwords to write it.
pub const KILN_BINDING_STORAGE_BUFFER: u32 = 5;
/// A resource for its size, and a RAT.
pub const KILN_BINDING_STORAGE_IMAGE: u32 = 6;
/// Read like a texture.
pub const KILN_BINDING_INPUT_ATTACHMENT: u32 = 7;
/// Bound like a uniform block. It is listed, last, only if the code reads any.
pub const KILN_BINDING_DRIVER_VALUES: u32 = 8;
/// An atomic counter or an array of them, in KILN_COUNTER_SET: the `bytes` at `slots.offset` in the buffer of that
/// binding. The driver copies them to the chip's counters from `counter` on, and back if they are written.
pub const KILN_BINDING_ATOMIC_COUNTERS: u32 = 9;

/// The set of atomic counters. OpenGL numbers their buffers apart from all else, which it has in set 0.
pub const KILN_COUNTER_SET: u32 = 1;

/// The code uses the binding.
pub const KILN_USED: u32 = 1 << 0;
/// The code writes it.
pub const KILN_WRITTEN: u32 = 1 << 1;

/// The draw's first vertex, or for an indexed draw what is added to each index.
/// A driver value is one 32-bit integer unless it says otherwise.
pub const KILN_DRIVER_BASE_VERTEX: u32 = 0;
/// The draw's first instance.
pub const KILN_DRIVER_BASE_INSTANCE: u32 = 1;
/// The draw's place in a multiple draw.
pub const KILN_DRIVER_DRAW_INDEX: u32 = 2;
/// Three integers: the dispatch's workgroups in x, y and z.
pub const KILN_DRIVER_GROUP_COUNT: u32 = 3;
/// A vec4 for each of eight samples, whose x and y are its place in the pixel, from 0 to 1.
pub const KILN_DRIVER_SAMPLE_POSITIONS: u32 = 4;
/// How many cubes a cube array has.
pub const KILN_DRIVER_CUBES: u32 = 5;
/// Before Evergreen, the bytes of a storage buffer or the elements of a texel buffer.
pub const KILN_DRIVER_BUFFER_SIZE: u32 = 6;
/// Before Evergreen, five words for a texel buffer: for each channel all ones if the format has it, and then the
/// bits of one (1 or 1.0) if the format has no alpha. Otherwise each is zero.
pub const KILN_DRIVER_TEXEL_CHANNELS: u32 = 7;
/// What SQ_VTX_BASE_VTX_LOC holds: the base vertex of an indirect draw, or of one under GX2. Vertex fetches add it,
/// but the vertex's index lacks it. It is 0 for a draw whose base vertex goes in VGT_INDX_OFFSET.
pub const KILN_DRIVER_VERTEX_OFFSET: u32 = 8;
/// The view that is being drawn. The chip has no multiview, so the driver draws once for each.
pub const KILN_DRIVER_VIEW_INDEX: u32 = 9;
/// Four integers, in bytes of LDS: where the output vertices start, their stride, and the same for the input vertices.
/// Linked stages do not read it. For the others, the `patch_layout` of `kiln_pipeline_registers` is one that works.
pub const KILN_DRIVER_PATCH_LAYOUT: u32 = 10;
/// How many vertices a patch has as this stage gets it: an input patch for a control shader, and an output patch for an
/// evaluation shader.
pub const KILN_DRIVER_PATCH_VERTICES: u32 = 11;
/// Six floats: the four outer and two inner levels that the default control shader sets.
pub const KILN_DRIVER_DEFAULT_LEVELS: u32 = 12;
/// Where the patch's own part starts, in bytes of LDS. It is 0 beside the `patch_layout` of `kiln_pipeline_registers`.
/// Linked stages do not read it.
pub const KILN_DRIVER_PATCH_START: u32 = 13;
/// What is added to each index into a buffer's RAT: dwords for a storage buffer, and texels for a texel buffer.
pub const KILN_DRIVER_RAT_OFFSET: u32 = 14;
/// One bit for each of the stage's samplers that has `unnormalizedCoordinates`.
pub const KILN_DRIVER_UNNORMALISED_SAMPLERS: u32 = 15;

/// These stand in place of a varying's location. Distances take two: the first four, and the rest.
pub const KILN_LOCATION_CLIP_DISTANCES: u32 = 32;
/// The layer in x. The next has the viewport.
pub const KILN_LOCATION_LAYER_AND_VIEWPORT: u32 = 34;
pub const KILN_LOCATION_PRIMITIVE_ID: u32 = 36;
pub const KILN_LOCATION_CULL_DISTANCES: u32 = 37;
pub const KILN_LOCATION_POSITION: u32 = 39;
pub const KILN_LOCATION_POINT_SIZE: u32 = 40;
/// A patch's outer levels. The next has the inner ones.
pub const KILN_LOCATION_TESSELLATION_LEVELS: u32 = 41;
/// It is added to a location that a patch has once, and not for each vertex.
pub const KILN_LOCATION_PATCH: u32 = 43;
/// The point coordinate, for a `kiln_varying_number`.
pub const KILN_LOCATION_POINT_COORD: u32 = 75;

same_numbers! {
    KILN_BINDING_UNIFORM_BLOCK => BindingKind::UniformBlock,
    KILN_BINDING_PUSH_CONSTANTS => BindingKind::PushConstants,
    KILN_BINDING_TEXTURE => BindingKind::Texture,
    KILN_BINDING_SAMPLER => BindingKind::Sampler,
    KILN_BINDING_SAMPLED_TEXTURE => BindingKind::SampledTexture,
    KILN_BINDING_STORAGE_BUFFER => BindingKind::StorageBuffer,
    KILN_BINDING_STORAGE_IMAGE => BindingKind::StorageImage,
    KILN_BINDING_INPUT_ATTACHMENT => BindingKind::InputAttachment,
    KILN_BINDING_DRIVER_VALUES => BindingKind::DriverValues,
    KILN_BINDING_ATOMIC_COUNTERS => BindingKind::AtomicCounters,
    KILN_COUNTER_SET => shaderkiln::ir::COUNTER_SET,
    KILN_DRIVER_BASE_VERTEX => DriverValueKind::BaseVertex,
    KILN_DRIVER_BASE_INSTANCE => DriverValueKind::BaseInstance,
    KILN_DRIVER_DRAW_INDEX => DriverValueKind::DrawIndex,
    KILN_DRIVER_GROUP_COUNT => DriverValueKind::GroupCount,
    KILN_DRIVER_SAMPLE_POSITIONS => DriverValueKind::SamplePositions,
    KILN_DRIVER_CUBES => DriverValueKind::Cubes,
    KILN_DRIVER_BUFFER_SIZE => DriverValueKind::BufferSize,
    KILN_DRIVER_TEXEL_CHANNELS => DriverValueKind::TexelChannels,
    KILN_DRIVER_VERTEX_OFFSET => DriverValueKind::VertexOffset,
    KILN_DRIVER_VIEW_INDEX => DriverValueKind::ViewIndex,
    KILN_DRIVER_PATCH_LAYOUT => DriverValueKind::PatchLayout,
    KILN_DRIVER_PATCH_VERTICES => DriverValueKind::PatchVertices,
    KILN_DRIVER_DEFAULT_LEVELS => DriverValueKind::DefaultLevels,
    KILN_DRIVER_PATCH_START => DriverValueKind::PatchStart,
    KILN_DRIVER_RAT_OFFSET => DriverValueKind::RatOffset,
    KILN_DRIVER_UNNORMALISED_SAMPLERS => DriverValueKind::UnnormalisedSamplers,
    KILN_LOCATION_POINT_COORD => Varying::POINT_COORD,
    KILN_LOCATION_CLIP_DISTANCES => Varying::CLIP_DISTANCES,
    KILN_LOCATION_LAYER_AND_VIEWPORT => Varying::LAYER_AND_VIEWPORT,
    KILN_LOCATION_PRIMITIVE_ID => Varying::PRIMITIVE_ID,
    KILN_LOCATION_CULL_DISTANCES => Varying::CULL_DISTANCES,
    KILN_LOCATION_POSITION => Varying::POSITION,
    KILN_LOCATION_POINT_SIZE => Varying::POINT_SIZE,
    KILN_LOCATION_TESSELLATION_LEVELS => Varying::TESSELLATION_LEVELS,
    KILN_LOCATION_PATCH => Varying::PATCH,
}

/// Where one (set, binding) must be bound.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct kiln_binding {
    pub struct_size: u32,
    /// A KILN_BINDING_*.
    pub kind: u32,
    pub set: u32,
    pub binding: u32,
    /// `chosen` says which of them it has.
    pub slots: kiln_slots,
    /// 1, or the length of the array, which takes so many slots in a row of each kind.
    pub count: u32,
    /// The size of a block, without a run-time array at its end.
    pub bytes: u32,
    /// Any of KILN_USED and KILN_WRITTEN.
    pub flags: u32,
    /// Its `kiln_value` in the program's IR, which has its name and layout; or 0.
    pub variable: u32,
    /// 1 if it must be bound uncached, as storage that may change while the code runs: it is `coherent` or `volatile`,
    /// or the code may write it. Its return resource must be uncached too.
    pub is_uncached: u32,
    /// The chip's first counter, for KILN_BINDING_ATOMIC_COUNTERS.
    pub counter: u32,
}

/// One location of a shader's inputs or outputs.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct kiln_varying {
    pub struct_size: u32,
    pub location: u32,
    /// One bit for each component that is read or written.
    pub components: u32,
    /// An attribute's register, a varying's place among the parameters, or a colour's target. In a ring or in LDS it is
    /// the dword, in the vertex or in the patch's own part, of the lowest component; the others follow with no gaps.
    pub slot: u32,
    /// The id that matches a varying between the stages; otherwise 0.
    pub semantic: u32,
    /// 1 if it holds integers, and 0 for floats.
    pub is_integer: u32,
}

/// A value that the driver must write to its block before a draw or dispatch.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct kiln_driver_value {
    pub struct_size: u32,
    /// A KILN_DRIVER_*.
    pub kind: u32,
    /// The fetch resource of the buffer or image that it describes, if it describes one.
    pub resource: u32,
    /// In bytes from the start of the driver's values.
    pub offset: u32,
}

// SAFETY: as the trait asks.
unsafe impl Growing for kiln_binding {}
// SAFETY: as the trait asks.
unsafe impl Growing for kiln_varying {}
// SAFETY: as the trait asks.
unsafe impl Growing for kiln_driver_value {}

fn slots_of(binding: &Binding) -> kiln_slots {
    let by_kind = match binding.kind {
        BindingKind::UniformBlock | BindingKind::PushConstants | BindingKind::DriverValues => {
            KILN_SLOT_BANK | KILN_SLOT_OFFSET | KILN_SLOT_RESOURCE
        }
        BindingKind::AtomicCounters => KILN_SLOT_OFFSET,
        BindingKind::Sampler => KILN_SLOT_SAMPLER,
        BindingKind::SampledTexture => KILN_SLOT_RESOURCE | KILN_SLOT_SAMPLER,
        _ => KILN_SLOT_RESOURCE,
    };
    let chosen = by_kind
        | flag(KILN_SLOT_RAT, binding.kind.is_storage() && (binding.is_written || binding.has_returns))
        | flag(KILN_SLOT_RETURN_RESOURCE, binding.has_returns);
    let Binding { offset, bank, resource, sampler, rat, return_resource, .. } = *binding;
    kiln_slots { chosen, offset, bank, resource, sampler, rat, return_resource, reserved: 0 }
}

fn flag(flag: u32, is_set: bool) -> u32 {
    if is_set { flag } else { 0 }
}

fn binding(binding: &Binding, has_ir: bool) -> kiln_binding {
    kiln_binding {
        struct_size: 0,
        kind: binding.kind as u32,
        set: binding.set,
        binding: binding.binding,
        slots: slots_of(binding),
        count: binding.count.into(),
        bytes: binding.bytes,
        flags: flag(KILN_USED, binding.is_used) | flag(KILN_WRITTEN, binding.is_written),
        is_uncached: binding.is_uncached.into(),
        counter: binding.counter.into(),
        variable: if has_ir { binding.variable.id().into() } else { 0 },
    }
}

fn varying(varying: &Varying) -> kiln_varying {
    kiln_varying {
        struct_size: 0,
        location: varying.location.into(),
        components: varying.components.into(),
        slot: varying.slot.into(),
        semantic: varying.semantic.into(),
        is_integer: varying.is_integer.into(),
    }
}

/// Lists the blocks, images and samplers in the order of (set, binding). An `index` past the last gives KILN_NOT_FOUND,
/// here and in the next three.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_program_binding(
    program: *const kiln_program,
    index: u32,
    result: *mut kiln_binding,
) -> kiln_status {
    unsafe {
        look_up(program, result, |held| {
            held.program.bindings.get(index as usize).map(|found| binding(found, held.has_ir))
        })
    }
}

/// Lists the attributes or varyings that the code reads.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_program_input(
    program: *const kiln_program,
    index: u32,
    result: *mut kiln_varying,
) -> kiln_status {
    unsafe { look_up(program, result, |held| held.program.inputs.get(index as usize).map(varying)) }
}

/// Lists the varyings or colours that the code writes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_program_output(
    program: *const kiln_program,
    index: u32,
    result: *mut kiln_varying,
) -> kiln_status {
    unsafe { look_up(program, result, |held| held.program.outputs.get(index as usize).map(varying)) }
}

/// Lists what the code reads from the binding of kind KILN_BINDING_DRIVER_VALUES.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_program_driver_value(
    program: *const kiln_program,
    index: u32,
    result: *mut kiln_driver_value,
) -> kiln_status {
    unsafe {
        look_up(program, result, |held| {
            let value = held.program.driver_values.get(index as usize)?;
            let (resource, offset) = (value.resource.into(), value.offset.into());
            Some(kiln_driver_value { struct_size: 0, kind: value.kind as u32, resource, offset })
        })
    }
}
