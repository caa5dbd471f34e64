//! The back end: what it selects, how it copes with few registers and little memory, and the size of its code.

mod baseline;
mod counters;
mod emulated;
mod indexed;
mod memory;
mod outputs;
mod pressure;
mod rare;
mod refusals;
mod selection;
mod wide;

use kiln_emulate::{Arithmetic, Case, Interpreter, Outcome, simulate};
use kiln_test_support::{corpus, exceptions};
use shaderkiln::r600::decode::{self, Counts};
use shaderkiln::r600::{Chip, Registers, Target};
use shaderkiln::{Options, compile, with_ir};

/// Every generation, with both sizes of stack entry and the errata that differ within one.
const CHIPS: [Chip; 6] = [Chip::R600, Chip::Rv730, Chip::Rv770, Chip::Cedar, Chip::Cypress, Chip::Cayman];
const ARENA_BYTES: usize = 16 << 20;

/// A program that passed the checker and gave the interpreter's results.
struct Verified {
    listing: String,
    counts: Counts,
    registers: Registers,
}

/// `tolerance` is 0 to compare bits.
#[track_caller]
fn verified(shader: &str, target: &Target, options: &Options, tolerance: f32) -> Verified {
    let (mut memory, chip) = (vec![0xA5; ARENA_BYTES], target.chip);
    let (case, wanted) = with_ir(shader.as_bytes(), &mut memory, options, |ir, _| {
        let case = Case::random(ir, 7, 8);
        let wanted = Interpreter::new(ir).with_arithmetic(Arithmetic::Chip(chip.generation())).run(&case).unwrap();
        Ok((case, wanted))
    })
    .unwrap_or_else(|error| panic!("{error}"));
    assert!(wanted.iter().any(|outcome| !outcome.unspecified), "the case defines nothing");
    let program = compile(shader.as_bytes(), &mut memory, options, target).unwrap_or_else(|e| panic!("{chip}: {e}"));
    let listing = decode::disassemble(program.code, chip).to_string();
    let got = simulate(&program, &case).unwrap_or_else(|error| panic!("{chip}: {error}"));
    Outcome::all_admit(&wanted, &got, tolerance).unwrap_or_else(|miss| panic!("{chip}: {miss}"));
    Verified { listing, counts: decode::count(program.code, chip).unwrap(), registers: program.registers }
}

/// A vertex shader with the inputs `%x`, `%y`, `%z` and `%w` and the uniform block `@u`. `body` defines `%result`.
fn vertex_shader(declarations: &str, body: &str) -> String {
    let lanes: String =
        "xyzw".chars().zip(0..).map(|(name, lane)| format!("%{name} = extract %in lane={lane}\n")).collect();
    format!(
        "kiln-ir 1\nshader vertex\n@in = variable input f32x4 location=0\n@out = variable output f32 location=0\n\
         @u = variable uniform bytes=4096\n{declarations}\nentry:\n%in = load f32x4 @in, 0 align=16\n{lanes}{body}\n\
         store @out, 0, %result\nreturn\n"
    )
}
