//! The instructions of GDS clauses, which keep atomic counters and take tessellation factors.

use super::Builder;
use crate::r600::isa::{FetchOp, fetch0, gds0, mem_op};
use crate::r600::mir::{FetchMode, Kind, Node, NodeId, Src};

/// An instruction that is still to be added. `operands` are the address in bytes, and two more.
pub(super) fn instruction(mir: &mut Builder, op: u32, word1: u32, operands: [Src; 3], mode: FetchMode) -> Node {
    // Mesa's code selects a constant only for what is absent.
    let [x, y, z] = operands.map(|operand| match operand {
        Src::NONE => Src::ZERO,
        Src::ZERO | Src::ONE => mir.in_register(operand),
        _ => operand,
    });
    let src = mir.collect([x, y, z, Src::NONE]);
    let word0 = fetch0::INST.put(FetchOp::Memory.number(mir.generation())) | gds0::MEM_OP.put(op);
    Node::new(Kind::Gds { mode: mode | FetchMode::GDS, words: mir.add_words([word0, word1, 0]) }, src).kept()
}

/// Adds a TF_WRITE of `factor` to the byte `address`, after the one that is `previous`, if any.
pub fn write_factor(mir: &mut Builder, previous: NodeId, address: Src, factor: Src) -> NodeId {
    let write = instruction(mir, mem_op::TF_WRITE, 0, [address, factor, Src::NONE], FetchMode::empty());
    mir.add(Node { overwrites: previous, ..write })
}
