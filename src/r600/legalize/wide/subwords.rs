//! Loads and stores of 8 and 16 bits, on a chip that moves only whole dwords.
//!
//! A load takes the dwords that hold it. A store that fills a dword is plain. One that does not must leave the rest alone,
//! which another invocation may be writing: in storage and shared memory it is an atomic AND and an atomic OR.
//!
//! A private array of one narrow type is *stretched* instead, to a dword for each element. A constant one is then still a
//! table.
//!
//! Needs: nothing. Gives: no narrow access to memory. Cost: one walk, and three more if there is one.
//! Out of room: the IR is left half done, so this is only for the back end's own.

use crate::Passes;
use crate::analysis::{Address, Known, moved_type};
use crate::arena::{Scratch, Table};
use crate::error::{Error, Result};
use crate::ir::{Access, AtomicOp, Ir, Op, Record, Space, Type, Value, VariableFlags};
use crate::passes::memory::Edit;
use crate::passes::memory::image::{DWORD, Image};
use crate::passes::{Changed, Context, Step};

/// The most that one access moves.
const WIDEST: i32 = 4 * DWORD;

pub(super) const STEP: Step = Step::new(Passes::empty(), run);

/// How a private array is accessed.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Elements {
    #[default]
    Unused,
    /// Always as one narrow scalar of so many bytes.
    Narrow(u8),
    Other,
    /// Some accesses are narrow, but not all alike.
    Mixed,
}

fn is_narrow_access(ir: &Ir, value: Value) -> bool {
    matches!(ir[value].op(), Op::Load | Op::Store) && moved_type(ir, value).is_narrow()
}

fn run(cx: &mut Context, scratch: Scratch) -> Result<Changed> {
    if !cx.ir.body().any(|value| is_narrow_access(cx.ir, value)) {
        return Ok(Changed::No);
    }
    let arrays = prepare_arrays(cx.ir, scratch)?;
    Edit::run(cx.ir, scratch, |edit, scratch| {
        let mut image = Image::new(scratch)?;
        edit.each_instruction(|edit, access| {
            if !is_narrow_access(edit.ir, access) {
                return Ok(());
            }
            edit.ir.resolve_operands(access);
            let (ty, phase) = (moved_type(edit.ir, access), Address::of(edit.ir, access).phase);
            let base = edit.ir[access].base();
            let is_stretched = edit.ir[base].op() == Op::Variable && matches!(arrays[base], Elements::Narrow(_));
            let loaded = match phase.remainder(DWORD as u32) {
                _ if is_stretched => in_stretched_array(edit, access, ty),
                Some(skipped) => at_known_byte(edit, &mut image, access, phase, skipped as i32),
                None if phase.alignment() >= ty.scalar().bytes() => at_any_byte(edit, access, ty),
                None => return Err(Error::unsupported("a 16-bit access that is not aligned to two bytes")),
            };
            edit.replace(access, loaded);
            edit.commit()
        })
    })
}

/// Resizes the arrays that are to be stretched. One that is written a part of a dword at a time must start defined.
fn prepare_arrays<'s>(ir: &mut Ir, scratch: Scratch<'s>) -> Result<Table<'s, Elements>> {
    let mut arrays = scratch.table(ir.record_count(), Elements::Unused)?;
    for access in ir.body() {
        let record = &ir[access];
        if matches!(record.op(), Op::Load | Op::Store | Op::Atomic) && record.access().is_in(Space::Private) {
            let (ty, array) = (moved_type(ir, access), &mut arrays[ir.root(record.base())]);
            let is_element = ty.lanes() == 1 && record.access().alignment() >= ty.bytes();
            let own = match ty.is_narrow() {
                true if is_element && ir[record.base()].op() == Op::Variable => Elements::Narrow(ty.bytes() as u8),
                true => Elements::Mixed,
                false => Elements::Other,
            };
            *array = if [Elements::Unused, own].contains(array) { own } else { Elements::Mixed };
        }
    }
    let mut array = ir.next(Value::NONE);
    while array != Value::ENTRY {
        let mut variable = *ir.variable(array);
        match arrays[array] {
            Elements::Narrow(bytes) => {
                let elements = variable.bytes.get().checked_div(bytes.into()).unwrap_or(0);
                variable.bytes.set(elements.saturating_mul(DWORD as u32));
                ir.describe(array, &variable);
            }
            Elements::Mixed => {
                variable.bytes.set(variable.bytes.get().saturating_add(3) & !3);
                variable.flags.set((variable.flags() - VariableFlags::UNSET).bits());
                ir.describe(array, &variable);
            }
            Elements::Unused | Elements::Other => {}
        }
        array = ir.next(array);
    }
    Ok(arrays)
}

/// The attributes of a dword that `access` has a part of.
fn of_dword(access: &Record) -> Access {
    Access::new(access.access().space(), DWORD as u32, access.access().flags())
}

/// This and the next two give the value of a load, or `Value::NONE` for a store.
fn in_stretched_array(edit: &mut Edit, access: Value, ty: Type) -> Value {
    let record = edit.ir[access];
    let offset = edit.with_constant(Op::Shl, record.offset(), (2 - ty.bytes().trailing_zeros()).into());
    if record.op() == Op::Load {
        let dword = edit.load(Type::I32, record.base(), offset, of_dword(&record));
        return edit.join_dwords(ty, dword, Value::NONE);
    }
    let dword = edit.dword(record.data(), false);
    edit.store(record.base(), offset, dword, of_dword(&record));
    Value::NONE
}

/// The access starts `skipped` bytes into a dword.
fn at_known_byte(edit: &mut Edit, image: &mut Image, access: Value, phase: Known, skipped: i32) -> Value {
    let (record, ty) = (edit.ir[access], moved_type(edit.ir, access));
    let bytes = ty.bytes() as i32;
    let (mut place, end) = (-skipped, ((skipped + bytes + DWORD - 1) & -DWORD) - skipped);
    image.reset(access, phase, place..end);
    if record.op() == Op::Load {
        while place < end {
            image.load(edit, place..end.min(place + WIDEST), Type::I32);
            place += WIDEST;
        }
        return image.value(edit, ty, 0);
    }
    image.lay_under(record.data(), 0..bytes);
    while place < end {
        let whole = if place < 0 { 0 } else { ((bytes - place) & -DWORD).min(WIDEST) };
        if whole != 0 {
            image.store(edit, place..place + whole, Type::I32);
        } else {
            let written = (0..DWORD).filter(|byte| image.has(place + byte));
            let mask = edit.i32(written.fold(0, |mask, byte| mask | 0xFF << (8 * byte)));
            let (bits, (_, offset)) = (image.value(edit, Type::I32, place), edit.beside(access, place));
            store_part(edit, &record, offset, mask, bits);
        }
        place += whole.max(DWORD);
    }
    Value::NONE
}

/// Each component finds its own dword.
fn at_any_byte(edit: &mut Edit, access: Value, ty: Type) -> Value {
    let (record, scalar) = (edit.ir[access], ty.scalar());
    let locate = |edit: &mut Edit, lane: usize| {
        let (_, byte) = edit.beside(access, lane as i32 * scalar.bytes() as i32);
        // As a product, the offset shows its stride to selection.
        let (dword, within) = (edit.with_constant(Op::UShr, byte, 2), edit.with_constant(Op::And, byte, 3));
        (edit.with_constant(Op::Shl, dword, 2), edit.with_constant(Op::Shl, within, 3))
    };
    if record.op() == Op::Load {
        return edit.vector_with(ty.lanes(), |edit, lane| {
            let (offset, shift) = locate(edit, lane);
            let dword = edit.load(Type::I32, record.base(), offset, of_dword(&record));
            let bits = edit.binary(Op::UShr, dword, shift);
            edit.join_dwords(scalar, bits, Value::NONE)
        });
    }
    for lane in 0..ty.lanes() {
        let ((offset, shift), component) = (locate(edit, lane), edit.extract(record.data(), lane));
        let parts = [edit.i32(scalar.mask() as u32), edit.dword(component, false)];
        let [mask, bits] = parts.map(|part| edit.binary(Op::Shl, part, shift));
        store_part(edit, &record, offset, mask, bits);
    }
    Value::NONE
}

/// Puts `bits` under `mask` in the dword at `offset` of what `store` writes to.
fn store_part(edit: &mut Edit, store: &Record, offset: Value, mask: Value, bits: Value) {
    let (base, access, others) = (store.base(), of_dword(store), edit.unary(Op::Not, mask));
    if access.is_in(Space::Private) {
        let old = edit.load(Type::I32, base, offset, access);
        let kept = edit.binary(Op::And, old, others);
        let new = edit.binary(Op::Or, kept, bits);
        edit.store(base, offset, new, access);
        return;
    }
    for (op, operand) in [(AtomicOp::And, others), (AtomicOp::Or, bits)] {
        let atomic = Record::new(Op::Atomic, Type::I32, [base, offset, operand]);
        edit.append(atomic.with_flags(op as u8).with_immediate(access.bits()));
    }
}
