//! Whole pipelines, and the registers that depend on several stages.

use core::ffi::c_void;
use core::ptr;

use shaderkiln::Options;
use shaderkiln::r600::default_control_shader;
use shaderkiln::r600::registers::{Patches, PipelineRegisters};

use crate::call::{Call, Growing, addresses, require_of};
use crate::gx2::{kiln_gx2_input, pair_failure};
use crate::program::{Held, kiln_program, with_own_ir};
use crate::report::{Failure, Result, kiln_report, kiln_status};
use crate::target::kiln_target;

/// The most shaders in a pipeline.
pub const KILN_MAX_STAGES: usize = 5;
/// The most registers that depend on several stages, in any version.
pub const KILN_MAX_PIPELINE_REGISTERS: usize = 12;

/// The domain's origin is at the lower left, as in OpenGL, and not at the upper left, as in Vulkan.
pub const KILN_LOWER_LEFT_ORIGIN: u32 = 1 << 0;

/// One shader of a pipeline.
pub type kiln_input = kiln_gx2_input;

/// The programs of linked stages. It points into the `memory` of the call that filled it, as a `kiln_program` does.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct kiln_pipeline {
    pub struct_size: u32,
    /// The bit `1 << KILN_STAGE_*` of each stage that it has. With an evaluation shader there is always a control shader.
    pub stages: u32,
    /// For `kiln_pipeline_program`.
    pub handle: *const c_void,
}

/// The values of the registers that depend on which stages a draw has. A driver writes them for every draw.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct kiln_pipeline_registers {
    pub struct_size: u32,
    /// From Evergreen on. VGT_VTX_CNT_EN is 1 unless this is 0.
    pub vgt_shader_stages_en: u32,
    pub vgt_gs_mode: u32,
    pub vgt_primitiveid_en: u32,
    /// This and the next two are from Evergreen on.
    pub vgt_ls_hs_config: u32,
    pub vgt_tf_param: u32,
    pub sq_lds_alloc: u32,
    /// What KILN_DRIVER_PATCH_LAYOUT holds.
    pub patch_layout: [u32; 4],
    /// The same registers as a list of those that the chip has, for SET_CONTEXT_REG: how many there are, their
    /// addresses in bytes, and their values.
    pub count: u32,
    pub addresses: [u32; KILN_MAX_PIPELINE_REGISTERS],
    pub values: [u32; KILN_MAX_PIPELINE_REGISTERS],
}

// SAFETY: as the trait asks.
unsafe impl Growing for kiln_pipeline {}
// SAFETY: as the trait asks.
unsafe impl Growing for kiln_pipeline_registers {}

/// What a pipeline's `handle` points to: its programs, by stage.
type Stages<'c> = [Option<Held<'c>>; KILN_MAX_STAGES];

/// The shaders of a call.
#[derive(Default)]
pub(crate) struct Shaders<'c> {
    pub bytes: heapless::Vec<&'c [u8], KILN_MAX_STAGES>,
    options: heapless::Vec<Options<'c>, KILN_MAX_STAGES>,
}

impl<'c> Shaders<'c> {
    pub(crate) fn options(&self) -> heapless::Vec<&Options<'c>, KILN_MAX_STAGES> {
        let mut all = heapless::Vec::new();
        self.options.iter().for_each(|options| _ = all.push(options));
        all
    }
}

impl<'c> Call<'c> {
    pub(crate) unsafe fn shaders(
        &mut self,
        inputs: *const kiln_input,
        count: usize,
        memory: &mut &'c mut [u8],
    ) -> Result<Shaders<'c>> {
        const TOO_MANY: Failure = Failure::Argument("there are more shaders than KILN_MAX_STAGES");
        let mut shaders = Shaders::default();
        let inputs = unsafe { self.input("inputs", inputs, count) }?;
        for input in inputs {
            shaders.bytes.push(unsafe { self.bytes("inputs.bytes", input.bytes, input.size) }?).or(Err(TOO_MANY))?;
        }
        for (input, bytes) in inputs.iter().zip(&shaders.bytes) {
            let options = unsafe { self.compile_options("inputs.options", input.options, bytes, memory) }?;
            shaders.options.push(options).or(Err(TOO_MANY))?;
        }
        Ok(shaders)
    }
}

/// Compiles and links two to five shaders: a vertex shader, and then any of a control, an evaluation, a geometry and a
/// fragment shader, in that order. Each loses the varyings that no later stage reads and nothing captures.
/// Stages in GLSL link by name, and each but the first needs its `options.glsl` for its stage.
///
/// All the work is done in `memory`, and `pipeline` points into it afterwards. The sum of the shaders'
/// `kiln_memory_estimate` is a size to start with. `target` and `report` may be NULL. After a failure `pipeline` is as it
/// was, and the report's text names the stage.
///
/// Returns KILN_OK, KILN_INVALID_INPUT, KILN_UNSUPPORTED, KILN_OVER_LIMIT or KILN_NO_ROOM.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_compile_pipeline(
    inputs: *const kiln_input,
    input_count: usize,
    memory: *mut c_void,
    memory_size: usize,
    target: *const kiln_target,
    pipeline: *mut kiln_pipeline,
    report: *mut kiln_report,
) -> kiln_status {
    unsafe {
        Call::run(report, |call| {
            let (mut memory, out) = (call.memory("memory", memory, memory_size)?, call.result("pipeline", pipeline)?);
            let (shaders, target) =
                (call.shaders(inputs, input_count, &mut memory)?, call.target(target, &mut memory)?);
            call.warn_of_links(&target);
            let (handle, lent) = (call.set_aside_one::<Stages>(&mut memory)?, addresses(memory));
            let linked = shaderkiln::compile_pipeline(&shaders.bytes, memory, &shaders.options(), &target)
                .map_err(pair_failure)?;
            let (held, mut stages) = (handle.write(Default::default()), 0);
            for (stage, &program) in linked.programs() {
                held.get_mut(stage as usize)
                    .into_iter()
                    .for_each(|place| *place = Some(Held::new(program, target.keeps_declarations, lent.clone())));
                stages |= 1 << stage as u32;
                call.passes_cut_short |= program.passes_cut_short.bits();
            }
            call.peak_bytes = linked.vertex.peak_bytes;
            out.fill(kiln_pipeline { struct_size: 0, stages, handle: ptr::from_ref::<Stages>(held).cast() });
            Ok(())
        })
    }
}

/// Gives the program of a KILN_STAGE_*, which has an `ir` only with KILN_KEEP_DECLARATIONS; or KILN_NOT_FOUND.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_pipeline_program(
    pipeline: *const kiln_pipeline,
    stage: u32,
    program: *mut kiln_program,
) -> kiln_status {
    Call::run_quietly(|call| unsafe {
        let handle = call.read("pipeline", pipeline)?.handle;
        require_of("pipeline", !handle.is_null(), "no call has filled it")?;
        let (stages, out) = (call.one::<Stages>("pipeline", handle.cast())?, call.result("program", program)?);
        let held = stages.get(stage as usize).and_then(Option::as_ref).ok_or(Failure::NotFound)?;
        call.claim_memory_of("pipeline", held).map(|()| out.fill(held.described(with_own_ir(held.program).1)))
    })
}

/// Makes the control shader for an evaluation shader that has none, as OpenGL allows. It sets the levels to
/// KILN_DRIVER_DEFAULT_LEVELS, and the output patch is the input patch.
///
/// `target` has the `domain`, or the evaluation shader as `next`. The rest is as for `kiln_compile`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_default_control_shader(
    memory: *mut c_void,
    memory_size: usize,
    target: *const kiln_target,
    program: *mut kiln_program,
    report: *mut kiln_report,
) -> kiln_status {
    unsafe {
        Call::run(report, |call| {
            let (mut memory, out) = (call.memory("memory", memory, memory_size)?, call.result("program", program)?);
            let target = call.target(target, &mut memory)?;
            call.deliver(memory, out, |memory| default_control_shader(memory, &target).map(with_own_ir)).map(drop)
        })
    }
}

/// Gives the registers for a draw with `programs`, which are in the order of their stages. The fragment shader may be
/// left out. `patch_vertices`, and `flags`, which may be KILN_LOWER_LEFT_ORIGIN, count only with tessellation.
///
/// Returns KILN_OK; KILN_INVALID_INPUT if the programs were not compiled to follow each other; or KILN_OVER_LIMIT if such
/// a patch does not fit the LDS.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_combine_registers(
    programs: *const *const kiln_program,
    program_count: usize,
    patch_vertices: u32,
    flags: u32,
    registers: *mut kiln_pipeline_registers,
    report: *mut kiln_report,
) -> kiln_status {
    unsafe {
        Call::run(report, |call| {
            require_of("flags", flags <= KILN_LOWER_LEFT_ORIGIN, "a flag is unknown")?;
            let (out, mut stages) = (call.result("registers", registers)?, heapless::Vec::<_, KILN_MAX_STAGES>::new());
            for &program in call.input("programs", programs, program_count)? {
                let pushed = stages.push(&call.program("programs", program)?.registers);
                require_of("programs", pushed.is_ok(), "there are more than KILN_MAX_STAGES")?;
            }
            let mut patches = Patches::of(u8::try_from(patch_vertices).unwrap_or(u8::MAX));
            patches.has_lower_left_origin = flags & KILN_LOWER_LEFT_ORIGIN != 0;
            out.fill(kiln_pipeline_registers::of(&PipelineRegisters::new(&stages, patches)?));
            Ok(())
        })
    }
}

impl kiln_pipeline_registers {
    fn of(from: &PipelineRegisters) -> Self {
        let mut all = Self {
            vgt_shader_stages_en: from.shader_stages_en,
            vgt_gs_mode: from.gs_mode,
            vgt_primitiveid_en: from.primitive_id_en,
            vgt_ls_hs_config: from.ls_hs_config,
            vgt_tf_param: from.tf_param,
            sq_lds_alloc: from.lds_alloc,
            patch_layout: from.patch_layout,
            ..Self::ZERO
        };
        let mut places = all.addresses.iter_mut().zip(&mut all.values);
        from.for_each(|register| {
            if let Some((address, value)) = places.next() {
                (*address, *value, all.count) = (register.address, register.value, all.count + 1);
            }
        });
        all
    }
}
