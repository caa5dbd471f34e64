//! Latte's fetches, which must suit Cemu as well as the chip. `tests/conformance/textures.rs` has their other forms.

use shaderkiln::r600::check::emulator_gaps;
use shaderkiln::r600::{Abi, Chip, Program, Target};

use crate::{agree_within, build, lines_with, random_case, shader};

fn latte(abi: Abi) -> Target<'static> {
    let mut target = Target::new(Chip::Latte);
    target.abi = abi;
    target
}

fn checked(name: &str) -> Program<'static> {
    let spirv = shader(name);
    let program = agree_within(&spirv, &latte(Abi::Gx2), &random_case(&spirv, 1, 32), 1e-4);
    emulator_gaps(program.code, |word, gap| panic!("{name}, word {word}: {gap}"));
    program
}

/// The source swizzle of the one fetch with this name.
fn selects(program: &Program, name: &str) -> String {
    let [line] = &lines_with(program, &format!(" {name} "))[..] else { panic!("there is not one {name}") };
    line.split(", ").nth(1).and_then(|source| source.split('.').nth(1)).unwrap().into()
}

#[test]
fn an_indexed_uniform_is_fetched_in_a_texture_clause_with_no_offset() {
    for (name, rows) in [("indexed-uniform.frag", 1), ("skinning.vert", 4)] {
        let spirv = shader(name);
        let mut case = random_case(&spirv, 1, 1);
        case.invocations[0].buffers[0].words[4] = 5;
        for (abi, is_robust) in [(Abi::Gx2, false), (Abi::Gx2, true), (Abi::Mesa, false)] {
            let mut target = latte(abi);
            target.key.robust_buffer_access = is_robust;
            let program = agree_within(&spirv, &target, &case, 1e-4);
            let fetches = lines_with(&program, "FETCH ");
            assert!(lines_with(&program, "VTX").is_empty() && fetches.len() == rows);
            // Only GX2 gives a block's resource a format.
            assert!(
                fetches.iter().all(|line| !line.contains("offset") && line.contains("format") == (abi == Abi::Mesa))
            );
        }
        assert_eq!(lines_with(&build(&spirv, &Target::new(Chip::Rv730)).unwrap(), "VTX").len(), 1);
    }
}

#[test]
fn gradients_and_comparisons_select_no_constants() {
    let (gradients, shadow) = (checked("gradients.frag"), checked("shadow-level.frag"));
    for (program, name) in [(&gradients, "SET_GRADIENTS_H"), (&gradients, "SET_GRADIENTS_V"), (&shadow, "SAMPLE_C_LZ")]
    {
        assert!(selects(program, name).chars().all(|select| "xyzw".contains(select)), "{name}");
    }
}

#[test]
fn a_level_s_size_comes_from_that_of_level_0() {
    assert_eq!(selects(&checked("texture-size-level.frag"), "GET_TEXTURE_RESINFO"), "0000");
}

#[test]
fn a_size_query_gets_the_registers_that_cemu_needs_for_it() {
    for name in ["size-alone.frag", "size-and-array.frag"] {
        assert_eq!(lines_with(&checked(name), "GET_TEXTURE_RESINFO").len(), 1);
    }
}

#[test]
fn a_gather_is_a_fetch4() {
    assert_eq!(lines_with(&checked("gather.frag"), "FETCH4").len(), 1);
}
