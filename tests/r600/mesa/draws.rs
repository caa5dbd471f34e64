//! Mesa's programs for a whole draw, joined by the registers of its command stream.

use std::array::from_fn;
use std::collections::BTreeMap;

use kiln_emulate::simulator::{Draw, Fault, Machine, Primitive, Resource, Simulator, Stage};
use kiln_emulate::{Bound, Case, Invocation, Outcome, rasteriser_input};
use shaderkiln::r600::registers::*;
use shaderkiln::r600::{self, Chip, DriverValueKind, Registers, Varying};

use super::driver::{self, Driver};
use super::interface::Interface;
use super::programs::{self, Compiled, name};
use crate::pipelines::Pipeline;

/// Mesa's constant buffers of its own.
const DEFAULT_LEVELS: u32 = 15;
const LDS_LAYOUT: u32 = 16;
const RING: u32 = 17;

/// The lines of a draw with each pipeline, of which Mesa is given so many `stages`. `state` is for `--draw`.
pub fn draw_all(
    pipelines: &[&Pipeline],
    chip: Chip,
    backend: &str,
    state: &str,
    options: &[&str],
    stages: impl Fn(&Pipeline) -> usize,
) -> Vec<Vec<Compiled>> {
    let input = |pipeline: &&Pipeline| {
        let paths: Vec<_> = pipeline.spirv[..stages(pipeline)].iter().map(|path| path.to_str().unwrap()).collect();
        format!("{}:{}", paths.join(","), pipeline.patch_vertices)
    };
    let mut by_strips = [false, true].map(|strips| {
        let inputs: Vec<_> = pipelines.iter().filter(|pipeline| pipeline.has_strips == strips).map(input).collect();
        let state = format!("--draw={state},strips={}", u8::from(strips));
        programs::run(&inputs, chip, backend, &[options, &["--force-version", &state]].concat()).into_iter()
    });
    pipelines.iter().map(|pipeline| by_strips[usize::from(pipeline.has_strips)].next().unwrap()).collect()
}

/// A draw's words, by the names and indices that a list of ours gives their addresses.
pub struct Stream(BTreeMap<(&'static str, u8), u32>);

impl Stream {
    pub fn new(mesa: &Compiled, chip: Chip) -> Self {
        let mut words = BTreeMap::new();
        let mut take = |register: Register| {
            let word = mesa.registers.get(&register.address).copied();
            words.extend(word.map(|word| ((register.name, register.index.unwrap_or(0)), word)));
        };
        // A list has only the registers that are in use.
        let mut vertex = VertexRegisters::default();
        vertex.out_config = vs_out_config::VS_EXPORT_COUNT.mask();
        (vertex.stream_out.strides, vertex.stream_out.buffers) = ([1; MAX_STREAMS], 1);
        use StageRegisters::*;
        for stage in [Vertex(vertex), Export(Default::default()), Geometry(Default::default())] {
            Registers::new(chip, stage).for_each(&mut take);
        }
        plain_pipeline(chip).for_each(take);
        Self(words)
    }

    fn at(&self, name: &'static str, index: usize) -> u32 {
        self.0.get(&(name, index as u8)).copied().unwrap_or(0)
    }

    pub fn word(&self, name: &'static str) -> u32 {
        self.at(name, 0)
    }

    pub fn vertex(&self, mut vertex: VertexRegisters) -> VertexRegisters {
        use vs_out_cntl::*;
        vertex.out_config = self.word("SPI_VS_OUT_CONFIG");
        vertex.out_ids = from_fn(|at| self.at("SPI_VS_OUT_ID", at / 4).to_le_bytes()[at % 4]);
        // Mesa enables only the distances of a shader's last store to each vector, and culls by them too.
        let control = self.word("PA_CL_VS_OUT_CNTL");
        let exported = 0x0F * VS_OUT_CCDIST0_VEC_ENA.get(control) + 0xF0 * VS_OUT_CCDIST1_VEC_ENA.get(control);
        vertex.out_cntl = CLIP_DIST_ENA.replace(CULL_DIST_ENA.replace(control, 0), exported);
        if self.word("VGT_STRMOUT_EN") | self.word("VGT_STRMOUT_CONFIG") != 0 {
            let strides = [
                "VGT_STRMOUT_VTX_STRIDE_0",
                "VGT_STRMOUT_VTX_STRIDE_1",
                "VGT_STRMOUT_VTX_STRIDE_2",
                "VGT_STRMOUT_VTX_STRIDE_3",
            ];
            vertex.stream_out.strides = strides.map(|name| self.word(name) as u16);
            vertex.stream_out.buffers =
                (self.word("VGT_STRMOUT_BUFFER_EN") | self.word("VGT_STRMOUT_BUFFER_CONFIG")) as u16;
        }
        vertex.exports_primitive_id = gs_mode::MODE.get(self.word("VGT_GS_MODE")) == 1;
        vertex
    }

    pub fn geometry(&self) -> GeometryRegisters {
        let mut geometry = GeometryRegisters::default();
        geometry.out_prim_type = self.word("VGT_GS_OUT_PRIM_TYPE");
        geometry.max_vert_out = self.word("VGT_GS_MAX_VERT_OUT");
        geometry.instance_cnt = self.word("VGT_GS_INSTANCE_CNT");
        geometry.vertex_item_sizes = from_fn(|stream| self.at("SQ_GS_VERT_ITEMSIZE", stream));
        geometry.ring_item_size = self.word("SQ_GSVS_RING_ITEMSIZE");
        for stream in (1..MAX_STREAMS).filter(|&stream| self.0.contains_key(&("SQ_GSVS_RING_OFFSET", stream as u8))) {
            assert_eq!(geometry.ring_offset(stream), self.at("SQ_GSVS_RING_OFFSET", stream));
        }
        geometry
    }

    fn stage(&self, mesa: &Compiled, chip: Chip) -> Registers {
        // An empty vertex shader lists attributes that it has no registers for, and does not fetch them.
        let fetched =
            if mesa.stage == "VS" && mesa.gprs != 0 { mesa.layout.attributes() } else { VertexRegisters::default() };
        let tessellator = (mesa.stage == "TES").then(Tessellator::default);
        let stage = match mesa.hardware.as_str() {
            "LS" => {
                let mut local = LocalRegisters::default();
                local.semantics = fetched.semantics;
                StageRegisters::Local(local)
            }
            "HS" => {
                let mut hull = HullRegisters::default();
                let domain = tf_param::TYPE.get(self.word("VGT_TF_PARAM")) as usize;
                hull.tessellator.domain = Some([Domain::Isolines, Domain::Triangles, Domain::Quads][domain]);
                StageRegisters::Hull(hull)
            }
            "ES" => {
                let mut export = ExportRegisters::default();
                (export.semantics, export.tessellator) = (fetched.semantics, tessellator);
                export.ring_item_size = self.word("SQ_ESGS_RING_ITEMSIZE");
                StageRegisters::Export(export)
            }
            "GS" => StageRegisters::Geometry(self.geometry()),
            _ => {
                let mut vertex = self.vertex(fetched);
                (vertex.tessellator, vertex.is_copy_shader) = (tessellator, mesa.stage == "COPY");
                StageRegisters::Vertex(vertex)
            }
        };
        mesa.with_resources(chip, stage)
    }

    /// Mesa gives SQ_LDS_ALLOC in bytes, which can overflow its field, so the size is taken from the LDS layout.
    fn pipeline(&self, chip: Chip, lds_layout: &[u32]) -> PipelineRegisters {
        let mut all = plain_pipeline(chip);
        all.shader_stages_en = self.word("VGT_SHADER_STAGES_EN");
        all.gs_mode = self.word("VGT_GS_MODE");
        // Its NIR back end never enables the id for a geometry shader. Its TGSI one does, if the shader reads it.
        all.primitive_id_en = self.word("VGT_PRIMITIVEID_EN") | u32::from(all.gs_mode != 0);
        all.ls_hs_config = self.word("VGT_LS_HS_CONFIG");
        all.tf_param = self.word("VGT_TF_PARAM");
        if let [.., patch_bytes, _, start, _] = *lds_layout {
            all.lds_alloc = lds_alloc::SIZE.put((start + patch_bytes) / 4);
        }
        all
    }
}

fn plain_pipeline(chip: Chip) -> PipelineRegisters {
    let vertex = Registers::new(chip, StageRegisters::Vertex(VertexRegisters::default()));
    PipelineRegisters::new(&[&vertex], Patches::default()).unwrap()
}

/// One hardware stage.
pub struct Program<'a> {
    pub compiled: &'a Compiled,
    pub registers: Registers,
    interface: Interface,
    /// What runs in place of Mesa's code.
    pub ours: Option<r600::Program<'a>>,
}

impl Program<'_> {
    pub fn code(&self) -> &[u32] {
        match &self.ours {
            Some(ours) if self.compiled.stage == "COPY" => ours.copy_shader.unwrap().code,
            Some(ours) => ours.code,
            None => &self.compiled.code,
        }
    }
}

/// The stages before the rasteriser.
pub struct Programs<'a> {
    pub stages: Vec<Program<'a>>,
    registers: PipelineRegisters,
    lds_layout: &'a [u32],
}

impl<'a> Programs<'a> {
    /// `compiled` has the lines of one draw with `modules`.
    pub fn new(compiled: &'a [Compiled], modules: &[Vec<u8>], chip: Chip) -> Self {
        let (stream, mut modules) = (Stream::new(&compiled[0], chip), modules.iter());
        let stages = compiled.iter().filter(|compiled| compiled.hardware != "PS").map(|compiled| {
            let module = (!compiled.is_added()).then(|| modules.next().unwrap());
            let interface = module.map_or_else(Interface::default, |module| Interface::of(module));
            Program { compiled, registers: stream.stage(compiled, chip), interface, ours: None }
        });
        let lds_layout = compiled.iter().find(|stage| stage.hardware == "HS").map_or(&[][..], |hull| &hull.lds_layout);
        Self { stages: stages.collect(), registers: stream.pipeline(chip, lds_layout), lds_layout }
    }

    fn machine(&self, program: &Program, given: &Invocation) -> Machine {
        let Program { compiled, registers, interface, ours } = program;
        if let Some(ours) = ours {
            return self.our_machine(ours, given);
        }
        let mut machine = Driver { layout: &compiled.layout, registers, interface }.machine(given);
        let levels = ["TessLevelOuter", "TessLevelInner"].into_iter().filter_map(|name| given.built_ins.get(name));
        let levels = levels.flatten().copied().chain([0, 0]).collect();
        machine.bind_uniforms(Some(DEFAULT_LEVELS as usize), DEFAULT_LEVELS, levels);
        machine.bind_uniforms(None, LDS_LAYOUT, self.lds_layout.into());
        machine.resources.insert(RING, Resource::Ring);
        machine
    }

    /// Gives a program of ours the LDS layout that Mesa has worked out for its own.
    fn our_machine(&self, ours: &r600::Program, given: &Invocation) -> Machine {
        let mut bound = Bound::new(ours, given).unwrap();
        if let [_, input_stride, inputs, outputs, _, output_stride, output_start, patch_start] = *self.lds_layout {
            bound.supply(|value| match value.kind {
                DriverValueKind::PatchLayout => Some(vec![output_start, output_stride, 0, input_stride]),
                DriverValueKind::PatchStart => Some(vec![patch_start]),
                DriverValueKind::PatchVertices if matches!(ours.registers.stage, StageRegisters::Hull(_)) => {
                    Some(vec![inputs])
                }
                DriverValueKind::PatchVertices => Some(vec![outputs]),
                _ => None,
            });
        }
        bound.machine.resources.insert(RING, Resource::Ring);
        bound.machine
    }

    /// Draws the primitives of `case`, which have `vertices` vertices, in the same waves.
    pub fn run(&self, case: &Case, vertices: u32) -> Result<Vec<Outcome>, Fault> {
        let first = &case.invocations[0];
        let stages = self.stages.iter().map(|program| {
            Ok(Stage::new(Simulator::new(program.code(), &program.registers)?, self.machine(program, first)))
        });
        let mut draw = Draw::new(self.registers, stages.collect::<Result<_, Fault>>()?);
        draw.domain_points = first.domain_points().into_iter().map(|point| point.map(f32::to_bits)).collect();
        draw.is_strip_with_adjacency = case.strip_adjacency;
        let primitives = case.invocations.iter().map(|primitive| Primitive {
            id: primitive.built_ins["PrimitiveId"][0],
            vertices: (0..vertices).map(|number| driver::vertex(&primitive.vertex(number))).collect(),
        });
        let last = self.stages.last().unwrap();
        let (outputs, ring) = (parameters(&last.registers), (last.compiled.stage == "COPY").then_some(&[][..]));
        let drawn = draw.run(&primitives.collect::<Vec<_>>())?;
        Ok(drawn.iter().map(|drawn| rasteriser_input(drawn, &last.registers, &outputs, ring)).collect())
    }
}

/// The varyings that the semantic ids of the VS stage stand for.
fn parameters(registers: &Registers) -> Vec<Varying> {
    let StageRegisters::Vertex(vertex) = registers.stage else { panic!("the last stage is not the VS") };
    let varyings = vertex.out_ids[..vertex.parameters()].iter().filter_map(|&id| {
        let mut varying = Varying::default();
        (varying.location, varying.components) = match u32::from(id) {
            name::PRIMITIVE_ID => (Varying::PRIMITIVE_ID, 1),
            id => (id.checked_sub(name::FIRST_VARYING_ID).filter(|&at| at < MAX_VARYINGS as u32)? as u8, 0xF),
        };
        varying.semantic = id;
        Some(varying)
    });
    varyings.collect()
}
