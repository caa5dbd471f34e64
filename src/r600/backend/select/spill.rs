//! Keeps values out of registers when there are too few: they are made again at each use if that is cheap, and
//! otherwise written to scratch memory where they are defined and read back where they are used.

use super::Selector;
use super::arrays::Cell;
use crate::arena::{Scratch, Table};
use crate::error::Result;
use crate::ir::{Ir, Op, Space, Value};
use crate::r600::backend::graph::{Flags, Kind, Node, NodeId};
use crate::r600::backend::source::Src;
use crate::r600::isa::AluFlags;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Place {
    #[default]
    Register,
    /// Chosen, and not yet defined.
    Chosen,
    /// A dword of scratch memory. A loop's phi has the next one too, for the value that its edges bring.
    Dword(u16),
    /// The node to make again.
    Again(NodeId),
}

pub(super) struct Spills<'s> {
    places: Table<'s, Place>,
    /// The next dword of the element that is being filled; a multiple of four if there is none.
    next_dword: u16,
    /// The last value that was read back, which the next instruction often wants too.
    last_read: (Value, Src),
}

/// When a value is defined and last used, counted in records.
#[derive(Clone, Copy, Default)]
struct Range {
    start: u16,
    end: u16,
}

/// Chooses values to spill so that no more than `most` others are live at once: of too many, the one that lives longest.
pub(super) fn choose<'s>(ir: &Ir, uses: &Table<u16>, most: u16, scratch: Scratch<'s>) -> Result<Spills<'s>> {
    let mut places = scratch.table(ir.record_count(), Place::Register)?;
    scratch.scope(|scratch| -> Result<()> {
        let ranges = live_ranges(ir, uses, scratch)?;
        let mut live = scratch.list::<Value>(usize::from(most) + 1)?;
        for value in ir.body().filter(|&value| uses[value] != 0 && takes_a_register(ir, value)) {
            live.push(value)?;
            if live.len() <= most.into() {
                continue;
            }
            for at in (0..live.len()).rev() {
                if ranges[live[at]].end <= ranges[value].start && live[at] != value {
                    live[at] = live[live.len() - 1];
                    live.pop();
                }
            }
            if let Some(at) =
                (0..live.len()).max_by_key(|&at| ranges[live[at]].end).filter(|_| live.len() > most.into())
            {
                places[live[at]] = Place::Chosen;
                live.remove(at);
            }
        }
        Ok(())
    })?;
    Ok(Spills { places, next_dword: 0, last_read: Default::default() })
}

fn takes_a_register(ir: &Ir, value: Value) -> bool {
    let producer = if ir[value].op() == Op::Extract { &ir[ir[value].args[0]] } else { &ir[value] };
    let is_uniform = producer.op() == Op::Load
        && matches!(producer.access().space(), Space::Uniform | Space::PushConstant)
        && ir[producer.args[1]].op() == Op::Const;
    ir[value].ty().bits() != 0 && ir[value].ty().lanes() == 1 && !is_uniform
}

fn live_ranges<'t>(ir: &Ir, uses: &Table<u16>, scratch: Scratch<'t>) -> Result<Table<'t, Range>> {
    let mut ranges = scratch.table(ir.record_count(), Range::default())?;
    for (value, start) in ir.body().zip(1..) {
        ranges[value] = Range { start, end: start };
    }
    let mut loops = scratch.list::<Range>(4)?;
    for value in ir.body().filter(|&value| uses[value] != 0) {
        let (record, now) = (&ir[value], ranges[value].start);
        match record.op() {
            Op::Loop => loops.push(Range { start: now, end: ranges[record.args[0]].start })?,
            Op::Exit => drop(loops.pop()),
            _ => {}
        }
        let mut read = |operand: Value| {
            let range = &mut ranges[operand];
            let around = loops.get(loops.partition_point(|open| open.start <= range.start));
            range.end = range.end.max(around.map_or(now, |open| open.end));
        };
        match record.op() {
            Op::Phi | Op::Vector => {}
            Op::Jump => ir.phis(record.args[0]).for_each(|phi| read(ir.operand(phi, record.immediate().into()))),
            _ => ir.operands(value).iter().for_each(|&operand| match ir[operand].op() {
                Op::Vector => ir.operands(operand).iter().copied().for_each(&mut read),
                _ => read(operand),
            }),
        }
    }
    Ok(ranges)
}

fn cell(dword: u16) -> Cell {
    Cell { first: (dword / 4).into(), channel: (dword % 4).into(), index: Src::NONE }
}

impl Selector<'_, '_> {
    fn place_of(&self, value: Value) -> Place {
        self.spills.as_ref().map_or(Place::Register, |spills| spills.places[value])
    }

    fn set_place(&mut self, value: Value, place: Place) {
        self.spills.iter_mut().for_each(|spills| spills.places[value] = place);
        self.values[value] = Src::NONE;
    }

    pub(super) fn is_spilled(&self, value: Value) -> bool {
        self.place_of(value) != Place::Register
    }

    /// Sets aside one dword, or two in a row.
    fn take_dwords(&mut self, count: u16) -> u16 {
        let mut first = self.spills.as_ref().map_or(0, |spills| spills.next_dword);
        if first.is_multiple_of(4) || first % 4 + count > 4 {
            let element = self.take_scratch(1);
            first = 4 * self.or_fail(element) as u16;
        }
        self.spills.iter_mut().for_each(|spills| spills.next_dword = first + count);
        first
    }

    pub(super) fn spill_if_chosen(&mut self, value: Value) {
        let result = self.values[value];
        let Some(id) = result.as_node().filter(|_| self.is_spilled(value)) else { return };
        if !result.has_modifiers() && can_make_again(&self.graph.nodes[id]) {
            return self.set_place(value, Place::Again(id));
        }
        let dword = self.take_dwords(1);
        self.write_scratch(cell(dword), result);
        self.set_place(value, Place::Dword(dword));
    }

    /// The operand for a spilled value.
    pub(super) fn reload(&mut self, value: Value) -> Src {
        /// How many nodes back a value that was read stays worth reusing.
        const RECENT: NodeId = 4;
        let (last, known) = self.spills.as_ref().map(|spills| spills.last_read).unwrap_or_default();
        if last == value && known.payload() >= self.block_start.max(self.next_node().saturating_sub(RECENT)) {
            return known;
        }
        let result = match self.place_of(value) {
            Place::Dword(dword) => self.read_scratch(cell(dword)),
            Place::Again(id) => self.make_again(id),
            // A phi that no edge defines.
            _ => Src::ZERO,
        };
        self.spills.iter_mut().for_each(|spills| spills.last_read = (value, result));
        result
    }

    fn make_again(&mut self, id: NodeId) -> Src {
        let (mut leader, mut again) = (0, 0);
        for member in self.graph.with_followers(id - NodeId::from(self.graph.nodes[id].follows)) {
            let node = self.graph.nodes[member];
            let copy = self.add_with(
                &mut leader,
                Node { flags: node.flags & Flags::OUTPUT_MODIFIERS, uses: 0, bundle: 0, after: 0, ..node },
            );
            again = if member == id { copy } else { again };
        }
        Src::node(again)
    }

    fn dwords_of_phi(&mut self, phi: Value) -> u16 {
        let first = if let Place::Dword(first) = self.place_of(phi) { first } else { self.take_dwords(2) };
        self.set_place(phi, Place::Dword(first));
        first
    }

    /// Stores what an edge brings to a spilled phi of the block `label`.
    pub(super) fn store_for_phi(&mut self, label: Value, phi: Value, input: Src) {
        let dword = self.dwords_of_phi(phi) + u16::from(self.ir[label].op() == Op::Loop);
        self.write_scratch(cell(dword), input);
    }

    /// At a loop's header, moves what the edges brought to where the spilled phis are read from. The latch cannot
    /// store there itself, since one phi may be another's input.
    pub(super) fn begin_trip(&mut self, header: Value) {
        for phi in self.ir.phis(header) {
            if self.uses[phi] != 0 && self.is_spilled(phi) {
                let first = self.dwords_of_phi(phi);
                let brought = self.read_scratch(cell(first + 1));
                self.write_scratch(cell(first), brought);
            }
        }
    }
}

/// Whether a node reads only constants, or is an interpolation, whose barycentrics stay in any case.
fn can_make_again(node: &Node) -> bool {
    let is_alone = node.follows == 0 && !node.is(Flags::LEADS);
    node.kind == Kind::Alu
        && (node.op.has(AluFlags::INTERP) || (is_alone && node.src.iter().all(|src| src.as_node().is_none())))
}
