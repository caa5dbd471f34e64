//! Measures the stack: fills its free part with a pattern, and looks later for the lowest word that changed.

const PAINT: u32 = 0x5AC3_A53C;

unsafe extern "C" {
    // From `cortex-m-rt`'s linker script. The stack grows down from its start towards its end.
    static mut _stack_start: u32;
    static mut _stack_end: u32;
}

#[inline(never)]
pub fn paint() {
    let in_use: *mut u32;
    // SAFETY: this only reads a register.
    unsafe { core::arch::asm!("mov {}, sp", out(reg) in_use, options(nomem, nostack)) };
    let mut word = &raw mut _stack_end;
    while word < in_use {
        // SAFETY: nothing lives below the stack pointer, as no interrupt is enabled.
        unsafe { word.write_volatile(PAINT) };
        word = word.wrapping_add(1);
    }
}

/// The most bytes in use since [`paint`], counted from the reset handler's frame.
pub fn deepest() -> usize {
    let mut word = &raw const _stack_end;
    // SAFETY: the search stays inside the stack, as it stops at this function's own frame at the latest.
    while unsafe { word.read_volatile() } == PAINT {
        word = word.wrapping_add(1);
    }
    (&raw const _stack_start).addr() - word.addr()
}
