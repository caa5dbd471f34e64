//! Compute shaders, and storage in the other stages.

use std::io::Write;
use std::process::{Command, Stdio};

use kiln_emulate::{Case, Outcome, Random, simulate};
use serde_json::json;
use shaderkiln::compile;
use shaderkiln::r600::decode::disassemble;
use shaderkiln::r600::registers::{StageRegisters, db_shader_control};
use shaderkiln::r600::{Bind, Chip, Slots, Target};

use crate::{LATE_CHIPS, agree, build, corpus, memory, random_case, refusal, shader, unoptimised};

const SAMPLES: [&str; 4] = ["reduce.comp", "prefix_sum.comp", "histogram.comp", "blur.comp"];

/// Three workgroups, on words that are unlike each other both as integers and as floats.
fn dispatch(spirv: &[u8]) -> Case {
    let (mut case, mut random) = (random_case(spirv, 1, 1), Random::new(&[1]));
    let invocation = &mut case.invocations[0];
    invocation.workgroups = Some([3, 1, 1]);
    for buffer in &mut invocation.buffers {
        buffer.words = (0..1200).map(|_| random.between(0.25, 4.0).to_bits()).collect();
    }
    case
}

#[test]
fn compute_shaders_give_the_interpreters_buffers_and_images() {
    for name in SAMPLES.into_iter().chain(["atomics.comp", "images.comp"]) {
        let spirv = shader(name);
        let case = dispatch(&spirv);
        for chip in LATE_CHIPS {
            let mut target = Target::new(chip);
            let eager = agree(&spirv, &target, &case);
            let plain = compile(&spirv, memory(), &unoptimised(), &target).unwrap();
            let [wanted, got] = [eager, plain].map(|program| simulate(&program, &case).unwrap());
            Outcome::all_admit(&wanted, &got, 0.0).unwrap();
            target.max_gprs = Some(5);
            agree(&spirv, &target, &case);
        }
    }
}

#[test]
fn too_little_shared_memory_or_too_few_waves_are_caught() {
    let spirv = shader("reduce.comp");
    let program = build(&spirv, &Target::new(Chip::Cypress)).unwrap();
    assert_eq!(program.registers.lds_dwords(), 128);
    for less in [1, 1 << 14] {
        let mut short = program;
        let StageRegisters::Compute(registers) = &mut short.registers.stage else { panic!("it is a compute shader") };
        registers.lds_alloc -= less;
        assert!(simulate(&short, &dispatch(&spirv)).is_err());
    }
}

/// The simulator's stores land at once, so it cannot tell.
#[test]
fn stores_are_acknowledged_before_a_barrier_on_buffers() {
    let program = build(&shader("prefix_sum.comp"), &Target::new(Chip::Cypress)).unwrap();
    let listing = disassemble(program.code, Chip::Cypress).to_string();
    let (_, after_the_store) = listing.split_once("MEM_RAT").unwrap();
    let (before_the_barrier, _) = after_the_store.split_once("GROUP_BARRIER").unwrap();
    assert!(before_the_barrier.contains("WAIT_ACK"), "{listing}");
}

#[test]
fn a_discarded_pixel_writes_nothing_more() {
    let spirv = shader("writes.frag");
    let mut case = random_case(&spirv, 1, 1);
    for (chip, [x, y]) in
        LATE_CHIPS.into_iter().flat_map(|chip| [[0.7f32, 0.5], [0.5, 0.5], [0.5, 0.3]].map(|at| (chip, at)))
    {
        case.invocations[0].inputs[0].words[..2].copy_from_slice(&[x, y].map(f32::to_bits));
        let program = agree(&spirv, &Target::new(chip), &case);
        let StageRegisters::Pixel(pixel) = program.registers.stage else { panic!("it is a fragment shader") };
        assert_eq!(db_shader_control::Z_ORDER.get(pixel.db_shader_control), 0, "depth is tested late");
        assert_eq!(program.bindings[0].rat, 2, "RATs follow the colour targets");
    }
}

#[test]
fn the_driver_may_choose_the_rat_but_not_a_colour_targets() {
    let (spirv, mut slots) = (shader("writes.frag"), Slots::PRESET);
    (slots.resource, slots.rat, slots.return_resource) = (Some(4), Some(11), Some(165));
    let (binds, mut target) = ([Bind::new(0, 0, slots)], Target::new(Chip::Cayman));
    target.binds = &binds;
    let buffer = agree(&spirv, &target, &random_case(&spirv, 2, 4)).bindings[0];
    assert_eq!([buffer.resource, buffer.rat, buffer.return_resource], [4, 11, 165]);
    for (rat, cause) in [(1, "the RAT of a colour target"), (12, "limit of 12 colour targets, storage buffers")] {
        slots.rat = Some(rat);
        let (binds, mut target) = ([Bind::new(0, 0, slots)], target);
        target.binds = &binds;
        assert!(refusal("writes.frag", &target).contains(cause));
    }
}

#[test]
fn what_a_chip_cannot_do_is_refused_by_name() {
    let target = Target::new(Chip::Rv770);
    assert_eq!(refusal("reduce.comp", &target), "a compute shader before Evergreen is not supported");
    assert!(refusal("writes.frag", &target).ends_with("before Evergreen is not supported"));
}

/// The back end sees only the optimised IR, but its refusal names an instruction of the module.
#[test]
fn a_refusal_names_the_instruction_that_the_chip_cannot_run() {
    const OP_ATOMIC_I_ADD: u32 = 234;
    let (spirv, mut memory) = (shader("writes.frag"), vec![0; 1 << 20]);
    let error = shaderkiln::compile(&spirv, &mut memory, &Default::default(), &Target::new(Chip::Rv770)).unwrap_err();
    let shaderkiln::Place::Word(word) = error.place() else { panic!("{error}") };
    let opcode = u32::from_le_bytes(spirv.as_chunks().0[word as usize]) & 0xFFFF;
    assert_eq!(opcode, OP_ATOMIC_I_ADD, "{error}");
}

#[test]
#[ignore = "needs lavapipe"]
fn the_samples_give_lavapipes_buffers() {
    let jobs = SAMPLES.map(shader).map(|spirv| (dispatch(&spirv), spirv));
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/driver/dispatch-on-lavapipe");
    let mut lavapipe = Command::new(script).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    write!(lavapipe.stdin.take().unwrap(), "{}", json!(jobs)).unwrap();
    let answers: [Vec<Vec<u32>>; 4] = serde_json::from_slice(&lavapipe.wait_with_output().unwrap().stdout).unwrap();
    for ((name, (case, spirv)), theirs) in SAMPLES.into_iter().zip(&jobs).zip(answers) {
        assert!(case.invocations[0].buffers.iter().zip(&theirs).any(|(before, after)| before.words != *after));
        for chip in LATE_CHIPS {
            let program = compile(spirv, memory(), &Default::default(), &Target::new(chip)).unwrap();
            let buffers = simulate(&program, case).unwrap().remove(0).buffers;
            let ours: Vec<Vec<_>> = buffers.iter().map(|it| it.words.iter().map(|word| word.bits).collect()).collect();
            assert!(ours == theirs, "{name} on {chip}");
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_applications_compute_shaders_give_the_interpreters_buffers() {
    let shaders: Vec<_> = corpus::shaders("apps").into_iter().filter(|shader| shader.stage == "compute").collect();
    corpus::test_each(&shaders, |_, spirv| {
        // Their workgroups cover more words than a random buffer has.
        let mut case = random_case(spirv, 1, 1);
        case.invocations[0].workgroups = None;
        case.invocations[0].buffers.iter_mut().for_each(|buffer| buffer.words = buffer.words.repeat(3));
        for chip in LATE_CHIPS {
            agree(spirv, &Target::new(chip), &case);
        }
        Ok(())
    });
}
