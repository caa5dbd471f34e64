//! The 16-byte record, and the index that names it.

use core::fmt;

use zerocopy::little_endian::U16;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned, transmute};

use super::{Access, AtomicOp, FastMath, MemoryScope, Op, Traits, Type};
use crate::arena::Key;

/// A record's index, which also names its result, its block or its variable.
#[derive(Clone, Copy, Default, Eq, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(transparent)]
pub struct Value(U16);

impl Value {
    /// No value. Its record is a `Nop` of type void, so looking at it is harmless.
    pub const NONE: Value = Value::new(0);
    /// The entry block. Constants and declarations come before it in the order, and the body after.
    pub const ENTRY: Value = Value::new(2);

    #[cfg_attr(not(small), inline(always))]
    pub(crate) const fn new(index: u16) -> Value {
        Value(U16::new(index))
    }

    /// The record's index.
    #[cfg_attr(not(small), inline(always))]
    pub const fn id(self) -> u16 {
        self.0.get()
    }

    /// The place that an error about this record names.
    pub(crate) fn place(self) -> crate::Place {
        crate::Place::Value(self.id().into())
    }

    /// Whether this names a record.
    #[cfg_attr(not(small), inline(always))]
    pub const fn is_some(self) -> bool {
        self.id() != 0
    }
}

impl PartialEq for Value {
    #[cfg_attr(not(small), inline(always))]
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl Key for Value {
    #[cfg_attr(not(small), inline(always))]
    fn index(self) -> usize {
        self.id().into()
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.id())
    }
}

/// An instruction, a label or a declaration.
// Up to four operands are held here. With more, `args[0]` is the first of the raw records that hold them.
// An opcode with an immediate keeps it in `args[3]`, and so never has exactly four operands.
#[derive(Clone, Copy, Debug, Default, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub struct Record {
    pub(super) op: u8,
    pub(super) ty: u8,
    pub(crate) flags: u8,
    pub(super) count: u8,
    pub(crate) args: [Value; 4],
    pub(super) prev: Value,
    pub(super) next: Value,
}

impl Record {
    pub(crate) const INLINE_OPERANDS: usize = 4;
    pub(crate) const MAX_OPERANDS: usize = u8::MAX as usize;

    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn new<const N: usize>(op: Op, ty: Type, operands: [Value; N]) -> Record {
        const { assert!(N <= Self::INLINE_OPERANDS) };
        let args = core::array::from_fn(|index| operands.get(index).copied().unwrap_or_default());
        Record { op: op as u8, ty: ty.0, flags: 0, count: N as u8, args, prev: Value::NONE, next: Value::NONE }
    }

    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn constant(ty: Type, bits: u64) -> Record {
        Record { args: transmute!(bits.to_le_bytes()), ..Record::new(Op::Const, ty, []) }
    }

    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn with_flags(self, flags: u8) -> Record {
        Record { flags, ..self }
    }

    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn with_immediate(mut self, immediate: u16) -> Record {
        self.args[3] = Value::new(immediate);
        self
    }

    /// The same instruction, ready to be given other operands.
    pub(crate) fn without_operands(self) -> Record {
        let immediate = if self.count() == Self::INLINE_OPERANDS { 0 } else { self.immediate() };
        Record::new(self.op(), self.ty(), []).with_flags(self.flags).with_immediate(immediate)
    }

    /// What it does.
    #[cfg_attr(not(small), inline(always))]
    pub fn op(&self) -> Op {
        Op::from_byte(self.op)
    }

    /// The type of its result.
    #[cfg_attr(not(small), inline(always))]
    pub fn ty(&self) -> Type {
        Type(self.ty)
    }

    /// The record before it in the order.
    #[cfg(feature = "r600")]
    #[inline(always)]
    pub(crate) fn prev(&self) -> Value {
        self.prev
    }

    /// How many operands it has.
    #[cfg_attr(not(small), inline(always))]
    pub fn count(&self) -> usize {
        self.count.into()
    }

    /// Its fast-math permissions, loop hints or atomic operation, as stored.
    pub fn flags(&self) -> u8 {
        self.flags
    }

    /// Whether [`immediate`](Self::immediate) is not part of an operand, a constant or a declaration.
    pub fn has_immediate(&self) -> bool {
        self.count() != Self::INLINE_OPERANDS && !self.op().is(Traits::GLOBAL)
    }

    /// The number that some opcodes carry beside their operands.
    #[cfg_attr(not(small), inline(always))]
    pub fn immediate(&self) -> u16 {
        self.args[3].id()
    }

    /// The bits of a constant.
    #[cfg_attr(not(small), inline(always))]
    pub fn bits(&self) -> u64 {
        u64::from_le_bytes(transmute!(self.args))
    }

    /// The permissions of a float operation.
    #[cfg_attr(not(small), inline(always))]
    pub fn math(&self) -> FastMath {
        FastMath::from_bits_retain(self.flags)
    }

    /// The attributes of a load, store or atomic operation.
    #[cfg_attr(not(small), inline(always))]
    pub fn access(&self) -> Access {
        Access(self.immediate())
    }

    /// What an atomic operation does.
    pub fn atomic_op(&self) -> AtomicOp {
        AtomicOp::from_byte(self.flags & !MemoryScope::MASK)
    }

    /// That of a barrier, or of an access to memory or to a storage image.
    pub fn scope(&self) -> MemoryScope {
        let flags = match self.op() {
            Op::Load | Op::Store | Op::Atomic | Op::Barrier => (self.immediate() >> u8::BITS) as u8,
            Op::ImageLoad | Op::ImageStore | Op::ImageAtomic => self.flags,
            _ => 0,
        };
        MemoryScope::from_byte(flags >> MemoryScope::SHIFT)
    }

    /// The same, with a scope where it had none. Nothing if its opcode takes none.
    #[cfg(feature = "text-form")]
    pub(crate) fn with_scope(self, scope: MemoryScope) -> Option<Record> {
        match self.op() {
            Op::Load | Op::Store | Op::Atomic | Op::Barrier if self.has_immediate() => {
                Some(self.with_immediate(self.immediate() | scope.in_immediate()))
            }
            Op::ImageLoad | Op::ImageStore | Op::ImageAtomic => Some(self.with_flags(self.flags | scope.in_flags())),
            _ => None,
        }
    }

    /// The opcode that a `Traverse` stands for.
    pub fn traversal(&self) -> Op {
        Op::from_byte(self.immediate() as u8)
    }

    /// Whether it is a trace or runs a callable, before or after lowering.
    pub(crate) fn is_call(&self) -> bool {
        matches!(
            if self.op() == Op::Traverse { self.traversal() } else { self.op() },
            Op::TraceRay | Op::ExecuteCallable
        )
    }

    /// Whether its result depends only on its operands.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn is_pure(&self) -> bool {
        self.op().is(Traits::PURE) || (self.op() == Op::Load && self.access().is_invariant())
    }

    /// The record that has this [`head`](Self::head) and these [`bits`](Self::bits).
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn from_parts(head: u32, bits: u64) -> Record {
        let [op, ty, flags, count] = head.to_le_bytes();
        Record { op, ty, flags, count, args: transmute!(bits.to_le_bytes()), prev: Value::NONE, next: Value::NONE }
    }

    /// Opcode, type, flags and count in one word.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn head(&self) -> u32 {
        u32::from_le_bytes([self.op, self.ty, self.flags, self.count])
    }
}
