//! Finds the place in the input for a refusal by the back end, which knows only a record of the optimised IR.
//!
//! A compile that succeeds keeps no map from records to places, and the passes copy records and number them anew. So the
//! input is read again, and searched for an instruction of the same *form*: the opcode, the types, the variable and the
//! constant operands. The one that had most of those constants as it was read is preferred, then the one with the same id,
//! and then the first. If none fits, a pass has made the instruction, and the refusal has no place.

use zerocopy::IntoBytes;

use crate::Options;
use crate::arena::Scratch;
use crate::error::{Error, ErrorKind, Place};
use crate::ir::{Ir, Op, Type, Value, Variable};
use crate::source::Input;

/// Enough for a texture operation, with its vectors taken apart.
const COMPARED_OPERANDS: usize = 24;

#[derive(Clone, Copy, Default)]
struct Operand {
    ty: Type,
    constant: Option<u32>,
}

struct Form {
    op: Op,
    ty: Type,
    immediate: u16,
    /// With the components of a vector in its place, and the index of an element in the element's.
    operands: [Operand; COMPARED_OPERANDS],
    /// What it declares or accesses.
    variable: Variable,
}

impl Form {
    fn of(ir: &Ir, value: Value) -> Form {
        let record = &ir[value];
        let mut operands = [Operand::default(); COMPARED_OPERANDS];
        let mut free = operands.iter_mut();
        for operand in ir.operands(value) {
            let is_compound = matches!(ir[*operand].op(), Op::Vector | Op::Element);
            let parts = if is_compound { ir.operands(*operand) } else { core::slice::from_ref(operand) };
            for (&part, place) in parts.iter().zip(&mut free) {
                *place = Operand { ty: ir[part].ty(), constant: ir.constant(part).map(|bits| bits as u32) };
            }
        }
        let variable = *ir.variable(if record.op() == Op::Variable { value } else { ir.operand(value, 0) });
        let immediate = if record.has_immediate() { record.immediate() } else { 0 };
        Form { op: record.op(), ty: record.ty(), immediate, operands, variable }
    }

    /// If the passes may have made this of `read`, how many of its operands they must have found to be constants.
    fn distance_from(&self, read: &Form) -> Option<u32> {
        let mut fits = (self.op, self.ty, self.immediate) == (read.op, read.ty, read.immediate)
            && self.variable.as_bytes() == read.variable.as_bytes();
        let mut found = 0;
        for (now, then) in self.operands.iter().zip(&read.operands) {
            fits &= now.ty == then.ty && (then.constant.is_none() || then.constant == now.constant);
            found += u32::from(then.constant != now.constant);
        }
        fits.then_some(found)
    }
}

/// Moves an `error` that names a record of `ir` to its place in the `input`. `ir` is overwritten.
#[cold]
pub(crate) fn trace_back(error: Error, input: Input, ir: &mut Ir, scratch: Scratch, options: &Options) -> Error {
    let (Place::Value(id), false) = (error.place(), error.kind() == ErrorKind::Internal) else { return error };
    let refused = Value::new(id as u16);
    let form = Form::of(ir, refused);
    let place = input.read_again(None, ir, scratch, options).ok().and_then(|_| {
        let (mut read, mut nearest) = (None, u32::MAX);
        for value in ir.between(Value::NONE, Value::NONE) {
            if let Some(distance) = form.distance_from(&Form::of(ir, value))
                && (distance < nearest || (distance == nearest && value == refused))
            {
                (read, nearest) = (Some(value), distance);
            }
        }
        input.read_again(Some((read?, error)), ir, scratch, options).ok()
    });
    error.moved_to(place.unwrap_or(Place::Whole))
}
