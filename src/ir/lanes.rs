//! What the builder does to up to four lanes at once, for front ends.
//!
//! Each method gives what its scalar or general counterpart in [`Builder`] would. But it does only once what the lanes
//! have in common, and keeps them in one register.

use zerocopy::transmute;

use super::builder::{LIST_ROTATION, has_parts};
use super::numbering::hash;
use super::{Access, Builder, Op, Record, Rewrites, Space, Stage, Type, Value};
use crate::arena::Key;

/// The components of a scalar or a vector. Those past its length mean nothing.
pub(crate) type Components = [Value; 4];

/// As one word, in which the first is the lowest.
#[cfg_attr(not(small), inline(always))]
pub(crate) fn packed(components: Components) -> u64 {
    u64::from_le_bytes(transmute!(components))
}

#[cfg_attr(not(small), inline(always))]
pub(crate) fn unpacked(word: u64) -> Components {
    transmute!(word.to_le_bytes())
}

/// The bits of the first `count` components, where that is 1 to 4.
#[cfg_attr(not(small), inline(always))]
pub(crate) fn first_lanes(count: usize) -> u64 {
    u64::MAX.wrapping_shr(64u32.wrapping_sub(16 * count as u32))
}

/// `first` and the three ids after it.
#[cfg_attr(not(small), inline(always))]
fn counting_from(first: Value) -> u64 {
    (u64::from(first.id()) * 0x0001_0001_0001_0001).wrapping_add(0x0003_0002_0001_0000)
}

/// Two components, each in the low half of 32 bits.
#[cfg_attr(not(small), inline(always))]
fn spread(pair: u32) -> u64 {
    (u64::from(pair) | u64::from(pair) << 16) & 0xFFFF_0000_FFFF
}

#[cfg_attr(not(small), inline(always))]
fn interleaved(a: u32, b: u32) -> u64 {
    spread(a) | spread(b) << 16
}

impl Builder<'_, '_, '_> {
    /// [`binary`](Self::binary) for each lane of `shape`.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn binary_lanes(&mut self, op: Op, shape: Type, a: Components, b: Components) -> Components {
        let (head, mut a, mut b) = (self.binary_record(op, shape.scalar()).head(), packed(a), packed(b));
        // Each result takes the place of the operand that has been shifted out.
        for _ in 0..shape.lanes() {
            let result = self.emit_parts(head, a & 0xFFFF | u64::from((b as u32) << 16));
            (a, b) = (a >> 16 | u64::from(result.id()) << 48, b >> 16);
        }
        unpacked(a.wrapping_shr(64u32.wrapping_sub(16 * shape.lanes() as u32)))
    }

    /// The [`dot`](Self::dot) product of two float vectors.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn dot_lanes(&mut self, shape: Type, a: Components, b: Components) -> Value {
        let used = first_lanes(shape.lanes());
        let (a, b) = (packed(a) & used, packed(b) & used);
        self.dot_of_words(shape, interleaved(a as u32, b as u32), interleaved((a >> 32) as u32, (b >> 32) as u32))
    }

    /// The words hold the factors, and no others.
    #[inline(never)]
    fn dot_of_words(&mut self, shape: Type, low: u64, high: u64) -> Value {
        let stays = |pair: u64| !self.may_leave_dot(Value::new(pair as u16), Value::new((pair >> 16) as u16));
        let is_plain =
            !cfg!(small) && shape.lanes() > 1 && stays(low) && stays(low >> 32) && stays(high) && stays(high >> 32);
        if is_plain { self.add_plain_dot(shape, low, high) } else { self.any_dot(shape, low, high) }
    }

    #[inline(never)]
    fn add_plain_dot(&mut self, shape: Type, low: u64, high: u64) -> Value {
        let record = Record { count: 2 * shape.lanes() as u8, ..Record::new(Op::Dot, shape.scalar(), []) };
        let head = record.with_flags(self.math.bits()).head();
        if shape.lanes() == 2 {
            return self.number_pure(Record::from_parts(head, low));
        } else if self.rewrites.contains(Rewrites::NUMBER)
            && self.ir.try_reserve(2)
            && let raw = self.ir.next_id().id()
            && self.values.insert_new(hash(head, low ^ high.rotate_left(LIST_ROTATION)), Value::new(raw + 1)).is_some()
        {
            let factors = [transmute!([low.to_le_bytes(), high.to_le_bytes()])];
            return self
                .ir
                .insert_with_raw(&factors, head, raw.into(), self.cursor)
                .unwrap_or_else(|| self.run_short());
        }
        self.any_dot(shape, low, high)
    }

    #[inline(never)]
    fn any_dot(&mut self, shape: Type, low: u64, high: u64) -> Value {
        let factors: [Value; 8] = transmute!([unpacked(low), unpacked(high)]);
        self.dot(factors.get(..2 * shape.lanes()).unwrap_or(&factors))
    }

    /// The first `count` components as one [`vector`](Self::vector).
    #[inline(never)]
    pub(crate) fn join(&mut self, components: Components, count: usize) -> Value {
        let (first, operands) = (&self.ir[components[0]], components.get(..count).unwrap_or(&components));
        if cfg!(small) || count < 2 {
            return self.vector(operands);
        }
        let ty = first.ty().with_lanes(count);
        if first.op() == Op::Extract
            && self.rewrites.contains(Rewrites::FOLD)
            && let Some(whole) = self.whole_of(ty, operands)
        {
            self.folded += 1;
            return whole;
        }
        let args = unpacked(packed(components) & first_lanes(count));
        self.number_pure(Record { count: count as u8, args, ..Record::new(Op::Vector, ty, []) })
    }

    /// The constant for a byte offset.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn offset(&mut self, bytes: u32) -> Value {
        if bytes != 0 {
            return self.i32(bytes);
        } else if !self.zero.is_some() {
            self.zero = self.i32(0);
        }
        self.zero
    }

    /// The components of a [`load`](Self::load) from a variable at a constant offset.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn load_lanes(&mut self, shape: Type, variable: Value, offset: Value, access: Access) -> Components {
        let may_lead = access.is_in(Space::Uniform) || (access.is_in(Space::Input) && self.ir.stage() == Stage::Vertex);
        if may_lead && access.is_invariant() && self.rewrites.contains(Rewrites::LEAD_WITH_LOADS | Rewrites::NUMBER) {
            let load = Record::new(Op::Load, shape, [variable, offset]).with_immediate(access.0);
            return self.lead_with(load.head(), load.bits());
        }
        let vector = self.load(shape, variable, offset, access);
        self.split(vector)
    }

    /// A leading load is visible everywhere, so it is numbered with the constants.
    #[inline(never)]
    fn lead_with(&mut self, head: u32, bits: u64) -> Components {
        let (hash, cursor) = (hash(head, bits), self.cursor);
        if self.constants.may_have(hash)
            && let Some(found) = self.constants.find(hash, |other| has_parts(self.ir, other, head, bits))
        {
            self.numbered += 1;
            return self.split(found);
        }
        let first_work = self.ir.next(self.ir.before_work());
        self.cursor = first_work;
        let load = self.append(Record::from_parts(head, bits));
        let (components, inserted) = (self.split(load), self.constants.insert(hash, load));
        self.or_fail(inserted);
        (self.cursor, self.ir.facts.last_leading_load) = (cursor, self.ir.prev(first_work));
        components
    }

    /// The components of a vector of up to four.
    ///
    /// A front end takes each vector apart as soon as it has made it, with this or with `component`, and never calls
    /// `extract`. So the `Extract`s stand right after the vector, with the ids after its own, and need no numbering: a
    /// second call finds them there.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn split(&mut self, vector: Value) -> Components {
        unpacked(self.split_to_word(vector))
    }

    #[inline(never)]
    fn split_to_word(&mut self, vector: Value) -> u64 {
        let (op, ty) = (self.ir[vector].op(), self.ir[vector].ty());
        if ty.lanes() == 1 {
            packed([vector; 4])
        } else if op == Op::Vector {
            self.ir[vector].bits()
        } else if !cfg!(small) && vector.index() + 1 == self.ir.record_count() && self.ir.try_reserve(4) {
            counting_from(self.ir.insert_lanes_in_room(vector, ty, self.cursor).unwrap_or_else(|| self.run_short()))
        } else {
            self.split_again(vector)
        }
    }

    #[inline(never)]
    fn split_again(&mut self, vector: Value) -> u64 {
        let first = self.first_extract(vector);
        if first.is_some() { counting_from(first) } else { 0 }
    }
}
