//! Scratch memory: elements of four dwords for each lane, for large arrays and spilled values.

use super::builder::{Builder, IN_ORDER};
use super::fetch::vertex_cache_before;
use crate::error::{Error, Result};
use crate::r600::isa::{
    AluOp, CfOp, FetchOp, data_format, export0, export1, fetch0, mem_read0, mem_read2, memory_type, num_format, vtx1,
};
use crate::r600::mir::{
    Channel, Channels, EMPTY, Fetch, FetchMode, Flags, Kind, Node, NodeId, Src, Vec4, only, present,
};
use crate::r600::{Generation, Target};

/// What ARRAY_SIZE can say.
const MAX_ELEMENTS: u32 = export1::ARRAY_SIZE.max() + 1;
const ELEMENT_DWORDS: u32 = 4;

/// One dword of an array: a channel of register or element `first`, plus `index` if that is not `NONE`.
#[derive(Clone, Copy)]
pub struct Cell {
    pub first: u32,
    pub channel: Channel,
    pub index: Src,
}

/// One element of spilled values. Its accesses are ordered by a token of its own, so that they can move past others.
#[derive(Clone, Copy, Default)]
pub(super) struct Element {
    number: u32,
    /// The last write to it.
    token: NodeId,
    /// Whether a write may be for a read that comes before it, in a loop. Any other is dropped unless a read follows.
    is_for_phis: bool,
}

impl Element {
    pub(super) fn new(mir: &mut Builder, number: u32, is_for_phis: bool) -> Self {
        Self { number, token: mir.add_token(), is_for_phis }
    }

    fn cell(self) -> Cell {
        Cell { first: self.number, channel: Channel::X, index: Src::NONE }
    }
}

pub struct ScratchMemory {
    exists: bool,
    elements: u32,
    /// The last write to an array, or a token before the first.
    token: NodeId,
}

impl ScratchMemory {
    pub(super) fn new(target: &Target) -> Self {
        Self { exists: target.has_scratch(), elements: 0, token: NodeId::NONE }
    }

    /// How much each lane needs.
    pub(super) fn dwords(&self) -> u32 {
        ELEMENT_DWORDS * self.elements
    }

    /// Sets aside `elements`, and gives the first. Arrays take theirs before any indexed access is made.
    pub(super) fn take(&mut self, mir: &mut Builder, elements: u32) -> Result<u32> {
        let first = self.elements;
        if elements > MAX_ELEMENTS - first {
            return Err(Error::limit(MAX_ELEMENTS, "16-byte elements of scratch memory"));
        } else if !self.exists {
            return Err(Error::unsupported("scratch memory, for what the register budget cannot hold, on this target"));
        } else if first == 0 {
            self.token = mir.add_token();
            mir.note_write();
        }
        self.elements += elements;
        Ok(first)
    }

    /// A MEM_SCRATCH instruction with its address. It writes `data`, or reads if there is none, after `token`.
    fn add_transfer(&self, mir: &mut Builder, cell: &Cell, data: Option<Vec4>, token: NodeId) -> NodeId {
        let index = element_index(mir, cell);
        let [index, ..] = if index == Src::NONE { EMPTY } else { mir.collect_in_place(only(index)) };
        let kind = match data {
            None => memory_type::READ,
            Some(_) if CfOp::WaitAck.exists(mir.generation()) => memory_type::ACKNOWLEDGED,
            Some(_) => memory_type::WRITE,
        };
        let (word0, word1) = match index {
            Src::NONE => (export0::TYPE.put(kind) | export0::ARRAY_BASE.put(cell.first), 0),
            _ => (
                export0::TYPE.put(kind | memory_type::INDEXED),
                export1::ARRAY_SIZE.put(self.elements.saturating_sub(1)),
            ),
        };
        let word1 = word1
            | CfOp::MemScratch.word(mir.generation())
            | export1::COMP_MASK.put(data.map_or(Channels::all().bits(), present).into())
            | export1::MARK.on(mir.generation()).flag(data.is_some());
        let words = mir.add_words([word0 | export0::ELEM_SIZE.put(ELEMENT_DWORDS - 1), word1, 0]);
        let kind = Kind::Write { waits_for_writes: false, words };
        let (mut leader, token) = match data {
            Some(data) => (mir.add(Node { overwrites: token, ..Node::new(kind, data).kept() }), Src::NONE),
            None => (mir.add(Node::bare(kind)), Src::node(token)),
        };
        mir.add_with(&mut leader, Node::new(Kind::Address, [index, Src::NONE, Src::NONE, token]));
        leader
    }

    pub(super) fn write_cell(&mut self, mir: &mut Builder, cell: Cell, data: Src) {
        let mut element = EMPTY;
        element[cell.channel] = data;
        self.write(mir, cell, element);
    }

    /// Writes the channels that `data` has, of the element that `cell` is in.
    pub(super) fn write(&mut self, mir: &mut Builder, cell: Cell, data: Vec4) {
        let data = mir.collect_in_place(data);
        self.token = self.add_transfer(mir, &cell, Some(data), self.token);
    }

    /// Writes the channels that `data` has.
    pub(super) fn write_element(&self, mir: &mut Builder, element: &mut Element, data: Vec4) {
        let data = mir.collect_fetched_in_place(data);
        self.write_register(mir, element, data);
    }

    /// The same for `data` that is in one register already, each in its own channel.
    pub(super) fn write_register(&self, mir: &mut Builder, element: &mut Element, data: Vec4) {
        element.token = self.add_transfer(mir, &element.cell(), Some(data), element.token);
        mir.node_mut(element.token).flags.set(Flags::KEEP, element.is_for_phis);
    }

    /// Reads all four channels. Those that turn out to have no use take no register.
    pub(super) fn read_element(&self, mir: &mut Builder, element: Element) -> Vec4 {
        let mut write = element.token;
        while matches!(mir.node(write).kind, Kind::Write { .. }) && !mir.node(write).has_any(Flags::KEEP) {
            mir.node_mut(write).flags |= Flags::KEEP;
            write = mir.node(write).overwrites;
        }
        self.read_after(mir, element.cell(), Channels::all(), element.token)
    }

    pub(super) fn read_cell(&self, mir: &mut Builder, cell: Cell) -> Src {
        self.read(mir, cell, Channels::only(cell.channel))[cell.channel]
    }

    /// Reads the `channels` of the element that `cell` is in.
    pub(super) fn read(&self, mir: &mut Builder, cell: Cell, channels: Channels) -> Vec4 {
        self.read_after(mir, cell, channels, self.token)
    }

    fn read_after(&self, mir: &mut Builder, cell: Cell, channels: Channels, token: NodeId) -> Vec4 {
        let op = FetchOp::Memory;
        if !op.exists(mir.generation()) {
            return self.read_on_r600(mir, cell, channels, token);
        }
        let index = element_index(mir, &cell);
        let word0 = fetch0::INST.put(op.number(mir.generation()))
            | mem_read0::ELEM_SIZE.put(ELEMENT_DWORDS - 1)
            | mem_read0::UNCACHED.mask()
            | mem_read0::INDEXED.flag(index != Src::NONE);
        let word1 = vtx1::DATA_FORMAT.put(data_format::XYZW32) | vtx1::NUM_FORMAT.put(num_format::INT);
        let base = if index == Src::NONE { cell.first } else { 0 };
        let word2 = mem_read2::ARRAY_BASE.put(base) | mem_read2::ARRAY_SIZE.put(self.elements.saturating_sub(1));
        let mode = FetchMode::WAITS_FOR_WRITES | vertex_cache_before(mir, Generation::Cayman);
        let fetch = Kind::Fetch(Fetch { op, mode, words: mir.add_words([word0, word1, word2]) });
        let fetch = mir.add(Node::new(fetch, [index, Src::NONE, Src::NONE, Src::node(token)]));
        mir.add_results(fetch, channels.bits(), IN_ORDER)
    }

    /// R600 reads with a control-flow instruction, which fills a whole register. The copies let the other channels go.
    fn read_on_r600(&self, mir: &mut Builder, cell: Cell, channels: Channels, token: NodeId) -> Vec4 {
        let read = self.add_transfer(mir, &cell, None, token);
        let results = mir.add_whole_result(read);
        Channel::ALL
            .map(|channel| if channels.has(channel) { mir.op1(AluOp::Mov, results[channel]) } else { Src::NONE })
    }
}

/// An indexed access has no base, so the index includes it.
fn element_index(mir: &mut Builder, cell: &Cell) -> Src {
    if cell.index == Src::NONE { cell.index } else { mir.plus(cell.index, cell.first) }
}
