//! What a driver passes in and gets back. The simulator sees only the code, the registers and the reported slots.

mod captures;
mod compute;
mod fetch;
mod gx2_slots;
mod key;
mod latte;
mod link;
mod mesa_preset;
mod numbers;
mod pipelines;
mod protocol;
mod slots;
mod state;
mod supplied;
mod varying_names;
mod waiting;

use std::fs;
use std::path::Path;

use kiln_emulate::{Arithmetic, Case, Interpreter, Outcome, simulate};
use kiln_test_support::corpus;
use shaderkiln::r600::decode::disassemble;
use shaderkiln::r600::{Chip, Program, Target};
use shaderkiln::{Error, Options, Passes, compile, with_ir};

const CHIPS: [Chip; 6] = [Chip::R600, Chip::Rv730, Chip::Rv770, Chip::Cedar, Chip::Cypress, Chip::Cayman];
/// Those that can write memory: both sizes of wave, and both instruction sets.
const LATE_CHIPS: [Chip; 3] = [Chip::Cedar, Chip::Cypress, Chip::Cayman];

/// One of these tests' shaders, or of the samples.
fn shader(name: &str) -> Vec<u8> {
    let read =
        |folder| fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).join(name).with_added_extension("spv"));
    read("tests/driver/shaders").or_else(|_| read("examples/shaders")).unwrap()
}

/// Text IR.
fn text(header: &str, declarations: &str, body: &str) -> Vec<u8> {
    format!("kiln-ir 1\nshader {header}\n{declarations}\nentry:\n{body}\nreturn\n").into_bytes()
}

fn memory() -> &'static mut [u8] {
    vec![0; 1 << 20].leak()
}

fn strict() -> Options<'static> {
    let mut options = Options::default();
    options.strict_math = true;
    options
}

fn unoptimised() -> Options<'static> {
    let mut options = strict();
    options.passes = Passes::empty();
    options
}

fn build(spirv: &[u8], target: &Target) -> Result<Program<'static>, Error> {
    compile(spirv, memory(), &strict(), target)
}

fn refusal(name: &str, target: &Target) -> String {
    build(&shader(name), target).unwrap_err().to_string()
}

fn random_case(spirv: &[u8], seed: u64, invocations: u32) -> Case {
    with_ir(spirv, memory(), &unoptimised(), |ir, _| Ok(Case::random(ir, seed, invocations))).unwrap()
}

/// Compiles and simulates, and requires the interpreter's bits.
#[track_caller]
fn agree(spirv: &[u8], target: &Target, case: &Case) -> Program<'static> {
    agree_within(spirv, target, case, 0.0)
}

#[track_caller]
fn agree_within(spirv: &[u8], target: &Target, case: &Case, tolerance: f32) -> Program<'static> {
    let arithmetic = Arithmetic::Chip(target.chip.generation());
    let interpret =
        with_ir(spirv, memory(), &unoptimised(), |ir, _| Interpreter::new(ir).with_arithmetic(arithmetic).run(case));
    let (wanted, program) = (interpret.unwrap(), build(spirv, target).unwrap());
    assert!(wanted.iter().all(|outcome| !outcome.unspecified), "the case defines nothing");
    let got = simulate(&program, case).unwrap_or_else(|fault| panic!("{}: {fault}", target.chip));
    Outcome::all_admit(&wanted, &got, tolerance).unwrap_or_else(|miss| panic!("{}: {miss}", target.chip));
    program
}

/// The lines of a program's listing that have `part` in them.
fn lines_with(program: &Program, part: &str) -> Vec<String> {
    let listing = disassemble(program.code, program.registers.chip).to_string();
    listing.lines().filter(|line| line.contains(part)).map(String::from).collect()
}

fn bits(outcome: &Outcome, location: u32) -> Vec<u32> {
    outcome.output(location).unwrap_or_default().iter().map(|word| word.bits).collect()
}
