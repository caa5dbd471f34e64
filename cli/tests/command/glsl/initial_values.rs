//! Uniforms with initialisers.

use serde_json::json;

use super::{fragment, words};
use crate::Folder;

const INITIAL: [f32; 4] = [0.0, 1.5, 2.0, 3.0];

/// The loop and the indexed array give the passes something to rebuild and to drop.
fn with_shader(name: &str) -> Folder {
    let folder = Folder::new(name);
    let uniforms = "#version 120
        uniform float none, scale = 1.5; uniform vec2 pair = vec2(2, 3); uniform int last;
        float pick() { float all[2]; for (int i = 0; i < 2; i++) all[i] = pair[i]; return all[last]; }";
    folder.write("a.frag", fragment(uniforms, "none, scale, pick(), pair.y"));
    folder
}

#[test]
fn they_survive_every_profile_and_stored_form() {
    let folder = with_shader("glsl-initial-forms");
    assert_eq!(folder.json("compile a.frag")["reflection"]["bindings"][0]["initial_words"], words(&INITIAL));
    for flags in ["-O0", "--profile generic", "--profile r600", "--profile intel"] {
        for format in ["ir", "text"] {
            let listed = folder.json(&format!("opt a.frag {flags} --emit {format} -o stored"))["initial_values"].take();
            assert_eq!(listed, json!([{ "set": 0, "binding": 0, "words": words(&INITIAL) }]), "{flags}");
            assert_eq!(folder.colour("stored --validate"), words(&INITIAL), "{flags} {format}");
            assert_eq!(folder.colour("stored --validate -t cypress"), words(&INITIAL), "{flags} {format}");
        }
    }
}

#[test]
fn they_are_read_unless_the_case_has_the_buffer() {
    let folder = with_shader("glsl-initial-run");
    let given = [4.0, 5.0, 6.0, 7.0, 0.0];
    for flags in ["", " -t r600", " -t rv730 --uniforms registers", " -t cayman"] {
        assert_eq!(folder.colour(&format!("a.frag{flags}")), words(&INITIAL), "{flags}");
        let case = json!({ "buffers": [{ "set": 0, "binding": 0, "words": words(&given) }] });
        assert_eq!(
            folder.outcome(&format!("a.frag{flags}"), case)["outputs"][0]["words"],
            words(&given[..4]),
            "{flags}"
        );
    }
    assert_eq!(folder.colour("a.frag -t latte --abi gx2"), words(&INITIAL));
}

#[test]
fn each_stage_has_its_own() {
    let folder = Folder::new("glsl-initial-stages");
    let stages = [
        ("a.vert", "uniform float a = 1; out float v; void main() { v = a; }"),
        (
            "a.tesc",
            "layout(vertices = 1) out; uniform float b = 2; in float v[]; patch out vec2 c;
            void main() { c = vec2(v[0], b); gl_TessLevelOuter = float[](1, 1, 1, 1); }",
        ),
        (
            "a.tese",
            "layout(isolines, point_mode) in; uniform float d = 3; patch in vec2 c; out vec3 e; void main() { e = vec3(c, d); }",
        ),
        (
            "a.geom",
            "layout(points) in; layout(points, max_vertices = 1) out; uniform float f = 4; in vec3 e[]; out vec4 g;
            void main() { g = vec4(e[0], f); EmitVertex(); }",
        ),
    ];
    stages.iter().for_each(|(name, text)| folder.write(name, format!("#version 400\n{text}")));
    for flags in ["", " -t cypress"] {
        assert_eq!(
            folder.colour(&format!("a.vert,a.tesc,a.tese,a.geom{flags}")),
            words(&[1.0, 2.0, 3.0, 4.0]),
            "{flags}"
        );
    }
}

#[test]
fn spirv_cannot_hold_them_and_says_so() {
    let folder = with_shader("glsl-initial-spirv");
    let ran = folder.kiln("opt a.frag --emit spirv -o a.spv --json");
    assert!(ran.status == 0 && ran.err.contains("warning: SPIR-V cannot hold the initial values"), "{}", ran.err);
    let line = ran.lines().remove(0);
    assert_eq!(line["warnings"], json!([{ "kind": "initial-values-left-out", "set": 0, "binding": 0 }]));
    let case = json!({ "buffers": [{ "set": 0, "binding": 0, "words": words(&[&INITIAL[..], &[0.0]].concat()) }] });
    assert_eq!(line["initial_values"][0]["words"], words(&INITIAL));
    assert_eq!(folder.outcome("a.spv", case)["outputs"][0]["words"], words(&INITIAL));
}
