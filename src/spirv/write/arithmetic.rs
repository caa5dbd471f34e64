//! Arithmetic, on scalars and on the groups that are written as vectors.

use spirv::{Capability, Decoration, GlslStd450Op as Glsl, Op as Spv};

use super::forms::{Form, Group, is_precise};
use super::{GLSL_INSTRUCTIONS, Id, Section, Writer};
use crate::error::{Error, Result};
use crate::ir::{FastMath, Op, Type, Value, float};

/// An instruction that takes the IR's operands as they are.
enum Direct {
    Core(Spv),
    Extended(Glsl),
}

fn direct(op: Op, is_bool: bool, is_finite: bool) -> Option<Direct> {
    use Direct::{Core, Extended};
    Some(match op {
        Op::FAdd => Core(Spv::FAdd),
        Op::FSub => Core(Spv::FSub),
        Op::FMul => Core(Spv::FMul),
        Op::FDiv => Core(Spv::FDiv),
        Op::FNeg => Core(Spv::FNegate),
        Op::FMin => Extended(if is_finite { Glsl::FMin } else { Glsl::NMin }),
        Op::FMax => Extended(if is_finite { Glsl::FMax } else { Glsl::NMax }),
        Op::Fma => Extended(Glsl::Fma),
        Op::QuantizeHalf => Core(Spv::QuantizeToF16),
        Op::FAbs => Extended(Glsl::FAbs),
        Op::Floor => Extended(Glsl::Floor),
        Op::Ceil => Extended(Glsl::Ceil),
        Op::Trunc => Extended(Glsl::Trunc),
        Op::RoundEven => Extended(Glsl::RoundEven),
        Op::Fract => Extended(Glsl::Fract),
        Op::Sqrt => Extended(Glsl::Sqrt),
        Op::Rsqrt => Extended(Glsl::InverseSqrt),
        Op::Exp2 => Extended(Glsl::Exp2),
        Op::Log2 => Extended(Glsl::Log2),
        Op::Sin => Extended(Glsl::Sin),
        Op::Cos => Extended(Glsl::Cos),
        Op::FEq => Core(Spv::FOrdEqual),
        Op::FNe => Core(Spv::FUnordNotEqual),
        Op::FLt => Core(Spv::FOrdLessThan),
        Op::FLe => Core(Spv::FOrdLessThanEqual),
        Op::IAdd => Core(Spv::IAdd),
        Op::ISub => Core(Spv::ISub),
        Op::IMul | Op::Index => Core(Spv::IMul),
        Op::UDiv => Core(Spv::UDiv),
        Op::SDiv => Core(Spv::SDiv),
        Op::URem => Core(Spv::UMod),
        Op::SRem => Core(Spv::SRem),
        Op::UMin => Extended(Glsl::UMin),
        Op::UMax => Extended(Glsl::UMax),
        Op::SMin => Extended(Glsl::SMin),
        Op::SMax => Extended(Glsl::SMax),
        Op::And => Core(if is_bool { Spv::LogicalAnd } else { Spv::BitwiseAnd }),
        Op::Or => Core(if is_bool { Spv::LogicalOr } else { Spv::BitwiseOr }),
        Op::Xor => Core(if is_bool { Spv::LogicalNotEqual } else { Spv::BitwiseXor }),
        Op::Not => Core(if is_bool { Spv::LogicalNot } else { Spv::Not }),
        Op::Shl => Core(Spv::ShiftLeftLogical),
        Op::UShr => Core(Spv::ShiftRightLogical),
        Op::SShr => Core(Spv::ShiftRightArithmetic),
        Op::BitCount => Core(Spv::BitCount),
        Op::BitReverse => Core(Spv::BitReverse),
        Op::FindLsb => Extended(Glsl::FindILsb),
        Op::FindMsb => Extended(Glsl::FindUMsb),
        Op::IEq => Core(Spv::IEqual),
        Op::INe => Core(Spv::INotEqual),
        Op::ULt => Core(Spv::ULessThan),
        Op::ULe => Core(Spv::ULessThanEqual),
        Op::SLt => Core(Spv::SLessThan),
        Op::SLe => Core(Spv::SLessThanEqual),
        Op::FToS => Core(Spv::ConvertFToS),
        Op::FToU => Core(Spv::ConvertFToU),
        Op::SToF => Core(Spv::ConvertSToF),
        Op::UToF => Core(Spv::ConvertUToF),
        Op::FConvert => Core(Spv::FConvert),
        Op::SConvert => Core(Spv::SConvert),
        Op::UConvert | Op::Low32 => Core(Spv::UConvert),
        Op::Bitcast => Core(Spv::Bitcast),
        Op::Select => Core(Spv::Select),
        _ => return None,
    })
}

impl Writer<'_, '_> {
    pub(super) fn glsl(&mut self, op: Glsl, ty: Type, operands: &[Id]) -> Id {
        self.has_extended_instructions = true;
        let head = [self.shape(ty), self.new_id(), GLSL_INSTRUCTIONS, op as u32];
        self.append(Section::Body, Spv::ExtInst, &head, operands);
        head[1]
    }

    /// Keeps a driver from fusing or regrouping an operation that the IR does not let us.
    pub(super) fn guard(&mut self, value: Value, id: Id) -> Id {
        if is_precise(&self.ir[value]) {
            self.decorate(id, Decoration::NoContraction, &[]);
        }
        id
    }

    pub(super) fn write_scalar(&mut self, value: Value) -> Result<Id> {
        let mut ids = [0; 3];
        ids.iter_mut().zip(self.ir.operands(value)).for_each(|(id, &operand)| *id = self.id(operand));
        self.write_operation(value, self.ir[value].ty(), ids)
    }

    /// Does the operation of `value` on `ids`, for a scalar or a vector of type `ty`.
    fn write_operation(&mut self, value: Value, ty: Type, ids: [Id; 3]) -> Result<Id> {
        let record = &self.ir[value];
        let (op, [first, second]) = (record.op(), record.pair());
        let (operands, [a, b, _]) = (ids.get(..record.count()).unwrap_or(&ids), ids);
        let is_finite = record.math().contains(FastMath::FINITE);
        Ok(match (op, direct(op, record.ty() == Type::BOOL, is_finite)) {
            // A driver may take these comparisons to be false, but not the tests that they stand for.
            (Op::FNe, _) if first == second => self.compute(Spv::IsNan, ty, &[a]),
            (Op::FEq, _) if self.ir[first].op() == Op::FAbs && self.is_infinity(second) => {
                self.compute(Spv::IsInf, ty, &[a])
            }
            (Op::FConvert | Op::SConvert | Op::UConvert | Op::Bitcast, _) if self.ir[first].ty() == record.ty() => a,
            (Op::FAdd | Op::FSub | Op::FMul | Op::FDiv, Some(Direct::Core(op))) => {
                let id = self.compute(op, ty, operands);
                self.guard(value, id)
            }
            (Op::Fma, Some(Direct::Extended(op))) => {
                let id = self.glsl(op, ty, operands);
                self.guard(value, id)
            }
            (Op::Exp2 | Op::Log2 | Op::Sin | Op::Cos, _) if record.ty() == Type::F64 => {
                return Err(Error::unsupported("an exponential, logarithm or sine of a double in SPIR-V"));
            }
            (_, Some(Direct::Core(op))) => self.compute(op, ty, operands),
            (_, Some(Direct::Extended(op))) => self.glsl(op, ty, operands),
            (Op::Saturate, _) => {
                let operands = [a, self.float(ty, 0.0), self.float(ty, 1.0)];
                self.glsl(if is_finite { Glsl::FClamp } else { Glsl::NClamp }, ty, &operands)
            }
            (Op::FMulLegacy, _) => {
                let (zero, truth) = (self.float(ty, 0.0), Type::BOOL.with_lanes(ty.lanes()));
                let zeros = [a, b].map(|factor| self.compute(Spv::FOrdEqual, truth, &[factor, zero]));
                let (has_zero, product) =
                    (self.compute(Spv::LogicalOr, truth, &zeros), self.compute(Spv::FMul, ty, operands));
                let product = self.guard(value, product);
                self.compute(Spv::Select, ty, &[has_zero, zero, product])
            }
            (Op::Rcp, _) => {
                let one = self.float(ty, 1.0);
                let id = self.compute(Spv::FDiv, ty, &[one, a]);
                self.guard(value, id)
            }
            (Op::Ddx | Op::Ddy, _) => self.write_derivative(op, record.immediate(), ty, a),
            _ => self.write_paired(op, ty, a, b),
        })
    }

    fn is_infinity(&self, value: Value) -> bool {
        self.ir.constant(value).is_some_and(|bits| float::to_f64(self.ir[value].ty(), bits) == f64::INFINITY)
    }

    /// The operations that SPIR-V has only for a pair of scalars.
    pub(super) fn write_paired(&mut self, op: Op, ty: Type, a: Id, b: Id) -> Id {
        let (words, floats) = (Type::I32.with_lanes(2), Type::F32.with_lanes(2));
        let (pair, half) = match op {
            Op::PackHalf => {
                let zero = self.float(Type::F32, 0.0);
                let pair = self.compute(Spv::CompositeConstruct, floats, &[a, zero]);
                return self.glsl(Glsl::PackHalf2x16, ty, &[pair]);
            }
            Op::Pack64 => {
                let pair = self.compute(Spv::CompositeConstruct, words, &[a, b]);
                return self.compute(Spv::Bitcast, ty, &[pair]);
            }
            Op::UnpackHalf => (self.glsl(Glsl::UnpackHalf2x16, floats, &[a]), 0),
            Op::High32 => (self.compute(Spv::Bitcast, words, &[a]), 1),
            _ => {
                let member = self.shape(ty);
                let both = self.unique_type(Spv::TypeStruct, [member, member]);
                let op = if op == Op::UMulHigh { Spv::UMulExtended } else { Spv::SMulExtended };
                (self.define(Section::Body, op, both, &[a, b]), 1)
            }
        };
        self.compute(Spv::CompositeExtract, ty, &[pair, half])
    }

    fn write_derivative(&mut self, op: Op, fineness: u16, ty: Type, operand: Id) -> Id {
        self.require_if(fineness != 0, Capability::DerivativeControl);
        let [x, y] = match fineness {
            0 => [Spv::DPdx, Spv::DPdy],
            1 => [Spv::DPdxCoarse, Spv::DPdyCoarse],
            _ => [Spv::DPdxFine, Spv::DPdyFine],
        };
        self.compute(if op == Op::Ddx { x } else { y }, ty, &[operand])
    }

    pub(super) fn write_group(&mut self, group: &Group) -> Result<()> {
        let (model, [a, b, ..]) = (group.members.at(0), group.operands);
        let (op, scalar) = (self.ir[model].op(), self.ir[model].ty());
        let (mut ty, mut first) = (scalar.with_lanes(group.members.len()), 0);
        let id = match group.form {
            Form::MatrixTimesVector | Form::VectorTimesMatrix => {
                self.write_product(group);
                return Ok(());
            }
            Form::Inverse { column, row } => {
                self.write_inverse(group, column, row);
                return Ok(());
            }
            Form::Plain if op == Op::FMul && (a.is_splat() || b.is_splat()) => {
                let (vector, factor) = if b.is_splat() { (a, b) } else { (b, a) };
                let operands = [self.vector_of(&vector), self.vector_of(&[factor.at(0)])];
                let id = self.compute(Spv::VectorTimesScalar, ty, &operands);
                self.guard(model, id)
            }
            Form::Plain if op == Op::Select && a.is_splat() && self.is_at_least(4) => {
                let operands = [self.vector_of(&[a.at(0)]), self.vector_of(&b), self.vector_of(&group.operands[2])];
                self.compute(Spv::Select, ty, &operands)
            }
            Form::Plain => {
                let (ids, _) = self.operands_of(group);
                self.write_operation(model, ty, ids)?
            }
            Form::Determinant => {
                let matrix = self.matrix_of(&group.operands, scalar);
                self.glsl(Glsl::Determinant, ty, &[matrix])
            }
            Form::Reduction(op) => {
                let vector = self.vector_of(&a);
                self.compute(op, ty, &[vector])
            }
            Form::Core(op) => {
                let ([a, b, _], _) = self.operands_of(group);
                self.compute(op, ty, &[a, b])
            }
            Form::Function(Glsl::SmoothStep) => {
                let operands = [self.float(ty, 0.0), self.float(ty, 1.0), self.vector_of(&a)];
                self.glsl(Glsl::SmoothStep, ty, &operands)
            }
            Form::Function(function) => self.write_function(group, function, ty),
            Form::Geometric { function, first: component } => {
                let is_scalar = matches!(function, Glsl::Length | Glsl::Distance);
                (ty, first) = (scalar.with_lanes(if is_scalar { 1 } else { a.len() }), component.into());
                self.write_function(group, function, ty)
            }
        };
        self.define_lanes(group.members, id, first, ty.lanes());
        Ok(())
    }

    /// Their ids, and how many there are.
    fn operands_of(&mut self, group: &Group) -> ([Id; 3], usize) {
        let mut ids = [0; 3];
        let count = ids.iter_mut().zip(group.operands()).map(|(id, pack)| *id = self.vector_of(&pack)).count();
        (ids, count)
    }

    fn write_function(&mut self, group: &Group, function: Glsl, ty: Type) -> Id {
        let ([a, b, c], count) = self.operands_of(group);
        let operands = [GLSL_INSTRUCTIONS, function as u32, a, b, c];
        self.has_extended_instructions = true;
        self.compute_once(Spv::ExtInst, ty, operands.get(..2 + count).unwrap_or(&operands))
    }
}
