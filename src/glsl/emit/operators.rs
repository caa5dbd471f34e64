//! Operators, conversions and constructors.

use super::Emitter;
use crate::bounded::Bounded;
use crate::error::{Error, Result};
use crate::glsl::types::{Base, Ty};
use crate::glsl::unit::Unit;
use crate::ir::{Op, Type, Value};
use crate::lower::functions::Function;
use crate::lower::functions::matrices::Product;
use crate::lower::{Components, Lower, Rvalue, each_component, splat};

pub(super) const UNSUITED: Error = Error::internal("an operand does not suit its operation");

/// A vector's components, with a scalar's in all four.
#[cfg_attr(not(small), inline(always))]
pub(super) fn spread(value: Rvalue) -> Components {
    if value.ty.shape.lanes() == 1 { splat(value.components()[0]) } else { value.components() }
}

/// The type of a vector, or of a matrix's column.
pub(super) fn column_shape(ty: Ty) -> Type {
    ty.base().shape().with_lanes(ty.rows())
}

impl Emitter<'_, '_> {
    /// A scalar or a vector counts for each column.
    fn column(&self, value: Rvalue, index: usize) -> Components {
        if value.ty.is_vector() {
            return spread(value);
        }
        let column = self.lower.types[value.ty].element;
        self.lower.part(value, (index * column.shape.lanes()) as u32, column).components()
    }

    /// A value of type `ty`, each of whose columns `make` gives from those of the operands.
    pub(super) fn by_columns(
        &mut self,
        ty: Ty,
        [a, b]: [Rvalue; 2],
        make: &mut dyn FnMut(&mut Lower, Components, Components) -> Components,
    ) -> Result<Rvalue> {
        let mut columns = [Components::default(); 4];
        for (index, column) in columns.iter_mut().enumerate().take(ty.columns()) {
            let (a, b) = (self.column(a, index), self.column(b, index));
            *column = make(&mut self.lower, a, b);
        }
        self.of_columns(ty, &columns)
    }

    fn of_columns(&mut self, ty: Ty, columns: &[Components; 4]) -> Result<Rvalue> {
        let lowered = self.numeric(ty)?;
        if ty.is_vector() {
            return Ok(Rvalue::vector(lowered, columns[0]));
        }
        self.lower.aggregate_of(lowered, columns.get(..ty.columns()).unwrap_or_default(), ty.rows())
    }

    pub(super) fn arithmetic(&mut self, op: Op, is_swapped: bool, ty: Ty) -> Result<Rvalue> {
        let (right, left) = (self.values.pop_top(), self.values.pop_top());
        let (a, b) = if is_swapped { (right, left) } else { (left, right) };
        if !ty.is_vector() {
            return self.by_columns(ty, [a, b], &mut |lower, a, b| lower.binary(op, column_shape(ty), a, b));
        }
        let (shape, a, b) = (a.ty.shape.with_lanes(ty.rows()), spread(a), spread(b));
        // The sign of a remainder is undefined in GLSL. This one is glslang's, and the cheaper for a power of two.
        let components = if op == Op::SRem {
            self.lower.apply(Function::IntModulo, shape, [a, b, b])
        } else {
            self.lower.binary(op, shape, a, b)
        };
        Ok(Rvalue::vector(self.numeric(ty)?, components))
    }

    pub(super) fn product(&mut self, ty: Ty) -> Result<Rvalue> {
        let (right, left, lowered) = (self.values.pop_top(), self.values.pop_top(), self.numeric(ty)?);
        if let Some(components) = if cfg!(small) { None } else { self.lower.transform(lowered, left, right) } {
            return Ok(Rvalue::vector(lowered, components));
        }
        self.multiply(
            ty,
            if left.ty.is_vector() { Product::VectorTimesMatrix } else { Product::MatrixTimesMatrix },
            [left, right],
        )
    }

    pub(super) fn multiply(&mut self, ty: Ty, product: Product, [left, right]: [Rvalue; 2]) -> Result<Rvalue> {
        let (left, right) = self.lower.as_matrix(left).zip(self.lower.as_matrix(right)).ok_or(UNSUITED)?;
        let (result, lowered) =
            (left.multiply(self.lower.builder(), product, &right).ok_or(UNSUITED)?, self.numeric(ty)?);
        self.lower.matrix_value(lowered, &result)?.ok_or(UNSUITED)
    }

    /// `-`, or `!` and `~`.
    pub(super) fn negate(&mut self, operand: Rvalue, is_bitwise: bool) -> Result<Rvalue> {
        let ty = self.ty_of(operand.ty);
        self.by_columns(ty, [operand; 2], &mut |lower, a, _| match ty.base().is_float() {
            false if !is_bitwise => lower.apply(Function::IntNegate, column_shape(ty), [a; 3]),
            is_float => lower.unary(if is_float { Op::FNeg } else { Op::Not }, column_shape(ty), a),
        })
    }

    pub(super) fn increment(&mut self, is_down: bool, gives_old: bool) -> Result<Rvalue> {
        let place = self.places.pop_top();
        let old = self.load(&place)?;
        let ty = self.ty_of(old.ty);
        let (one, op) = (
            number(&mut self.lower, ty.base(), 1),
            [[Op::IAdd, Op::ISub], [Op::FAdd, Op::FSub]][usize::from(ty.base().is_float())][usize::from(is_down)],
        );
        let new =
            self.by_columns(ty, [old; 2], &mut |lower, a, _| lower.binary(op, column_shape(ty), a, splat(one)))?;
        self.store(&place, new).map(|()| if gives_old { old } else { new })
    }

    pub(super) fn equal(&mut self, is_negated: bool) -> Result<Rvalue> {
        let (right, left) = (self.values.pop_top(), self.values.pop_top());
        let count =
            if left.ty.is_vector() { left.ty.shape.lanes() } else { self.lower.count_scalars(left.ty)? as usize };
        let mut all = None;
        for index in 0..count {
            let scalar = |value: Rvalue| match value.ty.is_vector() {
                true => value.components()[Bounded(index)],
                false => self.lower.scalars(value).get(index).copied().unwrap_or_default(),
            };
            let (a, b) = (scalar(left), scalar(right));
            let [holds, ..] = compare_for_equality(&mut self.lower, is_negated, 1, splat(a), splat(b));
            all = Some(all.map_or(holds, |others| {
                self.lower.builder().binary(if is_negated { Op::Or } else { Op::And }, others, holds)
            }));
        }
        Ok(Rvalue::vector(self.numeric(Ty::BOOL)?, splat(all.unwrap_or_default())))
    }

    pub(super) fn convert(&mut self, mut value: Rvalue, to: Base) -> Result<Rvalue> {
        if !value.ty.is_vector() && !to.is_float() {
            // Only a vector's constructor asks for this, and that takes at most four components.
            let first = self.numeric(Ty::vector(self.base_of(value.ty), 4))?;
            value = self.lower.part(value, 0, first);
        }
        let ty = self.ty_of(value.ty);
        let (from, old, new) = (ty.base(), column_shape(ty), column_shape(ty.with_base(to)));
        let op = match (from.is_float(), to.is_float()) {
            _ if from == to => return Ok(value),
            (true, true) => Op::FConvert,
            (true, false) => {
                if to.is_signed() {
                    Op::FToS
                } else {
                    Op::FToU
                }
            }
            (false, true) => {
                if from.is_signed() {
                    Op::SToF
                } else {
                    Op::UToF
                }
            }
            (false, false) => {
                if from.is_signed() {
                    Op::SConvert
                } else {
                    Op::UConvert
                }
            }
        };
        self.by_columns(ty.with_base(to), [value; 2], &mut |lower, a, _| match (from, to) {
            (Base::Bool, _) => {
                let (one, zero) = (number(lower, to, 1), number(lower, to, 0));
                lower.select_components(new, a, splat(one), splat(zero))
            }
            (_, Base::Bool) => {
                let zero = number(lower, from, 0);
                compare_for_equality(lower, true, ty.rows(), a, splat(zero))
            }
            _ => lower.convert(op, old, new, a),
        })
    }

    pub(super) fn construct(&mut self, unit: &Unit, ty: Ty, count: usize) -> Result<Rvalue> {
        let first = self.values.len().saturating_sub(count);
        let result =
            if ty.is_numeric() { self.construct_numeric(ty, first) } else { self.construct_composite(unit, ty, first) };
        self.values.truncate(first);
        result
    }

    fn construct_composite(&mut self, unit: &Unit, ty: Ty, first: usize) -> Result<Rvalue> {
        let lowered = self.data(unit, ty)?;
        let (whole, mut before) = (self.lower.blank_aggregate(lowered)?, 0);
        for &part in self.values.tail(first) {
            self.lower.set_part(whole, before, part);
            before += self.lower.types[part.ty].scalars;
        }
        Ok(whole)
    }

    fn construct_numeric(&mut self, ty: Ty, first: usize) -> Result<Rvalue> {
        let (only, is_alone) = (self.values[first], first + 1 == self.values.len());
        let mut columns = [Components::default(); 4];
        if is_alone && ty.is_vector() && only.ty.is_vector() {
            columns[0] = spread(only);
        } else if is_alone && ty.is_matrix() && only.ty.shape.lanes() == 1 {
            self.fill_matrix(ty, only, &mut columns);
        } else {
            let (mut column, mut row) = (0, 0);
            for &argument in self.values.tail(first) {
                let components = argument.components();
                let scalars = if argument.ty.is_vector() {
                    components.get(..argument.ty.shape.lanes())
                } else {
                    Some(self.lower.scalars(argument))
                };
                for &scalar in scalars.unwrap_or_default() {
                    columns.get_mut(column).into_iter().for_each(|cells| cells[Bounded(row)] = scalar);
                    (column, row) = if row + 1 == ty.rows() { (column + 1, 0) } else { (column, row + 1) };
                }
            }
        }
        self.of_columns(ty, &columns)
    }

    /// A scalar goes on the diagonal. A matrix is cut to size, or filled out from the identity.
    fn fill_matrix(&mut self, ty: Ty, from: Rvalue, columns: &mut [Components; 4]) {
        let (given, is_scalar) = (self.ty_of(from.ty), from.ty.is_vector());
        for (index, column) in columns.iter_mut().enumerate().take(ty.columns()) {
            let cells = self.column(from, index.min(given.columns() - 1));
            *column = each_component(ty.rows(), |row| match is_scalar {
                true if row.0 == index => cells[0],
                false if index < given.columns() && row.0 < given.rows() => cells[row],
                _ => number(&mut self.lower, ty.base(), u8::from(row.0 == index)),
            });
        }
    }
}

pub(super) fn number(lower: &mut Lower, base: Base, value: u8) -> Value {
    let builder = lower.builder();
    if base.is_float() {
        builder.float(base.shape(), value.into())
    } else {
        builder.constant(base.shape(), value.into())
    }
}

/// `==` or `!=` of so many components of any one type.
pub(super) fn compare_for_equality(
    lower: &mut Lower,
    is_negated: bool,
    count: usize,
    a: Components,
    b: Components,
) -> Components {
    let shape = lower.builder().ty(a[0]).with_lanes(count);
    let op = match (shape.scalar(), is_negated) {
        (Type::BOOL, false) => return lower.apply(Function::BoolEqual, shape, [a, b, b]),
        (Type::BOOL, true) => Op::Xor,
        (scalar, false) => {
            if scalar.is_float() {
                Op::FEq
            } else {
                Op::IEq
            }
        }
        (scalar, true) => {
            if scalar.is_float() {
                Op::FNe
            } else {
                Op::INe
            }
        }
    };
    lower.binary(op, shape, a, b)
}
