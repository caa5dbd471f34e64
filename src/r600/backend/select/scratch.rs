//! Scratch memory: elements of four dwords for each lane, for large arrays and spilled values.

use super::arrays::Cell;
use super::bundle::IN_ORDER;
use super::{Lanes, Selector};
use crate::error::{Error, Result};
use crate::r600::Generation;
use crate::r600::backend::code::Code;
use crate::r600::backend::graph::{ALL_CHANNELS, Flags, Kind, Node, NodeId};
use crate::r600::backend::source::Src;
use crate::r600::isa::{
    AluOp, CfOp, FetchOp, data_format, export0, export1, fetch0, mem_read0, mem_read2, memory_type, num_format, vtx1,
};

/// What ARRAY_SIZE can say.
const MAX_ELEMENTS: u32 = export1::ARRAY_SIZE.max() + 1;
const ELEMENT_DWORDS: u32 = 4;

impl Selector<'_, '_> {
    /// Sets aside `elements`, and gives the first. Arrays take theirs before any access is made.
    pub(super) fn take_scratch(&mut self, elements: u32) -> Result<u32> {
        let first = self.scratch_elements;
        if elements > MAX_ELEMENTS - first {
            return Err(Error::limit(MAX_ELEMENTS, "16-byte elements of scratch memory"));
        } else if !self.target.has_scratch() {
            return Err(Error::unsupported("scratch memory, for what the register share cannot hold, on this target"));
        } else if first == 0 {
            self.scratch_token = self.add_token();
            self.graph.has_writes = true;
        }
        self.scratch_elements += elements;
        Ok(first)
    }

    /// An indexed access has no base, so the index includes it.
    fn element_index(&mut self, cell: &Cell) -> Src {
        if cell.index == Src::NONE { cell.index } else { self.plus(cell.index, cell.first) }
    }

    /// A MEM_SCRATCH instruction, and the follower that holds its index.
    fn add_scratch_transfer(&mut self, cell: &Cell, transfer: Node, kind: u32, channels: u8) -> NodeId {
        let index = self.element_index(cell);
        let [index, ..] = if index == Src::NONE {
            [index; 4]
        } else {
            self.gather_in_place([index, Src::NONE, Src::NONE, Src::NONE])
        };
        let (word0, word1) = match index {
            Src::NONE => (export0::TYPE.put(kind) | export0::ARRAY_BASE.put(cell.first), 0),
            _ => (
                export0::TYPE.put(kind | memory_type::INDEXED),
                export1::ARRAY_SIZE.put(self.scratch_elements.saturating_sub(1)),
            ),
        };
        let is_write = transfer.is(Flags::KEEP);
        let word1 = word1
            | Code::opcode(CfOp::MemScratch, self.generation)
            | export1::COMP_MASK.put(channels.into())
            | export1::MARK.on(self.generation).flag(is_write);
        let aux = self.add_words([word0 | export0::ELEM_SIZE.put(ELEMENT_DWORDS - 1), word1, 0]);
        let mut leader = self.add(Node { aux, ..transfer });
        let token = if is_write { Src::NONE } else { Src::node(self.scratch_token) };
        self.add_with(&mut leader, Node { src: [index, Src::NONE, Src::NONE, token], ..Node::new(Kind::Write) });
        leader
    }

    pub(super) fn write_scratch_cell(&mut self, cell: Cell, data: Src) {
        let lanes = core::array::from_fn(|channel| if channel as u32 == cell.channel { data } else { Src::NONE });
        self.write_scratch(cell, lanes);
    }

    /// Writes the channels that `data` has, of the element that `cell` is in.
    pub(super) fn write_scratch(&mut self, cell: Cell, data: Lanes) {
        let src = self.gather_in_place(data);
        let channels = data.iter().rev().fold(0, |channels, lane| channels << 1 | u8::from(*lane != Src::NONE));
        let kind = if CfOp::WaitAck.exists(self.generation) { memory_type::ACKNOWLEDGED } else { memory_type::WRITE };
        let write = Node { src, flags: Flags::KEEP, after: self.scratch_token, ..Node::new(Kind::Write) };
        self.scratch_token = self.add_scratch_transfer(&cell, write, kind, channels);
    }

    pub(super) fn read_scratch_cell(&mut self, cell: Cell) -> Src {
        let lanes = self.read_scratch(cell, 1 << cell.channel);
        lanes.into_iter().find(|lane| *lane != Src::NONE).unwrap_or_default()
    }

    /// Reads the `channels` of the element that `cell` is in.
    pub(super) fn read_scratch(&mut self, cell: Cell, channels: u8) -> Lanes {
        if !FetchOp::Memory.exists(self.generation) {
            return self.read_scratch_on_r600(cell, channels);
        }
        let index = self.element_index(&cell);
        let word0 = fetch0::INST.put(FetchOp::Memory.number(self.generation))
            | mem_read0::ELEM_SIZE.put(ELEMENT_DWORDS - 1)
            | mem_read0::UNCACHED.mask()
            | mem_read0::INDEXED.flag(index != Src::NONE);
        let word1 = vtx1::DATA_FORMAT.put(data_format::XYZW32) | vtx1::NUM_FORMAT.put(num_format::INT);
        let base = if index == Src::NONE { cell.first } else { 0 };
        let word2 =
            mem_read2::ARRAY_BASE.put(base) | mem_read2::ARRAY_SIZE.put(self.scratch_elements.saturating_sub(1));
        let (aux, src) =
            (self.add_words([word0, word1, word2]), [index, Src::NONE, Src::NONE, Src::node(self.scratch_token)]);
        let flags = Flags::AFTER_WRITES | self.vertex_cache_before(Generation::Cayman);
        let fetch = self.add(Node { src, aux, flags, ..Node::new(Kind::Fetch) });
        self.add_results(fetch, channels, IN_ORDER)
    }

    /// R600 reads with a control-flow instruction, which fills a whole register.
    fn read_scratch_on_r600(&mut self, cell: Cell, channels: u8) -> Lanes {
        let mut read = self.add_scratch_transfer(&cell, Node::new(Kind::Write), memory_type::READ, ALL_CHANNELS);
        let bundle = self.new_bundle(None);
        let results = [0, 1, 2, 3].map(|channel| {
            let result = self.add_with(&mut read, Node { channels: 1 << channel, ..Node::new(Kind::Result) });
            self.join(bundle, result);
            Src::node(result)
        });
        // The copies let the other channels go.
        let mut wanted = (0..).map(|channel| channels >> channel & 1 != 0);
        results.map(|result| if wanted.next() == Some(true) { self.op1(AluOp::Mov, result) } else { Src::NONE })
    }
}
