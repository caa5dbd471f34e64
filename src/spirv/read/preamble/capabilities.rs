//! What a module says that it needs.

use core::ops::RangeInclusive;

use spirv::{AddressingModel, Capability, MemoryModel};

use crate::arena::Scratch;
use crate::error::{Enumerant, Error, ErrorKind, Place, Result};
use crate::ir::{Enables, Ir, Modes};
use crate::spirv::read::op;
use crate::spirv::read::values::Values;
use crate::spirv::read::words::{HEADER_WORDS, Instruction, Module, unsupported};
use crate::subset;

macro_rules! capabilities {
    ($($name:ident)*) => { &[$(Capability::$name as u16),*] };
}

/// Those whose rules the reader knows, beside the ranges of [`is_known`].
const KNOWN: &[u16] = capabilities! {
    Shader Matrix Geometry Tessellation Float16 Float64 Int64 Int64Atomics Int16 Int8 TessellationPointSize
    GeometryPointSize ImageGatherExtended StorageImageMultisample UniformBufferArrayDynamicIndexing
    SampledImageArrayDynamicIndexing StorageBufferArrayDynamicIndexing StorageImageArrayDynamicIndexing ClipDistance
    CullDistance ImageCubeArray SampleRateShading ImageRect SampledRect InputAttachment MinLod Sampled1D Image1D
    SampledCubeArray SampledBuffer ImageBuffer ImageMSArray ImageQuery StorageImageExtendedFormats DerivativeControl
    InterpolationFunction TransformFeedback GeometryStreams StorageImageReadWithoutFormat StorageImageWriteWithoutFormat
    MultiViewport ShaderLayer ShaderViewportIndex ShaderViewportIndexLayerEXT DrawParameters MultiView DeviceGroup
    StencilExportEXT SampleMaskPostDepthCoverage FragmentShadingRateKHR StorageBuffer16BitAccess
    UniformAndStorageBuffer16BitAccess StoragePushConstant16 StorageInputOutput16 StorageBuffer8BitAccess
    UniformAndStorageBuffer8BitAccess StoragePushConstant8 PhysicalStorageBufferAddresses DemoteToHelperInvocation
    VulkanMemoryModel VulkanMemoryModelDeviceScope SparseResidency Int64ImageEXT FragmentBarycentricKHR MeshShadingEXT
    FragmentShaderPixelInterlockEXT FragmentShaderSampleInterlockEXT FragmentShaderShadingRateInterlockEXT
    SubgroupBallotKHR SubgroupVoteKHR AtomicFloat32AddEXT RayTracingNV
};
const RAYS: &[u16] = capabilities!(RayTracingKHR RayQueryKHR RayTraversalPrimitiveCullingKHR);

const VARIABLE_POINTERS: RangeInclusive<u32> =
    Capability::VariablePointersStorageBuffer as u32..=Capability::VariablePointers as u32;

fn is_among(list: &[u16], number: u32) -> bool {
    list.iter().any(|&known| u32::from(known) == number)
}

fn is_known(number: u32) -> bool {
    use Capability::*;
    let indexing = ShaderNonUniform as u32..=StorageTexelBufferArrayNonUniformIndexing as u32;
    let float_controls = DenormPreserve as u32..=RoundingModeRTZ as u32;
    let subgroups = GroupNonUniform as u32..=GroupNonUniformQuad as u32;
    [indexing, float_controls, subgroups].iter().any(|range| range.contains(&number))
        || (subset::READS_EVERYTHING && VARIABLE_POINTERS.contains(&number))
        || (cfg!(feature = "counters") && is_among(capabilities!(AtomicStorage AtomicStorageOps), number))
        || is_among(KNOWN, number)
        || is_among(RAYS, number)
}

/// A capability is no reason to refuse a module. The types and instructions that it brings are, if they appear.
pub(super) fn read(values: &mut Values, number: u32) -> Result<()> {
    values.references.are_allowed |= VARIABLE_POINTERS.contains(&number);
    let ir = &mut *values.builder().ir;
    if number == Capability::ShaderNonUniform as u32 {
        ir.info_mut().modes |= Modes::NON_UNIFORM.bits();
    }
    if !subset::READS_EVERYTHING && is_among(RAYS, number) { Err(subset::NO_RAYS) } else { Ok(()) }
}

/// A capability may also lift a rule, as `Vector16` does. So a module that has one which the reader does not know is
/// never called invalid: the capability is called unsupported.
#[cold]
pub(in crate::spirv::read) fn excuse(module: Module, error: Error) -> Error {
    let mut at = HEADER_WORDS;
    while let Ok(instruction) = module.instruction(at)
        && instruction.opcode() == op::Capability
        && error.kind() == ErrorKind::Invalid
        && error.place() != Place::Whole
    {
        if !is_known(instruction.word(1)) {
            return unsupported(Enumerant::Capability, instruction.word(1)).at(error.place());
        }
        at += instruction.len();
    }
    error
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

/// Says whether it is Vulkan's.
pub(super) fn read_memory_model(instruction: Instruction) -> Result<bool> {
    use AddressingModel::{Logical, PhysicalStorageBuffer64};
    match (AddressingModel::from_u32(instruction.word(1)), MemoryModel::from_u32(instruction.word(2))) {
        (Some(Logical | PhysicalStorageBuffer64), Some(MemoryModel::Simple | MemoryModel::GLSL450)) => Ok(false),
        (Some(Logical | PhysicalStorageBuffer64), Some(MemoryModel::Vulkan)) => Ok(true),
        _ => Err(Error::unsupported("OpMemoryModel with physical addressing or OpenCL's model")),
    }
}
