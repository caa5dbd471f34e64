//! Reads binary IR where it lies, in memory that must not be written.

use super::Ir;
use crate::arena::{Arena, Scratch};
use crate::error::{Buffer, Result};

/// Opens the IR that `bytes` start with, verifies it if there is `scratch`, and lends it to `read`.
fn view<R>(bytes: &[u8], scratch: Option<Scratch>, read: impl FnOnce(&Ir) -> R) -> Result<R> {
    // SAFETY: opening and verifying write to no record, and from then on the IR is only shared.
    let arena = unsafe { Arena::over_shared(bytes, Buffer::Ir) };
    let mut ir = Ir::open_unverified(&arena, bytes.len())?;
    if let Some(scratch) = scratch {
        ir.verify_binary(scratch)?;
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
    pub(crate) fn view_unverified<R>(bytes: &[u8], read: impl FnOnce(&Ir) -> R) -> Result<R> {
        view(bytes, None, read)
    }
}
