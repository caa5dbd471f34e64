//! Folding and value numbering for a shader whose calls are lowered: no value is offered past a call or a label.
//!
//! Cost: one walk. Out of room: what is done stays done.

use crate::arena::Scratch;
use crate::error::Result;
use crate::ir::{Builder, Ir, Traits, Value, Visible};
use crate::passes::Report;
use crate::{Options, Passes};

pub(crate) fn run(ir: &mut Ir, scratch: Scratch, options: &Options, report: &mut Report) -> Result<()> {
    let mut builder = Builder::new(ir, scratch, options.rewrites(), 0)?;
    let mut value = builder.ir.next(Value::ENTRY);
    while value.is_some() {
        let (record, next) = (builder.ir[value], builder.ir.next(value));
        if record.op().is(Traits::LABEL) || record.is_call() {
            builder.forget_since(Visible::default());
        }
        builder.revisit(value)?;
        value = next;
    }
    report.add(Passes::FOLD, builder.folded);
    report.add(Passes::NUMBER_VALUES, builder.numbered);
    Ok(())
}
