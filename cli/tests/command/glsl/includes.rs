//! `#include` and `-I`.

use std::fs;

use super::{fragment, words};
use crate::Folder;

fn with_files(name: &str, files: &[(&str, &str)]) -> Folder {
    let folder = Folder::new(name);
    for (path, text) in files {
        fs::create_dir_all(folder.0.join(path).parent().unwrap()).unwrap();
        folder.write(path, text);
    }
    folder
}

#[test]
fn quotes_look_beside_the_including_file_and_then_in_each_folder() {
    let shader = fragment("#include \"x.h\"\n#include <y.h>\n#include \"z.h\"", "X, Y, Z, W");
    let folder = with_files(
        "glsl-search",
        &[
            ("src/a.frag", &shader),
            ("x.h", "#error the present folder"),
            ("src/x.h", "#define X 1.0"),
            ("first/x.h", "#error not beside"),
            ("src/y.h", "#error beside"),
            ("first/y.h", "#define Y 2.0"),
            ("second/y.h", "#error a later folder"),
            ("second/z.h", "#define Z 3.0\n#include \"w.h\""),
            ("src/w.h", "#error beside the shader"),
            ("second/w.h", "#define W 4.0"),
        ],
    );
    assert_eq!(folder.colour("src/a.frag -I absent -Ifirst -I second"), words(&[1.0, 2.0, 3.0, 4.0]));
    let error = folder.refusal("compile src/a.frag");
    assert_eq!(error["message"], "src/a.frag:2:1: the file to include was not found: `y.h`");
}

#[test]
fn a_file_is_the_same_by_any_path() {
    let paths =
        "#pragma once\n#include \"lib/k.h\"\n#include <k.h>\n#include \"lib/../lib/./k.h\"\n#include \"./a.frag\"";
    let files = [("a.frag", &*fragment(paths, "K")), ("lib/k.h", "#pragma once\nconst float K = 2.0;\n")];
    assert_eq!(with_files("glsl-once", &files).colour("a.frag -I./lib"), words(&[2.0; 4]));
}

#[test]
fn a_folder_is_no_file_to_include() {
    let files = [("a.frag", &*fragment("#include \"k\"", "K")), ("k/other", ""), ("lib/k", "#define K 2.0")];
    assert_eq!(with_files("glsl-folder", &files).colour("a.frag -Ilib"), words(&[2.0; 4]));
}

#[test]
fn an_error_in_an_included_file_names_both() {
    let folder =
        with_files("glsl-error", &[("a.frag", &fragment("#include <k.h>", "1")), ("lib/k.h", "\nfloat k = j;")]);
    let ran = folder.kiln("compile a.frag -Ilib --json");
    assert!(ran.err.starts_with("kiln: while reading a.frag:\nlib/k.h:2:11: error: "), "{}", ran.err);
    let line = ran.lines().remove(0);
    assert_eq!((&line["file"], &line["error"]["file"]), (&"a.frag".into(), &"lib/k.h".into()));
}

#[test]
fn an_included_file_is_never_overwritten() {
    let files = [
        ("a.frag", &*fragment("#include \"k.h\"", "K")),
        ("a.vert", "void main() { gl_Position = gl_Vertex; }"),
        ("k.h", "#define K 2.0"),
    ];
    let folder = with_files("glsl-overwrite", &files);
    for line in ["compile a.frag -o k.h", "opt a.frag -o ./k.h", "compile a.vert,a.frag --emit gsh -o k.h"] {
        assert_eq!(folder.refusal(line)["kind"], "io", "{line}");
        assert_eq!(folder.read("k.h"), b"#define K 2.0");
    }
}
