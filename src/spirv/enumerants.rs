//! How the IR's stages, modes, spaces and decorations are spelled in SPIR-V.

use spirv::{Capability, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};

use crate::ir::{Modes, Space, Stage, SubgroupOp, VariableFlags};

pub(super) const STAGES: [(ExecutionModel, Stage); 14] = [
    (ExecutionModel::Vertex, Stage::Vertex),
    (ExecutionModel::Fragment, Stage::Fragment),
    (ExecutionModel::TessellationControl, Stage::TessellationControl),
    (ExecutionModel::TessellationEvaluation, Stage::TessellationEvaluation),
    (ExecutionModel::Geometry, Stage::Geometry),
    (ExecutionModel::GLCompute, Stage::Compute),
    (ExecutionModel::RayGenerationKHR, Stage::RayGeneration),
    (ExecutionModel::IntersectionKHR, Stage::Intersection),
    (ExecutionModel::AnyHitKHR, Stage::AnyHit),
    (ExecutionModel::ClosestHitKHR, Stage::ClosestHit),
    (ExecutionModel::MissKHR, Stage::Miss),
    (ExecutionModel::CallableKHR, Stage::Callable),
    (ExecutionModel::TaskEXT, Stage::Task),
    (ExecutionModel::MeshEXT, Stage::Mesh),
];

pub(super) const MODES: [(ExecutionMode, Modes); 26] = [
    (ExecutionMode::OriginLowerLeft, Modes::ORIGIN_LOWER_LEFT),
    (ExecutionMode::PixelCenterInteger, Modes::PIXEL_CENTER_INTEGER),
    (ExecutionMode::EarlyFragmentTests, Modes::EARLY_FRAGMENT_TESTS),
    (ExecutionMode::DepthReplacing, Modes::DEPTH_REPLACING),
    (ExecutionMode::DepthGreater, Modes::DEPTH_GREATER),
    (ExecutionMode::DepthLess, Modes::DEPTH_LESS),
    (ExecutionMode::DepthUnchanged, Modes::DEPTH_UNCHANGED),
    (ExecutionMode::StencilRefReplacingEXT, Modes::STENCIL_REF_REPLACING),
    (ExecutionMode::PostDepthCoverage, Modes::POST_DEPTH_COVERAGE),
    (ExecutionMode::SpacingEqual, Modes::SPACING_EQUAL),
    (ExecutionMode::SpacingFractionalEven, Modes::SPACING_FRACTIONAL_EVEN),
    (ExecutionMode::SpacingFractionalOdd, Modes::SPACING_FRACTIONAL_ODD),
    (ExecutionMode::VertexOrderCw, Modes::VERTEX_ORDER_CW),
    (ExecutionMode::VertexOrderCcw, Modes::VERTEX_ORDER_CCW),
    (ExecutionMode::PointMode, Modes::POINT_MODE),
    (ExecutionMode::InputPoints, Modes::INPUT_POINTS),
    (ExecutionMode::InputLines, Modes::INPUT_LINES),
    (ExecutionMode::InputLinesAdjacency, Modes::INPUT_LINES_ADJACENCY),
    (ExecutionMode::Triangles, Modes::TRIANGLES),
    (ExecutionMode::InputTrianglesAdjacency, Modes::INPUT_TRIANGLES_ADJACENCY),
    (ExecutionMode::Quads, Modes::QUADS),
    (ExecutionMode::Isolines, Modes::ISOLINES),
    (ExecutionMode::OutputPoints, Modes::OUTPUT_POINTS),
    (ExecutionMode::OutputLineStrip, Modes::OUTPUT_LINE_STRIP),
    (ExecutionMode::OutputTriangleStrip, Modes::OUTPUT_TRIANGLE_STRIP),
    (ExecutionMode::Xfb, Modes::XFB),
];

pub(super) const SPACES: [(StorageClass, Space); 15] = [
    (StorageClass::Input, Space::Input),
    (StorageClass::Output, Space::Output),
    (StorageClass::UniformConstant, Space::Opaque),
    (StorageClass::Uniform, Space::Uniform),
    (StorageClass::Private, Space::Private),
    (StorageClass::PushConstant, Space::PushConstant),
    (StorageClass::StorageBuffer, Space::Global),
    (StorageClass::Workgroup, Space::Shared),
    (StorageClass::ShaderRecordBufferKHR, Space::ShaderRecord),
    (StorageClass::RayPayloadKHR, Space::Payload),
    (StorageClass::IncomingRayPayloadKHR, Space::IncomingPayload),
    (StorageClass::CallableDataKHR, Space::CallableData),
    (StorageClass::IncomingCallableDataKHR, Space::IncomingCallableData),
    (StorageClass::HitAttributeKHR, Space::HitAttribute),
    (StorageClass::TaskPayloadWorkgroupEXT, Space::TaskPayload),
];

pub(super) const FLAG_DECORATIONS: [(Decoration, VariableFlags); 13] = [
    (Decoration::Flat, VariableFlags::FLAT),
    (Decoration::NoPerspective, VariableFlags::NO_PERSPECTIVE),
    (Decoration::Centroid, VariableFlags::CENTROID),
    (Decoration::Sample, VariableFlags::SAMPLE),
    (Decoration::Patch, VariableFlags::PATCH),
    (Decoration::Invariant, VariableFlags::INVARIANT),
    (Decoration::Restrict, VariableFlags::RESTRICT),
    (Decoration::NonWritable, VariableFlags::NON_WRITABLE),
    (Decoration::NonReadable, VariableFlags::NON_READABLE),
    (Decoration::Coherent, VariableFlags::COHERENT),
    (Decoration::Volatile, VariableFlags::VOLATILE),
    (Decoration::PerPrimitiveEXT, VariableFlags::PER_PRIMITIVE),
    (Decoration::PerVertexKHR, VariableFlags::PER_VERTEX),
];

pub(super) fn subgroup_opcode(op: SubgroupOp) -> u32 {
    match op {
        SubgroupOp::QuadAll => Op::GroupNonUniformQuadAllKHR as u32,
        SubgroupOp::QuadAny => Op::GroupNonUniformQuadAnyKHR as u32,
        SubgroupOp::Rotate => Op::GroupNonUniformRotateKHR as u32,
        SubgroupOp::Partition => Op::GroupNonUniformPartitionEXT as u32,
        _ => Op::GroupNonUniformElect as u32 + op as u32,
    }
}

/// The instructions of the extensions that came before the core's, with their capabilities. They name no scope.
pub(super) const OLD_SUBGROUP_OPS: [(Op, SubgroupOp, Capability); 6] = [
    (Op::SubgroupBallotKHR, SubgroupOp::Ballot, Capability::SubgroupBallotKHR),
    (Op::SubgroupFirstInvocationKHR, SubgroupOp::BroadcastFirst, Capability::SubgroupBallotKHR),
    (Op::SubgroupReadInvocationKHR, SubgroupOp::Broadcast, Capability::SubgroupBallotKHR),
    (Op::SubgroupAllKHR, SubgroupOp::All, Capability::SubgroupVoteKHR),
    (Op::SubgroupAnyKHR, SubgroupOp::Any, Capability::SubgroupVoteKHR),
    (Op::SubgroupAllEqualKHR, SubgroupOp::AllEqual, Capability::SubgroupVoteKHR),
];

/// A sparse sample, fetch or gather has the opcode of the plain one, and this much more.
pub(super) const TO_SPARSE: u32 = Op::ImageSparseFetch as u32 - Op::ImageFetch as u32;
