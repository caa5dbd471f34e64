//! Brings 8-, 16- and 64-bit numbers down to dwords, so that selection sees no others but in the chip's own arithmetic on
//! doubles.
//!
//! | Step | When | Does |
//! | --- | --- | --- |
//! | [`interface`], and `split` | before the optimiser | inputs and outputs |
//! | [`growth`] | then | holds unrolling to what will still fit the IR |
//! | [`subwords`] | after it | loads and stores of 8 and 16 bits |
//! | `split` | then | those of 64 bits, and all phis and selects |
//! | [`walk`] | last | arithmetic |
//!
//! The optimiser so works on whole numbers: it counts a 64-bit loop's trips, and folds doubles exactly.
//! A shader has none of these steps without [the fact](crate::ir::Facts::has_wide_or_narrow).

mod digits;
mod doubles;
mod formulas;
mod growth;
mod hardware;
mod interface;
mod narrow;
mod pairs;
mod software;
mod squares;
mod subwords;
mod walk;

use crate::analysis::Census;
use crate::error::{Error, ErrorKind, Result};
use crate::ir::Ir;
use crate::passes::memory::split;
use crate::passes::{Context, dead_code};
use crate::r600::Chip;

/// Leaves each access to an input or an output as at most four dwords of one location.
#[cold]
pub(crate) fn split_interface(cx: &mut Context, chip: Chip) -> Result<()> {
    cx.require(&interface::STEP)?;
    cx.require(&split::INTERFACE)?;
    if cx.has_any(Census::LOOPS) {
        cx.limit_unrolling(growth::most_unrolled(cx.ir, chip));
    }
    Ok(())
}

/// Nothing may be folded or numbered afterwards, as [`hardware`] explains.
#[cold]
pub(crate) fn lower(cx: &mut Context, chip: Chip) -> Result<()> {
    cx.run(&squares::STEP)?;
    cx.require(&dead_code::STEP)?;
    cx.require(&subwords::STEP)?;
    cx.require(&split::STEP)?;
    cx.require_with(|ir, scratch| walk::run(ir, scratch, chip)).map_err(|error| {
        let grown = Error::limit(Ir::MAX_RECORDS as u32, "IR records, with wide numbers written out in dwords");
        if error.kind() == ErrorKind::Limit { grown.at(error.place()) } else { error }
    })?;
    // Often only one half of a pair is wanted, and the other's phi must not keep a register.
    if cx.has_any(Census::LOOPS) {
        cx.require(&dead_code::STEP)?;
    }
    Ok(())
}
