//! A region: a bounded run of straight-line nodes that are scheduled together, with their priorities and edges.

use super::Limits;
use super::slot::SlotSet;
use super::state::{PENDING, START, State, States};
use crate::arena::{Id, List, Scratch};
use crate::error::Result;
use crate::r600::Chip;
use crate::r600::isa::{Field, Slots};
use crate::r600::mir::{Flags, Graph, Issue, Kind, Node, NodeId, NodeRange, Src};

/// The most nodes in a region, but for those that cannot be parted from the last. It bounds the ready lists.
pub const MAX_REGION: usize = 960;

// A priority, from the most weighty: how many fetch clauses must follow, how much ALU work before the next of
// them, and how early the node stands.
const DEPTH: Field = Field::new(27, 31);
const HEIGHT: Field = Field::new(13, 26);
const EARLINESS: Field = Field::new(3, 12);
// No two nodes are equally early, so the bits below do not change the order.
const IS_TRANSFER: Field = Field::new(2, 2);
/// For a plain node, whether it may take a vector slot, and whether t. For any other, zero.
const SLOTS: Field = Field::new(0, 1);
const DEPTHS: usize = DEPTH.max() as usize + 1;

/// Heights count eighths of a group.
pub(super) const GROUP_HEIGHT: u32 = 8;
/// Only one transcendental fits in a group, so the work that leads to one is more pressing.
const TRANS_HEIGHT: u32 = 12;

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

    /// Whether the node is one ALU operation that needs nothing but a slot, ports and constants.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn is_plain(self) -> bool {
        SLOTS.is_set(self.0)
    }

    /// The slots that a plain node may take.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn slots(self) -> SlotSet {
        const SETS: &[SlotSet; 4] = &[SlotSet::empty(), SlotSet::VECTOR, SlotSet::TRANS, SlotSet::all()];
        SETS[SLOTS.get(self.0) as usize]
    }

    /// By how much it is more pressing than `later`, in heights. A depth outweighs any number of them.
    pub(super) fn lead_over(self, later: Priority) -> u32 {
        let shift = HEIGHT.mask().trailing_zeros();
        (self.0 >> shift) - (later.0 >> shift)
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
    /// A node is at least one high for every 2 to this power of slots that follow it in source order. So where there is
    /// more work than waiting, the schedule keeps near to that order, which needs few registers.
    slots_for_height: u32,
}

/// Where the region that starts at `first` ends.
fn end_of(graph: &Graph, first: NodeId, limits: &Limits) -> NodeId {
    let (mut length, mut fetches, mut results) = (0, 0, 0);
    for node in graph.nodes.tail(first.index()) {
        let is_plain = matches!(node.kind, Kind::Alu(_) | Kind::WriteArray { .. });
        if !is_plain || node.has_any(Flags::STARTS_REGION) || length >= limits.region_nodes {
            fetches += usize::from(matches!(node.kind, Kind::Fetch(_)));
            results += usize::from(matches!(node.kind, Kind::Result { .. }));
            let has_enough = fetches > limits.region_fetches || results >= limits.region_results;
            let is_full = length >= limits.region_nodes || (has_enough && matches!(node.kind, Kind::Fetch(_)));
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
    pub(super) fn new(scratch: Scratch<'s>, nodes: usize, chip: Chip) -> Result<Self> {
        let most = nodes.min(MAX_REGION);
        Ok(Self {
            nodes: NodeRange::EMPTY,
            edges: scratch.list(most + most / 2)?,
            ready: scratch.list(most)?,
            ready_transfers: scratch.list(4)?,
            left: 0,
            slots_left: [0; DEPTHS],
            // Cayman takes more slots for the same work.
            slots_for_height: (!chip.generation().has_trans_slot()).into(),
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
        chip: Chip,
    ) -> Result<()> {
        self.nodes = first.until(end_of(graph, first, limits));
        self.edges.clear();
        // What the followers add to their leader, whose turn comes straight after theirs.
        let (mut count, mut is_used, mut of_users, mut transfers) = (0, false, Priority::default(), 0);
        let nodes = graph.nodes.get(first.index()..self.nodes.end.index()).unwrap_or_default();
        self.ready.reserve(nodes.len())?;
        for (place, node) in nodes.iter().enumerate().rev() {
            let id = first.plus(place as u16);
            let State { issued, priority, uses_left, .. } = states[id];
            let earliness = EARLINESS.put(EARLINESS.max().wrapping_sub(place as u32));
            if count == 0
                && uses_left != 0
                && let Some(slots) = plain_slots(node, chip)
            {
                let own = if slots == SlotSet::TRANS { TRANS_HEIGHT } else { GROUP_HEIGHT };
                let ([a, b, c, _], priority) = (node.src, self.above(priority, own, 1));
                self.edges.reserve(3)?;
                let waiting = self.add_edges(states, id, [a, b, c], priority);
                // Slots w and t say it all.
                self.add_leader(states, id, Priority(priority.0 | earliness | u32::from(slots.bits() >> 3)), waiting);
                continue;
            } else if issued != PENDING {
                continue;
            }
            (count, of_users) = (count + 1, of_users.max(priority));
            is_used |= uses_left != 0 || node.has_any(Flags::KEEP);
            if node.has_any(Flags::FOLLOWS) {
                continue;
            }
            let members = id.until(id.plus(count));
            if is_used {
                transfers += usize::from(node.kind.issue() == Issue::Transfer);
                self.ready_transfers.reserve(transfers)?;
                self.add_any_leader(graph, states, members, of_users, earliness, chip)?;
            } else {
                members.iter().for_each(|member| drop_unused(graph, states, member));
            }
            (count, is_used, of_users) = (0, false, Priority::default());
        }
        Ok(())
    }

    /// The priority of an ALU node that takes `slots`, which it counts, and is `own` higher than its users.
    #[cfg_attr(not(small), inline(always))]
    fn above(&mut self, of_users: Priority, own: u32, slots: u16) -> Priority {
        let later_slots = &mut self.slots_left[of_users.depth()];
        let height = (of_users.height() + own).max(u32::from(*later_slots) >> self.slots_for_height);
        *later_slots += slots;
        Priority(HEIGHT.replace(of_users.0, height))
    }

    #[inline(never)]
    fn add_any_leader(
        &mut self,
        graph: &Graph,
        states: &mut States,
        members: NodeRange,
        of_users: Priority,
        earliness: u32,
        chip: Chip,
    ) -> Result<()> {
        let (id, node) = (members.start, &graph.nodes[members.start]);
        let (priority, class) = match node.kind.issue() {
            Issue::InGroup(op) => {
                let (own, slots) = match op.slots(chip.generation()) {
                    Slots::Trans => (TRANS_HEIGHT, 1),
                    Slots::Three => (TRANS_HEIGHT, 3),
                    Slots::Four => (GROUP_HEIGHT, 4),
                    _ => (GROUP_HEIGHT, members.len()),
                };
                (self.above(of_users, own, slots), plain_slots(node, chip).map_or(0, |slots| slots.bits() >> 3).into())
            }
            // It needs no clause of its own, so its address is no more pressing than other work.
            _ if matches!(node.kind, Kind::Lds(_)) => (self.above(of_users, 2 * GROUP_HEIGHT, 0), IS_TRANSFER.mask()),
            _ => (deeper(of_users), IS_TRANSFER.mask()),
        };
        self.edges.reserve(4 * usize::from(members.len()))?;
        let mut waiting = 0;
        let members = graph.nodes.get(members.start.index()..members.end.index()).unwrap_or_default();
        // Results come last, and read nothing.
        for member in members.iter().take_while(|member| !matches!(member.kind, Kind::Result { .. })) {
            Src::for_each_node(member.src, |used| {
                if states[used].issued == PENDING {
                    waiting += self.add_edges(states, id, [Src::node(used)], priority);
                }
            });
        }
        // What must come last is looked at last.
        // An access to LDS takes a group whatever else is in it, so it goes first and the rest fills its slots.
        let urgency = match node.kind {
            Kind::Test(_) => 0,
            Kind::Lds(_) => deeper(priority).0,
            _ => priority.0,
        };
        self.add_leader(states, id, Priority(urgency | earliness | class), waiting);
        Ok(())
    }

    /// Makes `user` wait for those of `operands` that are pending, and says how many they are. The edges have room.
    #[cfg_attr(not(small), inline(always))]
    fn add_edges<const N: usize>(
        &mut self,
        states: &mut States,
        user: NodeId,
        operands: [Src; N],
        priority: Priority,
    ) -> u8 {
        let before = self.edges.len();
        for operand in operands {
            // Nothing asks for the priority or the users of what is not pending, so they too may be changed.
            let state = states.or_spare(operand.node_index());
            self.edges.push_reserved_if(state.issued == PENDING, Edge { user, next: state.users });
            (state.priority, state.users) = (state.priority.max(priority), self.edges.len() as u16);
        }
        (self.edges.len() - before) as u8
    }

    #[cfg_attr(not(small), inline(always))]
    fn add_leader(&mut self, states: &mut States, id: NodeId, priority: Priority, waiting: u8) {
        let state = &mut states[id];
        (state.priority, state.waiting) = (priority, waiting);
        self.left += 1;
        if waiting == 0 {
            self.make_ready(priority);
        }
    }

    /// A step of an insertion sort: what has just become ready tends to belong near the end.
    #[cfg_attr(not(small), inline(always))]
    fn make_ready(&mut self, priority: Priority) {
        let list = if IS_TRANSFER.is_set(priority.0) { &mut self.ready_transfers } else { &mut self.ready };
        list.push_reserved(priority);
        let mut from_the_end = list.iter_mut().rev();
        let Some(mut place) = from_the_end.next() else { return };
        for earlier in from_the_end.take_while(|earlier| **earlier > priority) {
            *place = *earlier;
            place = earlier;
        }
        *place = priority;
    }

    /// The result of a node is there: the users on its list of edges have one thing less to wait for.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn release_users(&mut self, states: &mut States, mut edge: u16) {
        while let Some(&Edge { user, next }) = self.edges.get(usize::from(edge).wrapping_sub(1)) {
            let state = &mut states[user];
            state.waiting = state.waiting.wrapping_sub(1);
            if state.waiting == 0 {
                self.make_ready(state.priority);
            }
            edge = next;
        }
    }

    /// The users on a list of edges.
    pub(super) fn users(&self, first: u16) -> impl Iterator<Item = NodeId> {
        let edge = |number: u16| self.edges.get(usize::from(number).wrapping_sub(1));
        core::iter::successors(edge(first), move |last| edge(last.next)).map(|edge| edge.user)
    }

    /// Counts a node, which takes `slots` with its followers, as issued.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn note_issued(&mut self, priority: Priority, slots: u16) {
        let left = &mut self.slots_left[priority.depth()];
        *left = left.saturating_sub(slots);
        self.left -= 1;
    }
}

/// The lowest priority that has one more fetch clause after it.
fn deeper(priority: Priority) -> Priority {
    Priority(DEPTH.put((DEPTH.get(priority.0) + 1).min(DEPTH.max())))
}

/// The slots that a node may take, if it is [plain](Priority::is_plain).
#[cfg_attr(not(small), inline(always))]
fn plain_slots(node: &Node, chip: Chip) -> Option<SlotSet> {
    let op = node.as_alu()?.op;
    let slots = op.slots(chip.generation());
    let is_special = node.has_any(Flags::LEADS | Flags::FOLLOWS | Flags::HAS_SPECIAL_OPERAND)
        | node.overwrites.is_some()
        | slots.is_several();
    (!is_special).then(|| SlotSet::for_one(op, slots, chip))
}

fn drop_unused(graph: &Graph, states: &mut States, id: NodeId) {
    states[id].issued = START;
    Src::for_each_node(graph.nodes[id].src, |used| states[used].uses_left -= 1);
}
