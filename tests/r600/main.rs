//! The R600 tools that stand apart from the compiler: tables, decoder, checker, simulator and clause markers.

mod asm;
mod checker;
#[allow(dead_code, reason = "the other tests share it")]
#[path = "../support/corpus.rs"]
mod corpus;
mod emulators;
#[path = "../support/exceptions.rs"]
mod exceptions;
mod isa;
mod markers;
mod mesa;
#[path = "../support/module.rs"]
#[allow(dead_code, reason = "the tests of the reader use the rest")]
mod module;
mod outcomes;
mod random;
mod simulator;
