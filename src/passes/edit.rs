//! Edits of the structure that several passes make. None needs room.

use crate::analysis::{Arm, Loop};
use crate::bounded::{MustFit, copy_items};
use crate::error::Result;
use crate::ir::{Ir, Op, Record, Value};

/// Moves what `arm` holds to just before `before`.
pub(crate) fn move_arm(ir: &mut Ir, arm: Arm, before: Value) {
    if !arm.is_empty(ir) {
        ir.move_range(ir.next(arm.label), ir.prev(arm.jump), before);
    }
}

/// Calls `visit` on each phi of a block. It may change, move or remove that phi. Gives the record after the phis.
#[inline]
pub(crate) fn for_each_phi(ir: &mut Ir, label: Value, mut visit: impl FnMut(&mut Ir, Value)) -> Value {
    let mut phi = ir.next(label);
    while ir[phi].op() == Op::Phi {
        let next = ir.next(phi);
        visit(ir, phi);
        phi = next;
    }
    phi
}

/// Replaces each phi of a block by its input from one edge. Gives the record after them.
pub(crate) fn keep_edge(ir: &mut Ir, label: Value, edge: usize) -> Value {
    for_each_phi(ir, label, |ir, phi| ir.replace(phi, ir.operand(phi, edge)))
}

/// Numbers a loop's breaks in layout order again, after some were moved or removed.
pub(crate) fn renumber_breaks(ir: &mut Ir, looped: Loop) {
    let mut jumps = heapless::Vec::<Value, { Record::MAX_OPERANDS }>::new();
    for jump in looped.breaks(ir) {
        jumps.push(jump).must_fit();
    }
    for_each_phi(ir, looped.exit, |ir, phi| {
        let mut inputs = [Value::NONE; Record::MAX_OPERANDS];
        for (input, &jump) in inputs.iter_mut().zip(&jumps) {
            *input = ir.operand(phi, ir[jump].immediate().into());
        }
        while ir[phi].count() > jumps.len() {
            ir.remove_operand(phi, ir[phi].count() - 1);
        }
        copy_items(ir.operands_mut(phi), &inputs);
    });
    for (edge, &jump) in jumps.iter().enumerate() {
        ir[jump] = ir[jump].with_immediate(edge as u16);
    }
}

/// Lets `build` add records that nothing older refers to yet. If it fails, they are taken out again.
pub(crate) fn add_or_undo<'a, T>(ir: &mut Ir<'a>, build: impl FnOnce(&mut Ir<'a>) -> Result<T>) -> Result<T> {
    let count = ir.record_count();
    build(ir).inspect_err(|_| take_back(ir, count))
}

/// Takes out the records from `count` on, which nothing older refers to.
pub(crate) fn take_back(ir: &mut Ir, count: usize) {
    let mut value = ir.next(Value::NONE);
    while value.is_some() {
        if usize::from(value.id()) >= count {
            ir.unlink_range(value, value);
        }
        value = ir.next(value);
    }
    ir.truncate(count);
}
