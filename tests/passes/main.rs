//! The general optimiser and the loop passes, checked by shape and by the interpreter.

mod arithmetic;
mod canonicalize;
mod geometric_loops;
mod graphs;
mod limits;
mod memory;
mod room;
mod samples;
mod support;

use kiln_test_support::corpus;
