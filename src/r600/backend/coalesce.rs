//! Lets phis share homes with their inputs, so that most copies on edges vanish.
//!
//! One walk in source order counts the reads that each home's present value has left; a node may take its phi's
//! home when there are none. The lanes of two arms are apart, and so are those that break and those that stay,
//! which is why a home can hold a finished value for some lanes while it serves others.

use super::graph::{Flags, Graph, Kind, NodeId};
use super::source::Src;
use crate::arena::{Scratch, Table};
use crate::error::Result;
use crate::r600::isa::AluOp;

/// In place of the holder of a home that has a value to be read for some lanes, and another for others.
const SEVERAL: NodeId = NodeId::MAX;

#[derive(Clone, Copy, Default)]
struct State {
    /// Of a node: its last reader, and how many loops are around it.
    last_read: NodeId,
    loops: u16,
    /// Of a home: the node whose result it holds, the reads left of that, and the construct that last took it over.
    holder: NodeId,
    reads_left: u16,
    taken_by: NodeId,
}

struct Coalescer<'g, 's, 't> {
    graph: &'g mut Graph<'s>,
    states: Table<'t, State>,
    loops: u16,
}

pub(super) fn run(graph: &mut Graph, scratch: Scratch) -> Result<()> {
    let mut states = scratch.table(graph.nodes.len(), State::default())?;
    for (id, node) in graph.nodes.iter().enumerate() {
        node.src.into_iter().filter_map(Src::as_node).for_each(|used| states[used].last_read = id as NodeId);
    }
    let mut coalescer = Coalescer { graph, states, loops: 0 };
    (1..coalescer.graph.nodes.len() as NodeId).for_each(|id| coalescer.visit(id));
    Ok(())
}

impl Coalescer<'_, '_, '_> {
    fn home(&self, id: NodeId) -> NodeId {
        self.graph.nodes[id].home
    }

    fn visit(&mut self, id: NodeId) {
        let node = self.graph.nodes[id];
        for used in node.src.into_iter().filter_map(Src::as_node) {
            let home = self.home(used);
            self.states[home].reads_left -= 1;
        }
        match node.kind {
            Kind::Phi | Kind::Else | Kind::Break | Kind::Barrier => {}
            Kind::If => node.phis().for_each(|phi| self.follow_wish(phi)),
            Kind::EndIf | Kind::Loop | Kind::EndLoop => {
                self.loops = self.loops + u16::from(node.kind == Kind::Loop) - u16::from(node.kind == Kind::EndLoop);
                node.phis().for_each(|phi| self.define(phi));
            }
            _ => {
                if node.is(Flags::WISHES) {
                    self.graph.nodes[id].after = 0;
                    self.place(id, node.after);
                }
                self.define(id);
            }
        }
    }

    fn define(&mut self, id: NodeId) {
        let (home, uses) = (self.home(id), self.graph.nodes[id].uses);
        self.states[id].loops = self.loops;
        let state = &mut self.states[home];
        match (state.reads_left, uses) {
            _ if self.graph.nodes[id].kind == Kind::Dead => {}
            (0, _) => state.holder = id,
            // A copy at a break or at the end of an arm. The lanes that go on still have the older value there.
            (_, 0) => {}
            _ => state.holder = SEVERAL,
        }
        state.reads_left += uses;
    }

    /// Before a selection: a phi that only feeds another goes straight to that one's home, if it is free.
    fn follow_wish(&mut self, phi: NodeId) {
        let node = self.graph.nodes[phi];
        if node.is(Flags::WISHES) && node.home == phi && node.bundle == 0 && self.states[phi].holder == 0 {
            let home = self.home(node.after);
            if self.states[home].reads_left == 0 && self.states[home].taken_by != node.aux {
                self.states[home].taken_by = node.aux;
                self.graph.nodes[phi].home = home;
            }
        }
    }

    fn place(&mut self, id: NodeId, phi: NodeId) {
        let node = self.graph.nodes[id];
        let source = node.src[0].as_plain_node().filter(|_| node.op == AluOp::Mov);
        let source = source.filter(|_| !node.is(Flags::OUTPUT_MODIFIERS));
        // Either choice leaves one copy. The wish is tried first, so that a nest of selections shares one home.
        if node.flags.contains(Flags::OFFERS | Flags::COPIES) {
            self.follow_wish(phi);
        }
        let is_unsettled = node.is(Flags::OFFERS) && self.home(phi) == phi;
        if is_unsettled && !source.is_some_and(|source| self.take_over(phi, source)) {
            self.follow_wish(phi);
        }
        let home = self.home(phi);
        let is_free = self.states[home].reads_left == 0;
        if let Some(source) = source.filter(|&source| self.home(source) == home && node.is(Flags::KEEP)) {
            self.graph.nodes[source].flags |= Flags::KEEP;
            self.graph.kill(id);
            self.graph.nodes[id].home = home;
        } else if node.is(Flags::COPIES) || (is_free && node.is_free_alu()) {
            let placed = &mut self.graph.nodes[id];
            placed.home = home;
            placed.flags |= Flags::KEEP;
            // At a break, the reads that are left are by other lanes, so the scheduler cannot count them down.
            match self.states[home].holder {
                holder if is_free && holder != SEVERAL => placed.after = holder,
                _ => placed.flags |= Flags::STARTS_REGION,
            }
        }
    }

    /// Gives `phi` the home of `source`, if nothing needs that value once the phi is written.
    fn take_over(&mut self, phi: NodeId, source: NodeId) -> bool {
        let (home, construct) = (self.home(source), self.graph.nodes[phi].aux);
        let can = self.graph.nodes[phi].bundle == 0
            && self.states[source].last_read <= construct
            && self.states[source].loops == self.loops
            && self.states[home].taken_by != construct;
        if can {
            self.states[home].taken_by = construct;
            self.graph.nodes[phi].home = home;
        }
        can
    }
}
