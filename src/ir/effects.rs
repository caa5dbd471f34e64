//! What a read's qualifiers ask of a pass. A load carries its own, and an image's are those of its variable.

use super::{Ir, MemoryFlags, Op, Space, Traits, Value, VariableFlags};

impl Ir<'_> {
    /// Whether it must stay even if nothing uses its result.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn has_effect(&self, value: Value) -> bool {
        let record = &self[value];
        match record.op() {
            Op::Load => record.access().is_volatile(),
            Op::ImageLoad => self.variable(record.image()).is(VariableFlags::VOLATILE),
            op => op.is(Traits::EFFECT),
        }
    }

    /// Whether it reads memory in which other invocations' writes show, so that a loop may wait for them.
    pub(crate) fn is_coherent_read(&self, value: Value) -> bool {
        let (record, access) = (&self[value], self[value].access());
        match record.op() {
            Op::Load if access.space() == Space::Shared => true,
            Op::Load => access.flags().intersects(MemoryFlags::COHERENT | MemoryFlags::VOLATILE),
            Op::ImageLoad => self.variable(record.image()).is_any(VariableFlags::COHERENT | VariableFlags::VOLATILE),
            _ => false,
        }
    }

    /// Whether the shader has a call that no value in a register outlives, so that no value may be used across it.
    pub(crate) fn has_lowered_calls(&self) -> bool {
        self.stage().can_call() && self.body().any(|value| self[value].op() == Op::Traverse && self[value].is_call())
    }

    /// Whether it is a volatile load of `HelperInvocation`, which sees each demotion before it.
    #[cfg(feature = "r600")]
    #[inline]
    pub(crate) fn asks_for_helper(&self, value: Value) -> bool {
        let record = &self[value];
        record.op() == Op::Load
            && record.access().is_volatile()
            && self.stage() == super::Stage::Fragment
            && self.variable(record.base()).is_built_in(spirv::BuiltIn::HelperInvocation)
    }
}
