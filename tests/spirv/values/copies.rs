//! A large array that is copied or cleared whole gives the right values, in code that does not grow with its length.

use shaderkiln::r600::{Chip, Target};
use shaderkiln::{Options, compile};

use super::{Row, assert_gives_also_on, translated};
use crate::Kiln;

/// The uniform `a`'s element `n` has the position `4 n + (0, 1, 2, 3)`, and the weights `-n` and `n / 2`.
const HEAD: &str = "#version 450
    #extension GL_EXT_null_initializer : require
    struct S { vec4 position; vec4 weights[2]; };
    struct Both { float first; S list[LENGTH]; };
    layout(location = 0) out vec4 o;
    layout(binding = 0) uniform U { int i; S a[LENGTH]; };
    S[LENGTH] changed(S list[LENGTH]) { list[i].position.x = 0.5; return list; }
    vec4 second(S list[LENGTH]) { return list[1].position; }";

/// What a shader gives when `i` is `n`.
type Colour = fn(f32) -> [f32; 4];

const BODIES: [(&str, Colour); 5] = [
    ("S b[LENGTH] = a; o = b[i].position;", |n| [4.0 * n, 4.0 * n + 1.0, 4.0 * n + 2.0, 4.0 * n + 3.0]),
    ("S b[LENGTH] = {}; b[1].position.y = 2.0; o = b[i].position;", |n| [0.0, 2.0 * f32::from(n == 1.0), 0.0, 0.0]),
    (
        "S b[LENGTH] = a, c[LENGTH] = b; c[1].weights[0].x = 7.0; Both d; d.list = c; Both e = d;
         o = vec4(e.list[i].weights[0].x, e.list[i].weights[1].x, b[i].weights[0].x, 1.0);",
        |n| [if n == 1.0 { 7.0 } else { -n }, n / 2.0, -n, 1.0],
    ),
    ("S b[LENGTH] = changed(a); o = b[i].position;", |n| [0.5, 4.0 * n + 1.0, 4.0 * n + 2.0, 4.0 * n + 3.0]),
    // The second load must not see the first store.
    (
        "S b[LENGTH] = a, c[LENGTH] = {}; b[i].position.x = 9.0; c[i].position.x = 5.0; SWAP
         o = vec4(b[i].position.xy, c[i].position.xy);",
        |n| [5.0, 0.0, 9.0, 4.0 * n + 1.0],
    ),
];

fn module(body: &str, length: usize) -> Vec<u8> {
    let source = format!("{HEAD}\nvoid main() {{ {body} }}\n").replace("LENGTH", &length.to_string());
    let source = source.replace("SWAP", "b = b; c = c;");
    let mut module = translated("glslangValidator", "--target-env vulkan1.2", "shader.frag", &source);
    if body.contains("SWAP") {
        interleave_last_copies(&mut module);
    }
    module
}

/// Turns `x = load b; store b, x; y = load c; store c, y` into two loads and then two stores that swap the arrays.
fn interleave_last_copies(module: &mut [u8]) {
    let (load, store) = (4 << 16 | spirv::Op::Load as u32, 3 << 16 | spirv::Op::Store as u32);
    let words = module.as_chunks_mut::<4>().0;
    let read = |words: &[[u8; 4]]| Vec::from_iter(words.iter().map(|&word| u32::from_le_bytes(word)));
    let is_pair = |run: &[u32]| [run[0], run[4], run[7], run[11]] == [load, store, load, store] && run[3] == run[5];
    let at = read(words).windows(14).rposition(is_pair).unwrap();
    words[at + 4..at + 11].rotate_left(3);
    words.swap(at + 10, at + 13);
}

fn row(length: usize, i: usize, colour: Colour) -> Row {
    let element = |n: f32| [[4.0 * n, 4.0 * n + 1.0, 4.0 * n + 2.0, 4.0 * n + 3.0], [-n; 4], [n / 2.0; 4]];
    let elements = (0..length).flat_map(|n| element(n as f32)).flatten().map(f32::to_bits);
    (Vec::from_iter([i as u32, 0, 0, 0].into_iter().chain(elements)), colour(i as f32))
}

#[test]
#[ignore = "needs glslang"]
fn every_element_arrives() {
    const LENGTH: usize = 48;
    for (body, colour) in BODIES {
        // GX2 has no scratch memory.
        assert_gives_also_on(&[], &module(body, LENGTH), &[1, 2, LENGTH - 1].map(|i| row(LENGTH, i, colour)));
    }
}

#[test]
#[ignore = "needs glslang"]
fn the_code_does_not_grow_with_the_length() {
    let (mut kiln, options) = (Kiln::new(), Options::default());
    for (body, _) in BODIES {
        let [short, long] = [64, 256].map(|length| {
            let module = module(body, length);
            let written = kiln.rewrite(&module, &options).unwrap().len();
            (written, compile(&module, &mut kiln.arena, &options, &Target::new(Chip::Cypress)).unwrap().code.len())
        });
        assert!(2 * long.0 < 3 * short.0 && 2 * long.1 < 3 * short.1, "{body}: {short:?} became {long:?}");
    }
}

#[test]
#[ignore = "needs glslang"]
fn an_array_that_fits_the_registers_needs_no_scratch_memory_for_its_copies() {
    let module = module("S b[LENGTH] = a; o = changed(b)[1].position;", 24);
    assert_gives_also_on(&[super::gx2()], &module, &[row(24, 1, |_| [0.5, 5.0, 6.0, 7.0])]);
}

/// As memory, the copies for the arguments would be more than scratch memory holds.
#[test]
#[ignore = "needs glslang"]
fn many_large_arguments_of_which_little_is_read_need_no_scratch_memory() {
    for calls in [16, 64] {
        let body = format!("o = vec4(0); {}", "o += second(a);".repeat(calls));
        let module = module(&body, 48);
        let sum = [4.0, 5.0, 6.0, 7.0].map(|part| part * calls as f32);
        assert_gives_also_on(&[super::gx2()], &module, &[(row(48, 0, |_| [0.0; 4]).0, sum)]);
    }
}
