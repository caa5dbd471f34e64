//! The header keeps every promise of the frozen ones, and its numbers are the library's.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use bitflags::Flags;
use shaderkiln::Passes;
use shaderkiln::ir::{
    AtomicOp, Barrier, Dim, FastMath, LayoutKind, LoopHints, MemoryFlags, Modes, Op, Resource, Space, Stage, Type,
    VariableFlags, texture,
};
use shaderkiln::r600::Chip;

const HEADER: &str = include_str!("../../include/kiln.h");

/// What compiled callers and their sources depend on: each macro, type, prototype and member with its place.
fn promises(header: &str) -> BTreeSet<String> {
    let body = header.split_once("#define KILN_H").unwrap().1;
    let lines = body.lines().map(|line| line.split("//").next().unwrap().trim());
    let (macros, code): (Vec<_>, Vec<_>) = lines.partition(|line| line.starts_with('#'));
    let macros = macros.into_iter().filter(|line| line.starts_with("#define") && !line.contains("KILN_VERSION"));
    let mut promises: BTreeSet<_> = macros.map(String::from).collect();

    let code = code.join(" ").replace("extern \"C\" {", "").replace("typedef struct {", "");
    let mut members = Vec::new();
    for statement in code.split(';').map(|text| text.split_whitespace().collect::<Vec<_>>().join(" ")) {
        if let Some(name) = statement.strip_prefix("} ") {
            promises.extend(members.iter().enumerate().map(|(place, member)| format!("{name}, {place}: {member}")));
            if members[0] != "uint32_t struct_size" {
                promises.insert(format!("{name} has {} members", members.len()));
            }
            members.clear();
        } else if statement.starts_with("typedef") || statement.ends_with(')') {
            promises.insert(statement);
        } else {
            members.push(statement);
        }
    }
    promises
}

fn broken(old: &str, new: &str) -> Vec<String> {
    promises(old).difference(&promises(new)).cloned().collect()
}

#[test]
fn the_abi_only_grows() {
    let frozen = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/abi/frozen")).unwrap();
    let paths = frozen.map(|file| file.unwrap().path()).filter(|path| path.extension().is_some_and(|end| end == "h"));
    let headers: Vec<_> = paths.map(|path| fs::read_to_string(path).unwrap()).collect();
    assert!(!headers.is_empty());
    for old in headers {
        assert_eq!(broken(&old, HEADER), [""; 0]);
    }
}

#[test]
fn a_break_is_told_from_an_addition() {
    let breaks = |old: &str, new: &str| {
        assert!(HEADER.contains(old));
        !broken(HEADER, &HEADER.replacen(old, new, 1)).is_empty()
    };
    assert!(breaks("KILN_NO_ROOM 5", "KILN_NO_ROOM 7"));
    assert!(breaks("uint32_t profile;", "uint32_t more; uint32_t profile;"));
    assert!(breaks("uint32_t profile;", "uint64_t profile;"));
    assert!(breaks("} kiln_bind;", "uint32_t more; } kiln_bind;"));
    assert!(breaks("kiln_version(void)", "kiln_version(int which)"));
    assert!(breaks("typedef int32_t kiln_status", "typedef int8_t kiln_status"));
    assert!(!breaks("} kiln_options;", "uint64_t more; } kiln_options;"));
    assert!(!breaks("uint32_t kiln_version(void);", "uint32_t kiln_version(void); void kiln_more(void);"));
}

/// The constants whose names start with `KILN_{list}_` are exactly `wanted`.
fn assert_list<N: ToString>(list: &str, wanted: impl IntoIterator<Item = (N, u64)>) {
    let start = format!("#define KILN_{list}_");
    let defined = HEADER.lines().filter_map(|line| line.strip_prefix(&start)?.split_once(' ')).map(|(name, value)| {
        let number = value.strip_prefix("(1 << ").map(|bit| 1 << bit.trim_end_matches(')').parse::<u32>().unwrap());
        (name.to_owned(), number.unwrap_or_else(|| value.parse().unwrap()))
    });
    let wanted = wanted.into_iter().map(|(name, number)| (name.to_string().to_uppercase(), number));
    assert_eq!(defined.collect::<BTreeMap<_, u64>>(), wanted.collect(), "KILN_{list}_*, in ffi/src");
}

fn flags<F: Flags<Bits: Into<u64>>>() -> impl Iterator<Item = (&'static str, u64)> {
    F::FLAGS.iter().map(|flag| (flag.name(), flag.value().bits().into()))
}

#[test]
fn the_numbers_are_the_librarys() {
    assert_list("CHIP", Chip::ALL.iter().zip(1..));
    assert_list("OP", Op::ALL.iter().map(|op| op.name()).zip(0..));
    assert_list("STAGE", Stage::ALL.iter().map(|stage| stage.name()).zip(0..));
    assert_list("SPACE", Space::ALL.iter().map(|space| space.name()).zip(0..));
    assert_list("RESOURCE", Resource::ALL.iter().map(|resource| resource.name()).zip(0..));
    assert_list("DIM", Dim::ALL.iter().map(|dim| dim.name()).zip(0..));
    assert_list("LAYOUT", LayoutKind::ALL.iter().map(|kind| kind.name()).zip(0..));
    assert_list("ATOMIC", AtomicOp::ALL.iter().map(|op| op.name()).zip(0..));
    assert_list("TYPE", (0..=Type::F64.to_byte()).map(Type::from_byte).zip(0..));
    assert_list("PASS", flags::<Passes>());
    assert_list("MODE", flags::<Modes>());
    assert_list("VARIABLE", flags::<VariableFlags>());
    assert_list("MATH", flags::<FastMath>());
    assert_list("LOOP", flags::<LoopHints>());
    assert_list("MEMORY", flags::<MemoryFlags>());
    assert_list("BARRIER", flags::<Barrier>());
    use texture::*;
    let names = ["image", "sampler", "coordinate", "level", "reference", "offset", "ddx", "ddy", "min_lod", "operands"];
    let places = [IMAGE, SAMPLER, COORDINATE, LEVEL, REFERENCE, OFFSET, DDX, DDY, MIN_LOD, OPERANDS];
    assert_list("TEXTURE", names.into_iter().zip(places.map(|place| place as u64)));
}

#[test]
fn the_built_ins_have_spirvs_numbers() {
    let defined = Vec::from_iter(HEADER.lines().filter_map(|line| line.strip_prefix("#define KILN_BUILT_IN_")));
    assert!(!defined.is_empty());
    for (name, number) in defined.into_iter().map(|line| line.split_once(' ').unwrap()) {
        let built_in = format!("{:?}", spirv::BuiltIn::from_u32(number.parse().unwrap()).unwrap());
        assert_eq!(name.replace('_', ""), built_in.trim_end_matches("EXT").to_uppercase());
    }
}
