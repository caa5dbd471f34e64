//! The capabilities that stages, variables and images need, and the extensions that bring them.
//!
//! IR that was read from SPIR-V lists those of its source, and they are written as they are: the application has
//! enabled them and no others. What is worked out here is declared only for IR that has no such list.

use spirv::{BuiltIn, Capability, ImageFormat};

use super::Writer;
use crate::error::{Detail, Enumerant, Error};
use crate::ir::{Dim, Modes, Resource, Space, Stage, Type, Variable, VariableFlags};

/// The extension that a module of version 1.`minor` must name for a capability.
pub(super) fn extension_for(capability: u32, minor: u8) -> Option<&'static str> {
    use Capability::*;
    const NEVER: u8 = u8::MAX;
    let (name, core_since) = match Capability::from_u32(capability)? {
        DrawParameters => ("SPV_KHR_shader_draw_parameters", 3),
        MultiView => ("SPV_KHR_multiview", 3),
        DeviceGroup => ("SPV_KHR_device_group", 3),
        StorageBuffer16BitAccess | UniformAndStorageBuffer16BitAccess => ("SPV_KHR_16bit_storage", 3),
        StoragePushConstant16 | StorageInputOutput16 => ("SPV_KHR_16bit_storage", 3),
        StorageBuffer8BitAccess | UniformAndStorageBuffer8BitAccess | StoragePushConstant8 => {
            ("SPV_KHR_8bit_storage", 5)
        }
        PhysicalStorageBufferAddresses => ("SPV_KHR_physical_storage_buffer", 5),
        DemoteToHelperInvocation => ("SPV_EXT_demote_to_helper_invocation", 6),
        ShaderViewportIndexLayerEXT => ("SPV_EXT_shader_viewport_index_layer", NEVER),
        StencilExportEXT => ("SPV_EXT_shader_stencil_export", NEVER),
        SampleMaskPostDepthCoverage => ("SPV_KHR_post_depth_coverage", NEVER),
        FragmentShadingRateKHR => ("SPV_KHR_fragment_shading_rate", NEVER),
        MeshShadingEXT => ("SPV_EXT_mesh_shader", NEVER),
        FragmentBarycentricKHR => ("SPV_KHR_fragment_shader_barycentric", NEVER),
        SubgroupBallotKHR => ("SPV_KHR_shader_ballot", NEVER),
        SubgroupVoteKHR => ("SPV_KHR_subgroup_vote", NEVER),
        GroupNonUniformRotateKHR => ("SPV_KHR_subgroup_rotate", NEVER),
        GroupNonUniformPartitionedEXT => ("SPV_NV_shader_subgroup_partitioned", NEVER),
        QuadControlKHR => ("SPV_KHR_quad_control", NEVER),
        Int64ImageEXT => ("SPV_EXT_shader_image_int64", NEVER),
        AtomicFloat32AddEXT => ("SPV_EXT_shader_atomic_float_add", NEVER),
        RayTracingKHR => ("SPV_KHR_ray_tracing", NEVER),
        RayQueryKHR => ("SPV_KHR_ray_query", NEVER),
        _ if (ShaderNonUniform as u32..=StorageTexelBufferArrayNonUniformIndexing as u32).contains(&capability) => {
            ("SPV_EXT_descriptor_indexing", 5)
        }
        _ => return None,
    };
    (minor < core_since).then_some(name)
}

/// The capabilities of instructions, which no other implies. A source without one had no such instruction. Those of
/// declarations are left to the source, whose declarations are kept.
const FOR_INSTRUCTIONS: [Capability; 9] = {
    use Capability::*;
    [
        Float64,
        Int64Atomics,
        ImageGatherExtended,
        MinLod,
        ImageQuery,
        DerivativeControl,
        InterpolationFunction,
        DemoteToHelperInvocation,
        PhysicalStorageBufferAddresses,
    ]
};
const NO_EXTENSIONS: Error = Error::unsupported("writing SPIR-V, from IR that lists no extensions, with");
/// Built-ins from this number on come from extensions.
const FIRST_EXTENDED_BUILT_IN: u32 = 4096;

pub(super) const fn lacking(capability: Capability) -> Error {
    Error::unsupported("writing SPIR-V that needs a capability which its source lacks:")
        .naming(Detail::Spirv(Enumerant::Capability, capability as u32))
}

impl Writer<'_, '_> {
    /// Whether the module may use a capability.
    pub(super) fn may_use(&self, capability: Capability) -> bool {
        self.ir.enables().is_none_or(|enables| enables.capabilities().any(|known| known == capability as u32))
    }

    pub(super) fn source_has_extension(&self, name: &str) -> bool {
        self.ir.enables().is_some_and(|enables| enables.extensions().any(|known| known == name.as_bytes()))
    }

    pub(super) fn require(&mut self, capability: Capability) {
        if !self.capabilities.contains(&(capability as u32)) {
            let is_lacking = FOR_INSTRUCTIONS.contains(&capability) && !self.may_use(capability);
            let pushed = if is_lacking { Err(lacking(capability)) } else { self.capabilities.push(capability as u32) };
            self.note(pushed);
        }
    }

    pub(super) fn require_if(&mut self, is_needed: bool, capability: Capability) {
        if is_needed {
            self.require(capability);
        }
    }

    pub(super) fn require_for_stage(&mut self) {
        self.require(Capability::Shader);
        match self.ir.stage() {
            Stage::Vertex | Stage::Fragment | Stage::Compute => {}
            Stage::Geometry => self.require(Capability::Geometry),
            Stage::TessellationControl | Stage::TessellationEvaluation => self.require(Capability::Tessellation),
            Stage::Task | Stage::Mesh => self.require(Capability::MeshShadingEXT),
            _ => self.require(Capability::RayTracingKHR),
        }
        if let Some(mode) = self.ir.modes().next().filter(|_| self.ir.enables().is_none()) {
            self.fail(NO_EXTENSIONS.naming(Detail::Spirv(Enumerant::ExecutionMode, mode.number)));
        }
        let modes = self.ir.info().modes();
        self.require_if(modes.contains(Modes::XFB), Capability::TransformFeedback);
        self.require_if(modes.contains(Modes::POST_DEPTH_COVERAGE), Capability::SampleMaskPostDepthCoverage);
        self.require_if(modes.contains(Modes::STENCIL_REF_REPLACING), Capability::StencilExportEXT);
    }

    pub(super) fn require_for_built_in(&mut self, built_in: BuiltIn) {
        use BuiltIn::*;
        use Stage::{Fragment, Geometry, TessellationControl, TessellationEvaluation, Vertex};
        let stage = self.ir.stage();
        self.require_if(built_in == ViewportIndex, Capability::MultiViewport);
        self.require(match (built_in, stage) {
            (ClipDistance, _) => Capability::ClipDistance,
            (CullDistance, _) => Capability::CullDistance,
            (SampleId | SamplePosition, _) => Capability::SampleRateShading,
            (PrimitiveId | Layer, Fragment) => Capability::Geometry,
            (Layer, Vertex | TessellationEvaluation) if self.is_at_least(5) => Capability::ShaderLayer,
            (ViewportIndex, Vertex | TessellationEvaluation) if self.is_at_least(5) => Capability::ShaderViewportIndex,
            (Layer | ViewportIndex, Vertex | TessellationEvaluation) => Capability::ShaderViewportIndexLayerEXT,
            (PointSize, Geometry) => Capability::GeometryPointSize,
            (PointSize, TessellationControl | TessellationEvaluation) => Capability::TessellationPointSize,
            (BaseVertex | BaseInstance | DrawIndex, _) => Capability::DrawParameters,
            (SubgroupSize | NumSubgroups | SubgroupId | SubgroupLocalInvocationId, _) => Capability::GroupNonUniform,
            (ViewIndex, _) => Capability::MultiView,
            (DeviceIndex, _) => Capability::DeviceGroup,
            (FragStencilRefEXT, _) => Capability::StencilExportEXT,
            (ShadingRateKHR | PrimitiveShadingRateKHR, _) => Capability::FragmentShadingRateKHR,
            _ if (built_in as u32) < FIRST_EXTENDED_BUILT_IN || self.ir.enables().is_some() => return,
            (LaunchIdKHR | LaunchSizeKHR | WorldRayOriginKHR | WorldRayDirectionKHR | ObjectRayOriginKHR, _)
            | (ObjectRayDirectionKHR | RayTminKHR | RayTmaxKHR | InstanceCustomIndexKHR | ObjectToWorldKHR, _)
            | (WorldToObjectKHR | HitKindKHR | IncomingRayFlagsKHR | RayGeometryIndexKHR, _) => {
                Capability::RayTracingKHR
            }
            _ => {
                return self.note(Err(NO_EXTENSIONS.naming(Detail::Spirv(Enumerant::BuiltIn, built_in as u32))));
            }
        });
    }

    /// For scalars of type `ty` in memory.
    pub(super) fn require_for_storage(&mut self, ty: Type, space: Space) {
        self.require(match (ty.bits(), space) {
            (16, Space::Global | Space::ShaderRecord) => Capability::StorageBuffer16BitAccess,
            (16, Space::Uniform) => Capability::UniformAndStorageBuffer16BitAccess,
            (16, Space::PushConstant) => Capability::StoragePushConstant16,
            (16, Space::Input | Space::Output) => Capability::StorageInputOutput16,
            (8, Space::Global | Space::ShaderRecord) if self.has_storage_buffers => Capability::StorageBuffer8BitAccess,
            (8, Space::Global | Space::Uniform) => Capability::UniformAndStorageBuffer8BitAccess,
            (8, Space::PushConstant) => Capability::StoragePushConstant8,
            _ => return,
        });
    }

    pub(super) fn require_for_image(&mut self, image: &Variable) {
        use Capability::*;
        use ImageFormat::*;
        let (is_storage, is_arrayed) = (image.resource() == Resource::StorageImage, image.is(VariableFlags::ARRAYED));
        let pick = |sampled, storage| if is_storage { storage } else { sampled };
        match self.written_dim(image) {
            Dim::D1 => self.require(pick(Sampled1D, Image1D)),
            Dim::Cube if is_arrayed => self.require(pick(SampledCubeArray, ImageCubeArray)),
            Dim::Rect => self.require(pick(SampledRect, ImageRect)),
            Dim::Buffer => self.require(pick(SampledBuffer, ImageBuffer)),
            Dim::Subpass => return self.require(InputAttachment),
            _ => {}
        }
        if is_storage && image.is(VariableFlags::MULTISAMPLED) {
            self.require(StorageImageMultisample);
            self.require_if(is_arrayed, ImageMSArray);
        }
        let is_basic = matches!(
            ImageFormat::from_u32(image.format.into()),
            Some(Unknown | Rgba32f | Rgba16f | R32f | Rgba8 | Rgba8Snorm)
                | Some(Rgba32i | Rgba16i | Rgba8i | R32i | Rgba32ui | Rgba16ui | Rgba8ui | R32ui)
        );
        self.require_if(image.ty().scalar() == Type::I64, Int64ImageEXT);
        self.require_if(!is_basic, StorageImageExtendedFormats);
    }

    /// For a run-time index into an array of resources. Says whether the index may differ between lanes.
    pub(super) fn require_for_indexing(&mut self, array: &Variable) -> bool {
        use Capability::*;
        let [dynamic, non_uniform] = match (array.space(), array.resource(), array.dim()) {
            (Space::Uniform, ..) => [UniformBufferArrayDynamicIndexing, UniformBufferArrayNonUniformIndexing],
            (Space::Global, ..) => [StorageBufferArrayDynamicIndexing, StorageBufferArrayNonUniformIndexing],
            (_, Resource::Data | Resource::AccelerationStructure, _) => [Shader, ShaderNonUniform],
            (.., Dim::Subpass) => [InputAttachmentArrayDynamicIndexing, InputAttachmentArrayNonUniformIndexing],
            (_, Resource::StorageImage, Dim::Buffer) => {
                [StorageTexelBufferArrayDynamicIndexing, StorageTexelBufferArrayNonUniformIndexing]
            }
            (_, Resource::StorageImage, _) => [StorageImageArrayDynamicIndexing, StorageImageArrayNonUniformIndexing],
            (.., Dim::Buffer) => [UniformTexelBufferArrayDynamicIndexing, UniformTexelBufferArrayNonUniformIndexing],
            _ => [SampledImageArrayDynamicIndexing, SampledImageArrayNonUniformIndexing],
        };
        // Compilers mark a whole sampled image as non-uniform without the capability for its kind.
        let may_differ = self.ir.info().modes().contains(Modes::NON_UNIFORM)
            && (array.space() == Space::Opaque || self.may_use(non_uniform));
        self.require(dynamic);
        self.require_if(may_differ, ShaderNonUniform);
        self.require_if(may_differ, non_uniform);
        may_differ
    }
}
