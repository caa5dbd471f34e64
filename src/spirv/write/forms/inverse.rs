//! Knows again a determinant, and the cells of a matrix's inverse.
//!
//! A cell is a cofactor times the reciprocal of the determinant. The determinant holds every cell of the matrix, so the
//! matrix is read from it; then the cofactor is compared with each that the matrix has.
//!
//! Spelt out, an inverse takes 150 instructions. It is formed whatever the permissions: SPIR-V gives `MatrixInverse` no
//! precision to keep, and without them only lowering makes a reciprocal. The match looks at nothing but the expression.

use super::functions::{INEXACT, Matcher, either, other};
use super::{Form, Forms, Group, Pack};
use crate::ir::{FastMath, Op, Value};

/// The columns of a square matrix. Those past its size are empty.
type Matrix = [Pack; 4];

/// A matrix, and the reciprocal of its determinant.
#[derive(Clone, Copy, Default)]
pub(super) struct Inverted {
    reciprocal: Value,
    matrix: Matrix,
}

/// Without one column and one row.
fn minor(matrix: &Matrix, column: usize, row: usize) -> Matrix {
    core::array::from_fn(|index| {
        let cells = matrix.get(index + usize::from(index >= column)).copied().unwrap_or_default();
        (0..3).map(|index| cells.at(index + usize::from(index >= row))).collect()
    })
}

impl Matcher<'_, '_> {
    /// The matrix of a determinant of three columns.
    fn triple_product(self, value: Value) -> Option<Matrix> {
        let [a, normal] = self.dot(value)?;
        self.cross(normal).map(|[b, c]| [a, b, c, Pack::default()])
    }

    /// Whether `value` is the determinant of up to three columns.
    fn is_small_determinant(self, value: Value, [a, b, c, _]: Matrix) -> bool {
        match a.len() {
            1 => value == a.at(0),
            2 => self.is_cross_term(value, [a, b], 0, 1),
            _ => self.dot(value).is_some_and(|[first, normal]| {
                first == a && (0..3).all(|at| self.is_cross_term(normal.at(at), [b, c], (at + 1) % 3, (at + 2) % 3))
            }),
        }
    }

    fn is_cofactor(self, value: Value, matrix: &Matrix, column: usize, row: usize) -> bool {
        let unsigned = if (column + row) % 2 == 1 { self.unary(value, Op::FNeg) } else { Some(value) };
        unsigned.is_some_and(|unsigned| self.is_small_determinant(unsigned, minor(matrix, column, row)))
    }

    /// The matrix of a determinant that is expanded along its first column.
    fn expanded(self, determinant: Value) -> Option<Matrix> {
        let ([first, cofactors], none) = (self.dot(determinant)?, Pack::default());
        let (lower, without_second) = (cofactors.at(0), self.unary(cofactors.at(1), Op::FNeg)?);
        let matrix = match first.len() {
            2 => [first, Pack::of(&[without_second, lower]), none, none],
            3 => {
                // The second cofactor is the negation of a cross product's second component.
                let ([x_plus, x_minus], [y_plus, y_minus]) =
                    (self.cross_term(lower)?, self.cross_term(without_second)?);
                either(x_plus, |b1, c2| {
                    either(x_minus, |b2, c1| {
                        let [b0, c0] = [other(y_plus, c2)?, other(y_minus, b2)?];
                        Some([first, Pack::of(&[b0, b1, b2]), Pack::of(&[c0, c1, c2]), none])
                    })
                })?
            }
            _ => {
                let ([mut b, mut c, mut d, _], top) =
                    (self.triple_product(lower)?, self.triple_product(without_second)?);
                [&mut b, &mut c, &mut d].into_iter().zip(top).for_each(|(column, top)| column.push_front(top.at(0)));
                [first, b, c, d]
            }
        };
        (0..first.len()).all(|row| self.is_cofactor(cofactors.at(row), &matrix, 0, row)).then_some(matrix)
    }
}

impl Forms<'_, '_> {
    /// One of four columns. Smaller ones are no longer than their cross products.
    pub(super) fn find_determinant(&self, dot: Value) -> Option<Group> {
        let ends_in_negation = self.ir[self.ir.operand(dot, 7)].op() == Op::FNeg;
        let matrix = ends_in_negation.then(|| Matcher { ir: self.ir, needed: INEXACT }.expanded(dot))??;
        Some(Group::of_one(dot, Form::Determinant, &matrix))
    }

    #[inline]
    pub(super) fn find_inverse(&mut self, value: Value) -> Option<Group> {
        let it = Matcher { ir: self.ir, needed: FastMath::empty() };
        let (cofactor, reciprocal) = either(it.binary(value, Op::FMul)?, |a, b| it.is(b, Op::Rcp).then_some((a, b)))?;
        if reciprocal != self.inverted.reciprocal {
            self.inverted = Inverted { reciprocal, matrix: it.expanded(self.ir[reciprocal].lhs())? };
        }
        let (matrix, size) = (&self.inverted.matrix, self.inverted.matrix[0].len());
        let mut cells = (0..size).flat_map(|column| (0..size).map(move |row| (column, row)));
        let (column, row) = cells.find(|&(column, row)| it.is_cofactor(cofactor, matrix, row, column))?;
        Some(Group::of_one(value, Form::Inverse { column: column as u8, row: row as u8 }, matrix))
    }
}
