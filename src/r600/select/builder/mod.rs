//! Adds nodes to the graph. It knows the chip and the present block, and nothing of the IR.
//!
//! Adding cannot fail, so that formulas read as formulas. The first failure is kept for [`Builder::failure`], and what
//! is added after it is harmless.

mod operands;
mod tuples;

pub use operands::{Derivation, SIGN, fits_constant_ports};
pub use tuples::IN_ORDER;

use crate::arena::Scratch;
use crate::error::{Error, Result};
use crate::r600::isa::AluOp;
use crate::r600::mir::{
    Alu, ArrayRegisters, Entry, Flags, Graph, Kind, MAX_NODES, Node, NodeId, PhiHint, Src, Tuple, VirtualRegister,
    WordsId,
};
use crate::r600::{Chip, Errata, Generation};

/// About how much the graph will hold. Its lists grow if that is too low.
#[derive(Clone, Copy, Default)]
pub struct Estimate {
    pub nodes: usize,
    pub words: usize,
    pub tuples: usize,
    pub hints: usize,
}

pub struct Builder<'s> {
    graph: Graph<'s>,
    chip: Chip,
    generation: Generation,
    /// The first node of the present block, and some of what has been derived in it.
    block_start: NodeId,
    derived: operands::Derived,
    failure: Option<Error>,
}

impl<'s> Builder<'s> {
    /// Without `shares_derived`, nothing is kept for a second use, as that would keep it in a register.
    pub fn new(chip: Chip, size: Estimate, shares_derived: bool, scratch: Scratch<'s>) -> Result<Self> {
        let mut graph = Graph {
            nodes: scratch.list(size.nodes)?.into(),
            literals: scratch.list(size.nodes / 8)?.into(),
            words: scratch.list(size.words)?.into(),
            tuples: scratch.list(size.tuples)?.into(),
            arrays: scratch.list(0)?,
            hints: scratch.list(size.hints)?,
            entry: Entry::default(),
            has_writes: false,
        };
        graph.nodes.push(Node::default())?;
        graph.tuples.push(Tuple::default())?;
        let derived = operands::Derived::new(shares_derived);
        Ok(Self { graph, chip, generation: chip.generation(), block_start: NodeId::NONE, derived, failure: None })
    }

    pub fn finish(self) -> Result<Graph<'s>> {
        self.failure.map_or(Ok(self.graph), Err)
    }

    #[inline(always)]
    pub fn failure(&self) -> Option<&Error> {
        self.failure.as_ref()
    }

    pub fn status(&self) -> Result<()> {
        if let Some(&error) = self.failure() { Err(error) } else { Ok(()) }
    }

    #[cold]
    fn fail(&mut self, error: Error) {
        self.failure.get_or_insert(error);
    }

    #[cfg_attr(not(small), inline(always))]
    pub fn or_fail<T: Default>(&mut self, result: Result<T>) -> T {
        result.unwrap_or_else(|error| {
            self.fail(error);
            T::default()
        })
    }

    #[inline(always)]
    pub fn chip(&self) -> Chip {
        self.chip.as_built()
    }

    #[inline(always)]
    pub fn generation(&self) -> Generation {
        if let Some(only) = Chip::ONLY { only.generation() } else { self.generation }
    }

    /// Whether the code must also suit the Wii U's emulators.
    #[inline]
    pub fn is_emulated(&self) -> bool {
        self.chip().has(Errata::EMULATED)
    }

    #[inline(always)]
    pub fn graph(&self) -> &Graph<'s> {
        &self.graph
    }

    #[inline(always)]
    pub fn node(&self, id: NodeId) -> &Node {
        &self.graph.nodes[id]
    }

    /// For changing a node in place. A new operand needs [`Builder::count_use`].
    #[inline(always)]
    pub fn node_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.graph.nodes[id]
    }

    pub fn words_mut(&mut self, id: WordsId) -> &mut [u32; 3] {
        &mut self.graph.words[id]
    }

    pub fn entry(&mut self) -> &mut Entry {
        &mut self.graph.entry
    }

    #[inline(always)]
    pub fn next_node(&self) -> NodeId {
        self.graph.end()
    }

    pub fn begin_block(&mut self) {
        self.block_start = self.next_node();
    }

    #[inline(always)]
    pub fn is_in_block(&self, id: NodeId) -> bool {
        id >= self.block_start
    }

    /// The ALU node behind an operand, if it is of this block, where its own operands are as near as it is.
    #[inline]
    pub fn nearby(&self, src: Src) -> Option<(Alu, &Node)> {
        let node = self.node(src.as_node().filter(|&id| self.is_in_block(id))?);
        Some((node.as_alu()?, node))
    }

    /// Adds a node, or gives `NONE` after a failure.
    #[inline(never)]
    pub fn add(&mut self, mut node: Node) -> NodeId {
        node.flags.set(Flags::HAS_SPECIAL_OPERAND, node.has_special_operand());
        if self.has_room() || self.make_room() { self.push(node) } else { NodeId::NONE }
    }

    /// The same for the commonest kind, whose fields then need not pass through memory. It has no special operand.
    #[inline(always)]
    pub fn add_alu(&mut self, op: AluOp, a: Src, b: Src, c: Src) -> NodeId {
        self.add_alu_with(Flags::empty(), op, a, b, c)
    }

    #[inline(never)]
    pub fn add_alu_with(&mut self, flags: Flags, op: AluOp, a: Src, b: Src, c: Src) -> NodeId {
        let node = Node { flags, ..Node::alu(op, [a, b, c]) };
        debug_assert!(!node.has_special_operand());
        // With no call but the last, this saves no registers.
        if cfg!(small) || !self.has_room() { self.add_alu_slowly(flags, op, a, b, c) } else { self.push(node) }
    }

    #[cold]
    #[inline(never)]
    fn add_alu_slowly(&mut self, flags: Flags, op: AluOp, a: Src, b: Src, c: Src) -> NodeId {
        self.add(Node { flags, ..Node::alu(op, [a, b, c]) })
    }

    /// Adds a node that is issued with `leader`, just after its other followers. If that is `NONE`, the new node
    /// becomes the leader.
    pub fn add_with(&mut self, leader: &mut NodeId, node: Node) -> NodeId {
        if !leader.is_some() {
            *leader = self.add(node);
            return *leader;
        }
        self.graph.nodes[*leader].flags |= Flags::LEADS;
        self.add(Node { flags: node.flags | Flags::FOLLOWS, ..node })
    }

    #[cfg_attr(not(small), inline(always))]
    fn has_room(&self) -> bool {
        !self.graph.nodes.is_full() && self.graph.nodes.len() < MAX_NODES
    }

    #[cold]
    fn make_room(&mut self) -> bool {
        let too_many = Error::limit(MAX_NODES as u32, "machine operations");
        let reserved = if self.graph.nodes.len() < MAX_NODES { self.graph.nodes.reserve(1) } else { Err(too_many) };
        self.or_fail(reserved.map(|()| true))
    }

    /// This is where each operand is checked to name a node. The later phases rely on that.
    #[cfg_attr(not(small), inline(always))]
    fn push(&mut self, node: Node) -> NodeId {
        let (id, mut overflows) = (self.next_node(), false);
        Src::for_each_node(node.src, |used| overflows |= self.add_use(used));
        self.graph.nodes.push_reserved(Node { vreg: VirtualRegister::of(id), ..node });
        if overflows { self.too_many_uses() } else { id }
    }

    /// Says whether the count has overflowed.
    #[cfg_attr(not(small), inline(always))]
    fn add_use(&mut self, used: NodeId) -> bool {
        let uses = &mut self.graph.nodes[used].uses;
        *uses = uses.wrapping_add(1);
        *uses == 0
    }

    #[cold]
    #[inline(never)]
    fn too_many_uses(&mut self) -> NodeId {
        self.fail(Error::limit(u16::MAX.into(), "uses of one value"));
        NodeId::NONE
    }

    #[inline]
    pub fn count_use(&mut self, used: NodeId) {
        if self.add_use(used) {
            self.too_many_uses();
        }
    }

    /// Adds the words of a fetch or a write.
    pub fn add_words(&mut self, words: [u32; 3]) -> WordsId {
        let pushed = self.graph.words.push(words);
        self.or_fail(pushed);
        WordsId::new(self.graph.words.len().saturating_sub(1))
    }

    pub fn add_token(&mut self) -> NodeId {
        self.add(Node::bare(Kind::Token))
    }

    pub fn add_hint(&mut self, hint: PhiHint) {
        let pushed = self.graph.hints.push(hint);
        self.or_fail(pushed);
    }

    pub fn add_array(&mut self, registers: ArrayRegisters) -> Result<()> {
        self.graph.arrays.push(registers)
    }

    /// Notes that memory is written in a way that later reads must wait for.
    pub fn note_write(&mut self) {
        self.graph.has_writes = true;
    }
}
