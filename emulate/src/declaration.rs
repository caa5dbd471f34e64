//! Questions about a variable's declaration.

use shaderkiln::ir::{Declaration, VariableFlags};
use spirv::BuiltIn;

pub(crate) fn built_in(variable: &Declaration) -> Option<BuiltIn> {
    BuiltIn::from_u32(variable.location).filter(|_| variable.flags.contains(VariableFlags::BUILT_IN))
}
