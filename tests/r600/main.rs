//! The R600 tools that stand apart from the compiler: tables, decoder, checker, simulator and clause markers.

mod asm;
mod checker;
mod emulators;
mod isa;
mod markers;
mod mesa;
mod outcomes;
mod random;
mod simulator;
mod stages;

use kiln_test_support::{corpus, exceptions, module, pipelines, reference};
