//! GLSL text: how it is read, the callbacks for its includes and messages, and the calls that only it has.

use core::ffi::{CStr, c_char, c_int, c_void};
use core::mem::MaybeUninit;
use core::ptr::{self, NonNull};

use shaderkiln::Options;
use shaderkiln::glsl::{self, Diagnostic, File, Host, Include, Varyings};
use shaderkiln::ir::Stage;

use crate::call::{Call, Growing, listed, print, require_of};
use crate::options::kiln_options;
use crate::report::{Failure, KILN_MAX_MESSAGE, KILN_OK, Message, Result, kiln_report, kiln_status, status_of};

/// `loose_uniform_binding` counts. Without this, the block of loose uniforms takes the lowest free binding.
pub const KILN_GLSL_LOOSE_BINDING: u32 = 1 << 0;
/// Each loose uniform starts a vec4, blocks and samplers without a binding are numbered apart, and those of them that are
/// not used take no room. A compile under GX2's ABI does that without being asked.
pub const KILN_GLSL_FOR_GX2: u32 = 1 << 1;
/// Varyings without a location are numbered in the order of their names, not of their declarations. Stages that declare
/// the same ones then meet, though they are compiled apart.
pub const KILN_GLSL_SORT_VARYINGS: u32 = 1 << 2;
/// The extensions that need OpenGL 4's hardware have no macros, so that text which asks takes its fall-back. A compile for a
/// chip before Evergreen does that without being asked.
pub const KILN_GLSL_HIDE_GL4_EXTENSIONS: u32 = 1 << 3;

/// Some GLSL. The size does not count a NUL, and none is needed.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct kiln_string {
    pub text: *const c_char,
    pub size: usize,
}

/// An `#include`. Neither name has a NUL at its end.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct kiln_include {
    pub struct_size: u32,
    /// 1 if it has angle brackets, so that a C compiler would not look beside the file that asks.
    pub is_system: u32,
    /// What stands between the quotes or the angle brackets.
    pub path: *const c_char,
    pub path_size: usize,
    /// The name of the file that asks.
    pub from: *const c_char,
    pub from_size: usize,
}

/// An included file. Its name and text must stay as they are until the call that asked for them returns.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct kiln_file {
    /// What messages and `#pragma once` know it by: UTF-8, with a NUL. Without one, the file counts as not found.
    pub name: *const c_char,
    pub text: *const c_char,
    pub size: usize,
}

/// A warning, or the error that refuses a shader. It lasts until the callback returns.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct kiln_diagnostic {
    pub struct_size: u32,
    /// KILN_OK for a warning; otherwise what the call will return.
    pub status: kiln_status,
    /// "FILE:LINE:COLUMN: error: MESSAGE", or the same with "warning", with a NUL. It is cut to KILN_MAX_MESSAGE.
    pub printed: *const c_char,
    /// The MESSAGE in that.
    pub message: *const c_char,
    /// The file's name, with no NUL. It and the line are as `#line` has set them.
    pub file: *const c_char,
    pub file_size: usize,
    /// The line at fault, with no NUL or line end.
    pub text: *const c_char,
    pub text_size: usize,
    /// It counts from 1.
    pub line: u32,
    /// It counts bytes, from 1.
    pub column: u32,
    /// How many bytes the token at fault takes.
    pub length: u32,
    /// Zero.
    pub reserved: u32,
}

/// Fills `file` and returns 1, or returns 0 if there is no such file. It may be asked again for the same shader.
pub type kiln_include_callback =
    Option<unsafe extern "C" fn(user: *mut c_void, request: *const kiln_include, file: *mut kiln_file) -> c_int>;

/// Takes each warning, and the error that refuses a shader. A call that is repeated for room repeats its warnings,
/// and a pipeline may give those of its evaluation shader twice.
pub type kiln_diagnostic_callback = Option<unsafe extern "C" fn(user: *mut c_void, diagnostic: *const kiln_diagnostic)>;

/// A shader's inputs, from `kiln_glsl_inputs`. It holds no pointer, so it may be copied within the process.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct kiln_varyings {
    pub opaque: [MaybeUninit<u64>; 512],
}

/// What a `kiln_varyings` holds. The seal tells it from one that no call has filled.
#[repr(C)]
struct SealedVaryings {
    seal: u64,
    varyings: Varyings,
}

const SEAL: u64 = u64::from_le_bytes(*b"kilnvary");
const _: () = assert!(size_of::<SealedVaryings>() <= size_of::<kiln_varyings>());
const _: () = assert!(align_of::<SealedVaryings>() <= align_of::<kiln_varyings>());

/// How GLSL text is read; other input ignores it. Names and macros are UTF-8, with a NUL.
/// The callbacks run on the calling thread, and must return: no exception or longjmp may leave them.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct kiln_glsl {
    pub struct_size: u32,
    /// A KILN_STAGE_*. The text does not say which it is.
    pub stage: u32,
    /// Any of KILN_GLSL_*.
    pub flags: u32,
    /// The version of text that has no `#version`; 0 stands for 110.
    pub default_version: u32,
    /// What messages call the text. NULL stands for "0".
    pub name: *const c_char,
    /// Strings that follow the input, as in glShaderSource. Lines are counted through them all.
    pub more_strings: *const kiln_string,
    pub more_string_count: usize,
    /// Macros, each as a C compiler's -D takes it: "NAME", "NAME=VALUE" or "NAME(A)=VALUE".
    pub defines: *const *const c_char,
    pub define_count: usize,
    /// With NULL, no file is found.
    pub include: kiln_include_callback,
    /// It may be NULL: the report has the error all the same.
    pub diagnose: kiln_diagnostic_callback,
    /// What both callbacks are given.
    pub user: *mut c_void,
    /// The inputs of the next stage, which this one's outputs meet by name; or NULL. Give it beside `target.fragment` or
    /// `target.next`, which know only locations. The calls that take several stages see to that themselves.
    pub next_inputs: *const kiln_varyings,
    /// The name of the block that gathers loose uniforms. NULL stands for "gl_DefaultUniformBlock".
    pub loose_uniform_block: *const c_char,
    /// That block's binding, in set 0.
    pub loose_uniform_binding: u32,
    /// Zero.
    pub reserved: u32,
}

// SAFETY: as the trait asks.
unsafe impl Growing for kiln_glsl {}

/// Passes the compiler's questions and messages on to C.
struct Callbacks {
    include: kiln_include_callback,
    diagnose: kiln_diagnostic_callback,
    user: *mut c_void,
    message: Option<NonNull<Message>>,
}

// SAFETY: it is made for one call, whose thread alone sees it.
unsafe impl Sync for Callbacks {}

impl Host for Callbacks {
    fn include(&self, request: &Include) -> Option<File<'_>> {
        let request = kiln_include {
            struct_size: size_of::<kiln_include>() as u32,
            is_system: request.is_system.into(),
            path: request.path.as_ptr().cast(),
            path_size: request.path.len(),
            from: request.from.as_ptr().cast(),
            from_size: request.from.len(),
        };
        let mut file = kiln_file { name: ptr::null(), text: ptr::null(), size: 0 };
        // SAFETY: the header says what the callback must give.
        unsafe {
            let is_found = self.include?(self.user, &request, &mut file) != 0 && !file.name.is_null();
            let name = is_found.then(|| CStr::from_ptr(file.name))?.to_str().ok()?;
            Some(File { name, text: Call::default().input("file.text", file.text.cast(), file.size).ok()? })
        }
    }

    fn report(&self, diagnostic: &Diagnostic) {
        if let Some(mut message) = self.message.filter(|_| diagnostic.kind.is_some()) {
            // SAFETY: the report is lent to the call, which leaves this member alone until it ends.
            print(unsafe { message.as_mut() }, with_short_name(diagnostic));
        }
        if let Some(diagnose) = self.diagnose {
            self.tell(diagnose, diagnostic);
        }
    }
}

impl Callbacks {
    /// Only a caller that has the callback pays for this frame.
    #[inline(never)]
    fn tell(&self, diagnose: unsafe extern "C" fn(*mut c_void, *const kiln_diagnostic), from: &Diagnostic) {
        let mut printed: Message = [0; _];
        let start = print(&mut printed, with_short_name(from)) - print(&mut [], from.message);
        let diagnostic = kiln_diagnostic {
            struct_size: size_of::<kiln_diagnostic>() as u32,
            status: from.kind.map_or(KILN_OK, status_of),
            printed: printed.as_ptr(),
            message: printed.as_ptr().wrapping_add(start.min(KILN_MAX_MESSAGE - 1)),
            file: from.file.as_ptr().cast(),
            file_size: from.file.len(),
            text: from.text.as_ptr().cast(),
            text_size: from.text.len(),
            line: from.line,
            column: from.column,
            length: from.length,
            reserved: 0,
        };
        // SAFETY: all that it points to outlives the callback.
        unsafe { diagnose(self.user, &diagnostic) }
    }
}

/// Keeps only the end of a file's name that would leave the message no room.
fn with_short_name<'d>(diagnostic: &Diagnostic<'d>) -> Diagnostic<'d> {
    let (mut short, name) = (*diagnostic, diagnostic.file);
    let mut starts = name.len().saturating_sub(KILN_MAX_MESSAGE / 2)..name.len();
    short.file = starts.find_map(|start| name.get(start..)).unwrap_or_default();
    short
}

impl<'c> Call<'c> {
    /// The lists and the callbacks are kept in the start of `memory`.
    #[inline(never)]
    pub(crate) unsafe fn glsl(
        &mut self,
        glsl: *const kiln_glsl,
        memory: &mut &'c mut [u8],
    ) -> Result<glsl::Options<'c>> {
        let from = if glsl.is_null() { kiln_glsl::ZERO } else { unsafe { self.read("options.glsl", glsl) }? };
        let (has, mut to) = (|flag: u32| from.flags & flag != 0, glsl::Options::default());
        let is_known = from.flags < 2 * KILN_GLSL_HIDE_GL4_EXTENSIONS && from.reserved == 0;
        require_of("options.glsl", is_known, "`flags` or `reserved` has an unknown bit")?;
        to.stage = Some(listed("options.glsl.stage", Stage::ALL, from.stage)?).filter(|_| !glsl.is_null());
        if from.default_version != 0 {
            to.default_version = u16::try_from(from.default_version).unwrap_or(u16::MAX);
        }
        (to.is_for_gx2, to.sorts_varyings) = (has(KILN_GLSL_FOR_GX2), has(KILN_GLSL_SORT_VARYINGS));
        to.hides_gl4_extensions = has(KILN_GLSL_HIDE_GL4_EXTENSIONS);
        to.loose_uniform_binding = has(KILN_GLSL_LOOSE_BINDING).then_some(from.loose_uniform_binding);
        self.warn_if(
            from.loose_uniform_binding != 0 && !has(KILN_GLSL_LOOSE_BINDING),
            "options.glsl",
            None,
            "`loose_uniform_binding` is ignored without KILN_GLSL_LOOSE_BINDING",
        );
        unsafe {
            to.name = self.string("options.glsl.name", from.name)?.unwrap_or(to.name);
            let block =
                self.briefly(|call| call.string("options.glsl.loose_uniform_block", from.loose_uniform_block))?;
            to.loose_uniform_block = block.unwrap_or(to.loose_uniform_block);
            to.next_inputs = (!from.next_inputs.is_null()).then(|| self.varyings(from.next_inputs)).transpose()?;
            let strings = self.input("options.glsl.more_strings", from.more_strings, from.more_string_count)?;
            let defines = self.input("options.glsl.defines", from.defines, from.define_count)?;
            to.more_strings = self.translate(memory, strings, |call, _, string| {
                call.briefly(|call| call.bytes("options.glsl.more_strings", string.text.cast(), string.size))
            })?;
            to.defines = self.translate(memory, defines, |call, _, &define| {
                let define = call.briefly(|call| call.string("options.glsl.defines", define))?;
                define.ok_or(Failure::of("options.glsl.defines", "an item is NULL"))
            })?;
        }
        let kiln_glsl { include, diagnose, user, .. } = from;
        to.host = Some(self.set_aside_one(memory)?.write(Callbacks { include, diagnose, user, message: self.message }));
        Ok(to)
    }

    unsafe fn varyings(&mut self, varyings: *const kiln_varyings) -> Result<&'c Varyings> {
        const NAME: &str = "options.glsl.next_inputs";
        // SAFETY: only `kiln_glsl_inputs` writes the seal, and the rest with it.
        unsafe {
            require_of(NAME, self.one(NAME, varyings)?.opaque[0].assume_init() == SEAL, "no call has filled it")?;
            Ok(&(*varyings.cast::<SealedVaryings>()).varyings)
        }
    }

    /// For a call that takes only text, and so needs to be told its stage.
    pub(crate) unsafe fn text_options(
        &mut self,
        options: *const kiln_options,
        text: &[u8],
        memory: &mut &'c mut [u8],
    ) -> Result<Options<'c>> {
        let options = unsafe { self.reading_options("options", options, text, memory) }?;
        require_of("options.glsl", options.glsl.stage.is_some(), "the pointer is NULL").map(|()| options)
    }
}

/// As `kiln_memory_estimate`, for GLSL text. `text_size` counts all its strings, and the files that it includes.
#[unsafe(no_mangle)]
pub extern "C" fn kiln_glsl_memory_estimate(text_size: usize) -> usize {
    shaderkiln::glsl_memory_estimate(text_size)
}

/// Checks GLSL text as glCompileShader does: it need not be a whole stage, with a `main` and its layouts.
///
/// `options.glsl` gives the stage. `memory` is free again afterwards, and `report` may be NULL.
/// Returns KILN_OK, KILN_INVALID_INPUT, KILN_UNSUPPORTED, KILN_OVER_LIMIT or KILN_NO_ROOM.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_check_glsl(
    text: *const c_void,
    text_size: usize,
    memory: *mut c_void,
    memory_size: usize,
    options: *const kiln_options,
    report: *mut kiln_report,
) -> kiln_status {
    unsafe {
        Call::run(report, |call| {
            let (text, mut memory) =
                (call.bytes("text", text, text_size)?, call.memory("memory", memory, memory_size)?);
            let options = call.text_options(options, text, &mut memory)?;
            call.peak_bytes = memory.len();
            Ok(glsl::check(text, memory, &options)?)
        })
    }
}

/// Finds a shader's inputs, for the `next_inputs` of the stage before it. The rest is as for `kiln_check_glsl`, but the
/// text must be a whole stage, and there are diagnostics only if it is refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_glsl_inputs(
    text: *const c_void,
    text_size: usize,
    memory: *mut c_void,
    memory_size: usize,
    options: *const kiln_options,
    inputs: *mut kiln_varyings,
    report: *mut kiln_report,
) -> kiln_status {
    unsafe {
        Call::run(report, |call| {
            let (text, mut memory) =
                (call.bytes("text", text, text_size)?, call.memory("memory", memory, memory_size)?);
            let out = ptr::from_mut(call.one_to_write("inputs", inputs)?).cast::<SealedVaryings>();
            let options = call.text_options(options, text, &mut memory)?;
            call.peak_bytes = memory.len();
            // That reading is quiet, so it takes another to get the message.
            let varyings = glsl::inputs(text, memory, &options)
                .inspect_err(|_| _ = shaderkiln::with_ir(text, memory, &options, |_, _| Ok(())))?;
            out.write(SealedVaryings { seal: SEAL, varyings });
            Ok(())
        })
    }
}
