//! Calibrates the checker and the simulator on Mesa's code for stream-out, geometry and tessellation.
//!
//! A pipeline runs from its vertices to the rasteriser's input. Mesa packs the varyings of a fragment shader as it
//! likes, so the draw is with a separable program that has none. Each chip and back end takes our samples and a
//! different part of the corpus; `KILN_ALL=1` gives each all of it.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow, bail, ensure};
use kiln_emulate::{Arithmetic, Outcome};
use shaderkiln::r600::registers::StageRegisters;
use shaderkiln::r600::{Chip, Rule};

use super::draws::{self, Programs};
use super::programs::Compiled;
use super::stage_exceptions::EXCEPTIONS;
use super::tally::{TOLERANCE, broken_rules};
use super::{BACKENDS, CHIPS};
use crate::exceptions::Verdicts;
use crate::module::has_capability;
use crate::pipelines::{self, Pipeline};
use crate::reference;

const SEED: u64 = 1;

/// How many stages Mesa is given. Only a fragment shader can ask a vertex shader for the primitive's id.
pub fn stages_drawn(pipeline: &Pipeline) -> usize {
    match &pipeline.modules()[..] {
        [_, fragment] if has_capability(fragment, spirv::Capability::Geometry) => 2,
        modules => modules.len() - 1,
    }
}

/// A copy shader exports nothing for the streams after the first, so only their captures are there to compare.
/// Mesa lets none of these stages write a buffer.
fn keep_what_shows(outcome: &mut Outcome) {
    outcome.buffers.clear();
    let emits = outcome.events.iter().filter(|event| event.kind == "emit_vertex");
    let streams: Vec<_> = emits.map(|event| event.words[0].bits).collect();
    outcome.outputs.retain(|output| streams.get(output.index as usize).is_none_or(|&stream| stream == 0));
}

fn judge(pipeline: &Pipeline, compiled: &[Compiled], chip: Chip, warnings: &mut BTreeMap<Rule, usize>) -> Result<()> {
    ensure!(!compiled[0].code.is_empty(), "Mesa cannot draw with it");
    let modules = &pipeline.modules()[..stages_drawn(pipeline)];
    let programs = Programs::new(compiled, modules, chip);
    for stage in &programs.stages {
        let mut rules = broken_rules(&stage.compiled.code, &stage.registers);
        // Mesa counts the outputs of later streams among the parameters, though it does not export them.
        if matches!(stage.registers.stage, StageRegisters::Vertex(vertex) if vertex.stream_out.streams() > 1) {
            rules.retain(|&rule| rule != Rule::ExportCount);
        }
        ensure!(rules.iter().all(|rule| rule.is_caution()), "{}: {rules:?}", stage.compiled.hardware);
        rules.into_iter().for_each(|rule| *warnings.entry(rule).or_default() += 1);
    }
    judge_values(pipeline, &programs, chip)
}

pub fn judge_values(pipeline: &Pipeline, programs: &Programs, chip: Chip) -> Result<()> {
    let modules = &pipeline.modules()[..stages_drawn(pipeline)];
    reference::with_stages(modules, false, |stages| {
        let mut is_judged = false;
        for (number, case) in reference::draws(pipeline, stages, SEED)?.iter().enumerate() {
            let [ieee, on_chip] = [Arithmetic::Ieee, Arithmetic::Chip(chip.generation())].map(|arithmetic| {
                let mut wanted = reference::interpret(stages, arithmetic, true, case)?;
                wanted.iter_mut().for_each(keep_what_shows);
                anyhow::Ok(wanted)
            });
            let (ieee, on_chip) = (ieee?, on_chip?);
            if ieee.iter().any(|outcome| outcome.is_lost) {
                continue;
            }
            is_judged = true;
            let got = programs.run(case, reference::vertices(stages, case)).map_err(|fault| anyhow!("{fault}"))?;
            if let Err(miss) = Outcome::all_admit(&ieee, &got, TOLERANCE)
                && Outcome::all_admit(&on_chip, &got, TOLERANCE).is_err()
            {
                bail!("draw {number}: {miss}");
            }
        }
        ensure!(is_judged, "the interpreter turns on an unspecified value in every draw");
        Ok(())
    })
}

#[test]
#[ignore = "needs the corpus, glslang and Mesa's r600 driver"]
fn mesa_s_pipelines_give_the_interpreter_s_values() {
    let (all, mut verdicts) = (pipelines::all(env!("CARGO_TARGET_TMPDIR")), Verdicts::new(EXCEPTIONS));
    let runs: Vec<_> = BACKENDS.into_iter().flat_map(|backend| CHIPS.map(|chip| (backend, chip))).collect();
    for (part, &(backend, chip)) in runs.iter().enumerate() {
        let mut chosen = pipelines::part(&all, part, runs.len());
        chosen.retain(|pipeline| !pipeline.is_wide && pipeline.runs_on(chip));
        let options = ["--separable", "--code", "--layout"];
        let drawn = draws::draw_all(&chosen, chip, backend, "clip_planes=255", &options, stages_drawn);
        let (mut warnings, mut right, count) = (BTreeMap::new(), 0, chosen.len());
        for (pipeline, compiled) in chosen.iter().zip(&drawn) {
            let name = format!("{backend} {chip} {};", pipeline.name);
            right += usize::from(verdicts.note(&name, judge(pipeline, compiled, chip, &mut warnings)));
        }
        println!("{backend} {chip}: {right} of {count} are legal and right; stages with each warning: {warnings:?}");
    }
    verdicts.assert_all_explained();
}
