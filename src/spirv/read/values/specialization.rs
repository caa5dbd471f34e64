//! Operands that must be constant, where specialisation constants are kept.
//!
//! An array's length is built into offsets, so it cannot wait for the pipeline. The first such use of a kept constant
//! loses the attempt. In the next, all take their defaults, and the IR says so: it can be run and compiled, but the
//! writer refuses it, and names the constant.

use super::Values;
use crate::error::{Error, Result};
use crate::ir::Value;
use crate::spirv::read::ids::bad_id;

impl Values<'_, '_> {
    /// The refusal of `id`, whose `value` had to be known and is not.
    #[cold]
    pub(in crate::spirv::read) fn not_constant(&mut self, id: u32, value: Value) -> Error {
        let ir = &*self.lower.flow.builder.ir;
        if let Some(constant) = ir.specialization_behind(value).filter(|_| self.retry.needed_constant.is_none()) {
            (self.retry.is_due, self.retry.needed_constant) = (true, Some(constant.id));
        }
        bad_id("expected an integer constant, and found id", id)
    }

    /// For an operand that is written again as a constant, and so may be a specialisation constant itself.
    pub(in crate::spirv::read) fn require_constant(&mut self, id: u32, value: Value) -> Result<()> {
        if self.builder().ir.is_any_constant(value) { Ok(()) } else { Err(self.not_constant(id, value)) }
    }
}
