//! When each virtual register holds a value, and in which channel: what the scheduler finds and the allocator needs.
//!
//! Time counts ALU groups, fetches and control-flow instructions. At one time, reads come before writes. A live range
//! has no holes: it runs from the first write to the last read, or to the end of a loop whose next trip reads it again.

use crate::arena::{List, Scratch, TableById};
use crate::error::Result;
use crate::r600::mir::{Channel, Channels, Graph, TupleId, VirtualRegister};

pub type Time = u16;

/// The number of an ALU clause.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ClauseId(u16);

impl ClauseId {
    /// Outside any ALU clause, or in several.
    pub const NONE: Self = Self(0);

    pub(super) fn next(self) -> Self {
        Self(self.0.wrapping_add(1).max(1))
    }
}

#[derive(Clone, Copy)]
pub struct LiveRange {
    /// `None` until it is written.
    pub channel: Option<Channel>,
    pub span: Span,
    /// The outermost loop that reads the register without having first written it, counted from 1.
    through_loop: u16,
    pub(super) holder: Holder,
    /// The one clause that writes and reads it, if there is only one.
    pub clause: ClauseId,
    /// Whether anything reads it other than through PV or PS, or it is written regardless.
    pub needs_register: bool,
    /// The allocator's choice.
    pub register: u8,
}

/// What counts a value as live, although no use of it is left to issue.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Holder {
    None,
    If,
    Loop,
}

/// A stretch of time.
#[derive(Clone, Copy, Default)]
pub struct Span {
    pub start: Time,
    pub end: Time,
}

impl Span {
    pub fn is_empty(self) -> bool {
        self.end == 0
    }

    pub fn hull(self, other: Span) -> Span {
        match (self.is_empty(), other.is_empty()) {
            (true, _) => other,
            (_, true) => self,
            _ => Span { start: self.start.min(other.start), end: self.end.max(other.end) },
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct TupleState {
    /// The channels that members have so far.
    pub taken: Channels,
    /// From the fetch of a member to the end of its clause, in time and as places in [`LiveRanges::addresses`].
    /// A fetch must not write a register that a later fetch of its clause reads, whatever the channels.
    pub rest_of_clause: Span,
    pub later_fetches: Span,
}

#[derive(Clone, Copy, Default)]
struct Loop {
    span: Span,
    /// By channel, the values that are live only because the next trip reads them.
    held: [u16; 4],
}

pub struct LiveRanges<'s> {
    pub of: TableById<'s, VirtualRegister, LiveRange>,
    /// The virtual registers, in the order in which they are first written.
    pub by_start: List<'s, VirtualRegister>,
    pub tuples: TableById<'s, TupleId, TupleState>,
    /// For each fetch in turn, one of the values that it reads, if any.
    pub addresses: List<'s, VirtualRegister>,
    loops: List<'s, Loop>,
    /// Indices into `loops`, from 1.
    open_loops: List<'s, u16>,
    /// When the innermost open loop began.
    loop_start: Time,
}

impl<'s> LiveRanges<'s> {
    pub(super) fn new(graph: &Graph, scratch: Scratch<'s>) -> Result<Self> {
        let (span, clause) = (Span::default(), ClauseId::NONE);
        let unwritten = LiveRange {
            channel: None,
            span,
            through_loop: 0,
            holder: Holder::None,
            clause,
            needs_register: false,
            register: 0,
        };
        let mut tuples = scratch.table(graph.tuples.len(), TupleState::default())?;
        for (state, tuple) in tuples.iter_mut().zip(graph.tuples.iter()) {
            state.taken = tuple.fixed;
        }
        Ok(Self {
            of: scratch.table(graph.nodes.len(), unwritten)?.into(),
            by_start: scratch.list(graph.nodes.len())?,
            tuples: tuples.into(),
            addresses: scratch.list(graph.words.len())?,
            loops: scratch.list(0)?,
            open_loops: scratch.list(0)?,
            loop_start: 0,
        })
    }

    /// `is_kept` says that the register is written even if nothing turns out to read it.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn write(
        &mut self,
        vreg: VirtualRegister,
        channel: Channel,
        now: Time,
        clause: ClauseId,
        is_kept: bool,
    ) {
        let range = &mut self.of[vreg];
        range.needs_register |= is_kept;
        range.span.end = now + 1;
        if range.channel.replace(channel).is_some() {
            range.clause = ClauseId::NONE;
            return;
        }
        (range.span.start, range.clause) = (now, clause);
        self.by_start.push_reserved(vreg);
    }

    /// Says whether it was written before the present loop, and so must be kept through that.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn read(&mut self, vreg: VirtualRegister, now: Time, clause: ClauseId) -> bool {
        let range = &mut self.of[vreg];
        range.needs_register = true;
        range.span.end = range.span.end.max(now);
        range.clause = core::hint::select_unpredictable(range.clause == clause, clause, ClauseId::NONE);
        range.span.start < self.loop_start
    }

    /// The next trip needs the value too.
    pub(super) fn keep_through_loop(&mut self, vreg: VirtualRegister) {
        let start = self.of[vreg].span.start;
        let outermost = self.open_loops.partition_point(|&open| self.loops[open - 1].span.start <= start);
        if let Some(&open) = self.open_loops.get(outermost) {
            self.of[vreg].through_loop = open;
        }
    }

    /// Counts a value against the loop that keeps it. Gives its channel, the first time.
    pub(super) fn hold(&mut self, vreg: VirtualRegister) -> Option<Channel> {
        let range = &mut self.of[vreg];
        let channel = range.channel.filter(|_| range.holder == Holder::None)?;
        range.holder = Holder::Loop;
        self.loops[range.through_loop.wrapping_sub(1)].held[channel] += 1;
        Some(channel)
    }

    pub(super) fn begin_loop(&mut self, now: Time) -> Result<()> {
        self.loops.push(Loop { span: Span { start: now, end: 0 }, held: [0; 4] })?;
        self.loop_start = now;
        self.open_loops.push(self.loops.len() as u16)
    }

    /// Gives how many values it has held in each channel.
    pub(super) fn end_loop(&mut self, now: Time) -> [u16; 4] {
        let closed = self.open_loops.pop_top().wrapping_sub(1);
        self.loops[closed].span.end = now;
        self.loop_start = self.open_loops.last().map_or(0, |&open| self.loops[open - 1].span.start);
        self.loops[closed].held
    }

    /// Makes each range last to the end of the loop that keeps it, once all loops have ended.
    pub(super) fn finish(&mut self) {
        if self.loops.is_empty() {
            return;
        }
        for range in self.of.iter_mut() {
            if let Some(keeper) = self.loops.get(usize::from(range.through_loop).wrapping_sub(1)) {
                range.span.end = range.span.end.max(keeper.span.end);
            }
        }
    }
}
