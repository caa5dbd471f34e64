//! Turns offsets within buffers into addresses, as the kernel does for a chip that has no virtual memory.
//!
//! A NOP after a packet names the buffer that its offsets are in.

use super::bindings::VALID_TEXTURE;
use super::packets::*;
use super::{Memory, Result, Stop, r700};

/// The dwords of one entry in the list of relocations.
const ENTRY_WORDS: usize = 4;

/// A word that waits for its buffer.
struct Offset {
    word: usize,
    /// How many low bits of the address it leaves out.
    shift: u32,
    /// How many NOPs come before its own.
    turn: u32,
}

/// The words of a packet's body that hold offsets.
fn offsets(opcode: u32, body: &[u32]) -> Vec<Offset> {
    let bytes = |word, turn| Offset { word, shift: 0, turn };
    let pages = |word| Offset { word, shift: 8, turn: 0 };
    match (opcode, body) {
        (SET_RESOURCE, &[.., last]) if last >> 30 == VALID_TEXTURE => vec![pages(3), pages(4)],
        (SET_RESOURCE | COPY_DW | EVENT_WRITE_EOP, _) | (EVENT_WRITE, [_, _, _]) => vec![bytes(1, 0)],
        (DRAW_INDEX | SET_PREDICATION | MEM_WRITE, _) => vec![bytes(0, 0)],
        (CP_DMA, _) => vec![bytes(0, 0), bytes(2, 1)],
        (STRMOUT_BUFFER_UPDATE, &[control, ..]) if control & 1 == 1 => vec![bytes(1, 0)],
        (STRMOUT_BUFFER_UPDATE, &[control, ..]) if control >> 1 & 3 == 2 => vec![bytes(3, 0)],
        _ => {
            let Some(first) = first_register(opcode, false) else { return Vec::new() };
            let holds_address =
                |&word: &usize| r700::is_base(u64::from(first) + 4 * (u64::from(body[0]) + word as u64 - 1));
            (1..body.len()).filter(holds_address).map(pages).collect()
        }
    }
}

pub(super) fn relocate(packets: &[u32], memory: &Memory<'_>) -> Result<Vec<u32>> {
    let (mut placed, mut waiting) = (packets.to_vec(), Vec::<Offset>::new());
    for Packet { opcode, body, .. } in split(packets)? {
        if opcode != NOP {
            let own = offsets(opcode, &packets[body.clone()]).into_iter().filter(|offset| offset.word < body.len());
            waiting.extend(own.map(|offset| Offset { word: body.start + offset.word, ..offset }));
            continue;
        }
        let address = memory.listed(packets[body.start] as usize / ENTRY_WORDS);
        let address = address.ok_or(Stop::Invalid("a relocation names no buffer, or one past 4 GiB"))?;
        for offset in waiting.extract_if(.., |offset| offset.turn == 0) {
            placed[offset.word] = placed[offset.word].wrapping_add(address >> offset.shift);
        }
        waiting.iter_mut().for_each(|offset| offset.turn -= 1);
    }
    Ok(placed)
}
