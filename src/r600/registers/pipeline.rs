//! The registers that depend on which stages a draw has.

use super::{
    Domain, GeometryRegisters, HullRegisters, LocalRegisters, Registers, Spacing, StageRegisters, Tessellator, gs_mode,
    lds_alloc, ls_hs_config, shader_stages_en, tf_param,
};
use crate::error::{Error, Result};
use crate::r600::Chip;

/// The most vertices in an input or output patch.
pub const MAX_PATCH_VERTICES: u32 = 32;

/// What a draw of patches says, beside its shaders.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Patches {
    /// How many vertices an input patch has.
    pub vertices: u8,
    /// Whether the domain's origin is at the lower left, as in OpenGL, and not at the upper left, as in Vulkan.
    pub has_lower_left_origin: bool,
}

impl Patches {
    /// Patches of `vertices` vertices, as Vulkan draws them.
    pub const fn of(vertices: u8) -> Self {
        Self { vertices, has_lower_left_origin: false }
    }
}

/// The register values for the stages of one draw together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PipelineRegisters {
    /// The chip that they are for.
    pub chip: Chip,
    /// VGT_SHADER_STAGES_EN, from Evergreen on. VGT_VTX_CNT_EN is 1 unless this is 0.
    pub shader_stages_en: u32,
    /// VGT_GS_MODE.
    pub gs_mode: u32,
    /// VGT_PRIMITIVEID_EN.
    pub primitive_id_en: u32,
    /// VGT_LS_HS_CONFIG, from Evergreen on.
    pub ls_hs_config: u32,
    /// VGT_TF_PARAM, from Evergreen on.
    pub tf_param: u32,
    /// SQ_LDS_ALLOC, from Evergreen on.
    pub lds_alloc: u32,
    /// The driver's value [`PatchLayout`](crate::r600::DriverValueKind::PatchLayout).
    pub patch_layout: [u32; 4],
}

impl PipelineRegisters {
    /// For the programs with the registers `stages`, in order. A copy shader's and a fragment shader's may be left out.
    /// `patches` counts only with tessellation.
    ///
    /// # Errors
    /// The stages were not compiled to follow each other, or a patch does not fit the LDS.
    pub fn new(stages: &[&Registers], patches: Patches) -> Result<Self> {
        use StageRegisters::*;
        const MISMATCH: Error = Error::invalid("the stages were not compiled to follow each other");
        let chip = stages.first().ok_or(MISMATCH)?.chip;
        if stages.iter().any(|stage| stage.chip != chip) {
            return Err(Error::invalid("the stages were compiled for different chips"));
        }
        let (shader_stages_en, gs_mode, primitive_id_en, ls_hs_config, tf_param, lds_alloc, patch_layout) =
            Default::default();
        let mut all =
            Self { chip, shader_stages_en, gs_mode, primitive_id_en, ls_hs_config, tf_param, lds_alloc, patch_layout };
        let mut stages = stages.iter().map(|registers| &registers.stage);
        let (mut next, mut control) = (stages.next(), None);
        if let Some(Local(local)) = next {
            let Some(Hull(hull)) = stages.next() else { return Err(MISMATCH) };
            (next, control) = (stages.next(), Some((local, hull)));
        }
        let source = if control.is_some() { FROM_TESSELLATOR } else { 0 };
        let mut primitive_vertices = None;
        let tessellator = match next {
            Some(Vertex(vertex)) => {
                all.shader_stages_en = shader_stages_en::VS_EN.put(source);
                if vertex.exports_primitive_id && control.is_none() {
                    (all.gs_mode, all.primitive_id_en) = (gs_mode::MODE.put(ONLY_PRIMITIVE_ID), 1);
                }
                vertex.tessellator
            }
            Some(Export(export)) => {
                let Some(Geometry(geometry)) = stages.next() else { return Err(MISMATCH) };
                all.add_geometry(geometry, if control.is_some() { FROM_TESSELLATOR } else { FROM_FETCH });
                primitive_vertices = Some(u32::from(geometry.input_vertices));
                export.tessellator
            }
            _ => return Err(MISMATCH),
        };
        match (control, tessellator) {
            (Some((local, hull)), Some(declared)) => {
                all.tf_param = tessellator_word(hull.tessellator, declared, patches)?;
                // Topologies 0 to 2 have one vertex more than their number, and 3 has three too.
                if primitive_vertices.is_some_and(|count| count != (tf_param::TOPOLOGY.get(all.tf_param) + 1).min(3)) {
                    return Err(Error::invalid(
                        "the geometry shader does not take the primitives that the tessellator makes",
                    ));
                }
                all.add_patches(local, hull, patches.vertices.into())?;
            }
            (None, None) => {}
            _ => return Err(MISMATCH),
        }
        Ok(all)
    }

    fn add_geometry(&mut self, geometry: &GeometryRegisters, source: u32) {
        use shader_stages_en::*;
        self.shader_stages_en = ES_EN.put(source) | GS_EN.put(1) | VS_EN.put(FROM_RING);
        self.gs_mode = geometry.gs_mode();
        self.primitive_id_en = geometry.reads_primitive_id.into();
    }

    /// A group is one patch, which is all that any driver is known to have run.
    fn add_patches(&mut self, local: &LocalRegisters, hull: &HullRegisters, inputs: u32) -> Result<()> {
        use ls_hs_config::*;
        if !(1..=MAX_PATCH_VERTICES).contains(&inputs) {
            return Err(Error::invalid("a patch has from 1 to 32 vertices"));
        } else if local.start.is_some_and(|start| start != hull.input_start) {
            return Err(Error::invalid("the vertex shader was linked to another control shader"));
        }
        let (outputs, output_vertex_bytes) = match hull.output_vertices {
            0 => (inputs, local.vertex_bytes),
            count => (count.into(), hull.output_vertex_bytes),
        };
        let bytes = hull.input_start.saturating_add(local.vertex_bytes.saturating_mul(inputs));
        let room = 4 * self.chip.generation().lds_dwords();
        if bytes > room {
            return Err(Error::limit(room, "bytes of LDS for a patch"));
        }
        self.shader_stages_en |= shader_stages_en::LS_EN.put(1) | shader_stages_en::HS_EN.put(1);
        self.ls_hs_config = NUM_PATCHES.put(1) | HS_NUM_INPUT_CP.put(inputs) | HS_NUM_OUTPUT_CP.put_low_bits(outputs);
        self.lds_alloc = lds_alloc::SIZE.put(bytes.div_ceil(4)) | lds_alloc::WAVES.put(1);
        self.patch_layout = [hull.output_start, output_vertex_bytes, hull.input_start, local.vertex_bytes];
        Ok(())
    }
}

impl GeometryRegisters {
    /// VGT_GS_MODE.
    pub(crate) fn gs_mode(&self) -> u32 {
        let cut_mode = [512, 256, 128].into_iter().filter(|&most| self.max_vert_out <= most).count();
        gs_mode::MODE.put(GEOMETRY_SHADER) | gs_mode::CUT_MODE.put(cut_mode as u32)
    }
}

/// Where the ES or the VS stage gets its vertices.
const FROM_TESSELLATOR: u32 = 1;
const FROM_FETCH: u32 = 2;
const FROM_RING: u32 = 2;

/// The modes of VGT_GS_MODE.
const ONLY_PRIMITIVE_ID: u32 = 1;
const GEOMETRY_SHADER: u32 = 3;

fn tessellator_word(control: Tessellator, evaluation: Tessellator, patches: Patches) -> Result<u32> {
    fn agreed<T: PartialEq>(one: Option<T>, other: Option<T>) -> Result<Option<T>> {
        match (one, other) {
            (Some(one), Some(other)) if one != other => {
                Err(Error::invalid("the control and evaluation shaders differ in domain, spacing or vertex order"))
            }
            (one, other) => Ok(one.or(other)),
        }
    }
    let domain = agreed(control.domain, evaluation.domain)?.ok_or(Error::invalid("no shader declares the domain"))?;
    let partitioning = match agreed(control.spacing, evaluation.spacing)? {
        Some(Spacing::Equal) | None => 0,
        Some(Spacing::FractionalOdd) => 2,
        Some(Spacing::FractionalEven) => 3,
    };
    let is_clockwise = agreed(control.is_clockwise, evaluation.is_clockwise)? == Some(true);
    let topology = match domain {
        _ if control.is_point_mode || evaluation.is_point_mode => 0,
        Domain::Isolines => 1,
        _ if is_clockwise != patches.has_lower_left_origin => 2,
        _ => 3,
    };
    Ok(tf_param::TYPE.put(domain as u32) | tf_param::PARTITIONING.put(partitioning) | tf_param::TOPOLOGY.put(topology))
}
