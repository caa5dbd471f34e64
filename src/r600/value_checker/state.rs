//! What one lane's registers hold.

use core::ops::{Index, IndexMut};

use crate::bounded::Bounded;
use crate::r600::isa::{FIRST_CLAUSE_TEMPORARY, GPR_COUNT};
use crate::r600::mir::NodeId;

const LOCATIONS: usize = 4 * GPR_COUNT as usize;

/// One channel of one register.
#[derive(Clone, Copy)]
pub(super) struct Location(u32);

impl Location {
    pub(super) fn new(register: u32, channel: u32) -> Self {
        Self(4 * register + channel)
    }

    pub(super) fn all() -> impl Iterator<Item = Location> {
        (0..LOCATIONS as u32).map(Location)
    }
}

/// A set of locations.
#[derive(Clone, Copy, Default)]
pub(super) struct Places([u64; LOCATIONS / 64]);

impl Places {
    pub(super) fn add(&mut self, Location(at): Location) {
        self.0[Bounded(at / 64)] |= 1 << (at % 64);
    }

    pub(super) fn has(&self, Location(at): Location) -> bool {
        self.0[Bounded(at / 64)] >> (at % 64) & 1 != 0
    }
}

#[derive(Clone, Copy)]
pub(super) struct State {
    /// The name of the value in each location, or `NONE`.
    names: [NodeId; LOCATIONS],
    /// If no lane gets here, as after a break, anything may be said of it.
    pub is_reached: bool,
}

impl Default for State {
    fn default() -> Self {
        State::UNREACHED
    }
}

impl State {
    pub(super) const UNREACHED: State = State { names: [NodeId::NONE; LOCATIONS], is_reached: false };
    pub(super) const START: State = State { is_reached: true, ..State::UNREACHED };

    /// Keeps what holds on `other`'s path too.
    pub(super) fn meet(&mut self, other: &State) {
        if !self.is_reached {
            *self = *other;
        } else if other.is_reached {
            for (name, &others) in self.names.iter_mut().zip(&other.names) {
                *name = if *name == others { others } else { NodeId::NONE };
            }
        }
    }

    pub(super) fn forget_temporaries(&mut self) {
        self.names[4 * FIRST_CLAUSE_TEMPORARY as usize..].fill(NodeId::NONE);
    }
}

impl Index<Location> for State {
    type Output = NodeId;

    fn index(&self, Location(at): Location) -> &NodeId {
        &self.names[Bounded(at)]
    }
}

impl IndexMut<Location> for State {
    fn index_mut(&mut self, Location(at): Location) -> &mut NodeId {
        &mut self.names[Bounded(at)]
    }
}
