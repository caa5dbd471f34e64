//! Stages that link by name.

use serde_json::{Value, json};

use super::words;
use crate::Folder;

/// The stages declare their varyings in different orders.
fn with_stages(name: &str) -> Folder {
    let folder = Folder::new(name);
    folder.write(
        "a.vert",
        "#version 150
        uniform float unused, first, second;
        out vec4 spare, fog, colour;
        void main() { spare = vec4(9); fog = vec4(first); colour = vec4(second); gl_Position = vec4(0); }",
    );
    folder.write(
        "a.geom",
        "#version 150
        layout(points) in; layout(points, max_vertices = 1) out;
        in vec4 colour[], fog[]; out vec4 denser, brighter;
        void main() { denser = fog[0] + 10; brighter = colour[0] + 10; gl_Position = vec4(0); EmitVertex(); }",
    );
    let fragment = |one, other| {
        format!("#version 150\nin vec4 {one}, {other}; out vec4 o; void main() {{ o = {one} * {other}; }}")
    };
    folder.write("a.frag", fragment("colour", "fog"));
    folder.write("b.frag", fragment("brighter", "denser"));
    folder
}

#[test]
fn the_interpreter_and_the_chips_link_by_name_under_either_layout_of_uniforms() {
    let folder = with_stages("glsl-run-pipeline");
    let case = json!({ "buffers": [{ "set": 0, "binding": 0, "words": words(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]) }] });
    for (flags, [first, second]) in
        [("", [2.0, 3.0]), (" -t cypress", [2.0, 3.0]), (" --abi gx2", [1.0, 5.0]), (" --abi gx2 -t latte", [1.0, 5.0])]
    {
        for (pipeline, added) in [("a.vert,a.frag", 0.0), ("a.vert,a.geom,b.frag", 10.0)] {
            let outcome = folder.outcome(&format!("{pipeline}{flags}"), case.clone());
            let varyings = [0, 1].map(|place| outcome["outputs"][place]["words"].clone());
            assert_eq!(varyings, [words(&[second + added; 4]), words(&[first + added; 4])], "{pipeline}{flags}");
        }
    }
}

#[test]
fn a_pipeline_is_compiled_printed_and_written_by_name() {
    let folder = with_stages("glsl-compile-pipeline");
    let locations = |list: &Value| -> Value {
        let pair = |item: &Value| (item["name"].as_str().unwrap().to_owned(), item["location"].clone());
        list.as_array().unwrap().iter().map(pair).collect()
    };
    let reflection = folder.json("compile a.vert,a.frag -o out")["reflection"].take();
    for list in [&reflection["vertex"]["outputs"], &reflection["fragment"]["inputs"]] {
        assert_eq!(locations(list), json!({ "colour": 0, "fog": 1 }));
    }
    assert_eq!(folder.ok("check out/a.vert.program") + &folder.ok("check out/a.frag.program"), "");
    let printed = folder.kiln("compile a.vert,a.frag --print-after optimize").err;
    assert!(printed.contains("@fog = variable output f32x4 location=1"), "{printed}");

    folder.ok("compile a.vert,a.frag -t latte --emit gsh -o a.gsh");
    assert!(folder.ok("dis a.gsh").contains("uniform \"second\": 1 float at word 4"));
    folder.write("v.glsl", folder.read("a.vert"));
    folder.write("f.glsl", folder.read("a.frag"));
    for input in ["v.glsl,f.glsl --stage vert,frag", "a.vert,f.glsl --stage frag"] {
        folder.ok(&format!("compile {input} --emit gsh -o b.gsh"));
        assert_eq!(folder.read("b.gsh"), folder.read("a.gsh"), "{input}");
    }
}

#[test]
fn a_varying_that_the_stage_before_lacks_is_named() {
    let folder = with_stages("glsl-unfed");
    for line in ["compile", "compile --emit gsh", "run --seed 1", "run --seed 1 -t cypress"] {
        let error = folder.refusal(&format!("{line} a.vert,b.frag"));
        assert!(error["kind"] == "invalid" && error["message"].as_str().unwrap().contains("`brighter`"), "{error}");
    }
}

#[test]
fn glsl_and_spirv_link_by_location() {
    let folder = Folder::new("glsl-mixed");
    folder.write("a.vert", include_bytes!("../../../../examples/shaders/lit.vert"));
    folder.write("a.frag", include_bytes!("../../../../examples/shaders/lit.frag"));
    let outputs = |input| folder.json(&format!("compile {input}"))["reflection"]["vertex"]["outputs"].take();
    assert_eq!([outputs("a.vert,a.spv"), outputs("b.spv,a.frag")], [outputs("b.spv,a.spv"), outputs("b.spv,a.spv")]);
}
