//! Loop-invariant code motion: a pure instruction moves in front of the outermost loop that changes none of its operands.
//!
//! Needs: nothing. Gives: less work in loops, and more values live across them. Cost: one walk. It needs no room in the IR.

use super::{Changed, Context, Step};
use crate::Passes;
use crate::analysis::{Census, speculation_cost};
use crate::arena::{List, Scratch, Table};
use crate::error::Result;
use crate::ir::{Ir, Op, Traits, Value};
use crate::target_info::TargetInfo;

/// Each value that leaves a loop holds a register all through it, so only about this many leave a nest, and no more
/// than fill a quarter of the register budget.
const MAX_HELD: u32 = 96;
/// What may run once for nothing, in additions, if it stood under a condition.
const MAX_SPECULATED: u32 = 8;

#[derive(Clone, Copy, Default)]
struct Placement {
    /// How many loops are around it.
    depth: u16,
    /// It was hoisted, and no hoisted instruction uses it yet.
    is_held: bool,
}

struct Walk<'s> {
    placements: Table<'s, Placement>,
    /// The open loops, outermost first: the header, and the ifs that were open at it.
    loops: List<'s, (Value, u32)>,
    open_ifs: u32,
    held: u32,
    most_held: u32,
    hoisted: u32,
}

pub(crate) const STEP: Step = Step::new(Passes::HOIST_INVARIANTS, run).working_on(Census::LOOPS);

fn run(cx: &mut Context, scratch: Scratch) -> Result<Changed> {
    let (ir, target) = (&mut *cx.ir, cx.options.target_info());
    let placements = scratch.table(ir.record_count(), Placement::default())?;
    let most_held = MAX_HELD.min(cx.register_budget.into());
    let mut walk = Walk { placements, loops: scratch.list(4)?, open_ifs: 0, held: 0, most_held, hoisted: 0 };
    let (mut value, mut label) = (ir.next(ir.before_work()), Value::ENTRY);
    while value.is_some() {
        let next = ir.next(value);
        match ir[value].op() {
            Op::Loop => {
                walk.held = if walk.loops.is_empty() { 0 } else { walk.held };
                walk.loops.push((value, walk.open_ifs))?;
            }
            Op::Exit => drop(walk.loops.pop()),
            Op::Branch => walk.open_ifs += 1,
            Op::Merge => walk.open_ifs = walk.open_ifs.saturating_sub(1),
            Op::Phi if ir[label].op() == Op::Exit => walk.visit_exit_phi(ir, value),
            _ if walk.loops.is_empty() => {}
            _ => walk.visit(ir, value, target),
        }
        if ir[value].op().is(Traits::LABEL) {
            label = value;
        }
        value = next;
    }
    Ok(Changed::Yes.only_if(cx.count(Passes::HOIST_INVARIANTS, walk.hoisted)))
}

impl Walk<'_> {
    fn visit(&mut self, ir: &mut Ir, value: Value, target: &TargetInfo) {
        self.placements[value].depth = self.loops.len() as u16;
        if !ir[value].is_pure() || ir[value].op().is(Traits::CONVERGENT) {
            return;
        }
        ir.resolve_operands(value);
        let depth = ir.operands(value).iter().map(|&operand| self.placements[operand].depth).max().unwrap_or(0);
        let Some(&(header, open_ifs)) = self.loops.get(usize::from(depth)) else { return };
        let Some(cost) = speculation_cost(ir, value, target) else { return };
        let frees_one = ir.operands(value).iter().any(|&operand| self.placements[operand].is_held);
        if (cost > MAX_SPECULATED && self.open_ifs > open_ifs)
            || (self.held >= self.most_held && cost != 0 && !frees_one)
        {
            return;
        }
        for &operand in ir.operands(value) {
            self.held = self.held.saturating_sub(core::mem::take(&mut self.placements[operand].is_held).into());
        }
        self.held += u32::from(cost != 0);
        self.placements[value] = Placement { depth, is_held: cost != 0 };
        ir.move_range(value, value, ir.prev(header));
        self.hoisted += 1;
    }

    /// A value from outside the loop needs no phi to leave it.
    fn visit_exit_phi(&mut self, ir: &mut Ir, phi: Value) {
        let depth = self.loops.len() as u16;
        self.placements[phi].depth = depth;
        ir.resolve_operands(phi);
        if let [first, ref others @ ..] = *ir.operands(phi)
            && others.iter().all(|&input| input == first)
            && self.placements[first].depth <= depth
        {
            ir.replace(phi, first);
            self.hoisted += 1;
        }
    }
}
