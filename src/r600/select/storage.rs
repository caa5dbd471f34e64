//! Storage buffers and images: read by fetches, and written through random-access targets.

use super::address;
use super::fetch::BufferFetch;
use super::handle::Handle;
use super::memory::{Order, atomic_parts};
use super::{Builder, Context, Stage, texture};
use crate::bounded::Bounded;
use crate::error::{Error, Result};
use crate::ir::{AtomicOp, Dim, Op, Value, VariableFlags};
use crate::r600::bindings::Rats;
use crate::r600::isa::{
    AluOp, CfOp, RatOp, cf1, data_format, export0, export1, memory_type, num_format, sel, vtx1, vtx2,
};
use crate::r600::mir::{Channel, Channels, EMPTY, FetchMode, Kind, Node, NodeId, Src, Vec4, only};
use crate::r600::offset::Offset;
use crate::r600::{Binding, Chip, DriverValueKind, Generation, HAS_INTEROP};

const DWORD_FORMATS: [u32; 4] = [data_format::X32, data_format::XY32, data_format::XYZ32, data_format::XYZW32];
/// The last dword that a 32-bit offset can name.
const LAST_DWORD: u32 = u32::MAX / 4;
/// How a return buffer is shared out, whatever the chip has.
const WAVES_IN_AN_ENGINE: u32 = 256;
const LANES_IN_A_WAVE: u32 = 64;

/// What a build that leaves out the writes says in their place.
pub(super) const NO_RATS: Error = Error::unsupported(Rats::TOO_EARLY);

/// The fetch format for the dwords up to the last of `components`.
fn dwords(components: u8) -> u32 {
    let last = components.checked_ilog2().unwrap_or(0) as usize;
    vtx1::DATA_FORMAT.put(DWORD_FORMATS[Bounded(last)]) | vtx1::NUM_FORMAT.put(num_format::INT)
}

/// An exchange has only the form that returns a value.
fn rat_op(op: AtomicOp, returns: bool) -> RatOp {
    use RatOp::*;
    let [silent, returning] = match op {
        AtomicOp::Load => [Nop, NopRet],
        AtomicOp::Exchange => [XchgRet; 2],
        AtomicOp::CompareExchange => [CmpXchg, CmpXchgRet],
        AtomicOp::Add => [Add, AddRet],
        AtomicOp::UMin => [MinUint, MinUintRet],
        AtomicOp::UMax => [MaxUint, MaxUintRet],
        AtomicOp::SMin => [MinInt, MinIntRet],
        AtomicOp::SMax => [MaxInt, MaxIntRet],
        AtomicOp::And => [And, AndRet],
        AtomicOp::Or => [Or, OrRet],
        AtomicOp::Xor => [Xor, XorRet],
    };
    if returns { returning } else { silent }
}

/// Whether the shader's own writes may reach what `read` reads. If that is coherent, they may by another binding.
fn may_change(cx: &Context, read: Value) -> bool {
    let is_read_only = cx.ir.variable(cx.ir[read].resource()).is(VariableFlags::NON_WRITABLE);
    cx.effects.writes_memory && (!is_read_only || cx.ir.is_coherent_read(read))
}

/// The constant is added here and not by the fetch, since the rest of the offset may be negative. Under robust
/// access the index wraps round as the offset does, so that the chip's own address cannot.
fn dword_index(cx: &mut Context, offset: &Offset, component: usize) -> Result<Src> {
    let constant = offset.constant / 4 + component as u32;
    if !offset.constant.is_multiple_of(4) {
        return Err(super::MISALIGNED);
    } else if !offset.variable.is_some() {
        return Ok(cx.mir.int(constant & LAST_DWORD));
    }
    let index = address::row(cx, offset, 4, constant, u32::MAX);
    Ok(if cx.target.key.robust_buffer_access { cx.mir.int2_with(AluOp::AndInt, index, LAST_DWORD) } else { index })
}

pub(super) fn load(cx: &mut Context, order: &mut Order, load: Value) -> Result<Vec4> {
    let (base, offset) = (cx.ir[load].base(), cx.ir[load].offset());
    let (handle, offset, used) = (Handle::of(cx, base)?, Offset::of(cx.ir, offset), cx.used_components(load));
    // Before Cayman only a fetch's first dword is checked against the buffer's end, so each gets its own.
    let is_split = cx.target.key.robust_buffer_access && cx.mir.generation() != Generation::Cayman && used > 1;
    let may_use_offset = !cx.target.key.robust_buffer_access && !cx.mir.is_emulated();
    let is_near = !offset.variable.is_some() && offset.constant <= vtx2::OFFSET.max() && offset.constant % 4 == 0;
    let (may_change, mut components) = (may_change(cx, load), EMPTY);
    for first in 0..if is_split { 4 } else { 1 } {
        let used = if is_split { used >> first & 1 } else { used };
        if is_split && used == 0 {
            continue;
        }
        let (index, bytes) = match is_near && may_use_offset {
            true => (Src::ZERO, offset.constant),
            false => (dword_index(cx, &offset, first)?, 0),
        };
        let read = handle.read(cx, &mut |cx, element| {
            let fetch = BufferFetch::new(&mut cx.mir, handle.binding.resource + element, index, dwords(used), bytes);
            Ok(if may_change { fetch.after(order.token(&mut cx.mir)) } else { fetch }.add(&mut cx.mir, used))
        })?;
        components.iter_mut().skip(first).zip(read).for_each(|(component, dword)| *component = dword);
    }
    Ok(components)
}

pub(super) fn store(cx: &mut Context, order: &mut Order, store: Value, data: Vec4) -> Result<()> {
    let (base, offset) = (cx.ir[store].base(), cx.ir[store].offset());
    let offset = Offset::of(cx.ir, offset);
    let stored = through_rat(cx, base, [true, false], |cx, target| {
        for (component, dword) in data.into_iter().enumerate().filter(|(_, dword)| *dword != Src::NONE) {
            let index = dword_index(cx, &offset, component)?;
            let index = in_rat(cx, base, index)?;
            add_rat(cx, order, target, RatOp::StoreTyped, only(index), only(dword), Channels::X);
        }
        Ok(EMPTY)
    });
    stored.map(drop)
}

pub(super) fn size(cx: &mut Context, value: Value) -> Result<()> {
    let handle = Handle::of(cx, cx.ir[value].base())?;
    let size = handle.read(cx, &mut |cx, at| texture::buffer_size(cx, handle.binding.resource + at))?;
    cx.define_components(value, size)
}

/// Lets `access` use the slots of the one buffer or image that an operand names.
fn through_rat(
    cx: &mut Context,
    operand: Value,
    [writes, returns]: [bool; 2],
    mut access: impl FnMut(&mut Context, &Binding) -> Result<Vec4>,
) -> Result<Vec4> {
    let target = rat(cx, operand, writes, returns)?;
    if cfg!(feature = "counters") && cx.ir[operand].op() == Op::Element {
        return Handle::of(cx, operand)?.read(cx, &mut |cx, _| access(cx, &target));
    }
    access(cx, &target)
}

/// With an index register, the slots are the first element's.
fn rat(cx: &mut Context, operand: Value, writes: bool, returns: bool) -> Result<Binding> {
    let handle = Handle::of(cx, operand)?;
    if !handle.is_indexed() && handle.elements.len() != 1 {
        return Err(Error::unsupported("a run-time choice of the buffer or image to write, without `counters`,"));
    }
    cx.resources.require_rat(cx.ir.root(operand), handle.elements.start, writes, returns)
}

/// An index into the buffer that `operand` names, as one into its RAT.
fn in_rat(cx: &mut Context, operand: Value, index: Src) -> Result<Src> {
    if !HAS_INTEROP || !cx.target.key.rat_offsets {
        return Ok(index);
    }
    let handle = Handle::of(cx, operand)?.without_register();
    let [offset, ..] = handle.read(cx, &mut |cx, element| {
        cx.resources
            .driver_value(DriverValueKind::RatOffset, handle.binding.resource + element)
            .map(|[offset]| only(offset))
    })?;
    Ok(if index == Src::ZERO { offset } else { cx.mir.int2(AluOp::AddInt, index, offset) })
}

/// Killed pixels and helpers go on running, so only valid ones may write.
fn is_for_valid_pixels(cx: &Context, op: RatOp) -> bool {
    cx.stage.has_helpers && op != RatOp::NopRet
}

fn add_rat(
    cx: &mut Context,
    order: &mut Order,
    target: &Binding,
    op: RatOp,
    index: Vec4,
    data: Vec4,
    channels: Channels,
) {
    let (index, src) = (cx.mir.collect_in_place(index), cx.mir.collect_in_place(data));
    let word0 = export0::RAT_ID.put(target.rat.into())
        | export0::RAT_INST.put(op.number(cx.mir.generation()))
        | export0::TYPE.put(memory_type::INDEXED | memory_type::ACKNOWLEDGED);
    let word1 = CfOp::MemRat.word(cx.mir.generation())
        | cf1::VALID_PIXEL_MODE.on(cx.mir.generation()).flag(is_for_valid_pixels(cx, op))
        | export1::COMP_MASK.put(channels.bits().into())
        | export1::MARK.on(cx.mir.generation()).mask();
    // An earlier answer, even one that nothing reads, could land in the return slot after this one's.
    let kind = Kind::Write { waits_for_writes: op.returns(), words: cx.mir.add_words([word0, word1, 0]) };
    let mut write = order.add_write(&mut cx.mir, Node::new(kind, src));
    cx.mir.add_with(&mut write, Node::new(Kind::Address, index));
    cx.mir.note_write();
}

/// This lane's own element of every return buffer.
fn return_index(mir: &mut Builder) -> Src {
    let mut lane = NodeId::NONE;
    for (channel, op) in [(Channel::X, AluOp::Mbcnt32loAccumPrevInt), (Channel::Y, AluOp::Mbcnt32hiInt)] {
        let count = Node::alu(op, [Src::MINUS_ONE_INT, Src::NONE, Src::NONE]);
        mir.add_with(&mut lane, count.in_channel(channel));
    }
    let (waves, lanes) = (mir.int(WAVES_IN_AN_ENGINE), mir.int(LANES_IN_A_WAVE));
    let wave = mir.op3(
        AluOp::MuladdUint24,
        [Src::fixed(sel::ENGINE_ID, Channel::X), waves, Src::fixed(sel::WAVE_ID, Channel::X)],
    );
    mir.op3(AluOp::MuladdUint24, [wave, lanes, Src::node(lane)])
}

/// An access that may return something.
fn exchange(cx: &mut Context, order: &mut Order, target: &Binding, op: RatOp, index: Vec4, mut data: Vec4) -> Answer {
    if op.returns() {
        data[1] = return_index(&mut cx.mir);
    }
    add_rat(cx, order, target, op, index, data, Channels::all());
    Answer { resource: target.return_resource, index: data[1], is_for_valid_pixels: is_for_valid_pixels(cx, op) }
}

/// Where a RAT leaves what an access returns.
struct Answer {
    resource: u8,
    index: Src,
    is_for_valid_pixels: bool,
}

impl Answer {
    /// The components in `used`, fetched in `format`.
    fn fetch(self, mir: &mut Builder, order: &mut Order, format: u32, used: u8) -> Vec4 {
        if used == 0 {
            return EMPTY;
        }
        let mut read = BufferFetch::new(mir, self.resource, self.index, format, 0);
        read.fetch.mode.set(FetchMode::VALID_PIXELS, self.is_for_valid_pixels);
        read.after(order.token(mir)).add(mir, used)
    }
}

pub(super) fn atomic(cx: &mut Context, order: &mut Order, atomic: Value) -> Result<()> {
    let (record, base) = (&cx.ir[atomic], cx.ir[atomic].resource());
    let (op, [new, compared, ..], is_used) = atomic_parts(cx, atomic)?;
    let (writes, op, mut data) = (op != AtomicOp::Load, rat_op(op, is_used), only(new));
    data[if cx.mir.generation() == Generation::Cayman { 2 } else { 3 }] = compared;
    let old = through_rat(cx, base, [writes, op.returns()], |cx, target| {
        let index = match record.op() {
            Op::Atomic => {
                let index = dword_index(cx, &Offset::of(cx.ir, record.offset()), 0)?;
                only(in_rat(cx, base, index)?)
            }
            _ => texel_index(cx, base, record.texel())?,
        };
        Ok(exchange(cx, order, target, op, index, data).fetch(&mut cx.mir, order, dwords(1), is_used.into()))
    })?;
    if is_used { cx.define_components(atomic, old) } else { Ok(()) }
}

/// A RAT takes a layer, or a cube's face, in z.
fn texel_index(cx: &mut Context, operand: Value, coordinate: Value) -> Result<Vec4> {
    let image = cx.ir.variable(operand);
    if image.is(VariableFlags::MULTISAMPLED) {
        return Err(Error::unsupported("a multisampled storage image on the R600 family"));
    }
    let [mut x, y, z, _] =
        cx.components_of(coordinate).map(|component| if component == Src::NONE { Src::ZERO } else { component });
    if HAS_INTEROP && image.dim() == Dim::Buffer && cx.target.key.rat_offsets {
        // With its offset, a negative index would come back to what lies before the buffer.
        if cx.target.key.robust_buffer_access {
            x = cx.mir.int2_with(AluOp::MinUint, x, LAST_DWORD);
        }
        x = in_rat(cx, operand, x)?;
    }
    Ok(if image.dim() == Dim::D1 { [x, z, y, Src::NONE] } else { [x, y, z, Src::NONE] })
}

pub(super) fn store_image(cx: &mut Context, order: &mut Order, store: Value) -> Result<()> {
    let (image, coordinate, texel) = (cx.ir[store].image(), cx.ir[store].texel(), cx.ir[store].data());
    let stored = through_rat(cx, image, [true, false], |cx, target| {
        let (index, texel) = (texel_index(cx, image, coordinate)?, cx.components_of(texel));
        add_rat(cx, order, target, RatOp::StoreTyped, index, texel, Channels::all());
        Ok(EMPTY)
    });
    stored.map(drop)
}

/// Whether a read of an image must pass by the texture cache, or is of a cube, which LD cannot address.
fn needs_rat(cx: &Context, load: Value) -> bool {
    let image = cx.ir.variable(cx.ir[load].image());
    match image.dim() {
        Dim::Cube => true,
        Dim::Subpass => false,
        // Nothing here can write one of these.
        _ if image.is(VariableFlags::MULTISAMPLED) && image.is(VariableFlags::NON_WRITABLE) => false,
        _ if may_change(cx, load) => true,
        _ if image.is(VariableFlags::MULTISAMPLED) => false,
        _ => cx.ir.is_coherent_read(load) && cx.resources.has_rats(),
    }
}

pub(super) fn load_image(cx: &mut Context, order: &mut Order, stage: &mut dyn Stage, load: Value) -> Result<Vec4> {
    let (image, coordinate) = (cx.ir[load].image(), cx.ir[load].texel());
    let (variable, used, handle) = (cx.ir.variable(image), cx.used_components(load), Handle::of(cx, image)?);
    if needs_rat(cx, load) {
        if Chip::ONLY_BEFORE_EVERGREEN {
            return Err(NO_RATS);
        }
        cx.resources.require_rat(cx.ir.root(image), 0, false, true)?;
        let index = texel_index(cx, image, coordinate)?;
        return handle.read(cx, &mut |cx, element| {
            let target = cx.resources.require_rat(cx.ir.root(image), element, false, true)?;
            Ok(exchange(cx, order, &target, RatOp::NopRet, index, EMPTY).fetch(
                &mut cx.mir,
                order,
                vtx1::USE_CONST_FIELDS.mask(),
                used,
            ))
        });
    }
    let mut place = cx.components_of(coordinate);
    if variable.dim() == Dim::Subpass {
        for (component, own) in place.iter_mut().zip(stage.own_pixel(cx)?) {
            *component = if *component == Src::ZERO { own } else { cx.mir.int2(AluOp::AddInt, own, *component) };
        }
    }
    let [sample, ..] = cx.components_of(cx.ir[load].sample());
    handle.read(cx, &mut |cx, element| {
        texture::load_texel(cx, variable, handle.binding.resource + element, place, sample, used)
    })
}
