//! Events that write to memory: the counts of queries, fences and atomic counters. And draws that depend on a query.

use super::memory::load;
use super::registers::GDS_APPEND_COUNT_0;
use super::{Context, Result, Stop, unmodelled};

const ZPASS_DONE: u32 = 0x15;
/// By stream.
const SAMPLE_STREAMOUTSTATS: [u32; 4] = [0x20, 1, 2, 3];
/// The top bit of a count says that it has been written.
const WRITTEN: u64 = 1 << 63;

#[derive(Debug, Default)]
pub(super) struct Counts {
    pub(super) samples_passed: u64,
    /// By stream.
    pub(super) primitives_made: [u64; 4],
    pub(super) primitives_written: [u64; 4],
    /// The clock, which ticks when it is read.
    ticks: u64,
}

impl Context<'_> {
    /// EVENT_WRITE. The card has one depth back end, so a query has one count.
    pub(super) fn report(&mut self, event: u32, address: u64) -> Result<()> {
        if event == ZPASS_DONE {
            return self.memory.write(address, 8, self.counts.samples_passed | WRITTEN);
        }
        let stream = SAMPLE_STREAMOUTSTATS.iter().position(|&each| each == event);
        let stream = stream.ok_or_else(|| unmodelled("event", event))?;
        self.memory.write(address, 8, self.counts.primitives_made[stream] | WRITTEN)?;
        self.memory.write(address + 8, 8, self.counts.primitives_written[stream] | WRITTEN)
    }

    /// EVENT_WRITE_EOP writes nothing, a fence or the time.
    pub(super) fn end_of_pipe(&mut self, select: u32, address: u64, data: u32) -> Result<()> {
        self.counts.ticks += 1;
        match select {
            0 => Ok(()),
            1 => self.memory.write(address, 4, data.into()),
            3 => self.memory.write(address, 8, self.counts.ticks),
            _ => Err(unmodelled("EVENT_WRITE_EOP with DATA_SEL", select)),
        }
    }

    /// EVENT_WRITE_EOS writes a counter, named by its register or by its place in the GDS, or a fence.
    pub(super) fn end_of_shaders(&mut self, command: u32, address: u64, data: u32) -> Result<()> {
        let value = match command {
            0 => self.atomic_counters.get(&data.wrapping_sub(GDS_APPEND_COUNT_0.address / 4)),
            1 if data >> 16 == 1 => self.atomic_counters.get(&(data & 0xFFFF)),
            2 => Some(&data),
            _ => return Err(unmodelled("EVENT_WRITE_EOS with the command", command)),
        };
        let &value = value.ok_or(Stop::Invalid("an atomic counter is saved that was not loaded"))?;
        self.memory.write(address, 4, value.into())
    }

    /// SET_PREDICATION, on the samples that passed during a query.
    pub(super) fn predicate(&mut self, control: u32, address: u64) -> Result<()> {
        let (operation, draws_if_visible, continues) = (control >> 16 & 7, control >> 8 & 1 == 1, control >> 31 == 1);
        self.is_skipping = match operation {
            0 => false,
            1 => {
                let (before, after) = self.memory.bytes(address, 16)?.split_at(8);
                let was_visible = continues && self.is_skipping != draws_if_visible;
                (was_visible || load(before) != load(after)) != draws_if_visible
            }
            _ => return Err(unmodelled("predication by operation", operation)),
        };
        Ok(())
    }
}
