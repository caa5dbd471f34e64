//! A shader compiler that runs in the caller's memory: it never allocates, and keeps nothing from call to call.
//!
//! | To do this | Start from |
//! | --- | --- |
//! | turn SPIR-V or GLSL into R600-family machine code | [`compile`], [`compile_pair`], or [`compile_gx2`] for the Wii U |
//! | optimise SPIR-V for any GPU | [`with_ir`], [`passes::optimize`] and `spirv::write` |
//! | bring a front end or a back end of your own | [`ir::ShaderBuilder`], [`ir::Ir`] |
//! | put clause markers on your own scheduler's groups | [`r600::clauses`] |
//!
//! | Feature | Adds | By default |
//! | --- | --- | --- |
//! | `spirv-read`, `spirv-names` | the SPIR-V reader; opcodes' names in its messages | yes |
//! | `r600` | the back end, clause markers, decoder and checker | yes |
//! | `validate` | [`Options::validate`] | yes |
//! | `wide`, `soft-doubles` | 8-, 16- and 64-bit numbers in the back end; doubles on the chips that lack them | yes |
//! | `glsl` | the GLSL front end | no |
//! | `spirv-write` | the SPIR-V writer | no |
//! | `intel` | [`Profile::Intel`] | no |
//! | `cache` | the shader cache | no |
//! | `text-form` | `ir::text`, which prints and parses the text form of the IR | no |
//! | `text` | that, and text IR as the input of a compile | no |
//! | `defmt` | a log line for each pass, and `defmt::Format` on errors | no |
//!
//! To save flash, build with `KILN_ONLY_CHIP=NAME`, `KILN_ONLY_SPIRV=1` or `KILN_ONLY_GLSL=1` in the environment:
//! see `docs/firmware.md`.
//!
//! What this documentation shows keeps working in later versions. The hidden module `internal` is only for the
//! project's own crates, and may change. So may the implementations of `zerocopy`'s, `bitflags`' and
//! `serde`'s traits, other than `Chip`'s: to keep a program, use `Program::store`.

#![no_std]
#![deny(unsafe_code)]
#![warn(missing_docs)]
// Parts of `lower` and `ir` serve only the SPIR-V reader. What no front end uses is found by the builds that have it.
#![cfg_attr(all(feature = "glsl", not(feature = "spirv-read")), allow(dead_code, unused_imports))]

#[cfg(test)]
extern crate alloc;

mod analysis;
#[allow(unsafe_code)]
pub mod arena;
mod arithmetic;
mod bounded;
#[cfg(feature = "cache")]
pub mod cache;
#[cfg(feature = "r600")]
mod compile;
#[cfg(feature = "r600")]
mod compile_gx2;
#[cfg(feature = "r600")]
mod compile_pipeline;
mod error;
#[cfg(feature = "glsl")]
pub mod glsl;
#[cfg(feature = "intel")]
mod intel;
#[doc(hidden)]
pub mod internal;
pub mod ir;
#[cfg(front_end)]
mod lower;
mod message_counts;
mod names;
mod optimize;
mod options;
#[cfg(feature = "r600")]
mod origin;
pub mod passes;
#[cfg(feature = "r600")]
pub mod r600;
mod source;
pub mod spirv;
mod subset;
mod target_info;
#[cfg(test)]
mod tests;
#[cfg(feature = "defmt")]
mod trace;
#[cfg(feature = "r600")]
mod varyings;

#[cfg(feature = "r600")]
pub use compile::{Pair, PairError, compile, compile_built, compile_pair, compile_then};
#[cfg(feature = "r600")]
pub use compile_gx2::compile_gx2;
#[cfg(feature = "stages")]
pub use compile_gx2::compile_gx2_stages;
#[cfg(feature = "r600")]
pub use compile_pipeline::{Pipeline, compile_pipeline, compile_pipeline_then};
pub use error::{Buffer, Error, ErrorKind, Place};
pub use options::{Cached, MemoryOptions, Options, Passes, Profile, Specialization};
#[cfg(feature = "glsl")]
pub use source::glsl_memory_estimate;
pub use source::{Source, memory_estimate, with_ir};
#[cfg(feature = "r600")]
pub use varyings::{Mismatch, VaryingName, compare_varyings};

/// The version of the compiler: 1,000,000 * major + 1,000 * minor + patch.
pub const VERSION: u32 = {
    const fn number(text: &str) -> u32 {
        if let Ok(number) = u32::from_str_radix(text, 10) { number } else { 0 }
    }
    let major = number(env!("CARGO_PKG_VERSION_MAJOR"));
    (major * 1000 + number(env!("CARGO_PKG_VERSION_MINOR"))) * 1000 + number(env!("CARGO_PKG_VERSION_PATCH"))
};
