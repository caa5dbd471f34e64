//! Products of vectors and matrices, determinants and inverses.

use super::formulas::Formula;
use super::geometry::{cross, dot};
use crate::bounded::Bounded;
use crate::error::Result;
use crate::ir::lanes::unpacked;
use crate::ir::{Builder, Op, Type, Value};
use crate::lower::types::Class;
use crate::lower::{Components, Lower, Rvalue, TypeId, each_component};

/// Floats in columns. A vector is a matrix of one column.
#[derive(Clone, Copy)]
pub(crate) struct Matrix {
    cells: [Components; 4],
    columns: usize,
    /// The type of a column.
    column: Type,
}

#[derive(Clone, Copy)]
pub(crate) enum Product {
    MatrixTimesScalar,
    /// Of a matrix and then a matrix or a vector.
    MatrixTimesMatrix,
    VectorTimesMatrix,
    Outer,
}

impl Lower<'_, '_> {
    /// The number and type of the columns of a float vector or matrix.
    fn dimensions(&self, ty: TypeId) -> Option<(usize, Type)> {
        match &self.types[ty] {
            info if info.class == Class::Matrix => Some((info.count as usize, info.element.shape)),
            _ => ty.shape.is_float().then_some((1, ty.shape)),
        }
    }

    /// Nothing unless `value` is a float scalar, vector or matrix.
    #[inline]
    pub(crate) fn as_matrix(&self, value: Rvalue) -> Option<Matrix> {
        let (columns, column) = self.dimensions(value.ty)?;
        let mut cells = [value.components(); 4];
        if !value.ty.is_vector() {
            let ty = self.types[value.ty].element;
            for (index, cells) in cells.iter_mut().enumerate().take(columns) {
                *cells = self.pool.part(ty, value.start() + index * column.lanes()).components();
            }
        }
        Some(Matrix { cells, columns, column })
    }

    /// A matrix times a vector, as [`Matrix::multiply`] has it. Nothing unless the types suit, with `ty` as the result's.
    #[inline]
    pub(crate) fn transform(&mut self, ty: TypeId, matrix: Rvalue, vector: Rvalue) -> Option<Components> {
        let (info, shape) = (&self.types[matrix.ty], vector.ty.shape);
        let suits = info.class == Class::Matrix && info.element.shape == ty.shape;
        if !suits || shape != ty.shape.with_lanes(info.count as usize) {
            return None;
        }
        // Each turn takes the next row from the low ends of the columns.
        let column = |index: usize| {
            self.pool.part(ty, matrix.start() + index.min(shape.lanes() - 1) * ty.shape.lanes()).contents
        };
        let (mut x, mut y, mut z, mut w) = (column(0), column(1), column(2), column(3));
        Some(each_component(ty.shape.lanes(), |_| {
            let row = x & 0xFFFF | (y & 0xFFFF) << 16 | (z & 0xFFFF) << 32 | w << 48;
            (x, y, z, w) = (x >> 16, y >> 16, z >> 16, w >> 16);
            dot(&mut self.flow.builder, shape, unpacked(row), vector.components())
        }))
    }

    /// `matrix` as a value of type `ty`; nothing if that has other dimensions.
    #[inline]
    pub(crate) fn matrix_value(&mut self, ty: TypeId, matrix: &Matrix) -> Result<Option<Rvalue>> {
        if self.dimensions(ty) != Some((matrix.columns, matrix.column)) {
            return Ok(None);
        } else if ty.is_vector() {
            return Ok(Some(Rvalue::vector(ty, matrix.cells[0])));
        }
        self.aggregate_of(ty, matrix.cells.get(..matrix.columns).unwrap_or_default(), matrix.rows()).map(Some)
    }
}

impl Matrix {
    /// `make` gives each cell by its column and row.
    #[cfg_attr(not(small), inline(always))]
    fn from_fn(columns: usize, column: Type, mut make: impl FnMut(usize, usize) -> Value) -> Matrix {
        let mut cells = [Components::default(); 4];
        for (index, cells) in cells.iter_mut().enumerate().take(columns) {
            *cells = each_component(column.lanes(), |row| make(index, row.0));
        }
        Matrix { cells, columns, column }
    }

    fn rows(&self) -> usize {
        self.column.lanes()
    }

    fn at(&self, column: usize, row: usize) -> Value {
        self.cells[Bounded(column)][Bounded(row)]
    }

    pub(crate) fn is_square(&self) -> bool {
        self.columns == self.rows() && self.columns > 1
    }

    pub(crate) fn transposed(&self) -> Matrix {
        let cells = core::array::from_fn(|column| core::array::from_fn(|row| self.at(row, column)));
        Matrix { cells, columns: self.rows(), column: self.column.with_lanes(self.columns) }
    }

    /// Nothing if the two do not suit each other.
    #[inline]
    pub(crate) fn multiply(&self, builder: &mut Builder, product: Product, other: &Matrix) -> Option<Matrix> {
        // Each cell of the result is a row of the left operand times a column of the right.
        let (rows, right) = match product {
            Product::MatrixTimesScalar => {
                return (other.column == self.column.scalar()).then(|| self.scaled(builder, other.at(0, 0)));
            }
            Product::MatrixTimesMatrix => (self.transposed(), *other),
            Product::VectorTimesMatrix => (*other, *self),
            Product::Outer => (self.transposed(), other.transposed()),
        };
        (rows.column == right.column).then(|| {
            Matrix::from_fn(right.columns, rows.column.with_lanes(rows.columns), |column, row| {
                dot(builder, right.column, rows.cells[Bounded(row)], right.cells[Bounded(column)])
            })
        })
    }

    fn scaled(&self, builder: &mut Builder, factor: Value) -> Matrix {
        Matrix::from_fn(self.columns, self.column, |column, row| builder.binary(Op::FMul, self.at(column, row), factor))
    }

    /// Without one column and one row.
    fn without(&self, column: usize, row: usize) -> Matrix {
        let past = |index: usize, gone: usize| (index + usize::from(index >= gone)).min(3);
        let cells = core::array::from_fn(|c| core::array::from_fn(|r| self.at(past(c, column), past(r, row))));
        Matrix { cells, columns: self.columns - 1, column: self.column.with_lanes(self.rows() - 1) }
    }

    /// The determinant of up to three columns. Value numbering shares the products that cofactors have in common.
    fn small_determinant(&self, builder: &mut Builder) -> Value {
        let [a, b, c, _] = self.cells;
        match self.columns {
            1 => a[0],
            2 => Formula::new(builder, self.column).cross_term(a, b, 0, 1),
            _ => {
                let normal = cross(builder, self.column, b, c);
                dot(builder, self.column, a, normal)
            }
        }
    }

    fn cofactor(&self, builder: &mut Builder, column: usize, row: usize) -> Value {
        let minor = self.without(column, row).small_determinant(builder);
        if (column + row) % 2 == 1 { builder.unary(Op::FNeg, minor) } else { minor }
    }

    /// Of a square matrix.
    pub(crate) fn determinant(&self, builder: &mut Builder) -> Value {
        if self.columns < 4 {
            return self.small_determinant(builder);
        }
        let cofactors = each_component(4, |row| self.cofactor(builder, 0, row.0));
        dot(builder, self.column, self.cells[0], cofactors)
    }

    /// Of a square matrix.
    pub(crate) fn inverse(&self, builder: &mut Builder) -> Matrix {
        let adjugate = Matrix::from_fn(self.columns, self.column, |column, row| self.cofactor(builder, row, column));
        let determinant = dot(builder, self.column, self.cells[0], adjugate.transposed().cells[0]);
        let factor = builder.unary(Op::Rcp, determinant);
        adjugate.scaled(builder, factor)
    }
}
