//! The shader's stage, modes and variables, as the buffer stores them.

use bitflags::bitflags;
use spirv::BuiltIn;
use zerocopy::little_endian::{U16, U32};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::attributes::stored_enum;
use super::{Space, Type};

stored_enum! {
    /// The pipeline stage that a shader is for.
    Stage {
        Vertex "vertex",
        TessellationControl "tessellation_control",
        TessellationEvaluation "tessellation_evaluation",
        Geometry "geometry",
        Fragment "fragment",
        Compute "compute",
        RayGeneration "ray_generation",
        Intersection "intersection",
        AnyHit "any_hit",
        ClosestHit "closest_hit",
        Miss "miss",
        Callable "callable",
        Task "task",
        Mesh "mesh",
    }
}

impl Stage {
    /// Whether it comes before the rasteriser, and so may write a position.
    pub(crate) const fn precedes_rasteriser(self) -> bool {
        matches!(self, Stage::Vertex | Stage::TessellationControl | Stage::TessellationEvaluation | Stage::Geometry)
    }

    /// Whether only the last value of each output counts, and no other invocation can read it.
    pub(crate) const fn stores_outputs_once(self) -> bool {
        matches!(self, Stage::Vertex | Stage::TessellationEvaluation | Stage::Fragment)
    }

    /// Whether it runs in workgroups, which have a size and share memory.
    pub const fn has_workgroups(self) -> bool {
        matches!(self, Stage::Compute | Stage::Task | Stage::Mesh)
    }

    /// Whether it belongs to a ray-tracing pipeline.
    pub const fn is_ray_tracing(self) -> bool {
        self.can_call() || matches!(self, Stage::Intersection | Stage::AnyHit)
    }

    /// Whether it may run a callable. All but a callable itself may also trace a ray.
    pub(crate) const fn can_call(self) -> bool {
        matches!(self, Stage::RayGeneration | Stage::ClosestHit | Stage::Miss | Stage::Callable)
    }
}

bitflags! {
    /// The execution modes that have no operand, under their SPIR-V names.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Modes: u32 {
        const ORIGIN_LOWER_LEFT = 1 << 0;
        const PIXEL_CENTER_INTEGER = 1 << 1;
        const EARLY_FRAGMENT_TESTS = 1 << 2;
        const DEPTH_REPLACING = 1 << 3;
        const DEPTH_GREATER = 1 << 4;
        const DEPTH_LESS = 1 << 5;
        const DEPTH_UNCHANGED = 1 << 6;
        const STENCIL_REF_REPLACING = 1 << 7;
        const POST_DEPTH_COVERAGE = 1 << 8;
        const SPACING_EQUAL = 1 << 9;
        const SPACING_FRACTIONAL_EVEN = 1 << 10;
        const SPACING_FRACTIONAL_ODD = 1 << 11;
        const VERTEX_ORDER_CW = 1 << 12;
        const VERTEX_ORDER_CCW = 1 << 13;
        const POINT_MODE = 1 << 14;
        const INPUT_POINTS = 1 << 15;
        const INPUT_LINES = 1 << 16;
        const INPUT_LINES_ADJACENCY = 1 << 17;
        const TRIANGLES = 1 << 18;
        const INPUT_TRIANGLES_ADJACENCY = 1 << 19;
        const QUADS = 1 << 20;
        const ISOLINES = 1 << 21;
        const OUTPUT_POINTS = 1 << 22;
        const OUTPUT_LINE_STRIP = 1 << 23;
        const OUTPUT_TRIANGLE_STRIP = 1 << 24;
        const XFB = 1 << 25;
        /// The colour at location 0 goes to every colour target that the pipeline's key has, as `gl_FragColor` does.
        const COLOUR_TO_ALL_TARGETS = 1 << 26;
        /// GLSL has asked for this origin by name. It changes no code, and tells an OpenGL driver not to flip `gl_FragCoord`.
        const ORIGIN_UPPER_LEFT = 1 << 27;
        /// Not a mode: a specialisation constant was needed early, as an array's length is, and took its default unasked.
        const UNSETTLED_CONSTANTS = 1 << 30;
        /// Not a mode: the index of an `Element` may differ between lanes.
        const NON_UNIFORM = 1 << 31;
    }
}

/// Record 1 of the buffer.
#[derive(Clone, Copy, Debug, Default, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub(crate) struct Info {
    pub stage: u8,
    /// The minor version of the SPIR-V that was read.
    pub spirv_minor: u8,
    pub output_vertices: U16,
    pub modes: U32,
    pub workgroup_size: [U16; 3],
    pub invocations: U16,
}

impl Info {
    pub(crate) fn modes(&self) -> Modes {
        Modes::from_bits_retain(self.modes.get())
    }
}

stored_enum! {
    /// What a variable in the opaque space is.
    Resource {
        /// Plain data, in any other space.
        Data "data",
        Sampler "sampler",
        /// An image that is sampled through a separate sampler, or only fetched from.
        Texture "texture",
        /// An image with its own sampler.
        SampledTexture "sampled_texture",
        StorageImage "storage_image",
        AccelerationStructure "acceleration_structure",
    }
}

stored_enum! {
    /// An image's dimensions, in SPIR-V's order.
    Dim {
        D1 "1d",
        D2 "2d",
        D3 "3d",
        Cube "cube",
        Rect "rect",
        Buffer "buffer",
        Subpass "subpass",
    }
}

impl Dim {
    /// How many coordinates name a point, the layer apart.
    pub const fn coordinates(self) -> usize {
        match self {
            Dim::D1 | Dim::Buffer => 1,
            Dim::D2 | Dim::Rect | Dim::Subpass => 2,
            Dim::D3 | Dim::Cube => 3,
        }
    }
}

bitflags! {
    /// A variable's decorations and image properties.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct VariableFlags: u32 {
        /// `location` is a SPIR-V built-in.
        const BUILT_IN = 1 << 0;
        const FLAT = 1 << 1;
        const NO_PERSPECTIVE = 1 << 2;
        const CENTROID = 1 << 3;
        const SAMPLE = 1 << 4;
        const PATCH = 1 << 5;
        const INVARIANT = 1 << 6;
        const RESTRICT = 1 << 7;
        const NON_WRITABLE = 1 << 8;
        const NON_READABLE = 1 << 9;
        const COHERENT = 1 << 10;
        const VOLATILE = 1 << 11;
        /// The integers of an input, output or image have a sign.
        const SIGNED = 1 << 12;
        const ARRAYED = 1 << 13;
        const MULTISAMPLED = 1 << 14;
        const DEPTH = 1 << 15;
        /// It is an array of `elements` resources, or of one record a vertex, reached through `Element`.
        const ELEMENTS = 1 << 16;
        /// It starts on a 16-byte chunk of a ray-tracing region, and the rest of its last chunk holds nothing.
        const PADDED = 1 << 17;
        /// Transform feedback captures this output: `set` is the buffer, `binding` its stride, `elements` the offset.
        const CAPTURED = 1 << 18;
        /// The block that gathers OpenGL's loose uniforms.
        const DEFAULT_BLOCK = 1 << 19;
        /// The source leaves this private array's first contents undefined, so a target need not spend time on zeros.
        const UNSET = 1 << 20;
        /// A mesh shader's output, or the input that it feeds, that has one value for each primitive.
        const PER_PRIMITIVE = 1 << 21;
        /// A fragment shader's input that is not interpolated: its `Element`s are the primitive's vertices.
        const PER_VERTEX = 1 << 22;
        /// One of OpenGL's atomic counters, or an array of them: an i32 in global memory that only atomics reach.
        /// `binding` is its buffer, in [a set of their own](COUNTER_SET), and `location` its offset there in bytes.
        const COUNTER = 1 << 23;
    }
}

/// The set of atomic counters. OpenGL numbers their buffers apart from all else, which it has in set 0.
pub const COUNTER_SET: u32 = 1;

/// What one location of an input or output takes.
pub(crate) const LOCATION_BYTES: u32 = 16;

/// The bytes of a `Variable` record. Each member of an input or output block is a variable of its own.
#[derive(Clone, Copy, Debug, Default, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub(crate) struct Variable {
    pub(crate) space: u8,
    pub(crate) resource: u8,
    pub(crate) dim: u8,
    /// The scalar or vector at each location of an input or output; an image's texel. In memory a bool is an i32.
    pub(crate) ty: u8,
    pub(crate) flags: U32,
    /// The size of the data, or of one element's, without a run-time array at its end.
    pub(crate) bytes: U32,
    pub(crate) set: U32,
    pub(crate) binding: U32,
    /// A location, a built-in, or an input attachment's index.
    pub(crate) location: U32,
    /// Zero for an array of resources whose length the driver chooses.
    pub(crate) elements: U32,
    /// The first component of an input or output. Byte offsets count from it.
    pub(crate) component: u8,
    /// The blend source that a fragment output is.
    pub(crate) index: u8,
    /// A storage image's SPIR-V format.
    pub(crate) format: u8,
    pub(crate) stream: u8,
}

impl Variable {
    pub(super) const EMPTY: Variable = zerocopy::transmute!([0u8; size_of::<Variable>()]);

    pub(crate) fn new(space: Space, bytes: u32) -> Variable {
        Variable { space: space as u8, bytes: bytes.into(), ..Variable::EMPTY }
    }

    /// Where it lives.
    pub(crate) fn space(&self) -> Space {
        Space::from_byte(self.space)
    }

    #[cfg(any(feature = "spirv-write", feature = "r600"))]
    pub(crate) fn locations(&self) -> core::ops::Range<u32> {
        super::Declaration::of(self, &[]).locations()
    }

    /// The bytes from one scalar or vector of an input or output to the next.
    pub(crate) fn element_stride(&self) -> u32 {
        let bytes = self.ty().bytes();
        if self.is(VariableFlags::BUILT_IN) { bytes } else { bytes.next_multiple_of(LOCATION_BYTES) }
    }

    pub(crate) fn resource(&self) -> Resource {
        Resource::from_byte(self.resource)
    }

    /// Whether it is a storage buffer, a storage image or a counter.
    pub(crate) fn is_storage(&self) -> bool {
        self.space() == Space::Global || self.resource() == Resource::StorageImage
    }

    pub(crate) fn dim(&self) -> Dim {
        Dim::from_byte(self.dim)
    }

    pub(crate) fn ty(&self) -> Type {
        Type(self.ty)
    }

    pub(crate) fn flags(&self) -> VariableFlags {
        VariableFlags::from_bits_retain(self.flags.get())
    }

    pub(crate) fn is(&self, flag: VariableFlags) -> bool {
        debug_assert!(flag.bits().is_power_of_two(), "several flags need `is_any`");
        self.is_any(flag)
    }

    pub(crate) fn is_any(&self, flags: VariableFlags) -> bool {
        self.flags().intersects(flags)
    }

    #[inline]
    pub(crate) fn is_built_in(&self, built_in: BuiltIn) -> bool {
        self.location.get() == built_in as u32 && self.is(VariableFlags::BUILT_IN)
    }

    pub(crate) fn built_in(&self) -> Option<BuiltIn> {
        if self.is(VariableFlags::BUILT_IN) { BuiltIn::from_u32(self.location.get()) } else { None }
    }

    #[cfg(feature = "r600")]
    pub(crate) fn is_per_sample_input(&self) -> bool {
        self.space() == Space::Input
            && (self.is(VariableFlags::SAMPLE)
                || matches!(self.built_in(), Some(BuiltIn::SampleId | BuiltIn::SamplePosition)))
    }
}
