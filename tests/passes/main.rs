//! The general optimiser and the loop passes, checked by shape and by the interpreter.

mod arithmetic;
mod canonicalize;
mod graphs;
mod march;
mod samples;
mod support;
