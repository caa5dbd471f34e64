//! Random structured programs, which every route through the compiler must run alike, bit for bit.
//!
//! The oracle is the interpreter, with the chip's arithmetic, on the program as plain unoptimised text IR.
//! `RANDOM_PROGRAMS=N` tries N programs, from the seed `RANDOM_SEED` on, `RANDOM_CHIP` tries them all on one chip, and
//! `RANDOM_GPRS` with one register budget.
//! A failure is cut down, and left in `target/tmp` as a file test and as SPIR-V.

mod exact;
mod generate;
mod lower;
mod module;
mod shrink;
mod stages;
mod text;
mod tree;
mod widths;

use std::path::Path;
use std::{env, fs, panic};

use anyhow::{Context, Result, anyhow, ensure};
use kiln_emulate::{Arithmetic, Case, Interpreter, Outcome, Random, simulate};
use shaderkiln::ir::{Ir, Level, Space, Stage, VariableFlags};
use shaderkiln::passes::{self, Pass};
use shaderkiln::r600::check::{EmulatorGap, emulator_gaps};
use shaderkiln::r600::decode::disassemble;
use shaderkiln::r600::{Chip, Generation, Target};
use shaderkiln::{Options, Passes, Profile, compile, with_ir};
use tree::Program;

const QUICK_SHARE: u64 = 400;
const MOST_FAILURES: usize = 3;
const ARENA_BYTES: usize = 16 << 20;
const QUALIFIERS: VariableFlags = VariableFlags::FLAT
    .union(VariableFlags::NO_PERSPECTIVE)
    .union(VariableFlags::CENTROID)
    .union(VariableFlags::INVARIANT);

/// How the program reaches the compiler.
#[derive(Clone, Copy, Debug)]
enum Form {
    Spirv,
    Text,
}

/// What is run.
#[derive(Clone, Copy, Debug)]
enum Route {
    Interpreted(Profile),
    /// Optimised, written as SPIR-V, read back and interpreted.
    Written,
    Simulated,
}

/// All but the program, which changes while a failure is cut down.
struct Trial {
    seed: u64,
    target: Target<'static>,
    options: Options<'static>,
}

impl Trial {
    fn new(program: &Program) -> Self {
        let seed = program.seed;
        let mut random = Random::new(&[seed, 2]);
        let generation = Generation::ALL[seed as usize % Generation::ALL.len()];
        let chips: Vec<_> = Chip::ALL.iter().copied().filter(|chip| chip.generation() == generation).collect();
        let mut options = Options::default();
        options.strict_math = !program.is_exact;
        // With fewer passes, more of the control flow is left for the back end.
        let some = Passes::from_bits_truncate(random.bits() as u32);
        options.passes = random.pick(&[Passes::all(), Passes::all(), some, Passes::empty()]);
        let mut target = Target::new(chosen_chip().unwrap_or(random.pick(&chips)));
        // Latte's code works out that look-up's level itself, and rounds. `tests/conformance/textures.rs` judges it.
        if target.chip == Chip::Latte && text::write(program).contains("sample_grad f32x4 @layers") {
            target.chip = Chip::Rv730;
        }
        target.max_gprs = chosen_gprs().or(random.pick(&[124, 124, 48, 16].map(Some)));
        target.key.robust_buffer_access = random.chance(30);
        Self { seed, target, options }
    }

    fn oracle(&self, program: &Program, memory: &mut [u8]) -> Result<(Case, Vec<Outcome>)> {
        with_ir(text::write(program).as_bytes(), memory, &self.options, |ir, _| {
            let case = generate::case(program, ir);
            Ok(self.interpret(program, ir, &case).map(|outcomes| (case, with_one_zero(program, outcomes))))
        })?
    }

    fn run(
        &self,
        program: &Program,
        input: &[u8],
        route: Route,
        case: &Case,
        memory: &mut [u8],
    ) -> Result<Vec<Outcome>> {
        let mut options = self.options;
        match route {
            Route::Simulated => {
                let code = compile(input, memory, &options, &self.target)?;
                let gprs = code.registers.gprs();
                ensure!(self.target.max_gprs.is_none_or(|most| gprs <= most.into()), "it takes {gprs} registers");
                if self.target.chip == Chip::Latte {
                    // Scratch memory, which GX2 does not offer, needs instructions that Cemu lacks.
                    let is_for_scratch =
                        |gap| code.registers.scratch_dwords != 0 && gap == EmulatorGap::ControlFlowOpcode;
                    let mut gaps = Vec::new();
                    emulator_gaps(code.code, |word, gap| gaps.extend((!is_for_scratch(gap)).then_some((word, gap))));
                    ensure!(gaps.is_empty(), "Cemu lacks {gaps:?}");
                }
                Ok(simulate(&code, case)?)
            }
            Route::Written => {
                let (module, memory) = memory.split_at_mut(ARENA_BYTES / 2);
                let length = with_ir(input, memory, &options, |ir, arena| {
                    passes::optimize(ir, arena.scratch(), &options)?;
                    shaderkiln::spirv::write(ir, arena.scratch(), module)
                })?;
                with_ir(&module[..length], memory, &options, |ir, _| Ok(self.interpret(program, ir, case)))?
            }
            Route::Interpreted(profile) => {
                options.profile = profile;
                with_ir(input, memory, &options, |ir, arena| {
                    passes::optimize(ir, arena.scratch(), &options)?;
                    ir.verify(arena.scratch(), Level::Canonical)?;
                    Ok(self.interpret(program, ir, case))
                })?
            }
        }
    }

    /// Most qualifiers change no value in the emulators, so they are compared first.
    fn interpret(&self, program: &Program, ir: &Ir, case: &Case) -> Result<Vec<Outcome>> {
        let space = if program.stage == Stage::Fragment { Space::Input } else { Space::Output };
        for (_, varying) in ir.declarations().filter(|(_, each)| each.space == space) {
            for location in varying.locations() {
                let (got, wanted) = (varying.flags & QUALIFIERS, program.member(location).1);
                ensure!(got == wanted, "location {location} is {got:?}, not {wanted:?}");
            }
        }
        Ok(Interpreter::new(ir).with_arithmetic(Arithmetic::Chip(self.target.chip.generation())).run(case)?)
    }

    fn compare(
        &self,
        program: &Program,
        (form, route): (Form, Route),
        oracle: &(Case, Vec<Outcome>),
        memory: &mut [u8],
    ) -> Result<()> {
        let input = match form {
            Form::Spirv => module::write(program),
            Form::Text => text::write(program).into_bytes(),
        };
        let run = panic::AssertUnwindSafe(|| self.run(program, &input, route, &oracle.0, memory));
        let got = panic::catch_unwind(run).unwrap_or(Err(anyhow!("it panicked")))?;
        Outcome::all_admit(&oracle.1, &with_one_zero(program, got), 0.0).map_err(|difference| anyhow!(difference))
    }

    /// Cuts a failing program down, and saves it.
    fn report(&self, program: Program, way: (Form, Route), memory: &mut [u8]) -> Result<String> {
        let mut attempt = |program: &Program| {
            Ok::<_, anyhow::Error>(self.compare(program, way, &self.oracle(program, memory)?, memory).err())
        };
        panic::set_hook(Box::new(|_| {}));
        let program = shrink::shrink(program, |program| matches!(attempt(program), Ok(Some(_))));
        drop(panic::take_hook());
        let error = attempt(&program)?.context("the failure went away")?;
        let case = serde_json::to_string(&self.oracle(&program, memory)?.0)?;
        let passes = pass_names(self.options.passes);
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("random-{}", self.seed));
        let (chip, gprs) = (self.target.chip, self.target.max_gprs.unwrap_or_default());
        let directives = format!("; pass: {passes}\n; profile: r600\n; target: {chip}\n; max-gprs: {gprs}\n");
        fs::write(path.with_extension("kir"), format!("{directives}{}; case: {case}\n", text::write(&program)))?;
        fs::write(path.with_extension("spv"), module::write(&program))?;
        fs::write(path.with_extension("json"), case)?;
        let (seed, path) = (self.seed, path.display());
        let input = match way.0 {
            Form::Spirv => "spv",
            Form::Text => "kir",
        };
        let passes = passes_flag(self.options.passes);
        let math = if self.options.strict_math { " --strict-math" } else { "" };
        let robust = if self.target.key.robust_buffer_access { " --robust" } else { "" };
        let flags = format!("--case {path}.json{math}{robust}{passes} -t {chip} --max-gprs {gprs}");
        Ok(format!("seed {seed}, {:?}: {error:#}\n  kiln run {path}.{input} {flags}", way.1))
    }
}

/// Fast math may give a zero either sign.
fn with_one_zero(program: &Program, mut outcomes: Vec<Outcome>) -> Vec<Outcome> {
    let words = outcomes.iter_mut().flat_map(|outcome| &mut outcome.outputs).flat_map(|output| &mut output.words);
    for word in words.filter(|word| program.is_exact && word.is_float && word.bits == (-0f32).to_bits()) {
        word.bits = 0;
    }
    outcomes
}

fn pass_names(passes: Passes) -> String {
    let names: Vec<_> = Pass::ALL.iter().filter(|pass| passes.contains(pass.flag)).map(|pass| pass.name).collect();
    if passes.is_all() { "all".into() } else { names.join(",") }
}

/// What tells the command to run just `passes`.
fn passes_flag(passes: Passes) -> String {
    match pass_names(passes).as_str() {
        "all" => String::new(),
        "" => " -O0".into(),
        some => format!(" --passes {some}"),
    }
}

fn chosen_chip() -> Option<Chip> {
    env::var("RANDOM_CHIP").ok().map(|name| Chip::from_name(&name).expect("RANDOM_CHIP names no chip"))
}

fn chosen_gprs() -> Option<u8> {
    env::var("RANDOM_GPRS").ok().map(|budget| budget.parse().expect("RANDOM_GPRS is no number"))
}

fn setting(name: &str, default: u64) -> Result<u64> {
    env::var(name).map_or(Ok(default), |text| text.parse().with_context(|| format!("{name} is not a number")))
}

#[test]
fn random_programs_run_alike_by_every_route() -> Result<()> {
    run_alike(generate::program, QUICK_SHARE)
}

#[test]
fn so_do_those_with_wide_and_narrow_numbers() -> Result<()> {
    run_alike(generate::wide_program, QUICK_SHARE / 2)
}

fn run_alike(generate: fn(u64) -> Program, quick_share: u64) -> Result<()> {
    let (first, count) = (setting("RANDOM_SEED", 0)?, setting("RANDOM_PROGRAMS", quick_share)?);
    let (mut memory, mut failures, mut unspecified) = (vec![0xA5; ARENA_BYTES], Vec::new(), 0);
    let (generic, r600) = (Route::Interpreted(Profile::Generic), Route::Interpreted(Profile::R600));
    let others = [
        (Form::Text, generic),
        (Form::Spirv, generic),
        (Form::Text, r600),
        (Form::Spirv, r600),
        (Form::Spirv, Route::Written),
        (Form::Text, Route::Simulated),
    ];
    for seed in first..first + count {
        let program = generate(seed);
        let trial = Trial::new(&program);
        let oracle = trial.oracle(&program, &mut memory).with_context(|| format!("the oracle of seed {seed}"))?;
        unspecified += u64::from(oracle.1.iter().any(|outcome| outcome.unspecified));
        // The whole compile is tried on every program, and the other ways in turn. The shortest that fails is shown.
        let mut fails = |way: &(Form, Route)| trial.compare(&program, *way, &oracle, &mut memory).is_err();
        if [(Form::Spirv, Route::Simulated), others[seed as usize / Generation::ALL.len() % others.len()]]
            .iter()
            .any(&mut fails)
        {
            let way = others.into_iter().find(fails).unwrap_or((Form::Spirv, Route::Simulated));
            failures.push(trial.report(program, way, &mut memory)?);
        }
        ensure!(failures.len() < MOST_FAILURES, "{}", failures.join("\n"));
    }
    ensure!(failures.is_empty(), "{}", failures.join("\n"));
    ensure!(unspecified == 0, "{unspecified} programs have undefined behaviour, and so test nothing");
    Ok(())
}

/// Or else the exact programs would test nothing that the strict ones do not.
#[test]
fn exact_programs_reach_the_rewrites_of_fast_math() -> Result<()> {
    const REWRITES: [&str; 4] = ["a fused MULADD", "an output scale", "a DOT", "reassociation"];
    const FEWEST_PROGRAMS: usize = 5;
    let (mut memory, mut reached) = (vec![0xA5; ARENA_BYTES], [0; REWRITES.len()]);
    for program in (0..QUICK_SHARE).map(generate::program).filter(|program| program.is_exact) {
        let (Trial { target, mut options, .. }, input) = (Trial::new(&program), module::write(&program));
        options.profile = Profile::R600;
        let mut counts = |options: &Options| {
            let listing = disassemble(compile(&input, &mut memory, options, &target)?.code, target.chip).to_string();
            let count = |words: &[&str]| words.iter().map(|word| listing.matches(word).count()).sum();
            let report =
                with_ir(&input, &mut memory, options, |ir, arena| passes::optimize(ir, arena.scratch(), options))?;
            let regrouped = report.rewrites(Passes::REASSOCIATE) as usize;
            anyhow::Ok([count(&["MULADD_IEEE"]), count(&[" *2", " *4", " /2"]), count(&["DOT"]), regrouped])
        };
        let fast = counts(&options)?;
        options.strict_math = true;
        let strict = counts(&options)?;
        (0..REWRITES.len()).for_each(|rewrite| reached[rewrite] += usize::from(fast[rewrite] > strict[rewrite]));
    }
    for (rewrite, programs) in REWRITES.into_iter().zip(reached) {
        println!("{programs} programs reach {rewrite}");
        ensure!(programs >= FEWEST_PROGRAMS, "only {programs} programs reach {rewrite}");
    }
    Ok(())
}
