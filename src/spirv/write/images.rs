//! Textures and storage images.

use spirv::{Capability, ImageOperands, Op as Spv, Scope, StorageClass};

use super::liveness::Uses;
use super::{Id, Section, Writer};
use crate::error::{Error, Result};
use crate::ir::texture::{COORDINATE, DDX, DDY, IMAGE, LEVEL, MIN_LOD, OFFSET, REFERENCE, SAMPLER};
use crate::ir::{Dim, Op, Resource, Type, Value, VariableFlags};
use crate::spirv::enumerants::TO_SPARSE;

impl Writer<'_, '_> {
    /// A pointer to one image, sampler, acceleration structure or ray query, and the type that it points to.
    pub(super) fn resource_pointer(&mut self, resource: Value) -> (Id, Id) {
        let ty = self.resource_type(self.ir.variable(resource));
        self.push_base(resource);
        (self.chain(resource, ty), ty)
    }

    pub(super) fn load_resource(&mut self, resource: Value) -> Id {
        let (pointer, ty) = self.resource_pointer(resource);
        let (id, is_new) = self.define_once(Section::Body, Spv::Load, ty, &[pointer], 0);
        if is_new {
            self.note_indexing(resource, id);
        }
        id
    }

    /// The image alone, even if its variable has a sampler too.
    pub(super) fn load_image(&mut self, image: Value) -> Id {
        let (loaded, variable) = (self.load_resource(image), self.ir.variable(image));
        if variable.resource() != Resource::SampledTexture {
            return loaded;
        }
        let ty = self.image_type(variable);
        let id = self.define(Section::Body, Spv::Image, ty, &[loaded]);
        self.note_indexing(image, id);
        id
    }

    fn load_sampled_image(&mut self, image: Value, sampler: Value) -> Id {
        if image == sampler {
            return self.load_resource(image);
        }
        let operands = [self.load_image(image), self.load_resource(sampler)];
        let ty = self.sampled_image_type(self.ir.variable(image));
        // It may be used only in its own block.
        let (id, is_new) = self.define_once(Section::Body, Spv::SampledImage, ty, &operands, self.block);
        if is_new {
            self.note_indexing(if self.ir[image].op() == Op::Element { image } else { sampler }, id);
        }
        id
    }

    pub(super) fn push_value(&mut self, value: Value) {
        let id = self.id(value);
        self.push_operand(id);
    }

    /// Pushes a mask of the operands that are there, and then those. They are in the order of their bits.
    fn push_image_operands(&mut self, operands: &[(ImageOperands, Value)], rectangle: Option<Id>) {
        let present = || operands.iter().filter(|(_, value)| value.is_some());
        let mask = present().fold(0, |mask, (bit, _)| mask | bit.bits());
        if mask != 0 {
            self.push_operand(mask);
            for &(_, value) in present() {
                let id = self.normalised(value, rectangle);
                self.push_operand(id);
            }
        }
    }

    /// An instruction with the operands that were pushed, which gives texels of `image` as a `ty`.
    fn define_texel(&mut self, op: Spv, image: Value, ty: Type) -> Id {
        let (own, plain) = (self.signed_shape(ty, self.ir.variable(image).is(VariableFlags::SIGNED)), self.shape(ty));
        let is_sparse = self.uses[self.current].contains(Uses::SPARSE);
        let texel = if is_sparse { self.define_sparse(op, own) } else { self.define_with_operands(op, own) };
        self.cast(texel, own, plain)
    }

    /// The sparse form of `op`. Gives its texel, and keeps its code.
    #[cold]
    fn define_sparse(&mut self, op: Spv, texel: Id) -> Id {
        self.require(Capability::SparseResidency);
        let code = self.shape(Type::I32);
        let sparse = Spv::from_u32(op as u32 + TO_SPARSE).filter(|_| op != Spv::ImageRead);
        let ty = self.unique_type(Spv::TypeStruct, [code, texel]);
        let both = self.define_with_operands(sparse.unwrap_or(Spv::ImageSparseRead), ty);
        self.first_parts[self.current] = self.define(Section::Body, Spv::CompositeExtract, code, &[both, 0]);
        self.define(Section::Body, Spv::CompositeExtract, texel, &[both, 1])
    }

    pub(super) fn write_residency(&mut self, value: Value) -> Result<Id> {
        let operand = self.ir[value].lhs();
        if self.ir[value].op() == Op::IsResident {
            let code = self.id(operand);
            return Ok(self.compute(Spv::ImageSparseTexelsResident, Type::BOOL, &[code]));
        }
        let is_at_hand = self.ir[operand].op().reads_texels();
        let error = Error::unsupported("writing SPIR-V with a residency code that is taken far from its read");
        is_at_hand.then(|| self.first_parts[operand]).ok_or(error)
    }

    pub(super) fn write_image_operation(&mut self, value: Value) -> Id {
        match self.ir[value].op() {
            Op::ImageLoad | Op::ImageStore | Op::ImageAtomic => self.write_texel_access(value),
            Op::QueryLod | Op::ImageSize | Op::ImageLevels | Op::ImageSamples => self.write_image_query(value),
            _ => self.write_sample(value),
        }
    }

    fn write_sample(&mut self, value: Value) -> Id {
        let (ir, op) = (self.ir, self.ir[value].op());
        let [image, level, reference, offset] = [IMAGE, LEVEL, REFERENCE, OFFSET].map(|place| ir.operand(value, place));
        let handle = if op == Op::Fetch {
            self.load_image(image)
        } else {
            self.load_sampled_image(image, ir.operand(value, SAMPLER))
        };
        let rectangle = if op == Op::Fetch { None } else { self.rectangle_size(image) };
        let coordinate = self.normalised(ir.operand(value, COORDINATE), rectangle);
        self.push_operand(handle);
        self.push_operand(coordinate);
        if reference.is_some() {
            self.push_value(reference);
        } else if op == Op::Gather {
            let component = if level.is_some() { self.id(level) } else { self.i32(0) };
            self.push_operand(component);
        }
        let is_constant = |value: Value| ir.is_any_constant(value);
        let has_constant_offset = is_constant(offset)
            || (ir[offset].op() == Op::Vector && ir.operands(offset).iter().copied().all(is_constant));
        if let Some(constant) = self.spec_vector(offset) {
            self.ids[offset] = constant;
        }
        self.require_if(offset.is_some() && !has_constant_offset, Capability::ImageGatherExtended);
        self.require_if(ir.operand(value, MIN_LOD).is_some(), Capability::MinLod);
        let is_multisampled = ir.variable(image).is(VariableFlags::MULTISAMPLED);
        let level_if = |is_meant: bool| if is_meant { level } else { Value::NONE };
        self.push_image_operands(
            &[
                (ImageOperands::BIAS, level_if(op == Op::Sample)),
                (ImageOperands::LOD, level_if(op == Op::SampleLod || (op == Op::Fetch && !is_multisampled))),
                (ImageOperands::GRAD, ir.operand(value, DDX)),
                (ImageOperands::GRAD, ir.operand(value, DDY)),
                (if has_constant_offset { ImageOperands::CONST_OFFSET } else { ImageOperands::OFFSET }, offset),
                (ImageOperands::SAMPLE, level_if(op == Op::Fetch && is_multisampled)),
                (ImageOperands::MIN_LOD, ir.operand(value, MIN_LOD)),
            ],
            rectangle,
        );
        let [plain, compared] = match op {
            Op::Sample => [Spv::ImageSampleImplicitLod, Spv::ImageSampleDrefImplicitLod],
            Op::Gather => [Spv::ImageGather, Spv::ImageDrefGather],
            Op::Fetch => [Spv::ImageFetch; 2],
            _ => [Spv::ImageSampleExplicitLod, Spv::ImageSampleDrefExplicitLod],
        };
        self.define_texel(if reference.is_some() { compared } else { plain }, image, ir[value].ty())
    }

    fn write_image_query(&mut self, value: Value) -> Id {
        self.require(Capability::ImageQuery);
        let (ir, ty) = (self.ir, self.ir[value].ty());
        let [image, sampler, coordinate, level] =
            [IMAGE, SAMPLER, COORDINATE, LEVEL].map(|place| ir.operand(value, place));
        if ir[value].op() == Op::QueryLod {
            let rectangle = self.rectangle_size(image);
            let operands = [self.load_sampled_image(image, sampler), self.normalised(coordinate, rectangle)];
            return self.compute(Spv::ImageQueryLod, ty, &operands);
        }
        let (handle, variable) = (self.load_image(image), ir.variable(image));
        let has_levels = variable.resource() != Resource::StorageImage
            && !variable.is(VariableFlags::MULTISAMPLED)
            && !matches!(self.written_dim(variable), Dim::Rect | Dim::Buffer);
        match ir[value].op() {
            Op::ImageLevels => self.compute(Spv::ImageQueryLevels, ty, &[handle]),
            Op::ImageSamples => self.compute(Spv::ImageQuerySamples, ty, &[handle]),
            _ if has_levels => {
                let level = if level.is_some() { self.id(level) } else { self.i32(0) };
                self.compute(Spv::ImageQuerySizeLod, ty, &[handle, level])
            }
            _ => self.compute(Spv::ImageQuerySize, ty, &[handle]),
        }
    }

    fn write_texel_access(&mut self, value: Value) -> Id {
        let (op, image, coordinate) = (self.ir[value].op(), self.ir[value].image(), self.ir[value].texel());
        // The data if there is any, and then the sample.
        let [third, fourth] = [2, 3].map(|place| self.ir.operand(value, place));
        let variable = self.ir.variable(image);
        let (is_signed, coordinate) = (variable.is(VariableFlags::SIGNED), self.id(coordinate));
        if op == Op::ImageAtomic {
            let sample = if fourth.is_some() { self.id(fourth) } else { self.i32(0) };
            let (operands, stored) = (
                [self.resource_pointer(image).0, coordinate, sample],
                self.signed_shape(self.ir[value].ty(), is_signed),
            );
            let pointer_type = self.pointer_type(StorageClass::Image, stored);
            let pointer = self.define(Section::Body, Spv::ImageTexelPointer, pointer_type, &operands);
            self.note_indexing(image, pointer);
            return self.atomic_through(value, (pointer, stored), Scope::Device);
        }
        let (handle, lacks_format) = (self.load_image(image), variable.format == 0 && variable.dim() != Dim::Subpass);
        self.push_operand(handle);
        self.push_operand(coordinate);
        if op == Op::ImageLoad {
            self.require_if(lacks_format, Capability::StorageImageReadWithoutFormat);
            self.push_texel_operands(third);
            return self.define_texel(Spv::ImageRead, image, self.ir[value].ty());
        }
        self.require_if(lacks_format, Capability::StorageImageWriteWithoutFormat);
        let ty = self.ir[third].ty();
        let (texel, plain, own) = (self.id(third), self.shape(ty), self.signed_shape(ty, is_signed));
        let texel = self.cast(texel, plain, own);
        self.push_operand(texel);
        self.push_texel_operands(fourth);
        self.put_operands(Section::Body, Spv::ImageWrite, &[]);
        0
    }
}
