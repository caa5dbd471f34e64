//! The GLSL front end. piglit's tests and the applications' text are in `conformance`.

mod against_glslang;
mod cost;
mod interface;
mod limits;
mod linking;
mod messages;
mod preprocessor;
mod programs;
mod values;

use std::sync::Mutex;

use anyhow::{Result, anyhow, ensure};
use kiln_emulate::{Case, Input, Interpreter, Invocation, Outcome, simulate};
use shaderkiln::glsl::{Diagnostic, File, Host, Include};
use shaderkiln::ir::Stage;
use shaderkiln::r600::{Chip, Target};
use shaderkiln::{Options, Passes, compile, passes, with_ir};

/// Has files to include, and keeps what it is told.
#[derive(Default)]
struct Log {
    files: Vec<(&'static str, String)>,
    messages: Mutex<Vec<String>>,
}

impl Log {
    fn with_files(files: &[(&'static str, &str)]) -> Self {
        Self { files: files.iter().map(|&(name, text)| (name, text.into())).collect(), ..Self::default() }
    }

    fn take(&self) -> String {
        std::mem::take(&mut *self.messages.lock().unwrap()).join("\n")
    }

    fn options(&self, stage: Stage) -> Options<'_> {
        let mut options = Options::default();
        (options.glsl.stage, options.glsl.name) = (Some(stage), "a");
        options.glsl.host = Some(self);
        options.validate = true;
        options
    }
}

impl Host for Log {
    fn include(&self, request: &Include) -> Option<File<'_>> {
        let (name, text) = self.files.iter().find(|(name, _)| *name == request.path)?;
        Some(File { name, text: text.as_bytes() })
    }

    fn report(&self, diagnostic: &Diagnostic) {
        self.messages.lock().unwrap().push(diagnostic.to_string());
    }
}

fn memory() -> Vec<u8> {
    vec![0; 32 << 20]
}

fn cypress() -> Target<'static> {
    Target::new(Chip::Cypress)
}

fn bits(values: &[f32]) -> Vec<u32> {
    values.iter().map(|value| value.to_bits()).collect()
}

fn floats(outcome: &Outcome, location: u32) -> Vec<f32> {
    let words = outcome.output(location).unwrap_or_default().iter();
    words.map(|word| if word.defined == u32::MAX { f32::from_bits(word.bits) } else { f32::NAN }).collect()
}

fn case_with(inputs: Vec<Input>) -> Case {
    let mut invocation = Invocation::default();
    invocation.inputs = inputs;
    Case::new(vec![invocation])
}

/// One invocation, whose first input is 1, 2, 3, 4.
fn counting_case() -> Case {
    case_with(vec![Input::flat(0, bits(&[1.0, 2.0, 3.0, 4.0]))])
}

fn interpret(text: &[u8], options: &Options, case: &Case) -> Result<Vec<Outcome>> {
    Ok(with_ir(text, &mut memory(), options, |ir, arena| {
        passes::optimize(ir, arena.scratch(), options)?;
        Interpreter::new(ir).run(case)
    })?)
}

/// What `text` gives with no pass and strict math, by default, and as machine code.
fn each_outcome(text: &[u8], options: &Options, case: &Case) -> Result<[(&'static str, Vec<Outcome>); 3]> {
    let mut plain = *options;
    (plain.passes, plain.strict_math) = (Passes::empty(), true);
    let simulated = simulate(&compile(text, &mut memory(), options, &cypress())?, case)?;
    Ok([
        ("as it is read", interpret(text, &plain, case)?),
        ("optimised", interpret(text, options, case)?),
        ("simulated", simulated),
    ])
}

fn check_colour_with(text: &str, log: &Log, options: &Options, case: &Case, wanted: [f32; 4]) -> Result<()> {
    for (way, outcomes) in each_outcome(text.as_bytes(), options, case).map_err(|e| anyhow!("{e}: {}", log.take()))? {
        let got = floats(&outcomes[0], 0);
        let is_near = |(got, wanted): (&f32, f32)| (got - wanted).abs() <= 1e-5 * wanted.abs().max(1.0);
        ensure!(got.len() == 4 && got.iter().zip(wanted).all(is_near), "{way}, {got:?} is not {wanted:?}");
    }
    Ok(())
}

/// Fails unless each fragment shader gives its colour for the [`counting_case`].
#[track_caller]
fn assert_colours<T: AsRef<str>>(cases: &[(T, [f32; 4])]) {
    let (log, case) = (Log::default(), counting_case());
    let failure = |(text, wanted): &(T, [f32; 4])| {
        let result = check_colour_with(text.as_ref(), &log, &log.options(Stage::Fragment), &case, *wanted);
        Some(format!("{}\n  {:#}", text.as_ref(), result.err()?))
    };
    let failures: Vec<_> = cases.iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

/// What the host is told of a compile.
fn messages(stage: Stage, text: &str) -> String {
    let log = Log::default();
    let outcome = compile(text.as_bytes(), &mut memory(), &log.options(stage), &cypress()).map(drop);
    let told = log.take();
    assert_eq!(outcome.is_err(), told.contains(": error: "), "{text}\n{outcome:?} {told}");
    told
}

/// Fails unless what is told of each shader holds the words beside it.
#[track_caller]
fn assert_messages(stage: Stage, cases: &[(&str, &str)]) {
    let told = cases.iter().map(|&(text, wanted)| (text, wanted, messages(stage, text)));
    let wrong = told.filter(|(_, wanted, told)| !told.contains(wanted) || wanted.is_empty() != told.is_empty());
    let failures: Vec<_> = wrong.map(|(text, wanted, told)| format!("{text}\n  {told}\n  lacks {wanted}")).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}
