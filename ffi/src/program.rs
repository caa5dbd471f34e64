//! The program that a compile leaves in the caller's memory.

use core::ffi::c_void;
use core::ops::Range;
use core::ptr;

use shaderkiln::Error;
use shaderkiln::r600::registers::StageRegisters;
use shaderkiln::r600::{CopyShader, Program};

use crate::call::{Call, Growing, Out, addresses, require_of};
use crate::chip::{self, kiln_chip};
use crate::numbers::{
    KILN_STAGE_COMPUTE, KILN_STAGE_FRAGMENT, KILN_STAGE_GEOMETRY, KILN_STAGE_TESSELLATION_CONTROL,
    KILN_STAGE_TESSELLATION_EVALUATION, KILN_STAGE_VERTEX,
};
use crate::report::{Failure, Name, Result, kiln_report, kiln_status};

/// Feeds the rasteriser: a vertex or evaluation shader.
pub const KILN_HARDWARE_VS: u32 = 0;
pub const KILN_HARDWARE_PS: u32 = 1;
pub const KILN_HARDWARE_CS: u32 = 2;
/// A vertex or evaluation shader before a geometry shader.
pub const KILN_HARDWARE_ES: u32 = 3;
pub const KILN_HARDWARE_GS: u32 = 4;
/// A vertex shader before tessellation.
pub const KILN_HARDWARE_LS: u32 = 5;
/// A control shader.
pub const KILN_HARDWARE_HS: u32 = 6;

/// Machine code, and the way to all that a driver needs to run it.
///
/// It points into the `memory` of the call that filled it, and lasts until that memory is moved or written to.
/// The struct itself may be copied.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct kiln_program {
    pub struct_size: u32,
    pub chip: kiln_chip,
    /// For the calls that take a program.
    pub handle: *const c_void,
    /// In the host's byte order. The GPU reads little-endian words, from an address that is a multiple of 256.
    pub code: *const u32,
    pub code_words: u32,
    /// A KILN_STAGE_*.
    pub stage: u32,
    /// NUM_GPRS.
    pub gprs: u32,
    /// STACK_SIZE.
    pub stack_size: u32,
    /// Dwords of scratch memory for each lane.
    pub scratch_dwords: u32,
    /// Dwords of local data share for each workgroup. A patch's are in `kiln_pipeline_registers`.
    pub lds_dwords: u32,
    /// The IR, in which the kiln_ir_* calls find names and block layouts. It is NULL if the program came by way of
    /// stored bytes, or without KILN_KEEP_DECLARATIONS from a cache or a pipeline.
    pub ir: *const c_void,
    pub ir_size: usize,
    /// 1 if a fragment shader must run for each sample, as it or KILN_SAMPLE_SHADING asks. No register of ours says
    /// so: the driver sets PS_ITER_SAMPLE.
    pub per_sample_shading: u32,
    /// A KILN_HARDWARE_*: the stage of the chip that runs the code.
    pub hardware_stage: u32,
    /// A geometry shader's copy shader, which runs as VS and calls no fetch shader; otherwise NULL. Its registers are
    /// among the program's.
    pub copy_code: *const u32,
    pub copy_code_words: u32,
    /// The fetch resource at which a geometry shader and its copy shader each read their ring.
    pub ring_resource: u32,
    /// 1 if its inputs were packed, so that the stage before must have it as `next`.
    pub has_packed_inputs: u32,
    /// Zero.
    pub reserved: u32,
}

// SAFETY: as the trait asks.
unsafe impl Growing for kiln_program {}

/// What `handle` points to.
pub(crate) struct Held<'c> {
    pub program: Program<'c>,
    pub has_ir: bool,
    /// The addresses that the program lies among.
    memory: Range<usize>,
}

/// A program, and the bytes of its IR.
pub(crate) type Made<'c> = (Program<'c>, *const [u8]);

/// Its only IR is its declarations, if it has those.
pub(crate) fn with_own_ir(program: Program<'_>) -> Made<'_> {
    let has_none = program.declarations.is_empty();
    (program, if has_none { ptr::slice_from_raw_parts(ptr::null(), 0) } else { program.declarations })
}

/// Its KILN_STAGE_* and its KILN_HARDWARE_*.
fn stages(program: &Program) -> [u32; 2] {
    let stage = &program.registers.stage;
    let is_evaluation = cfg!(feature = "stages") && stage.semantics().is_none();
    let source = if is_evaluation { KILN_STAGE_TESSELLATION_EVALUATION } else { KILN_STAGE_VERTEX };
    match stage {
        StageRegisters::Vertex(_) => [source, KILN_HARDWARE_VS],
        StageRegisters::Pixel(_) => [KILN_STAGE_FRAGMENT, KILN_HARDWARE_PS],
        _ if cfg!(not(feature = "stages")) => [KILN_STAGE_COMPUTE, KILN_HARDWARE_CS],
        StageRegisters::Export(_) => [source, KILN_HARDWARE_ES],
        StageRegisters::Geometry(_) => [KILN_STAGE_GEOMETRY, KILN_HARDWARE_GS],
        StageRegisters::Local(_) => [source, KILN_HARDWARE_LS],
        StageRegisters::Hull(_) => [KILN_STAGE_TESSELLATION_CONTROL, KILN_HARDWARE_HS],
        _ => [KILN_STAGE_COMPUTE, KILN_HARDWARE_CS],
    }
}

pub(crate) fn stage(program: &Program) -> u32 {
    stages(program)[0]
}

pub(crate) fn copy_shader<'p, 'c>(program: &'p Program<'c>) -> Option<&'p CopyShader<'c>> {
    program.copy_shader.as_ref().filter(|_| cfg!(feature = "stages"))
}

impl<'c> Held<'c> {
    pub(crate) fn new(program: Program<'c>, has_ir: bool, memory: Range<usize>) -> Self {
        Self { program, has_ir, memory }
    }

    /// The struct that points to it.
    pub(crate) fn described(&self, ir: *const [u8]) -> kiln_program {
        let (program, registers, copy) = (&self.program, &self.program.registers, copy_shader(&self.program));
        let [stage, hardware_stage] = stages(program);
        kiln_program {
            struct_size: 0,
            chip: chip::number(registers.chip),
            handle: ptr::from_ref(self).cast(),
            code: program.code.as_ptr(),
            code_words: program.code.len() as u32,
            stage,
            gprs: registers.gprs(),
            stack_size: registers.stack_size(),
            scratch_dwords: registers.scratch_dwords,
            lds_dwords: registers.lds_dwords(),
            ir: ir.cast(),
            ir_size: ir.len(),
            per_sample_shading: program.per_sample_shading.into(),
            hardware_stage,
            copy_code: copy.map_or(ptr::null(), |copy| copy.code.as_ptr()),
            copy_code_words: copy.map_or(0, |copy| copy.code.len() as u32),
            ring_resource: copy.map_or(0, |copy| copy.ring_resource.into()),
            has_packed_inputs: program.has_packed_inputs.into(),
            reserved: 0,
        }
    }
}

impl<'c> Call<'c> {
    /// Gives `make` the memory but for the room of a handle, and hands its program to the caller.
    pub(crate) fn deliver(
        &mut self,
        mut memory: &'c mut [u8],
        out: Out<kiln_program>,
        make: impl FnOnce(&'c mut [u8]) -> core::result::Result<Made<'c>, Error>,
    ) -> Result<&'c Program<'c>> {
        let handle = self.set_aside_one(&mut memory)?;
        let lent = addresses(memory);
        let (program, ir) = make(memory)?;
        let held = &*handle.write(Held::new(program, !ir.is_null(), lent));
        let program = &held.program;
        (self.peak_bytes, self.passes_cut_short) = (program.peak_bytes, program.passes_cut_short.bits());
        out.fill(held.described(ir));
        Ok(program)
    }

    /// What is behind a struct that `deliver` filled.
    pub(crate) unsafe fn held(&mut self, name: Name, program: *const kiln_program) -> Result<&'c Held<'c>> {
        let handle = unsafe { self.read(name, program) }?.handle;
        require_of(name, !handle.is_null(), "no call has filled it")?;
        let held: &Held = unsafe { self.one(name, handle.cast()) }?;
        self.claim_memory_of(name, held).map(|()| held)
    }

    pub(crate) fn claim_memory_of(&mut self, name: Name, held: &Held) -> Result<()> {
        self.claim(name, held.memory.start, held.memory.len(), 1, false)
    }

    pub(crate) unsafe fn program(&mut self, name: Name, program: *const kiln_program) -> Result<&'c Program<'c>> {
        unsafe { self.held(name, program) }.map(|held| &held.program)
    }
}

/// Fills `result` with what `find` makes of the program.
pub(crate) unsafe fn look_up<T: Growing>(
    program: *const kiln_program,
    result: *mut T,
    find: impl FnOnce(&Held) -> Option<T>,
) -> kiln_status {
    Call::run_quietly(|call| unsafe {
        let (held, out) = (call.held("program", program)?, call.result("result", result)?);
        find(held).map(|found| out.fill(found)).ok_or(Failure::NotFound)
    })
}

/// Writes a program as bytes, which are the same on any host and are what `kiln compile` writes. `written` counts them.
///
/// Returns KILN_OK or KILN_NO_ROOM.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_program_store(
    program: *const kiln_program,
    output: *mut c_void,
    output_size: usize,
    report: *mut kiln_report,
) -> kiln_status {
    unsafe {
        Call::run(report, |call| {
            call.written = call.program("program", program)?.store(call.memory("output", output, output_size)?)?.len();
            Ok(())
        })
    }
}

/// Reads such bytes into `memory`, which `program` then points into. The code is not checked, and there is no `ir`.
///
/// Returns KILN_OK, KILN_INVALID_INPUT, KILN_UNSUPPORTED (a later format) or KILN_NO_ROOM.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_program_load(
    stored: *const c_void,
    stored_size: usize,
    memory: *mut c_void,
    memory_size: usize,
    program: *mut kiln_program,
    report: *mut kiln_report,
) -> kiln_status {
    unsafe {
        Call::run(report, |call| {
            let (stored, memory) =
                (call.bytes("stored", stored, stored_size)?, call.memory("memory", memory, memory_size)?);
            let out = call.result("program", program)?;
            call.deliver(memory, out, |memory| Program::load(stored, memory).map(with_own_ir)).map(drop)
        })
    }
}
