//! Where varyings lie in a ring or in LDS.
//!
//! Every dword that one stage can pass to the next is a [`Cell`]: a channel of a row, where a row is a location or one of
//! the numbers that [`Varying`] gives a built-in. A *layout* is a list of `Varying`s, each a run of cells and its dword.
//! So a program's inputs are the very layout that the stage before is compiled to.

use spirv::BuiltIn;

use super::mir::Channel;
use super::numbers::{self, at_location};
use super::offset::Offset;
use super::registers::{Domain, MAX_STREAMS, MAX_VARYINGS};
use super::{Varying, VaryingNumber};
use crate::analysis::moved_type;
use crate::arena::{List, Scratch};
use crate::bounded::{Bounded, MustFit};
use crate::error::{Detail, Enumerant, Error, Result};
use crate::ir::{Ir, Space, Stage, Value, Variable, VariableFlags};

const ROWS: usize = Varying::PATCH as usize + MAX_VARYINGS;
/// The rows that one vertex can have.
const VERTEX_ROWS: usize = Varying::TESSELLATION_LEVELS as usize;
pub(super) const SLOT_DWORDS: u32 = 4;
pub(super) const SLOT_BYTES: u32 = 4 * SLOT_DWORDS;
/// Those of a vertex, or of a patch's own part.
pub(super) const MAX_SLOTS: u32 = 64;
pub(super) const CLIP_AND_CULL_DISTANCES: u32 = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Cell(u16);

impl Cell {
    pub(super) const fn new(row: u8, channel: u32) -> Cell {
        Cell(4 * row as u16 + channel as u16)
    }

    pub(super) fn row(self) -> u8 {
        (self.0 / 4) as u8
    }

    pub(super) fn channel(self) -> Channel {
        Channel::of_dword(self.0.into())
    }

    pub(super) fn plus(self, dwords: u32) -> Cell {
        Cell(self.0.wrapping_add(dwords as u16))
    }

    /// Whether a patch has it once, and not for each vertex.
    pub(super) fn is_of_patch(self) -> bool {
        self.row() >= Varying::TESSELLATION_LEVELS
    }

    /// Which of the four outer and two inner levels it is.
    pub(super) fn level(self) -> Option<usize> {
        Some(usize::from(self.0.wrapping_sub(Cell::of_level(0).0))).filter(|&level| level < LEVELS)
    }

    pub(super) const fn of_level(level: usize) -> Cell {
        Cell::new(Varying::TESSELLATION_LEVELS, level as u32)
    }

    /// That of an input's or output's first dword. A value that the hardware gives the stage has none.
    pub(super) fn first_of(variable: &Variable, stage: Stage) -> Result<Option<Cell>> {
        use BuiltIn::*;
        let (is_output, dwords) = (variable.space() == Space::Output, variable.bytes.get().div_ceil(4));
        let (row, room) = match variable.built_in() {
            None => return Cell::first_located(variable, stage).map(Some),
            Some(Position) => (Varying::POSITION, 4),
            Some(PointSize) => (Varying::POINT_SIZE, 1),
            Some(ClipDistance | CullDistance) if dwords > CLIP_AND_CULL_DISTANCES => return Err(TOO_MANY_DISTANCES),
            Some(ClipDistance) => (Varying::CLIP_DISTANCES, CLIP_AND_CULL_DISTANCES),
            Some(CullDistance) => (Varying::CULL_DISTANCES, CLIP_AND_CULL_DISTANCES),
            Some(TessLevelOuter) if has_patch(variable, stage) => (Varying::TESSELLATION_LEVELS, 4),
            Some(TessLevelInner) if has_patch(variable, stage) => (Varying::TESSELLATION_LEVELS + 1, 2),
            _ if !is_output => return Ok(None),
            Some(Layer) => (Varying::LAYER_AND_VIEWPORT, 1),
            Some(ViewportIndex) => (Varying::LAYER_AND_VIEWPORT + 1, 1),
            Some(PrimitiveId) if stage == Stage::Geometry => (Varying::PRIMITIVE_ID, 1),
            Some(other) => return Err(unsupported_built_in(other as u32)),
        };
        if dwords > room {
            Err(Error::invalid("a built-in is declared too large"))
        } else {
            Ok(Some(Cell::new(row, 0)))
        }
    }

    fn first_located(variable: &Variable, stage: Stage) -> Result<Cell> {
        let (location, component) = (variable.location.get(), u32::from(variable.component));
        let rows = (variable.bytes.get().div_ceil(4) + component).div_ceil(4);
        if location.saturating_add(rows.max(1)) > MAX_VARYINGS as u32 {
            let what = if variable.space() == Space::Output { "output locations" } else { "input locations" };
            return Err(Error::limit(MAX_VARYINGS as u32, what));
        }
        let is_of_patch = has_patch(variable, stage) && !variable.is(VariableFlags::ELEMENTS);
        Ok(Cell::new(location as u8 + if is_of_patch { Varying::PATCH } else { 0 }, component))
    }

    /// Its dwords in `layout`. Only a geometry shader for the Wii U's emulators has more than one.
    pub(super) fn dwords_in(self, layout: &[Varying]) -> impl Iterator<Item = u32> {
        let bit = 1 << self.channel().number();
        let runs = layout.iter().filter(move |run| run.location == self.row() && run.components & bit != 0);
        runs.map(move |run| u32::from(run.slot) + (run.components & (bit - 1)).count_ones())
    }

    pub(super) fn dword_in(self, layout: &[Varying]) -> Option<u32> {
        self.dwords_in(layout).next()
    }
}

pub(super) const LEVELS: usize = 6;
pub(super) const TOO_MANY_DISTANCES: Error = Error::limit(CLIP_AND_CULL_DISTANCES, "clip and cull distances");

/// The levels that the tessellator takes, in its order.
pub(super) fn levels_of(domain: Domain) -> &'static [usize] {
    match domain {
        Domain::Isolines => &[1, 0],
        Domain::Triangles => &[0, 1, 2, 4],
        Domain::Quads => &[0, 1, 2, 3, 4, 5],
    }
}

pub(super) fn unsupported_built_in(number: u32) -> Error {
    Error::unsupported("in this stage of the R600 family,").naming(Detail::Spirv(Enumerant::BuiltIn, number))
}

/// Whether it stands between the control and the evaluation shader.
fn has_patch(variable: &Variable, stage: Stage) -> bool {
    stage == if variable.space() == Space::Output { Stage::TessellationControl } else { Stage::TessellationEvaluation }
}

/// Whether a varying's dwords are bits that nothing may round or interpolate.
pub(super) fn holds_integers(variable: &Variable) -> bool {
    variable.ty().is_int() || variable.ty().bits() == u64::BITS
}

/// The dwords of one scalar or vector of a varying, and those from one to the next.
pub(super) fn element_dwords(variable: &Variable) -> (u32, u32) {
    let (ty, stride) = (variable.ty(), (variable.element_stride() / 4).max(1));
    let dwords = (ty.lanes() as u32) << u32::from(ty.bits() == u64::BITS);
    if dwords == 0 { (SLOT_DWORDS, SLOT_DWORDS) } else { (dwords, stride.max(dwords)) }
}

/// The cells that a load or a store of a varying may reach.
pub(super) struct Reach {
    pub offset: Offset,
    pub lanes: u32,
    pub is_integer: bool,
    first: Cell,
    /// The variable's dwords, and those of [`element_dwords`].
    dwords: u32,
    element: (u32, u32),
}

impl Reach {
    /// There is none for a value that the hardware gives the stage.
    pub(super) fn of(ir: &Ir, access: Value) -> Result<Option<Reach>> {
        let (record, variable) = (&ir[access], ir.variable(ir[access].base()));
        let (offset, ty) = (Offset::of(ir, record.offset()), moved_type(ir, access));
        let Some(first) = Cell::first_of(variable, ir.stage())? else { return Ok(None) };
        super::select::require_32_bits(ty)?;
        if record.access().alignment() < 4 || (!offset.variable.is_some() && !offset.constant.is_multiple_of(4)) {
            return Err(super::select::MISALIGNED);
        }
        let (lanes, dwords) = (ty.lanes() as u32, variable.bytes.get().div_ceil(4));
        Ok(Some(Reach {
            offset,
            lanes,
            is_integer: holds_integers(variable),
            first,
            dwords,
            element: element_dwords(variable),
        }))
    }

    pub(super) fn is_indexed(&self) -> bool {
        self.offset.variable.is_some()
    }

    /// The offset is `start + index * step`, in bytes. Gives the two.
    pub(super) fn start_and_step(&self) -> (u32, u32) {
        let Offset { constant, stride, .. } = self.offset;
        if (stride | constant).is_multiple_of(4) { (constant, stride) } else { (0, 4) }
    }

    /// Each index that stays inside the variable, with the cell of its first lane.
    pub(super) fn starts(&self) -> impl Iterator<Item = (u32, Cell)> + Clone {
        let ((start, step), (element, stride)) = (self.start_and_step(), self.element);
        let dwords = (0..if step == 0 { 1 } else { self.dwords })
            .map(move |index| (index, (start / 4).saturating_add(index.saturating_mul(step / 4))));
        let is_in_element = move |dword: u32| {
            step == 0 || element == stride || dword.checked_rem(stride).unwrap_or(0) + self.lanes <= element
        };
        dwords
            .take_while(|&(_, dword)| dword.saturating_add(self.lanes) <= self.dwords)
            .filter(move |&(_, dword)| is_in_element(dword))
            .map(|(index, dword)| (index, self.first.plus(dword)))
    }

    /// There are none unless a lane's places lie evenly in `layout`.
    pub(super) fn even_steps(&self, layout: &[Varying], lane: u32) -> Option<Steps> {
        let mut starts = self.starts().map(|(index, cell)| (index, cell.plus(lane)));
        let (first_index, first_cell) = starts.next()?;
        let (first, mut step) = (first_cell.dword_in(layout)?, 0);
        for (index, cell) in starts {
            let (indices, dwords) = (index - first_index, cell.dword_in(layout)?.checked_sub(first)?);
            step = if step == 0 { dwords.checked_div(indices)? } else { step };
            if step * indices != dwords {
                return None;
            }
        }
        Some(Steps { first_cell, first_index, step })
    }

    /// The cells of the lanes in the mask `used`.
    pub(super) fn cells(&self, used: u8) -> impl Iterator<Item = Cell> {
        let lanes = (0..self.lanes).filter(move |lane| used >> lane & 1 != 0);
        self.starts().flat_map(move |(_, cell)| lanes.clone().map(move |lane| cell.plus(lane)))
    }
}

/// Where an index takes one lane of an access.
#[derive(Clone, Copy)]
pub(super) struct Steps {
    pub first_cell: Cell,
    pub first_index: u32,
    /// The dwords from one index to the next.
    pub step: u32,
}

/// How a set of cells is packed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Arrangement {
    /// One cell after another.
    Dense,
    /// As few slots as leave each row within one, so that a row that is passed on needs no moves.
    WholeRows,
    /// For a ring: whole rows, unless dense ones save a slot, and so a write.
    FewestSlots,
}

/// A set of cells. Each row has a bit for each channel, and four bits higher one that says that it holds an integer.
#[derive(Clone)]
pub(super) struct Cells([u8; ROWS]);

impl Default for Cells {
    fn default() -> Self {
        Cells([0; ROWS])
    }
}

impl Cells {
    pub(super) fn add(&mut self, cell: Cell, is_integer: bool) {
        self.0[Bounded(cell.row())] |= (1 | u8::from(is_integer) << 4) << cell.channel().number();
    }

    pub(super) fn add_reach(&mut self, reach: &Reach, used: u8) {
        reach.cells(used).for_each(|cell| self.add(cell, reach.is_integer));
    }

    /// The channels of a row, and those of them that hold integers.
    pub(super) fn row(&self, row: u8) -> (u8, u8) {
        self.0.get(usize::from(row)).map_or((0, 0), |bits| (bits & 0xF, bits >> 4))
    }

    pub(super) fn has(&self, cell: Cell) -> bool {
        self.row(cell.row()).0 >> cell.channel().number() & 1 != 0
    }

    pub(super) fn remove(&mut self, cell: Cell) {
        self.0[Bounded(cell.row())] &= !(0x11 << cell.channel().number());
    }

    pub(super) fn remove_all(&mut self, layout: &[Varying]) {
        layout.iter().for_each(|run| self.0[Bounded(run.location)] &= !(0x11 * (run.components & 0xF)));
    }

    pub(super) fn arrange<'s>(&self, arrangement: Arrangement, scratch: Scratch<'s>) -> Result<List<'s, Varying>> {
        let mut rows = heapless::Vec::<(u8, u32), ROWS>::new();
        for (row, bits) in (0..).zip(&self.0).filter(|(_, bits)| **bits != 0) {
            rows.push((row, (bits & 0xF).count_ones())).must_fit();
        }
        let mut layout = scratch.list(rows.len())?;
        let of_size = |size| rows.iter().filter(|&&(_, count)| count == size).count() as u32;
        // A scalar fills the slot of a row of three, and the rest pack with no waste.
        let would_waste = || {
            let (ones, twos, threes) = (of_size(1), of_size(2), of_size(3));
            threes + (2 * twos + ones.saturating_sub(threes)).div_ceil(SLOT_DWORDS)
                > (3 * threes + 2 * twos + ones).div_ceil(SLOT_DWORDS)
        };
        let arrangement =
            if arrangement == Arrangement::FewestSlots && would_waste() { Arrangement::Dense } else { arrangement };
        match arrangement {
            Arrangement::Dense => {
                let mut ends = [0; 2];
                // Whole rows come first, and so fill whole slots.
                let [whole, others] =
                    [true, false].map(|is_whole| rows.iter().filter(move |row| (row.1 == SLOT_DWORDS) == is_whole));
                for &(row, _) in whole.chain(others) {
                    let end = &mut ends[usize::from(Cell::new(row, 0).is_of_patch())];
                    self.add_runs(&mut layout, row, &mut |_, count| core::mem::replace(end, *end + count))?;
                }
            }
            Arrangement::WholeRows | Arrangement::FewestSlots => {
                let mut taken = [0; VERTEX_ROWS];
                for size in (1..=SLOT_DWORDS).rev() {
                    for &(row, _) in rows.iter().filter(|&&(_, count)| count == size) {
                        let slot = taken.iter().take_while(|&&taken| taken + size > SLOT_DWORDS).count() as u32;
                        let taken = &mut taken[Bounded(slot)];
                        let next = &mut |_, count| SLOT_DWORDS * slot + core::mem::replace(taken, *taken + count);
                        self.add_runs(&mut layout, row, next)?;
                    }
                }
            }
        }
        Ok(layout)
    }

    /// The layout of stages that are compiled apart, in which each row has a slot of its own. A row that the driver gives
    /// no number is left out, or else is the error `unnumbered`.
    pub(super) fn in_fixed_slots<'s>(
        &self,
        numbers: &[VaryingNumber],
        unnumbered: Option<Error>,
        scratch: Scratch<'s>,
    ) -> Result<List<'s, Varying>> {
        let rows = (0..ROWS as u8).filter(|&row| self.row(row).0 != 0);
        let (mut layout, mut taken) = (scratch.list(rows.clone().count())?, [0u64; 2]);
        for row in rows {
            let slot = match (numbers::chosen(numbers, row), unnumbered) {
                (Some(VaryingNumber::NONE), Some(error)) => return Err(at_location(error, row)),
                (Some(VaryingNumber::NONE), None) => None,
                (chosen, _) => chosen.map(u32::from).or(fixed_slot(row)),
            };
            let Some(slot) = slot else { continue };
            let taken = &mut taken[usize::from(Cell::new(row, 0).is_of_patch())];
            if slot >= MAX_SLOTS {
                return Err(at_location(Error::limit(MAX_SLOTS, "slots in a ring or in LDS"), row));
            } else if *taken >> slot & 1 != 0 {
                return Err(at_location(numbers::CLASH, row));
            }
            *taken |= 1 << slot;
            self.add_runs(&mut layout, row, &mut |channel, _| SLOT_DWORDS * slot + channel)?;
        }
        Ok(layout)
    }

    /// Adds each run of channels that hold one kind of number. `place` is given its first channel and its length.
    fn add_runs(&self, layout: &mut List<Varying>, row: u8, place: &mut dyn FnMut(u32, u32) -> u32) -> Result<()> {
        let (mut left, integers) = self.row(row);
        while left != 0 {
            let first = left.trailing_zeros();
            let is_integer = integers >> first & 1 != 0;
            let count = ((left & if is_integer { integers } else { !integers }) >> first).trailing_ones();
            let components = ((1 << count) - 1) << first;
            layout.push(Varying {
                location: row,
                components,
                slot: place(first, count) as u8,
                semantic: 0,
                is_integer,
            })?;
            left &= !components;
        }
        Ok(())
    }
}

/// A row's slot in a vertex, or in the patch's own part, of stages that are compiled apart. What only the rasteriser
/// reads has none.
fn fixed_slot(row: u8) -> Option<u32> {
    let within = |first: u8, count: usize, slot: u32| {
        Some(u32::from(row.wrapping_sub(first))).filter(|&step| step < count as u32).map(|step| slot + step)
    };
    within(0, MAX_VARYINGS, 6)
        .or(within(Varying::POSITION, 2, 0))
        .or(within(Varying::CLIP_DISTANCES, 2, 2))
        .or(within(Varying::CULL_DISTANCES, 2, 4))
        .or(within(Varying::TESSELLATION_LEVELS, 2 + MAX_VARYINGS, 0))
}

/// Whether a list from outside is a layout: it names each cell at most once, and none lies past the last slot.
pub(super) fn is_sound(layout: &[Varying]) -> bool {
    let mut seen = Cells::default();
    layout.iter().all(|run| {
        let is_inside = usize::from(run.location) < ROWS
            && u32::from(run.slot) + run.components.count_ones() <= SLOT_DWORDS * MAX_SLOTS
            && (1..=0xF).contains(&run.components);
        let is_new = is_inside && seen.row(run.location).0 & run.components == 0;
        cells_of(run).filter(|_| is_new).for_each(|(cell, _)| seen.add(cell, false));
        is_new
    })
}

/// Each cell of a run, with its dword.
pub(super) fn cells_of(run: &Varying) -> impl Iterator<Item = (Cell, u32)> + use<> {
    let Varying { location, components, slot, .. } = *run;
    let channels = (0..4).filter(move |channel| components >> channel & 1 != 0);
    channels.map(move |channel| Cell::new(location, channel)).zip(u32::from(slot)..)
}

/// The slots of one vertex in `layout`, and those of the patch's own part.
pub(super) fn slots(layout: &[Varying]) -> [u32; 2] {
    layout.iter().fold([0; 2], |mut slots, run| {
        let part = &mut slots[usize::from(Cell::new(run.location, 0).is_of_patch())];
        *part = (u32::from(run.slot) + run.components.count_ones()).div_ceil(SLOT_DWORDS).max(*part);
        slots
    })
}

/// Where a fetch from a ring starts that reads the dwords `first` to `last`: on their slot, if they are in one.
pub(super) fn window(first: u32, last: u32) -> u32 {
    if first / SLOT_DWORDS == last / SLOT_DWORDS { first - first % SLOT_DWORDS } else { first }
}

/// The slots of a vertex in a ring, whose items are never empty.
pub(super) fn ring_slots(layout: &[Varying]) -> u32 {
    slots(layout)[0].max(1)
}

/// A layout in LDS: the patch's own part, and then the vertices.
#[derive(Clone, Copy, Default)]
pub(super) struct Area<'l> {
    pub layout: &'l [Varying],
    /// In slots.
    pub patch_start: u32,
    pub vertex_start: u32,
    pub vertex_slots: u32,
}

impl<'l> Area<'l> {
    pub(super) fn at(patch_start: u32, layout: &'l [Varying]) -> Self {
        let [vertex_slots, patch_slots] = slots(layout);
        Area { layout, patch_start, vertex_start: patch_start + patch_slots, vertex_slots }
    }

    pub(super) fn end(&self, vertices: u32) -> u32 {
        self.vertex_start + vertices * self.vertex_slots
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Constant {
    pub cell: Cell,
    pub is_integer: bool,
    pub bits: u32,
}

/// Where a stage puts its outputs, if that is memory.
pub(crate) struct OutputLayout<'s> {
    /// What the next stage reads; a geometry shader has one for each stream.
    pub(super) streams: [List<'s, Varying>; MAX_STREAMS],
    /// What a control shader keeps for itself.
    pub(super) own: List<'s, Varying>,
    /// What a geometry shader gives every vertex of stream 0 alike, and so leaves to its copy shader.
    pub(super) constants: List<'s, Constant>,
    /// One bit for each stream on which a geometry shader emits.
    pub(super) emitted: u8,
    /// One bit for each level that a control shader stores.
    pub(super) stored_levels: u8,
    /// Whether the driver's values say where a control shader's outputs are.
    pub(super) is_placed_by_driver: bool,
}

impl<'s> OutputLayout<'s> {
    pub(super) fn empty(scratch: Scratch<'s>) -> Result<Self> {
        let streams = [scratch.list(0)?, scratch.list(0)?, scratch.list(0)?, scratch.list(0)?];
        Ok(Self {
            streams,
            own: scratch.list(0)?,
            constants: scratch.list(0)?,
            emitted: 0,
            stored_levels: 0,
            is_placed_by_driver: false,
        })
    }

    /// A message's slot is this many times its stream, and then its slot in the vertex.
    pub(super) const STREAM_SLOTS: u32 = MAX_SLOTS;

    /// Those of a control shader whose patches have `vertices`: for the next stage, and its own.
    pub(super) fn areas(&self, vertices: u32) -> [Area<'_>; 2] {
        let read = Area::at(0, &self.streams[0]);
        [read, Area::at(read.end(vertices), &self.own)]
    }

    /// The areas as messages name them. Where the driver places the outputs, the patch's own part and then each vertex
    /// counts as [`MAX_SLOTS`], so that the stage can tell a message's vertex from its slot.
    pub(super) fn areas_of_messages(&self, vertices: u32) -> [Area<'_>; 2] {
        let [read, own] = self.areas(vertices);
        [
            if self.is_placed_by_driver {
                Area { vertex_start: MAX_SLOTS, vertex_slots: MAX_SLOTS, ..read }
            } else {
                read
            },
            own,
        ]
    }
}
