//! What each subcommand gives.

use serde_json::{Value, json};

use crate::Folder;

fn has_numbers(line: &Value, fields: &str) {
    fields.split(' ').for_each(|field| assert!(line[field].is_number(), "{field} in {line}"));
}

#[test]
fn compile_reports_its_figures_and_the_peak_is_enough() {
    let folder = Folder::new("compile");
    let line = folder.json("compile a.spv --emit raw -o a.raw --repeat 3");
    has_numbers(&line, "dwords groups slots gprs stack cf alu_clauses fetch_clauses loops peak_bytes compile_us");
    assert_eq!(line["dwords"], folder.read("a.raw").len() / 4);
    assert_eq!(line["gprs"], line["registers"]["SQ_PGM_RESOURCES_PS"].as_u64().unwrap() & 0xFF);
    assert_eq!(line["reflection"]["bindings"][1]["name"], "albedo");
    let peak = line["peak_bytes"].as_u64().unwrap();
    folder.ok(&format!("compile a.spv --emit raw -o tight.raw --arena {peak}"));
    assert_eq!(folder.read("tight.raw"), folder.read("a.raw"));
    assert_eq!(folder.kiln(&format!("compile a.spv --arena {}", peak - 64)).status, 1);
    folder.ok("compile a.spv --emit raw -o validated.raw --validate");
    assert_eq!(folder.read("validated.raw"), folder.read("a.raw"));
    assert!(folder.ok("compile a.spv").starts_with("a.spv: fragment shader for cypress"));
}

#[test]
fn a_program_carries_its_chip_to_dis_and_check() {
    let folder = Folder::new("program");
    folder.ok("compile a.spv -t rv730 -o a.program");
    folder.ok("compile a.spv -t rv730 -o a.raw --emit raw");
    let listing = folder.ok("compile a.spv -t rv730 --emit asm");
    assert_eq!(folder.ok("dis a.raw -t rv730"), listing);
    assert!(folder.ok("dis a.program").ends_with(&listing));
    folder.ok("check a.program");
    assert!(folder.kiln("dis a.program -t cayman").err.contains("the program is for rv730, not cayman"));
}

#[test]
fn every_form_of_a_shader_runs_alike() {
    let folder = Folder::new("forms");
    let line = folder.json("opt a.spv --strict-math -o a.ir");
    has_numbers(&line, "instructions_before instructions_after ir_bytes peak_bytes compile_us");
    has_numbers(&line, "loads stores urb_writes region_stores l1_stores");
    folder.ok("passes").lines().for_each(|pass| has_numbers(&line["passes"], pass.split(' ').next().unwrap()));
    assert_eq!(line["ir_bytes"], folder.read("a.ir").len());
    folder.write("a.kir", folder.ok("opt a.ir"));
    let outputs = |line: &str| folder.json(&format!("run {line} --strict-math"))["invocations"][0]["outputs"].clone();
    let wanted = outputs("a.spv -O0 --seed 1");
    assert_eq!([outputs("a.ir --seed 1"), outputs("a.kir --seed 1")], [wanted.clone(), wanted.clone()]);
    assert_ne!(outputs("a.spv --seed 2"), wanted);
    assert_eq!(outputs("b.spv --seed 1 -t cayman")[0], outputs("b.spv --seed 1")[0]);
}

#[test]
fn strict_math_withholds_the_permissions_of_stored_ir_too() {
    let folder = Folder::new("strict");
    folder.ok("opt a.spv -O0 -o a.ir");
    assert!(folder.ok("opt a.ir").contains(" fast") && !folder.ok("opt a.ir --strict-math").contains(" fast"));
}

#[test]
fn a_case_is_checked_however_it_was_saved() {
    let folder = Folder::new("case");
    folder.write("s.spv", include_bytes!("specialised.frag.spv"));
    let case = serde_json::to_string_pretty(&json!({ "invocations": [{ "expect": [0.5, 1, null, 1] }] })).unwrap();
    folder.write("case.json", format!("\u{FEFF}{}", case.replace('\n', "\r\n").replace("  ", "\t")));
    for (route, counts) in [("-O0", "instructions divides transcendentals"), ("-t r600", "groups clauses")] {
        has_numbers(&folder.json(&format!("run s.spv --case case.json {route}"))["invocations"][0]["executed"], counts);
        let ran = folder.kiln(&format!("run s.spv --case case.json {route} --spec 0=0.25"));
        assert!(ran.status == 1 && ran.err.contains("invocation 0: expected [0.5,1.0,null,1.0]"), "{}", ran.err);
    }
    folder.write("case.json", "{\"invocations\": [\n{\"input\": []}]}");
    let ran = folder.kiln("run s.spv --case case.json");
    assert!(ran.status == 1 && ran.err.contains("unknown field `input`") && ran.err.contains("line 2"), "{}", ran.err);
}

#[test]
fn stored_ir_is_specialised_as_its_module_is() {
    let folder = Folder::new("spec-ir");
    folder.write("s.spv", include_bytes!("specialised.frag.spv"));
    let shown = |input: &str, flags: &str| folder.ok(&format!("run {input} {flags}")).replace(input, "");
    let flags = "--seed 0 --spec 0=2 --spec 1=-3 --spec 2=true";
    assert_ne!(shown("s.spv", flags), shown("s.spv", "--seed 0"));
    for format in ["ir", "text"] {
        folder.kiln(&format!("opt s.spv --emit {format} -o stored"));
        assert_eq!(shown("stored", flags), shown("s.spv", flags));
    }
    let half = "kiln-ir 1\nshader vertex\n@k = spec_const 1.0:f16 id=4\n@out = variable output f16\nstore @out, 0, @k\nreturn\n";
    folder.write("half.kir", half);
    assert!(folder.ok("opt half.kir --spec 4=0.5").contains("store @out, 0, 0.5:f16"));
    folder.write("used.kir", half.replace("vertex", "vertex unsettled_constants"));
    assert!(folder.kiln("opt used.kir --spec 4=0.5").err.contains("has used its default"));
}

#[test]
fn a_specialisation_takes_its_constants_type() {
    let folder = Folder::new("spec");
    folder.write("s.spv", include_bytes!("specialised.frag.spv"));
    let shown = folder.ok("run s.spv --seed 0 --spec 0=2 --spec 1=-3 --spec 2=true");
    assert!(shown.contains("location 0: 2.0 -3.0 1.0 1.0"), "{shown}");
    assert!(folder.kiln("compile s.spv --spec 1=0.5").err.contains("0.5 does not suit the type"));
}

#[test]
fn names_from_a_shader_stay_text() {
    let folder = Folder::new("names");
    let source = r#"kiln-ir 1
        shader fragment
        @.1 = variable output f32 name="\1b[2J\22\0a\ff"
        store @.1, 0, 1.0
        return"#;
    folder.write("n.kir", source);
    assert_eq!(folder.json("compile n.kir")["reflection"]["outputs"][0]["name"], "\u{1b}[2J\"\n\u{FFFD}");
    assert!(!folder.ok("compile n.kir").contains('\u{1b}') && !folder.ok("opt n.kir").contains('\u{1b}'));
}

#[test]
fn a_stage_or_a_pipeline_runs_alike_with_and_without_a_chip() {
    let folder = Folder::new("run-stages");
    folder.write("c.spv", include_bytes!("../../../examples/shaders/terrain.tesc.spv"));
    let vertex = "shader vertex|@in = variable input i32x2|@out = variable output i32x2|%x = load i32x2 @in, 0|store @out, 0, %x";
    let evaluation =
        "shader tessellation_evaluation|@in = variable input i32x2 elements elements=32|@out = variable output i32x2
        %v = element @in, 3|%x = load i32x2 %v, 0|store @out, 0, %x";
    let geometry =
        "shader geometry xfb triangles output_line_strip output_vertices=1|@in = variable input i32x2 elements elements=3
        @out = variable output i32 captured set=1 binding=8 elements=4
        %v = element @in, 2|%x = load i32 %v, 4|store @out, 0, %x|emit_vertex|end_primitive";
    for (name, shader) in [("v", vertex), ("e", evaluation), ("g", geometry)] {
        folder.write(name, format!("kiln-ir 1\n{}\nreturn\n", shader.replace('|', "\n")));
    }
    let runs = [
        ("g", "latte", [1, 2, 1]),
        ("g", "r600", [1, 2, 1]),
        ("v --next-stage tessellation", "cayman", [1, 0, 0]),
        ("e --domain quads --next-stage geometry", "cedar", [1, 0, 0]),
        ("v,g", "rv730", [1, 2, 1]),
        ("v,e --domain isolines", "cayman", [6, 1, 0]),
        ("v,e,g --domain triangles --patch-vertices 4", "cypress", [2, 5, 1]),
    ];
    for (input, chip, counts) in runs {
        let [wanted, got] = ["".into(), format!(" -t {chip}")]
            .map(|chip| folder.json(&format!("run {input} --seed 2{chip}"))["invocations"][0].take());
        for (field, count) in ["outputs", "events", "captures"].into_iter().zip(counts) {
            assert_eq!((&got[field], got[field].as_array().map_or(0, Vec::len)), (&wanted[field], count), "{input}");
        }
        has_numbers(&got["executed"], "groups clauses");
    }
    assert!(folder.ok("run c.spv --seed 1 -t cypress --domain quads").contains("TessLevelOuter"));
    assert!(folder.ok("run v,g --seed 1").contains("  end_primitive: 0x0\n  captured in 1: 0x0 "));
    assert!(folder.kiln("run g,v --seed 1").err.contains("in order"));
    assert!(folder.kiln("run v,e --seed 1").err.contains("no shader declares the domain"));
}
