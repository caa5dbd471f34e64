//! For the R600 family, the reader flattens cheap ifs and keeps outputs in values.

use shaderkiln::ir::Op;
use shaderkiln::{Options, Passes, Profile, with_ir};

use super::{assert_gives, floats, fragment};

/// How many of `op` the IR has as it is read.
fn count(module: &[u8], passes: Passes, op: Op) -> usize {
    let mut options = Options::default();
    (options.profile, options.passes) = (Profile::R600, passes);
    with_ir(module, &mut vec![0; 1 << 20], &options, |ir, _| {
        Ok(ir.body().filter(|&value| ir[value].op() == op).count())
    })
    .unwrap()
}

fn shader(body: &str) -> Vec<u8> {
    fragment("float a; float b;", &format!("void main() {{ {body} }}"))
}

#[test]
#[ignore = "needs glslang"]
fn arms_share_their_work_and_write_the_output_once() {
    let module = shader(
        "o = vec4(1.0);
         if (a < b) { o.x = a * b; if (a < 0.0) return; o.y = 2.0; } else o.z = a * b + 1.0;
         o.w = a * b;",
    );
    assert_eq!([Op::Branch, Op::Store, Op::FMul].map(|op| count(&module, Passes::all(), op)), [0, 1, 1]);
    assert_ne!(count(&module, Passes::all() - Passes::IF_CONVERT, Op::Branch), 0);
    let rows =
        [([2.0, 3.0], [6.0, 2.0, 1.0, 6.0]), ([-2.0, 3.0], [-6.0, 1.0, 1.0, 1.0]), ([3.0, 2.0], [1.0, 1.0, 7.0, 6.0])];
    assert_gives(&module, &rows.map(|(numbers, colour)| (floats(numbers), colour)));
}

#[test]
#[ignore = "needs glslang"]
fn a_discard_acts_only_in_its_own_arm() {
    let module = shader("if (a < b) { if (a < 0.0) discard; } else if (b < 0.0) discard; o = vec4(a);");
    assert_eq!([Op::Branch, Op::Discard].map(|op| count(&module, Passes::all(), op)), [0, 2]);
    assert_gives(&module, &[(floats([1.0, 2.0]), [1.0; 4]), (floats([2.0, 1.0]), [2.0; 4])]);
    let mut memory = vec![0; 1 << 20];
    let program = shaderkiln::compile(&module, &mut memory, &Options::default(), &super::gx2()).unwrap();
    let case = super::case_of(&[[-1.0, 2.0], [2.0, -1.0]].map(|numbers| (floats(numbers), [0.0; 4])));
    assert!(kiln_emulate::simulate(&program, &case).unwrap().iter().all(|outcome| outcome.discarded));
}

#[test]
#[ignore = "needs glslang"]
fn an_expensive_if_stays() {
    let module = shader(&format!("float x = b; if (a < b) {{ {} }} o = vec4(x);", "x = x * a + b;".repeat(110)));
    assert_eq!(count(&module, Passes::all(), Op::Branch), 1);
    assert_gives(&module, &[(floats([1.0, 2.0]), [222.0; 4]), (floats([3.0, 2.0]), [2.0; 4])]);
}

/// More regions are open than the reader can tell apart at a glance.
#[test]
#[ignore = "needs glslang"]
fn a_deep_nest_sees_what_is_outside_it() {
    let open = String::from_iter((0..20).map(|level| format!("if (a > {level}.0) {{ x += b;")));
    let module = shader(&format!("float x = 0.0; {open} {} o = vec4(x);", "x += b; }".repeat(20)));
    assert_gives(&module, &[0.0, 3.0, 17.0, 20.0].map(|a| (floats([a, 0.5]), [a; 4])));
}

/// The table's stores go at the start too, but behind those loads, where the passes see them.
#[test]
#[ignore = "needs glslang"]
fn uniforms_are_loaded_once_and_first() {
    let module = shader(
        "const float table[20] = float[](1, 2, 4, 3, 5, 6, 7, 8, 9, 1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 2);
         float x = 0.0;
         for (int i = 0; i < int(a); i++) x += table[i] * b;
         o = vec4(x + b);",
    );
    let mut options = Options::default();
    options.profile = Profile::R600;
    let ops = with_ir(&module, &mut vec![0; 1 << 20], &options, |ir, _| {
        Ok(Vec::from_iter(ir.body().map(|value| ir[value].op())))
    });
    assert_eq!(ops.unwrap()[..3], [Op::Load, Op::Load, Op::Store]);
    assert_eq!(count(&module, Passes::all(), Op::Load), 3);
    assert_gives(&module, &[(floats([3.0, 0.5]), [4.0; 4]), (floats([1.0, 2.0]), [4.0; 4])]);
}

/// The reader has a quick way for such a load, which must refuse what the general way does.
#[test]
#[ignore = "needs glslang"]
fn a_load_of_the_wrong_type_is_refused() {
    let module = shader("o = vec4(a);");
    let mut words = Vec::from_iter(module.as_chunks::<4>().0.iter().map(|&word| u32::from_le_bytes(word)));
    let find = |words: &[u32], op: spirv::Op| words.iter().position(|&word| word == 4 << 16 | op as u32).unwrap();
    let (load, vector) = (find(&words, spirv::Op::Load), find(&words, spirv::Op::TypeVector));
    words[load + 1] = words[vector + 1];
    let damaged = Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
    let error = with_ir(&damaged, &mut vec![0; 1 << 20], &Options::default(), |_, _| Ok(())).unwrap_err();
    assert_eq!(error.place(), shaderkiln::Place::Word(load as u32), "{error}");
}
