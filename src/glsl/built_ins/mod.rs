//! The names that the language declares, as tables. None costs anything until a shader uses it.

pub(super) mod functions;
pub(super) mod textures;
pub(super) mod variables;

use super::types::Ty;

/// The most parameters of a built-in function.
pub(super) const MAX_PARAMETERS: usize = 6;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Passing {
    #[default]
    In,
    /// It must be a constant expression.
    Constant,
    Out,
    /// A resource, an input to interpolate, or memory for an atomic operation.
    Place,
}

/// The overload that suits some arguments best. They may still not suit it.
#[derive(Default)]
pub(super) struct Signature {
    pub result: Ty,
    /// The type that it works on.
    pub working: Ty,
    pub parameters: heapless::Vec<(Ty, Passing), MAX_PARAMETERS>,
}

impl Signature {
    fn giving(result: Ty) -> Signature {
        Signature { result, working: result, parameters: heapless::Vec::new() }
    }

    fn add(&mut self, ty: Ty, passing: Passing) -> Option<()> {
        self.parameters.push((ty, passing)).ok()
    }
}
