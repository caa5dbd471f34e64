//! A region: a bounded run of straight-line nodes that are scheduled together, with their priorities and edges.

use crate::arena::{List, Scratch};
use crate::error::Result;
use crate::r600::Generation;
use crate::r600::backend::Effort;
use crate::r600::backend::graph::{Flags, Graph, Kind, Node, NodeId};
use crate::r600::backend::source::Src;
use crate::r600::isa::{Field, Slots};

/// The most nodes in a region, but for those that cannot be parted from the last. It bounds the ready lists.
pub(in crate::r600::backend) const MAX_REGION: usize = 960;

// A priority, from the most weighty: how many fetch clauses must follow, how much ALU work before the next of
// them, and how early the node stands.
const DEPTH: Field = Field::new(27, 31);
const HEIGHT: Field = Field::new(10, 26);
const EARLINESS: Field = Field::new(0, 9);
const DEPTHS: usize = DEPTH.max() as usize + 1;

/// Heights count eighths of a group.
pub(super) const GROUP_HEIGHT: u32 = 8;
/// Only one transcendental fits in a group, so the work that leads to one is more pressing.
const TRANS_HEIGHT: u32 = 12;
/// A node is at least this high for every four slots that follow it in source order. So where there is more work than
/// waiting, the schedule keeps near to that order, which needs few registers.
const HEIGHT_OF_FOUR_SLOTS: u32 = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Priority(u32);

impl Priority {
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn of(node: &Node) -> Priority {
        Priority(node.state.priority)
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn depth(self) -> usize {
        DEPTH.get(self.0) as usize
    }

    pub(super) fn height(self) -> u32 {
        HEIGHT.get(self.0)
    }
}

#[derive(Clone, Copy, Default)]
struct Edge {
    user: NodeId,
    next: u16,
}

pub(super) struct Region<'s> {
    pub first: NodeId,
    pub end: NodeId,
    edges: List<'s, Edge>,
    /// The ALU nodes whose operands are there, the most pressing last.
    pub ready: List<'s, Priority>,
    /// The same for fetches and writes.
    pub ready_transfers: List<'s, Priority>,
    /// The nodes that lead and are not yet issued.
    pub left: u16,
    /// The slots that are not yet issued, by depth.
    pub slots_left: [u16; DEPTHS],
}

fn is_unused(node: &Node) -> bool {
    node.uses == 0 && !node.is(Flags::KEEP)
}

/// Where the region that starts at `first` ends.
fn end_of(graph: &Graph, first: NodeId, effort: &Effort) -> NodeId {
    let (mut length, mut fetches) = (0, 0);
    for node in graph.nodes.tail(first.into()) {
        if node.kind != Kind::Alu || node.is(Flags::LAST | Flags::STARTS_REGION) || length >= effort.region_nodes {
            fetches += usize::from(node.kind == Kind::Fetch);
            let is_full = length >= effort.region_nodes || fetches > effort.region_fetches;
            if node.kind >= Kind::Export
                || (length != 0 && node.follows == 0 && (is_full || node.is(Flags::STARTS_REGION)))
            {
                break;
            } else if node.is(Flags::LAST) {
                return first + length as u16 + 1;
            }
        }
        length += 1;
    }
    first + length as u16
}

impl<'s> Region<'s> {
    pub(super) fn new(scratch: Scratch<'s>, nodes: usize) -> Result<Self> {
        let most = nodes.min(MAX_REGION);
        Ok(Self {
            first: 0,
            end: 0,
            edges: scratch.list(most + most / 2)?,
            ready: scratch.list(most / 2)?,
            ready_transfers: scratch.list(4)?,
            left: 0,
            slots_left: [0; DEPTHS],
        })
    }

    /// The node that a priority belongs to.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn node(&self, priority: Priority) -> NodeId {
        self.first + EARLINESS.get(!priority.0) as u16
    }

    /// Walks the region at `first` backwards: drops what nothing uses, and finds priorities, edges and what is ready.
    pub(super) fn prepare(
        &mut self,
        graph: &mut Graph,
        first: NodeId,
        effort: &Effort,
        generation: Generation,
    ) -> Result<()> {
        (self.first, self.end) = (first, end_of(graph, first, effort));
        self.edges.clear();
        // Followers come just after their leader, whose turn it is next.
        let (mut followers, mut followers_are_used, mut inherited) = (0, false, 0);
        for id in (first..self.end).rev() {
            let node = &graph.nodes[id];
            if node.kind < Kind::Alu {
                continue;
            } else if node.follows != 0 {
                (followers, inherited) = (followers + 1, inherited.max(node.state.priority));
                followers_are_used |= !is_unused(node);
                continue;
            }
            if is_unused(node) && !followers_are_used {
                (id..id + followers + 1).for_each(|member| graph.kill(member));
            } else {
                let priority = self.priority_for(node, node.state.priority.max(inherited), followers, generation);
                self.add_leader(graph, id, followers, priority)?;
            }
            (followers, followers_are_used, inherited) = (0, false, 0);
        }
        Ok(())
    }

    /// A node's priority, from the highest of its users'. It also counts the node's slots.
    #[cfg_attr(not(small), inline(always))]
    fn priority_for(&mut self, node: &Node, of_users: u32, followers: u16, generation: Generation) -> u32 {
        if node.kind != Kind::Alu {
            return DEPTH.put((DEPTH.get(of_users) + 1).min(DEPTH.max()));
        }
        let (own, slots) = match node.op.slots(generation) {
            Slots::Trans => (TRANS_HEIGHT, 1),
            Slots::Three => (TRANS_HEIGHT, 3),
            Slots::Four => (GROUP_HEIGHT, 4),
            _ => (GROUP_HEIGHT, 1 + followers),
        };
        let later_slots = &mut self.slots_left[DEPTH.get(of_users) as usize];
        let height = (HEIGHT.get(of_users) + own).max(u32::from(*later_slots) * HEIGHT_OF_FOUR_SLOTS / 4);
        *later_slots += slots;
        HEIGHT.replace(of_users, height)
    }

    #[cfg_attr(not(small), inline(always))]
    fn add_leader(&mut self, graph: &mut Graph, id: NodeId, followers: u16, priority: u32) -> Result<()> {
        let (first, edges_before) = (self.first, self.edges.len());
        self.edges.reserve(4 * usize::from(followers + 1))?;
        for member in id..id + followers + 1 {
            Src::for_each_node(graph.nodes[member].src, |used| {
                let node = &mut graph.nodes[used];
                if used >= first && node.kind >= Kind::Alu {
                    node.state.priority = node.state.priority.max(priority);
                    self.edges.push_reserved(Edge { user: id, next: node.state.users });
                    node.state.users = self.edges.len() as u16;
                }
            });
        }
        let node = &mut graph.nodes[id];
        // What must come last is looked at last.
        let priority = if node.is(Flags::LAST) { 0 } else { priority };
        node.state.priority = priority | EARLINESS.put(EARLINESS.max().wrapping_sub((id - first).into()));
        node.state.waiting = (self.edges.len() - edges_before) as u16;
        self.left += 1;
        if node.state.waiting == 0 { self.make_ready(node) } else { Ok(()) }
    }

    #[cfg_attr(not(small), inline(always))]
    fn make_ready(&mut self, node: &Node) -> Result<()> {
        let priority = Priority::of(node);
        let list = if node.kind == Kind::Alu { &mut self.ready } else { &mut self.ready_transfers };
        list.push(priority)?;
        let mut rest = &mut **list;
        while let [.., earlier, last] = rest
            && *earlier > priority
        {
            (*last, *earlier) = (*earlier, priority);
            let [shorter @ .., _] = rest else { break };
            rest = shorter;
        }
        Ok(())
    }

    /// The result of a node is there: the users on its list of edges, `link`, have one thing less to wait for.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn release_users(&mut self, graph: &mut Graph, mut link: u16) -> Result<()> {
        while let Some(&Edge { user, next }) = self.edges.get(usize::from(link).wrapping_sub(1)) {
            let node = &mut graph.nodes[user];
            node.state.waiting = node.state.waiting.wrapping_sub(1);
            if node.state.waiting == 0 {
                self.make_ready(node)?;
            }
            link = next;
        }
        Ok(())
    }

    /// Counts a node, which takes `slots` with its followers, as issued.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn note_issued(&mut self, priority: Priority, slots: u16) {
        let left = &mut self.slots_left[priority.depth()];
        *left = left.saturating_sub(slots);
        self.left -= 1;
    }
}
