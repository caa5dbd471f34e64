//! What the scheduler knows of each node.

use super::Time;
use super::region::Priority;
use super::slot::Slot;
use crate::arena::{Scratch, TableById};
use crate::error::Result;
use crate::r600::mir::{Channel, Graph, Issue, NodeId, VirtualRegister};

/// The time of a node that is still to be issued.
pub(super) const PENDING: Time = 0;
/// The time of the inputs, and of whatever makes no code.
pub(super) const START: Time = 1;

#[derive(Clone, Copy, Default)]
pub(super) struct State {
    pub priority: Priority,
    /// How many of the operands that name it are still to be issued.
    pub uses_left: u16,
    /// How many of its operands, and its followers', are not yet there.
    pub waiting: u16,
    /// The first edge to a user, counted from 1.
    pub users: u16,
    /// A copy of the node's, so that reading an operand takes one look-up.
    pub vreg: VirtualRegister,
    /// When it was issued; the channel that it wrote; and the slot whose PV or PS then had its result.
    pub issued: Time,
    pub channel: Option<Channel>,
    pub slot: Slot,
}

pub(super) type States<'s> = TableById<'s, NodeId, State>;

pub(super) fn new_states<'s>(graph: &Graph, scratch: Scratch<'s>) -> Result<States<'s>> {
    let mut states = scratch.table(graph.nodes.len(), State::default())?;
    for (state, node) in states.iter_mut().zip(graph.nodes.iter()) {
        let issued = if node.kind.issue() == Issue::Never { START } else { PENDING };
        (state.uses_left, state.vreg, state.issued) = (node.uses, node.vreg, issued);
    }
    Ok(states.into())
}
