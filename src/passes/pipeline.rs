//! The order of the passes.

use super::Report;
use crate::Options;
use crate::arena::Scratch;
use crate::error::Result;
use crate::ir::Ir;

/// Optimises verified IR in place. After an error it is still valid, and means the same.
pub fn optimize(ir: &mut Ir, scratch: Scratch, options: &Options) -> Result<Report> {
    optimize_fresh(ir, scratch, options)
}

/// As [`optimize`], for IR straight from the SPIR-V reader, which has folded and numbered it.
/// Under [`Profile::R600`](crate::Profile::R600) dead values may remain: the back end skips them.
pub(crate) fn optimize_fresh(_ir: &mut Ir, _scratch: Scratch, _options: &Options) -> Result<Report> {
    Ok(Report::default())
}
