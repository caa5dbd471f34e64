//! List scheduling, from the top, into ALU groups, fetch clauses and control flow. It chooses the channels too.
//!
//! Needs: the coalesced graph. Gives: the code without its registers, and the live ranges. Cost: linear, since a
//! region's size bounds every list and search.
//!
//! Marks, exports and barriers stay where they are. The straight code between them is cut into regions (`region`),
//! within which a node may go once its operands are there. The work that the deepest fetches need comes first, and
//! anything else fills the slots that are left (`alu`). Then all the fetches that are ready go in one clause
//! (`transfer`). When many values are live, nodes that add to them wait, unless they are among the oldest (`pressure`).
//!
//! An operation enters a group in three steps: `place` resolves its operands to PV, PS, literals and constant locks,
//! `group` finds it a slot, and `ports` a bank swizzle. A failure at any of them leaves the group as it was.
//! In a finished group, results may still change channels (`balance`).

mod alu;
mod balance;
mod dot;
mod doubles;
mod emulated;
mod global;
mod group;
mod helpers;
mod interpolation;
mod live_ranges;
mod place;
mod ports;
mod pressure;
mod region;
mod slot;
mod state;
mod transfer;
mod workgroup;
mod write_group;

pub use live_ranges::{ClauseId, LiveRange, LiveRanges, Span, Time};
pub use region::MAX_REGION;
pub use transfer::LONGEST_CLAUSE;

use super::emit::Code;
use super::mir::{Channel, Channels, Flags, Graph, Kind, Mark, Node, NodeId, NodeRange, Src, TupleId, VirtualRegister};
use super::stages::HAS_STAGES;
use super::{Chip, Generation, Target};
use crate::arena::Scratch;
use crate::error::{Error, Result};
use group::Group;
use pressure::{EarlyReads, Pressure};
use region::{Priority, Region};
use slot::{Slot, SlotSet};
use state::{PENDING, START, States};

/// Leaves room for the few steps that one node can take.
const MAX_TIME: Time = Time::MAX - 64;
/// In place of the time of the last group, where PV and PS hold nothing.
const NEVER: Time = Time::MAX;

/// How far the schedule may stray from source order for short code, at the cost of registers.
#[derive(Clone, Copy)]
pub struct Limits {
    /// With this many values live, nodes that add another wait, unless they are within `window` of the oldest.
    pub live_values: u16,
    pub window: u16,
    /// About as many as the registers hold. There writes go first, and fetches wait until they are needed.
    pub most_values: u16,
    /// Small regions keep the code near to source order.
    pub region_nodes: usize,
    pub region_fetches: usize,
    /// How many components those may give.
    pub region_results: usize,
}

impl Limits {
    /// Whether the registers are known to be short.
    #[cfg_attr(not(small), inline(always))]
    fn is_tight(&self) -> bool {
        self.most_values != u16::MAX
    }
}

struct Scheduler<'g, 's> {
    graph: &'g Graph<'g>,
    chip: Chip,
    generation: Generation,
    limits: Limits,
    states: States<'s>,
    code: Code<'s>,
    ranges: LiveRanges<'s>,
    region: Region<'s>,
    group: Group,
    /// The slots that a group has.
    all_slots: SlotSet,
    now: Time,
    /// The open ALU clause, and the time of its last group if PV and PS still hold that.
    clause: ClauseId,
    forwarding: Time,
    /// The node whose result AR holds, and the one that it was just loaded for, which goes in the next group.
    ar: NodeId,
    ar_user: NodeId,
    pressure: Pressure,
    early_reads: EarlyReads,
    /// Whether a memory write may not have landed.
    is_writing: bool,
}

pub fn run<'s>(
    graph: &Graph,
    target: &Target,
    limits: Limits,
    scratch: Scratch<'s>,
) -> Result<(Code<'s>, LiveRanges<'s>)> {
    let (chip, generation) = (target.chip, target.chip.generation());
    let pressure = Pressure::at_start(graph);
    let limits = Limits { live_values: limits.live_values + pressure.total() as u16, ..limits };
    let mut scheduler = Scheduler {
        code: Code::new(graph, target, scratch)?,
        ranges: LiveRanges::new(graph, scratch)?,
        states: state::new_states(graph, scratch)?,
        region: Region::new(scratch, graph.nodes.len(), chip)?,
        graph,
        chip,
        generation,
        limits,
        group: Group::new(),
        all_slots: if generation.has_trans_slot() { SlotSet::all() } else { SlotSet::VECTOR },
        now: START,
        clause: ClauseId::NONE.next(),
        forwarding: NEVER,
        ar: NodeId::NONE,
        ar_user: NodeId::NONE,
        pressure,
        early_reads: EarlyReads::default(),
        is_writing: false,
    };
    scheduler.run()?;
    scheduler.ranges.finish();
    Ok((scheduler.code, scheduler.ranges))
}

impl Scheduler<'_, '_> {
    fn run(&mut self) -> Result<()> {
        let graph = self.graph;
        if graph.entry.calls_fetch_shader {
            self.code.call_fetch_shader()?;
        }
        let mut id = NodeId::FIRST;
        while id < graph.end() {
            let mut next = id.plus(1);
            match graph.nodes[id].kind {
                Kind::Input => {
                    let Node { tuple, channels, .. } = graph.nodes[id];
                    self.define(id, tuple, channels.first(), Slot::X, ClauseId::NONE, true);
                }
                Kind::Export(export) => self.export(id, export)?,
                Kind::ClearValid(fetch) => self.clear_in_valid_pixels(id, fetch)?,
                Kind::Barrier { waits_for_workgroup, waits_for_writes } => {
                    self.barrier(waits_for_workgroup, waits_for_writes)?
                }
                Kind::LoadIndex { register } if cfg!(feature = "counters") => self.load_index(id, register)?,
                Kind::Emit { op, stream } if HAS_STAGES => {
                    self.end_clause()?;
                    self.code.add_emit(op, stream)?
                }
                Kind::Mark(mark, phis) => self.mark(id, mark, phis)?,
                _ => next = self.schedule_region(id)?,
            }
            id = next;
        }
        self.code.end_program(graph.nodes.last().is_some_and(|last| matches!(last.kind, Kind::Export(_))))
    }

    /// Gives the node after the region.
    fn schedule_region(&mut self, first: NodeId) -> Result<NodeId> {
        self.region.prepare(self.graph, &mut self.states, first, &self.limits, self.chip)?;
        if self.region.nodes.end == first {
            return Err(Error::internal("the scheduler has no rule for a node"));
        }
        while self.region.left != 0 {
            let deepest = |list: &[Priority]| list.last().map(|priority| priority.depth());
            let is_alu_deeper = deepest(&self.region.ready) >= deepest(&self.region.ready_transfers);
            let is_alu_next = self.ar_user.is_some() || (is_alu_deeper && !self.must_make_room());
            let progressed = (is_alu_next && self.issue_group(false)?)
                || (!self.are_reads_still_early() && self.issue_transfers()?)
                || self.issue_group(true)?;
            if !progressed {
                debug_assert!(false, "the scheduler is stuck at {:?}", &*self.region.ready);
                return Err(Error::internal("the scheduler is stuck"));
            }
        }
        Ok(self.region.nodes.end)
    }

    #[inline]
    fn tick(&mut self) -> Result<()> {
        self.now += 1;
        if self.now < MAX_TIME { Ok(()) } else { Err(Error::limit(MAX_TIME.into(), "ALU groups and fetches")) }
    }

    fn end_clause(&mut self) -> Result<()> {
        self.code.end_alu_clause()?;
        self.forget_clause();
        Ok(())
    }

    fn forget_clause(&mut self) {
        (self.clause, self.forwarding, self.ar) = (self.clause.next(), NEVER, NodeId::NONE);
    }

    fn mark(&mut self, id: NodeId, mark: Mark, phis: NodeRange) -> Result<()> {
        let is_loop = matches!(mark, Mark::Loop { .. });
        self.tick()?;
        if is_loop {
            // A header's phi begins before its loop, also where the entering value is undefined.
            self.define_phis(phis);
        }
        self.tick()?;
        if mark == Mark::EndLoop {
            self.wait_for_writes()?;
            self.pressure.release(self.ranges.end_loop(self.now));
        }
        self.code.add_mark(mark, id)?;
        if is_loop {
            self.ranges.begin_loop(self.now)?;
            phis.iter().for_each(|phi| self.ranges.keep_through_loop(self.states[phi].result.vreg()));
        } else if mark == Mark::If {
            self.hold_phis(phis);
        } else {
            self.define_phis(phis);
        }
        // Another path to here may have written, and not waited.
        self.is_writing = self.graph.has_writes;
        self.forget_clause();
        self.tick()
    }

    fn define_phis(&mut self, phis: NodeRange) {
        for phi in phis.iter() {
            self.release_phi(phi);
            let (channels, tuple) = self.channels_of(self.states[phi].result.vreg());
            self.define(phi, tuple, self.pressure.least(channels), Slot::X, ClauseId::NONE, true);
        }
    }

    /// The channels that a virtual register may still take, and its tuple.
    #[inline]
    fn channels_of(&self, vreg: VirtualRegister) -> (Channels, TupleId) {
        let owner = &self.graph.nodes[vreg.owner()];
        let channels = match self.ranges.of[vreg].channel {
            None if owner.channels.is_all() => !self.ranges.tuples[owner.tuple].taken,
            None => owner.channels,
            Some(channel) => Channels::only(channel),
        };
        (channels, owner.tuple)
    }

    /// The same for the result of an operation or a fetch. Most have a virtual register of their own, not yet written.
    #[cfg_attr(not(small), inline(always))]
    fn channels_for(&self, id: NodeId, node: &Node) -> (Channels, TupleId) {
        if node.vreg != VirtualRegister::of(id) || node.has_any(Flags::KEEP) {
            return self.channels_of(node.vreg);
        }
        let free = !self.ranges.tuples[node.tuple].taken;
        (core::hint::select_unpredictable(node.channels.is_all(), free, node.channels), node.tuple)
    }

    /// Notes that a node's result is written now, to `channel` of its virtual register, which is in `tuple`. Gives its
    /// first edge to a user.
    #[cfg_attr(not(small), inline(always))]
    fn define(
        &mut self,
        id: NodeId,
        tuple: TupleId,
        channel: Channel,
        slot: Slot,
        clause: ClauseId,
        is_kept: bool,
    ) -> u16 {
        let state = &mut self.states[id];
        (state.issued, state.result, state.slot) = (self.now, state.result.in_channel(channel), slot);
        let (vreg, users) = (state.result.vreg(), state.users);
        self.pressure.add_if(state.uses_left != 0, channel);
        self.ranges.tuples[tuple].taken |= Channels::from_bits_retain(u8::from(tuple.is_some()) << channel.number());
        self.ranges.write(vreg, channel, self.now, clause, is_kept);
        users
    }

    /// The same for a fetched component, whose users have waited for it. Gives the channel that suits best.
    fn define_fetched(&mut self, id: NodeId) -> Channel {
        let (channels, tuple) = self.channels_for(id, &self.graph.nodes[id]);
        let channel = self.pressure.least(channels);
        let users = self.define(id, tuple, channel, Slot::X, ClauseId::NONE, true);
        self.region.release_users(&mut self.states, users);
        channel
    }

    /// Counts a node as issued, with the `slots` that it and its followers take, and its own operands as read.
    #[inline(never)]
    fn finish(&mut self, id: NodeId, slots: u16) {
        self.region.note_issued(self.states[id].priority, slots);
        self.consume_any(self.graph.nodes[id].src);
    }

    /// As `consume`, where most of the operands tend to be absent.
    #[inline(never)]
    fn consume_any(&mut self, operands: [Src; 4]) {
        Src::for_each_node(operands, |used| self.consume([Src::node(used)]));
    }

    #[cfg_attr(not(small), inline(always))]
    fn consume<const N: usize>(&mut self, operands: [Src; N]) {
        for operand in operands {
            let state = self.states.or_spare(operand.node_index());
            state.uses_left = state.uses_left.wrapping_sub(1);
            self.pressure.remove_if(state.uses_left == 0, state.result);
        }
    }

    /// Whether whatever `node` overwrites has been written, and read by all but the node itself.
    #[inline]
    fn may_overwrite(&self, node: &Node) -> bool {
        !node.overwrites.is_some() || {
            let old = &self.states[node.overwrites];
            let is_written = old.issued != PENDING || node.overwrites < self.region.nodes.start;
            is_written && old.uses_left <= node.reads_of(node.overwrites)
        }
    }
}
