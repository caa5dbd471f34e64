//! Reads SPIR-V into canonical IR, inlining calls and building SSA as it goes.
//!
//! The reader decodes and checks. What an instruction *means* in scalar IR is the business of [`lower`](crate::lower).
//!
//! | Part | Job | Owns |
//! | --- | --- | --- |
//! | [`preamble`] | one pass over the declarations | the entry point, the interface |
//! | [`body`] | walks the entry point in structured order | functions, open constructs, the call stack |
//! | [`instructions`] | one function for each kind of instruction that computes, and quick ways for the commonest | nothing |
//! | [`values`] | turns an operand's id into a value or a pointer, and a result into an id | the [`ids`], pointers, escapes |
//! | [`decorations`] | keeps names and decorations until their id is defined | [`Notes`] |
//!
//! Some things cannot be known in time without an expensive scan, and are rare: that a variable will be indexed at run
//! time, that an id will be used after its region has closed, and that a specialisation constant will size an array. So
//! the reader assumes none of them, notes where it was wrong, and starts again.

mod body;
mod decorations;
mod ids;
mod instructions;
mod op;
mod preamble;
mod values;
mod words;

use crate::analysis::speculation_cost;
use crate::arena::{Arena, Scratch};
use crate::error::{ErrorKind, Result};
use crate::ir::{Builder, Flattening, Flow, Guards, Ir, Stage};
use crate::lower::{Budget, Lower};
use crate::{Options, Passes};
use decorations::Notes;
use ids::{Ids, Marks};
use values::{Origin, Retry, Values};
use words::Module;
#[cfg(feature = "spirv-write")]
pub(super) use words::count_entry_points;

/// Reads one entry point of a SPIR-V module into the front of `arena`.
///
/// `bytes` may have either byte order and any alignment. `scratch` may come from `arena`; all that is taken from it
/// is given back. The IR is canonical, and verifies.
///
/// # Errors
/// The module is invalid, uses something unsupported or is over a limit, or a buffer is too small.
pub fn read<'a>(bytes: &[u8], arena: &'a Arena<'a>, scratch: Scratch<'_>, options: &Options) -> Result<Ir<'a>> {
    read_entry_point(bytes, None, arena, scratch, options)
}

/// As [`read`]. A `number`, counted from 0 in the module's order, chooses the entry point in place of the options.
#[inline]
pub(super) fn read_entry_point<'a>(
    bytes: &[u8],
    number: Option<u32>,
    arena: &'a Arena<'a>,
    scratch: Scratch<'_>,
    options: &Options,
) -> Result<Ir<'a>> {
    let mut ir = Ir::new(arena, Stage::Vertex)?;
    ir.edit(scratch, |ir, scratch| read_into(ir, bytes, number, Origin::default(), scratch, options))?;
    ir.facts.folded_under = Some(options.rewrites());
    ir.facts.has_chained_offsets = ir.enables().is_some();
    ir.edit(scratch, |ir, scratch| ir.validate(scratch, options))?;
    Ok(ir)
}

/// Reads a module again, over `ir`, and gives the place of the instruction that made `value` the first time.
#[cfg(feature = "r600")]
#[cold]
pub(crate) fn origin(
    value: crate::ir::Value,
    ir: &mut Ir,
    bytes: &[u8],
    scratch: Scratch,
    options: &Options,
) -> Result<crate::Place> {
    ir.start(Stage::Vertex)?;
    scratch
        .scope(|scratch| read_into(ir, bytes, None, Origin { is_traced: true, of: value, word: 0 }, scratch, options))
        .map(crate::Place::Word)
}

/// Gives the word that `origin` seeks.
#[inline(never)]
fn read_into(
    ir: &mut Ir,
    bytes: &[u8],
    entry_point: Option<u32>,
    origin: Origin,
    scratch: Scratch,
    options: &Options,
) -> Result<u32> {
    let module = Module { entry_point, ..Module::open(bytes, scratch)? };
    let mut ids = Ids::new(scratch, module.id_bound, module.words.len())?;
    let mut progress = Progress { budget: Budget::FULL, retry: Retry::default(), origin };
    loop {
        let result = scratch.scope(|scratch| attempt(module, ir, &mut ids, &mut progress, scratch, options));
        let retry = &mut progress.retry;
        if retry.copies_large_values && !retry.is_due && result.is_ok() && private_bytes(ir) > MOST_COPIED_BYTES {
            // As values, the scalars that nothing uses vanish, so the shader may fit after all.
            (retry.is_due, retry.copies_large_values, retry.has_no_room_for_copies) = (true, false, true);
        }
        if !progress.retry.is_due || progress.budget.is_spent() {
            return result
                .map(|()| progress.origin.word)
                .map_err(|error| preamble::capabilities::excuse(module, error));
        }
        progress.retry.is_due = false;
        ids.forget_entries();
        ir.start(Stage::Vertex)?;
    }
}

/// The most private memory that it is worth taking so as to copy by loops. GPUs have little, and it is slow.
const MOST_COPIED_BYTES: u32 = 1 << 16;

#[cold]
fn private_bytes(ir: &Ir) -> u32 {
    let arrays = ir.variables().filter(|(_, variable)| variable.space() == crate::ir::Space::Private);
    arrays.fold(0, |all, (_, array)| array.bytes.get().saturating_add(all))
}

/// What lasts from one attempt to the next, beside the marks on ids.
struct Progress {
    budget: Budget,
    retry: Retry,
    origin: Origin,
}

#[inline(never)]
fn attempt(
    module: Module<'_>,
    ir: &mut Ir<'_>,
    ids: &mut Ids<'_>,
    progress: &mut Progress,
    scratch: Scratch<'_>,
    options: &Options,
) -> Result<()> {
    let (words, target) = (module.words.len(), options.target_info());
    let cost = |ir: &Ir, value| speculation_cost(ir, value, target);
    let mut flow = Flow::new(Builder::new(ir, scratch, options.rewrites(), words / 8)?, scratch, words / 16)?;
    if target.is_straightened_early && options.passes.contains(Passes::IF_CONVERT) && !progress.origin.is_traced {
        flow.flattening = Some(Flattening { limit: target.flatten_limits.outside_loops, cost: &cost });
    }
    if progress.retry.nests_guards {
        flow.guards = Guards::Deep;
    }
    let mut lower = Lower::new(flow, progress.budget, scratch)?;
    lower.copies_for_size = target.unrolls_for_size;
    let mut values = Values::new(lower, ids.reborrow(), progress.retry, words / 64, scratch)?;
    values.origin = progress.origin;
    let notes = &mut Notes::new(module, scratch)?;
    let result = scratch
        .scope(|scratch| preamble::read(module, &mut values, notes, options, scratch))
        .and_then(|declared| body::read(module, &mut values, notes, declared, scratch));
    if !values.retry.is_due
        && values.lower.flow.guards == Guards::Cut
        && result.is_err_and(|error| error.kind() == ErrorKind::Invalid)
    {
        (values.retry.is_due, values.retry.nests_guards) = (true, true);
        values.ids.marks.iter_mut().for_each(|marks| marks.remove(Marks::ESCAPES));
    }
    *progress = Progress { budget: values.lower.budget, retry: values.retry, origin: values.origin };
    result
}
