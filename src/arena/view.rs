//! Reads binary IR where it lies, in memory that must not be written.

use core::ptr::NonNull;

use super::{Arena, Scratch};
use crate::error::{Buffer, Result};
use crate::ir::Ir;

/// Opens the IR that `bytes` start with, verifies it if there is `scratch`, and lends it to `read`.
fn view<R>(bytes: &[u8], scratch: Option<Scratch>, read: impl FnOnce(&Ir) -> R) -> Result<R> {
    // Nothing is written: opening and verifying only read the records, and `read` gets a shared reference.
    let arena = Arena { start: NonNull::from(bytes).cast(), whole: bytes.len(), ..Arena::new(&mut [], Buffer::Ir) };
    let mut ir = Ir::open_unverified(&arena, bytes.len())?;
    scratch.map_or(Ok(()), |scratch| ir.verify_input(scratch))?;
    Ok(read(&ir))
}

impl Ir<'_> {
    /// Verifies the binary IR that `bytes` start with, and lends it to `read` without copying it.
    pub fn view<R>(bytes: &[u8], scratch: Scratch, read: impl FnOnce(&Ir) -> R) -> Result<R> {
        view(bytes, Some(scratch), read)
    }

    /// As [`Ir::view`] in constant time, for looking at single records of IR that is known to be valid.
    /// Only the header is checked, so do not hand the IR to a pass, a writer or a back end.
    #[doc(hidden)]
    pub fn view_unverified<R>(bytes: &[u8], read: impl FnOnce(&Ir) -> R) -> Result<R> {
        view(bytes, None, read)
    }
}
