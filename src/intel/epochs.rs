//! Divides a shader at its *calls*, the traces and callables, which no value in a register outlives.
//!
//! An *epoch* is code that no call can come into the middle of. One starts at the entry, after each call, and at the
//! header, exit and merge block of each construct that holds a call. It is named by its first instruction that is not
//! a phi, so whatever is put just before that one is visible in all of it.

use crate::arena::{Scratch, Table};
use crate::error::Result;
use crate::ir::{Ir, Op, Value};

/// The first instruction after `value` that is not a phi.
pub(super) fn after(ir: &Ir, value: Value) -> Value {
    ir.between(value, Value::NONE).find(|&next| ir[next].op() != Op::Phi).unwrap_or_default()
}

/// The epoch of each instruction. A call is in the one that it ends.
pub(super) fn find<'s>(ir: &Ir, scratch: Scratch<'s>) -> Result<Table<'s, Value>> {
    // For now, each construct gets the last call inside it, if there is one.
    let (mut epochs, mut last_call) = (scratch.table(ir.record_count(), Value::NONE)?, Value::NONE);
    for value in ir.body() {
        match ir[value].op() {
            Op::Branch | Op::Loop => epochs[value] = last_call,
            Op::Merge | Op::Exit => {
                let opener = ir[value].opener();
                let inside = if epochs[opener] == last_call { Value::NONE } else { last_call };
                (epochs[opener], epochs[value]) = (inside, inside);
            }
            _ if ir[value].is_call() => last_call = value,
            _ => {}
        }
    }
    let mut current = ir.next(Value::ENTRY);
    for value in ir.body() {
        match ir[value].op() {
            Op::Loop | Op::Exit | Op::Merge if epochs[value].is_some() => current = after(ir, value),
            Op::Else => current = epochs[ir[value].opener()],
            _ => {}
        }
        epochs[value] = current;
        if ir[value].is_call() {
            current = ir.next(value);
        }
    }
    Ok(epochs)
}
