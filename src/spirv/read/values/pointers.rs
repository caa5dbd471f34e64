//! Operands that are pointers. A [`Pointer`] is too large for the table of ids, so an operand only refers to one.

use super::{Values, wrong_type};
use crate::error::{Error, Result};
use crate::ir::{Space, Type, Value};
use crate::lower::{Components, Pointer, Rvalue, TypeId, splat};
use crate::spirv::read::ids::{Kind, Local, Operand, SharedPointer, bad_id};

/// The pointers and aggregates that existed at some point; see [`Values::release`].
#[derive(Clone, Copy, Default)]
pub(in crate::spirv::read) struct Mark {
    pointers: u32,
    aggregates: crate::lower::values::Mark,
}

impl Values<'_, '_> {
    #[cfg_attr(not(small), inline(always))]
    pub(in crate::spirv::read) fn pointer(&mut self, id: u32) -> Result<Pointer> {
        let operand = self.operand(id)?;
        self.as_pointer(id, operand)
    }

    /// What the `operand` that `id` stands for points to.
    #[cfg_attr(not(small), inline(always))]
    pub(in crate::spirv::read) fn as_pointer(&mut self, id: u32, operand: Operand) -> Result<Pointer> {
        if let Some(SharedPointer { number, offset }) = operand.as_pointer() {
            let shared = &self.pointers[number];
            Ok(if shared.address.is_some() { *shared } else { shared.moved(operand.ty(), offset) })
        } else if let Some(Local { first, origin }) = operand.as_local() {
            let mut pointer = Pointer::to_variables(operand.ty(), first);
            pointer.origin = origin;
            Ok(pointer)
        } else {
            self.value_as_pointer(id, operand.kind, operand.ty(), operand.rvalue().components()[0])
        }
    }

    #[cold]
    fn value_as_pointer(&mut self, id: u32, kind: Kind, ty: TypeId, address: Value) -> Result<Pointer> {
        if kind == Kind::Unbound {
            return Err(Error::unsupported("the use of an image or a sampler that is undefined"));
        }
        let pointer = self.lower.pointer_at(ty, address).filter(|_| kind == Kind::Value && ty.shape == Type::I64);
        pointer.ok_or(bad_id("expected a pointer, and found id", id))
    }

    /// The scalars of a large value, or the i64 or the reference that a pointer stands for.
    #[cold]
    pub(super) fn as_value(&mut self, id: u32, operand: Operand) -> Result<Rvalue> {
        if let Some(source) = self.source_of(operand) {
            return self.load_as(id, &source, operand.ty());
        }
        let pointer = self.as_pointer(id, operand).ok();
        if let Some(logical) = pointer.filter(|pointer| !pointer.address.is_some())
            && crate::subset::READS_EVERYTHING
            && self.references.are_allowed
        {
            return self.reference_to(id, logical);
        }
        let pointer = pointer.filter(|pointer| pointer.address.is_some());
        let address = self.lower.address_of(&pointer.ok_or(bad_id("expected a value, and found id", id))?);
        Ok(Rvalue::vector(TypeId { shape: Type::I64, ..operand.ty() }, splat(address)))
    }

    /// The variable or element in `space` that `id` was loaded from, or points to.
    pub(in crate::spirv::read) fn resource(&mut self, id: u32, space: Space) -> Result<Value> {
        let pointer = self.pointer(id)?;
        if pointer.space != space || pointer.element_levels != 0 {
            return Err(wrong_type(id));
        }
        Ok(self.lower.base(&pointer))
    }

    /// An operand that stands for `pointer`.
    #[cfg_attr(not(small), inline(always))]
    pub(in crate::spirv::read) fn keep_pointer(&mut self, pointer: Pointer) -> Result<Operand> {
        if let Some(first) = pointer.as_variables() {
            return Ok(Operand::local(pointer.ty, Local { first, origin: pointer.origin }));
        }
        let shared = SharedPointer { number: self.pointers.len() as u32, offset: pointer.offset };
        self.pointers.push(pointer).map(|()| Operand::pointer(pointer.ty, shared))
    }

    #[cfg_attr(not(small), inline(always))]
    pub(in crate::spirv::read) fn define_pointer(&mut self, id: u32, pointer: Pointer) -> Result<()> {
        let operand = self.keep_pointer(pointer)?;
        self.define_operand(id, operand)
    }

    /// As `define`, but a pointer that holds no value is visible to the end of its call.
    #[cfg_attr(not(small), inline(always))]
    pub(in crate::spirv::read) fn define_operand(&mut self, id: u32, operand: Operand) -> Result<()> {
        self.define_in(
            if operand.kind == Kind::Local { self.frame.region } else { self.lower.flow.region() },
            id,
            operand,
        )
    }

    /// As [`Lower::load_plainly`](crate::lower::Lower::load_plainly).
    #[cfg_attr(not(small), inline(always))]
    pub(in crate::spirv::read) fn load_plainly(&mut self, shape: Type, shared: SharedPointer) -> Option<Components> {
        self.lower.load_plainly(self.pointers.get(shared.number as usize)?, shape, shared.offset)
    }

    /// As [`Lower::store_plainly`](crate::lower::Lower::store_plainly).
    #[cfg_attr(not(small), inline(always))]
    pub(in crate::spirv::read) fn store_plainly(&mut self, shared: SharedPointer, vector: Rvalue) -> Option<()> {
        self.lower.store_plainly(self.pointers.get(shared.number as usize)?, shared.offset, vector)
    }

    #[cfg_attr(not(small), inline(always))]
    pub(in crate::spirv::read) fn shared_pointer(&self, number: u32) -> Option<&Pointer> {
        self.pointers.get(number as usize)
    }

    /// As [`Lower::store`](crate::lower::Lower::store).
    pub(in crate::spirv::read) fn store(&mut self, pointer: &Pointer, value: Rvalue) -> Result<()> {
        // In an attempt that is lost, a constant table is not yet memory. Inside a loop each scalar would take a phi.
        const SMALL_TABLE: u32 = 16;
        if self.retry.is_due
            && !pointer.is_memory()
            && self.lower.types[value.ty].scalars > SMALL_TABLE
            && !value.ty.is_vector()
            && self.lower.is_constant(value)
        {
            return self.lower.count_scalars(value.ty).map(drop);
        }
        self.lower.store(pointer, value)
    }

    pub(in crate::spirv::read) fn mark(&self) -> Mark {
        Mark { pointers: self.pointers.len() as u32, aggregates: self.lower.mark() }
    }

    /// Takes back the room of what has been made since `mark`, at the end of a call.
    pub(in crate::spirv::read) fn release(&mut self, mark: Mark) {
        self.pointers.truncate(mark.pointers as usize);
        self.lower.release(mark.aggregates);
    }
}
