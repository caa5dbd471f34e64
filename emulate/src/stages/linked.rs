//! The programs of a pipeline together, joined by their registers alone.

use shaderkiln::r600::registers::{Patches, PipelineRegisters, StageRegisters, ls_hs_config};
use shaderkiln::r600::{Program, Varying};
use spirv::BuiltIn;

use super::results::of_program;
use super::{checked, copy_stage};
use crate::bound::{Bound, Patch};
use crate::draw::vertex;
use crate::simulator::{Draw, Fault, FaultKind, Primitive, Stage};
use crate::{Case, Invocation, Outcome};

/// Checks `programs`, which are in order, and runs each invocation of `case` through them as a primitive or a patch.
/// Neighbours that one draw could hold share its waves. A fragment shader is not run, but only its inputs are kept.
pub fn simulate_pipeline(programs: &[&Program], case: &Case) -> Result<Vec<Outcome>, Fault> {
    let simulators = programs.iter().map(|program| checked(program.code, &program.registers));
    let simulators = simulators.collect::<Result<Vec<_>, _>>()?;
    let (programs, fragment) = match programs {
        [before @ .., last] if matches!(last.registers.stage, StageRegisters::Pixel(_)) => (before, Some(last)),
        all => (all, None),
    };
    let (Some(first), Some(last)) = (programs.first(), programs.last()) else {
        return Err(FaultKind::WrongStage.at(0));
    };
    let outputs = fragment.map_or(last.outputs.to_vec(), |fragment| received(fragment.inputs, last.outputs));
    let writers: Vec<_> = (0..programs.len())
        .filter(|&stage| programs[stage].bindings.iter().any(|binding| binding.is_written))
        .collect();
    if writers.len() > 1 {
        return Err(FaultKind::Unsupported("a pipeline in which several stages write memory").at(0));
    }
    let (writer, mut outcomes) = (writers.first().copied().unwrap_or(0), Vec::new());
    for primitives in case.invocations.chunk_by(|one, other| writers.is_empty() && share_a_draw(one, other)) {
        let count = match programs.get(1).map(|next| &next.registers.stage) {
            Some(StageRegisters::Geometry(geometry)) => geometry.input_vertices.into(),
            _ => primitives[0].vertex_count(),
        };
        let all: Vec<_> = programs.iter().map(|program| &program.registers).collect();
        let registers =
            PipelineRegisters::new(&all, Patches::of(count as u8)).map_err(|_| FaultKind::WrongStage.at(0))?;
        let (mut stages, mut bound) = (Vec::new(), Vec::new());
        for (program, simulator) in programs.iter().zip(&simulators) {
            let is_control = matches!(program.registers.stage, StageRegisters::Hull(_));
            let vertices = if is_control { count } else { ls_hs_config::HS_NUM_OUTPUT_CP.get(registers.ls_hs_config) };
            let mut own = Bound::with_patch(
                program,
                &primitives[0],
                Patch { layout: registers.patch_layout, start: 0, vertices },
            )?;
            let mut stage = Stage::new(simulator.clone(), std::mem::take(&mut own.machine));
            let copy = program.copy_shader.map(|_| copy_stage(program, &mut stage)).transpose()?;
            stages.extend([stage].into_iter().chain(copy));
            bound.push(own);
        }
        let mut draw = Draw::new(registers, stages);
        draw.domain_points = primitives[0].domain_points().into_iter().map(|point| point.map(f32::to_bits)).collect();
        draw.is_strip_with_adjacency = case.strip_adjacency;
        let primitive = |each: &Invocation| Primitive {
            id: each.built_in(BuiltIn::PrimitiveId, 0).bits,
            vertices: (0..count).map(|number| vertex(first, &each.vertex(number))).collect(),
        };
        let drawn = draw.run(&primitives.iter().map(primitive).collect::<Vec<_>>())?;
        let (groups, clauses) = draw.stages.iter().fold((0, 0), |all, own| (all.0 + own.groups, all.1 + own.clauses));
        bound[writer].machine = draw.stages.swap_remove(writer).machine;
        for drawn in drawn {
            let mut outcome = of_program(&drawn, last, &outputs);
            if fragment.is_some() {
                outcome.keep_first_stream();
            }
            bound[writer].finish(&mut outcome, groups, clauses);
            outcomes.push(outcome);
        }
    }
    Ok(outcomes)
}

/// What a fragment shader gets of `outputs`. The hardware matches them by their semantic ids.
fn received(inputs: &[Varying], outputs: &[Varying]) -> Vec<Varying> {
    let fed = inputs.iter().filter_map(|&(mut input)| {
        input.components &= outputs.iter().find(|output| output.semantic == input.semantic)?.components;
        Some(input)
    });
    fed.collect()
}

fn share_a_draw(one: &Invocation, other: &Invocation) -> bool {
    let [ours, theirs] = [one, other].map(|each| each.built_ins.iter().filter(|(name, _)| *name != "PrimitiveId"));
    one.shares_resources(other) && one.domain_points == other.domain_points && ours.eq(theirs)
}
