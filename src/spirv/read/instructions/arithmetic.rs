//! Arithmetic on scalars, vectors and matrices. Where a function takes `first`, the operands start at that one.

use crate::bounded::Bounded;
use crate::error::Result;
use crate::ir::{Op, Shape, Stage, Type};
use crate::lower::functions::bits::{self, FieldOp};
use crate::lower::functions::matrices::{Matrix, Product};
use crate::lower::functions::{Derivative, Fineness, Function, Twofold, geometry};
use crate::lower::{TypeId, each_component, splat};
use crate::spirv::read::op;
use crate::spirv::read::values::{Values, WRONG_RESULT, wrong_type};
use crate::spirv::read::words::Instruction;

/// Whether `op` can have a result, or for a comparison operands, of type `ty`.
#[cfg_attr(not(small), inline(always))]
fn suits(op: Op, ty: Type) -> bool {
    match op.shape() {
        Shape::FloatUnary | Shape::FloatBinary | Shape::FloatCompare => ty.is_float(),
        Shape::IntToFloat | Shape::FloatToFloat => ty.is_float(),
        Shape::BitsUnary | Shape::BitsBinary => !ty.is_float(),
        Shape::Int32Unary => ty.scalar() == Type::I32,
        _ => ty.is_int(),
    }
}

pub(super) fn unary(values: &mut Values, instruction: Instruction, op: Op, first: usize) -> Result<()> {
    let ty = values.result(instruction, |shape| suits(op, shape))?;
    let a = values.components(instruction.operand(first), ty.shape)?;
    let result = values.lower.unary(op, ty.shape, a);
    values.define_vector(instruction, ty, result)
}

#[inline(never)]
pub(in crate::spirv::read) fn binary(
    values: &mut Values,
    instruction: Instruction,
    op: Op,
    first: usize,
) -> Result<()> {
    let ty = values.result(instruction, |shape| suits(op, shape))?;
    let a = values.components(instruction.operand(first), ty.shape)?;
    let b = values.components(instruction.operand(first + 1), ty.shape)?;
    let result = values.lower.binary(op, ty.shape, a, b);
    values.define_vector(instruction, ty, result)
}

/// `binary`, for a float sum or product, which are the commonest.
#[inline(never)]
pub(in crate::spirv::read) fn float_binary(values: &mut Values, instruction: Instruction, op: Op) -> Result<()> {
    instruction.require_words(5)?;
    let ty = values.result(instruction, Type::is_float)?;
    let a = values.components(instruction.operand(0), ty.shape)?;
    let b = values.components(instruction.operand(1), ty.shape)?;
    let result = values.builder().binary_lanes(op, ty.shape, a, b);
    values.define_vector(instruction, ty, result)
}

pub(super) fn shift(values: &mut Values, instruction: Instruction, op: Op) -> Result<()> {
    let ty = values.result(instruction, Type::is_int)?;
    let a = values.components(instruction.operand(0), ty.shape)?;
    let counts = values.integers(instruction.operand(1), ty.shape.lanes(), false)?;
    let result = values.lower.binary(op, ty.shape, a, counts);
    values.define_vector(instruction, ty, result)
}

pub(super) fn conversion(values: &mut Values, instruction: Instruction, op: Op) -> Result<()> {
    let ty = values.result(instruction, |shape| suits(op, shape))?;
    let (from, a) = values.vector(instruction.operand(0))?;
    let takes_floats = matches!(op.shape(), Shape::FloatToInt | Shape::FloatToFloat);
    if from.lanes() != ty.shape.lanes() || !(if takes_floats { from.is_float() } else { from.is_int() }) {
        return Err(wrong_type(instruction.operand(0)));
    }
    let result = values.lower.convert(op, from, ty.shape, a);
    values.define_vector(instruction, ty, result)
}

/// A function whose result has the type of its first operand.
pub(super) fn function(values: &mut Values, instruction: Instruction, function: Function, first: usize) -> Result<()> {
    let ty = values.result(instruction, |shape| function.takes(shape))?;
    let mut operands = [Default::default(); 3];
    for (index, operand) in operands.iter_mut().enumerate().take(function.operand_count()) {
        let id = instruction.operand(first + index);
        *operand = match (function, index) {
            (Function::Ldexp, 1) => values.integers(id, ty.shape.lanes(), true)?,
            _ => values.components(id, ty.shape)?,
        };
    }
    let result = values.lower.apply(function, ty.shape, operands);
    values.define_vector(instruction, ty, result)
}

pub(super) fn float_test(values: &mut Values, instruction: Instruction, function: Function) -> Result<()> {
    let (shape, a) = values.vector(instruction.operand(0))?;
    let ty = values.result(instruction, |result| result == Type::BOOL.with_lanes(shape.lanes()) && shape.is_float())?;
    let result = values.lower.apply(function, shape, [a; 3]);
    values.define_vector(instruction, ty, result)
}

pub(super) fn comparison(values: &mut Values, instruction: Instruction) -> Result<()> {
    const SWAP: bool = true;
    const KEEP: bool = false;
    let opcode = instruction.opcode();
    // An unordered comparison is the opposite of an ordered one.
    let (op, is_swapped, is_negated) = match opcode {
        op::IEqual => (Op::IEq, KEEP, false),
        op::INotEqual => (Op::INe, KEEP, false),
        op::ULessThan | op::UGreaterThan => (Op::ULt, opcode == op::UGreaterThan, false),
        op::SLessThan | op::SGreaterThan => (Op::SLt, opcode == op::SGreaterThan, false),
        op::ULessThanEqual | op::UGreaterThanEqual => (Op::ULe, opcode == op::UGreaterThanEqual, false),
        op::SLessThanEqual | op::SGreaterThanEqual => (Op::SLe, opcode == op::SGreaterThanEqual, false),
        op::FOrdLessThan | op::FOrdGreaterThan => (Op::FLt, opcode == op::FOrdGreaterThan, false),
        op::FOrdLessThanEqual | op::FOrdGreaterThanEqual => (Op::FLe, opcode == op::FOrdGreaterThanEqual, false),
        op::FUnordLessThan => (Op::FLe, SWAP, true),
        op::FUnordGreaterThan => (Op::FLe, KEEP, true),
        op::FUnordLessThanEqual => (Op::FLt, SWAP, true),
        op::FUnordGreaterThanEqual => (Op::FLt, KEEP, true),
        op::FOrdEqual => (Op::FEq, KEEP, false),
        _ => (Op::FNe, KEEP, opcode == op::FUnordEqual),
    };
    let (shape, a) = values.vector(instruction.operand(0))?;
    let b = values.components(instruction.operand(1), shape)?;
    let ty = values.result(instruction, |result| result == Type::BOOL.with_lanes(shape.lanes()) && suits(op, shape))?;
    let ((a, b), builder) = (if is_swapped { (b, a) } else { (a, b) }, values.builder());
    let is_less_or_greater = matches!(opcode, op::FOrdNotEqual | op::FUnordEqual);
    let result = each_component(shape.lanes(), |at| {
        let holds = if is_less_or_greater {
            let (less, greater) = (builder.binary(Op::FLt, a[at], b[at]), builder.binary(Op::FLt, b[at], a[at]));
            builder.binary(Op::Or, less, greater)
        } else {
            builder.binary(op, a[at], b[at])
        };
        if is_negated { builder.unary(Op::Not, holds) } else { holds }
    });
    values.define_vector(instruction, ty, result)
}

pub(super) fn reduction(values: &mut Values, instruction: Instruction, op: Op) -> Result<()> {
    let (shape, a) = values.vector(instruction.operand(0))?;
    if shape.scalar() != Type::BOOL {
        return Err(wrong_type(instruction.operand(0)));
    }
    let result = values.lower.reduce(op, shape, a);
    values.define_whole(instruction, Type::BOOL, result)
}

pub(super) fn derivative(values: &mut Values, instruction: Instruction) -> Result<()> {
    values.require(Stage::Fragment)?;
    let ty = values.result(instruction, Type::is_float)?;
    let a = values.components(instruction.operand(0), ty.shape)?;
    // The opcodes come in threes.
    let number = (instruction.opcode() - op::DPdx) as usize;
    let kind = [Derivative::X, Derivative::Y, Derivative::Width][number % 3];
    let fineness = [Fineness::Any, Fineness::Fine, Fineness::Coarse][Bounded(number / 3)];
    let result = values.lower.derivative(kind, fineness, ty.shape, a);
    values.define_vector(instruction, ty, result)
}

pub(super) fn bitcast(values: &mut Values, instruction: Instruction) -> Result<()> {
    let (from, a) = values.vector(instruction.operand(0))?;
    let ty = values.result(instruction, |shape| shape.bytes() == from.bytes() && shape.bytes() != 0)?;
    let result = bits::bitcast(values.builder(), from, ty.shape, a);
    values.define_vector(instruction, ty, result)
}

pub(super) fn bit_field(values: &mut Values, instruction: Instruction) -> Result<()> {
    let (opcode, ty) = (instruction.opcode(), values.result(instruction, Type::is_int)?);
    let base = values.components(instruction.operand(0), ty.shape)?;
    let last = usize::from(opcode == op::BitFieldInsert);
    let inserted = values.components(instruction.operand(last), ty.shape)?;
    let [offset, ..] = values.integers(instruction.operand(last + 1), 1, false)?;
    let [count, ..] = values.integers(instruction.operand(last + 2), 1, false)?;
    let result = each_component(ty.shape.lanes(), |at| {
        let op = match opcode {
            op::BitFieldInsert => FieldOp::Insert(inserted[at]),
            op::BitFieldSExtract => FieldOp::ExtractSigned,
            _ => FieldOp::ExtractUnsigned,
        };
        bits::bit_field(values.builder(), op, base[at], offset, count)
    });
    values.define_vector(instruction, ty, result)
}

/// The type of an instruction's result, which is a struct of two, and the shapes of those.
pub(super) fn result_pair(values: &mut Values, instruction: Instruction) -> Result<(TypeId, [Type; 2])> {
    let (ty, types) = (values.ids.ty(instruction.result_type())?, &values.lower.types);
    match [0, 1].map(|index| types.member(&types[ty], index).ok()) {
        [Some(first), Some(second)] if types[ty].count == 2 => Ok((ty, [first.ty.shape, second.ty.shape])),
        _ => Err(WRONG_RESULT),
    }
}

/// Sums with a carry and products with a high half.
pub(super) fn extended(values: &mut Values, instruction: Instruction, function: Twofold) -> Result<()> {
    let (ty, [shape, second]) = result_pair(values, instruction)?;
    if !shape.is_int() || second != shape {
        return Err(WRONG_RESULT);
    }
    let operands =
        [values.components(instruction.operand(0), shape)?, values.components(instruction.operand(1), shape)?];
    let parts = values.lower.apply_twofold(function, shape, operands);
    let result = values.lower.aggregate_of(ty, &parts, shape.lanes())?;
    values.define_value(instruction, result)
}

pub(super) fn dot(values: &mut Values, instruction: Instruction) -> Result<()> {
    instruction.require_words(5)?;
    let (shape, a) = values.vector(instruction.operand(0))?;
    let ty = values.result(instruction, |result| result.is_float() && result == shape.scalar())?;
    let b = values.components(instruction.operand(1), shape)?;
    let result = geometry::dot(values.builder(), shape, a, b);
    values.define_vector(instruction, ty, splat(result))
}

#[inline(never)]
pub(in crate::spirv::read) fn scaled_vector(values: &mut Values, instruction: Instruction) -> Result<()> {
    instruction.require_words(5)?;
    let ty = values.result(instruction, Type::is_float)?;
    let a = values.components(instruction.operand(0), ty.shape)?;
    let [factor, ..] = values.components(instruction.operand(1), ty.shape.scalar())?;
    let result = geometry::scale(values.builder(), ty.shape, a, factor);
    values.define_vector(instruction, ty, result)
}

pub(super) fn matrix(values: &mut Values, id: u32) -> Result<Matrix> {
    let value = values.value(id)?;
    values.lower.as_matrix(value).ok_or(wrong_type(id))
}

pub(super) fn define_matrix(values: &mut Values, instruction: Instruction, matrix: &Matrix) -> Result<()> {
    let ty = values.ids.ty(instruction.result_type())?;
    let value = values.lower.matrix_value(ty, matrix)?.ok_or(WRONG_RESULT)?;
    values.define_value(instruction, value)
}

pub(super) fn transpose(values: &mut Values, instruction: Instruction) -> Result<()> {
    let result = matrix(values, instruction.operand(0))?.transposed();
    define_matrix(values, instruction, &result)
}

/// The commonest product has a quick way.
pub(super) fn matrix_times_vector(values: &mut Values, instruction: Instruction) -> Result<()> {
    if let Some([_, ty, _, matrix, vector]) = instruction.exactly()
        && let (ty, matrix, vector) = (values.ids.ty(ty)?, values.value(matrix)?, values.value(vector)?)
        && let Some(result) = values.lower.transform(ty, matrix, vector)
    {
        return values.define_vector(instruction, ty, result);
    }
    product(values, instruction, Product::MatrixTimesMatrix)
}

pub(super) fn product(values: &mut Values, instruction: Instruction, product: Product) -> Result<()> {
    let (a, b) = (matrix(values, instruction.operand(0))?, matrix(values, instruction.operand(1))?);
    let result = a.multiply(values.builder(), product, &b).ok_or(wrong_type(instruction.operand(1)))?;
    define_matrix(values, instruction, &result)
}
