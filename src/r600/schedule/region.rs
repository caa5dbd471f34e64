//! A region: a bounded run of straight-line nodes that are scheduled together, with their priorities and edges.

use super::Limits;
use super::state::{PENDING, START, States};
use crate::arena::{Id, List, Scratch};
use crate::error::Result;
use crate::r600::Generation;
use crate::r600::isa::{Field, Slots};
use crate::r600::mir::{Flags, Graph, Issue, Kind, NodeId, NodeRange, Src};

/// The most nodes in a region, but for those that cannot be parted from the last. It bounds the ready lists.
pub const MAX_REGION: usize = 960;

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

/// It also says which node of the region it is for, so a ready list needs nothing else.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Priority(u32);

impl Priority {
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn depth(self) -> usize {
        DEPTH.get(self.0) as usize
    }

    pub(super) fn height(self) -> u32 {
        HEIGHT.get(self.0)
    }
}

/// An item of a node's linked list of users.
#[derive(Clone, Copy, Default)]
struct Edge {
    user: NodeId,
    next: u16,
}

pub(super) struct Region<'s> {
    pub nodes: NodeRange,
    edges: List<'s, Edge>,
    /// The ALU nodes whose operands are there, the most pressing last.
    pub ready: List<'s, Priority>,
    /// The same for fetches and writes.
    pub ready_transfers: List<'s, Priority>,
    /// The nodes that follow no other and are not yet issued.
    pub left: u16,
    /// The slots that are not yet issued, by depth.
    pub slots_left: [u16; DEPTHS],
}

/// Where the region that starts at `first` ends.
fn end_of(graph: &Graph, first: NodeId, limits: &Limits) -> NodeId {
    let (mut length, mut fetches) = (0, 0);
    for node in graph.nodes.tail(first.index()) {
        let is_plain = matches!(node.kind, Kind::Alu(_) | Kind::WriteArray { .. });
        if !is_plain || node.has_any(Flags::STARTS_REGION) || length >= limits.region_nodes {
            fetches += usize::from(matches!(node.kind, Kind::Fetch(_)));
            let is_full = length >= limits.region_nodes || fetches > limits.region_fetches;
            let may_cut = length != 0 && !node.has_any(Flags::FOLLOWS);
            if node.kind.issue() == Issue::Between || (may_cut && (is_full || node.has_any(Flags::STARTS_REGION))) {
                break;
            } else if matches!(node.kind, Kind::Test(_)) {
                return first.plus(length as u16 + 1);
            }
        }
        length += 1;
    }
    first.plus(length as u16)
}

impl<'s> Region<'s> {
    pub(super) fn new(scratch: Scratch<'s>, nodes: usize) -> Result<Self> {
        let most = nodes.min(MAX_REGION);
        Ok(Self {
            nodes: NodeRange::EMPTY,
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
        self.nodes.start.plus(EARLINESS.get(!priority.0) as u16)
    }

    /// Walks the region at `first` backwards: drops what nothing uses, and finds priorities, edges and what is ready.
    /// Until a node's turn, its priority is the highest of its users'.
    pub(super) fn prepare(
        &mut self,
        graph: &Graph,
        states: &mut States,
        first: NodeId,
        limits: &Limits,
        generation: Generation,
    ) -> Result<()> {
        self.nodes = first.until(end_of(graph, first, limits));
        self.edges.clear();
        // What the followers add to their leader, whose turn comes straight after theirs.
        let (mut count, mut is_used, mut of_users) = (0, false, Priority::default());
        for id in self.nodes.iter().rev() {
            let (node, state) = (&graph.nodes[id], &states[id]);
            if state.issued != PENDING {
                continue;
            }
            (count, of_users) = (count + 1, of_users.max(state.priority));
            is_used |= state.uses_left != 0 || node.has_any(Flags::KEEP);
            if node.has_any(Flags::FOLLOWS) {
                continue;
            }
            let members = id.until(id.plus(count));
            if is_used {
                let priority = self.priority_for(node.kind, of_users, count, generation);
                self.add_leader(graph, states, members, priority)?;
            } else {
                members.iter().for_each(|member| drop_unused(graph, states, member));
            }
            (count, is_used, of_users) = (0, false, Priority::default());
        }
        Ok(())
    }

    /// The priority of a node that is issued as `count`, itself included. It also counts their slots.
    #[cfg_attr(not(small), inline(always))]
    fn priority_for(&mut self, kind: Kind, of_users: Priority, count: u16, generation: Generation) -> Priority {
        let Issue::InGroup(op) = kind.issue() else {
            return Priority(DEPTH.put((DEPTH.get(of_users.0) + 1).min(DEPTH.max())));
        };
        let (own, slots) = match op.slots(generation) {
            Slots::Trans => (TRANS_HEIGHT, 1),
            Slots::Three => (TRANS_HEIGHT, 3),
            Slots::Four => (GROUP_HEIGHT, 4),
            _ => (GROUP_HEIGHT, count),
        };
        let later_slots = &mut self.slots_left[of_users.depth()];
        let height = (of_users.height() + own).max(u32::from(*later_slots) * HEIGHT_OF_FOUR_SLOTS / 4);
        *later_slots += slots;
        Priority(HEIGHT.replace(of_users.0, height))
    }

    #[cfg_attr(not(small), inline(always))]
    fn add_leader(&mut self, graph: &Graph, states: &mut States, members: NodeRange, priority: Priority) -> Result<()> {
        let (id, edges_before) = (members.start, self.edges.len());
        self.edges.reserve(4 * usize::from(members.len()))?;
        for member in members.iter() {
            Src::for_each_node(graph.nodes[member].src, |used| {
                let state = &mut states[used];
                if state.issued == PENDING {
                    state.priority = state.priority.max(priority);
                    self.edges.push_reserved(Edge { user: id, next: state.users });
                    state.users = self.edges.len() as u16;
                }
            });
        }
        let (kind, state) = (graph.nodes[id].kind, &mut states[id]);
        // What must come last is looked at last.
        let urgency = if matches!(kind, Kind::Test(_)) { 0 } else { priority.0 };
        let place = self.nodes.start.until(id).len();
        state.priority = Priority(urgency | EARLINESS.put(EARLINESS.max().wrapping_sub(place.into())));
        state.waiting = (self.edges.len() - edges_before) as u16;
        self.left += 1;
        if state.waiting == 0 { self.make_ready(kind, state.priority) } else { Ok(()) }
    }

    /// A step of an insertion sort: what has just become ready tends to belong near the end.
    #[cfg_attr(not(small), inline(always))]
    fn make_ready(&mut self, kind: Kind, priority: Priority) -> Result<()> {
        let list = if matches!(kind.issue(), Issue::InGroup(_)) { &mut self.ready } else { &mut self.ready_transfers };
        list.push(priority)?;
        let mut from_the_end = list.iter_mut().rev();
        let Some(mut place) = from_the_end.next() else { return Ok(()) };
        for earlier in from_the_end.take_while(|earlier| **earlier > priority) {
            core::mem::swap(place, earlier);
            place = earlier;
        }
        Ok(())
    }

    /// The result of a node is there: the users on its list of edges have one thing less to wait for.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn release_users(&mut self, graph: &Graph, states: &mut States, mut edge: u16) -> Result<()> {
        while let Some(&Edge { user, next }) = self.edges.get(usize::from(edge).wrapping_sub(1)) {
            let state = &mut states[user];
            state.waiting = state.waiting.wrapping_sub(1);
            if state.waiting == 0 {
                self.make_ready(graph.nodes[user].kind, state.priority)?;
            }
            edge = next;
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

fn drop_unused(graph: &Graph, states: &mut States, id: NodeId) {
    states[id].issued = START;
    Src::for_each_node(graph.nodes[id].src, |used| states[used].uses_left -= 1);
}
