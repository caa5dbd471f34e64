//! Private arrays that are indexed at run time: in registers through AR if they fit, otherwise in scratch memory.
//!
//! An array is cut into rows of the largest size that divides every index's stride. Each dword of a row is a
//! column, and a column is one channel of a run of registers or scratch elements. Indices are clamped, since a
//! register past the array belongs to another value or another wave. Narrow arrays lie side by side. A large one
//! is packed as a constant table is, with several rows to a register, and each access selects among those.

use super::address::row;
use super::builder::Builder;
use super::sample::needs_named_registers;
use super::scratch::Cell;
use super::tables::{self, Packing, Table};
use super::{Context, at};
use crate::analysis::ConstantTables;
use crate::arena::{List, Scratch};
use crate::bounded::Bounded;
use crate::error::{Error, Result};
use crate::ir::{Ir, Value, VariableFlags};
use crate::r600::isa::AluOp;
use crate::r600::mir::{ArrayRegisters, Channel, Channels, Class, EMPTY, Kind, Node, NodeId, Src, Vec4};
use crate::r600::offset::{Offset, gcd};

/// The most arrays that are indexed at run time. It bounds the search for one.
const MAX_ARRAYS: usize = 1024;
const REGISTER_BYTES: u32 = 16;
/// Packing adds about three groups to an access. It is done if it saves this many registers, or avoids scratch memory.
const WORTH_PACKING: u32 = 12;

/// The registers that arrays have not taken.
pub(super) struct Room {
    pub next: u32,
    /// The first register of the last narrow array, and how many of its channels are taken. It ends at `next` or before.
    narrow: Option<(u32, u32)>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Array {
    pub variable: Value,
    pub row_bytes: u32,
    pub rows: u32,
    /// Its first register or scratch element.
    pub first: u32,
    /// For an array in registers, the last write to it; otherwise `NONE`.
    pub token: NodeId,
    /// The channel of its first column.
    first_channel: u32,
    /// Whether it has the layout of a table, although it is written.
    is_packed: bool,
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
        if self.is_packed {
            return self.packed_cell(self.row_of(bytes), column, index);
        }
        Cell {
            first: self.first + column / 4 * self.rows + self.row_of(bytes),
            channel: Channel::of_dword(self.first_channel + column),
            index,
        }
    }

    /// The cell of one component of an access at `offset`.
    fn cell_at(&self, cx: &mut Context, offset: &Offset, component: usize) -> Cell {
        let bytes = offset.constant.wrapping_add(4 * component as u32);
        let last_row = self.rows - 1 - self.row_of(bytes);
        self.cell(
            bytes,
            if offset.variable.is_some() { row(cx, offset, self.row_bytes, 0, last_row) } else { Src::NONE },
        )
    }

    /// For a packed array, the row of one component of an access at a run-time `offset`, and its column.
    fn packed_place(&self, cx: &mut Context, offset: &Offset, component: usize) -> Option<(Src, u32)> {
        let bytes = offset.constant.wrapping_add(4 * component as u32);
        (self.is_packed && offset.variable.is_some())
            .then(|| (row(cx, offset, self.row_bytes, self.row_of(bytes), self.rows - 1), self.column_of(bytes)))
    }

    fn take(&mut self, mir: &mut Builder, first: u32, count: u32, channels: Channels) -> Result<()> {
        mir.add_array(ArrayRegisters { first: first as u8, count: count as u8, channels })?;
        (self.first, self.token) = (first, mir.add_token());
        Ok(())
    }

    /// Takes `count` whole registers.
    pub(super) fn take_registers(&mut self, mir: &mut Builder, count: u32, room: &mut Room) -> Result<()> {
        let first = room.next;
        *room = Room { next: first + count, narrow: None };
        self.take(mir, first, count, Channels::all())
    }

    fn place(&mut self, cx: &mut Context, room: &mut Room, may_pack: bool) -> Result<()> {
        let (columns, end) = (self.row_bytes / 4, room_for_arrays(cx));
        let (size, packed_size) = (self.rows.saturating_mul(columns.div_ceil(4)), self.elements());
        let (first, taken) = room.narrow.filter(|(_, taken)| taken + columns <= 4).unwrap_or((room.next, 0));
        let (plain_end, packed_end) =
            (first.saturating_add(size).max(room.next), room.next.saturating_add(packed_size));
        if may_pack && packed_end <= end && (plain_end > end || plain_end >= packed_end + WORTH_PACKING) {
            self.is_packed = true;
            self.take_registers(&mut cx.mir, packed_size, room)
        } else if plain_end > end {
            cx.scratch.take(&mut cx.mir, size).map(|first| self.first = first)
        } else if columns >= 4 {
            self.take_registers(&mut cx.mir, size, room)
        } else {
            (self.first_channel, *room) = (taken, Room { next: plain_end, narrow: Some((first, taken + columns)) });
            self.take(&mut cx.mir, first, size, Channels::from_bits_truncate(((1 << columns) - 1) << taken))
        }
    }

    /// Gives it its first contents, unless they are left undefined.
    fn clear(&mut self, cx: &mut Context) -> Result<()> {
        let variable = cx.ir.variable(self.variable);
        let bytes = if variable.is(VariableFlags::UNSET) { 0 } else { variable.bytes.get() };
        for dword in 0..bytes.div_ceil(4) {
            self.write(cx, self.cell(4 * dword, Src::NONE), Src::ZERO);
            cx.mir.status()?;
        }
        Ok(())
    }

    pub(super) fn read(&self, cx: &mut Context, cell: Cell) -> Src {
        if !self.token.is_some() {
            return cx.scratch.read_cell(&mut cx.mir, cell);
        }
        let direct = Src::fixed(cell.first, cell.channel);
        let operand = if cell.index == Src::NONE { direct } else { direct.relative() };
        Src::node(
            cx.mir.add(Node { src: [operand, Src::NONE, Src::node(self.token), cell.index], ..Node::mov(operand) }),
        )
    }

    pub(super) fn write(&mut self, cx: &mut Context, cell: Cell, data: Src) {
        if !self.token.is_some() {
            return cx.scratch.write_cell(&mut cx.mir, cell, data);
        }
        // The user of AR must fit the clause that loads it, so it cannot need a lock.
        let data =
            if cell.index != Src::NONE && data.class() == Class::Constant { cx.mir.in_register(data) } else { data };
        let write =
            Node::new(Kind::WriteArray { register: cell.first as u8 }, [data, Src::NONE, Src::NONE, cell.index]);
        self.token = cx.mir.add(Node { overwrites: self.token, ..write.in_channel(cell.channel).kept() });
    }

    /// A write to registers without AR: every row that the index may reach gets the data, or what it has.
    #[cold]
    fn write_each_row(&mut self, cx: &mut Context, cell: Cell, data: Src) {
        let first_row = (cell.first - self.first).checked_rem(self.rows).unwrap_or(0);
        for step in 0..self.rows - first_row {
            let row = Cell { first: cell.first + step, index: Src::NONE, ..cell };
            let (is_this, old) = (cx.mir.int2_with(AluOp::SeteInt, cell.index, step), self.read(cx, row));
            let new = cx.mir.pick(is_this, data, old);
            self.write(cx, row, new);
        }
    }
}

/// The register below which arrays must end.
pub(super) fn room_for_arrays(cx: &Context) -> u32 {
    if cx.target.has_scratch() { cx.policy.array_registers } else { cx.policy.register_budget }
}

pub(super) struct Arrays<'s> {
    list: List<'s, Array>,
    /// Found only if the shader has a private array.
    tables: Option<ConstantTables<'s>>,
    /// Cemu makes invalid GLSL of a size query or a cube's index in a program that has a relative write.
    avoids_relative_writes: bool,
    scratch: Scratch<'s>,
}

impl<'s> Arrays<'s> {
    #[inline]
    pub(super) fn new(scratch: Scratch<'s>) -> Result<Self> {
        Ok(Self { list: scratch.list(0)?, tables: None, avoids_relative_writes: false, scratch })
    }

    /// Notes a load or a store, for the array's layout.
    pub(super) fn note(&mut self, ir: &Ir, access: Value) -> Result<()> {
        let tables = match &mut self.tables {
            Some(tables) => tables,
            none => none.insert(ConstantTables::find(ir, self.scratch)?),
        };
        let (variable, offset) = (ir[access].base(), ir[access].offset());
        let (table, stride) = (tables.original(variable), Offset::of(ir, offset).stride);
        if table.is_some() && stride == 0 {
            return Ok(());
        }
        let (variable, stride) = (table.unwrap_or(variable), if stride.is_multiple_of(4) { stride } else { 4 });
        let (is_full, is_table) = (self.list.len() == MAX_ARRAYS, table.is_some());
        match self.list.iter_mut().find(|array| array.variable == variable) {
            Some(array) => array.row_bytes = gcd(array.row_bytes, stride),
            None if is_full => return Err(Error::limit(MAX_ARRAYS as u32, "arrays that are indexed at run time")),
            None => self.list.push(Array { variable, row_bytes: stride, is_table, ..Array::default() })?,
        }
        Ok(())
    }

    /// Finds each array a place, after the input registers, and gives it its first contents.
    pub(super) fn place(&mut self, cx: &mut Context) -> Result<()> {
        let (ir, Some(tables)) = (cx.ir, &self.tables) else { return Ok(()) };
        let mut room = Room { next: u32::from(cx.mir.next_input_register()).max(1), narrow: None };
        self.avoids_relative_writes = cx.mir.is_emulated() && ir.body().any(|value| needs_named_registers(ir, value));
        // Tables come last, since they can do without registers on any target.
        for is_table in [false, true] {
            for array in self.list.iter_mut().filter(|array| array.is_table == is_table) {
                let (variable, bytes) = (array.variable, ir.variable(array.variable).bytes.get().max(1));
                array.row_bytes = if array.row_bytes == 0 { REGISTER_BYTES } else { array.row_bytes };
                array.rows = 1 + (bytes - 1).checked_div(array.row_bytes).unwrap_or(0);
                let placed = match is_table {
                    true => Table::new(array, tables, ir).place(cx, &mut room),
                    false => array.place(cx, &mut room, !self.avoids_relative_writes),
                };
                placed.map_err(|error| at(error, variable))?;
            }
        }
        self.list.iter_mut().try_for_each(|array| {
            let filled = if array.is_table { Table::new(array, tables, ir).fill(cx) } else { array.clear(cx) };
            filled.map_err(|error| at(error, array.variable))
        })
    }

    fn position(&self, variable: Value) -> Option<usize> {
        self.list.iter().position(|array| array.variable == variable)
    }

    /// The constant table that a variable is, or has the same contents as.
    fn table_of(&self, variable: Value) -> Option<(Value, &ConstantTables<'s>)> {
        let tables = self.tables.as_ref()?;
        Some((tables.original(variable)?, tables))
    }

    pub(super) fn load(&self, cx: &mut Context, load: Value) -> Vec4 {
        let (variable, offset) = (cx.ir[load].base(), cx.ir[load].offset());
        let (offset, used, table) = (Offset::of(cx.ir, offset), cx.used_components(load), self.table_of(variable));
        let variable = table.map_or(variable, |(original, _)| original);
        // A table that is read only at constant offsets has no place.
        let mut array = self.position(variable).map_or(Array { variable, ..Array::default() }, |at| self.list[at]);
        let mut results = EMPTY;
        for component in (0..4).filter(|component| used >> component & 1 != 0) {
            results[Bounded(component)] = match table {
                Some((_, tables)) => Table::new(&mut array, tables, cx.ir).look_up(cx, &offset, 4 * component as u32),
                None => match array.packed_place(cx, &offset, component) {
                    Some((row, column)) => tables::read_entry(cx, &array, row, column),
                    None => {
                        let cell = array.cell_at(cx, &offset, component);
                        array.read(cx, cell)
                    }
                },
            };
        }
        results
    }

    pub(super) fn store(&mut self, cx: &mut Context, store: Value) {
        let (variable, offset, data) = (cx.ir[store].base(), cx.ir[store].offset(), cx.ir[store].data());
        // A table has its contents already.
        let Some(at) = self.position(variable).filter(|_| self.table_of(variable).is_none()) else { return };
        let (array, count, data) = (&mut self.list[at], cx.ir[data].ty().lanes(), cx.components_of(data));
        let offset = Offset::of(cx.ir, offset);
        for (component, dword) in data.into_iter().enumerate().take(count) {
            if let Some((row, column)) = array.packed_place(cx, &offset, component) {
                tables::write_entry(cx, array, row, column, dword);
                continue;
            }
            let cell = array.cell_at(cx, &offset, component);
            if self.avoids_relative_writes && array.token.is_some() && cell.index != Src::NONE {
                array.write_each_row(cx, cell, dword);
            } else {
                array.write(cx, cell, dword);
            }
        }
    }
}
