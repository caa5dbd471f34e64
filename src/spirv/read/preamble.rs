//! Everything before the first function.

use spirv::{AddressingModel, Capability, MemoryModel};

use super::ids::{Entry, Kind, Sort};
use super::words::{HEADER_WORDS, Instruction, unsupported};
use super::{Reader, op};
use crate::error::{Enumerant, Error, Result};
use crate::ir::{Enables, Modes};

impl Reader<'_, '_> {
    /// Leaves `self.at` at the first function.
    pub(super) fn read_preamble(&mut self) -> Result<()> {
        self.at = HEADER_WORDS;
        let mut stream = self.module.stream(self.at);
        loop {
            let instruction = stream.next()?;
            match instruction.opcode() {
                op::Name => self.note_name(instruction)?,
                op::MemberName => self.note_member_name(instruction)?,
                op::Decorate => self.note_decoration(instruction, 2)?,
                op::MemberDecorate => self.note_decoration(instruction, 3)?,
                op::TypePointer => self.read_pointer_type(instruction)?,
                op::Constant => self.read_scalar_constant(instruction, false)?,
                op::Function => return self.declare_default_block(),
                _ => self.read_declaration(instruction)?,
            }
            self.at += instruction.len();
        }
    }

    #[cfg_attr(not(small), inline(always))]
    fn read_declaration(&mut self, instruction: Instruction) -> Result<()> {
        match instruction.opcode() {
            op::Capability => self.read_capability(instruction.word(1)),
            op::ExtInstImport => self.read_import(instruction),
            op::MemoryModel => check_memory_model(instruction).and_then(|()| self.keep_enables()),
            op::EntryPoint => self.read_entry_point(instruction),
            op::ExecutionMode | op::ExecutionModeId => self.note_mode(instruction),
            op::GroupDecorate => self.note_group(instruction),
            op::TypeVoid..=op::TypeStruct | op::TypeRayQueryKHR | op::TypeAccelerationStructureKHR => {
                self.read_type(instruction)
            }
            op::TypeForwardPointer => self.read_pointer_type(instruction),
            op::ConstantTrue | op::ConstantFalse => self.read_scalar_constant(instruction, false),
            op::SpecConstantTrue | op::SpecConstantFalse | op::SpecConstant => {
                self.read_scalar_constant(instruction, true)
            }
            op::ConstantComposite | op::SpecConstantComposite => self.read_composite_constant(instruction),
            op::ConstantNull | op::Undef => self.read_zero(instruction),
            op::SpecConstantOp => self.read_constant_operation(instruction),
            op::Variable => self.read_global_variable(instruction),
            op::ExtInst if self.ids.get(instruction.word(3))?.kind == Kind::NonSemanticInstructions => Ok(()),
            // To the reader, an extension matters only through the capabilities and instructions that it brings.
            op::Extension | op::TypeFunction | op::DecorationGroup | op::Nop => Ok(()),
            op::Source | op::SourceContinued | op::SourceExtension | op::String | op::ModuleProcessed => Ok(()),
            op::Line | op::NoLine | op::DecorateId | op::DecorateString | op::MemberDecorateString => Ok(()),
            _ => Err(instruction.unsupported()),
        }
    }

    fn read_capability(&mut self, number: u32) -> Result<()> {
        use Capability::*;
        match Capability::from_u32(number) {
            Some(ShaderNonUniform) => self.add_modes(Modes::NON_UNIFORM),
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
            Some(RayTracingKHR | RayQueryKHR | RayTraversalPrimitiveCullingKHR) => {}
            _ if (RuntimeDescriptorArray as u32..=StorageTexelBufferArrayNonUniformIndexing as u32)
                .contains(&number) => {}
            _ => return Err(unsupported(Enumerant::Capability, number)),
        }
        Ok(())
    }

    /// Keeps for the writer the capabilities and extensions, which come before the memory model.
    fn keep_enables(&mut self) -> Result<()> {
        if !self.options.target_info().keeps_source_details || self.builder().ir.enables().is_some() {
            return Ok(());
        }
        let mut capability_bytes = 0;
        for wanted in [op::Capability, op::Extension] {
            capability_bytes = self.layout.len();
            let mut at = HEADER_WORDS;
            while at < self.at {
                let instruction = self.module.instruction(at)?;
                at += instruction.len();
                let number = instruction.word(1).to_le_bytes();
                match instruction.opcode() {
                    other if other != wanted => {}
                    op::Capability if self.layout.as_chunks().0.contains(&number) => {}
                    op::Capability => self.layout.extend_from_slice(&number)?,
                    _ => self.layout.extend_from_slice(instruction.string(1)).and_then(|()| self.layout.push(b' '))?,
                }
            }
        }
        let (capabilities, extensions) = self.layout.split_at_checked(capability_bytes).unwrap_or_default();
        self.flow.builder.ir.declare_enables(Enables { capabilities, extensions })?;
        self.layout.clear();
        Ok(())
    }

    fn read_import(&mut self, instruction: Instruction) -> Result<()> {
        let kind = match instruction.string(2) {
            b"GLSL.std.450" => Kind::GlslInstructions,
            name if name.starts_with(b"NonSemantic.") => Kind::NonSemanticInstructions,
            b"OpenCL.DebugInfo.100" | b"DebugInfo" => Kind::NonSemanticInstructions,
            _ => return Err(Error::unsupported("OpExtInstImport of a set other than GLSL.std.450")),
        };
        self.ids.declare(instruction.word(1), Entry::new(kind, Sort::default(), 0))
    }
}

fn check_memory_model(instruction: Instruction) -> Result<()> {
    use AddressingModel::{Logical, PhysicalStorageBuffer64};
    match (AddressingModel::from_u32(instruction.word(1)), MemoryModel::from_u32(instruction.word(2))) {
        (Some(Logical | PhysicalStorageBuffer64), Some(MemoryModel::Simple | MemoryModel::GLSL450)) => Ok(()),
        _ => Err(Error::unsupported("OpMemoryModel with physical addressing or a model other than GLSL450")),
    }
}
