//! Instructions that take numbers apart into bits, or put them together.

use spirv::GlslStd450Op as Glsl;

use super::formulas::Formula;
use super::ids::{Entry, Kind, Lanes, Sort};
use super::types::Class;
use super::values::{wrong_result, wrong_type};
use super::words::Instruction;
use super::{Reader, op};
use crate::bounded::Bounded;
use crate::error::Result;
use crate::ir::{Op, Type, Value};

fn integer_like(ty: Type) -> Type {
    Type::int(ty.bits()).unwrap_or_default()
}

impl Reader<'_, '_> {
    pub(super) fn read_bitcast(&mut self, instruction: Instruction) -> Result<()> {
        let (mut shape, mut lanes) = self.vector(instruction.word(3))?;
        let sort = self.result(instruction, |ty| ty.bytes() == shape.bytes() && ty.bytes() != 0)?;
        if shape.lanes() != sort.shape.lanes() {
            let integers = self.each_lane(shape.lanes(), |reader, lane| reader.cast(lanes[lane], integer_like(shape)));
            (shape, lanes) = (integer_like(shape).with_lanes(shape.lanes()), integers);
            lanes = self.regroup(lanes, shape, integer_like(sort.shape).with_lanes(sort.shape.lanes()));
        }
        self.define_lanes(instruction, sort, |reader, lane| reader.cast(lanes[lane], sort.shape.scalar()))
    }

    fn cast(&mut self, value: Value, to: Type) -> Value {
        if self.builder().ty(value) == to { value } else { self.builder().convert(Op::Bitcast, to, value) }
    }

    /// The same bits in integers of another width, by halving or doubling it.
    fn regroup(&mut self, mut lanes: Lanes, mut from: Type, to: Type) -> Lanes {
        while from.lanes() < to.lanes() {
            let half = Type::int(from.bits() / 2).unwrap_or_default();
            from = half.with_lanes(from.lanes() * 2);
            lanes = self.each_lane(from.lanes(), |reader, lane| reader.half(lanes[lane / 2], half, lane % 2 == 1));
        }
        while from.lanes() > to.lanes() {
            let whole = Type::int(from.bits() * 2).unwrap_or_default();
            from = whole.with_lanes(from.lanes() / 2);
            lanes = self.each_lane(from.lanes(), |reader, lane| {
                reader.joined(lanes[Bounded(2 * lane)], lanes[Bounded(2 * lane + 1)], whole)
            });
        }
        lanes
    }

    fn half(&mut self, mut whole: Value, half: Type, is_high: bool) -> Value {
        let builder = self.builder();
        if half == Type::I32 {
            return builder.convert(if is_high { Op::High32 } else { Op::Low32 }, half, whole);
        } else if is_high {
            whole = Formula::new(builder, Type::I32).binary(Op::UShr, whole, half.bits());
        }
        builder.convert(Op::UConvert, half, whole)
    }

    fn joined(&mut self, low: Value, high: Value, whole: Type) -> Value {
        if whole == Type::I64 {
            return self.builder().binary(Op::Pack64, low, high);
        }
        let [low, high] = [low, high].map(|half| self.resize(half, whole, false));
        let mut formula = Formula::new(self.builder(), whole);
        let high = formula.binary(Op::Shl, high, whole.bits() / 2);
        formula.binary(Op::Or, low, high)
    }

    pub(super) fn read_bit_field(&mut self, instruction: Instruction) -> Result<()> {
        let (opcode, sort) = (instruction.opcode(), self.result(instruction, Type::is_int)?);
        let base = self.lanes(instruction.word(3), sort.shape)?;
        let last = if opcode == op::BitFieldInsert { 4 } else { 3 };
        let inserted = self.lanes(instruction.word(last), sort.shape)?;
        let [offset, ..] = self.integers(instruction.word(last + 1), 1, false)?;
        let [count, ..] = self.integers(instruction.word(last + 2), 1, false)?;
        self.define_lanes(instruction, sort, |reader, lane| {
            let mut formula = Formula::new(reader.builder(), sort.shape);
            // A count of zero makes shifts by the whole width, which may give anything.
            let is_empty = formula.binary(Op::IEq, count, 0);
            let spare = formula.binary(Op::ISub, sort.shape.bits(), count);
            if opcode == op::BitFieldInsert {
                let ones = formula.integer(-1);
                let ones = formula.binary(Op::UShr, ones, spare);
                let [mask, field] = [ones, inserted[lane]].map(|bits| formula.binary(Op::Shl, bits, offset));
                let changes = formula.binary(Op::Xor, base[lane], field);
                let changes = formula.binary(Op::And, changes, mask);
                let result = formula.binary(Op::Xor, base[lane], changes);
                return formula.select(is_empty, base[lane], result);
            }
            let above = formula.binary(Op::ISub, spare, offset);
            let at_top = formula.binary(Op::Shl, base[lane], above);
            let field = formula.binary(if opcode == op::BitFieldSExtract { Op::SShr } else { Op::UShr }, at_top, spare);
            let zero = formula.integer(0);
            formula.select(is_empty, zero, field)
        })
    }

    /// The types of the two members of an instruction's result.
    pub(super) fn result_pair(&mut self, instruction: Instruction) -> Result<(Sort, [Type; 2])> {
        let sort = self.sort(instruction.word(1))?;
        match self.info(sort) {
            info if info.class == Class::Struct && info.count == 2 => {
                Ok((sort, [self.member(info, 0)?.sort.shape, self.member(info, 1)?.sort.shape]))
            }
            _ => Err(wrong_result()),
        }
    }

    /// Both parts of the result for each lane.
    pub(super) fn each_pair(
        &mut self,
        count: usize,
        mut make: impl FnMut(&mut Self, usize) -> [Value; 2],
    ) -> [Lanes; 2] {
        let mut seconds = Lanes::default();
        let firsts = self.each_lane(count, |reader, lane| {
            let first;
            [first, seconds[lane]] = make(reader, lane);
            first
        });
        [firsts, seconds]
    }

    pub(super) fn define_pair(&mut self, id: u32, sort: Sort, parts: [Lanes; 2], count: usize) -> Result<()> {
        let start = self.pool.len();
        parts.into_iter().try_for_each(|lanes| self.push_lanes(lanes, count))?;
        self.define(id, Entry::new(Kind::Aggregate, sort, start as u64))
    }

    /// Sums with a carry and products with a high half.
    pub(super) fn read_extended(&mut self, instruction: Instruction) -> Result<()> {
        let (sort, [shape, second]) = self.result_pair(instruction)?;
        if !shape.is_int() || second != shape {
            return Err(wrong_result());
        }
        let (a, b) = (self.lanes(instruction.word(3), shape)?, self.lanes(instruction.word(4), shape)?);
        let parts = self.each_pair(shape.lanes(), |reader, lane| {
            let (mut formula, a, b) = (Formula::new(reader.builder(), shape), a[lane], b[lane]);
            let (low, overflows) = match instruction.opcode() {
                op::UMulExtended => return [Op::IMul, Op::UMulHigh].map(|op| formula.binary(op, a, b)),
                op::SMulExtended => return [Op::IMul, Op::SMulHigh].map(|op| formula.binary(op, a, b)),
                op::ISubBorrow => (formula.binary(Op::ISub, a, b), formula.binary(Op::ULt, a, b)),
                _ => {
                    let sum = formula.binary(Op::IAdd, a, b);
                    (sum, formula.binary(Op::ULt, sum, a))
                }
            };
            let (one, zero) = (formula.integer(1), formula.integer(0));
            [low, formula.select(overflows, one, zero)]
        });
        self.define_pair(instruction.word(2), sort, parts, shape.lanes())
    }

    /// Floats into the fields of one word.
    pub(super) fn read_pack(&mut self, instruction: Instruction, op: Glsl) -> Result<()> {
        if op == Glsl::PackDouble2x32 {
            let [low, high, ..] = self.lanes(instruction.word(5), Type::I32.with_lanes(2))?;
            let bits = self.joined(low, high, Type::I64);
            let double = self.cast(bits, Type::F64);
            return self.define_whole(instruction, Type::F64, double);
        }
        let field = Field::of(op);
        let lanes = self.lanes(instruction.word(5), Type::F32.with_lanes(field.lanes()))?;
        let mut formula = Formula::new(self.builder(), Type::F32);
        let mut word = Value::NONE;
        for (place, lane) in (0u32..).zip(lanes).take(field.lanes()) {
            let bits = field.pack(&mut formula, lane);
            let bits = formula.binary(Op::Shl, bits, place * field.bits);
            word = if place == 0 { bits } else { formula.binary(Op::Or, word, bits) };
        }
        self.define_whole(instruction, Type::I32, word)
    }

    pub(super) fn read_unpack(&mut self, instruction: Instruction, op: Glsl) -> Result<()> {
        let (shape, [packed, ..]) = self.vector(instruction.word(5))?;
        if op == Glsl::UnpackDouble2x32 && shape == Type::F64 {
            let (sort, bits) =
                (self.result(instruction, |ty| ty == Type::I32.with_lanes(2))?, self.cast(packed, Type::I64));
            return self.define_lanes(instruction, sort, |reader, lane| reader.half(bits, Type::I32, lane == 1));
        } else if op == Glsl::UnpackDouble2x32 || shape != Type::I32 {
            return Err(wrong_type(instruction.word(5)));
        }
        let field = Field::of(op);
        let sort = self.result(instruction, |ty| ty == Type::F32.with_lanes(field.lanes()))?;
        self.define_lanes(instruction, sort, |reader, lane| {
            field.unpack(&mut Formula::new(reader.builder(), Type::F32), packed, lane as u32)
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Encoding {
    Signed,
    Unsigned,
    Half,
}

/// How a float is held in a part of a word.
#[derive(Clone, Copy)]
struct Field {
    encoding: Encoding,
    bits: u32,
}

impl Field {
    fn of(op: Glsl) -> Field {
        use Glsl::*;
        let encoding = match op {
            PackSnorm4x8 | PackSnorm2x16 | UnpackSnorm4x8 | UnpackSnorm2x16 => Encoding::Signed,
            PackHalf2x16 | UnpackHalf2x16 => Encoding::Half,
            _ => Encoding::Unsigned,
        };
        let is_byte = matches!(op, PackSnorm4x8 | PackUnorm4x8 | UnpackSnorm4x8 | UnpackUnorm4x8);
        Field { encoding, bits: if is_byte { 8 } else { 16 } }
    }

    fn lanes(self) -> usize {
        if self.bits == 8 { 4 } else { 2 }
    }

    fn mask(self) -> u32 {
        (1 << self.bits) - 1
    }

    /// The number that stands for 1.0.
    fn scale(self) -> f64 {
        (self.mask() >> u32::from(self.encoding == Encoding::Signed)).into()
    }

    fn pack(self, formula: &mut Formula, x: Value) -> Value {
        let limited = match self.encoding {
            Encoding::Half => return formula.convert(Op::PackHalf, Type::I32, x),
            Encoding::Signed => formula.clamp(x, -1.0, 1.0),
            Encoding::Unsigned => formula.unary(Op::Saturate, x),
        };
        let scaled = formula.mul(limited, self.scale());
        let rounded = formula.unary(Op::RoundEven, scaled);
        let bits = formula.convert(Op::FToS, Type::I32, rounded);
        if self.encoding == Encoding::Signed { formula.binary(Op::And, bits, self.mask()) } else { bits }
    }

    fn unpack(self, formula: &mut Formula, word: Value, place: u32) -> Value {
        let bits = if self.encoding == Encoding::Signed {
            let at_top = formula.binary(Op::Shl, word, 32 - (place + 1) * self.bits);
            formula.binary(Op::SShr, at_top, 32 - self.bits)
        } else {
            let at_bottom = formula.binary(Op::UShr, word, place * self.bits);
            if self.encoding == Encoding::Half {
                return formula.convert(Op::UnpackHalf, Type::F32, at_bottom);
            }
            formula.binary(Op::And, at_bottom, self.mask())
        };
        let number = formula.convert(Op::SToF, Type::F32, bits);
        let fraction = formula.binary(Op::FDiv, number, self.scale());
        if self.encoding == Encoding::Signed { formula.binary(Op::FMax, fraction, -1.0) } else { fraction }
    }
}
