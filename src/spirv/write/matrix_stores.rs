//! Stores a matrix whole, where the IR stores all its vectors in a row. A row-major one would take a store for each cell.

use spirv::Op as Spv;

use super::forms::Pack;
use super::places::{Column, Index, Place};
use super::{Section, Writer};
use crate::analysis::Offset;
use crate::error::Result;
use crate::ir::{LayoutKind, Op, Value};

impl Writer<'_, '_> {
    /// If `first`, which goes to `place`, begins the stores that fill a matrix, all of them.
    pub(super) fn stores_of_matrix(&self, first: Value, place: &Place) -> Option<Pack> {
        let (Some(Column { index: 0, count, stride, .. }), Index::Constant(0)) = (place.column, place.component) else {
            return None;
        };
        let (ir, column) = (self.ir, place.part.ty);
        if place.part.kind != LayoutKind::Matrix || place.byte != 0 || self.has_substitute(column) {
            return None;
        }
        let (vectors, ty) = match place.is_row_major() {
            true => (column.lanes(), column.with_lanes(count as usize)),
            false => (count as usize, column),
        };
        let (model, start) = (&ir[first], Offset::of(ir, ir[first].offset()));
        let is_vector = |&(number, store): &(u32, Value)| {
            let record = &ir[store];
            record.op() == Op::Store && {
                let offset = Offset::of(ir, record.offset());
                (record.base(), record.access().flags(), ir[record.data()].ty())
                    == (model.base(), model.access().flags(), ty)
                    && offset.constant == start.constant.wrapping_add(stride.wrapping_mul(number))
                    && offset.steps.iter().map(|step| step.term).eq(start.steps.iter().map(|step| step.term))
            }
        };
        let impure = ir.between(ir.prev(first), Value::NONE).filter(|&value| !ir[value].is_pure());
        let stores: Pack = (0..).zip(impure.take(vectors)).take_while(is_vector).map(|(_, store)| store).collect();
        (stores.len() == vectors).then_some(stores)
    }

    /// Writes such `stores` as one, where the last of them stands.
    pub(super) fn write_matrix_store(&mut self, stores: Pack) -> Result<()> {
        let (ir, first, mut vectors) = (self.ir, &self.ir[stores.at(0)], [0; 4]);
        let ty = ir[first.data()].ty();
        for (vector, &store) in vectors.iter_mut().zip(stores.iter()) {
            *vector = self.piece_of(ir[store].data(), 0, ty.lanes() as u32);
        }
        let vectors = vectors.get(..stores.len()).unwrap_or(&vectors);
        let mut matrix = self.compute_matrix(Spv::CompositeConstruct, ty, vectors.len(), vectors);
        let Some(place) = self.locate(first.base(), &Offset::of(ir, first.offset()), 0)? else { return Ok(()) };
        self.operands.pop();
        let pointer = self.chain(place.base, place.part.id);
        if place.is_row_major() {
            matrix = self.compute_matrix(Spv::Transpose, place.part.ty, ty.lanes(), &[matrix]);
        }
        let operands = self.memory_operands(Spv::Store, self.has_volatile_operand(&place), None);
        self.append(Section::Body, Spv::Store, &[pointer, matrix], &operands);
        Ok(())
    }
}
