//! The URB, and the vertices that a geometry shader emits.

use shaderkiln::ir::{Op, Space, Stage, Type, Value};

use super::Scalar;
use super::layouts::{CHANNELS, Urb, dwords, is_per_vertex};
use super::memory::Memory;
use super::schedule::{Local, Run, variable_of};
use super::thread::Components;
use crate::operands::{self, UrbAccess};
use crate::{Event, Output};

const DWORD: u64 = 4;
/// A slot from here on is outside the URB.
const SLOTS: u64 = 1 << 14;
const MAX_PATCH_VERTICES: u16 = 32;

impl Run<'_> {
    /// How many invocations share the outputs.
    pub(super) fn patch_vertices(&self) -> u32 {
        let ir = self.shader.ir;
        let is_patch = ir.stage() == Stage::TessellationControl;
        if is_patch { ir.header().output_vertices.clamp(1, MAX_PATCH_VERTICES).into() } else { 1 }
    }

    /// The URB starts as defined zeros, so that writing a channel which nobody asked for shows.
    pub(super) fn access_urb(&mut self, thread: usize, at: Value) -> Components {
        let (record, UrbAccess { base, mask, data }) = (&self.shader.ir[at], operands::urb_access(self.shader.ir, at));
        let (base, mask) = (self.scalar(thread, base), self.scalar(thread, mask));
        let slot = u64::from((base.bits as u32).wrapping_add(record.immediate().into()));
        let is_sound = slot < SLOTS && base.is_defined() && mask.is_defined();
        let place = |component: usize| {
            (is_sound && mask.bits >> component & 1 != 0)
                .then(|| (slot * u64::from(CHANNELS) + component as u64) * DWORD)
        };
        if is_sound {
            self.urb.grow((slot + 2) * u64::from(CHANNELS) * DWORD, true);
        }
        if record.op() == Op::UrbRead {
            let read = |component| place(component).and_then(|place| self.urb.read(place, Type::I32));
            return (0..record.ty().lanes())
                .map(|component| read(component).unwrap_or_default().provided(is_sound))
                .collect();
        }
        self.outcome.executed.urb_writes += 1;
        let (ty, components) = (self.shader.ir[data].ty().scalar(), self.components(thread, data).to_vec());
        for (component, value) in components.into_iter().enumerate() {
            place(component).map(|place| self.urb.write(place, ty, value));
        }
        if !is_sound {
            self.lose(thread);
        }
        Components::new()
    }

    /// Reads the URB as the next stage would: what was written there becomes the output variables' contents.
    pub(super) fn publish_urb(&mut self) {
        let (ir, urb) = (self.shader.ir, std::mem::take(&mut self.urb));
        if urb.len() == 0 {
            return;
        }
        let (layout, words): (_, Vec<_>) = (Urb::of(ir), urb.words().collect());
        for (value, output) in ir.declarations().filter(|(_, variable)| variable.space == Space::Output) {
            for element in 0..if is_per_vertex(&output) { self.patch_vertices() } else { 1 } {
                let mut memory = Memory::zeros(dwords(&output) as usize * DWORD as usize, false);
                for index in 0..dwords(&output) {
                    let place = layout.dword(&output, element, index);
                    if let Some(&(word, true)) = place.and_then(|place| words.get(place as usize)) {
                        let ty = if word.is_float { Type::F32 } else { Type::I32 };
                        memory.write(u64::from(index) * DWORD, ty, Scalar::from(word));
                    }
                }
                self.locals.insert(Local { variable: value.id(), element, owner: None }, memory);
            }
        }
        self.keep_for_comparison(Space::Output, self.emitted, 0, &urb);
    }

    /// Keeps the outputs of its stream under the vertex's number, and leaves all outputs undefined. A vertex past the
    /// declared maximum is dropped, as our code drops it.
    pub(super) fn emit(&mut self, at: Value) {
        let ir = self.shader.ir;
        let (op, stream, most) = (ir[at].op(), ir[at].immediate() as u8, u32::from(ir.header().output_vertices));
        let event = Event::new(op, vec![u32::from(stream).into()]);
        if op == Op::EndPrimitive {
            return self.outcome.events.push(event);
        }
        let kept = self.shader.keeps_outputs.then(|| self.urb.clone());
        self.publish_urb();
        if most == 0 || self.emitted < most {
            let (index, outputs) = (self.emitted, self.outputs(stream));
            self.outcome.outputs.extend(outputs.into_iter().map(|output| Output { index, ..output }));
            self.outcome.events.push(event);
            self.capture(stream);
        }
        match kept {
            Some(urb) => self.urb = urb,
            None => self.locals.retain(|local, _| ir.declaration(variable_of(ir, local)).space != Space::Output),
        }
        self.emitted += 1;
    }
}
