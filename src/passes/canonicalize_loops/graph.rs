//! Finds the loops of an input-level graph, and decides where in the nest of loops and scopes each block goes.

use crate::arena::{List, Scratch, Table};
use crate::error::Result;
use crate::ir::views::Branch;
use crate::ir::{Dominators, Ir, Op, Traits, Value};

/// What is known of a block. Lists of blocks are chained through `sibling`, the latest in the layout first.
#[derive(Clone, Copy, Default)]
pub(super) struct Block {
    pub is_header: bool,
    /// Whether it stands after a scope that its edges leave, and not in place of its only edge.
    pub follows_scope: bool,
    /// The blocks that follow this one's loop.
    pub after_loop: Value,
    /// The blocks where paths that part in this one meet again.
    pub after_block: Value,
    pub sibling: Value,
    /// The innermost loop around it; for a header, the loop around its own.
    owner: Value,
    /// A loop around it that is at least as far out, while loops are being found.
    outermost: Value,
    forward_edges: u16,
    /// Where its edges start in the list of them, counted from 1.
    edges: u32,
    is_placed: bool,
    is_arm: bool,
}

#[derive(Clone, Copy, Default)]
struct Edge {
    from: Value,
    is_back: bool,
    next: u32,
}

struct Graph<'s> {
    blocks: Table<'s, Block>,
    labels: List<'s, Value>,
    edges: List<'s, Edge>,
    dominators: Dominators<'s>,
}

/// Gives a table keyed by label.
pub(super) fn arrange<'s>(ir: &Ir, scratch: Scratch<'s>) -> Result<Table<'s, Block>> {
    let mut graph = Graph {
        blocks: scratch.table(ir.record_count(), Block::default())?,
        labels: scratch.list(16)?,
        edges: scratch.list(16)?,
        dominators: Dominators::new(scratch, ir.record_count())?,
    };
    graph.find_edges(ir)?;
    let mut pending = scratch.list(16)?;
    for index in (0..graph.labels.len()).rev() {
        graph.find_loop(graph.labels[index], &mut pending)?;
    }
    for index in 0..graph.labels.len() {
        graph.place(ir, graph.labels[index]);
    }
    Ok(graph.blocks)
}

impl Graph<'_> {
    fn find_edges(&mut self, ir: &Ir) -> Result<()> {
        let mut block = Value::ENTRY;
        for value in ir.body() {
            match ir[value].op() {
                Op::Jump => self.add_edge(block, ir[value].target())?,
                Op::Branch => {
                    let Branch { then, other, .. } = ir[value].branch();
                    for arm in [then, other] {
                        self.blocks[arm].is_arm = true;
                        self.add_edge(block, arm)?;
                    }
                }
                op if op.is(Traits::LABEL) => {
                    block = value;
                    self.blocks[block].is_placed = true;
                    self.dominators.attach(block);
                    self.labels.push(block)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn add_edge(&mut self, from: Value, to: Value) -> Result<()> {
        let target = &mut self.blocks[to];
        self.edges.push(Edge { from, is_back: target.is_placed, next: target.edges })?;
        target.edges = self.edges.len() as u32;
        if target.is_placed {
            target.is_header = true;
        } else {
            target.forward_edges = target.forward_edges.saturating_add(1);
            self.dominators.add_edge(from, to);
        }
        Ok(())
    }

    fn push_sources(&self, block: Value, is_back: bool, pending: &mut List<Value>) -> Result<()> {
        let mut link = self.blocks[block].edges;
        while let Some(edge) = self.edges.get((link as usize).wrapping_sub(1)) {
            if edge.is_back == is_back {
                pending.push(edge.from)?;
            }
            link = edge.next;
        }
        Ok(())
    }

    /// Walks up from the back edges. Inner loops have been found, and each is passed in one step.
    fn find_loop(&mut self, header: Value, pending: &mut List<Value>) -> Result<()> {
        self.push_sources(header, true, pending)?;
        while let Some(source) = pending.pop() {
            let mut block = source;
            while block != header && self.blocks[block].outermost.is_some() {
                block = core::mem::replace(&mut self.blocks[block].outermost, header);
            }
            if block != header {
                (self.blocks[block].owner, self.blocks[block].outermost) = (header, header);
                self.push_sources(block, false, pending)?;
            }
        }
        Ok(())
    }

    fn place(&mut self, ir: &Ir, block: Value) {
        let parent = self.dominators.parent(block);
        let mut left = if self.blocks[parent].is_header { parent } else { self.blocks[parent].owner };
        if self.blocks[block].is_arm && ir[ir.next(block)].op() == Op::Jump {
            // An arm that only leaves the loop is the break itself.
            self.blocks[block].owner = left;
        }
        let Block { owner, forward_edges, .. } = self.blocks[block];
        let list = if left != owner {
            while left.is_some() && self.blocks[left].owner != owner {
                left = self.blocks[left].owner;
            }
            &mut self.blocks[left].after_loop
        } else if forward_edges > 1 {
            &mut self.blocks[parent].after_block
        } else {
            return;
        };
        self.blocks[block].sibling = core::mem::replace(list, block);
        self.blocks[block].follows_scope = true;
    }
}
