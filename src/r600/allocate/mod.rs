//! Gives each virtual register a real one: a linear scan in which the channels are settled already.
//!
//! Needs: the scheduler's live ranges. Gives: a register in each, or nothing if the budget is too small; it neither
//! splits a range nor spills. Cost: for each range, a search of the registers in use.
//!
//! A value that one ALU clause holds from start to end goes to a clause temporary if one is free, since those do not
//! count against the register budget. A tuple takes its register when its first member is written, and books the other
//! members' channels ahead. Shorter ranges may still use those until then:
//!
//! ```text
//! time    1  2  3  4  5  6
//! R1.x    a--------------a     a and b are a tuple, which an export reads at 6
//! R1.y       c--c  b-----b     y is booked from 4, so c fits before it
//! ```
//!
//! A fetch's results share a register with anything but the address of a later fetch in their clause. If such an
//! address has no register yet, the tuple instead books all four channels until the clause ends.

pub mod coalesce;

use super::emit::Placement;
use super::isa::{FIRST_CLAUSE_TEMPORARY, GPR_COUNT};
use super::mir::{Channel, Graph, TupleId, VirtualRegister};
use super::schedule::{ClauseId, LONGEST_CLAUSE, LiveRange, LiveRanges, Span, Time};
use crate::arena::{List, Scratch, TableById};
use crate::error::Result;

pub const CLAUSE_TEMPORARIES: usize = (GPR_COUNT - FIRST_CLAUSE_TEMPORARY) as usize;

/// When one channel of one register is in use: until `free_from`, and again during `booked`.
#[derive(Clone, Copy, Default)]
struct Occupancy {
    free_from: Time,
    booked: Span,
}

impl Occupancy {
    #[cfg_attr(not(small), inline(always))]
    fn fits(&self, span: Span) -> bool {
        self.free_from <= span.start && (span.end <= self.booked.start || self.booked.end <= span.start)
    }

    #[cfg_attr(not(small), inline(always))]
    fn take(&mut self, span: Span, now: Time) {
        if self.booked.end <= now {
            self.booked = Span::default();
        }
        if span.end <= self.booked.start || (self.booked.is_empty() && span.start <= now) {
            self.free_from = span.end;
        } else if self.booked.start <= now && !self.booked.is_empty() {
            (self.free_from, self.booked) = (self.booked.end, span);
        } else {
            self.booked = self.booked.hull(span);
        }
    }
}

type Register = [Occupancy; 4];

/// What the program uses.
pub struct Usage {
    pub registers: u32,
    pub has_temporaries: bool,
}

/// The registers that [`run`] has chosen, by node.
pub struct Allocation<'a> {
    pub graph: &'a Graph<'a>,
    pub ranges: &'a LiveRanges<'a>,
}

impl Allocation<'_> {
    #[cfg(any(feature = "text", feature = "validate", debug_assertions))]
    pub fn range(&self, node: super::mir::NodeId) -> &LiveRange {
        &self.ranges.of[self.graph.nodes[node].vreg]
    }

    #[inline]
    pub fn placement<'s>(&self, scratch: Scratch<'s>) -> Result<Placement<'s>> {
        Placement::new(self.graph, scratch, |vreg| {
            let range = &self.ranges.of[vreg];
            (range.register, range.needs_register)
        })
    }
}

struct Allocator<'g, 's> {
    graph: &'g Graph<'g>,
    registers: List<'s, Register>,
    /// By channel, when each clause temporary is free from.
    temporaries: [[Time; CLAUSE_TEMPORARIES]; 4],
    is_placed: TableById<'s, TupleId, bool>,
    budget: usize,
}

/// Fills in each live range's register, or gives `None` if `budget` registers are too few.
pub fn run(graph: &Graph, ranges: &mut LiveRanges, budget: usize, scratch: Scratch) -> Result<Option<Usage>> {
    let (registers, is_placed) = (scratch.list(8)?, scratch.table(graph.tuples.len(), false)?.into());
    let mut allocator = Allocator { graph, registers, temporaries: Default::default(), is_placed, budget };
    allocator.reserve_fixed(ranges)?;
    for at in 0..ranges.by_start.len() {
        let vreg = ranges.by_start[at];
        let range = &mut ranges.of[vreg];
        if !range.needs_register {
            continue;
        }
        let fits = match graph.nodes[vreg.owner()].tuple {
            TupleId::NONE => allocator.place_scalar(range)?,
            tuple => allocator.is_placed[tuple] || allocator.place_tuple(tuple, range.span.start, ranges)?,
        };
        if !fits {
            return Ok(None);
        }
    }
    let has_temporaries = allocator.temporaries != [[0; CLAUSE_TEMPORARIES]; 4];
    let registers = allocator.registers.len();
    Ok((registers <= budget).then_some(Usage { registers: registers as u32, has_temporaries }))
}

/// One bit for each register that a fetch reads after one of its clause has written `tuple`.
/// `None` if they are not all chosen by `now`.
fn later_addresses(tuple: TupleId, now: Time, ranges: &LiveRanges) -> Option<u128> {
    let Span { start, end } = ranges.tuples[tuple].later_fetches;
    // Fetches of several clauses may write one tuple, with any number between them.
    let addresses = ranges.addresses.get(start.into()..end.into()).filter(|all| all.len() < LONGEST_CLAUSE)?;
    addresses.iter().filter(|address| address.owner().is_some()).try_fold(0, |registers, &address| {
        let range = &ranges.of[address];
        (range.span.start < now).then(|| registers | 1 << (range.register % 128))
    })
}

impl Allocator<'_, '_> {
    /// Sets aside the registers of the inputs and the arrays.
    fn reserve_fixed(&mut self, ranges: &mut LiveRanges) -> Result<()> {
        let graph = self.graph;
        self.registers.resize(usize::from(graph.entry.input_registers).max(1), Register::default())?;
        for array in graph.arrays.iter() {
            let end = usize::from(array.first) + usize::from(array.count);
            self.registers.resize(self.registers.len().max(end), Register::default())?;
            for register in self.registers.iter_mut().take(end).skip(array.first.into()) {
                array.channels.each().for_each(|channel| register[channel].free_from = Time::MAX);
            }
        }
        for (index, tuple) in graph.tuples.iter().enumerate() {
            if let Some(register) = tuple.register {
                let id = TupleId::new(index);
                self.occupy(id, &self.spans(id, ranges.tuples[id].rest_of_clause, ranges), register, 0, ranges);
            }
        }
        Ok(())
    }

    /// Says whether there was room.
    #[cfg_attr(not(small), inline(always))]
    fn place_scalar(&mut self, range: &mut LiveRange) -> Result<bool> {
        let (span, channel) = (range.span, range.channel.unwrap_or_default());
        if range.clause != ClauseId::NONE
            && let Some(temporary) = self.take_temporary(channel, span)
        {
            range.register = temporary;
            return Ok(true);
        }
        let Some(register) = self.first(|_, register| register[channel].fits(span))? else { return Ok(false) };
        self.registers[register][channel].take(span, span.start);
        range.register = register;
        Ok(true)
    }

    /// Says whether there was room.
    fn place_tuple(&mut self, tuple: TupleId, now: Time, ranges: &mut LiveRanges) -> Result<bool> {
        let (barred, exclusive) = match later_addresses(tuple, now, ranges) {
            Some(registers) => (registers, Span::default()),
            None => (0, ranges.tuples[tuple].rest_of_clause),
        };
        let spans = self.spans(tuple, exclusive, ranges);
        let fits = |number: usize, register: &Register| {
            register.iter().zip(spans).all(|(it, span)| span.is_empty() || it.fits(span))
                && barred >> (number % 128) & 1 == 0
        };
        let Some(register) = self.first(fits)? else { return Ok(false) };
        self.occupy(tuple, &spans, register, now, ranges);
        Ok(true)
    }

    /// When a tuple needs each channel of its register, if it has all four during `exclusive`.
    fn spans(&self, tuple: TupleId, exclusive: Span, ranges: &LiveRanges) -> [Span; 4] {
        let mut spans = [exclusive; 4];
        let members = self.graph.tuples[tuple].members().map(|member| &ranges.of[VirtualRegister::of(member)]);
        for range in members.filter(|range| range.needs_register) {
            let span = &mut spans[range.channel.unwrap_or_default()];
            *span = span.hull(range.span);
        }
        spans
    }

    #[inline]
    fn take_temporary(&mut self, channel: Channel, span: Span) -> Option<u8> {
        let temporaries = &mut self.temporaries[channel];
        let free =
            temporaries.iter().rev().fold(0u32, |free, &free_from| free << 1 | u32::from(free_from <= span.start));
        *temporaries.get_mut(free.trailing_zeros() as usize)? = span.end;
        Some((FIRST_CLAUSE_TEMPORARY + free.trailing_zeros()) as u8)
    }

    /// The lowest register that `fits`, which may be a new one.
    #[inline]
    fn first(&mut self, fits: impl Fn(usize, &Register) -> bool) -> Result<Option<u8>> {
        let found = self.registers.iter().enumerate().position(|(number, it)| fits(number, it));
        let found = found.unwrap_or(self.registers.len());
        if found >= self.budget {
            return Ok(None);
        } else if found == self.registers.len() {
            self.registers.push(Register::default())?;
        }
        Ok(Some(found as u8))
    }

    fn occupy(&mut self, tuple: TupleId, spans: &[Span; 4], register: u8, now: Time, ranges: &mut LiveRanges) {
        for (channel, &span) in self.registers[register].iter_mut().zip(spans).filter(|(_, span)| !span.is_empty()) {
            channel.take(span, now);
        }
        for member in self.graph.tuples[tuple].members() {
            ranges.of[VirtualRegister::of(member)].register = register;
        }
        self.is_placed[tuple] = true;
    }
}
