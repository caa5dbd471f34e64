//! Reads binary IR where it lies, in memory that must not be written.

use core::ptr::NonNull;

use super::{Arena, Scratch};
use crate::error::{Buffer, Result};
use crate::ir::{Ir, Level};

/// Opens the IR that `bytes` start with, verifies it if there is `scratch`, and lends it to `read`.
fn view<R>(bytes: &[u8], scratch: Option<Scratch>, read: impl FnOnce(&Ir) -> R) -> Result<R> {
    // The arena has no room for scratch, and opening reads only the header. From then on the IR is only shared.
    let arena = Arena { start: NonNull::from(bytes).cast(), whole: bytes.len(), ..Arena::new(&mut [], Buffer::Ir) };
    let mut ir = Ir::open_unverified(&arena, bytes.len())?;
    if let Some(scratch) = scratch {
        ir.level = Ir::verified_level(&ir, scratch, Level::Input)?;
    }
    let result = read(&ir);
    // In IR that is not verified, a stray index is no bug of ours.
    scratch.map_or(Ok(()), |_| ir.faults().check()).map(|()| result)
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
