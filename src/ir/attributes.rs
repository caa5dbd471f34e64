//! What instructions carry in their flags and immediates. The numbers are part of the binary format.

use bitflags::bitflags;

use super::Type;

/// An enum whose number is stored in the IR, and whose name is used in text.
macro_rules! stored_enum {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        #[non_exhaustive]
        pub enum $name { $($(#[$variant_doc])* #[doc = concat!(" `", $text, "` in text.")] $variant),* }

        impl $name {
            /// Every value, by number.
            pub const ALL: &[$name] = &[$($name::$variant),*];

            /// An unknown number gives the first value; the verifier refuses it.
            #[cfg_attr(not(small), inline(always))]
            #[allow(non_upper_case_globals)]
            pub(crate) const fn from_byte(byte: u8) -> $name {
                $(const $variant: u8 = $name::$variant as u8;)*
                match byte { $($variant => $name::$variant,)* _ => Self::ALL[0] }
            }

            /// The name in text IR.
            pub const fn name(self) -> &'static str {
                crate::names::nth_name!(self as usize; $($text),*)
            }
        }
    };
}
pub(crate) use stored_enum;

bitflags! {
    /// The inexact rewrites that a float operation permits. With none, its result is kept bit for bit.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct FastMath: u8 {
        /// Operands and results may be assumed not to be NaN or infinite. Our own passes and code still keep what a
        /// comparison, a minimum and a maximum make of a NaN.
        const FINITE = 1 << 0;
        /// The sign of a zero, and whether a denormal is flushed to one, do not matter.
        const LOOSE_ZERO = 1 << 1;
        /// A division may become a multiplication by the reciprocal.
        const RECIPROCAL = 1 << 2;
        /// A product may be joined to a sum.
        const CONTRACT = 1 << 3;
        /// Sums and products may be regrouped.
        const REASSOCIATE = 1 << 4;
        /// A function may be replaced by one that is mathematically equal.
        const APPROXIMATE = 1 << 5;
    }
}

bitflags! {
    /// What the source, or an earlier pass, says about a loop.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct LoopHints: u8 {
        /// The source asks for unrolling.
        const UNROLL = 1 << 0;
        /// The source asks for none.
        const DONT_UNROLL = 1 << 1;
        /// It is a product of loop versioning, and is not split again.
        const VERSIONED = 1 << 2;
    }
}

bitflags! {
    /// What a barrier waits for.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Barrier: u16 {
        /// All invocations of the workgroup or patch.
        const CONTROL = 1 << 0;
        /// Accesses to shared memory.
        const SHARED = 1 << 1;
        /// Accesses to buffers.
        const BUFFER = 1 << 2;
        /// Accesses to images.
        const IMAGE = 1 << 3;
        /// Accesses to a patch's outputs.
        const OUTPUT = 1 << 4;
        /// The accesses become visible to the whole device, not just to the workgroup.
        const DEVICE = 1 << 5;
        /// All invocations of the subgroup.
        const SUBGROUP = 1 << 6;
        /// This and the next three are the semantics of Vulkan's memory model. Outside it a barrier has them all.
        const ACQUIRE = 1 << 7;
        /// See `ACQUIRE`.
        const RELEASE = 1 << 8;
        /// See `ACQUIRE`.
        const MAKE_AVAILABLE = 1 << 9;
        /// See `ACQUIRE`.
        const MAKE_VISIBLE = 1 << 10;
        /// It stands for the semantics of the atomic operation that it releases, or that it acquires from.
        const OF_ATOMIC = 1 << 11;
    }
}

stored_enum! {
    /// Who an access or a barrier is coherent with under Vulkan's memory model, by SPIR-V's numbers. It fills the top
    /// three bits of an [`Access`], of a [`Barrier`] and of an image access's flags.
    MemoryScope {
        /// The flags say it all.
        Unstated "unstated",
        Device "device",
        Workgroup "workgroup",
        Subgroup "subgroup",
        Invocation "invocation",
        QueueFamily "queue_family",
        ShaderCall "shader_call",
        /// Nobody by itself, but barriers order the access.
        NonPrivate "non_private",
    }
}

impl MemoryScope {
    /// Its place in a byte of flags.
    pub(crate) const SHIFT: u32 = 5;
    pub(crate) const MASK: u8 = u8::MAX << Self::SHIFT;

    /// Its bits in a byte of flags.
    pub(crate) const fn in_flags(self) -> u8 {
        (self as u8) << Self::SHIFT
    }

    /// Its bits in an immediate.
    pub(crate) const fn in_immediate(self) -> u16 {
        (self.in_flags() as u16) << u8::BITS
    }
}

stored_enum! {
    /// Where a variable lives, or which memory an access reaches.
    Space {
        /// Arrays of one invocation that are indexed at run time. They start as zeros, unless they are `UNSET`.
        Private "private",
        /// A location takes 16 bytes and a component 4. The elements of a built-in are packed.
        Input "input",
        /// Laid out as inputs are.
        Output "output",
        Uniform "uniform",
        PushConstant "push_constant",
        /// Storage buffers and physical addresses.
        Global "global",
        /// Shared by a workgroup.
        Shared "shared",
        /// Images, samplers and acceleration structures, which are never loaded or stored.
        Opaque "opaque",
        ShaderRecord "shader_record",
        Payload "payload",
        IncomingPayload "incoming_payload",
        CallableData "callable_data",
        IncomingCallableData "incoming_callable_data",
        HitAttribute "hit_attribute",
        RayQuery "ray_query",
        HotZone "hot_zone",
        AsyncStack "async_stack",
        SyncStack "sync_stack",
        /// The index of an `Element` here counts 16-byte chunks from the start of the ray's stack.
        SoftwareStack "software_stack",
        /// What a task shader's workgroup hands to its mesh shaders.
        TaskPayload "task_payload",
    }
}

impl Space {
    /// Whether nothing can write it while the shader runs.
    #[cfg_attr(not(small), inline(always))]
    pub const fn is_read_only(self) -> bool {
        matches!(self, Space::Input | Space::Uniform | Space::PushConstant | Space::ShaderRecord)
    }

    /// Whether it is one of the four ray-tracing regions.
    pub const fn is_region(self) -> bool {
        matches!(self, Space::HotZone | Space::AsyncStack | Space::SyncStack | Space::SoftwareStack)
    }
}

stored_enum! {
    /// What an atomic operation does with its value.
    AtomicOp {
        /// The value is ignored.
        Load "load",
        Exchange "exchange",
        /// The value is a vector: the new value, then the one to compare with.
        CompareExchange "compare_exchange",
        Add "add",
        UMin "umin",
        UMax "umax",
        SMin "smin",
        SMax "smax",
        And "and",
        Or "or",
        Xor "xor",
    }
}

bitflags! {
    /// Volatility and cache policy.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct MemoryFlags: u8 {
        /// Never removed, joined or moved past another access.
        const VOLATILE = 1 << 0;
        /// Visible to other invocations after a barrier.
        const COHERENT = 1 << 1;
        /// Unlikely to be used again soon.
        const NONTEMPORAL = 1 << 2;
        /// Passes by the first-level cache.
        const L1_UNCACHED = 1 << 3;
        /// Passes by the last-level cache.
        const L3_UNCACHED = 1 << 4;
    }
}

/// The space, alignment and flags of a memory access, in 16 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access(pub(crate) u16);

impl Access {
    /// `alignment` is that of the whole address, in bytes. Its lowest set bit counts, up to 128.
    #[cfg_attr(not(small), inline(always))]
    pub const fn new(space: Space, alignment: u32, flags: MemoryFlags) -> Access {
        Access(space as u16 | ((alignment | 128).trailing_zeros() as u16) << 5 | (flags.bits() as u16) << 8)
    }

    /// The immediate that stands for it.
    pub const fn bits(self) -> u16 {
        self.0
    }

    /// The memory that it reaches.
    #[cfg_attr(not(small), inline(always))]
    pub const fn space(self) -> Space {
        Space::from_byte(self.0 as u8 & 31)
    }

    #[cfg_attr(not(small), inline(always))]
    pub(crate) const fn is_in(self, space: Space) -> bool {
        self.0 as u8 & 31 == space as u8
    }

    #[cfg(feature = "intel")]
    pub(crate) const fn in_space(self, space: Space) -> Access {
        Access::new(space, self.alignment(), self.flags())
    }

    /// A power of two that divides the address.
    pub const fn alignment(self) -> u32 {
        1 << (self.0 >> 5 & 7)
    }

    /// Volatility and cache policy.
    #[cfg_attr(not(small), inline(always))]
    pub const fn flags(self) -> MemoryFlags {
        MemoryFlags::from_bits_retain((self.0 >> 8) as u8)
    }

    #[cfg_attr(not(small), inline(always))]
    pub(crate) const fn is_volatile(self) -> bool {
        self.flags().contains(MemoryFlags::VOLATILE)
    }

    #[cfg_attr(not(small), inline(always))]
    pub(crate) const fn is_invariant(self) -> bool {
        self.space().is_read_only() && !self.is_volatile()
    }
}

/// The places of a texture instruction's operands. Absent ones are `Value::NONE`, or are left off the end.
pub mod texture {
    /// The image's variable.
    pub const IMAGE: usize = 0;
    /// The sampler's variable, which is the image's own if the two are combined.
    pub const SAMPLER: usize = 1;
    /// A scalar or a vector, with the layer last. A projection has been divided out.
    pub const COORDINATE: usize = 2;
    /// Level, bias, sample or component, as the opcode says.
    pub const LEVEL: usize = 3;
    /// The value that depth is compared with.
    pub const REFERENCE: usize = 4;
    /// In texels.
    pub const OFFSET: usize = 5;
    /// The coordinate's gradient in x.
    pub const DDX: usize = 6;
    /// The coordinate's gradient in y.
    pub const DDY: usize = 7;
    /// The lowest level that may be read.
    pub const MIN_LOD: usize = 8;
    /// How many places there are.
    pub const OPERANDS: usize = 9;
}

/// A SPIR-V instruction that asks a ray query for something.
#[derive(Clone, Copy)]
pub(crate) struct QueryGetter {
    pub op: spirv::Op,
    pub answer: Type,
    /// Whether it takes a choice between the candidate and the committed hit.
    pub chooses_hit: bool,
}

pub(crate) fn query_getter(opcode: u32) -> Option<QueryGetter> {
    use spirv::Op::*;
    const POINT: Type = Type::F32.with_lanes(3);
    const fn of_query(op: spirv::Op, answer: Type) -> QueryGetter {
        QueryGetter { op, answer, chooses_hit: false }
    }
    const fn of_hit(op: spirv::Op, answer: Type) -> QueryGetter {
        QueryGetter { op, answer, chooses_hit: true }
    }
    // A table, as `spirv::Op::from_u32` would take a kilobyte of flash.
    const GETTERS: &[QueryGetter] = &[
        of_query(RayQueryGetRayTMinKHR, Type::F32),
        of_query(RayQueryGetRayFlagsKHR, Type::I32),
        of_query(RayQueryGetWorldRayOriginKHR, POINT),
        of_query(RayQueryGetWorldRayDirectionKHR, POINT),
        of_query(RayQueryGetIntersectionCandidateAABBOpaqueKHR, Type::BOOL),
        of_hit(RayQueryGetIntersectionTKHR, Type::F32),
        of_hit(RayQueryGetIntersectionTypeKHR, Type::I32),
        of_hit(RayQueryGetIntersectionInstanceCustomIndexKHR, Type::I32),
        of_hit(RayQueryGetIntersectionInstanceIdKHR, Type::I32),
        of_hit(RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR, Type::I32),
        of_hit(RayQueryGetIntersectionGeometryIndexKHR, Type::I32),
        of_hit(RayQueryGetIntersectionPrimitiveIndexKHR, Type::I32),
        of_hit(RayQueryGetIntersectionBarycentricsKHR, Type::F32.with_lanes(2)),
        of_hit(RayQueryGetIntersectionFrontFaceKHR, Type::BOOL),
        of_hit(RayQueryGetIntersectionObjectRayOriginKHR, POINT),
        of_hit(RayQueryGetIntersectionObjectRayDirectionKHR, POINT),
        of_hit(RayQueryGetIntersectionObjectToWorldKHR, Type::F32.with_lanes(12)),
        of_hit(RayQueryGetIntersectionWorldToObjectKHR, Type::F32.with_lanes(12)),
    ];
    GETTERS.iter().find(|getter| getter.op as u32 == opcode).copied()
}
