//! Gives specialisation constants their values, in IR that was read without them.
//!
//! Needs: nothing. Gives: none is left that the options have a value for, and none at all unless the target writes
//! SPIR-V. Cost: one walk. It needs no room.

use super::{Changed, Context, Step};
use crate::Passes;
use crate::arena::Scratch;
use crate::error::{Detail, Error, Result};
use crate::ir::texture::LEVEL;
use crate::ir::{Modes, Op, Record, Type, Value};

pub(crate) const STEP: Step = Step::new(Passes::empty(), run);

const COMPONENTS: u64 = 4;

fn run(cx: &mut Context, _: Scratch) -> Result<Changed> {
    let (ir, options) = (&mut *cx.ir, cx.options);
    for gather in ir.body().filter(|&value| ir[value].op() == Op::Gather) {
        let component = ir.specialization(ir.operand(gather, LEVEL));
        if component.and_then(|component| options.specialized(component.id, component.bits)) >= Some(COMPONENTS) {
            return Err(Error::invalid("a gather's component is specialised out of range").at(gather.place()));
        }
    }
    let (mut value, mut has_changed) = (ir.next(Value::NONE), false);
    while value != Value::ENTRY {
        let (ty, constant) = (ir[value].ty(), ir.spec_constant(value));
        if let Some(constant) = constant
            && let Some(bits) = options.specialized(constant.id.get(), constant.default.get())
        {
            let bits = if ty == Type::BOOL { (bits != 0).into() } else { bits & ty.mask() };
            if bits != constant.default.get() && ir.info().modes().contains(Modes::UNSETTLED_CONSTANTS) {
                let error =
                    Error::unsupported("a new value, in IR that has used its default, for the specialisation constant");
                return Err(error.naming(Detail::Number(constant.id.get())));
            }
            for (side, size) in ir.info_mut().workgroup_size.iter_mut().enumerate() {
                if constant.sides >> side & 1 != 0 {
                    let length = u16::try_from(bits).ok().filter(|&length| length != 0);
                    size.set(length.ok_or(Error::invalid("a workgroup's size is specialised out of range"))?);
                }
            }
            ir.overwrite(value, Record::constant(ty, bits));
            has_changed = true;
        }
        value = ir.next(value);
    }
    ir.facts.has_spec_constants = options.keeps_spec_constants();
    Ok(Changed::Anything.only_if(has_changed))
}
