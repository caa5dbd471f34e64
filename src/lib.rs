//! A shader compiler that runs in the caller's memory.

#![no_std]
#![deny(unsafe_code)]

#[cfg(any(feature = "emulate", test))]
extern crate alloc;

mod analysis;
#[allow(unsafe_code)]
pub mod arena;
#[cfg(feature = "r600")]
mod compile;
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

#[cfg(feature = "r600")]
pub use compile::{compile, compile_then};
pub use error::{Buffer, Error, ErrorKind, Place};
pub use options::{Options, Passes, Profile, Specialization};
pub use source::{Source, with_ir};
