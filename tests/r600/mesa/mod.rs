//! Calibrates the decoder, checker, simulator and clause markers on Mesa's machine code.
//!
//! Each chip and back end takes a different part of the corpus; `KILN_ALL=1` gives each all of it.
//! `--nocapture` prints the figures and every exception.

mod cut;
mod draws;
mod driver;
mod executed;
mod indexed;
mod interface;
mod known;
mod mixed;
mod pipeline_state;
mod programs;
mod stage_exceptions;
mod stages;
mod state;
mod state_exceptions;
mod tally;
mod wide;

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use kiln_emulate::{Arithmetic, Case, Interpreter, Outcome};
use shaderkiln::Options;
use shaderkiln::r600::Chip;

use crate::corpus::{self, Files, Shader};
use crate::exceptions::Verdicts;
use interface::Interface;
use known::{EXPLAINED, mesa_compiles};
use tally::{Expected, Tally, judges_every_output, judges_something};

const CHIPS: [Chip; 3] = [Chip::Rv730, Chip::Cypress, Chip::Cayman];
const BACKENDS: [&str; 2] = ["sfn", "sfn-sb"];

/// Random inputs, from the first seed for which the interpreter defines the results.
///
/// Fast math leaves open whatever follows from a NaN, as OpenGL does. Where that is everything on every seed, Mesa's
/// code is held to the strict result.
fn interpreted(spirv: &[u8], chip: Chip) -> (Case, Vec<Vec<Outcome>>) {
    const SEEDS: u64 = 8;
    let attempt = |seed, strict_math| {
        let mut options = Options::default();
        options.strict_math = strict_math;
        shaderkiln::with_ir(spirv, &mut vec![0; 1 << 22], &options, |ir, _| {
            let mut case = Case::random(ir, seed, 4);
            // A dispatch reaches further into its buffers.
            for invocation in case.invocations.iter_mut().filter(|invocation| invocation.workgroups.is_some()) {
                invocation.buffers.iter_mut().for_each(|buffer| buffer.words = buffer.words.repeat(8));
            }
            let outcomes = [Arithmetic::Ieee, Arithmetic::Chip(chip.generation())].map(|arithmetic| {
                let mut interpreter = Interpreter::new(ir).with_arithmetic(arithmetic);
                (interpreter.step_limit, interpreter.leaves_nans_open) = (1 << 21, true);
                interpreter.run(&case).unwrap_or_default()
            });
            Ok((case, Vec::from(outcomes)))
        })
        .unwrap()
    };
    let first = |strict_math, suits: fn(&Outcome) -> bool| {
        (1..=SEEDS).map(|seed| attempt(seed, strict_math)).find(|(_, outcomes)| outcomes[0].iter().any(suits))
    };
    first(false, judges_every_output)
        .or_else(|| first(false, judges_something))
        .or_else(|| first(true, judges_something))
        .unwrap_or_else(|| attempt(1, false))
}

fn expected(shader: &Shader, chip: Chip) -> Expected {
    let spirv = fs::read(&shader.files.spirv).unwrap();
    let (case, outcomes) = match &shader.files.case {
        Some(case) => (Case::from_json(&fs::read(case).unwrap()).unwrap(), Vec::new()),
        None => interpreted(&spirv, chip),
    };
    Expected { case, outcomes, interface: Interface::of(&spirv) }
}

/// Prints the figures, and requires an explanation for each failure.
fn calibrate(set: &str, shaders: &[Shader], chips: &[Chip], parts: usize) {
    let (mut wrong, mut verdicts) = (Vec::new(), Verdicts::new(EXPLAINED));
    for (backend_number, backend) in BACKENDS.into_iter().enumerate() {
        let (mut tally, mut right, mut programs, mut not_compiled) = (Tally::default(), 0, 0, 0);
        for (chip_number, &chip) in chips.iter().enumerate() {
            let part: Vec<_> =
                shaders.iter().skip((backend_number * chips.len() + chip_number) % parts).step_by(parts).collect();
            for (shader, compiled) in part.iter().zip(programs::compile(&part, chip, backend)) {
                let (name, has_code) = (format!("{backend} {chip} {}", shader.name), !compiled.code.is_empty());
                if has_code != mesa_compiles(&shader.name, chip, backend) {
                    wrong.push(format!("{name}: Mesa {} compile it", if has_code { "can now" } else { "cannot" }));
                }
                if !has_code {
                    not_compiled += 1;
                    continue;
                }
                programs += 1;
                let result = tally.judge(chip, &compiled, &expected(shader, chip));
                right += usize::from(verdicts.note(&name, result.map_err(anyhow::Error::msg)));
            }
        }
        let Tally { warnings, clauses: [mesa, cut, formed], grown, uncut } = tally;
        println!("{set}, {backend}: {right} of {programs} are legal and right; Mesa failed on {not_compiled} more");
        println!("ALU clauses: {mesa} from Mesa, {cut} once cut, {formed} formed anew; {grown} programs grew");
        println!("{uncut} programs have a kill that no cut can follow");
        println!("programs with each warning: {warnings:?}");
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    verdicts.assert_all_explained();
}

fn calibrate_on_corpus(set: &str) {
    let mut shaders = corpus::shaders(set);
    shaders.retain(|shader| shader.group != "wide" && shader.stage != "geometry");
    let parts = if env::var_os("KILN_ALL").is_some() { 1 } else { CHIPS.len() * BACKENDS.len() };
    calibrate(set, &shaders, &CHIPS, parts);
}

#[test]
#[ignore = "needs the corpus and Mesa's r600 driver"]
fn mesa_s_code_gives_piglit_s_values() {
    calibrate_on_corpus("piglit");
}

#[test]
#[ignore = "needs the corpus and Mesa's r600 driver"]
fn mesa_s_code_gives_the_interpreter_s_values_for_the_applications() {
    calibrate_on_corpus("apps");
}

/// The kinds of texture, query and atomic that the corpus hardly uses.
#[test]
#[ignore = "needs glslang and Mesa's r600 driver"]
fn mesa_s_code_gives_the_interpreter_s_values_for_our_samples() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/r600/mesa/samples");
    let mut sources: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    sources.sort();
    let shaders = sources.iter().map(|source| {
        let name = format!("samples/{}", source.file_name().unwrap().display());
        let spirv = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name.replace('/', "-") + ".spv");
        let output = Command::new("glslangValidator").arg("-V").arg(source).arg("-o").arg(&spirv).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
        Shader { name, stage: String::new(), group: String::new(), files: Files { spirv, case: None, glsl: None } }
    });
    calibrate("samples", &shaders.collect::<Vec<_>>(), &[Chip::Cedar, Chip::Cayman], 1);
}
