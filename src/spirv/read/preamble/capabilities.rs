//! What a module says that it needs.

use spirv::{AddressingModel, Capability, MemoryModel};

use crate::arena::Scratch;
use crate::error::{Enumerant, Error, Result};
use crate::ir::{Enables, Ir, Modes};
use crate::spirv::read::op;
use crate::spirv::read::words::{HEADER_WORDS, Instruction, Module, unsupported};
use crate::subset;

macro_rules! capabilities {
    ($($name:ident)*) => { &[$(Capability::$name as u16),*] };
}

/// Those that ask nothing of the reader until their types and instructions appear. The commonest is first.
const PLAIN: &[u16] = capabilities! {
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
};
const RAYS: &[u16] = capabilities!(RayTracingKHR RayQueryKHR RayTraversalPrimitiveCullingKHR);

pub(super) fn read(ir: &mut Ir, number: u32) -> Result<()> {
    use Capability::*;
    let is_among = |list: &[u16]| list.iter().any(|&known| u32::from(known) == number);
    let indexing = RuntimeDescriptorArray as u32..=StorageTexelBufferArrayNonUniformIndexing as u32;
    if is_among(PLAIN) || indexing.contains(&number) {
        Ok(())
    } else if number == ShaderNonUniform as u32 {
        ir.info_mut().modes |= Modes::NON_UNIFORM.bits();
        Ok(())
    } else if is_among(RAYS) {
        if subset::HAS_RAYS { Ok(()) } else { Err(subset::NO_RAYS) }
    } else {
        Err(unsupported(Enumerant::Capability, number))
    }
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
