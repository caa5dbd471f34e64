//! The capabilities and extensions that the source declares, and so that its application is known to have enabled.
//!
//! They are the second and third operands of the entry block: little-endian words, and names with spaces between.

use super::{Ir, Value};
#[cfg(any(front_end, feature = "text-form"))]
use {
    super::{Op, Record, Type},
    crate::error::Result,
};

/// What a SPIR-V module declares.
#[derive(Clone, Copy)]
#[cfg_attr(
    not(any(front_end, feature = "spirv-write", feature = "text-form")),
    expect(dead_code, reason = "nothing else looks at them")
)]
pub(crate) struct Enables<'i> {
    pub capabilities: &'i [u8],
    pub extensions: &'i [u8],
}

#[cfg(any(feature = "spirv-write", feature = "text-form"))]
impl<'i> Enables<'i> {
    pub(crate) fn capabilities(self) -> impl Iterator<Item = u32> + 'i {
        self.capabilities.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word))
    }

    pub(crate) fn extensions(self) -> impl Iterator<Item = &'i [u8]> {
        self.extensions.split(|&byte| byte == b' ').filter(|name| !name.is_empty())
    }
}

impl Ir<'_> {
    /// There are none unless the IR was read from SPIR-V under the generic profile.
    pub(crate) fn enables(&self) -> Option<Enables<'_>> {
        let [_, capabilities, extensions] = *self.operands(Value::ENTRY) else { return None };
        Some(Enables { capabilities: self.blob(capabilities), extensions: self.blob(extensions) })
    }

    #[cfg(any(front_end, feature = "text-form"))]
    pub(crate) fn declare_enables(&mut self, enables: Enables) -> Result<()> {
        let (capabilities, extensions) =
            (self.declare_name(enables.capabilities)?, self.declare_name(enables.extensions)?);
        let name = self[Value::ENTRY].args[0];
        self.overwrite(Value::ENTRY, Record::new(Op::Entry, Type::VOID, [name, capabilities, extensions]));
        Ok(())
    }
}
