//! Constant tables: filled once at the start, four dwords to a register or a scratch element.
//!
//! A table has rows and columns, as any array has. Only whole elements can be indexed, so its columns are taken in bands
//! of four, two or one, and a narrow band puts two or four rows side by side. A look-up reads those, and selects by the
//! low bits of the row. For a table of `vec3`:
//!
//! ```text
//! element 0: x0 y0 x1 y1      element 2: z0 z1 z2 z3
//! element 1: x2 y2 x3 y3
//! ```
//!
//! In a large table of small integers, two or four rows of a column also share each dword.
//!
//! A table that is very small, or has no room on a target without scratch memory, stays in the code as literals, and a
//! look-up selects among them all.

use super::Context;
use super::address::row;
use super::arrays::{Array, Room, room_for_arrays};
use super::builder::{Builder, Derivation};
use super::scratch::Cell;
use crate::analysis::ConstantTables;
use crate::error::Result;
use crate::ir::Ir;
use crate::r600::isa::AluOp;
use crate::r600::mir::{Channel, Channels, Src};
use crate::r600::offset::Offset;

/// Up to this many dwords, selecting among literals takes no longer than indexing.
const FEW_DWORDS: u32 = 16;
/// Above this many, the registers that narrow fields save are worth their shift and mask.
const MANY_DWORDS: u32 = 64;

/// How the entries of a table are stored.
#[derive(Clone, Copy, Default)]
pub(super) struct Packing {
    /// 2 to this power of rows share a dword.
    field_rows: u32,
    /// What is taken from every entry, if they do.
    least: u32,
    is_literal: bool,
}

impl Packing {
    fn of(words: &[Option<u32>]) -> Packing {
        let numbers = words.iter().map(|word| word.unwrap_or(0) as i32);
        let (least, most) = (numbers.clone().min().unwrap_or(0), numbers.max().unwrap_or(0));
        let field_rows = match most.abs_diff(least) {
            _ if words.len() as u32 <= MANY_DWORDS => return Packing::default(),
            0..=0xFF => 2,
            0x100..=0xFFFF => 1,
            _ => return Packing::default(),
        };
        // Nothing need be added back where the entries fit as they are.
        let fits = least >= 0 && (most as u32) >> (32 >> field_rows) == 0;
        Packing { field_rows, least: if fits { 0 } else { least as u32 }, is_literal: false }
    }

    fn field_bits(self) -> u32 {
        32 >> self.field_rows
    }
}

/// Columns that lie side by side.
#[derive(Clone, Copy)]
struct Band {
    column: u32,
    /// 2 to this power of rows share an element.
    element_rows: u32,
    /// Its first element, counted from the table's.
    first: u32,
}

impl Band {
    fn width(self) -> u32 {
        4 >> self.element_rows
    }

    fn elements(self, table: &Array) -> u32 {
        (table.dword_rows() + (1 << self.element_rows) - 1) >> self.element_rows
    }
}

impl Array {
    fn columns(&self) -> u32 {
        self.row_bytes / 4
    }

    fn dword_rows(&self) -> u32 {
        (self.rows + (1 << self.packing.field_rows) - 1) >> self.packing.field_rows
    }

    fn band_of(&self, column: u32) -> Band {
        let (rows, whole) = (self.dword_rows(), self.columns() / 4);
        match (column.checked_sub(4 * whole), self.columns() % 4) {
            (None, _) => Band { column: column & !3, element_rows: 0, first: column / 4 * rows },
            (Some(0 | 1), 2 | 3) => Band { column: 4 * whole, element_rows: 1, first: whole * rows },
            (Some(before), _) => Band { column, element_rows: 2, first: whole * rows + before / 2 * rows.div_ceil(2) },
        }
    }

    pub(super) fn elements(&self) -> u32 {
        let last = self.band_of(self.columns().saturating_sub(1));
        last.first + last.elements(self)
    }

    /// Where a row of dwords has a column, `index` elements further on.
    pub(super) fn packed_cell(&self, row: u32, column: u32, index: Src) -> Cell {
        let band = self.band_of(column);
        let channel = Channel::of_dword(row * band.width() + column - band.column);
        Cell { first: self.first + band.first + (row >> band.element_rows), channel, index }
    }

    /// The element of a run-time row, and how many rows of dwords that has of `column`.
    fn element_of(&self, mir: &mut Builder, row: Src, column: u32) -> (Src, u32) {
        let element_rows = self.band_of(column).element_rows;
        let shift = self.packing.field_rows + element_rows;
        (if shift == 0 { row } else { with_constant(mir, AluOp::LshrInt, row, shift) }, 1 << element_rows)
    }
}

/// An array with its constant contents.
pub(super) struct Table<'t> {
    array: &'t mut Array,
    words: &'t [Option<u32>],
}

impl<'t> Table<'t> {
    pub(super) fn new(array: &'t mut Array, tables: &'t ConstantTables, ir: &Ir) -> Self {
        Self { words: tables.words(ir, array.variable), array }
    }

    /// What is stored for one column, in one row of dwords.
    fn dword(&self, row: u32, column: u32) -> u32 {
        let packing = self.array.packing;
        (0..1 << packing.field_rows).fold(0, |dword, field| {
            let word = self.words.get((((row << packing.field_rows) + field) * self.array.columns() + column) as usize);
            let entry = word.map_or(0, |word| word.unwrap_or(0).wrapping_sub(packing.least));
            dword | entry.wrapping_shl(field * packing.field_bits())
        })
    }

    pub(super) fn place(self, cx: &mut Context, room: &mut Room) -> Result<()> {
        let table = self.array;
        table.packing = Packing::of(self.words);
        let (size, has_scratch) = (table.elements(), cx.target.has_scratch());
        let fits = cx.policy.has_tables_in_registers && room.next + size <= room_for_arrays(cx);
        if table.dword_rows() * table.columns() <= FEW_DWORDS || (!fits && !has_scratch) {
            table.packing.is_literal = true;
        } else if fits {
            table.take_registers(&mut cx.mir, size, room)?;
        } else {
            table.first = cx.scratch.take(&mut cx.mir, size)?;
        }
        Ok(())
    }

    pub(super) fn fill(self, cx: &mut Context) -> Result<()> {
        let layout = *self.array;
        let bands = (0..layout.columns()).map(|column| (column, layout.band_of(column)));
        for (_, band) in bands.filter(|(column, band)| !layout.packing.is_literal && *column == band.column) {
            for element in 0..band.elements(&layout) {
                let cell = |channel| Cell { first: layout.first + band.first + element, channel, index: Src::NONE };
                let dwords = Channel::ALL.map(|channel| {
                    let row = (element << band.element_rows) + (channel.number() >> (2 - band.element_rows));
                    cx.mir.int(self.dword(row, band.column + (channel.number() & (band.width() - 1))))
                });
                if layout.token.is_some() {
                    Channel::ALL.into_iter().for_each(|channel| self.array.write(cx, cell(channel), dwords[channel]));
                } else {
                    cx.scratch.write(&mut cx.mir, cell(Channel::X), dwords);
                }
                cx.mir.status()?;
            }
        }
        Ok(())
    }

    /// The dword `extra` bytes past `offset`.
    pub(super) fn look_up(&self, cx: &mut Context, offset: &Offset, extra: u32) -> Src {
        let (table, bytes) = (&*self.array, offset.constant.wrapping_add(extra));
        if !offset.variable.is_some() {
            return cx.mir.int(self.words.get(bytes as usize / 4).copied().flatten().unwrap_or(0));
        }
        let (packing, column) = (table.packing, table.column_of(bytes));
        // Selects need no clamp: whatever the row's bits are, they give an entry.
        let last_row = if packing.is_literal { u32::MAX } else { table.rows - 1 };
        let row = row(cx, offset, table.row_bytes, table.row_of(bytes), last_row);
        let dword = if packing.is_literal {
            select_by_bits(cx, row, packing.field_rows, table.dword_rows(), &|cx, row| {
                cx.mir.int(self.dword(row, column))
            })
        } else {
            read_entry(cx, table, row, column)
        };
        if packing.field_rows == 0 {
            return dword;
        }
        let mir = &mut cx.mir;
        let field = with_constant(mir, AluOp::AndInt, row, (1 << packing.field_rows) - 1);
        let shift = with_constant(mir, AluOp::LshlInt, field, packing.field_bits().trailing_zeros());
        // The bits that come in are masked, so either shift would do; emulators have only this one.
        let shifted = mir.int2(AluOp::AshrInt, dword, shift);
        let entry = mir.int2_with(AluOp::AndInt, shifted, (1 << packing.field_bits()) - 1);
        mir.plus(entry, packing.least)
    }
}

/// The dword that holds an entry, from registers or scratch memory.
pub(super) fn read_entry(cx: &mut Context, table: &Array, row: Src, column: u32) -> Src {
    let ((index, rows), field_rows) = (table.element_of(&mut cx.mir, row, column), table.packing.field_rows);
    let cell = |row: u32| table.packed_cell(row, column, index);
    if table.token.is_some() {
        return select_by_bits(cx, row, field_rows, rows, &|cx, row| table.read(cx, cell(row)));
    }
    let element =
        cx.scratch.read(&mut cx.mir, cell(0), (0..rows).map(|row| Channels::only(cell(row).channel)).collect());
    select_by_bits(cx, row, field_rows, rows, &|_, row| element[cell(row).channel])
}

/// Writes an entry of a packed array in registers. The other rows of its register get what they had.
pub(super) fn write_entry(cx: &mut Context, array: &mut Array, row: Src, column: u32, data: Src) {
    let (index, rows) = array.element_of(&mut cx.mir, row, column);
    // Every read comes before the first write, so that each kind can share a group.
    let mut entries = [data; 4];
    for (at, entry) in (0..rows).zip(&mut entries).filter(|_| rows > 1) {
        let old = array.read(cx, array.packed_cell(at, column, index));
        let low = with_constant(&mut cx.mir, AluOp::AndInt, row, rows - 1);
        *entry = match (at, rows) {
            (0, _) => cx.mir.pick(low, old, data),
            (_, 2) => cx.mir.pick(low, data, old),
            _ => {
                let differs = with_constant(&mut cx.mir, AluOp::XorInt, low, at);
                cx.mir.pick(differs, old, data)
            }
        };
    }
    (0..rows).zip(entries).for_each(|(at, entry)| array.write(cx, array.packed_cell(at, column, index), entry));
}

/// One of `count` operands, by the bits of `number` from `lowest` up.
fn select_by_bits(
    cx: &mut Context,
    number: Src,
    lowest: u32,
    count: u32,
    operand: &dyn Fn(&mut Context, u32) -> Src,
) -> Src {
    // For each bit: its test, and the choice that waits for the one in which the bit is set.
    let mut levels = [(Src::NONE, Src::NONE); u32::BITS as usize];
    let mut chosen = Src::ZERO;
    for at in 0..count {
        chosen = operand(cx, at);
        let is_last = at + 1 == count;
        for (bit, (test, waiting)) in (0..).zip(&mut levels) {
            if at >> bit & 1 != 0 {
                if *test == Src::NONE {
                    *test = with_constant(&mut cx.mir, AluOp::AndInt, number, 1 << (lowest + bit));
                }
                chosen = cx.mir.pick(*test, chosen, *waiting);
            } else if !is_last {
                *waiting = chosen;
                break;
            }
        }
    }
    chosen
}

/// An operation on a row, which the components of a look-up share.
fn with_constant(mir: &mut Builder, op: AluOp, row: Src, constant: u32) -> Src {
    mir.derive(Derivation::Bits { op, constant }, row, |mir| mir.int2_with(op, row, constant))
}
