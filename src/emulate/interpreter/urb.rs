//! The URB, and the vertices that a geometry shader emits.

use alloc::vec;
use alloc::vec::Vec;

use super::Scalar;
use super::memory::Memory;
use super::schedule::{Local, Run};
use super::thread::Lanes;
use crate::emulate::{Event, Output};
use crate::error::Result;
use crate::ir::{Op, Space, Stage, Type, Value, VariableFlags};
use crate::passes::intel::urb_layout::{CHANNELS, UrbLayout};

const DWORD: u64 = 4;
/// A slot from here on is outside the URB.
const SLOTS: u64 = 1 << 14;
const MAX_PATCH_VERTICES: u16 = 32;

impl Run<'_> {
    /// How many invocations share the outputs.
    pub(super) fn patch_vertices(&self) -> u32 {
        let ir = self.shader.ir;
        let is_patch = ir.stage() == Stage::TessellationControl;
        if is_patch { ir.info().output_vertices.get().clamp(1, MAX_PATCH_VERTICES).into() } else { 1 }
    }

    /// The URB starts as settled zeros, so that writing a channel which nobody asked for shows.
    pub(super) fn access_urb(&mut self, thread: usize, at: Value) -> Lanes {
        let (record, [base, mask, data, _]) = (&self.shader.ir[at], self.shader.ir[at].args);
        let (base, mask) = (self.scalar(thread, base), self.scalar(thread, mask));
        let slot = u64::from((base.bits as u32).wrapping_add(record.immediate().into()));
        let is_sound = slot < SLOTS && base.is_settled() && mask.is_settled();
        let place = |lane: usize| {
            (is_sound && mask.bits >> lane & 1 != 0).then(|| (slot * u64::from(CHANNELS) + lane as u64) * DWORD)
        };
        if is_sound {
            self.urb.grow((slot + 2) * u64::from(CHANNELS) * DWORD, true);
        }
        if record.op() == Op::UrbRead {
            let read = |lane| place(lane).and_then(|place| self.urb.read(place, Type::I32));
            return (0..record.ty().lanes()).map(|lane| read(lane).unwrap_or_default().provided(is_sound)).collect();
        }
        self.outcome.executed.urb_writes += 1;
        let (ty, lanes) = (self.shader.ir[data].ty().scalar(), self.lanes(thread, data).to_vec());
        for (lane, value) in lanes.into_iter().enumerate() {
            place(lane).map(|place| self.urb.write(place, ty, value));
        }
        if !is_sound {
            self.lose(thread);
        }
        Lanes::new()
    }

    /// Reads the URB as the next stage would: what was written there becomes the output variables' contents.
    pub(super) fn publish_urb(&mut self) -> Result<()> {
        let (ir, urb) = (self.shader.ir, core::mem::take(&mut self.urb));
        if urb.len() == 0 {
            return Ok(());
        }
        let (layout, words): (_, Vec<_>) = (UrbLayout::of(ir)?, urb.words().collect());
        for (value, output) in ir.variables().filter(|(_, variable)| variable.space() == Space::Output) {
            // An output without a place was not written.
            let Ok(place) = layout.place(output) else { continue };
            for element in 0..if output.is(VariableFlags::ELEMENTS) { self.patch_vertices() } else { 1 } {
                let first = i64::from(place.first_dword + element * layout.vertex_slots() * CHANNELS);
                let dwords = output.bytes.get().div_ceil(DWORD as u32);
                let mut memory = Memory::zeros(dwords as usize * DWORD as usize, false);
                for index in 0..i64::from(dwords) {
                    if let Some(&(word, true)) = words.get((first + index * i64::from(place.direction)) as usize) {
                        let ty = if word.is_float { Type::F32 } else { Type::I32 };
                        memory.write(index as u64 * DWORD, ty, Scalar::from(word));
                    }
                }
                self.locals.insert(Local { variable: value.id(), element, owner: None }, memory);
            }
        }
        self.keep_for_comparison(Space::Output, self.emitted, 0, &urb);
        Ok(())
    }

    /// Captures the outputs under the vertex's number, and leaves them undefined.
    pub(super) fn emit(&mut self, at: Value) -> Result<()> {
        let record = &self.shader.ir[at];
        self.outcome.events.push(Event::new(record.op(), vec![u32::from(record.immediate()).into()]));
        if record.op() == Op::EmitVertex {
            self.publish_urb()?;
            let (ir, index, outputs) = (self.shader.ir, self.emitted, self.outputs());
            self.outcome.outputs.extend(outputs.into_iter().map(|output| Output { index, ..output }));
            self.locals.retain(|local, _| ir.variable(Value::new(local.variable)).space() != Space::Output);
            self.emitted += 1;
        }
        Ok(())
    }
}
