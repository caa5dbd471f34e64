//! What must hold for any bytes that reach one of our parsers.
//!
//! Each target says whether the bytes were accepted, and panics if something that must hold does not.

mod case;
mod code;
mod damage;
mod glsl;
mod seeds;
mod shader;
mod values;

pub use case::case;
pub use code::{cache, gsh, machine_code, program};
pub use damage::{damaged_bytes, damaged_module};
pub use glsl::glsl;
pub use seeds::glsl_under;
pub use shader::{binary_ir, spirv, text_ir};

/// A parser.
pub struct Target {
    pub name: &'static str,
    pub run: fn(&[u8]) -> bool,
    /// Inputs that it accepts, made from our own samples.
    pub seeds: fn() -> Vec<Vec<u8>>,
}

pub const TARGETS: [Target; 9] = [
    Target { name: "spirv", run: spirv, seeds: seeds::modules },
    Target { name: "glsl", run: glsl, seeds: seeds::glsl },
    Target { name: "binary_ir", run: binary_ir, seeds: seeds::binary_ir },
    Target { name: "text_ir", run: text_ir, seeds: seeds::text_ir },
    Target { name: "machine_code", run: machine_code, seeds: seeds::machine_code },
    Target { name: "program", run: program, seeds: seeds::programs },
    Target { name: "cache", run: cache, seeds: seeds::caches },
    Target { name: "gsh", run: gsh, seeds: seeds::gsh_files },
    Target { name: "case", run: case, seeds: seeds::cases },
];

/// Enough for every sample. What needs more is refused for room.
fn memory() -> Vec<u8> {
    vec![0xA5; 1 << 20]
}

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}
