//! Keeps values out of registers when there are too few: they are made again at each use if that is cheap, and
//! otherwise written to scratch memory where they are defined and read back where they are used.

use super::arrays::Cell;
use super::usage::Usage;
use super::{Selector, pressure};
use crate::arena::{Scratch, Table};
use crate::error::Result;
use crate::ir::{Ir, Op, Value};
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
    /// The last value that was written or read back, which the next instruction often wants too.
    last_read: (Value, Src),
}

/// Chooses values to spill so that no more than `most` others are live at once, and makes room in the estimates.
pub(super) fn choose<'s>(ir: &Ir, usage: &mut Usage, most: u16, scratch: Scratch<'s>) -> Result<Spills<'s>> {
    let mut places = scratch.table(ir.record_count(), Place::Register)?;
    let spill = |value: Value, reads: u16| {
        // A write or a read is a node and its follower.
        let transfers = 1 + usize::from(reads);
        (places[value], usage.nodes, usage.transfers) =
            (Place::Chosen, usage.nodes + 2 * transfers, usage.transfers + transfers);
    };
    scratch.scope(|scratch| pressure::relieve(ir, &usage.uses, most.into(), scratch, spill))?;
    Ok(Spills { places, next_dword: 0, last_read: Default::default() })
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
        self.write_scratch_cell(cell(dword), result);
        self.set_place(value, Place::Dword(dword));
        self.spills.iter_mut().for_each(|spills| spills.last_read = (value, result));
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
            Place::Dword(dword) => self.read_scratch_cell(cell(dword)),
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
        self.write_scratch_cell(cell(dword), input);
    }

    /// At a loop's header, moves what the edges brought to where the spilled phis are read from. The latch cannot
    /// store there itself, since one phi may be another's input.
    pub(super) fn begin_trip(&mut self, header: Value) {
        for phi in self.ir.phis(header) {
            if self.uses[phi] != 0 && self.is_spilled(phi) {
                let first = self.dwords_of_phi(phi);
                let brought = self.read_scratch_cell(cell(first + 1));
                self.write_scratch_cell(cell(first), brought);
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
