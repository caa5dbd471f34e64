//! Cases of primitives and patches, for the stages that read several vertices and for whole pipelines.

use std::collections::BTreeMap;

use shaderkiln::ir::{Ir, Op, Space, Stage, Value};
use shaderkiln::r600::registers::{Domain, MAX_PATCH_VERTICES};
use spirv::BuiltIn;

use super::random::{resources, with_inputs};
use super::{Case, Input, Invocation, Plane};
use crate::declaration::{built_in, domain, input_vertices};
use crate::{FIRST_BUILT_IN, Random, operands};

/// So many domain points make whole points, lines and triangles.
const POINTS: usize = 6;
/// The parts of a domain's side. Sums of such fractions are exact.
const STEPS: u32 = 64;
const DEFAULT_POINTS: [[f32; 2]; POINTS] = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [0.5, 0.5], [0.25, 0.5], [0.5, 0.125]];
/// The built-ins of a vertex shader that differ within a primitive.
const OF_A_VERTEX: [BuiltIn; 2] = [BuiltIn::VertexIndex, BuiltIn::VertexId];

impl Invocation {
    /// How many vertices it has as a patch, or as a primitive that no geometry shader describes: 3 unless it says.
    pub fn vertex_count(&self) -> u32 {
        let given = self.built_ins.get("PatchVertices").and_then(|words| words.first());
        given.map_or(3, |&count| count.clamp(1, MAX_PATCH_VERTICES))
    }

    /// Where a pipeline evaluates it as a patch.
    pub fn domain_points(&self) -> Vec<[f32; 2]> {
        if self.domain_points.is_empty() { DEFAULT_POINTS.into() } else { self.domain_points.clone() }
    }

    /// The inputs and built-ins of one of its vertices, as a vertex shader gets them, with no resources.
    pub fn vertex(&self, vertex: u32) -> Invocation {
        let mut own = Invocation { built_ins: self.built_ins.clone(), ..Invocation::default() };
        for input in self.inputs.iter().filter(|input| input.vertex == vertex) {
            match input.location.checked_sub(FIRST_BUILT_IN).and_then(BuiltIn::from_u32) {
                Some(name) => _ = own.built_ins.insert(format!("{name:?}"), input.words.clone()),
                None => own.inputs.push(Input { vertex: 0, ..input.clone() }),
            }
        }
        own
    }

    /// One word of a built-in that each vertex has, in `size` words.
    pub(crate) fn vertex_built_in(&self, vertex: u32, name: BuiltIn, word: usize, size: usize) -> Plane {
        let is_own = |input: &&Input| (input.vertex, input.location) == (vertex, FIRST_BUILT_IN + name as u32);
        match self.inputs.iter().find(is_own) {
            Some(input) => Plane { bits: input.words.get(word).copied().unwrap_or(0), slopes: [0.0; 2] },
            None => self.built_in(name, vertex as usize * size + word),
        }
    }

    /// Whether it has the same buffers, push constants and textures.
    pub(crate) fn shares_resources(&self, other: &Invocation) -> bool {
        (&self.buffers, &self.push_constants, &self.textures)
            == (&other.buffers, &other.push_constants, &other.textures)
    }
}

/// A point of the domain. Where that is not known, it is one that has the same third coordinate in all.
pub(super) fn domain_point(random: &mut Random, domain: Option<Domain>) -> [f32; 3] {
    let u = 1 + random.below(STEPS - 2);
    let [v, w] = match domain {
        Some(Domain::Triangles) => [random.below(STEPS - u - 1) + 1; 2],
        Some(_) => [1 + random.below(STEPS - 1), 0],
        None => [STEPS - u, 0],
    };
    [u, v, if w == 0 { 0 } else { STEPS - u - v }].map(|steps| steps as f32 / STEPS as f32)
}

/// How many vertices a patch needs, so that `ir` reads none that it lacks.
fn vertices_read(ir: &Ir) -> u32 {
    let is_invocation = |index: Value| {
        ir[index].op() == Op::Load
            && built_in(&ir.declaration(operands::access(ir, index).base)) == Some(BuiltIn::InvocationId)
    };
    let all = ir.globals().chain(ir.body());
    let elements = all.filter(|&value| ir[value].op() == Op::Element && ir.declaration(value).space == Space::Input);
    let needed = elements.map(|element| ir.operand(element, 1)).map(|index| match ir.constant(index) {
        Some(index) => (index as u32).saturating_add(1),
        None if is_invocation(index) => ir.header().output_vertices.into(),
        None => MAX_PATCH_VERTICES,
    });
    needed.max().unwrap_or(1)
}

impl Case {
    /// As [`Case::random`], for the `stages` of a pipeline: each invocation is a primitive or a patch of one draw.
    /// Unless `patch_vertices` says otherwise, a patch has at least the vertices that are read.
    pub fn random_primitives(stages: &[&Ir], seed: u64, count: u32, patch_vertices: Option<u32>) -> Self {
        let (mut shared, mut random) = (resources(stages, seed), Random::new(&[seed, u64::MAX]));
        let Some(&first) = stages.first() else { return Self::default() };
        let vertices = match stages.get(1).map(|next| (next, next.stage())) {
            Some((next, Stage::Geometry)) => input_vertices(next),
            Some((next, Stage::TessellationControl | Stage::TessellationEvaluation)) => {
                let vertices = patch_vertices.unwrap_or(vertices_read(next).saturating_add(random.below(2)));
                let mut tessellation = stages.iter().filter(|stage| stage.stage() != Stage::Geometry);
                let domain = tessellation.find_map(|stage| domain(stage));
                shared.domain_points =
                    [(); POINTS].map(|()| domain_point(&mut random, domain)).map(|[u, v, _]| [u, v]).into();
                let mut levels = |count| (0..count).map(|_| random.between(1.0, 4.0).to_bits()).collect();
                let built_ins =
                    [("PatchVertices", vec![vertices]), ("TessLevelOuter", levels(4)), ("TessLevelInner", levels(2))];
                shared.built_ins = BTreeMap::from(built_ins.map(|(name, words)| (name.into(), words)));
                shared.vertex_count()
            }
            _ => shared.vertex_count(),
        };
        shared.built_ins.extend(with_inputs(Invocation::default(), first, [seed, 0]).built_ins);
        let primitive = |index: u32| {
            let mut primitive = shared.clone();
            primitive.built_ins.insert("PrimitiveId".into(), vec![(index + seed as u32 % 3) % 3]);
            for vertex in 0..vertices {
                let own =
                    with_inputs(Invocation::default(), first, [seed, (index * MAX_PATCH_VERTICES + vertex).into()]);
                let built_ins = OF_A_VERTEX.into_iter().filter_map(|name| {
                    Some(Input::flat(FIRST_BUILT_IN + name as u32, own.built_ins.get(&format!("{name:?}"))?.clone()))
                });
                primitive
                    .inputs
                    .extend(own.inputs.iter().cloned().chain(built_ins).map(|input| Input { vertex, ..input }));
            }
            primitive
        };
        Self::new((0..count).map(primitive).collect())
    }
}
