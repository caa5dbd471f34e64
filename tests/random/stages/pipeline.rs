//! A random pipeline that a chip can run, and the ways of cutting one down.

use kiln_emulate::Random;
use shaderkiln::ir::Stage;
use shaderkiln::r600::Chip;

use super::interface::{self, Ty, Varying};
use super::shader::{Plan, Shader, Statement, shader};

const INPUTS: [(&str, u32); 5] = [
    ("input_points", 1),
    ("input_lines", 2),
    ("triangles", 3),
    ("input_lines_adjacency", 4),
    ("input_triangles_adjacency", 6),
];
const PATCH_SIZES: [u32; 7] = [1, 2, 3, 3, 4, 16, 32];

#[derive(Clone, Debug)]
pub struct Pipeline {
    pub shaders: Vec<Shader>,
    pub patch_vertices: u32,
    /// The mode, which a control shader may leave to the evaluation shader.
    pub domain: &'static str,
}

fn integers(names: &[&'static str]) -> Vec<Varying> {
    names.iter().map(|name| Varying::built_in(name, Ty::Int, 1, 1)).collect()
}

fn stages(random: &mut Random, is_late: bool) -> Vec<Stage> {
    let is_tessellated = is_late && random.chance(70);
    let chances = [
        (Stage::Vertex, true),
        (Stage::TessellationControl, is_tessellated && random.chance(80)),
        (Stage::TessellationEvaluation, is_tessellated),
        (Stage::Geometry, random.chance(if is_tessellated { 40 } else { 85 })),
        (Stage::Fragment, random.chance(70)),
    ];
    chances.into_iter().filter_map(|(stage, is_there)| is_there.then_some(stage)).collect()
}

pub fn pipeline(seed: u64, chip: Chip) -> Pipeline {
    let (random, is_late) = (&mut Random::new(&[seed, 3]), chip.generation().is_evergreen_or_later());
    let (stages, domain) = (stages(random, is_late), random.pick(&["isolines", "triangles", "quads"]));
    let (patch_vertices, makes_points) = (random.pick(&PATCH_SIZES), random.chance(20));
    let last = stages.iter().copied().rfind(|&stage| stage != Stage::Fragment);
    let (mut received, mut vertices, mut shaders) = (interface::attributes(random), patch_vertices, Vec::new());
    for &stage in &stages {
        received.retain(|varying| varying.stream == 0 && random.chance(75));
        let outputs = interface::varyings(random, stage == Stage::TessellationControl);
        let (modes, supplied, fills_outputs) = (String::new(), Vec::new(), Some(stage) != last);
        let mut plan =
            Plan { stage, modes, inputs: received, supplied, outputs, vertices: [0; 2], streams: 1, fills_outputs };
        match stage {
            Stage::Vertex => plan.supplied = integers(&["VertexIndex", "InstanceIndex"]),
            Stage::TessellationControl => {
                plan.vertices = [vertices, random.pick(&PATCH_SIZES)];
                plan.modes = if random.chance(30) { domain.into() } else { String::new() };
                (plan.supplied, vertices) =
                    (integers(&["InvocationId", "PrimitiveId", "PatchVertices"]), plan.vertices[1]);
            }
            Stage::TessellationEvaluation => {
                plan.vertices[0] = vertices;
                plan.modes = format!("{domain} {}", if makes_points { "point_mode" } else { "" });
                plan.supplied = integers(&["PrimitiveId", "PatchVertices"]);
                plan.supplied.push(Varying::built_in("TessCoord", Ty::Float, 3, 1));
                if !stages.contains(&Stage::TessellationControl) {
                    plan.inputs.extend(interface::levels());
                }
            }
            Stage::Geometry => {
                let made = INPUTS[if makes_points { 0 } else { 1 + usize::from(domain != "isolines") }];
                let (input, count) =
                    if stages.contains(&Stage::TessellationEvaluation) { made } else { random.pick(&INPUTS) };
                let invocations = if is_late { random.pick(&[1, 1, 2, 5]) } else { 1 };
                (plan.vertices[0], plan.streams) = (count, if is_late { random.pick(&[1, 1, 2, 4]) } else { 1 });
                let strips = ["points", "line_strip", "triangle_strip"];
                let output = if plan.streams > 1 { "points" } else { random.pick(&strips) };
                plan.modes = format!("{input} output_{output} invocations={invocations}");
                plan.supplied = integers(&["PrimitiveId", "InvocationId"]);
                plan.outputs.extend(integers(&["PrimitiveId"]).into_iter().filter(|_| random.chance(25)));
            }
            _ => {
                plan.inputs.retain(|input| !matches!(input.built_in, Some("Position" | "PointSize" | "CullDistance")));
                plan.supplied = integers(&["PrimitiveId"]);
                plan.supplied.retain(|_| last != Some(Stage::Geometry) && random.chance(30));
                plan.outputs = vec![Varying::at([0, 0], Ty::Float, 1, 1)];
            }
        }
        if Some(stage) == last {
            plan.outputs.extend(integers(&["Layer", "ViewportIndex"]).into_iter().filter(|_| random.chance(20)));
            let buffers = if plan.streams > 1 || random.chance(50) { 4 } else { 0 };
            interface::capture(random, &mut plan.outputs, plan.streams, buffers);
        }
        shaders.push(shader(random, &plan));
        received = plan.outputs;
    }
    Pipeline { shaders, patch_vertices, domain }
}

/// Makes the cut at which `skip` has counted down to zero, and says whether there was one.
fn cut(block: &mut Vec<Statement>, skip: &mut usize) -> bool {
    let mut is_next = || std::mem::replace(skip, skip.wrapping_sub(1)) == 0;
    for index in (0..block.len()).rev() {
        let kept = match &block[index] {
            Statement::Needed(_) => continue,
            _ if is_next() => Vec::new(),
            Statement::If(_, inner, _) | Statement::Loop(_, _, inner) if is_next() => inner.clone(),
            _ => continue,
        };
        block.splice(index..=index, kept);
        return true;
    }
    block.iter_mut().any(|statement| match statement {
        Statement::If(_, then, other) => cut(then, skip) || cut(other, skip),
        Statement::Loop(_, _, body) => cut(body, skip),
        _ => false,
    })
}

pub fn shrink(mut pipeline: Pipeline, mut fails: impl FnMut(&Pipeline) -> bool) -> Pipeline {
    let mut kept = 0;
    loop {
        let (mut smaller, mut skip) = (pipeline.clone(), kept);
        if !smaller.shaders.iter_mut().any(|shader| cut(&mut shader.body, &mut skip)) {
            return pipeline;
        } else if fails(&smaller) {
            pipeline = smaller;
        } else {
            kept += 1;
        }
    }
}
