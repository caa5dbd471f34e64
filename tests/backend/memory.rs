//! The arena: its size and its earlier contents never change the code, and running short is an ordinary error.

use std::fs;
use std::path::Path;

use shaderkiln::r600::{Chip, Target};
use shaderkiln::{ErrorKind, Options, compile};

const SAMPLES: [&str; 4] = ["lit.vert.spv", "lit.frag.spv", "march_for.frag.spv", "march_do.opt.frag.spv"];

fn sample(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/shaders").join(name)).unwrap()
}

fn code(spirv: &[u8], memory: &mut [u8]) -> Result<(Vec<u32>, usize), shaderkiln::Error> {
    let program = compile(spirv, memory, &Options::default(), &Target::new(Chip::Cypress))?;
    Ok((program.code.to_vec(), program.peak_bytes))
}

#[test]
fn the_peak_is_enough_whatever_the_arena_held_and_wherever_it_starts() {
    for spirv in SAMPLES.map(sample) {
        let (wanted, peak) = code(&spirv, &mut vec![0; 1 << 20]).unwrap();
        for start in 0..8 {
            let mut memory: Vec<u8> = (0..start + peak).map(|index| (index * 151 + start) as u8).collect();
            assert_eq!(code(&spirv, &mut memory[start..]).unwrap().0, wanted);
        }
    }
}

/// A different allocation is the one to fail at nearly every size.
#[test]
fn every_smaller_arena_gives_the_same_code_or_a_larger_size_to_try() {
    for spirv in SAMPLES.map(sample) {
        let mut memory = vec![0xA5; 1 << 20];
        let (wanted, peak) = code(&spirv, &mut memory).unwrap();
        for size in (0..peak).step_by(peak / 150) {
            match code(&spirv, &mut memory[..size]) {
                Ok((got, _)) => assert_eq!(got, wanted, "{size} bytes"),
                Err(error) => {
                    assert_eq!(error.kind(), ErrorKind::NoRoom, "{size} bytes: {error}");
                    assert!(error.room().unwrap().1 > size, "{size} bytes: {error}");
                }
            }
        }
    }
}
