//! SPIR-V, in and out.

#[cfg(any(feature = "spirv-read", feature = "spirv-write"))]
mod enumerants;
#[cfg(feature = "spirv-read")]
mod read;
#[cfg(feature = "spirv-write")]
mod write;

#[cfg(all(feature = "spirv-read", feature = "r600"))]
pub(crate) use read::origin;
#[cfg(feature = "spirv-read")]
pub use read::read;
#[cfg(feature = "spirv-write")]
pub use write::write;
