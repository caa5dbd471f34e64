//! When each home holds a value, and in which channel: what the scheduler finds out and the allocator needs.
//!
//! Time counts ALU groups, fetches and control-flow instructions. At one time, reads come before writes.

use super::graph::{NO_CHANNEL, NodeId};
use crate::arena::{List, Scratch, Table};
use crate::error::Result;

pub(super) type Time = u16;
/// In place of an ALU clause's number, for a home that no single one holds.
pub(super) const NO_CLAUSE: u16 = 0;

#[derive(Clone, Copy)]
pub(super) struct Life {
    pub channel: u8,
    /// 0 until it is written.
    pub start: Time,
    pub end: Time,
    /// The outermost loop that reads the home without having begun it, counted from 1.
    pub through_loop: u16,
    pub clause: u16,
    /// Whether anything reads it other than through PV or PS, or it is written regardless.
    pub needs_register: bool,
    pub register: u8,
}

/// A stretch of time.
#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    pub start: Time,
    pub end: Time,
}

impl Span {
    pub(super) fn is_empty(self) -> bool {
        self.end == 0
    }

    pub(super) fn hull(self, other: Span) -> Span {
        match (self.is_empty(), other.is_empty()) {
            (true, _) => other,
            (_, true) => self,
            _ => Span { start: self.start.min(other.start), end: self.end.max(other.end) },
        }
    }
}

pub(super) struct Lives<'s> {
    pub homes: Table<'s, Life>,
    /// The homes, in the order in which they are first written.
    pub births: List<'s, NodeId>,
    /// For each bundle, when no other may share its register: a fetch must not write one that a later fetch of
    /// its clause reads, whatever the channels.
    pub exclusive: Table<'s, Span>,
    loops: List<'s, Span>,
    /// Indices into `loops`, from 1.
    open_loops: List<'s, u16>,
    /// When the innermost open loop began.
    loop_start: Time,
}

impl<'s> Lives<'s> {
    pub(super) fn new(scratch: Scratch<'s>, nodes: usize, bundles: usize) -> Result<Self> {
        let unborn = Life {
            channel: NO_CHANNEL,
            start: 0,
            end: 0,
            through_loop: 0,
            clause: NO_CLAUSE,
            needs_register: false,
            register: 0,
        };
        Ok(Self {
            homes: scratch.table(nodes, unborn)?,
            births: scratch.list(nodes)?,
            exclusive: scratch.table(bundles, Span::default())?,
            loops: scratch.list(0)?,
            open_loops: scratch.list(0)?,
            loop_start: 0,
        })
    }

    /// `is_kept` says that the register is written even if nothing turns out to read it.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn write(&mut self, home: NodeId, channel: u8, now: Time, clause: u16, is_kept: bool) -> Result<()> {
        let life = &mut self.homes[home];
        life.channel = channel;
        life.needs_register |= is_kept;
        life.end = now + 1;
        if life.start != 0 {
            life.clause = NO_CLAUSE;
            return Ok(());
        }
        (life.start, life.clause) = (now, clause);
        self.births.push(home)
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn read(&mut self, home: NodeId, now: Time, clause: u16) {
        let life = &mut self.homes[home];
        life.needs_register = true;
        life.end = life.end.max(now);
        if life.clause != clause || clause == NO_CLAUSE {
            life.clause = NO_CLAUSE;
            if life.start < self.loop_start {
                self.keep_through_loop(home);
            }
        }
    }

    /// The next trip needs the value too.
    #[inline(never)]
    pub(super) fn keep_through_loop(&mut self, home: NodeId) {
        let start = self.homes[home].start;
        let outermost = self.open_loops.partition_point(|&open| self.loops[open - 1].start <= start);
        if let Some(&open) = self.open_loops.get(outermost) {
            self.homes[home].through_loop = open;
        }
    }

    pub(super) fn begin_loop(&mut self, now: Time) -> Result<()> {
        self.loops.push(Span { start: now, end: 0 })?;
        self.loop_start = now;
        self.open_loops.push(self.loops.len() as u16)
    }

    pub(super) fn end_loop(&mut self, now: Time) {
        let closed = self.open_loops.pop_top();
        self.loops[closed.wrapping_sub(1)].end = now;
        self.loop_start = self.open_loops.last().map_or(0, |&open| self.loops[open - 1].start);
    }

    /// When `home` must keep its register; empty if it needs none.
    #[inline]
    pub(super) fn span(&self, home: NodeId) -> Span {
        let life = &self.homes[home];
        let loop_end = self.loops.get(usize::from(life.through_loop).wrapping_sub(1)).map_or(0, |span| span.end);
        if life.needs_register { Span { start: life.start, end: life.end.max(loop_end) } } else { Span::default() }
    }
}
