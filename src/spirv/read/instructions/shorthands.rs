//! Instructions from extensions that only abbreviate core ones, and so are spelled out.

use crate::error::{Error, Result};
use crate::ir::{Builder, Op, Type, Value};
use crate::lower::functions::resize;
use crate::lower::{Components, splat};
use crate::spirv::read::op;
use crate::spirv::read::values::{Values, WRONG_RESULT, wrong_type};
use crate::spirv::read::words::Instruction;

/// `OpExpectKHR`, whose hint is dropped.
pub(super) fn expect(values: &mut Values, instruction: Instruction) -> Result<()> {
    let ty = values.ids.ty(instruction.result_type())?;
    let value = values.value_of(instruction.operand(0), ty)?;
    values.define_value(instruction, value)
}

/// A composite, constant or not, whose parts are all the one operand.
#[cold]
pub(in crate::spirv::read) fn replicate(values: &mut Values, instruction: Instruction) -> Result<()> {
    let (ty, id) = (values.ids.ty(instruction.result_type())?, instruction.operand(0));
    if ty.is_vector() {
        let scalar = values.whole(id, ty.shape.scalar())?;
        return values.define_vector(instruction, ty, splat(scalar));
    }
    let (aggregate, count) = (values.lower.blank_aggregate(ty)?, values.lower.types[ty].count);
    values.lower.budget.spend(count)?;
    super::composites::fill(values, aggregate, core::iter::repeat_n(id, count as usize))?;
    values.define_value(instruction, aggregate)
}

/// The dot products of integers, from `OpSDot` to `OpSUDotAccSat`.
pub(super) fn integer_dot(values: &mut Values, instruction: Instruction) -> Result<()> {
    let opcode = instruction.opcode();
    let is_signed = !matches!(opcode, op::UDot | op::UDotAccSat);
    let is_second_signed = matches!(opcode, op::SDot | op::SDotAccSat);
    let ty = values.result(instruction, |shape| shape.is_int() && shape.lanes() == 1)?;
    let (shape, first) = values.vector(instruction.operand(0))?;
    let second = values.components(instruction.operand(1), shape)?;
    let is_packed = shape == Type::I32;
    if !shape.scalar().is_int() || (shape.lanes() == 1 && !is_packed) {
        return Err(wrong_type(instruction.operand(0)));
    }
    let builder = values.builder();
    let mut factors =
        |vector: Components, is_signed| if is_packed { bytes(builder, vector[0], is_signed) } else { vector };
    let (first, second) = (factors(first, is_signed), factors(second, is_second_signed));
    let mut sum = builder.constant(ty.shape, 0);
    for (a, b) in first.into_iter().zip(second).take(if is_packed { first.len() } else { shape.lanes() }) {
        let (a, b) = (resize(builder, a, ty.shape, is_signed), resize(builder, b, ty.shape, is_second_signed));
        let product = builder.binary(Op::IMul, a, b);
        sum = builder.binary(Op::IAdd, sum, product);
    }
    if opcode >= op::SDotAccSat {
        let accumulator = values.whole(instruction.operand(2), ty.shape)?;
        sum = saturating_sum(values.builder(), sum, accumulator, is_signed);
    }
    values.define_vector(instruction, ty, splat(sum))
}

/// Those of a word, from the lowest, each as an i32.
fn bytes(builder: &mut Builder, word: Value, is_signed: bool) -> Components {
    [24, 16, 8, 0].map(|bits_above| {
        let (up, down) = (builder.i32(bits_above), builder.i32(24));
        let top = builder.binary(Op::Shl, word, up);
        builder.binary(if is_signed { Op::SShr } else { Op::UShr }, top, down)
    })
}

fn saturating_sum(builder: &mut Builder, a: Value, b: Value, is_signed: bool) -> Value {
    let (ty, sum) = (builder.ty(a), builder.binary(Op::IAdd, a, b));
    if !is_signed {
        let (has_wrapped, most) = (builder.binary(Op::ULt, sum, a), builder.constant(ty, ty.mask()));
        return builder.select(has_wrapped, most, sum);
    }
    let [zero, most, least] = [0, ty.mask() >> 1, ty.mask() ^ ty.mask() >> 1].map(|bits| builder.constant(ty, bits));
    let (should_fall, has_fallen) = (builder.binary(Op::SLt, b, zero), builder.binary(Op::SLt, sum, a));
    let (has_wrapped, limit) =
        (builder.binary(Op::Xor, should_fall, has_fallen), builder.select(should_fall, least, most));
    builder.select(has_wrapped, limit, sum)
}

/// An `OpExtInst` of `SPV_AMD_shader_trinary_minmax`. From 1 on, it has the least, the greatest and the middle of three,
/// each for floats, unsigned and signed integers.
#[cold]
pub(super) fn of_three(values: &mut Values, instruction: Instruction) -> Result<()> {
    let number = instruction.operand(1).wrapping_sub(1);
    let [min, max] = match number % 3 {
        _ if number >= 9 => return Err(Error::invalid("SPV_AMD_shader_trinary_minmax has no such instruction")),
        0 => [Op::FMin, Op::FMax],
        1 => [Op::UMin, Op::UMax],
        _ => [Op::SMin, Op::SMax],
    };
    let ty = values.ids.ty(instruction.result_type())?;
    if !ty.is_vector() || !if min == Op::FMin { ty.shape.scalar().is_float() } else { ty.shape.scalar().is_int() } {
        return Err(WRONG_RESULT);
    }
    let mut operand = |index| values.components(instruction.operand(index), ty.shape);
    let (mut result, second, third) = (operand(2)?, operand(3)?, operand(4)?);
    let builder = values.builder();
    for ((a, b), c) in result.iter_mut().zip(second).zip(third).take(ty.shape.lanes()) {
        let (low, high) = (builder.binary(min, *a, b), builder.binary(max, *a, b));
        *a = match number / 3 {
            0 => builder.binary(min, low, c),
            1 => builder.binary(max, high, c),
            _ => {
                let capped = builder.binary(min, high, c);
                builder.binary(max, low, capped)
            }
        };
    }
    values.define_vector(instruction, ty, result)
}
