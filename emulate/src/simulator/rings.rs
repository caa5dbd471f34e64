//! What a lane hands to a later stage through memory: ring items, emitted vertices, stream-out and factors.

use std::array::from_fn;

use shaderkiln::internal::decode::{Cf, Fetch, Transfer};
use shaderkiln::internal::isa::{
    CfOp, data_format, endian_swap, export0, export1, memory_type, num_format, swizzle, vtx1, vtx2,
};
use shaderkiln::r600::registers::StageRegisters;
use shaderkiln::r600::{Chip, Rule};

use super::wave::{Lane, Mask, Shared, Wave, lanes_of};
use super::{Cause, FaultKind, Poison, Value};

/// A dword of a ring, of LDS between stages or of a stream-out buffer that nothing has written.
pub(crate) const UNSENT: Value = Cause::Unsent.poison();
/// Where a group's factors start. It is not zero, so that a shader must add it.
pub(super) const FACTOR_BASE: u32 = 0x1200;

/// An EMIT_VERTEX or a CUT_VERTEX, with its stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Emit {
    Vertex(u8),
    Cut(u8),
}

impl Lane {
    /// The dwords that a ring or stream-out write names, with what it has for each.
    fn written(&self, transfer: &Transfer, [word0, word1]: [u32; 2]) -> Result<Vec<(u32, Value)>, FaultKind> {
        let index = match transfer.kind & memory_type::INDEXED {
            0 => 0,
            _ => self.gpr(export0::INDEX_GPR.get(word0))[0].map_err(FaultKind::PoisonedAddress)?,
        };
        if index > export1::ARRAY_SIZE.get(word1) {
            return Err(FaultKind::RingOverrun);
        }
        let element = export0::ELEM_SIZE.get(word0) + 1;
        let channels = (0..4).filter(|&chan| u32::from(transfer.selects[chan as usize]) != swizzle::MASKED);
        let places = (0..transfer.burst).flat_map(|step| channels.clone().map(move |chan| (step, chan)));
        let write = |(step, chan): (u32, u32)| {
            (transfer.base + (index + step) * element + chan, self.gpr(transfer.gpr + step)[chan as usize])
        };
        Ok(places.map(write).collect())
    }
}

fn store(memory: &mut Vec<Value>, dword: u32, value: Value) {
    memory.resize(memory.len().max(dword as usize + 1), UNSENT);
    memory[dword as usize] = value;
}

impl Wave<'_> {
    /// A ring write or stream-out.
    pub(super) fn send(&mut self, cf: &Cf, transfer: &Transfer, lanes: Mask) -> Result<(), FaultKind> {
        for lane in lanes_of(lanes) {
            for (dword, value) in self.lanes[lane].written(transfer, cf.words)? {
                let value = value.map_err(|poison| poison.read_at(cf.word()));
                match transfer.op {
                    CfOp::MemStream => self.capture(lane, transfer, dword, value)?,
                    _ => self.write_ring(lane, transfer.stream.into(), dword, value)?,
                }
            }
        }
        Ok(())
    }

    fn write_ring(&mut self, lane: usize, stream: usize, dword: u32, value: Value) -> Result<(), FaultKind> {
        let lane = &mut self.lanes[lane];
        let (start, room, item, emitted) = match &self.registers.stage {
            StageRegisters::Export(export) if stream == 0 => (0, export.ring_item_size, export.ring_item_size, 0),
            StageRegisters::Geometry(geometry) => {
                let size = geometry.vertex_item_sizes[stream];
                let (room, emitted) = (size.saturating_mul(geometry.max_vert_out), lane.emitted[stream]);
                (geometry.ring_offset(stream), room, geometry.ring_item_size, size.saturating_mul(emitted))
            }
            _ => return Err(Rule::StageInstruction.into()),
        };
        if dword >= room || start.saturating_add(dword) >= item {
            return Err(FaultKind::RingOverrun);
        }
        // The copy shader may have read an emitted vertex already.
        let value = if dword < emitted { Cause::Unacknowledged.poison() } else { value };
        store(&mut lane.result.ring, start + dword, value);
        Ok(())
    }

    /// A write to a buffer that is not enabled is dropped.
    fn capture(&mut self, lane: usize, transfer: &Transfer, dword: u32, value: Value) -> Result<(), FaultKind> {
        let StageRegisters::Vertex(vertex) = &self.registers.stage else { return Err(Rule::StageInstruction.into()) };
        let (lane, buffer) = (&mut self.lanes[lane], usize::from(transfer.buffer));
        if vertex.stream_out.buffers >> (4 * transfer.stream + transfer.buffer) & 1 == 0 {
            return Ok(());
        }
        let captured = lane.result.captured[buffer].get_mut(dword as usize).filter(|_| lane.stream == transfer.stream);
        captured.map(|place| *place = value).ok_or(FaultKind::StreamOutOverrun)
    }

    pub(super) fn emit(&mut self, op: CfOp, cf: &Cf, lanes: Mask) -> Result<(), FaultKind> {
        let StageRegisters::Geometry(geometry) = &self.registers.stage else {
            return Err(Rule::StageInstruction.into());
        };
        let stream = cf.stream(self.registers.chip.generation()) as u8;
        for lane in lanes_of(lanes) {
            let lane = &mut self.lanes[lane];
            let emitted = lane.emitted.get_mut(usize::from(stream)).ok_or(Rule::ReservedValue)?;
            if op != CfOp::CutVertex {
                *emitted += 1;
                lane.result.emits.push(Emit::Vertex(stream));
            }
            if op != CfOp::EmitVertex {
                lane.result.emits.push(Emit::Cut(stream));
            }
            if lane.emitted.iter().sum::<u32>() > geometry.max_vert_out {
                return Err(FaultKind::TooManyVertices);
            }
        }
        Ok(())
    }

    /// A ring has a stride of one dword, and where its resource has a format, that is four floats.
    pub(super) fn fetch_ring(&self, fetch: &Fetch, index: Value, ring: &[Value]) -> Result<[Value; 4], Poison> {
        use data_format::*;
        let ([_, word1, word2, _], chip) = (fetch.words, self.registers.chip);
        let has_own_format = chip.generation().is_evergreen_or_later() || chip == Chip::Latte;
        let format = match vtx1::USE_CONST_FIELDS.is_set(word1) {
            true => Cause::Resource.unless(has_own_format.then_some(XYZW32_FLOAT))?,
            false if vtx2::ENDIAN_SWAP.get(word2) != endian_swap::NONE => return Cause::Operand.poison(),
            false => vtx1::DATA_FORMAT.get(word1),
        };
        let floats = [X32_FLOAT, XY32_FLOAT, XYZ32_FLOAT, XYZW32_FLOAT].iter().position(|&each| each == format);
        let integers = [X32, XY32, XYZ32, XYZW32].iter().position(|&each| each == format);
        let is_raw = vtx1::NUM_FORMAT.get(word1) == num_format::INT;
        let offset = vtx2::OFFSET.get(word2);
        let is_plain = offset.is_multiple_of(4) && !vtx2::NO_STRIDE.is_set(word2);
        let last = Cause::Operand.unless(floats.or(integers.filter(|_| is_raw)).filter(|_| is_plain))?;
        let first = index? as usize + offset as usize / 4;
        Ok(from_fn(|chan| *Cause::Memory.unless(ring.get(first + chan).filter(|_| chan <= last))?))
    }
}

impl Shared<'_> {
    /// TF_WRITE.
    pub(super) fn write_factor(&mut self, address: Value, factor: Value) -> Result<(), FaultKind> {
        let byte = address.map_err(FaultKind::PoisonedAddress)?.wrapping_sub(FACTOR_BASE);
        let place = self.factors.get_mut(byte as usize / 4).filter(|_| byte.is_multiple_of(4));
        place.map(|place| *place = Some(factor)).ok_or(FaultKind::StrayFactor)
    }
}
