//! Where a load or store goes, and whether two of them can touch the same byte.
//!
//! An address is a root, run-time terms and a constant. Everything said about overlap is exact under 32-bit
//! wrap-around. That two accesses are *neighbours* assumes that no object fills the last kilobyte below 4 GiB from its
//! base, or else needs [`Address::cannot_wrap_within`].

use super::{Known, Sum};
use crate::ir::{Access, Ir, Op, Space, Type, Value, VariableFlags};

/// The unit that the first-level cache keeps of a store, and the alignment of variables.
pub(crate) const CHUNK: u32 = 16;

/// The bytes that one load or store reaches.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Address {
    /// The variable; none for a physical address, which is a term.
    pub root: Value,
    /// The index, if the base is an `Element` of the root.
    element: Value,
    access: u16,
    is_restrict: bool,
    pub bytes: u32,
    sum: Sum,
    /// Of the offset from the root; of the whole address if there is no root.
    pub offset: Known,
    /// Of the whole address.
    pub phase: Known,
}

/// The type that a load or store moves.
pub(crate) fn moved_type(ir: &Ir, access: Value) -> Type {
    ir[if ir[access].op() == Op::Store { ir[access].data() } else { access }].ty()
}

impl Address {
    pub(crate) fn of(ir: &Ir, access: Value) -> Address {
        let record = &ir[access];
        let (base, offset) = (ir.resolve(record.base()), record.offset());
        let stated = Known::multiple_of(record.access().alignment());
        let (known, bytes) = (Known::of(ir, offset), moved_type(ir, access).bytes());
        let common = Address { access: record.immediate(), bytes, ..Address::default() };
        if ir[base].ty() == Type::I64 {
            let phase = Known::of(ir, base).plus(known).and_also(stated);
            return Address { sum: Sum::of(ir, base, offset), offset: phase, phase, ..common };
        }
        let variable = ir.variable(base);
        // A region's records are packed side by side, so only a size of whole chunks keeps them aligned.
        let is_aligned = !variable.space().is_region()
            || variable.is(VariableFlags::PADDED)
            || variable.bytes.get().is_multiple_of(CHUNK);
        Address {
            root: ir.root(base),
            element: if ir[base].op() == Op::Element { ir.resolve(ir[base].index()) } else { Value::NONE },
            is_restrict: variable.is(VariableFlags::RESTRICT),
            sum: Sum::of(ir, Value::NONE, offset),
            offset: known,
            phase: Known::multiple_of(if is_aligned { CHUNK } else { 1 }).plus(known).and_also(stated),
            ..common
        }
    }

    pub(crate) fn access(&self) -> Access {
        Access(self.access)
    }

    pub(crate) fn space(&self) -> Space {
        self.access().space()
    }

    /// Whether all lanes are sure to use the same address.
    pub(crate) fn is_uniform(&self) -> bool {
        let is_per_lane = self.space() == Space::Private || self.space().is_region();
        self.sum.is_constant() && !self.element.is_some() && !is_per_lane
    }

    fn has_base_of(&self, other: &Address) -> bool {
        self.root == other.root && self.element == other.element && self.space() == other.space()
    }

    /// How many bytes after this one `other` starts, if that is a small constant.
    pub(crate) fn distance_to(&self, other: &Address) -> Option<i32> {
        if self.has_base_of(other) { self.sum.distance_to(&other.sum) } else { None }
    }

    /// Whether the offsets of the bytes `from..to`, counted from this address, follow one another without wrapping.
    pub(crate) fn cannot_wrap_within(&self, from: i32, to: i32) -> bool {
        self.offset.keeps_order(from, to - 1)
    }

    /// The bytes `from..to`, counted from this address.
    pub(crate) fn part(&self, from: i32, to: i32) -> Address {
        let mut sum = self.sum;
        sum.constant = sum.constant.wrapping_add(from.into());
        let (offset, phase) = (self.offset.offset_by(from), self.phase.offset_by(from));
        Address { bytes: to.abs_diff(from), sum, offset, phase, ..*self }
    }

    pub(crate) fn may_overlap(&self, other: &Address) -> bool {
        if self.space() != other.space() {
            false
        } else if !self.has_base_of(other) {
            // Two bindings may be the same memory, and a physical address may point anywhere in its space.
            let may_share = self.space() == Space::Global || !self.root.is_some() || !other.root.is_some();
            self.root == other.root || (may_share && !self.is_restrict && !other.is_restrict)
        } else if self.sum.has_terms_of(&other.sum) {
            let [this, that] = [self, other].map(|address| Known::exactly(address.sum.constant as u32));
            this.may_meet(self.bytes, that, other.bytes)
        } else {
            self.offset.may_meet(self.bytes, other.offset, other.bytes)
        }
    }
}
