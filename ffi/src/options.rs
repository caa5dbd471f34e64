//! How a shader is read and optimised.

use core::ffi::c_char;
use core::mem::offset_of;

use shaderkiln::{Cached, MemoryOptions, Options, Passes, Profile, Specialization};

use crate::call::{Call, Growing, require_of};
use crate::report::{Failure, Name, Result};
use crate::same_numbers;

/// Withholds every inexact rewrite of float arithmetic.
pub const KILN_STRICT_MATH: u32 = 1 << 0;
/// Leaves the names of variables and their members out.
pub const KILN_STRIP_NAMES: u32 = 1 << 1;
/// Specialisation constants that are given no value take their defaults. Without this, under KILN_PROFILE_GENERIC they
/// stay in the IR as KILN_OP_SPEC_CONST, and in SPIR-V that is written out.
pub const KILN_SPECIALIZATION_DEFAULTS: u32 = 1 << 2;
/// Accesses past the end of a buffer are defined, dword by dword: loads give zero, and stores are dropped.
pub const KILN_CHECKED_BOUNDS: u32 = 1 << 3;
/// Under KILN_PROFILE_INTEL, a message moves at most 4 dwords.
pub const KILN_SHORT_MESSAGES: u32 = 1 << 4;
/// Under KILN_PROFILE_INTEL, the first-level cache keeps stores of less than 16 bytes.
pub const KILN_CACHES_PARTIAL_WRITES: u32 = 1 << 5;
/// Under KILN_PROFILE_INTEL, these accesses to the ray-tracing regions pass by the first-level cache.
pub const KILN_UNCACHED_HOT_ZONE_LOADS: u32 = 1 << 6;
pub const KILN_UNCACHED_HOT_ZONE_STORES: u32 = 1 << 7;
pub const KILN_UNCACHED_ASYNC_STACK_LOADS: u32 = 1 << 8;
pub const KILN_UNCACHED_ASYNC_STACK_STORES: u32 = 1 << 9;
pub const KILN_UNCACHED_SYNC_STACK_LOADS: u32 = 1 << 10;
pub const KILN_UNCACHED_SYNC_STACK_STORES: u32 = 1 << 11;
pub const KILN_UNCACHED_SOFTWARE_STACK_LOADS: u32 = 1 << 12;
pub const KILN_UNCACHED_SOFTWARE_STACK_STORES: u32 = 1 << 13;
/// Verifies the IR once it is read and once it is optimised, and checks the machine code. What they find gives
/// KILN_INTERNAL_ERROR. It takes time and memory. A build without the `validate` feature gives KILN_UNSUPPORTED.
pub const KILN_VALIDATE: u32 = 1 << 14;

/// For any GPU, usually by way of SPIR-V.
pub const KILN_PROFILE_GENERIC: u32 = 0;
/// Outputs become URB writes, and ray-tracing storage becomes the four regions.
pub const KILN_PROFILE_INTEL: u32 = 1;
/// For the R600 back end. `kiln_compile` always takes this one.
pub const KILN_PROFILE_R600: u32 = 2;

/// Constant folding and identities.
pub const KILN_PASS_FOLD: u32 = 1 << 0;
/// Value numbering.
pub const KILN_PASS_NUMBER_VALUES: u32 = 1 << 1;
/// Dead code removal.
pub const KILN_PASS_DEAD_CODE: u32 = 1 << 2;
/// Control-flow clean-up.
pub const KILN_PASS_CLEAN_FLOW: u32 = 1 << 3;
/// Loop-invariant code motion.
pub const KILN_PASS_HOIST_INVARIANTS: u32 = 1 << 4;
/// Loop unrolling.
pub const KILN_PASS_UNROLL: u32 = 1 << 5;
/// If-conversion.
pub const KILN_PASS_IF_CONVERT: u32 = 1 << 6;
/// Private arrays whose indices have become constant turn into values.
pub const KILN_PASS_PROMOTE_ARRAYS: u32 = 1 << 7;
/// Loops get one preheader and one latch. IR that needs it gets it even if it is off.
pub const KILN_PASS_CANONICALIZE_LOOPS: u32 = 1 << 8;
/// Loops that clamp a geometric step at both ends are split in three.
pub const KILN_PASS_VERSION_LOOPS: u32 = 1 << 9;
/// Loops that clamp a geometric step at one end are split in two.
pub const KILN_PASS_HOIST_LOOP_CONSTANTS: u32 = 1 << 10;
/// 64-bit accesses become dwords.
pub const KILN_PASS_SPLIT_64BIT: u32 = 1 << 11;
/// Neighbouring accesses are joined.
pub const KILN_PASS_VECTORIZE: u32 = 1 << 12;
/// Ray-tracing stores become whole 16-byte chunks.
pub const KILN_PASS_WIDEN_STORES: u32 = 1 << 13;
/// URB writes are joined.
pub const KILN_PASS_MERGE_URB_WRITES: u32 = 1 << 14;
/// Sums and products are regrouped, where fast-math flags permit.
pub const KILN_PASS_REASSOCIATE: u32 = 1 << 15;

/// A value for a specialisation constant.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct kiln_specialization {
    /// Its SpecId.
    pub id: u32,
    /// The bits of its value, zero-extended.
    pub bits: u64,
}

same_numbers! {
    Cached::LOADS.bits() => 1,
    Cached::STORES.bits() => 2,
    size_of::<kiln_specialization>() => size_of::<Specialization>(),
    offset_of!(kiln_specialization, bits) => offset_of!(Specialization, bits),
}

/// How a shader is read and optimised. A NULL pointer stands for the defaults.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct kiln_options {
    pub struct_size: u32,
    /// Any of the flags from KILN_STRICT_MATH to KILN_VALIDATE.
    pub flags: u32,
    /// The entry point's name. It may be NULL if the module has only one, and for `kiln_optimize_spirv`.
    pub entry: *const c_char,
    /// Specialisation constants that do not keep their defaults.
    pub specializations: *const kiln_specialization,
    pub specialization_count: u32,
    /// A KILN_PROFILE_*. Give `kiln_read_spirv` and `kiln_optimize` the same one.
    pub profile: u32,
    /// The KILN_PASS_* that do not run. Other bits are ignored, so `~KILN_PASS_FOLD` runs that pass alone.
    pub skip_passes: u32,
    /// How many instructions unrolling may add to a shader; 0 stands for the default.
    pub unroll_budget: u32,
    /// How GLSL text is read. With NULL it has the defaults, and only its place in a pair can tell its stage.
    #[cfg(feature = "glsl")]
    pub glsl: *const crate::glsl::kiln_glsl,
}

// SAFETY: as the trait asks.
unsafe impl Growing for kiln_options {}

fn memory_options(flags: u32) -> MemoryOptions {
    // Each region's two flags are in the order of `Cached`.
    let cached = |loads: u32| Cached::from_bits_truncate(!(flags >> loads.trailing_zeros()) as u8);
    let mut memory = MemoryOptions::default();
    memory.checked_bounds = flags & KILN_CHECKED_BOUNDS != 0;
    memory.eight_dword_messages = flags & KILN_SHORT_MESSAGES == 0;
    memory.caches_partial_writes = flags & KILN_CACHES_PARTIAL_WRITES != 0;
    memory.hot_zone = cached(KILN_UNCACHED_HOT_ZONE_LOADS);
    memory.async_stack = cached(KILN_UNCACHED_ASYNC_STACK_LOADS);
    memory.sync_stack = cached(KILN_UNCACHED_SYNC_STACK_LOADS);
    memory.software_stack = cached(KILN_UNCACHED_SOFTWARE_STACK_LOADS);
    memory
}

impl<'c> Call<'c> {
    pub(crate) unsafe fn options(&mut self, name: Name, options: *const kiln_options) -> Result<Options<'c>> {
        let from = if options.is_null() { kiln_options::ZERO } else { unsafe { self.read(name, options) }? };
        require_of(name, from.flags < 2 * KILN_VALIDATE, "`flags` has an unknown bit")?;
        let mut to = Options::default();
        to.entry = unsafe { self.string("options.entry", from.entry) }?;
        to.specializations = unsafe {
            self.input("options.specializations", from.specializations.cast(), from.specialization_count as usize)
        }?;
        to.strict_math = from.flags & KILN_STRICT_MATH != 0;
        to.strip_names = from.flags & KILN_STRIP_NAMES != 0;
        to.specialization_defaults = from.flags & KILN_SPECIALIZATION_DEFAULTS != 0;
        to.validate = from.flags & KILN_VALIDATE != 0;
        to.memory = memory_options(from.flags);
        to.profile = profile(name, from.profile)?;
        to.passes = Passes::from_bits_truncate(!from.skip_passes);
        if from.unroll_budget != 0 {
            to.unroll_budget = from.unroll_budget;
        }
        let intel_flags = 2 * KILN_UNCACHED_SOFTWARE_STACK_STORES - KILN_SHORT_MESSAGES;
        let is_ignored = from.flags & intel_flags != 0 && to.profile != Profile::Intel;
        self.warn_if(is_ignored, name, None, "a flag is ignored without KILN_PROFILE_INTEL");
        Ok(to)
    }

    /// For a call that reads `input`. GLSL's settings are kept in the start of `memory`, so claim every buffer first.
    #[cfg_attr(not(feature = "glsl"), expect(unused_variables, reason = "only GLSL needs them"))]
    pub(crate) unsafe fn reading_options(
        &mut self,
        name: Name,
        options: *const kiln_options,
        input: &[u8],
        memory: &mut &'c mut [u8],
    ) -> Result<Options<'c>> {
        let to = unsafe { self.options(name, options) };
        #[cfg(feature = "glsl")]
        let to = to.and_then(|mut to| unsafe {
            let glsl =
                if options.is_null() { core::ptr::null() } else { self.briefly(|call| call.read(name, options))?.glsl };
            if !glsl.is_null() || shaderkiln::Source::of(input) == shaderkiln::Source::Glsl {
                to.glsl = self.briefly(|call| call.glsl(glsl, memory))?;
            }
            Ok(to)
        });
        to
    }

    /// The same for a call that makes machine code, whose profile is always the R600's.
    pub(crate) unsafe fn compile_options(
        &mut self,
        name: Name,
        options: *const kiln_options,
        input: &[u8],
        memory: &mut &'c mut [u8],
    ) -> Result<Options<'c>> {
        let options = unsafe { self.reading_options(name, options, input, memory) }?;
        self.warn_if(options.profile == Profile::Intel, name, None, "`profile` is ignored when machine code is made");
        Ok(options)
    }
}

pub(crate) fn profile(name: Name, number: u32) -> Result<Profile> {
    Ok(match number {
        KILN_PROFILE_GENERIC => Profile::Generic,
        KILN_PROFILE_INTEL => Profile::Intel,
        KILN_PROFILE_R600 => Profile::R600,
        _ => return Err(Failure::of(name, "`profile` is unknown")),
    })
}
