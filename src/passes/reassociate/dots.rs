//! Dot products: `(A * B) * v` becomes `A * (B * v)`, and `dot(x * s, y)` becomes `dot(x, y) * s`.

use super::{Regrouper, family};
use crate::bounded::{Bounded, MustFit};
use crate::error::Result;
use crate::ir::{Ir, Op, Record, Value};

/// One operand of a dot product.
type Components = heapless::Vec<Value, 4>;

/// How many matrices or scales are taken out of one dot product.
const MAX_PEELS: usize = 8;

/// Whether `record` is a dot product that there may be a matrix or a scale to take out of.
#[inline]
pub(super) fn is_nested_dot(ir: &Ir, record: &Record) -> bool {
    let is_product = |&component: &Value| matches!(ir[component].op(), Op::Dot | Op::FMul);
    record.op() == Op::Dot
        && family(record) == Op::Dot
        && matches!(ir.operands_of(record), [a, b, ..] if is_product(a) || is_product(b))
}

/// Whether `record` is a dot product that there may be a matrix to take out of.
pub(super) fn is_dot_of_dots(ir: &Ir, record: &Record) -> bool {
    record.op() == Op::Dot && ir.operands_of(record).iter().take(2).any(|&component| ir[component].op() == Op::Dot)
}

impl Regrouper<'_, '_, '_> {
    fn sides(&self, dot: Value) -> [Components; 2] {
        let mut sides = [Components::new(), Components::new()];
        for pair in self.builder.ir.operands(dot).as_chunks::<2>().0 {
            for (side, &component) in sides.iter_mut().zip(pair) {
                side.push(component).must_fit();
            }
        }
        sides
    }

    fn dot(&mut self, a: &[Value], b: &[Value]) -> Result<Value> {
        let mut factors = [[Value::NONE; 2]; 4];
        factors.iter_mut().zip(a.iter().zip(b)).for_each(|(term, (&a, &b))| *term = [a, b]);
        let dot = self.builder.dot(factors.get(..a.len().min(b.len())).unwrap_or_default().as_flattened());
        self.timed(dot)
    }

    pub(super) fn regroup_dot(&mut self, root: Value) -> Result<Option<Value>> {
        let ([mut left, mut right], mut scale, mut peels) = (self.sides(root), Value::NONE, 0);
        let most_uses = if left == right { 2 } else { 1 };
        for _ in 0..2 {
            let mut is_inside = false;
            while peels < MAX_PEELS {
                if let Some(row) = self.peel_matrix(&left, &mut right, is_inside)? {
                    (left, is_inside) = (row, true);
                } else if !self.builder.keeps_lanes()
                    && let Some(factor) = self.peel_scale(&mut left, most_uses)
                {
                    scale = if scale.is_some() { self.binary(Op::FMul, scale, factor)? } else { factor };
                } else {
                    break;
                }
                peels += 1;
            }
            core::mem::swap(&mut left, &mut right);
        }
        if peels == 0 {
            return Ok(None);
        }
        let dot = self.dot(&left, &right)?;
        if scale.is_some() { self.binary(Op::FMul, dot, scale).map(Some) } else { Ok(Some(dot)) }
    }

    /// If `cells` are a row of a matrix product, multiplies `vector` by its right matrix and gives the left one's row.
    /// Every row of the result does the same, and finds that vector made.
    fn peel_matrix(&mut self, cells: &[Value], vector: &mut Components, is_inside: bool) -> Result<Option<Components>> {
        // Inside a longer product a cell is used once for each column of the next matrix.
        let most_uses = if is_inside { 4 } else { 1 };
        let is_cell = |&cell: &Value| family(&self.builder.ir[cell]) == Op::Dot && self.usage[cell].uses <= most_uses;
        let is_local = is_inside || cells.iter().all(|&cell| self.is_private(cell, Op::Dot));
        let is_for_all_rows = |&component: &Value| self.usage[component].uses > 1;
        let Some(&first) =
            cells.first().filter(|_| is_local && cells.iter().all(is_cell) && vector.iter().all(is_for_all_rows))
        else {
            return Ok(None);
        };
        let terms = |cell: Value| self.builder.ir.operands(cell).as_chunks::<2>().0;
        let is_common = |&side: &usize| {
            let agree = |(a, b): (&[Value; 2], &[Value; 2])| a[Bounded(side)] == b[Bounded(side)];
            let is_like_first = |&cell: &Value| {
                terms(cell).len() == terms(first).len() && terms(cell).iter().zip(terms(first)).all(agree)
            };
            cells.iter().skip(1).all(is_like_first)
        };
        let Some(side) = (0..2).find(is_common) else { return Ok(None) };
        let (mut row, mut product) = (Components::new(), Components::new());
        terms(first).iter().for_each(|term| row.push(term[Bounded(side)]).must_fit());
        cells.iter().for_each(|&cell| self.builder.math &= self.builder.ir[cell].math());
        for index in 0..row.len() {
            let mut other_row = Components::new();
            for &cell in cells {
                other_row.push(self.builder.ir.operand(cell, 2 * index + 1 - side)).must_fit();
            }
            product.push(self.dot(&other_row, vector)?).must_fit();
        }
        *vector = product;
        Ok(Some(row))
    }

    /// If all `components` are products with one factor, takes that out of them.
    fn peel_scale(&mut self, components: &mut Components, most_uses: u8) -> Option<Value> {
        let most_uses = most_uses.max(components.len() as u8 - 1);
        let is_product = |&component: &Value| {
            family(&self.builder.ir[component]) == Op::FMul && self.usage[component].uses <= most_uses
        };
        let first = *components.first().filter(|_| components.iter().all(is_product))?;
        let ir = &*self.builder.ir;
        let scale = *ir
            .operands(first)
            .iter()
            .find(|factor| components.iter().all(|&component| ir.operands(component).contains(factor)))?;
        for component in components {
            let [a, b] = ir[*component].pair();
            self.builder.math &= ir[*component].math();
            *component = if a == scale { b } else { a };
        }
        Some(scale)
    }
}
