//! The instructions of GDS clauses, which keep atomic counters and take tessellation factors.

use super::Builder;
use crate::r600::isa::{FetchOp, fetch0, gds0, mem_op};
use crate::r600::mir::{FetchMode, Kind, Node, NodeId, Src};

/// An instruction that is still to be added. `operands` are the address in bytes, and two more.
pub(super) fn instruction(mir: &mut Builder, op: u32, word1: u32, operands: [Src; 3], mode: FetchMode) -> Node {
    let [x, y, z] = operands.map(|operand| if operand == Src::NONE { Src::ZERO } else { operand });
    let src = mir.collect([x, y, z, Src::NONE]);
    let word0 = fetch0::INST.put(FetchOp::Memory.number(mir.generation())) | gds0::MEM_OP.put(op);
    Node::new(Kind::Gds { mode: mode | FetchMode::GDS, words: mir.add_words([word0, word1, 0]) }, src).kept()
}

/// Adds a TF_WRITE of `factor` to the byte `address`, after the one that is `previous`, if any.
#[allow(dead_code)]
pub fn write_factor(mir: &mut Builder, previous: NodeId, address: Src, factor: Src) -> NodeId {
    // No compiler that we have read selects a constant here.
    let [address, factor] = [address, factor].map(|it| if it.as_node().is_some() { it } else { mir.in_register(it) });
    let write = instruction(mir, mem_op::TF_WRITE, 0, [address, factor, Src::NONE], FetchMode::empty());
    mir.add(Node { overwrites: previous, ..write })
}
