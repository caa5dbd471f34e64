//! Scalar arithmetic, dot products, and the putting together and taking apart of vectors.

use spirv::{Capability, Decoration, GlslStd450Op as Glsl, Op as Spv};

use super::{GLSL_INSTRUCTIONS, Id, Section, Writer};
use crate::bounded::{Bounded, MustFit};
use crate::error::{Error, Result};
use crate::ir::{FastMath, Ir, Op, Type, Value, float};

pub(super) type Components = heapless::Vec<Value, 4>;

/// The two vectors of a dot product.
pub(super) fn factors(ir: &Ir, dot: Value) -> [Components; 2] {
    let mut both = [Components::new(), Components::new()];
    for &[a, b] in ir.operands(dot).as_chunks().0 {
        both[0].push(a).and(both[1].push(b)).must_fit();
    }
    both
}

/// The vector that all of `components` were taken from, if there is one.
pub(super) fn source_of(ir: &Ir, components: &[Value]) -> Option<Value> {
    let source = Some(&ir[*components.first()?]).filter(|first| first.op() == Op::Extract)?.vector();
    let is_taken = |&component: &Value| ir[component].op() == Op::Extract && ir[component].vector() == source;
    (components.iter().all(is_taken) && ir[source].ty().lanes() <= 4).then_some(source)
}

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
        Op::IMul => Core(Spv::IMul),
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
        let head = [self.shape(ty), self.new_id(), GLSL_INSTRUCTIONS, op as u32];
        self.append(Section::Body, Spv::ExtInst, &head, operands);
        head[1]
    }

    /// Keeps a driver from fusing or regrouping an operation that the IR does not let us.
    fn guard(&mut self, value: Value, id: Id) -> Id {
        if !self.ir[value].math().contains(FastMath::CONTRACT | FastMath::REASSOCIATE) {
            self.decorate(id, Decoration::NoContraction, &[]);
        }
        id
    }

    pub(super) fn write_scalar(&mut self, value: Value) -> Result<Id> {
        let record = &self.ir[value];
        let (op, ty, [first, second]) = (record.op(), record.ty(), record.pair());
        let mut ids = [0; 3];
        ids.iter_mut().zip(self.ir.operands(value)).for_each(|(id, &operand)| *id = self.id(operand));
        let (operands, [a, b, _]) = (ids.get(..record.count()).unwrap_or(&ids), ids);
        let is_finite = record.math().contains(FastMath::FINITE);
        Ok(match (op, direct(op, ty == Type::BOOL, is_finite)) {
            // A driver may take these comparisons to be false, but not the tests that they stand for.
            (Op::FNe, _) if first == second => self.compute(Spv::IsNan, ty, &[a]),
            (Op::FEq, _) if self.ir[first].op() == Op::FAbs && self.is_infinity(second) => {
                self.compute(Spv::IsInf, ty, &[a])
            }
            (Op::FConvert | Op::SConvert | Op::UConvert | Op::Bitcast, _) if self.ir[first].ty() == ty => a,
            (Op::FAdd | Op::FSub | Op::FMul | Op::FDiv, Some(Direct::Core(op))) => {
                let id = self.compute(op, ty, operands);
                self.guard(value, id)
            }
            (Op::Fma, Some(Direct::Extended(op))) => {
                let id = self.glsl(op, ty, operands);
                self.guard(value, id)
            }
            (Op::Exp2 | Op::Log2 | Op::Sin | Op::Cos, _) if ty == Type::F64 => {
                return Err(Error::unsupported("an exponential, logarithm or sine of a double in SPIR-V"));
            }
            (_, Some(Direct::Core(op))) => self.compute(op, ty, operands),
            (_, Some(Direct::Extended(op))) => self.glsl(op, ty, operands),
            (Op::Saturate, _) => {
                let operands = [a, self.float(ty, 0.0), self.float(ty, 1.0)];
                self.glsl(if is_finite { Glsl::FClamp } else { Glsl::NClamp }, ty, &operands)
            }
            (Op::Rcp, _) => {
                let one = self.float(ty, 1.0);
                let id = self.compute(Spv::FDiv, ty, &[one, a]);
                self.guard(value, id)
            }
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

    /// A vector of two to four scalars.
    pub(super) fn vector_of(&mut self, components: &[Value]) -> Id {
        let ir = self.ir;
        let ty = ir[components.first().copied().unwrap_or_default()].ty().with_lanes(components.len());
        let shape = self.shape(ty);
        if let Some(source) =
            source_of(ir, components).map(|source| (self.ids[source], ir[source].ty())).filter(|&(id, _)| id != 0)
        {
            if source.1 == ty && (0..).zip(components).all(|(place, &component)| ir[component].immediate() == place) {
                return source.0;
            }
            let mut picks = [source.0; 6];
            picks[2..]
                .iter_mut()
                .zip(components)
                .for_each(|(pick, &component)| *pick = ir[component].immediate().into());
            return self.define(
                Section::Body,
                Spv::VectorShuffle,
                shape,
                picks.get(..2 + components.len()).unwrap_or(&picks),
            );
        }
        let mut ids = [0; 4];
        ids.iter_mut().zip(components).for_each(|(id, &component)| *id = self.id(component));
        let ids = ids.get(..components.len()).unwrap_or(&ids);
        if components.iter().all(|&component| ir[component].op() == Op::Const) {
            return self.define(Section::Globals, Spv::ConstantComposite, shape, ids);
        }
        self.define(Section::Body, Spv::CompositeConstruct, shape, ids)
    }

    /// As `vector_of`. The dot products of a matrix and a vector come in a row, and share the vector.
    fn factor(&mut self, components: &Components, side: usize) -> Id {
        let (known, id) = &self.last_factors[Bounded(side)];
        if known == components {
            return *id;
        }
        let id = self.vector_of(components);
        self.last_factors[Bounded(side)] = (components.clone(), id);
        id
    }

    pub(super) fn write_vector_operation(&mut self, value: Value) -> Id {
        let (ir, record) = (self.ir, &self.ir[value]);
        let (ty, operand, immediate) = (record.ty(), record.lhs(), u32::from(record.immediate()));
        match record.op() {
            Op::Vector => self.vector_of(ir.operands(value)),
            Op::Dot => {
                let [a, b] = factors(ir, value);
                let left = self.factor(&a, 0);
                let right = if a == b { left } else { self.factor(&b, 1) };
                let id = self.compute(Spv::Dot, ty, &[left, right]);
                self.guard(value, id)
            }
            // Only a ray query's matrix has more components, in columns of three.
            Op::Extract if ir[operand].ty().lanes() > 4 => {
                self.compute(Spv::CompositeExtract, ty, &[self.ids[operand], immediate / 3, immediate % 3])
            }
            Op::Extract => self.compute(Spv::CompositeExtract, ty, &[self.ids[operand], immediate]),
            op => {
                self.require_if(immediate != 0, Capability::DerivativeControl);
                let [x, y] = match immediate {
                    0 => [Spv::DPdx, Spv::DPdy],
                    1 => [Spv::DPdxCoarse, Spv::DPdyCoarse],
                    _ => [Spv::DPdxFine, Spv::DPdyFine],
                };
                let operand = self.id(operand);
                self.compute(if op == Op::Ddx { x } else { y }, ty, &[operand])
            }
        }
    }
}
