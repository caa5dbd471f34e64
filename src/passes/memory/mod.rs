//! The passes that rearrange loads and stores. Each leaves every byte of memory, and every loaded value, as it was.

mod edit;
pub(crate) mod image;
#[cfg(any(feature = "intel", feature = "r600"))]
pub(crate) mod merge_urb_writes;
pub(crate) mod messages;
#[cfg(any(feature = "intel", feature = "wide"))]
pub(crate) mod split;
pub(crate) mod stretch;
#[cfg(any(feature = "intel", feature = "r600"))]
pub(crate) mod urb;
pub(crate) mod vectorize;

use super::simplify::Refold;
use super::{Context, Step, dead_code};
use crate::error::Result;
pub(crate) use edit::Edit;

/// Joining accesses brings others into the window, so it is repeated until nothing changes, but at most this often.
const JOIN_ROUNDS: usize = 32;

/// Sweeps with `step` until it finds no more.
pub(crate) fn repeat(cx: &mut Context, step: &Step) -> Result<()> {
    for _ in 0..JOIN_ROUNDS {
        if !cx.run(step)? {
            return Ok(());
        }
        tidy(cx)?;
    }
    cx.report.note_cut_short(step.switches);
    Ok(())
}

/// A memory pass needs IR that is numbered and has nothing dead, and leaves IR that is neither.
pub(crate) fn tidy(cx: &mut Context) -> Result<()> {
    cx.simplify(Refold::All)?;
    cx.run(&dead_code::STEP).map(drop)
}
