//! Bytes to and from the host. This is semihosting, as QEMU offers it; a real board puts its UART here.

use semihosting::io::{Read, Write, stdin, stdout};
use semihosting::process::exit;

/// Waits until `bytes` is full.
pub fn read(bytes: &mut [u8]) {
    if stdin().and_then(|mut host| host.read_exact(bytes)).is_err() {
        halt(true)
    }
}

/// Sends all of `bytes`.
pub fn write(bytes: &[u8]) {
    if stdout().and_then(|mut host| host.write_all(bytes)).is_err() {
        halt(false)
    }
}

/// Stops for good: because the host has finished, or after a fault.
pub fn halt(is_orderly: bool) -> ! {
    exit(i32::from(!is_orderly))
}
