//! Joins adjacent ifs on the same or the opposite condition, and moves the surviving arm of a break out of its if.
//!
//! ```text
//! if c { A }; p = phi; if !c { B(p) }     =>     if c { A } else { B(p's input from the second arm) }; p = phi
//! ```
//!
//! The first if's phis move down to the second one's merge block, so inside the joined arms each use of one takes that
//! arm's input in its place.
//!
//! Needs: nothing. Gives: fewer ifs, or flatter ones. Cost: one walk.
//! Out of room: the walk goes on to the end without joining, as it may have operands to rewrite.

use super::edit::{for_each_phi, keep_edge, move_arm, renumber_breaks};
use super::{Changed, Context, Step};
use crate::Passes;
use crate::analysis::{Census, If, Loop};
use crate::arena::{List, Scratch, Table};
use crate::bounded::MustFit;
use crate::error::Result;
use crate::ir::{Ir, Op, Type, Value, are_opposite};

/// Phis pile up along a chain of joins, and each join visits them all.
const MAX_PHIS: usize = 64;

/// A phi that has moved down to a later merge block, so that it is not visible in that if's arms.
#[derive(Clone, Copy, Default)]
struct MovedPhi {
    phi: Value,
    /// What stands for it in the second arm.
    in_else: Value,
}

/// An open if that took over the arms of the one before it.
#[derive(Clone, Copy, Default)]
struct Join {
    branch: Value,
    /// Where its own second arm starts: what was moved in has been visited.
    own_else: Value,
    first_phi: usize,
}

struct Walk<'s> {
    /// What stands for each moved phi in the current arm.
    aliases: Table<'s, Value>,
    moved_phis: List<'s, MovedPhi>,
    joins: List<'s, Join>,
    /// The if that ended last, if only phis and conditions have followed.
    adjacent: Value,
    rewrites: u32,
    status: Result<()>,
}

pub(crate) const STEP: Step = Step::new(Passes::CLEAN_FLOW, run).working_on(Census::SEVERAL_IFS.union(Census::LOOPS));

fn run(cx: &mut Context, scratch: Scratch) -> Result<Changed> {
    let ir = &mut *cx.ir;
    let mut walk = Walk {
        aliases: scratch.table(ir.record_count(), Value::NONE)?,
        moved_phis: scratch.list(0)?,
        joins: scratch.list(0)?,
        adjacent: Value::NONE,
        rewrites: 0,
        status: Ok(()),
    };
    let mut value = ir.next(ir.before_work());
    while value.is_some() {
        value = walk.visit(ir, value);
    }
    walk.status.map(|()| Changed::Anything.only_if(cx.count(Passes::CLEAN_FLOW, walk.rewrites)))
}

impl Walk<'_> {
    /// Gives the record to visit next.
    #[inline]
    fn visit(&mut self, ir: &mut Ir, value: Value) -> Value {
        let op = ir[value].op();
        if !self.moved_phis.is_empty() {
            self.substitute(ir, value);
        }
        let adjacent = core::mem::take(&mut self.adjacent);
        match op {
            _ if op == Op::Phi || ir[value].ty() == Type::BOOL => self.adjacent = adjacent,
            Op::Branch if adjacent.is_some() => return self.join(ir, adjacent, value).unwrap_or(ir.next(value)),
            Op::Else => return self.enter_else(ir, value),
            Op::Merge => return self.leave(ir, If::at_merge(ir, value)),
            Op::Exit if self.rewrites != 0 => renumber_breaks(ir, Loop::at_exit(ir, value)),
            _ => {}
        }
        ir.next(value)
    }

    fn alias(&self, ir: &Ir, mut value: Value) -> Value {
        loop {
            value = ir.resolve(value);
            match self.aliases[value] {
                alias if alias.is_some() => value = alias,
                _ => return value,
            }
        }
    }

    fn substitute_operand(&self, ir: &mut Ir, value: Value, index: usize) {
        let alias = self.alias(ir, ir.operand(value, index));
        ir.set_operand(value, index, alias);
    }

    /// A phi uses its inputs at the jumps that bring them.
    fn substitute(&self, ir: &mut Ir, value: Value) {
        match ir[value].op() {
            Op::Phi => {}
            Op::Jump => {
                let (target, edge) = (ir[value].target(), ir[value].edge());
                for_each_phi(ir, target, |ir, phi| self.substitute_operand(ir, phi, edge));
            }
            _ => (0..ir[value].count()).for_each(|index| self.substitute_operand(ir, value, index)),
        }
    }

    /// Moves the arms of one if to the start of the next one's. Gives the first record that was not moved.
    fn join(&mut self, ir: &mut Ir, earlier: Value, later: Value) -> Option<Value> {
        let (first, second) = (If::at_branch(ir, earlier), If::at_branch(ir, later));
        let is_same = first.condition == second.condition;
        if !is_same && !are_opposite(ir, first.condition, second.condition) {
            return None;
        }
        let is_in_the_way = |value: Value| ir[value].op() != Op::Phi && value != second.condition;
        if ir.between(first.merge, later).enumerate().any(|(count, value)| count >= MAX_PHIS || is_in_the_way(value)) {
            return None;
        }
        self.status = self.status.and(self.moved_phis.reserve(ir.phis(first.merge).count())).and(self.joins.reserve(1));
        self.status.ok()?;

        let sources = [first.arm(is_same), first.arm(!is_same)];
        let [own_then, own_else] = second.arms.map(|arm| ir.next(arm.label));
        self.joins.push(Join { branch: later, own_else, first_phi: self.moved_phis.len() }).ok()?;
        let (breaks_when, edges) = (second.breaks_when(ir), sources.map(|arm| arm.edge(ir)));
        for_each_phi(ir, first.merge, |ir, phi| {
            let [in_then, in_else] = edges.map(|edge| ir.operand(phi, edge));
            self.aliases[phi] = in_then;
            self.moved_phis.push(MovedPhi { phi, in_else }).must_fit();
            ir[phi].args = [in_then, in_else, Value::NONE, Value::NONE];
            if let Some(holds) = breaks_when {
                ir.remove_operand(phi, usize::from(!holds));
            }
            ir.move_range(phi, phi, ir.next(second.merge));
        });
        move_arm(ir, sources[0], own_then);
        move_arm(ir, sources[1], own_else);
        ir.unlink_range(earlier, first.merge);
        self.rewrites += 1;
        Some(own_then)
    }

    fn enter_else(&mut self, ir: &Ir, label: Value) -> Value {
        let Some(join) = self.joins.last().filter(|join| join.branch == ir[label].opener()) else {
            return ir.next(label);
        };
        for moved in self.moved_phis.tail(join.first_phi) {
            self.aliases[moved.phi] = moved.in_else;
        }
        join.own_else
    }

    fn leave(&mut self, ir: &mut Ir, conditional: If) -> Value {
        if let Some(&join) = self.joins.last().filter(|join| join.branch == conditional.branch) {
            for moved in self.moved_phis.tail(join.first_phi) {
                self.aliases[moved.phi] = Value::NONE;
            }
            self.moved_phis.truncate(join.first_phi);
            self.joins.pop();
        }
        let next = ir.next(conditional.merge);
        let Some(holds) = conditional.breaks_when(ir) else {
            self.adjacent = conditional.branch;
            return next;
        };
        let surviving = conditional.arm(!holds);
        self.rewrites += u32::from(!surviving.is_empty(ir) || ir[next].op() == Op::Phi);
        let next = keep_edge(ir, conditional.merge, 0);
        move_arm(ir, surviving, next);
        next
    }
}
