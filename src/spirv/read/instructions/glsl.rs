//! GLSL.std.450.

use spirv::GlslStd450Op as Glsl;

use super::arithmetic::{self, define_matrix, matrix, result_pair};
use crate::error::{Enumerant, Error, Result};
use crate::ir::{Op, Space, Stage, Type, Value};
use crate::lower::functions::bits::{self, Packing};
use crate::lower::functions::matrices::Matrix;
use crate::lower::functions::{Function, Twofold, geometry};
use crate::lower::{Rvalue, splat};
use crate::spirv::read::ids::Entry;
use crate::spirv::read::values::{Values, WRONG_RESULT, wrong_type};
use crate::spirv::read::words::{Instruction, unsupported};

/// The operands of an `OpExtInst` are the set, the function's number, and from here on its own.
const FIRST: usize = 2;

/// How a function is read.
enum Way {
    Unary(Op),
    Binary(Op),
    Formula(Function),
    Pack(Packing),
    Unpack(Packing),
}

/// An `OpExtInst` of any set.
#[inline(never)]
pub(in crate::spirv::read) fn read_extended(values: &mut Values, instruction: Instruction) -> Result<()> {
    instruction.require_words(5)?;
    match values.ids.get(instruction.operand(0))? {
        Entry::GlslInstructions => read(values, instruction),
        Entry::NonSemanticInstructions => Ok(()),
        Entry::TrinaryInstructions if crate::subset::READS_EVERYTHING => {
            super::shorthands::of_three(values, instruction)
        }
        Entry::TrinaryInstructions | Entry::OtherInstructions => {
            Err(Error::unsupported("an OpExtInst of a set other than GLSL.std.450"))
        }
        _ => Err(Error::invalid("an OpExtInst names no instruction set")),
    }
}

#[cfg_attr(not(small), inline(always))]
fn read(values: &mut Values, instruction: Instruction) -> Result<()> {
    use Glsl::*;
    use Way::*;
    let unknown = unsupported(Enumerant::GlslStd450, instruction.operand(1));
    let op = Glsl::from_u32(instruction.operand(1)).ok_or(unknown)?;
    let way = match op {
        Round | RoundEven => Unary(Op::RoundEven),
        Trunc => Unary(Op::Trunc),
        FAbs => Unary(Op::FAbs),
        Floor => Unary(Op::Floor),
        Ceil => Unary(Op::Ceil),
        Fract => Unary(Op::Fract),
        Sqrt => Unary(Op::Sqrt),
        InverseSqrt => Unary(Op::Rsqrt),
        FindILsb => Unary(Op::FindLsb),
        FindUMsb => Unary(Op::FindMsb),
        FMin => Binary(Op::FMin),
        FMax => Binary(Op::FMax),
        UMin => Binary(Op::UMin),
        UMax => Binary(Op::UMax),
        SMin => Binary(Op::SMin),
        SMax => Binary(Op::SMax),
        Radians => Formula(Function::Radians),
        Degrees => Formula(Function::Degrees),
        Sin => Formula(Function::Sin),
        Cos => Formula(Function::Cos),
        Tan => Formula(Function::Tan),
        Asin => Formula(Function::Asin),
        Acos => Formula(Function::Acos),
        Atan => Formula(Function::Atan),
        Sinh => Formula(Function::Sinh),
        Cosh => Formula(Function::Cosh),
        Tanh => Formula(Function::Tanh),
        Asinh => Formula(Function::Asinh),
        Acosh => Formula(Function::Acosh),
        Atanh => Formula(Function::Atanh),
        Atan2 => Formula(Function::Atan2),
        Pow => Formula(Function::Pow),
        Exp => Formula(Function::Exp),
        Log => Formula(Function::Log),
        Exp2 => Formula(Function::Exp2),
        Log2 => Formula(Function::Log2),
        FSign => Formula(Function::Sign),
        SAbs => Formula(Function::IntAbs),
        SSign => Formula(Function::IntSign),
        FindSMsb => Formula(Function::FindSignedMsb),
        Step => Formula(Function::Step),
        NMin => Formula(Function::NanMin),
        NMax => Formula(Function::NanMax),
        Ldexp => Formula(Function::Ldexp),
        FClamp => Formula(Function::Clamp),
        NClamp => Formula(Function::NanClamp),
        UClamp => Formula(Function::UnsignedClamp),
        SClamp => Formula(Function::SignedClamp),
        FMix => Formula(Function::Mix),
        SmoothStep => Formula(Function::SmoothStep),
        Fma => Formula(Function::Fma),
        PackSnorm4x8 => Pack(Packing::Snorm4x8),
        PackUnorm4x8 => Pack(Packing::Unorm4x8),
        PackSnorm2x16 => Pack(Packing::Snorm2x16),
        PackUnorm2x16 => Pack(Packing::Unorm2x16),
        PackHalf2x16 => Pack(Packing::Half2x16),
        UnpackSnorm4x8 => Unpack(Packing::Snorm4x8),
        UnpackUnorm4x8 => Unpack(Packing::Unorm4x8),
        UnpackSnorm2x16 => Unpack(Packing::Snorm2x16),
        UnpackUnorm2x16 => Unpack(Packing::Unorm2x16),
        UnpackHalf2x16 => Unpack(Packing::Half2x16),
        PackDouble2x32 => return repack_double(values, instruction, Type::I32.with_lanes(2), Type::F64),
        UnpackDouble2x32 => return repack_double(values, instruction, Type::F64, Type::I32.with_lanes(2)),
        Determinant => return determinant(values, instruction),
        MatrixInverse => return inverse(values, instruction),
        Modf | ModfStruct | Frexp | FrexpStruct => return twofold(values, instruction, op),
        Length | Distance => return length(values, instruction, op),
        Cross | Normalize | FaceForward | Reflect | Refract => return direction(values, instruction, op),
        InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset => {
            return interpolate(values, instruction, op);
        }
        IMix => return Err(unknown),
    };
    match way {
        Unary(op) => arithmetic::unary(values, instruction, op, FIRST),
        Binary(op) => arithmetic::binary(values, instruction, op, FIRST),
        Formula(function) => arithmetic::function(values, instruction, function, FIRST),
        Pack(packing) => pack(values, instruction, packing),
        Unpack(packing) => unpack(values, instruction, packing),
    }
}

fn pack(values: &mut Values, instruction: Instruction, packing: Packing) -> Result<()> {
    let floats = values.components(instruction.operand(FIRST), packing.shape())?;
    let word = packing.pack(values.builder(), floats);
    values.define_whole(instruction, Type::I32, word)
}

fn unpack(values: &mut Values, instruction: Instruction, packing: Packing) -> Result<()> {
    let word = values.whole(instruction.operand(FIRST), Type::I32)?;
    let ty = values.result(instruction, |shape| shape == packing.shape())?;
    let floats = packing.unpack(values.builder(), word);
    values.define_vector(instruction, ty, floats)
}

fn repack_double(values: &mut Values, instruction: Instruction, from: Type, to: Type) -> Result<()> {
    let a = values.components(instruction.operand(FIRST), from)?;
    let ty = values.result(instruction, |shape| shape == to)?;
    let result = bits::bitcast(values.builder(), from, to, a);
    values.define_vector(instruction, ty, result)
}

fn square_matrix(values: &mut Values, id: u32) -> Result<Matrix> {
    Some(matrix(values, id)?).filter(Matrix::is_square).ok_or(wrong_type(id))
}

fn determinant(values: &mut Values, instruction: Instruction) -> Result<()> {
    let result = square_matrix(values, instruction.operand(FIRST))?.determinant(values.builder());
    let shape = values.builder().ty(result);
    values.define_whole(instruction, shape, result)
}

fn inverse(values: &mut Values, instruction: Instruction) -> Result<()> {
    let result = square_matrix(values, instruction.operand(FIRST))?.inverse(values.builder());
    define_matrix(values, instruction, &result)
}

/// `Modf` and `Frexp`, whose second result goes through a pointer or into a struct.
fn twofold(values: &mut Values, instruction: Instruction, op: Glsl) -> Result<()> {
    let (shape, x) = values.vector(instruction.operand(FIRST))?;
    let (ty, pointer, [first, second]) = if matches!(op, Glsl::Modf | Glsl::Frexp) {
        let (ty, pointer) =
            (values.ids.ty(instruction.result_type())?, values.pointer(instruction.operand(FIRST + 1))?);
        (ty, Some(pointer), [ty.shape, pointer.ty.shape])
    } else {
        result_pair(values, instruction).map(|(ty, shapes)| (ty, None, shapes))?
    };
    let (function, suits) = match op {
        Glsl::Modf | Glsl::ModfStruct => (Twofold::Modf, second == shape),
        _ => (Twofold::Frexp(second.scalar()), second.is_int() && second.lanes() == shape.lanes()),
    };
    if !shape.is_float() || first != shape || !suits {
        return Err(WRONG_RESULT);
    }
    let parts = values.lower.apply_twofold(function, shape, [x; 2]);
    let result = match pointer {
        Some(pointer) => {
            values.store(&pointer, Rvalue::vector(pointer.ty, parts[1])).map(|()| Rvalue::vector(ty, parts[0]))
        }
        None => values.lower.aggregate_of(ty, &parts, shape.lanes()),
    }?;
    values.define_value(instruction, result)
}

fn length(values: &mut Values, instruction: Instruction, op: Glsl) -> Result<()> {
    let (shape, x) = values.vector(instruction.operand(FIRST))?;
    let ty = values.result(instruction, |result| result.is_float() && result == shape.scalar())?;
    let result = if op == Glsl::Distance {
        let y = values.components(instruction.operand(FIRST + 1), shape)?;
        geometry::distance(values.builder(), shape, x, y)
    } else {
        geometry::length(values.builder(), shape, x)
    };
    values.define_vector(instruction, ty, splat(result))
}

/// The functions of vectors that give a vector.
fn direction(values: &mut Values, instruction: Instruction, op: Glsl) -> Result<()> {
    let ty = values.result(instruction, |shape| shape.is_float() && (op != Glsl::Cross || shape.lanes() == 3))?;
    let (shape, third) = (ty.shape, instruction.operand(FIRST + 2));
    let x = values.components(instruction.operand(FIRST), shape)?;
    let y = if op == Glsl::Normalize { x } else { values.components(instruction.operand(FIRST + 1), shape)? };
    let result = match op {
        Glsl::Normalize => geometry::normalize(values.builder(), shape, x),
        Glsl::Cross => geometry::cross(values.builder(), shape, x, y),
        Glsl::Reflect => geometry::reflect(values.builder(), shape, x, y),
        Glsl::FaceForward => {
            let z = values.components(third, shape)?;
            geometry::face_forward(values.builder(), shape, [x, y, z])
        }
        _ => match values.vector(third)? {
            (scalar, [ratio, ..]) if scalar.is_float() => geometry::refract(values.builder(), shape, x, y, ratio),
            _ => return Err(wrong_type(third)),
        },
    };
    values.define_vector(instruction, ty, result)
}

fn interpolate(values: &mut Values, instruction: Instruction, op: Glsl) -> Result<()> {
    values.require(Stage::Fragment)?;
    let input = values.pointer(instruction.operand(FIRST))?;
    let ty = values.result(instruction, |shape| shape.is_float() && shape == input.ty.shape)?;
    if input.space != Space::Input {
        return Err(wrong_type(instruction.operand(FIRST)));
    }
    let place = match op {
        Glsl::InterpolateAtSample => values.whole(instruction.operand(FIRST + 1), Type::I32)?,
        Glsl::InterpolateAtOffset => match values.vector(instruction.operand(FIRST + 1))? {
            (shape, [x, y, ..]) if shape == Type::F32.with_lanes(2) => values.builder().vector(&[x, y]),
            (shape, [x, y, ..]) if shape == Type::F16.with_lanes(2) => {
                let offset = [x, y].map(|half| values.builder().convert(Op::FConvert, Type::F32, half));
                values.builder().vector(&offset)
            }
            _ => return Err(wrong_type(instruction.operand(FIRST + 1))),
        },
        _ => Value::NONE,
    };
    let result = values.lower.interpolate(&input, place)?;
    values.define_vector(instruction, ty, result)
}
