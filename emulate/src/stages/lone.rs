//! One stage alone. What the stage before would leave in the ring or in LDS is made from the case, and what the stage
//! leaves there is read back, both as its reflection says.

use std::iter::once;

use shaderkiln::r600::registers::{
    GeometryRegisters, HullRegisters, LocalRegisters, MAX_PATCH_VERTICES, StageRegisters,
};
use shaderkiln::r600::{DriverValueKind, Program, Varying};
use spirv::BuiltIn;

use super::copy_stage;
use super::results::{factor, of_program};
use super::varyings::{Meaning, gather, is_of_patch, meaning, pack, unpack};
use crate::bound::{Bound, Patch};
use crate::draw::vertex;
use crate::simulator::{
    self, Cause, DomainPoint, Drawn, Emission, Fault, FaultKind, GeometryInput, Simulator, Stage, UNSENT, Value,
};
use crate::{Invocation, Outcome};

/// Dwords that are left free where the driver chooses a start or a stride, so that a shader must ask for those.
const SPARE: usize = 4;

/// Runs the invocations of one wave, which share their resources.
pub(crate) fn run_alone(
    program: &Program,
    simulator: &Simulator,
    wave: &[Invocation],
    is_strip_with_adjacency: bool,
) -> Result<Vec<Outcome>, Fault> {
    let reads_patch = program.registers.stage.semantics().is_none() && program.copy_shader.is_none();
    if reads_patch && program.has_packed_inputs {
        return Err(FaultKind::Unsupported("a linked tessellation shader without its pipeline").at(0));
    } else if reads_patch && wave.len() > 1 {
        let each = wave.chunks(1).map(|patch| run_alone(program, simulator, patch, false));
        return each.collect::<Result<Vec<_>, _>>().map(|outcomes| outcomes.concat());
    }
    let (mut lds, patch) = fill_lds(program, wave, reads_patch);
    let mut bound = Bound::with_patch(program, &wave[0], patch)?;
    let mut stage = Stage::new(simulator.clone(), std::mem::take(&mut bound.machine));
    let ids: Vec<_> = wave.iter().map(|each| each.built_in(BuiltIn::PrimitiveId, 0).bits).collect();
    let mut outcomes = match &program.registers.stage {
        StageRegisters::Geometry(registers) => geometry(program, registers, &mut stage, wave, is_strip_with_adjacency)?,
        StageRegisters::Hull(registers) => vec![control(program, registers, &mut stage, ids[0], patch, &mut lds)?],
        _ => {
            let shaded = if reads_patch {
                let coordinates = [0, 1].map(|axis| wave[0].built_in(BuiltIn::TessCoord, axis).bits);
                stage.evaluate(&[DomainPoint { coordinates, patch: 0, primitive: ids[0] }], &mut lds)?
            } else {
                let has_ids = matches!(program.registers.stage, StageRegisters::Vertex(_));
                let vertices: Vec<_> = wave.iter().map(|each| vertex(program, each)).collect();
                stage.shade_vertices(&vertices, if has_ids { &ids } else { &[] }, &mut lds)?
            };
            shaded.into_iter().enumerate().map(|(lane, shaded)| vertex_outcome(program, shaded, lane, &lds)).collect()
        }
    };
    bound.machine = stage.machine;
    outcomes.iter_mut().for_each(|outcome| bound.finish(outcome, stage.groups, stage.clauses));
    Ok(outcomes)
}

/// LDS as the stage finds it. A patch has the most vertices, whatever count the case gives the shader.
fn fill_lds(program: &Program, wave: &[Invocation], reads_patch: bool) -> (Vec<Value>, Patch) {
    let vertices = wave[0].built_in(BuiltIn::PatchVertices, 0).bits;
    let patch = |layout: [usize; 4], start: usize| Patch {
        layout: layout.map(|dwords| 4 * dwords as u32),
        start: 4 * start as u32,
        vertices,
    };
    if let StageRegisters::Local(local) = program.registers.stage {
        let (start, stride) = local_vertices(&local);
        return (vec![UNSENT; start + wave.len() * stride], patch([0, 0, start, stride], 0));
    } else if !reads_patch {
        return (Vec::new(), Patch::default());
    }
    let item = |vertex, of_patch| {
        let inputs = program.inputs.iter().filter(|input| is_of_patch(input) == of_patch);
        let mut item = pack(inputs, &wave[0], [vertex, MAX_PATCH_VERTICES]);
        item.resize(item.len().next_multiple_of(4) + SPARE, UNSENT);
        item
    };
    let (inputs, stride) = ((0..MAX_PATCH_VERTICES).flat_map(|vertex| item(vertex, false)), item(0, false).len());
    let mut lds = vec![UNSENT; SPARE];
    let StageRegisters::Hull(hull) = program.registers.stage else {
        lds.extend(inputs);
        let start = lds.len();
        lds.extend(item(0, true));
        return (lds, patch([SPARE, stride, 0, 0], start));
    };
    let [own, output_stride, end] =
        [hull.output_start, hull.output_vertex_bytes, hull.input_start].map(|bytes| bytes as usize / 4);
    // A shader that is not linked gets its patch's own part after the vertices, where Mesa has it.
    let (output_start, output_stride, start) =
        if program.driver_values.iter().any(|value| value.kind == DriverValueKind::PatchStart) {
            (SPARE, output_stride + 1, SPARE + usize::from(hull.output_vertices) * (output_stride + 1))
        } else {
            (own, output_stride, 0)
        };
    lds.resize(end.max(start + own), UNSENT);
    let layout = [output_start, output_stride, lds.len(), stride];
    lds.extend(inputs);
    (lds, patch(layout, start))
}

/// Where an LS writes its first vertex, and their stride, in dwords.
fn local_vertices(local: &LocalRegisters) -> (usize, usize) {
    let dwords = local.vertex_bytes as usize / 4;
    local.start.map_or((SPARE, dwords + SPARE), |start| (start as usize / 4, dwords))
}

/// What a vertex or evaluation shader has given in the stage that it runs in.
fn vertex_outcome(program: &Program, shaded: simulator::Invocation, lane: usize, lds: &[Value]) -> Outcome {
    let item = match program.registers.stage {
        StageRegisters::Local(local) => {
            let (start, stride) = local_vertices(&local);
            &lds[start + lane * stride..][..stride]
        }
        StageRegisters::Export(_) => &shaded.ring,
        _ => {
            // The primitive's id is no output of the shader's own.
            let outputs = program.outputs.iter().copied().filter(|output| output.location != Varying::PRIMITIVE_ID);
            let run = vec![Emission::Vertex { stream: 0, ring: Vec::new(), shaded: Box::new(shaded) }];
            return of_program(&Drawn { factors: Vec::new(), runs: vec![run] }, program, &Vec::from_iter(outputs));
        }
    };
    Outcome { outputs: unpack(program.outputs.iter().copied(), item, 0), feeds_a_stage: true, ..Outcome::default() }
}

fn geometry(
    program: &Program,
    registers: &GeometryRegisters,
    stage: &mut Stage,
    wave: &[Invocation],
    is_strip_with_adjacency: bool,
) -> Result<Vec<Outcome>, Fault> {
    let (count, mut copy) = (u32::from(registers.input_vertices), copy_stage(program, stage)?);
    let items = |each| (0..count).map(|vertex| pack(program.inputs.iter(), each, [vertex, count])).collect();
    let items: Vec<Vec<_>> = wave.iter().map(items).collect();
    let inputs = wave.iter().zip(&items).map(|(each, items)| {
        let [id, instance] = [BuiltIn::PrimitiveId, BuiltIn::InvocationId].map(|name| each.built_in(name, 0).bits);
        GeometryInput {
            vertices: items.iter().map(Vec::as_slice).collect(),
            primitive: if registers.reads_primitive_id { Ok(id) } else { Cause::Input.poison() },
            instance,
            is_rotated: is_strip_with_adjacency && count == 6 && id % 2 == 1,
        }
    });
    let runs = stage.amplify(&mut copy, &Vec::from_iter(inputs))?;
    stage.groups += copy.groups;
    stage.clauses += copy.clauses;
    let outcome = |run| of_program(&Drawn { factors: Vec::new(), runs: vec![run] }, program, program.outputs);
    Ok(runs.into_iter().map(outcome).collect())
}

fn control(
    program: &Program,
    registers: &HullRegisters,
    stage: &mut Stage,
    id: u32,
    patch: Patch,
    lds: &mut Vec<Value>,
) -> Result<Outcome, Fault> {
    let count =
        registers.tessellator.domain.map(|domain| 2 * (domain as usize + 1)).ok_or(FaultKind::WrongStage.at(0))?;
    let factors = stage.control(&[id], registers.output_vertices.max(1).into(), count, lds)?.concat();
    let (of_patch, of_vertex): (Vec<Varying>, Vec<_>) = program.outputs.iter().partition(|output| is_of_patch(output));
    // A level is right only if the tessellator gets what an evaluation shader would read.
    let values = of_patch.iter().flat_map(|&output| {
        let components = (0..4).filter(move |component| output.components >> component & 1 == 1);
        components.zip(usize::from(output.slot)..).map(move |(component, dword)| (output, component, dword))
    });
    let values = values.map(|(output, component, dword)| {
        let stored = lds.get(patch.start as usize / 4 + dword).copied().unwrap_or(UNSENT);
        let sent = match meaning(output.location) {
            Meaning::BuiltIn { name, .. } => factor(&factors, name, component),
            Meaning::Location(_) => None,
        };
        let differs = stored.is_ok() && sent.is_some_and(|sent| sent != stored);
        (output, component, if differs { Cause::Input.poison() } else { stored })
    });
    let vertices = (0..u32::from(registers.output_vertices)).map(|index| {
        let start = (patch.layout[0] + index * patch.layout[1]) as usize / 4;
        unpack(of_vertex.iter().copied(), lds.get(start..).unwrap_or_default(), index)
    });
    let mut outputs: Vec<_> = once(gather(values, 0)).chain(vertices).flatten().collect();
    outputs.sort_by_key(|output| (output.location, output.index));
    Ok(Outcome { outputs, ..Outcome::default() })
}
