//! Turns the elements of a variable into SSA values: what the promotion of arrays and of outputs have in common.
//!
//! Each element becomes one of [`Variables`], which makes the phis. That tells from ids whether a value is visible after
//! a construct, so every value inside an if or a loop must have a higher id than its opening, as after a compaction.

use crate::analysis::moved_type;
use crate::arena::{List, Scratch, Table};
use crate::bounded::MustFit;
use crate::error::Result;
use crate::ir::{Builder, Initial, Ir, Op, Rewrites, Type, Value, Var, Variables};

/// The most scalars that are promoted at once, all variables together.
const MAX_SCALARS: u32 = 4096;

/// How a variable is used.
#[derive(Clone, Copy, Default)]
pub(super) struct Candidate {
    /// The scalar type of its first access. The others must have the same width.
    pub element: Type,
    /// Whether promoting it gains anything.
    pub is_wanted: bool,
    pub has_indexed_load: bool,
    pub is_declined: bool,
    /// Where its scalars start, among those of all promoted variables.
    pub first: u16,
}

impl Candidate {
    pub(super) fn is_promoted(self) -> bool {
        self.is_wanted && !self.is_declined
    }

    /// Takes note of a load, a store or an atomic operation. Says whether it is at a constant element.
    pub(super) fn note_access(&mut self, ir: &Ir, access: Value) -> bool {
        let (record, element) = (&ir[access], moved_type(ir, access).scalar());
        if self.element == Type::VOID {
            self.element = element;
        }
        let is_constant = constant_element(ir, access).is_some();
        self.has_indexed_load |= record.op() == Op::Load && !is_constant;
        self.is_declined |= element.bits() != self.element.bits()
            || record.access().is_volatile()
            || ir[record.base()].op() != Op::Variable
            || !(record.op() == Op::Load || (record.op() == Op::Store && is_constant));
        is_constant
    }
}

/// The scalars of all promoted variables.
#[derive(Clone, Copy, Default)]
pub(super) struct Scalars {
    pub count: u32,
    /// Whether a variable was declined for lack of more.
    pub is_full: bool,
}

/// Gives each promoted variable its place among the scalars, or declines it.
pub(super) fn assign_scalars(ir: &Ir, candidates: &mut Table<Candidate>) -> Scalars {
    let mut scalars = Scalars::default();
    for (value, variable) in ir.variables() {
        let candidate = &mut candidates[value];
        if candidate.is_promoted() {
            let length = variable.bytes.get().checked_div(candidate.element.bytes()).unwrap_or(0);
            if length > MAX_SCALARS - scalars.count {
                (candidate.is_declined, scalars.is_full) = (true, true);
            } else {
                candidate.first = scalars.count as u16;
                scalars.count += length;
            }
        }
    }
    scalars
}

/// The first element that a load or store reaches, if that is a constant and all its components are inside the array.
fn constant_element(ir: &Ir, access: Value) -> Option<usize> {
    let (array, offset, ty) = (ir[access].base(), ir[access].offset(), moved_type(ir, access));
    let (offset, size) = (ir.constant(offset)? as u32, ty.scalar().bytes());
    let is_inside = offset.checked_add(ty.bytes())? <= ir.variable(array).bytes.get();
    let element = offset.checked_div(size)?;
    (is_inside && element * size == offset).then_some(element as usize)
}

/// Finds the value of each load, adding the phis that this takes. It changes no older record.
pub(super) struct Forwarder<'f, 'b, 'a, 's> {
    pub builder: Builder<'b, 'a, 's>,
    pub variables: Variables<'s>,
    candidates: &'f Table<'s, Candidate>,
    /// Each load at a constant element, and its value.
    pub loads: List<'s, (Value, Value)>,
}

impl<'f, 'b, 'a, 's> Forwarder<'f, 'b, 'a, 's> {
    /// Walks the whole shader. Afterwards `variables` holds what each element is at the end.
    pub(super) fn run(
        ir: &'b mut Ir<'a>,
        scratch: Scratch<'s>,
        rewrites: Rewrites,
        candidates: &'f Table<'s, Candidate>,
        scalars: u32,
    ) -> Result<Self> {
        let mut forwarder = Self::new(ir, scratch, rewrites, candidates, scalars)?;
        forwarder.walk(&mut |_, _| {}).map(|()| forwarder)
    }

    pub(super) fn new(
        ir: &'b mut Ir<'a>,
        scratch: Scratch<'s>,
        rewrites: Rewrites,
        candidates: &'f Table<'s, Candidate>,
        scalars: u32,
    ) -> Result<Self> {
        let mut variables = Variables::new(scratch, scalars as usize)?;
        variables.declare(scalars as usize, Initial::Zero)?;
        let builder = Builder::new(ir, scratch, rewrites, 0)?;
        Ok(Self { builder, variables, candidates, loads: scratch.list(16)? })
    }

    /// `before` is called at each record.
    #[inline]
    pub(super) fn walk(&mut self, before: &mut impl FnMut(&mut Self, Value)) -> Result<()> {
        let mut value = self.builder.ir.next(self.builder.ir.before_work());
        while value.is_some() {
            let next = self.builder.ir.next(value);
            before(self, value);
            self.visit(value)?;
            self.builder.status()?;
            value = next;
        }
        Ok(())
    }

    fn visit(&mut self, value: Value) -> Result<()> {
        let record = &self.builder.ir[value];
        match record.op() {
            Op::Load | Op::Store if self.candidates[record.base()].is_promoted() => self.visit_access(value),
            _ => self.variables.follow(&mut self.builder, value),
        }
    }

    fn visit_access(&mut self, access: Value) -> Result<()> {
        let Some(element) = constant_element(self.builder.ir, access) else { return Ok(()) };
        let (record, ty) = (self.builder.ir[access], moved_type(self.builder.ir, access));
        let array = self.candidates[record.base()];
        let first = Var(array.first.into()).plus(element);
        self.builder.cursor = access;
        let mut components = heapless::Vec::<Value, { Type::MAX_LANES }>::new();
        for component in 0..ty.lanes() {
            if record.op() == Op::Store {
                let stored = self.builder.extract(record.data(), component);
                let stored = self.cast(stored, array.element);
                self.variables.write(&mut self.builder, first.plus(component), stored);
            } else {
                let held = self.variables.read(&mut self.builder, first.plus(component), array.element);
                components.push(self.cast(held, ty.scalar())).must_fit();
            }
        }
        if components.is_empty() { Ok(()) } else { self.loads.push((access, self.builder.vector(&components))) }
    }

    fn cast(&mut self, value: Value, ty: Type) -> Value {
        if self.builder.ty(value) == ty { value } else { self.builder.convert(Op::Bitcast, ty, value) }
    }
}
