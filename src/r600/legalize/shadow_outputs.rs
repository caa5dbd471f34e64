//! Keeps in a private array each output that cannot be kept in values, as when it is indexed at run time, and copies
//! the array out at the end. If its offsets become constant, the array is promoted like any other: a small one's do at
//! once, through [selects](choose_elements), and a larger one's may by unrolling.
//!
//! A geometry shader with such an output has all of them kept so, and copied out before each emit of their stream.
//!
//! Needs: nothing. Gives: outputs at the top level, in a vertex, evaluation or fragment shader.
//! Cost: nothing if that holds already; otherwise four walks. Out of room: nothing has changed.

use super::choose_elements;
use crate::Passes;
use crate::arena::{Scratch, Table};
use crate::error::{Error, Result};
use crate::ir::views::Memory;
use crate::ir::{Access, Builder, Ir, MemoryFlags, Op, Rewrites, Space, Stage, Type, Value, Variable};
use crate::passes::edit::add_or_undo;
use crate::passes::{Changed, Context, Step};
use crate::r600::stages::HAS_STAGES;

/// One for each component of each location and built-in, and more. It bounds the search for each store's.
const MOST_OUTPUTS: usize = 256;

pub(super) const STEP: Step = Step::new(Passes::empty(), run);

fn run(cx: &mut Context, scratch: Scratch) -> Result<Changed> {
    let ir = &mut *cx.ir;
    let is_geometry = HAS_STAGES && ir.stage() == Stage::Geometry;
    if !is_geometry && (ir.facts.has_top_level_outputs || !ir.stage().stores_outputs_once()) {
        return Ok(Changed::No);
    }
    let (mut outputs, mut shadows) = (scratch.list::<Shadowed>(0)?, scratch.table(ir.record_count(), Value::NONE)?);
    let is_access =
        |value: &Value| matches!(ir[*value].op(), Op::Load | Op::Store) && ir[*value].access().is_in(Space::Output);
    let mut note = |access: Value| {
        let output = ir[access].base();
        if ir[output].op() != Op::Variable {
            return Err(Error::unsupported("an output for each vertex, in this stage,").at(access.place()));
        }
        let is_new = !core::mem::replace(&mut shadows[output], output).is_some();
        if is_new { outputs.push(Shadowed { output, ..Shadowed::default() }) } else { Ok(()) }
    };
    if is_geometry {
        ir.body().filter(is_access).try_for_each(&mut note)
    } else {
        ir.stray_output_accesses().try_for_each(note)
    }?;
    if outputs.len() > MOST_OUTPUTS {
        return Err(Error::limit(MOST_OUTPUTS as u32, "output variables"));
    }
    for store in ir.body().filter(|&value| ir[value].op() == Op::Store && shadows[ir[value].base()].is_some()) {
        outputs
            .iter_mut()
            .filter(|shadowed| shadowed.output == ir[store].base())
            .for_each(|shadowed| shadowed.note(ir, store));
    }
    let mut expanded = scratch.list(0)?;
    add_or_undo(ir, |ir| {
        let mut builder = Builder::new(ir, scratch, Rewrites::empty(), 0)?;
        for shadowed in outputs.iter() {
            let shadow = Variable::new(Space::Private, builder.ir.variable(shadowed.output).bytes.get());
            shadows[shadowed.output] = builder.ir.declare_variable(&shadow, Value::NONE, Value::NONE)?;
            if !is_geometry {
                shadowed.copy_out(&mut builder, shadows[shadowed.output])?;
            }
        }
        let mut value = builder.ir.next(Value::ENTRY);
        while value.is_some() {
            if is_geometry && builder.ir[value].op() == Op::EmitVertex {
                builder.cursor = value;
                for shadowed in outputs.iter() {
                    if u16::from(builder.ir.variable(shadowed.output).stream) == builder.ir[value].immediate() {
                        shadowed.copy_out(&mut builder, shadows[shadowed.output])?;
                    }
                }
            }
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
    ir.facts.has_top_level_outputs = !is_geometry;
    cx.forget_census();
    Ok(Changed::Anything.only_if(!outputs.is_empty()))
}

/// An output that gets an array.
#[derive(Clone, Copy, Default)]
struct Shadowed {
    output: Value,
    /// The first and the last byte that a store may reach, and one more.
    stored: (u32, u32),
    /// Stored or built IR may use bytes that are in no whole element of the output's type. Then every dword is copied.
    has_stray_store: bool,
}

impl Shadowed {
    fn note(&mut self, ir: &Ir, store: Value) {
        let Memory { offset, data, .. } = ir[store].memory();
        let (output, offset, bytes) =
            (ir.variable(self.output), ir.constant(offset).map(|bits| bits as u32), ir[data].ty().bytes());
        let within = offset.and_then(|offset| offset.checked_rem(output.element_stride()));
        self.has_stray_store |= within.is_some_and(|within| within + bytes > output.ty().bytes());
        let (start, end) = offset.map_or((0, u32::MAX), |offset| (offset, offset.saturating_add(bytes)));
        self.stored = (if self.stored.1 == 0 { start } else { start.min(self.stored.0) }, end.max(self.stored.1));
    }

    /// Copies the components from the first to the last that is stored.
    fn copy_out(&self, builder: &mut Builder, shadow: Value) -> Result<()> {
        let variable = *builder.ir.variable(self.output);
        let (mut ty, mut stride, bytes) = (variable.ty(), variable.element_stride(), variable.bytes.get());
        // Each narrow component has a dword of its own, and so an access.
        let is_narrow = cfg!(feature = "wide") && ty.is_narrow();
        let is_irregular = bytes.checked_rem(stride).is_none_or(|rest| (1..ty.bytes()).contains(&rest));
        if !is_narrow && (self.has_stray_store || is_irregular) {
            (ty, stride) = (if ty.is_int() { Type::I32 } else { Type::F32 }, Type::F32.bytes());
        }
        let (size, mut start) = (if is_narrow { Type::F32.bytes() } else { ty.scalar().bytes() }, 0);
        let access = |space| Access::new(space, size, MemoryFlags::empty());
        while start < bytes.min(self.stored.1) && ty.bytes() <= bytes - start {
            let is_stored =
                |lane: &u32| start + size * (lane + 1) > self.stored.0 && start + size * lane < self.stored.1;
            let mut lanes = (0..ty.lanes() as u32).filter(is_stored);
            while let Some(first) = lanes.next() {
                let more = if is_narrow { 0 } else { lanes.by_ref().count() };
                let (offset, ty) = (builder.i32(start + size * first), ty.with_lanes(1 + more));
                let value = builder.load(ty, shadow, offset, access(Space::Private));
                builder.store(self.output, offset, value, access(Space::Output));
                builder.status()?;
            }
            start = start.saturating_add(stride);
        }
        Ok(())
    }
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
