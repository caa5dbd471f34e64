//! Seeded damage to real modules. Whatever is still accepted must verify, and give legal code or be refused.

use std::time::{Duration, Instant};
use std::{env, panic};

use crate::samples;
use crate::tools::{Folder, feature_shaders};

/// `KILN_CASES` sets how many are tried.
fn try_damaged(modules: &[(String, Vec<u8>)], quick: u64) {
    let cases = env::var("KILN_CASES").map_or(quick, |cases| cases.parse().unwrap());
    let (mut accepted, mut slowest, mut failures) = (0, Duration::ZERO, Vec::new());
    for (seed, (name, module)) in (0..cases).zip(modules.iter().cycle()) {
        let (damaged, start) = (kiln_fuzz::damaged_module(module, seed), Instant::now());
        match panic::catch_unwind(|| kiln_fuzz::spirv(&damaged)) {
            Ok(is_accepted) => accepted += u64::from(is_accepted),
            Err(_) => {
                Folder::new("damaged").save(&format!("{seed}.spv"), &damaged);
                failures.push(format!("seed {seed}, from {name}"));
            }
        }
        slowest = slowest.max(start.elapsed());
    }
    println!("{accepted} of {cases} were accepted; the slowest took {slowest:?}");
    assert!(failures.is_empty(), "{} failed: {:#?}", failures.len(), &failures[..failures.len().min(20)]);
    assert!((cases / 10..cases * 9 / 10).contains(&accepted), "{accepted} of {cases} were accepted");
}

#[test]
fn damaged_samples_are_compiled_or_refused() {
    try_damaged(&samples(), 1_500);
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn damaged_feature_shaders_are_compiled_or_refused() {
    try_damaged(&feature_shaders(), 3_000);
}
