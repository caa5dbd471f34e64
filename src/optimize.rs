//! The optimiser's public entry: the one place that chooses a target's steps by its [`Profile`].

use crate::arena::Scratch;
use crate::error::Result;
use crate::ir::Ir;
use crate::passes::{Context, Report, dead_code, explicit_indices, memory, pipeline, promote_outputs};
use crate::{Options, Profile};

/// Optimises verified IR in place. After any error but an internal one it is still valid, and means the same.
pub fn optimize(ir: &mut Ir, scratch: Scratch, options: &Options) -> Result<Report> {
    ir.edit(scratch, |ir, scratch| {
        let cx = &mut Context::new(ir, scratch, options);
        match options.profile {
            Profile::Generic => for_spirv(cx)?,
            Profile::Intel => for_intel(cx)?,
            Profile::R600 => for_r600(cx)?,
        }
        // As it is stored: without dead records, and numbered in layout order.
        cx.ir.compact(scratch)?;
        cx.ir.validate(scratch, options).map(|()| cx.report)
    })
}

fn for_spirv(cx: &mut Context) -> Result<()> {
    if cx.ir.facts.folded_under != Some(cx.options.rewrites()) {
        cx.require(&explicit_indices::STEP)?;
    }
    pipeline::prepare(cx)?;
    cx.run(&promote_outputs::STEP)?;
    pipeline::optimize(cx)?;
    cx.run(&dead_code::STEP)?;
    memory::repeat(cx, &memory::vectorize::STEP)
}

#[cfg(feature = "intel")]
use crate::intel::optimize as for_intel;

#[cfg(not(feature = "intel"))]
fn for_intel(_: &mut Context) -> Result<()> {
    Err(crate::Error::unsupported("the Intel profile, in a build without the `intel` feature,"))
}

/// In a build without the back end, the one that compiles the IR will legalise it.
fn for_r600(cx: &mut Context) -> Result<()> {
    pipeline::prepare(cx)?;
    #[cfg(feature = "r600")]
    crate::r600::legalize::before_optimizing(cx)?;
    pipeline::optimize(cx)?;
    cx.run(&dead_code::STEP).map(drop)
}
