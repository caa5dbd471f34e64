//! Refusals, and that no file is lost.

use std::fs;

use crate::{Folder, Ran};

#[test]
fn a_refusal_names_the_file_and_the_cause_and_keeps_the_old_output() {
    let folder = Folder::new("refusals");
    let module = folder.read("a.spv");
    folder.write("cut.spv", &module[..module.len() - 40]);
    folder.write("picture.spv", b"\x89PNG\r\n\x1a\n and so on, for a while..");
    folder.write("source.glsl", "#version 450\nvoid main() {}\n");
    folder.write("bad.kir", "kiln-ir 1\nshader vertex\n%x = fadd 1.0\nreturn");
    folder.write("old", "old");
    let rows = [
        ("cut.spv", "invalid", "word "),
        ("picture.spv", "invalid", "not SPIR-V"),
        ("source.glsl", "invalid", "--stage"),
        ("bad.kir", "invalid", "line 3: "),
        ("absent.spv", "io", "cannot read"),
        ("a.spv --arena 1000", "no-room", "the arena is too small: try "),
    ];
    for (subcommand, (input, kind, cause)) in
        ["compile", "opt"].into_iter().flat_map(|each| rows.map(|row| (each, row)))
    {
        let (ran, file) =
            (folder.kiln(&format!("{subcommand} {input} -o old --json")), input.split(' ').next().unwrap());
        assert_eq!((ran.status, folder.read("old")), (1, b"old".to_vec()), "{input}");
        assert!(ran.err.starts_with(&format!("kiln: {file}: ")) && ran.err.contains(cause), "{}", ran.err);
        assert_eq!([&ran.lines()[0]["file"], &ran.lines()[0]["error"]["kind"]], [file, kind]);
    }
}

#[test]
fn wrong_usage_has_status_two() {
    let folder = Folder::new("usage");
    let lines = [
        "compile",
        "compile a.spv -t gcn",
        "opt a.spv --skip all",
        "opt a.spv --repeat 0",
        "run a.spv",
        "opt a.spv --spec 1=x",
    ];
    for line in lines {
        assert_eq!(folder.kiln(line).status, 2, "{line}");
    }
}

#[test]
fn a_batch_goes_on_past_a_refusal() {
    let folder = Folder::new("batch");
    let ran = folder.kiln("compile a.spv absent.spv b.spv --emit raw -o out --json");
    let is_refused: Vec<_> = ran.lines().iter().map(|line| line.get("error").is_some()).collect();
    assert_eq!((ran.status, is_refused), (1, vec![false, true, false]));
    folder.ok("compile b.spv --emit raw -o alone");
    assert_eq!(folder.read("out/b.spv.raw"), folder.read("alone"));
    assert_eq!(fs::read_dir(folder.0.join("out")).unwrap().count(), 2);
}

#[test]
fn no_input_or_earlier_output_is_overwritten() {
    let folder = Folder::new("overwriting");
    let module = folder.read("a.spv");
    for line in ["compile a.spv -o ./a.spv", "opt a.spv -o ./a.spv", "clauses a.spv -o ./a.spv"] {
        let ran = folder.kiln(line);
        assert!(ran.status == 1 && folder.read("a.spv") == module, "{line}: {}", ran.err);
    }
    fs::create_dir(folder.0.join("other")).unwrap();
    folder.write("other/a.spv", folder.read("b.spv"));
    let ran = folder.kiln("opt a.spv other/a.spv --emit text -o out");
    assert!(ran.status == 1 && ran.err.contains("an earlier input has the same name"), "{}", ran.err);
    assert!(String::from_utf8(folder.read("out/a.spv.text")).unwrap().contains("shader fragment"));
}

#[test]
#[cfg(unix)]
fn a_link_is_followed_and_permissions_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::new("links");
    folder.write("private", "old");
    fs::set_permissions(folder.0.join("private"), fs::Permissions::from_mode(0o600)).unwrap();
    symlink("private", folder.0.join("link")).unwrap();
    folder.ok("compile a.spv -o link");
    assert!(folder.0.join("link").is_symlink() && folder.read("private").starts_with(b"KILNPROG"));
    assert_eq!(fs::metadata(folder.0.join("private")).unwrap().permissions().mode() & 0o777, 0o600);
}

/// A limit on the size of files fails a write half-way, as a full disk does.
#[test]
#[cfg(unix)]
fn a_write_that_fails_leaves_the_old_output_and_nothing_else() {
    let folder = Folder::new("full");
    folder.write("old", "old");
    let ran = folder.shell("trap '' XFSZ; ulimit -f 1; kiln opt a.spv -o old");
    assert!(ran.status == 1 && ran.err.contains("cannot write old"), "{}", ran.err);
    assert_eq!((folder.read("old"), fs::read_dir(&folder.0).unwrap().count()), (b"old".to_vec(), 3));
}

#[test]
#[cfg(unix)]
fn a_new_file_has_the_usual_permissions_even_behind_a_link() {
    use std::os::unix::fs::PermissionsExt;
    let folder = Folder::new("new");
    let ran = folder.shell("umask 027; mkdir sub; ln -s ../new sub/link; kiln compile a.spv -o sub/link");
    assert!(ran.status == 0 && folder.0.join("sub/link").is_symlink(), "{}", ran.err);
    assert_eq!(fs::metadata(folder.0.join("new")).unwrap().permissions().mode() & 0o777, 0o640);
    let ran = folder.shell("ln -s loop loop; kiln compile a.spv -o loop");
    assert!(ran.status == 1 && folder.0.join("loop").is_symlink(), "{}", ran.err);
}

#[test]
#[cfg(unix)]
fn what_a_killed_run_left_blocks_nothing() {
    let folder = Folder::new("leftover");
    let ran = folder.shell("touch .kiln-$$.tmp; exec \"$0\" compile a.spv -o f");
    assert!(ran.status == 0 && folder.read("f").starts_with(b"KILNPROG"), "{}", ran.err);
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let folder = Folder::new("pipe");
    for line in ["opt a.spv", "opt a.spv --emit spirv", "compile a.spv -o -", "compile a.spv b.spv --emit asm -o -"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ran = Ran::from(folder.command(line).stdout(writer));
        assert_eq!((ran.status, ran.err.as_str()), (1, ""), "{line}");
    }
}
