//! Keeps in memory whatever is needed after a trace or a callable: live values, and the hit that a trace overwrites.
//!
//! A value is stored where it is made, and loaded at the start of each later [epoch](super::epochs) that uses it.
//! Constants in read-only memory are loaded again instead, and address arithmetic is done again, which keeps its known
//! bits. The memory is more payloads, which [`lower_rays`](super::lower_rays) puts in the frame.
//!
//! Needs: no dead values. Gives: no value that outlives a call, until the IR is numbered again.
//! Cost: a few walks. Out of room: each of the two steps is done or not.

use super::epochs;
use super::ray_layout::{self, Field};
use crate::Passes;
use crate::arena::{Scratch, Table};
use crate::bounded::Bounded;
use crate::error::Result;
use crate::ir::{Access, Ir, MemoryFlags, Op, Record, Space, Traits, Type, Value, Variable};
use crate::passes::memory::Edit;
use crate::passes::{Changed, Context, Step};

/// The most instructions that are done again for one use.
const MAX_REDONE: usize = 4;

#[derive(Clone, Copy, Default)]
struct Saved {
    is_needed: bool,
    area: Value,
    offset: u32,
    /// Its latest copy, and the epoch that this is in.
    copy: Value,
    epoch: Value,
}

struct Saver<'s> {
    epochs: Table<'s, Value>,
    saved: Table<'s, Saved>,
    /// Values that are stored together share a payload, so that its chunks are written whole.
    area: Value,
}

pub(crate) const STEP: Step = Step::new(Passes::empty(), run);

fn run(cx: &mut Context, scratch: Scratch) -> Result<Changed> {
    let ir = &mut *cx.ir;
    if !ir.body().any(|value| ir[value].is_call() && ir[value].op() != Op::Traverse) {
        return Ok(Changed::No);
    }
    let copied = Edit::run(ir, scratch, copy_hit_state)?;
    Edit::run(ir, scratch, |edit, scratch| {
        let (epochs, saved) =
            (epochs::find(edit.ir, scratch)?, scratch.table(edit.ir.record_count(), Saved::default())?);
        let mut saver = Saver { epochs, saved, area: Value::NONE };
        saver.each_late_use(edit, |saver, edit, late| {
            let (source, _) = recipe(edit.ir, edit.ir.operand(late.user, late.operand.into()));
            saver.saved[source].is_needed = true;
        })?;
        edit.each_instruction(|edit, value| {
            if edit.ir[value].op().is(Traits::LABEL) || edit.ir[value].is_call() {
                saver.area = Value::NONE;
            }
            let is_needed = saver.is_old(value) && saver.saved[value].is_needed;
            if is_needed { saver.store(edit, value) } else { Ok(()) }
        })?;
        saver.each_late_use(edit, Saver::restore)
    })
    .map(|saved| if saved == Changed::No { copied } else { saved })
}

/// Makes the loads of hit state that may follow a call read a copy, which is taken at the entry.
fn copy_hit_state(edit: &mut Edit, scratch: Scratch) -> Result<()> {
    let (epochs, entry) = (epochs::find(edit.ir, scratch)?, edit.ir.next(Value::ENTRY));
    let mut copies = scratch.table(edit.ir.record_count(), Value::NONE)?;
    edit.each_instruction(|edit, value| {
        let load = edit.ir[value];
        if load.op() == Op::Load && epochs[value] != entry && is_hit_state(edit.ir, load.base()) {
            let (base, offset) = (load.base(), load.offset());
            if !copies[base].is_some() {
                edit.cursor = entry;
                copies[base] = copy_variable(edit, base)?;
            }
            edit.cursor = value;
            let copy = edit.load(load.ty(), copies[base], offset, load.access().in_space(Space::Payload));
            edit.replace(value, copy);
        }
        edit.status()
    })
}

fn copy_variable(edit: &mut Edit, original: Value) -> Result<Value> {
    let (space, bytes) = (edit.ir.variable(original).space(), edit.ir.variable(original).bytes.get());
    let copy = edit.ir.declare_variable(&Variable::new(Space::Payload, bytes), Value::NONE, Value::NONE)?;
    let mut done = 0;
    while let Some(ty) = [Type::I32, Type::I16, Type::I8].into_iter().find(|ty| ty.bytes() <= bytes - done) {
        let offset = edit.i32(done);
        let part = edit.load(ty, original, offset, access(space, ty));
        edit.store(copy, offset, part, access(Space::Payload, ty));
        edit.status()?;
        done += ty.bytes();
    }
    Ok(copy)
}

/// An operand that comes from an earlier epoch.
#[derive(Clone, Copy)]
struct LateUse {
    user: Value,
    operand: u8,
    epoch: Value,
}

/// Whether a trace overwrites what `variable` stands for.
fn is_hit_state(ir: &Ir, variable: Value) -> bool {
    let variable = ir.variable(variable);
    let field = variable.built_in().and_then(|built_in| ray_layout::built_in(ir.stage(), built_in));
    variable.space() == Space::HitAttribute || field.is_some_and(|field| !matches!(field, Field::HotZone(_)))
}

/// If `value` is cheap to make again: the one operand that it needs for that. The others are constants.
fn needed_operand(ir: &Ir, value: Value) -> Option<usize> {
    let is_constant = |value: Value| ir[value].op().is(Traits::GLOBAL);
    let is_fixed = |load: Value| {
        let load = &ir[load];
        load.op() == Op::Load
            && load.is_pure()
            && is_constant(load.base())
            && is_constant(load.offset())
            && !is_hit_state(ir, load.base())
    };
    let record = &ir[value];
    let is_cheap = match record.op() {
        Op::Element => return Some(1),
        Op::IAdd | Op::IMul | Op::Shl => is_constant(record.rhs()),
        Op::Vector => {
            record.count() <= Record::INLINE_OPERANDS
                && ir.operands(value).iter().all(|&component| is_constant(component))
        }
        Op::Extract => is_fixed(record.vector()),
        _ => is_fixed(value),
    };
    is_cheap.then_some(0)
}

/// The value to save for the sake of `value`, and the instructions that lead from it to `value`, the last first.
fn recipe(ir: &Ir, mut value: Value) -> (Value, heapless::Vec<(Value, usize), MAX_REDONE>) {
    let mut steps = heapless::Vec::new();
    while let Some(operand) = needed_operand(ir, value)
        && steps.push((value, operand)).is_ok()
    {
        value = ir.operand(value, operand);
    }
    (value, steps)
}

/// Memory holds no bool.
fn stored_type(ty: Type) -> Type {
    if ty.scalar() == Type::BOOL { Type::I32.with_lanes(ty.lanes()) } else { ty }
}

fn access(space: Space, ty: Type) -> Access {
    Access::new(space, ty.scalar().bytes(), MemoryFlags::empty())
}

impl Saver<'_> {
    fn is_old(&self, value: Value) -> bool {
        usize::from(value.id()) < self.epochs.len()
    }

    /// A phi's operand is used at the jump that brings it.
    fn each_late_use(&mut self, edit: &mut Edit, visit: fn(&mut Self, &mut Edit, LateUse)) -> Result<()> {
        edit.each_instruction(|edit, value| {
            let record = edit.ir[value];
            if !self.is_old(value) || record.op() == Op::Phi {
                return Ok(());
            }
            let epoch = self.epochs[value];
            let check = |this: &mut Self, edit: &mut Edit, user: Value, operand: u8| {
                let used = edit.ir.operand(user, operand.into());
                let op = edit.ir[used].op();
                let is_value = used.is_some() && !op.is_any(Traits::GLOBAL | Traits::LABEL | Traits::TERMINATOR);
                if is_value && this.epochs[used] != epoch {
                    visit(this, edit, LateUse { user, operand, epoch });
                }
            };
            (0..record.count() as u8).for_each(|operand| check(self, edit, value, operand));
            let mut phi = if record.op() == Op::Jump { edit.ir.next(record.target()) } else { Value::NONE };
            while edit.ir[phi].op() == Op::Phi {
                check(self, edit, phi, record.immediate() as u8);
                phi = edit.ir.next(phi);
            }
            edit.status()
        })
    }

    fn store(&mut self, edit: &mut Edit, mut value: Value) -> Result<()> {
        let ty = stored_type(edit.ty(value));
        if !self.area.is_some() {
            self.area = edit.ir.declare_variable(&Variable::new(Space::Payload, 0), Value::NONE, Value::NONE)?;
        }
        let offset = edit.ir.variable(self.area).bytes.get().next_multiple_of(ty.scalar().bytes().max(1));
        edit.ir.describe(self.area, &Variable::new(Space::Payload, offset + ty.bytes()));
        self.saved[value] = Saved { area: self.area, offset, ..self.saved[value] };
        edit.cursor = epochs::after(edit.ir, value);
        if ty != edit.ty(value) {
            value = edit.vector_with(ty.lanes(), |edit, component| {
                let (truth, one, zero) = (edit.extract(value, component), edit.i32(1), edit.i32(0));
                edit.select(truth, one, zero)
            });
        }
        let offset = edit.i32(offset);
        edit.store(self.area, offset, value, access(Space::Payload, ty));
        edit.status()
    }

    fn restore(&mut self, edit: &mut Edit, late: LateUse) {
        let (mut value, steps) = recipe(edit.ir, edit.ir.operand(late.user, late.operand.into()));
        edit.cursor = late.epoch;
        if !edit.ir[value].op().is(Traits::GLOBAL) {
            value = self.load(edit, value, late.epoch);
        }
        for &(step, operand) in steps.iter().rev() {
            let mut record = edit.ir[step];
            record.args[Bounded(operand)] = value;
            value = edit.append(record);
        }
        edit.set_operand(late.user, late.operand, value);
    }

    fn load(&mut self, edit: &mut Edit, value: Value, epoch: Value) -> Value {
        if self.saved[value].epoch != epoch {
            let (ty, offset) = (stored_type(edit.ty(value)), edit.i32(self.saved[value].offset));
            let mut copy = edit.load(ty, self.saved[value].area, offset, access(Space::Payload, ty));
            if ty != edit.ty(value) {
                copy = edit.vector_with(ty.lanes(), |edit, component| {
                    let bits = edit.extract(copy, component);
                    edit.with_constant(Op::INe, bits, 0)
                });
            }
            self.saved[value] = Saved { copy, epoch, ..self.saved[value] };
        }
        self.saved[value].copy
    }
}
