//! Gives each home a register: a linear scan in which the channels are settled already.
//!
//! A value that one ALU clause holds from start to end goes to a clause temporary if one is free, since those do
//! not count against the stage's share. A bundle takes its register when its first member is written, and books
//! the other members' channels ahead.

use super::graph::{Bundle, Graph};
use super::lives::{Lives, NO_CLAUSE, Span, Time};
use crate::arena::{List, Scratch};
use crate::bounded::Bounded;
use crate::error::Result;
use crate::r600::isa::{FIRST_CLAUSE_TEMPORARY, GPR_COUNT};

pub(super) const CLAUSE_TEMPORARIES: usize = (GPR_COUNT - FIRST_CLAUSE_TEMPORARY) as usize;

/// One channel of one register.
#[derive(Clone, Copy, Default)]
struct Channel {
    free_from: Time,
    booked: Span,
}

impl Channel {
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

type Register = [Channel; 4];

/// What the program uses.
pub(super) struct Usage {
    pub registers: u32,
    pub has_temporaries: bool,
}

struct Allocator<'s> {
    registers: List<'s, Register>,
    /// When each channel of each clause temporary is free from.
    temporaries: [[Time; CLAUSE_TEMPORARIES]; 4],
    limit: usize,
}

/// Fills in each life's register, or gives `None` if `limit` registers are too few.
pub(super) fn run(graph: &mut Graph, lives: &mut Lives, limit: usize, scratch: Scratch) -> Result<Option<Usage>> {
    let mut allocator = Allocator { registers: scratch.list(8)?, temporaries: Default::default(), limit };
    allocator.registers.resize(usize::from(graph.input_registers).max(1), Register::default())?;
    for cells in graph.arrays.iter() {
        let end = usize::from(cells.first) + usize::from(cells.count);
        allocator.registers.resize(allocator.registers.len().max(end), Register::default())?;
        for register in allocator.registers.iter_mut().take(end).skip(cells.first.into()) {
            let taken = register.iter_mut().enumerate().filter(|(channel, _)| cells.channels >> channel & 1 != 0);
            taken.for_each(|(_, channel)| channel.free_from = Time::MAX);
        }
    }
    for (index, bundle) in graph.bundles.iter().enumerate() {
        if let Some(register) = bundle.register {
            allocator.seat(bundle, &spans(bundle, index, lives), register, 0, lives);
        }
    }
    for birth in 0..lives.births.len() {
        let home = lives.births[birth];
        let (span, life) = (lives.span(home), lives.homes[home]);
        if span.is_empty() {
            continue;
        }
        let (channel, index) = (usize::from(life.channel & 3), usize::from(graph.nodes[home].bundle));
        if index == 0 {
            let temporary = if life.clause == NO_CLAUSE { None } else { allocator.temporary(channel, span) };
            let Some(register) = temporary.map_or_else(|| allocator.scalar(channel, span), |found| Ok(Some(found)))?
            else {
                return Ok(None);
            };
            lives.homes[home].register = register;
        } else if graph.bundles[index].register.is_none() {
            let spans = spans(&graph.bundles[index], index, lives);
            let fits = |register: &Register| {
                register.iter().zip(spans).all(|(channel, span)| span.is_empty() || channel.fits(span))
            };
            let Some(register) = allocator.first(fits)? else { return Ok(None) };
            allocator.seat(&graph.bundles[index], &spans, register, span.start, lives);
            graph.bundles[index].register = Some(register);
        }
    }
    let has_temporaries = allocator.temporaries != [[0; CLAUSE_TEMPORARIES]; 4];
    Ok((allocator.registers.len() <= limit)
        .then_some(Usage { registers: allocator.registers.len() as u32, has_temporaries }))
}

/// When a bundle needs each channel of its register.
fn spans(bundle: &Bundle, index: usize, lives: &Lives) -> [Span; 4] {
    let mut spans = [lives.exclusive[index]; 4];
    for member in bundle.members() {
        let span = &mut spans[usize::from(lives.homes[member].channel & 3)];
        *span = span.hull(lives.span(member));
    }
    spans
}

impl Allocator<'_> {
    #[inline]
    fn temporary(&mut self, channel: usize, span: Span) -> Option<u8> {
        let mut numbered = self.temporaries[Bounded(channel)].iter_mut().zip(FIRST_CLAUSE_TEMPORARY as u8..);
        let (free_from, register) = numbered.find(|(free_from, _)| **free_from <= span.start)?;
        *free_from = span.end;
        Some(register)
    }

    fn scalar(&mut self, channel: usize, span: Span) -> Result<Option<u8>> {
        let found = self.first(|register| register[Bounded(channel)].fits(span))?;
        Ok(found.inspect(|&register| self.registers[register][Bounded(channel)].take(span, span.start)))
    }

    /// The lowest register that `fits`, which may be a new one.
    #[inline]
    fn first(&mut self, fits: impl Fn(&Register) -> bool) -> Result<Option<u8>> {
        let found = self.registers.iter().position(fits).unwrap_or(self.registers.len());
        if found >= self.limit {
            return Ok(None);
        } else if found == self.registers.len() {
            self.registers.push(Register::default())?;
        }
        Ok(Some(found as u8))
    }

    fn seat(&mut self, bundle: &Bundle, spans: &[Span; 4], register: u8, now: Time, lives: &mut Lives) {
        for (channel, &span) in self.registers[register].iter_mut().zip(spans).filter(|(_, span)| !span.is_empty()) {
            channel.take(span, now);
        }
        bundle.members().for_each(|member| lives.homes[member].register = register);
    }
}
