//! The Intel profile: its lowering, and the passes that work on the result. `docs/intel-profile.md` has the layouts.

mod epochs;
mod lower_outputs;
mod lower_rays;
mod ray_layout;
mod save_values;
mod urb_layout;
mod widen_stores;

use crate::error::Result;
use crate::passes::memory::{merge_urb_writes, repeat, split, tidy, vectorize};
use crate::passes::{Context, dead_code, pipeline};

pub(crate) fn optimize(cx: &mut Context) -> Result<()> {
    // Its lowering makes addresses, and its messages may be shorter than a dword.
    cx.ir.facts.has_wide_or_narrow = cfg!(feature = "wide");
    pipeline::prepare(cx)?;
    pipeline::optimize(cx)?;
    cx.run(&dead_code::STEP)?;
    cx.require(&save_values::STEP)?;
    cx.require(&lower_rays::STEP)?;
    cx.require(&lower_outputs::STEP)?;
    cx.run(&split::STEP)?;
    join_accesses(cx)?;
    if cx.run(&widen_stores::STEP)? {
        join_accesses(cx)?;
    }
    if cx.require(&vectorize::CUT_TO_MESSAGES)? {
        join_accesses(cx)?;
    }
    repeat(cx, &merge_urb_writes::STEP)
}

fn join_accesses(cx: &mut Context) -> Result<()> {
    tidy(cx)?;
    repeat(cx, &vectorize::STEP)
}
