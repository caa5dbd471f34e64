//! The one door for the project's own crates: the command, the C library, the emulators and the tests.
//!
//! Nothing here is part of the API, and any of it may change in any version.

use crate::error::{Error, Place};

/// Float constants of any width, as `f64`.
pub mod float {
    pub use crate::ir::float::{from_f64, least_normal, to_f64};
}

#[cfg(feature = "r600")]
pub use crate::r600::check::flow::least_stack_size;
#[cfg(all(feature = "r600", feature = "text"))]
pub use crate::{compile::compile_printing, r600::inspection::Phase};

/// An error that prints as `rule`.
pub const fn invalid(rule: &'static str) -> Error {
    Error::invalid(rule)
}

/// An error that prints as "`feature` is not supported".
pub const fn unsupported(feature: &'static str) -> Error {
    Error::unsupported(feature)
}

/// An error that prints as "over the limit of `most` `things`".
pub const fn limit(most: u32, things: &'static str) -> Error {
    Error::limit(most, things)
}

/// Gives `error` a place, unless it has one already.
pub fn placed(error: Error, place: Place) -> Error {
    error.at(place)
}
