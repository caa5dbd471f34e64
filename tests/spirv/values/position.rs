//! The same expression gives the same bits of Position, whatever else a shader does with its parts.

use kiln_emulate::{FIRST_BUILT_IN, Outcome, Word, simulate};
use serde_json::json;
use shaderkiln::r600::{Target, decode};
use shaderkiln::{Options, Passes, compile};
use spirv::BuiltIn;

use super::{CHIPS, floats, interpreted, translated};
use crate::{Kiln, options};

const SEEDS: u64 = 6;
const DECLARATIONS: &str = "#version 450
    layout(binding = 0) uniform U { mat4 proj, view, model, bones[8]; vec4 wind; float time; int count; };
    layout(location = 0) in vec3 p; layout(location = 1) in vec4 weights; layout(location = 2) in ivec4 joints;
    layout(location = 0) out vec4 c; layout(location = 1) out vec3 e;";

/// Each makes `mv`, `v` and `clip`.
const POSITIONS: [&str; 5] = [
    "mat4 mv = view * model; vec4 v = mv * vec4(p, 1); vec4 clip = proj * v;",
    "mat4 mv = view * model; vec4 v = vec4(p, 1); vec4 clip = proj * mv * v;",
    "mat4 mv = weights.x * bones[joints.x] + weights.y * bones[joints.y] + weights.z * bones[joints.z];
     vec4 v = mv * vec4(p, 1); vec4 clip = proj * view * v;",
    "mat4 mv = view * model; vec4 v = vec4(p + wind.xyz * sin(time * 3.0 + p.x + p.z) * p.y * 0.1 + normalize(p) * time, 1);
     vec4 clip = proj * (mv * v); clip.z += sin(time * 37.0); clip.xy += wind.zw * clip.w + weights.xy / length(p);",
    "mat4 mv = view * model; vec4 v = mv * vec4(p, 1); for (int i = 0; i < 3; i++) v.xyz += sin(float(i) + v.yzx) * time;
     if (dot(v, wind) > 1.5) v = v * weights.x + wind * weights.y + weights; vec4 clip = proj * v;",
];

/// What else a shader does, before and after.
const OTHERS: [(&str, &str); 7] = [
    ("c = vec4(cos(time * 37.0));", ""),
    ("", "c = clip;"),
    ("", "c = clip; e = mat3(mv) * p.zxy;"),
    ("c = vec4(p.zyx, 1) * (view * model) + weights.y * bones[joints.y][1] + p.z * p.x;", "e = v.xyz + mv[3].xyz;"),
    (
        "c = (proj * view)[2];",
        "e = reflect(normalize(v.xyz), mat3(mv) * p) * time * wind.w + p * time + v.zyx * wind.x;",
    ),
    (
        "",
        "c = vec4(0); for (int i = 0; i < count; i++) c += mv * bones[i][0] * dot(v, clip); if (time > 0.5) e = v.xyz;",
    ),
    ("", "e = v.xyz; c = isnan(v.x) ? wind : mv * weights;"),
];

fn shader(position: &str, (before, after): (&str, &str)) -> Vec<u8> {
    let source = format!("{DECLARATIONS}\nvoid main() {{ {before} {position} gl_Position = clip; {after} }}");
    translated("glslangValidator", "-V", "shader.vert", &source)
}

fn positions(outcomes: Vec<Outcome>) -> Vec<Word> {
    let position = |outcome: &Outcome| outcome.output(FIRST_BUILT_IN + BuiltIn::Position as u32).unwrap().to_vec();
    let words = Vec::from_iter(outcomes.iter().flat_map(position));
    assert!(words.iter().all(|word| word.defined == !0));
    words
}

#[test]
#[ignore = "needs glslang"]
fn other_uses_change_no_bit() {
    let (mut kiln, fast) = (Kiln::new(), Options::default());
    for position in POSITIONS {
        let alone = shader(position, ("", ""));
        let cases = Vec::from_iter((0..SEEDS).map(|seed| kiln.random_case(&alone, seed).unwrap()));
        let mut results = |module: &[u8]| {
            let (written, mut all) = (kiln.rewrite(module, &fast).unwrap(), Vec::new());
            for case in &cases {
                all.push(positions(interpreted(&mut kiln, &written, &options(Passes::empty(), true), case)));
            }
            for chip in CHIPS {
                let program = compile(module, &mut kiln.arena, &fast, &Target::new(chip)).unwrap();
                all.extend(cases.iter().map(|case| positions(simulate(&program, case).unwrap())));
            }
            all
        };
        let wanted = results(&alone);
        for other in OTHERS {
            assert!(results(&shader(position, other)) == wanted, "{position} differs beside {other:?}");
        }
    }
}

/// A division makes the same product as the source's own with a reciprocal, which alone is not made exact.
#[test]
#[ignore = "needs glslang"]
fn a_quotient_for_another_output_changes_no_rounding() {
    let mut memory = vec![0; 1 << 20];
    let inputs = json!({"invocations": [{"inputs": [{"location": 0, "words": floats([41.0, 82.0, 41.0])}]}]});
    let case = serde_json::from_value(inputs).unwrap();
    let snapped = "vec4 clip = floor(p.xyxy * vec4(1.0 / p.zz, vec2(1.0 / 41.0)));";
    let [alone, beside] = ["", "c = p.xyxy / vec4(p.zz, 41, 41);"].map(|other| {
        let module = shader(snapped, (other, ""));
        let program = compile(&module, &mut memory, &Options::default(), &Target::new(CHIPS[2])).unwrap();
        positions(simulate(&program, &case).unwrap())
    });
    assert_eq!(alone, beside);
}

/// A product of two matrices takes four times the work of one with a vector.
#[test]
#[ignore = "needs glslang"]
fn a_product_of_matrices_is_still_regrouped() {
    let (mut memory, module) = (vec![0; 1 << 20], shader(POSITIONS[0], ("", "")));
    let program = compile(&module, &mut memory, &Options::default(), &Target::new(CHIPS[2])).unwrap();
    assert!(decode::count(program.code, CHIPS[2]).unwrap().slots <= 3 * 16);
}
