//! Errors and warnings, as a person and as a script get them.

use serde_json::json;

use super::fragment;
use crate::Folder;

const UNDECLARED: &str = "the name is not declared: `tint`";

#[test]
fn an_error_shows_its_line_with_a_caret() {
    let folder = Folder::new("glsl-caret");
    folder.write("a.frag", "void main() {\r\n    gl_FragColor = tint;\r\n}\r\n");
    let shown = format!("a.frag:2:20: error: {UNDECLARED}\n  |\n2 |     gl_FragColor = tint;\n  |{:20}^^^^\n", "");
    let message = format!("a.frag:2:20: {UNDECLARED}");
    let error = json!({ "kind": "invalid", "message": message, "file": "a.frag", "line": 2, "column": 20 });
    for subcommand in ["compile", "compile --print-after optimize", "opt", "run --seed 1", "check"] {
        let ran = folder.kiln(&format!("{subcommand} a.frag --json"));
        assert_eq!((ran.status, &ran.err, &ran.lines()[0]["error"]), (1, &shown, &error), "{subcommand}");
    }
}

/// Each character of these lines takes one column of a terminal.
#[test]
fn the_caret_keeps_its_place_and_the_line_stays_text() {
    let folder = Folder::new("glsl-odd-lines");
    let (long, long_utf8) = ([&b"/*"[..], &[b'x'; 5000], b"*/"].concat(), format!("/*{}*/", "é".repeat(301)));
    let starts: [&[u8]; 6] = [
        b"\t \t",
        b"/* \xE9 \xA9\x9B */",
        "/* é \u{202E} */".as_bytes(),
        b"/* \x1B[2J\x07\x08\x7F */",
        &long,
        long_utf8.as_bytes(),
    ];
    for start in starts {
        folder.write("a.frag", [b"void main() {\n", start, b" gl_FragColor = tint; ", start, b"\n}"].concat());
        let ran = folder.kiln("compile a.frag");
        let [heading, _, line, caret] = Vec::from_iter(ran.err.lines())[..] else { panic!("{}", ran.err) };
        assert_eq!(heading, format!("a.frag:2:{}: error: {UNDECLARED}", start.len() + 17));
        let column = |text: &str, sought| text.split(sought).next().unwrap().chars().count();
        assert_eq!(column(line, "tint"), column(caret, "^^^^"), "{}", ran.err);
        assert!(
            line.chars().count() < 200 && !line.contains(|it: char| it.is_control() || it == '\u{202E}'),
            "{line:?}"
        );
    }
}

#[test]
fn an_error_may_be_at_the_end_or_on_any_numbered_line() {
    let folder = Folder::new("glsl-ends");
    for (text, place) in [
        ("", "a.frag:1:1: "),
        ("void main() {", "a.frag:1:13: "),
        ("#if 1\n", "a.frag:"),
        ("#version 330\n#line 0\nx", "a.frag:0:1: "),
        ("#version 330\n#line 2147483647\n\nx", "a.frag:2147483648:1: "),
        ("void main() { é }", "a.frag:1:15: "),
    ] {
        folder.write("a.frag", text);
        let ran = folder.kiln("compile a.frag");
        assert!(ran.status == 1 && ran.err.starts_with(place) && ran.err.contains('^'), "{text:?}: {}", ran.err);
    }
}

#[cfg(unix)]
#[test]
fn a_name_stays_text() {
    let folder = Folder::new("glsl-odd-names");
    let name = "a\x1B[2J\n.frag";
    for text in [fragment("", "tint"), fragment("", "1.0"), "\0".into()] {
        folder.write(name, text);
        let ran = folder.kiln(&format!("compile {name}"));
        assert!((ran.out + &ran.err).starts_with("a\u{FFFD}[2J\u{FFFD}.frag:"), "{}", ran.err);
    }
}

#[test]
fn a_warning_is_given_once_however_often_the_text_is_read() {
    let folder = Folder::new("glsl-warnings");
    folder.write("k.h", "#extension GL_none : warn\n");
    folder.write("a.frag", fragment("#include \"k.h\"", "VALUE"));
    folder.write("a.vert", "#include \"k.h\"\nvoid main() { gl_Position = gl_Vertex; }");
    let message = "k.h:1:12: the extension is not supported: `GL_none`";
    let warnings = json!([{ "kind": "glsl", "message": message, "file": "k.h", "line": 1, "column": 12 }]);
    for line in [
        "compile a.frag --repeat 3 --print-after optimize --emit gsh",
        "compile a.vert,a.frag --repeat 2 --print-after optimize --emit gsh",
        "opt a.frag --repeat 2",
        "run a.frag --seed 1",
        "run a.vert,a.frag --seed 1 -t cypress",
    ] {
        for (value, status) in [("1.0", 0), ("tint", 1)] {
            let ran = folder.kiln(&format!("{line} -DVALUE={value} --json"));
            let counts = [": warning: ", ": error: "].map(|class| ran.err.matches(class).count());
            assert_eq!((ran.status, counts), (status, [1, status as usize]), "{line}: {}", ran.err);
            assert_eq!(ran.lines()[0]["warnings"], warnings, "{line}");
        }
    }
}

#[test]
fn a_refusal_by_the_back_end_has_its_line_too() {
    let folder = Folder::new("glsl-back-end");
    folder.write(
        "a.frag",
        "#version 420\nlayout(binding = 0, rgba8) uniform image2D map;\nvoid main() {\n\
         imageStore(map, ivec2(0), vec4(1));\n}",
    );
    let error = folder.refusal("compile a.frag -t rv730");
    assert!(error["kind"] == "unsupported" && error["file"] == "a.frag" && error["line"].is_u64(), "{error}");
}
