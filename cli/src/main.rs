//! The `kiln` command. Each subcommand has a file of its own.

mod batch;
mod check;
mod clauses;
mod code;
mod compile;
mod diagnostic;
mod dis;
mod failure;
mod files;
mod flags;
mod glsl;
mod gsh;
mod includes;
mod link;
mod memory;
mod opt;
mod output;
mod passes;
mod print;
mod reflection;
mod run;
mod shader;
mod specialize;
mod target;
mod targets;
mod warning;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

/// Compiles GLSL and SPIR-V shaders to R600-family machine code, and optimises them for other GPUs.
///
/// A shader is GLSL, SPIR-V, binary IR or text IR; its content says which. `-` is standard input or output. The exit status
/// is 0 when all is done, 1 when an input was refused or an expectation failed, and 2 for wrong usage.
#[derive(Parser)]
#[command(name = "kiln", version)]
enum Command {
    /// Compile shaders to machine code
    Compile(compile::Args),
    /// Optimise shaders, and write IR or SPIR-V
    Opt(opt::Args),
    /// Run a shader in the interpreter, or its machine code in the simulator
    Run(run::Args),
    /// Show a program, raw machine code or a shader as text
    Dis(dis::Args),
    /// Say whether machine code is legal, naming each broken rule and its word; or whether GLSL is valid
    Check(check::Args),
    /// Form the ALU clauses of machine code anew
    Clauses(clauses::Args),
    /// List the chips, each with its generation and the width of its waves
    Targets,
    /// List the optimiser's passes
    Passes,
}

/// Whether every input was accepted. An error means that the report could not be written, or a pipe was closed.
type Status = io::Result<bool>;

fn main() -> ExitCode {
    let command = Command::parse();
    let mut out = io::BufWriter::new(io::stdout().lock());
    let status = match command {
        Command::Compile(args) => compile::run(args, &mut out),
        Command::Opt(args) => opt::run(args, &mut out),
        Command::Run(args) => run::run(&args, &mut out),
        Command::Dis(args) => dis::run(&args, &mut out),
        Command::Check(args) => check::run(&args, &mut out),
        Command::Clauses(args) => clauses::run(&args, &mut out),
        Command::Targets => targets::run(&mut out),
        Command::Passes => passes::run(&mut out),
    };
    match status.and_then(|is_done| out.flush().map(|()| is_done)) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        // The reader has seen enough, as `head` does, so there is nothing to tell. The work may be unfinished.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => ExitCode::FAILURE,
        Err(error) => {
            failure::complain("standard output", &error);
            ExitCode::FAILURE
        }
    }
}
