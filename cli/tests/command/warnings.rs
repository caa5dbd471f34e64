//! Flags that match nothing.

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
