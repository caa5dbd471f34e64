//! Outputs that are indexed at run time.

use shaderkiln::r600::Target;
use shaderkiln::{Options, Passes};

use crate::{CHIPS, Verified, verified};

/// Stores at `%i * stride + offset`, and passes on what is then at `%j` likewise.
fn indexed(output: &str, elements: u32, stride: u32, offset: u32, ty: &str) -> String {
    format!(
        "kiln-ir 1\nshader vertex\n@in = variable input f32x4 location=0\n@index = variable input i32x2 location=1
        @out = variable output {output} location=0\n@copy = variable output {ty} location=20
        %data = load {ty} @in, 0\n%first = load i32 @index, 0\n%second = load i32 @index, 4
        %i = urem %first, {elements}\n%j = urem %second, {elements}
        %to = mul %i, {stride}\n%from = mul %j, {stride}\n%into = add %to, {offset}\n%out_of = add %from, {offset}
        store @out, %into, %data\n%back = load {ty} @out, %out_of\nstore @copy, 0, %back\nreturn\n"
    )
}

fn on_each_chip(shader: &str, passes: Passes) -> [Verified; CHIPS.len()] {
    let mut options = Options::default();
    options.passes = passes;
    CHIPS.map(|chip| verified(shader, &Target::new(chip), &options, 0.0))
}

#[test]
fn a_small_one_takes_selects_and_no_array() {
    for shader in [
        indexed("f32x4", 4, 4, 0, "f32"),
        indexed("f32x3 bytes=16", 3, 4, 0, "f32"),
        indexed("f32x4 bytes=32", 2, 16, 0, "f32x4"),
        indexed("f32x4 bytes=64", 4, 16, 8, "f32x2"),
        indexed("f32x4 bytes=64", 2, 32, 20, "f32"),
        indexed("f32 bytes=128", 8, 16, 0, "f32"),
        indexed("f32x4 bytes=80", 4, 4, 32, "f32"),
    ] {
        let [plain, optimised] = [Passes::empty(), Passes::all()].map(|passes| on_each_chip(&shader, passes));
        for (plain, program) in plain.iter().zip(optimised) {
            assert!(!program.listing.contains("MOVA"), "{shader}\n{}", program.listing);
            assert!(plain.counts.groups <= 2 * program.counts.groups, "{shader}\n{}", plain.listing);
        }
    }
}

#[test]
fn a_larger_one_is_an_array() {
    for program in on_each_chip(&indexed("f32x4 bytes=272", 17, 16, 0, "f32x4"), Passes::all()) {
        assert!(program.listing.contains("MOVA"), "{}", program.listing);
    }
}
