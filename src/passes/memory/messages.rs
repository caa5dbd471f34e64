//! Which accesses a target has, and the fewest of them that cover a set of bytes.

use core::ops::Range;

use super::image::{DWORD, Image, MAX_SPAN};
use crate::Options;
use crate::analysis::{Address, CHUNK, Known};
use crate::arena::{Scratch, Table};
use crate::error::Result;
use crate::ir::Space;

/// The sizes of a message in bytes, from the largest down.
const SIZES: [i32; 7] = [32, 16, 12, 8, 4, 2, 1];
/// The most that moves at once from an address that is not aligned to a dword and differs by lane.
const MAX_UNALIGNED: i32 = 8;

/// What a plan costs. Each weight is above anything that the ones below it add up to.
mod cost {
    pub const NO_PLAN: u32 = u32::MAX;
    pub const STORE_CUT_IN_CHUNK: u32 = 1 << 23;
    pub const MESSAGE: u32 = 1 << 15;
    /// An unaligned message, or loads that part inside a chunk. Below it, each byte costs 1.
    pub const AWKWARD: u32 = 1 << 8;
}

/// The accesses that a profile has.
#[derive(Clone, Copy)]
pub(crate) struct Target {
    /// Whether accesses must stay vectors of 32-bit components that SPIR-V's block layouts allow.
    pub is_portable: bool,
    pub is_robust: bool,
    /// In bytes.
    pub widest: i32,
}

impl Target {
    pub(crate) fn new(options: &Options) -> Target {
        let is_portable = options.target_info().has_only_vector_accesses;
        let widest = if options.memory.eight_dword_messages && !is_portable { SIZES[0] } else { SIZES[1] };
        Target { is_portable, is_robust: options.memory.checked_bounds, widest }
    }

    /// Whether accesses to `space` are rearranged.
    pub(crate) fn covers(self, space: Space) -> bool {
        if self.is_portable {
            matches!(space, Space::Global | Space::Uniform | Space::PushConstant | Space::Shared)
        } else {
            is_memory(space)
        }
    }

    /// Whether an access at `address` is checked against the end of its buffer.
    pub(crate) fn checks_bounds(self, address: &Address) -> bool {
        self.is_robust && address.root.is_some() && matches!(address.space(), Space::Global | Space::Uniform)
    }

    /// Whether one message moves `size` bytes, in the object that `address` is in, at a place with this `phase`.
    pub(crate) fn allows(self, address: &Address, phase: Known, size: i32) -> bool {
        let alignment = phase.alignment().min(CHUNK) as i32;
        let is_placed_well = if self.is_portable {
            size >= DWORD && alignment >= if address.root.is_some() { size } else { DWORD }
        } else {
            alignment >= DWORD || size <= MAX_UNALIGNED || address.is_uniform()
        };
        is_placed_well && size <= self.widest && SIZES.contains(&size)
    }
}

/// Whether reaching `space` takes a message. Inputs and outputs travel in registers or through the URB.
pub(crate) fn is_memory(space: Space) -> bool {
    !matches!(space, Space::Input | Space::Output)
}

#[derive(Clone, Copy, Default)]
struct Step {
    /// Of covering everything from this byte on.
    cost: u32,
    /// Of the message that starts here; 0 if none does.
    size: u8,
}

/// The messages for the bytes that an image has.
pub(crate) struct Plan<'s> {
    steps: Table<'s, Step>,
    span: Range<i32>,
    unit: i32,
}

impl<'s> Plan<'s> {
    pub(crate) fn new(scratch: Scratch<'s>) -> Result<Self> {
        Ok(Self { steps: scratch.table(MAX_SPAN as usize + 1, Step::default())?, span: 0..0, unit: 1 })
    }

    fn step(&self, place: i32) -> Step {
        self.steps[(place - self.span.start) as usize]
    }

    /// Finds the cheapest cover, from the end backwards, and gives the number of its messages. None reaches outside the
    /// image's span, and only a load covers a hole. `unit` is 1, or 4 if the image has whole dwords only.
    pub(crate) fn make(
        &mut self,
        target: Target,
        address: &Address,
        image: &Image,
        is_store: bool,
        unit: i32,
    ) -> usize {
        (self.span, self.unit) = (image.span(), unit);
        self.steps[self.span.len()] = Step::default();
        let (mut place, mut room) = (self.span.end, 0);
        while place > self.span.start {
            place -= unit;
            let is_wanted = image.has(place);
            room = if is_wanted || !(is_store || target.is_portable) { room + unit } else { 0 };
            let mut best = Step { cost: if is_wanted { cost::NO_PLAN } else { self.step(place + unit).cost }, size: 0 };
            let phase = image.phase_at(place);
            for size in SIZES.into_iter().filter(|&size| (unit..=room).contains(&size)) {
                let end = place + size;
                let mut own = cost::MESSAGE + size as u32;
                if phase.alignment() < size.min(DWORD) as u32 {
                    own += cost::AWKWARD;
                }
                let cuts_chunk = image.phase_at(end).remainder(CHUNK).is_some_and(|within| within != 0);
                if address.space().is_region() && cuts_chunk && end < self.span.end && image.has(end) {
                    own += if is_store { cost::STORE_CUT_IN_CHUNK } else { cost::AWKWARD };
                }
                let cost = self.step(end).cost.saturating_add(own);
                if cost < best.cost && target.allows(address, phase, size) {
                    best = Step { cost, size: size as u8 };
                }
            }
            self.steps[(place - self.span.start) as usize] = best;
        }
        if self.step(self.span.start).cost == cost::NO_PLAN { usize::MAX } else { self.messages().count() }
    }

    /// The places of each message, from the low end.
    pub(crate) fn messages(&self) -> impl Iterator<Item = Range<i32>> {
        let mut place = self.span.start;
        core::iter::from_fn(move || {
            while place < self.span.end && self.step(place).size == 0 {
                place += self.unit;
            }
            let start = place;
            (start < self.span.end).then(|| {
                place += i32::from(self.step(start).size);
                start..place
            })
        })
    }
}
