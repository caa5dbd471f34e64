//! The comparison of a pair's varyings by name.

use shaderkiln::{Options, compare_varyings};

use crate::{memory, shader};

/// Each mismatch as `vertex>fragment`, with an `x` before it if the names are crossed.
fn mismatches(pair: [&[u8]; 2], options: &Options) -> Vec<String> {
    let mut found = Vec::new();
    compare_varyings(pair, memory(), [options; 2], &mut |it| {
        found.push(format!("{}{}>{}", if it.is_crossed { "x " } else { "" }, it.vertex, it.fragment).replace('"', ""));
    })
    .unwrap();
    found
}

/// Of two shaders with a float at each location, all of which are read.
fn of_names(outputs: &[&str], inputs: &[&str]) -> Vec<String> {
    let declare = |space, names: &[&str]| -> String {
        names.iter().enumerate().map(|(at, name)| format!("@{name} = variable {space} f32 location={at}\n")).collect()
    };
    let loads: String =
        inputs.iter().enumerate().map(|(at, name)| format!("%{} = load f32 @{name}, 0\n", at + 1)).collect();
    let vertex = format!("kiln-ir 1\nshader vertex\n{}entry:\nreturn\n", declare("output", outputs));
    let fragment = format!("kiln-ir 1\nshader fragment\n{}entry:\n{loads}return\n", declare("input", inputs));
    mismatches([vertex.as_bytes(), fragment.as_bytes()], &Options::default())
}

#[test]
fn names_that_differ_only_in_their_side_are_alike() {
    let outputs = ["outColour", "vUV", "vs_normal", "tint_out", "out.var.TEXCOORD0", "depth"];
    assert_eq!(of_names(&outputs, &["inColour", "fUV", "fragNormal", "tint", "in.var.TEXCOORD0", "depth"]), [""; 0]);
}

#[test]
fn other_names_do_not_match() {
    assert_eq!(of_names(&["colour", "uv0", "a"], &["fog", "uv1", "b"]), ["colour>fog", "uv0>uv1", "a>b"]);
    assert_eq!(of_names(&["outA", "outB"], &["inB", "inA"]), ["outA>inB", "outB>inA"]);
}

#[test]
fn crossed_names_are_told_even_if_they_are_alike() {
    assert_eq!(of_names(&["vColour", "colour"], &["colour"]), ["x vColour>colour"]);
    assert_eq!(of_names(&["uv", "unread", "normal"], &["uv", "normal"]), ["x unread>normal"]);
}

#[test]
fn blocks_go_by_their_type_and_structs_by_their_variable() {
    let (pair, mut options) = (["named-blocks.vert", "named-blocks.frag"].map(shader), Options::default());
    let mut found = mismatches([&pair[0], &pair[1]], &options);
    found.sort();
    assert_eq!(found, ["VS_OUT.colour>FS_IN.fog", "x Near.value>Far.value", "x key.tint>fill.tint"]);
    options.strip_names = true;
    assert_eq!(mismatches([&pair[0], &pair[1]], &options), [""; 0]);
}
