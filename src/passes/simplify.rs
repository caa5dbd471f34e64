//! Folds and numbers instructions again, and removes trivial phis and constant branches, in one walk.
//!
//! Every instruction is numbered, but the fold rules are tried only where a [`Refold`] says that they can apply.
//! A value that folds is replaced, so its users are tried in turn.
//!
//! Needs: nothing; operands may name replaced values. Gives: folded and numbered IR, with dead values.
//! Cost: one walk, and a hash table. Out of room: the walk goes on to the end without folding, as it may have breaks to
//! renumber.

use super::edit::{keep_edge, move_arm, renumber_breaks};
use super::{Changed, Context, Step};
use crate::Passes;
use crate::analysis::{If, Loop};
use crate::arena::{List, Scratch};
use crate::error::Result;
use crate::ir::{Builder, Op, Record, Rewrites, Traits, Type, Value, Visible};

/// Which instructions the rules are tried on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Refold {
    /// Those with these opcodes, their users, and the users of replaced values.
    New(&'static [Op]),
    /// Those that stand in a loop.
    Loops,
    All,
}

pub(super) const STEP: Step = Step::new(Passes::FOLD.union(Passes::NUMBER_VALUES).union(Passes::CLEAN_FLOW), run);

fn run(cx: &mut Context, scratch: Scratch) -> Result<Changed> {
    let (has_lowered_calls, expected) = (cx.ir.has_lowered_calls(), cx.ir.record_count() / 2);
    let mut walk = Walk {
        builder: Builder::new(cx.ir, scratch, cx.options.rewrites(), expected)?,
        regions: scratch.list(8)?,
        label: Value::ENTRY,
        new_ops: [false; Op::NUMBERS],
        refolds_loops: cx.refold == Refold::Loops,
        refolds_all: u32::from(cx.refold == Refold::All),
        removes_branches: cx.options.passes.contains(Passes::CLEAN_FLOW),
        branches_removed: 0,
        has_stale_uses: has_lowered_calls,
    };
    let made = if let Refold::New(made) = cx.refold { made } else { &[] };
    made.iter().chain(&[Op::Forward]).for_each(|&op| walk.new_ops[op as usize] = true);
    let mut value = walk.builder.ir.next(walk.builder.ir.before_work());
    while value.is_some() {
        value = if has_lowered_calls { walk.visit_locally(value) } else { walk.visit(value) };
    }
    let Walk { builder, branches_removed, has_stale_uses, .. } = walk;
    cx.report.add(Passes::FOLD, builder.folded);
    cx.report.add(Passes::NUMBER_VALUES, builder.numbered);
    cx.report.add(Passes::CLEAN_FLOW, branches_removed);
    if !has_stale_uses {
        builder.ir.note_resolved();
    }
    builder.status().map(|()| Changed::Yes.only_if(builder.folded + builder.numbered + branches_removed != 0))
}

struct Walk<'b, 'a, 's> {
    builder: Builder<'b, 'a, 's>,
    /// What was visible where each open region began.
    regions: List<'s, Visible>,
    /// The block whose phis are being visited.
    label: Value,
    /// By opcode, whether an instruction calls for the rules to be tried on it and on its users.
    new_ops: [bool; Op::NUMBERS],
    refolds_loops: bool,
    /// How many reasons there are, such as open loops, to try the rules on every instruction.
    refolds_all: u32,
    removes_branches: bool,
    branches_removed: u32,
    /// Whether a value was replaced after its users had been visited.
    has_stale_uses: bool,
}

impl Walk<'_, '_, '_> {
    /// Gives the record to visit next.
    #[inline]
    fn visit(&mut self, value: Value) -> Value {
        let (op, next) = (self.builder.ir[value].op(), self.builder.ir.next(value));
        if op.is(Traits::SCALAR) || op == Op::Extract {
            self.visit_scalar(value);
            return next;
        } else if op.is(Traits::LABEL) {
            self.enter_block(value);
        }
        match op {
            Op::Branch => return self.visit_branch(value),
            Op::Block | Op::Else | Op::Loop => {
                let pushed = self.regions.push(self.builder.visible());
                self.builder.or_fail(pushed);
            }
            Op::Jump => self.visit_jump(value),
            Op::Exit if self.branches_removed != 0 => {
                renumber_breaks(self.builder.ir, Loop::at_exit(self.builder.ir, value));
            }
            Op::Phi => self.visit_phi(value),
            Op::Discard | Op::Demote => self.visit_discard(value),
            // A failure stays in the builder.
            _ => drop(self.builder.revisit(value)),
        }
        next
    }

    /// As `visit`, where a call or a label ends the life of every value: phis and branches stay as they are.
    #[cold]
    fn visit_locally(&mut self, value: Value) -> Value {
        let (record, next) = (self.builder.ir[value], self.builder.ir.next(value));
        if record.op().is(Traits::LABEL) || record.is_call() {
            self.builder.forget_since(Visible::default());
        }
        self.builder.revisit(value).ok();
        next
    }

    #[cfg_attr(not(small), inline(always))]
    fn visit_scalar(&mut self, value: Value) {
        let (ir, record) = (&*self.builder.ir, &self.builder.ir[value]);
        let [a, b, c] = record.triple();
        let is_select = record.op() == Op::Select;
        if self.refolds_all != 0
            || self.is_new(record)
            || self.is_new(&ir[a])
            || self.is_new(&ir[b])
            || (is_select && self.is_new(&ir[c]))
        {
            self.builder.revisit(value).ok();
        } else {
            self.builder.renumber(value);
        }
    }

    #[cfg_attr(not(small), inline(always))]
    fn is_new(&self, record: &Record) -> bool {
        self.new_ops[record.op() as usize]
    }

    fn enter_block(&mut self, label: Value) {
        self.label = label;
        match self.builder.ir[label].op() {
            Op::Loop if self.refolds_loops => self.refolds_all += 1,
            Op::Exit if self.refolds_loops => self.refolds_all -= 1,
            _ => {}
        }
    }

    fn folds(&self) -> bool {
        self.builder.rewrites.contains(Rewrites::FOLD)
    }

    fn visit_branch(&mut self, branch: Value) -> Value {
        let ir = &mut *self.builder.ir;
        ir.resolve_operands(branch);
        let conditional = If::at_branch(ir, branch);
        let taken = ir.constant(conditional.condition).map(|bits| conditional.arm(bits != 0));
        let Some(taken) = taken.filter(|arm| self.removes_branches && !arm.breaks(ir)) else { return ir.next(branch) };
        let before = ir.prev(branch);
        keep_edge(ir, conditional.merge, taken.edge(ir));
        move_arm(ir, taken, branch);
        ir.unlink_range(branch, conditional.merge);
        self.branches_removed += 1;
        ir.next(before)
    }

    fn visit_jump(&mut self, jump: Value) {
        let (target, edge) = (self.builder.ir[jump].target(), self.builder.ir[jump].edge());
        let is_loop = self.builder.ir[target].op() == Op::Loop;
        if is_loop && edge == 0 {
            return;
        }
        let mark = self.regions.pop_top();
        self.builder.forget_since(mark);
        if is_loop {
            // Only now is it known which values the body leaves as they were.
            self.label = target;
            let mut phi = self.builder.ir.next(target);
            while self.builder.ir[phi].op() == Op::Phi {
                self.visit_phi(phi);
                self.has_stale_uses |= self.builder.ir[phi].op() == Op::Forward;
                phi = self.builder.ir.next(phi);
            }
        }
    }

    fn visit_phi(&mut self, phi: Value) {
        self.builder.ir.resolve_operands(phi);
        if self.folds()
            && let Some(value) = self.value_of_phi(phi).filter(|value| value.is_some())
        {
            self.builder.ir.replace(phi, value);
            self.builder.folded += 1;
        }
    }

    fn value_of_phi(&mut self, phi: Value) -> Option<Value> {
        let ir = &*self.builder.ir;
        let (inputs, previous) = (ir.operands(phi), ir.prev(phi));
        if ir[previous].op() == Op::Phi && ir.operands(previous) == inputs && !inputs.is_empty() {
            return Some(previous);
        }
        let mut defined = inputs.iter().filter(|&&input| input != phi && ir[input].op() != Op::Undef);
        let Some(&first) = defined.next() else { return Some(self.builder.undef(ir[phi].ty())) };
        if defined.any(|&input| input != first) {
            return self.condition_of_phi(phi);
        }
        let is_steady = inputs.get(1) == Some(&phi);
        let is_visible = is_steady || ir[first].op().is(Traits::GLOBAL) || self.is_seen_from_both_edges(phi);
        is_visible.then_some(first)
    }

    /// What both edges of a merge block or a header see was made before the construct. An exit's edges prove nothing.
    fn is_seen_from_both_edges(&self, phi: Value) -> bool {
        matches!(*self.builder.ir.operands(phi), [a, b] if a == b) && self.builder.ir[self.label].op() != Op::Exit
    }

    /// A phi that only records which arm ran is the condition.
    fn condition_of_phi(&mut self, phi: Value) -> Option<Value> {
        let ir = &*self.builder.ir;
        if ir[phi].ty() != Type::BOOL || ir[self.label].op() != Op::Merge {
            return None;
        }
        let if_true = ir.constant(ir.operand(phi, 0))?;
        ir.constant(ir.operand(phi, 1)).filter(|&if_false| if_false != if_true)?;
        let conditional = If::at_merge(ir, self.label);
        self.builder.cursor = conditional.branch;
        Some(if if_true != 0 { conditional.condition } else { self.builder.unary(Op::Not, conditional.condition) })
    }

    fn visit_discard(&mut self, discard: Value) {
        self.builder.ir.resolve_operands(discard);
        if self.folds() && self.builder.ir.constant(self.builder.ir[discard].condition()) == Some(0) {
            self.builder.ir.remove(discard);
            self.builder.folded += 1;
        }
    }
}
