//! A shader compiler that runs in the caller's memory.

#![no_std]
#![deny(unsafe_code)]

#[cfg(any(feature = "emulate", test))]
extern crate alloc;

#[allow(unsafe_code)]
pub mod arena;
mod error;

pub use error::{Buffer, Error, ErrorKind, Place};
