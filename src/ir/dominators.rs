//! The dominator tree of input-level IR, or of what a `ShaderBuilder` is told, built block by block from top to bottom.

use super::Value;
use crate::arena::{Scratch, Table};
use crate::error::Result;

#[derive(Clone, Copy, Default)]
struct Node {
    parent: Value,
    /// A farther ancestor, spaced as in a skew-binary list, so that any ancestor is found in logarithmic time.
    skip: Value,
    depth: u16,
}

pub(crate) struct Dominators<'s> {
    nodes: Table<'s, Node>,
}

impl<'s> Dominators<'s> {
    pub(crate) fn new(scratch: Scratch<'s>, records: usize) -> Result<Self> {
        let mut nodes = scratch.table(records, Node::default())?;
        nodes[Value::ENTRY] = Node { parent: Value::ENTRY, skip: Value::ENTRY, depth: 0 };
        Ok(Self { nodes })
    }

    /// For IR that grows: makes sure that there is a node for each of `records`.
    pub(super) fn make_room(&mut self, scratch: Scratch<'s>, records: usize) -> Result<()> {
        if records > self.nodes.len() {
            let mut larger = scratch.table(2 * records, Node::default())?;
            larger.iter_mut().zip(self.nodes.iter()).for_each(|(to, from)| *to = *from);
            self.nodes = larger;
        }
        Ok(())
    }

    /// The nearest block that dominates `block`, or `Value::NONE` if no edge leads to it yet.
    pub(crate) fn parent(&self, block: Value) -> Value {
        self.nodes[block].parent
    }

    /// Notes an edge from an attached block to a later one.
    pub(crate) fn add_edge(&mut self, from: Value, to: Value) {
        let known = self.parent(to);
        self.nodes[to].parent = if known.is_some() { self.common_ancestor(known, from) } else { from };
    }

    /// All of the block's edges from above have been seen, so its parent is final.
    pub(crate) fn attach(&mut self, block: Value) {
        let parent = self.parent(block);
        let near = self.nodes[parent];
        let far = self.nodes[near.skip];
        let is_balanced = near.depth - far.depth == far.depth - self.nodes[far.skip].depth;
        self.nodes[block] = Node { parent, skip: if is_balanced { far.skip } else { parent }, depth: near.depth + 1 };
    }

    pub(crate) fn dominates(&self, upper: Value, lower: Value) -> bool {
        self.ancestor_at(lower, self.nodes[upper].depth) == upper
    }

    fn ancestor_at(&self, mut block: Value, depth: u16) -> Value {
        while self.nodes[block].depth > depth {
            let Node { parent, skip, .. } = self.nodes[block];
            block = if self.nodes[skip].depth >= depth { skip } else { parent };
        }
        block
    }

    pub(super) fn common_ancestor(&self, a: Value, b: Value) -> Value {
        let (mut a, mut b) = (self.ancestor_at(a, self.nodes[b].depth), self.ancestor_at(b, self.nodes[a].depth));
        while a != b {
            let (left, right) = (self.nodes[a], self.nodes[b]);
            (a, b) = if left.skip == right.skip { (left.parent, right.parent) } else { (left.skip, right.skip) };
        }
        a
    }
}
