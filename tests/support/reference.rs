//! What a pipeline should give, by the unoptimised interpreter.

use std::fs;

use anyhow::Result;
use kiln_emulate::{Arithmetic, BoundBuffer, Case, Interpreter, Linked, Outcome, input_vertices};
use shaderkiln::ir::{Ir, Stage};
use shaderkiln::{Options, Passes};

use crate::pipelines::Pipeline;

const PRIMITIVES: u32 = 3;
/// piglit's levels are mostly 1, and some of its shaders count on an exact interpolation.
const CORNERS: [[f32; 2]; 3] = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]];

/// Lends `work` the IR of all `modules` at once, as it is read.
pub fn with_stages<R>(modules: &[Vec<u8>], strict_math: bool, work: impl FnOnce(&[&Ir]) -> Result<R>) -> Result<R> {
    let mut options = Options::default();
    (options.passes, options.strict_math) = (Passes::empty(), strict_math);
    kiln_emulate::with_stages(modules, &options, |stages| Ok(work(stages)))?
}

/// The same case with the uniforms of each of piglit's draws, and then as it is. Most of piglit's shaders compare a
/// result with a uniform, so random ones alone would take only the path for a mismatch.
pub fn with_each_draw(pipeline: &Pipeline, random: Case) -> Result<Vec<Case>> {
    let draws: Vec<Vec<BoundBuffer>> = match &pipeline.uniforms {
        Some(path) => serde_json::from_slice(&fs::read(path)?)?,
        None => Vec::new(),
    };
    let with = |given: &Vec<BoundBuffer>| {
        let mut case = random.clone();
        for patch in case.invocations.iter_mut().filter(|patch| !patch.domain_points.is_empty()) {
            patch.domain_points = CORNERS.repeat(2);
        }
        for buffer in case.invocations.iter_mut().flat_map(|invocation| &mut invocation.buffers) {
            if let Some(given) = given.iter().find(|given| given.at == buffer.at) {
                buffer.words.clone_from(&given.words);
            }
        }
        case
    };
    Ok(draws.iter().map(with).chain([random.clone()]).collect())
}

/// Draws of random primitives for the `stages` of `pipeline`.
pub fn draws(pipeline: &Pipeline, stages: &[&Ir], seed: u64) -> Result<Vec<Case>> {
    let mut case = Case::random_primitives(stages, seed, PRIMITIVES, Some(pipeline.patch_vertices.into()));
    case.strip_adjacency = pipeline.has_strips;
    with_each_draw(pipeline, case)
}

/// How many vertices each primitive of `case` has.
pub fn vertices(stages: &[&Ir], case: &Case) -> u32 {
    let geometry = stages.get(1).filter(|next| next.stage() == Stage::Geometry);
    geometry.map_or(case.invocations[0].vertex_count(), |geometry| input_vertices(geometry))
}

/// Under fast math, what follows from a NaN is left open.
pub fn interpret(stages: &[&Ir], arithmetic: Arithmetic, is_fast: bool, case: &Case) -> Result<Vec<Outcome>> {
    let interpreter = |ir| {
        let mut interpreter = Interpreter::new(ir).with_arithmetic(arithmetic);
        interpreter.leaves_nans_open = is_fast;
        interpreter
    };
    Ok(Linked::new(stages.iter().copied().map(interpreter).collect())?.run(case)?)
}
