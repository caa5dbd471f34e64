//! Launches each stage before the rasteriser, with the registers and the memory that the one before has left it.

use std::mem::take;

use shaderkiln::r600::registers::{GeometryRegisters, StageRegisters};
use shaderkiln::r600::{Generation, Rule};

use super::launch::{UNSUPPLIED, workgroup_wave_size};
use super::rings::{Emit, FACTOR_BASE, UNSENT};
use super::wave::{Feed, Lane, Shared, Wave};
use super::{Cause, Fault, FaultKind, Invocation, Machine, Simulator, Value, Vertex};

/// A ring's items lie this many dwords apart from each other and from its start, so that a read outside one shows.
const GAP: usize = 12;
/// Where a copy shader's R0.x has the stream.
const STREAM_SHIFT: u32 = 30;

/// A program in one of the hardware's stages, with what is bound to that stage.
#[derive(Debug)]
pub struct Stage {
    /// The program.
    pub simulator: Simulator,
    /// What is bound. A geometry or copy shader needs a [`Resource::Ring`](super::Resource::Ring).
    pub machine: Machine,
    /// ALU groups executed so far, summed over the waves.
    pub groups: u64,
    /// Clauses executed so far.
    pub clauses: u64,
}

/// What reaches the end of the pipeline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Emission {
    /// A vertex.
    Vertex {
        /// Its stream, which is 0 without a geometry shader.
        stream: u8,
        /// What a geometry shader left for it in the ring.
        ring: Vec<Value>,
        /// What the VS stage exported and captured. That stage does not run for a later stream that has no buffer.
        shaded: Box<Invocation>,
    },
    /// The end of a strip in this stream.
    Cut(u8),
}

/// One lane of an evaluation shader.
#[derive(Clone, Copy)]
pub(crate) struct DomainPoint {
    pub coordinates: [u32; 2],
    /// The place of its patch in the group.
    pub patch: u32,
    pub primitive: u32,
}

/// One lane of a geometry shader.
pub(crate) struct GeometryInput<'v> {
    /// Each vertex's item, as the ES stage has written it.
    pub vertices: Vec<&'v [Value]>,
    pub primitive: Value,
    pub instance: u32,
    /// Whether it is an odd triangle of a strip with adjacency.
    pub is_rotated: bool,
}

/// Adds an item to a ring, and gives its offset.
fn append(ring: &mut Vec<Value>, item: &[Value]) -> u32 {
    ring.extend([Cause::Memory.poison(); GAP]);
    ring.extend(item);
    (ring.len() - item.len()) as u32
}

impl Stage {
    /// A stage that has not run yet.
    pub fn new(simulator: Simulator, machine: Machine) -> Self {
        Self { simulator, machine, groups: 0, clauses: 0 }
    }

    pub(crate) fn registers(&self) -> &StageRegisters {
        &self.simulator.registers.stage
    }

    /// Runs `count` lanes, as many to a wave as fit. `load` gives a lane its first registers.
    fn run(
        &mut self,
        (vertices, count): (&[Vertex], usize),
        (lds, ring): (&mut Vec<Value>, Vec<Value>),
        load: impl Fn(&mut Lane, usize),
    ) -> Result<Vec<Invocation>, Fault> {
        let (simulator, size) = (&self.simulator, self.simulator.wave_size());
        let waves = (0..count).step_by(size).map(|first| {
            let lanes = first..count.min(first + size);
            let feed = vertices.get(lanes.clone()).map_or(Feed::Threads, Feed::Vertices);
            let mut wave = Wave::new(&simulator.registers, feed, first / size, lanes.len());
            wave.lanes.iter_mut().zip(lanes).for_each(|(lane, number)| load(lane, number));
            wave
        });
        let mut shared = Shared { lds: take(lds), ring, ..Shared::new(&mut self.machine) };
        simulator.run_each(&mut shared, waves)?;
        *lds = shared.lds;
        self.groups += shared.outcome.groups;
        self.clauses += shared.outcome.clauses;
        Ok(shared.outcome.invocations)
    }

    /// A vertex shader as LS, ES or VS. `primitives` has the id for each vertex, if the hardware gives it.
    pub(crate) fn shade_vertices(
        &mut self,
        vertices: &[Vertex],
        primitives: &[u32],
        lds: &mut Vec<Value>,
    ) -> Result<Vec<Invocation>, Fault> {
        let is_local = matches!(self.registers(), StageRegisters::Local(_));
        self.run((vertices, vertices.len()), (lds, Vec::new()), |lane, number| {
            let in_group = if is_local { Ok(number as u32) } else { UNSUPPLIED };
            let primitive = primitives.get(number).map_or(UNSUPPLIED, |&id| Ok(id));
            lane.load(0, [Ok(vertices[number].index), in_group, primitive, Ok(vertices[number].instance)]);
        })
    }

    /// The control shader of a group of patches with the ids `primitives`. Gives the `factors` of each.
    pub(crate) fn control(
        &mut self,
        primitives: &[u32],
        output_vertices: u32,
        factors: usize,
        lds: &mut Vec<Value>,
    ) -> Result<Vec<Vec<Value>>, Fault> {
        let lanes = (0..).zip(primitives).flat_map(|(patch, &id)| {
            (0..output_vertices).map(move |invocation| [id, patch, invocation, FACTOR_BASE].map(Ok))
        });
        let (lanes, simulator): (Vec<_>, _) = (lanes.collect(), &self.simulator);
        let size = workgroup_wave_size(simulator.registers.chip) as usize;
        let waves = lanes.chunks(size).enumerate().map(|(id, lanes)| {
            let mut wave = Wave::new(&simulator.registers, Feed::Threads, id, lanes.len());
            wave.lanes.iter_mut().zip(lanes).for_each(|(lane, &values)| lane.load(0, values));
            wave
        });
        let mut shared = Shared {
            lds: take(lds),
            factors: vec![None; primitives.len() * factors],
            ..Shared::new(&mut self.machine)
        };
        simulator.run_together(&mut shared, waves.collect())?;
        *lds = shared.lds;
        self.groups += shared.outcome.groups;
        self.clauses += shared.outcome.clauses;
        let written: Option<_> = shared.factors.chunks(factors).map(|patch| patch.iter().copied().collect()).collect();
        written.ok_or(FaultKind::Illegal(Rule::FactorMissing).at(0))
    }

    /// An evaluation shader as ES or VS.
    pub(crate) fn evaluate(&mut self, points: &[DomainPoint], lds: &mut Vec<Value>) -> Result<Vec<Invocation>, Fault> {
        self.run((&[], points.len()), (lds, Vec::new()), |lane, number| {
            let DomainPoint { coordinates: [u, v], patch, primitive } = points[number];
            lane.load(0, [u, v, patch, primitive].map(Ok));
        })
    }

    /// A geometry shader and its copy shader. Gives what each of `inputs` emits.
    pub(crate) fn amplify(&mut self, copy: &mut Stage, inputs: &[GeometryInput]) -> Result<Vec<Vec<Emission>>, Fault> {
        let &StageRegisters::Geometry(registers) = self.registers() else { return Err(FaultKind::WrongStage.at(0)) };
        let (mut ring, mut starts) = (Vec::new(), Vec::new());
        let generation = self.simulator.registers.chip.generation();
        for input in inputs {
            let mut offsets = [UNSUPPLIED; 6];
            offsets.iter_mut().zip(&input.vertices).for_each(|(offset, item)| *offset = Ok(append(&mut ring, item)));
            offsets.rotate_right(if input.is_rotated { 4 } else { 0 });
            let instance = if generation.is_evergreen_or_later() { Ok(input.instance) } else { UNSUPPLIED };
            let [first, second, third, fourth, fifth, sixth] = offsets;
            starts.push([[first, second, input.primitive, third], [fourth, fifth, sixth, instance]]);
        }
        let lanes = self.run((&[], inputs.len()), (&mut Vec::new(), ring), |lane, number| {
            (0..).zip(starts[number]).for_each(|(gpr, values)| lane.load(gpr, values));
        })?;
        let mut emitted: Vec<_> = lanes.iter().map(|lane| emissions(lane, &registers, generation)).collect();
        (0..registers.vertex_item_sizes.len() as u8).try_for_each(|stream| copy.copy(stream, &mut emitted))?;
        Ok(emitted)
    }

    /// Runs a copy shader on the vertices of one stream.
    fn copy(&mut self, wanted: u8, emitted: &mut [Vec<Emission>]) -> Result<(), Fault> {
        let StageRegisters::Vertex(registers) = self.registers() else { return Err(FaultKind::WrongStage.at(0)) };
        if wanted != 0 && registers.stream_out.streams() >> wanted & 1 == 0 {
            return Ok(());
        }
        let (mut all, mut offsets, mut results) = (Vec::new(), Vec::new(), Vec::new());
        for emission in emitted.iter_mut().flatten() {
            if let Emission::Vertex { stream, ring, shaded } = emission
                && *stream == wanted
            {
                offsets.push(append(&mut all, ring));
                results.push(shaded);
            }
        }
        let shaded = self.run((&[], offsets.len()), (&mut Vec::new(), all), |lane, number| {
            lane.load(0, [Ok(offsets[number] | u32::from(wanted) << STREAM_SHIFT), UNSUPPLIED, UNSUPPLIED, UNSUPPLIED]);
            lane.stream = wanted;
        })?;
        results.into_iter().zip(shaded).for_each(|(result, shaded)| **result = shaded);
        Ok(())
    }
}

/// Cuts a lane's ring item into vertices. The cut with which a shader opens on the R600 generation is left out.
fn emissions(lane: &Invocation, registers: &GeometryRegisters, generation: Generation) -> Vec<Emission> {
    let opening: &[Emit] = if generation == Generation::R600 { &[Emit::Cut(0)] } else { &[] };
    let mut next = [0, 1, 2, 3].map(|stream| registers.ring_offset(stream) as usize);
    let emission = |&emit| match emit {
        Emit::Cut(stream) => Emission::Cut(stream),
        Emit::Vertex(stream) => {
            let (next, size) = (&mut next[usize::from(stream)], registers.vertex_item_sizes[usize::from(stream)]);
            let start = std::mem::replace(next, *next + size as usize);
            let ring = (start..*next).map(|dword| lane.ring.get(dword).copied().unwrap_or(UNSENT)).collect();
            Emission::Vertex { stream, ring, shaded: Box::default() }
        }
    };
    lane.emits.strip_prefix(opening).unwrap_or(&lane.emits).iter().map(emission).collect()
}
