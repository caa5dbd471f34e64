//! Doubles without a literal. Two is the commonest factor that has no inline constant, and a literal takes code space.
//!
//! It runs last, when no product can be fused any more. Neither form rounds differently.
//!
//! ```text
//! MUL x, 2          ->  ADD x, x
//! MULADD x, 2, 1    ->  ADD x, 0.5  with an output scale of 2
//! ```

use super::Builder;
use crate::r600::isa::{AluOp, omod};
use crate::r600::mir::{Alu, Class, Kind, Modifiers, Src};

const TWO: u32 = 2f32.to_bits();

pub(super) fn run(mir: &mut Builder) {
    if !mir.graph().literals.contains(&TWO) {
        return;
    }
    for id in mir.graph().ids() {
        let [x, factor, addend, _] = mir.node(id).src;
        if factor.class() != Class::Literal || mir.graph().literals[factor.literal_id()] != TWO {
            continue;
        }
        // A step of a dot product stays as it is.
        let Some(alu) = mir.node(id).as_alu().filter(|alu| !alu.next_term.is_some()) else { continue };
        let x = x.negated_if(factor.is_negated());
        let (other, scale) = match alu.op {
            AluOp::MulIeee => (x, 0),
            AluOp::MuladdIeee if addend.unmodified() == Src::ONE => {
                (Src::HALF.negated_if(addend.is_negated()), omod::TIMES_2)
            }
            _ => continue,
        };
        let modifiers = alu.modifiers | Modifiers::from_bits_retain(scale as u8);
        let node = mir.node_mut(id);
        (node.kind, node.src) = (Kind::Alu(Alu { op: AluOp::Add, modifiers, ..alu }), [x, other, Src::NONE, Src::NONE]);
        other.as_node().into_iter().for_each(|used| mir.count_use(used));
    }
}
