//! Keeps the accesses to storage and to shared memory in order.
//!
//! They share one token, which is the last write: a read has it as an operand, and the next write waits for all those.

use super::Context;
use super::builder::Builder;
use crate::error::{Error, Result};
use crate::ir::{AtomicOp, Barrier, Value};
use crate::r600::mir::{EMPTY, Flags, Kind, Node, NodeId, Vec4};

#[derive(Default)]
pub struct Order {
    /// `NONE` until it is wanted.
    token: NodeId,
}

impl Order {
    pub(super) fn token(&mut self, mir: &mut Builder) -> NodeId {
        if !self.token.is_some() {
            self.token = mir.add_token();
        }
        self.token
    }

    /// Adds a write after all the accesses so far.
    pub(super) fn add_write(&mut self, mir: &mut Builder, write: Node) -> NodeId {
        let overwrites = self.token(mir);
        self.token = mir.add(Node { overwrites, ..write.kept() });
        self.token
    }
}

/// Selects a read of a buffer, an image or shared memory. A volatile one comes after all that is before it, and stays
/// even if nothing uses it.
pub(super) fn read(
    cx: &mut Context,
    read: Value,
    select: &mut dyn FnMut(&mut Context) -> Result<Vec4>,
) -> Result<Vec4> {
    if !cx.ir.has_effect(read) {
        return select(cx);
    }
    let fence = cx.mir.add(Node::bare(Kind::Barrier { waits_for_workgroup: false, waits_for_writes: false }));
    let components = select(cx)?;
    for id in fence.until(cx.mir.next_node()).iter() {
        let node = cx.mir.node_mut(id);
        if matches!(node.kind, Kind::Fetch(_) | Kind::Write { .. } | Kind::Lds(_)) {
            node.flags |= Flags::KEEP;
        }
    }
    Ok(components)
}

/// The operation, its operands, and whether anything wants the old value.
pub(super) fn atomic_parts(cx: &mut Context, atomic: Value) -> Result<(AtomicOp, Vec4, bool)> {
    let op = cx.ir[atomic].atomic_op();
    if cx.ir[atomic].ty().is_float() && !matches!(op, AtomicOp::Load | AtomicOp::Exchange) {
        return Err(Error::unsupported("atomic arithmetic on floats on the R600 family"));
    }
    let operands = if op == AtomicOp::Load { EMPTY } else { cx.components_of(cx.ir[atomic].data()) };
    Ok((op, operands, !cx.is_used_once(atomic)))
}

/// The local data share works in order, and the lanes of one wave need not wait for each other.
pub(super) fn barrier(cx: &mut Context, barrier: Value, has_several_waves: bool) {
    let flags = Barrier::from_bits_retain(cx.ir[barrier].immediate());
    let orders_storage = flags.intersects(Barrier::BUFFER | Barrier::IMAGE);
    // Even with no instruction, the node keeps reads from passing one another.
    if has_several_waves || orders_storage {
        cx.mir.add(Node::bare(Kind::Barrier {
            waits_for_workgroup: has_several_waves && flags.contains(Barrier::CONTROL),
            waits_for_writes: cx.effects.writes_memory && orders_storage,
        }));
    }
}
