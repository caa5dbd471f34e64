//! Places an operation on doubles. As in Mesa's code, it neither reads PV or PS nor is read through them.

use super::group::Effects;
use super::place::Outcome;
use super::{NEVER, Scheduler};
use crate::r600::isa::AluOp;
use crate::r600::mir::{Channel, Channels, NodeId};

impl Scheduler<'_, '_> {
    /// One of two slots may take zw in place of xy, unless its results must share a register with other values.
    #[inline(never)]
    pub(super) fn place_double(&mut self, id: NodeId, op: AluOp) -> Outcome {
        let members = self.graph.with_followers(id);
        let may_move = members.len() == 2 && members.iter().all(|member| !self.graph.nodes[member].tuple.is_some());
        let firsts: &[Channel] = match may_move.then(|| self.pressure.least(Channels::X | Channels::Z)) {
            Some(Channel::Z) => &[Channel::Z, Channel::X],
            Some(_) => &[Channel::X, Channel::Z],
            None => &[Channel::X],
        };
        let (forwarding, mut outcome) = (core::mem::replace(&mut self.forwarding, NEVER), Outcome::Skipped);
        for &first in firsts {
            if outcome == Outcome::Skipped {
                outcome = self.place_with_followers(id, op, first);
            }
        }
        self.forwarding = forwarding;
        if outcome == Outcome::Placed {
            self.group.assigned.effects |= Effects::DOUBLE;
        }
        outcome
    }
}
