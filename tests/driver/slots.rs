//! Slots, uniform registers, the driver's values and the register budget.

use kiln_emulate::simulate;
use shaderkiln::r600::{Abi, Bind, BindingKind, Chip, DriverValueKind, Program, Slots, Target, Uniforms};

use crate::{CHIPS, agree, bits, build, random_case, refusal, shader};

pub fn slots(choose: impl FnOnce(&mut Slots)) -> Slots {
    let mut slots = Slots::PRESET;
    choose(&mut slots);
    slots
}

fn blocks(target: &Target) -> Program<'static> {
    let spirv = shader("blocks.frag");
    agree(&spirv, target, &random_case(&spirv, 1, 6))
}

/// The bank, resource and sampler of each binding.
pub fn numbers(program: &Program) -> Vec<[u8; 3]> {
    program.bindings.iter().map(|binding| [binding.bank, binding.resource, binding.sampler]).collect()
}

pub fn gx2() -> Target<'static> {
    let mut target = Target::new(Chip::Latte);
    target.abi = Abi::Gx2;
    target
}

#[test]
fn presets_number_by_set_and_binding() {
    for chip in CHIPS {
        let mesa = blocks(&Target::new(chip));
        assert_eq!(numbers(&mesa), [[0, 18, 0], [0, 19, 0], [0, 0, 1], [0, 0, 0], [1, 1, 0], [3, 3, 0], [4, 4, 0]]);
    }
    let wanted = [[0, 0, 0], [0, 1, 0], [0, 0, 2], [3, 0x83, 0], [4, 0x84, 0], [0, 0x80, 0], [1, 0x81, 0]];
    assert_eq!(numbers(&blocks(&gx2())), wanted);
}

#[test]
fn chosen_slots_are_used_and_the_rest_go_around_them() {
    let binds = [
        Bind::new(0, 0, slots(|it| (it.resource, it.sampler) = (Some(2), Some(9)))),
        Bind::new(1, 0, slots(|it| (it.bank, it.resource) = (Some(1), Some(18)))),
        Bind::new(7, 7, slots(|it| it.bank = Some(0))),
    ];
    for chip in CHIPS {
        let mut target = Target::new(chip);
        target.binds = &binds;
        target.push_constants = slots(|it| (it.bank, it.offset) = (Some(15), Some(272)));
        let program = blocks(&target);
        assert_eq!(
            numbers(&program),
            [[0, 2, 9], [0, 19, 0], [0, 0, 0], [0, 0, 0], [2, 3, 0], [1, 18, 0], [15, 15, 0]]
        );
        assert_eq!(program.bindings[6].offset, 272);
    }
}

#[test]
fn slots_that_the_chip_lacks_are_refused() {
    for (binding, chosen, cause) in [
        (4, slots(|it| it.bank = Some(15)), "banks for uniform blocks"),
        (3, slots(|it| it.offset = Some(8)), "not a multiple of 16"),
        (3, slots(|it| it.offset = Some(0xFFF0)), "bytes in a uniform block"),
        (0, slots(|it| it.sampler = Some(18)), "18 samplers"),
        (1, slots(|it| it.resource = Some(176)), "176 fetch resources"),
    ] {
        let (binds, mut target) = ([Bind::new(0, binding, chosen)], Target::new(Chip::Cypress));
        target.binds = &binds;
        let message = refusal("blocks.frag", &target);
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn blocks_share_the_constant_file() {
    for chip in [Chip::Rv670, Chip::Rv770, Chip::Latte] {
        let mut target = Target::new(chip);
        target.uniforms = Uniforms::Registers;
        let program = blocks(&target);
        let offsets = program.bindings.iter().filter(|binding| binding.kind.is_block()).map(|block| block.offset);
        assert!(program.registers.constant_file);
        assert_eq!(offsets.collect::<Vec<_>>(), [0, 64, 96, 160]);
        target.push_constants.offset = Some(4096 - 48);
        assert!(refusal("blocks.frag", &target).contains("256 vec4 of uniform registers"));
        let binds =
            [(0, 3), (0, 4), (1, 0)].map(|(set, at)| Bind::new(set, at, slots(|it| it.offset = Some(256 * at as u16))));
        target.binds = &binds;
        blocks(&target);
    }
    for (chip, cause) in [(Chip::Cedar, "from Evergreen on"), (Chip::R600, "at a run-time offset")] {
        let mut target = Target::new(chip);
        target.uniforms = Uniforms::Registers;
        assert!(refusal("blocks.frag", &target).contains(cause));
    }
}

#[test]
fn robust_access_stays_inside_a_block() {
    let spirv = shader("blocks.frag");
    let mut case = random_case(&spirv, 2, 1);
    case.invocations[0].inputs[0].words = vec![3, -9i32 as u32, 0, 0];
    for (chip, uniforms) in [(Chip::Cypress, Uniforms::Blocks), (Chip::Rv730, Uniforms::Registers)] {
        let mut target = Target::new(chip);
        (target.uniforms, target.key.robust_buffer_access) = (uniforms, true);
        blocks(&target);
        let outcome = &simulate(&build(&spirv, &target).unwrap(), &case).unwrap()[0];
        let [rows, _, _, packed] = &case.invocations[0].buffers[..] else { panic!("there are four blocks") };
        assert_eq!(bits(outcome, 0), rows.words[12..]);
        assert!(bits(outcome, 1).iter().all(|word| packed.words.contains(word)));
    }
}

#[test]
fn the_driver_is_asked_for_what_the_chip_lacks() {
    use DriverValueKind::*;
    let spirv = shader("supplied.vert");
    for chip in CHIPS {
        let mut target = Target::new(chip);
        target.push_constants = slots(|it| (it.bank, it.offset) = (Some(15), Some(2048)));
        let program = agree(&spirv, &target, &random_case(&spirv, 3, 8));
        let mut kinds: Vec<_> = program.driver_values.iter().map(|value| value.kind).collect();
        kinds.sort_by_key(|&kind| kind as u8);
        assert_eq!(kinds.pop(), Some(VertexOffset));
        let all = [BaseVertex, BaseInstance, DrawIndex, Cubes, BufferSize, BufferSize, TexelChannels];
        assert_eq!(kinds, all[..if chip.generation().is_evergreen_or_later() { 4 } else { 7 }]);
        let block = program.bindings.last().unwrap();
        assert_eq!((block.kind, block.bank), (BindingKind::DriverValues, 15));
        target.push_constants.offset = Some(128);
        assert!(refusal("supplied.vert", &target).contains("where the driver's values are"));
    }
}

#[test]
fn storage_that_may_change_is_bound_uncached() {
    let shaders = [("volatile-read-only.comp", &[true; 3][..]), ("cached.comp", &[false, true, true, true, false])];
    for (name, wanted) in shaders {
        let program = build(&shader(name), &Target::new(Chip::Cypress)).unwrap();
        assert_eq!(program.bindings.iter().map(|binding| binding.is_uncached).collect::<Vec<_>>(), wanted, "{name}");
    }
}

#[test]
fn gx2_has_driver_values_only_where_it_is_told() {
    let (spirv, mut target) = (shader("supplied.vert"), gx2());
    assert!(refusal("supplied.vert", &target).contains("a value that the driver must supply"));
    target.driver_values = slots(|it| (it.bank, it.offset) = (Some(0), Some(32)));
    let program = agree(&spirv, &target, &random_case(&spirv, 4, 4));
    assert!(program.bindings.iter().any(|binding| (binding.kind, binding.bank) == (BindingKind::PushConstants, 1)));
    target.uniforms = Uniforms::Registers;
    target.driver_values.offset = Some(64);
    agree(&spirv, &target, &random_case(&spirv, 4, 4));
}

#[test]
fn a_fragment_shader_reads_samples_attachments_layers_and_distances() {
    let spirv = shader("supplied.frag");
    for chip in CHIPS {
        let mut case = random_case(&spirv, 5, 4);
        case.invocations[1].frag_coord = Some([5.5, 3.5, 0.5, 1.0]);
        let program = agree(&spirv, &Target::new(chip), &case);
        assert_eq!(program.driver_values[0].kind, DriverValueKind::SamplePositions);
    }
}

#[test]
fn a_pixel_knows_whether_it_is_a_helper() {
    let spirv = shader("helpers.frag");
    for chip in CHIPS {
        agree(&spirv, &Target::new(chip), &random_case(&spirv, 7, 8));
    }
}

#[test]
fn scratch_memory_is_refused_where_there_is_none() {
    let (spirv, mut target) = (shader("table.vert"), gx2());
    let case = random_case(&spirv, 6, 5);
    assert!(refusal("table.vert", &target).contains("scratch memory"));
    target.max_gprs = Some(72);
    assert_eq!(agree(&spirv, &target, &case).registers.scratch_dwords, 0);
    (target.abi, target.max_gprs) = (Abi::Mesa, Some(48));
    assert!(agree(&spirv, &target, &case).registers.scratch_dwords >= 240);
    target.forbid_scratch = true;
    assert!(refusal("table.vert", &target).contains("scratch memory"));
}
