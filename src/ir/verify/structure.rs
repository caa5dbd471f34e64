//! The rules of canonical form: the grammar of the order, and where a value is visible.

use super::{at, require};
use crate::arena::{List, Scratch, Table};
use crate::error::{Error, Result};
use crate::ir::flow::MAX_DEPTH;
use crate::ir::views::Branch;
use crate::ir::{Ir, Op, Traits, Value};

const ILL_NESTED: &str = "ifs and loops do not nest as canonical form has them";

/// An open arm or loop, or the whole shader.
#[derive(Clone, Copy, Default)]
struct Region {
    label: Value,
    /// The label that ends it.
    end: Value,
    /// Where a break goes.
    exit: Value,
    /// An if's merge block, and whether the first arm reached it.
    merge: Value,
    is_merge_reached: bool,
}

struct Walk<'w, 's> {
    ir: &'w Ir<'w>,
    current: Region,
    outer: List<'s, Region>,
    /// For a value that has been defined, its region's label. For that label, itself while the region is open.
    defined_in: Table<'s, Value>,
}

pub(super) fn check(ir: &Ir, scratch: Scratch) -> Result<()> {
    let (outer, mut defined_in) = (scratch.list(8)?, scratch.table(ir.record_count(), Value::NONE)?);
    defined_in[Value::ENTRY] = Value::ENTRY;
    let mut walk = Walk { ir, current: Region { label: Value::ENTRY, ..Region::default() }, outer, defined_in };
    ir.body().try_for_each(|value| walk.step(value).map_err(at(value)))
}

impl Walk<'_, '_> {
    fn step(&mut self, value: Value) -> Result<()> {
        let ir = self.ir;
        match ir[value].op() {
            Op::Branch => self.branch(value),
            Op::Jump => self.jump(value),
            Op::Return => {
                require(self.outer.is_empty() && !ir.next(value).is_some(), "a return is not the last record")
            }
            op if op.is(Traits::LABEL) => Ok(()),
            op => {
                if op != Op::Phi {
                    ir.operands(value).iter().try_for_each(|&operand| self.require_visible(operand))?;
                }
                self.defined_in[value] = self.current.label;
                Ok(())
            }
        }
    }

    fn require_visible(&self, value: Value) -> Result<()> {
        let is_global = !value.is_some() || self.ir[value].op().is(Traits::GLOBAL);
        let is_visible = is_global || self.defined_in[self.defined_in[value]].is_some();
        require(is_visible, "a value is used before its definition, or outside its region")
    }

    /// Whether `label` is of the kind `op`, and belongs to `owner`.
    fn is_label_of(&self, label: Value, op: Op, owner: Value) -> bool {
        self.ir[label].op() == op && self.ir.operand(label, 0) == owner
    }

    fn open(&mut self, region: Region) -> Result<()> {
        if self.outer.len() >= MAX_DEPTH {
            return Err(Error::limit(MAX_DEPTH as u32, "nested ifs and loops"));
        }
        self.defined_in[region.label] = region.label;
        self.outer.push(core::mem::replace(&mut self.current, region))
    }

    fn close(&mut self) {
        self.defined_in[self.current.label] = Value::NONE;
        self.current = self.outer.pop_top();
    }

    fn branch(&mut self, branch: Value) -> Result<()> {
        let Branch { condition, then, other, merge } = self.ir[branch].branch();
        self.require_visible(condition)?;
        let has_labels = self.is_label_of(then, Op::Block, Value::NONE)
            && self.is_label_of(other, Op::Else, branch)
            && self.is_label_of(merge, Op::Merge, branch);
        require(has_labels && self.ir.next(branch) == then, "a branch does not have its own arms and merge block")?;
        self.open(Region { label: then, end: other, exit: self.current.exit, merge, is_merge_reached: false })
    }

    fn jump(&mut self, jump: Value) -> Result<()> {
        let (ir, region) = (self.ir, self.current);
        let (target, next) = (ir[jump].target(), ir.next(jump));
        ir.phis(target).try_for_each(|phi| self.require_visible(ir.operand(phi, ir[jump].edge())).map_err(at(phi)))?;
        if ir[next].op() == Op::Loop {
            let exit = ir[next].exit();
            require(target == next && self.is_label_of(exit, Op::Exit, next), ILL_NESTED)?;
            return self.open(Region { label: next, end: exit, exit, ..Region::default() });
        }
        let (merges, breaks) = (target == region.merge, target == region.exit);
        let is_allowed = match ir[next].op() {
            Op::Else => merges || breaks,
            Op::Merge => merges || (breaks && region.is_merge_reached),
            _ => target == region.label,
        };
        require(next.is_some() && next == region.end && is_allowed, ILL_NESTED)?;
        self.close();
        if ir[next].op() == Op::Else {
            self.open(Region { label: next, end: region.merge, is_merge_reached: merges, ..region })?;
        }
        Ok(())
    }
}
