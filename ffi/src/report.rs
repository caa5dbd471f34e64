//! How a call went: the status, the report, and its text.

use core::ffi::c_char;
use core::fmt;
use core::mem::MaybeUninit;

use shaderkiln::ir::Stage;
use shaderkiln::{Buffer, Error, ErrorKind, Place, internal};

use crate::call::{Call, Growing, print};

/// One of the codes from KILN_OK on. Treat one that you do not know as a failure.
pub type kiln_status = i32;
/// Done.
pub const KILN_OK: kiln_status = 0;
/// The call is wrong: a pointer is NULL, misaligned or overlaps another, or an option is unknown to this version.
pub const KILN_INVALID_ARGUMENT: kiln_status = 1;
/// The shader, IR or code breaks a rule. Retrying cannot help.
pub const KILN_INVALID_INPUT: kiln_status = 2;
/// The input may be fine, but uses something outside our subset. Fall back to another compiler.
pub const KILN_UNSUPPORTED: kiln_status = 3;
/// The input is over a stated limit of the compiler or the chip.
pub const KILN_OVER_LIMIT: kiln_status = 4;
/// A buffer is too small. The report names it, and a size to try.
pub const KILN_NO_ROOM: kiln_status = 5;
/// There is no such item: a name is unknown, or an index is past the end of its list.
pub const KILN_NOT_FOUND: kiln_status = 6;
/// The library has found a bug in itself. Any call that reads, changes or compiles a shader, IR or code may give it.
/// Use nothing that the call made, fall back to another compiler, and report the shader.
pub const KILN_INTERNAL_ERROR: kiln_status = 7;

/// The input as a whole.
pub const KILN_PLACE_WHOLE: u32 = 0;
/// An offset, in 32-bit words, into SPIR-V or machine code.
pub const KILN_PLACE_WORD: u32 = 1;
/// A `kiln_value` of the IR.
pub const KILN_PLACE_VALUE: u32 = 2;
/// An ALU group, counted from 0.
pub const KILN_PLACE_GROUP: u32 = 3;
/// An offset, in bytes, into a stored program or a saved cache.
pub const KILN_PLACE_BYTE: u32 = 4;
/// The location of a varying between two stages.
pub const KILN_PLACE_LOCATION: u32 = 5;
/// A line of GLSL, counted from 1. The report's text has the file and the column too.
pub const KILN_PLACE_LINE: u32 = 6;

/// The most bytes in a message about GLSL, with its NUL.
pub const KILN_MAX_MESSAGE: usize = 1024;

/// The `memory` of a call that takes one buffer for all its work.
pub const KILN_BUFFER_MEMORY: u32 = 1;
/// The buffer that holds the IR.
pub const KILN_BUFFER_IR: u32 = 2;
/// The `scratch`.
pub const KILN_BUFFER_SCRATCH: u32 = 3;
/// The buffer for the result.
pub const KILN_BUFFER_OUTPUT: u32 = 4;

/// How a call went. It is filled on failure too.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct kiln_report {
    pub struct_size: u32,
    /// What the call returned.
    pub status: kiln_status,
    /// For `kiln_report_text` and `kiln_report_warning` only. It means nothing in another process.
    pub detail: [MaybeUninit<u64>; 8],
    /// A KILN_PLACE_*, which says what `place` counts.
    pub place_kind: u32,
    /// Where in the input the trouble is.
    pub place: u32,
    /// After KILN_NO_ROOM, the KILN_BUFFER_* that ran short.
    pub short_buffer: u64,
    /// After KILN_NO_ROOM, a size in bytes that gets further. For an output buffer it is enough.
    pub try_bytes: u64,
    /// After KILN_OK, a size of `memory` or `scratch` that is enough for the same call.
    pub peak_bytes: u64,
    /// After KILN_OK, how much of the output buffer is filled, in that buffer's own unit.
    pub written: u64,
    /// After KILN_OK, how many members were set but had no effect. `kiln_report_warning` names the first.
    pub warning_count: u64,
    /// After KILN_OK from a compile or from `kiln_optimize`, the KILN_PASS_* that left work undone at a limit, such as
    /// the unrolling budget. The result is right, but may be slower. A program from a cache has none.
    pub passes_cut_short: u64,
    /// With KILN_PLACE_LINE, "FILE:LINE:COLUMN: error: MESSAGE"; otherwise empty. `kiln_report_text` includes it.
    #[cfg(feature = "glsl")]
    pub message: [c_char; KILN_MAX_MESSAGE],
}

#[cfg(feature = "glsl")]
pub(crate) type Message = [c_char; KILN_MAX_MESSAGE];

// SAFETY: as the trait asks.
unsafe impl Growing for kiln_report {}

/// An argument or a member of one, as the header spells it: `target.binds`.
pub(crate) type Name = &'static str;

/// Something about an argument, or about one item of it.
#[derive(Clone, Copy)]
pub(crate) struct Remark {
    name: Name,
    index: Option<u32>,
    text: &'static str,
}

impl Remark {
    pub(crate) fn new(name: Name, index: Option<usize>, text: &'static str) -> Self {
        Self { name, index: index.map(|index| index as u32), text }
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.index {
            Some(index) => write!(f, "{}[{index}]: {}", self.name, self.text),
            None => write!(f, "{}: {}", self.name, self.text),
        }
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Warnings {
    pub count: u32,
    pub first: Option<Remark>,
}

#[derive(Clone, Copy)]
pub(crate) enum Failure {
    /// A sentence that names the argument itself.
    Argument(&'static str),
    Named(Remark),
    /// The call writes at least one of the two.
    Overlap([Name; 2]),
    NotFound,
    Refused(Error),
    /// Not a `PairError`, whose padding would leave `detail` no room.
    InPair(Stage, Error),
}

pub(crate) type Result<T> = core::result::Result<T, Failure>;

/// What `detail` holds after a failure, or after a warning, which is kept as a `Failure::Named`.
/// The seal tells it from a report that no call has filled.
#[repr(C, packed(8))]
struct Detail {
    seal: u64,
    failure: Failure,
}

const SEAL: u64 = u64::from_le_bytes(*b"kilnfail");
const _: () = assert!(size_of::<Detail>() <= size_of_val(&kiln_report::ZERO.detail));

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Refused(error.into())
    }
}

impl Failure {
    pub(crate) fn of(name: Name, complaint: &'static str) -> Self {
        Self::Named(Remark::new(name, None, complaint))
    }

    pub(crate) fn no_room(buffer: Buffer, try_bytes: usize) -> Self {
        internal::no_room(buffer, try_bytes).into()
    }

    pub(crate) fn status(&self) -> kiln_status {
        match self {
            Self::Argument(_) | Self::Named(_) | Self::Overlap(_) => KILN_INVALID_ARGUMENT,
            Self::NotFound => KILN_NOT_FOUND,
            Self::Refused(error) | Self::InPair(_, error) => status_of(error.kind()),
        }
    }
}

pub(crate) fn status_of(kind: ErrorKind) -> kiln_status {
    match kind {
        ErrorKind::Unsupported => KILN_UNSUPPORTED,
        ErrorKind::Limit => KILN_OVER_LIMIT,
        ErrorKind::NoRoom => KILN_NO_ROOM,
        ErrorKind::Internal => KILN_INTERNAL_ERROR,
        _ => KILN_INVALID_INPUT,
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Argument(complaint) => f.write_str(complaint),
            Self::Named(remark) => remark.fmt(f),
            Self::Overlap([first, second]) => write!(f, "{first} overlaps {second}, and the call writes one of them"),
            Self::NotFound => f.write_str("there is no such item"),
            Self::Refused(error) => error.fmt(f),
            Self::InPair(stage, error) => {
                write_stage(f, *stage)?;
                error.fmt(f)
            }
        }
    }
}

fn write_stage(f: &mut fmt::Formatter<'_>, stage: Stage) -> fmt::Result {
    ["the ", stage.name(), " shader: "].into_iter().try_for_each(|part| f.write_str(part))
}

/// A refusal of GLSL, with the whole message in place of the error's line and cause.
#[cfg(feature = "glsl")]
fn with_message(failure: Failure, message: &Message) -> impl fmt::Display {
    let bytes = message.map(|byte| byte as u8);
    fmt::from_fn(move |f| {
        if let Failure::InPair(stage, _) = failure {
            write_stage(f, stage)?;
        }
        let text = bytes.split(|&byte| byte == 0).next().and_then(|text| text.utf8_chunks().next());
        f.write_str(text.map_or("", |text| text.valid()))
    })
}

impl kiln_report {
    pub(crate) fn new(outcome: Result<()>, written: usize, peak_bytes: usize, warnings: Warnings) -> Self {
        let mut report = Self::ZERO;
        match outcome {
            Ok(()) => {
                (report.written, report.peak_bytes) = (written as u64, peak_bytes as u64);
                report.warning_count = warnings.count.into();
            }
            Err(failure) => report.status = failure.status(),
        }
        if let Err(Failure::Refused(error) | Failure::InPair(_, error)) = outcome {
            report.locate(&error);
        }
        if let Some(failure) = outcome.err().or(warnings.first.map(Failure::Named)) {
            // SAFETY: it fits, and is only read back as a `Detail`.
            unsafe { report.detail.as_mut_ptr().cast::<Detail>().write(Detail { seal: SEAL, failure }) };
        }
        report
    }

    fn locate(&mut self, error: &Error) {
        (self.place_kind, self.place) = match error.place() {
            Place::Word(word) => (KILN_PLACE_WORD, word),
            Place::Value(value) => (KILN_PLACE_VALUE, value),
            Place::Group(group) => (KILN_PLACE_GROUP, group),
            Place::Byte(byte) => (KILN_PLACE_BYTE, byte),
            Place::Location(location) => (KILN_PLACE_LOCATION, location),
            #[cfg(feature = "glsl")]
            Place::Line(line) => (KILN_PLACE_LINE, line),
            _ => (KILN_PLACE_WHOLE, 0),
        };
        if let Some((buffer, bytes)) = error.room() {
            self.try_bytes = bytes as u64;
            self.short_buffer = u64::from(match buffer {
                Buffer::Ir => KILN_BUFFER_IR,
                Buffer::Scratch => KILN_BUFFER_SCRATCH,
                Buffer::Output => KILN_BUFFER_OUTPUT,
                _ => KILN_BUFFER_MEMORY,
            });
        }
    }

    fn failure(&self) -> Option<Failure> {
        let is_whole = self.struct_size as usize >= core::mem::offset_of!(Self, place_kind);
        // SAFETY: the padding of a `Detail` comes after its seal, which only `new` writes.
        (is_whole && unsafe { self.detail[0].assume_init() } == SEAL)
            .then(|| unsafe { self.detail.as_ptr().cast::<Detail>().read().failure })
    }
}

/// Describes a report's failure in one line, such as "word 412: OpImageSparseFetch is not supported" or
/// "a.frag:3:12: error: " and what is wrong there.
///
/// Like snprintf, it writes what fits in `text_size` bytes with a NUL, and returns the whole length without the NUL.
/// The text is empty if the report holds no failure.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_report_text(report: *const kiln_report, text: *mut c_char, text_size: usize) -> usize {
    unsafe { describe(report, text, text_size, false) }
}

/// As `kiln_report_text`, for the first warning of a call that gave KILN_OK, such as
/// "target: `colour_targets` is ignored without KILN_COLOUR_TARGETS". The text is empty if there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_report_warning(report: *const kiln_report, text: *mut c_char, text_size: usize) -> usize {
    unsafe { describe(report, text, text_size, true) }
}

unsafe fn describe(report: *const kiln_report, text: *mut c_char, text_size: usize, is_warning: bool) -> usize {
    let mut call = Call::default();
    let wanted = |report: &kiln_report| report.failure().filter(|_| (report.status == KILN_OK) == is_warning);
    let report = unsafe { call.read("report", report) };
    let failure = report.as_ref().map_or_else(|&failure| Some(failure), wanted);
    let text = unsafe { call.output("text", text, text_size) }.unwrap_or_default();
    match failure {
        #[cfg(feature = "glsl")]
        Some(failure) if let Some(report) = report.as_ref().ok().filter(|report| report.message[0] != 0) => {
            print(text, with_message(failure, &report.message))
        }
        Some(failure) => print(text, failure),
        None => print(text, ""),
    }
}
