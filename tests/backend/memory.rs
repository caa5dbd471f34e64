//! The arena: its size and its earlier contents never change the code, and running short is an ordinary error.

use std::fs;
use std::path::Path;

use shaderkiln::r600::{Chip, Target};
use shaderkiln::{ErrorKind, Options, compile, passes, with_ir};

const SAMPLES: [&str; 6] = [
    "lit.vert.spv",
    "blur.frag.spv",
    "march_for.frag.spv",
    "march_do.opt.frag.spv",
    "median.frag.spv",
    "histogram.comp.spv",
];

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

/// Every reservation is a multiple of eight bytes, so each that can be the first to fail is so once.
#[test]
fn every_smaller_arena_gives_the_same_code_or_a_size_that_leads_to_it() {
    for spirv in SAMPLES.map(sample) {
        let mut memory = vec![0xA5; 1 << 20];
        let (wanted, peak) = code(&spirv, &mut memory).unwrap();
        for size in (0..peak).step_by(8) {
            match code(&spirv, &mut memory[..size]) {
                Ok((got, _)) => assert_eq!(got, wanted, "{size} bytes"),
                Err(error) => {
                    assert_eq!(error.kind(), ErrorKind::NoRoom, "{size} bytes: {error}");
                    // Growing by half at least, it gets there in a few tries.
                    assert!(2 * error.room().unwrap().1 > 3 * size, "{size} bytes: {error}");
                }
            }
        }
    }
}

#[test]
fn every_smaller_arena_gives_the_same_spirv_or_a_larger_size_to_try() {
    let (options, mut out) = (Options::default(), vec![0; 1 << 16]);
    let mut rewrite = |spirv: &[u8], memory: &mut [u8]| {
        with_ir(spirv, memory, &options, |ir, arena| {
            passes::optimize(ir, arena.scratch(), &options)?;
            let length = shaderkiln::spirv::write(ir, arena.scratch(), &mut out)?;
            Ok((out[..length].to_vec(), arena.peak_bytes()))
        })
    };
    for spirv in SAMPLES.map(sample) {
        let (wanted, peak) = rewrite(&spirv, &mut vec![0; 1 << 20]).unwrap();
        let mut garbage = vec![0xA5; peak];
        assert_eq!(rewrite(&spirv, &mut garbage).unwrap().0, wanted);
        for size in (0..peak).step_by(8) {
            match rewrite(&spirv, &mut garbage[..size]) {
                Ok((got, _)) => assert_eq!(got, wanted, "{size} bytes"),
                Err(error) => assert!(error.room().is_some_and(|(_, more)| more > size), "{size} bytes: {error}"),
            }
        }
    }
}
