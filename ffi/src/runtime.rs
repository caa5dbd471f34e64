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
