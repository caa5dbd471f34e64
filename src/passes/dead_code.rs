//! Removes everything that no effect depends on: values, cycles of phis, ifs, loops, and stores to private
//! arrays that are never read. A loop is taken to end, unless it reads coherent memory and so may be waiting.
//!
//! Needs: nothing. Gives: no dead record in the order. Cost: two walks. Out of room: nothing has changed.

use super::{Changed, Context, Step};
use crate::Passes;
use crate::analysis::Dependences;
use crate::arena::Scratch;
use crate::error::Result;
use crate::ir::{Ir, Op, Space, Traits, Value};

pub(crate) const STEP: Step = Step::new(Passes::DEAD_CODE, run);

fn run(cx: &mut Context, scratch: Scratch) -> Result<Changed> {
    let ir = &mut *cx.ir;
    let live = Dependences::find(ir, scratch, |effect| {
        let record = &ir[effect];
        record.op() != Op::Store || !is_private_array(ir, record.base()) || record.access().is_volatile()
    })?;
    let removed = sweep(ir, &live);
    Ok(Changed::Yes.only_if(cx.count(Passes::DEAD_CODE, removed)))
}

fn is_private_array(ir: &Ir, value: Value) -> bool {
    ir[value].op() == Op::Variable && ir.variable(value).space() == Space::Private
}

/// Gives the number of instructions and constructs removed.
fn sweep(ir: &mut Ir, live: &Dependences) -> u32 {
    let (mut value, mut removed) = (ir.next(Value::NONE), 0);
    while value.is_some() {
        let (op, mut last) = (ir[value].op(), value);
        if !live.contains(value) {
            match op {
                Op::Branch => last = ir[value].merge(),
                Op::Loop => (value, last) = (ir.prev(value), ir[value].exit()),
                _ => {}
            }
            let is_declaration = op.is(Traits::GLOBAL) && !op.is(Traits::PURE) && !is_private_array(ir, value);
            if last != value || !(is_declaration || op.is_any(Traits::LABEL | Traits::TERMINATOR)) {
                ir.unlink_range(value, last);
                removed += u32::from(!op.is(Traits::GLOBAL));
            }
        }
        value = ir.next(last);
    }
    removed
}
