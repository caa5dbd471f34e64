//! The records of the four ray-tracing regions, as byte offsets, and where each built-in and query result lies.

use spirv::{BuiltIn, Op};

use crate::ir::Stage;

pub(crate) mod hot_zone {
    /// Where the next frame starts, in chunks.
    pub const STACK_OFFSET: u32 = 0;
    pub const LAUNCH_ID: u32 = 4;
    pub const BYTES: u32 = 16;
}

/// The first chunk of a frame, which the caller fills.
pub(crate) mod header {
    /// Where the payload or callable data starts, in chunks.
    pub const PAYLOAD: u32 = 0;
    /// The shader record of a callable.
    pub const RECORD: u32 = 4;
    pub const BYTES: u32 = 8;
}

/// A record of the synchronous or the asynchronous stack.
pub(crate) mod stack {
    pub const COMMITTED: u32 = 0;
    pub const CANDIDATE: u32 = 32;
    pub const RAY: u32 = 64;
    /// The origin and direction in the space of each hit's object.
    pub const CANDIDATE_RAY: u32 = 128;
    pub const COMMITTED_RAY: u32 = 160;
    /// One chunk, which is zero at the start of a query. The traversal unit owns the rest of the record.
    pub const STATE: u32 = 192;
    /// Not zero once the shader has ended a query.
    pub const IS_TERMINATED: u32 = STATE + 4;
    pub const BYTES: u32 = 256;
    /// These follow an asynchronous record.
    pub const ATTRIBUTES: u32 = BYTES;
    pub const ATTRIBUTE_BYTES: u32 = 32;
}

pub(crate) mod ray {
    pub const ORIGIN: u32 = 0;
    pub const DIRECTION: u32 = 12;
    pub const T_MIN: u32 = 24;
    pub const T_MAX: u32 = 28;
    /// An i64.
    pub const STRUCTURE: u32 = 32;
    pub const FLAGS: u32 = 40;
    pub const CULL_MASK: u32 = 44;
    const RECORD_OFFSET: u32 = 48;
    const RECORD_STRIDE: u32 = 52;
    const MISS_INDEX: u32 = 56;
    pub const BYTES: u32 = 64;

    /// The places of the integer operands of a trace; how many of them a query has; the places of the floats.
    pub const INTEGERS: [u32; 5] = [FLAGS, CULL_MASK, RECORD_OFFSET, RECORD_STRIDE, MISS_INDEX];
    pub const QUERY_INTEGERS: usize = 2;
    pub const FLOATS: [u32; 8] =
        [ORIGIN, ORIGIN + 4, ORIGIN + 8, T_MIN, DIRECTION, DIRECTION + 4, DIRECTION + 8, T_MAX];
}

pub(crate) mod hit {
    pub const T: u32 = 0;
    pub const BARYCENTRICS: u32 = 4;
    /// `HitKindKHR` in a pipeline; the bits below in a query.
    pub const KIND: u32 = 12;
    pub const PRIMITIVE: u32 = 16;
    pub const GEOMETRY: u32 = 20;
    /// The i64 address of an [`instance`](super::instance).
    pub const INSTANCE: u32 = 24;
    pub const BYTES: u32 = 32;

    /// The type, numbered as SPIR-V numbers a committed one: none, triangle or box.
    pub const TYPE_BITS: u32 = 3;
    pub const TRIANGLE: u32 = 1;
    pub const FRONT_FACE: u32 = 4;
    pub const OPAQUE: u32 = 8;
}

/// A part of the acceleration structure, in global memory, aligned to a chunk.
pub(crate) mod instance {
    pub const OBJECT_TO_WORLD: u32 = 0;
    pub const WORLD_TO_OBJECT: u32 = 48;
    pub const ID: u32 = 96;
    pub const CUSTOM_INDEX: u32 = 100;
    pub const RECORD_OFFSET: u32 = 104;
}

/// Where a value lies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Field {
    HotZone(u32),
    Stack(u32),
    /// In the instance whose address is at `pointer` in the stack.
    Instance {
        pointer: u32,
        offset: u32,
    },
}

/// The places of a hit and of its object's ray.
pub(crate) fn hit_places(is_committed: bool) -> (u32, u32) {
    if is_committed { (stack::COMMITTED, stack::COMMITTED_RAY) } else { (stack::CANDIDATE, stack::CANDIDATE_RAY) }
}

/// Nothing for a built-in that stays an input.
pub(crate) fn built_in(stage: Stage, built_in: BuiltIn) -> Option<Field> {
    let has_hit = matches!(stage, Stage::Intersection | Stage::AnyHit | Stage::ClosestHit);
    let (hit, object_ray) = hit_places(stage == Stage::ClosestHit);
    let of_instance = |offset| Some(Field::Instance { pointer: hit + hit::INSTANCE, offset });
    Some(Field::Stack(match built_in {
        BuiltIn::LaunchIdKHR => return Some(Field::HotZone(hot_zone::LAUNCH_ID)),
        _ if !has_hit && stage != Stage::Miss => return None,
        BuiltIn::WorldRayOriginKHR => stack::RAY + ray::ORIGIN,
        BuiltIn::WorldRayDirectionKHR => stack::RAY + ray::DIRECTION,
        BuiltIn::RayTminKHR => stack::RAY + ray::T_MIN,
        BuiltIn::IncomingRayFlagsKHR => stack::RAY + ray::FLAGS,
        BuiltIn::CullMaskKHR => stack::RAY + ray::CULL_MASK,
        BuiltIn::RayTmaxKHR if stage == Stage::Miss => stack::RAY + ray::T_MAX,
        BuiltIn::RayTmaxKHR if stage == Stage::Intersection => stack::COMMITTED + hit::T,
        _ if !has_hit => return None,
        BuiltIn::RayTmaxKHR => hit + hit::T,
        BuiltIn::HitKindKHR => hit + hit::KIND,
        BuiltIn::PrimitiveId => hit + hit::PRIMITIVE,
        BuiltIn::RayGeometryIndexKHR => hit + hit::GEOMETRY,
        BuiltIn::ObjectRayOriginKHR => object_ray + ray::ORIGIN,
        BuiltIn::ObjectRayDirectionKHR => object_ray + ray::DIRECTION,
        BuiltIn::ObjectToWorldKHR => return of_instance(instance::OBJECT_TO_WORLD),
        BuiltIn::WorldToObjectKHR => return of_instance(instance::WORLD_TO_OBJECT),
        BuiltIn::InstanceId => return of_instance(instance::ID),
        BuiltIn::InstanceCustomIndexKHR => return of_instance(instance::CUSTOM_INDEX),
        _ => return None,
    }))
}

/// What a getter reads. Those that give a type or a bool take it from a hit's kind.
pub(super) fn getter(opcode: Op, is_committed: bool) -> Field {
    let (hit, object_ray) = hit_places(is_committed);
    let of_instance = |offset| Field::Instance { pointer: hit + hit::INSTANCE, offset };
    Field::Stack(match opcode {
        Op::RayQueryGetWorldRayOriginKHR => stack::RAY + ray::ORIGIN,
        Op::RayQueryGetWorldRayDirectionKHR => stack::RAY + ray::DIRECTION,
        Op::RayQueryGetRayTMinKHR => stack::RAY + ray::T_MIN,
        Op::RayQueryGetRayFlagsKHR => stack::RAY + ray::FLAGS,
        Op::RayQueryGetIntersectionTKHR => hit + hit::T,
        Op::RayQueryGetIntersectionBarycentricsKHR => hit + hit::BARYCENTRICS,
        Op::RayQueryGetIntersectionPrimitiveIndexKHR => hit + hit::PRIMITIVE,
        Op::RayQueryGetIntersectionGeometryIndexKHR => hit + hit::GEOMETRY,
        Op::RayQueryGetIntersectionObjectRayOriginKHR => object_ray + ray::ORIGIN,
        Op::RayQueryGetIntersectionObjectRayDirectionKHR => object_ray + ray::DIRECTION,
        Op::RayQueryGetIntersectionObjectToWorldKHR => return of_instance(instance::OBJECT_TO_WORLD),
        Op::RayQueryGetIntersectionWorldToObjectKHR => return of_instance(instance::WORLD_TO_OBJECT),
        Op::RayQueryGetIntersectionInstanceIdKHR => return of_instance(instance::ID),
        Op::RayQueryGetIntersectionInstanceCustomIndexKHR => return of_instance(instance::CUSTOM_INDEX),
        Op::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR => {
            return of_instance(instance::RECORD_OFFSET);
        }
        _ => hit + hit::KIND,
    })
}
