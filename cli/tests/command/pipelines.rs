//! Geometry and tessellation shaders, alone and in pipelines.

use std::path::Path;

use serde_json::{Value, json};

use crate::Folder;

const ALL: &str = "terrain.vert,terrain.tesc,terrain.tese,facets.geom,terrain.frag";
const BILLBOARD: &str = "billboard.vert,billboard.geom,billboard.frag";

fn with_samples(name: &str) -> Folder {
    let (folder, samples) = (Folder::new(name), Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/shaders"));
    for sample in ALL.split(',').chain(BILLBOARD.split(',')) {
        folder.write(sample, std::fs::read(samples.join(sample).with_added_extension("spv")).unwrap());
    }
    folder
}

fn files(folder: &Folder, name: &str) -> Vec<String> {
    let entries = std::fs::read_dir(folder.0.join(name)).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn five_stages_give_one_line_and_a_file_each() {
    let folder = with_samples("five");
    let line = folder.json(&format!("compile {ALL} --patch-vertices 4 --validate -o out"));
    let stages = ["vertex", "tessellation_control", "tessellation_evaluation", "geometry", "fragment"];
    assert_eq!(stages.map(|stage| line["reflection"][stage]["hardware_stage"].clone()), ["LS", "HS", "ES", "GS", "PS"]);
    let groups = line["stages"].as_object().unwrap().values().map(|stage| stage["groups"].as_u64().unwrap());
    assert_eq!((groups.len(), Some(groups.sum())), (6, line["groups"].as_u64()));
    assert_eq!(line["pipeline"]["register_fields"]["VGT_LS_HS_CONFIG"]["HS_NUM_INPUT_CP"], 4);
    // The geometry shader reads neither the normal nor the blend.
    let outputs = line["reflection"][stages[2]]["outputs"].as_array().unwrap();
    assert!(outputs.iter().all(|output| ![json!(1), json!(3)].contains(&output["location"])), "{outputs:?}");
    let written = files(&folder, "out");
    assert_eq!(written.len(), 5);
    written.iter().for_each(|file| assert_eq!(folder.ok(&format!("check out/{file} --strict")), ""));
}

#[test]
fn a_copy_shader_goes_with_its_geometry_shader() {
    let folder = with_samples("copy");
    folder.ok(&format!("compile {BILLBOARD} --emit raw -o raw"));
    let ends = ["frag.raw", "geom.copy.raw", "geom.raw", "vert.raw"];
    assert_eq!(files(&folder, "raw"), ends.map(|end| format!("billboard.{end}")));
    let line = folder.json("compile billboard.geom -o program");
    folder.ok("compile billboard.geom --emit copy -o copy");
    let copy = folder.read("copy");
    assert_eq!(line["copy_shader"]["dwords"], copy.len() / 4);
    assert!(line["copy_shader"]["registers"]["SPI_VS_OUT_CONFIG"] != Value::Null);
    let listing = folder.ok("dis program");
    assert!(listing.contains("EMIT_") && listing.ends_with(&folder.ok("dis copy")), "{listing}");

    let mut program = folder.read("program");
    let start = program.windows(copy.len()).position(|bytes| bytes == copy).unwrap();
    program[start + 7] = 0x9F;
    folder.write("program", program);
    let ran = folder.kiln("check program");
    assert!(ran.status == 1 && ran.out.contains("copy shader: word 0"), "{}", ran.out);
    assert!(folder.kiln("compile a.spv --emit copy -o copy").err.contains("only a geometry shader has a copy shader"));
}

#[test]
fn an_evaluation_shader_gets_the_default_control_shader() {
    let folder = with_samples("default-control");
    let evaluation = "kiln-ir 1\nshader tessellation_evaluation\nreturn\n";
    folder.write("empty.kir", evaluation);
    assert!(folder.kiln("compile terrain.vert,empty.kir").err.contains("does not declare the domain"));
    let line = folder.json("compile terrain.vert,empty.kir --domain isolines -o out");
    assert_eq!(files(&folder, "out"), ["empty.kir.control.program", "empty.kir.program", "terrain.vert.program"]);
    assert_eq!(line["reflection"]["tessellation_control"]["driver_values"][0]["kind"], "default_levels");
}

#[test]
fn the_keys_of_lone_stages_reach_the_compiler() {
    let folder = with_samples("lone");
    let stage = |line: &str| folder.json(&format!("compile {line}"))["reflection"]["hardware_stage"].clone();
    let lines = ["terrain.vert --next-stage tessellation", "terrain.tesc --domain quads", "terrain.tese"];
    assert_eq!(lines.map(stage), ["LS", "HS", "VS"]);
    assert_eq!(stage("terrain.tese --next-stage geometry"), "ES");
    let ran = folder.kiln("compile terrain.tesc");
    assert!(ran.status == 1 && ran.err.contains("does not declare the domain"), "{}", ran.err);
    assert!(folder.kiln(&format!("compile {ALL} -t rv770")).err.contains("tessellation before Evergreen"));
}

#[test]
fn names_are_compared_between_each_two_stages() {
    let folder = with_samples("stage-names");
    let text = folder.kiln("opt billboard.geom -O0 --emit text -o -").out.replace("brightness", "fog");
    folder.write("fog.kir", text.replace("strength", "age"));
    let line = folder.kiln("compile billboard.vert,fog.kir,billboard.frag --json").lines().remove(0);
    let found = [0, 1].map(|at| json!(["stages", "vertex", "fragment"].map(|field| &line["warnings"][at][field])));
    assert_eq!(found[0], json!([["vertex", "geometry"], "strength", "age"]));
    assert_eq!(found[1], json!([["geometry", "fragment"], "fog", "brightness"]));
}

#[test]
fn a_gsh_file_has_three_stages_or_one() {
    let folder = with_samples("gsh-stages");
    for (inputs, shaders) in [(BILLBOARD, 3), ("billboard.geom", 1), ("billboard.vert --next-stage geometry", 1)] {
        folder.ok(&format!("compile {inputs} --emit gsh -o f.gsh"));
        assert_eq!(folder.ok("check f.gsh --strict"), "");
        assert_eq!(folder.ok("dis f.gsh").matches("shader, with uniform blocks").count(), shaders);
    }
}

#[test]
fn an_output_that_is_written_once_is_in_every_vertex_however_it_is_run() {
    let folder = Folder::new("once");
    let shader =
        "kiln-ir 1\nshader geometry input_points output_points output_vertices=2\n@out = variable output i32 flat
        store @out, 0, 7\nemit_vertex\nemit_vertex\nreturn\n";
    folder.write("once", shader);
    let outputs = |how: &str| folder.json(&format!("run once --seed 1 {how}"))["invocations"][0]["outputs"].clone();
    assert_eq!(outputs("-t cypress").as_array().unwrap().len(), 2);
    assert_eq!(
        [outputs("--profile generic"), outputs("--profile intel")],
        [outputs("-t cypress"), outputs("-t cypress")]
    );
}
