//! The parts of an if or a loop, found in constant time from any of its labels.

use crate::ir::views::Branch;
use crate::ir::{Ir, Op, Value};

/// A condition without the `Not` in front of it, and whether there was one.
#[inline]
pub(crate) fn strip_not(ir: &Ir, condition: Value) -> (Value, bool) {
    let condition = ir.resolve(condition);
    if ir[condition].op() == Op::Not { (ir.resolve(ir[condition].lhs()), true) } else { (condition, false) }
}

/// One arm of an if: what lies between its label and its jump.
#[derive(Clone, Copy)]
pub(crate) struct Arm {
    pub label: Value,
    pub jump: Value,
}

impl Arm {
    pub(crate) fn is_empty(self, ir: &Ir) -> bool {
        ir.next(self.label) == self.jump
    }

    /// Whether it leaves the innermost loop.
    pub(crate) fn breaks(self, ir: &Ir) -> bool {
        ir[ir[self.jump].target()].op() == Op::Exit
    }

    /// Which input of its target's phis is this arm's.
    pub(crate) fn edge(self, ir: &Ir) -> usize {
        ir[self.jump].edge()
    }
}

#[derive(Clone, Copy)]
pub(crate) struct If {
    pub branch: Value,
    pub condition: Value,
    /// The arm for true, then the arm for false.
    pub arms: [Arm; 2],
    pub merge: Value,
}

impl If {
    #[inline]
    pub(crate) fn at_branch(ir: &Ir, branch: Value) -> If {
        let Branch { condition, then, other, merge } = ir[branch].branch();
        let arms = [Arm { label: then, jump: ir.prev(other) }, Arm { label: other, jump: ir.prev(merge) }];
        If { branch, condition: ir.resolve(condition), arms, merge }
    }

    #[inline]
    pub(crate) fn at_merge(ir: &Ir, merge: Value) -> If {
        Self::at_branch(ir, ir[merge].opener())
    }

    /// The arm that runs when the condition is `holds`.
    pub(crate) fn arm(&self, holds: bool) -> Arm {
        self.arms[usize::from(!holds)]
    }

    /// If one arm breaks, the value of the condition that takes it.
    pub(crate) fn breaks_when(&self, ir: &Ir) -> Option<bool> {
        [true, false].into_iter().find(|&holds| self.arm(holds).breaks(ir))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Loop {
    /// The jump into the loop. What stands before it runs once.
    pub entry: Value,
    pub header: Value,
    /// The jump back.
    pub latch: Value,
    pub exit: Value,
}

impl Loop {
    #[inline]
    pub(crate) fn at_header(ir: &Ir, header: Value) -> Loop {
        let exit = ir[header].exit();
        Loop { entry: ir.prev(header), header, latch: ir.prev(exit), exit }
    }

    #[inline]
    pub(crate) fn at_exit(ir: &Ir, exit: Value) -> Loop {
        Self::at_header(ir, ir[exit].opener())
    }

    /// The records that every trip comes to unless it has left: an inner if or loop shows only as its `Branch`
    /// or `Loop`, and its phis.
    pub(crate) fn top_level(self, ir: &Ir) -> impl Iterator<Item = Value> {
        let mut at = self.header;
        core::iter::from_fn(move || {
            at = ir.next(match ir[at].op() {
                Op::Branch => ir[at].merge(),
                Op::Loop if at != self.header => ir[at].exit(),
                _ => at,
            });
            (at != self.latch && at.is_some()).then_some(at)
        })
    }

    /// The jumps that leave this loop, in order.
    pub(crate) fn breaks(self, ir: &Ir) -> impl Iterator<Item = Value> {
        let mut at = self.header;
        core::iter::from_fn(move || {
            loop {
                at = ir.next(at);
                match ir[at].op() {
                    _ if at == self.exit || !at.is_some() => return None,
                    Op::Loop => at = ir[at].exit(),
                    Op::Jump if ir[at].target() == self.exit => return Some(at),
                    _ => {}
                }
            }
        })
    }
}
