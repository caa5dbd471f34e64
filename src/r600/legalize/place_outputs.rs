//! Decides where the outputs lie, in a stage that writes them to a ring or to LDS.
//!
//! The stage that reads them has decided if the two are linked. Otherwise they have the fixed layout, but for a geometry
//! shader's, which only its own copy shader reads.

use crate::arena::{List, Scratch};
use crate::bounded::Bounded;
use crate::error::{Error, Result};
use crate::ir::views::Memory;
use crate::ir::{Ir, Op, Space, Stage, Value, Variable};
use crate::r600::layout::{Arrangement, Cell, Cells, Constant, LEVELS, OutputLayout, Reach, SLOT_DWORDS};
use crate::r600::registers::MAX_STREAMS;
use crate::r600::select::at;
use crate::r600::stages::{capture, listed, rasteriser};
use crate::r600::{Errata, Target, Varying};

const ALL_LANES: u8 = 0xF;
/// It may read any of them back, and the driver leaves it no room of its own.
pub(in crate::r600) const UNNUMBERED_OUTPUT: Error =
    Error::invalid("the target gives no number to a control shader's output");

/// With `holds_levels`, a control shader's levels reach the tessellator without passing through LDS.
pub(super) fn run<'s>(ir: &Ir, target: &Target, holds_levels: bool, scratch: Scratch<'s>) -> Result<OutputLayout<'s>> {
    let mut layout = OutputLayout::empty(scratch)?;
    if ir.stage() == Stage::Geometry {
        return place_streams(ir, target, &mut layout, scratch).map(|()| layout);
    }
    let (mut stored, mut loaded, mut has_indexed_store) = (Cells::default(), Cells::default(), false);
    for_each_access(ir, &mut |access, reach| {
        let is_store = ir[access].op() == Op::Store;
        has_indexed_store |= is_store && reach.is_indexed();
        if is_store { &mut stored } else { &mut loaded }.add_reach(reach, ALL_LANES);
        Ok(())
    })?;
    let is_control = ir.stage() == Stage::TessellationControl;
    layout.streams[0] = match target.reader {
        Some(reader) => listed(reader.inputs, scratch)?,
        None => stored.in_fixed_slots(target.output_numbers, is_control.then_some(UNNUMBERED_OUTPUT), scratch)?,
    };
    if !is_control {
        return Ok(layout);
    }
    let mut own = loaded;
    for level in (0..LEVELS).filter(|&level| stored.has(Cell::of_level(level))) {
        layout.stored_levels |= 1 << level;
        if !holds_levels {
            own.add(Cell::of_level(level), false);
        }
    }
    // All that it stores has a place then, and what it only loads has no value.
    layout.is_placed_by_driver = target.reader.is_none();
    if layout.is_placed_by_driver {
        return Ok(layout);
    } else if has_indexed_store {
        // Such a store must find a place whatever its index is, unless nothing reads any of them. One that is given
        // places for that alone must not count for the next.
        let read = own.clone();
        for_each_access(ir, &mut |_, reach| {
            let is_read = |cell: Cell| read.has(cell) || cell.dword_in(&layout.streams[0]).is_some();
            if reach.is_indexed() && reach.cells(ALL_LANES).any(is_read) {
                own.add_reach(reach, ALL_LANES);
            }
            Ok(())
        })?;
    }
    own.remove_all(&layout.streams[0]);
    layout.own = own.arrange(Arrangement::Dense, scratch)?;
    Ok(layout)
}

fn for_each_access(ir: &Ir, visit: &mut dyn FnMut(Value, &Reach) -> Result<()>) -> Result<()> {
    for (value, record) in ir.walk_work() {
        let visited = match record.op() {
            Op::Load | Op::Store if record.access().is_in(Space::Output) => {
                Reach::of(ir, value).and_then(|reach| reach.map_or(Ok(()), |reach| visit(value, &reach)))
            }
            Op::UrbWrite | Op::UrbRead => Err(super::LOWERED_FOR_INTEL),
            _ => continue,
        };
        visited.map_err(|error| at(error, value))?;
    }
    Ok(())
}

pub(in crate::r600) fn stream_number(stream: u32, target: &Target) -> Result<usize> {
    if stream >= MAX_STREAMS as u32 {
        Err(Error::limit(MAX_STREAMS as u32, "vertex streams"))
    } else if stream != 0 && !target.chip.generation().is_evergreen_or_later() {
        Err(Error::unsupported("a vertex stream other than 0, before Evergreen,"))
    } else {
        Ok(stream as usize)
    }
}

fn place_streams<'s>(ir: &Ir, target: &Target, layout: &mut OutputLayout<'s>, scratch: Scratch<'s>) -> Result<()> {
    let mut wanted: [Cells; MAX_STREAMS] = Default::default();
    for_each_access(ir, &mut |access, reach| {
        let variable = ir.variable(ir[access].base());
        let cells = &mut wanted[Bounded(stream_number(variable.stream.into(), target)?)];
        reach
            .cells(ALL_LANES)
            .filter(|&cell| is_wanted(ir, target, variable, cell))
            .for_each(|cell| cells.add(cell, reach.is_integer));
        Ok(())
    })?;
    for (value, record) in ir.walk_work().filter(|(_, record)| matches!(record.op(), Op::EmitVertex | Op::EndPrimitive))
    {
        let stream = stream_number(record.immediate().into(), target).map_err(|error| at(error, value))?;
        layout.emitted |= u8::from(record.op() == Op::EmitVertex) << stream;
    }
    if !target.chip.has(Errata::EMULATED) {
        take_constants(ir, &mut wanted[0], &mut layout.constants)?;
    }
    for (stream, (cells, placed)) in wanted.iter().zip(&mut layout.streams).enumerate() {
        if layout.emitted >> stream & 1 == 0 {
            continue;
        }
        *placed = match target.chip.has(Errata::EMULATED) {
            true => as_exported(cells, target, scratch)?,
            false => cells.arrange(Arrangement::FewestSlots, scratch)?,
        };
    }
    Ok(())
}

/// Moves from `cells` to `constants` each row to which every vertex of stream 0 gives the same constants. A row that has
/// other values too would cost its copy shader moves, and mostly save no slot.
fn take_constants(ir: &Ir, cells: &mut Cells, constants: &mut List<Constant>) -> Result<()> {
    // The position always passes through the ring, so that no vertex is empty.
    let mut varying_rows = 1u64 << Varying::POSITION;
    for_each_access(ir, &mut |store, reach| {
        let Memory { base, data, .. } = ir[store].memory();
        for (lane, cell) in
            reach.cells(ALL_LANES).enumerate().filter(|&(_, cell)| ir.variable(base).stream == 0 && cells.has(cell))
        {
            let row = 1u64.unbounded_shl(cell.row().into());
            if varying_rows & row != 0 {
                continue;
            }
            let bits = ir.constant(if ir[data].op() == Op::Vector { ir.operand(data, lane) } else { data });
            match (bits.map(|bits| bits as u32), constants.iter().find(|known| known.cell == cell)) {
                (Some(bits), None) => constants.push(Constant { cell, is_integer: reach.is_integer, bits })?,
                (Some(bits), Some(known)) if known.bits == bits => {}
                _ => varying_rows |= row,
            }
        }
        Ok(())
    })?;
    for at in (0..constants.len()).rev() {
        let cell = constants[at].cell;
        if varying_rows.unbounded_shr(cell.row().into()) & 1 != 0 { constants.remove(at) } else { cells.remove(cell) }
    }
    Ok(())
}

/// A geometry shader that is not linked keeps all that it writes, unless the driver withholds it.
fn is_wanted(ir: &Ir, target: &Target, output: &Variable, cell: Cell) -> bool {
    (target.fragment_inputs.is_none() && !target.withholds(cell.row()))
        || capture::is_captured(ir, target, output)
        || capture::is_listed(target, output.stream, cell)
        || (output.stream == 0 && (rasteriser::is_parameter(cell, target) || rasteriser::is_position(cell)))
}

/// The Wii U's emulators do not run a copy shader, but take each slot of the ring to be one export, channel for channel.
/// So what is both a position and a parameter is there twice, as a position first.
fn as_exported<'s>(cells: &Cells, target: &Target, scratch: Scratch<'s>) -> Result<List<'s, Varying>> {
    let (mut layout, mut slots) = (scratch.list(8)?, 0);
    let all = || (0..Varying::TESSELLATION_LEVELS).flat_map(|row| (0..4).map(move |channel| Cell::new(row, channel)));
    let clip_distances = rasteriser::clip_distances(|cell| cells.has(cell));
    let mut add_export = |place: &dyn Fn(Cell) -> Option<u32>| {
        let before = layout.len();
        for (cell, channel) in all().filter(|&cell| cells.has(cell)).filter_map(|cell| Some((cell, place(cell)?))) {
            let (location, components) = (cell.row(), 1 << cell.channel().number());
            let (slot, is_integer) = ((SLOT_DWORDS * slots + channel) as u8, cells.row(location).1 & components != 0);
            layout.push(Varying { location, components, slot, semantic: 0, is_integer })?;
        }
        slots += u32::from(layout.len() != before);
        Ok::<(), Error>(())
    };
    for position in 0..rasteriser::POSITIONS {
        add_export(&|cell| {
            let (index, channel) = rasteriser::position_of(cell, clip_distances)?;
            (index == position).then_some(channel.number())
        })?;
    }
    for row in (0..=Varying::PRIMITIVE_ID).filter(|&row| cells.row(row).0 != 0) {
        let is_parameter = |cell: Cell| !rasteriser::is_position(cell) || rasteriser::is_parameter(cell, target);
        add_export(&|cell| (cell.row() == row && is_parameter(cell)).then_some(cell.channel().number()))?;
    }
    Ok(layout)
}
