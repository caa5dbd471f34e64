//! What the back end gives a driver.

use super::Registers;
use crate::ir::Value;

/// Machine code, and all that a driver needs to run it. It lives in the arena that it was compiled in.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Program<'a> {
    /// The code. The GPU reads each word in little-endian order, from an address that is a multiple of 256.
    pub code: &'a [u32],
    /// The state registers that go with it.
    pub registers: Registers,
    /// Where each block, texture and sampler is bound, in the order of (set, binding).
    pub bindings: &'a [Binding],
    /// The attributes or varyings that the code reads.
    pub inputs: &'a [Varying],
    /// The varyings or colours that it writes.
    pub outputs: &'a [Varying],
    /// An arena of this size is enough for the same compile.
    pub peak_bytes: usize,
}

/// What is bound.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u8)]
#[non_exhaustive]
pub enum BindingKind {
    /// A uniform block: a bank, and a resource of stride 16 for run-time offsets.
    #[default]
    UniformBlock,
    /// The push constants, bound like a uniform block. They have no set or binding.
    PushConstants,
    /// An image with no sampler of its own: a resource.
    Texture,
    /// A sampler.
    Sampler,
    /// An image with its sampler.
    SampledTexture,
}

/// The hardware slots of one (set, binding). An array takes `count` slots in a row of each kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Binding {
    /// The descriptor set.
    pub set: u32,
    /// The binding within it.
    pub binding: u32,
    /// What it is, which says which of the slots count.
    pub kind: BindingKind,
    /// The constant bank.
    pub bank: u8,
    /// The fetch resource.
    pub resource: u8,
    /// The sampler.
    pub sampler: u8,
    /// 1, or the length of the array.
    pub count: u8,
    /// Whether the code uses it.
    pub is_used: bool,
    /// Its variable in the IR, which has its name and layout.
    pub variable: Value,
}

/// One location of a shader's inputs or outputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Varying {
    /// The location.
    pub location: u8,
    /// One bit for each component that is read or written.
    pub components: u8,
    /// An attribute's register, a varying's place among the parameters, or a colour's target.
    pub slot: u8,
    /// The id that matches a varying between the stages; otherwise 0.
    pub semantic: u8,
}
