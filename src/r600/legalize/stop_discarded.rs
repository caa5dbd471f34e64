//! Sends discarded lanes out of loops. On the R600 family they run on, and a shader may discard the very lanes for
//! which a loop would never end.
//!
//! A private flag notes each discard, and steers the lane to a loop's first break, which is added if only discards
//! end the loop. Promote arrays afterwards.
//! Out of room: nothing has changed.

use crate::analysis::Loop;
use crate::arena::Scratch;
use crate::error::Result;
use crate::ir::{Access, Builder, Ir, MemoryFlags, Op, Record, Rewrites, Space, Stage, Type, Value, Variable};
use crate::passes::edit::add_or_undo;

/// Says whether any loop needed it.
pub(crate) fn run(ir: &mut Ir, scratch: Scratch) -> Result<bool> {
    if ir.stage() != Stage::Fragment || !may_loop_after_a_discard(ir) {
        return Ok(false);
    }
    let conditions = add_or_undo(ir, |ir| {
        let mut conditions = scratch.list(0)?;
        let bytes = Type::I32.bytes();
        let flag = ir.declare_variable(&Variable::new(Space::Private, bytes), Value::NONE, Value::NONE)?;
        let mut builder = Builder::new(ir, scratch, Rewrites::empty(), 0)?;
        let (zero, one) = (builder.i32(0), builder.i32(1));
        let access = Access::new(Space::Private, bytes, MemoryFlags::empty());
        let mut value = Value::ENTRY;
        while value.is_some() {
            let record = builder.ir[value];
            if record.op() == Op::Discard {
                builder.cursor = value;
                let before = builder.load(Type::I32, flag, zero, access);
                let after = builder.select(record.args[0], one, before);
                builder.store(flag, zero, after, access);
            } else if record.op() == Op::Loop {
                let looped = Loop::at_header(builder.ir, value);
                if looped.breaks(builder.ir).next().is_none() {
                    add_idle_break(&mut builder, looped)?;
                }
                let mut inside = looped.breaks(builder.ir).next();
                while let Some((branch, holds)) = inside.and_then(|inside| selection_around(builder.ir, inside)) {
                    let [condition, .., merge] = builder.ir[branch].args;
                    builder.cursor = branch;
                    let noted = builder.load(Type::I32, flag, zero, access);
                    let (test, join) = if holds { (Op::INe, Op::Or) } else { (Op::IEq, Op::And) };
                    let steering = builder.binary(test, noted, zero);
                    conditions.push((branch, builder.binary(join, condition, steering)))?;
                    inside = Some(merge);
                }
            }
            builder.status()?;
            value = builder.ir.next(value);
        }
        Ok(conditions)
    })?;
    conditions.iter().for_each(|&(branch, condition)| ir[branch].args[0] = condition);
    Ok(true)
}

/// Adds `if (false) break` at the end of the body.
fn add_idle_break(builder: &mut Builder, looped: Loop) -> Result<()> {
    let never = builder.bool(false);
    builder.status()?;
    let mut add = |op, operand| builder.ir.insert(Record::new(op, Type::VOID, [operand]), looped.latch);
    let (branch, then) = (add(Op::Nop, Value::NONE)?, add(Op::Nop, Value::NONE)?);
    add(Op::Jump, looped.exit)?;
    let (other, onward, merge) = (add(Op::Else, branch)?, add(Op::Jump, Value::NONE)?, add(Op::Merge, branch)?);
    builder.ir.overwrite(branch, Record::new(Op::Branch, Type::VOID, [never, then, other, merge]));
    builder.ir.overwrite(then, Record::new(Op::Block, Type::VOID, []));
    builder.ir[onward].args[0] = merge;
    Ok(())
}

fn may_loop_after_a_discard(ir: &Ir) -> bool {
    ir.body().map(|value| ir[value].op()).skip_while(|&op| op != Op::Discard).any(|op| op == Op::Exit)
}

/// The branch whose arm holds `value`, and the condition that takes that arm. There is none at a loop's top level.
fn selection_around(ir: &Ir, mut value: Value) -> Option<(Value, bool)> {
    loop {
        value = ir.next(value);
        let [first, .., last] = ir[value].args;
        match ir[value].op() {
            _ if !value.is_some() => return None,
            Op::Exit => return None,
            Op::Else => return Some((first, true)),
            Op::Merge => return Some((first, false)),
            Op::Branch => value = last,
            Op::Loop => value = first,
            _ => {}
        }
    }
}
