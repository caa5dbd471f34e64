//! Under strict math, withholds the fast-math permissions that the IR brings with it.
//!
//! Needs: nothing. Gives: no float operation has a permission. Cost: one walk. It needs no room.

use super::{Changed, Context, Step};
use crate::Passes;
use crate::arena::Scratch;
use crate::error::Result;
use crate::ir::{Traits, Value};

pub(crate) const STEP: Step = Step::new(Passes::empty(), run);

fn run(cx: &mut Context, _: Scratch) -> Result<Changed> {
    let (mut value, mut has_changed) = (cx.ir.next(Value::ENTRY), false);
    while value.is_some() && cx.options.strict_math {
        if cx.ir[value].op().is(Traits::FLOAT) {
            has_changed |= core::mem::take(&mut cx.ir[value].flags) != 0;
        }
        value = cx.ir.next(value);
    }
    Ok(Changed::Yes.only_if(has_changed))
}
