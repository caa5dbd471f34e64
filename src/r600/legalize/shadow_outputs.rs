//! Keeps in a private array each output that cannot be kept in values, as when it is indexed at run time, and copies
//! the array out at the end. If its offsets become constant, the array is promoted like any other: a small one's do at
//! once, through [selects](choose_elements), and a larger one's may by unrolling.
//!
//! Needs: nothing. Gives: outputs at the top level, in a stage that the back end has.
//! Cost: nothing if that holds already; otherwise four walks. Out of room: nothing has changed.

use super::choose_elements;
use crate::Passes;
use crate::arena::{Scratch, Table};
use crate::error::{Error, Result};
use crate::ir::views::Memory;
use crate::ir::{Access, Builder, Ir, MemoryFlags, Op, Rewrites, Space, Stage, Type, Value, Variable};
use crate::passes::edit::add_or_undo;
use crate::passes::{Changed, Context, Step};

pub(super) const STEP: Step = Step::new(Passes::empty(), run);

fn run(cx: &mut Context, scratch: Scratch) -> Result<Changed> {
    let ir = &mut *cx.ir;
    if ir.facts.has_top_level_outputs {
        return Ok(Changed::No);
    }
    let (mut outputs, mut shadows) = (scratch.list::<Value>(0)?, scratch.table(ir.record_count(), Value::NONE)?);
    for access in ir.stray_output_accesses() {
        let base = ir[access].base();
        if !matches!(ir.stage(), Stage::Vertex | Stage::Fragment) {
            // The back end refuses the stage.
            return Ok(Changed::No);
        } else if ir[base].op() != Op::Variable {
            return Err(Error::unsupported("an output for each vertex, in this stage,").at(access.place()));
        } else if !core::mem::replace(&mut shadows[base], base).is_some() {
            outputs.push(base)?;
        }
    }
    let mut has_stray_store = scratch.table(ir.record_count(), false)?;
    for store in ir.body().filter(|&value| ir[value].op() == Op::Store) {
        let base = ir[store].base();
        has_stray_store[base] |= shadows[base].is_some() && falls_between_elements(ir, store);
    }
    let mut expanded = scratch.list(0)?;
    add_or_undo(ir, |ir| {
        let mut builder = Builder::new(ir, scratch, Rewrites::empty(), 0)?;
        for &output in outputs.iter() {
            shadows[output] = add_shadow(&mut builder, output, has_stray_store[output])?;
        }
        let mut value = builder.ir.next(Value::ENTRY);
        while value.is_some() {
            if let Some(shadow) = shadow_of(builder.ir, value, &shadows)
                && let Some(loaded) = choose_elements::expand(&mut builder, value, shadow)
            {
                expanded.push((value, loaded))?;
            }
            value = builder.ir.next(value);
        }
        builder.status()
    })?;
    for &(access, loaded) in expanded.iter() {
        if loaded.is_some() { ir.replace(access, loaded) } else { ir.remove(access) }
    }
    redirect(ir, &shadows);
    ir.facts.has_top_level_outputs = true;
    cx.forget_census();
    Ok(Changed::Anything.only_if(!outputs.is_empty()))
}

fn falls_between_elements(ir: &Ir, store: Value) -> bool {
    let Memory { base, offset, data } = ir[store].memory();
    let output = ir.variable(base);
    let within = ir.constant(offset).and_then(|offset| (offset as u32).checked_rem(output.element_stride()));
    within.is_some_and(|within| within + ir[data].ty().bytes() > output.ty().bytes())
}

/// Stored or built IR may use bytes that are in no whole element of the output's type. Then every dword is copied.
fn add_shadow(builder: &mut Builder, output: Value, has_stray_store: bool) -> Result<Value> {
    let variable = *builder.ir.variable(output);
    let (mut ty, mut stride, bytes) = (variable.ty(), variable.element_stride(), variable.bytes.get());
    if has_stray_store || bytes.checked_rem(stride).is_none_or(|rest| (1..ty.bytes()).contains(&rest)) {
        (ty, stride) = (if ty.is_int() { Type::I32 } else { Type::F32 }, Type::F32.bytes());
    }
    let shadow = Variable::new(Space::Private, bytes);
    let shadow = builder.ir.declare_variable(&shadow, Value::NONE, Value::NONE)?;
    let access = |space| Access::new(space, ty.scalar().bytes(), MemoryFlags::empty());
    let mut start = 0;
    while start < bytes && ty.bytes() <= bytes - start {
        let offset = builder.i32(start);
        let value = builder.load(ty, shadow, offset, access(Space::Private));
        builder.store(output, offset, value, access(Space::Output));
        builder.status()?;
        start = start.saturating_add(stride);
    }
    Ok(shadow)
}

/// The array that `value` should go to, if it is an access to an output that has one. Records that are newer than the
/// table are the final copies, and keep their outputs.
fn shadow_of(ir: &Ir, value: Value, shadows: &Table<Value>) -> Option<Value> {
    let is_old_access = matches!(ir[value].op(), Op::Load | Op::Store) && usize::from(value.id()) < shadows.len();
    is_old_access.then(|| shadows[ir[value].base()]).filter(|shadow| shadow.is_some())
}

fn redirect(ir: &mut Ir, shadows: &Table<Value>) {
    let mut value = ir.next(Value::ENTRY);
    while value.is_some() {
        if let Some(shadow) = shadow_of(ir, value, shadows) {
            let access = Access::new(Space::Private, ir[value].access().alignment(), MemoryFlags::empty());
            ir[value] = ir[value].with_immediate(access.0);
            ir[value].set_base(shadow);
        }
        value = ir.next(value);
    }
}
