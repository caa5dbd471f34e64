//! An 8- or 16-bit component of an input or output takes a whole dword, and holds the same number in 32 bits. That is what a
//! vertex fetch gives, what is interpolated, and what a colour target takes.
//!
//! Needs: nothing. Gives: no narrow access to an input or output. Cost: one walk, and two more if there is one.
//! Out of room: what has been widened stays so.

use crate::Passes;
use crate::analysis::moved_type;
use crate::arena::Scratch;
use crate::error::{Error, Result};
use crate::ir::{Ir, Op, Record, Type, Value, VariableFlags};
use crate::passes::memory::Edit;
use crate::passes::memory::messages::is_memory;
use crate::passes::{Changed, Context, Step};

pub(super) const STEP: Step = Step::new(Passes::empty(), run);

fn is_narrow_access(ir: &Ir, value: Value) -> bool {
    let is_access = match ir[value].op() {
        Op::Load | Op::Store => !is_memory(ir[value].access().space()),
        op => op == Op::Interpolate,
    };
    is_access && moved_type(ir, value).is_narrow()
}

fn run(cx: &mut Context, scratch: Scratch) -> Result<Changed> {
    if !cx.ir.body().any(|value| is_narrow_access(cx.ir, value)) {
        return Ok(Changed::No);
    }
    Edit::run(cx.ir, scratch, |edit, _| {
        edit.each_instruction(|edit, value| if is_narrow_access(edit.ir, value) { widen(edit, value) } else { Ok(()) })
    })
}

fn widen(edit: &mut Edit, access: Value) -> Result<()> {
    edit.ir.resolve_operands(access);
    let (record, ty) = (edit.ir[access], moved_type(edit.ir, access));
    let variable = *edit.ir.variable(record.base());
    let held = variable.ty().scalar();
    let is_whole = record.op() == Op::Interpolate || (ty.lanes() == 1 && record.access().alignment() >= 4);
    if held.bits() != ty.bits() || !is_whole {
        return Err(Error::unsupported("an 8- or 16-bit access that is not to one component of an input or output"));
    }
    let (dword, conversion) = match held {
        Type::F16 => (Type::F32, Op::FConvert),
        _ => (Type::I32, if variable.is(VariableFlags::SIGNED) { Op::SConvert } else { Op::UConvert }),
    };
    if record.op() == Op::Store {
        let data = edit.retype(record.data(), held);
        let data = edit.convert(conversion, dword, data);
        edit.store(record.base(), record.offset(), data, record.access());
        edit.remove(access);
    } else {
        let loaded = match record.op() {
            Op::Load => edit.load(dword, record.base(), record.offset(), record.access()),
            _ => edit.append(Record::new(Op::Interpolate, dword.with_lanes(ty.lanes()), record.triple())),
        };
        let narrowed = edit.vector_with(ty.lanes(), |edit, lane| {
            let component = edit.extract(loaded, lane);
            let component = edit.convert(conversion, held, component);
            edit.retype(component, ty.scalar())
        });
        edit.replace(access, narrowed);
    }
    edit.commit()
}
