//! Finds what must be written. Offsets that become access chains, and components that are put back together, need not be.

use bitflags::bitflags;

use super::Writer;
use super::arithmetic::{factors, source_of};
use super::places::Offset;
use crate::ir::views::Memory;
use crate::ir::{MemoryFlags, Op, Space, Traits, Type, Value, VariableFlags};

bitflags! {
    #[derive(Clone, Copy)]
    pub(super) struct Uses: u8 {
        const NEEDED = 1 << 0;
        /// The rest say how a variable is accessed.
        const VOLATILE = 1 << 1;
        const COHERENT = 1 << 2;
        const AS_FLOATS = 1 << 3;
        const AS_OTHERS = 1 << 4;
        /// It is volatile only by its accesses, and no storage buffer, which would take a decoration instead.
        const VOLATILE_OPERAND = 1 << 5;
    }
}

impl Uses {
    /// An integer that is kept as a float could be flushed as a denormal.
    pub(super) fn is_all_floats(self) -> bool {
        self.contains(Uses::AS_FLOATS) && !self.contains(Uses::AS_OTHERS)
    }
}

impl Writer<'_, '_> {
    pub(super) fn find_uses(&mut self) {
        let ir = self.ir;
        let mut value = ir.prev(Value::NONE);
        while value != Value::ENTRY && value.is_some() {
            let op = ir[value].op();
            if op == Op::Exit {
                // Only a loop's phis use values that come after them.
                ir.phis(ir[value].opener()).for_each(|phi| self.need_operands(phi));
            } else if op == Op::Store && self.table_of(ir[value].base()).is_some() {
                // The table's initialiser has it.
            } else if ir.has_effect(value) || op.is(Traits::TERMINATOR) || op == Op::Phi {
                self.need(value);
            }
            if self.uses[value].contains(Uses::NEEDED) {
                self.need_operands(value);
            }
            value = ir.prev(value);
        }
    }

    fn need(&mut self, value: Value) {
        self.uses[value] |= Uses::NEEDED;
    }

    fn need_components(&mut self, components: &[Value]) {
        match source_of(self.ir, components) {
            Some(source) => self.need(source),
            None => components.iter().for_each(|&component| self.need(component)),
        }
    }

    fn need_operands(&mut self, value: Value) {
        let ir = self.ir;
        match ir[value].op() {
            Op::Vector => self.need_components(ir.operands(value)),
            Op::Dot => factors(ir, value).iter().for_each(|components| self.need_components(components)),
            Op::Load | Op::Store | Op::Atomic | Op::Interpolate if ir[ir[value].base()].ty() != Type::I64 => {
                let Memory { base, offset, data } = ir[value].memory();
                self.need(base);
                self.need(data);
                Offset::of(ir, offset).indices().for_each(|index| self.need(index));
                self.note_access(value);
            }
            _ => ir.operands(value).iter().for_each(|&operand| self.need(operand)),
        }
    }

    fn note_access(&mut self, value: Value) {
        let record = &self.ir[value];
        let (access, Memory { base, data, .. }) = (record.access(), record.memory());
        let ty = if record.op() == Op::Store { self.ir[data].ty() } else { record.ty() };
        let mut uses = if ty.scalar() == Type::F32 { Uses::AS_FLOATS } else { Uses::AS_OTHERS };
        if let Some(table) = self.table_of(base) {
            self.uses[table] |= uses | Uses::NEEDED;
        }
        if access.space() == Space::Global {
            uses.set(Uses::VOLATILE, access.flags().contains(MemoryFlags::VOLATILE));
            uses.set(Uses::COHERENT, access.flags().contains(MemoryFlags::COHERENT));
        } else if access.is_volatile() && !self.ir.variable(base).is(VariableFlags::VOLATILE) {
            uses |= Uses::VOLATILE_OPERAND;
        }
        self.uses[self.ir.root(base)] |= uses;
    }
}
