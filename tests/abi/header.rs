//! The header keeps every promise of the frozen ones.

use std::collections::BTreeSet;
use std::fs;

pub const HEADER: &str = include_str!("../../include/kiln.h");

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
