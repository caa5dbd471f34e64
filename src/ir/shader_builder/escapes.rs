//! Gives phis to the values that are used outside their region.
//!
//! The caller may use a value wherever its definition dominates, as in any SSA form. Canonical IR is stricter: a value
//! leaves its arm or loop only through a phi. Which values leave is not known until they are used, so the builder lets
//! them, and mends the shader at its end.
//!
//! ```text
//! loop { %x = ...; if (c) break }        loop { %x = ...; if (c) break }
//!                                   ->   %last = phi [%x]
//! store %x                               store %last
//! ```
//!
//! The first walk finds such values. The second treats each as a variable that is written at its definition and read at
//! its uses, and [`Variables`] makes the phis. Phis are scalar, so a vector or an `Element` is made again from its scalars
//! where it is used. No record changes its id.

use crate::arena::{Key, List, Scratch};
use crate::bounded::MustFit;
use crate::error::Result;
use crate::ir::{Builder, Initial, Ir, Op, Rewrites, Traits, Type, Value, Var, Variables};

#[derive(Clone, Copy, Default)]
struct Note {
    /// The label that opens the region of its definition.
    region: Value,
    /// For such a label, whether the walk has left the region.
    is_closed: bool,
    /// If it is used outside its region, the variable that carries it.
    carrier: Option<Var>,
}

struct Escapes<'b, 'a, 's> {
    builder: Builder<'b, 'a, 's>,
    /// By value.
    notes: List<'s, Note>,
    variables: Variables<'s>,
    has_any: bool,
}

/// Takes settled IR whose ids are as the builder left them.
pub(super) fn mend(ir: &mut Ir, scratch: Scratch) -> Result<()> {
    let (notes, variables) = (scratch.list(ir.record_count())?, Variables::new(scratch, 0)?);
    let builder = Builder::new(ir, scratch, Rewrites::empty(), 0)?;
    let mut escapes = Escapes { builder, notes, variables, has_any: false };
    escapes.find(scratch)?;
    if escapes.has_any {
        escapes.carry()?;
        escapes.builder.ir.resolve_all();
    }
    Ok(())
}

impl Escapes<'_, '_, '_> {
    fn find(&mut self, scratch: Scratch) -> Result<()> {
        let (mut outer, mut region) = (scratch.list(8)?, Value::ENTRY);
        self.notes.resize(self.builder.ir.record_count(), Note::default())?;
        let mut value = self.builder.ir.next(Value::ENTRY);
        while value.is_some() {
            let op = self.builder.ir[value].op();
            if matches!(op, Op::Else | Op::Merge | Op::Exit) {
                self.notes[region].is_closed = true;
                region = outer.pop_top();
            }
            if matches!(op, Op::Block | Op::Else | Op::Loop) {
                outer.push(core::mem::replace(&mut region, value))?;
            }
            self.for_each_use(value, Self::note_use)?;
            self.notes[value].region = region;
            value = self.builder.ir.next(value);
        }
        Ok(())
    }

    /// Replaces each value that is used at `place` with what `visit` gives for it. A phi's input is used at the jump
    /// that brings it.
    fn for_each_use(&mut self, place: Value, visit: fn(&mut Self, Value) -> Result<Value>) -> Result<()> {
        self.builder.cursor = place;
        let record = self.builder.ir[place];
        let update = |this: &mut Self, user: Value, index: usize| {
            visit(this, this.builder.ir.operand(user, index)).map(|new| this.builder.ir.set_operand(user, index, new))
        };
        match record.op() {
            Op::Jump => {
                let mut phi = self.builder.ir.next(record.target());
                while self.builder.ir[phi].op() == Op::Phi {
                    if phi.index() < self.notes.len() {
                        update(self, phi, record.edge())?;
                    }
                    phi = self.builder.ir.next(phi);
                }
            }
            Op::Branch => update(self, place, 0)?,
            op if op == Op::Phi || op.is(Traits::LABEL) => {}
            _ => (0..record.count()).try_for_each(|index| update(self, place, index))?,
        }
        self.builder.status()
    }

    fn has_escaped(&self, value: Value) -> bool {
        self.notes[self.notes[value].region].is_closed
    }

    /// Gives the value to use in place of `value`.
    fn note_use(&mut self, value: Value) -> Result<Value> {
        let record = self.builder.ir[value];
        if !self.has_escaped(value) {
            return Ok(value);
        } else if record.op() != Op::Element && record.ty().lanes() == 1 {
            return self.note_scalar_use(value).map(|()| value);
        }
        let copy = if record.op() == Op::Element {
            self.note_scalar_use(record.index())?;
            self.builder.append(record)
        } else {
            let mut components = heapless::Vec::<Value, { Type::MAX_LANES }>::new();
            for index in 0..record.ty().lanes() {
                let component = self.builder.component(value, index);
                self.note_scalar_use(component)?;
                components.push(component).must_fit();
            }
            self.builder.vector(&components)
        };
        self.notes.resize(self.builder.ir.record_count(), Note::default()).map(|()| copy)
    }

    fn note_scalar_use(&mut self, value: Value) -> Result<()> {
        if self.has_escaped(value) && self.notes[value].carrier.is_none() {
            self.notes[value].carrier = Some(self.variables.declare(1, Initial::Undefined)?);
            self.has_any = true;
        }
        Ok(())
    }

    fn carry(&mut self) -> Result<()> {
        let mut value = self.builder.ir.next(Value::ENTRY);
        while value.is_some() {
            let next = self.builder.ir.next(value);
            self.for_each_use(value, |this, used| {
                let (carrier, ty) = (this.notes[used].carrier, this.builder.ty(used));
                Ok(carrier.map_or(used, |carrier| this.variables.read(&mut this.builder, carrier, ty)))
            })?;
            self.variables.follow(&mut self.builder, value)?;
            if let Some(carrier) = self.notes[value].carrier {
                self.variables.write(&mut self.builder, carrier, value);
            }
            value = next;
        }
        self.builder.status()
    }
}
