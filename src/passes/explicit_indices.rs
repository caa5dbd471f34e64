//! Gives an `Index` to each term of a byte offset that folding could otherwise merge with the offset's constant.
//!
//! The constant says which member of a struct is meant, and `(c ? 4 : 8) + 16` would lose it. A front end makes its
//! indices explicit itself; IR that was built or stored may have plain arithmetic.
//!
//! Needs: nothing. Gives: no access to a variable with a layout has a product, a select or a phi as a term.
//! Cost: one walk. Out of room: the offsets that were rewritten stay so.

use super::{Changed, Context, Step};
use crate::Passes;
use crate::analysis::Offset;
use crate::arena::Scratch;
use crate::error::Result;
use crate::ir::{Builder, Op, Rewrites, Type, Value};

pub(crate) const STEP: Step = Step::new(Passes::empty(), run);

fn run(cx: &mut Context, scratch: Scratch) -> Result<Changed> {
    let (mut builder, mut changed) = (Builder::new(cx.ir, scratch, Rewrites::empty(), 0)?, Changed::No);
    builder.cursor = builder.ir.next(Value::ENTRY);
    while builder.cursor.is_some() {
        let (access, record) = (builder.cursor, builder.ir[builder.cursor]);
        if matches!(record.op(), Op::Load | Op::Store | Op::Atomic)
            && builder.ty(record.base()) != Type::I64
            && builder.ir.layout(record.base()).is_some()
            && let Some(offset) = rewritten(&mut builder, record.offset())
        {
            builder.status()?;
            builder.ir.set_operand(access, 1, offset);
            changed = Changed::Yes;
        }
        builder.cursor = builder.ir.next(access);
    }
    Ok(changed)
}

fn rewritten(builder: &mut Builder, offset: Value) -> Option<Value> {
    let Offset { steps, constant } = Offset::of(builder.ir, offset);
    let is_implicit = |builder: &Builder, term: Value, index: Value| match builder.ir[term].op() {
        Op::Index => false,
        op => index != term || matches!(op, Op::Select | Op::Phi),
    };
    steps.iter().find(|step| is_implicit(builder, step.term, step.index))?;
    let mut sum = None;
    for step in &steps {
        let mut term = step.term;
        if is_implicit(builder, term, step.index) {
            let stride = builder.i32(step.stride);
            term = builder.binary(Op::Index, step.index, stride);
        }
        sum = Some(sum.map_or(term, |sum| builder.binary(Op::IAdd, sum, term)));
    }
    if constant == 0 {
        return sum;
    }
    let constant = builder.i32(constant);
    Some(builder.binary(Op::IAdd, sum?, constant))
}
