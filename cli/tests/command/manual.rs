//! The manual's listings are what the command prints.

use std::path::Path;

use crate::Folder;

#[test]
fn the_walk_through_shows_what_is_printed() {
    shows_what_is_printed("docs/walk-through.md", 6);
}

#[test]
fn the_page_on_pipelines_shows_what_is_printed() {
    shows_what_is_printed("docs/pipelines.md", 6);
}

/// A line of `...` stands for any lines.
fn shows_what_is_printed(page: &str, count: usize) {
    let root = Folder(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
    let page = String::from_utf8(root.read(page)).unwrap().replace('\r', "");
    let listings: Vec<_> = page.split("```").filter_map(|block| block.strip_prefix("text\n$ kiln ")).collect();
    assert_eq!(listings.len(), count);
    for (line, listing) in listings.iter().map(|block| block.split_once('\n').unwrap()) {
        let ran = root.kiln(line);
        let printed = ran.err + &ran.out;
        assert!(listing.split("...\n").all(|part| printed.contains(part)), "`kiln {line}` now prints:\n{printed}");
    }
}
