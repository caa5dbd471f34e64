//! What the caller chooses.

use bitflags::bitflags;

use crate::ir::Rewrites;
#[cfg(feature = "intel")]
use crate::ir::Space;
use crate::target_info::TargetInfo;

bitflags! {
    /// The optional passes.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Passes: u32 {
        /// Constant folding and identities.
        const FOLD = 1 << 0;
        /// Value numbering.
        const NUMBER_VALUES = 1 << 1;
        /// Dead code removal.
        const DEAD_CODE = 1 << 2;
        /// Control-flow clean-up.
        const CLEAN_FLOW = 1 << 3;
        /// Loop-invariant code motion.
        const HOIST_INVARIANTS = 1 << 4;
        /// Loop unrolling.
        const UNROLL = 1 << 5;
        /// If-conversion.
        const IF_CONVERT = 1 << 6;
        /// Private arrays whose indices have become constant turn into values.
        const PROMOTE_ARRAYS = 1 << 7;
        /// Loops get one preheader and one latch. IR that needs it gets it even if it is off.
        const CANONICALIZE_LOOPS = 1 << 8;
        /// Loops that clamp a geometric step at both ends are split in three.
        const VERSION_LOOPS = 1 << 9;
        /// Loops that clamp a geometric step at one end are split in two.
        const HOIST_LOOP_CONSTANTS = 1 << 10;
        /// 64-bit accesses become dwords.
        const SPLIT_64BIT = 1 << 11;
        /// Neighbouring accesses are joined.
        const VECTORIZE = 1 << 12;
        /// Ray-tracing stores become whole 16-byte chunks.
        const WIDEN_STORES = 1 << 13;
        /// URB writes are joined.
        const MERGE_URB_WRITES = 1 << 14;
        /// Sums and products are regrouped, where fast-math flags permit.
        const REASSOCIATE = 1 << 15;
    }
}

/// What the optimised IR is meant for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Profile {
    /// Any GPU, usually by way of SPIR-V.
    #[default]
    Generic,
    /// Outputs become URB writes, and ray-tracing storage becomes the four regions.
    Intel,
    /// The R600 back end.
    R600,
}

impl Profile {
    pub(crate) const fn info(self) -> &'static TargetInfo {
        match self {
            Profile::Generic => &TargetInfo::GENERIC,
            Profile::Intel => &TargetInfo::INTEL,
            Profile::R600 => &TargetInfo::R600,
        }
    }
}

bitflags! {
    /// Which accesses to a ray-tracing region go through the first-level cache.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Cached: u8 {
        /// Its loads.
        const LOADS = 1 << 0;
        /// Its stores.
        const STORES = 1 << 1;
    }
}

/// What the memory passes know of the device. Only `checked_bounds` counts outside [`Profile::Intel`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryOptions {
    /// The hot zone's cache policy. By default everything is cached, in all four regions.
    pub hot_zone: Cached,
    /// The asynchronous ray stack's.
    pub async_stack: Cached,
    /// The synchronous ray stack's.
    pub sync_stack: Cached,
    /// The software stack's.
    pub software_stack: Cached,
    /// A message may move 8 dwords, as well as 1 to 4. On by default.
    pub eight_dword_messages: bool,
    /// The first-level cache keeps stores of less than 16 bytes, so widening them gains nothing.
    pub caches_partial_writes: bool,
    /// Accesses past the end of a buffer are defined, dword by dword: loads give zero, and stores are dropped.
    /// The passes then keep that so. It adds no checks; for machine code, the pipeline key has `robust_buffer_access`.
    pub checked_bounds: bool,
}

impl Default for MemoryOptions {
    fn default() -> Self {
        Self {
            hot_zone: Cached::all(),
            async_stack: Cached::all(),
            sync_stack: Cached::all(),
            software_stack: Cached::all(),
            eight_dword_messages: true,
            caches_partial_writes: false,
            checked_bounds: false,
        }
    }
}

impl MemoryOptions {
    /// The cache policy of `space`, if it is a ray-tracing region.
    #[cfg(feature = "intel")]
    pub(crate) fn policy(&self, space: Space) -> Option<Cached> {
        match space {
            Space::HotZone => Some(self.hot_zone),
            Space::AsyncStack => Some(self.async_stack),
            Space::SyncStack => Some(self.sync_stack),
            Space::SoftwareStack => Some(self.software_stack),
            _ => None,
        }
    }
}

/// A value for a specialisation constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[repr(C)]
pub struct Specialization {
    /// Its `SpecId`.
    pub id: u32,
    /// The bits of its value, zero-extended.
    pub bits: u64,
}

/// How a shader is read and optimised. Start from [`Options::default`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Options<'o> {
    /// The entry point. It may be left out if the module has only one.
    pub entry: Option<&'o str>,
    /// Specialisation constants that do not keep their defaults.
    pub specializations: &'o [Specialization],
    /// The other specialisation constants take their defaults under [`Profile::Generic`] too, which else keeps them.
    pub specialization_defaults: bool,
    /// Leaves the names of variables and their members out of the IR.
    pub strip_names: bool,
    /// Withholds every inexact rewrite of float arithmetic.
    pub strict_math: bool,
    /// What the IR is meant for.
    pub profile: Profile,
    /// The optional passes that run.
    pub passes: Passes,
    /// How many IR records, which are mostly instructions, unrolling may add to a shader.
    pub unroll_budget: u32,
    /// Cache policies, message sizes and bounds checks.
    pub memory: MemoryOptions,
    /// Verifies the IR once it is read and once it is optimised, and checks the machine code. What they find is an
    /// [internal error](crate::ErrorKind::Internal). It takes time and memory, and needs the feature `validate`.
    pub validate: bool,
    /// How GLSL text is read.
    #[cfg(feature = "glsl")]
    pub glsl: crate::glsl::Options<'o>,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self {
            entry: None,
            specializations: &[],
            specialization_defaults: false,
            strip_names: false,
            strict_math: false,
            profile: Profile::Generic,
            passes: Passes::all(),
            unroll_budget: 4096,
            memory: MemoryOptions::default(),
            validate: false,
            #[cfg(feature = "glsl")]
            glsl: Default::default(),
        }
    }
}

impl Options<'_> {
    /// What the profile's target needs, and what things cost on it.
    pub(crate) const fn target_info(&self) -> &'static TargetInfo {
        self.profile.info()
    }

    /// Whether the specialisation constants that are given no value stay in the IR.
    pub(crate) const fn keeps_spec_constants(&self) -> bool {
        crate::subset::HAS_IR_INPUT && !self.specialization_defaults && self.target_info().keeps_source_details
    }

    /// The bits that a specialisation constant takes, unless it stays.
    pub(crate) fn specialized(&self, id: u32, default: u64) -> Option<u64> {
        let chosen = self.specializations.iter().rfind(|chosen| chosen.id == id).map(|chosen| chosen.bits);
        chosen.or((!self.keeps_spec_constants()).then_some(default))
    }

    /// The same, for reading a shader again: no one is told of it twice.
    #[cfg(any(feature = "glsl", feature = "r600"))]
    pub(crate) fn quiet(&self) -> Self {
        Self {
            #[cfg(feature = "glsl")]
            glsl: crate::glsl::Options { is_quiet: true, ..self.glsl },
            ..*self
        }
    }

    /// What builders do under these options.
    pub(crate) fn rewrites(&self) -> Rewrites {
        let mut rewrites = self.target_info().rewrites;
        rewrites.set(Rewrites::FOLD, self.passes.contains(Passes::FOLD));
        rewrites.set(Rewrites::NUMBER, self.passes.contains(Passes::NUMBER_VALUES));
        rewrites
    }
}
