//! The C ABI. It checks arguments and translates them; the work is `shaderkiln`'s.
//!
//! The comments on public items become `include/kiln.h`, whose opening states what every call asks of its pointers.

#![no_std]
#![allow(non_camel_case_types, clippy::missing_safety_doc)]

mod call;
/// cbindgen:ignore
#[cfg(kiln_standalone)]
mod runtime;

// The header follows this order.
pub mod compile;
mod gx2;
#[cfg(feature = "stages")]
pub mod pipeline;
pub mod report;

pub mod chip;
#[cfg(feature = "glsl")]
pub mod glsl;
pub mod options;
pub mod target;

pub mod program;
pub mod reflection;
pub mod registers;

#[cfg(feature = "cache")]
pub mod cache;
pub mod fetch;
mod varyings;

pub mod code;
pub mod steps;

pub mod builder;
pub mod numbers;
pub mod reader;

/// The version of this header, as `kiln_version` counts.
pub const KILN_VERSION: u32 = 1000;

/// The version of the library: 1,000,000 * major + 1,000 * minor + patch.
#[unsafe(no_mangle)]
pub extern "C" fn kiln_version() -> u32 {
    KILN_VERSION
}

/// Stops the build if a number in the header is not the library's.
macro_rules! same_numbers {
    ($($header:expr => $library:expr),* $(,)?) => {
        const _: () = { $(assert!($header as u64 == $library as u64);)* };
    };
}
use same_numbers;

same_numbers!(KILN_VERSION => shaderkiln::VERSION, numbers::KILN_FAST_MATH => shaderkiln::ir::FastMath::all().bits());
