//! Under GX2, `layout(binding = N)` in set 0 is slot N.

use shaderkiln::r600::{Bind, BindingKind, Target, Uniforms};

use crate::slots::{gx2, numbers, slots};
use crate::{agree, build, random_case, shader};

const BLOCK: &str = "uniform bytes=16";
const SAMPLED: &str = "opaque sampled_texture 2d f32x4";
const TEXTURE: &str = "opaque texture 2d f32x4";
const SAMPLER: &str = "opaque sampler";

/// Declares a variable for each row, in the order of (set, binding), and requires the row's slot.
#[track_caller]
fn require(target: &Target, rows: &[(&str, &str, u8)]) {
    let lines = rows.iter().enumerate().map(|(at, (kind, place, _))| format!("@v{at} = variable {kind} {place}\n"));
    let loose = "@loose = layout struct \"gl_DefaultUniformBlock\" count=1, vector f32x4 \"tint\"";
    let text = format!("kiln-ir 1\nshader fragment\n{loose}\n{}entry:\n    return\n", lines.collect::<String>());
    let bindings = build(text.as_bytes(), target).unwrap().bindings;
    let got = bindings.iter().map(|it| match it.kind {
        BindingKind::Texture => [it.resource; 2],
        BindingKind::Sampler => [it.sampler; 2],
        BindingKind::SampledTexture => [it.resource, it.sampler],
        _ => [it.bank, it.resource - 0x80],
    });
    assert_eq!(got.collect::<Vec<_>>(), rows.iter().map(|row| [row.2; 2]).collect::<Vec<_>>());
}

#[test]
fn bindings_keep_their_numbers_in_both_modes() {
    let (spirv, mut target) = (shader("binding-numbers.frag"), gx2());
    let case = random_case(&spirv, 1, 2);
    assert_eq!(numbers(&agree(&spirv, &target, &case)), [[0, 1, 1], [2, 0x82, 0], [0, 3, 3]]);
    target.uniforms = Uniforms::Registers;
    assert_eq!(numbers(&agree(&spirv, &target, &case)), [[0, 1, 1], [0, 0, 0], [0, 3, 3]]);
    require(&gx2(), &[(BLOCK, "binding=15", 15), (TEXTURE, "binding=16", 16), (SAMPLER, "binding=17", 17)]);
}

#[test]
fn the_others_take_the_lowest_free_slots() {
    require(
        &gx2(),
        &[
            (BLOCK, "", 0),
            (BLOCK, "binding=2", 2),
            (BLOCK, "binding=15 elements=2 elements", 3),
            (BLOCK, "binding=16", 1),
            (BLOCK, "binding=258", 5),
            (BLOCK, "set=1 binding=9", 6),
            ("push_constant bytes=16", "", 7),
        ],
    );
    require(
        &gx2(),
        &[
            (TEXTURE, "", 0),
            (SAMPLER, "binding=1", 1),
            (SAMPLED, "binding=18", 2),
            (TEXTURE, "set=1 binding=5", 1),
            (SAMPLER, "set=1 binding=6", 0),
        ],
    );
}

#[test]
fn an_array_displaces_only_what_it_covers() {
    let array = "binding=1 elements=2 elements";
    require(&gx2(), &[(SAMPLED, "", 0), (SAMPLED, array, 1), (SAMPLED, "binding=2", 4), (SAMPLED, "binding=3", 3)]);
}

#[test]
fn variables_on_one_binding_share_its_slot_unless_that_is_0() {
    require(&gx2(), &[(SAMPLED, "binding=4", 4), (TEXTURE, "binding=4", 4), (BLOCK, "binding=4", 4)]);
    require(&gx2(), &[(SAMPLED, "", 0), (SAMPLED, "", 2), (BLOCK, "", 0), (SAMPLED, "binding=1", 1)]);
    require(&gx2(), &[(BLOCK, "layout=@loose", 1), (BLOCK, "", 0)]);
    require(&gx2(), &[(BLOCK, "binding=3 layout=@loose", 3)]);
}

#[test]
fn the_drivers_choices_come_first() {
    let binds = [Bind::new(0, 5, slots(|it| it.bank = Some(1))), Bind::new(0, 6, slots(|it| it.resource = Some(3)))];
    let mut target = gx2();
    (target.binds, target.driver_values.bank) = (&binds, Some(0));
    require(
        &target,
        &[
            (BLOCK, "", 3),
            (BLOCK, "binding=1", 4),
            (BLOCK, "binding=2", 2),
            (SAMPLED, "binding=3", 0),
            (BLOCK, "binding=5", 1),
            (SAMPLED, "binding=6", 3),
        ],
    );
}
