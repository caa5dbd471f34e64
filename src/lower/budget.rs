//! The limit on work, which keeps a small shader from taking long.

use crate::error::{Error, Result};

/// A step is a word or token of a function body, each time that it is inlined, or a scalar of a struct, array or matrix
/// that is copied.
const MAX_STEPS: u32 = 1 << 23;
/// Entering a block takes about as long as this many steps.
pub(crate) const STEPS_PER_BLOCK: u32 = 32;

/// The steps that are left. A front end that starts again keeps its budget.
#[derive(Clone, Copy)]
pub(crate) struct Budget(u32);

impl Budget {
    pub(crate) const FULL: Budget = Budget(MAX_STEPS);

    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn spend(&mut self, steps: u32) -> Result<()> {
        self.0 = self.0.saturating_sub(steps);
        if self.is_spent() {
            Err(Error::limit(MAX_STEPS, "words and scalars read, with every call inlined"))
        } else {
            Ok(())
        }
    }

    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn is_spent(self) -> bool {
        self.0 == 0
    }
}
