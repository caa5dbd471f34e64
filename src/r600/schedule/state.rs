//! What the scheduler knows of each node.

use super::Time;
use super::ports::Read;
use super::region::Priority;
use super::slot::Slot;
use crate::arena::{Scratch, Table, TableById};
use crate::error::Result;
use crate::r600::mir::{Graph, Issue, NodeId};

/// The time of a node that is still to be issued.
pub(super) const PENDING: Time = 0;
/// The time of the inputs, and of whatever makes no code.
pub(super) const START: Time = 1;

#[derive(Clone, Copy)]
pub(super) struct State {
    pub priority: Priority,
    /// Its virtual register, and once it is issued the channel that it wrote.
    pub result: Read,
    /// How many of the operands that name it are still to be issued.
    pub uses_left: u16,
    /// The first edge to a user, counted from 1.
    pub users: u16,
    /// When it was issued, and the slot whose PV or PS then had its result.
    pub issued: Time,
    pub slot: Slot,
    /// How many of its operands, and its followers', are not yet there.
    pub waiting: u8,
}

/// The spare item stands for every operand that is not a node, so that operands can be handled with no branch. It is
/// never pending and has no register, and its counts mean nothing.
pub(super) type States<'s> = TableById<'s, NodeId, State>;

pub(super) fn new_states<'s>(graph: &Graph, scratch: Scratch<'s>) -> Result<States<'s>> {
    let (priority, result) = (Priority::default(), Read::NOTHING);
    let spare = State { priority, result, uses_left: 0, users: 0, issued: START, slot: Slot::X, waiting: 0 };
    let states = Table::mapped(scratch, &graph.nodes, spare, |node| {
        let issued = if node.kind.issue() == Issue::Never { START } else { PENDING };
        State { uses_left: node.uses, result: Read::unwritten(node.vreg), issued, ..spare }
    });
    states.map(States::from)
}
