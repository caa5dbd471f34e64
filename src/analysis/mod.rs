//! Questions about canonical IR that several passes ask. Nothing here changes it.

mod census;
mod speculation;
mod structure;

pub(crate) use census::Census;
pub(crate) use speculation::speculation_cost;
pub(crate) use structure::{Arm, Loop, Selection, strip_not};
