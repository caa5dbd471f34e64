//! Turns each access to an output at a constant offset into URB messages, for `merge_urb_writes` to join. Here a URB
//! is a ring or the LDS, and a message moves one slot. A store that has no place in the layout is dropped.
//!
//! | Stage | A message's base | Its slot |
//! | --- | --- | --- |
//! | ES, LS | none | in the vertex |
//! | HS | the slots of the vertices before | in LDS, for the first vertex; see [`OutputLayout::areas_of_messages`] |
//! | GS | the slots of the vertices that the stream has had | [`OutputLayout::STREAM_SLOTS`] times the stream, and that in the vertex |
//!
//! Needs: a layout for this shader. Gives: outputs are accessed only at run-time offsets, and only by a control shader.
//! Cost: one walk.

use super::emits::Counters;
use crate::arena::Scratch;
use crate::bounded::{Bounded, MustFit};
use crate::error::Result;
use crate::ir::{Ir, Op, Space, Stage, Value};
use crate::passes::memory::Edit;
use crate::passes::memory::urb::{MESSAGE_CHANNELS, Slot};
use crate::r600::layout::{Area, Cell, OutputLayout, Reach, SLOT_DWORDS};

/// Where each lane of an access goes, with the lane. For the emulators one may have two places.
type Places = heapless::Vec<(Slot, u32, u32), 8>;

/// Says whether a vertex gets two writes to one slot.
pub(super) fn run(
    ir: &mut Ir,
    layout: &OutputLayout,
    mut counters: Option<&mut Counters>,
    scratch: Scratch,
) -> Result<bool> {
    let is_control = ir.stage() == Stage::TessellationControl;
    let areas = layout.areas_of_messages(ir.info().output_vertices.get().into());
    let (mut written, mut shares_a_slot) = (0u64, false);
    let lowered = Edit::run(ir, scratch, |edit, _| {
        edit.each_instruction(|edit, value| {
            let record = edit.ir[value];
            if let (Op::EmitVertex, Some(counters)) = (record.op(), &mut counters) {
                counters.count(edit, record.immediate().into())?;
                written = 0;
            }
            if !matches!(record.op(), Op::Load | Op::Store) || !record.access().is_in(Space::Output) {
                return Ok(());
            }
            let Some(reach) = Reach::of(edit.ir, value)?.filter(|reach| !reach.is_indexed()) else { return Ok(()) };
            let stream = usize::from(edit.ir.variable(record.base()).stream) * usize::from(counters.is_some());
            let mut places = Places::new();
            for (lane, cell) in (0..).zip(reach.cells(0xF)) {
                if is_control {
                    if let Some((slot, dword)) = in_patch(edit, &areas, record.base(), cell, &places) {
                        places.push((slot, dword, lane)).must_fit();
                    }
                    continue;
                }
                for dword in cell.dwords_in(&layout.streams[Bounded(stream)]) {
                    let vertex = counters.as_mut().map_or(Slot::at(0), |counters| counters.vertex(edit, stream));
                    places.push((vertex, dword, lane)).must_fit();
                }
            }
            let slots = places.iter().fold(0, |all, &(_, dword, _)| all | 1u64.unbounded_shl(dword / SLOT_DWORDS));
            (shares_a_slot, written) = (shares_a_slot || written & slots != 0, written | slots);
            move_lanes(edit, value, &mut places);
            edit.status()
        })
    });
    lowered.map(|_| shares_a_slot)
}

/// The start of the vertex, or of the patch's own part, that holds `cell`, and its dword there.
fn in_patch(edit: &mut Edit, areas: &[Area; 2], base: Value, cell: Cell, earlier: &Places) -> Option<(Slot, u32)> {
    let (area, dword) = areas.iter().find_map(|area| Some((area, cell.dword_in(area.layout)?)))?;
    let first = Slot::at(if cell.is_of_patch() { area.patch_start } else { area.vertex_start });
    if cell.is_of_patch() || edit.ir[base].op() != Op::Element {
        return Some((first, dword));
    } else if let Some(&(known, ..)) =
        earlier.iter().find(|(slot, ..)| slot.base.is_some() && slot.offset == first.offset)
    {
        return Some((known, dword));
    }
    let vertex = edit.ir.resolve(edit.ir[base].index());
    let slots = edit.with_constant(Op::IMul, vertex, area.vertex_slots.into());
    Some((first.plus(edit, slots), dword))
}

/// Replaces `access` by one message for each slot that it touches.
fn move_lanes(edit: &mut Edit, access: Value, places: &mut Places) {
    let (record, mut loaded) = (edit.ir[access], [Value::NONE; 4]);
    let slot_of = |&(vertex, dword, _): &(Slot, u32, u32)| vertex.offset_by((dword / SLOT_DWORDS) as i32);
    while let Some(slot) = places.first().map(slot_of) {
        let here = || {
            places.iter().filter(|place| slot_of(place) == slot).map(|&(_, dword, lane)| (dword % SLOT_DWORDS, lane))
        };
        if record.op() == Op::Store && here().eq((0..edit.ty(record.data()).lanes() as u32).map(|lane| (lane, lane))) {
            let (mask, data) = (edit.i32((1 << here().count()) - 1), edit.ir.resolve(record.data()));
            slot.write_masked(edit, mask, data);
        } else if record.op() == Op::Store {
            let (data, mut channels) = (edit.ir.resolve(record.data()), [Value::NONE; MESSAGE_CHANNELS]);
            here().for_each(|(channel, lane)| channels[Bounded(channel)] = edit.extract(data, lane as usize));
            slot.write(edit, channels);
        } else {
            let read = slot.read(edit, here().fold(0, |mask, (channel, _)| mask | 1 << channel), record.ty().scalar());
            here().for_each(|(channel, lane)| loaded[Bounded(lane)] = edit.extract(read, channel as usize));
        }
        places.retain(|place| slot_of(place) != slot);
    }
    if record.op() == Op::Store {
        return edit.remove(access);
    }
    let ty = record.ty();
    let value = edit.vector_with(ty.lanes(), |edit, lane| match loaded[Bounded(lane)] {
        component if component.is_some() => component,
        _ => edit.undef(ty.scalar()),
    });
    edit.replace(access, value);
}
