//! Edits that happen wholly or not at all.
//!
//! New instructions are built in place, but nothing older changes until [`Edit::commit`], which cannot fail. After an
//! error the instructions built since the last commit are taken out again.

use core::ops::{Deref, DerefMut};

use crate::analysis::Known;
use crate::arena::{List, Scratch};
use crate::error::Result;
use crate::ir::{Builder, Ir, Op, Rewrites, Type, Value};
use crate::passes::Changed;
use crate::passes::edit::take_back;

#[derive(Clone, Copy, Default)]
struct Change {
    old: Value,
    /// Which operand of `old` changes; `None` if `old` itself goes.
    operand: Option<u8>,
    new: Value,
}

/// A builder that folds, but does not number: its cursor may jump about.
pub(crate) struct Edit<'b, 'a, 's> {
    builder: Builder<'b, 'a, 's>,
    changes: List<'s, Change>,
    committed_records: usize,
    has_replaced: bool,
    has_changed: bool,
}

/// Whether `op` only regroups bits, which costs a target nothing.
pub(crate) fn is_repacking(op: Op) -> bool {
    matches!(op, Op::Extract | Op::Vector | Op::Bitcast | Op::Pack64 | Op::Low32 | Op::High32)
}

impl Edit<'_, '_, '_> {
    /// Runs `work`, commits what it has left, and brings every operand up to date.
    pub(crate) fn run(
        ir: &mut Ir,
        scratch: Scratch,
        work: impl for<'s> FnOnce(&mut Edit<'_, '_, 's>, Scratch<'s>) -> Result<()>,
    ) -> Result<Changed> {
        scratch.scope(|scratch| {
            let committed_records = ir.record_count();
            let (builder, changes) = (Builder::new(ir, scratch, Rewrites::FOLD, 0)?, scratch.list(8)?);
            let mut edit = Edit { builder, changes, committed_records, has_replaced: false, has_changed: false };
            let result = work(&mut edit, scratch).and_then(|()| edit.finish());
            if result.is_err() {
                take_back(edit.builder.ir, edit.committed_records);
            }
            edit.ir.resolve_all();
            result.map(|()| Changed::Yes.only_if(edit.has_changed))
        })
    }

    /// At the commit, `old` goes and its users take `new`.
    pub(crate) fn replace(&mut self, old: Value, new: Value) {
        self.note(Change { old, operand: None, new });
    }

    /// At the commit, `old`, which has no result, goes.
    pub(crate) fn remove(&mut self, old: Value) {
        self.replace(old, Value::NONE);
    }

    /// At the commit, one operand of `user` becomes `new`.
    #[cfg(any(feature = "intel", feature = "wide"))]
    pub(crate) fn set_operand(&mut self, user: Value, operand: u8, new: Value) {
        self.note(Change { old: user, operand: Some(operand), new });
    }

    fn note(&mut self, change: Change) {
        let pushed = self.changes.push(change);
        self.builder.or_fail(pushed);
    }

    pub(crate) fn commit(&mut self) -> Result<()> {
        self.builder.status()?;
        let ir = &mut *self.builder.ir;
        for &Change { old, operand, new } in self.changes.iter() {
            match operand {
                Some(index) => ir.set_operand(old, index.into(), new),
                None if new.is_some() => ir.replace(old, new),
                None => ir.remove(old),
            }
            self.has_replaced |= new.is_some();
        }
        self.has_changed |= !self.changes.is_empty();
        self.changes.clear();
        self.committed_records = ir.record_count();
        Ok(())
    }

    /// Commits, then lets whatever takes a replaced value apart find its parts.
    fn finish(&mut self) -> Result<()> {
        self.commit()?;
        if !self.has_replaced {
            return Ok(());
        }
        self.each_instruction(|edit, value| {
            if is_repacking(edit.ir[value].op()) {
                edit.revisit(value)?;
                edit.commit()?;
            }
            Ok(())
        })
    }

    /// Calls `visit` with the cursor at each instruction in turn. It may remove that one, but no later one.
    pub(crate) fn each_instruction(&mut self, mut visit: impl FnMut(&mut Self, Value) -> Result<()>) -> Result<()> {
        let mut value = self.ir.next(Value::ENTRY);
        while value.is_some() {
            let next = self.ir.next(value);
            self.cursor = value;
            visit(self, value).map_err(|error| error.at(value.place()))?;
            value = next;
        }
        Ok(())
    }

    /// `value`, an integer, combined with a constant. A shift's count is an i32.
    pub(crate) fn with_constant(&mut self, op: Op, value: Value, constant: i64) -> Value {
        let ty = if matches!(op, Op::Shl | Op::UShr) { Type::I32 } else { self.ty(value) };
        let constant = self.constant(ty, constant as u64);
        self.binary(op, value, constant)
    }

    /// The base and offset that lie `distance` bytes after those of a load or store.
    pub(crate) fn beside(&mut self, access: Value, distance: i32) -> (Value, Value) {
        let [base, offset] = [0, 1].map(|index| self.ir.resolve(self.ir.operand(access, index)));
        // An offset has no sign, so it must not go below zero where a physical address could.
        if distance < 0 && self.ty(base) == Type::I64 && Known::of(self.ir, offset).min < distance.unsigned_abs() {
            (self.with_constant(Op::IAdd, base, distance.into()), offset)
        } else {
            (base, self.with_constant(Op::IAdd, offset, distance.into()))
        }
    }

    /// The bits of a scalar, as another type of the same width.
    pub(crate) fn retype(&mut self, value: Value, ty: Type) -> Value {
        self.convert(Op::Bitcast, ty, value)
    }

    /// One of the two dwords of a 64-bit scalar, or a narrower one extended with zeros.
    pub(crate) fn dword(&mut self, scalar: Value, is_high: bool) -> Value {
        let bits = self.retype(scalar, Type::int(self.ty(scalar).bits()).unwrap_or_default());
        let op = match self.ty(bits) {
            Type::I64 if is_high => Op::High32,
            Type::I64 => Op::Low32,
            _ => Op::UConvert,
        };
        self.convert(op, Type::I32, bits)
    }

    /// The scalar whose bits are the low ones of `low`, or for 64 bits those of both dwords.
    pub(crate) fn join_dwords(&mut self, ty: Type, low: Value, high: Value) -> Value {
        let bits = match Type::int(ty.bits()).unwrap_or_default() {
            Type::I64 => self.binary(Op::Pack64, low, high),
            narrower => self.convert(Op::UConvert, narrower, low),
        };
        self.retype(bits, ty)
    }

    /// A vector of `components` scalars, each made by `component`.
    pub(crate) fn vector_with(
        &mut self,
        components: usize,
        mut component: impl FnMut(&mut Self, usize) -> Value,
    ) -> Value {
        let mut scalars = [Value::NONE; Type::MAX_LANES];
        let scalars = scalars.get_mut(..components).unwrap_or_default();
        scalars.iter_mut().enumerate().for_each(|(index, scalar)| *scalar = component(self, index));
        self.vector(scalars)
    }
}

impl<'b, 'a, 's> Deref for Edit<'b, 'a, 's> {
    type Target = Builder<'b, 'a, 's>;

    fn deref(&self) -> &Self::Target {
        &self.builder
    }
}

impl DerefMut for Edit<'_, '_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.builder
    }
}
