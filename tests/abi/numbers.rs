//! The header's numbers are the library's.
//!
//! cbindgen needs each constant spelt out, so the lists of `ffi/src/numbers.rs` are written here, from the IR's own
//! tables. `make -C ffi header` does that, by `KILN_NUMBERS=write`. The comments between the lists are kept.

use std::{env, fs};

use bitflags::Flags;
use shaderkiln::Passes;
use shaderkiln::ir::{
    AtomicOp, Barrier, Dim, FastMath, LayoutKind, LoopHints, MemoryFlags, MemoryScope, Modes, Op, Resource, Space,
    Stage, SubgroupOp, Type, VariableFlags, texture,
};
use shaderkiln::r600::Chip;

use crate::header::HEADER;

/// The constants whose names start with `KILN_{name}_`: the rest of each name, and its value as it is spelt.
struct List {
    name: &'static str,
    constants: Vec<(String, String)>,
}

fn numbered<N: ToString>(name: &'static str, constants: impl IntoIterator<Item = (N, usize)>) -> List {
    let spelt = constants.into_iter().map(|(name, number)| (name.to_string().to_uppercase(), number.to_string()));
    List { name, constants: spelt.collect() }
}

fn flags<F: Flags<Bits: Into<u64>>>(name: &'static str) -> List {
    let spelt = F::FLAGS.iter().map(|flag| {
        let bits: u64 = flag.value().bits().into();
        assert!(bits.is_power_of_two(), "{} is not one bit", flag.name());
        (flag.name().to_owned(), format!("1 << {}", bits.ilog2()))
    });
    List { name, constants: spelt.collect() }
}

fn generated_lists() -> [List; 16] {
    [
        numbered("OP", Op::ALL.iter().map(|op| op.name()).zip(0..)),
        numbered("STAGE", Stage::ALL.iter().map(|stage| stage.name()).zip(0..)),
        numbered("SPACE", Space::ALL.iter().map(|space| space.name()).zip(0..)),
        numbered("RESOURCE", Resource::ALL.iter().map(|resource| resource.name()).zip(0..)),
        numbered("DIM", Dim::ALL.iter().map(|dim| dim.name()).zip(0..)),
        numbered("LAYOUT", LayoutKind::ALL.iter().map(|kind| kind.name()).zip(0..)),
        numbered("ATOMIC", AtomicOp::ALL.iter().map(|op| op.name()).zip(0..)),
        numbered("SUBGROUP", SubgroupOp::ALL.iter().map(|op| op.name()).zip(0..)),
        numbered("SCOPE", MemoryScope::ALL.iter().map(|scope| scope.name()).zip(0..)),
        numbered("TYPE", (0..=Type::F64.to_byte()).map(Type::from_byte).zip(0..)),
        flags::<Modes>("MODE"),
        flags::<VariableFlags>("VARIABLE"),
        flags::<FastMath>("MATH"),
        flags::<LoopHints>("LOOP"),
        flags::<MemoryFlags>("MEMORY"),
        flags::<Barrier>("BARRIER"),
    ]
}

/// These are written by hand, with their comments.
fn written_lists() -> [List; 3] {
    use texture::*;
    let names = ["image", "sampler", "coordinate", "level", "reference", "offset", "ddx", "ddy", "min_lod", "operands"];
    let places = [IMAGE, SAMPLER, COORDINATE, LEVEL, REFERENCE, OFFSET, DDX, DDY, MIN_LOD, OPERANDS];
    [
        numbered("CHIP", Chip::ALL.iter().zip(1..)),
        flags::<Passes>("PASS"),
        numbered("TEXTURE", names.into_iter().zip(places)),
    ]
}

#[test]
fn the_lists_in_the_source_are_as_generated() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/ffi/src/numbers.rs");
    let source = fs::read_to_string(path).unwrap();
    let mut lines: Vec<_> = source.lines().map(String::from).collect();
    for List { name, constants } in generated_lists() {
        let start = format!("pub const KILN_{name}_");
        let first = lines.iter().position(|line| line.starts_with(&start)).expect("each list has a place");
        lines.retain(|line| !line.starts_with(&start));
        lines.splice(first..first, constants.iter().map(|(name, value)| format!("{start}{name}: u32 = {value};")));
    }
    if env::var("KILN_NUMBERS").is_ok_and(|mode| mode == "write") {
        fs::write(path, lines.join("\n") + "\n").unwrap();
    } else {
        assert!(source.lines().eq(&lines), "run: make -C ffi header");
    }
}

/// The rest of the name, and the value, of each macro whose name starts with `KILN_{list}_`.
fn defined(list: &str) -> Vec<(String, String)> {
    let start = format!("#define KILN_{list}_");
    let pairs = HEADER.lines().filter_map(|line| line.strip_prefix(&start)?.split_once(' '));
    pairs.map(|(name, value)| (name.into(), value.trim_matches(['(', ')']).into())).collect()
}

#[test]
fn the_header_has_each_list() {
    for List { name, mut constants } in generated_lists().into_iter().chain(written_lists()) {
        let mut defined = defined(name);
        defined.sort();
        constants.sort();
        assert_eq!(defined, constants, "KILN_{name}_*; run: make -C ffi header");
    }
}

#[test]
fn the_built_ins_have_spirvs_numbers() {
    let defined = defined("BUILT_IN");
    assert!(!defined.is_empty());
    for (name, number) in defined {
        let built_in = format!("{:?}", spirv::BuiltIn::from_u32(number.parse().unwrap()).unwrap());
        assert_eq!(name.replace('_', ""), built_in.trim_end_matches("EXT").to_uppercase());
    }
}
