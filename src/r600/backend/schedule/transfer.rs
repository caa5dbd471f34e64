//! Issues what moves whole registers: fetches, memory writes and exports.

use super::Scheduler;
use super::region::Priority;
use crate::bounded::Bounded;
use crate::error::Result;
use crate::r600::Errata;
use crate::r600::backend::code::Pending;
use crate::r600::backend::graph::{Flags, Kind, NodeId};
use crate::r600::backend::lives::{NO_CLAUSE, Span};
use crate::r600::backend::source::Src;
use crate::r600::isa::{AluOp, CfOp, FetchOp, export1, fetch0, fetch1, swizzle, tex2, vtx0};

/// The longest fetch clause of any chip.
const LONGEST_CLAUSE: usize = 16;

impl Scheduler<'_, '_> {
    /// Issues the writes that are ready, or else one clause of fetches. Says whether there were any.
    pub(super) fn issue_transfers(&mut self) -> Result<bool> {
        let is_ready_write = |scheduler: &Self, at: usize| {
            let node = &scheduler.graph.nodes[scheduler.transfer_at(at)];
            node.kind == Kind::Write && scheduler.may_overwrite(node)
        };
        if let Some(at) = (0..self.region.ready_transfers.len()).find(|&at| is_ready_write(self, at)) {
            let id = self.transfer_at(at);
            self.region.ready_transfers.remove(at);
            self.write(id)?;
            return Ok(true);
        }
        let clause = self.choose_fetches();
        let Some(&first) = clause.first() else { return Ok(false) };
        self.end_clause()?;
        if clause.iter().any(|&id| self.graph.nodes[id].is(Flags::AFTER_WRITES)) {
            self.wait_for_writes()?;
        }
        let (start, kind) = (self.code.fetches.len(), self.clause_kind(first));
        let length: u16 = clause.iter().map(|&id| self.fetches_of(id)).sum();
        let end = self.now + length;
        for &id in &clause {
            (id..id + self.fetches_of(id)).try_for_each(|member| self.fetch(member, end))?;
            self.finish_transfer(id)?;
        }
        self.end_fetch_clause(kind, start)?;
        Ok(true)
    }

    fn transfer_at(&self, at: usize) -> NodeId {
        self.region.node(self.region.ready_transfers[at])
    }

    /// A sample, with the fetches that set its gradients, offsets or cube.
    fn fetches_of(&self, id: NodeId) -> u16 {
        let later = self.graph.nodes.tail(usize::from(id) + 1).iter();
        1 + later.take_while(|node| node.kind == Kind::Fetch && node.follows != 0).count() as u16
    }

    /// The flags on which the fetches of a clause must agree.
    fn clause_kind(&self, id: NodeId) -> Flags {
        self.graph.nodes[id].flags & (Flags::VERTEX_CACHE | Flags::VALID_PIXELS)
    }

    pub(super) fn end_fetch_clause(&mut self, kind: Flags, start: usize) -> Result<()> {
        let op = match kind.contains(Flags::VERTEX_CACHE) {
            true if !self.generation.is_evergreen_or_later() && self.chip.has(Errata::NO_VERTEX_CACHE) => CfOp::VtxTc,
            true => CfOp::Vtx,
            false => CfOp::Tex,
        };
        self.code.end_fetch_clause(op, start, kind.contains(Flags::VALID_PIXELS))
    }

    fn bundle_of(&self, id: NodeId) -> u16 {
        self.graph.nodes[self.graph.nodes[id].home].bundle
    }

    /// Takes from the ready list the most pressing fetches that can share a clause.
    fn choose_fetches(&mut self) -> heapless::Vec<NodeId, LONGEST_CLAUSE> {
        let mut clause = heapless::Vec::new();
        let mut written = heapless::Vec::<u16, LONGEST_CLAUSE>::new();
        let mut room = self.chip.fetch_clause_length() as u16;
        for at in (0..self.region.ready_transfers.len()).rev() {
            let id = self.transfer_at(at);
            let (node, members, length) = (&self.graph.nodes[id], self.graph.with_followers(id), self.fetches_of(id));
            let is_alike = clause.first().is_none_or(|&first| self.clause_kind(first) == self.clause_kind(id));
            let mut sources =
                (id..id + length).flat_map(|member| self.graph.nodes[member].src).filter_map(Src::as_node);
            if node.kind != Kind::Fetch || !is_alike || length > room {
                continue;
            }
            if !written.is_empty()
                && sources.any(|source| self.bundle_of(source) != 0 && written.contains(&self.bundle_of(source)))
            {
                continue;
            }
            room -= length;
            if clause.push(id).is_ok() && written.push(self.bundle_of(members.end - 1)).is_ok() {
                self.region.ready_transfers.remove(at);
            }
        }
        clause
    }

    /// Reads a register now. Gives the home of one of its channels, and the swizzle that selects `operands`.
    pub(super) fn read_register(&mut self, operands: &[Src]) -> (NodeId, [u8; 4]) {
        let (mut home, mut selects) = (0, [swizzle::MASKED as u8; 4]);
        for (select, &operand) in selects.iter_mut().zip(operands) {
            if let Some(used) = operand.as_node() {
                home = self.graph.nodes[used].home;
                self.lives.read(home, self.now, NO_CLAUSE);
                *select = self.graph.nodes[used].state.channel;
            } else if operand != Src::NONE {
                *select = if operand == Src::ONE { swizzle::ONE } else { swizzle::ZERO } as u8;
            }
        }
        (home, selects)
    }

    /// Defines the results that follow `id`. Gives the home of one, and the lane that each channel takes.
    fn write_results(&mut self, id: NodeId) -> Result<(NodeId, [u8; 4])> {
        let (mut home, mut lanes) = (0, [swizzle::MASKED as u8; 4]);
        let results =
            self.graph.nodes.tail(usize::from(id) + 1).iter().take_while(|node| node.kind == Kind::Result).count();
        for result in id + 1..id + 1 + results as u16 {
            let channel = self.define_outside_alu(result)?;
            home = result;
            lanes[Bounded(channel)] = self.graph.nodes[result].aux as u8;
        }
        Ok((home, lanes))
    }

    fn fetch(&mut self, id: NodeId, clause_end: u16) -> Result<()> {
        self.tick()?;
        let node = self.graph.nodes[id];
        let mut words = self.graph.words[node.aux];
        let op = FetchOp::from_number(fetch0::INST.get(words[0]), self.generation);
        let has_index = op.is_some_and(|op| op.is_buffer_fetch() || op == FetchOp::Memory);
        let (source, selects) = self.read_register(if has_index { &node.src[..1] } else { &node.src });
        if !has_index {
            words[2] |= tex2::SRC_SWIZZLE.put(swizzle::pack(selects));
        } else if source != 0 {
            words[0] |= vtx0::SRC_CHAN.put(selects[0].into());
        }
        self.consume(node.src);
        let (result, lanes) = self.write_results(id)?;
        words[1] |= fetch1::DST_SWIZZLE.put(swizzle::pack(lanes));
        if result != 0 && self.now < clause_end {
            let exclusive = &mut self.lives.exclusive[self.graph.nodes[result].bundle];
            *exclusive = exclusive.hull(Span { start: self.now, end: clause_end });
        }
        self.code.fetches.push(Pending { words, homes: [result, source] })
    }

    pub(super) fn finish_transfer(&mut self, id: NodeId) -> Result<()> {
        let node = &mut self.graph.nodes[id];
        node.state.issued = self.now;
        self.region.note_issued(Priority::of(node), 0);
        let users = node.state.users;
        self.region.release_users(&mut self.graph, users)
    }

    fn write(&mut self, id: NodeId) -> Result<()> {
        if self.graph.nodes[id].op == AluOp::LdsIdxOp {
            return self.access_shared(id);
        }
        self.end_clause()?;
        self.tick()?;
        let node = self.graph.nodes[id];
        if node.is(Flags::AFTER_WRITES) {
            self.wait_for_writes()?;
        }
        let (mut data, _) = self.read_register(&node.src);
        let mut index = 0;
        for member in self.graph.with_followers(id).skip(1) {
            let operands = self.graph.nodes[member].src;
            if self.graph.nodes[member].kind == Kind::Write {
                (index, _) = self.read_register(&operands[..3]);
                self.consume(operands);
                data = data.max(self.write_results(member)?.0);
            }
        }
        self.consume(node.src);
        let [word0, word1, _] = self.graph.words[node.aux];
        self.code.add_transfer(Pending { words: [word0, word1], homes: [data, index] })?;
        self.is_writing = true;
        self.finish_transfer(id)
    }

    pub(super) fn wait_for_writes(&mut self) -> Result<()> {
        if core::mem::take(&mut self.is_writing) && CfOp::WaitAck.exists(self.generation) {
            self.end_clause()?;
            self.code.add(CfOp::WaitAck, 0, 0)?;
        }
        Ok(())
    }

    pub(super) fn export(&mut self, id: NodeId) -> Result<()> {
        self.tick()?;
        let node = self.graph.nodes[id];
        let (data, selects) = self.read_register(&node.src);
        let [word0, word1, _] = self.graph.words[node.aux];
        self.code.add_transfer(Pending {
            words: [word0, word1 | export1::SWIZZLE.put(swizzle::pack(selects))],
            homes: [data, 0],
        })
    }
}
