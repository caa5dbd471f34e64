//! Keeps values out of registers when there are too few. They are rematerialised at each use if that is cheap, and
//! otherwise written to scratch memory where they are defined and read back where they are used.

use super::builder::Builder;
use super::pressure;
use super::scratch::{Cell, ScratchMemory};
use super::usage::Usage;
use crate::arena::{Scratch, Table};
use crate::error::Result;
use crate::ir::{Ir, Value};
use crate::r600::isa::AluFlags;
use crate::r600::mir::{Alu, Channel, Flags, Kind, Node, NodeId, Src};

/// Where a value is kept.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Storage {
    #[default]
    Register,
    /// It is to be spilled, and is not yet defined.
    Chosen,
    /// A dword of scratch memory. A loop's phi has the next one too, for the value that its edges bring.
    Dword(u16),
    /// Nowhere: this node is repeated.
    Rematerialised(NodeId),
}

pub(super) struct Spills<'s> {
    storage: Table<'s, Storage>,
    /// The next dword of the element that is being filled; a multiple of four if there is none.
    next_dword: u16,
    /// The last value that was written or read back, which the next instruction often wants too.
    last_read: (Value, Src),
}

fn cell(dword: u16) -> Cell {
    Cell { first: (dword / 4).into(), channel: Channel::of_dword(dword.into()), index: Src::NONE }
}

impl<'s> Spills<'s> {
    /// Chooses values to spill so that no more than `most` others are live at once, and makes room in the estimates.
    pub(super) fn choose(ir: &Ir, usage: &mut Usage, most: u16, scratch: Scratch<'s>) -> Result<Self> {
        let mut storage = scratch.table(ir.record_count(), Storage::Register)?;
        let spill = |value: Value, reads: u16| {
            // A write or a read is a node and its follower.
            let transfers = 1 + usize::from(reads);
            storage[value] = Storage::Chosen;
            usage.size.nodes += 2 * transfers;
            usage.size.words += transfers;
        };
        scratch.scope(|scratch| pressure::relieve(ir, &usage.uses, most.into(), scratch, spill))?;
        Ok(Self { storage, next_dword: 0, last_read: Default::default() })
    }

    pub(super) fn has(&self, value: Value) -> bool {
        self.storage[value] != Storage::Register
    }

    /// Sets aside one dword, or two in a row.
    fn take_dwords(&mut self, mir: &mut Builder, memory: &mut ScratchMemory, count: u16) -> u16 {
        if self.next_dword.is_multiple_of(4) || self.next_dword % 4 + count > 4 {
            let element = memory.take(mir, 1);
            self.next_dword = 4 * mir.or_fail(element) as u16;
        }
        self.next_dword += count;
        self.next_dword - count
    }

    /// Spills a value that has just been defined, if it was chosen and would take a register. Says whether it did.
    #[inline(never)]
    pub(super) fn spill(&mut self, mir: &mut Builder, memory: &mut ScratchMemory, value: Value, result: Src) -> bool {
        let Some(id) = result.as_node().filter(|_| self.has(value)) else { return false };
        if !result.has_modifiers() && can_rematerialise(mir.node(id)) {
            self.storage[value] = Storage::Rematerialised(id);
        } else {
            let dword = self.take_dwords(mir, memory, 1);
            memory.write_cell(mir, cell(dword), result);
            (self.storage[value], self.last_read) = (Storage::Dword(dword), (value, result));
        }
        true
    }

    /// The operand for a spilled value.
    pub(super) fn reload(&mut self, mir: &mut Builder, memory: &mut ScratchMemory, value: Value) -> Src {
        /// How many nodes back a value that was read stays worth reusing.
        const RECENT: u16 = 4;
        let (last, known) = self.last_read;
        if last == value && known.as_node().is_some_and(|id| mir.is_in_block(id) && id >= mir.next_node().minus(RECENT))
        {
            return known;
        }
        let result = match self.storage[value] {
            Storage::Dword(dword) => memory.read_cell(mir, cell(dword)),
            Storage::Rematerialised(id) => rematerialise(mir, id),
            // A phi that no edge defines.
            Storage::Register | Storage::Chosen => Src::ZERO,
        };
        self.last_read = (value, result);
        result
    }

    fn dwords_of_phi(&mut self, mir: &mut Builder, memory: &mut ScratchMemory, phi: Value) -> u16 {
        let first =
            if let Storage::Dword(first) = self.storage[phi] { first } else { self.take_dwords(mir, memory, 2) };
        self.storage[phi] = Storage::Dword(first);
        first
    }

    pub(super) fn store_for_phi(
        &mut self,
        mir: &mut Builder,
        memory: &mut ScratchMemory,
        phi: Value,
        input: Src,
        is_of_header: bool,
    ) {
        let dword = self.dwords_of_phi(mir, memory, phi) + u16::from(is_of_header);
        memory.write_cell(mir, cell(dword), input);
    }

    /// Moves what an edge brought to where a header's phi is read from, if that is spilled. The latch cannot store there
    /// itself, since one phi may be another's input.
    pub(super) fn begin_trip(&mut self, mir: &mut Builder, memory: &mut ScratchMemory, phi: Value) {
        if self.has(phi) {
            let first = self.dwords_of_phi(mir, memory, phi);
            let brought = memory.read_cell(mir, cell(first + 1));
            memory.write_cell(mir, cell(first), brought);
        }
    }
}

/// Whether a node reads only constants, or is an interpolation, whose barycentrics stay in any case.
fn can_rematerialise(node: &Node) -> bool {
    let is_alone = !node.has_any(Flags::LEADS | Flags::FOLLOWS);
    let reads_constants = node.src.iter().all(|src| src.as_node().is_none());
    node.as_alu().is_some_and(|alu| alu.op.has(AluFlags::INTERP) || (is_alone && reads_constants))
}

/// Repeats a node, with all that it is issued with.
fn rematerialise(mir: &mut Builder, id: NodeId) -> Src {
    let first = NodeId::NONE.until(id.plus(1)).iter().rfind(|&earlier| !mir.node(earlier).has_any(Flags::FOLLOWS));
    let (mut leader, mut result) = (NodeId::NONE, NodeId::NONE);
    for member in mir.graph().with_followers(first.unwrap_or(id)).iter() {
        let node = *mir.node(member);
        let kind = node.as_alu().map_or(node.kind, |alu| Kind::Alu(Alu { next_term: NodeId::NONE, ..alu }));
        let copy = mir.add_with(&mut leader, Node { channels: node.channels, ..Node::new(kind, node.src) });
        result = if member == id { copy } else { result };
    }
    Src::node(result)
}
