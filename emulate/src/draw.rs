//! Plays the driver: binds a case as a program's reflection says, runs the simulator, and collects the exports.

use std::array::from_fn;

use shaderkiln::r600::check::first_complaint;
use shaderkiln::r600::registers::{StageRegisters, vs_out_cntl};
use shaderkiln::r600::{Program, Registers, Varying};
use spirv::BuiltIn;

use super::bound::{Bound, first_instance, vertex_offset};
use super::simulator::{self, Cause, Fault, FaultKind, Pixel, Quad, Simulator, Target, Vertex};
use super::stages::{add_captures, run_alone};
use super::{Case, FIRST_BUILT_IN, Invocation, Outcome, Output, Plane, Word, chip_math};

const QUAD: usize = 4;
/// What an undefined export shows as.
const POISON: u32 = 0x5EAD_BEEF;
const EVERY_SAMPLE: u32 = 0xFF;

/// Checks `program`, and runs `case` on it. Neighbouring invocations with the same resources share a wave, whose
/// groups and clauses each of them reports, unless the program writes memory.
pub fn simulate(program: &Program, case: &Case) -> Result<Vec<Outcome>, Fault> {
    let registers = &program.registers;
    first_complaint(program.code, registers.chip, Some(registers))?;
    let simulator = Simulator::new(program.code, registers)?;
    let is_pixel = matches!(registers.stage, StageRegisters::Pixel(_));
    let lanes = if is_pixel { QUAD } else { 1 };
    let stands_alone = program.bindings.iter().any(|binding| binding.is_written)
        || matches!(registers.stage, StageRegisters::Compute(_));
    let alike = |a: &Invocation, b: &Invocation| {
        !stands_alone && a.shares_resources(b) && (program.driver_values.is_empty() || a.built_ins == b.built_ins)
    };
    let mut outcomes = Vec::new();
    for wave in case.invocations.chunk_by(alike).flat_map(|run| run.chunks(registers.chip.wave_size() as usize / lanes))
    {
        if has_neighbours(&registers.stage) {
            outcomes.extend(run_alone(program, &simulator, wave, case.strip_adjacency)?);
            continue;
        }
        let mut bound = Bound::new(program, &wave[0])?;
        let machine = &mut bound.machine;
        let run = match registers.stage {
            StageRegisters::Pixel(_) => {
                simulator.run_quads(machine, &wave.iter().map(|pixel| quad(program, pixel)).collect::<Vec<_>>())
            }
            StageRegisters::Vertex(_) => {
                simulator.run_vertices(machine, &wave.iter().map(|each| vertex(program, each)).collect::<Vec<_>>())
            }
            StageRegisters::Compute(_) => simulator.dispatch(machine, wave[0].workgroups.unwrap_or([1; 3])),
            _ => Err(FaultKind::Unsupported("this stage").at(0)),
        }?;
        for first_lane in (0..).step_by(lanes).take(wave.len()) {
            let mut outcome = Outcome::default();
            if let Some(result) = run.invocations.get(first_lane) {
                outcome = collect(registers, program.outputs, result);
                add_captures(&mut outcome, result);
            }
            bound.finish(&mut outcome, run.groups, run.clauses);
            outcomes.push(outcome);
        }
    }
    Ok(outcomes)
}

/// Whether it needs more than a vertex's attributes, or leaves its outputs for a stage other than the rasteriser.
fn has_neighbours(stage: &StageRegisters) -> bool {
    match stage {
        StageRegisters::Vertex(vertex) => vertex.tessellator.is_some() || vertex.exports_primitive_id,
        other => !matches!(other, StageRegisters::Pixel(_) | StageRegisters::Compute(_)),
    }
}

fn planes(invocation: &Invocation, location: u8) -> [Plane; 4] {
    from_fn(|component| match location {
        Varying::LAYER_AND_VIEWPORT => invocation.built_in(BuiltIn::Layer, component),
        Varying::PRIMITIVE_ID => invocation.built_in(BuiltIn::PrimitiveId, component),
        Varying::CULL_DISTANCES.. => {
            invocation.built_in(BuiltIn::CullDistance, 4 * usize::from(location - Varying::CULL_DISTANCES) + component)
        }
        _ if location > Varying::LAYER_AND_VIEWPORT => invocation.built_in(BuiltIn::ViewportIndex, component),
        Varying::CLIP_DISTANCES.. => {
            invocation.built_in(BuiltIn::ClipDistance, 4 * usize::from(location - Varying::CLIP_DISTANCES) + component)
        }
        _ => invocation.input(0, 4 * u64::from(location) + component as u64),
    })
}

pub(crate) fn vertex(program: &Program, invocation: &Invocation) -> Vertex {
    // A module has only Vulkan's names for these, or only OpenGL's.
    let either = |names: [BuiltIn; 2]| names.into_iter().fold(0, |bits, name| bits | invocation.built_in(name, 0).bits);
    let attribute = |location| (location, planes(invocation, location).map(|plane| plane.bits));
    let left_out =
        if invocation.built_ins.contains_key("InstanceId") { 0 } else { first_instance(program, invocation) };
    Vertex {
        index: either([BuiltIn::VertexIndex, BuiltIn::VertexId]).wrapping_sub(vertex_offset(program)),
        instance: either([BuiltIn::InstanceIndex, BuiltIn::InstanceId]).wrapping_sub(left_out),
        attributes: program.inputs.iter().map(|input| attribute(input.location)).collect(),
    }
}

/// The triangle has its vertices at the pixel, at the next on its right and at the one below.
fn quad(program: &Program, invocation: &Invocation) -> Quad {
    let built_in = |name| from_fn::<_, 4, _>(|word| invocation.built_in(name, word));
    let varyings = program.inputs.iter().map(|input| (input.semantic, planes(invocation, input.location)));
    let parameters = varyings.chain([(Quad::POINT_COORDINATE, built_in(BuiltIn::PointCoord))]);
    // The chip gives the whole pixel's coverage, even to a shader that must see only its own sample's.
    let hides_others = program.per_sample_shading && !invocation.built_ins.contains_key("SampleMask");
    let sample_mask = built_in(BuiltIn::SampleMask)[0].bits | if hides_others { EVERY_SAMPLE } else { 0 };
    let pixel = |lane: usize| {
        let place = [(lane & 1) as f32, (lane >> 1) as f32];
        let [x, y, z, w] = built_in(BuiltIn::FragCoord).map(|plane| f32::from_bits(plane.at(place)));
        Pixel {
            helper: lane != 0,
            position: [x, y, z, chip_math::recip(w)],
            barycentrics: [place; 6],
            sample: built_in(BuiltIn::SampleId)[0].bits,
            sample_mask,
        }
    };
    Quad {
        parameters: parameters
            .map(|(id, planes)| (id, from_fn(|corner| planes.map(|plane| plane.corners()[corner]))))
            .collect(),
        back_facing: built_in(BuiltIn::FrontFacing)[0].bits == 0,
        pixels: from_fn(pixel),
    }
}

pub(crate) fn collect(registers: &Registers, varyings: &[Varying], result: &simulator::Invocation) -> Outcome {
    let export = |target| result.exports.get(&target).map_or([Word::default(); 4], |values| values.map(word));
    let mut outputs = Vec::new();
    for varying in varyings.iter().filter(|output| output.location < Varying::CLIP_DISTANCES) {
        let words = export(match registers.stage {
            StageRegisters::Pixel(_) => Target::Colour(varying.slot),
            _ => Target::Parameter(varying.semantic),
        });
        let written = |(lane, word)| {
            if varying.components >> lane & 1 != 0 {
                Word { is_float: !varying.is_integer, ..word }
            } else {
                Word::default()
            }
        };
        outputs.push(Output::new(varying.location.into(), 0, words.into_iter().enumerate().map(written).collect()));
    }
    let ([size, _, layer, viewport], [depth, stencil, mask, _]) = (export(Target::Misc), export(Target::Depth));
    let distances = |enables: shaderkiln::r600::registers::Field| {
        let StageRegisters::Vertex(registers) = registers.stage else { return vec![] };
        let enabled = enables.get(registers.out_cntl);
        let clips = u32::BITS - vs_out_cntl::CLIP_DIST_ENA.get(registers.out_cntl).leading_zeros();
        // The cull distances start after the last clip distance that is enabled.
        let first = if enabled >> clips == 0 { 0 } else { clips };
        let all = (0..).zip([0, 1].into_iter().flat_map(|half| export(Target::Distances(half))));
        let own = all.skip(first as usize).take_while(|(index, _)| enabled >> index != 0);
        own.map(|(index, word)| if enabled >> index & 1 != 0 { word } else { Word::default() }).collect()
    };
    let built_ins = [
        (BuiltIn::Position, export(Target::Position).to_vec()),
        (BuiltIn::PointSize, vec![size]),
        (BuiltIn::ClipDistance, distances(vs_out_cntl::CLIP_DIST_ENA)),
        (BuiltIn::CullDistance, distances(vs_out_cntl::CULL_DIST_ENA)),
        (BuiltIn::Layer, vec![layer]),
        (BuiltIn::ViewportIndex, vec![viewport]),
        (BuiltIn::SampleMask, vec![mask]),
        (BuiltIn::FragDepth, vec![depth]),
        (BuiltIn::FragStencilRefEXT, vec![stencil]),
    ];
    outputs.extend(built_ins.map(|(name, words)| {
        let is_float =
            !matches!(name, BuiltIn::Layer | BuiltIn::ViewportIndex | BuiltIn::SampleMask | BuiltIn::FragStencilRefEXT);
        Output::new(FIRST_BUILT_IN + name as u32, 0, words.into_iter().map(|word| Word { is_float, ..word }).collect())
    }));
    outputs.retain(|output| output.words.iter().any(|word| word.bits | word.defined != 0));
    let poison = result.poison().map(|(_, poison)| poison.to_string());
    Outcome { discarded: result.killed, outputs, poison, is_simulated: true, ..Outcome::default() }
}

pub(crate) fn word(value: simulator::Value) -> Word {
    match value {
        Ok(bits) => bits.into(),
        Err(poison) if poison.cause == Cause::Masked => Word::default(),
        Err(_) => Word { bits: POISON, ..Word::default() },
    }
}
