//! From a module to a module, in one call.

use super::read::{count_entry_points, read_entry_point};
use super::write::write_after;
use crate::arena::Arena;
use crate::error::{Buffer, Error, Result};
use crate::ir::Ir;
use crate::{Options, Passes, Profile, Source, passes, with_ir};

/// Each is read from the whole module, so the time grows with their number times its size.
const MAX_ENTRY_POINTS: u32 = 256;

/// What [`optimize`] has done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Optimized {
    /// The size of the new module.
    pub bytes: usize,
    /// A size of `memory` that is enough for the same call.
    pub peak_bytes: usize,
    /// The passes that stopped at a limit.
    pub passes_cut_short: Passes,
}

/// Optimises a shader, and writes it to the start of `out` as SPIR-V.
///
/// A module keeps all its entry points unless [`Options::entry`] chooses one. All the work is done in `memory`; for its
/// size see [`memory_estimate`](crate::memory_estimate). The profile in `options` is ignored.
///
/// ```
/// let spirv = include_bytes!("../../examples/shaders/lit.frag.spv");
/// let (mut memory, mut out) = ([0; 64 * 1024], [0; 8 * 1024]);
/// let optimized = shaderkiln::spirv::optimize(spirv, &mut memory, &Default::default(), &mut out)?;
/// assert!(optimized.bytes < spirv.len());
/// # Ok::<(), shaderkiln::Error>(())
/// ```
///
/// # Errors
/// As for [`read`](super::read) and [`write`](super::write).
pub fn optimize(input: &[u8], memory: &mut [u8], options: &Options, out: &mut [u8]) -> Result<Optimized> {
    let options = &Options { profile: Profile::Generic, ..*options };
    let mut done = Optimized { bytes: 0, peak_bytes: 0, passes_cut_short: Passes::empty() };
    for_each_entry_point(input, memory, options, &mut |ir, arena, _| {
        done.passes_cut_short |= passes::optimize(ir, arena.scratch(), options)?.cut_short();
        done.bytes = write_after(ir, arena.scratch(), out, done.bytes)?;
        done.peak_bytes = done.peak_bytes.max(arena.peak_bytes());
        Ok(())
    })
    .map(|()| done)
}

/// It is also told whether the entry point is the last.
type Work<'w> = dyn for<'a> FnMut(&mut Ir<'a>, &'a Arena<'a>, bool) -> Result<()> + 'w;

/// As [`with_ir`], for each entry point in turn if none is chosen.
pub fn for_each_entry_point(input: &[u8], memory: &mut [u8], options: &Options, work: &mut Work) -> Result<()> {
    let is_whole_module = options.entry.is_none() && Source::of(input) == Source::Spirv;
    let count = if is_whole_module { count_entry_points(input) } else { 1 };
    if count <= 1 {
        return with_ir(input, memory, options, |ir, arena| work(ir, arena, true));
    } else if count > MAX_ENTRY_POINTS {
        return Err(Error::limit(MAX_ENTRY_POINTS, "entry points that are written as one module"));
    }
    (0..count).try_for_each(|number| {
        let arena = Arena::new(memory, Buffer::Arena);
        let mut ir = read_entry_point(input, Some(number), &arena, arena.scratch(), options)?;
        let result = work(&mut ir, &arena, number + 1 == count);
        arena.scratch().faults().check().and(result)
    })
}
