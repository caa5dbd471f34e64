//! Random pipelines with stream-out, geometry and tessellation: each stage alone, linked, and as separable programs.
//!
//! The oracle is the interpreter on the unoptimised text. The settings are those of the other random programs.

mod interface;
mod pipeline;
mod shader;

use std::path::Path;
use std::{fs, panic};

use anyhow::{Context, Result, anyhow, ensure};
use kiln_emulate::{Arithmetic, Case, Interpreter, Linked, Outcome, Random, simulate, simulate_pipeline, with_stages};
use pipeline::{Pipeline, pipeline, shrink};
use shaderkiln::ir::{Ir, Level, Stage};
use shaderkiln::r600::registers::Domain;
use shaderkiln::r600::{Chip, Generation, NextStage, Target, default_control_shader};
use shaderkiln::{Options, Passes, Profile, compile, compile_pipeline, passes, with_ir};

use crate::{MOST_FAILURES, chosen_chip, chosen_gprs, passes_flag, setting};

const QUICK_SHARE: u64 = 600;
const ARENA_BYTES: usize = 4 << 20;
/// They share a wave where the stage allows it.
const PRIMITIVES: u32 = 3;

#[derive(Clone, Copy, Debug)]
enum Route {
    /// The whole pipeline in the interpreter, after a profile's passes.
    Interpreted(Profile),
    /// One stage in the simulator.
    Alone(usize),
    Linked,
    /// The same, once each stage has been written as SPIR-V.
    Written,
    /// Each stage is compiled without knowing the others.
    Separable,
}

struct Trial {
    seed: u64,
    target: Target<'static>,
    options: Options<'static>,
}

impl Trial {
    fn new(seed: u64) -> Self {
        let mut random = Random::new(&[seed, 2]);
        // Only the later two tessellate, so they get more.
        let generation = Generation::ALL[[0, 1, 2, 2, 2, 3][seed as usize % 6]];
        let chips: Vec<_> = Chip::ALL.iter().copied().filter(|chip| chip.generation() == generation).collect();
        let (mut target, mut options) = (Target::new(chosen_chip().unwrap_or(random.pick(&chips))), Options::default());
        let some = Passes::from_bits_truncate(random.bits() as u32);
        (options.strict_math, options.passes) =
            (true, random.pick(&[Passes::all(), Passes::all(), some, Passes::empty()]));
        target.max_gprs = chosen_gprs().or(random.pick(&[None, None, None, Some(48)]));
        target.key.strip_adjacency = random.chance(30);
        Self { seed, target, options }
    }

    fn interpreter<'i>(&self, ir: &'i Ir<'i>) -> Interpreter<'i> {
        Interpreter::new(ir).with_arithmetic(Arithmetic::Chip(self.target.chip.generation()))
    }

    fn interpret(&self, stages: &[&Ir], case: &Case) -> Result<Vec<Outcome>, shaderkiln::Error> {
        Linked::new(stages.iter().map(|ir| self.interpreter(ir)).collect())?.run(case)
    }

    /// The target of a stage that is not linked.
    fn lone_target(&self, pipeline: &Pipeline, number: usize) -> Target<'static> {
        let (mut target, next) = (self.target, pipeline.shaders.get(number + 1));
        target.key.next_stage = match next.map(|next| next.stage) {
            Some(Stage::Geometry) => NextStage::Geometry,
            Some(Stage::TessellationControl | Stage::TessellationEvaluation) if number == 0 => NextStage::Tessellation,
            _ => NextStage::Fragment,
        };
        let domains = [("isolines", Domain::Isolines), ("triangles", Domain::Triangles), ("quads", Domain::Quads)];
        target.key.domain = domains.into_iter().find(|(name, _)| *name == pipeline.domain).map(|(_, domain)| domain);
        target.key.primitive_id = pipeline.shaders[number].stage != Stage::Geometry
            && next.is_some_and(|next| next.stage == Stage::Fragment && next.text().contains("PrimitiveId"));
        target
    }

    fn compare(&self, pipeline: &Pipeline, route: Route, memory: &mut [u8]) -> Result<()> {
        let texts: Vec<_> = pipeline.shaders.iter().map(|shader| shader.text().into_bytes()).collect();
        let (mut case, wanted) = with_stages(&texts, &self.options, |stages| {
            let Route::Alone(number) = route else {
                let case = Case::random_primitives(stages, self.seed, PRIMITIVES, Some(pipeline.patch_vertices));
                return Ok((case.clone(), self.interpret(stages, &case)?));
            };
            let case = Case::random(stages[number], self.seed, PRIMITIVES);
            Ok((case.clone(), self.interpreter(stages[number]).run(&case)?))
        })
        .context("the oracle")?;
        ensure!(!wanted.iter().any(|outcome| outcome.unspecified), "the oracle has undefined behaviour");
        case.strip_adjacency = self.target.key.strip_adjacency;
        let run = panic::AssertUnwindSafe(|| self.run(pipeline, &texts, route, &case, memory));
        let got = panic::catch_unwind(run).unwrap_or(Err(anyhow!("it panicked")))?;
        Outcome::all_admit(&wanted, &got, 0.0).map_err(|difference| anyhow!(difference))
    }

    fn run(
        &self,
        pipeline: &Pipeline,
        texts: &[Vec<u8>],
        route: Route,
        case: &Case,
        memory: &mut [u8],
    ) -> Result<Vec<Outcome>> {
        let mut options = self.options;
        match route {
            Route::Interpreted(profile) => {
                options.profile = profile;
                let optimised = texts.iter().map(|text| {
                    with_ir(text, memory, &options, |ir, arena| {
                        passes::optimize(ir, arena.scratch(), &options)?;
                        ir.verify(arena.scratch(), Level::Canonical).map(|()| ir.bytes().to_vec())
                    })
                });
                Ok(with_stages(&optimised.collect::<Result<Vec<_>, _>>()?, &options, |stages| {
                    self.interpret(stages, case)
                })?)
            }
            Route::Alone(number) => {
                Ok(simulate(&compile(&texts[number], memory, &options, &self.lone_target(pipeline, number))?, case)?)
            }
            Route::Linked => {
                let (inputs, mut target): (Vec<_>, _) = (texts.iter().map(Vec::as_slice).collect(), self.target);
                target.key.patch_vertices = (self.seed / 6 % 2 == 1).then_some(pipeline.patch_vertices as u8);
                let linked = compile_pipeline(&inputs, memory, &vec![&options; inputs.len()], &target)?;
                Ok(simulate_pipeline(&Vec::from_iter(linked.programs().map(|(_, program)| program)), case)?)
            }
            Route::Written => {
                let (module, rest) = memory.split_at_mut(ARENA_BYTES);
                let written = texts.iter().map(|text| {
                    let length = with_ir(text, rest, &options, |ir, arena| {
                        passes::optimize(ir, arena.scratch(), &options)?;
                        shaderkiln::spirv::write(ir, arena.scratch(), module)
                    });
                    length.map(|length| module[..length].to_vec())
                });
                self.run(pipeline, &written.collect::<Result<Vec<_>, _>>()?, Route::Linked, case, memory)
            }
            Route::Separable => {
                let (mut arenas, mut programs) = (memory.chunks_mut(ARENA_BYTES), Vec::new());
                for (number, (text, arena)) in texts.iter().zip(&mut arenas).enumerate() {
                    programs.push(compile(text, arena, &options, &self.lone_target(pipeline, number))?);
                }
                if pipeline.shaders.get(1).is_some_and(|next| next.stage == Stage::TessellationEvaluation) {
                    let arena = arenas.next().context("no arena is left")?;
                    programs.insert(1, default_control_shader(arena, &self.lone_target(pipeline, 1))?);
                }
                Ok(simulate_pipeline(&Vec::from_iter(&programs), case)?)
            }
        }
    }

    /// Cuts a failing pipeline down, and saves its stages.
    fn report(&self, pipeline: Pipeline, route: Route, memory: &mut [u8]) -> Result<String> {
        panic::set_hook(Box::new(|_| {}));
        let pipeline = shrink(pipeline, |smaller| self.compare(smaller, route, memory).is_err());
        drop(panic::take_hook());
        let error = self.compare(&pipeline, route, memory).err().context("the failure went away")?;
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("random-pipeline-{}", self.seed));
        for (number, shader) in pipeline.shaders.iter().enumerate() {
            fs::write(path.with_extension(format!("{number}.kir")), shader.text())?;
        }
        let (Self { seed, target, options }, path) = (self, path.display());
        let (chip, gprs, domain, vertices) =
            (target.chip, target.max_gprs.unwrap_or(124), pipeline.domain, pipeline.patch_vertices);
        let flags = format!(
            "--strict-math{} -t {chip} --max-gprs {gprs} --domain {domain} --patch-vertices {vertices}",
            passes_flag(options.passes)
        );
        Ok(format!("seed {seed}, {route:?}: {error:#}\n  {path}.*.kir --seed {seed} {flags}"))
    }
}

#[test]
fn random_pipelines_run_alike_by_every_route() -> Result<()> {
    let (first, count) = (setting("RANDOM_SEED", 0)?, setting("RANDOM_PROGRAMS", QUICK_SHARE)?);
    let (mut memory, mut failures) = (vec![0xA5; 5 * ARENA_BYTES], Vec::new());
    for seed in first..first + count {
        let trial = Trial::new(seed);
        let pipeline = pipeline(seed, trial.target.chip);
        let profile = if seed / 6 % 2 == 0 { Profile::Generic } else { Profile::R600 };
        let before_rasteriser = pipeline.shaders.iter().filter(|shader| shader.stage != Stage::Fragment).count();
        let together =
            [Route::Separable, Route::Linked, Route::Written].into_iter().filter(|_| pipeline.shaders.len() > 1);
        let mut routes =
            [Route::Interpreted(profile)].into_iter().chain((0..before_rasteriser).map(Route::Alone)).chain(together);
        if let Some(route) = routes.find(|&route| trial.compare(&pipeline, route, &mut memory).is_err()) {
            failures.push(trial.report(pipeline.clone(), route, &mut memory)?);
        }
        ensure!(failures.len() < MOST_FAILURES, "{}", failures.join("\n"));
    }
    ensure!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(())
}
