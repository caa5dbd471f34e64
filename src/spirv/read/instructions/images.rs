//! Textures and storage images.

use spirv::ImageOperands;

use crate::error::{Error, Result};
use crate::ir::texture::{COORDINATE, DDX, DDY, LEVEL, MIN_LOD, OFFSET, REFERENCE};
use crate::ir::{Dim, MemoryFlags, Op, Record, Resource, Space, Stage, Type, Value, VariableFlags};
use crate::lower::functions::images::{Image, LookUp, Texel, residency};
use crate::lower::{Components, Rvalue, splat};
use crate::spirv::enumerants::TO_SPARSE;
use crate::spirv::read::ids::Operand;
use crate::spirv::read::op;
use crate::spirv::read::values::{Index, Values, WRONG_RESULT, wrong_type};
use crate::spirv::read::words::Instruction;

const WRONG_OPERANDS: Error = Error::invalid("the image operands do not suit the instruction or the image");

/// Operands that take no word.
const SIGNS: ImageOperands = ImageOperands::SIGN_EXTEND.union(ImageOperands::ZERO_EXTEND);
const HINTS: ImageOperands = ImageOperands::NONTEMPORAL
    .union(ImageOperands::NON_PRIVATE_TEXEL)
    .union(ImageOperands::VOLATILE_TEXEL)
    .union(SIGNS);

/// A texel's sign is that of its image's type, so the writer has no way to say another.
#[cold]
fn check_sign(values: &mut Values, image: &Image, mask: ImageOperands) -> Result<()> {
    let ir = &*values.builder().ir;
    let is_signed = ir.variable(image.image).is(VariableFlags::SIGNED);
    let other = if is_signed { ImageOperands::ZERO_EXTEND } else { ImageOperands::SIGN_EXTEND };
    match mask.contains(other) && ir.enables().is_some() {
        true => Err(Error::unsupported("SignExtend or ZeroExtend against the sign of the image's type")),
        false => Ok(()),
    }
}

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

/// Sampling, fetching and gathering, which may be sparse.
pub(in crate::spirv::read) fn sample(values: &mut Values, instruction: Instruction) -> Result<()> {
    let (is_sparse, image) = (instruction.opcode() > op::ImageDrefGather, image(values, instruction.operand(0))?);
    let opcode = instruction.opcode() - if is_sparse { TO_SPARSE } else { 0 };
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
        let id = instruction.operand(2);
        look_up.operands[LEVEL] = match if has_reference { Index::Constant(0) } else { values.index(id)? } {
            Index::Constant(component) => values.builder().i32(component.min(3)),
            Index::Dynamic(component) => values.require_constant(id, component).map(|()| component)?,
        };
    }
    let (scalar, count) =
        (if is_fetch { Type::I32 } else { Type::F32 }, image.coordinates() + usize::from(is_projected));
    let point = coordinate(values, instruction.operand(1), scalar, count)?;
    look_up.set_coordinate(values.builder(), point, is_projected);

    let first = if has_reference || is_gather { 3 } else { 2 };
    let (op, offsets) = read_image_operands(values, instruction, (opcode, first), &image, &mut look_up)?;
    let shape = look_up.result_type(op);
    let (texel, gathers) = match offsets {
        Some(offsets) => look_up.gather_apart(values.builder(), &offsets),
        None => (look_up.emit(values.builder(), op), [Value::NONE; 4]),
    };
    if !is_sparse {
        return values.define_whole(instruction, shape, texel);
    }
    let reads = if offsets.is_some() { &gathers[..] } else { &[texel] };
    define_sparse(values, instruction, texel, reads)
}

/// The result of a sparse instruction: the residency code of the `reads`, and as much of the `texel` as is wanted.
#[cold]
fn define_sparse(values: &mut Values, instruction: Instruction, texel: Value, reads: &[Value]) -> Result<()> {
    let (ty, shape) = (values.ids.ty(instruction.result_type())?, values.builder().ty(texel));
    let ((code_type, _), (texel_type, before)) = (values.lower.types.part(ty, 0)?, values.lower.types.part(ty, 1)?);
    let suits = texel_type.shape.scalar() == shape.scalar() && texel_type.shape.lanes() <= shape.lanes();
    if ty.is_vector() || values.lower.types[ty].count != 2 || code_type.shape != Type::I32 || !suits {
        return Err(WRONG_RESULT);
    }
    let components = values.builder().split(texel);
    let (code, result) = (residency(values.builder(), reads), values.lower.blank_aggregate(ty)?);
    values.lower.set_part(result, 0, Rvalue::vector(code_type, splat(code)));
    values.lower.set_part(result, before, Rvalue::vector(texel_type, components));
    values.define_value(instruction, result)
}

pub(super) fn is_resident(values: &mut Values, instruction: Instruction) -> Result<()> {
    let code = values.whole(instruction.operand(0), Type::I32)?;
    let is_resident = values.builder().emit(Record::new(Op::IsResident, Type::BOOL, [code]));
    values.define_whole(instruction, Type::BOOL, is_resident)
}

/// Reads the mask, which is operand `first`, and what follows it. Gives the operation that they ask for, and a gather's
/// four offsets if it has them.
fn read_image_operands(
    values: &mut Values,
    instruction: Instruction,
    (opcode, first): (u32, usize),
    image: &Image,
    LookUp { operands, .. }: &mut LookUp,
) -> Result<(Op, Option<[Value; 8]>)> {
    let mut mask = ImageOperands::from_bits_retain(instruction.operand(first));
    if mask.intersects(HINTS) {
        check_sign(values, image, mask)?;
        mask -= HINTS;
    }
    let op = match opcode {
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
                let offset = coordinate(values, id, Type::I32, image.axes())?;
                for &component in offset.iter().take(image.axes()).filter(|_| operand == ImageOperands::CONST_OFFSET) {
                    values.require_constant(id, component)?;
                }
                operands[OFFSET] = values.builder().join(offset, image.axes());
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
    let (sample, flags) = match opcode {
        op::ImageTexelPointer if image.is_multisampled() => {
            (values.whole(instruction.operand(2), Type::I32)?, MemoryFlags::empty())
        }
        op::ImageTexelPointer => (Value::NONE, MemoryFlags::empty()),
        _ => read_texel_operands(values, instruction, mask_word, &image)?,
    };
    let (texel, scalar) = (Texel { image: image.image, coordinate, sample }, image.texel_type().scalar());
    match opcode {
        op::ImageWrite => {
            let (shape, data) = values.vector(instruction.word(3))?;
            if shape.scalar() != scalar {
                return Err(wrong_type(instruction.word(3)));
            }
            texel.store(values.builder(), shape, data, flags);
            Ok(())
        }
        op::ImageRead => {
            let ty = values.result(instruction, |shape| shape.scalar() == scalar)?;
            let loaded = texel.load(values.builder(), flags);
            let components = values.builder().split(loaded);
            values.define_vector(instruction, ty, components)
        }
        op::ImageSparseRead => {
            let loaded = texel.load(values.builder(), flags);
            define_sparse(values, instruction, loaded, &[loaded])
        }
        _ => values.define(instruction.result(), Operand::texel(scalar, texel)),
    }
}

/// The sample and the flags of a read or a write, from the mask at `word` and what follows it.
fn read_texel_operands(
    values: &mut Values,
    instruction: Instruction,
    word: usize,
    image: &Image,
) -> Result<(Value, MemoryFlags)> {
    const SCOPES: ImageOperands = ImageOperands::MAKE_TEXEL_AVAILABLE.union(ImageOperands::MAKE_TEXEL_VISIBLE);
    let (mask, has_sample) = (ImageOperands::from_bits_retain(instruction.word(word)), image.is_multisampled());
    if mask - HINTS - SCOPES != if has_sample { ImageOperands::SAMPLE } else { ImageOperands::empty() } {
        return Err(WRONG_OPERANDS);
    }
    check_sign(values, image, mask)?;
    let sample = if has_sample { values.whole(instruction.word(word + 1), Type::I32)? } else { Value::NONE };
    let mut flags = MemoryFlags::empty();
    if mask.contains(ImageOperands::NON_PRIVATE_TEXEL) {
        let scope = mask.intersects(SCOPES).then(|| instruction.word(word + 1 + usize::from(has_sample)));
        flags = super::synchronisation::coherence(values, scope)?;
        values.builder().ir.qualify(image.image, VariableFlags::COHERENT);
    }
    if mask.contains(ImageOperands::VOLATILE_TEXEL) {
        flags |= MemoryFlags::VOLATILE;
        values.builder().ir.qualify(image.image, VariableFlags::VOLATILE);
    }
    Ok((sample, flags))
}
