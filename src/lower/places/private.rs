//! The variables of one invocation: a function's, and the shader's own globals.

use super::{Pointer, Rule, owned_bytes};
use crate::error::Result;
use crate::ir::{Initial, Space, Value, Variable, VariableFlags};
use crate::lower::types::TypeFlags;
use crate::lower::{Lower, TypeId};

/// A variable with more scalars is memory, even if it is never indexed at run time.
const MOST_SCALARS_AS_VALUES: u32 = 4096;

impl Lower<'_, '_> {
    /// A variable whose type is data. It lasts until the flow's innermost scope ends, and is declared before any if or
    /// loop is opened in that.
    ///
    /// One that `is_indexed` at run time is memory, and starts undefined; see [`Indexed`](super::Indexed). Most others
    /// are variables of the flow, and start as zeros.
    #[inline]
    pub(crate) fn declare_private(&mut self, ty: TypeId, is_indexed: bool) -> Result<Pointer> {
        let scalars = self.types[ty].scalars;
        if is_indexed || scalars > MOST_SCALARS_AS_VALUES {
            return self.declare_array(ty);
        }
        self.budget.spend(scalars)?;
        Ok(Pointer::to_variables(ty, self.flow.declare(scalars as usize, Initial::Zero)?))
    }

    #[cold]
    fn declare_array(&mut self, ty: TypeId) -> Result<Pointer> {
        self.places.has_arrays = true;
        let unit = if self.types[ty].flags.contains(TypeFlags::WIDE) { 8 } else { 4 };
        let bytes = owned_bytes(self.types[ty].scalars.saturating_mul(unit.into()))?;
        let array = Variable { flags: VariableFlags::UNSET.bits().into(), ..Variable::new(Space::Private, bytes) };
        let variable = self.builder().ir.declare_variable(&array, Value::NONE, Value::NONE)?;
        Ok(Pointer { variable, ..Pointer::new(ty, Rule::Even(unit), Space::Private) })
    }
}
