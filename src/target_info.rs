//! What a target needs of the IR, and what things cost on it.
//!
//! This is all that front ends, analyses and general passes know of a target. `Profile::info` picks the row.
//! The steps that only one target takes are listed in its own folder, and `docs/passes.md` lists every cost model.

use crate::ir::Rewrites;

/// The most work, in additions, that both arms of an if may hold together for it to become straight code.
#[derive(Clone, Copy)]
pub(crate) struct FlattenLimits {
    pub outside_loops: u32,
    pub in_loops: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct TargetInfo {
    /// The forms that the folder makes or keeps for it.
    pub rewrites: Rewrites,
    /// The IR is written out as SPIR-V again, so it keeps the source's capabilities and its structs of varyings.
    pub keeps_source_details: bool,
    /// A built-in array gets a layout, like any other variable.
    #[cfg_attr(not(front_end), expect(dead_code, reason = "only a front end asks"))]
    pub describes_built_ins: bool,
    /// A front end flattens ifs and stores outputs last where that is easy, which leaves the passes less to do.
    #[cfg_attr(not(front_end), expect(dead_code, reason = "only a front end asks"))]
    pub is_straightened_early: bool,
    /// Joined accesses must stay vectors of 32-bit components that SPIR-V's block layouts allow.
    pub has_only_vector_accesses: bool,
    /// No register or access holds anything but dwords, so splitting leaves no other phi, select or 64-bit access.
    #[cfg_attr(not(any(feature = "intel", feature = "wide")), expect(dead_code, reason = "only splitting asks"))]
    pub has_only_dwords: bool,
    /// The most dwords of an access that splitting makes.
    #[cfg_attr(not(any(feature = "intel", feature = "wide")), expect(dead_code, reason = "only splitting asks"))]
    pub widest_split: u8,
    /// No address, index or divisor can fault, so an instruction that a condition guards may run without it.
    pub never_faults: bool,
    /// How many slots of four channels one write of an output reaches.
    #[cfg_attr(
        not(any(feature = "intel", feature = "r600")),
        expect(dead_code, reason = "only their profiles have such writes")
    )]
    pub urb_message_slots: u8,
    pub flatten_limits: FlattenLimits,
    /// A loop is unrolled only if that leaves the shader no larger: another compiler follows, and will unroll.
    pub unrolls_for_size: bool,
}

impl TargetInfo {
    pub(crate) const GENERIC: Self = Self {
        rewrites: Rewrites::KEEP_INDICES.union(Rewrites::KEEP_LANES).union(Rewrites::KEEP_FMA),
        keeps_source_details: true,
        describes_built_ins: true,
        is_straightened_early: false,
        has_only_vector_accesses: true,
        has_only_dwords: false,
        widest_split: 16,
        never_faults: false,
        urb_message_slots: 2,
        flatten_limits: FlattenLimits { outside_loops: 6, in_loops: 6 },
        unrolls_for_size: true,
    };

    pub(crate) const INTEL: Self = Self {
        rewrites: Rewrites::empty(),
        keeps_source_details: false,
        has_only_vector_accesses: false,
        unrolls_for_size: false,
        ..Self::GENERIC
    };

    pub(crate) const R600: Self = Self {
        rewrites: Rewrites::SPLIT_DIVISION.union(Rewrites::LEAD_WITH_LOADS),
        keeps_source_details: false,
        describes_built_ins: false,
        is_straightened_early: true,
        has_only_vector_accesses: true,
        has_only_dwords: true,
        widest_split: 4,
        never_faults: true,
        urb_message_slots: 1,
        // An if costs three clause switches, and leaves slots empty on both sides of each.
        flatten_limits: FlattenLimits { outside_loops: 200, in_loops: 32 },
        unrolls_for_size: false,
    };
}
