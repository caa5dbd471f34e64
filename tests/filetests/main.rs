//! One test for each `.kir` file in this folder's subfolders, named by its path: `FOLDER/FILE`.
//!
//! A file is text IR whose comments say what to do; `docs/testing.md` lists them.
//! The IR is verified before and after, both versions are interpreted, all of memory is compared, and a second run
//! of the passes must change nothing.

mod pattern;

use std::cell::Cell;
use std::fmt::Display;
use std::fs;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, bail, ensure};
use kiln_emulate::{Arithmetic, Case, Interpreter, Outcome, simulate};
use libtest_mimic::{Arguments, Trial};
use pattern::Matcher;
use shaderkiln::arena::Arena;
use shaderkiln::internal::{OpTable, Phase, Traits, compile_printing};
use shaderkiln::ir::text::Text;
use shaderkiln::ir::{Ir, Level};
use shaderkiln::passes::{self, Pass};
use shaderkiln::r600::{Chip, NextStage, Target};
use shaderkiln::{Options, Passes, Profile};
use walkdir::WalkDir;

const ARENA_BYTES: usize = 1 << 22;
const SEEDS: u64 = 4;
const INVOCATIONS: u32 = 4;
const FAST_MATH_TOLERANCE: f32 = 1e-4;

/// The comments of the form `; key: value` or `; key`.
fn directives(source: &str) -> impl Iterator<Item = (&str, &str)> {
    let comments = source.lines().filter_map(|line| line.strip_prefix("; "));
    let pairs = comments.map(|comment| comment.split_once(':').unwrap_or((comment, "")));
    pairs.filter(|(key, _)| key.bytes().all(|c| c.is_ascii_lowercase() || c == b'-')).map(|(k, v)| (k, v.trim()))
}

fn values<'s>(source: &'s str, wanted: &str) -> impl Iterator<Item = &'s str> {
    directives(source).filter(move |(key, _)| *key == wanted).map(|(_, value)| value)
}

fn options(source: &str) -> Result<Options<'static>> {
    let mut options = Options::default();
    options.passes = Passes::empty();
    for name in values(source, "pass").flat_map(|names| names.split([' ', ','])).filter(|name| !name.is_empty()) {
        let flag = if name == "all" { Some(Passes::all()) } else { Pass::named(name).map(|pass| pass.flag) };
        options.passes |= flag.with_context(|| format!("no pass is called {name}"))?;
    }
    options.profile = match values(source, "profile").next() {
        None | Some("generic") => Profile::Generic,
        Some("intel") => Profile::Intel,
        Some("r600") => Profile::R600,
        Some(other) => bail!("no profile is called {other}"),
    };
    Ok(options)
}

/// The machine IR of the back end's last attempt, as a phase leaves it.
fn print_after(source: &str, phase_and_chip: &str, options: &Options) -> Result<String> {
    let (name, chip) = phase_and_chip.split_once(' ').context("`print-after` takes a phase and a chip")?;
    let wanted = *Phase::ALL.iter().find(|phase| phase.name() == name).context("no such phase")?;
    let (target, text) = (target(source, Chip::from_name(chip).context("no such chip")?)?, Cell::new(String::new()));
    let print = |phase, shader: &dyn Display| {
        if phase == wanted {
            text.set(shader.to_string());
        }
    };
    compile_printing(source.as_bytes(), &mut vec![0xA5; ARENA_BYTES], options, &target, &print)?;
    Ok(text.take())
}

fn target(source: &str, chip: Chip) -> Result<Target<'static>> {
    let mut target = Target::new(chip);
    target.max_gprs = values(source, "max-gprs").next().map(str::parse).transpose()?;
    target.key.next_stage = match values(source, "next-stage").next() {
        None => NextStage::Fragment,
        Some("geometry") => NextStage::Geometry,
        Some("tessellation") => NextStage::Tessellation,
        Some(other) => bail!("no next stage is called {other}"),
    };
    Ok(target)
}

/// The checks up to the first `print-after` are for the passes' result, and those after each for what it prints.
fn check_all(source: &str, options: &Options, before: &str, after: &str) -> Result<()> {
    let directives: Vec<_> = directives(source).collect();
    for section in directives.chunk_by(|_, (key, _)| *key != "print-after") {
        if let [("print-after", what), checks @ ..] = section {
            let text = print_after(source, what, options)?;
            check_text(checks, &text, &text).with_context(|| format!("after {what}:\n{text}"))?;
        } else {
            check_text(section, before, after)?;
        }
    }
    Ok(())
}

fn check_text(checks: &[(&str, &str)], before: &str, after: &str) -> Result<()> {
    let mut matcher = Matcher::new(after);
    for &(key, value) in checks {
        match key {
            "check" => ensure!(matcher.find(value), "no match for `{value}`"),
            "check-not" => ensure!(matcher.count(value) == 0, "there is a match for `{value}`"),
            "count" => {
                let (wanted, pattern) = value.split_once(' ').context("`count` takes a number and a pattern")?;
                let count = matcher.count(pattern);
                ensure!(count == wanted.parse::<usize>()?, "{count} lines match `{pattern}`, not {wanted}");
            }
            "unchanged" => ensure!(before == after, "the shader changed"),
            "pass" | "profile" | "case" | "target" | "max-gprs" | "next-stage" => {}
            _ => bail!("`{key}` is not a directive"),
        }
    }
    Ok(())
}

fn interpret(ir: &Ir, cases: &[Case]) -> Result<Vec<Outcome>> {
    let mut all = Vec::new();
    for case in cases {
        let outcomes = Interpreter::new(ir).run(case)?;
        case.check(&outcomes).map_err(|miss| anyhow!(miss))?;
        all.extend(outcomes);
    }
    Ok(all)
}

/// The machine code must give what the input does with the chip's arithmetic.
fn run_on_chips(source: &str, ir: &Ir, options: &Options, cases: &[Case], tolerance: f32) -> Result<()> {
    let mut memory = Vec::new();
    for name in values(source, "target").flat_map(str::split_whitespace) {
        let chips = if name == "all" { Chip::ALL } else { &[Chip::from_name(name).context("no such chip")?] };
        for &chip in chips {
            let target = target(source, chip)?;
            memory.resize(ARENA_BYTES, 0xA5);
            let program = shaderkiln::compile(source.as_bytes(), &mut memory, options, &target).context(chip)?;
            for case in cases {
                let wanted = Interpreter::new(ir).with_arithmetic(Arithmetic::Chip(chip.generation())).run(case)?;
                let got = simulate(&program, case).context(chip)?;
                Outcome::all_admit(&wanted, &got, tolerance).map_err(|difference| anyhow!("{chip}: {difference}"))?;
            }
        }
    }
    Ok(())
}

fn run(source: &str, ir: &mut Ir, arena: &Arena, options: &Options) -> Result<()> {
    let print = |ir: &Ir| Text::new(ir, arena.scratch()).map(|text| text.to_string());
    let mut cases: Vec<_> = (0..SEEDS).map(|seed| Case::random(ir, seed, INVOCATIONS)).collect();
    for json in values(source, "case") {
        cases.push(Case::from_json(json.as_bytes())?);
    }
    let is_fast = ir.body().any(|value| ir[value].op().is(Traits::FLOAT) && !ir[value].math().is_empty());
    let (before, wanted) = (print(ir)?, interpret(ir, &cases).context("before the passes")?);
    ensure!(wanted.iter().any(|outcome| !outcome.unspecified), "no case has a specified result");
    let tolerance = if is_fast { FAST_MATH_TOLERANCE } else { 0.0 };
    run_on_chips(source, ir, options, &cases, tolerance)?;
    passes::optimize(ir, arena.scratch(), options)?;
    let after = print(ir)?;
    let mut check = || {
        ir.verify(arena.scratch(), Level::Canonical)?;
        check_all(source, options, &before, &after)?;
        Outcome::all_admit(&wanted, &interpret(ir, &cases)?, tolerance).map_err(|difference| anyhow!(difference))?;
        passes::optimize(ir, arena.scratch(), options)?;
        let again = print(ir)?;
        ensure!(again == after, "a second run changed it to:\n{again}");
        Ok(())
    };
    check().with_context(|| format!("the result is:\n{after}"))
}

fn run_file(path: &Path) -> Result<()> {
    let source = fs::read_to_string(path)?;
    let (options, mut memory) = (options(&source)?, vec![0xA5; ARENA_BYTES]);
    shaderkiln::with_ir(source.as_bytes(), &mut memory, &options, |ir, arena| Ok(run(&source, ir, arena, &options)))?
}

fn main() -> Result<ExitCode> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/filetests");
    let mut trials = Vec::new();
    for file in WalkDir::new(&root).sort_by_file_name() {
        let path = file?.into_path();
        if path.extension().is_some_and(|end| end == "kir") {
            let name = path.strip_prefix(&root)?.with_extension("").display().to_string();
            trials.push(Trial::test(name, move || run_file(&path).map_err(|error| format!("{error:#}").into())));
        }
    }
    ensure!(!trials.is_empty(), "there are no file tests");
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}
