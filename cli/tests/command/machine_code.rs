//! `check`, `clauses` and `targets`.

use crate::Folder;

#[test]
fn our_code_is_legal_and_forming_it_again_changes_nothing() {
    let folder = Folder::new("legal");
    let targets = folder.ok("targets");
    let chips: Vec<_> = targets.lines().filter_map(|line| line.split(' ').next()).collect();
    assert!(chips.contains(&"latte"));
    for chip in chips {
        folder.ok(&format!("compile a.spv -t {chip} --emit raw -o a.raw"));
        assert_eq!(folder.ok(&format!("check a.raw -t {chip} --strict")), "");
        folder.ok(&format!("clauses a.raw -t {chip} -o formed.raw"));
        assert!(folder.read("formed.raw") == folder.read("a.raw"), "{chip}");
    }
}

#[test]
fn code_that_is_cut_short_is_refused_and_leaves_the_output_alone() {
    let folder = Folder::new("cut-short");
    folder.ok("compile a.spv -t cypress --emit raw -o a.raw");
    folder.write("a.raw", &folder.read("a.raw")[..8]);
    let checked = folder.kiln("check a.raw -t cypress");
    assert_eq!((checked.status, checked.out.starts_with("error: word 0: ")), (1, true), "{}", checked.out);
    folder.write("formed.raw", "kept");
    assert_eq!(folder.kiln("clauses a.raw -t cypress -o formed.raw").status, 1);
    assert_eq!(folder.read("formed.raw"), b"kept");
}
