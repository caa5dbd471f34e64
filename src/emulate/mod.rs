//! Test tools that run shaders without a GPU. They need `alloc`.
//!
//! A [`Case`] says what a shader is run on; the [`Interpreter`] and the simulator each give an [`Outcome`] for it.

mod bound;
mod case;
pub mod chip_math;
mod draw;
mod interpreter;
mod outcome;
mod random;
pub mod simulator;
pub mod texture;

pub use case::{Binding, BoundBuffer, BoundTexture, Case, Expectation, Input, Invocation, Plane};
pub use draw::simulate;
pub use interpreter::{Arithmetic, Interpreter};
pub use outcome::{Contents, Event, Executed, FIRST_BUILT_IN, Outcome, Output, Word};
pub use random::Random;
