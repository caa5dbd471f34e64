//! Stages of text link by name. What reaches the fragment shader is the same in the interpreter and in the simulator, and
//! is what their SPIR-V gives it, for which the corpus did the linking.

use anyhow::{Context, Error, Result, bail, ensure};
use kiln_emulate::{Arithmetic, Case, Outcome, simulate_pipeline};
use kiln_test_support::pipelines::{self, Pipeline};
use kiln_test_support::reference;
use kiln_test_support::text::{self, Source};
use shaderkiln::ir::{Ir, Stage};
use shaderkiln::r600::{Chip, Target};
use shaderkiln::{Options, Passes, compile_pipeline, glsl, passes, with_ir};

use super::by_name::{self, Interface};
use super::sample;
use crate::applications::INVOCATIONS;
use crate::exceptions::{Exception, Verdicts};
use crate::machine_code::CUBE_TOLERANCE;
use crate::pipelines::{SEEDS, WIDE_ARENA_BYTES};
use crate::{Bench, options};

const CHIP: Chip = Chip::Cypress;
const ARITHMETIC: Arithmetic = Arithmetic::Chip(CHIP.generation());
/// The stages share a case's buffers, so each has its loose uniforms at a binding of its own, from here on.
const FIRST_LOOSE_BINDING: u32 = 32;
const READ_BYTES: usize = 1 << 21;

const APPLICATIONS: &[Exception] = &[];
const PIPELINES: &[Exception] = &[(
    "has a block in each of two stages, which both get binding 0, and a case has one buffer there",
    &["performous/stereo3d;"],
)];

fn stage_options(source: &Source, passes: Passes) -> Options<'static> {
    let mut options = source.options(options(passes, true));
    (options.validate, options.glsl.loose_uniform_binding) = (true, Some(FIRST_LOOSE_BINDING + source.stage as u32));
    options
}

/// Lends `work` the IR of all `sources`, each linked by hand to the next, and that of the stages after them.
fn with_linked<R>(
    sources: &[Source],
    next_inputs: Option<&glsl::Varyings>,
    later: &[&Ir],
    work: impl FnOnce(&[&Ir]) -> Result<R>,
) -> Result<R> {
    let [earlier @ .., last] = sources else { return work(later) };
    let (mut options, mut memory) = (stage_options(last, Passes::empty()), vec![0; READ_BYTES]);
    options.glsl.next_inputs = next_inputs;
    let inputs = glsl::inputs(&last.text, &mut memory, &options).with_context(|| format!("{:?}", last.stage))?;
    with_ir(&last.text, &mut memory, &options, |ir, arena| {
        // Its dead reads would count as inputs, which the linker drops.
        if last.stage == Stage::Fragment {
            passes::optimize(ir, arena.scratch(), &stage_options(last, Passes::all()))?;
        }
        Ok(with_linked(earlier, Some(&inputs), &[&[&*ir], later].concat(), work))
    })?
}

/// What the interpreter gives, once the simulator has given the same.
fn run(bench: &mut Bench, sources: &[Source], stages: &[&Ir], case: &Case, tolerance: f32) -> Result<Vec<Outcome>> {
    let options: Vec<_> = sources.iter().map(|source| stage_options(source, Passes::all())).collect();
    let texts: Vec<_> = sources.iter().map(|source| source.text.as_slice()).collect();
    let memory = &mut bench.0[..WIDE_ARENA_BYTES];
    let linked = compile_pipeline(&texts, memory, &Vec::from_iter(&options), &Target::new(CHIP))?;
    let interpreted = reference::interpret(stages, ARITHMETIC, false, case)?;
    if interpreted.iter().all(|outcome| !outcome.is_lost) {
        let simulated = simulate_pipeline(&linked.programs().map(|(_, program)| program).collect::<Vec<_>>(), case)?;
        Outcome::all_admit(&interpreted, &simulated, tolerance).map_err(Error::msg).context("simulated")?;
    }
    Ok(interpreted)
}

/// Their modules were not linked. So each input of the fragment shader must get the output of its name, in the text.
fn link_application(bench: &mut Bench, sources: &[Source]) -> Result<()> {
    with_linked(sources, None, &[], |stages| {
        let [.., writer, reader] = stages else { bail!("it has one stage") };
        let outputs = Interface::of(writer).outputs;
        for (name, read) in Interface::of(reader).inputs.iter().filter(|(name, _)| !name.starts_with("gl_")) {
            let others: Vec<_> = outputs.iter().filter(|(_, written)| written.contains(&read.start)).collect();
            ensure!(others.iter().all(|other| *other == (name, read)), "{name} at {read:?} meets {others:?}");
        }
        run(bench, sources, stages, &Case::random_primitives(stages, 1, INVOCATIONS, None), CUBE_TOLERANCE).map(drop)
    })
}

#[test]
#[ignore = "needs the corpus"]
fn applications_link() {
    let (mut programs, mut bench, mut verdicts) = (text::entries("apps"), Bench::new(), Verdicts::new(APPLICATIONS));
    programs.retain(|program| program.sources().len() > 1);
    let right = programs
        .iter()
        .filter(|it| verdicts.note(&format!("{};", it.name), link_application(&mut bench, &it.sources())));
    println!("{} of {} programs link and agree", right.count(), programs.len());
    verdicts.assert_all_explained();
}

fn agree(bench: &mut Bench, pipeline: &Pipeline, sources: &[Source], [modules, texts]: [&[&Ir]; 2]) -> Result<()> {
    let interfaces: Vec<_> =
        modules.iter().zip(texts).map(|(module, text)| [module, text].map(|ir| Interface::of(ir))).collect();
    // The fragment shader is not run.
    let (fragment, stages) = interfaces.split_last().unwrap();
    for seed in 0..SEEDS {
        let mut is_judged = false;
        for (number, case) in reference::draws(pipeline, modules, seed)?.iter().enumerate() {
            let wanted = reference::interpret(modules, ARITHMETIC, false, case)?;
            if wanted.iter().all(|outcome| !outcome.is_lost) {
                let got = run(bench, sources, texts, &by_name::case_for_text(case, stages)?, 0.0);
                let varyings = fragment.each_ref().map(|it| &it.inputs);
                got.and_then(|got| by_name::admit(&wanted, got, stages, varyings, 0.0))
                    .with_context(|| format!("seed {seed}, draw {number}"))?;
                is_judged = true;
            }
        }
        if is_judged {
            return Ok(());
        }
    }
    bail!("the interpreter turns on an unspecified value in every draw")
}

#[test]
#[ignore = "needs the corpus"]
fn pipelines_agree_with_their_spirv() {
    let (texts, mut bench, mut verdicts) = (text::entries("pipelines"), Bench::new(), Verdicts::new(PIPELINES));
    let (chosen, mut right) = (sample(pipelines::of_corpus(), 0, 2), 0);
    for pipeline in &chosen {
        let sources = &texts.iter().find(|text| text.name == pipeline.name).unwrap().sources();
        let result = reference::with_stages(&pipeline.modules(), true, |modules| {
            with_linked(sources, None, &[], |texts| agree(&mut bench, pipeline, sources, [modules, texts]))
        });
        right += usize::from(verdicts.note(&format!("{};", pipeline.name), result));
    }
    println!("{right} of {} pipelines link and agree", chosen.len());
    verdicts.assert_all_explained();
}
