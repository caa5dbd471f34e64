//! Counts a shader's messages.

use crate::analysis::{Address, CHUNK};
use crate::ir::{Ir, MemoryFlags, Op};
use crate::passes::memory::messages::is_memory;

/// The memory messages in a shader's code. They are counts in a model of the hardware, not times.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Messages {
    /// Loads from anything but inputs and outputs.
    pub loads: u32,
    /// Stores to anything but outputs.
    pub stores: u32,
    /// URB writes.
    pub urb_writes: u32,
    /// The stores that go to one of the four ray-tracing regions.
    pub region_stores: u32,
    /// The region stores that the first-level cache keeps: cached, aligned, and of whole 16-byte chunks.
    pub l1_stores: u32,
}

impl Messages {
    /// Counts them in verified IR.
    pub fn of(ir: &Ir) -> Messages {
        let mut counts = Messages::default();
        for value in ir.body() {
            let space = ir[value].access().space();
            match ir[value].op() {
                Op::Load if is_memory(space) => counts.loads += 1,
                Op::Store if is_memory(space) => {
                    counts.stores += 1;
                    counts.region_stores += u32::from(space.is_region());
                    counts.l1_stores += u32::from(space.is_region() && is_l1_eligible(&Address::of(ir, value)));
                }
                Op::UrbWrite => counts.urb_writes += 1,
                _ => {}
            }
        }
        counts
    }
}

pub(super) fn is_l1_eligible(store: &Address) -> bool {
    store.phase.alignment() >= CHUNK
        && store.bytes.is_multiple_of(CHUNK)
        && !store.access().flags().contains(MemoryFlags::L1_UNCACHED)
}
