//! Appends what the VS stage has captured to the stream-out buffers.

use shaderkiln::r600::registers::{MAX_STREAMS, strmout_vtx_stride};

use super::draw::Shaded;
use super::memory::address;
use super::registers::*;
use super::{Context, JUNK, Result, unmodelled};
use crate::simulator::Cause;

/// The registers from one buffer to the next.
const BUFFER_WORDS: u32 = 4;

impl Context<'_> {
    fn of_buffer(&self, register: Field, buffer: usize) -> u32 {
        self.registers.get(register.after(BUFFER_WORDS * buffer as u32))
    }

    pub(super) fn stream_out_stride(&self, buffer: usize) -> u32 {
        strmout_vtx_stride::STRIDE.get(self.of_buffer(VGT_STRMOUT_VTX_STRIDE_0, buffer))
    }

    /// Four bits for each stream that is enabled: the buffers that it writes.
    pub(super) fn stream_out_buffers(&self) -> u16 {
        let enabled = (0..MAX_STREAMS).filter(|stream| self.registers.get(STREAMOUT_EN) >> stream & 1 == 1);
        self.registers.get(VGT_STRMOUT_BUFFER_CONFIG) as u16 & enabled.map(|stream| 0xF << (4 * stream)).sum::<u16>()
    }

    /// STRMOUT_BUFFER_UPDATE saves how full a buffer is, or sets that from the packet or from memory.
    pub(super) fn update_stream_out(&mut self, control: u32, saved_at: u64, [low, high]: [u32; 2]) -> Result<()> {
        let offset = &mut self.stream_out_offsets[control as usize >> 8 & 3];
        if control & 1 == 1 {
            self.memory.write(saved_at, 4, 4 * u64::from(*offset))?;
        }
        match control >> 1 & 3 {
            0 => *offset = low,
            2 => *offset = self.memory.read(address(low, high))? / 4,
            3 => {}
            source => return Err(unmodelled("a stream-out offset from source", source)),
        }
        Ok(())
    }

    /// A primitive is written only if each of its stream's buffers has room for all of it.
    pub(super) fn stream_out(&mut self, primitive: &Shaded<'_>) -> Result<()> {
        let stream = usize::from(primitive.stream);
        if self.registers.get(STREAMOUT_EN) >> stream & 1 == 0 {
            return Ok(());
        }
        self.counts.primitives_made[stream] += 1;
        let enabled = self.stream_out_buffers() >> (4 * stream) & 0xF;
        let buffers = (0..MAX_STREAMS).filter(|buffer| enabled >> buffer & 1 == 1);
        let has_room = |buffer: usize| {
            let dwords = primitive.vertices.len() as u32 * self.stream_out_stride(buffer);
            self.stream_out_offsets[buffer].saturating_add(dwords) <= self.of_buffer(VGT_STRMOUT_BUFFER_SIZE_0, buffer)
        };
        if enabled == 0 || !buffers.clone().all(has_room) {
            return Ok(());
        }
        self.counts.primitives_written[stream] += 1;
        for buffer in buffers {
            let base = u64::from(self.of_buffer(VGT_STRMOUT_BUFFER_BASE_0, buffer)) << 8;
            for value in primitive.vertices.iter().flat_map(|vertex| &vertex.captured[buffer]) {
                if !value.is_err_and(|poison| poison.cause == Cause::Unsent) {
                    let place = base + 4 * u64::from(self.stream_out_offsets[buffer]);
                    self.memory.write(place, 4, value.unwrap_or(JUNK).into())?;
                }
                self.stream_out_offsets[buffer] += 1;
            }
        }
        Ok(())
    }
}
