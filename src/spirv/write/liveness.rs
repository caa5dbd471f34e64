//! Finds what must be written. Offsets that become access chains, and components that are put back together, need not be.
//!
//! The same walk backwards has the [forms](super::forms) found, since they decide what is needed.

use bitflags::bitflags;

use super::Writer;
use super::forms::{Pack, factors};
use crate::analysis::Offset;
use crate::error::Result;
use crate::ir::views::Memory;
use crate::ir::{MemoryFlags, Op, Space, Traits, Type, Value, VariableFlags};

bitflags! {
    #[derive(Clone, Copy)]
    pub(super) struct Uses: u16 {
        const NEEDED = 1 << 0;
        /// It is needed as a component of a vector, or a component of it is.
        const IN_PART = 1 << 15;
        const LIVE = Self::NEEDED.bits() | Self::IN_PART.bits();
        /// It has been decided how it is written. A loop's phis are met twice.
        const VISITED = 1 << 13;
        /// The rest say how a variable is accessed.
        const VOLATILE = 1 << 1;
        const COHERENT = 1 << 2;
        const AS_FLOATS = 1 << 3;
        const AS_OTHERS = 1 << 4;
        /// It is volatile only by its accesses, and no storage buffer, which would take a decoration instead.
        const VOLATILE_OPERAND = 1 << 5;
        /// A read whose residency is asked for.
        const SPARSE = 1 << 6;
        const WRITTEN = 1 << 14;
    }
}

impl Uses {
    /// An integer that is kept as a float could be flushed as a denormal.
    pub(super) fn is_all_floats(self) -> bool {
        self.contains(Uses::AS_FLOATS) && !self.contains(Uses::AS_OTHERS)
    }
}

impl Writer<'_, '_> {
    pub(super) fn find_uses(&mut self) -> Result<()> {
        let ir = self.ir;
        for (value, record) in ir.walk_back_to(Value::ENTRY) {
            let op = record.op();
            if op == Op::Extract {
                if self.uses[value].intersects(Uses::LIVE) {
                    self.uses[record.vector()] |= Uses::IN_PART;
                }
            } else if op == Op::Exit {
                // Only a loop's phis use values that come after them.
                let mut phi = ir.phis(ir[value].opener()).last().unwrap_or_default();
                while ir[phi].op() == Op::Phi {
                    self.visit(phi)?;
                    phi = ir.prev(phi);
                }
            } else if op == Op::Store && self.table_of(ir[value].base()).is_some() {
                // The table's initialiser has it.
            } else if op == Op::Phi {
                self.visit(value)?;
            } else if ir.has_effect(value) || op.is(Traits::TERMINATOR) {
                self.need(value);
                self.need_operands(value);
            } else if self.uses[value].intersects(Uses::LIVE) {
                self.visit(value)?;
            }
        }
        Ok(())
    }

    /// Decides how a live value is written, and notes what that takes.
    #[cfg_attr(not(small), inline(always))]
    fn visit(&mut self, value: Value) -> Result<()> {
        let (ir, record) = (self.ir, &self.ir[value]);
        if self.forms.group_of(value).is_some() || self.uses[value].contains(Uses::VISITED) {
            return Ok(());
        }
        self.uses[value] |= Uses::VISITED;
        let (uses, is_plain) =
            (&self.uses, !matches!(record.op(), Op::Load | Op::Vector) && !self.needs_substitute(value));
        let is_live = |other: Value| uses[other].intersects(Uses::LIVE);
        match if is_plain { self.forms.form(value, &is_live)? } else { None } {
            Some(group) if record.op() == Op::Phi => (0..record.count())
                .for_each(|edge| self.need_pack(group.members.iter().map(|&phi| ir.operand(phi, edge)).collect())),
            Some(group) => group.operands().for_each(|pack| self.need_pack(pack)),
            None => self.need_operands(value),
        }
        Ok(())
    }

    fn need(&mut self, value: Value) {
        self.uses[value] |= Uses::NEEDED;
    }

    fn need_pack(&mut self, pack: Pack) {
        pack.iter().for_each(|&value| self.uses[value] |= Uses::IN_PART);
        if !pack.is_splat() {
            self.forms.wish(pack);
        }
    }

    fn need_operands(&mut self, value: Value) {
        let ir = self.ir;
        match ir[value].op() {
            Op::Vector => ir.operands(value).chunks(4).for_each(|four| self.need_pack(Pack::of(four))),
            Op::Residency => self.uses[ir[value].lhs()] |= Uses::NEEDED | Uses::SPARSE,
            Op::Dot => factors(ir, value).into_iter().for_each(|pack| self.need_pack(pack)),
            Op::Load | Op::Store | Op::Atomic | Op::Interpolate if ir[ir[value].base()].ty() != Type::I64 => {
                let Memory { base, offset, data } = ir[value].memory();
                self.need(base);
                if ir[value].op() == Op::Store && ir[data].op() == Op::Vector {
                    // It is put together in the pieces that the variable has.
                    ir.operands(data).chunks(4).for_each(|four| self.need_pack(Pack::of(four)));
                } else {
                    self.need(data);
                }
                Offset::of(ir, offset).steps.iter().for_each(|step| self.need(step.index));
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
        uses.set(Uses::WRITTEN, record.op().is(Traits::EFFECT));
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
