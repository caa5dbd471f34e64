//! Keeps the outputs of a vertex, evaluation or fragment shader in values, and stores each once, at the end.
//!
//! Needs: folded offsets. Gives: an output whose accesses are all at constant offsets has no load, and its stores come last.
//! A component that no path writes is not stored, and one that only some paths write is zero on the others.
//! Cost: one walk, and two more if an output is loaded, stored twice or stored under control flow.
//! Out of room: nothing has changed.

use super::edit::add_or_undo;
use super::promotion::{Candidate, Forwarder, Scalars, assign_scalars};
use super::{Changed, Context, Step};
use crate::Passes;
use crate::arena::{List, Scratch, Table};
use crate::bounded::MustFit;
use crate::error::Result;
use crate::ir::{Access, Ir, MemoryFlags, Op, Record, Rewrites, Space, Traits, Type, Value, Var, Variables};

pub(super) struct Survey<'s> {
    pub outputs: Table<'s, Candidate>,
    pub stores: List<'s, Value>,
    wants_all: bool,
    wants_any: bool,
    pub declines_any: bool,
}

pub(crate) const STEP: Step = Step::new(Passes::PROMOTE_ARRAYS, run);

fn run(cx: &mut Context, scratch: Scratch) -> Result<Changed> {
    let (ir, rewrites) = (&mut *cx.ir, cx.options.rewrites());
    if ir.facts.has_top_level_outputs || !ir.stage().stores_outputs_once() {
        return Ok(Changed::No);
    }
    let mut survey = Survey::with_ordered_ids(ir, false, scratch)?;
    let loads = if survey.wants_any { promote(ir, scratch, rewrites, &mut survey)? } else { 0 };
    let end = ir.prev(Value::NONE);
    for &store in survey.stores.iter() {
        let output = survey.outputs[ir.root(ir[store].base())];
        if output.is_promoted() {
            ir.remove(store);
        } else if !output.is_declined {
            ir.move_range(store, store, end);
        }
    }
    ir.facts.has_top_level_outputs = !survey.declines_any;
    let has_loads = cx.count(Passes::PROMOTE_ARRAYS, loads);
    Ok(if has_loads { Changed::Values(&[]) } else { Changed::Yes.only_if(!survey.stores.is_empty()) })
}

/// Whether the ids are as a [`Forwarder`] needs them.
fn has_ordered_ids(ir: &Ir) -> bool {
    let mut newest_opening = 0;
    ir.walk_work().all(|(value, _)| {
        if matches!(ir[value].op(), Op::Branch | Op::Loop) {
            newest_opening = newest_opening.max(value.id());
        }
        value.id() >= newest_opening || ir[value].op().is_any(Traits::LABEL | Traits::TERMINATOR)
    })
}

impl<'s> Survey<'s> {
    /// Without `wants_all`, an output that is only stored, once and at the top level, is not wanted.
    pub(super) fn with_ordered_ids(ir: &mut Ir, wants_all: bool, scratch: Scratch<'s>) -> Result<Self> {
        let survey = Self::take(ir, wants_all, scratch)?;
        if !survey.wants_any || has_ordered_ids(ir) {
            return Ok(survey);
        }
        ir.compact(scratch)?;
        Self::take(ir, wants_all, scratch)
    }

    fn take(ir: &Ir, wants_all: bool, scratch: Scratch<'s>) -> Result<Self> {
        let (outputs, stores) = (scratch.table(ir.record_count(), Candidate::default())?, scratch.list(8)?);
        let mut survey = Self { outputs, stores, wants_all, wants_any: false, declines_any: false };
        let mut depth = 0u32;
        // One branch, which is seldom taken.
        let is_notable = |(_, record): &(Value, &Record)| {
            let traits =
                if record.access().is_in(Space::Output) { Traits::READS | Traits::EFFECT } else { Traits::empty() };
            record.op().is_any(traits | Traits::LABEL | Traits::TERMINATOR)
        };
        for (value, record) in ir.walk_work().filter(is_notable) {
            match record.op() {
                Op::Branch | Op::Loop => depth += 1,
                Op::Merge | Op::Exit => depth -= 1,
                Op::Load | Op::Store | Op::Atomic if record.access().space() == Space::Output => {
                    survey.note(ir, value, depth)?
                }
                _ => {}
            }
        }
        Ok(survey)
    }

    fn note(&mut self, ir: &Ir, access: Value, depth: u32) -> Result<()> {
        let (is_store, output) = (ir[access].op() == Op::Store, &mut self.outputs[ir.root(ir[access].base())]);
        output.is_wanted |= self.wants_all || !is_store || depth != 0 || output.element != Type::VOID;
        output.is_declined |= !output.note_access(ir, access) || output.element.bits() != u32::BITS;
        self.wants_any |= output.is_wanted;
        self.declines_any |= output.is_declined;
        if is_store { self.stores.push(access) } else { Ok(()) }
    }
}

/// Replaces the loads, and gives their number. It adds the last stores, and leaves the old ones.
fn promote(ir: &mut Ir, scratch: Scratch, rewrites: Rewrites, survey: &mut Survey) -> Result<u32> {
    let Scalars { count, is_full } = assign_scalars(ir, &mut survey.outputs);
    survey.declines_any |= is_full;
    let outputs = &survey.outputs;
    let loads = add_or_undo(ir, |ir| {
        let mut forwarder = Forwarder::run(ir, scratch, rewrites - Rewrites::NUMBER, outputs, count)?;
        forwarder.builder.cursor = forwarder.builder.ir.prev(Value::NONE);
        let mut global = forwarder.builder.ir.next(Value::NONE);
        while global != Value::ENTRY {
            if forwarder.builder.ir[global].op() == Op::Variable && outputs[global].is_promoted() {
                store_written(&mut forwarder, global, outputs[global], &|variables, scalar| {
                    variables.is_written(scalar)
                });
            }
            global = forwarder.builder.ir.next(global);
        }
        forwarder.builder.status().map(|()| forwarder.loads)
    })?;
    loads.iter().for_each(|&(load, value)| ir.replace(load, value));
    Ok(loads.len() as u32)
}

/// Stores each element of `output` from the first to the last component that `is_written`.
pub(super) fn store_written(
    forwarder: &mut Forwarder,
    output: Value,
    candidate: Candidate,
    is_written: &dyn Fn(&Variables, Var) -> bool,
) {
    let Forwarder { builder, variables, .. } = forwarder;
    let variable = *builder.ir.variable(output);
    let (dwords, stride) = (variable.bytes.get() / 4, (variable.element_stride() / 4).clamp(1, 4));
    let var = |dword: u32| Var(u32::from(candidate.first) + dword);
    let mut start = 0;
    while start < dwords {
        let mut written = (start..dwords.min(start + stride)).filter(|&dword| is_written(variables, var(dword)));
        if let Some(first) = written.next() {
            let last = written.next_back().unwrap_or(first);
            let mut components = heapless::Vec::<Value, 4>::new();
            for dword in first..=last {
                components.push(variables.read(builder, var(dword), candidate.element)).must_fit();
            }
            let (offset, data) = (builder.i32(4 * first), builder.vector(&components));
            let alignment = 4 * (stride | first | u32::from(variable.component));
            builder.store(output, offset, data, Access::new(Space::Output, alignment, MemoryFlags::empty()));
        }
        start += stride;
    }
}
