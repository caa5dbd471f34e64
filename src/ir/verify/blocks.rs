//! The rules for blocks, edges and phis that both levels share.

use super::{at, require};
use crate::arena::{Scratch, Table};
use crate::error::Result;
use crate::ir::views::Branch;
use crate::ir::{Ir, Op, Traits, Value};

/// In place of a count of jumps: the block is a branch's target.
const ARM: u16 = u16::MAX;
const SHARED_ARM: &str = "a branch's target has another predecessor, or a phi";

pub(super) fn check(ir: &Ir, scratch: Scratch) -> Result<()> {
    let mut edges = scratch.table(ir.record_count(), 0u16)?;
    ir.body().try_for_each(|value| check_place(ir, value, &mut edges).map_err(at(value)))?;
    let last = ir.prev(Value::NONE);
    require(ir[last].op().is(Traits::TERMINATOR), "the last block has no terminator").map_err(at(last))?;
    let mut label = Value::ENTRY;
    for value in ir.body() {
        if ir[value].op().is(Traits::LABEL) {
            label = value;
        } else if ir[value].op() == Op::Phi {
            require(edges[label] != ARM, SHARED_ARM).map_err(at(value))?;
            let is_complete = label != Value::ENTRY && ir[value].count() == usize::from(edges[label]);
            require(is_complete, "a phi does not have one input for each edge").map_err(at(value))?;
        }
    }
    Ok(())
}

fn check_place(ir: &Ir, value: Value, edges: &mut Table<u16>) -> Result<()> {
    let (record, before) = (&ir[value], ir[ir.prev(value)].op());
    let starts_block = record.op().is(Traits::LABEL);
    require(starts_block == before.is(Traits::TERMINATOR), "a label, and nothing else, must follow each terminator")?;
    match record.op() {
        Op::Phi => require(before == Op::Phi || before.is(Traits::LABEL), "a phi is not at the start of its block"),
        Op::Jump => {
            let count = &mut edges[record.target()];
            require(*count != ARM, SHARED_ARM)?;
            *count += 1;
            require(record.immediate() == *count - 1, "edges are not numbered in the order of their jumps")
        }
        Op::Branch => {
            let Branch { then, other, .. } = record.branch();
            [then, other]
                .into_iter()
                .try_for_each(|arm| require(core::mem::replace(&mut edges[arm], ARM) == 0, SHARED_ARM))
        }
        _ => Ok(()),
    }
}
