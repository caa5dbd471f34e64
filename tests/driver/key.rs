//! The pipeline key.

use std::collections::BTreeMap;

use kiln_emulate::simulator::{self, Machine, Quad, Simulator};
use shaderkiln::r600::check::first_complaint;
use shaderkiln::r600::{PipelineKey, Target};

use crate::{CHIPS, build, shader};

const FRONT: [f32; 4] = [0.125, 0.25, 0.375, 0.5];
const BACK: [f32; 4] = [2.0, 3.0, 4.0, 5.0];
const REVERSED: [f32; 4] = [0.5, 0.375, 0.25, 0.125];
/// Mesa's semantic id of location 0.
const FIRST_ID: u8 = 33;

/// Requires these colour targets, and no others, on every chip. `None` is an export with nothing in it.
#[track_caller]
fn exports(choose: impl FnOnce(&mut PipelineKey), back_facing: bool, wanted: &[Option<[f32; 4]>]) {
    exports_channels(
        choose,
        back_facing,
        &Vec::from_iter(wanted.iter().map(|colour| colour.map_or([None; 4], |all| all.map(Some)))),
    );
}

#[track_caller]
fn exports_channels(choose: impl FnOnce(&mut PipelineKey), back_facing: bool, wanted: &[[Option<f32>; 4]]) {
    let mut key = PipelineKey::default();
    choose(&mut key);
    let parameters =
        BTreeMap::from([(2, FRONT), (9, BACK)].map(|(at, value)| (FIRST_ID + at, [value.map(f32::to_bits); 3])));
    let quad = [Quad { parameters, back_facing, ..Quad::default() }];
    for chip in CHIPS {
        let mut target = Target::new(chip);
        target.key = key;
        let program = build(&shader("blend.frag"), &target).unwrap();
        first_complaint(program.code, chip, Some(&program.registers)).unwrap();
        let run = Simulator::new(program.code, &program.registers).unwrap().run_quads(&mut Machine::default(), &quad);
        let got: Vec<_> = run.unwrap().invocations.remove(0).exports.into_iter().collect();
        assert_eq!(got.len(), wanted.len(), "{chip}");
        for ((number, wanted), (target, got)) in (0..).zip(wanted).zip(got) {
            assert_eq!(target, simulator::Target::Colour(number));
            assert_eq!(got.map(Result::ok), wanted.map(|part| part.map(f32::to_bits)), "{chip}");
        }
    }
}

#[test]
fn each_bound_target_gets_one_export() {
    exports(|key| key.colour_targets = Some(1), false, &[Some(FRONT)]);
    exports(|key| key.colour_targets = Some(3), false, &[Some(FRONT), None, None]);
}

#[test]
fn with_no_target_the_alpha_is_left_for_the_alpha_test() {
    exports_channels(|key| key.colour_targets = Some(0), false, &[[None, None, None, Some(FRONT[3])]]);
}

#[test]
fn the_second_blend_source_is_target_1() {
    exports(|key| (key.colour_targets, key.dual_source) = (Some(1), true), false, &[Some(FRONT), Some(REVERSED)]);
}

#[test]
fn alpha_becomes_one() {
    let opaque = |[r, g, b, _]: [f32; 4]| Some([r, g, b, 1.0]);
    exports(|key| key.alpha_to_one = true, false, &[opaque(FRONT), opaque(REVERSED)]);
}

#[test]
fn a_back_face_reads_the_back_colour() {
    let two_sided = |key: &mut PipelineKey| (key.colour_targets, key.two_sided_colours[1]) = (Some(1), Some([2, 9]));
    exports(two_sided, false, &[Some(FRONT)]);
    exports(two_sided, true, &[Some(BACK)]);
    exports(|key| key.colour_targets = Some(1), true, &[Some(FRONT)]);
}
