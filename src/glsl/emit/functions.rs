//! Built-in functions, other than those of textures and images.

use super::Emitter;
use super::operators::{UNSUITED, column_shape, compare_for_equality, number, spread};
use crate::arithmetic::{power, sqrt};
use crate::bounded::Bounded;
use crate::error::{Error, Result};
use crate::glsl::built_ins::functions::{FUNCTIONS, Way};
use crate::glsl::types::{Base, Ty};
use crate::glsl::unit::Unit;
use crate::ir::{AtomicOp, Barrier, FastMath, MemoryScope, Op, Record, Stage, Type, Value};
use crate::lower::functions::bits::{self, FieldOp};
use crate::lower::functions::matrices::Product;
use crate::lower::functions::{Function, Twofold, geometry};
use crate::lower::places::AtomicTarget;
use crate::lower::{Components, Rvalue, each_component, splat};

pub(super) fn way(row: u8) -> Way {
    FUNCTIONS.get(usize::from(row)).map_or(Way::Unsupported, |row| row.way)
}

/// The same operation for the signed.
pub(super) fn with_sign(operation: AtomicOp, base: Base) -> AtomicOp {
    match operation {
        AtomicOp::UMin if base.is_signed() => AtomicOp::SMin,
        AtomicOp::UMax if base.is_signed() => AtomicOp::SMax,
        other => other,
    }
}

impl Emitter<'_, '_> {
    /// Takes so many values, the first first.
    pub(super) fn arguments<const N: usize>(&mut self, count: usize) -> [Rvalue; N] {
        let (first, mut arguments) = (self.values.len().saturating_sub(count), [Rvalue::default(); N]);
        crate::bounded::copy_items(&mut arguments, self.values.tail(first));
        self.values.truncate(first);
        arguments
    }

    #[cfg_attr(small, inline(never))]
    pub(super) fn built_in(&mut self, unit: &Unit, row: u8, count: usize, working: Ty, result: Ty) -> Result<Rvalue> {
        let (way, arguments) = (way(row), self.arguments::<4>(count));
        let ([first, second, ..], shape) = (arguments, column_shape(working));
        let components = match way {
            Way::MatrixCompMult => {
                return self
                    .by_columns(result, [first, second], &mut |lower, a, b| lower.binary(Op::FMul, shape, a, b));
            }
            Way::OuterProduct => return self.multiply(result, Product::Outer, [first, second]),
            Way::Transpose | Way::Inverse | Way::Determinant => {
                let (matrix, ty) = (self.lower.as_matrix(first).ok_or(UNSUITED)?, self.numeric(result)?);
                let matrix = match way {
                    Way::Transpose => matrix.transposed(),
                    Way::Inverse => matrix.inverse(self.lower.builder()),
                    _ => return Ok(Rvalue::vector(ty, splat(matrix.determinant(self.lower.builder())))),
                };
                return self.lower.matrix_value(ty, &matrix)?.ok_or(UNSUITED);
            }
            Way::Noise => splat(number(&mut self.lower, Base::Float, 0)),
            Way::Twofold(function) => self.twofold(function, working, [spread(first), spread(second)], result)?,
            Way::Image(_) | Way::ImageAtomic(_) => {
                self.image(way, arguments.get(..count).unwrap_or(&arguments), result)?
            }
            Way::Derivative(..) if self.is_constant(first) => splat(number(&mut self.lower, Base::Float, 0)),
            _ if way.is_pure() => self.of_components(way, working, &arguments, result),
            _ => self.with_effect(unit, way, arguments, working)?,
        };
        Ok(if result == Ty::VOID { Rvalue::default() } else { Rvalue::vector(self.numeric(result)?, components) })
    }

    fn of_components(&mut self, way: Way, working: Ty, arguments: &[Rvalue; 4], result: Ty) -> Components {
        let (base, shape) = (working.base(), column_shape(working));
        let all @ [x, y, z] = [spread(arguments[0]), spread(arguments[1]), spread(arguments[2])];
        let kind = Bounded(if base.is_float() { 0 } else { 2 - usize::from(base.is_signed()) });
        let (lower, has_second) = (&mut self.lower, arguments[1].ty.is_vector());
        let function = match way {
            Way::Formula(function) => function,
            Way::Atan if has_second => Function::Atan2,
            Way::Atan => Function::Atan,
            Way::Unary(op) => return lower.unary(op, shape, x),
            Way::Abs if base.is_float() => return lower.unary(Op::FAbs, shape, x),
            Way::Abs => Function::IntAbs,
            Way::Sign => [Function::Sign, Function::IntSign, Function::IntSign][kind],
            Way::Min => return lower.binary([Op::FMin, Op::SMin, Op::UMin][kind], shape, x, y),
            Way::Max => return lower.binary([Op::FMax, Op::SMax, Op::UMax][kind], shape, x, y),
            Way::Clamp => [Function::Clamp, Function::SignedClamp, Function::UnsignedClamp][kind],
            Way::Mix if arguments[2].ty.shape.scalar() == Type::BOOL => return lower.select_components(shape, z, y, x),
            Way::Mix => Function::Mix,
            Way::Compare(op @ (Op::FEq | Op::FNe), _) => {
                return compare_for_equality(lower, op == Op::FNe, shape.lanes(), x, y);
            }
            Way::Compare(op, is_swapped) => {
                let op = if op == Op::FLt { [op, Op::SLt, Op::ULt] } else { [op, Op::SLe, Op::ULe] }[kind];
                return if is_swapped { lower.binary(op, shape, y, x) } else { lower.binary(op, shape, x, y) };
            }
            Way::Reduce(op) => return splat(lower.reduce(op, shape, x)),
            Way::FindMsb if base.is_signed() => Function::FindSignedMsb,
            Way::FindMsb => return lower.unary(Op::FindMsb, shape, x),
            Way::Derivative(kind, fineness) => return lower.derivative(kind, fineness, shape, x),
            _ => return self.of_vectors(way, working, arguments, result),
        };
        self.of_constants(function, shape, x, y).unwrap_or_else(|| self.lower.apply(function, shape, all))
    }

    /// The formulas for these are good to only five places, and `4.0 * atan(1.0)` should be pi.
    fn of_constants(&mut self, function: Function, shape: Type, x: Components, y: Components) -> Option<Components> {
        use Function::*;
        let builder = Some(self.lower.builder()).filter(|builder| builder.math.contains(FastMath::APPROXIMATE))?;
        let (mut results, count) =
            ([0.0; 4], if matches!(function, Asin | Acos | Atan | Atan2 | Pow) { shape.lanes() } else { return None });
        for (index, result) in results.iter_mut().enumerate().take(count) {
            let operand = |all: Components| builder.float_value(all[Bounded(index)]).map(|value| value as f32);
            *result = match (function, operand(x)?) {
                (Pow, x) => power(x, operand(y)?)?,
                (_, x) => {
                    let other_side = sqrt(1.0 - f64::from(x) * f64::from(x)) as f32;
                    let (opposite, adjacent) = match function {
                        Asin => (x, other_side),
                        Acos => (other_side, x),
                        Atan => (x, 1.0),
                        _ => (x, operand(y)?),
                    };
                    libm::atan2f(opposite, adjacent)
                }
            };
        }
        let is_plain = results.iter().all(|result| result.is_normal() || *result == 0.0);
        is_plain.then(|| each_component(count, |at| builder.float(Type::F32, results[at].into())))
    }

    fn of_vectors(&mut self, way: Way, working: Ty, arguments: &[Rvalue; 4], result: Ty) -> Components {
        let (builder, shape) = (self.lower.builder(), column_shape(working));
        let [x, y, z, w] = [spread(arguments[0]), spread(arguments[1]), spread(arguments[2]), spread(arguments[3])];
        let extraction = if working.base().is_signed() { FieldOp::ExtractSigned } else { FieldOp::ExtractUnsigned };
        match way {
            Way::Extract => each_component(shape.lanes(), |at| bits::bit_field(builder, extraction, x[at], y[0], z[0])),
            Way::Insert => {
                each_component(shape.lanes(), |at| bits::bit_field(builder, FieldOp::Insert(y[at]), x[at], z[0], w[0]))
            }
            Way::Pack(packing) => splat(packing.pack(builder, x)),
            Way::Unpack(packing) => packing.unpack(builder, x[0]),
            Way::Bitcast => bits::bitcast(builder, arguments[0].ty.shape, column_shape(result), x),
            Way::Length => splat(geometry::length(builder, shape, x)),
            Way::Distance => splat(geometry::distance(builder, shape, x, y)),
            Way::Dot => splat(geometry::dot(builder, shape, x, y)),
            Way::Cross => geometry::cross(builder, shape, x, y),
            Way::Normalize => geometry::normalize(builder, shape, x),
            Way::FaceForward => geometry::face_forward(builder, shape, [x, y, z]),
            Way::Reflect => geometry::reflect(builder, shape, x, y),
            _ => geometry::refract(builder, shape, x, y, z[0]),
        }
    }

    /// The second result comes out. So does the first, after it, if the function gives nothing.
    fn twofold(&mut self, function: Twofold, working: Ty, operands: [Components; 2], result: Ty) -> Result<Components> {
        let [first, second] = self.lower.apply_twofold(function, column_shape(working), operands);
        let other = if matches!(function, Twofold::Frexp(_)) { working.with_base(Base::Int) } else { working };
        for (ty, components) in [(working, first), (other, second)].into_iter().skip(usize::from(result != Ty::VOID)) {
            let (place, value) = (self.places.pop_top(), Rvalue::vector(self.numeric(ty)?, components));
            self.store_converted(&place, value, ty)?;
        }
        Ok(first)
    }

    #[cfg_attr(small, inline(never))]
    fn with_effect(
        &mut self,
        unit: &Unit,
        way: Way,
        [first, second, ..]: [Rvalue; 4],
        working: Ty,
    ) -> Result<Components> {
        let ([x, ..], builder) = (first.components(), self.lower.builder());
        let (operation, operand) = match way {
            Way::Interpolate => {
                let place = if first.ty.is_vector() {
                    builder.join(first.components(), first.ty.shape.lanes())
                } else {
                    Value::NONE
                };
                let input = self.places.pop_top();
                let whole = Rvalue::vector(input.pointer.ty, self.lower.interpolate(&input.pointer, place)?);
                return Ok(
                    if input.swizzle.count == 0 { whole } else { self.shuffle(whole, input.swizzle)? }.components()
                );
            }
            Way::Emit(op) => {
                let stream = if first.ty.is_vector() { self.bits(first, true) } else { Some(0) };
                let stream = stream
                    .filter(|&stream| stream < 4)
                    .ok_or(Error::invalid("the stream must be a constant from 0 to 3"))?;
                return Ok(splat(
                    self.lower.builder().append(Record::new(op, Type::VOID, []).with_immediate(stream as u16)),
                ));
            }
            Way::Barrier(flags) => {
                let shared = if unit.stage == Stage::Compute { Barrier::SHARED } else { Barrier::OUTPUT };
                self.lower.barrier(if flags == Barrier::CONTROL { flags | shared } else { flags });
                return Ok(Components::default());
            }
            Way::IsHelper => return Ok(splat(builder.append(Record::new(Op::IsHelper, Type::BOOL, [])))),
            Way::Counter(operation, Some(amount), _) => (operation, builder.i32(amount as u32)),
            Way::CounterSubtract => (AtomicOp::Add, self.lower.apply(Function::IntNegate, Type::I32, [splat(x); 3])[0]),
            Way::Atomic(operation) | Way::Counter(operation, ..) if second.ty.is_vector() => {
                (operation, builder.vector(&[second.components()[0], x]))
            }
            Way::Atomic(operation) | Way::Counter(operation, ..) => (operation, x),
            _ => return Err(UNSUITED),
        };
        let (target, operation) =
            (self.places.pop_top().pointer, (with_sign(operation, working.base()), MemoryScope::Unstated));
        let old = self.lower.atomic(AtomicTarget::Memory(&target), operation, operand, [Barrier::empty(); 2])?;
        Ok(splat(if matches!(way, Way::Counter(_, _, true)) {
            self.lower.builder().binary(Op::IAdd, old, operand)
        } else {
            old
        }))
    }
}
