//! What a driver tells the back end.

use serde::Serialize;

use super::isa::FIRST_CLAUSE_TEMPORARY;
use super::registers::{Domain, MAX_STREAMS};
use super::{Chip, Varying, VaryingNumber};
use crate::error::{Error, Result};

/// Whether this build has what the drivers in Mesa need; see [`Target::require_built_choices`].
pub(crate) const HAS_INTEROP: bool = cfg!(feature = "interop");

/// A driver's conventions for slots and semantic ids.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub enum Abi {
    /// Those of the r600 driver of Mesa 25.
    #[default]
    Mesa,
    /// Those of the Wii U's GX2, where binding N of set 0 is slot N. It has no scratch memory and no bank for the
    /// driver's values.
    Gx2,
}

/// The numbers behind an [`Abi`].
pub(crate) struct Conventions {
    pub banks: u8,
    pub driver_bank: Option<u8>,
    pub first_block_resource: u8,
    pub first_texture_resource: u8,
    pub textures: u8,
    /// The semantic id of location 0.
    first_semantic: u8,
    /// Those of the two vectors of clip distances, the layer, the viewport and the primitive's id.
    built_in_semantics: [u8; 5],
    pub ring_resource: u8,
}

impl Conventions {
    /// The semantic id of a [`Varying`]'s location.
    #[inline]
    pub fn semantic(&self, location: u8) -> u8 {
        let built_in = self.built_in_semantics.get(usize::from(location.wrapping_sub(Varying::CLIP_DISTANCES)));
        built_in.copied().unwrap_or(self.first_semantic.wrapping_add(location))
    }
}

impl Abi {
    pub(crate) const fn conventions(self) -> &'static Conventions {
        match self {
            Abi::Mesa => &Conventions {
                banks: 15,
                driver_bank: Some(15),
                first_block_resource: 0,
                first_texture_resource: 18,
                textures: 32,
                first_semantic: 33,
                built_in_semantics: [18, 19, 23, 24, 22],
                ring_resource: 17,
            },
            Abi::Gx2 => &Conventions {
                banks: 16,
                driver_bank: None,
                first_block_resource: 0x80,
                first_texture_resource: 0,
                textures: 18,
                first_semantic: 0x8A,
                built_in_semantics: [0xAA, 0xAB, 0xAC, 0xAD, 0xAE],
                ring_resource: 0x9F,
            },
        }
    }
}

/// Where uniforms are read from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub enum Uniforms {
    /// Each block is a buffer, bound as a constant bank.
    #[default]
    Blocks,
    /// The blocks share the 256 vec4 of the constant file, which Evergreen and Cayman lack.
    Registers,
}

/// The slots that a driver chooses for one thing. Each `None` is numbered as the [`Abi`] says, around those that
/// are chosen; a slot that the thing has no use for is ignored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct Slots {
    /// A block's constant bank.
    pub bank: Option<u8>,
    /// Where a block starts in its bank or in the constant file, in bytes. It is a multiple of 16.
    /// For a buffer of atomic counters, where its byte 0 is among the chip's counters; a multiple of 4.
    pub offset: Option<u16>,
    /// The fetch resource.
    pub resource: Option<u8>,
    /// The sampler.
    pub sampler: Option<u8>,
    /// The random-access target that a storage buffer or image is written through.
    pub rat: Option<u8>,
    /// The fetch resource of the buffer in which that target returns values.
    pub return_resource: Option<u8>,
}

impl Slots {
    /// Nothing is chosen.
    pub const PRESET: Slots =
        Slots { bank: None, offset: None, resource: None, sampler: None, rat: None, return_resource: None };
}

/// The slots that a driver chooses for one (set, binding).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct Bind {
    /// The descriptor set.
    pub set: u32,
    /// The binding within it.
    pub binding: u32,
    /// Those of its first element; an array's others follow.
    pub slots: Slots,
}

impl Bind {
    /// Gives `slots` to (`set`, `binding`).
    pub const fn new(set: u32, binding: u32, slots: Slots) -> Self {
        Self { set, binding, slots }
    }
}

/// Components of one output that stream-out writes to a buffer. Start from [`Capture::new`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct Capture {
    /// As a [`Varying`]'s.
    pub location: u8,
    /// The first component.
    pub component: u8,
    /// How many, all within the location.
    pub count: u8,
    /// The stream that the output is on.
    pub stream: u8,
    /// The buffer.
    pub buffer: u8,
    /// Where the first goes in the buffer's vertex, in dwords.
    pub offset: u16,
}

impl Capture {
    /// The first `count` components of a location of stream 0.
    pub const fn new(location: u8, count: u8, buffer: u8, offset: u16) -> Self {
        Self { location, component: 0, count, stream: 0, buffer, offset }
    }
}

/// The pipeline state that changes a shader's code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct PipelineKey {
    /// How many colour targets are bound: each gets an export, and outputs past them are dropped.
    /// With `None`, the shader's outputs decide.
    pub colour_targets: Option<u8>,
    /// There is one colour target, and its two blend sources are exported as targets 0 and 1.
    pub dual_source: bool,
    /// Pairs of locations: on a back face, a fragment shader that reads the first gets the second.
    pub two_sided_colours: [Option<[u8; 2]>; 2],
    /// Every colour is exported with an alpha of one.
    pub alpha_to_one: bool,
    /// A run-time offset never reaches outside the size that its uniform block declares, and each word of a storage
    /// buffer is checked against what is bound. The hardware keeps every other access inside that.
    pub robust_buffer_access: bool,
    /// The pipeline runs the fragment shader for each sample, whether or not the shader asks for that.
    pub sample_shading: bool,
    /// The driver leaves SQ_VTX_BASE_VTX_LOC at zero, so a vertex's index needs no
    /// [`VertexOffset`](super::DriverValueKind::VertexOffset).
    pub no_vertex_offset: bool,
    /// The first of the chip's atomic counters that this stage may take. Other stages have those before it.
    pub first_counter: u16,
    /// What follows a vertex or evaluation shader, which decides the hardware stage that it runs in.
    pub next_stage: NextStage,
    /// The domain, for a control or evaluation shader that does not declare it.
    pub domain: Option<Domain>,
    /// How many vertices a patch has as a control or evaluation shader gets it; for a whole pipeline, an input patch.
    /// With `None`, a shader that asks reads the [driver's value](super::DriverValueKind::PatchVertices).
    pub patch_vertices: Option<u8>,
    /// A geometry shader draws triangle strips with adjacency, whose odd triangles the chip hands over rotated.
    pub strip_adjacency: bool,
    /// The fragment shader reads the primitive's id and there is no geometry shader, so the last stage must pass it on.
    /// Linking finds that out.
    pub primitive_id: bool,
    /// On Latte, a geometry shader keeps the cuts that end no strip early, which Cemu cannot translate.
    pub keeps_idle_cuts: bool,
    /// A vertex shader expects location n in register n + 1, as a [`fixed_fetch_shader`](super::fixed_fetch_shader)
    /// leaves it. It has registers for all the inputs that it declares.
    pub fixed_attributes: bool,
    /// The location whose x is the edge flag, if a vertex shader feeds the rasteriser. It is set from 1.0 up, or for any
    /// integer but 0. The fragment shader does not get that location.
    pub edge_flag: Option<u8>,
    /// One bit for each sampler slot whose coordinates count texels. It may serve only 1-D and 2-D textures with no layers.
    pub unnormalised_samplers: u32,
    /// Any other sampler may count texels, and the [driver's value](super::DriverValueKind::UnnormalisedSamplers) says
    /// which do. That costs a query of the size in each look-up that Vulkan allows such a sampler.
    pub asks_for_unnormalised_samplers: bool,
    /// A buffer's RAT may start before the buffer, as its address is a multiple of 256 or 512 bytes. Each index into one
    /// gets the [driver's value](super::DriverValueKind::RatOffset) added.
    pub rat_offsets: bool,
}

/// What a vertex or evaluation shader feeds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum NextStage {
    /// The rasteriser, from the VS stage.
    #[default]
    Fragment,
    /// A geometry shader, from the ES stage.
    Geometry,
    /// A control shader, from the LS stage.
    Tessellation,
}

/// Where a geometry or tessellation shader expects its inputs. [`Target::linked_to`] makes one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Reader<'t> {
    pub(crate) inputs: &'t [Varying],
    /// In LDS, where the first vertex is, in bytes.
    pub(crate) start: u32,
}

impl PipelineKey {
    /// How many colours are exported, if the state says.
    pub(crate) fn exported_colours(&self) -> Option<u8> {
        if self.dual_source { Some(2) } else { self.colour_targets }
    }
}

/// The chip to compile for, and the driver around it. Start from [`Target::new`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct Target<'t> {
    /// The chip.
    pub chip: Chip,
    /// How slots and semantic ids are numbered.
    pub abi: Abi,
    /// The bindings whose slots the driver chooses.
    pub binds: &'t [Bind],
    /// Where the push constants are. By default they take the bank after the shader's blocks, or under GX2 the
    /// lowest free one.
    pub push_constants: Slots,
    /// Where the [driver's values](super::DriverValue) are. They may share a bank with the push constants.
    pub driver_values: Slots,
    /// Where uniforms are read from.
    pub uniforms: Uniforms,
    /// The pipeline's state.
    pub key: PipelineKey,
    /// The stage's register budget, without the four clause temporaries. Past it, values go to scratch memory.
    /// With `None` it is all that a shader can name, or under GX2 48 for a vertex shader.
    pub max_gprs: Option<u8>,
    /// A shader that needs scratch memory is refused, as it always is under GX2.
    pub forbid_scratch: bool,
    /// For the last stage before the rasteriser, the [inputs](super::Program::inputs) of the fragment shader that it is linked to.
    /// Varyings that are not among them are dropped, and one that the shader lacks is an error.
    /// They do not say which chip they are for: [`Target::linked_to`] sets this, and checks that too.
    pub fragment_inputs: Option<&'t [Varying]>,
    /// The same for a stage that feeds a geometry or tessellation shader. Only [`Target::linked_to`] sets it.
    pub reader: Option<Reader<'t>>,
    /// A geometry or tessellation shader packs its inputs, and the stage before it must be [linked](Target::linked_to)
    /// to it. Otherwise they have the fixed layout of separable stages.
    pub packs_inputs: bool,
    /// The fetch resource of the ring that a geometry shader or its copy shader reads. By default it is 17, or 0x9F
    /// under GX2.
    pub ring_resource: Option<u8>,
    /// The numbers that the driver chooses for the varyings that the stage reads.
    pub input_numbers: &'t [VaryingNumber],
    /// The same for those that it writes. A geometry shader's are its copy shader's semantic ids.
    pub output_numbers: &'t [VaryingNumber],
    /// What the last stage before the rasteriser captures. If there is any, the shader's own `xfb_*` layouts do not count.
    pub captures: &'t [Capture],
    /// The dwords of a vertex in each buffer of the `captures`. With 0, it ends with its last capture.
    pub capture_strides: [u16; MAX_STREAMS],
    /// A program has its [declarations](super::Program::declarations), also in a pair or a pipeline and from a cache.
    pub keeps_declarations: bool,
    /// The bindings of the later stages of a pair or a pipeline, whose atomic counters this one shares.
    #[serde(skip)]
    pub(crate) later_bindings: &'t [&'t [super::Binding]],
}

impl Target<'_> {
    /// Mesa's conventions, and no pipeline state.
    pub const fn new(chip: Chip) -> Self {
        let key = PipelineKey {
            colour_targets: None,
            dual_source: false,
            two_sided_colours: [None; 2],
            alpha_to_one: false,
            robust_buffer_access: false,
            sample_shading: false,
            no_vertex_offset: false,
            first_counter: 0,
            next_stage: NextStage::Fragment,
            domain: None,
            patch_vertices: None,
            strip_adjacency: false,
            primitive_id: false,
            keeps_idle_cuts: false,
            fixed_attributes: false,
            edge_flag: None,
            unnormalised_samplers: 0,
            asks_for_unnormalised_samplers: false,
            rat_offsets: false,
        };
        Self {
            chip,
            abi: Abi::Mesa,
            binds: &[],
            push_constants: Slots::PRESET,
            driver_values: Slots::PRESET,
            uniforms: Uniforms::Blocks,
            key,
            max_gprs: None,
            forbid_scratch: false,
            fragment_inputs: None,
            reader: None,
            packs_inputs: false,
            ring_resource: None,
            input_numbers: &[],
            output_numbers: &[],
            captures: &[],
            capture_strides: [0; MAX_STREAMS],
            keeps_declarations: false,
            later_bindings: &[],
        }
    }

    /// Refuses the choices that need the feature `interop`, in a build without it.
    #[inline]
    pub(crate) fn require_built_choices(&self) -> Result<()> {
        const LACKING: Error =
            Error::unsupported("a choice of the target's, in a build without the `interop` feature,");
        let key = &self.key;
        let has_lists = !self.input_numbers.is_empty() || !self.output_numbers.is_empty();
        let has_samplers = key.unnormalised_samplers != 0 || key.asks_for_unnormalised_samplers;
        let has_any = has_lists || has_samplers || key.fixed_attributes || key.edge_flag.is_some() || key.rat_offsets;
        if has_any && !HAS_INTEROP { Err(LACKING) } else { Ok(()) }
    }

    /// `under_gx2` is the stage's budget under that ABI, if it has its own.
    pub(crate) fn register_budget(&self, under_gx2: Option<u8>) -> u8 {
        let preset = under_gx2.filter(|_| self.abi == Abi::Gx2);
        self.max_gprs.or(preset).unwrap_or(u8::MAX).min(FIRST_CLAUSE_TEMPORARY as u8)
    }

    /// The components of a vertex shader's output that the next stage may read, or that hold the edge flag.
    #[inline]
    pub(crate) fn components_read(&self, location: u32) -> u8 {
        let here = |inputs: &[Varying]| {
            inputs
                .iter()
                .filter(|input| u32::from(input.location) == location)
                .fold(0, |all, input| all | input.components)
        };
        match u8::try_from(location) {
            Ok(location) if self.edge_flag() == Some(location) => 0xF,
            Ok(location) if self.withholds(location) => 0,
            _ => self.fragment_inputs.map_or(0xF, here),
        }
    }

    #[inline]
    pub(crate) fn edge_flag(&self) -> Option<u8> {
        self.key.edge_flag.filter(|_| HAS_INTEROP)
    }

    pub(crate) fn ring_resource(&self) -> u8 {
        self.ring_resource.unwrap_or(self.abi.conventions().ring_resource)
    }

    pub(crate) fn has_scratch(&self) -> bool {
        !self.forbid_scratch && self.abi != Abi::Gx2
    }
}
