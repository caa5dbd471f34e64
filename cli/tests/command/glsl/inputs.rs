//! Stages, macros, versions and constants from the command line, and what the reflection names.

use serde_json::{Value, json};

use super::{fragment, words};
use crate::Folder;

const EMPTY: &str = "void main() {}\n";

#[test]
fn the_stage_comes_from_the_name_or_the_flag() {
    let folder = Folder::new("glsl-stages");
    let stages = [
        ("vert", "vertex", ""),
        ("tesc", "tessellation_control", "layout(vertices = 1) out;"),
        ("tese", "tessellation_evaluation", "layout(quads) in;"),
        ("geom", "geometry", "layout(points) in; layout(points, max_vertices = 1) out;"),
        ("frag", "fragment", ""),
        ("comp", "compute", "layout(local_size_x = 1) in;"),
    ];
    for (extension, stage, layouts) in stages {
        let named =
            [format!("a.{extension}"), format!("a.{extension}.glsl"), format!("A.{}", extension.to_uppercase())];
        let flagged = [format!("a.glsl --stage {extension}"), format!("other.vert --stage {stage}")];
        for arguments in named.iter().chain(&flagged) {
            folder.write(arguments.split(' ').next().unwrap(), format!("#version 430\n{layouts}\n{EMPTY}"));
            let compiled = folder.json(&format!("compile {arguments} --domain quads"));
            assert_eq!(compiled["reflection"]["stage"], stage, "{arguments}");
        }
    }
    for subcommand in ["compile", "opt", "run --seed 1", "check"] {
        let error = folder.refusal(&format!("{subcommand} a.glsl"));
        assert!(error["kind"] == "invalid" && error["message"].as_str().unwrap().contains("--stage"), "{error}");
    }
    assert!(folder.kiln("dis a.glsl").err.contains("--stage"));
    assert_eq!(folder.kiln("compile a.glsl --stage pixel").status, 2);
}

#[test]
fn a_pipeline_s_first_file_needs_no_stage_and_another_without_one_is_named() {
    let folder = Folder::new("glsl-stage-by-place");
    ["a.vs", "b.fs", "b.frag"].iter().for_each(|name| folder.write(name, EMPTY));
    for subcommand in ["compile", "run --seed 1"] {
        folder.ok(&format!("{subcommand} a.vs,b.frag"));
        let error = folder.refusal(&format!("{subcommand} a.vs,b.fs"));
        assert!(error["message"].as_str().unwrap().starts_with("b.fs is not"), "{error}");
    }
}

#[test]
fn check_and_dis_tell_text_from_machine_code() {
    let folder = Folder::new("glsl-or-code");
    folder.write("wide.frag", Vec::from_iter(format!("\u{FEFF}{EMPTY}").encode_utf16().flat_map(u16::to_le_bytes)));
    folder.write("odd.frag", format!("// \x01\n{EMPTY}"));
    for subcommand in ["check", "dis"] {
        assert!(folder.kiln(&format!("{subcommand} wide.frag")).err.contains("UTF-16"));
        folder.ok(&format!("{subcommand} odd.frag"));
        for format in ["raw", "program", "gsh"] {
            folder.ok(&format!("compile a.spv --emit {format} -o code.frag"));
            folder.ok(&format!("{subcommand} code.frag"));
        }
    }
}

#[test]
fn ray_tracing_and_mesh_files_are_refused_by_name_unless_they_hold_another_form() {
    let folder = Folder::new("glsl-other-stages");
    for extension in ["rgen", "rint", "rahit", "rchit", "rmiss", "rcall", "task", "mesh"] {
        folder.write(&format!("a.{extension}"), EMPTY);
        let error = folder.refusal(&format!("opt a.{extension}"));
        assert!(error["kind"] == "unsupported" && error["message"].as_str().unwrap().contains(extension), "{error}");
    }
    folder.ok("opt a.spv -o a.ir");
    folder.ok("opt a.spv --emit text -o a.kir");
    for (form, name) in ["a.spv", "a.ir", "a.kir"].into_iter().flat_map(|it| [(it, "b.rgen"), (it, "b.vert")]) {
        folder.write(name, folder.read(form));
        assert_eq!(folder.json(&format!("compile {name}"))["reflection"]["stage"], "fragment", "{form} as {name}");
    }
}

#[cfg(unix)]
#[test]
fn standard_input_takes_a_stage_and_includes_from_the_present_folder() {
    let folder = Folder::new("glsl-standard-input");
    folder.write("red.h", "#define RED 0.5\n");
    folder.write("a.frag", fragment("#include \"red.h\"", "RED"));
    assert_eq!(
        folder.shell("kiln compile - --stage frag --emit asm < a.frag").out,
        folder.ok("compile a.frag --emit asm")
    );
    let ran = folder.shell("echo 'void main() { x; }' | kiln opt - --stage frag");
    assert!(ran.status == 1 && ran.err.starts_with("<stdin>:1:15: error: "), "{}", ran.err);
}

#[test]
fn macros_are_defined_as_in_a_c_compiler() {
    let folder = Folder::new("glsl-defines");
    folder.write("a.frag", fragment("#version 120", "ONE, TWO EMPTY, HALF(6.0), EQUAL"));
    let colour = folder.colour("a.frag -DONE -D TWO=2.0 -DEMPTY= -DHALF(x)=x/2.0 -DEQUAL=1==2");
    assert_eq!(colour, words(&[1.0, 2.0, 3.0, 0.0]));
}

#[test]
fn text_without_a_version_has_the_default() {
    let folder = Folder::new("glsl-versions");
    folder.write("a.frag", fragment("", "__VERSION__"));
    folder.write("b.frag", fragment("#version 120", "__VERSION__"));
    for (arguments, version) in
        [("a.frag", 110.0), ("a.frag --default-version 100", 100.0), ("b.frag --default-version 130", 120.0)]
    {
        assert_eq!(folder.colour(arguments), words(&[version; 4]), "{arguments}");
    }
}

#[test]
fn constants_are_specialised_by_their_types_even_if_they_size_an_array() {
    let folder = Folder::new("glsl-constants");
    folder.write(
        "a.frag",
        "#version 450
        layout(constant_id = 0) const int COUNT = 0;
        float sized[COUNT];
        layout(constant_id = 1) const float SCALE = 1.0;
        layout(constant_id = 2) const bool IS_ON = false;
        layout(constant_id = 3) const uint KEPT = 9u;
        layout(location = 0) out vec4 colour;
        void main() { colour = vec4(sized.length(), SCALE, IS_ON, KEPT); }",
    );
    for chip in ["", " -t cypress"] {
        assert_eq!(
            folder.colour(&format!("a.frag --spec 0=3 --spec 1=2 --spec 2=true{chip}")),
            words(&[3.0, 2.0, 1.0, 9.0])
        );
    }
    let ran = folder.kiln("compile a.frag --spec 0=1 --spec 7=1 --json");
    assert_eq!(ran.lines()[0]["warnings"], json!([{ "kind": "unmatched-spec", "id": 7 }]));
    assert!(folder.refusal("compile a.frag --spec 0=1.5")["message"].as_str().unwrap().contains("does not suit"));
}

#[test]
fn check_takes_text_that_is_no_whole_stage_and_dis_shows_its_ir() {
    let folder = Folder::new("glsl-check");
    folder.write("part.frag", "float twice(float x) { return FACTOR * x; }\n");
    assert_eq!(folder.json("check part.frag -DFACTOR=2.0")["passed"], true);
    assert!(folder.refusal("compile part.frag -DFACTOR=2.0")["message"].as_str().unwrap().contains("`main`"));
    assert_eq!(folder.refusal("check part.frag")["column"], 31);
    folder.write("a.frag", fragment("#extension GL_none : enable", "0.5"));
    assert_eq!([folder.kiln("check a.frag").status, folder.kiln("check a.frag --strict").status], [0, 1]);
    assert!(folder.kiln("dis a.frag").out.contains("store @gl_FragColor"));
}

#[test]
fn the_reflection_names_fixed_function_inputs_and_state_and_loose_uniforms() {
    let folder = Folder::new("glsl-reflection");
    folder.write(
        "a.vert",
        "uniform float scale; uniform vec2 shift; uniform float unused;
        void main() { gl_Position = ftransform() * scale; gl_FrontColor = gl_Color * gl_Fog.end + shift.xyxy; }",
    );
    let listed = |list: &Value, field: &str| -> Value {
        let pair = |item: &Value| (item["name"].as_str().unwrap().to_owned(), item[field].clone());
        list.as_array().unwrap().iter().map(pair).collect()
    };
    let reflection = folder.json("compile a.vert")["reflection"].take();
    let block = &reflection["bindings"][0];
    assert_eq!(block["name"], "gl_DefaultUniformBlock");
    let offsets = json!({ "scale": 0, "shift": 8, "unused": 16, "gl_ModelViewProjectionMatrix": 32, "gl_Fog": 96 });
    assert_eq!(listed(&block["members"], "offset"), offsets);
    assert_eq!(listed(&block["members"][4]["members"], "offset")["end"], 24);
    assert_eq!(listed(&reflection["inputs"], "location"), json!({ "gl_Vertex": 0, "gl_Color": 1 }));
    assert_eq!(listed(&reflection["outputs"], "location"), json!({ "gl_FrontColor": 19 }));
    let members = &folder.json("compile a.vert -t latte --abi gx2")["reflection"]["bindings"][0]["members"];
    assert_eq!(
        listed(members, "offset"),
        json!({ "scale": 0, "shift": 16, "gl_ModelViewProjectionMatrix": 32, "gl_Fog": 96 })
    );
}

#[test]
fn text_gives_the_same_code_however_it_was_saved() {
    let folder = Folder::new("glsl-saved");
    let text = include_str!("../../../../examples/shaders/lit.frag").replace('\r', "");
    let spellings = [
        text.clone().into_bytes(),
        text.replace('\n', "\r\n").into_bytes(),
        format!("\u{FEFF}{}", text.trim_end()).into_bytes(),
        text.replace(' ', "\t").into_bytes(),
        [b"// \xA9 Andr\xE9\n", text.as_bytes()].concat(),
    ];
    let listings = spellings.map(|spelling| {
        folder.write("a.frag", spelling);
        folder.ok("compile a.frag --emit asm")
    });
    assert!(listings[0].contains("EXPORT") && listings.iter().all(|listing| *listing == listings[0]));
}
