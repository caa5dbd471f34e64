//! Lets phis share virtual registers with their inputs, so that most copies on edges vanish.
//!
//! Needs: the graph as selection leaves it, where a copy on each edge writes each phi. Gives: nodes that share a
//! `vreg`, with the order between them stated for the scheduler. Cost: two walks.
//!
//! # The idea
//!
//! There is no interference graph. One walk in source order counts, for each virtual register, the reads that its
//! present value has left. Two things can happen, and both make a copy read the register that it writes:
//!
//! - A node that computes a phi's input writes the phi's register at once, if that has no reads left.
//! - A phi takes over the register of its first input, if nothing reads that input after the phi has its value.
//!
//! ```text
//! %1 = ...                  v1 = ...          %2 takes over v1, as %1 is not read in the loop
//! %2 <- %1                  (removed)
//! loop                      loop
//!     %3 = MUL %2, 2            v3 = MUL v1, 2
//!     %4 = ADD %2, 1            v1 = ADD v1, 1    no read of %2 is left, so %4 overwrites it
//!     %5 = %4;  %2 <- %5        (both removed)
//! ```
//!
//! # The invariant
//!
//! A register is written only when every read that it has left belongs to other lanes. A write changes only the active
//! lanes, and the lanes of an if's two arms are apart, as are those that break and those that stay. So an edge's copy
//! at the end of an arm, or before a break, is right even while later nodes have yet to read the old value: those run
//! for the lanes that did not come this way.
//!
//! Source order is not the final order. A node that takes a free register `overwrites` its last holder, so that the
//! scheduler issues that one's readers first. Where reads are left for other lanes it cannot wait for them all, so it
//! starts a region instead, which puts it after every earlier node.

use crate::arena::{Scratch, TableById};
use crate::error::Result;
use crate::r600::mir::{Flags, Graph, Kind, Mark, NodeId, PhiHint, PhiRole, Src, VirtualRegister};

#[derive(Clone, Copy, Default)]
struct NodeState {
    last_reader: NodeId,
    /// How many loops are around it.
    loops: u16,
    /// The phi that it is on its way to, if any, and how.
    phi: NodeId,
    role: PhiRole,
    offers_source: bool,
}

#[derive(Clone, Copy, Default)]
struct RegisterState {
    /// The node whose result it holds.
    holder: NodeId,
    /// Whether it holds a value that is yet to be read for some lanes, and another for others.
    is_mixed: bool,
    reads_left: u16,
    /// The mark of the last phi that took it over. Two phis of one mark must not.
    taken_for: NodeId,
}

struct Coalescer<'g, 's, 't> {
    graph: &'g mut Graph<'s>,
    nodes: TableById<'t, NodeId, NodeState>,
    registers: TableById<'t, VirtualRegister, RegisterState>,
    loops: u16,
}

pub fn run(graph: &mut Graph, scratch: Scratch) -> Result<()> {
    let mut nodes = TableById::<NodeId, _>::from(scratch.table(graph.nodes.len(), NodeState::default())?);
    for (id, node) in graph.ids().zip(graph.nodes.tail(1)) {
        Src::for_each_node(node.src, |used| nodes[used].last_reader = id);
    }
    for &PhiHint { node, phi, role, offers_source, .. } in graph.hints.iter().rev() {
        nodes[node] = NodeState { phi, role, offers_source, ..nodes[node] };
    }
    let registers = scratch.table(graph.nodes.len(), RegisterState::default())?.into();
    let mut coalescer = Coalescer { graph, nodes, registers, loops: 0 };
    coalescer.graph.ids().for_each(|id| coalescer.visit(id));
    Ok(())
}

impl Coalescer<'_, '_, '_> {
    fn vreg(&self, id: NodeId) -> VirtualRegister {
        self.graph.nodes[id].vreg
    }

    fn visit(&mut self, id: NodeId) {
        let node = self.graph.nodes[id];
        for used in node.src.into_iter().filter_map(Src::as_node) {
            let vreg = self.vreg(used);
            self.registers[vreg].reads_left -= 1;
        }
        match node.kind {
            Kind::Phi { .. } => {}
            Kind::Mark(Mark::If, phis) => phis.iter().for_each(|phi| self.join_outer_phi(phi)),
            Kind::Mark(mark, phis) => {
                self.loops += u16::from(matches!(mark, Mark::Loop { .. }));
                self.loops -= u16::from(mark == Mark::EndLoop);
                phis.iter().for_each(|phi| self.define(phi));
            }
            _ => {
                if self.nodes[id].phi.is_some() {
                    self.send_to_phi(id);
                }
                self.define(id);
            }
        }
    }

    fn define(&mut self, id: NodeId) {
        let node = &self.graph.nodes[id];
        self.nodes[id].loops = self.loops;
        let register = &mut self.registers[node.vreg];
        match (register.reads_left, node.uses) {
            _ if node.kind == Kind::Dead => {}
            (0, _) => (register.holder, register.is_mixed) = (id, false),
            // A copy at a break or at the end of an arm. The lanes that go on still have the older value there.
            (_, 0) => {}
            _ => register.is_mixed = true,
        }
        register.reads_left += node.uses;
    }

    /// Whether `phi` is still free to take another register than its own.
    fn is_unplaced(&self, phi: NodeId) -> bool {
        self.vreg(phi) == VirtualRegister::of(phi) && !self.graph.nodes[phi].tuple.is_some()
    }

    /// Moves `phi` to `vreg`, unless another phi of its mark is there. Says whether it did.
    fn take(&mut self, phi: NodeId, vreg: VirtualRegister) -> bool {
        let mark = self.settled_at(phi);
        let is_taken = core::mem::replace(&mut self.registers[vreg].taken_for, mark) == mark;
        if !is_taken {
            self.graph.nodes[phi].vreg = vreg;
        }
        !is_taken
    }

    fn settled_at(&self, phi: NodeId) -> NodeId {
        if let Kind::Phi { settled_at } = self.graph.nodes[phi].kind { settled_at } else { NodeId::NONE }
    }

    /// Before a phi is first written: if it only feeds an outer one, it goes straight to that one's free register.
    fn join_outer_phi(&mut self, phi: NodeId) {
        let outer = self.nodes[phi].phi;
        let is_unwritten = !self.registers[VirtualRegister::of(phi)].holder.is_some();
        if outer.is_some() && self.is_unplaced(phi) && is_unwritten && self.registers[self.vreg(outer)].reads_left == 0
        {
            self.take(phi, self.vreg(outer));
        }
    }

    /// Gives `phi` the register of `source`, if nothing needs that value once the phi is written. A value from outside
    /// the present loop is needed again by the next trip.
    fn take_over(&mut self, phi: NodeId, source: NodeId) -> bool {
        let NodeState { last_reader, loops, .. } = self.nodes[source];
        last_reader <= self.settled_at(phi) && loops == self.loops && self.take(phi, self.vreg(source))
    }

    fn send_to_phi(&mut self, id: NodeId) {
        let (node, NodeState { phi, role, offers_source, .. }) = (self.graph.nodes[id], self.nodes[id]);
        let source = node.src[0].as_plain_node().filter(|_| role != PhiRole::Producer);
        // Either choice leaves one copy. The outer phi is tried first, so that a nest of ifs shares one register.
        if offers_source && role == PhiRole::Edge {
            self.join_outer_phi(phi);
        }
        if offers_source && self.is_unplaced(phi) && !source.is_some_and(|source| self.take_over(phi, source)) {
            self.join_outer_phi(phi);
        }
        let vreg = self.vreg(phi);
        let RegisterState { holder, is_mixed, reads_left, .. } = self.registers[vreg];
        if let Some(source) = source.filter(|&source| self.vreg(source) == vreg) {
            self.graph.nodes[source].flags |= Flags::KEEP;
            self.graph.remove(id);
            self.graph.nodes[id].vreg = vreg;
        } else if role == PhiRole::Edge || (reads_left == 0 && node.is_free_alu()) {
            let placed = &mut self.graph.nodes[id];
            placed.vreg = vreg;
            placed.flags |= Flags::KEEP;
            if reads_left == 0 && !is_mixed {
                placed.overwrites = holder;
            } else {
                placed.flags |= Flags::STARTS_REGION;
            }
        }
    }
}
