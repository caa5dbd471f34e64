//! Attributes, varyings and colours.

use shaderkiln::ir::Type;
use shaderkiln::r600::{Chip, Target};
use shaderkiln::{Options, compile, compile_pair};

use super::{CHIPS, agrees, random_case, strict};
use crate::ARENA_BYTES;

/// Copies each component of an input to an output, negated. With `is_nested`, that is done under an if.
fn passing(stage: &str, ty: Type, decorations: &str, is_nested: bool) -> String {
    let (scalar, step) = (ty.scalar(), ty.scalar().bytes().max(4));
    let component = |lane: u32| {
        let (at, negation) = (lane * step, if ty.is_float() { "fneg" } else { "sub 0," });
        let align = step.min(4);
        format!(
            "%{lane} = load {scalar} @in, {at} align={align}\n%n{lane} = {negation} %{lane}\nstore @out, {at}, %n{lane} align={align}\n"
        )
    };
    let body: String = (0..ty.lanes() as u32).map(component).collect();
    let (test, bytes) = ("%u = load f32 @u, 0\n%c = flt 0.0, %u", ty.lanes() as u32 * step);
    let body = if is_nested {
        format!("{test}\nbranch %c, then, done merge done\nthen:\n{body}jump done\ndone:\n")
    } else {
        body
    };
    format!(
        "kiln-ir 1\nshader {stage}\n@u = variable uniform bytes=4\n@in = variable input {ty} location=1 bytes={bytes} {decorations}\n\
         @out = variable output {ty} location=3 bytes={bytes} {decorations}\nentry:\n{body}return\n"
    )
}

#[test]
fn every_type_passes_through_both_stages() {
    let types =
        [(Type::I8, "flat signed"), (Type::I16, "flat"), (Type::F16, ""), (Type::I64, "flat"), (Type::F64, "flat")];
    let mut chips = CHIPS.into_iter().cycle();
    for (scalar, decorations) in types {
        for (lanes, stage) in (1..=4).flat_map(|lanes| [(lanes, "vertex"), (lanes, "fragment")]) {
            for is_nested in [false, true] {
                let shader = passing(stage, scalar.with_lanes(lanes), decorations, is_nested);
                agrees(&shader, &Target::new(chips.next().unwrap()), &strict(), &random_case(&shader, 4));
            }
        }
    }
}

#[test]
fn three_doubles_take_a_location_and_a_half_of_raw_dwords() {
    let shader =
        "kiln-ir 1\nshader vertex\n@in = variable input f64x3 location=1\n@out = variable output f64x3 location=4
        %all = load f64x3 @in, 0\nstore @out, 0, %all\nreturn\n";
    let (mut memory, target) = (vec![0; ARENA_BYTES], Target::new(Chip::Rv730));
    agrees(shader, &target, &strict(), &random_case(shader, 4));
    let program = compile(shader.as_bytes(), &mut memory, &Options::default(), &target).unwrap();
    let places = [program.inputs, program.outputs]
        .map(|list| list.iter().map(|it| (it.location, it.components, it.is_integer)).collect::<Vec<_>>());
    assert_eq!(places, [[(1, 0xF, true), (2, 0x3, true)], [(4, 0xF, true), (5, 0x3, true)]]);
}

#[test]
fn a_pair_is_linked_by_the_dwords_of_its_doubles() {
    let vertex =
        |lanes| passing("vertex", Type::F64.with_lanes(lanes), "flat", false).replace("location=3", "location=1");
    let fragment = passing("fragment", Type::F64.with_lanes(4), "flat", false);
    let link = |vertex: String| {
        let (inputs, options) = ([vertex.as_bytes(), fragment.as_bytes()], Options::default());
        compile_pair(inputs, &mut vec![0; ARENA_BYTES], [&options; 2], &Target::new(Chip::Cayman)).map(drop)
    };
    link(vertex(4)).unwrap();
    let refusal = link(vertex(3)).unwrap_err().to_string();
    assert!(refusal.contains("more components") && refusal.contains("location 2"), "{refusal}");
}
