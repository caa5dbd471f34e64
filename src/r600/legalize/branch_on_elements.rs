//! Gives each element its own write, where lanes may choose different buffers, images or counters.
//!
//! An index register holds one number for the whole wave. A read can be made of every element, but a write cannot:
//!
//! ```text
//! old = atomic a[i]     =>     if i == 0 { x = atomic a[0] }
//!                              if i == 1 { y = atomic a[1] }      old is x, y or zero
//! ```
//!
//! Needs: canonical form, after all that can make lanes diverge. Gives: the index of what is written is constant or
//! [uniform](Divergence), but in arrays that are too long for any chip. Cost: that analysis and one walk.
//! Out of room: the IR is unfinished. It is always the compile's own, which is then dropped.

use crate::Passes;
use crate::analysis::Divergence;
use crate::arena::Scratch;
use crate::error::Result;
use crate::ir::{Builder, Ir, Op, Record, Rewrites, Space, Type, Value, VariableFlags};
use crate::passes::{Changed, Context, Step};
use crate::r600::Generation;

/// No chip has more RATs, and Evergreen no more counters.
const MOST_ELEMENTS: u32 = 12;

/// On Cayman each lane has its own address of a counter.
pub(super) fn step(generation: Generation) -> &'static Step {
    const ALL: Step = Step::new(Passes::empty(), |cx, scratch| run(cx, VariableFlags::empty(), scratch));
    const BUT_COUNTERS: Step = Step::new(Passes::empty(), |cx, scratch| run(cx, VariableFlags::COUNTER, scratch));
    if generation == Generation::Cayman { &BUT_COUNTERS } else { &ALL }
}

/// Variables with any of the flags `spared` are left alone.
fn run(cx: &mut Context, spared: VariableFlags, scratch: Scratch) -> Result<Changed> {
    let divergence = Divergence::find(cx.ir, scratch)?;
    let (ir, mut writes) = (&*cx.ir, scratch.list::<Value>(0)?);
    for write in ir.body().filter(|&value| is_write(&ir[value])) {
        let (element, variable) = (&ir[ir[write].resource()], ir.variable(ir[write].resource()));
        let is_short = (1..=MOST_ELEMENTS).contains(&variable.elements.get());
        if element.op() == Op::Element
            && !divergence.is_uniform(element.index())
            && is_short
            && !variable.is_any(spared)
        {
            writes.push(write)?;
        }
    }
    if writes.is_empty() {
        return Ok(Changed::No);
    }
    cx.forget_census();
    cx.ir.facts.is_straight = false;
    let builder = &mut Builder::new(cx.ir, scratch, Rewrites::empty(), 0)?;
    writes.iter().try_for_each(|&write| expand(builder, write))?;
    Ok(Changed::Yes)
}

fn is_write(record: &Record) -> bool {
    match record.op() {
        Op::Store | Op::Atomic => record.access().space() == Space::Global,
        op => matches!(op, Op::ImageStore | Op::ImageAtomic),
    }
}

fn expand(builder: &mut Builder, write: Value) -> Result<()> {
    let (mut record, ty) = (builder.ir[write], builder.ty(write));
    let (array, index) = (builder.ir.root(record.resource()), builder.ir[record.resource()].index());
    let mut old = if ty == Type::VOID { Value::NONE } else { builder.constant(ty, 0) };
    builder.cursor = write;
    for element in 0..builder.ir.variable(array).elements.get() {
        let number = builder.i32(element);
        let is_this = builder.binary(Op::IEq, index, number);
        builder.status()?;
        let ir = &mut *builder.ir;
        record.args[0] = ir.insert(Record::new(Op::Element, Type::VOID, [array, number]), write)?;
        let end_of_arm = insert_if(ir, is_this, write)?;
        let own = ir.insert(record, end_of_arm)?;
        if old.is_some() {
            old = ir.insert(Record::new(Op::Phi, ty, [own, old]), write)?;
        }
    }
    if old.is_some() {
        builder.ir.replace(write, old)
    } else {
        builder.ir.remove(write)
    }
    Ok(())
}

/// Adds an if with empty arms just before `before`. Gives the jump that ends its first arm.
fn insert_if(ir: &mut Ir, condition: Value, before: Value) -> Result<Value> {
    let mut add = |op, operand| ir.insert(Record::new(op, Type::VOID, [operand]), before);
    let (branch, then, first) = (add(Op::Nop, Value::NONE)?, add(Op::Nop, Value::NONE)?, add(Op::Jump, Value::NONE)?);
    let (other, second, merge) = (add(Op::Else, branch)?, add(Op::Jump, Value::NONE)?, add(Op::Merge, branch)?);
    ir.overwrite(branch, Record::new(Op::Branch, Type::VOID, [condition, then, other, merge]));
    ir.overwrite(then, Record::new(Op::Block, Type::VOID, []));
    ir[first].set_target(merge);
    ir.overwrite(second, Record::new(Op::Jump, Type::VOID, [merge]).with_immediate(1));
    Ok(first)
}
