//! Evergreen's operations on bit fields, of which the formulas for wide and narrow numbers are full.
//!
//! ```text
//! (x >> 20) & 0x7FF            BFE_UINT x, 20, 11
//! (x << 16) >> 16, signed      BFE_INT x, 0, 16
//! (low >> n) | (high << 32 - n)    BIT_ALIGN_INT high, low, n
//! ```

use super::Builder;
use crate::r600::isa::AluOp::{self, *};
use crate::r600::mir::Src;

/// One operation for `op` on `a` and `b` and the shifts that make them, if there is one.
#[inline(never)]
pub(super) fn join(mir: &mut Builder, op: AluOp, a: Src, b: Src) -> Option<Src> {
    if !BitAlignInt.exists(mir.generation()) {
        return None;
    }
    let (op, source, first, width) = match op {
        OrInt => return funnel(mir, a, b).or_else(|| funnel(mir, b, a)),
        AndInt => {
            let ((source, first), mask) = (mir.as_with(LshrInt, a)?, mir.constant(b)?);
            (BfeUint, source, first, Some(mask.count_ones()).filter(|&ones| ones == mask.trailing_ones())?)
        }
        AshrInt => {
            let ((source, up), down) = (mir.as_with(LshlInt, a)?, mir.constant(b)?);
            (BfeInt, source, down.checked_sub(up)?, u32::BITS.checked_sub(down)?)
        }
        _ => return None,
    };
    let is_inside = (1..u32::BITS).contains(&width) && first.saturating_add(width) <= u32::BITS;
    is_inside.then(|| {
        let operands = [source, mir.int(first), mir.int(width)];
        mir.op3(op, operands)
    })
}

/// The operands of `src`, if it is an `op` of this block.
fn operands_of(mir: &Builder, op: AluOp, src: Src) -> Option<[Src; 2]> {
    mir.nearby(src).filter(|(alu, _)| alu.op == op).map(|(_, node)| [node.src[0], node.src[1]])
}

fn funnel(mir: &mut Builder, lower: Src, upper: Src) -> Option<Src> {
    let ([low, count], [raised, rest]) = (operands_of(mir, LshrInt, lower)?, operands_of(mir, LshlInt, upper)?);
    let high = match mir.constant(count).zip(mir.constant(rest)) {
        Some((count, rest)) => ((1..u32::BITS).contains(&count) && rest == u32::BITS - count).then_some(raised)?,
        // A count that may be zero takes two shifts: by one, and by the rest.
        None => {
            let (high, step) = mir.as_with(LshlInt, raised)?;
            (step == 1 && mir.as_with(XorInt, rest)? == (count, u32::BITS - 1)).then_some(high)?
        }
    };
    Some(mir.op3(BitAlignInt, [high, low, count]))
}
