//! Shaders for the Wii U.

use core::ffi::c_void;

use shaderkiln::r600::gx2::{Form, Written};
use shaderkiln::r600::{Chip, Target};
use shaderkiln::{Options, PairError, compile_gx2};

use crate::call::{Call, Growing};
use crate::options::kiln_options;
use crate::report::{Failure, Result, kiln_report, kiln_status};
use crate::target::kiln_target;

/// One of the shaders of a call that takes several.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct kiln_gx2_input {
    /// SPIR-V in either byte order, IR, or GLSL text.
    pub bytes: *const c_void,
    pub size: usize,
    /// It may be NULL.
    pub options: *const kiln_options,
}

/// Shaders as GX2 takes them, or NULL. They lie in the `output` of the call, with all that they point to.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct kiln_gx2_shaders {
    pub struct_size: u32,
    /// How many bytes of the output are in use: what to pass to GX2Invalidate.
    pub bytes: u32,
    /// A GX2VertexShader.
    pub vertex: *mut c_void,
    /// A GX2PixelShader.
    pub pixel: *mut c_void,
    /// A GX2GeometryShader.
    pub geometry: *mut c_void,
}

// SAFETY: as the trait asks.
unsafe impl Growing for kiln_gx2_shaders {}

/// A buffer that is short is short for the pair, not for one of its shaders.
pub(crate) fn pair_failure(refusal: PairError) -> Failure {
    if refusal.error.room().is_some() { refusal.error.into() } else { Failure::InPair(refusal.stage, refusal.error) }
}

impl<'c> Call<'c> {
    /// The bytes and the options of a vertex and a fragment shader.
    pub(crate) unsafe fn pair(
        &mut self,
        [vertex, fragment]: [*const kiln_gx2_input; 2],
        memory: &mut &'c mut [u8],
    ) -> Result<([&'c [u8]; 2], [Options<'c>; 2])> {
        unsafe {
            let (vertex, fragment) = (*self.one("vertex", vertex)?, *self.one("fragment", fragment)?);
            let bytes = [
                self.bytes("vertex.bytes", vertex.bytes, vertex.size)?,
                self.bytes("fragment.bytes", fragment.bytes, fragment.size)?,
            ];
            let options = [
                self.compile_options("vertex.options", vertex.options, bytes[0], memory)?,
                self.compile_options("fragment.options", fragment.options, bytes[1], memory)?,
            ];
            Ok((bytes, options))
        }
    }

    pub(crate) unsafe fn gx2_target(
        &mut self,
        target: *const kiln_target,
        memory: &mut &'c mut [u8],
    ) -> Result<Target<'c>> {
        let target = if target.is_null() { Target::new(Chip::Latte) } else { unsafe { self.target(target, memory) }? };
        self.warn_of_links(&target);
        Ok(target)
    }

    unsafe fn gx2(
        &mut self,
        inputs: [*const kiln_gx2_input; 2],
        mut memory: &'c mut [u8],
        target: *const kiln_target,
        form: Form,
        output: &mut [u8],
    ) -> Result<Written> {
        let (inputs, options) = unsafe { self.pair(inputs, &mut memory) }?;
        // The two may share their options.
        #[cfg(feature = "glsl")]
        let options = options.map(|mut options| {
            options.glsl.stage = None;
            options
        });
        let target = unsafe { self.gx2_target(target, &mut memory) }?;
        let written = compile_gx2(inputs, memory, options.each_ref(), &target, form, output).map_err(pair_failure)?;
        (self.written, self.peak_bytes) = (written.bytes, written.peak_bytes);
        self.passes_cut_short = written.passes_cut_short.bits();
        Ok(written)
    }
}

/// Compiles and links a vertex and a fragment shader for the Wii U, ready for GX2SetVertexShader and GX2SetPixelShader.
/// GLSL text has the stage of its place, whatever its options say, and links by name.
///
/// The structures, their tables and names and the aligned code go to `output`, which must then stay where it is.
/// `memory` is free again afterwards. `target` and `report` may be NULL; a target's chip must be KILN_CHIP_LATTE, and
/// its ABI is ignored. On another machine than the console, the structures have that machine's pointers and byte order.
///
/// Returns KILN_OK, KILN_INVALID_INPUT, KILN_UNSUPPORTED, KILN_OVER_LIMIT or KILN_NO_ROOM.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_gx2_compile(
    vertex: *const kiln_gx2_input,
    fragment: *const kiln_gx2_input,
    memory: *mut c_void,
    memory_size: usize,
    target: *const kiln_target,
    output: *mut c_void,
    output_size: usize,
    shaders: *mut kiln_gx2_shaders,
    report: *mut kiln_report,
) -> kiln_status {
    unsafe {
        Call::run(report, |call| {
            let (memory, bytes) =
                (call.memory("memory", memory, memory_size)?, call.memory("output", output, output_size)?);
            let out = call.result("shaders", shaders)?;
            let written = call.gx2([vertex, fragment], memory, target, Form::Structures, bytes)?;
            let (vertex, pixel) = (output.byte_add(written.vertex), output.byte_add(written.pixel));
            out.fill(kiln_gx2_shaders { bytes: written.bytes as u32, vertex, pixel, ..kiln_gx2_shaders::ZERO });
            Ok(())
        })
    }
}

/// As `kiln_gx2_compile`, but `output` gets a .gsh file, whose size is the report's `written`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_gx2_write_gsh(
    vertex: *const kiln_gx2_input,
    fragment: *const kiln_gx2_input,
    memory: *mut c_void,
    memory_size: usize,
    target: *const kiln_target,
    output: *mut c_void,
    output_size: usize,
    report: *mut kiln_report,
) -> kiln_status {
    unsafe {
        Call::run(report, |call| {
            let (memory, output) =
                (call.memory("memory", memory, memory_size)?, call.memory("output", output, output_size)?);
            call.gx2([vertex, fragment], memory, target, Form::File, output).map(drop)
        })
    }
}

#[cfg(feature = "stages")]
impl<'c> Call<'c> {
    unsafe fn gx2_stages(
        &mut self,
        (inputs, count): (*const kiln_gx2_input, usize),
        mut memory: &'c mut [u8],
        target: *const kiln_target,
        form: Form,
        output: &mut [u8],
    ) -> Result<shaderkiln::r600::gx2::WrittenStages> {
        let shaders = unsafe { self.shaders(inputs, count, &mut memory) }?;
        let target = unsafe { self.gx2_target(target, &mut memory) }?;
        let written = shaderkiln::compile_gx2_stages(&shaders.bytes, memory, &shaders.options(), &target, form, output);
        let written =
            written.map_err(|refusal| if count == 1 { refusal.error.into() } else { pair_failure(refusal) })?;
        (self.written, self.peak_bytes) = (written.bytes, written.peak_bytes);
        self.passes_cut_short = written.passes_cut_short.bits();
        Ok(written)
    }
}

/// As `kiln_gx2_compile`, for one shader, or for a vertex shader and then a geometry shader, a fragment shader or both.
///
/// A lone shader has the layouts of separable stages, and a lone vertex shader feeds the target's `next_stage`.
#[cfg(feature = "stages")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_gx2_compile_stages(
    inputs: *const kiln_gx2_input,
    input_count: usize,
    memory: *mut c_void,
    memory_size: usize,
    target: *const kiln_target,
    output: *mut c_void,
    output_size: usize,
    shaders: *mut kiln_gx2_shaders,
    report: *mut kiln_report,
) -> kiln_status {
    unsafe {
        Call::run(report, |call| {
            let (memory, bytes) =
                (call.memory("memory", memory, memory_size)?, call.memory("output", output, output_size)?);
            let out = call.result("shaders", shaders)?;
            let written = call.gx2_stages((inputs, input_count), memory, target, Form::Structures, bytes)?;
            let [vertex, geometry, pixel] = [written.vertex, written.geometry, written.pixel]
                .map(|start| start.map_or(core::ptr::null_mut(), |start| output.byte_add(start)));
            out.fill(kiln_gx2_shaders { struct_size: 0, bytes: written.bytes as u32, vertex, pixel, geometry });
            Ok(())
        })
    }
}

/// As `kiln_gx2_compile_stages`, but `output` gets a .gsh file, whose size is the report's `written`.
#[cfg(feature = "stages")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_gx2_write_stages_gsh(
    inputs: *const kiln_gx2_input,
    input_count: usize,
    memory: *mut c_void,
    memory_size: usize,
    target: *const kiln_target,
    output: *mut c_void,
    output_size: usize,
    report: *mut kiln_report,
) -> kiln_status {
    unsafe {
        Call::run(report, |call| {
            let (memory, output) =
                (call.memory("memory", memory, memory_size)?, call.memory("output", output, output_size)?);
            call.gx2_stages((inputs, input_count), memory, target, Form::File, output).map(drop)
        })
    }
}
