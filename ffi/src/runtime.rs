//! What a Rust library needs in order to link without `std`. The Makefile makes all of it local.

/// No panic is reachable from the compile path. One elsewhere is a fault of ours, and stops the program.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unsafe extern "C" {
        safe fn abort() -> !;
    }
    abort()
}

/// The precompiled `core` names this in its unwinding tables, though nothing unwinds.
#[unsafe(no_mangle)]
extern "C" fn rust_eh_personality() {}

/// The hash tables of the cache and of text IR link `alloc`, but have allocators of their own. This one refuses everything.
#[cfg(any(feature = "cache", feature = "text"))]
mod no_heap {
    use core::alloc::{GlobalAlloc, Layout};

    struct NoHeap;

    // SAFETY: it gives out nothing.
    unsafe impl GlobalAlloc for NoHeap {
        unsafe fn alloc(&self, _: Layout) -> *mut u8 {
            core::ptr::null_mut()
        }

        unsafe fn dealloc(&self, _: *mut u8, _: Layout) {}
    }

    #[global_allocator]
    static NO_HEAP: NoHeap = NoHeap;
}
