//! The shader cache.

use core::ffi::c_void;
use core::ops::Range;

use shaderkiln::cache::Cache;

use crate::call::{Call, Growing, addresses};
use crate::options::kiln_options;
use crate::program::{kiln_program, with_own_ir};
use crate::report::{Result, kiln_report, kiln_status};
use crate::target::kiln_target;

/// The programs of recent compiles; when it is full, the oldest go first. Any threads may use one at the same time.
/// Its lock spins, and is held only to copy entries in or out.
pub struct kiln_cache {
    cache: Cache<'static>,
    /// The addresses that it was lent.
    memory: Range<usize>,
}

/// How a cache has fared. The counts wrap at SIZE_MAX.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct kiln_cache_counts {
    pub struct_size: u32,
    /// The programs that it holds.
    pub entries: u32,
    pub hits: u64,
    pub misses: u64,
}

// SAFETY: as the trait asks.
unsafe impl Growing for kiln_cache_counts {}

/// Makes an empty cache in `memory`, and sets `*cache`.
///
/// Unlike other calls it keeps `memory`: neither move nor touch it until you are done with the cache, and then just
/// reuse it. Keys and checksums are SipHash under the 16 bytes of `secret`, so entries that were saved under another
/// are dropped. NULL will do, unless someone might craft a shader or a file so as to pass for another.
///
/// Returns KILN_OK or KILN_NO_ROOM.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_cache_init(
    memory: *mut c_void,
    memory_size: usize,
    secret: *const u8,
    cache: *mut *mut kiln_cache,
    report: *mut kiln_report,
) -> kiln_status {
    unsafe {
        Call::<'static>::run(report, |call| {
            let (mut memory, out) = (call.memory("memory", memory, memory_size)?, call.one_to_write("cache", cache)?);
            let secret = if secret.is_null() { Default::default() } else { *call.one("secret", secret.cast())? };
            let lent = addresses(memory);
            let place = call.set_aside_one(&mut memory)?;
            call.peak_bytes = memory.len();
            *out = place.write(kiln_cache { cache: Cache::new(memory, secret)?, memory: lent });
            Ok(())
        })
    }
}

/// As `kiln_compile`, with the program from the cache if it is there, and kept in the cache if not.
///
/// The key covers the input, the files that it includes, the options, the target and the library's sources. The program
/// is a copy in `memory`, so eviction does not touch it. It has an `ir` only with KILN_KEEP_DECLARATIONS. A hit repeats none
/// of GLSL's warnings, and its `peak_bytes` is what loading the program needed; text that includes files also needs room to
/// find them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_cache_compile(
    cache: *mut kiln_cache,
    input: *const c_void,
    input_size: usize,
    memory: *mut c_void,
    memory_size: usize,
    options: *const kiln_options,
    target: *const kiln_target,
    program: *mut kiln_program,
    report: *mut kiln_report,
) -> kiln_status {
    unsafe {
        Call::run(report, |call| {
            let (input, mut memory) =
                (call.bytes("input", input, input_size)?, call.memory("memory", memory, memory_size)?);
            let (cache, out) = (call.cache(cache)?, call.result("program", program)?);
            let options = call.compile_options("options", options, input, &mut memory)?;
            let target = call.target(target, &mut memory)?;
            let program =
                call.deliver(memory, out, |memory| cache.compile(input, memory, &options, &target).map(with_own_ir))?;
            call.warn_of_unused(&target, program);
            Ok(())
        })
    }
}

/// Writes the cache as bytes, which are the same on any host. `written` counts them.
///
/// Returns KILN_OK or KILN_NO_ROOM. Another thread may add entries between two tries.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_cache_save(
    cache: *mut kiln_cache,
    output: *mut c_void,
    output_size: usize,
    report: *mut kiln_report,
) -> kiln_status {
    unsafe {
        Call::run(report, |call| {
            call.written = call.cache(cache)?.save(call.memory("output", output, output_size)?)?.len();
            Ok(())
        })
    }
}

/// Adds the entries of a saved cache. Damaged ones are left out, and `written` counts the others.
///
/// Returns KILN_OK; or KILN_INVALID_INPUT or KILN_UNSUPPORTED (a later format), and the cache is as it was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_cache_load(
    cache: *mut kiln_cache,
    saved: *const c_void,
    saved_size: usize,
    report: *mut kiln_report,
) -> kiln_status {
    unsafe {
        Call::run(report, |call| {
            call.written = call.cache(cache)?.load(call.bytes("saved", saved, saved_size)?)?;
            Ok(())
        })
    }
}

/// Gives a cache's counts so far.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_cache_count(cache: *mut kiln_cache, result: *mut kiln_cache_counts) -> kiln_status {
    Call::run_quietly(|call| unsafe {
        let counts = call.cache(cache)?.statistics();
        let (entries, hits, misses) = (counts.entries as u32, counts.hits as u64, counts.misses as u64);
        call.result("result", result).map(|out| out.fill(kiln_cache_counts { struct_size: 0, entries, hits, misses }))
    })
}

impl<'c> Call<'c> {
    /// All of the cache's memory is its own, so no other argument may lie in it.
    unsafe fn cache(&mut self, cache: *const kiln_cache) -> Result<&'c Cache<'static>> {
        let kiln_cache { cache, memory } = unsafe { Call::default().one("cache", cache) }?;
        self.claim("cache", memory.start, memory.len(), 1, true).map(|()| cache)
    }
}
