//! Storage buffers and images: read by fetches, and written through random-access targets.
//!
//! Accesses to memory that may change keep their order by a token, which is the last write: a read has it as an
//! operand, and the next write waits for all of those.

use super::address::Offset;
use super::bundle::IN_ORDER;
use super::texture::NO_LANES;
use super::uniforms::Handle;
use super::{Lanes, Selector};
use crate::bounded::Bounded;
use crate::error::{Error, Result};
use crate::ir::{AtomicOp, Dim, Op, Stage, Value, VariableFlags};
use crate::r600::backend::bindings::{has_rats, require_rat, require_slots};
use crate::r600::backend::code::Code;
use crate::r600::backend::graph::{ALL_CHANNELS, Flags, Kind, Node, NodeId};
use crate::r600::backend::source::Src;
use crate::r600::isa::{
    AluOp, CfOp, RatOp, cf1, data_format, export0, export1, memory_type, num_format, sel, vtx1, vtx2,
};
use crate::r600::{Binding, DriverValueKind, Generation};

const DWORD_FORMATS: [u32; 4] = [data_format::X32, data_format::XY32, data_format::XYZ32, data_format::XYZW32];
/// The last dword that a 32-bit offset can name.
const LAST_DWORD: u32 = u32::MAX / 4;
/// How a return buffer is shared out, whatever the chip has.
const WAVES_IN_AN_ENGINE: u32 = 256;
const LANES_IN_A_WAVE: u32 = 64;

/// The fetch format for the dwords up to the last of `lanes`.
fn dwords(lanes: u8) -> u32 {
    let last = lanes.checked_ilog2().unwrap_or(0) as usize;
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

impl Selector<'_, '_> {
    pub(super) fn memory_token(&mut self) -> NodeId {
        if self.memory_token == 0 {
            self.memory_token = self.add_token();
        }
        self.memory_token
    }

    /// Whether the shader's own writes may reach what `read` reads. If that is coherent, they may by another binding.
    fn may_change(&self, read: Value) -> bool {
        let is_read_only = self.ir.variable(self.ir[read].args[0]).is(VariableFlags::NON_WRITABLE);
        self.writes_memory && (!is_read_only || self.ir.is_coherent_read(read))
    }

    /// Selects a read of a buffer, an image or shared memory. A volatile one comes after all that is before it, and
    /// stays even if nothing uses it.
    pub(super) fn read_memory(&mut self, read: Value, select: fn(&mut Self, Value) -> Result<Lanes>) -> Result<Lanes> {
        if !self.ir.has_effect(read) {
            return select(self, read);
        }
        let fence = self.add(Node { op: AluOp::Nop, ..Node::new(Kind::Barrier) });
        let lanes = select(self, read)?;
        for id in fence..self.next_node() {
            let node = &mut self.graph.nodes[id];
            if matches!(node.kind, Kind::Fetch | Kind::Write) {
                node.flags |= Flags::KEEP;
            }
        }
        Ok(lanes)
    }

    /// Adds a buffer fetch that sees the writes before it.
    fn add_after_writes(&mut self, mut fetch: Node) -> NodeId {
        (fetch.src[3], fetch.flags) = (Src::node(self.memory_token()), fetch.flags | Flags::AFTER_WRITES);
        self.add(fetch)
    }

    /// The constant is added here and not by the fetch, since the rest of the offset may be negative. Under robust
    /// access the index wraps round as the offset does, so that the chip's own address cannot.
    fn dword_index(&mut self, offset: &Offset, lane: usize) -> Result<Src> {
        let constant = offset.constant / 4 + lane as u32;
        if !offset.constant.is_multiple_of(4) {
            return Err(super::MISALIGNED);
        } else if !offset.variable.is_some() {
            return Ok(self.int(constant & LAST_DWORD));
        }
        let index = self.row(offset, 4, constant, u32::MAX);
        Ok(if self.target.key.robust_buffer_access { self.int2_with(AluOp::AndInt, index, LAST_DWORD) } else { index })
    }

    pub(super) fn load_storage(&mut self, load: Value) -> Result<Lanes> {
        let [base, offset, ..] = self.ir[load].args;
        let (handle, offset, used) = (self.handle(base)?, Offset::of(self.ir, offset), self.used_lanes(load));
        // Before Cayman only a fetch's first dword is checked against the buffer's end, so each gets its own.
        let is_split = self.target.key.robust_buffer_access && self.generation != Generation::Cayman && used > 1;
        let may_use_offset = !self.target.key.robust_buffer_access && !self.is_emulated();
        let is_near = !offset.variable.is_some() && offset.constant <= vtx2::OFFSET.max() && offset.constant % 4 == 0;
        let (may_change, mut lanes) = (self.may_change(load), NO_LANES);
        for first in 0..if is_split { 4 } else { 1 } {
            let used = if is_split { used >> first & 1 } else { used };
            if is_split && used == 0 {
                continue;
            }
            let (index, bytes) = match is_near && may_use_offset {
                true => (Src::ZERO, offset.constant),
                false => (self.dword_index(&offset, first)?, 0),
            };
            let read = self.read_element(&handle, |selector, element| {
                let fetch = selector.buffer_fetch(handle.binding.resource + element, index, dwords(used), bytes);
                let fetch = if may_change { selector.add_after_writes(fetch) } else { selector.add(fetch) };
                Ok(selector.add_results(fetch, used, IN_ORDER))
            })?;
            lanes.iter_mut().skip(first).zip(read).for_each(|(lane, dword)| *lane = dword);
        }
        Ok(lanes)
    }

    pub(super) fn store_storage(&mut self, store: Value, data: Lanes) -> Result<()> {
        let [base, offset, ..] = self.ir[store].args;
        let (target, offset) = (self.rat(base, true, false)?, Offset::of(self.ir, offset));
        for (lane, dword) in data.into_iter().enumerate().filter(|(_, dword)| *dword != Src::NONE) {
            let index = self.dword_index(&offset, lane)?;
            self.add_rat(&target, RatOp::StoreTyped, only(index), only(dword), 1);
        }
        Ok(())
    }

    pub(super) fn storage_size(&mut self, value: Value) -> Result<()> {
        let handle = self.handle(self.ir[value].args[0])?;
        let size = self.read_element(&handle, |selector, at| selector.buffer_size(handle.binding.resource + at))?;
        self.define_lanes(value, size)
    }

    /// Bytes, or the elements of a texel buffer.
    pub(super) fn buffer_size(&mut self, resource: u8) -> Result<Lanes> {
        if !self.generation.is_evergreen_or_later() {
            return self.driver_value(DriverValueKind::BufferSize, resource).map(|[size]| only(size));
        }
        Ok(self.query_buffer(resource))
    }

    /// The slots of the one buffer or image that an operand names.
    fn rat(&mut self, operand: Value, writes: bool, returns: bool) -> Result<Binding> {
        let Handle { elements, .. } = self.handle(operand)?;
        if elements.len() != 1 {
            return Err(Error::unsupported("a run-time choice of the buffer or image to write, on the R600 family,"));
        }
        self.rat_of_element(operand, elements.start, writes, returns)
    }

    fn rat_of_element(&mut self, operand: Value, element: u8, writes: bool, returns: bool) -> Result<Binding> {
        let (root, stage) = (self.ir.root(operand), self.ir.stage());
        let binding = require_slots(&mut self.interface.bindings, root, stage, self.target)?;
        require_rat(binding, self.ir, self.target)?;
        (binding.is_written, binding.has_returns) = (binding.is_written | writes, binding.has_returns | returns);
        Ok(Binding { rat: binding.rat + element, return_resource: binding.return_resource + element, ..*binding })
    }

    /// Killed pixels and helpers go on running, so only valid ones may write.
    fn is_for_valid_pixels(&self, op: RatOp) -> bool {
        self.ir.stage() == Stage::Fragment && op != RatOp::NopRet
    }

    fn add_rat(&mut self, target: &Binding, op: RatOp, index: Lanes, data: Lanes, channels: u8) {
        let (index, src) = (self.gather_in_place(index), self.gather_in_place(data));
        let word0 = export0::RAT_ID.put(target.rat.into())
            | export0::RAT_INST.put(op.number(self.generation))
            | export0::TYPE.put(memory_type::INDEXED | memory_type::ACKNOWLEDGED);
        let word1 = Code::opcode(CfOp::MemRat, self.generation)
            | cf1::VALID_PIXEL_MODE.on(self.generation).flag(self.is_for_valid_pixels(op))
            | export1::COMP_MASK.put(channels.into())
            | export1::MARK.on(self.generation).mask();
        let (aux, after) = (self.add_words([word0, word1, 0]), self.memory_token());
        // An earlier answer, even one that nothing reads, could land in the return slot after this one's.
        let flags = if op.returns() { Flags::KEEP | Flags::AFTER_WRITES } else { Flags::KEEP };
        let mut write = self.add(Node { src, aux, after, flags, ..Node::new(Kind::Write) });
        self.add_with(&mut write, Node { src: index, ..Node::new(Kind::Write) });
        (self.memory_token, self.graph.has_writes) = (write, true);
    }

    /// This lane's own element of every return buffer.
    fn return_index(&mut self) -> Src {
        let mut lane = 0;
        for (channels, op) in [(1, AluOp::Mbcnt32loAccumPrevInt), (2, AluOp::Mbcnt32hiInt)] {
            let count = Node::alu(op, [Src::MINUS_ONE_INT, Src::NONE, Src::NONE]);
            self.add_with(&mut lane, Node { channels, ..count });
        }
        let (waves, lanes) = (self.int(WAVES_IN_AN_ENGINE), self.int(LANES_IN_A_WAVE));
        let wave = self.op3(AluOp::MuladdUint24, [Src::fixed(sel::ENGINE_ID, 0), waves, Src::fixed(sel::WAVE_ID, 0)]);
        self.op3(AluOp::MuladdUint24, [wave, lanes, Src::node(lane)])
    }

    /// An access that may return something. It gives the lanes in `used` of that, fetched in `format`.
    fn exchange(&mut self, target: &Binding, op: RatOp, index: Lanes, mut data: Lanes, format: u32, used: u8) -> Lanes {
        if op.returns() {
            data[1] = self.return_index();
        }
        self.add_rat(target, op, index, data, ALL_CHANNELS);
        if used == 0 {
            return NO_LANES;
        }
        let mut fetch = self.buffer_fetch(target.return_resource, data[1], format, 0);
        fetch.flags.set(Flags::VALID_PIXELS, self.is_for_valid_pixels(op));
        let fetch = self.add_after_writes(fetch);
        self.add_results(fetch, used, IN_ORDER)
    }

    /// The operation, its operands, and whether anything wants the old value.
    pub(super) fn atomic_parts(&mut self, atomic: Value) -> Result<(AtomicOp, Lanes, bool)> {
        let op = AtomicOp::from_byte(self.ir[atomic].flags);
        if self.ir[atomic].ty().is_float() && !matches!(op, AtomicOp::Load | AtomicOp::Exchange) {
            return Err(Error::unsupported("atomic arithmetic on floats on the R600 family"));
        }
        let operands = if op == AtomicOp::Load { NO_LANES } else { self.lanes_of(self.ir[atomic].args[2]) };
        Ok((op, operands, !self.is_used_once(atomic)))
    }

    pub(super) fn atomic_in_storage(&mut self, atomic: Value) -> Result<()> {
        let [base, place, ..] = self.ir[atomic].args;
        let (op, [new, compared, ..], is_used) = self.atomic_parts(atomic)?;
        let target = self.rat(base, op != AtomicOp::Load, rat_op(op, is_used).returns())?;
        let index = match self.ir[atomic].op() {
            Op::Atomic => only(self.dword_index(&Offset::of(self.ir, place), 0)?),
            _ => self.texel_index(base, place)?,
        };
        let mut data = only(new);
        data[if self.generation == Generation::Cayman { 2 } else { 3 }] = compared;
        let old = self.exchange(&target, rat_op(op, is_used), index, data, dwords(1), is_used.into());
        if is_used { self.define_lanes(atomic, old) } else { Ok(()) }
    }

    /// A RAT takes a layer, or a cube's face, in z.
    fn texel_index(&mut self, image: Value, coordinate: Value) -> Result<Lanes> {
        let image = self.ir.variable(image);
        if image.is(VariableFlags::MULTISAMPLED) {
            return Err(Error::unsupported("a multisampled storage image on the R600 family"));
        }
        let [x, y, z, _] = self.lanes_of(coordinate).map(|lane| if lane == Src::NONE { Src::ZERO } else { lane });
        Ok(if image.dim() == Dim::D1 { [x, z, y, Src::NONE] } else { [x, y, z, Src::NONE] })
    }

    pub(super) fn store_image(&mut self, store: Value) -> Result<()> {
        let [image, coordinate, texel, _] = self.ir[store].args;
        let (target, index) = (self.rat(image, true, false)?, self.texel_index(image, coordinate)?);
        let texel = self.lanes_of(texel);
        self.add_rat(&target, RatOp::StoreTyped, index, texel, ALL_CHANNELS);
        Ok(())
    }

    /// Whether a read of an image must pass by the texture cache, or is of a cube, which LD cannot address.
    fn needs_rat(&self, load: Value) -> bool {
        let image = self.ir.variable(self.ir[load].args[0]);
        match image.dim() {
            Dim::Cube => true,
            Dim::Subpass => false,
            // Nothing here can write one of these.
            _ if image.is(VariableFlags::MULTISAMPLED) && image.is(VariableFlags::NON_WRITABLE) => false,
            _ if self.may_change(load) => true,
            _ if image.is(VariableFlags::MULTISAMPLED) => false,
            _ => self.ir.is_coherent_read(load) && has_rats(self.ir.stage(), self.target),
        }
    }

    pub(super) fn load_image(&mut self, load: Value) -> Result<Lanes> {
        let [image, coordinate, ..] = self.ir[load].args;
        let (variable, used, handle) = (self.ir.variable(image), self.used_lanes(load), self.handle(image)?);
        if self.needs_rat(load) {
            let index = self.texel_index(image, coordinate)?;
            return self.read_element(&handle, |selector, element| {
                let target = selector.rat_of_element(image, element, false, true)?;
                Ok(selector.exchange(&target, RatOp::NopRet, index, NO_LANES, vtx1::USE_CONST_FIELDS.mask(), used))
            });
        }
        let mut place = self.lanes_of(coordinate);
        if variable.dim() == Dim::Subpass {
            for (lane, own) in place.iter_mut().zip(self.own_pixel()) {
                *lane = if *lane == Src::ZERO { own } else { self.int2(AluOp::AddInt, own, *lane) };
            }
        }
        let [sample, ..] = self.lanes_of(self.ir.operand(load, 2));
        self.read_element(&handle, |selector, element| {
            selector.load_texel(variable, handle.binding.resource + element, place, sample, used)
        })
    }
}

pub(super) fn only(lane: Src) -> Lanes {
    [lane, Src::NONE, Src::NONE, Src::NONE]
}
