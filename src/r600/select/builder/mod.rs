//! Adds nodes to the graph. It knows the chip and the present block, and nothing of the IR.
//!
//! Adding cannot fail, so that formulas read as formulas. The first failure is kept for [`Builder::status`], and what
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
    pub fn status(&self) -> Result<()> {
        self.failure.map_or(Ok(()), Err)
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
        self.chip
    }

    #[inline(always)]
    pub fn generation(&self) -> Generation {
        self.generation
    }

    /// Whether the code must also suit the Wii U's emulators.
    #[inline]
    pub fn is_emulated(&self) -> bool {
        self.chip.has(Errata::EMULATED)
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
        self.push(node)
    }

    /// The same for the commonest kind, whose fields then need not pass through memory. It has no special operand.
    #[inline(never)]
    pub fn add_alu(&mut self, op: AluOp, a: Src, b: Src, c: Src) -> NodeId {
        debug_assert!(!Node::alu(op, [a, b, c]).has_special_operand());
        self.push(Node::alu(op, [a, b, c]))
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
    fn push(&mut self, node: Node) -> NodeId {
        let id = self.next_node();
        if self.graph.nodes.len() >= MAX_NODES {
            self.fail(Error::limit(MAX_NODES as u32, "machine operations"));
            return NodeId::NONE;
        } else if let Err(error) = self.graph.nodes.push(Node { vreg: VirtualRegister::of(id), ..node }) {
            self.fail(error);
            return NodeId::NONE;
        }
        Src::for_each_node(node.src, |used| self.count_use(used));
        id
    }

    #[cfg_attr(not(small), inline(always))]
    pub fn count_use(&mut self, used: NodeId) {
        let uses = &mut self.graph.nodes[used].uses;
        match uses.checked_add(1) {
            Some(more) => *uses = more,
            None => self.fail(Error::limit(u16::MAX.into(), "uses of one value")),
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
