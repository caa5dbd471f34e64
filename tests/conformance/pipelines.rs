//! Our code for stream-out, geometry and tessellation passes the checker and gives the unoptimised interpreter's
//! outputs: linked, as separable programs, and each stage alone.
//!
//! Each chip takes our samples and a different part of the corpus; `KILN_ALL=1` gives each all of it.

use anyhow::{Context, Error, Result, bail};
use kiln_emulate::simulator::Fault;
use kiln_emulate::{Arithmetic, Case, Interpreter, Outcome, simulate, simulate_pipeline};
use kiln_test_support::pipelines::{self, Pipeline};
use kiln_test_support::reference;
use shaderkiln::ir::{Ir, Stage};
use shaderkiln::r600::registers::Domain;
use shaderkiln::r600::{Abi, Chip, NextStage, Program, Target, default_control_shader};
use shaderkiln::{Options, Passes, compile, compile_pipeline};

use crate::CHIPS;
use crate::applications::{FAST_MATH_TOLERANCE, INVOCATIONS};
use crate::exceptions::{Exception, Verdicts};

const ARENA_BYTES: usize = 1 << 21;
/// Doubles in software make long programs.
pub const WIDE_ARENA_BYTES: usize = 1 << 24;
/// How many seeds are tried for a case whose results the shaders define.
pub const SEEDS: u64 = 4;

/// Each is a part of `TEST CHIP NAME;`.
const EXCEPTIONS: &[Exception] = &[(
    "no stage before the rasteriser can write a storage buffer, in Mesa either",
    &["/invocation-counting-even;", "/invocation-counting-odd;", "/tes-primitiveid;"],
)];

/// One pipeline on one chip.
struct Trial<'t> {
    pipeline: &'t Pipeline,
    modules: &'t [Vec<u8>],
    stages: &'t [&'t Ir<'t>],
    target: Target<'static>,
    seed: u64,
}

fn for_each_trial(test_name: &str, strict_math: bool, test: impl Fn(&Trial, &Options) -> Result<()>) {
    let (all, mut verdicts) = (pipelines::all(env!("CARGO_TARGET_TMPDIR")), Verdicts::new(EXCEPTIONS));
    let mut options = crate::options(Passes::all(), strict_math);
    options.validate = true;
    let chips = [&CHIPS[..], &[Chip::Latte]].concat();
    for (part, &chip) in chips.iter().enumerate() {
        let mut chosen = pipelines::part(&all, part, chips.len());
        chosen.retain(|pipeline| pipeline.runs_on(chip));
        let mut right = 0;
        for pipeline in &chosen {
            let (modules, mut target) = (&pipeline.modules(), Target::new(chip));
            target.abi = if chip == Chip::Latte { Abi::Gx2 } else { Abi::Mesa };
            target.key.strip_adjacency = pipeline.has_strips;
            let result = reference::with_stages(modules, strict_math, |stages| {
                test(&Trial { pipeline, modules, stages, target, seed: part as u64 }, &options)
            });
            right += usize::from(verdicts.note(&format!("{test_name} {chip} {};", pipeline.name), result));
        }
        println!("{test_name} {chip}: {right} of {} are legal and right", chosen.len());
    }
    verdicts.assert_all_explained();
}

impl Trial<'_> {
    fn arithmetic(&self) -> Arithmetic {
        Arithmetic::Chip(self.target.chip.generation())
    }

    fn arena_bytes(&self) -> usize {
        if self.pipeline.is_wide { WIDE_ARENA_BYTES } else { ARENA_BYTES }
    }

    /// Takes the `cases` of the first seed for which one has a result that the shaders define.
    fn compare(
        &self,
        options: &Options,
        cases: impl Fn(u64) -> Result<Vec<Case>>,
        interpret: impl Fn(&Case) -> Result<Vec<Outcome>>,
        simulate: impl Fn(&Case) -> Result<Vec<Outcome>, Fault>,
    ) -> Result<()> {
        let (tolerance, mut is_judged) = (if options.strict_math { 0.0 } else { FAST_MATH_TOLERANCE }, false);
        for seed in self.seed..self.seed + SEEDS {
            for (number, case) in cases(seed)?.iter().enumerate() {
                let (wanted, place) = (interpret(case)?, || format!("seed {seed}, draw {number}"));
                if wanted.iter().all(|outcome| !outcome.is_lost) {
                    let got = simulate(case).with_context(place)?;
                    Outcome::all_admit(&wanted, &got, tolerance).map_err(Error::msg).with_context(place)?;
                    is_judged = true;
                }
            }
            if is_judged {
                return Ok(());
            }
        }
        bail!("the interpreter turns on an unspecified value in every draw")
    }

    fn compare_draws(&self, stages: &[&Ir], programs: &[&Program], options: &Options) -> Result<()> {
        let interpret = |case: &Case| reference::interpret(stages, self.arithmetic(), !options.strict_math, case);
        let cases = |seed| reference::draws(self.pipeline, stages, seed);
        self.compare(options, cases, interpret, |case| simulate_pipeline(programs, case))
    }

    /// On every other seed, the size of a patch is left to the driver's values.
    fn linked(&self, options: &Options) -> Result<()> {
        let (mut target, mut memory) = (self.target, vec![0xA5; self.arena_bytes()]);
        target.key.patch_vertices = self.seed.is_multiple_of(2).then_some(self.pipeline.patch_vertices);
        let inputs: Vec<_> = self.modules.iter().map(Vec::as_slice).collect();
        let linked = compile_pipeline(&inputs, &mut memory, &vec![options; inputs.len()], &target)?;
        self.compare_draws(self.stages, &linked.programs().map(|(_, program)| program).collect::<Vec<_>>(), options)
    }

    fn domain(&self) -> Option<Domain> {
        let tessellation = |ir: &&&Ir| matches!(ir.stage(), Stage::TessellationControl | Stage::TessellationEvaluation);
        self.stages.iter().filter(tessellation).find_map(|ir| kiln_emulate::domain(ir))
    }

    /// What a driver tells a stage that it compiles without the others.
    fn lone_target(&self, stage: usize) -> Target<'static> {
        let mut target = self.target;
        target.key.domain = self.domain();
        target.key.next_stage = match self.stages[stage + 1].stage() {
            Stage::Geometry => NextStage::Geometry,
            Stage::Fragment => NextStage::Fragment,
            _ => NextStage::Tessellation,
        };
        target
    }

    fn before_fragment(&self) -> &[&Ir<'_>] {
        &self.stages[..self.stages.len() - 1]
    }

    fn separable(&self, options: &Options) -> Result<()> {
        let stages = self.before_fragment();
        let mut memory = vec![0xA5; self.arena_bytes() * (stages.len() + 1)];
        let (mut arenas, mut programs) = (memory.chunks_mut(self.arena_bytes()), Vec::new());
        for (stage, ir) in stages.iter().enumerate() {
            let target = self.lone_target(stage);
            if stage == 1 && ir.stage() == Stage::TessellationEvaluation {
                programs.push(default_control_shader(arenas.next().unwrap(), &target)?);
            }
            let program = compile(&self.modules[stage], arenas.next().unwrap(), options, &target);
            programs.push(program.with_context(|| format!("{:?}", ir.stage()))?);
        }
        self.compare_draws(stages, &programs.iter().collect::<Vec<_>>(), options)
    }

    fn alone(&self, stage: usize, options: &Options) -> Result<()> {
        let (ir, mut memory) = (self.stages[stage], vec![0xA5; self.arena_bytes()]);
        let program = compile(&self.modules[stage], &mut memory, options, &self.lone_target(stage))?;
        let cases = |seed| {
            let mut random = Case::random(ir, seed, INVOCATIONS);
            random.strip_adjacency = self.pipeline.has_strips;
            // The odd triangles of a strip are rotated, whether or not the shader reads their ids.
            for (id, triangle) in (0..).zip(&mut random.invocations).filter(|_| self.pipeline.has_strips) {
                triangle.built_ins.insert("PrimitiveId".into(), vec![id]);
            }
            reference::with_each_draw(self.pipeline, random)
        };
        let interpret = |case: &Case| Ok(Interpreter::new(ir).with_arithmetic(self.arithmetic()).run(case)?);
        self.compare(options, cases, interpret, |case| simulate(&program, case))
    }
}

#[test]
#[ignore = "needs the corpus and glslang"]
fn strict_linked_pipelines_give_the_same_bits() {
    for_each_trial("strict", true, |trial, options| trial.linked(options));
}

#[test]
#[ignore = "needs the corpus and glslang"]
fn fast_linked_pipelines_are_near() {
    for_each_trial("fast", false, |trial, options| trial.linked(options));
}

#[test]
#[ignore = "needs the corpus and glslang"]
fn separable_stages_give_the_same_bits_together() {
    for_each_trial("separable", true, |trial, options| trial.separable(options));
}

#[test]
#[ignore = "needs the corpus and glslang"]
fn each_stage_gives_the_same_bits_alone() {
    for_each_trial("alone", true, |trial, options| {
        let mut stages = trial.before_fragment().iter().enumerate();
        stages.try_for_each(|(stage, ir)| trial.alone(stage, options).with_context(|| format!("{:?}", ir.stage())))
    });
}
