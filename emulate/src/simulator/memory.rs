//! Scratch memory, the local data share and random-access targets.

use std::array::from_fn;

use shaderkiln::internal::decode::{Fetch, Transfer};
use shaderkiln::internal::isa::{CfOp, LdsOp, RatOp, export0, export1, mem_read0, mem_read2, memory_type, swizzle};
use shaderkiln::r600::{Generation, Rule};

use super::value::all;
use super::wave::{Mask, Pending, Shared, Wave, lanes_of};
use super::{Cause, FaultKind, Poison, Rat, Value};
use crate::texture::{Address, Dimension};

/// What is left of a dword of LDS that has been only partly written.
const JUNK: u32 = 0xDEAD_BEEF;

const ELEMENT_DWORDS: usize = 4;
/// The dwords that the offset of LDS_WRITE2 counts at a time.
const WRITE2_STEP: u32 = 64;

/// What a read-modify-write leaves, given the old value and two operands. The second is what a swap compares with.
type Update = fn(u32, u32, u32) -> u32;

const REPLACE: Update = |_, new, _| new;
const SWAP_IF_EQUAL: Update = |old, new, expected| if old == expected { new } else { old };
const ADD: Update = |old, operand, _| old.wrapping_add(operand);
const SUB: Update = |old, operand, _| old.wrapping_sub(operand);
const MIN_INT: Update = |old, operand, _| (old as i32).min(operand as i32) as u32;
const MAX_INT: Update = |old, operand, _| (old as i32).max(operand as i32) as u32;
const MIN_UINT: Update = |old, operand, _| old.min(operand);
const MAX_UINT: Update = |old, operand, _| old.max(operand);
const AND: Update = |old, operand, _| old & operand;
const OR: Update = |old, operand, _| old | operand;
const XOR: Update = |old, operand, _| old ^ operand;

pub(super) fn lds_update(op: LdsOp) -> Option<Update> {
    use LdsOp::*;
    Some(match op {
        Add | AddRet => ADD,
        Sub | SubRet => SUB,
        MinInt | MinIntRet => MIN_INT,
        MaxInt | MaxIntRet => MAX_INT,
        MinUint | MinUintRet => MIN_UINT,
        MaxUint | MaxUintRet => MAX_UINT,
        And | AndRet => AND,
        Or | OrRet => OR,
        Xor | XorRet => XOR,
        Mskor | MskorRet => |old, mask, bits| old & !mask | bits,
        CmpStore | CmpXchgRet => |old, expected, new| SWAP_IF_EQUAL(old, new, expected),
        _ => return None,
    })
}

fn rat_update(op: RatOp) -> Option<Update> {
    use RatOp::*;
    Some(match op {
        XchgRet => REPLACE,
        CmpXchg | CmpXchgRet => SWAP_IF_EQUAL,
        Add | AddRet => ADD,
        Sub | SubRet => SUB,
        MinInt | MinIntRet => MIN_INT,
        MaxInt | MaxIntRet => MAX_INT,
        MinUint | MinUintRet => MIN_UINT,
        MaxUint | MaxUintRet => MAX_UINT,
        And | AndRet => AND,
        Or | OrRet => OR,
        Xor | XorRet => XOR,
        IncUint | IncUintRet => |old, limit, _| if old >= limit { 0 } else { old + 1 },
        DecUint | DecUintRet => |old, limit, _| if old == 0 || old > limit { limit } else { old - 1 },
        _ => return None,
    })
}

impl Shared<'_> {
    /// Runs an LDS access for one lane, and gives what it would put in queues A and B.
    pub(super) fn access_lds(
        &mut self,
        op: LdsOp,
        offset: u32,
        [address, b, c]: [Value; 3],
    ) -> Result<[Value; 2], FaultKind> {
        let dword = |address: Value| Cause::Operand.unless(address?.is_multiple_of(4).then_some(address? as usize / 4));
        let read = |address| *Cause::Memory.unless(self.lds.get(dword(address)?))?;
        let old = [read(address), read(b)];
        let mut write = |distance: u32, value| {
            let dword = dword(address).map_err(FaultKind::PoisonedAddress)? + distance as usize;
            self.lds.get_mut(dword).map(|place| *place = value).ok_or(FaultKind::WriteOutOfRange)
        };
        match op {
            LdsOp::WriteRel => write(0, b).and_then(|()| write(offset, c))?,
            LdsOp::Write2 => write(0, b).and_then(|()| write(offset * WRITE2_STEP, c))?,
            _ if offset != 0 => return Err(FaultKind::Unsupported("an offset on this LDS access")),
            LdsOp::ReadRet | LdsOp::Read2Ret => {}
            LdsOp::Write | LdsOp::XchgRet => write(0, b)?,
            _ => {
                let update = lds_update(op).ok_or(FaultKind::Unsupported(op.name()))?;
                // Clearing a part of a dword is how a byte is stored, so that need not wait for the rest to be written.
                let is_unwritten = old[0].is_err_and(|poison| poison.cause == Cause::Memory);
                let before = if op == LdsOp::And && is_unwritten { Ok(JUNK) } else { old[0] };
                write(0, all([before, b, c]).map(|[old, b, c]| update(old, b, c)))?;
            }
        }
        Ok(old)
    }

    /// The dwords of a RAT from the place that `index` names: a texel, or the rest of a buffer. None outside it.
    fn rat_place(&mut self, rat: Rat, index: [Value; 4]) -> Result<&mut [u32], FaultKind> {
        let part = |chan: usize| index[chan].map_err(FaultKind::PoisonedAddress);
        Ok(match rat {
            Rat::Buffer(buffer) => {
                let words = self.machine.buffers.get_mut(buffer).ok_or(FaultKind::UnboundRat)?;
                words.get_mut(part(0)? as usize..).unwrap_or_default()
            }
            Rat::Image(image) => {
                let image = self.machine.textures.get_mut(image).ok_or(FaultKind::UnboundRat)?;
                let (shape, mut address) = (*image.shape(), Address::default());
                for axis in 0..shape.dimension.axes() {
                    address.position[axis] = part(axis)? as i32;
                }
                if shape.layers.is_some() || shape.dimension == Dimension::Cube {
                    address.slice = part(2)? as i32;
                }
                image.texel_mut(address).map_or(&mut [], |texel| texel)
            }
        })
    }
}

/// The first dword of a scratch element. An indexed access ignores its base, and ARRAY_SIZE is its last element.
fn scratch_dword(index: Option<Value>, base: u32, last: u32) -> Result<usize, Poison> {
    let element = match index {
        Some(index) => Cause::Memory.unless(Some(index?).filter(|&index| base == 0 && index <= last))?,
        None => base,
    };
    Ok(ELEMENT_DWORDS * element as usize)
}

impl Wave<'_> {
    pub(super) fn transfer(
        &mut self,
        transfer: &Transfer,
        words: [u32; 2],
        lanes: Mask,
        shared: &mut Shared<'_>,
    ) -> Result<(), FaultKind> {
        let generation = self.registers.chip.generation();
        // Mesa's scratch writes lack the mark, and work.
        let is_marked = transfer.op == CfOp::MemScratch || export1::MARK.on(generation).is_set(words[1]);
        let is_acknowledged = transfer.kind & memory_type::ACKNOWLEDGED != 0 && is_marked;
        lanes_of(lanes).try_for_each(|lane| match transfer.op {
            CfOp::MemScratch => self.transfer_scratch(lane, transfer, words, is_acknowledged),
            CfOp::MemRat | CfOp::MemRatCacheless => self.access_rat(lane, transfer, words[0], is_acknowledged, shared),
            other => Err(FaultKind::Unsupported(other.name())),
        })
    }

    /// WAIT_ACK.
    pub(super) fn acknowledge(&mut self, shared: &mut Shared<'_>) {
        for pending in self.pending.drain(..) {
            match pending {
                Pending::Scratch { lane, dword, value } => self.lanes[lane].scratch[dword] = value,
                Pending::Return { rat, index, values } => _ = shared.returns.insert((rat, index), values),
                Pending::Store { buffer, dword } => _ = shared.in_flight.remove(&(buffer, dword)),
            }
        }
    }

    fn read_scratch(&self, lane: usize, dword: Result<usize, Poison>) -> [Value; 4] {
        from_fn(|chan| *Cause::Memory.unless(self.lanes[lane].scratch.get(dword? + chan))?)
    }

    /// A memory read in a fetch clause.
    pub(super) fn fetch_scratch(&self, lane: usize, fetch: &Fetch, index: Value) -> Result<[Value; 4], FaultKind> {
        let [word0, _, word2, _] = fetch.words;
        if mem_read0::ELEM_SIZE.get(word0) as usize + 1 != ELEMENT_DWORDS || mem_read0::BURST_COUNT.is_set(word0) {
            return Err(FaultKind::Unsupported("a scratch read that is not of one vec4"));
        }
        // The cache knows nothing of the writes.
        if !mem_read0::UNCACHED.is_set(word0) {
            return Ok([Cause::Unacknowledged.poison(); 4]);
        }
        let index = mem_read0::INDEXED.is_set(word0).then_some(index);
        Ok(self.read_scratch(
            lane,
            scratch_dword(index, mem_read2::ARRAY_BASE.get(word2), mem_read2::ARRAY_SIZE.get(word2)),
        ))
    }

    fn transfer_scratch(
        &mut self,
        lane: usize,
        transfer: &Transfer,
        [word0, word1]: [u32; 2],
        is_acknowledged: bool,
    ) -> Result<(), FaultKind> {
        if export0::ELEM_SIZE.get(word0) as usize + 1 != ELEMENT_DWORDS {
            return Err(FaultKind::Unsupported("a scratch element that is not a vec4"));
        }
        let index =
            (transfer.kind & memory_type::INDEXED != 0).then(|| self.lanes[lane].gpr(export0::INDEX_GPR.get(word0))[0]);
        let first = scratch_dword(index, transfer.base, export1::ARRAY_SIZE.get(word1));
        let is_r600 = self.registers.chip.generation() == Generation::R600;
        for step in 0..transfer.burst {
            let (gpr, dword) = (transfer.gpr + step, first.map(|first| first + ELEMENT_DWORDS * step as usize));
            for chan in (0..4).filter(|&chan| u32::from(transfer.selects[chan]) != swizzle::MASKED) {
                if is_r600 && transfer.kind & memory_type::READ != 0 {
                    let value = self.read_scratch(lane, dword)[chan];
                    self.lanes[lane].write(gpr, chan, value);
                    continue;
                }
                let value = self.lanes[lane].gpr(gpr)[chan];
                match self.write_scratch(lane, dword.map(|dword| dword + chan), value, is_acknowledged) {
                    Err(fault) if self.valid >> lane & 1 == 1 => return Err(fault),
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// R600 has no acknowledgements, so its writes are taken to land in order.
    fn write_scratch(
        &mut self,
        lane: usize,
        dword: Result<usize, Poison>,
        value: Value,
        is_acknowledged: bool,
    ) -> Result<(), FaultKind> {
        let dword = dword.map_err(|poison| match poison.cause {
            Cause::Memory => FaultKind::WriteOutOfRange,
            _ => FaultKind::PoisonedAddress(poison),
        })?;
        let place = self.lanes[lane].scratch.get_mut(dword).ok_or(FaultKind::WriteOutOfRange)?;
        if self.registers.chip.generation() == Generation::R600 {
            *place = value;
        } else {
            *place = Cause::Unacknowledged.poison();
            self.pending.push(Pending::Scratch { lane, dword, value: if is_acknowledged { value } else { *place } });
        }
        Ok(())
    }

    fn access_rat(
        &mut self,
        lane: usize,
        transfer: &Transfer,
        word0: u32,
        is_acknowledged: bool,
        shared: &mut Shared<'_>,
    ) -> Result<(), FaultKind> {
        let generation = self.registers.chip.generation();
        let op = RatOp::from_number(export0::RAT_INST.get(word0), generation).ok_or(Rule::ReservedValue)?;
        if transfer.burst > 1 || transfer.kind & memory_type::INDEXED == 0 {
            return Err(FaultKind::Unsupported("a RAT access with a burst or no index"));
        }
        let number = self
            .indexed(export0::RAT_ID.get(word0), export0::RAT_INDEX_MODE.get(word0))
            .map_err(FaultKind::PoisonedAddress)?;
        let rat = *shared.machine.rats.get(&number).ok_or(FaultKind::UnboundRat)?;
        let [data, index] = [transfer.gpr, export0::INDEX_GPR.get(word0)].map(|gpr| self.lanes[lane].gpr(gpr));
        let operand = |chan: usize| data[chan].map_err(FaultKind::PoisonedStore);
        let place = shared.rat_place(rat, index)?;
        // A typed element of a buffer is one dword.
        let channels = if op == RatOp::StoreRaw || matches!(rat, Rat::Image(_)) { 4 } else { 1 };
        let old =
            from_fn(
                |chan| if chan < channels { Ok(place.get(chan).copied().unwrap_or(0)) } else { Cause::Memory.poison() },
            );
        let mut changed = [false; 4];
        if matches!(op, RatOp::StoreTyped | RatOp::StoreRaw) {
            for (chan, word) in place.iter_mut().enumerate().take(channels) {
                if u32::from(transfer.selects[chan]) != swizzle::MASKED {
                    (*word, changed[chan]) = (operand(chan)?, true);
                }
            }
        } else if let Some(word) = place.first_mut().filter(|_| !matches!(op, RatOp::Nop | RatOp::NopRet)) {
            let update = rat_update(op).ok_or(FaultKind::Unsupported(op.name()))?;
            let compared = if generation == Generation::Cayman { 2 } else { 3 };
            *word = update(
                *word,
                operand(0)?,
                if matches!(op, RatOp::CmpXchg | RatOp::CmpXchgRet) { operand(compared)? } else { 0 },
            );
            changed[0] = true;
        }
        if let (Rat::Buffer(buffer), Ok(first)) = (rat, index[0]) {
            for dword in (0..4).filter(|&chan| changed[chan]).map(|chan| first as usize + chan) {
                shared.in_flight.insert((buffer, dword));
                self.pending.extend(is_acknowledged.then_some(Pending::Store { buffer, dword }));
            }
        }
        if op.returns() {
            let number = shared.machine.shared_returns.get(&number).copied().unwrap_or(number);
            let index = data[1].map_err(FaultKind::PoisonedAddress)?;
            shared.returns.insert((number, index), [Cause::Unacknowledged.poison(); 4]);
            // Either of two answers may land last. Two targets may share a return buffer, so their numbers do not count.
            let is_rival = |other: &Pending| matches!(other, Pending::Return { index: slot, .. } if *slot == index);
            let is_sure = is_acknowledged && !self.pending.iter().any(is_rival);
            let values = if is_sure { old } else { [Cause::Unacknowledged.poison(); 4] };
            self.pending.push(Pending::Return { rat: number, index, values });
        }
        Ok(())
    }
}
