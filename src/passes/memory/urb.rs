//! Builds URB messages. A URB is whatever memory takes a stage's outputs in slots of four channels: on the R600 family, a
//! ring or the LDS.

use crate::bounded::Bounded;
use crate::ir::{Op, Record, Type, Value};
use crate::passes::memory::Edit;

pub(crate) const CHANNELS: u32 = 4;
/// The highest slot that a message can name without a base.
pub(crate) const MAX_SLOT: u32 = 2047;
/// The channels of the two slots that one message can reach.
pub(crate) const MESSAGE_CHANNELS: usize = 2 * CHANNELS as usize;

/// A run-time base, which may be `Value::NONE`, and a constant number of slots.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Slot {
    pub base: Value,
    pub offset: i32,
}

impl Slot {
    #[cfg(feature = "r600")]
    pub(crate) fn at(slot: u32) -> Slot {
        Slot { base: Value::NONE, offset: slot as i32 }
    }

    /// The same slot, `more` slots on at run time.
    pub(crate) fn plus(self, edit: &mut Edit, more: Value) -> Slot {
        match edit.ir.constant(more) {
            Some(bits) => self.offset_by(bits as i32),
            None if self.base.is_some() => Slot { base: edit.binary(Op::IAdd, self.base, more), ..self },
            None => Slot { base: more, ..self },
        }
    }

    pub(crate) fn offset_by(self, slots: i32) -> Slot {
        Slot { offset: self.offset.wrapping_add(slots), ..self }
    }

    /// A message's base and immediate.
    fn encode(self, edit: &mut Edit) -> (Value, u16) {
        match self.offset as u32 {
            offset @ ..=MAX_SLOT => (self.base, offset as u16),
            offset if self.base.is_some() => (edit.with_constant(Op::IAdd, self.base, offset.into()), 0),
            offset => (edit.i32(offset), 0),
        }
    }

    pub(crate) fn read(self, edit: &mut Edit, mask: u32, scalar: Type) -> Value {
        let ty = scalar.with_lanes(components_for(mask));
        let ((base, slot), mask) = (self.encode(edit), edit.i32(mask));
        edit.append(Record::new(Op::UrbRead, ty, [base, mask]).with_immediate(slot))
    }

    pub(crate) fn write_masked(self, edit: &mut Edit, mask: Value, data: Value) {
        let (base, slot) = self.encode(edit);
        edit.append(Record::new(Op::UrbWrite, Type::VOID, [base, mask, data]).with_immediate(slot));
    }

    /// Writes the 32-bit scalars in `channels`, and leaves the others alone.
    pub(crate) fn write(self, edit: &mut Edit, channels: [Value; MESSAGE_CHANNELS]) {
        let mask = channels.iter().rfold(0, |mask, channel| mask << 1 | u32::from(channel.is_some()));
        let is_float = channels.iter().all(|&channel| edit.ty(channel) != Type::I32);
        let scalar = if is_float { Type::F32 } else { Type::I32 };
        let data = edit.vector_with(components_for(mask), |edit, component| match channels[Bounded(component)] {
            channel if channel.is_some() => edit.retype(channel, scalar),
            _ => edit.undef(scalar),
        });
        let mask = edit.i32(mask);
        self.write_masked(edit, mask, data);
    }
}

fn components_for(mask: u32) -> usize {
    (u32::BITS - mask.leading_zeros()) as usize
}
