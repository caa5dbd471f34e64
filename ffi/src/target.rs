//! What a driver tells the back end.

use shaderkiln::r600::registers::{Domain, MAX_PATCH_VERTICES};
use shaderkiln::r600::{
    Abi, Bind, BindingKind, Capture, Chip, NextStage, Program, Slots, Target, Uniforms, VaryingNumber,
};

use crate::call::{Call, Growing, listed, require_of};
use crate::chip::{self, kiln_chip};
use crate::numbers::KILN_STAGE_FRAGMENT;
use crate::program::{kiln_program, stage};
use crate::report::{Failure, Name, Remark, Result};

/// Slots and semantic ids are numbered as in the r600 driver of Mesa 25.
pub const KILN_ABI_MESA: u32 = 0;
/// They are numbered as in the Wii U's GX2, where binding N of set 0 is slot N. It has no scratch memory and no bank
/// for the driver's values.
pub const KILN_ABI_GX2: u32 = 1;

/// These say which members of a `kiln_slots` count.
pub const KILN_SLOT_BANK: u32 = 1 << 0;
pub const KILN_SLOT_OFFSET: u32 = 1 << 1;
pub const KILN_SLOT_RESOURCE: u32 = 1 << 2;
pub const KILN_SLOT_SAMPLER: u32 = 1 << 3;
pub const KILN_SLOT_RAT: u32 = 1 << 4;
pub const KILN_SLOT_RETURN_RESOURCE: u32 = 1 << 5;

/// Uniform blocks share the 256 vec4 of the constant file, which Evergreen and Cayman lack.
pub const KILN_UNIFORM_REGISTERS: u32 = 1 << 0;
/// A shader that needs scratch memory is refused, as it always is under GX2.
pub const KILN_FORBID_SCRATCH: u32 = 1 << 1;
/// `colour_targets` counts. Without this, the shader's outputs decide.
pub const KILN_COLOUR_TARGETS: u32 = 1 << 2;
/// There is one colour target, and its two blend sources are exported as targets 0 and 1.
pub const KILN_DUAL_SOURCE: u32 = 1 << 3;
/// `two_sided_colours[0]` counts.
pub const KILN_TWO_SIDED_COLOUR_0: u32 = 1 << 4;
/// `two_sided_colours[1]` counts.
pub const KILN_TWO_SIDED_COLOUR_1: u32 = 1 << 5;
/// Every colour is exported with an alpha of one.
pub const KILN_ALPHA_TO_ONE: u32 = 1 << 6;
/// A run-time offset never reaches outside the size that its uniform block declares, and each word of a storage
/// buffer is checked against what is bound.
pub const KILN_ROBUST_BUFFER_ACCESS: u32 = 1 << 7;
/// The pipeline runs the fragment shader for each sample, whether or not the shader asks for that.
pub const KILN_SAMPLE_SHADING: u32 = 1 << 8;
/// The driver leaves SQ_VTX_BASE_VTX_LOC at zero, so a vertex's index needs no KILN_DRIVER_VERTEX_OFFSET.
pub const KILN_NO_VERTEX_OFFSET: u32 = 1 << 9;
/// A geometry shader is given triangle strips with adjacency, whose odd triangles the chip hands over rotated.
pub const KILN_STRIP_ADJACENCY: u32 = 1 << 10;
/// A lone vertex or evaluation shader passes the primitive's id on to the fragment shader. Linking finds that out.
pub const KILN_PRIMITIVE_ID: u32 = 1 << 11;
/// A geometry or tessellation shader packs its inputs, and the stage before it must have it as `next`.
pub const KILN_PACK_INPUTS: u32 = 1 << 12;
/// On Latte, a geometry shader keeps the cuts that end no strip early, which Cemu cannot translate.
pub const KILN_KEEP_IDLE_CUTS: u32 = 1 << 13;
/// `ring_resource` counts.
pub const KILN_RING_RESOURCE: u32 = 1 << 14;
/// A vertex shader expects location n in register n + 1, as `kiln_fixed_fetch_shader` leaves it. It has registers for all
/// the inputs that it declares.
pub const KILN_FIXED_ATTRIBUTES: u32 = 1 << 15;
/// `edge_flag` counts.
pub const KILN_EDGE_FLAG: u32 = 1 << 16;
/// A program from a cache or a pipeline has an `ir` too. It has the names, layouts and initial values of the interface,
/// and no instructions.
pub const KILN_KEEP_DECLARATIONS: u32 = 1 << 17;
/// Any sampler may count texels, and KILN_DRIVER_UNNORMALISED_SAMPLERS says which do. That costs a query of the size in
/// each look-up that Vulkan allows such a sampler.
pub const KILN_ASK_FOR_UNNORMALISED_SAMPLERS: u32 = 1 << 18;
/// A buffer's RAT may start before the buffer, as its address is a multiple of 256 or 512 bytes. Each index into one gets
/// KILN_DRIVER_RAT_OFFSET added.
pub const KILN_RAT_OFFSETS: u32 = 1 << 19;

/// The flags that need the feature `stages`.
const STAGE_FLAGS: u32 = 2 * KILN_RING_RESOURCE - KILN_STRIP_ADJACENCY;

/// The next stage does not get this output. It is still captured, and a built-in keeps its effect on the rasteriser.
/// A control shader's outputs cannot have it.
pub const KILN_NO_NUMBER: u8 = 255;

/// A vertex or evaluation shader feeds the rasteriser, from the VS stage.
pub const KILN_NEXT_FRAGMENT: u32 = 0;
/// It feeds a geometry shader, from the ES stage.
pub const KILN_NEXT_GEOMETRY: u32 = 1;
/// It feeds a control shader, from the LS stage.
pub const KILN_NEXT_TESSELLATION: u32 = 2;

/// The shader must declare its domain.
pub const KILN_DOMAIN_DECLARED: u32 = 0;
pub const KILN_DOMAIN_ISOLINES: u32 = 1;
pub const KILN_DOMAIN_TRIANGLES: u32 = 2;
pub const KILN_DOMAIN_QUADS: u32 = 3;

/// The hardware slots of one thing. An array's other elements follow its first.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct kiln_slots {
    /// Any of KILN_SLOT_*. Going in, the other slots are numbered as the ABI says, around those that are chosen.
    pub chosen: u32,
    /// Where a block starts in its bank or in the constant file, in bytes. It is a multiple of 16.
    /// For a buffer of atomic counters going in, where its byte 0 is among the chip's counters; a multiple of 4.
    pub offset: u16,
    /// A block's constant bank.
    pub bank: u8,
    /// The fetch resource.
    pub resource: u8,
    pub sampler: u8,
    /// The random-access target that a storage buffer or image is written through.
    pub rat: u8,
    /// The fetch resource of the buffer in which that target returns values.
    pub return_resource: u8,
    /// Zero.
    pub reserved: u8,
}

/// The slots that a driver chooses for one (set, binding).
#[derive(Clone, Copy)]
#[repr(C)]
pub struct kiln_bind {
    pub set: u32,
    pub binding: u32,
    pub slots: kiln_slots,
}

/// The number of one location, in place of the ABI's. Beside the rasteriser it is the semantic id. In a ring or in LDS it
/// is the slot of 16 bytes, below 64, of a stage that is neither linked nor packs its inputs.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct kiln_varying_number {
    /// A location, or a KILN_LOCATION_*.
    pub location: u8,
    /// The id or the slot, or KILN_NO_NUMBER.
    pub number: u8,
}

/// Components of one output that stream-out writes to a buffer. The shader must declare that output.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct kiln_capture {
    /// A location, or a KILN_LOCATION_*.
    pub location: u8,
    /// The first component.
    pub component: u8,
    /// How many, all within the location.
    pub count: u8,
    /// The stream that the output is on.
    pub stream: u8,
    pub buffer: u8,
    /// Zero.
    pub reserved: u8,
    /// Where the first goes in the buffer's vertex, in dwords.
    pub offset: u16,
}

/// The chip to compile for, and the driver around it. A NULL pointer stands for Cypress with the defaults.
/// In a library that was built for one chip, it stands for that chip.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct kiln_target {
    pub struct_size: u32,
    /// This has no default.
    pub chip: kiln_chip,
    /// A KILN_ABI_*.
    pub abi: u32,
    /// Any of the flags from KILN_UNIFORM_REGISTERS to KILN_RAT_OFFSETS.
    pub flags: u32,
    /// The stage's register budget, without the clause temporaries; 0 stands for all that the ABI gives it.
    pub max_gprs: u32,
    /// How many colour targets are bound: each gets an export, and outputs past them are dropped.
    pub colour_targets: u32,
    /// Pairs of locations: on a back face, a fragment shader that reads the first gets the second.
    pub two_sided_colours: [[u8; 2]; 2],
    /// Where the push constants are. By default they take the bank after the shader's blocks, or under GX2 the
    /// lowest free one.
    pub push_constants: kiln_slots,
    /// Where the driver's values are. They may share a bank with the push constants.
    pub driver_values: kiln_slots,
    pub bind_count: u32,
    /// The bindings whose slots the driver chooses.
    pub binds: *const kiln_bind,
    /// To link the last stage before the rasteriser, its fragment shader for the same chip; otherwise NULL.
    /// Varyings that this does not read are dropped
    /// with the work that feeds them, and one that the shader lacks gives KILN_INVALID_INPUT.
    pub fragment: *const kiln_program,
    /// The same for any stage: the program that it feeds. It takes the place of `fragment` and `next_stage`.
    pub next: *const kiln_program,
    /// A KILN_NEXT_*: what follows a lone vertex or evaluation shader.
    pub next_stage: u32,
    /// A KILN_DOMAIN_*, for a control or evaluation shader that does not declare it.
    pub domain: u32,
    /// How many vertices a patch has as the shader, or the pipeline, gets it. With 0, a shader that asks reads
    /// KILN_DRIVER_PATCH_VERTICES.
    pub patch_vertices: u32,
    /// The fetch resource of the ring that a geometry shader or its copy shader reads. By default it is 17, or 0x9F
    /// under GX2.
    pub ring_resource: u32,
    /// The first of the chip's atomic counters that this stage may take.
    pub first_counter: u32,
    /// One bit for each sampler slot whose coordinates count texels. It may serve only 1-D and 2-D textures with no layers.
    pub unnormalised_samplers: u32,
    /// The numbers that the driver chooses for the varyings that the stage reads.
    pub input_numbers: *const kiln_varying_number,
    /// The same for those that it writes. A geometry shader's are its copy shader's semantic ids.
    pub output_numbers: *const kiln_varying_number,
    /// What the last stage before the rasteriser captures. If there is any, KILN_VARIABLE_CAPTURED does not count.
    pub captures: *const kiln_capture,
    pub input_number_count: u32,
    pub output_number_count: u32,
    pub capture_count: u32,
    /// The dwords of a vertex in each buffer of the `captures`. With 0, it ends with its last capture.
    pub capture_strides: [u16; 4],
    /// The location whose x is the edge flag, if a vertex shader feeds the rasteriser. It is set from 1.0 up, or for any
    /// integer but 0. The fragment shader does not get that location.
    pub edge_flag: u32,
}

// SAFETY: as the trait asks.
unsafe impl Growing for kiln_target {}

impl kiln_slots {
    /// They are the member `name`, or its item `index`.
    fn translate(&self, call: &mut Call, name: Name, index: Option<usize>) -> Result<Slots> {
        if self.chosen >= 2 * KILN_SLOT_RETURN_RESOURCE || self.reserved != 0 {
            return Err(Failure::Named(Remark::new(name, index, "`chosen` or `reserved` has an unknown bit")));
        }
        for (slot, value, warning) in [
            (KILN_SLOT_BANK, self.bank.into(), "`bank` is ignored without KILN_SLOT_BANK"),
            (KILN_SLOT_OFFSET, self.offset, "`offset` is ignored without KILN_SLOT_OFFSET"),
            (KILN_SLOT_RESOURCE, self.resource.into(), "`resource` is ignored without KILN_SLOT_RESOURCE"),
            (KILN_SLOT_SAMPLER, self.sampler.into(), "`sampler` is ignored without KILN_SLOT_SAMPLER"),
            (KILN_SLOT_RAT, self.rat.into(), "`rat` is ignored without KILN_SLOT_RAT"),
            (
                KILN_SLOT_RETURN_RESOURCE,
                self.return_resource.into(),
                "`return_resource` is ignored without KILN_SLOT_RETURN_RESOURCE",
            ),
        ] {
            call.warn_if(value != 0 && self.chosen & slot == 0, name, index, warning);
        }
        let has = |slot: u32| self.chosen & slot != 0;
        let mut slots = Slots::PRESET;
        slots.bank = has(KILN_SLOT_BANK).then_some(self.bank);
        slots.offset = has(KILN_SLOT_OFFSET).then_some(self.offset);
        slots.resource = has(KILN_SLOT_RESOURCE).then_some(self.resource);
        slots.sampler = has(KILN_SLOT_SAMPLER).then_some(self.sampler);
        slots.rat = has(KILN_SLOT_RAT).then_some(self.rat);
        slots.return_resource = has(KILN_SLOT_RETURN_RESOURCE).then_some(self.return_resource);
        Ok(slots)
    }
}

impl kiln_capture {
    fn translate(&self, index: usize) -> Result<Capture> {
        if self.reserved != 0 {
            return Err(Failure::Named(Remark::new("target.captures", Some(index), "`reserved` is not zero")));
        }
        let mut capture = Capture::new(self.location, self.count, self.buffer, self.offset);
        (capture.component, capture.stream) = (self.component, self.stream);
        Ok(capture)
    }
}

fn abi(abi: u32) -> Result<Abi> {
    match abi {
        KILN_ABI_MESA => Ok(Abi::Mesa),
        KILN_ABI_GX2 => Ok(Abi::Gx2),
        _ => Err(Failure::of("target.abi", "the ABI is unknown")),
    }
}

impl kiln_target {
    /// All but what the pointers lead to.
    fn translate<'t>(&self, call: &mut Call) -> Result<Target<'t>> {
        require_of("target.flags", self.flags < 2 * KILN_RAT_OFFSETS, "a flag is unknown")?;
        let has = |flag: u32| self.flags & flag != 0;
        let narrow = |count: u32| u8::try_from(count).unwrap_or(u8::MAX);
        let mut target = Target::new(chip::numbered("target.chip", self.chip)?);
        target.abi = abi(self.abi)?;
        target.push_constants = self.push_constants.translate(call, "target.push_constants", None)?;
        target.driver_values = self.driver_values.translate(call, "target.driver_values", None)?;
        target.uniforms = if has(KILN_UNIFORM_REGISTERS) { Uniforms::Registers } else { Uniforms::Blocks };
        target.max_gprs = (self.max_gprs != 0).then_some(narrow(self.max_gprs));
        (target.forbid_scratch, target.keeps_declarations) = (has(KILN_FORBID_SCRATCH), has(KILN_KEEP_DECLARATIONS));
        let (key, [first, second]) = (&mut target.key, self.two_sided_colours);
        key.colour_targets = has(KILN_COLOUR_TARGETS).then_some(narrow(self.colour_targets));
        key.dual_source = has(KILN_DUAL_SOURCE);
        key.two_sided_colours =
            [has(KILN_TWO_SIDED_COLOUR_0).then_some(first), has(KILN_TWO_SIDED_COLOUR_1).then_some(second)];
        key.alpha_to_one = has(KILN_ALPHA_TO_ONE);
        key.robust_buffer_access = has(KILN_ROBUST_BUFFER_ACCESS);
        key.sample_shading = has(KILN_SAMPLE_SHADING);
        key.no_vertex_offset = has(KILN_NO_VERTEX_OFFSET);
        key.fixed_attributes = has(KILN_FIXED_ATTRIBUTES);
        key.edge_flag = has(KILN_EDGE_FLAG).then_some(narrow(self.edge_flag));
        (key.unnormalised_samplers, key.rat_offsets) = (self.unnormalised_samplers, has(KILN_RAT_OFFSETS));
        key.asks_for_unnormalised_samplers = has(KILN_ASK_FOR_UNNORMALISED_SAMPLERS);
        let counts_targets = has(KILN_COLOUR_TARGETS);
        for (is_ignored, warning) in [
            (self.edge_flag != 0 && !has(KILN_EDGE_FLAG), "`edge_flag` is ignored without KILN_EDGE_FLAG"),
            (self.colour_targets != 0 && !counts_targets, "`colour_targets` is ignored without KILN_COLOUR_TARGETS"),
            (
                self.colour_targets != 1 && counts_targets && key.dual_source,
                "`colour_targets` is ignored with KILN_DUAL_SOURCE",
            ),
            (
                first != [0; 2] && !has(KILN_TWO_SIDED_COLOUR_0),
                "`two_sided_colours[0]` is ignored without KILN_TWO_SIDED_COLOUR_0",
            ),
            (
                second != [0; 2] && !has(KILN_TWO_SIDED_COLOUR_1),
                "`two_sided_colours[1]` is ignored without KILN_TWO_SIDED_COLOUR_1",
            ),
        ] {
            call.warn_if(is_ignored, "target", None, warning);
        }
        if cfg!(feature = "counters") {
            target.key.first_counter = u16::try_from(self.first_counter).unwrap_or(u16::MAX);
        }
        self.translate_stages(call, &mut target).map(|()| target)
    }

    fn translate_stages(&self, call: &mut Call, target: &mut Target) -> Result<()> {
        const NEXT_STAGES: &[NextStage] = &[NextStage::Fragment, NextStage::Geometry, NextStage::Tessellation];
        const DOMAINS: &[Option<Domain>] =
            &[None, Some(Domain::Isolines), Some(Domain::Triangles), Some(Domain::Quads)];
        let (has, key) = (|flag: u32| self.flags & flag != 0, &mut target.key);
        if cfg!(not(feature = "stages")) {
            let is_plain = self.next.is_null() && self.next_stage | self.capture_count | self.flags & STAGE_FLAGS == 0;
            return require_of("target", is_plain, "it needs the feature `stages`");
        }
        require_of("target.patch_vertices", self.patch_vertices <= MAX_PATCH_VERTICES, "it is more than 32")?;
        key.next_stage = listed("target.next_stage", NEXT_STAGES, self.next_stage)?;
        key.domain = listed("target.domain", DOMAINS, self.domain)?;
        key.patch_vertices = (self.patch_vertices != 0).then_some(self.patch_vertices as u8);
        (key.strip_adjacency, key.primitive_id) = (has(KILN_STRIP_ADJACENCY), has(KILN_PRIMITIVE_ID));
        key.keeps_idle_cuts = has(KILN_KEEP_IDLE_CUTS);
        target.capture_strides = self.capture_strides;
        target.packs_inputs = has(KILN_PACK_INPUTS);
        target.ring_resource = has(KILN_RING_RESOURCE).then_some(u8::try_from(self.ring_resource).unwrap_or(u8::MAX));
        let is_ignored = self.ring_resource != 0 && !has(KILN_RING_RESOURCE);
        call.warn_if(is_ignored, "target", None, "`ring_resource` is ignored without KILN_RING_RESOURCE");
        call.warn_if(
            !self.next.is_null() && !self.fragment.is_null(),
            "target",
            None,
            "`fragment` is ignored beside `next`",
        );
        Ok(())
    }
}

impl<'c> Call<'c> {
    /// The lists are kept in the start of `memory`, so call this after every other check.
    pub(crate) unsafe fn target(
        &mut self,
        target: *const kiln_target,
        memory: &mut &'c mut [u8],
    ) -> Result<Target<'c>> {
        if target.is_null() {
            return Ok(Target::new(Chip::ONLY.unwrap_or(Chip::Cypress)));
        }
        let from = unsafe { self.read("target", target) }?;
        let mut to = from.translate(self)?;
        if !from.fragment.is_null() {
            let fragment = unsafe { self.program("target.fragment", from.fragment) }?;
            require_of("target.fragment", stage(fragment) == KILN_STAGE_FRAGMENT, "it is not a fragment shader")?;
            require_of("target.fragment", fragment.registers.chip == to.chip, "it was compiled for another chip")?;
            to.fragment_inputs = Some(fragment.inputs);
        }
        if cfg!(feature = "stages") && !from.next.is_null() {
            let next = unsafe { self.program("target.next", from.next) }?;
            require_of("target.next", next.registers.chip == to.chip, "it was compiled for another chip")?;
            to = to.linked_to(next).or(Err(Failure::of("target.next", "no shader can feed it")))?;
        }
        let binds = unsafe { self.input("target.binds", from.binds, from.bind_count as usize) }?;
        let inputs =
            unsafe { self.input("target.input_numbers", from.input_numbers, from.input_number_count as usize) }?;
        let outputs =
            unsafe { self.input("target.output_numbers", from.output_numbers, from.output_number_count as usize) }?;
        if cfg!(feature = "stages") && from.capture_count != 0 {
            let captures = unsafe { self.input("target.captures", from.captures, from.capture_count as usize) }?;
            to.captures = self.translate(memory, captures, |_, index, capture| capture.translate(index))?;
        }
        for (numbers, to) in [(inputs, &mut to.input_numbers), (outputs, &mut to.output_numbers)] {
            if !numbers.is_empty() {
                require_of("target", cfg!(feature = "interop"), "it needs the feature `interop`")?;
                *to =
                    self.translate(memory, numbers, |_, _, from| Ok(VaryingNumber::new(from.location, from.number)))?;
            }
        }
        to.binds = self.translate(memory, binds, |call, index, bind| {
            Ok(Bind::new(bind.set, bind.binding, bind.slots.translate(call, "target.binds", Some(index))?))
        })?;
        Ok(to)
    }

    /// For a call that links its own shaders.
    pub(crate) fn warn_of_links(&mut self, target: &Target) {
        let is_linked = target.fragment_inputs.is_some() || (cfg!(feature = "stages") && target.reader.is_some());
        self.warn_if(is_linked, "target", None, "`fragment` is ignored, like `next`: this call links");
    }

    /// Warns of what `target` chose and `program` had no use for. One target serves a pipeline's stages, so a bind for
    /// something that this shader lacks, or state of another stage, is in order.
    pub(crate) fn warn_of_unused(&mut self, target: &Target, program: &Program) {
        const NO_SUCH_SLOT: &str = "a slot is ignored, as this kind of binding has none";
        let is_linked_in_vain = target.fragment_inputs.is_some() && stage(program) >= KILN_STAGE_FRAGMENT;
        self.warn_if(is_linked_in_vain, "target", None, "`fragment` is ignored but for a shader that feeds one");
        for (name, slots) in
            [("target.push_constants", target.push_constants), ("target.driver_values", target.driver_values)]
        {
            self.warn_if(!suits(&slots, BindingKind::UniformBlock), name, None, NO_SUCH_SLOT);
        }
        let has_set = |kind| !matches!(kind, BindingKind::PushConstants | BindingKind::DriverValues);
        for binding in program.bindings.iter().filter(|binding| has_set(binding.kind)) {
            let all = target.binds.iter().enumerate();
            let mut binds = all.filter(|(_, bind)| (bind.set, bind.binding) == (binding.set, binding.binding));
            if let Some((index, bind)) = binds.next() {
                self.warn_if(!suits(&bind.slots, binding.kind), "target.binds", Some(index), NO_SUCH_SLOT);
            }
            if let Some((index, _)) = binds.next() {
                self.warn_if(
                    true,
                    "target.binds",
                    Some(index),
                    "it is ignored, as an earlier one has its set and binding",
                );
            }
        }
    }
}

/// Whether a binding of `kind` has each slot that is chosen.
fn suits(slots: &Slots, kind: BindingKind) -> bool {
    (kind.is_block() || (slots.bank.is_none() && (slots.offset.is_none() || kind == BindingKind::AtomicCounters)))
        && (kind.has_resource() || slots.resource.is_none())
        && (kind.has_sampler() || slots.sampler.is_none())
        && (kind.is_storage() || (slots.rat.is_none() && slots.return_resource.is_none()))
}
