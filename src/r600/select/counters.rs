//! Atomic counters, in the global data share. Evergreen names one in the instruction, and Cayman by its address.

use super::builder::IN_ORDER;
use super::memory::{Order, atomic_parts};
use super::{Context, gds, index, shared};
use crate::error::{Error, Result};
use crate::ir::{AtomicOp, Op, Type, Value};
use crate::r600::Generation;
use crate::r600::isa::{AluOp, COUNTER_BYTES, cf_index, gds1, mem_op};
use crate::r600::mir::{FetchMode, Src};

pub(super) const MISUSED: Error =
    Error::invalid("an atomic counter is used other than by a 32-bit atomic on all of it");

#[cold]
pub(super) fn atomic(cx: &mut Context, order: &mut Order, atomic: Value) -> Result<()> {
    let (record, generation) = (&cx.ir[atomic], cx.mir.generation());
    if cx.ir.constant(record.offset()) != Some(0) || record.ty() != Type::I32 {
        return Err(MISUSED);
    }
    let binding = cx.resources.require(cx.ir.root(record.base()))?;
    binding.is_written |= record.atomic_op() != AtomicOp::Load;
    let (mut counter, last) = (u32::from(binding.counter), (binding.bytes / COUNTER_BYTES).saturating_sub(1));
    let (element, mut index) = (&cx.ir[record.base()], Value::NONE);
    if element.op() == Op::Element {
        match cx.ir.constant(element.index()) {
            Some(known) => counter += (known as u32).min(last),
            None => index = element.index(),
        }
    }
    let (address, place) = if generation == Generation::Cayman {
        (address(cx, counter, index, last), 0)
    } else if index.is_some() && !index::can_hold(cx, index) {
        return Err(Error::internal("the lanes of a wave may choose different counters"));
    } else {
        let mode = if index.is_some() { index::load(cx, index, last) } else { cf_index::NONE };
        (Src::NONE, gds1::UAV_ID.put(counter) | gds1::UAV_INDEX_MODE.put(mode) | gds1::ALLOC_CONSUME.mask())
    };
    let (op, [new, compared, ..], is_used) = atomic_parts(cx, atomic)?;
    // Mesa's code has no plain write here.
    let op = shared::lds_ops(op)[usize::from(is_used || op == AtomicOp::Exchange)];
    let operands = if compared == Src::NONE { [address, new, compared] } else { [address, compared, new] };
    let mode = if cx.stage.has_helpers { FetchMode::VALID_PIXELS } else { FetchMode::empty() };
    let access =
        gds::instruction(&mut cx.mir, mem_op::GDS, place | gds1::GDS_OP.put(op.number(generation)), operands, mode);
    let access = order.add_write(&mut cx.mir, access);
    if !is_used {
        return Ok(());
    }
    let old = cx.mir.add_results(access, 1, IN_ORDER);
    cx.define_components(atomic, old)
}

/// That of the counter which is `index`, if any, after `counter`.
fn address(cx: &mut Context, counter: u32, index: Value, last: u32) -> Src {
    let start = cx.mir.int(COUNTER_BYTES * counter);
    if !index.is_some() {
        return start;
    }
    let (index, stride) = (cx.value(index), cx.mir.int(COUNTER_BYTES));
    let index = cx.mir.int2_with(AluOp::MinUint, index, last);
    cx.mir.op3(AluOp::MuladdUint24, [index, stride, start])
}
