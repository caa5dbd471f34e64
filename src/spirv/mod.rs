//! SPIR-V, in and out.

#[cfg(feature = "spirv-read")]
mod enumerants;
#[cfg(feature = "spirv-read")]
mod read;

#[cfg(feature = "spirv-read")]
pub use read::read;
