//! Textures and storage images.

use crate::bounded::Bounded;
use crate::ir::texture::{COORDINATE, IMAGE, LEVEL, OFFSET, OPERANDS, REFERENCE, SAMPLER};
use crate::ir::{Builder, Dim, Ir, MemoryFlags, Op, Record, Resource, Type, Value, Variable, VariableFlags};
use crate::lower::{Components, each_component};

/// An image's variable, or an element of one, with its sampler.
#[derive(Clone, Copy)]
pub(crate) struct Image {
    pub image: Value,
    /// `Value::NONE` if it has none.
    pub sampler: Value,
    description: Variable,
}

impl Image {
    /// Nothing unless `image` is one. With no `sampler`, a combined image takes its own.
    pub(crate) fn new(ir: &Ir, image: Value, sampler: Value) -> Option<Image> {
        let description = *ir.variable(image);
        match description.resource() {
            Resource::SampledTexture if !sampler.is_some() => Some(Image { image, sampler: image, description }),
            Resource::SampledTexture | Resource::Texture | Resource::StorageImage => {
                Some(Image { image, sampler, description })
            }
            _ => None,
        }
    }

    pub(crate) fn dim(&self) -> Dim {
        self.description.dim()
    }

    pub(crate) fn is_multisampled(&self) -> bool {
        self.description.is(VariableFlags::MULTISAMPLED)
    }

    pub(crate) fn is_storage(&self) -> bool {
        self.description.resource() == Resource::StorageImage
    }

    /// It has four components.
    pub(crate) fn texel_type(&self) -> Type {
        self.description.ty()
    }

    /// The components of an offset or a gradient.
    pub(crate) fn axes(&self) -> usize {
        self.dim().coordinates()
    }

    fn layers(&self) -> usize {
        self.description.is(VariableFlags::ARRAYED).into()
    }

    /// The components of a coordinate, with the layer.
    pub(crate) fn coordinates(&self) -> usize {
        self.axes() + self.layers()
    }

    /// The same for a storage image, where a cube's face and layer share the third.
    pub(crate) fn storage_coordinates(&self) -> usize {
        self.coordinates().min(3)
    }
}

/// A texture instruction that is being put together.
pub(crate) struct LookUp<'i> {
    image: &'i Image,
    /// By the places of [`texture`](crate::ir::texture). Set those that the instruction has, from the level on.
    pub operands: [Value; OPERANDS],
}

impl<'i> LookUp<'i> {
    pub(crate) fn new(image: &'i Image, uses_sampler: bool) -> Self {
        let mut operands = [Value::NONE; OPERANDS];
        (operands[IMAGE], operands[SAMPLER]) = (image.image, if uses_sampler { image.sampler } else { Value::NONE });
        Self { image, operands }
    }

    /// A projected coordinate has one more component. It divides the others, and the reference, so set that first.
    pub(crate) fn set_coordinate(&mut self, builder: &mut Builder, mut coordinate: Components, is_projected: bool) {
        let count = self.image.coordinates();
        if is_projected {
            let divisor = coordinate[Bounded(count)];
            coordinate = each_component(count, |at| builder.binary(Op::FDiv, coordinate[at], divisor));
            if self.operands[REFERENCE].is_some() {
                self.operands[REFERENCE] = builder.binary(Op::FDiv, self.operands[REFERENCE], divisor);
            }
        }
        self.operands[COORDINATE] = builder.join(coordinate, count);
    }

    /// The type of what `op` gives.
    pub(crate) fn result_type(&self, op: Op) -> Type {
        let image = self.image;
        match op {
            Op::ImageLevels | Op::ImageSamples => Type::I32,
            Op::ImageSize if image.dim() == Dim::Cube => Type::I32.with_lanes(2 + image.layers()),
            Op::ImageSize => Type::I32.with_lanes(image.coordinates()),
            Op::QueryLod => Type::F32.with_lanes(2),
            _ if op != Op::Gather && self.operands[REFERENCE].is_some() => image.texel_type().scalar(),
            _ => image.texel_type(),
        }
    }

    /// Adds any texture instruction, from `Sample` to `ImageSamples`.
    pub(crate) fn emit(&self, builder: &mut Builder, op: Op) -> Value {
        debug_assert!(op != Op::Gather || self.operands[LEVEL].is_some());
        let count = self.operands.iter().rposition(|operand| operand.is_some()).map_or(0, |last| last + 1);
        builder.emit_list(Record::new(op, self.result_type(op), []), self.operands.get(..count).unwrap_or_default())
    }

    /// A gather with an offset for each texel: `offsets` has the x and y of each. Gives the texels, and the four gathers.
    pub(crate) fn gather_apart(mut self, builder: &mut Builder, offsets: &[Value; 8]) -> (Value, [Value; 4]) {
        let mut gathers = [Value::NONE; 4];
        let texels = each_component(4, |at| {
            self.operands[OFFSET] = builder.vector(&[offsets[Bounded(2 * at.0)], offsets[Bounded(2 * at.0 + 1)]]);
            gathers[at] = self.emit(builder, Op::Gather);
            // A gather's last component is the texel at its offset.
            builder.split(gathers[at])[3]
        });
        (builder.join(texels, 4), gathers)
    }
}

/// A texel of a storage image or an input attachment.
#[derive(Clone, Copy)]
pub(crate) struct Texel {
    pub image: Value,
    /// Of i32s.
    pub coordinate: Value,
    /// `Value::NONE` unless the image is multisampled.
    pub sample: Value,
}

impl Texel {
    /// Gives it as a vector of four.
    pub(crate) fn load(self, builder: &mut Builder, flags: MemoryFlags) -> Value {
        let record = Record::new(
            Op::ImageLoad,
            builder.ir.variable(self.image).ty(),
            [self.image, self.coordinate, self.sample],
        );
        builder.append(record.with_flags(flags.bits()))
    }

    /// The components past those of `shape` are zero.
    pub(crate) fn store(self, builder: &mut Builder, shape: Type, components: Components, flags: MemoryFlags) {
        let padded =
            each_component(
                4,
                |at| if at.0 < shape.lanes() { components[at] } else { builder.constant(shape.scalar(), 0) },
            );
        let texel = builder.join(padded, 4);
        builder.append(
            Record::new(Op::ImageStore, Type::VOID, [self.image, self.coordinate, texel, self.sample])
                .with_flags(flags.bits()),
        );
    }
}

/// The code that says whether all that the `reads` took was resident: the first that says no, if any does.
pub(crate) fn residency(builder: &mut Builder, reads: &[Value]) -> Value {
    reads.iter().fold(Value::NONE, |earlier, &read| {
        let code = builder.append(Record::new(Op::Residency, Type::I32, [read]));
        if !earlier.is_some() {
            return code;
        }
        let was_resident = builder.emit(Record::new(Op::IsResident, Type::BOOL, [earlier]));
        builder.select(was_resident, code, earlier)
    })
}
