//! `kiln compile` on a pipeline, which is several shaders joined by commas.

use std::path::Path;

use serde_json::{Value, json};
use shaderkiln::ir::{Ir, Stage};
use shaderkiln::r600::registers::{Patches, StageRegisters};
use shaderkiln::r600::{Program, Target};
use shaderkiln::{Options, PairError, Pipeline, compile_pipeline, compile_pipeline_then};

use crate::batch::{Done, Part};
use crate::compile::{Args, Format, describe};
use crate::failure::{Failure, Kind};
use crate::memory::Memory;
use crate::shader::Shader;
use crate::warning::{self, Common};
use crate::{gsh, print, reflection};

/// What OpenGL starts with.
const PATCH_VERTICES: u8 = 3;

/// The files of a pipeline, in order.
struct Shaders<'s> {
    paths: Vec<&'s Path>,
    inputs: Vec<&'s [u8]>,
    options: Vec<&'s Options<'s>>,
}

/// Crossed names explain many a refusal, so it has the warnings too.
pub fn run(stages: &[Shader], args: &Args, memory: &mut Memory) -> Result<Done, Failure> {
    let options: Vec<_> = stages.iter().map(Shader::options).collect();
    let (paths, inputs) = stages.iter().map(|stage| (stage.path, stage.bytes())).unzip();
    let shaders = Shaders { paths, inputs, options: options.iter().collect() };
    let linked = link(&shaders, args, memory);
    let neighbours = shaders.inputs.array_windows().zip(shaders.options.array_windows());
    let mismatches: Vec<_> =
        neighbours.flat_map(|(&inputs, &options)| warning::mismatches(inputs, options, memory)).collect();
    match linked {
        Ok(pipeline) => Ok(Done { warnings: [pipeline.warnings, mismatches].concat(), ..pipeline }),
        Err(failure) => Err(failure.with_warnings(mismatches)),
    }
}

/// A lack of room goes outside, where [`Memory`] mends it.
fn sort<T>(result: Result<T, PairError>) -> Result<Result<T, PairError>, shaderkiln::Error> {
    match result {
        Err(refusal) if refusal.error.room().is_some() => Err(refusal.error),
        other => Ok(other),
    }
}

/// The pipeline is timed as one call, and then compiled again, for the names in its stages' IR.
fn link(shaders: &Shaders, args: &Args, memory: &mut Memory) -> Result<Done, Failure> {
    let (Shaders { paths, inputs, options }, target) = (shaders, args.target());
    let compile_us = memory.time(args.repeat, |memory, lap| {
        let compiled = sort(compile_pipeline(inputs, memory, options, &target))?;
        Ok(compiled.map(|_| lap.finish(|time| time)).transpose())
    })??;
    let mut whole = memory.lend(|memory| {
        let (mut stages, mut left) = (Vec::new(), paths.iter().zip(options).rev());
        let mut note = |program: &Program, ir: &Ir| {
            let shader = left
                .next()
                .map(|(path, options)| (*path, describe(path, args, options, program, Some(ir), compile_us)));
            stages.extend(shader.map(|(path, done)| (ir.stage(), path, done)));
            Ok(())
        };
        let compiled = sort(compile_pipeline_then(inputs, memory, options, &target, &mut note))?;
        Ok(compiled.map_err(Failure::from).and_then(|pipeline| {
            stages.reverse();
            print_phases(shaders, stages.iter().map(|&(stage, ..)| stage), &pipeline, args)?;
            gather(&pipeline, stages, args, compile_us)
        }))
    })??;
    if args.format() == Format::Gsh {
        whole.parts.clear();
        whole.bytes = gsh::make(inputs, options, &target, memory)?;
    } else if whole.parts.is_empty() && args.format() == Format::Copy {
        return Err(Failure::new(Kind::Invalid, "only a geometry shader has a copy shader"));
    }
    Ok(whole)
}

fn gather(
    pipeline: &Pipeline,
    mut stages: Vec<(Stage, &Path, Result<Done, Failure>)>,
    args: &Args,
    compile_us: f64,
) -> Result<Done, Failure> {
    let fields = json!({ "peak_bytes": pipeline.vertex.peak_bytes, "compile_us": compile_us });
    let (mut whole, mut common) = (Done { fields, ..Done::default() }, Common::default());
    // The default control shader goes by the evaluation shader's file.
    let is_default = stages.get(1).is_some_and(|&(stage, ..)| stage == Stage::TessellationEvaluation);
    if let Some(control) = pipeline.control.as_ref().filter(|_| is_default) {
        let done = describe(stages[1].1, args, &Options::default(), control, None, compile_us);
        stages.insert(1, (Stage::TessellationControl, stages[1].1, done));
    }
    for (stage, path, done) in stages {
        let (done, is_given) = (done?, !is_default || stage != Stage::TessellationControl);
        add_stage(&mut whole.fields, stage.name(), done.fields);
        let own = Part { input: path.into(), infix: if is_given { "" } else { "control" }, bytes: done.bytes };
        whole.parts.extend([own].into_iter().chain(done.companion).filter(|part| !part.bytes.is_empty()));
        whole.report += &done.report;
        if is_given {
            common.add_shader(&done.warnings);
        }
        let own = done.warnings.into_iter().filter(|warning| !warning.is_about_a_flag());
        whole.warnings.extend(own.filter(|warning| !whole.warnings.contains(warning)).collect::<Vec<_>>());
    }
    whole.warnings.extend(common.into_warnings());
    let mut patches = Patches::of(args.driver.patch_vertices.unwrap_or(PATCH_VERTICES));
    patches.has_lower_left_origin = args.lower_left_origin;
    // One that ends with a control shader cannot draw.
    if pipeline.control.is_none() || pipeline.evaluation.is_some() {
        let (fields, lines) = reflection::pipeline(&pipeline.registers(patches)?, pipeline.evaluation.map(|_| patches));
        whole.fields["pipeline"] = fields;
        whole.report += if args.batch.shows_output() && args.format() != Format::Asm { &lines } else { "" };
    }
    Ok(whole)
}

/// A pipeline's figures are the sums of its stages', and its other fields have an entry for each stage.
fn add_stage(whole: &mut Value, stage: &str, fields: Value) {
    for (name, value) in fields.as_object().into_iter().flatten() {
        match (name.as_str(), value.as_u64()) {
            ("peak_bytes" | "compile_us", _) => {}
            ("copy_shader", _) => add_stage(whole, "copy", value.clone()),
            (_, Some(figure)) => {
                whole[name] = (whole[name].as_u64().unwrap_or(0) + figure).into();
                whole["stages"][stage][name] = figure.into();
            }
            _ => whole[name][stage] = value.clone(),
        }
    }
}

/// Compiles each shader again as linking has, with the phases printed.
fn print_phases(
    shaders: &Shaders,
    stages: impl Iterator<Item = Stage>,
    pipeline: &Pipeline,
    args: &Args,
) -> Result<(), Failure> {
    for ((stage, input), options) in stages.zip(&shaders.inputs).zip(&shaders.options) {
        let mut target: Target = args.target();
        target.packs_inputs = true;
        if let (Stage::TessellationEvaluation, Some(control)) = (stage, &pipeline.control)
            && let StageRegisters::Hull(hull) = control.registers.stage
        {
            target.key.domain = hull.tessellator.domain;
            target.key.patch_vertices = Some(hull.output_vertices).filter(|&it| it != 0).or(target.key.patch_vertices);
        }
        if let Some((_, next)) = pipeline.programs().find(|&(later, _)| later as u8 > stage as u8) {
            target = target.linked_to(next)?;
        }
        print::after(&args.print_after, input, options, &target, &mut Memory::default())?;
    }
    Ok(())
}
