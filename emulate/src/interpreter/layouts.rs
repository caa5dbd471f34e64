//! The Intel profile's layouts, as the hardware around a lowered shader sees them.
//!
//! They are written from the tables of `docs/intel-profile.md`, and share nothing with the passes. A pass that puts a
//! value in the wrong place therefore changes the outcome.

use shaderkiln::ir::{Declaration, Ir, Space, Stage, VariableFlags};
use spirv::BuiltIn;

use crate::declaration::built_in;

/// The bytes of a chunk, which is also the size of a URB slot.
pub(super) const CHUNK: u32 = 16;
/// The dwords of a URB slot.
pub(super) const CHANNELS: u32 = 4;

/// Where one shader's outputs lie in the URB.
pub(super) struct Urb {
    /// The slots of a patch's own data, before its vertices. Zero in the other stages.
    patch_slots: u32,
    /// The slots of a vertex up to and including its last location.
    located_slots: u32,
    clip_distances: u32,
    has_primitive_id: bool,
}

impl Urb {
    /// The slot of location 0.
    const VERTEX_LOCATIONS: u32 = 4;
    const PATCH_LOCATIONS: u32 = 2;

    pub(super) fn of(ir: &Ir) -> Self {
        let has_patch = ir.stage() == Stage::TessellationControl;
        let outputs = || ir.declarations().map(|(_, output)| output).filter(|output| output.space == Space::Output);
        let find = |wanted| outputs().find(|output| built_in(output) == Some(wanted));
        let locations = |of_patch: bool| {
            let located = outputs().filter(|output| built_in(output).is_none());
            let ends = located.filter(|output| (has_patch && !is_per_vertex(output)) == of_patch).map(|output| {
                output.location.saturating_add((u32::from(output.component) + dwords(&output)).div_ceil(CHANNELS))
            });
            ends.max().unwrap_or(0)
        };
        Self {
            patch_slots: if has_patch { Self::PATCH_LOCATIONS.saturating_add(locations(true)) } else { 0 },
            located_slots: Self::VERTEX_LOCATIONS.saturating_add(locations(false)),
            clip_distances: find(BuiltIn::ClipDistance).map_or(0, |output| dwords(&output)),
            has_primitive_id: find(BuiltIn::PrimitiveId).is_some(),
        }
    }

    /// The dword of the URB that holds dword `index` of `output`, for a patch's vertex number `vertex`.
    pub(super) fn dword(&self, output: &Declaration, vertex: u32, index: u32) -> Option<u64> {
        let at = |slot: u32, channel: u32| u64::from(slot) * u64::from(CHANNELS) + u64::from(channel);
        let located = |first: u32| at(first.saturating_add(output.location), u32::from(output.component) + index);
        if self.patch_slots != 0 && !is_per_vertex(output) {
            return match built_in(output) {
                None => Some(located(Self::PATCH_LOCATIONS)),
                Some(BuiltIn::TessLevelInner) => Some(at(0, 3u32.checked_sub(index)?)),
                Some(BuiltIn::TessLevelOuter) => Some(at(1, 3u32.checked_sub(index)?)),
                Some(_) => None,
            };
        }
        let in_vertex = match built_in(output) {
            None => located(Self::VERTEX_LOCATIONS),
            Some(BuiltIn::PrimitiveShadingRateKHR) => at(0, 0),
            Some(BuiltIn::Layer) => at(0, 1),
            Some(BuiltIn::ViewportIndex) => at(0, 2),
            Some(BuiltIn::PointSize) => at(0, 3),
            Some(BuiltIn::Position) => at(1, index),
            Some(BuiltIn::ClipDistance) => at(2, index),
            Some(BuiltIn::CullDistance) => at(2, self.clip_distances + index),
            Some(BuiltIn::PrimitiveId) => at(self.located_slots, 0),
            Some(_) => return None,
        };
        let vertex_dwords = at(self.located_slots, 0) + at(self.has_primitive_id.into(), 0);
        Some(at(self.patch_slots, 0) + u64::from(vertex) * vertex_dwords + in_vertex)
    }
}

pub(super) fn dwords(variable: &Declaration) -> u32 {
    variable.bytes.div_ceil(4)
}

pub(super) fn is_per_vertex(output: &Declaration) -> bool {
    output.flags.contains(VariableFlags::ELEMENTS)
}

/// The rest are byte offsets in the records of the ray-tracing regions.
pub(super) mod hot_zone {
    /// Where the next frame starts, in chunks.
    pub const STACK_OFFSET: u32 = 0;
    pub const LAUNCH_ID: u32 = 4;
}

/// The first chunk of a frame, which the caller writes.
pub(super) mod header {
    /// The chunk at which the payload lies.
    pub const PAYLOAD: u32 = 0;
    /// A callable's record index.
    pub const RECORD: u32 = 4;
}

/// A record of either ray stack.
pub(super) mod stack {
    pub const COMMITTED: u32 = 0;
    pub const CANDIDATE: u32 = 32;
    pub const RAY: u32 = 64;
    /// The origin and direction in the object space of each hit.
    pub const CANDIDATE_RAY: u32 = 128;
    pub const COMMITTED_RAY: u32 = 160;
    pub const STATE: u32 = 192;
    pub const IS_TERMINATED: u32 = 196;
    /// Only the asynchronous stack has these.
    pub const ATTRIBUTES: u32 = 256;
}

pub(super) mod ray {
    pub const ORIGIN: u32 = 0;
    pub const DIRECTION: u32 = 12;
    pub const T_MIN: u32 = 24;
    pub const T_MAX: u32 = 28;
    pub const STRUCTURE: u32 = 32;
    pub const FLAGS: u32 = 40;
    pub const CULL_MASK: u32 = 44;

    /// In the order of a trace's operands: the flags, cull mask, record offset, record stride and miss index.
    pub const TRACE_INTEGERS: &[u32] = &[FLAGS, CULL_MASK, 48, 52, 56];
    pub const QUERY_INTEGERS: &[u32] = &[FLAGS, CULL_MASK];
    /// In the order of the operands: the origin, t-min, the direction and t-max.
    pub const FLOATS: &[u32] = &[0, 4, 8, T_MIN, 12, 16, 20, T_MAX];
}

pub(super) mod hit {
    pub const T: u32 = 0;
    pub const BARYCENTRICS: u32 = 4;
    pub const KIND: u32 = 12;
    pub const PRIMITIVE: u32 = 16;
    pub const GEOMETRY: u32 = 20;
    /// The address of an [`instance`](super::instance).
    pub const INSTANCE: u32 = 24;
    pub const BYTES: u32 = 32;

    /// The kind of a query's hit.
    pub fn kind(is_box: bool, is_front: bool, is_opaque: bool) -> u32 {
        (if is_box { 2 } else { 1 }) | u32::from(is_front) << 2 | u32::from(is_opaque) << 3
    }
}

pub(super) mod instance {
    pub const OBJECT_TO_WORLD: u32 = 0;
    pub const WORLD_TO_OBJECT: u32 = 48;
    pub const ID: u32 = 96;
    pub const CUSTOM_INDEX: u32 = 100;
    pub const RECORD_OFFSET: u32 = 104;
}

/// Where a ray-tracing shader finds an input.
#[derive(Clone, Copy)]
pub(super) enum Field {
    HotZone(u32),
    Stack(u32),
    /// In the instance whose address is at `pointer` in the stack.
    Instance {
        pointer: u32,
        offset: u32,
    },
}

impl Field {
    /// Nothing for a built-in that stays an input.
    pub(super) fn of_built_in(stage: Stage, built_in: BuiltIn) -> Option<Self> {
        let of_ray = |offset| Some(Self::Stack(stack::RAY + offset));
        // A closest-hit shader sees the committed hit, and the other hit shaders the candidate.
        let found = match stage {
            _ if built_in == BuiltIn::LaunchIdKHR => return Some(Self::HotZone(hot_zone::LAUNCH_ID)),
            Stage::ClosestHit => Some((stack::COMMITTED, stack::COMMITTED_RAY)),
            Stage::AnyHit | Stage::Intersection => Some((stack::CANDIDATE, stack::CANDIDATE_RAY)),
            Stage::Miss => None,
            _ => return None,
        };
        let of_hit = |offset| found.map(|(hit, _)| Self::Stack(hit + offset));
        let of_object_ray = |offset| found.map(|(_, ray)| Self::Stack(ray + offset));
        let of_instance = |offset| found.map(|(hit, _)| Self::Instance { pointer: hit + hit::INSTANCE, offset });
        match built_in {
            BuiltIn::WorldRayOriginKHR => of_ray(ray::ORIGIN),
            BuiltIn::WorldRayDirectionKHR => of_ray(ray::DIRECTION),
            BuiltIn::RayTminKHR => of_ray(ray::T_MIN),
            BuiltIn::IncomingRayFlagsKHR => of_ray(ray::FLAGS),
            BuiltIn::CullMaskKHR => of_ray(ray::CULL_MASK),
            // While an intersection shader runs, the ray ends at the nearest hit so far.
            BuiltIn::RayTmaxKHR if stage == Stage::Intersection => Some(Self::Stack(stack::COMMITTED + hit::T)),
            BuiltIn::RayTmaxKHR => of_hit(hit::T).or(of_ray(ray::T_MAX)),
            BuiltIn::HitKindKHR => of_hit(hit::KIND),
            BuiltIn::PrimitiveId => of_hit(hit::PRIMITIVE),
            BuiltIn::RayGeometryIndexKHR => of_hit(hit::GEOMETRY),
            BuiltIn::ObjectRayOriginKHR => of_object_ray(ray::ORIGIN),
            BuiltIn::ObjectRayDirectionKHR => of_object_ray(ray::DIRECTION),
            BuiltIn::ObjectToWorldKHR => of_instance(instance::OBJECT_TO_WORLD),
            BuiltIn::WorldToObjectKHR => of_instance(instance::WORLD_TO_OBJECT),
            BuiltIn::InstanceId => of_instance(instance::ID),
            BuiltIn::InstanceCustomIndexKHR => of_instance(instance::CUSTOM_INDEX),
            _ => None,
        }
    }
}
