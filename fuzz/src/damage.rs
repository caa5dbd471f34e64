//! Seeded damage.

use kiln_emulate::Random;

use crate::{bytes, words};

const HEADER_WORDS: usize = 5;

/// Changes, adds or removes a few bytes.
pub fn damaged_bytes(input: &[u8], seed: u64) -> Vec<u8> {
    let (mut random, mut bytes) = (Random::new(&[seed]), input.to_vec());
    for _ in 0..=random.below(2) {
        let [at, other] = [0; 2].map(|_| random.below(bytes.len() as u32) as usize);
        match random.below(8) {
            0 => _ = bytes.remove(at),
            1 => bytes.insert(at, bytes[other]),
            2 | 3 => bytes[at] = bytes[other],
            _ => bytes[at] ^= 1 << random.below(8),
        }
    }
    bytes
}

/// Most damage to SPIR-V keeps the instructions apart and the ids in range, so that it gets past the first checks.
pub fn damaged_module(module: &[u8], seed: u64) -> Vec<u8> {
    let (mut random, mut words) = (Random::new(&[seed]), words(module));
    (0..=random.below(2)).for_each(|_| damage_an_instruction(&mut words, &mut random));
    if random.chance(5) && !words.is_empty() {
        let place = random.below(words.len() as u32) as usize;
        words[place] ^= 1 << random.below(32);
    }
    bytes(&words)
}

/// The place and the length of each instruction, as far as they are whole.
fn instructions(words: &[u32]) -> Vec<(usize, usize)> {
    let at = |start: usize| {
        let length = (*words.get(start)? >> 16) as usize;
        (length != 0 && start + length <= words.len()).then_some((start, length))
    };
    std::iter::successors(at(HEADER_WORDS), |&(start, length)| at(start + length)).collect()
}

fn damage_an_instruction(words: &mut Vec<u32>, random: &mut Random) {
    let instructions = instructions(words);
    if instructions.is_empty() {
        return;
    }
    let [(at, length), (other, other_length)] = [0; 2].map(|_| random.pick(&instructions));
    let operand = at + 1 + random.below((length as u32 - 1).max(1)) as usize;
    let alike: Vec<_> =
        instructions.iter().map(|&(start, _)| start).filter(|&start| words[start] == words[at]).collect();
    match random.below(10) {
        0 => drop(words.drain(at..at + length)),
        1 => drop(words.splice(at..at, words[other..other + other_length].to_vec())),
        2 => words[at] = words[at] & !0xFFFF | words[other] & 0xFFFF,
        3 => words[at] = words[at] & !0xFFFF | words[at].wrapping_add(random.below(7)).wrapping_sub(3) & 0xFFFF,
        _ if length == 1 => {}
        4 => words[operand] = random.below(words[3].max(1)),
        5 => words[operand] = random.pick(&[0, 1, 2, 3, 4, 5, 8, 16, 64, 1 << 16, 1 << 31, u32::MAX]),
        6 => words[operand] = words[operand].wrapping_add(random.below(5)).wrapping_sub(2),
        _ => words[operand] = words[random.pick(&alike) + operand - at],
    }
}
