//! What a module says that it needs.

use spirv::{AddressingModel, Capability, MemoryModel};

use crate::arena::Scratch;
use crate::error::{Enumerant, Error, Result};
use crate::ir::{Enables, Ir, Modes};
use crate::spirv::read::op;
use crate::spirv::read::words::{HEADER_WORDS, Instruction, Module, unsupported};
use crate::subset;

#[cfg_attr(not(small), inline(always))]
pub(super) fn read(ir: &mut Ir, number: u32) -> Result<()> {
    if number == Capability::Shader as u32 { Ok(()) } else { read_any(ir, number) }
}

#[inline(never)]
fn read_any(ir: &mut Ir, number: u32) -> Result<()> {
    use Capability::*;
    match Capability::from_u32(number) {
        Some(ShaderNonUniform) => ir.info_mut().modes |= Modes::NON_UNIFORM.bits(),
        Some(
            Matrix
            | Shader
            | Geometry
            | Tessellation
            | Float16
            | Float64
            | Int64
            | Int64Atomics
            | Int16
            | Int8
            | TessellationPointSize
            | GeometryPointSize
            | ImageGatherExtended
            | StorageImageMultisample
            | UniformBufferArrayDynamicIndexing
            | SampledImageArrayDynamicIndexing
            | StorageBufferArrayDynamicIndexing
            | StorageImageArrayDynamicIndexing
            | ClipDistance
            | CullDistance,
        ) => {}
        Some(
            ImageCubeArray
            | SampleRateShading
            | ImageRect
            | SampledRect
            | InputAttachment
            | MinLod
            | Sampled1D
            | Image1D
            | SampledCubeArray
            | SampledBuffer
            | ImageBuffer
            | ImageMSArray
            | ImageQuery
            | StorageImageExtendedFormats
            | DerivativeControl
            | InterpolationFunction
            | TransformFeedback,
        ) => {}
        Some(
            GeometryStreams
            | StorageImageReadWithoutFormat
            | StorageImageWriteWithoutFormat
            | MultiViewport
            | ShaderLayer
            | ShaderViewportIndex
            | ShaderViewportIndexLayerEXT
            | DrawParameters
            | MultiView
            | DeviceGroup
            | StencilExportEXT
            | SampleMaskPostDepthCoverage
            | FragmentShadingRateKHR,
        ) => {}
        Some(
            StorageBuffer16BitAccess
            | UniformAndStorageBuffer16BitAccess
            | StoragePushConstant16
            | StorageInputOutput16
            | StorageBuffer8BitAccess
            | UniformAndStorageBuffer8BitAccess
            | StoragePushConstant8
            | PhysicalStorageBufferAddresses
            | DemoteToHelperInvocation,
        ) => {}
        Some(RayTracingKHR | RayQueryKHR | RayTraversalPrimitiveCullingKHR) if subset::HAS_RAYS => {}
        Some(RayTracingKHR | RayQueryKHR | RayTraversalPrimitiveCullingKHR) => return Err(subset::NO_RAYS),
        _ if (RuntimeDescriptorArray as u32..=StorageTexelBufferArrayNonUniformIndexing as u32).contains(&number) => {}
        _ => return Err(unsupported(Enumerant::Capability, number)),
    }
    Ok(())
}

/// Keeps for the writer the capabilities and extensions that stand before word `end`.
pub(super) fn keep_enables(ir: &mut Ir, module: Module, end: u32, scratch: Scratch) -> Result<()> {
    let (mut capabilities, mut extensions) = (scratch.list::<u8>(32)?, scratch.list::<u8>(0)?);
    let mut at = HEADER_WORDS;
    while at < end {
        let instruction = module.instruction(at)?;
        at += instruction.len();
        let number = instruction.word(1).to_le_bytes();
        match instruction.opcode() {
            op::Capability if !capabilities.as_chunks().0.contains(&number) => {
                capabilities.extend_from_slice(&number)?
            }
            op::Extension => {
                extensions.extend_from_slice(instruction.string(1)).and_then(|()| extensions.push(b' '))?
            }
            _ => {}
        }
    }
    ir.declare_enables(Enables { capabilities: &capabilities, extensions: &extensions })
}

pub(super) fn check_memory_model(instruction: Instruction) -> Result<()> {
    use AddressingModel::{Logical, PhysicalStorageBuffer64};
    match (AddressingModel::from_u32(instruction.word(1)), MemoryModel::from_u32(instruction.word(2))) {
        (Some(Logical | PhysicalStorageBuffer64), Some(MemoryModel::Simple | MemoryModel::GLSL450)) => Ok(()),
        _ => Err(Error::unsupported("OpMemoryModel with physical addressing or a model other than GLSL450")),
    }
}
