//! Products of vectors and matrices, determinants and inverses.

use super::formulas::Formula;
use super::ids::{Entry, Kind, Lanes, Sort};
use super::types::Class;
use super::values::{wrong_result, wrong_type};
use super::words::Instruction;
use super::{Reader, op};
use crate::bounded::Bounded;
use crate::error::Result;
use crate::ir::{Op, Type, Value};

/// A vector is a matrix of one column.
#[derive(Clone, Copy)]
struct Matrix {
    cells: [Lanes; 4],
    columns: usize,
    /// The type of a column.
    column: Type,
}

impl Matrix {
    fn rows(&self) -> usize {
        self.column.lanes()
    }

    fn at(&self, column: usize, row: usize) -> Value {
        self.cells[Bounded(column)][Bounded(row)]
    }

    fn transposed(&self) -> Matrix {
        let cells = core::array::from_fn(|column| core::array::from_fn(|row| self.at(row, column)));
        Matrix { cells, columns: self.rows(), column: self.column.with_lanes(self.columns) }
    }

    /// Without one column and one row.
    fn without(&self, column: usize, row: usize) -> Matrix {
        let past = |index: usize, gone: usize| (index + usize::from(index >= gone)).min(3);
        let cells = core::array::from_fn(|c| core::array::from_fn(|r| self.at(past(c, column), past(r, row))));
        Matrix { cells, columns: self.columns - 1, column: self.column.with_lanes(self.rows() - 1) }
    }
}

impl Reader<'_, '_> {
    pub(super) fn dot(&mut self, a: Lanes, b: Lanes, count: usize) -> Value {
        let factors = [a[0], b[0], a[1], b[1], a[2], b[2], a[3], b[3]];
        self.builder().dot(factors.get(..2 * count).unwrap_or(&factors))
    }

    pub(super) fn read_dot(&mut self, instruction: Instruction) -> Result<()> {
        let (shape, a) = self.vector(instruction.word(3))?;
        let sort = self.result(instruction, |ty| ty.is_float() && ty == shape.scalar())?;
        let b = self.lanes(instruction.word(4), shape)?;
        self.define_lanes(instruction, sort, |reader, _| reader.dot(a, b, shape.lanes()))
    }

    pub(super) fn read_scaled_vector(&mut self, instruction: Instruction) -> Result<()> {
        let sort = self.result(instruction, Type::is_float)?;
        let lanes = self.lanes(instruction.word(3), sort.shape)?;
        let [factor, ..] = self.lanes(instruction.word(4), sort.shape.scalar())?;
        self.define_lanes(instruction, sort, |reader, lane| reader.builder().binary(Op::FMul, lanes[lane], factor))
    }

    /// The number and type of the columns of a float vector or matrix.
    fn dimensions(&self, sort: Sort) -> Option<(usize, Type)> {
        let info = self.info(sort);
        if info.class == Class::Matrix {
            Some((info.count as usize, info.element.shape))
        } else {
            sort.shape.is_float().then_some((1, sort.shape))
        }
    }

    fn matrix(&mut self, id: u32) -> Result<Matrix> {
        let value = self.value(id)?;
        let (columns, column) = self.dimensions(value.sort()).ok_or(wrong_type(id))?;
        let mut cells = [value.lanes(); 4];
        if value.kind == Kind::Aggregate {
            let sort = self.info(value.sort()).element;
            for (index, cells) in cells.iter_mut().enumerate().take(columns) {
                *cells = self.pooled(sort, value.low() as usize + index * column.lanes()).lanes();
            }
        }
        Ok(Matrix { cells, columns, column })
    }

    fn define_matrix(&mut self, instruction: Instruction, matrix: &Matrix) -> Result<()> {
        let sort = self.sort(instruction.word(1))?;
        if self.dimensions(sort) != Some((matrix.columns, matrix.column)) {
            return Err(wrong_result());
        } else if sort.is_vector() {
            return self.define(instruction.word(2), Entry::vector(sort, matrix.cells[0]));
        }
        let start = self.pool.len();
        matrix.cells.iter().take(matrix.columns).try_for_each(|&column| self.push_lanes(column, matrix.rows()))?;
        self.define(instruction.word(2), Entry::new(Kind::Aggregate, sort, start as u64))
    }

    /// A matrix of `columns` columns of type `column`, whose cells `make` gives by column and row.
    #[cfg_attr(not(small), inline(always))]
    fn each_cell(
        &mut self,
        columns: usize,
        column: Type,
        mut make: impl FnMut(&mut Self, usize, usize) -> Value,
    ) -> Matrix {
        let mut cells = [Lanes::default(); 4];
        for (index, cells) in cells.iter_mut().enumerate().take(columns) {
            *cells = self.each_lane(column.lanes(), |reader, row| make(reader, index, row));
        }
        Matrix { cells, columns, column }
    }

    pub(super) fn read_matrix_operation(&mut self, instruction: Instruction) -> Result<()> {
        let (opcode, a) = (instruction.opcode(), self.matrix(instruction.word(3))?);
        if opcode == op::Transpose {
            return self.define_matrix(instruction, &a.transposed());
        }
        let b = self.matrix(instruction.word(4))?;
        // Each cell of the result is a row of the left operand times a column of the right.
        let (rows, right) = match opcode {
            op::VectorTimesMatrix => (b, a),
            op::OuterProduct => (a.transposed(), b.transposed()),
            _ => (a.transposed(), b),
        };
        let result = if opcode == op::MatrixTimesScalar && b.column == a.column.scalar() {
            self.each_cell(a.columns, a.column, |reader, column, row| {
                reader.builder().binary(Op::FMul, a.at(column, row), b.at(0, 0))
            })
        } else if rows.column == right.column {
            self.each_cell(right.columns, rows.column.with_lanes(rows.columns), |reader, column, row| {
                reader.dot(rows.cells[Bounded(row)], right.cells[Bounded(column)], right.rows())
            })
        } else {
            return Err(wrong_type(instruction.word(4)));
        };
        self.define_matrix(instruction, &result)
    }

    fn square_matrix(&mut self, id: u32) -> Result<Matrix> {
        Some(self.matrix(id)?)
            .filter(|matrix| matrix.columns == matrix.rows() && matrix.columns > 1)
            .ok_or(wrong_type(id))
    }

    /// The determinant of up to three columns. Value numbering shares the products that cofactors have in common.
    fn small_determinant(&mut self, matrix: &Matrix) -> Value {
        let [a, b, c, _] = matrix.cells;
        let mut formula = Formula::new(self.builder(), matrix.column);
        match matrix.columns {
            1 => a[0],
            2 => formula.cross_term(a, b, 0, 1),
            _ => {
                let cross = self.cross(matrix.column, b, c);
                self.dot(a, cross, 3)
            }
        }
    }

    pub(super) fn cross(&mut self, shape: Type, a: Lanes, b: Lanes) -> Lanes {
        self.each_lane(3, |reader, lane| {
            Formula::new(reader.builder(), shape).cross_term(a, b, (lane + 1) % 3, (lane + 2) % 3)
        })
    }

    fn cofactor(&mut self, matrix: &Matrix, column: usize, row: usize) -> Value {
        let minor = self.small_determinant(&matrix.without(column, row));
        if (column + row) % 2 == 1 { self.builder().unary(Op::FNeg, minor) } else { minor }
    }

    fn determinant(&mut self, matrix: &Matrix) -> Value {
        if matrix.columns < 4 {
            return self.small_determinant(matrix);
        }
        let cofactors = self.each_lane(4, |reader, row| reader.cofactor(matrix, 0, row));
        self.dot(matrix.cells[0], cofactors, 4)
    }

    pub(super) fn read_determinant(&mut self, instruction: Instruction) -> Result<()> {
        let matrix = self.square_matrix(instruction.word(5))?;
        let determinant = self.determinant(&matrix);
        self.define_whole(instruction, matrix.column.scalar(), determinant)
    }

    pub(super) fn read_inverse(&mut self, instruction: Instruction) -> Result<()> {
        let matrix = self.square_matrix(instruction.word(5))?;
        let adjugate =
            self.each_cell(matrix.columns, matrix.column, |reader, column, row| reader.cofactor(&matrix, row, column));
        let determinant = self.dot(matrix.cells[0], adjugate.transposed().cells[0], matrix.rows());
        let scale = self.builder().unary(Op::Rcp, determinant);
        let inverse = self.each_cell(matrix.columns, matrix.column, |reader, column, row| {
            reader.builder().binary(Op::FMul, adjugate.at(column, row), scale)
        });
        self.define_matrix(instruction, &inverse)
    }
}
