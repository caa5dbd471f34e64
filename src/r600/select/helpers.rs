//! Helper pixels: how code tells that it is one, and which loops they must skip in a shader that writes memory.
//!
//! A helper's stores and atomics are dropped, and what its atomics return is undefined. A loop that waits for either
//! may never end for it, and that hangs the chip. But a helper that skips a loop is useless for later derivatives. So
//! helpers skip a loop only if no derivative can follow, or if its end is undefined for them anyway.
//! A pixel that is demoted inside such a loop becomes a helper there, and leaves at the start of the next round.

use super::Context;
use super::fetch::BufferFetch;
use crate::arena::{Scratch, Table};
use crate::error::Result;
use crate::ir::{Ir, Op, Space, Traits, Value};
use crate::r600::isa::{AluOp, data_format, vtx1};
use crate::r600::mir::{FetchMode, Kind, Node, Src};

/// Each sweep follows undefined values once more round the loops. After this many, helpers skip every loop.
const MOST_SWEEPS: usize = 16;

/// What helpers do at a loop.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Helpers {
    Run,
    Skip,
    /// They skip it, and a pixel may become one inside it.
    SkipOrLeave,
}

/// The result is a copy, since `ClearValid` changes a node that looks like a constant.
pub fn is_helper(cx: &mut Context) -> Src {
    let flag = cx.mir.op1(AluOp::Mov, Src::MINUS_ONE_INT);
    // The flag is its own index, far outside any buffer, so nothing need be bound there.
    let (resource, format) = (cx.target.abi.conventions().first_block_resource, data_format::XYZW32_FLOAT);
    let BufferFetch { mut fetch, operands } =
        BufferFetch::new(&mut cx.mir, resource, flag, vtx1::DATA_FORMAT.put(format), 0);
    fetch.mode |= FetchMode::VALID_PIXELS;
    cx.mir.add(Node::new(Kind::ClearValid(fetch), operands));
    cx.mir.op1(AluOp::Mov, flag)
}

/// What they do at the header of each loop, if there is one.
#[cold]
pub(super) fn find<'s>(ir: &Ir, scratch: Scratch<'s>) -> Result<Option<Table<'s, Helpers>>> {
    if !ir.body().any(|value| ir[value].op() == Op::Loop) {
        return Ok(None);
    }
    let mut helpers = scratch.table(ir.record_count(), Helpers::Run)?;
    scratch.scope(|scratch| mark_skipped_loops(ir, &mut helpers, scratch))?;
    Ok(Some(helpers))
}

fn mark_skipped_loops(ir: &Ir, helpers: &mut Table<Helpers>, scratch: Scratch) -> Result<()> {
    let (mut is_undefined, mut may_spread) = (scratch.table(ir.record_count(), false)?, true);
    for _ in 0..MOST_SWEEPS {
        may_spread = may_spread && scratch.scope(|scratch| spread(ir, &mut is_undefined, scratch))?;
    }
    let is_derivative = |&value: &Value| ir[value].op().is(Traits::CONVERGENT) && ir[value].op() != Op::Barrier;
    let (mut derivatives_left, mut needs_helpers) = (ir.body().filter(is_derivative).count(), true);
    let mut last_demotion = Value::NONE;
    // For each open loop: its header if helpers skip it, and the last demotion before it.
    let mut open = scratch.list::<(Value, Value)>(4)?;
    for value in ir.body() {
        derivatives_left -= usize::from(is_derivative(&value));
        match ir[value].op() {
            Op::Loop => {
                // Inside a loop, an earlier derivative is reached again.
                needs_helpers &= !open.is_empty() || derivatives_left != 0;
                let is_skipped = !needs_helpers || may_spread || is_undefined[value];
                open.push((if is_skipped { value } else { Value::NONE }, last_demotion))?;
            }
            Op::Demote => last_demotion = value,
            Op::Exit => {
                let (header, earlier_demotion) = open.pop_top();
                if header.is_some() {
                    helpers[header] =
                        if last_demotion == earlier_demotion { Helpers::Skip } else { Helpers::SkipOrLeave };
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// Marks what an atomic's result decides: values, private arrays, ifs and loops. Says whether any is new.
fn spread(ir: &Ir, is_undefined: &mut Table<bool>, scratch: Scratch) -> Result<bool> {
    let (mut constructs, mut label, mut has_spread) = (scratch.list::<Value>(4)?, Value::ENTRY, false);
    for value in ir.body() {
        let (record, op) = (&ir[value], ir[value].op());
        let construct = constructs.last().copied().unwrap_or_default();
        // What the record decides, and what decides that besides its operands.
        let (decided, control) = match op {
            Op::Branch | Op::Loop => constructs.push(value).map(|()| (value, construct))?,
            Op::Merge | Op::Exit => (value, constructs.pop().unwrap_or_default()),
            Op::Phi => (value, label),
            Op::Jump if ir[record.target()].op() == Op::Exit => (ir[record.target()].opener(), construct),
            Op::Store if record.access().space() == Space::Private => (record.base(), construct),
            _ => (value, Value::NONE),
        };
        if op.is(Traits::LABEL) {
            label = value;
        }
        let is_open = matches!(op, Op::Atomic | Op::ImageAtomic)
            || is_undefined[control]
            || ir.operands(value).iter().any(|&operand| is_undefined[operand]);
        has_spread |= is_open && !core::mem::replace(&mut is_undefined[decided], true);
    }
    Ok(has_spread)
}
