//! Turns a private array whose stores all have constant offsets into values.
//!
//! Its loads at constant offsets become the values that were stored. The stores go too, unless a load at a run-time
//! offset still needs them. Cost: one walk, and a compaction and three more if there is such an array.
//! Out of room: nothing has changed.

use super::edit::add_or_undo;
use crate::analysis::Selection;
use crate::arena::{List, Scratch, Table};
use crate::bounded::MustFit;
use crate::error::Result;
use crate::ir::{Builder, Initial, Ir, Op, Rewrites, Space, Type, Value, Var, Variables};

/// The most scalars that are promoted at once, all arrays together.
const MAX_SCALARS: u32 = 4096;

/// How a private array is used.
#[derive(Clone, Copy, Default)]
struct Array {
    /// The scalar type of its first access. The others must have the same width.
    element: Type,
    has_constant_load: bool,
    has_indexed_load: bool,
    is_declined: bool,
    /// Where its scalars start, among those of all promoted arrays.
    first: u16,
}

impl Array {
    fn is_promoted(self) -> bool {
        self.has_constant_load && !self.is_declined
    }
}

/// Gives the number of loads replaced.
pub(super) fn run(ir: &mut Ir, scratch: Scratch) -> Result<u32> {
    if scratch.scope(|scratch| survey(ir, scratch).map(|(_, scalars)| scalars))? == 0 {
        return Ok(0);
    }
    // `Variables` tells from ids which values are visible where.
    ir.compact(scratch)?;
    let (arrays, scalars) = survey(ir, scratch)?;
    let loads = add_or_undo(ir, |ir| {
        let mut variables = Variables::new(scratch, scalars as usize)?;
        variables.declare(scalars as usize, Initial::Zero)?;
        let builder = Builder::new(ir, scratch, Rewrites::empty(), 0)?;
        Forwarder { builder, variables, arrays: &arrays, loads: scratch.list(16)? }.run()
    })?;
    for &(load, value) in loads.iter() {
        ir.replace(load, value);
    }
    remove_stores(ir, &arrays);
    Ok(loads.len() as u32)
}

fn accessed_type(ir: &Ir, access: Value) -> Type {
    ir[if ir[access].op() == Op::Store { ir[access].args[2] } else { access }].ty()
}

/// The first element that a load or store reaches, if that is a constant and all its lanes are inside the array.
fn constant_element(ir: &Ir, access: Value) -> Option<usize> {
    let ([array, offset, ..], ty) = (ir[access].args, accessed_type(ir, access));
    let (offset, size) = (ir.constant(offset)?, u64::from(ty.scalar().bytes()));
    let is_inside = offset + u64::from(ty.bytes()) <= ir.variable(array).bytes.get().into();
    let element = offset.checked_div(size)?;
    (is_inside && element * size == offset).then_some(element as usize)
}

/// Also gives how many scalars the promoted arrays have.
fn survey<'s>(ir: &Ir, scratch: Scratch<'s>) -> Result<(Table<'s, Array>, u32)> {
    let mut arrays = scratch.table(ir.record_count(), Array::default())?;
    for value in ir.body() {
        let (op, base) = (ir[value].op(), ir[value].args[0]);
        if !matches!(op, Op::Load | Op::Store | Op::Atomic) || ir[value].access().space() != Space::Private {
            continue;
        }
        let (array, element) = (&mut arrays[base], accessed_type(ir, value).scalar());
        if array.element == Type::VOID {
            array.element = element;
        }
        array.is_declined |= element.bits() != array.element.bits() || ir[value].access().is_volatile();
        match (op, constant_element(ir, value)) {
            _ if ir[base].op() != Op::Variable => array.is_declined = true,
            (Op::Load, Some(_)) => array.has_constant_load = true,
            (Op::Load, None) => array.has_indexed_load = true,
            (Op::Store, Some(_)) => {}
            _ => array.is_declined = true,
        }
    }
    let mut scalars = 0;
    for (value, variable) in ir.variables() {
        let array = &mut arrays[value];
        let length = variable.bytes.get().checked_div(array.element.bytes()).unwrap_or(0);
        array.is_declined |= length > MAX_SCALARS - scalars;
        if array.is_promoted() {
            array.first = scalars as u16;
            scalars += length;
        }
    }
    Ok((arrays, scalars))
}

/// Finds the value of each load, adding the phis that this takes. It changes no older record.
struct Forwarder<'f, 'b, 'a, 's> {
    builder: Builder<'b, 'a, 's>,
    variables: Variables<'s>,
    arrays: &'f Table<'s, Array>,
    loads: List<'s, (Value, Value)>,
}

impl<'s> Forwarder<'_, '_, '_, 's> {
    fn run(mut self) -> Result<List<'s, (Value, Value)>> {
        let mut value = self.builder.ir.next(Value::ENTRY);
        while value.is_some() {
            let next = self.builder.ir.next(value);
            self.visit(value)?;
            self.builder.status()?;
            value = next;
        }
        Ok(self.loads)
    }

    fn visit(&mut self, value: Value) -> Result<()> {
        let ir = &*self.builder.ir;
        let first = ir[value].args[0];
        match ir[value].op() {
            Op::Branch => self.variables.begin_selection()?,
            Op::Else => self.variables.switch_arms(),
            Op::Merge => {
                let arrives = Selection::at_merge(ir, value).arms.map(|arm| !arm.breaks(ir));
                self.variables.end_selection(&mut self.builder, first, arrives);
            }
            Op::Loop => self.variables.begin_loop(value)?,
            Op::Jump if ir[first].op() == Op::Exit => drop(self.variables.note_break()?),
            Op::Exit => self.variables.end_loop(&mut self.builder)?,
            Op::Load | Op::Store if self.arrays[first].is_promoted() => self.visit_access(value)?,
            _ => {}
        }
        Ok(())
    }

    fn visit_access(&mut self, access: Value) -> Result<()> {
        let Some(element) = constant_element(self.builder.ir, access) else { return Ok(()) };
        let (record, ty) = (self.builder.ir[access], accessed_type(self.builder.ir, access));
        let array = self.arrays[record.args[0]];
        let first = Var(array.first.into()).plus(element);
        self.builder.cursor = access;
        let mut lanes = heapless::Vec::<Value, { Type::MAX_LANES }>::new();
        for lane in 0..ty.lanes() {
            if record.op() == Op::Store {
                let stored = self.builder.extract(record.args[2], lane);
                let stored = self.cast(stored, array.element);
                self.variables.write(&mut self.builder, first.plus(lane), stored);
            } else {
                let held = self.variables.read(&mut self.builder, first.plus(lane), array.element);
                lanes.push(self.cast(held, ty.scalar())).must_fit();
            }
        }
        if lanes.is_empty() { Ok(()) } else { self.loads.push((access, self.builder.vector(&lanes))) }
    }

    fn cast(&mut self, value: Value, ty: Type) -> Value {
        if self.builder.ty(value) == ty { value } else { self.builder.convert(Op::Bitcast, ty, value) }
    }
}

fn remove_stores(ir: &mut Ir, arrays: &Table<Array>) {
    let mut value = ir.next(Value::ENTRY);
    while value.is_some() {
        let is_unread = |array: Array| array.is_promoted() && !array.has_indexed_load;
        if ir[value].op() == Op::Store && is_unread(arrays[ir[value].args[0]]) {
            ir.remove(value);
        }
        value = ir.next(value);
    }
}
