//! Ids that are used after their region has closed.
//!
//! The first such use marks the id, and loses the attempt. In the next, the id has variables of the flow: its definition
//! writes them, each use reads them, and the flow makes the phis.

use super::Values;
use crate::error::{Error, Result};
use crate::ir::{Region, Type, Var};
use crate::lower::{Pointer, TypeId};
use crate::spirv::read::ids::{Entry, Kind, Marks, Operand, bad_id, defined_twice};
use crate::spirv::read::op;
use crate::spirv::read::words::Instruction;

#[derive(Clone, Copy, Default)]
pub(super) struct Escape {
    function: u16,
    /// Its first variable, counted from its function's.
    variable: u32,
    /// A value's type. Otherwise it is a pointer.
    ty: Option<TypeId>,
    /// The pointer as it was last defined, and the call in which that was.
    pointer: Option<(Pointer, Region)>,
}

/// A pointer's variables hold its run-time parts.
const POINTER_TYPES: [Type; 3] = [Type::I32, Type::I64, Type::I32];

const fn not_defined(id: u32) -> Error {
    bad_id("a use is not dominated by the definition of id", id)
}

impl Values<'_, '_> {
    /// If the result of an `instruction` of `function` is marked, gives it the variables from `variable` on.
    /// Says how many it takes.
    pub(in crate::spirv::read) fn add_escape(
        &mut self,
        instruction: Instruction,
        function: u16,
        variable: u32,
    ) -> Result<u32> {
        let id = instruction.result();
        let ty = match *self.ids.get(instruction.result_type())? {
            // Made from an address, it is that address.
            Entry::Type(ty) if instruction.opcode() == op::ConvertUToAccelerationStructureKHR => {
                Some(TypeId { shape: Type::I64, ..ty })
            }
            Entry::Type(ty) => Some(ty).filter(|&ty| self.lower.types[ty].is_data()),
            Entry::ReferenceType(_, ty) => Some(ty),
            Entry::PointerType(_) => None,
            _ => return Ok(0),
        };
        if !self.ids.marks(id)?.contains(Marks::ESCAPES) {
            return Ok(0);
        }
        self.ids.declare(id, Entry::Escaping(self.escapes.len() as u32))?;
        self.escapes.push(Escape { function, variable, ty, pointer: None })?;
        match ty {
            None => Ok(POINTER_TYPES.len() as u32),
            Some(ty) if ty.is_vector() => Ok(ty.shape.lanes() as u32),
            Some(ty) => self.lower.count_scalars(ty),
        }
    }

    /// The operand that `id` stands for, when its `entry` is not a visible one.
    #[cold]
    pub(super) fn hidden_operand(&mut self, id: u32, entry: Entry) -> Result<Operand> {
        match entry {
            Entry::Escaping(number) => self.recall(id, number),
            Entry::Operand(operand) if matches!(operand.kind, Kind::Value | Kind::Pointer | Kind::Unloaded) => {
                let marks = self.ids.marks(id)?;
                if !marks.contains(Marks::ESCAPES) {
                    marks.insert(Marks::ESCAPES);
                    (self.retry.is_due, self.retry.has_escapes) = (true, true);
                }
                if self.retry.is_due { self.stand_in(id, operand) } else { Err(not_defined(id)) }
            }
            Entry::Operand(_) => Err(not_defined(id)),
            _ => Err(bad_id("expected a value or a pointer, and found id", id)),
        }
    }

    /// Something of the right type, so that an attempt that is lost can go on.
    fn stand_in(&mut self, id: u32, operand: Operand) -> Result<Operand> {
        let Some(shared) = operand.as_pointer() else { return self.lower.undefined(operand.ty()).map(Operand::value) };
        let pointer = self.pointers.get(shared.number as usize).filter(|pointer| pointer.is_memory());
        pointer.map(|_| operand).ok_or(not_defined(id))
    }

    /// An escape of the current function, and its first variable.
    fn escape(&self, id: u32, number: u32) -> Result<(Escape, Var)> {
        let escape = Some(self.escapes[number]).filter(|escape| escape.function == self.frame.function);
        escape.map(|escape| (escape, self.frame.variables.plus(escape.variable as usize))).ok_or(not_defined(id))
    }

    /// Defines `id` as the operand that is in transit.
    #[cold]
    pub(super) fn define_escaping(&mut self, id: u32) -> Result<()> {
        let (operand, Entry::Escaping(number)) = (self.in_transit, *self.ids.get(id)?) else {
            return Err(defined_twice(id));
        };
        let (escape, first) = self.escape(id, number)?;
        if let Some(ty) = escape.ty {
            let value = if operand.kind == Kind::Value { operand.rvalue() } else { self.as_value(id, operand)? };
            return match value.ty.matches(ty) {
                true => self.store(&Pointer::to_variables(ty, first), value),
                false => Err(defined_twice(id)),
            };
        }
        let mut pointer = self.as_pointer(id, operand)?;
        for (index, part) in pointer.run_time_parts().into_iter().enumerate().filter(|(_, part)| part.is_some()) {
            self.lower.flow.write(first.plus(index), *part);
        }
        self.escapes[number].pointer = Some((pointer, self.frame.region));
        Ok(())
    }

    fn recall(&mut self, id: u32, number: u32) -> Result<Operand> {
        let (escape, first) = self.escape(id, number)?;
        if let Some(ty) = escape.ty {
            return self.lower.load(&Pointer::to_variables(ty, first)).map(Operand::value);
        }
        let (mut pointer, _) = escape.pointer.filter(|&(_, call)| call == self.frame.region).ok_or(not_defined(id))?;
        for (index, (part, ty)) in pointer.run_time_parts().into_iter().zip(POINTER_TYPES).enumerate() {
            if part.is_some() {
                *part = self.lower.flow.read(first.plus(index), ty);
            }
        }
        self.keep_pointer(pointer)
    }
}
