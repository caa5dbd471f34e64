//! Specialisation constants that still wait for their values.

use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::{Ir, Op, Value};

/// The bytes of a `SpecConst` record.
#[derive(Clone, Copy, Debug, Default, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub(crate) struct SpecConstant {
    /// The bits of its default, zero-extended.
    pub default: U64,
    pub id: U32,
    /// 1 if the source's type is a signed integer.
    pub is_signed: u8,
    /// Bit k is set if it is side k of the workgroup. The header has the default there.
    pub sides: u8,
}

impl Ir<'_> {
    /// Nothing unless `value` is one.
    pub(crate) fn spec_constant(&self, value: Value) -> Option<SpecConstant> {
        if self[value].op() == Op::SpecConst { SpecConstant::read_from_bytes(self.blob(value)).ok() } else { None }
    }

    /// Whether `value` may stand where SPIR-V wants a scalar constant.
    #[cfg(any(front_end, feature = "spirv-write"))]
    pub(crate) fn is_any_constant(&self, value: Value) -> bool {
        matches!(self[value].op(), Op::Const | Op::SpecConst)
    }

    /// The `SpecId` of `value` and the bits of its default, if it is a specialisation constant.
    pub fn specialization(&self, value: Value) -> Option<crate::Specialization> {
        let constant = self.spec_constant(value)?;
        Some(crate::Specialization { id: constant.id.get(), bits: constant.default.get() })
    }

    /// The one that keeps a scalar expression from being a constant.
    #[cfg(front_end)]
    pub(crate) fn specialization_behind(&self, mut value: Value) -> Option<crate::Specialization> {
        while self[value].op().is(super::Traits::SCALAR) {
            value = self
                .operands(value)
                .iter()
                .copied()
                .find(|&operand| self[operand].op() != Op::Const)
                .unwrap_or_default();
        }
        self.specialization(value)
    }

    #[cfg(any(front_end, feature = "text-form"))]
    pub(crate) fn declare_spec_constant(
        &mut self,
        ty: super::Type,
        constant: &SpecConstant,
        name: Value,
    ) -> crate::error::Result<Value> {
        self.facts.has_spec_constants = true;
        self.declare(super::Record::new(Op::SpecConst, ty, [name]), constant.as_bytes())
    }
}
