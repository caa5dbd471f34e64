//! List scheduling, from the top, into ALU groups, fetch clauses and control flow. It chooses the channels too.
//!
//! Within a region, the work that the deepest fetches need comes first, and anything else fills the slots that are
//! left. Then all the fetches that are ready go in one clause. When many values are live, nodes that add to them wait.

mod alu;
mod dot;
mod emit;
mod emulated;
mod group;
mod helpers;
mod place;
mod ports;
mod region;
mod transfer;
mod workgroup;

use super::Effort;
use super::code::Code;
use super::graph::{ALL_CHANNELS, Flags, Graph, Kind, NO_CHANNEL, Node, NodeId};
use super::lives::{Lives, NO_CLAUSE, Time};
use super::source::Src;
use crate::arena::Scratch;
use crate::error::{Error, Result};
use crate::ir::Stage;
use crate::r600::clauses::Locks;
use crate::r600::isa::{CfAluOp, CfOp};
use crate::r600::{Chip, Errata, Generation, Target, Uniforms};
use group::{Group, Load, TRANS};
pub(super) use region::MAX_REGION;
use region::{Priority, Region};

/// Leaves room for the few steps that one node can take.
const MAX_TIME: Time = Time::MAX - 64;

struct Scheduler<'g, 's> {
    graph: Graph<'s>,
    chip: Chip,
    generation: Generation,
    effort: &'g Effort,
    code: Code<'s>,
    lives: Lives<'s>,
    region: Region<'s>,
    group: Group,
    /// The slots that a group has.
    all_slots: u8,
    now: Time,
    /// The number of the open ALU clause, its locks, and the time of its last group if PV and PS still hold it.
    clause: u16,
    locks: Locks,
    forwarding: Time,
    /// The node whose result AR holds, and the one that it was just loaded for, which goes in the next group.
    ar: NodeId,
    ar_user: NodeId,
    load: Load,
    /// Whether a memory write may not have landed.
    is_writing: bool,
}

pub(super) fn run<'s>(
    graph: Graph<'s>,
    target: &Target,
    stage: Stage,
    effort: &Effort,
    scratch: Scratch<'s>,
) -> Result<(Graph<'s>, Code<'s>, Lives<'s>)> {
    let (nodes, chip, generation) = (graph.nodes.len(), target.chip, target.chip.generation());
    let replicas = if generation.has_trans_slot() { 0 } else { nodes / 4 };
    let mut scheduler = Scheduler {
        code: Code::new(chip, scratch, nodes + replicas + graph.literals.len() / 2 + 4, graph.words.len())?,
        lives: Lives::new(scratch, nodes, graph.bundles.len())?,
        region: Region::new(scratch, nodes)?,
        graph,
        chip,
        generation,
        effort,
        group: Group::new(),
        all_slots: if generation.has_trans_slot() { ALL_CHANNELS | TRANS } else { ALL_CHANNELS },
        now: 1,
        clause: NO_CLAUSE + 1,
        locks: Locks::new(generation),
        forwarding: Time::MAX,
        ar: 0,
        ar_user: 0,
        load: Load::new(),
        is_writing: false,
    };
    scheduler.code.has_constant_file = target.uniforms == Uniforms::Registers;
    scheduler.run(stage)?;
    Ok((scheduler.graph, scheduler.code, scheduler.lives))
}

impl Scheduler<'_, '_> {
    fn run(&mut self, stage: Stage) -> Result<()> {
        if stage == Stage::Vertex {
            self.code.add(CfOp::CallFs, 0, 0)?;
            self.code.stack_size = 1;
        }
        let mut id = 1;
        while let Some(node) = self.graph.nodes.get(usize::from(id)) {
            match node.kind {
                Kind::Input => drop(self.define_outside_alu(id)?),
                Kind::Export => {
                    if stage == Stage::Vertex && self.code.alu.is_empty() && self.chip.has(Errata::VERTEX_NEEDS_ALU) {
                        self.emit_nop_group()?;
                    }
                    self.end_clause()?;
                    self.export(id)?;
                }
                Kind::ClearValid => self.clear_in_valid_pixels(&{ *node })?,
                Kind::Barrier => self.barrier(&{ *node })?,
                kind if kind > Kind::Export => self.mark(&{ *node })?,
                _ => {
                    self.schedule_region(id)?;
                    id = self.region.end - 1;
                }
            }
            id += 1;
        }
        self.code.end_program(self.graph.nodes.last().is_some_and(|last| last.kind == Kind::Export))
    }

    fn schedule_region(&mut self, first: NodeId) -> Result<()> {
        self.region.prepare(&mut self.graph, first, self.effort, self.generation)?;
        while self.region.left != 0 {
            let deepest = |list: &[Priority]| list.last().map(|priority| priority.depth());
            let is_alu_next = self.ar_user != 0 || deepest(&self.region.ready) >= deepest(&self.region.ready_transfers);
            let progressed =
                (is_alu_next && self.issue_group(false)?) || self.issue_transfers()? || self.issue_group(true)?;
            if !progressed {
                debug_assert!(false, "the scheduler is stuck at {:?}", &*self.region.ready);
                return Err(Error::internal("the scheduler is stuck"));
            }
        }
        Ok(())
    }

    #[inline]
    fn tick(&mut self) -> Result<()> {
        self.now += 1;
        if self.now < MAX_TIME { Ok(()) } else { Err(Error::limit(MAX_TIME.into(), "ALU groups and fetches")) }
    }

    fn end_clause(&mut self) -> Result<()> {
        self.code.end_alu_clause(CfAluOp::Plain)?;
        self.forget_clause();
        Ok(())
    }

    fn forget_clause(&mut self) {
        self.clause = self.clause.wrapping_add(1).max(NO_CLAUSE + 1);
        (self.locks, self.forwarding, self.ar) = (Locks::new(self.generation), Time::MAX, 0);
    }

    fn mark(&mut self, node: &Node) -> Result<()> {
        self.tick()?;
        if node.kind == Kind::Loop {
            // A header's phi begins before its loop, also where the entering value is undefined.
            node.phis().try_for_each(|phi| self.define_outside_alu(phi).map(drop))?;
        }
        self.tick()?;
        match node.kind {
            Kind::If => self.code.begin_if()?,
            Kind::Else => self.code.begin_else()?,
            Kind::EndIf => self.code.end_if()?,
            Kind::Break => self.code.add_break()?,
            Kind::Loop => {
                self.code.begin_loop(node.is(Flags::VALID_PIXELS))?;
                self.lives.begin_loop(self.now)?;
                node.phis().for_each(|phi| self.lives.keep_through_loop(self.graph.nodes[phi].home));
            }
            _ => {
                self.wait_for_writes()?;
                self.code.end_loop()?;
                self.lives.end_loop(self.now);
            }
        }
        if matches!(node.kind, Kind::EndIf | Kind::EndLoop) {
            node.phis().try_for_each(|phi| self.define_outside_alu(phi).map(drop))?;
        }
        // Another path to here may have written, and not waited.
        self.is_writing = self.graph.has_writes;
        self.forget_clause();
        self.tick()
    }

    /// The channels that a home may still take, and its bundle.
    #[inline]
    fn channels_of(&self, id: NodeId) -> (u8, u16) {
        let home = &self.graph.nodes[id];
        let channels = match self.lives.homes[id].channel {
            NO_CHANNEL if home.channels == ALL_CHANNELS => ALL_CHANNELS & !self.graph.bundles[home.bundle].taken,
            NO_CHANNEL => home.channels,
            channel => 1 << (channel & 3),
        };
        (channels, home.bundle)
    }

    /// Notes that a node's result is written now, to `channel` of its home, which it gives. Its users may follow.
    #[cfg_attr(not(small), inline(always))]
    fn define(&mut self, id: NodeId, channel: u8, slot: u8, clause: u16, is_kept: bool) -> Result<NodeId> {
        let node = &mut self.graph.nodes[id];
        (node.state.issued, node.state.channel, node.state.slot) = (self.now, channel, slot);
        let (home, users) = (node.home, node.state.users);
        if node.uses != 0 {
            self.load.add(channel);
        }
        let bundle = if home == id { node.bundle } else { self.graph.nodes[home].bundle };
        if bundle != 0 {
            self.graph.bundles[bundle].taken |= 1 << (channel & 3);
        }
        self.lives.write(home, channel, self.now, clause, is_kept)?;
        self.region.release_users(&mut self.graph, users)?;
        Ok(home)
    }

    /// The same for an input, a phi or a fetched lane, in the channel that suits best, which it gives.
    fn define_outside_alu(&mut self, id: NodeId) -> Result<u8> {
        let channel = self.load.least(self.channels_of(self.graph.nodes[id].home).0) as u8;
        self.define(id, channel, 0, NO_CLAUSE, true).map(|_| channel)
    }

    /// Counts a node as issued, with the `slots` that it and its followers take, and its own operands as read.
    #[cfg_attr(not(small), inline(always))]
    fn finish(&mut self, id: NodeId, slots: u16) {
        let node = &self.graph.nodes[id];
        self.region.note_issued(Priority::of(node), slots);
        self.consume(node.src);
    }

    #[cfg_attr(not(small), inline(always))]
    fn consume(&mut self, operands: [Src; 4]) {
        Src::for_each_node(operands, |used| {
            let node = &mut self.graph.nodes[used];
            node.uses -= 1;
            if node.uses == 0 {
                self.load.remove(node.state.channel);
            }
        });
    }

    /// Whether whatever `node` overwrites has been written, and read by all but the node itself.
    #[inline]
    fn may_overwrite(&self, node: &Node) -> bool {
        node.after == 0 || {
            let old = &self.graph.nodes[node.after];
            let is_written = old.kind < Kind::Alu || node.after < self.region.first || old.state.issued != 0;
            is_written && old.uses <= alu::reads_of(node, node.after)
        }
    }
}
