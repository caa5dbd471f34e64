//! Seeded damage to real modules. Whatever is still accepted must verify, optimise, and be written or refused.

use std::{env, panic};

use shaderkiln::emulate::Random;
use shaderkiln::{Options, Passes, Profile};

use crate::module::{bytes, starts, words};
use crate::tools::{Folder, feature_shaders};
use crate::{Kiln, options, samples};

/// Most damage keeps the instructions apart and the ids in range, so that it gets past the first checks.
fn damage(words: &mut Vec<u32>, random: &mut Random) {
    let starts = starts(words);
    let [at, other] = [0; 2].map(|_| random.pick(&starts));
    let [length, other_length] = [at, other].map(|at| (words[at] >> 16) as usize);
    let operand = at + 1 + random.below((length as u32 - 1).max(1)) as usize;
    let alike: Vec<_> = starts.iter().copied().filter(|&start| words[start] == words[at]).collect();
    match random.below(10) {
        0 => drop(words.drain(at..at + length)),
        1 => drop(words.splice(at..at, words[other..other + other_length].to_vec())),
        2 => words[at] = words[at] & !0xFFFF | words[other] & 0xFFFF,
        3 => words[at] = words[at] & !0xFFFF | (words[at] + random.below(7)).wrapping_sub(3) & 0xFFFF,
        _ if length == 1 => {}
        4 => words[operand] = random.below(words[3]),
        5 => words[operand] = random.pick(&[0, 1, 2, 3, 4, 5, 8, 16, 64, 1 << 16, 1 << 31, u32::MAX]),
        6 => words[operand] = words[operand].wrapping_add(random.below(5)).wrapping_sub(2),
        _ => words[operand] = words[random.pick(&alike) + operand - at],
    }
}

/// `KILN_CASES` sets how many are tried.
fn try_damaged(modules: &[(String, Vec<u8>)], quick: u64) {
    let cases = env::var("KILN_CASES").map_or(quick, |cases| cases.parse().unwrap());
    let (mut kiln, mut accepted, mut failures) = (Kiln::new(), 0, Vec::new());
    for seed in 0..cases {
        let mut random = Random::new(&[seed]);
        let (name, module) = &modules[random.below(modules.len() as u32) as usize];
        let mut words = words(module);
        (0..=random.below(2)).for_each(|_| damage(&mut words, &mut random));
        if random.chance(5) {
            let place = random.below(words.len() as u32) as usize;
            words[place] ^= 1 << random.below(32);
        }
        let mut chosen: Options = options(random.pick(&[Passes::all(), Passes::empty()]), random.chance(20));
        chosen.profile = random.pick(&[Profile::Generic, Profile::Generic, Profile::R600, Profile::Intel]);
        let attempt = panic::AssertUnwindSafe(|| {
            let is_accepted = kiln.read(&bytes(&words), &chosen).is_ok();
            if is_accepted {
                kiln.rewrite(&bytes(&words), &chosen).ok();
            }
            is_accepted
        });
        match panic::catch_unwind(attempt) {
            Ok(is_accepted) => accepted += u64::from(is_accepted),
            Err(_) => {
                Folder::new("damaged").save(&format!("{seed}.spv"), &bytes(&words));
                failures.push(format!("seed {seed}, from {name}, for {:?}", chosen.profile));
            }
        }
    }
    assert!(failures.is_empty(), "{} failed: {:#?}", failures.len(), &failures[..failures.len().min(20)]);
    assert!((cases / 10..cases * 9 / 10).contains(&accepted), "{accepted} of {cases} were accepted");
}

#[test]
fn damaged_samples_are_read_or_refused() {
    try_damaged(&samples(), 1_500);
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn damaged_feature_shaders_are_read_or_refused() {
    try_damaged(&feature_shaders(), 3_000);
}
