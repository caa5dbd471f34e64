//! Carries the state along the edges of ifs and loops, and checks the phis on each.

use super::state::{Location, Places, State};
use super::{Names, claimed, fault};
use crate::arena::{List, Scratch};
use crate::error::Result;
use crate::r600::allocate::Allocation;
use crate::r600::mir::{Kind, Mark, NodeId, NodeRange, PhiRole};

/// An open loop.
#[derive(Clone, Copy, Default)]
struct Loop {
    /// Its place among all the loops, and that of its two states in `Flow::saved`.
    number: usize,
    states: usize,
}

pub(super) struct Flow<'c, 's> {
    allocation: &'c Allocation<'c>,
    names: &'c Names<'c>,
    pub state: State,
    /// For each open if, the state of the path that is not being followed. For each open loop, the state at its
    /// header, and then what all its breaks so far agree on.
    saved: List<'s, State>,
    open_loops: List<'s, Loop>,
    /// For each loop, the places that its back edge is known to change.
    changed: List<'s, Places>,
    has_learnt: bool,
    /// How far this walk has got among the nodes, the hints and the loops.
    next_node: NodeId,
    next_hint: usize,
    next_loop: usize,
}

impl<'c, 's> Flow<'c, 's> {
    pub(super) fn new(allocation: &'c Allocation, names: &'c Names, scratch: Scratch<'s>) -> Result<Self> {
        Ok(Self {
            allocation,
            names,
            state: State::START,
            saved: scratch.list(0)?,
            open_loops: scratch.list(0)?,
            changed: scratch.list(0)?,
            has_learnt: false,
            next_node: NodeId::FIRST,
            next_hint: 0,
            next_loop: 0,
        })
    }

    /// Goes back to the start. Says whether the last walk assumed anything that it then found untrue.
    pub(super) fn start_again(&mut self) -> bool {
        (self.state, self.next_node, self.next_hint, self.next_loop) = (State::START, NodeId::FIRST, 0, 0);
        core::mem::take(&mut self.has_learnt)
    }

    /// An `Else` whose arm has no code has no instruction either, so it is passed along with the next mark.
    pub(super) fn pass_marks_through(&mut self, last: NodeId) -> Result<()> {
        for id in core::mem::replace(&mut self.next_node, last.plus(1)).until(last.plus(1)).iter() {
            if let Kind::Mark(mark, phis) = self.allocation.graph.nodes[id].kind {
                self.check_edge(id)?;
                self.pass(mark, phis)?;
            }
        }
        Ok(())
    }

    /// The copies since the last mark are for the edge that leaves from here.
    fn check_edge(&mut self, mark: NodeId) -> Result<()> {
        while let Some(hint) = self.allocation.graph.hints.get(self.next_hint).filter(|hint| hint.node < mark) {
            let is_there = self.state[claimed(self.allocation, hint.phi)] == self.names[hint.node];
            if hint.role == PhiRole::Edge && self.state.is_reached && !is_there {
                return Err(fault("an edge does not bring its input to the phi that is machine IR node", hint.phi));
            }
            self.next_hint += 1;
        }
        Ok(())
    }

    fn pass(&mut self, mark: Mark, phis: NodeRange) -> Result<()> {
        match mark {
            Mark::If => return self.saved.push(self.state),
            Mark::Else => core::mem::swap(&mut self.state, self.saved.top()),
            Mark::EndIf => self.state.meet(&self.saved.pop_top()),
            Mark::Loop { .. } => return self.begin_loop(phis),
            Mark::Break => {
                self.saved[self.open_loops.top().states + 1].meet(&self.state);
                self.state.is_reached = false;
            }
            Mark::EndLoop => self.end_loop(),
        }
        self.define(phis);
        Ok(())
    }

    fn define(&mut self, phis: NodeRange) {
        phis.iter().for_each(|phi| self.state[claimed(self.allocation, phi)] = phi);
    }

    fn begin_loop(&mut self, phis: NodeRange) -> Result<()> {
        self.changed.resize(self.changed.len().max(self.next_loop + 1), Places::default())?;
        let changed = self.changed[self.next_loop];
        Location::all().filter(|&place| changed.has(place)).for_each(|place| self.state[place] = NodeId::NONE);
        // The edges see to the phis' places, so nothing is assumed of those.
        phis.iter().for_each(|phi| self.state[claimed(self.allocation, phi)] = NodeId::NONE);
        self.open_loops.push(Loop { number: self.next_loop, states: self.saved.len() })?;
        self.next_loop += 1;
        self.saved.extend_from_slice(&[self.state, State::UNREACHED])?;
        self.define(phis);
        Ok(())
    }

    fn end_loop(&mut self) {
        let (number, at_breaks, assumed) =
            (self.open_loops.pop_top().number, self.saved.pop_top(), self.saved.pop_top());
        for place in Location::all().filter(|_| self.state.is_reached) {
            if assumed[place].is_some() && assumed[place] != self.state[place] {
                self.changed[number].add(place);
                self.has_learnt = true;
            }
        }
        self.state = at_breaks;
    }
}
