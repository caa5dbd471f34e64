//! Turns a call's pointers into references, once they are known to be present, aligned and apart.

use core::ffi::{CStr, c_char, c_void};
use core::fmt::{self, Write};
use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::ops::Range;
use core::ptr::{self, NonNull};
use core::slice;

use shaderkiln::arena::Arena;
use shaderkiln::{Buffer, memory_estimate};

#[cfg(feature = "glsl")]
use crate::report::Message;
use crate::report::{Failure, Name, Remark, Result, Warnings, kiln_report, kiln_status};

/// No call takes more pointers than this.
const MOST_POINTERS: usize = if cfg!(feature = "stages") { 39 } else { 22 };
/// What one shader's `kiln_glsl` adds, until it has been read.
const GLSL_POINTERS: usize = if cfg!(feature = "glsl") { 6 } else { 0 };
/// A larger `struct_size` was never set.
const LARGEST_STRUCT: usize = 4096;

/// A struct that starts with its size, and can grow at its end.
///
/// # Safety
/// It is `repr(C)` with no padding, its first member is a `u32`, and any bytes are a valid value.
pub(crate) unsafe trait Growing: Copy {
    /// Every member at its default.
    // SAFETY: any bytes are valid.
    const ZERO: Self = unsafe { core::mem::zeroed() };
}

#[derive(Clone, Copy)]
struct Span {
    name: Name,
    start: usize,
    end: usize,
    is_written: bool,
}

/// One call from C. The caller's memory is lent for `'c`.
///
/// Every `unsafe` method asks the same: the pointer is null, or has as many bytes behind it as the caller says.
#[derive(Default)]
pub(crate) struct Call<'c> {
    spans: heapless::Vec<Span, { MOST_POINTERS + GLSL_POINTERS }>,
    /// For the report.
    pub written: usize,
    /// For the report.
    pub peak_bytes: usize,
    /// For the report.
    pub passes_cut_short: u32,
    /// For the report.
    warnings: Warnings,
    /// What was taken from the memory before the library saw it.
    pub set_aside: usize,
    /// Whether that memory is the scratch, not a single arena.
    pub has_scratch: bool,
    /// The `message` of the caller's report, if it has one. The error that refuses GLSL goes straight there.
    #[cfg(feature = "glsl")]
    pub message: Option<NonNull<Message>>,
    memory: PhantomData<&'c mut [u8]>,
}

/// The caller's version of a struct that a call fills.
pub(crate) struct Out<T> {
    place: NonNull<T>,
    size: usize,
}

impl<T: Growing> Out<T> {
    /// Leaves `struct_size` alone, drops the members that the caller lacks, and zeroes those that we lack.
    pub(crate) fn fill(self, value: T) {
        let (to, from) = (self.place.as_ptr().cast::<u8>(), (&raw const value).cast::<u8>());
        let (first, known) = (size_of::<u32>(), self.size.min(size_of::<T>()));
        // SAFETY: `Call::result` found `size` writable bytes, and `first <= known <= size`.
        unsafe {
            to.add(first).copy_from_nonoverlapping(from.add(first), known - first);
            to.add(known).write_bytes(0, self.size - known);
        }
    }
}

impl<'c> Call<'c> {
    /// Does `work`, and says how it went in the status and in `report`, which may be null.
    pub(crate) unsafe fn run(report: *mut kiln_report, work: impl FnOnce(&mut Self) -> Result<()>) -> kiln_status {
        let mut call = Self::default();
        let report = match (!report.is_null()).then(|| unsafe { call.result("report", report) }).transpose() {
            Ok(report) => report,
            Err(failure) => return failure.status(),
        };
        #[cfg(feature = "glsl")]
        if let Some(report) = report.as_ref().filter(|report| report.size >= size_of::<kiln_report>()) {
            let message = unsafe { report.place.byte_add(core::mem::offset_of!(kiln_report, message)) };
            unsafe { message.cast::<c_char>().write(0) };
            call.message = Some(message.cast());
        }
        let outcome = work(&mut call);
        call.finish(outcome, report)
    }

    /// As `run`, for a call that has no report.
    pub(crate) fn run_quietly(work: impl FnOnce(&mut Self) -> Result<()>) -> kiln_status {
        // SAFETY: there is no pointer.
        unsafe { Self::run(ptr::null_mut(), work) }
    }

    /// Notes that a member is set, but has no effect. That is no mistake, as the header says when each one counts.
    #[inline(never)]
    pub(crate) fn warn_if(&mut self, is_ignored: bool, name: Name, index: Option<usize>, text: &'static str) {
        if is_ignored {
            self.warnings.count += 1;
            self.warnings.first.get_or_insert(Remark::new(name, index, text));
        }
    }

    fn working_buffer(&self) -> Buffer {
        if self.has_scratch { Buffer::Scratch } else { Buffer::Arena }
    }

    #[inline(never)]
    fn finish(&self, outcome: Result<()>, report: Option<Out<kiln_report>>) -> kiln_status {
        let outcome = outcome.map_err(|failure| match failure {
            Failure::Refused(error)
                if let Some((buffer, bytes)) = error.room()
                    && buffer == self.working_buffer() =>
            {
                Failure::no_room(buffer, bytes.saturating_add(self.set_aside))
            }
            _ => failure,
        });
        // A report with its message is too large to make for nothing.
        #[cfg(feature = "glsl")]
        if report.is_none() {
            return outcome.map_or_else(|failure| failure.status(), |()| crate::report::KILN_OK);
        }
        let mut filled = kiln_report::new(outcome, self.written, self.peak_bytes + self.set_aside, self.warnings);
        filled.passes_cut_short = self.passes_cut_short.into();
        #[cfg(feature = "glsl")]
        if let Some(message) = self.message.filter(|_| filled.place_kind == crate::report::KILN_PLACE_LINE) {
            // SAFETY: the report is still lent, and the text has its NUL.
            let text = unsafe { CStr::from_ptr(message.as_ptr().cast()) }.to_bytes();
            filled.message.iter_mut().zip(text).for_each(|(to, &from)| *to = from as c_char);
        }
        if let Some(report) = report {
            report.fill(filled);
        }
        filled.status
    }

    #[inline(never)]
    pub(crate) fn claim(
        &mut self,
        name: Name,
        start: usize,
        bytes: usize,
        align: usize,
        is_written: bool,
    ) -> Result<()> {
        require_pointer(name, start, align)?;
        let end = start.checked_add(bytes).filter(|_| isize::try_from(bytes).is_ok());
        let end = end.ok_or(Failure::of(name, "the size is larger than any buffer"))?;
        let clashes = |other: &&Span| (is_written || other.is_written) && start < other.end && other.start < end;
        if let Some(other) = self.spans.iter().find(clashes) {
            return Err(Failure::Overlap([name, other.name]));
        }
        self.spans.push(Span { name, start, end, is_written }).or(Err(Failure::Argument("there are too many pointers")))
    }

    /// What `work` claims is compared with all that was claimed before, but not with what is claimed later.
    /// So a list of strings may be of any length.
    #[cfg(feature = "glsl")]
    pub(crate) fn briefly<R>(&mut self, work: impl FnOnce(&mut Self) -> Result<R>) -> Result<R> {
        let count = self.spans.len();
        let result = work(self);
        self.spans.truncate(count);
        result
    }

    /// An array that is only read. An empty one may be null.
    pub(crate) unsafe fn input<T>(&mut self, name: Name, items: *const T, count: usize) -> Result<&'c [T]> {
        if count == 0 {
            return Ok(&[]);
        }
        self.claim(name, items.addr(), count.saturating_mul(size_of::<T>()), align_of::<T>(), false)?;
        Ok(unsafe { slice::from_raw_parts(items, count) })
    }

    /// An array that is written. An empty one may be null.
    pub(crate) unsafe fn output<T>(&mut self, name: Name, items: *mut T, count: usize) -> Result<&'c mut [T]> {
        if count == 0 {
            return Ok(&mut []);
        }
        self.claim(name, items.addr(), count.saturating_mul(size_of::<T>()), align_of::<T>(), true)?;
        Ok(unsafe { slice::from_raw_parts_mut(items, count) })
    }

    /// One item that is only read.
    pub(crate) unsafe fn one<T>(&mut self, name: Name, item: *const T) -> Result<&'c T> {
        unsafe { self.input(name, item, 1).map(|_| &*item) }
    }

    pub(crate) unsafe fn one_to_write<T>(&mut self, name: Name, item: *mut T) -> Result<&'c mut T> {
        unsafe { self.output(name, item, 1).map(|_| &mut *item) }
    }

    pub(crate) unsafe fn bytes(&mut self, name: Name, bytes: *const c_void, size: usize) -> Result<&'c [u8]> {
        unsafe { self.input(name, bytes.cast(), size) }
    }

    /// C need not have written it. The library is built apart from its caller, so to Rust it still holds definite
    /// bytes; and the library writes each one before it reads it, which `tools/check-c-library` checks under Valgrind.
    pub(crate) unsafe fn memory(&mut self, name: Name, bytes: *mut c_void, size: usize) -> Result<&'c mut [u8]> {
        unsafe { self.output(name, bytes.cast(), size) }
    }

    /// An arena over a buffer that has this `role`.
    pub(crate) unsafe fn arena(
        &mut self,
        name: Name,
        bytes: *mut c_void,
        size: usize,
        role: Buffer,
    ) -> Result<Arena<'c>> {
        unsafe { self.memory(name, bytes, size) }.map(|memory| Arena::new(memory, role))
    }

    /// UTF-8 text with a NUL at its end, or null.
    pub(crate) unsafe fn string(&mut self, name: Name, text: *const c_char) -> Result<Option<&'c str>> {
        if text.is_null() {
            return Ok(None);
        }
        let text = unsafe { CStr::from_ptr(text) };
        self.claim(name, text.as_ptr().addr(), text.count_bytes() + 1, 1, false)?;
        text.to_str().map(Some).or(Err(Failure::of(name, "the text is not UTF-8")))
    }

    unsafe fn claim_struct(&mut self, name: Name, start: *const u32, align: usize, is_written: bool) -> Result<usize> {
        // A pointer that cannot be read is refused by `claim`.
        let size = if start.is_null() || !start.is_aligned() { align } else { unsafe { start.read() as usize } };
        let is_set = (1..=LARGEST_STRUCT).contains(&size) && size & (align - 1) == 0;
        require_of(name, is_set, "`struct_size` is not set")?;
        self.claim(name, start.addr(), size, align, is_written).map(|()| size)
    }

    /// A copy of a struct, in which the members that the caller's version lacks are zero.
    pub(crate) unsafe fn read<T: Growing>(&mut self, name: Name, from: *const T) -> Result<T> {
        let size = unsafe { self.claim_struct(name, from.cast(), align_of::<T>(), false) }?;
        let (from, known) = (from.cast::<u8>(), size.min(size_of::<T>()));
        let unknown = unsafe { slice::from_raw_parts(from.add(known), size - known) };
        require_of(name, unknown.iter().all(|&byte| byte == 0), "a member is set that this version does not know")?;
        let mut value = T::ZERO;
        unsafe { (&raw mut value).cast::<u8>().copy_from_nonoverlapping(from, known) };
        Ok(value)
    }

    /// A struct to be filled.
    pub(crate) unsafe fn result<T: Growing>(&mut self, name: Name, place: *mut T) -> Result<Out<T>> {
        let size = unsafe { self.claim_struct(name, place.cast(), align_of::<T>(), true) }?;
        Ok(Out { place: unsafe { NonNull::new_unchecked(place) }, size })
    }

    /// Takes room for `count` items from the start of `memory`. The sizes in the report include it.
    pub(crate) fn set_aside<T>(&mut self, memory: &mut &'c mut [u8], count: usize) -> Result<&'c mut [MaybeUninit<T>]> {
        let bytes = count.saturating_mul(size_of::<T>()).saturating_add(align_of::<T>());
        self.set_aside = self.set_aside.saturating_add(bytes);
        let head = memory.split_off_mut(..bytes).ok_or(Failure::no_room(self.working_buffer(), memory_estimate(0)))?;
        let gap = head.as_ptr().addr().wrapping_neg() % align_of::<T>();
        // SAFETY: the head has room for the gap and the items.
        Ok(unsafe { slice::from_raw_parts_mut(head.as_mut_ptr().add(gap).cast(), count) })
    }

    pub(crate) fn set_aside_one<T>(&mut self, memory: &mut &'c mut [u8]) -> Result<&'c mut MaybeUninit<T>> {
        // SAFETY: there is one item.
        self.set_aside(memory, 1).map(|items| unsafe { &mut *items.as_mut_ptr() })
    }

    /// The translation of each of `items`, kept in the start of `memory`.
    pub(crate) fn translate<C, T>(
        &mut self,
        memory: &mut &'c mut [u8],
        items: &[C],
        mut translate: impl FnMut(&mut Self, usize, &C) -> Result<T>,
    ) -> Result<&'c [T]> {
        let places = self.set_aside(memory, items.len())?;
        for (index, (place, item)) in places.iter_mut().zip(items).enumerate() {
            place.write(translate(self, index, item)?);
        }
        // SAFETY: each was just written.
        Ok(unsafe { places.assume_init_ref() })
    }

    /// Prints as much as fits, with a NUL after it, and fails for room if that is not all.
    pub(crate) fn print(&mut self, text: &mut [c_char], what: impl fmt::Display) -> Result<()> {
        self.written = print(text, what);
        if self.written < text.len() { Ok(()) } else { Err(Failure::no_room(Buffer::Output, self.written + 1)) }
    }
}

pub(crate) fn require(holds: bool, complaint: &'static str) -> Result<()> {
    if holds { Ok(()) } else { Err(Failure::Argument(complaint)) }
}

/// As `require`, for a complaint about the argument or member `name`.
pub(crate) fn require_of(name: Name, holds: bool, complaint: &'static str) -> Result<()> {
    if holds { Ok(()) } else { Err(Failure::of(name, complaint)) }
}

#[inline]
pub(crate) fn require_pointer(name: Name, address: usize, align: usize) -> Result<()> {
    require_of(name, address != 0, "the pointer is NULL")?;
    require_of(name, address & (align - 1) == 0, "the pointer is not aligned for its type")
}

pub(crate) fn addresses(memory: &[u8]) -> Range<usize> {
    memory.as_ptr().addr()..memory.as_ptr_range().end.addr()
}

/// What one of the header's lists of numbers stands for.
pub(crate) fn listed<T: Copy>(name: Name, all: &[T], number: u32) -> Result<T> {
    all.get(number as usize).copied().ok_or(Failure::of(name, "the number is not in its list of KILN_* constants"))
}

/// As `snprintf`: gives the length of the whole text.
pub(crate) fn print(text: &mut [c_char], what: impl fmt::Display) -> usize {
    struct Printer<'t>(&'t mut [c_char], usize);
    impl Write for Printer<'_> {
        fn write_str(&mut self, more: &str) -> fmt::Result {
            self.0.iter_mut().skip(self.1).zip(more.bytes()).for_each(|(to, from)| *to = from as c_char);
            self.1 += more.len();
            Ok(())
        }
    }
    let mut printer = Printer(text, 0);
    _ = write!(printer, "{what}");
    let length = printer.1;
    text.iter_mut().take(length + 1).next_back().into_iter().for_each(|end| *end = 0);
    length
}
