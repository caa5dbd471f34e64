//! What the chip asks of fetches and memory writes, beyond the right arithmetic.

use kiln_emulate::simulator::{FaultKind, Machine, Quad, Rat, Resource, Simulator};
use kiln_emulate::{Case, Interpreter, Outcome, simulate};
use serde_json::json;
use shaderkiln::internal::isa::cf1;
use shaderkiln::r600::check::emulator_gaps;
use shaderkiln::r600::{Chip, Target};
use shaderkiln::with_ir;

use crate::{
    CHIPS, LATE_CHIPS, agree, agree_within, bits, build, lines_with, memory, random_case, shader, unoptimised,
};

const ONE: u32 = 1f32.to_bits();

/// One invocation, with these buffers at bindings 0 and up, and one word at location 0.
fn case_with(buffers: &[Vec<u32>], input: u32) -> Case {
    let buffers: Vec<_> =
        (0..).zip(buffers).map(|(binding, words)| json!({"set": 0, "binding": binding, "words": words})).collect();
    let case = json!({"invocations": [{"buffers": buffers, "inputs": [{"location": 0, "words": [input]}]}]});
    Case::from_json(case.to_string().as_bytes()).unwrap()
}

fn robust(chip: Chip) -> Target<'static> {
    let mut target = Target::new(chip);
    target.key.robust_buffer_access = true;
    target
}

#[test]
fn only_valid_pixels_loop_round_an_atomic_and_read_its_result() {
    for chip in LATE_CHIPS {
        let program = agree(&shader("atomic-loop.frag"), &Target::new(chip), &case_with(&[vec![ONE]], ONE));
        for name in ["LOOP_START_DX10", "MEM_RAT", "TEX @"] {
            assert!(matches!(&lines_with(&program, name)[..], [line] if line.contains("valid_pixel")), "{chip} {name}");
        }
        let outcome = simulate(&program, &case_with(&[vec![ONE]], ONE)).unwrap().remove(0);
        assert_eq!(outcome.buffers[0].words[0].bits, 2f32.to_bits());
        assert!(outcome.executed.groups.unwrap() < 24);
    }
}

#[test]
fn a_helper_that_enters_such_a_loop_never_leaves() {
    let program = build(&shader("atomic-wait.frag"), &Target::new(Chip::Cypress)).unwrap();
    let address: usize = lines_with(&program, "LOOP_START_DX10")[0][..4].parse().unwrap();
    let run = |cleared: u32| {
        let (mut code, mut machine, mut quad) = (program.code.to_vec(), Machine::default(), Quad::default());
        code[2 * address + 1] &= !cleared;
        let slots = &program.bindings[0];
        machine.buffers.push(vec![ONE]);
        machine.rats.insert(slots.rat.into(), Rat::Buffer(0));
        machine.resources.insert(slots.return_resource.into(), Resource::Returns(slots.rat.into()));
        machine.step_limit = 2000;
        quad.parameters.insert(program.inputs[0].semantic, [[ONE; 4]; 3]);
        quad.pixels[3].helper = true;
        let outcome = Simulator::new(&code, &program.registers).unwrap().run_quads(&mut machine, &[quad]);
        outcome.map(|_| f32::from_bits(machine.buffers[0][0])).map_err(|fault| fault.kind)
    };
    assert_eq!(run(0), Ok(1.25));
    assert_eq!(run(cf1::VALID_PIXEL_MODE.on(Chip::Cypress.generation()).mask()), Err(FaultKind::StepLimit));
}

#[test]
fn a_loop_outlasts_the_loop_constant() {
    let sum = (0..5000).fold(1u32, |sum, round| sum.wrapping_mul(3).wrapping_add(round));
    for chip in LATE_CHIPS {
        let program = build(&shader("long-loop.comp"), &Target::new(chip)).unwrap();
        assert_eq!(simulate(&program, &case_with(&[vec![0; 2]], 0)).unwrap()[0].buffers[0].words[1].bits, sum);
    }
}

#[test]
fn a_return_slot_is_waited_for_before_it_is_used_again() {
    let spirv = shader("two-returning-atomics.comp");
    for chip in LATE_CHIPS {
        agree(&spirv, &Target::new(chip), &case_with(&[(0..2112).collect()], 0));
    }
}

#[test]
fn an_unread_return_is_waited_for_on_every_path() {
    let spirv = shader("unread-returns.comp");
    for (chip, seed) in LATE_CHIPS.into_iter().zip(1..) {
        for path in 0..7 {
            let mut case = random_case(&spirv, seed, 1);
            case.invocations[0].buffers[0].words = (path..path + 8).collect();
            agree(&spirv, &Target::new(chip), &case);
        }
    }
}

#[test]
fn a_cube_of_an_array_is_chosen_as_each_generation_does() {
    let spirv = shader("cube-array.frag");
    for chip in CHIPS.into_iter().chain([Chip::Latte]) {
        let mut case = random_case(&spirv, 1, 4);
        for (invocation, layer) in case.invocations.iter_mut().zip([-1f32, 0.7, 1.6, 40.0]) {
            invocation.inputs[0].words[3] = layer.to_bits();
        }
        let program = agree_within(&spirv, &Target::new(chip), &case, 1e-4);
        assert_eq!(lines_with(&program, "SET_CUBEMAP_INDEX").is_empty(), chip.generation().is_evergreen_or_later());
    }
}

/// Requires what the interpreter gives when it checks each byte.
fn agree_robustly(spirv: &[u8], chip: Chip, case: &Case) {
    let wanted = with_ir(spirv, memory(), &unoptimised(), |ir, _| {
        let mut interpreter = Interpreter::new(ir);
        interpreter.robust_buffer_access = true;
        interpreter.run(case)
    });
    let (wanted, got) = (wanted.unwrap(), simulate(&build(spirv, &robust(chip)).unwrap(), case));
    assert!(!wanted[0].unspecified);
    let got = got.unwrap_or_else(|fault| panic!("{chip}: {fault}"));
    Outcome::all_admit(&wanted, &got, 0.0).unwrap_or_else(|miss| panic!("{chip}: {miss}"));
}

#[test]
fn a_robust_copy_stops_at_the_end_of_each_buffer() {
    let spirv = shader("robust-storage.comp");
    for chip in [Chip::Cedar, Chip::Barts, Chip::Cayman] {
        for [from, to] in [[9, 256], [10, 256], [11, 256], [256, 10]] {
            agree_robustly(&spirv, chip, &case_with(&[(ONE..ONE + from).collect(), vec![ONE; to as usize]], 0));
        }
        let plain = build(&spirv, &Target::new(chip)).unwrap();
        assert_eq!(lines_with(&plain, "FETCH").len(), 1);
        let overruns = simulate(&plain, &case_with(&[vec![ONE; 9], vec![ONE; 256]], 0)).is_err();
        assert_eq!(overruns, chip != Chip::Cayman);
    }
}

#[test]
fn a_robust_load_is_checked_at_constant_and_wrapping_offsets() {
    for offset in ["8", "16", "65540", "4294967288", "%scaled", "%moved"] {
        let shader = format!(
            "kiln-ir 1\nshader vertex\n@words = variable global bytes=16 non_writable\n@index = variable input i32\n\
             @out = variable output i32x4\n%index = load i32 @index, 0\n%scaled = shl %index, 4\n\
             %moved = add %scaled, 8\n%four = load i32x4 @words, {offset}\nstore @out, 0, %four\nreturn\n"
        );
        for chip in CHIPS.into_iter().chain([Chip::Latte]) {
            for index in [0, 1, 2, 1 << 28, (1 << 30) + 1, u32::MAX] {
                let case = case_with(&[(1..6).collect()], index);
                // Cayman's one fetch does not go on from the last offset to the first, and zeros are as good.
                if chip == Chip::Cayman && (offset == "4294967288" || offset == "%moved" && index == u32::MAX) {
                    let program = build(shader.as_bytes(), &robust(chip)).unwrap();
                    assert_eq!(bits(&simulate(&program, &case).unwrap()[0], 0), [0; 4]);
                } else {
                    agree_robustly(shader.as_bytes(), chip, &case);
                }
            }
        }
    }
}

/// The block ends one word into its last row, so a whole vector from there would cross its end.
#[test]
fn a_robust_uniform_fetch_stays_out_of_a_short_last_row() {
    let shader = "kiln-ir 1\nshader vertex\n@block = variable uniform bytes=36\n@index = variable input i32\n\
        @out = variable output i32x4\n%index = load i32 @index, 0\n%at = shl %index, 4\n\
        %row = load i32x4 @block, %at\nstore @out, 0, %row\nreturn\n";
    for chip in CHIPS.into_iter().chain([Chip::Latte]) {
        let program = build(shader.as_bytes(), &robust(chip)).unwrap();
        let outcome = simulate(&program, &case_with(&[(1..13).collect()], 9)).unwrap().remove(0);
        assert_eq!(bits(&outcome, 0), [5, 6, 7, 8], "{chip}");
    }
}

#[test]
fn a_buffer_s_size_is_asked_for_with_a_format_and_no_index_offset() {
    for chip in LATE_CHIPS {
        let program = agree(&shader("buffer-length.comp"), &Target::new(chip), &case_with(&[vec![0; 7]], 0));
        let query = lines_with(&program, "GET_BUFFER_RESINFO").remove(0);
        assert!(query.ends_with(" format=34 norm signed") && !query.contains("per_"), "{query}");
    }
}

#[test]
fn a_helper_is_found_by_a_buffer_fetch_or_on_latte_by_a_loop() {
    let shader = "kiln-ir 1\nshader fragment\n@helper = variable input i32 built_in=HelperInvocation\n\
        @out = variable output f32\n%flag = load i32 @helper, 0\n%is_helper = ne %flag, 0\n\
        %x = select f32 %is_helper, 3.0, 1.0\n%slope = ddx %x\n%sum = fadd %slope, %x\nstore @out, 0, %sum\nreturn\n";
    for chip in CHIPS.into_iter().chain([Chip::Latte]) {
        let program = build(shader.as_bytes(), &Target::new(chip)).unwrap();
        assert_eq!(bits(&simulate(&program, &case_with(&[], 0)).unwrap()[0], 0)[0], 3f32.to_bits(), "{chip}");
        let counts = ["GET_GRADIENTS_H", "FETCH", "LOOP_START"].map(|name| lines_with(&program, name).len());
        assert_eq!(counts, if chip == Chip::Latte { [1, 0, 1] } else { [1, 1, 0] }, "{chip}");
        if chip == Chip::Latte {
            emulator_gaps(program.code, |word, gap| panic!("word {word}: {gap}"));
        }
    }
}

#[test]
fn scratch_is_read_in_the_clause_that_mesa_uses() {
    let spirv = shader("skinning.vert");
    for (chip, clause) in [(Chip::Rv730, "VTX"), (Chip::Cedar, "VTX"), (Chip::Cypress, "VTX"), (Chip::Cayman, "TEX")] {
        let mut target = Target::new(chip);
        target.max_gprs = Some(4);
        let program = build(&spirv, &target).unwrap();
        let (mut open, mut reads) = (String::new(), 0);
        for line in lines_with(&program, "") {
            if line.contains(" count=") {
                open = line;
            } else if line.contains("scratch[") && line.contains("MEMORY") {
                assert!(open.contains(clause), "{chip}: {open}");
                reads += 1;
            }
        }
        assert_ne!(reads, 0, "{chip}");
    }
}
