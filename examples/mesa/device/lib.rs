//! What the stand-in device (`tools/peers/fake_radeon.c`) calls with each command stream, if both are preloaded.
//! `FAKE_RADEON_CHIP` names the chip.

use std::cell::Cell;
use std::error::Error;
use std::slice;
use std::sync::Mutex;

use kiln_emulate::radeon::{Memory, Radeon};
use shaderkiln::r600::Chip;

/// A `struct fake_radeon_mapping`.
#[repr(C)]
pub struct Mapping {
    address: u64,
    bytes: *const Cell<u8>,
    size: usize,
}

static CARD: Mutex<Option<Radeon>> = Mutex::new(None);

fn submit(packets: &[u32], memory: &Memory<'_>) -> Result<(), Box<dyn Error>> {
    let card = match &mut *CARD.lock()? {
        Some(card) => card.submit(packets, memory),
        none => {
            let chip = std::env::var("FAKE_RADEON_CHIP").ok().and_then(|name| Chip::from_name(&name));
            none.insert(Radeon::new(chip.ok_or("FAKE_RADEON_CHIP names no chip")?)?).submit(packets, memory)
        }
    };
    Ok(card?)
}

/// Runs a stream on the buffers that it names. Returns whether it reached the end, and otherwise prints why not.
///
/// # Safety
/// Neither pointer is null, each has its count of items, and each mapping can be read and written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn software_radeon_submit(
    packets: *const u32,
    packet_words: usize,
    mappings: *const Mapping,
    mapping_count: usize,
) -> bool {
    let mut memory = Memory::default();
    // SAFETY: the caller promises all three.
    let packets = unsafe {
        for mapping in slice::from_raw_parts(mappings, mapping_count) {
            memory.map(mapping.address, slice::from_raw_parts(mapping.bytes, mapping.size));
        }
        slice::from_raw_parts(packets, packet_words)
    };
    submit(packets, &memory).map_err(|stop| eprintln!("software Radeon: {stop}")).is_ok()
}
