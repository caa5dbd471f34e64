//! SPIR-V, in and out.

#[cfg(any(feature = "spirv-read", feature = "spirv-write"))]
mod enumerants;
#[cfg(all(feature = "spirv-read", feature = "spirv-write"))]
pub(crate) mod optimize;
#[cfg(feature = "spirv-read")]
mod read;
#[cfg(feature = "spirv-write")]
pub(crate) mod write;

#[cfg(all(feature = "spirv-read", feature = "spirv-write"))]
pub use optimize::{Optimized, optimize};
#[cfg(all(feature = "spirv-read", feature = "r600"))]
pub(crate) use read::origin;
#[cfg(feature = "spirv-read")]
pub use read::read;
#[cfg(feature = "spirv-write")]
pub use write::write;
