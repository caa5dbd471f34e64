//! The rules of the input level: reducible flow, laid out from top to bottom, with ordinary dominance.

use super::records::Places;
use super::{at, require};
use crate::arena::{Scratch, Table};
use crate::error::{Error, Result};
use crate::ir::{Ir, Op, Traits, Value};

/// A block in the dominator tree.
#[derive(Clone, Copy, Default)]
struct Node {
    parent: Value,
    /// A farther ancestor, spaced as in a skew-binary list, so that any ancestor is found in logarithmic time.
    skip: Value,
    depth: u16,
}

struct Tree<'t, 's> {
    ir: &'t Ir<'t>,
    places: &'t Places<'t>,
    nodes: Table<'s, Node>,
    /// The block of each instruction that has been passed.
    blocks: Table<'s, Value>,
}

pub(super) fn check(ir: &Ir, places: &Places, scratch: Scratch) -> Result<()> {
    let (nodes, blocks) = (scratch.table(places.len(), Node::default())?, scratch.table(places.len(), Value::NONE)?);
    let mut tree = Tree { ir, places, nodes, blocks };
    tree.nodes[Value::ENTRY] = Node { parent: Value::ENTRY, skip: Value::ENTRY, depth: 0 };
    let mut block = Value::ENTRY;
    for value in ir.body() {
        if ir[value].op().is(Traits::LABEL) {
            block = value;
        }
        tree.step(block, value).map_err(at(value))?;
    }
    Ok(())
}

impl Tree<'_, '_> {
    fn step(&mut self, block: Value, value: Value) -> Result<()> {
        let (ir, record) = (self.ir, &self.ir[value]);
        match record.op() {
            op if op.is(Traits::LABEL) => return self.attach(block),
            Op::Phi => {}
            Op::Branch => {
                let [condition, then, other, _] = record.args;
                self.require_available(condition, block)?;
                self.add_edge(block, then)?;
                self.add_edge(block, other)?;
            }
            Op::Jump => {
                self.add_edge(block, record.args[0])?;
                ir.phis(record.args[0]).try_for_each(|phi| {
                    self.require_available(ir.operand(phi, record.immediate().into()), block).map_err(at(phi))
                })?;
            }
            _ => ir.operands(value).iter().try_for_each(|&operand| self.require_available(operand, block))?,
        }
        self.blocks[value] = block;
        Ok(())
    }

    /// All of the block's edges from above have been seen, so its parent is final.
    fn attach(&mut self, block: Value) -> Result<()> {
        let parent = self.nodes[block].parent;
        require(parent.is_some(), "no earlier block leads to this one")?;
        let near = self.nodes[parent];
        let far = self.nodes[near.skip];
        let is_balanced = near.depth - far.depth == far.depth - self.nodes[far.skip].depth;
        self.nodes[block] = Node { parent, skip: if is_balanced { far.skip } else { parent }, depth: near.depth + 1 };
        Ok(())
    }

    fn add_edge(&mut self, from: Value, to: Value) -> Result<()> {
        if self.places[to] > self.places[from] {
            let known = self.nodes[to].parent;
            self.nodes[to].parent = if known.is_some() { self.common_ancestor(known, from) } else { from };
        } else if !self.dominates(to, from) {
            return Err(Error::unsupported("irreducible flow (a jump up to a block that does not dominate it)"));
        }
        Ok(())
    }

    fn require_available(&self, value: Value, block: Value) -> Result<()> {
        let is_global = !value.is_some() || self.ir[value].op().is(Traits::GLOBAL);
        let home = self.blocks[value];
        require(is_global || (home.is_some() && self.dominates(home, block)), "a definition does not dominate its use")
    }

    fn ancestor_at(&self, mut block: Value, depth: u16) -> Value {
        while self.nodes[block].depth > depth {
            let Node { parent, skip, .. } = self.nodes[block];
            block = if self.nodes[skip].depth >= depth { skip } else { parent };
        }
        block
    }

    fn dominates(&self, upper: Value, lower: Value) -> bool {
        self.ancestor_at(lower, self.nodes[upper].depth) == upper
    }

    fn common_ancestor(&self, a: Value, b: Value) -> Value {
        let (mut a, mut b) = (self.ancestor_at(a, self.nodes[b].depth), self.ancestor_at(b, self.nodes[a].depth));
        while a != b {
            let (left, right) = (self.nodes[a], self.nodes[b]);
            (a, b) = if left.skip == right.skip { (left.parent, right.parent) } else { (left.skip, right.skip) };
        }
        a
    }
}
