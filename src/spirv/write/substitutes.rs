//! Values of types for which the source has no capability.
//!
//! The IR has them where the source had none: an address is an i64, and so are the bits of a double; the bits of a half
//! float are an i16; and a module may store 8- and 16-bit numbers that it cannot compute with. Each is written in a
//! *substitute* type, and a narrow one is converted as it is loaded and stored.
//!
//! | Type | Substitute |
//! | --- | --- |
//! | i8, i16 | an i32, extended with zeros |
//! | f16 | an f32 of the same value |
//! | i64 | two i32s, the low one first; in memory a physical pointer, as the source had it |

use spirv::{Capability, Op as Spv, StorageClass};

use super::capabilities::lacking;
use super::{Id, Section, Writer};
use crate::arena::{List, Scratch};
use crate::error::{Error, Result};
use crate::ir::{Op, Type, Value, float};

pub(super) const WORDS: Type = Type::I32.with_lanes(2);
const HALVES: Type = Type::F16.with_lanes(2);

/// A substitute that was converted from a narrow value of SPIR-V type `ty`.
#[derive(Clone, Copy, Default)]
struct Widened {
    wide: Id,
    narrow: Id,
    ty: Id,
}

pub(super) struct Substitutes<'s> {
    /// A bit for each scalar type that has one.
    types: u16,
    /// In the order of their ids. A copy stores the narrow value itself, since a conversion may flush a denormal.
    widened: List<'s, Widened>,
}

impl<'s> Substitutes<'s> {
    pub(super) fn new(scratch: Scratch<'s>) -> Result<Self> {
        Ok(Self { types: 0, widened: scratch.list(0)? })
    }
}

fn refusal(ty: Type) -> Error {
    lacking(match ty.scalar() {
        Type::I8 => Capability::Int8,
        Type::I16 => Capability::Int16,
        Type::F16 => Capability::Float16,
        _ => Capability::Int64,
    })
}

impl Writer<'_, '_> {
    pub(super) fn find_substitutes(&mut self) {
        use Capability::{Float16, Int8, Int16, Int64, Int64Atomics};
        let native = [
            (Type::I8, self.may_use(Int8)),
            (Type::I16, self.may_use(Int16) || self.source_has_extension("SPV_AMD_gpu_shader_int16")),
            (Type::F16, self.may_use(Float16) || self.source_has_extension("SPV_AMD_gpu_shader_half_float")),
            (Type::I64, self.may_use(Int64) || self.may_use(Int64Atomics)),
        ];
        self.substitutes.types = native.iter().fold(0, |types, &(ty, is_native)| types | u16::from(!is_native) << ty.0);
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn has_substitute(&self, ty: Type) -> bool {
        self.substitutes.types >> ty.scalar().0 & 1 != 0
    }

    /// Whether values of `ty` are wider than they are in memory.
    pub(super) fn is_widened(&self, ty: Type) -> bool {
        self.has_substitute(ty) && ty.bits() < u32::BITS
    }

    #[cold]
    pub(super) fn substitute(&mut self, ty: Type) -> Type {
        if ty.scalar() != Type::I64 {
            return if ty.is_float() { Type::F32 } else { Type::I32 }.with_lanes(ty.lanes());
        } else if ty.lanes() > 1 {
            self.note(Err(refusal(ty)));
        }
        WORDS
    }

    /// Whether a variable holds a `ty` as a physical pointer.
    pub(super) fn is_stored_as_pointer(&self, ty: Type) -> bool {
        ty == Type::I64 && self.has_substitute(ty) && self.may_use(Capability::PhysicalStorageBufferAddresses)
    }

    /// The type of an i64 in a variable. What a pointer points to does not matter: it is cast for each access.
    pub(super) fn stored_long(&mut self, ty: Type) -> Id {
        if !self.is_stored_as_pointer(ty) {
            return self.shape(ty);
        }
        self.require_pointer_casts();
        let word = self.shape(Type::I32);
        self.pointer_type(StorageClass::PhysicalStorageBuffer, word)
    }

    /// For casts between a physical pointer and two words, which the older extension does not have.
    pub(super) fn require_pointer_casts(&mut self) {
        self.require(Capability::PhysicalStorageBufferAddresses);
        if !self.is_at_least(5) && !self.source_has_extension("SPV_KHR_physical_storage_buffer") {
            self.note(Err(Error::unsupported("writing SPIR-V with SPV_EXT_physical_storage_buffer and no Int64")));
        }
    }

    #[cold]
    pub(super) fn substitute_constant(&mut self, ty: Type, bits: u64) -> Id {
        match ty {
            Type::F16 => self.float(Type::F32, float::to_f64(ty, bits)),
            Type::I64 => {
                let (words, halves) =
                    (self.shape(WORDS), [bits as u32, (bits >> 32) as u32].map(|half| self.i32(half)));
                self.define(Section::Globals, Spv::ConstantComposite, words, &halves)
            }
            _ => self.i32(bits as u32),
        }
    }

    /// The value of a `ty`, from `narrow`, which has the SPIR-V type `stored`.
    pub(super) fn widen(&mut self, narrow: Id, stored: Id, ty: Type) -> Id {
        let wide = self.compute(if ty.is_float() { Spv::FConvert } else { Spv::UConvert }, ty, &[narrow]);
        let pushed = self.substitutes.widened.push(Widened { wide, narrow, ty: stored });
        self.note(pushed);
        wide
    }

    /// The reverse.
    pub(super) fn narrow(&mut self, wide: Id, stored: Id, ty: Type) -> Id {
        let widened = &self.substitutes.widened;
        match widened.get(widened.partition_point(|known| known.wide < wide)) {
            Some(known) if known.wide == wide && known.ty == stored => known.narrow,
            // Unlike `UConvert`, this may give a type with a sign or without.
            _ => self.define(Section::Body, if ty.is_float() { Spv::FConvert } else { Spv::SConvert }, stored, &[wide]),
        }
    }

    /// The same bits as another type.
    pub(super) fn recast(&mut self, id: Id, from: Type, to: Type) -> Id {
        if from == to {
            return id;
        } else if !self.is_widened(from) && !self.is_widened(to) {
            let (from, to) = (self.shape(from), self.shape(to));
            return self.cast(id, from, to);
        }
        match (from, to) {
            (Type::F16, Type::I16) if !self.has_substitute(from) => {
                let operands = [id, self.constant(from, 0)];
                let pair = self.compute(Spv::CompositeConstruct, HALVES, &operands);
                self.compute(Spv::Bitcast, Type::I32, &[pair])
            }
            (Type::I16, Type::F16) if !self.has_substitute(to) => {
                let pair = self.compute(Spv::Bitcast, HALVES, &[id]);
                self.compute(Spv::CompositeExtract, to, &[pair, 0])
            }
            _ => {
                self.note(Err(refusal(if self.is_widened(from) { from } else { to })));
                id
            }
        }
    }

    /// An integer scalar at another width.
    pub(super) fn resize(&mut self, mut id: Id, mut from: Type, to: Type, is_signed: bool) -> Id {
        if from == to {
            return id;
        } else if self.has_substitute(from) {
            if from == Type::I64 {
                [id, _] = self.halves(id);
            } else if is_signed && to.bits() > from.bits() {
                let at_top = self.by_constant(Spv::ShiftLeftLogical, id, u32::BITS - from.bits(), 0);
                id = self.by_constant(Spv::ShiftRightArithmetic, at_top, u32::BITS - from.bits(), 0);
            }
            from = Type::I32;
        }
        let native = if self.has_substitute(to) { Type::I32 } else { to };
        if from != native {
            id = self.compute(if is_signed { Spv::SConvert } else { Spv::UConvert }, native, &[id]);
        }
        if to == Type::I64 && native != to {
            let high = if is_signed { self.by_constant(Spv::ShiftRightArithmetic, id, 31, 0) } else { self.i32(0) };
            return self.compute(Spv::CompositeConstruct, WORDS, &[id, high]);
        }
        self.masked(id, to)
    }

    fn masked(&mut self, id: Id, ty: Type) -> Id {
        if self.is_widened(ty) { self.by_constant(Spv::BitwiseAnd, id, ty.mask() as u32, u32::MAX) } else { id }
    }

    fn halves(&mut self, id: Id) -> [Id; 2] {
        [0, 1].map(|half| self.compute(Spv::CompositeExtract, Type::I32, &[id, half]))
    }

    /// `IAdd` or `ISub` of two i64s.
    pub(super) fn add_long(&mut self, op: Spv, a: Id, b: Id) -> Id {
        let apart = self.compute(op, Type::I64, &[a, b]);
        if !self.has_substitute(Type::I64) {
            return apart;
        }
        let ([low, high], before) = (self.halves(apart), self.compute(Spv::CompositeExtract, Type::I32, &[a, 0]));
        let carries =
            self.compute(Spv::ULessThan, Type::BOOL, &if op == Spv::IAdd { [low, before] } else { [before, low] });
        let operands = [carries, self.i32(1), self.i32(0)];
        let carry = self.compute(Spv::Select, Type::I32, &operands);
        let high = self.compute(op, Type::I32, &[high, carry]);
        self.compute(Spv::CompositeConstruct, WORDS, &[low, high])
    }

    fn multiply_long(&mut self, a: Id, b: Id) -> [Id; 2] {
        let ([a_low, a_high], [b_low, b_high]) = (self.halves(a), self.halves(b));
        let mut high = self.write_paired(Op::UMulHigh, Type::I32, a_low, b_low);
        for factors in [[a_low, b_high], [a_high, b_low]] {
            let product = self.compute(Spv::IMul, Type::I32, &factors);
            high = self.compute(Spv::IAdd, Type::I32, &[high, product]);
        }
        [self.compute(Spv::IMul, Type::I32, &[a_low, b_low]), high]
    }

    fn shift_long(&mut self, op: Op, id: Id, count: u32) -> [Id; 2] {
        let [low, high] = self.halves(id);
        // Bits leave the giver and enter the taker.
        let (giver, taker, shift, back) = match op {
            Op::Shl => (low, high, Spv::ShiftLeftLogical, Spv::ShiftRightLogical),
            _ => (high, low, Spv::ShiftRightLogical, Spv::ShiftLeftLogical),
        };
        let (giver, taker) = match count {
            0 => (giver, taker),
            1..32 => {
                let parts = [self.by_constant(shift, taker, count, 0), self.by_constant(back, giver, 32 - count, 0)];
                (self.by_constant(shift, giver, count, 0), self.compute(Spv::BitwiseOr, Type::I32, &parts))
            }
            _ => (self.i32(0), self.by_constant(shift, giver, count % 32, 0)),
        };
        if op == Op::Shl { [giver, taker] } else { [taker, giver] }
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn needs_substitute(&self, value: Value) -> bool {
        self.has_substitute(self.ir[value].ty()) || self.has_substitute(self.ir[self.ir[value].lhs()].ty())
    }

    /// Writes the scalar operations that reading and optimising make on such types, and refuses the others.
    #[cold]
    pub(super) fn write_substitute(&mut self, value: Value) -> Result<Id> {
        use Op::*;
        let (op, ty, [first, second, third]) = (self.ir[value].op(), self.ir[value].ty(), self.ir[value].triple());
        let (from, a) = (self.ir[first].ty(), self.id(first));
        let (is_long, b) = (from == Type::I64, if self.ir[value].count() > 1 { self.id(second) } else { 0 });
        Ok(match (op, self.ir.constant(second)) {
            (UConvert | SConvert | Low32, _) => self.resize(a, from, ty, op == SConvert),
            (High32, _) => self.compute(Spv::CompositeExtract, ty, &[a, 1]),
            (Pack64, _) => self.compute(Spv::CompositeConstruct, WORDS, &[a, b]),
            (Bitcast, _) => self.recast(a, from, ty),
            (FConvert, _) if from == Type::F16 && ty != Type::F64 => a,
            (FConvert, _) if ty == Type::F16 => {
                let stored = self.signed_shape(ty, false);
                let rounded = self.narrow(a, stored, ty);
                self.widen(rounded, stored, ty)
            }
            (Select, _) if ty == Type::I64 => {
                let both = self.compute(Spv::CompositeConstruct, Type::BOOL.with_lanes(2), &[a, a]);
                let otherwise = self.id(third);
                self.compute(Spv::Select, ty, &[both, b, otherwise])
            }
            (IAdd | ISub, _) if is_long => self.add_long(if op == IAdd { Spv::IAdd } else { Spv::ISub }, a, b),
            (IMul, _) if is_long => {
                let product = self.multiply_long(a, b);
                self.compute(Spv::CompositeConstruct, WORDS, &product)
            }
            (Shl | UShr, Some(count)) if is_long => {
                let shifted = self.shift_long(op, a, count as u32);
                self.compute(Spv::CompositeConstruct, WORDS, &shifted)
            }
            (IEq | INe, _) if is_long => {
                let differ = self.compute(Spv::INotEqual, Type::BOOL.with_lanes(2), &[a, b]);
                let differ = self.compute(Spv::Any, ty, &[differ]);
                if op == INe { differ } else { self.compute(Spv::LogicalNot, ty, &[differ]) }
            }
            (FConvert | Select | And | Or | Xor, _) => self.write_scalar(value)?,
            (Not, _) if is_long => self.write_scalar(value)?,
            (UShr | IEq | INe | ULt | ULe, _) if !is_long => self.write_scalar(value)?,
            (Shl | IAdd | ISub | IMul | Not, _) if !is_long => {
                self.write_scalar(value).map(|id| self.masked(id, ty))?
            }
            _ => return Err(refusal(if self.has_substitute(ty) { ty } else { from })),
        })
    }
}
