//! The targets without a fuzzer: on their seeds, on seeded damage, and on what fuzzing has found.

use std::path::Path;
use std::{fs, panic};

use kiln_fuzz::{TARGETS, damaged_bytes};

const DAMAGED: u64 = 600;

#[test]
fn seeds_are_accepted_and_damaged_ones_do_no_harm() {
    for target in TARGETS {
        let (name, seeds) = (target.name, (target.seeds)());
        let refused: Vec<_> =
            seeds.iter().filter(|seed| !(target.run)(seed)).map(|seed| String::from_utf8_lossy(seed)).collect();
        assert!(!seeds.is_empty() && refused.is_empty(), "{name} refuses seeds: {refused:#?}");
        let damaged = (0..DAMAGED).zip(seeds.iter().cycle()).map(|(seed, input)| (seed, damaged_bytes(input, seed)));
        let run = |(seed, input): &(u64, Vec<u8>)| {
            panic::catch_unwind(|| (target.run)(input)).unwrap_or_else(|_| panic!("{name} fails with damage {seed}"))
        };
        let accepted = damaged.filter(run).count() as u64;
        assert!((1..DAMAGED).contains(&accepted), "{name} accepts {accepted} of {DAMAGED}");
    }
}

/// A file's extension is its target's name, and the rest says what went wrong.
#[test]
fn what_fuzzing_found_stays_fixed() {
    let found = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("found")).unwrap();
    let fails = |path: &std::path::PathBuf| {
        let target = TARGETS.iter().find(|target| path.extension().is_some_and(|end| end == target.name)).unwrap();
        panic::catch_unwind(|| (target.run)(&fs::read(path).unwrap())).is_err()
    };
    let failing: Vec<_> = found.map(|entry| entry.unwrap().path()).filter(fails).collect();
    assert!(failing.is_empty(), "{failing:#?}");
}
