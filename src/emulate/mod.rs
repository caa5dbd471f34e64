//! Test tools that run shaders without a GPU. They need `alloc`.

pub mod chip_math;
pub mod simulator;
pub mod texture;
