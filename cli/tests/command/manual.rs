//! The manual's listings are what the command prints.

use std::path::Path;

use crate::Folder;

#[test]
fn the_walk_through_shows_what_is_printed() {
    let root = Folder(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
    let page = String::from_utf8(root.read("docs/walk-through.md")).unwrap().replace('\r', "");
    let listings: Vec<_> = page.split("```").filter_map(|block| block.strip_prefix("text\n$ kiln ")).collect();
    assert_eq!(listings.len(), 6);
    for (line, listing) in listings.iter().map(|block| block.split_once('\n').unwrap()) {
        let ran = root.kiln(line);
        let printed = ran.err + &ran.out;
        assert!(printed.contains(listing), "`kiln {line}` now prints:\n{printed}");
    }
}
