//! GLSL.std.450.

use spirv::GlslStd450Op as Glsl;

use super::Reader;
use super::formulas::Formula;
use super::ids::{Entry, Lanes, Sort};
use super::pointers::Pointer;
use super::values::{wrong_result, wrong_type};
use super::words::{Instruction, unsupported};
use crate::error::{Enumerant, Result};
use crate::ir::{Op, Record, Space, Stage, Type};

/// The word of an `OpExtInst` that holds the first operand.
const FIRST: usize = 5;

impl Reader<'_, '_> {
    pub(super) fn read_glsl(&mut self, instruction: Instruction) -> Result<()> {
        use Glsl::*;
        let op = Glsl::from_u32(instruction.word(4)).filter(|&op| op != IMix);
        let op = op.ok_or(unsupported(Enumerant::GlslStd450, instruction.word(4)))?;
        match op {
            Round | RoundEven => self.read_unary_from(instruction, Op::RoundEven, FIRST),
            Trunc => self.read_unary_from(instruction, Op::Trunc, FIRST),
            FAbs => self.read_unary_from(instruction, Op::FAbs, FIRST),
            Floor => self.read_unary_from(instruction, Op::Floor, FIRST),
            Ceil => self.read_unary_from(instruction, Op::Ceil, FIRST),
            Fract => self.read_unary_from(instruction, Op::Fract, FIRST),
            Sqrt => self.read_unary_from(instruction, Op::Sqrt, FIRST),
            InverseSqrt => self.read_unary_from(instruction, Op::Rsqrt, FIRST),
            FindILsb => self.read_unary_from(instruction, Op::FindLsb, FIRST),
            FindUMsb => self.read_unary_from(instruction, Op::FindMsb, FIRST),
            FMin => self.read_binary_from(instruction, Op::FMin, FIRST),
            FMax => self.read_binary_from(instruction, Op::FMax, FIRST),
            UMin => self.read_binary_from(instruction, Op::UMin, FIRST),
            UMax => self.read_binary_from(instruction, Op::UMax, FIRST),
            SMin => self.read_binary_from(instruction, Op::SMin, FIRST),
            SMax => self.read_binary_from(instruction, Op::SMax, FIRST),
            Determinant => self.read_determinant(instruction),
            MatrixInverse => self.read_inverse(instruction),
            Modf | ModfStruct | Frexp | FrexpStruct => self.read_two_parts(instruction, op),
            PackSnorm4x8 | PackUnorm4x8 | PackSnorm2x16 | PackUnorm2x16 | PackHalf2x16 | PackDouble2x32 => {
                self.read_pack(instruction, op)
            }
            UnpackSnorm4x8 | UnpackUnorm4x8 | UnpackSnorm2x16 | UnpackUnorm2x16 | UnpackHalf2x16 | UnpackDouble2x32 => {
                self.read_unpack(instruction, op)
            }
            Length | Distance => self.read_length(instruction, op),
            Cross | Normalize | FaceForward | Reflect | Refract => self.read_geometry(instruction, op),
            InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset => self.read_interpolate(instruction, op),
            _ => self.read_formula(instruction, op),
        }
    }

    /// A function of each lane alone.
    fn read_formula(&mut self, instruction: Instruction, op: Glsl) -> Result<()> {
        use Glsl::*;
        let is_elementary = (Radians as u32..=Log2 as u32).contains(&(op as u32));
        let sort = self.result(instruction, |ty| match op {
            SAbs | SSign | UClamp | SClamp => ty.is_int(),
            FindSMsb => ty.scalar() == Type::I32,
            _ => ty.is_float() && !(is_elementary && ty.scalar() == Type::F64),
        })?;
        let shape = sort.shape;
        let x = self.lanes(instruction.word(FIRST), shape)?;
        let [y, z] = match op {
            Atan2 | Pow | Step | NMin | NMax => [self.lanes(instruction.word(FIRST + 1), shape)?, x],
            Ldexp => [self.integers(instruction.word(FIRST + 1), shape.lanes(), true)?, x],
            FClamp | NClamp | UClamp | SClamp | FMix | SmoothStep | Fma => {
                [self.lanes(instruction.word(FIRST + 1), shape)?, self.lanes(instruction.word(FIRST + 2), shape)?]
            }
            _ => [x, x],
        };
        self.define_lanes(instruction, sort, |reader, lane| {
            Formula::new(reader.builder(), shape).glsl(op, x[lane], y[lane], z[lane])
        })
    }

    /// `Modf` and `Frexp`, whose second result goes through a pointer or into a struct.
    fn read_two_parts(&mut self, instruction: Instruction, op: Glsl) -> Result<()> {
        let (shape, x) = self.vector(instruction.word(FIRST))?;
        let is_modf = matches!(op, Glsl::Modf | Glsl::ModfStruct);
        let (sort, pointer, [first, second]) = if matches!(op, Glsl::Modf | Glsl::Frexp) {
            let (sort, pointer) = (self.sort(instruction.word(1))?, self.pointer(instruction.word(FIRST + 1))?);
            (sort, Some(pointer), [sort.shape, pointer.sort.shape])
        } else {
            self.result_pair(instruction).map(|(sort, shapes)| (sort, None, shapes))?
        };
        let suits = if is_modf { second == shape } else { second.is_int() && second.lanes() == shape.lanes() };
        if !shape.is_float() || first != shape || !suits {
            return Err(wrong_result());
        }
        let parts = self.each_pair(shape.lanes(), |reader, lane| {
            let x = if is_modf { reader.rounding_operand(x[lane]) } else { x[lane] };
            let mut formula = Formula::new(reader.builder(), shape);
            if is_modf {
                let whole = formula.unary(Op::Trunc, x);
                return [formula.sub(x, whole), whole];
            }
            let [fraction, exponent] = formula.exactly(|formula| formula.frexp(x));
            [fraction, reader.resize(exponent, second.scalar(), true)]
        });
        let Some(pointer) = pointer else { return self.define_pair(instruction.word(2), sort, parts, shape.lanes()) };
        self.store(&pointer, Entry::vector(pointer.sort, parts[1]))?;
        self.define(instruction.word(2), Entry::vector(sort, parts[0]))
    }

    fn read_length(&mut self, instruction: Instruction, op: Glsl) -> Result<()> {
        let (shape, mut x) = self.vector(instruction.word(FIRST))?;
        let sort = self.result(instruction, |ty| ty.is_float() && ty == shape.scalar())?;
        if op == Glsl::Distance {
            let y = self.lanes(instruction.word(FIRST + 1), shape)?;
            x = self.each_lane(shape.lanes(), |reader, lane| reader.builder().binary(Op::FSub, x[lane], y[lane]));
        }
        self.define_lanes(instruction, sort, |reader, _| match shape.lanes() {
            1 => reader.builder().unary(Op::FAbs, x[0]),
            count => {
                let square = reader.dot(x, x, count);
                reader.builder().unary(Op::Sqrt, square)
            }
        })
    }

    fn read_geometry(&mut self, instruction: Instruction, op: Glsl) -> Result<()> {
        let sort = self.result(instruction, |ty| ty.is_float() && (op != Glsl::Cross || ty.lanes() == 3))?;
        let (shape, count) = (sort.shape, sort.shape.lanes());
        let x = self.lanes(instruction.word(FIRST), shape)?;
        let y = if op == Glsl::Normalize { x } else { self.lanes(instruction.word(FIRST + 1), shape)? };
        let lanes = match op {
            Glsl::Normalize => {
                let square = self.dot(x, x, count);
                let scale = self.builder().unary(Op::Rsqrt, square);
                self.each_lane(count, |reader, lane| reader.builder().binary(Op::FMul, x[lane], scale))
            }
            Glsl::Cross => self.cross(shape, x, y),
            Glsl::FaceForward => {
                let reference = self.lanes(instruction.word(FIRST + 2), shape)?;
                let cosine = self.dot(reference, y, count);
                let faces = Formula::new(self.builder(), shape).binary(Op::FLt, cosine, 0.0);
                self.each_lane(count, |reader, lane| {
                    let turned = reader.builder().unary(Op::FNeg, x[lane]);
                    reader.builder().select(faces, x[lane], turned)
                })
            }
            Glsl::Reflect => {
                let cosine = self.dot(y, x, count);
                let scale = Formula::new(self.builder(), shape).mul(cosine, -2.0);
                self.each_lane(count, |reader, lane| {
                    Formula::new(reader.builder(), shape).mul_add(y[lane], scale, x[lane])
                })
            }
            _ => self.refracted(sort, x, y, instruction.word(FIRST + 2))?,
        };
        self.define(instruction.word(2), Entry::vector(sort, lanes))
    }

    fn refracted(&mut self, sort: Sort, incident: Lanes, normal: Lanes, ratio: u32) -> Result<Lanes> {
        let shape = sort.shape;
        let ratio = match self.vector(ratio)? {
            (ty, [ratio, ..]) if ty == shape.scalar() => ratio,
            (ty, [ratio, ..]) if ty.is_float() => self.builder().convert(Op::FConvert, shape.scalar(), ratio),
            _ => return Err(wrong_type(ratio)),
        };
        let cosine = self.dot(normal, incident, shape.lanes());
        let mut formula = Formula::new(self.builder(), shape);
        let (minus_sine_squared, ratio_squared) = (formula.mul_add(cosine, cosine, -1.0), formula.mul(ratio, ratio));
        let new_cosine_squared = formula.mul_add(ratio_squared, minus_sine_squared, 1.0);
        let is_reflected = formula.binary(Op::FLt, new_cosine_squared, 0.0);
        let new_cosine = formula.unary(Op::Sqrt, new_cosine_squared);
        let scale = formula.mul_add(ratio, cosine, new_cosine);
        Ok(self.each_lane(shape.lanes(), |reader, lane| {
            let mut formula = Formula::new(reader.builder(), shape);
            let (along, across) = (formula.mul(ratio, incident[lane]), formula.mul(scale, normal[lane]));
            let bent = formula.sub(along, across);
            formula.select(is_reflected, 0.0, bent)
        }))
    }

    fn read_interpolate(&mut self, instruction: Instruction, op: Glsl) -> Result<()> {
        self.require(Stage::Fragment)?;
        let input = self.pointer(instruction.word(FIRST))?;
        let sort = self.result(instruction, |ty| ty.scalar() == Type::F32 && ty == input.sort.shape)?;
        if input.space != Space::Input {
            return Err(wrong_type(instruction.word(FIRST)));
        }
        let place = match op {
            Glsl::InterpolateAtSample => self.whole(instruction.word(FIRST + 1), Type::I32)?,
            Glsl::InterpolateAtOffset => self.whole(instruction.word(FIRST + 1), Type::F32.with_lanes(2))?,
            _ => Default::default(),
        };
        let lanes = self.choose(&input, |reader, leaf: &Pointer| {
            let operands = [leaf.variable, reader.byte_offset(leaf, 0), place];
            let vector = reader.builder().emit(Record::new(Op::Interpolate, sort.shape, operands));
            Ok(reader.builder().split(vector))
        })?;
        self.define(instruction.word(2), Entry::vector(sort, lanes))
    }
}
