//! Numbers of 8, 16 and 64 bits.

mod interface;
mod memory;
mod operations;
mod selection;

use kiln_emulate::{Arithmetic, Case, Interpreter, Outcome, simulate};
use shaderkiln::r600::decode::disassemble;
use shaderkiln::r600::{Chip, Target};
use shaderkiln::{Options, compile, with_ir};

use crate::ARENA_BYTES;

/// Doubles in software on each generation, and in hardware on both that have them.
const CHIPS: [Chip; 5] = [Chip::R600, Chip::Latte, Chip::Cedar, Chip::Cypress, Chip::Cayman];

fn strict() -> Options<'static> {
    let mut options = Options::default();
    options.strict_math = true;
    options
}

/// The simulator's outcomes, and the listing.
#[track_caller]
fn simulated(shader: &str, target: &Target, options: &Options, case: &Case) -> (Vec<Outcome>, String) {
    let (mut memory, chip) = (vec![0; ARENA_BYTES], target.chip);
    let program = compile(shader.as_bytes(), &mut memory, options, target);
    let program = program.unwrap_or_else(|error| panic!("{chip}: {error}\n{shader}"));
    let outcomes = simulate(&program, case).unwrap_or_else(|error| panic!("{chip}: {error}\n{shader}"));
    (outcomes, disassemble(program.code, chip).to_string())
}

/// Requires the interpreter's bits, and gives the listing.
#[track_caller]
fn agrees(shader: &str, target: &Target, options: &Options, case: &Case) -> String {
    let wanted = with_ir(shader.as_bytes(), &mut vec![0; ARENA_BYTES], options, |ir, _| {
        Interpreter::new(ir).with_arithmetic(Arithmetic::Chip(target.chip.generation())).run(case)
    });
    let wanted = wanted.unwrap_or_else(|error| panic!("{error}\n{shader}"));
    assert!(wanted.iter().all(|outcome| !outcome.unspecified), "the case defines nothing\n{shader}");
    let (got, listing) = simulated(shader, target, options, case);
    for ((wanted, got), invocation) in wanted.chunks(1).zip(got.chunks(1)).zip(&case.invocations) {
        if let Err(miss) = Outcome::all_admit(wanted, got, 0.0) {
            panic!("{}: {miss}\n{:x?}\n{shader}", target.chip, invocation.inputs);
        }
    }
    listing
}

fn random_case(shader: &str, count: u32) -> Case {
    let case = with_ir(shader.as_bytes(), &mut vec![0; ARENA_BYTES], &strict(), |ir, _| Ok(Case::random(ir, 7, count)));
    case.unwrap_or_else(|error| panic!("{error}\n{shader}"))
}
