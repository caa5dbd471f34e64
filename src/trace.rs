//! Logging through `defmt`. The passes log at the debug level, so they cost nothing unless `DEFMT_LOG` asks for it.

use crate::ir::Ir;
use crate::passes::{Pass, Report};
use crate::{Error, Passes};

/// Logs each of `passes`, which have just run and taken the report from `before` to `after`.
pub(crate) fn passes_ran(passes: Passes, before: &Report, after: &Report, ir: &Ir) {
    for pass in Pass::ALL.iter().filter(|pass| passes.contains(pass.flag)) {
        let rewrites = after.rewrites(pass.flag).saturating_sub(before.rewrites(pass.flag));
        defmt::debug!("{=str}: {=u32} rewrites, {=usize} records", pass.name, rewrites, ir.record_count());
    }
}

impl defmt::Format for Error {
    fn format(&self, f: defmt::Formatter) {
        defmt::write!(f, "{}: {}", self.kind(), defmt::Display2Format(self));
    }
}

/// The passes that made rewrites, each with their number.
impl defmt::Format for Report {
    fn format(&self, f: defmt::Formatter) {
        for pass in Pass::ALL.iter().filter(|pass| self.rewrites(pass.flag) != 0) {
            defmt::write!(f, "{=str}={=u32} ", pass.name, self.rewrites(pass.flag));
        }
    }
}
