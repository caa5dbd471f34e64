//! Issues what moves whole registers: fetches, memory writes and exports.

use super::pressure::EarlyReads;
use super::{ClauseId, Scheduler, Span};
use crate::error::Result;
use crate::r600::Chip;
use crate::r600::isa::{CfOp, FetchOp, export0, export1, fetch1, swizzle, tex2, vtx0};
use crate::r600::mir::{Export, Fetch, FetchMode, Flags, HAS_GDS, Kind, NodeId, NodeRange, Src, TupleId, WordsId};

/// The longest fetch clause of any chip.
pub const LONGEST_CLAUSE: usize = 16;

/// The fetches of one clause, without those that follow them.
#[derive(Default)]
struct FetchClause {
    leaders: heapless::Vec<NodeId, LONGEST_CLAUSE>,
    /// That of all its fetches together.
    mode: FetchMode,
    length: u16,
}

impl Scheduler<'_, '_> {
    /// Issues a write that is ready, or else one clause of fetches. Says whether there was any.
    pub(super) fn issue_transfers(&mut self) -> Result<bool> {
        self.early_reads = EarlyReads::default();
        // Accesses to LDS go in the order in which their results are wanted. Writes need no order.
        let last = self.region.ready_transfers.len().wrapping_sub(1);
        let is_lds_first = self.region.ready_transfers.last().is_some_and(|&priority| {
            !Chip::ONLY_BEFORE_EVERGREEN && matches!(self.graph.nodes[self.region.node(priority)].kind, Kind::Lds(_))
        });
        for step in 0..self.region.ready_transfers.len() {
            let at = if is_lds_first { last - step } else { step };
            let id = self.transfer_at(at);
            let node = &self.graph.nodes[id];
            if matches!(node.kind, Kind::Fetch(_)) || !self.may_overwrite(node) || self.is_read_too_early(id) {
                continue;
            }
            self.region.ready_transfers.remove(at);
            match node.kind {
                Kind::Lds(op) => self.access_shared(id, op)?,
                Kind::Write { waits_for_writes, words } => self.write(id, words, waits_for_writes)?,
                Kind::Gds { mode, .. } if HAS_GDS => self.access_global(id, mode)?,
                _ => {}
            }
            return Ok(true);
        }
        let clause = self.choose_fetches();
        if clause.leaders.is_empty() {
            self.note_early_reads();
            return Ok(false);
        }
        self.end_clause()?;
        if clause.mode.contains(FetchMode::WAITS_FOR_WRITES) {
            self.wait_for_writes()?;
        }
        let end = self.now + clause.length;
        for &id in &clause.leaders {
            for member in self.fetches_of(id).iter() {
                if let Kind::Fetch(fetch) = self.graph.nodes[member].kind {
                    self.fetch(member, fetch, end)?;
                }
            }
            self.finish_transfer(id);
        }
        self.code.end_fetch_clause(clause.mode).map(|()| true)
    }

    pub(super) fn transfer_at(&self, at: usize) -> NodeId {
        self.region.node(self.region.ready_transfers[at])
    }

    /// A sample, with the fetches that set its gradients, offsets or cube.
    fn fetches_of(&self, id: NodeId) -> NodeRange {
        id.until(
            self.graph.run_after(id, |node| matches!(node.kind, Kind::Fetch(_)) && node.has_any(Flags::FOLLOWS)).end,
        )
    }

    fn tuple_of(&self, id: NodeId) -> TupleId {
        self.graph.nodes[self.graph.nodes[id].vreg.owner()].tuple
    }

    /// Takes from the ready list the most pressing fetches that can share a clause. None of them may read a register
    /// that an earlier one writes.
    fn choose_fetches(&mut self) -> FetchClause {
        let (mut clause, mut written) = (FetchClause::default(), heapless::Vec::<TupleId, LONGEST_CLAUSE>::new());
        let allowed = self.limits.is_tight().then(|| self.fetches_that_fit());
        for at in (0..self.region.ready_transfers.len()).rev() {
            let id = self.transfer_at(at);
            let Kind::Fetch(Fetch { mode, .. }) = self.graph.nodes[id].kind else { continue };
            let fetches = self.fetches_of(id);
            let mut sources = fetches.iter().flat_map(|member| self.graph.nodes[member].src).filter_map(Src::as_node);
            let is_written = |source| self.tuple_of(source).is_some() && written.contains(&self.tuple_of(source));
            let suits =
                clause.leaders.is_empty() || (clause.mode.of_clause() == mode.of_clause() && !sources.any(is_written));
            if suits
                && allowed.as_ref().is_none_or(|allowed| allowed.contains(&id))
                && usize::from(clause.length + fetches.len()) <= self.chip.fetch_clause_length()
                && clause.leaders.push(id).is_ok()
                && written.push(self.tuple_of(self.graph.with_followers(id).end.minus(1))).is_ok()
            {
                (clause.mode, clause.length) = (clause.mode | mode, clause.length + fetches.len());
                self.region.ready_transfers.remove(at);
            }
        }
        clause
    }

    /// Reads a register now. Gives the swizzle that selects `operands`.
    pub(super) fn read_register(&mut self, operands: &[Src]) -> [u8; 4] {
        let mut selects = [swizzle::MASKED as u8; 4];
        for (select, &operand) in selects.iter_mut().zip(operands) {
            if let Some(used) = operand.as_node() {
                self.read(self.states[used].result.vreg(), ClauseId::NONE);
                *select = self.states[used].result.channel() as u8;
            } else if operand != Src::NONE {
                *select = if operand == Src::ONE { swizzle::ONE } else { swizzle::ZERO } as u8;
            }
        }
        selects
    }

    /// Defines `results`. Gives the component that each channel takes.
    /// With `may_mask`, those that nothing reads are left out.
    pub(super) fn write_results(&mut self, results: NodeRange, may_mask: bool) -> [u8; 4] {
        let mut selects = [swizzle::MASKED as u8; 4];
        for result in results.iter() {
            let node = &self.graph.nodes[result];
            if may_mask && self.states[result].uses_left == 0 && !node.has_any(Flags::KEEP) {
                // It takes no channel, but any result may be asked for the fetch's register.
                self.ranges.of[node.vreg].needs_register = true;
            } else if let Kind::Result { component } = node.kind {
                selects[self.define_fetched(result)] = component;
            }
        }
        selects
    }

    fn fetch(&mut self, id: NodeId, fetch: Fetch, clause_end: u16) -> Result<()> {
        self.tick()?;
        let (operands, mut words) = (self.graph.nodes[id].src, self.graph.words[fetch.words]);
        if !fetch.op.is_buffer_fetch() && fetch.op != FetchOp::Memory {
            words[2] |= tex2::SRC_SWIZZLE.put(swizzle::pack(self.read_register(&operands)));
        } else if operands[0].as_node().is_some() {
            words[0] |= vtx0::SRC_CHAN.put(self.read_register(&operands[..1])[0].into());
        }
        self.consume_any(operands);
        let results = self.graph.results(id);
        words[1] |= fetch1::DST_SWIZZLE.put(swizzle::pack(self.write_results(results, fetch.op == FetchOp::Memory)));
        self.ranges.addresses.push(self.states[self.graph.any_operand(id)].result.vreg())?;
        if results.len() != 0 && self.now < clause_end {
            let next = self.ranges.addresses.len() as u16;
            let tuple = &mut self.ranges.tuples[self.graph.nodes[results.start].tuple];
            tuple.rest_of_clause = tuple.rest_of_clause.hull(Span { start: self.now, end: clause_end });
            tuple.later_fetches = tuple.later_fetches.hull(Span { start: next, end: next + (clause_end - self.now) });
        }
        self.code.add_fetch(words, id)
    }

    pub(super) fn finish_transfer(&mut self, id: NodeId) {
        let state = &mut self.states[id];
        state.issued = self.now;
        self.region.note_issued(state.priority, 0);
        let users = state.users;
        self.region.release_users(&mut self.states, users);
    }

    fn write(&mut self, id: NodeId, words: WordsId, waits_for_writes: bool) -> Result<()> {
        self.ensure_alu_clause()?;
        self.end_clause()?;
        self.tick()?;
        if waits_for_writes {
            self.wait_for_writes()?;
        }
        let (data, address) = (self.graph.nodes[id].src, self.graph.nodes[id.plus(1)].src);
        self.read_register(&data);
        self.read_register(&address[..3]);
        self.consume_any(address);
        self.write_results(self.graph.results(id.plus(1)), false);
        self.consume_any(data);
        let [word0, word1, _] = self.graph.words[words];
        self.code.add_transfer([word0, word1], id)?;
        // Nothing waits for a write to a ring or a stream.
        self.is_writing = self.graph.has_writes;
        self.finish_transfer(id);
        Ok(())
    }

    pub(super) fn wait_for_writes(&mut self) -> Result<()> {
        if core::mem::take(&mut self.is_writing) && CfOp::WaitAck.exists(self.generation) {
            self.end_clause()?;
            self.code.add_plain(CfOp::WaitAck)?;
        }
        Ok(())
    }

    #[inline]
    fn ensure_alu_clause(&mut self) -> Result<()> {
        if self.graph.entry.needs_alu_clause && !self.code.has_alu() { self.write_nop_group() } else { Ok(()) }
    }

    pub(super) fn export(&mut self, id: NodeId, Export { kind, base, is_done }: Export) -> Result<()> {
        self.ensure_alu_clause()?;
        self.end_clause()?;
        self.tick()?;
        let selects = self.read_register(&self.graph.nodes[id].src);
        let word0 = export0::ARRAY_BASE.put(base.into()) | export0::TYPE.put(kind.into()) | export0::ELEM_SIZE.mask();
        let op = if is_done { CfOp::ExportDone } else { CfOp::Export };
        self.code.add_transfer([word0, op.word(self.generation) | export1::SWIZZLE.put(swizzle::pack(selects))], id)
    }
}
