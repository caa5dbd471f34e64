//! A region: a bounded run of straight-line nodes that are scheduled together, with their priorities and edges.

use crate::arena::{List, Scratch, Table};
use crate::error::Result;
use crate::r600::Generation;
use crate::r600::backend::Effort;
use crate::r600::backend::graph::{Flags, Graph, Kind, Node, NodeId};
use crate::r600::isa::{Field, Slots};

/// The most nodes in a region, but for those that cannot be parted from the last. It bounds the ready lists.
pub(in crate::r600::backend) const MAX_REGION: usize = 960;

// A priority, from the most weighty: how many fetch clauses must follow, how much ALU work before the next of
// them, and how early the node stands.
const DEPTH: Field = Field::new(26, 31);
const HEIGHT: Field = Field::new(10, 25);
const EARLINESS: Field = Field::new(0, 9);
const DEPTHS: usize = DEPTH.max() as usize + 1;

/// Heights count quarters of a group.
pub(super) const GROUP_HEIGHT: u32 = 4;
/// Only one transcendental fits in a group, so the work that leads to one is more pressing.
const TRANS_HEIGHT: u32 = 5;
/// A link of a chain that may become one dot product.
pub(super) const LINK_HEIGHT: u32 = 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Priority(u32);

impl Priority {
    pub(super) fn depth(self) -> usize {
        DEPTH.get(self.0) as usize
    }

    pub(super) fn height(self) -> u32 {
        HEIGHT.get(self.0)
    }

    /// The node's place in its region.
    #[inline(always)]
    pub(super) fn index(self) -> u16 {
        EARLINESS.get(!self.0) as u16
    }
}

#[derive(Clone, Copy, Default)]
struct Task {
    priority: Priority,
    /// How many of its operands, and its followers', are not yet there.
    waiting: u16,
    /// The first edge to a user, counted from 1.
    users: u16,
}

#[derive(Clone, Copy, Default)]
struct Edge {
    user: u16,
    next: u16,
}

pub(super) struct Region<'s> {
    pub first: NodeId,
    tasks: Table<'s, Task>,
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

/// How many slots a node takes by itself.
#[inline(always)]
pub(super) fn width(node: &Node, generation: Generation) -> u16 {
    match node.op.slots(generation) {
        Slots::Three => 3,
        Slots::Four if node.follows == 0 && !node.is(Flags::LEADS) => 4,
        _ => 1,
    }
}

fn is_unused(node: &Node) -> bool {
    node.uses == 0 && !node.is(Flags::KEEP)
}

/// Where the region that starts at `first` ends.
pub(super) fn end_of(graph: &Graph, first: NodeId, effort: &Effort) -> NodeId {
    let (mut end, mut fetches) = (first, 0);
    for node in graph.nodes.tail(first.into()) {
        let is_first = end == first;
        fetches += usize::from(node.kind == Kind::Fetch);
        let is_full = usize::from(end - first) >= effort.region_nodes || fetches > effort.region_fetches;
        if node.kind >= Kind::Export || (!is_first && node.follows == 0 && (is_full || node.is(Flags::STARTS_REGION))) {
            break;
        }
        end += 1;
        if node.is(Flags::LAST) {
            break;
        }
    }
    end
}

impl<'s> Region<'s> {
    pub(super) fn new(scratch: Scratch<'s>, nodes: usize) -> Result<Self> {
        let most = nodes.min(EARLINESS.max() as usize + 1);
        Ok(Self {
            first: 0,
            tasks: scratch.table(most, Task::default())?,
            edges: scratch.list(most + most / 2)?,
            ready: scratch.list(most / 2)?,
            ready_transfers: scratch.list(4)?,
            left: 0,
            slots_left: [0; DEPTHS],
        })
    }

    /// Walks `first..end` backwards: drops what nothing uses, and finds the priorities, the edges and what is ready.
    pub(super) fn prepare(
        &mut self,
        graph: &mut Graph,
        first: NodeId,
        end: NodeId,
        generation: Generation,
    ) -> Result<()> {
        self.first = first;
        self.edges.clear();
        self.tasks.iter_mut().take(usize::from(end - first)).for_each(|task| *task = Task::default());
        for id in (first..end).rev() {
            let node = &graph.nodes[id];
            if node.kind < Kind::Alu {
                continue;
            } else if node.uses == 0
                && node.follows == 0
                && graph.with_followers(id).all(|member| is_unused(&graph.nodes[member]))
            {
                graph.with_followers(id).for_each(|member| graph.kill(member));
                continue;
            }
            let index = id - first;
            let leader = index - u16::from(node.follows);
            // Followers come last, so the leader's priority is whole before any operand's is worked out from it.
            let priority = self.tasks[index].priority.max(self.tasks[leader].priority);
            self.tasks[leader].priority = priority;
            if node.follows == 0 {
                self.add_leader(graph, id, priority, generation)?;
            }
        }
        Ok(())
    }

    #[inline]
    fn add_leader(
        &mut self,
        graph: &Graph,
        id: NodeId,
        Priority(mut priority): Priority,
        generation: Generation,
    ) -> Result<()> {
        let (leader, index) = (&graph.nodes[id], id - self.first);
        if leader.kind != Kind::Alu {
            priority = DEPTH.put((DEPTH.get(priority) + 1).min(DEPTH.max()));
        } else if !leader.is(Flags::LAST) {
            let is_trans = matches!(leader.op.slots(generation), Slots::Trans | Slots::Three);
            priority += HEIGHT.put(if leader.is(Flags::LINKED) {
                LINK_HEIGHT
            } else if is_trans {
                TRANS_HEIGHT
            } else {
                GROUP_HEIGHT
            });
        }
        let inherited = Priority(priority + HEIGHT.put(if leader.is(Flags::LAST) { GROUP_HEIGHT } else { 0 }));
        let mut waiting = 0;
        for member in graph.with_followers(id) {
            let node = &graph.nodes[member];
            for used in node.src.into_iter().filter_map(|src| src.as_node()) {
                if used >= self.first && graph.nodes[used].kind >= Kind::Alu {
                    let task = &mut self.tasks[used - self.first];
                    task.priority = task.priority.max(inherited);
                    self.edges.push(Edge { user: index, next: task.users })?;
                    task.users = self.edges.len() as u16;
                    waiting += 1;
                }
            }
            if node.kind == Kind::Alu {
                self.slots_left[inherited.depth() % DEPTHS] += width(node, generation);
            }
        }
        let task = &mut self.tasks[index];
        (task.priority, task.waiting) = (Priority(priority | EARLINESS.put(!u32::from(index))), waiting);
        self.left += 1;
        if waiting == 0 { self.make_ready(index, leader.kind) } else { Ok(()) }
    }

    #[inline]
    fn make_ready(&mut self, index: u16, kind: Kind) -> Result<()> {
        let priority = self.tasks[index].priority;
        let list = if kind == Kind::Alu { &mut self.ready } else { &mut self.ready_transfers };
        list.push(priority)?;
        let mut later = list.iter_mut().rev();
        let Some(mut place) = later.next() else { return Ok(()) };
        for other in later.take_while(|other| **other > priority) {
            *place = *other;
            place = other;
        }
        *place = priority;
        Ok(())
    }

    /// The result of `id` is there: its users have one thing less to wait for.
    #[inline]
    pub(super) fn release_users(&mut self, graph: &Graph, id: NodeId) -> Result<()> {
        let mut link = self.tasks[id - self.first].users;
        while let Some(&Edge { user, next }) = self.edges.get(usize::from(link).wrapping_sub(1)) {
            let task = &mut self.tasks[user];
            task.waiting = task.waiting.wrapping_sub(1);
            if task.waiting == 0 {
                self.make_ready(user, graph.nodes[self.first + user].kind)?;
            }
            link = next;
        }
        Ok(())
    }

    /// Whether `id` is in this region, and lacks one operand only.
    pub(super) fn waits_for_one(&self, id: NodeId, end: NodeId) -> bool {
        id < end && self.tasks[id - self.first].waiting == 1
    }

    /// Counts `id`, which takes `slots` with its followers, as issued.
    #[inline]
    pub(super) fn note_issued(&mut self, id: NodeId, slots: u16) {
        let depth = self.tasks[id - self.first].priority.depth();
        self.slots_left[depth % DEPTHS] -= slots;
        self.left -= 1;
    }
}
