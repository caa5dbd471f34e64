//! The core instructions that work on each lane alone.

use super::formulas::Formula;
use super::ids::{Entry, Kind};
use super::values::{scalar, wrong_result, wrong_type};
use super::words::Instruction;
use super::{Reader, op};
use crate::error::Result;
use crate::ir::{Op, Record, Shape, Stage, Type, Value};

/// Whether `op` can have a result, or for a comparison operands, of type `ty`.
#[cfg_attr(not(small), inline(always))]
pub(super) fn suits(op: Op, ty: Type) -> bool {
    match op.shape() {
        Shape::FloatUnary | Shape::FloatBinary | Shape::FloatCompare => ty.is_float(),
        Shape::IntToFloat | Shape::FloatToFloat => ty.is_float(),
        Shape::BitsUnary | Shape::BitsBinary => !ty.is_float(),
        Shape::Int32Unary => ty.scalar() == Type::I32,
        _ => ty.is_int(),
    }
}

impl Reader<'_, '_> {
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn read_unary(&mut self, instruction: Instruction, op: Op) -> Result<()> {
        self.read_unary_from(instruction, op, 3)
    }

    /// The operand is word `first`.
    pub(super) fn read_unary_from(&mut self, instruction: Instruction, op: Op, first: usize) -> Result<()> {
        let sort = self.result(instruction, |ty| suits(op, ty))?;
        let a = self.lanes(instruction.word(first), sort.shape)?;
        self.define_lanes(instruction, sort, |reader, lane| {
            let rounds = matches!(op, Op::Floor | Op::Ceil | Op::Trunc | Op::Fract);
            let operand = if rounds { reader.rounding_operand(a[lane]) } else { a[lane] };
            reader.builder().unary(op, operand)
        })
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn read_binary(&mut self, instruction: Instruction, op: Op) -> Result<()> {
        self.read_binary_from(instruction, op, 3)
    }

    pub(super) fn read_binary_from(&mut self, instruction: Instruction, op: Op, first: usize) -> Result<()> {
        self.read_binary_with(instruction, op, first, |reader, a, b| reader.builder().binary(op, a, b))
    }

    /// Checks the types as for `op`, and leaves each lane to `make`.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn read_binary_with(
        &mut self,
        instruction: Instruction,
        op: Op,
        first: usize,
        make: impl Fn(&mut Self, Value, Value) -> Value,
    ) -> Result<()> {
        let sort = self.result(instruction, |ty| suits(op, ty))?;
        let a = self.lanes(instruction.word(first), sort.shape)?;
        let b = self.lanes(instruction.word(first + 1), sort.shape)?;
        self.define_lanes(instruction, sort, |reader, lane| make(reader, a[lane], b[lane]))
    }

    pub(super) fn read_shift(&mut self, instruction: Instruction, op: Op) -> Result<()> {
        let sort = self.result(instruction, Type::is_int)?;
        let a = self.lanes(instruction.word(3), sort.shape)?;
        let counts = self.integers(instruction.word(4), sort.shape.lanes(), false)?;
        self.define_lanes(instruction, sort, |reader, lane| reader.builder().binary(op, a[lane], counts[lane]))
    }

    pub(super) fn read_conversion(&mut self, instruction: Instruction, op: Op) -> Result<()> {
        let sort = self.result(instruction, |ty| suits(op, ty))?;
        let ((from, a), to) = (self.vector(instruction.word(3))?, sort.shape.scalar());
        let takes_floats = matches!(op.shape(), Shape::FloatToInt | Shape::FloatToFloat);
        if from.lanes() != sort.shape.lanes() || !(if takes_floats { from.is_float() } else { from.is_int() }) {
            return Err(wrong_type(instruction.word(3)));
        }
        self.define_lanes(instruction, sort, |reader, lane| {
            let operand = if op.shape() == Shape::FloatToInt { reader.rounding_operand(a[lane]) } else { a[lane] };
            if from == sort.shape { operand } else { reader.builder().convert(op, to, operand) }
        })
    }

    pub(super) fn read_comparison(&mut self, instruction: Instruction) -> Result<()> {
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
        let (shape, a) = self.vector(instruction.word(3))?;
        let b = self.lanes(instruction.word(4), shape)?;
        let sort = self.result(instruction, |ty| ty == Type::BOOL.with_lanes(shape.lanes()) && suits(op, shape))?;
        let (a, b) = if is_swapped { (b, a) } else { (a, b) };
        let is_less_or_greater = matches!(opcode, op::FOrdNotEqual | op::FUnordEqual);
        self.define_lanes(instruction, sort, |reader, lane| {
            let (builder, a, b) = (reader.builder(), a[lane], b[lane]);
            let holds = if is_less_or_greater {
                let (less, greater) = (builder.binary(Op::FLt, a, b), builder.binary(Op::FLt, b, a));
                builder.binary(Op::Or, less, greater)
            } else {
                builder.binary(op, a, b)
            };
            if is_negated { builder.unary(Op::Not, holds) } else { holds }
        })
    }

    /// The instructions that take several of the IR's.
    pub(super) fn read_compound(&mut self, instruction: Instruction) -> Result<()> {
        let opcode = instruction.opcode();
        let sort = self.result(instruction, |ty| match opcode {
            op::SNegate | op::SMod => ty.is_int(),
            op::LogicalEqual => ty.scalar() == Type::BOOL,
            op::QuantizeToF16 => ty.scalar() == Type::F32,
            _ => ty.is_float(),
        })?;
        let a = self.lanes(instruction.word(3), sort.shape)?;
        let is_unary = matches!(opcode, op::SNegate | op::QuantizeToF16);
        let b = if is_unary { a } else { self.lanes(instruction.word(4), sort.shape)? };
        self.define_lanes(instruction, sort, |reader, lane| {
            let a = if matches!(opcode, op::FMod | op::FRem) { reader.rounding_operand(a[lane]) } else { a[lane] };
            let (mut formula, b) = (Formula::new(reader.builder(), sort.shape), b[lane]);
            match opcode {
                op::SNegate => formula.negated(a),
                op::SMod => formula.signed_modulo(a, b),
                op::FMod => formula.remainder(a, b, Op::Floor),
                op::FRem => formula.remainder(a, b, Op::Trunc),
                op::QuantizeToF16 => formula.unary(Op::QuantizeHalf, a),
                _ => {
                    let differ = reader.builder().binary(Op::Xor, a, b);
                    reader.builder().unary(Op::Not, differ)
                }
            }
        })
    }

    pub(super) fn read_float_test(&mut self, instruction: Instruction) -> Result<()> {
        let (shape, a) = self.vector(instruction.word(3))?;
        let sort = self.result(instruction, |ty| ty == Type::BOOL.with_lanes(shape.lanes()) && shape.is_float())?;
        self.define_lanes(instruction, sort, |reader, lane| {
            Formula::new(reader.builder(), shape).exactly(|formula| match instruction.opcode() {
                op::IsNan => formula.binary(Op::FNe, a[lane], a[lane]),
                _ => {
                    let magnitude = formula.unary(Op::FAbs, a[lane]);
                    formula.binary(Op::FEq, magnitude, f64::INFINITY)
                }
            })
        })
    }

    pub(super) fn read_reduction(&mut self, instruction: Instruction, op: Op) -> Result<()> {
        let (shape, lanes) = self.vector(instruction.word(3))?;
        if shape.scalar() != Type::BOOL {
            return Err(wrong_type(instruction.word(3)));
        }
        let all = lanes.into_iter().take(shape.lanes()).reduce(|all, lane| self.builder().binary(op, all, lane));
        self.define_whole(instruction, Type::BOOL, all.unwrap_or_default())
    }

    pub(super) fn read_select(&mut self, instruction: Instruction) -> Result<()> {
        let sort = self.sort(instruction.word(1))?;
        let (shape, mut conditions) = self.vector(instruction.word(3))?;
        let (a, b) = (self.value_of(instruction.word(4), sort)?, self.value_of(instruction.word(5), sort)?);
        if shape == Type::BOOL {
            conditions = scalar(conditions[0]);
        } else if shape != Type::BOOL.with_lanes(sort.shape.lanes()) {
            return Err(wrong_type(instruction.word(3)));
        }
        if sort.is_vector() {
            let (a, b) = (a.lanes(), b.lanes());
            return self.define_lanes(instruction, sort, |reader, lane| {
                reader.builder().select(conditions[lane], a[lane], b[lane])
            });
        }
        let start = self.pool.len();
        for index in 0..self.scalars(sort)? {
            let chosen =
                self.flow.builder.select(conditions[0], self.pool[a.low() + index], self.pool[b.low() + index]);
            self.pool.push(chosen)?;
        }
        self.define(instruction.word(2), Entry::new(Kind::Aggregate, sort, start as u64))
    }

    pub(super) fn read_derivative(&mut self, instruction: Instruction) -> Result<()> {
        self.require(Stage::Fragment)?;
        let sort = self.result(instruction, Type::is_float)?;
        let a = self.lanes(instruction.word(3), sort.shape)?;
        // The opcodes come in threes: x, y and width. The IR numbers coarse before fine.
        let number = instruction.opcode() - op::DPdx;
        let quality = [0, 2, 1].get(number as usize / 3).copied().ok_or(wrong_result())?;
        self.define_lanes(instruction, sort, |reader, lane| {
            let (builder, value) = (reader.builder(), a[lane]);
            let mut along = |op| builder.emit(Record::new(op, sort.shape.scalar(), [value]).with_immediate(quality));
            match number % 3 {
                0 => along(Op::Ddx),
                1 => along(Op::Ddy),
                _ => {
                    let [x, y] = [along(Op::Ddx), along(Op::Ddy)].map(|change| builder.unary(Op::FAbs, change));
                    builder.binary(Op::FAdd, x, y)
                }
            }
        })
    }
}
