//! Refusals name the place, the cause, and the name or the types at fault.

use shaderkiln::ir::Stage::{self, Fragment, Geometry, Vertex};
use shaderkiln::{ErrorKind, Place, compile, glsl};

use crate::{Log, assert_messages, cypress, memory, messages};

#[test]
fn a_mistake_is_named_with_its_place() {
    assert_messages(
        Fragment,
        &[
            ("void main() {\n\tfloat a = 1.0\n}", "a:2:12: error: expected `;` after this, and found `}`"),
            ("void main() { gl_FragColor = tint; }", "a:1:30: error: the name is not declared: `tint`"),
            ("void main() { float a = 1; }", "another type: expected `float`, and found `int`"),
            (
                "void main() { vec2(1) + vec3(1); }",
                "1:23: error: the operator does not take these types: `vec2 + vec3`",
            ),
            (
                "void main() { dot(vec2(1), 1.0); }",
                "no function of this name takes these arguments: `dot(vec2, float)`",
            ),
            ("void main() { vec2(1).z; }", "there is no such member: `vec2.z`"),
            ("uniform float u; void main() { u = 1.0; }", "a:1:32: error: a uniform cannot be assigned to: `u`"),
            ("varying float v; void main() { v = 1.0; }", "an input cannot be assigned to: `v`"),
            ("void f() {} void main() { f; }", "a function can only be called: `f`"),
            (
                "void f(int a, vec2 b) {} void main() { f(1, 2); }",
                "1:45: error: the argument has another type: expected `vec2`, and found `int`",
            ),
            ("Light light; void main() {}", "a:1:1: error: expected a type, and found `Light`"),
            ("uint a; void main() {}", "needs another `#version`, an extension or another stage: `uint`"),
            ("void f() { f(); } void main() { f(); }", "a:1:12: error: the function calls itself: `f`"),
            ("void f(); void main() { f(); }", "the function has no body: `f`"),
            ("float a;", "the shader has no `main`"),
            ("#define BAD (1 + x)\nvoid main() {\n  BAD; }", "a:3:3: error: the name is not declared: `x`"),
            ("void main() { \u{e9} }", "and found `\\xc3`"),
        ],
    );
}

#[test]
fn each_dialect_has_its_own_rules() {
    let ambiguous = "void f(float a, int b) {} void f(int a, float b) {} void main() { f(1, 1); }";
    assert_messages(
        Fragment,
        &[
            ("#version 300 es\nfloat a; void main() {}", "the type needs a precision"),
            ("#version 100\nvoid f() { precision lowp float; float a; } void main() { float b; }", "a:2:59: error"),
            ("#version 300 es\nhighp float a = 1; void main() {}", "expected `float`, and found `int`"),
            ("#version 330\nuint a = 1; void main() {}", "expected `uint`, and found `int`"),
            ("#version 400\nuint a = 1; void main() {}", ""),
            (&format!("#version 400\n{ambiguous}"), "the call suits several functions: `f(int, int)`"),
            ("#version 400\nvoid f(uint a) {} void f(float a) {} void main() { f(1); }", "suits several functions"),
            ("#version 120\nvoid main() { for (int i = 0;;) { int i; } }", "the name is declared already: `i`"),
            (
                "#version 120\nuniform int i; float a[]; void main() { a[i]; }",
                "an array with no length must be constant",
            ),
            ("#version 330\nin int i; void main() {}", "must be `flat`: `i`"),
            ("#version 330\nvoid main() { gl_Color; }", "needs another `#version`"),
            ("#version 330 compatibility\nvoid main() { gl_FragColor = gl_Color; }", ""),
        ],
    );
    assert_messages(Geometry, &[("#version 150\nvoid main() {}", "needs layouts with its two primitives")]);
}

#[test]
fn what_the_version_forbids_is_blamed_on_it() {
    const ASSUMED: &str = "; with no `#version`, the text is read as 110";
    assert_messages(
        Fragment,
        &[
            ("precision mediump float;", &format!("`precision`{ASSUMED}")),
            ("uniform float u = 2.0;", &format!("needs desktop GLSL 1.20: `u`{ASSUMED}")),
            ("const float PI = acos(-1.0);", &format!("in GLSL 1.10 no call is: `PI`{ASSUMED}")),
            ("#version 120\nint a = 3 % 2;", "this version lacks the operator: `int % int`"),
            ("#version 100\nlowp float a = 2.0 * 3;", "this version converts neither operand: `float * int`"),
            ("#version 330\nfloat a, b = a.x;", "a swizzle of a scalar needs GLSL 4.20: `x`"),
            ("#version 330\nfloat f() { return 1; }", "the conversion of a result needs GLSL 4.20"),
        ],
    );
    for text in ["#version 110\nprecision mediump float;", "void main() { tint; }"] {
        assert!(!messages(Fragment, text).contains(ASSUMED), "{text}");
    }
}

#[test]
fn what_is_valid_and_not_done_is_unsupported() {
    let log = Log::default();
    for (stage, text, wanted) in [
        (Vertex, "#version 400\nsubroutine void f();", "`subroutine`"),
        (Vertex, "#version 460\n#extension GL_EXT_ray_query : require", "`GL_EXT_ray_query`"),
        (Stage::Mesh, "#version 460\nvoid main() {}", "mesh"),
        (Stage::RayGeneration, "#version 460\nvoid main() {}", "ray-tracing"),
    ] {
        let error = compile(text.as_bytes(), &mut memory(), &log.options(stage), &cypress()).unwrap_err();
        let told = format!("{error} {}", log.take());
        assert!(error.kind() == ErrorKind::Unsupported && told.contains(wanted), "{told}");
    }
}

#[test]
fn the_back_end_s_refusal_has_the_line_of_its_statement() {
    let text = "#version 450\nlayout(binding = 0) buffer B { uint n; };\nvoid main() {\n  atomicAdd(n, 1u);\n}";
    let (log, old) = (Log::default(), shaderkiln::r600::Target::new(shaderkiln::r600::Chip::Rv770));
    let error = compile(text.as_bytes(), &mut memory(), &log.options(Fragment), &old).unwrap_err();
    let Place::Line(line) = error.place() else { panic!("{error}") };
    assert!([2, 4].contains(&line) && log.take().starts_with(&format!("a:{line}:")), "{error}");
}

#[test]
fn a_check_needs_no_whole_stage() {
    let log = Log::default();
    let check = |text: &str| glsl::check(text.as_bytes(), &mut memory(), &log.options(Geometry));
    assert_eq!(check("#version 150\nfloat g(); float f() { return g(); }"), Ok(()));
    assert_eq!(check("#version 150\n\nfloat f() { return g(); }").unwrap_err().place(), Place::Line(3));
}
