//! Finds each hardware stage's program, and gathers the registers that the simulator runs it with.

use std::array::from_fn;

use shaderkiln::r600::Registers;
use shaderkiln::r600::registers::{
    ComputeRegisters, ExportRegisters, GeometryRegisters, HullRegisters, LocalRegisters, MAX_STREAMS, Patches,
    PipelineRegisters, PixelRegisters, StageRegisters, VertexRegisters,
};

use super::memory::words;
use super::registers::*;
use super::{Context, Result, Stop, unmodelled};
use crate::simulator::{Fault, Simulator};

/// No program says where it ends, so this much is read.
const MOST_CODE_BYTES: usize = 1 << 22;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    Local,
    Hull,
    Export,
    Geometry,
    Vertex,
    Pixel,
    Compute,
}

/// Where a stage has its state.
pub(super) struct Places {
    name: &'static str,
    /// SQ_PGM_START, which SQ_PGM_RESOURCES and SQ_PGM_RESOURCES_2 follow.
    pub(super) start: u32,
    pub(super) scratch_item_size: u32,
    /// The first ALU_CONST_CACHE and ALU_CONST_BUFFER_SIZE.
    pub(super) banks: [u32; 2],
    pub(super) first_resource: u32,
    /// Which table of samplers.
    pub(super) samplers: u32,
}

impl Stage {
    pub(super) fn places(self) -> Places {
        let (name, start, scratch_item_size, banks, first_resource, samplers) = match self {
            Self::Pixel => ("in the pixel shader", 0x28840, 0x28914, [0x28940, 0x28140], 0, 0),
            Self::Vertex => ("in the VS stage", 0x2885C, 0x28910, [0x28980, 0x28180], 176, 1),
            Self::Export => ("in the ES stage", 0x2888C, 0x28908, [0x28980, 0x28180], 176, 1),
            Self::Geometry => ("in the geometry shader", 0x28874, 0x2890C, [0x289C0, 0x281C0], 336, 2),
            Self::Hull => ("in the HS stage", 0x288B8, 0x28834, [0x28F00, 0x28F80], 496, 3),
            Self::Local => ("in the LS stage", 0x288D0, 0x28830, [0x28F40, 0x28FC0], 656, 4),
            Self::Compute => ("in the compute shader", 0x288D0, 0x28830, [0x28F40, 0x28FC0], 816, 5),
        };
        Places { name, start, scratch_item_size, banks, first_resource, samplers }
    }

    pub(super) fn blame(self) -> impl Fn(Fault) -> Stop {
        move |fault| Stop::Shader(self.places().name, fault)
    }
}

impl Context<'_> {
    pub(super) fn program(&self, stage: Stage) -> Result<Simulator> {
        let (places, file) = (stage.places(), &self.registers);
        let mut registers = Registers::new(self.chip, self.stage_registers(stage)?);
        (registers.resources, registers.resources_2) = (file.word(places.start + 4), file.word(places.start + 8));
        registers.scratch_dwords = file.word(places.scratch_item_size);
        registers.clause_temporaries = file.get(NUM_CLAUSE_TEMP_GPRS) as u8;
        if registers.resources_2 != 0 {
            return Err(unmodelled("rounding and denormals as in SQ_PGM_RESOURCES_2 =", registers.resources_2));
        }
        let code = |start: u32| self.memory.up_to(u64::from(start) << 8, MOST_CODE_BYTES).map(words);
        let simulator = Simulator::new(&code(file.word(places.start))?, &registers).map_err(stage.blame())?;
        if !simulator.calls_fetch_shader() {
            return Ok(simulator);
        }
        let with_fetch = simulator.with_fetch_shader(&code(file.get(SQ_PGM_START_FS))?);
        with_fetch.map_err(|fault| Stop::Shader("in the fetch shader", fault))
    }

    fn stage_registers(&self, stage: Stage) -> Result<StageRegisters> {
        let file = &self.registers;
        let semantics = from_fn(|entry| file.get(SQ_VTX_SEMANTIC_0.after(entry as u32)) as u8);
        Ok(match stage {
            Stage::Local => {
                let mut local = LocalRegisters::default();
                local.semantics = semantics;
                StageRegisters::Local(local)
            }
            Stage::Hull => StageRegisters::Hull(HullRegisters::default()),
            Stage::Export => {
                let mut export = ExportRegisters::default();
                (export.semantics, export.ring_item_size) = (semantics, file.get(SQ_ESGS_RING_ITEMSIZE));
                StageRegisters::Export(export)
            }
            Stage::Geometry => StageRegisters::Geometry(self.geometry_registers()?),
            Stage::Vertex => {
                let mut vertex = VertexRegisters::default();
                (vertex.out_config, vertex.out_cntl) = (file.get(SPI_VS_OUT_CONFIG), file.get(PA_CL_VS_OUT_CNTL));
                vertex.out_ids = from_fn(|at| file.get(SPI_VS_OUT_ID_0.after(at as u32 / 4)).to_le_bytes()[at % 4]);
                vertex.semantics = semantics;
                vertex.stream_out.strides = from_fn(|buffer| self.stream_out_stride(buffer) as u16);
                vertex.stream_out.buffers = self.stream_out_buffers();
                StageRegisters::Vertex(vertex)
            }
            Stage::Pixel => StageRegisters::Pixel(self.pixel_registers()),
            Stage::Compute => {
                let mut compute = ComputeRegisters::default();
                compute.group_size = from_fn(|axis| file.get(SPI_COMPUTE_NUM_THREAD_X.after(axis as u32)));
                compute.lds_alloc = file.get(SQ_LDS_ALLOC);
                StageRegisters::Compute(compute)
            }
        })
    }

    fn geometry_registers(&self) -> Result<GeometryRegisters> {
        let (file, mut geometry) = (&self.registers, GeometryRegisters::default());
        (geometry.out_prim_type, geometry.max_vert_out) =
            (file.get(VGT_GS_OUT_PRIM_TYPE), file.get(VGT_GS_MAX_VERT_OUT));
        (geometry.instance_cnt, geometry.ring_item_size) =
            (file.get(VGT_GS_INSTANCE_CNT), file.get(SQ_GSVS_RING_ITEMSIZE));
        geometry.vertex_item_sizes = from_fn(|stream| file.get(SQ_GS_VERT_ITEMSIZE.after(stream as u32)));
        let offset = |stream: usize| file.get(SQ_GSVS_RING_OFFSET_1.after(stream as u32 - 1));
        if (1..MAX_STREAMS).any(|stream| offset(stream) != geometry.ring_offset(stream)) {
            return Err(Stop::Unmodelled("a ring in which the streams do not follow each other".into()));
        }
        Ok(geometry)
    }

    pub(super) fn pixel_registers(&self) -> PixelRegisters {
        let (file, mut pixel) = (&self.registers, PixelRegisters::default());
        (pixel.in_control_0, pixel.in_control_1) = (file.get(SPI_PS_IN_CONTROL_0), file.get(SPI_PS_IN_CONTROL_1));
        pixel.input_cntl = from_fn(|input| file.get(SPI_PS_INPUT_CNTL_0.after(input as u32)));
        (pixel.input_z, pixel.baryc_cntl) = (file.get(SPI_INPUT_Z), file.get(SPI_BARYC_CNTL));
        (pixel.exports, pixel.cb_shader_mask) = (file.get(SQ_PGM_EXPORTS_PS), file.get(CB_SHADER_MASK));
        pixel.db_shader_control = file.get(DB_SHADER_CONTROL);
        pixel
    }

    pub(super) fn pipeline_registers(&self) -> Result<PipelineRegisters> {
        let plain = Registers::new(self.chip, StageRegisters::Vertex(VertexRegisters::default()));
        let all = PipelineRegisters::new(&[&plain], Patches::default());
        let (file, mut all) = (&self.registers, all.map_err(|error| Stop::Unmodelled(error.to_string()))?);
        (all.shader_stages_en, all.gs_mode) = (file.get(VGT_SHADER_STAGES_EN), file.get(VGT_GS_MODE));
        (all.primitive_id_en, all.ls_hs_config) = (file.get(VGT_PRIMITIVEID_EN), file.get(VGT_LS_HS_CONFIG));
        (all.tf_param, all.lds_alloc) = (file.get(VGT_TF_PARAM), file.get(SQ_LDS_ALLOC));
        // Mesa's geometry shaders read the id without VGT_PRIMITIVEID_EN, in tests that a Turks card passes.
        all.primitive_id_en |= u32::from(self.has_geometry_shader());
        Ok(all)
    }
}
