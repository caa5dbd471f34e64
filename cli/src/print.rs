//! `--print-after`: the shader between the back end's phases.

use std::fmt::Display;
use std::io::{self, Write};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use shaderkiln::Options;
use shaderkiln::internal::{Phase, compile_printing};
use shaderkiln::r600::Target;

use crate::failure::Failure;
use crate::memory::Memory;

pub fn phase() -> impl TypedValueParser<Value = Phase> {
    let names = PossibleValuesParser::new(Phase::ALL.iter().map(|phase| phase.name()));
    names.try_map(|name| Phase::ALL.iter().copied().find(|phase| phase.name() == name).ok_or("no such phase"))
}

/// This is a compile of its own, so that printing is no part of the time or the memory that is reported.
pub fn after(
    phases: &[Phase],
    input: &[u8],
    options: &Options,
    target: &Target,
    memory: &mut Memory,
) -> Result<(), Failure> {
    if phases.is_empty() {
        return Ok(());
    }
    let print = |phase: Phase, shader: &dyn Display| {
        if phases.contains(&phase) {
            // As for a complaint, a closed standard error is no reason to stop.
            let _ = io::stderr().write_all(format!("; after {}\n{shader}\n", phase.name()).as_bytes());
        }
    };
    memory.lend(|memory| compile_printing(input, memory, options, target, &print).map(drop))
}
