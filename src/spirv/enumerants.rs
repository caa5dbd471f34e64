//! How the IR's stages, modes, spaces and decorations are spelled in SPIR-V.

use spirv::{Decoration, ExecutionMode, ExecutionModel, StorageClass};

use crate::ir::{Modes, Space, Stage, VariableFlags};

pub(super) const STAGES: [(ExecutionModel, Stage); 12] = [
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

pub(super) const SPACES: [(StorageClass, Space); 14] = [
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
];

pub(super) const FLAG_DECORATIONS: [(Decoration, VariableFlags); 11] = [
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
];
