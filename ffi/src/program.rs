//! The program that a compile leaves in the caller's memory.

use core::ffi::c_void;
use core::ops::Range;
use core::ptr;

use shaderkiln::Error;
use shaderkiln::r600::Program;
use shaderkiln::r600::registers::StageRegisters;

use crate::call::{Call, Growing, Out, addresses, require_of};
use crate::chip::{self, kiln_chip};
use crate::numbers::{KILN_STAGE_COMPUTE, KILN_STAGE_FRAGMENT, KILN_STAGE_VERTEX};
use crate::report::{Failure, Name, Result, kiln_report, kiln_status};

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
    /// Dwords of local data share for each workgroup.
    pub lds_dwords: u32,
    /// The IR, in which the kiln_ir_* calls find names and block layouts. It is NULL if the program came by way of
    /// a cache or from stored bytes.
    pub ir: *const c_void,
    pub ir_size: usize,
    /// 1 if a fragment shader must run for each sample, as it or KILN_SAMPLE_SHADING asks. No register of ours says
    /// so: the driver sets PS_ITER_SAMPLE.
    pub per_sample_shading: u32,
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

pub(crate) fn without_ir(program: Program<'_>) -> Made<'_> {
    (program, ptr::slice_from_raw_parts(ptr::null(), 0))
}

pub(crate) fn stage(program: &Program) -> u32 {
    match program.registers.stage {
        StageRegisters::Vertex(_) => KILN_STAGE_VERTEX,
        StageRegisters::Pixel(_) => KILN_STAGE_FRAGMENT,
        _ => KILN_STAGE_COMPUTE,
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
        let held = &*handle.write(Held { program, has_ir: !ir.is_null(), memory: lent });
        let program = &held.program;
        (self.peak_bytes, self.passes_cut_short) = (program.peak_bytes, program.passes_cut_short.bits());
        let registers = &program.registers;
        out.fill(kiln_program {
            struct_size: 0,
            chip: chip::number(registers.chip),
            handle: ptr::from_ref(held).cast(),
            code: program.code.as_ptr(),
            code_words: program.code.len() as u32,
            stage: stage(program),
            gprs: registers.gprs(),
            stack_size: registers.stack_size(),
            scratch_dwords: registers.scratch_dwords,
            lds_dwords: registers.lds_dwords(),
            ir: ir.cast(),
            ir_size: ir.len(),
            per_sample_shading: program.per_sample_shading.into(),
            reserved: 0,
        });
        Ok(program)
    }

    /// What is behind a struct that `deliver` filled.
    pub(crate) unsafe fn held(&mut self, name: Name, program: *const kiln_program) -> Result<&'c Held<'c>> {
        let handle = unsafe { self.read(name, program) }?.handle;
        require_of(name, !handle.is_null(), "no call has filled it")?;
        let held: &Held = unsafe { self.one(name, handle.cast()) }?;
        self.claim(name, held.memory.start, held.memory.len(), 1, false).map(|()| held)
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
            call.deliver(memory, out, |memory| Program::load(stored, memory).map(without_ir)).map(drop)
        })
    }
}
