//! Macros, conditions, includes, and text as people save it.

use shaderkiln::ir::Stage::Fragment;
use shaderkiln::r600::{Chip, Target};
use shaderkiln::{Options, compile};

use crate::{Log, assert_colours, assert_messages, check_colour_with, counting_case, cypress, memory};

/// The last line of each is an expression.
#[track_caller]
fn check(cases: &[(&str, i32)]) {
    let shader = |&(text, value): &(&str, i32)| {
        let (before, expression) = text.rsplit_once('\n').unwrap();
        (format!("{before}\nvoid main() {{ gl_FragColor = vec4({expression}); }}"), [value as f32; 4])
    };
    assert_colours(&cases.iter().map(shader).collect::<Vec<_>>());
}

#[test]
fn macros_are_scanned_again_as_in_c() {
    check(&[
        ("const int A = 1;\n#define A A + 1\n#define ID(x) x\nID(ID(A))", 2),
        ("const int A = 1, B = 10;\n#define A B + 1\n#define B A + 2\nA", 4),
        ("#define F(x) (x + 1)\n#define G F\nG(2)", 3),
        ("#define F(x) x * 2\n#define OPEN F(\nOPEN 4)", 8),
        ("#define F(x) x * 2\nconst int a = F\n\n(3);\na", 6),
        ("#define F(x) x * 2\nconst int F = 5;\nF + F(1)", 7),
        ("const int G = 7;\n#define F(a) a * G\n#define G(a) F(a)\nF(2)(9)", 126),
        ("#define FIRST(a, b) a\nFIRST(max(1.0, 2.0), (3, 4))", 2),
        ("#define F(a, b) a 3 b\nF(, ) + F(-, )", 0),
        ("#define F (x)\nconst int x = 4;\nF", 4),
        ("#define TWICE(f, x) f(f(x))\n#define INC(x) (x + 1)\nTWICE(INC, 1)", 3),
        ("#define A 1\n#define A  1 // the same\n#undef A\n#define A 2\nA", 2),
        ("#define vec4(x) vec4(x * 2)\n3", 6),
    ]);
}

#[test]
fn pasting_takes_its_operands_unexpanded() {
    let cat = "#define CAT(a, b) a ## b\n#define XCAT(a, b) CAT(a, b)\n#define N 1\nconst int xN = 5, x1 = 6;";
    check(&[
        (&format!("{cat}\nCAT(x, N)"), 5),
        (&format!("{cat}\nXCAT(x, N)"), 6),
        (&format!("{cat}\nCAT(1, 2) + CAT(, 3) + CAT(4, )"), 19),
        (&format!("{cat}\n#define AB 9\nCAT(A, B)"), 9),
        (&format!("{cat}\n1 CAT(<, =) 1"), 1),
    ]);
}

#[test]
fn conditions_have_the_arithmetic_of_c() {
    let holds = |before: &str, condition: &str| {
        format!("{before}\n#if {condition}\n#define R 1\n#else\n#define R 0\n#endif\nR")
    };
    check(&[
        (&holds("", "1 + 2 * 3 == 7 && -1 < 0 && (6 >> 1 | 4) == 7 && 7 % 4 == 3 && ~0 == -1"), 1),
        (&holds("", "UNKNOWN"), 0),
        (&holds("", "0 && 1 / 0 || 1"), 1),
        (&holds("#define A\n#define HAS defined(A) && !defined B", "HAS"), 1),
        (&holds("#define F(x) (x * 2)", "F(F(1)) == 4"), 1),
        (&holds("#version 120", "__VERSION__ == 120 && !defined GL_ES && GL_ARB_texture_rectangle"), 1),
        (&holds("#version 100\nprecision mediump float;", "GL_ES && GL_OES_standard_derivatives"), 1),
        (
            "#if 0\n it's \"any $ text\n#bad\n#if 1 / 0\n#else\n#error\n#endif\n#elif 1\n#define R 2\n#elif 1 / 0\n#endif\nR",
            2,
        ),
    ]);
}

#[test]
fn lines_are_joined_first_and_still_counted() {
    check(&[
        ("#define A 1 + \\\n 2\nconst int va\\\nlue = A;\nvalue + __LINE__", 8),
        ("const int a = 1 // + \\\n + 1\n;\na", 1),
        ("#define A 1 /* one\n two */ + 2\nA * __LINE__", 7),
        ("#version 120\n#line 10 3\n__LINE__ * 10 + __FILE__", 113),
        ("#version 330\n#line 10\n__LINE__", 10),
    ]);
}

fn code(text: &[u8], options: &Options) -> Vec<u32> {
    compile(text, &mut memory(), options, &cypress()).unwrap().code.to_vec()
}

#[test]
fn text_as_people_save_it_gives_the_same_code() {
    let text = "// a comment\n#version 300 es\n#define TINT \\\n    vec4(0.5)\nin mediump vec4 v;\nout lowp vec4 c;\n\
        void main() {\n    c = v * TINT + float(__LINE__); // the end\n}\n#if 1\n#endif\n";
    let log = Log::default();
    let mut options = log.options(Fragment);
    let clean = code(text.as_bytes(), &options);
    let saved = [
        text.replace('\n', "\r\n").into_bytes(),
        text.replace('\n', "\r").into_bytes(),
        format!("\u{FEFF}{text}").into_bytes(),
        format!("{text}\0").into_bytes(),
        text.replace(' ', "\t").into_bytes(),
        text.replace("comment", "\u{e9}t\u{e9} \u{2603}").into_bytes(),
        text.replace("the end", "\x01").bytes().map(|byte| if byte == 1 { 0xE9 } else { byte }).collect(),
        text.trim_end().into(),
    ];
    for text in saved {
        assert_eq!(code(&text, &options), clean, "{}", text.escape_ascii());
    }
    let strings: Vec<_> = text.as_bytes().chunks(7).collect();
    options.glsl.more_strings = &strings[1..];
    assert_eq!(code(strings[0], &options), clean);
    assert_eq!(log.take(), "");
}

#[test]
fn includes_and_definitions_come_from_the_caller() {
    let log = Log::with_files(&[
        ("once.h", "#pragma once\nconst int a = SCALE(2);"),
        ("outer.h", "#include \"once.h\"\n#ifndef B\n#define B __LINE__\n#endif"),
        ("bad.h", "\n  int x = y;"),
        ("open.h", "#if 1\n"),
    ]);
    let mut options = log.options(Fragment);
    options.glsl.defines = &["ON", "TWO=2", "SCALE(x)=(x * 10)"];
    let text =
        "#version 120\n#include <outer.h>\n#include \"once.h\"\nvoid main() { gl_FragColor = vec4(a, B, ON, TWO); }";
    check_colour_with(text, &log, &options, &counting_case(), [20.0, 4.0, 1.0, 2.0]).unwrap();
    for (file, wanted) in [
        ("bad.h", "bad.h:2:11: error: the name is not declared: `y`"),
        ("open.h", "open.h:1:1: error: this `#if` has no `#endif`"),
        ("none.h", "a:1:1: error: the file to include was not found: `none.h`"),
    ] {
        compile(format!("#include \"{file}\"\n").as_bytes(), &mut memory(), &options, &cypress()).unwrap_err();
        let told = log.take();
        assert_eq!(told, wanted);
    }
}

#[test]
fn directives_are_checked() {
    assert_messages(
        Fragment,
        &[
            ("#version 135", "a:1:10: error: GLSL has no such version: `135`"),
            ("#version 300", "300, 310 and 320 need `es`"),
            ("int a;\n#version 120", "a:2:1: error: `#version` must come before all but comments"),
            ("#define A 1\n#define A 2", "a:2:9: error: the macro is defined already, in another way: `A`"),
            ("#define F(a) a\nF(1, 2)", "a:2:1: error: the macro has another number of parameters: `F`"),
            ("#version 100\n#if X\n#endif", "a name in a condition must be a macro: `X`"),
            ("#error no \x1b[31m colours", "`no \\x1b[31m colours`"),
            ("/* open", "a:1:1: error: the comment has no end"),
            ("#extension GL_FOO_bar : require\nvoid main() {}", "error: the extension is not supported: `GL_FOO_bar`"),
            ("#extension GL_FOO_bar : enable\nvoid main() {}", "a:1:12: warning: the extension is not supported"),
            ("#pragma optimize(off)\n#pragma unknown\n#\nvoid main() {}", ""),
            ("#version 450\n#extension GL_GOOGLE_include_directive : enable\n#line 7 \"b.h\"\nx", "b.h:7:1: error"),
        ],
    );
}

#[test]
fn a_skipped_line_may_hold_anything_but_half_a_comment() {
    check(&[
        ("#if 0\na / b /* \n#endif\n */ \"/*\" \u{e9} # endif\n#endif\n3", 3),
        ("#if 0\na long line, which has more than sixteen bytes // /*\r#else\n#define A 4\n#endif\nA", 4),
        ("/* a long comment, with * and / and ** in it ***/\n5", 5),
    ]);
}

#[test]
fn a_chip_has_no_macro_for_an_extension_that_it_lacks() {
    let text = "#ifdef GL_ARB_gpu_shader5\n#error new\n#elif GL_ARB_shader_texture_lod\n#error old\n#endif";
    for (chip, wanted) in [(Chip::Cypress, "`new`"), (Chip::Rv770, "`old`"), (Chip::Latte, "`old`")] {
        let log = Log::default();
        assert!(compile(text.as_bytes(), &mut memory(), &log.options(Fragment), &Target::new(chip)).is_err());
        assert!(log.take().ends_with(wanted), "{chip:?}");
    }
}
