//! A shader compiler that runs in the caller's memory.

#![no_std]
#![deny(unsafe_code)]

#[cfg(any(feature = "emulate", test))]
extern crate alloc;

mod analysis;
#[allow(unsafe_code)]
pub mod arena;
#[cfg(feature = "cache")]
pub mod cache;
#[cfg(feature = "r600")]
mod compile;
#[cfg(feature = "r600")]
mod compile_gx2;
#[cfg(feature = "emulate")]
pub mod emulate;
mod error;
pub mod ir;
mod options;
pub mod passes;
#[cfg(feature = "r600")]
pub mod r600;
mod source;
pub mod spirv;
#[cfg(feature = "defmt")]
mod trace;

#[cfg(feature = "r600")]
pub use compile::{Pair, PairError, compile, compile_pair, compile_then};
#[cfg(feature = "r600")]
pub use compile_gx2::compile_gx2;
pub use error::{Buffer, Error, ErrorKind, Place};
pub use options::{Cached, MemoryOptions, Options, Passes, Profile, Specialization};
pub use source::{Source, memory_estimate, with_ir};

/// The version of the compiler: 1,000,000 * major + 1,000 * minor + patch.
pub const VERSION: u32 = {
    const fn number(text: &str) -> u32 {
        if let Ok(number) = u32::from_str_radix(text, 10) { number } else { 0 }
    }
    let major = number(env!("CARGO_PKG_VERSION_MAJOR"));
    (major * 1000 + number(env!("CARGO_PKG_VERSION_MINOR"))) * 1000 + number(env!("CARGO_PKG_VERSION_PATCH"))
};
