//! A draw, from its indices to the primitives that stream-out and the rasteriser get.

use std::mem::{swap, take};

use shaderkiln::r600::registers::{ls_hs_config, shader_stages_en, tf_param};

use super::assembly::{ALL_EDGES, Topology};
use super::bindings::Bound;
use super::pixels::Rasteriser;
use super::programs::Stage;
use super::registers::*;
use super::tessellator::tessellate;
use super::{Context, Result, Stop, unmodelled};
use crate::simulator::{self, Draw, Emission, Invocation, Primitive, Vertex};

/// So many primitives go through the stages at a time.
const BATCH: usize = 256;

/// A point, line, triangle or rectangle that has left the last stage before the rasteriser.
pub(super) struct Shaded<'v> {
    pub(super) stream: u8,
    pub(super) vertices: Vec<&'v Invocation>,
    pub(super) edges: u8,
    pub(super) is_rectangle: bool,
}

/// The primitives in what one run of a geometry shader has emitted, or in the vertices of one patch or primitive.
fn primitives(run: &[Emission], topology: Topology, last_provokes: bool, edges: u8) -> Vec<Shaded<'_>> {
    let (mut all, mut strips) = (Vec::new(), [const { Vec::new() }; 4]);
    let mut cut = |stream: u8, strip: Vec<_>| {
        all.extend(topology.assemble(strip.len(), last_provokes, false).into_iter().map(|each| {
            let vertices = each.vertices.iter().map(|&place| strip[place]).collect();
            Shaded { stream, vertices, edges, is_rectangle: topology == Topology::Rectangles }
        }));
    };
    for emission in run {
        match emission {
            Emission::Vertex { stream, shaded, .. } => strips[usize::from(*stream)].push(&**shaded),
            &Emission::Cut(stream) => cut(stream, take(&mut strips[usize::from(stream)])),
        }
    }
    (0..).zip(strips).for_each(|(stream, strip)| cut(stream, strip));
    all
}

impl<'a> Context<'a> {
    pub(super) fn draw_instances(&mut self, indices: &[u32], is_indexed: bool) -> Result<()> {
        let file = &self.registers;
        let patch_vertices = ls_hs_config::HS_NUM_INPUT_CP.get(file.get(VGT_LS_HS_CONFIG));
        let topology = Topology::numbered(file.get(VGT_PRIMITIVE_TYPE), patch_vertices)?;
        let (last_provokes, rasterised_stream) = (file.is(PROVOKING_VTX_LAST), file.get(RAST_STREAM));
        let (mut draw, bindings) = self.stages()?;
        draw.is_strip_with_adjacency = topology == Topology::TriangleStripWithAdjacency;
        let mut rasteriser = if file.is(DX_RASTERIZATION_KILL) { None } else { Some(Rasteriser::new(self)?) };
        let (mut inputs, edges) = self.assemble(topology, indices, is_indexed);
        for instance in 0..self.registers.get(VGT_NUM_INSTANCES) {
            inputs.iter_mut().flat_map(|each| &mut each.vertices).for_each(|vertex| vertex.instance = instance);
            for (batch, edges) in inputs.chunks(BATCH).zip(edges.chunks(BATCH)) {
                let drawn = draw.run(batch).map_err(|fault| Stop::Shader("before the rasteriser", fault))?;
                for (run, &edges) in
                    drawn.iter().zip(edges).flat_map(|(each, edges)| each.runs.iter().zip(std::iter::repeat(edges)))
                {
                    let output = self.output_topology(topology, run.len())?;
                    let edges = if self.registers.is(VGT_SHADER_STAGES_EN) { ALL_EDGES } else { edges };
                    for primitive in primitives(run, output, last_provokes, edges) {
                        self.stream_out(&primitive)?;
                        if let Some(rasteriser) =
                            rasteriser.as_mut().filter(|_| u32::from(primitive.stream) == rasterised_stream)
                        {
                            for shape in self.set_up(&primitive)? {
                                rasteriser.draw(shape)?;
                            }
                        }
                    }
                }
            }
        }
        for (mut bound, stage) in bindings.into_iter().zip(&mut draw.stages) {
            swap(&mut bound.machine, &mut stage.machine);
            self.write_back(bound)?;
        }
        rasteriser.map_or(Ok(()), |rasteriser| rasteriser.finish(self))
    }

    pub(super) fn has_geometry_shader(&self) -> bool {
        shader_stages_en::GS_EN.is_set(self.registers.get(VGT_SHADER_STAGES_EN))
    }

    fn is_tessellated(&self) -> bool {
        shader_stages_en::HS_EN.is_set(self.registers.get(VGT_SHADER_STAGES_EN))
    }

    /// The stages before the rasteriser, which borrow the machines of their bindings.
    fn stages(&self) -> Result<(Draw, Vec<Bound<'a>>)> {
        let tessellation = [Stage::Local, Stage::Hull].into_iter().filter(|_| self.is_tessellated());
        let geometry = [Stage::Export, Stage::Geometry].into_iter().filter(|_| self.has_geometry_shader());
        let (mut stages, mut bindings) = (Vec::new(), Vec::new());
        for stage in tessellation.chain(geometry).chain([Stage::Vertex]) {
            let program = self.program(stage)?;
            let mut bound = self.bind(stage, &program)?;
            stages.push(simulator::Stage::new(program, take(&mut bound.machine)));
            bindings.push(bound);
        }
        let mut draw = Draw::new(self.pipeline_registers()?, stages);
        draw.tessellator = Some(tessellate);
        Ok((draw, bindings))
    }

    /// The primitives of one instance, and the edges of each.
    fn assemble(&self, topology: Topology, indices: &[u32], is_indexed: bool) -> (Vec<Primitive>, Vec<u8>) {
        let file = &self.registers;
        let restart =
            (is_indexed && file.is(VGT_MULTI_PRIM_IB_RESET_EN)).then(|| file.get(VGT_MULTI_PRIM_IB_RESET_INDX));
        let (mut all, mut edges) = (Vec::<Primitive>::new(), Vec::new());
        for run in indices.split(|&index| Some(index) == restart) {
            let first_id = all.last().map_or(0, |last| last.id + 1);
            let vertex = |&place: &usize| Vertex {
                index: run[place].wrapping_add(file.get(VGT_INDX_OFFSET)),
                ..Vertex::default()
            };
            for each in topology.assemble(run.len(), file.is(PROVOKING_VTX_LAST), self.has_geometry_shader()) {
                all.push(Primitive {
                    id: first_id + each.id as u32,
                    vertices: each.vertices.iter().map(vertex).collect(),
                });
                edges.push(each.edges);
            }
        }
        (all, edges)
    }

    /// What the last stage makes of `input`. Without a geometry shader or a tessellator, a run is one primitive.
    fn output_topology(&self, input: Topology, run_length: usize) -> Result<Topology> {
        use Topology::*;
        if self.has_geometry_shader() {
            let number = self.registers.get(VGT_GS_OUT_PRIM_TYPE);
            let strips = [Points, LineStrip, TriangleStrip].get(number as usize).copied();
            return strips.ok_or_else(|| unmodelled("output primitive type", number));
        }
        Ok(match self.is_tessellated().then(|| tf_param::TOPOLOGY.get(self.registers.get(VGT_TF_PARAM))) {
            None if input == Rectangles => Rectangles,
            None if input == Patches(run_length) => {
                return Err(Stop::Invalid("patches are drawn without tessellation"));
            }
            None => Patches(run_length),
            Some(0) => Points,
            Some(1) => Lines,
            Some(_) => Triangles,
        })
    }
}
