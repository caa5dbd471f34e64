//! Matrices: their products, their inverses, and their columns and rows as vectors.
//!
//! A matrix in memory is loaded whole, so the [`Lane`] of each cell names it. A dot product with one of its rows or
//! columns is then a component of a matrix product, and the writer's numbering makes one instruction of them all.
//! That choice looks only at the product's own operands, so `Position` is written alike in every shader.

use spirv::{GlslStd450Op as Glsl, Op as Spv};

use super::forms::{Form, Group, Pack, factors, is_precise};
use super::vectors::Lane;
use super::{GLSL_INSTRUCTIONS, Id, Section, Writer};
use crate::ir::{Op, Type, Value};

/// Cells of one matrix, by the first of them.
#[derive(Clone, Copy)]
enum Line {
    /// The start of a row, or all of it.
    Row(Lane),
    /// All of a column.
    Column(Lane),
}

impl Writer<'_, '_> {
    #[inline]
    fn line_of(&self, cells: Pack) -> Option<Line> {
        let first = Some(self.lanes[cells.at(0)]).filter(|first| first.columns != 0)?;
        let all_are = |cell: &dyn Fn(u8) -> Lane| (0..).zip(cells.iter()).all(|(at, &it)| self.lanes[it] == cell(at));
        if all_are(&|column| Lane { column, ..first }) {
            return Some(Line::Row(first));
        }
        (cells.len() == first.rows.into() && all_are(&|row| Lane { row, ..first })).then_some(Line::Column(first))
    }

    /// If `cells` are one component of several vectors in memory, the row of the matrix that those make.
    fn stack(&mut self, cells: Pack, scalar: Type) -> Option<Line> {
        let (ir, first) = (self.ir, self.lanes[cells.at(0)]);
        let is_in_row = |&cell: &Value| {
            let lane = self.lanes[cell];
            ir[cell].op() == Op::Extract
                && ir[ir[cell].vector()].op() == Op::Load
                && lane == Lane::new(lane.id, first.row.into(), first.rows.into())
        };
        if first.rows < 2 || cells.is_splat() || !cells.iter().all(is_in_row) {
            return None;
        }
        let columns: [Id; 4] = core::array::from_fn(|column| self.lanes[cells.at(column)].id);
        let (column, count) = (scalar.with_lanes(first.rows.into()), cells.len());
        let id = self.compute_matrix(Spv::CompositeConstruct, column, count, columns.get(..count)?);
        Some(Line::Row(Lane { id, ..first }.in_matrix(0, count)))
    }

    /// An instruction that gives a matrix of `columns` vectors of type `column`.
    pub(super) fn compute_matrix(&mut self, op: Spv, column: Type, columns: usize, operands: &[Id]) -> Id {
        let ty = self.matrix_type(column, columns as u32);
        self.define_once(Section::Body, op, ty, operands, 0).0
    }

    fn column_of(&mut self, cell: Lane, scalar: Type) -> Id {
        self.compute_once(Spv::CompositeExtract, scalar.with_lanes(cell.rows.into()), &[cell.id, cell.column.into()])
    }

    /// The same cell, in the transpose of its matrix.
    fn transposed(&mut self, cell: Lane, scalar: Type) -> Lane {
        let (Lane { row, rows, column, columns, .. }, id) = (cell, self.whole_matrix(cell, scalar));
        let id = self.compute_matrix(Spv::Transpose, scalar.with_lanes(columns.into()), rows.into(), &[id]);
        Lane::new(id, column.into(), columns.into()).in_matrix(row.into(), rows.into())
    }

    /// Moves cells that share a column, or that are all in one row, into a vector.
    pub(super) fn leave_matrices(&mut self, lanes: &mut [Lane], scalar: Type) {
        if let [first, second, ..] = *lanes
            && first.column != second.column
            && lanes.iter().all(|lane| (lane.id, lane.row) == (first.id, first.row))
        {
            let id = self.transposed(first, scalar).id;
            let turn = |cell: Lane| Lane::new(id, cell.column.into(), cell.columns.into());
            lanes.iter_mut().for_each(|cell| *cell = turn(*cell).in_matrix(first.row.into(), first.rows.into()));
        }
        for at in 0..lanes.len() {
            let Some(&cell) = lanes.get(at).filter(|cell| cell.columns != 0) else { continue };
            let is_beside = |other: &Lane| (other.id, other.column) == (cell.id, cell.column);
            if lanes.iter().filter(|other| is_beside(other)).count() > 1 {
                let id = self.column_of(cell, scalar);
                for other in lanes.iter_mut().filter(|other| is_beside(other)) {
                    *other = Lane::new(id, other.row.into(), other.rows.into());
                }
            }
        }
    }

    fn whole_matrix(&mut self, cell: Lane, scalar: Type) -> Id {
        self.first_columns(cell, cell.columns.into(), scalar)
    }

    /// The first `count` columns of the matrix that `cell` is in.
    fn first_columns(&mut self, cell: Lane, count: usize, scalar: Type) -> Id {
        if count == cell.columns.into() && !cell.is_in_list {
            return cell.id;
        }
        let mut columns = [0; 4];
        let columns = columns.get_mut(..count).unwrap_or_default();
        (0..).zip(&mut *columns).for_each(|(column, id)| *id = self.column_of(Lane { column, ..cell }, scalar));
        self.compute_matrix(Spv::CompositeConstruct, scalar.with_lanes(cell.rows.into()), count, columns)
    }

    /// The matrix that has `columns`, up to the first empty one.
    pub(super) fn matrix_of(&mut self, columns: &[Pack], scalar: Type) -> Id {
        let columns = columns.split(|column| column.is_empty()).next().unwrap_or_default();
        let (count, first) = (columns.len(), columns.first().copied().unwrap_or_default());
        let corner = self.lanes[first.at(0)];
        let all_are = |is_meant: &dyn Fn(u8, Line) -> bool| {
            (0..).zip(columns).all(|(at, &cells)| self.line_of(cells).is_some_and(|line| is_meant(at, line)))
        };
        if all_are(&|column, line| matches!(line, Line::Column(it) if it == Lane { column, ..corner })) {
            return self.first_columns(corner, count, scalar);
        } else if (first.len(), count) == (corner.columns.into(), corner.rows.into())
            && all_are(&|row, line| matches!(line, Line::Row(it) if it == Lane { row, ..corner }))
        {
            return self.transposed(corner, scalar).id;
        }
        let mut ids = [0; 4];
        ids.iter_mut().zip(columns).for_each(|(id, column)| *id = self.vector_of(column));
        let ids = ids.get(..count).unwrap_or(&ids);
        if columns.iter().flat_map(|column| column.iter()).all(|&cell| self.ir.constant(cell).is_some()) {
            let ty = self.matrix_type(scalar.with_lanes(first.len()), count as u32);
            return self.define_constant(Spv::ConstantComposite, ty, ids);
        }
        self.compute_matrix(Spv::CompositeConstruct, scalar.with_lanes(first.len()), count, ids)
    }

    /// An instruction of type `ty` that gives `value`, among others.
    fn product(&mut self, value: Value, op: Spv, ty: Id, operands: &[Id]) -> Id {
        match self.define_once(Section::Body, op, ty, operands, is_precise(&self.ir[value]).into()) {
            (id, true) => self.guard(value, id),
            (id, false) => id,
        }
    }

    /// Whether some of `cells` come from memory that can be written. Other code decides how those loads are joined.
    fn has_shifting_loads(&self, cells: Pack) -> bool {
        cells.iter().any(|&cell| {
            let source = &self.ir[if self.ir[cell].op() == Op::Extract { self.ir[cell].vector() } else { cell }];
            source.op() == Op::Load && !source.access().space().is_read_only()
        })
    }

    /// Gives the id of the scalar, if that is needed alone.
    pub(super) fn write_dot(&mut self, dot: Value) -> Id {
        let ([a, b], scalar) = (factors(self.ir, dot), self.ir[dot].ty());
        let may_be_line = |cells| a != b && !(is_precise(&self.ir[dot]) && self.has_shifting_loads(cells));
        let [left, right] = [a, b].map(may_be_line);
        let lines = [
            if left { self.line_of(a).or_else(|| self.stack(a, scalar)) } else { None },
            self.line_of(b).filter(|_| right),
        ];
        let lane = match (lines, if lines[0].is_some() { b } else { a }) {
            ([Some(Line::Row(left)), Some(Line::Column(right))], _)
            | ([Some(Line::Column(right)), Some(Line::Row(left))], _) => {
                let ty = self.matrix_type(scalar.with_lanes(left.rows.into()), right.columns.into());
                let operands = [self.first_columns(left, a.len(), scalar), self.whole_matrix(right, scalar)];
                let id = self.product(dot, Spv::MatrixTimesMatrix, ty, &operands);
                Lane { id, column: right.column, columns: right.columns, is_in_list: false, ..left }
            }
            ([Some(Line::Row(cell)), _] | [None, Some(Line::Row(cell))], vector) => {
                let ty = self.shape(scalar.with_lanes(cell.rows.into()));
                let operands = [self.first_columns(cell, a.len(), scalar), self.vector_of(&vector)];
                Lane::new(self.product(dot, Spv::MatrixTimesVector, ty, &operands), cell.row.into(), cell.rows.into())
            }
            ([Some(Line::Column(cell)), _] | [None, Some(Line::Column(cell))], vector) => {
                let ty = self.shape(scalar.with_lanes(cell.columns.into()));
                let operands = [self.vector_of(&vector), self.whole_matrix(cell, scalar)];
                let id = self.product(dot, Spv::VectorTimesMatrix, ty, &operands);
                Lane::new(id, cell.column.into(), cell.columns.into())
            }
            ([None, None], _) => {
                let operands = [self.vector_of(&a), self.vector_of(&b)];
                let id = self.compute(Spv::Dot, scalar, &operands);
                Lane::new(self.guard(dot, id), 0, 1)
            }
        };
        self.define_lane(dot, lane);
        self.ids[dot]
    }

    /// If `dot` multiplies `vector` by the upper part of a column, the first cell of that.
    fn top_of_column(&self, dot: Value, vector: Pack) -> Option<Value> {
        let cells = factors(self.ir, dot).into_iter().find(|&side| side != vector)?;
        let top = self.lanes[cells.at(0)];
        let is_column =
            top.columns != 0 && (0..).zip(cells.iter()).all(|(row, &it)| self.lanes[it] == Lane { row, ..top });
        is_column.then(|| cells.at(0))
    }

    /// Dot products with one vector, whose matrix may have to be put together.
    pub(super) fn write_product(&mut self, group: &Group) {
        let (first, [vector, columns @ ..]) = (group.members.at(0), group.operands);
        if factors(self.ir, first).iter().any(|&side| side != vector && self.line_of(side).is_some()) {
            return group.members.iter().for_each(|&dot| _ = self.write_dot(dot));
        }
        let (scalar, rows) = (self.ir[first].ty(), group.members.len());
        let tops = group.members.iter().map(|&dot| self.top_of_column(dot, vector)).collect::<Option<Pack>>();
        let is_one_matrix = |tops: &Pack| tops.iter().all(|&top| self.lanes[top].id == self.lanes[tops.at(0)].id);
        if let Some(tops) = tops.filter(is_one_matrix) {
            // Whole columns of the transpose take fewer words than the upper part of each column.
            let corner = self.transposed(self.lanes[tops.at(0)], scalar);
            let operands = [self.first_columns(corner, vector.len(), scalar), self.vector_of(&vector)];
            let id = self.compute_once(Spv::MatrixTimesVector, scalar.with_lanes(corner.rows.into()), &operands);
            for (&dot, &top) in group.members.iter().zip(tops.iter()) {
                self.define_lane(dot, Lane::new(id, self.lanes[top].column.into(), corner.rows.into()));
            }
            return;
        }
        let (matrix, vector) = (self.matrix_of(&columns, scalar), self.vector_of(&vector));
        let id = match group.form {
            Form::MatrixTimesVector => self.compute(Spv::MatrixTimesVector, scalar.with_lanes(rows), &[matrix, vector]),
            _ => self.compute(Spv::VectorTimesMatrix, scalar.with_lanes(rows), &[vector, matrix]),
        };
        self.define_lanes(group.members, id, 0, rows);
    }

    pub(super) fn write_inverse(&mut self, group: &Group, column: u8, row: u8) {
        let (cell, size) = (group.members.at(0), group.operands[0].len());
        let scalar = self.ir[cell].ty();
        let (matrix, ty) =
            (self.matrix_of(&group.operands, scalar), self.matrix_type(scalar.with_lanes(size), size as u32));
        self.has_extended_instructions = true;
        let id = self.product(cell, Spv::ExtInst, ty, &[GLSL_INSTRUCTIONS, Glsl::MatrixInverse as u32, matrix]);
        self.define_lane(cell, Lane::new(id, row.into(), size).in_matrix(column.into(), size));
    }
}
