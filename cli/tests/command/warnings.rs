//! Flags that match nothing, and varyings whose names do not match.

use serde_json::json;

use crate::Folder;

const SPEC: &str = "warning: --spec 7 matches no specialisation constant\n";
const BIND: &str = "warning: --bind 0.9 matches no block, buffer, image or sampler\n";

#[test]
fn a_flag_that_matches_nothing_is_named_once_and_passed_over() {
    let folder = Folder::new("unmatched");
    for line in ["compile a.spv", "run a.spv --seed 1", "run a.spv --seed 1 -t r600", "compile b.spv,a.spv"] {
        let ran = folder.kiln(&format!("{line} --spec 7=1 --spec 7=2 --bind 0.9:bank=2 --bind 0.1:bank=3 --json"));
        let file = line.split(' ').nth(1).unwrap();
        assert_eq!((ran.status, &ran.err), (0, &format!("kiln: {file}: {SPEC}kiln: {file}: {BIND}")), "{line}");
        let wanted =
            json!([{ "kind": "unmatched-spec", "id": 7 }, { "kind": "unmatched-bind", "set": 0, "binding": 9 }]);
        assert_eq!(ran.lines()[0]["warnings"], wanted);
    }
    assert_eq!(folder.kiln("opt a.spv --spec 7=1").err, format!("kiln: a.spv: {SPEC}"));
    assert!(folder.json("compile a.spv --bind 0.1:bank=3").get("warnings").is_none());
}

#[test]
fn a_flag_that_one_shader_of_several_takes_is_no_slip() {
    let folder = Folder::new("matched");
    folder.write("s.spv", include_bytes!("specialised.frag.spv"));
    assert!(folder.json("compile b.spv,a.spv --bind 0.2:sampler=1").get("warnings").is_none());
    assert!(folder.json("compile b.spv,s.spv --spec 0=1").get("warnings").is_none());
    let ran = folder.kiln("compile a.spv s.spv --spec 0=1 --spec 7=1 --json");
    assert_eq!((ran.status, &ran.err), (0, &format!("kiln: all inputs: {SPEC}")));
    let counts: Vec<_> = ran.lines().iter().map(|line| line["warnings"].as_array().unwrap().len()).collect();
    assert_eq!(counts, [2, 1]);
}

fn with_crossed_pair(name: &str) -> Folder {
    let folder = Folder::new(name);
    folder.write("v.spv", include_bytes!("crossed-varyings.vert.spv"));
    folder.write("f.spv", include_bytes!("crossed-varyings.frag.spv"));
    folder
}

#[test]
fn crossed_varyings_are_named_for_any_chip_and_output() {
    let folder = with_crossed_pair("crossed");
    let message = "the varyings' names are crossed: the vertex shader's \"colour\" is linked to the fragment shader's \"fog\", at location 0";
    for flags in ["-t latte --emit gsh -o f.gsh", "--emit asm", "-t r600 -o out", "b.spv,a.spv"] {
        let ran = folder.kiln(&format!("compile v.spv,f.spv {flags}"));
        let lines: Vec<_> = ran.err.lines().collect();
        assert_eq!((ran.status, lines.len(), lines[0]), (0, 2, &*format!("kiln: v.spv,f.spv: warning: {message}")));
    }
    let wanted = json!({
        "kind": "mismatched-varying", "location": 0, "vertex": "colour", "fragment": "fog", "crossed": true,
        "message": message,
    });
    assert_eq!(folder.kiln("compile v.spv,f.spv --json").lines()[0]["warnings"][0], wanted);
    assert!(folder.json("compile v.spv,f.spv --strip-names").get("warnings").is_none());
}

#[test]
fn a_pair_that_is_refused_has_the_warning_too() {
    let ran = with_crossed_pair("crossed-refused").kiln("compile b.spv,f.spv --json");
    let line = &ran.lines()[0];
    assert_eq!(
        (ran.status, &line["error"]["kind"], &line["warnings"][0]["fragment"]),
        (1, &json!("invalid"), &json!("fog"))
    );
    assert!(ran.err.contains("warning: the varyings' names do not match"), "{}", ran.err);
}

#[test]
fn a_varying_that_the_vertex_shader_has_elsewhere_is_named() {
    let (folder, varying) =
        (Folder::new("elsewhere"), |space, at| format!("@tint = variable {space} f32 location={at}"));
    folder.write("v.kir", format!("kiln-ir 1\nshader vertex\n{}\nstore @tint, 0, 1.0\nreturn\n", varying("output", 0)));
    let body = "@colour = variable output f32\n%tint = load f32 @tint, 0\nstore @colour, 0, %tint\nreturn\n";
    folder.write("f.kir", format!("kiln-ir 1\nshader fragment\n{}\n{body}", varying("input", 1)));
    let ran = folder.kiln("compile v.kir,f.kir");
    assert!(ran.status == 1 && ran.err.contains("reads \"tint\" at location 1, and the vertex"), "{}", ran.err);
}

#[test]
fn a_name_in_a_warning_stays_text() {
    let folder = with_crossed_pair("crossed-text");
    let mut module = folder.read("f.spv");
    let at = module.windows(4).position(|bytes| bytes == b"fog\0").unwrap();
    module[at..at + 3].copy_from_slice(b"\x1B\n\xFF");
    folder.write("f.spv", module);
    assert!(folder.kiln("compile v.spv,f.spv").err.contains(r#"the fragment shader's "\x1b\n\xff", at"#));
}

#[test]
fn a_pass_that_stops_at_a_limit_is_named() {
    let folder = Folder::new("cut-short");
    let shader = "kiln-ir 1\nshader fragment\n@in = variable uniform bytes=4\n@out = variable output f32 bytes=4\n\
                  @array = variable private bytes=16388\nentry:\n%x = load f32 @in, 0\nstore @array, 8, %x\n\
                  %y = load f32 @array, 8\nstore @out, 0, %y\nreturn\n";
    folder.write("big.kir", shader.as_bytes());
    for line in ["opt big.kir", "compile big.kir", "compile b.spv,big.kir"] {
        let ran = folder.kiln(&format!("{line} --json"));
        assert_eq!(ran.lines()[0]["warnings"], json!([{ "kind": "pass-cut-short", "pass": "promote-arrays" }]));
        assert!(ran.status == 0 && ran.err.contains("warning: promote-arrays stopped at a limit"), "{}", ran.err);
    }
}
