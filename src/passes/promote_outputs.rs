//! Keeps the outputs of a vertex or fragment shader in values, and stores each once, at the end.
//!
//! Needs: nothing. Gives: an output whose accesses are all at constant offsets has no load, and its stores come last.
//! A component that no path writes is not stored, and one that only some paths write is zero on the others.
//! Cost: one walk, and a second if an output is loaded, stored twice or stored under control flow.
//! Out of room: nothing has changed.

use super::edit::add_or_undo;
use super::promotion::{Candidate, Forwarder, assign_scalars};
use crate::arena::{List, Scratch, Table};
use crate::bounded::MustFit;
use crate::error::Result;
use crate::ir::{Access, Ir, MemoryFlags, Op, Rewrites, Space, Stage, Traits, Type, Value, Var};

/// What the pass has done.
#[derive(Clone, Copy)]
pub(super) struct Promoted {
    /// How many loads became values.
    pub loads: u32,
    /// Whether no output was declined.
    pub is_complete: bool,
}

struct Survey<'s> {
    outputs: Table<'s, Candidate>,
    stores: List<'s, Value>,
    wants_any: bool,
    declines_any: bool,
    /// Whether the ids are as a [`Forwarder`] needs them.
    is_ordered: bool,
}

pub(super) fn run(ir: &mut Ir, scratch: Scratch, rewrites: Rewrites) -> Result<Promoted> {
    if !matches!(ir.stage(), Stage::Vertex | Stage::Fragment) {
        return Ok(Promoted { loads: 0, is_complete: true });
    }
    let mut survey = Survey::take(ir, scratch)?;
    if survey.wants_any && !survey.is_ordered {
        ir.compact(scratch)?;
        survey = Survey::take(ir, scratch)?;
    }
    let loads = if survey.wants_any { promote(ir, scratch, rewrites, &mut survey.outputs)? } else { 0 };
    let (end, mut is_complete) = (ir.prev(Value::NONE), !survey.declines_any);
    for &store in survey.stores.iter() {
        let output = survey.outputs[ir.root(ir[store].args[0])];
        if output.is_declined {
            is_complete = false;
        } else if output.is_wanted {
            ir.remove(store);
        } else {
            ir.move_range(store, store, end);
        }
    }
    Ok(Promoted { loads, is_complete })
}

impl<'s> Survey<'s> {
    fn take(ir: &Ir, scratch: Scratch<'s>) -> Result<Self> {
        let (outputs, stores) = (scratch.table(ir.record_count(), Candidate::default())?, scratch.list(8)?);
        let mut survey = Self { outputs, stores, wants_any: false, declines_any: false, is_ordered: true };
        let (mut depth, mut newest_opening) = (0u32, 0);
        for value in ir.body() {
            let record = &ir[value];
            if value.id() < newest_opening && !record.op().is(Traits::LABEL | Traits::TERMINATOR) {
                survey.is_ordered = false;
            }
            match record.op() {
                Op::Branch | Op::Loop => (depth, newest_opening) = (depth + 1, newest_opening.max(value.id())),
                Op::Merge | Op::Exit => depth -= 1,
                Op::Load | Op::Store if record.access().space() == Space::Output => survey.note(ir, value, depth)?,
                _ => {}
            }
        }
        Ok(survey)
    }

    fn note(&mut self, ir: &Ir, access: Value, depth: u32) -> Result<()> {
        let (is_store, output) = (ir[access].op() == Op::Store, &mut self.outputs[ir.root(ir[access].args[0])]);
        output.is_wanted |= !is_store || depth != 0 || output.element != Type::VOID;
        output.is_declined |= !output.note_access(ir, access) || output.element.bits() != u32::BITS;
        self.wants_any |= output.is_wanted;
        self.declines_any |= output.is_declined;
        if is_store { self.stores.push(access) } else { Ok(()) }
    }
}

/// Replaces the loads, and gives their number. It adds the last stores, and leaves the old ones.
fn promote(ir: &mut Ir, scratch: Scratch, rewrites: Rewrites, outputs: &mut Table<Candidate>) -> Result<u32> {
    let scalars = assign_scalars(ir, outputs);
    let loads = add_or_undo(ir, |ir| {
        let mut forwarder = Forwarder::run(ir, scratch, rewrites - Rewrites::NUMBER, outputs, scalars)?;
        forwarder.builder.cursor = forwarder.builder.ir.prev(Value::NONE);
        let mut global = forwarder.builder.ir.next(Value::NONE);
        while global != Value::ENTRY {
            if forwarder.builder.ir[global].op() == Op::Variable && outputs[global].is_promoted() {
                store_written(&mut forwarder, global, outputs[global]);
            }
            global = forwarder.builder.ir.next(global);
        }
        forwarder.builder.status().map(|()| forwarder.loads)
    })?;
    loads.iter().for_each(|&(load, value)| ir.replace(load, value));
    Ok(loads.len() as u32)
}

/// Stores each element of `output` from the first to the last component that some path writes.
fn store_written(forwarder: &mut Forwarder, output: Value, candidate: Candidate) {
    let Forwarder { builder, variables, .. } = forwarder;
    let variable = *builder.ir.variable(output);
    let (dwords, stride) = (variable.bytes.get() / 4, (variable.element_stride() / 4).clamp(1, 4));
    let var = |dword: u32| Var(u32::from(candidate.first) + dword);
    let mut start = 0;
    while start < dwords {
        let mut written = (start..dwords.min(start + stride)).filter(|&dword| variables.is_written(var(dword)));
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
