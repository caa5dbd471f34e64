//! Runs shaders without a GPU: an interpreter for the IR, and a simulator for R600-family machine code.
//!
//! A [`Case`] says what a shader is run on; the [`Interpreter`] and the simulator each give an [`Outcome`] for it.
//! They judge the compiler, so they share as little with it as they can: the interpreter reads the IR as a driver's own
//! back end would, and has its own arithmetic and layouts.
//!
//! The [software Radeon](radeon) puts the simulator behind a command stream, so that a real driver can draw with it.
//!
//! This crate serves `kiln run` and the tests. It makes no promise of a stable API.

mod bound;
mod case;
mod chip_doubles;
pub mod chip_math;
mod declaration;
mod draw;
mod format;
mod interpreter;
mod operands;
mod outcome;
pub mod radeon;
mod random;
pub mod simulator;
mod stages;
pub mod texture;

pub use bound::Bound;
pub use case::{Binding, BoundBuffer, BoundTexture, Case, Expectation, Input, Invocation, Plane};
pub use declaration::{domain, input_vertices};
pub use draw::simulate;
pub use format::Format;
pub use interpreter::{Arithmetic, Interpreter, Linked, with_stages};
pub use outcome::{Capture, Contents, Event, Executed, FIRST_BUILT_IN, Outcome, Output, Word};
pub use random::Random;
pub use stages::{rasteriser_input, simulate_pipeline};

type Result<T, E = shaderkiln::Error> = std::result::Result<T, E>;
