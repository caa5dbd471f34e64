//! Hostile text meets a stated limit, and any memory is either enough or said to be too little.

use shaderkiln::ir::Stage::Fragment;
use shaderkiln::{ErrorKind, compile};

use crate::{Log, cypress, memory};

fn in_main(body: String) -> String {
    format!("#version 430\nin float v; out float c; void main() {{ {body} }}")
}

/// `count` lines, each of which may name the one before.
fn chain(count: usize, line: impl Fn(usize, usize) -> String) -> String {
    (1..=count).map(|number| line(number, number - 1) + "\n").collect()
}

#[test]
fn hostile_text_is_refused_at_a_limit() {
    let log = Log::with_files(&[("cycle.h", "#include \"cycle.h\"\n")]);
    let (deep, mut memory) = (100_000, vec![0; 128 << 20]);
    for (text, limit) in [
        (
            format!("#define A0\n{}A40", chain(40, |new, old| format!("#define A{new} A{old} A{old}"))),
            "expansion of macros",
        ),
        (format!("#define F(x) x x\n{}1{}", "F(".repeat(40), ")".repeat(40)), "expansion of macros"),
        (
            format!("#define P(x) x ## x\n#define Q(x) P(x)\n{}a{}", "Q(".repeat(40), ")".repeat(40)),
            "expansion of macros",
        ),
        ("#include \"cycle.h\"".into(), "nested inclusions"),
        (in_main(format!("c = {}v;", "(".repeat(deep))), "nested operators and brackets"),
        (in_main("if (v > 0.0) ".repeat(deep)), "nested statements"),
        (in_main(format!("float a{};", "[1]".repeat(300))), "nested arrays and structs"),
        (
            format!(
                "void f0() {{}}\n{}void main() {{ f40(); }}",
                chain(40, |new, old| format!("void f{new}() {{ f{old}(); f{old}(); }}"))
            ),
            "limit",
        ),
        (
            format!(
                "struct S0 {{ float a; }};\n{}S40 s; void main() {{ s = s; }}",
                chain(40, |new, old| format!("struct S{new} {{ S{old} a, b; }};"))
            ),
            "limit",
        ),
    ] {
        let error = compile(text.as_bytes(), &mut memory, &log.options(Fragment), &cypress()).unwrap_err();
        assert!(error.kind() == ErrorKind::Limit && error.to_string().contains(limit), "{error}: {:.60}", text);
    }
}

#[test]
fn what_generators_write_is_below_the_limits() {
    let log = Log::default();
    for text in [
        in_main(format!("c = {}v{};", "(".repeat(1000), ")".repeat(1000))),
        in_main(format!("c = v{};", " * v + 1.0".repeat(2000))),
        in_main(format!("{}c = v;{}", "{".repeat(1000), "}".repeat(1000))),
        in_main(chain(100, |new, _| format!("if (v < {new}.0) c = v * {new}.5; else")) + "c = 0.0;"),
        in_main(format!(
            "switch (int(v)) {{ {} }}",
            chain(300, |new, _| format!("case {new}: c = v * {new}.5; break;"))
        )),
        chain(2000, |new, old| format!("#define A{new} A{old}")) + "#define A0 main\nvoid A2000() {}",
    ] {
        compile(text.as_bytes(), &mut memory(), &log.options(Fragment), &cypress())
            .unwrap_or_else(|error| panic!("{error}: {text:.90}"));
    }
}

#[test]
fn too_little_memory_is_said_and_changes_nothing() {
    let text = "#version 130\n#define SQUARE(x) ((x) * (x))\nstruct Light { vec3 at; sampler2D map; }; uniform Light lights[2];\n\
        uniform float scale = 2.0; in vec3 p; const float weights[3] = float[](0.25, 0.5, sqrt(0.25));\n\
        float shade(Light light, inout int n) { switch (n++) { case 0: return 1.0; default: break; } \
        return SQUARE(distance(light.at, p)) > scale ? texture(light.map, p.xy).x : weights[n]; }\n\
        void main() { int n = int(p.z); for (int i = 0; i < n && n < 9; i++) gl_FragData[0] = vec4(shade(lights[1], n)); }";
    let (log, mut memory) = (Log::default(), memory());
    let mut options = log.options(Fragment);
    options.validate = false;
    let program = compile(text.as_bytes(), &mut memory, &options, &cypress()).unwrap();
    let (code, peak) = (program.code.to_vec(), program.peak_bytes);
    for size in (0..peak).step_by(24).chain([peak]) {
        match compile(text.as_bytes(), &mut memory[..size], &options, &cypress()) {
            Ok(program) => assert_eq!(program.code, code),
            Err(error) => assert!(size < peak && error.room().is_some_and(|(_, more)| more > size), "{size}: {error}"),
        }
    }
    assert_eq!(log.take(), "");
}
