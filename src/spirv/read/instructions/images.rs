//! Textures and storage images.

use spirv::ImageOperands;

use crate::error::{Error, Result};
use crate::ir::texture::{COORDINATE, DDX, DDY, LEVEL, MIN_LOD, OFFSET, REFERENCE};
use crate::ir::{Dim, Op, Resource, Space, Stage, Type, Value};
use crate::lower::Components;
use crate::lower::functions::images::{Image, LookUp, Texel};
use crate::spirv::read::ids::Operand;
use crate::spirv::read::op;
use crate::spirv::read::values::{Values, wrong_type};
use crate::spirv::read::words::Instruction;

const WRONG_OPERANDS: Error = Error::invalid("the image operands do not suit the instruction or the image");

/// Operands that take no word, and that change nothing for a texel of 32 bits.
const HINTS: ImageOperands =
    ImageOperands::SIGN_EXTEND.union(ImageOperands::ZERO_EXTEND).union(ImageOperands::NONTEMPORAL);

fn image(values: &mut Values, id: u32) -> Result<Image> {
    let (image, sampler) = match values.operand(id)?.as_sampled_image() {
        Some(both) => both,
        None => (values.resource(id, Space::Opaque)?, Value::NONE),
    };
    Image::new(values.builder().ir, image, sampler).ok_or(wrong_type(id))
}

/// A vector with at least `count` components of type `scalar`.
fn coordinate(values: &mut Values, id: u32, scalar: Type, count: usize) -> Result<Components> {
    match values.vector(id)? {
        (shape, components) if shape.scalar() == scalar && shape.lanes() >= count => Ok(components),
        _ => Err(wrong_type(id)),
    }
}

fn whole_coordinate(values: &mut Values, id: u32, scalar: Type, count: usize) -> Result<Value> {
    let components = coordinate(values, id, scalar, count)?;
    Ok(values.builder().join(components, count))
}

pub(super) fn sampled_image(values: &mut Values, instruction: Instruction) -> Result<()> {
    let (image, sampler) =
        (image(values, instruction.operand(0))?, values.resource(instruction.operand(1), Space::Opaque)?);
    if image.is_storage() || values.builder().ir.variable(sampler).resource() != Resource::Sampler {
        return Err(wrong_type(instruction.operand(1)));
    }
    values.define(instruction.result(), Operand::sampled_image(image.image, sampler))
}

/// Sampling, fetching and gathering.
pub(in crate::spirv::read) fn sample(values: &mut Values, instruction: Instruction) -> Result<()> {
    let (opcode, image) = (instruction.opcode(), image(values, instruction.operand(0))?);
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
    let is_plain = !image.is_multisampled() && !matches!(image.dim(), Dim::Buffer | Dim::Subpass);
    if image.is_storage() || !(is_fetch || (image.sampler.is_some() && is_plain)) {
        return Err(wrong_type(instruction.operand(0)));
    }
    let mut look_up = LookUp::new(&image, !is_fetch);
    if has_reference {
        look_up.operands[REFERENCE] = values.whole(instruction.operand(2), Type::F32)?;
    }
    if is_gather {
        let component = if has_reference { 0 } else { values.literal(instruction.operand(2))? };
        look_up.operands[LEVEL] = values.builder().i32(component.min(3));
    }
    let (scalar, count) =
        (if is_fetch { Type::I32 } else { Type::F32 }, image.coordinates() + usize::from(is_projected));
    let point = coordinate(values, instruction.operand(1), scalar, count)?;
    look_up.set_coordinate(values.builder(), point, is_projected);

    let first = if has_reference || is_gather { 3 } else { 2 };
    let (op, offsets) = read_image_operands(values, instruction, first, &image, &mut look_up)?;
    let shape = look_up.result_type(op);
    let texel = match offsets {
        Some(offsets) => look_up.gather_apart(values.builder(), &offsets),
        None => look_up.emit(values.builder(), op),
    };
    values.define_whole(instruction, shape, texel)
}

/// Reads the mask, which is operand `first`, and what follows it. Gives the operation that they ask for, and a gather's
/// four offsets if it has them.
fn read_image_operands(
    values: &mut Values,
    instruction: Instruction,
    first: usize,
    image: &Image,
    LookUp { operands, .. }: &mut LookUp,
) -> Result<(Op, Option<[Value; 8]>)> {
    let mut mask = ImageOperands::from_bits_retain(instruction.operand(first)) - HINTS;
    let op = match instruction.opcode() {
        op::ImageFetch => Op::Fetch,
        op::ImageGather | op::ImageDrefGather => Op::Gather,
        _ if mask.contains(ImageOperands::LOD) => Op::SampleLod,
        _ if mask.contains(ImageOperands::GRAD) => Op::SampleGrad,
        _ => values.require(Stage::Fragment).map(|()| Op::Sample)?,
    };
    let (mut ids, mut offsets) = (instruction.operands_from(first + 1), None);
    let (is_multisampled, is_cube) = (image.is_multisampled(), image.dim() == Dim::Cube);
    while !mask.is_empty() {
        let operand = ImageOperands::from_bits_retain(1 << mask.bits().trailing_zeros());
        let id = ids.next().unwrap_or(0);
        mask -= operand;
        match (operand, op) {
            (ImageOperands::BIAS, Op::Sample) | (ImageOperands::LOD, Op::SampleLod) => {
                operands[LEVEL] = values.whole(id, Type::F32)?
            }
            (ImageOperands::LOD, Op::Fetch) if !is_multisampled => operands[LEVEL] = values.whole(id, Type::I32)?,
            (ImageOperands::SAMPLE, Op::Fetch) if is_multisampled => operands[LEVEL] = values.whole(id, Type::I32)?,
            (ImageOperands::GRAD, Op::SampleGrad) => {
                operands[DDX] = whole_coordinate(values, id, Type::F32, image.axes())?;
                operands[DDY] = whole_coordinate(values, ids.next().unwrap_or(0), Type::F32, image.axes())?;
            }
            (ImageOperands::CONST_OFFSET | ImageOperands::OFFSET, _) if !is_cube => {
                operands[OFFSET] = whole_coordinate(values, id, Type::I32, image.axes())?;
            }
            (ImageOperands::CONST_OFFSETS, Op::Gather) if image.axes() == 2 => {
                offsets = Some(four_offsets(values, id)?)
            }
            (ImageOperands::MIN_LOD, Op::Sample | Op::SampleGrad) => operands[MIN_LOD] = values.whole(id, Type::F32)?,
            _ => return Err(WRONG_OPERANDS),
        }
    }
    let is_flat = image.axes() == 2 || is_cube;
    if (op == Op::Gather && !is_flat)
        || (op == Op::Fetch && (is_cube || (is_multisampled && !operands[LEVEL].is_some())))
    {
        return Err(WRONG_OPERANDS);
    }
    Ok((op, offsets))
}

#[cold]
fn four_offsets(values: &mut Values, id: u32) -> Result<[Value; 8]> {
    let list = values.value(id)?;
    if list.ty.is_vector() || values.lower.types[list.ty].element.shape != Type::I32.with_lanes(2) {
        return Err(wrong_type(id));
    }
    values.lower.scalars(list).try_into().or(Err(wrong_type(id)))
}

pub(super) fn query(values: &mut Values, instruction: Instruction) -> Result<()> {
    let (opcode, image) = (instruction.opcode(), image(values, instruction.operand(0))?);
    let mut look_up = LookUp::new(&image, opcode == op::ImageQueryLod);
    let op = match opcode {
        op::ImageQueryLevels => Op::ImageLevels,
        op::ImageQuerySamples => Op::ImageSamples,
        op::ImageQueryLod if !image.sampler.is_some() => return Err(wrong_type(instruction.operand(0))),
        op::ImageQueryLod => {
            values.require(Stage::Fragment)?;
            look_up.operands[COORDINATE] = whole_coordinate(values, instruction.operand(1), Type::F32, image.axes())?;
            Op::QueryLod
        }
        op::ImageQuerySizeLod => {
            look_up.operands[LEVEL] = values.whole(instruction.operand(1), Type::I32)?;
            Op::ImageSize
        }
        _ => Op::ImageSize,
    };
    let answer = look_up.emit(values.builder(), op);
    values.define_whole(instruction, look_up.result_type(op), answer)
}

/// Reads, writes or points to a texel of a storage image or an input attachment.
pub(super) fn texel_access(values: &mut Values, instruction: Instruction) -> Result<()> {
    let opcode = instruction.opcode();
    // A write has no result, and has its data before the mask.
    let (first, mask_word) = if opcode == op::ImageWrite { (1, 4) } else { (3, 5) };
    let id = instruction.word(first);
    let image = Some(image(values, id)?).filter(Image::is_storage).ok_or(wrong_type(id))?;
    let coordinate = whole_coordinate(values, instruction.word(first + 1), Type::I32, image.storage_coordinates())?;
    let mask = ImageOperands::from_bits_retain(instruction.word(mask_word)) - HINTS;
    let sample = match image.is_multisampled() {
        true if opcode == op::ImageTexelPointer => values.whole(instruction.operand(2), Type::I32)?,
        true if mask == ImageOperands::SAMPLE => values.whole(instruction.word(mask_word + 1), Type::I32)?,
        false if opcode == op::ImageTexelPointer || mask.is_empty() => Value::NONE,
        _ => return Err(WRONG_OPERANDS),
    };
    let (texel, scalar) = (Texel { image: image.image, coordinate, sample }, image.texel_type().scalar());
    match opcode {
        op::ImageWrite => {
            let (shape, data) = values.vector(instruction.word(3))?;
            if shape.scalar() != scalar {
                return Err(wrong_type(instruction.word(3)));
            }
            texel.store(values.builder(), shape, data);
            Ok(())
        }
        op::ImageRead => {
            let ty = values.result(instruction, |shape| shape.scalar() == scalar)?;
            let loaded = texel.load(values.builder());
            values.define_vector(instruction, ty, loaded)
        }
        _ => values.define(instruction.result(), Operand::texel(scalar, texel)),
    }
}
