//! Private arrays that are indexed at run time: in registers through AR if they fit, otherwise in scratch memory.
//!
//! An array is cut into rows of the largest size that divides every index's stride. Each dword of a row is a
//! column, and a column is one channel of a run of registers or scratch elements. Indices are clamped, since a
//! register past the array belongs to another value or another wave. Constant tables have a layout of their own.

use super::address::{Offset, gcd};
use super::sample::needs_named_registers;
use super::tables::Packing;
use super::{Lanes, Selector};
use crate::analysis::ConstantTables;
use crate::arena::List;
use crate::bounded::Bounded;
use crate::error::{Error, Result};
use crate::ir::{Ir, Value, VariableFlags};
use crate::r600::backend::graph::{Cells, Flags, Node, NodeId};
use crate::r600::backend::source::{Class, Src};
use crate::r600::isa::AluOp;

#[derive(Clone, Copy, Default)]
pub(super) struct Array {
    pub variable: Value,
    pub row_bytes: u32,
    pub rows: u32,
    /// Its first register or scratch element.
    pub first: u32,
    /// For an array in registers, the last write to it; otherwise 0.
    pub token: NodeId,
    is_table: bool,
    /// For a constant table.
    pub packing: Packing,
}

impl Array {
    pub(super) fn row_of(&self, bytes: u32) -> u32 {
        bytes.checked_div(self.row_bytes).unwrap_or(0).min(self.rows - 1)
    }

    pub(super) fn column_of(&self, bytes: u32) -> u32 {
        bytes.checked_rem(self.row_bytes).unwrap_or(0) / 4
    }

    fn cell(&self, bytes: u32, index: Src) -> Cell {
        let column = self.column_of(bytes);
        Cell { first: self.first + column / 4 * self.rows + self.row_of(bytes), channel: column % 4, index }
    }
}

/// One dword of an array: a channel of register or element `first`, plus `index` if that is not `NONE`.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    pub first: u32,
    pub channel: u32,
    pub index: Src,
}

/// The most arrays that are indexed at run time. It bounds the search for one.
const MAX_ARRAYS: usize = 1024;
const REGISTER_BYTES: u32 = 16;

/// Notes a load or a store, for the array's layout.
pub(super) fn note(ir: &Ir, access: Value, tables: &ConstantTables, arrays: &mut List<Array>) -> Result<()> {
    let [variable, offset, ..] = ir[access].args;
    let (table, stride) = (tables.original(variable), Offset::of(ir, offset).stride);
    if table.is_some() && stride == 0 {
        return Ok(());
    }
    let (variable, stride) = (table.unwrap_or(variable), if stride.is_multiple_of(4) { stride } else { 4 });
    let is_full = arrays.len() == MAX_ARRAYS;
    match arrays.iter_mut().find(|array| array.variable == variable) {
        Some(array) => array.row_bytes = gcd(array.row_bytes, stride),
        None if is_full => return Err(Error::limit(MAX_ARRAYS as u32, "arrays that are indexed at run time")),
        None => arrays.push(Array { variable, row_bytes: stride, is_table: table.is_some(), ..Array::default() })?,
    }
    Ok(())
}

impl Selector<'_, '_> {
    pub(super) fn place_arrays(&mut self) -> Result<()> {
        let mut next_register = u32::from(self.graph.input_registers).max(1);
        self.avoids_relative_writes = !self.arrays.is_empty()
            && self.is_emulated()
            && self.ir.body().any(|value| needs_named_registers(self.ir, value));
        // Tables come last, since they can do without registers on any target.
        for is_table in [false, true] {
            for at in 0..self.arrays.len() {
                let mut array = self.arrays[at];
                if array.is_table != is_table {
                    continue;
                }
                let bytes = self.ir.variable(array.variable).bytes.get().max(1);
                array.row_bytes = if array.row_bytes == 0 { REGISTER_BYTES } else { array.row_bytes };
                array.rows = 1 + (bytes - 1).checked_div(array.row_bytes).unwrap_or(0);
                if is_table {
                    self.place_table(&mut array, &mut next_register)?;
                } else {
                    self.place_array(&mut array, &mut next_register)?;
                }
                self.arrays[at] = array;
            }
        }
        (0..self.arrays.len())
            .try_for_each(|at| if self.arrays[at].is_table { self.fill_table(at) } else { self.clear_array(at) })
    }

    /// The register below which arrays must end.
    pub(super) fn room_for_arrays(&self) -> u32 {
        let share = self.target.register_share(self.ir.stage()).into();
        if self.target.has_scratch() { self.effort.array_registers } else { share }
    }

    fn place_array(&mut self, array: &mut Array, next_register: &mut u32) -> Result<()> {
        let size = array.rows.saturating_mul(array.row_bytes.div_ceil(REGISTER_BYTES));
        if next_register.saturating_add(size) <= self.room_for_arrays() {
            let channels = (1 << (array.row_bytes / 4).min(4)) - 1;
            self.take_registers(array, size, channels, next_register)?;
        } else {
            array.first = self.take_scratch(size)?;
        }
        Ok(())
    }

    /// Gives `array` the `channels` of `count` registers, from `next` on.
    pub(super) fn take_registers(&mut self, array: &mut Array, count: u32, channels: u8, next: &mut u32) -> Result<()> {
        self.graph.arrays.push(Cells { first: *next as u8, count: count as u8, channels })?;
        (array.first, array.token) = (*next, self.add_token());
        *next += count;
        Ok(())
    }

    /// Gives an array its first contents, unless they are left undefined.
    fn clear_array(&mut self, at: usize) -> Result<()> {
        let array = self.arrays[at];
        let variable = self.ir.variable(array.variable);
        let bytes = if variable.is(VariableFlags::UNSET) { 0 } else { variable.bytes.get() };
        for dword in 0..bytes.div_ceil(4) {
            self.store_cell(at, array.cell(4 * dword, Src::NONE), Src::ZERO);
            self.failure.map_or(Ok(()), Err)?;
        }
        Ok(())
    }

    /// Calls `visit` with the place of the array in the list, each of `lanes`, and its cell.
    fn for_each_cell(&mut self, access: Value, lanes: u8, mut visit: impl FnMut(&mut Self, usize, usize, Cell)) {
        let [variable, offset, ..] = self.ir[access].args;
        let at = self.arrays.iter().position(|array| array.variable == variable).unwrap_or(0);
        let (array, offset) = (self.arrays[at], Offset::of(self.ir, offset));
        for lane in (0..4).filter(|lane| lanes >> lane & 1 != 0) {
            let bytes = offset.constant.wrapping_add(4 * lane as u32);
            let index = if offset.variable.is_some() {
                self.row(&offset, array.row_bytes, 0, array.rows - 1 - array.row_of(bytes))
            } else {
                Src::NONE
            };
            visit(self, at, lane, array.cell(bytes, index));
        }
    }

    /// The constant table that an access goes to, if any.
    fn table_of(&self, access: Value) -> Option<Value> {
        self.tables.as_ref()?.original(self.ir[access].args[0])
    }

    pub(super) fn load_array(&mut self, load: Value) -> Result<Lanes> {
        let (mut lanes, used) = ([Src::NONE; 4], self.used_lanes(load));
        if let Some(variable) = self.table_of(load) {
            // One that is read only at constant offsets has no place.
            let placed = self.arrays.iter().find(|array| array.variable == variable);
            let table = placed.copied().unwrap_or(Array { variable, ..Array::default() });
            let offset = Offset::of(self.ir, self.ir[load].args[1]);
            for (lane, result) in (0..).zip(&mut lanes).filter(|(lane, _)| used >> lane & 1 != 0) {
                *result = self.look_up(&table, &offset, 4 * lane);
            }
            return Ok(lanes);
        }
        self.for_each_cell(load, used, |selector, at, lane, cell| {
            lanes[Bounded(lane)] = match selector.arrays[at].token {
                0 => selector.read_scratch_cell(cell),
                token => selector.read_cell(token, cell),
            };
        });
        Ok(lanes)
    }

    pub(super) fn read_cell(&mut self, token: NodeId, cell: Cell) -> Src {
        let (operand, flags) = cell.operand();
        let src = [operand, Src::NONE, Src::node(token), cell.index];
        Src::node(self.add(Node { src, flags, ..Node::mov(operand) }))
    }

    pub(super) fn store_array(&mut self, store: Value) -> Result<()> {
        if self.table_of(store).is_none() {
            let data = self.lanes_of(self.ir[store].args[2]);
            let lanes = (1 << self.ir[self.ir[store].args[2]].ty().lanes().min(4)) - 1;
            self.for_each_cell(store, lanes, |selector, at, lane, cell| {
                selector.store_cell(at, cell, data[Bounded(lane)])
            });
        }
        Ok(())
    }

    pub(super) fn store_cell(&mut self, at: usize, cell: Cell, data: Src) {
        let array = self.arrays[at];
        match array.token {
            0 => self.write_scratch_cell(cell, data),
            _ if cell.index != Src::NONE && self.avoids_relative_writes => {
                // Every row that the index may reach is written, with the data or with what it has.
                let first_row = (cell.first - array.first).checked_rem(array.rows).unwrap_or(0);
                for step in 0..array.rows - first_row {
                    let (token, row) =
                        (self.arrays[at].token, Cell { first: cell.first + step, index: Src::NONE, ..cell });
                    let (is_this, old) = (self.int2_with(AluOp::SeteInt, cell.index, step), self.read_cell(token, row));
                    let new = self.pick(is_this, data, old);
                    self.arrays[at].token = self.write_cell(token, row, new);
                }
            }
            token => self.arrays[at].token = self.write_cell(token, cell, data),
        }
    }

    fn write_cell(&mut self, token: NodeId, cell: Cell, data: Src) -> NodeId {
        let (operand, flags) = cell.operand();
        // The user of AR must fit the clause that loads it, so it cannot need a lock.
        let data =
            if cell.index != Src::NONE && data.class() == Class::Constant { self.in_register(data) } else { data };
        self.add(Node {
            src: [data, Src::NONE, Src::NONE, cell.index],
            flags: flags | Flags::TO_CELL | Flags::KEEP,
            channels: 1 << cell.channel,
            after: token,
            aux: operand.bits() as u16,
            ..Node::mov(data)
        })
    }
}

impl Cell {
    fn operand(&self) -> (Src, Flags) {
        let operand = Src::fixed(self.first, self.channel);
        if self.index == Src::NONE { (operand, Flags::empty()) } else { (operand.relative(), Flags::RELATIVE) }
    }
}
