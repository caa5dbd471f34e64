//! Finds the place in the input for a refusal by the back end, which knows only a record of the optimised IR.
//!
//! A compile that succeeds keeps no map from records to places, and the passes copy records and number them anew. So the
//! input is read again, and searched for an instruction of the same *form*: all that a refusal can depend on. That is
//! the record with the same id if it fits, and otherwise the first that does. If none fits, a pass has made the
//! instruction, and the refusal has no place.

use zerocopy::IntoBytes;

use crate::Options;
use crate::arena::Scratch;
use crate::error::{Error, ErrorKind, Place};
use crate::ir::{Ir, Op, Record, Traits, Type, Value, Variable};
use crate::source::Input;

/// A texture operation has the most operands that differ in kind.
const COMPARED_OPERANDS: usize = 12;

struct Form {
    op: Op,
    ty: Type,
    immediate: u16,
    operands: [Type; COMPARED_OPERANDS],
    /// A bit for each operand that is known only at run time.
    run_time_operands: u16,
    /// What it declares or accesses.
    variable: Variable,
}

impl Form {
    fn of(ir: &Ir, value: Value) -> Form {
        let record: &Record = &ir[value];
        let variable = *ir.variable(if record.op() == Op::Variable { value } else { ir.operand(value, 0) });
        let immediate = if record.has_immediate() { record.immediate() } else { 0 };
        let (op, ty, operands) = (record.op(), record.ty(), [Type::VOID; COMPARED_OPERANDS]);
        let mut form = Form { op, ty, immediate, operands, run_time_operands: 0, variable };
        for (place, (ty, &operand)) in form.operands.iter_mut().zip(ir.operands(value)).enumerate() {
            let operand = if ir[operand].op() == Op::Element { ir[operand].index() } else { operand };
            *ty = ir[operand].ty();
            form.run_time_operands |= u16::from(!ir[operand].op().is(Traits::GLOBAL)) << place;
        }
        form
    }

    /// The passes may find an operand to be a constant, but never the reverse.
    fn may_come_from(&self, read: &Form) -> bool {
        (self.op, self.ty, self.immediate, self.operands) == (read.op, read.ty, read.immediate, read.operands)
            && self.run_time_operands & !read.run_time_operands == 0
            && self.variable.as_bytes() == read.variable.as_bytes()
    }
}

/// Moves an `error` that names a record of `ir` to its place in the `input`. `ir` is overwritten.
#[cold]
pub(crate) fn trace_back(error: Error, input: Input, ir: &mut Ir, scratch: Scratch, options: &Options) -> Error {
    let (Place::Value(id), false) = (error.place(), error.kind() == ErrorKind::Internal) else { return error };
    let refused = Value::new(id as u16);
    let form = Form::of(ir, refused);
    let place = input.read_again(Value::NONE, ir, scratch, options).ok().and_then(|_| {
        let mut fitting = ir.between(Value::NONE, Value::NONE).filter(|&read| form.may_come_from(&Form::of(ir, read)));
        let first = fitting.next()?;
        let read = fitting.find(|&read| read == refused).unwrap_or(first);
        drop(fitting);
        input.read_again(read, ir, scratch, options).ok()
    });
    error.moved_to(place.unwrap_or(Place::Whole))
}
