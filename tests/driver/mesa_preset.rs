//! `Abi::Mesa`, against the numbers of Mesa 25's r600 driver.

use shaderkiln::r600::{Chip, DriverValueKind, Program, Target, Uniforms, Varying};

use crate::{CHIPS, LATE_CHIPS, agree, build, random_case, shader};

/// Its bank 15 has eight clip planes, and then at most 32 bytes for each of 32 textures.
const BYTES_IN_USE: u16 = 8 * 16 + 32 * 32;

fn run(name: &str, target: &Target) -> Program<'static> {
    let spirv = shader(name);
    agree(&spirv, target, &random_case(&spirv, 1, 4))
}

fn draw_offsets(program: &Program) -> Vec<u16> {
    use DriverValueKind::*;
    let offset = |kind| program.driver_values.iter().find(|value| value.kind == kind).map(|value| value.offset);
    [BaseVertex, BaseInstance, DrawIndex].into_iter().filter_map(offset).collect()
}

#[test]
fn the_values_of_a_draw_lie_past_all_of_mesas() {
    for chip in CHIPS {
        let target = Target::new(chip);
        let offsets = ["instance-index.vert", "supplied.vert"].map(|name| draw_offsets(&run(name, &target)));
        assert_eq!(offsets, [&[1212][..], &[1180, 1212, 1244]]);
        assert!(offsets.concat().iter().all(|&offset| offset >= BYTES_IN_USE));
    }
}

#[test]
fn in_a_place_of_the_drivers_own_they_come_first() {
    let places: [fn(&mut Target); 3] = [
        |it| it.driver_values.bank = Some(3),
        |it| it.driver_values.offset = Some(2048),
        |it| it.uniforms = Uniforms::Registers,
    ];
    for choose in places {
        let mut target = Target::new(Chip::Rv770);
        choose(&mut target);
        assert_eq!(draw_offsets(&run("instance-index.vert", &target)), [4]);
    }
}

/// An id is one more than the varying's slot in `gl_varying_slot`, and the layer and the viewport are each in x.
#[test]
fn semantic_ids_are_mesas() {
    let ids = |varyings: &[Varying]| {
        let mut ids: Vec<_> = varyings.iter().map(|varying| (varying.semantic, varying.components)).collect();
        ids.sort_unstable();
        ids
    };
    for target in CHIPS.map(Target::new) {
        let (inputs, outputs) = (run("supplied.frag", &target).inputs, run("link.vert", &target).outputs);
        assert_eq!(ids(inputs), [(18, 0b10), (19, 0b10), (23, 1), (24, 1), (33, 0b11), (34, 1)]);
        assert_eq!(ids(outputs), [(18, 1), (23, 1), (33, 0b1111), (35, 0b111), (38, 1)]);
    }
}

#[test]
fn with_no_colour_target_the_first_rat_is_0() {
    for mut target in LATE_CHIPS.map(Target::new) {
        target.key.colour_targets = Some(0);
        assert_eq!(build(&shader("writes.frag"), &target).unwrap().bindings[0].rat, 0);
    }
}
