//! The initial values of OpenGL's loose uniforms. The compiler only carries them: a driver puts them in the block.

use super::{Ir, Op, Value};

impl Ir<'_> {
    /// The whole little-endian words that the shader's initialisers give the start of a uniform block. There are none if it has no initialiser,
    /// and the rest of the block starts as zeros.
    pub fn initial_bytes(&self, block: Value) -> &[u8] {
        let is_its = |&value: &Value| self[value].op() == Op::Initial && self.operand(value, 0) == block;
        self.globals().find(is_its).map_or(&[], |value| self.blob(value))
    }

    #[cfg(any(feature = "glsl", feature = "text-form"))]
    pub(crate) fn require_initial_bytes(count: usize) -> crate::error::Result<()> {
        let most = crate::Error::limit(u16::MAX.into(), "bytes of uniforms up to the last that has an initialiser");
        if count <= u16::MAX.into() { Ok(()) } else { Err(most) }
    }

    #[cfg(any(feature = "glsl", feature = "text-form"))]
    pub(crate) fn declare_initial_bytes(&mut self, block: Value, bytes: &[u8]) -> crate::error::Result<Value> {
        Self::require_initial_bytes(bytes.len())?;
        self.declare(super::Record::new(Op::Initial, super::Type::VOID, [block]), bytes)
    }
}
