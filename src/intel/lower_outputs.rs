//! Turns stores to outputs into URB writes, one for each pair of slots, and loads into URB reads.
//!
//! The variables stay declared, as the shader's interface.
//!
//! Needs: nothing. Gives: no access to an output. Cost: one walk. Out of room: nothing has changed.

use super::urb_layout::{UrbLayout, UrbPlace};
use crate::Passes;
use crate::analysis::{Address, Known, Sum, moved_type};
use crate::arena::Scratch;
use crate::error::{Error, Result};
use crate::ir::views::Memory;
use crate::ir::{Op, Space, Type, Value};
use crate::passes::memory::Edit;
use crate::passes::memory::urb::{CHANNELS, MESSAGE_CHANNELS, Slot};
use crate::passes::{Changed, Context, Step};

const DWORD_BYTES: i32 = size_of::<u32>() as i32;
const SLOT_BYTES: i32 = DWORD_BYTES * CHANNELS as i32;
const ALL_CHANNELS: u32 = (1 << CHANNELS) - 1;

/// The 32-bit parts of the value that is stored or loaded. A narrower scalar takes a whole channel.
type Dwords = [Value; 2 * Type::MAX_LANES];

pub(crate) const STEP: Step = Step::new(Passes::empty(), run);

fn run(cx: &mut Context, scratch: Scratch) -> Result<Changed> {
    let ir = &mut *cx.ir;
    if !ir.stage().precedes_rasteriser() {
        return Ok(Changed::No);
    }
    let layout = UrbLayout::of(ir)?;
    Edit::run(ir, scratch, |edit, _| {
        edit.each_instruction(|edit, value| match edit.ir[value].op() {
            Op::Load | Op::Store | Op::Atomic if edit.ir[value].access().space() == Space::Output => {
                lower(edit, &layout, value)
            }
            _ => Ok(()),
        })
    })
}

/// One access, as dwords.
struct Transfer<'d> {
    is_store: bool,
    /// The slot and channel of the variable's first dword.
    slot: Slot,
    channel: i32,
    direction: i32,
    scalar: Type,
    dwords: &'d mut [Value],
}

fn lower(edit: &mut Edit, layout: &UrbLayout, access: Value) -> Result<()> {
    let (op, Memory { base, offset, data }) = (edit.ir[access].op(), edit.ir[access].memory());
    let ty = moved_type(edit.ir, access);
    let is_aligned = Address::of(edit.ir, access).phase.alignment() >= DWORD_BYTES as u32;
    if op == Op::Atomic || !is_aligned || (ty.bits() < u32::BITS && ty.lanes() > 1) {
        return Err(Error::unsupported(
            "an atomic access to an output, or one that does not start each component on a channel",
        ));
    }
    let UrbPlace { first_dword, direction } = layout.place(edit.ir.variable(base))?;
    let mut slot = Slot { base: Value::NONE, offset: (first_dword / CHANNELS) as i32 };
    if edit.ir[base].op() == Op::Element {
        let vertex = edit.with_constant(Op::IMul, edit.ir[base].index(), layout.vertex_slots().into());
        slot = slot.plus(edit, vertex);
    }
    let (is_store, is_wide) = (op == Op::Store, usize::from(ty.bits() == u64::BITS));
    let mut all = Dwords::default();
    let dwords = all.get_mut(..ty.lanes() << is_wide).unwrap_or_default();
    for (index, dword) in dwords.iter_mut().enumerate().filter(|_| is_store) {
        let component = edit.extract(data, index >> is_wide);
        *dword = if ty.bits() == u32::BITS { component } else { edit.dword(component, index & is_wide != 0) };
    }
    let scalar = if ty.scalar() == Type::F32 { Type::F32 } else { Type::I32 };
    let mut transfer = Transfer { is_store, slot, channel: (first_dword % CHANNELS) as i32, direction, scalar, dwords };
    let sum = Sum::of(edit.ir, Value::NONE, offset);
    if sum.is_constant() || (direction > 0 && !sum.has_wrapped && sum.terms().all(|term| term.scale % SLOT_BYTES == 0))
    {
        transfer.by_slots(edit, &sum);
    } else {
        transfer.by_channels(edit, offset);
    }
    if is_store {
        edit.remove(access);
    } else {
        let dword = |index: usize| all.get(index).copied().unwrap_or_default();
        let value = edit.vector_with(ty.lanes(), |edit, component| match ty.bits() {
            u32::BITS => dword(component),
            _ => edit.join_dwords(ty.scalar(), dword(component << is_wide), dword((component << is_wide) + 1)),
        });
        edit.replace(access, value);
    }
    edit.status()
}

impl Transfer<'_> {
    /// The channels are constant, and the offset's terms make the base.
    fn by_slots(&mut self, edit: &mut Edit, offset: &Sum) {
        let (mut slot, mut bytes) = (self.slot, offset.constant as i32);
        for term in offset.terms() {
            let slots = edit.with_constant(Op::IMul, term.value, (term.scale / SLOT_BYTES).into());
            slot = slot.plus(edit, slots);
        }
        // A message's base has no sign, and in `a[i + 4]` only the whole index is sure not to be negative.
        if bytes >= SLOT_BYTES
            && !offset.is_constant()
            && slot.base.is_some()
            && Known::of(edit.ir, slot.base).may_be_negative()
        {
            slot.base = edit.with_constant(Op::IAdd, slot.base, (bytes / SLOT_BYTES).into());
            bytes %= SLOT_BYTES;
        }
        let (first, direction) = (self.channel + bytes / DWORD_BYTES * self.direction, self.direction);
        let last = first + (self.dwords.len() as i32 - 1) * direction;
        let mut start = first.min(last) & -(CHANNELS as i32);
        while start <= first.max(last) {
            let pair = slot.offset_by(start.div_euclid(CHANNELS as i32));
            let index_of = |component: usize| ((start + component as i32 - first) * direction) as usize;
            if self.is_store {
                pair.write(
                    edit,
                    core::array::from_fn(|component| self.dwords.get(index_of(component)).copied().unwrap_or_default()),
                );
            } else {
                let mask = (0..MESSAGE_CHANNELS)
                    .rfold(0, |mask, component| mask << 1 | u32::from(index_of(component) < self.dwords.len()));
                let read = pair.read(edit, mask, self.scalar);
                for component in 0..MESSAGE_CHANNELS {
                    if let Some(dword) = self.dwords.get_mut(index_of(component)) {
                        *dword = edit.extract(read, component);
                    }
                }
            }
            start += MESSAGE_CHANNELS as i32;
        }
    }

    /// The channel is chosen at run time, so each dword has a message of its own.
    fn by_channels(&mut self, edit: &mut Edit, offset: Value) {
        let first = edit.with_constant(Op::UShr, offset, DWORD_BYTES.trailing_zeros().into());
        let first = edit.with_constant(Op::IMul, first, self.direction.into());
        for (index, dword) in (0..).zip(self.dwords.iter_mut()) {
            let place = edit.with_constant(Op::IAdd, first, (self.channel + index * self.direction).into());
            let slots = edit.with_constant(Op::UShr, place, CHANNELS.trailing_zeros().into());
            let (slot, channel) =
                (self.slot.plus(edit, slots), edit.with_constant(Op::And, place, (CHANNELS - 1).into()));
            if self.is_store {
                let one = edit.i32(1);
                let (mask, data) = (edit.binary(Op::Shl, one, channel), edit.vector(&[*dword; CHANNELS as usize]));
                slot.write_masked(edit, mask, data);
            } else {
                let read = slot.read(edit, ALL_CHANNELS, self.scalar);
                *dword = (1..CHANNELS).fold(edit.extract(read, 0), |chosen, component| {
                    let (is_this, this) = (
                        edit.with_constant(Op::IEq, channel, component.into()),
                        edit.extract(read, component as usize),
                    );
                    edit.select(is_this, this, chosen)
                });
            }
        }
    }
}
