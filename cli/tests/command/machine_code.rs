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
fn what_cemu_lacks_is_told_apart_from_what_is_illegal() {
    let folder = Folder::new("cemu");
    let head = "kiln-ir 1\nshader vertex\n@in = variable input f32 location=0\n@out = variable output f32 location=0";
    folder.write("up.kir", format!("{head}\n%x = load f32 @in, 0\n%up = ceil %x\nstore @out, 0, %up\nreturn\n"));
    folder.ok("compile up.kir -t rv730 --emit raw -o up.raw");
    assert_eq!(folder.ok("check up.raw -t rv730 --strict"), "");
    assert_eq!(folder.ok("check up.raw -t latte"), "emulator: word 8: Cemu lacks this ALU operation [AluOpcode]\n");
    assert_eq!(folder.kiln("check up.raw -t latte --strict").status, 1);
    folder.ok("compile up.kir -t latte -o up");
    assert_eq!(folder.ok("check up --strict"), "");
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

#[test]
fn our_fetch_shaders_are_listed_checked_and_formed_again() {
    let folder = Folder::new("fetch-shaders");
    let layout = "--attribute 0:xyz10w2_snorm --attribute 1:xyz32_float,divisor=7 --attribute 2:xy16_unorm,divisor=1";
    for chip in folder.ok("targets").lines().filter_map(|line| line.split(' ').next()) {
        folder.ok(&format!("compile b.spv -t {chip} {layout} --emit fetch -o f"));
        assert!(!folder.ok(&format!("check f -t {chip} --strict")).contains("error"));
        assert!(folder.ok(&format!("dis f -t {chip}")).ends_with(" RETURN\n"), "{chip}");
        folder.ok(&format!("clauses f -t {chip} -o formed"));
        assert!(folder.read("formed") == folder.read("f"), "{chip}");
    }
}

#[test]
fn only_a_fetch_shader_may_end_with_a_return() {
    let folder = Folder::new("return");
    let (call_fs, lone_return) = ([0, 0, 0, 0, 0, 0, 0x80, 0x89], [0, 0, 0, 0, 0, 0, 0, 0x8A]);
    folder.write("a.raw", [call_fs, lone_return].concat());
    let ran = folder.kiln("check a.raw -t rv770");
    assert_eq!((ran.status, ran.out.contains("[NoEnd]")), (1, true), "{}", ran.out);
    folder.write("a.raw", lone_return);
    folder.ok("check a.raw -t rv770 --strict");
}

#[test]
fn the_phases_that_are_asked_for_are_printed_and_change_no_output() {
    let folder = Folder::new("print-after");
    let ran = folder.kiln("compile a.spv --emit asm --print-after allocate,select");
    let headings: Vec<_> = ran.err.lines().filter(|line| line.starts_with("; after")).collect();
    assert_eq!((ran.status, headings), (0, vec!["; after select", "; after allocate"]));
    assert!(ran.err.contains("= SAMPLE resource=18") && ran.err.contains("EXPORT_DONE 0 %"), "{}", ran.err);
    assert_eq!(ran.out, folder.ok("compile a.spv --emit asm"));
    assert_eq!(folder.kiln("compile b.spv,a.spv --print-after schedule").err.matches("; after schedule").count(), 2);
}

#[test]
fn a_refusal_of_the_back_end_names_its_line_and_the_phases_before_it_are_printed() {
    let folder = Folder::new("refused-line");
    let head = "kiln-ir 1\nshader vertex\n@out = variable output f32 location=0\n@in = variable input f32 location=40";
    folder.write("far.kir", format!("{head}\n%x = load f32 @in, 0\nstore @out, 0, %x\nreturn\n"));
    let ran = folder.kiln("compile far.kir --print-after optimize");
    assert!(ran.status == 1 && ran.err.starts_with("; after optimize\nkiln-ir 1"), "{}", ran.err);
    assert!(ran.err.ends_with("far.kir: line 5: over the limit of 32 input locations\n"), "{}", ran.err);
}
