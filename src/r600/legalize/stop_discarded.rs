//! Sends discarded lanes out of loops. On the R600 family they run on, and a shader may discard the very lanes for
//! which a loop would never end.
//!
//! A flag notes each discard, and steers the lane to the first break of each later loop:
//!
//! ```text
//! discard d                              discard d
//! loop { if a { if b break } }     =>    loop { if a || d { if b || d break } }
//! ```
//!
//! A lane that is steered runs code that it would have skipped, which is harmless, as nothing that it does has an effect.
//! A loop that only discards end gets a break for the purpose.
//!
//! Needs: nothing. Gives: a discarded lane makes no whole trip of any loop.
//! Cost: one walk, and a compaction and two more if a loop ends after a discard.
//! Out of room: the IR is unfinished. It is always the compile's own, which is then dropped.

use crate::Passes;
use crate::analysis::{Census, Loop};
use crate::arena::{Scratch, Table};
use crate::error::Result;
use crate::ir::{Builder, Initial, Ir, Op, Record, Rewrites, Type, Value, Variables};
use crate::passes::{Changed, Context, Step};

pub(super) const STEP: Step = Step::new(Passes::empty(), run).working_on(Census::DISCARDS);

fn run(cx: &mut Context, scratch: Scratch) -> Result<Changed> {
    let ir = &mut *cx.ir;
    if !may_loop_after_a_discard(ir) {
        return Ok(Changed::No);
    }
    ir.compact(scratch)?;
    let builder = &mut Builder::new(ir, scratch, Rewrites::FOLD, 0)?;
    let steered = choose_branches(builder, scratch)?;
    steer(builder, &steered, scratch)?;
    cx.forget_census();
    Ok(Changed::Yes)
}

pub(super) fn may_loop_after_a_discard(ir: &Ir) -> bool {
    ir.body().map(|value| ir[value].op()).skip_while(|&op| op != Op::Discard).any(|op| op == Op::Exit)
}

/// For each branch on the way to a loop's first break, the value of its condition that leads there.
/// A nest of loops that ends before the first discard is left alone.
fn choose_branches<'s>(builder: &mut Builder, scratch: Scratch<'s>) -> Result<Table<'s, Option<bool>>> {
    let ir = &*builder.ir;
    let (mut headers, mut depth, mut has_discarded) = (scratch.list::<Value>(0)?, 0u32, false);
    for value in ir.body() {
        match ir[value].op() {
            Op::Discard => has_discarded = true,
            Op::Loop => {
                depth += 1;
                headers.push(value)?;
            }
            Op::Exit => {
                depth -= 1;
                if depth == 0 && !has_discarded {
                    headers.clear();
                }
            }
            _ => {}
        }
    }
    for &header in headers.iter() {
        let looped = Loop::at_header(builder.ir, header);
        if looped.breaks(builder.ir).next().is_none() {
            add_idle_break(builder, looped)?;
        }
    }
    let ir = &*builder.ir;
    let mut steered = scratch.table(ir.record_count(), None)?;
    for &header in headers.iter() {
        let mut inside = Loop::at_header(ir, header).breaks(ir).next();
        while let Some((branch, holds)) = inside.and_then(|inside| if_around(ir, inside)) {
            steered[branch] = Some(holds);
            inside = Some(ir[branch].merge());
        }
    }
    Ok(steered)
}

/// Builds the flag, and joins it to the condition of each branch that is `steered`.
fn steer(builder: &mut Builder, steered: &Table<Option<bool>>, scratch: Scratch) -> Result<()> {
    let mut variables = Variables::new(scratch, 1)?;
    let flag = variables.declare(1, Initial::Zero)?;
    let mut value = builder.ir.next(Value::ENTRY);
    while value.is_some() {
        let (record, next) = (builder.ir[value], builder.ir.next(value));
        builder.cursor = value;
        if record.op() == Op::Discard {
            let before = variables.read(builder, flag, Type::BOOL);
            let after = builder.binary(Op::Or, before, record.condition());
            variables.write(builder, flag, after);
        } else if record.op() == Op::Branch
            && let Some(holds) = steered[value]
        {
            let discarded = variables.read(builder, flag, Type::BOOL);
            let (join, steering) =
                if holds { (Op::Or, discarded) } else { (Op::And, builder.unary(Op::Not, discarded)) };
            let condition = builder.binary(join, record.condition(), steering);
            builder.ir[value].set_condition(condition);
        }
        variables.follow(builder, value)?;
        builder.status()?;
        value = next;
    }
    Ok(())
}

/// Adds `if (false) break` at the end of the body.
fn add_idle_break(builder: &mut Builder, looped: Loop) -> Result<()> {
    let never = builder.bool(false);
    // Its exit had no edge, so a phi there has no input.
    let mut phi = builder.ir.next(looped.exit);
    while builder.ir[phi].op() == Op::Phi {
        let undefined = builder.undef(builder.ty(phi));
        builder.ir.overwrite(phi, Record::new(Op::Phi, builder.ty(phi), [undefined]));
        phi = builder.ir.next(phi);
    }
    builder.status()?;
    let mut add = |op, operand| builder.ir.insert(Record::new(op, Type::VOID, [operand]), looped.latch);
    let (branch, then) = (add(Op::Nop, Value::NONE)?, add(Op::Nop, Value::NONE)?);
    add(Op::Jump, looped.exit)?;
    let (other, onward, merge) = (add(Op::Else, branch)?, add(Op::Jump, Value::NONE)?, add(Op::Merge, branch)?);
    builder.ir.overwrite(branch, Record::new(Op::Branch, Type::VOID, [never, then, other, merge]));
    builder.ir.overwrite(then, Record::new(Op::Block, Type::VOID, []));
    builder.ir[onward].set_target(merge);
    Ok(())
}

/// The branch whose arm holds `value`, and the condition that takes that arm. There is none at a loop's top level.
fn if_around(ir: &Ir, mut value: Value) -> Option<(Value, bool)> {
    loop {
        value = ir.next(value);
        match ir[value].op() {
            _ if !value.is_some() => return None,
            Op::Exit => return None,
            op @ (Op::Else | Op::Merge) => return Some((ir[value].opener(), op == Op::Else)),
            Op::Branch | Op::Loop => value = ir[value].closer(),
            _ => {}
        }
    }
}
