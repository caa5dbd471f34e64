//! Types and constants, each written when it is first needed.

use spirv::{Capability, Decoration, Op as Spv, StorageClass};

use super::variables::Target;
use super::{Id, Section, Writer};
use crate::arena::{List, Scratch};
use crate::bounded::Bounded;
use crate::error::Result;
use crate::ir::{Resource, Type, Variable, VariableFlags};

/// A type that may be declared only once.
#[derive(Clone, Copy, Default)]
struct Known {
    key: [u32; 3],
    id: Id,
}

pub(super) struct Types<'s> {
    /// Scalars and vectors, by the type's byte. Signed integers have a table of their own.
    shapes: [[Id; 64]; 2],
    /// The i32 constants that index members and components.
    small_constants: [Id; 32],
    known: List<'s, Known>,
}

impl<'s> Types<'s> {
    pub(super) fn new(scratch: Scratch<'s>) -> Result<Self> {
        Ok(Self { shapes: [[0; 64]; 2], small_constants: [0; 32], known: scratch.list(16)? })
    }

    #[cfg_attr(not(small), inline(always))]
    fn shape(&mut self, ty: Type, is_signed: bool) -> &mut Id {
        &mut self.shapes[usize::from(is_signed)][Bounded(ty.0)]
    }
}

impl Writer<'_, '_> {
    pub(super) fn new_type(&mut self, op: Spv, operands: &[u32]) -> Id {
        if self.earlier.is_some()
            && let Some(id) = self.earlier_type(op, operands)
        {
            return id;
        }
        let id = self.new_id();
        self.append(Section::Globals, op, &[id], operands);
        id
    }

    /// A type that `key` tells from all others with its opcode.
    fn keyed_type(&mut self, op: Spv, key: [u32; 2], operands: &[u32]) -> Id {
        self.once([op as u32, key[0], key[1]], &|writer| writer.new_type(op, operands))
    }

    pub(super) fn once(&mut self, key: [u32; 3], declare: &dyn Fn(&mut Self) -> Id) -> Id {
        if let Some(known) = self.types.known.iter().find(|known| known.key == key) {
            return known.id;
        }
        let id = declare(self);
        let pushed = self.types.known.push(Known { key, id });
        self.note(pushed);
        id
    }

    pub(super) fn unique_type<const N: usize>(&mut self, op: Spv, operands: [u32; N]) -> Id {
        const { assert!(N <= 2) };
        self.keyed_type(op, core::array::from_fn(|index| operands.get(index).copied().unwrap_or(0)), &operands)
    }

    /// The type of a value: a scalar or a vector of up to four components, or its substitute.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn shape(&mut self, ty: Type) -> Id {
        let ty = if self.has_substitute(ty) { self.substitute(ty) } else { ty };
        self.signed_shape(ty, false)
    }

    /// The type of a scalar or a vector in a variable.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn signed_shape(&mut self, ty: Type, is_signed: bool) -> Id {
        let is_signed = is_signed && ty.is_int();
        match *self.types.shape(ty, is_signed) {
            0 => self.new_shape(ty, is_signed),
            id => id,
        }
    }

    #[cold]
    fn new_shape(&mut self, ty: Type, is_signed: bool) -> Id {
        let scalar = ty.scalar();
        if scalar == Type::I64 && self.has_substitute(ty) {
            return self.stored_long(ty);
        } else if *self.types.shape(scalar, is_signed) == 0 {
            *self.types.shape(scalar, is_signed) = self.new_scalar(scalar, is_signed);
        }
        if ty.lanes() > 1 {
            let component = *self.types.shape(scalar, is_signed);
            *self.types.shape(ty, is_signed) = self.new_type(Spv::TypeVector, &[component, ty.lanes() as u32]);
        }
        *self.types.shape(ty, is_signed)
    }

    fn new_scalar(&mut self, ty: Type, is_signed: bool) -> Id {
        self.require(match ty {
            Type::I8 => Capability::Int8,
            Type::I16 => Capability::Int16,
            Type::I64 => Capability::Int64,
            Type::F16 => Capability::Float16,
            Type::F64 => Capability::Float64,
            _ => Capability::Shader,
        });
        match ty {
            Type::BOOL => self.new_type(Spv::TypeBool, &[]),
            _ if ty.is_float() => self.new_type(Spv::TypeFloat, &[ty.bits()]),
            _ => self.new_type(Spv::TypeInt, &[ty.bits(), is_signed.into()]),
        }
    }

    pub(super) fn pointer_type(&mut self, class: StorageClass, to: Id) -> Id {
        self.unique_type(Spv::TypePointer, [class as u32, to])
    }

    /// A physical pointer that `OpPtrAccessChain` moves by `stride` bytes.
    pub(super) fn strided_pointer_type(&mut self, to: Id, stride: u32) -> Id {
        self.once([Spv::PtrAccessChain as u32, to, stride], &|writer| {
            let pointer = writer.new_type(Spv::TypePointer, &[StorageClass::PhysicalStorageBuffer as u32, to]);
            writer.decorate(pointer, Decoration::ArrayStride, &[stride]);
            pointer
        })
    }

    /// A physical pointer to a block whose one member is a `member`.
    pub(super) fn physical_block_type(&mut self, member: Id) -> Id {
        self.once([Spv::TypeForwardPointer as u32, member, 0], &|writer| {
            let (pointer, class) = (writer.new_id(), StorageClass::PhysicalStorageBuffer as u32);
            writer.put(Section::Globals, Spv::TypeForwardPointer, &[pointer, class]);
            let block = writer.new_type(Spv::TypeStruct, &[member]);
            writer.decorate(block, Decoration::Block, &[]);
            writer.decorate_target(Target::Member(block, 0), Decoration::Offset, &[0]);
            writer.put(Section::Globals, Spv::TypePointer, &[pointer, class, block]);
            pointer
        })
    }

    pub(super) fn matrix_type(&mut self, column: Type, columns: u32) -> Id {
        let column = self.signed_shape(column, false);
        self.unique_type(Spv::TypeMatrix, [column, columns])
    }

    /// An array that has no length if `count` is zero.
    pub(super) fn array_type(&mut self, element: Id, count: u32) -> Id {
        if count == 0 {
            return self.new_type(Spv::TypeRuntimeArray, &[element]);
        }
        let count = self.i32(count);
        self.new_type(Spv::TypeArray, &[element, count])
    }

    pub(super) fn image_type(&mut self, image: &Variable) -> Id {
        let texel = if image.ty().is_int() { image.ty().scalar() } else { Type::F32 };
        let texel = self.signed_shape(texel, image.is(VariableFlags::SIGNED));
        let [depth, arrayed, multisampled] =
            [VariableFlags::DEPTH, VariableFlags::ARRAYED, VariableFlags::MULTISAMPLED]
                .map(|flag| image.is(flag).into());
        let sampled = if image.resource() == Resource::StorageImage { 2 } else { 1 };
        let dim = self.written_dim(image) as u8;
        let operands = [texel, dim.into(), depth, arrayed, multisampled, sampled, image.format.into()];
        let traits =
            u32::from_le_bytes([dim, image.format, (depth | arrayed << 1 | multisampled << 2) as u8, sampled as u8]);
        self.keyed_type(Spv::TypeImage, [texel, traits], &operands)
    }

    pub(super) fn sampled_image_type(&mut self, image: &Variable) -> Id {
        let image = self.image_type(image);
        self.unique_type(Spv::TypeSampledImage, [image])
    }

    /// The type of one opaque variable, or of one element.
    pub(super) fn resource_type(&mut self, variable: &Variable) -> Id {
        match variable.resource() {
            Resource::Data => self.unique_type(Spv::TypeRayQueryKHR, []),
            Resource::Sampler => self.unique_type(Spv::TypeSampler, []),
            Resource::SampledTexture => self.sampled_image_type(variable),
            Resource::Texture | Resource::StorageImage => self.image_type(variable),
            Resource::AccelerationStructure => self.structure_type(),
        }
    }

    pub(super) fn structure_type(&mut self) -> Id {
        let is_ray_stage = self.ir.stage().is_ray_tracing();
        self.require_if(!is_ray_stage, Capability::RayQueryKHR);
        self.unique_type(Spv::TypeAccelerationStructureKHR, [])
    }

    pub(super) fn i32(&mut self, value: u32) -> Id {
        self.constant(Type::I32, value.into())
    }

    pub(super) fn float(&mut self, ty: Type, value: f64) -> Id {
        self.constant(ty, crate::ir::float::from_f64(ty.scalar(), value))
    }

    /// A scalar constant, or a vector with it in every component.
    pub(super) fn constant(&mut self, ty: Type, bits: u64) -> Id {
        if ty.lanes() == 1 {
            return self.scalar_constant(ty, bits);
        }
        let vector = self.shape(ty);
        if bits == 0 {
            return self.define_constant(Spv::ConstantNull, vector, &[]);
        }
        let components = [self.scalar_constant(ty.scalar(), bits); 4];
        self.define_constant(Spv::ConstantComposite, vector, components.get(..ty.lanes()).unwrap_or(&components))
    }

    fn scalar_constant(&mut self, ty: Type, bits: u64) -> Id {
        let place = if ty == Type::I32 { bits as usize } else { usize::MAX };
        if let Some(&id) = self.types.small_constants.get(place).filter(|&&id| id != 0) {
            return id;
        } else if self.has_substitute(ty) {
            return self.substitute_constant(ty, bits);
        }
        let (shape, words) = (self.shape(ty), [bits as u32, (bits >> 32) as u32]);
        let id = match ty {
            Type::BOOL => {
                self.define_constant(if bits == 0 { Spv::ConstantFalse } else { Spv::ConstantTrue }, shape, &[])
            }
            _ => self.define_constant(Spv::Constant, shape, if ty.bits() == 64 { &words } else { &words[..1] }),
        };
        self.types.small_constants.get_mut(place).into_iter().for_each(|known| *known = id);
        id
    }
}
