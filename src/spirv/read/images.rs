//! Textures and storage images.

use spirv::ImageOperands;

use super::ids::{Entry, Kind, Lanes, Sort};
use super::values::{wrong_result, wrong_type};
use super::words::Instruction;
use super::{Reader, op};
use crate::bounded::Bounded;
use crate::error::{Error, Result};
use crate::ir::texture::{COORDINATE, DDX, DDY, IMAGE, LEVEL, MIN_LOD, OFFSET, OPERANDS, REFERENCE, SAMPLER};
use crate::ir::{Dim, Op, Record, Resource, Space, Stage, Type, Value, Variable, VariableFlags};

type Operands = [Value; OPERANDS];

#[derive(Clone, Copy)]
struct Image {
    image: Value,
    /// `Value::NONE` if it has none.
    sampler: Value,
    description: Variable,
}

impl Image {
    fn is(&self, flags: VariableFlags) -> bool {
        self.description.is(flags)
    }

    fn dimensions(&self) -> usize {
        self.description.dim().coordinates()
    }

    fn layers(&self) -> usize {
        self.is(VariableFlags::ARRAYED).into()
    }

    fn is_storage(&self) -> bool {
        self.description.resource() == Resource::StorageImage
    }
}

const fn wrong_operands() -> Error {
    Error::invalid("the image operands do not suit the instruction or the image")
}

impl Reader<'_, '_> {
    /// The variable or element that `id` was loaded from, or points to.
    pub(super) fn resource(&mut self, id: u32, space: Space) -> Result<Value> {
        let pointer = self.pointer(id)?;
        if pointer.space != space || pointer.element_levels != 0 {
            return Err(wrong_type(id));
        }
        Ok(self.base(&pointer))
    }

    fn image(&mut self, id: u32) -> Result<Image> {
        let (image, sampler) = match self.operand(id)? {
            entry if entry.kind == Kind::SampledImage => (entry.lanes()[0], entry.lanes()[1]),
            _ => (self.resource(id, Space::Opaque)?, Value::NONE),
        };
        let description = *self.builder().ir.variable(image);
        match description.resource() {
            Resource::SampledTexture if !sampler.is_some() => Ok(Image { image, sampler: image, description }),
            Resource::SampledTexture | Resource::Texture | Resource::StorageImage => {
                Ok(Image { image, sampler, description })
            }
            _ => Err(wrong_type(id)),
        }
    }

    pub(super) fn read_sampled_image(&mut self, instruction: Instruction) -> Result<()> {
        let (image, sampler) = (self.image(instruction.word(3))?, self.resource(instruction.word(4), Space::Opaque)?);
        if image.is_storage() || self.builder().ir.variable(sampler).resource() != Resource::Sampler {
            return Err(wrong_type(instruction.word(4)));
        }
        let lanes = [image.image, sampler, Value::NONE, Value::NONE];
        self.define(instruction.word(2), Entry::with_lanes(Kind::SampledImage, Sort::default(), lanes))
    }

    /// A vector with at least `count` lanes of type `scalar`.
    fn coordinate(&mut self, id: u32, scalar: Type, count: usize) -> Result<Lanes> {
        match self.vector(id)? {
            (shape, lanes) if shape.scalar() == scalar && shape.lanes() >= count => Ok(lanes),
            _ => Err(wrong_type(id)),
        }
    }

    fn whole_coordinate(&mut self, id: u32, scalar: Type, count: usize) -> Result<Value> {
        let lanes = self.coordinate(id, scalar, count)?;
        Ok(self.join(lanes, count))
    }

    fn emit_texture(&mut self, op: Op, ty: Type, operands: &Operands) -> Value {
        let count = operands.iter().rposition(|operand| operand.is_some()).map_or(0, |last| last + 1);
        self.builder().emit_list(Record::new(op, ty, []), operands.get(..count).unwrap_or_default())
    }

    /// Sampling, fetching and gathering.
    pub(super) fn read_sample(&mut self, instruction: Instruction) -> Result<()> {
        let (opcode, image) = (instruction.opcode(), self.image(instruction.word(3))?);
        let (is_fetch, is_gather) = (opcode == op::ImageFetch, opcode > op::ImageFetch);
        let is_projected = (op::ImageSampleProjImplicitLod..op::ImageFetch).contains(&opcode);
        let has_reference = matches!(
            opcode,
            op::ImageSampleDrefImplicitLod
                | op::ImageSampleDrefExplicitLod
                | op::ImageSampleProjDrefImplicitLod
                | op::ImageSampleProjDrefExplicitLod
                | op::ImageDrefGather
        );
        let is_plain = !image.is(VariableFlags::MULTISAMPLED) && image.description.dim() as u8 <= Dim::Rect as u8;
        if image.is_storage() || !(is_fetch || (image.sampler.is_some() && is_plain)) {
            return Err(wrong_type(instruction.word(3)));
        }
        let mut operands = Operands::default();
        (operands[IMAGE], operands[SAMPLER]) = (image.image, if is_fetch { Value::NONE } else { image.sampler });
        if has_reference {
            operands[REFERENCE] = self.whole(instruction.word(5), Type::F32)?;
        }
        if is_gather {
            let component = if has_reference { 0 } else { self.literal(instruction.word(5))? };
            operands[LEVEL] = self.builder().i32(component.min(3));
        }
        let (count, scalar) = (image.dimensions() + image.layers(), if is_fetch { Type::I32 } else { Type::F32 });
        let mut lanes = self.coordinate(instruction.word(4), scalar, count + usize::from(is_projected))?;
        if is_projected {
            let divisor = lanes[Bounded(count)];
            lanes = self.each_lane(count, |reader, lane| reader.builder().binary(Op::FDiv, lanes[lane], divisor));
            if has_reference {
                operands[REFERENCE] = self.builder().binary(Op::FDiv, operands[REFERENCE], divisor);
            }
        }
        operands[COORDINATE] = self.join(lanes, count);

        let first = if has_reference || is_gather { 6 } else { 5 };
        let (op, offsets) = self.read_image_operands(instruction, first, &image, &mut operands)?;
        let ty = if has_reference && !is_gather { image.description.ty().scalar() } else { image.description.ty() };
        let texel = match offsets {
            Some(offsets) => self.gather_apart(ty, operands, offsets),
            None => self.emit_texture(op, ty, &operands),
        };
        self.define_whole(instruction, ty, texel)
    }

    /// Reads the mask at word `first` and what follows it. Gives the operation that they ask for, and the start in
    /// the pool of a gather's four offsets.
    fn read_image_operands(
        &mut self,
        instruction: Instruction,
        first: usize,
        image: &Image,
        operands: &mut Operands,
    ) -> Result<(Op, Option<u32>)> {
        let mut mask = ImageOperands::from_bits_retain(instruction.word(first)) - HINTS;
        let op = match instruction.opcode() {
            op::ImageFetch => Op::Fetch,
            op::ImageGather | op::ImageDrefGather => Op::Gather,
            _ if mask.contains(ImageOperands::LOD) => Op::SampleLod,
            _ if mask.contains(ImageOperands::GRAD) => Op::SampleGrad,
            _ => self.require(Stage::Fragment).map(|()| Op::Sample)?,
        };
        let (mut ids, mut offsets) = (instruction.words_from(first + 1), None);
        let (is_multisampled, is_cube) = (image.is(VariableFlags::MULTISAMPLED), image.description.dim() == Dim::Cube);
        while !mask.is_empty() {
            let operand = ImageOperands::from_bits_retain(1 << mask.bits().trailing_zeros());
            let id = ids.next().unwrap_or(0);
            mask -= operand;
            match (operand, op) {
                (ImageOperands::BIAS, Op::Sample) | (ImageOperands::LOD, Op::SampleLod) => {
                    operands[LEVEL] = self.whole(id, Type::F32)?
                }
                (ImageOperands::LOD, Op::Fetch) if !is_multisampled => operands[LEVEL] = self.whole(id, Type::I32)?,
                (ImageOperands::SAMPLE, Op::Fetch) if is_multisampled => operands[LEVEL] = self.whole(id, Type::I32)?,
                (ImageOperands::GRAD, Op::SampleGrad) => {
                    operands[DDX] = self.whole_coordinate(id, Type::F32, image.dimensions())?;
                    operands[DDY] = self.whole_coordinate(ids.next().unwrap_or(0), Type::F32, image.dimensions())?;
                }
                (ImageOperands::CONST_OFFSET | ImageOperands::OFFSET, _) if !is_cube => {
                    operands[OFFSET] = self.whole_coordinate(id, Type::I32, image.dimensions())?;
                }
                (ImageOperands::CONST_OFFSETS, Op::Gather) if image.dimensions() == 2 => {
                    let list = self.value(id)?;
                    let info = self.info(list.sort());
                    let suits = list.kind == Kind::Aggregate
                        && info.count == 4
                        && info.element.shape == Type::I32.with_lanes(2);
                    offsets = Some(suits.then_some(list.low()).ok_or(wrong_type(id))?);
                }
                (ImageOperands::MIN_LOD, Op::Sample | Op::SampleGrad) => {
                    operands[MIN_LOD] = self.whole(id, Type::F32)?
                }
                _ => return Err(wrong_operands()),
            }
        }
        let is_flat = image.dimensions() == 2 || is_cube;
        if (op == Op::Gather && !is_flat)
            || (op == Op::Fetch && (is_cube || (is_multisampled && !operands[LEVEL].is_some())))
        {
            return Err(wrong_operands());
        }
        Ok((op, offsets))
    }

    /// A gather with an offset for each texel. A gather's last lane is the texel at its offset.
    fn gather_apart(&mut self, ty: Type, mut operands: Operands, offsets: u32) -> Value {
        let lanes = self.each_lane(4, |reader, lane| {
            let start = offsets as usize + 2 * lane;
            operands[OFFSET] = reader.flow.builder.vector(&[reader.pool[start], reader.pool[start + 1]]);
            let texels = reader.emit_texture(Op::Gather, ty, &operands);
            reader.builder().split(texels)[3]
        });
        self.join(lanes, 4)
    }

    pub(super) fn read_image_query(&mut self, instruction: Instruction) -> Result<()> {
        let image = self.image(instruction.word(3))?;
        let mut operands = Operands::default();
        operands[IMAGE] = image.image;
        let (op, ty) = match instruction.opcode() {
            op::ImageQueryLevels => (Op::ImageLevels, Type::I32),
            op::ImageQuerySamples => (Op::ImageSamples, Type::I32),
            op::ImageQueryLod if !image.sampler.is_some() => return Err(wrong_type(instruction.word(3))),
            op::ImageQueryLod => {
                self.require(Stage::Fragment)?;
                operands[SAMPLER] = image.sampler;
                operands[COORDINATE] = self.whole_coordinate(instruction.word(4), Type::F32, image.dimensions())?;
                (Op::QueryLod, Type::F32.with_lanes(2))
            }
            opcode => {
                if opcode == op::ImageQuerySizeLod {
                    operands[LEVEL] = self.whole(instruction.word(4), Type::I32)?;
                }
                let sides = if image.description.dim() == Dim::Cube { 2 } else { image.dimensions() };
                (Op::ImageSize, Type::I32.with_lanes(sides + image.layers()))
            }
        };
        let answer = self.emit_texture(op, ty, &operands);
        self.define_whole(instruction, ty, answer)
    }

    /// Reads, writes or points to a texel of a storage image or an input attachment.
    pub(super) fn read_texel_access(&mut self, instruction: Instruction) -> Result<()> {
        let opcode = instruction.opcode();
        let first = if opcode == op::ImageWrite { 1 } else { 3 };
        let image = Some(self.image(instruction.word(first))?)
            .filter(Image::is_storage)
            .ok_or(wrong_type(instruction.word(first)))?;
        // A cube's face and layer share the third coordinate.
        let count = (image.dimensions() + image.layers()).min(3);
        let coordinate = self.whole_coordinate(instruction.word(first + 1), Type::I32, count)?;
        let mask_word = if opcode == op::ImageWrite { 4 } else { 5 };
        let mask = ImageOperands::from_bits_retain(instruction.word(mask_word)) - HINTS;
        let sample = match image.is(VariableFlags::MULTISAMPLED) {
            true if opcode == op::ImageTexelPointer => self.whole(instruction.word(5), Type::I32)?,
            true if mask == ImageOperands::SAMPLE => self.whole(instruction.word(mask_word + 1), Type::I32)?,
            false if opcode == op::ImageTexelPointer || mask.is_empty() => Value::NONE,
            _ => return Err(wrong_operands()),
        };
        let ty = image.description.ty();
        match opcode {
            op::ImageWrite => {
                let (shape, lanes) = self.vector(instruction.word(3))?;
                if shape.scalar() != ty.scalar() {
                    return Err(wrong_type(instruction.word(3)));
                }
                let padded = self.each_lane(4, |reader, lane| {
                    if lane < shape.lanes() { lanes[lane] } else { reader.builder().constant(ty.scalar(), 0) }
                });
                let texel = self.join(padded, 4);
                self.builder().append(Record::new(
                    Op::ImageStore,
                    Type::VOID,
                    [image.image, coordinate, texel, sample],
                ));
                Ok(())
            }
            op::ImageRead => {
                let sort = self.sort(instruction.word(1))?;
                if sort.shape.scalar() != ty.scalar() {
                    return Err(wrong_result());
                }
                let texel = self.builder().append(Record::new(Op::ImageLoad, ty, [image.image, coordinate, sample]));
                let lanes = self.builder().split(texel);
                self.define(instruction.word(2), Entry::vector(sort, lanes))
            }
            _ => {
                let sort = Sort { index: 0, shape: ty.scalar() };
                self.define(
                    instruction.word(2),
                    Entry::with_lanes(Kind::Texel, sort, [image.image, coordinate, sample, Value::NONE]),
                )
            }
        }
    }
}

/// Operands that take no word, and that change nothing for a texel of 32 bits.
const HINTS: ImageOperands =
    ImageOperands::SIGN_EXTEND.union(ImageOperands::ZERO_EXTEND).union(ImageOperands::NONTEMPORAL);
