//! The R600 tools that stand apart from the compiler: tables, decoder, checker, simulator and clause markers.

mod asm;
mod checker;
mod isa;
mod markers;
mod mesa;
mod random;
mod simulator;
