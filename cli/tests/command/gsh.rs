//! `kiln check` on `.gsh` files.

use crate::{Folder, Ran};

const HEADER_BYTES: usize = 32;
/// Where a block's header has its type and its size.
const KIND: usize = 16;
const SIZE: usize = 20;

/// A file's header, and its blocks: the vertex shader's head and code, the pixel shader's, and the end.
struct Parts {
    folder: Folder,
    header: Vec<u8>,
    blocks: [Vec<u8>; 5],
}

impl Parts {
    fn new(name: &str, flags: &str) -> Self {
        let folder = Folder::new(name);
        folder.ok(&format!("compile b.spv,a.spv --emit gsh -o f.gsh{flags}"));
        let mut rest = folder.read("f.gsh");
        let header = rest.drain(..HEADER_BYTES).collect();
        let blocks = [(); 5].map(|()| {
            let size = u32::from_be_bytes(rest[SIZE..][..4].try_into().unwrap());
            rest.drain(..HEADER_BYTES + size as usize).collect()
        });
        Self { folder, header, blocks }
    }

    /// Checks a file of these blocks, whose name does not tell what it is.
    fn check(&self, blocks: &[&[u8]]) -> Ran {
        self.folder.write("file", [&[&self.header[..]], blocks, &[&self.blocks[4]]].concat().concat());
        self.folder.kiln("check file")
    }
}

/// The block with other bytes at an offset in its data.
fn patched(block: &[u8], at: usize, bytes: &[u8]) -> Vec<u8> {
    let mut block = block.to_vec();
    block[HEADER_BYTES + at..][..bytes.len()].copy_from_slice(bytes);
    block
}

#[test]
fn our_files_pass_with_or_without_a_chip() {
    for flags in ["", " --uniforms registers"] {
        let folder = Parts::new("gsh-ours", flags).folder;
        assert_eq!([folder.ok("check f.gsh --strict"), folder.ok("check f.gsh -t latte --strict")], ["", ""]);
        assert_eq!(folder.kiln("check f.gsh -t cayman").err, "kiln: f.gsh: the program is for latte, not cayman\n");
        folder.write("f.gsh", &folder.read("f.gsh")[..500]);
        assert_eq!(folder.kiln("check f.gsh").err, "kiln: f.gsh: byte 64: the .gsh file is cut short\n");
    }
}

#[test]
fn broken_code_or_registers_are_refused_by_shader_and_word() {
    let parts = Parts::new("gsh-broken", "");
    let [vertex_head, vertex, pixel_head, pixel, _] = &parts.blocks;
    let unknown_instruction = 0x9F80_0000_u32.to_le_bytes();
    let [bad_vertex, bad_pixel] = [vertex, pixel].map(|code| patched(code, 12, &unknown_instruction));
    let one_gpr = patched(pixel_head, 3, &[1]);
    let files: [(&[&[u8]], _); 5] = [
        (&[vertex_head, &bad_vertex, pixel_head, pixel], "error: vertex shader 0: word 2: unknown control-flow"),
        (&[vertex_head, vertex, pixel_head, &bad_pixel], "error: pixel shader 0: word 2: unknown control-flow"),
        (&[vertex_head, pixel_head, vertex, &bad_pixel], "error: pixel shader 0: word 2: "),
        (&[pixel_head, pixel, vertex_head, vertex, pixel_head, &bad_pixel], "error: pixel shader 1: word 2: "),
        (&[vertex_head, vertex, &one_gpr, pixel], "past NUM_GPRS"),
    ];
    for (blocks, wanted) in files {
        let ran = parts.check(blocks);
        assert!(ran.status == 1 && ran.out.contains(wanted), "{wanted}: {}{}", ran.out, ran.err);
    }
}

#[test]
fn a_head_must_agree_with_its_code() {
    const CODE_BYTES: usize = 41 * 4;
    const MODE: usize = CODE_BYTES + 8;
    let parts = Parts::new("gsh-heads", "");
    let [vertex_head, vertex, pixel_head, pixel, _] = &parts.blocks;
    let heads =
        [(CODE_BYTES, 8, "past the end of the code"), (CODE_BYTES, 1 << 20, "longer than"), (MODE, 9, "mode 9")];
    let heads = heads.map(|(at, word, wanted)| (patched(pixel_head, at, &u32::to_be_bytes(word)), wanted));
    for (head, wanted) in heads.into_iter().chain([(Vec::new(), "belongs to no shader")]) {
        let ran = parts.check(&[vertex_head, vertex, &head, pixel]);
        assert!(ran.status == 1 && (ran.out.clone() + &ran.err).contains(wanted), "{wanted}: {}{}", ran.out, ran.err);
    }
}

#[test]
fn a_fetch_may_have_the_padding_of_nintendos_compiler() {
    let parts = Parts::new("gsh-padding", "");
    let [_, _, head, code, _] = &parts.blocks;
    let listing = parts.folder.ok("dis f.gsh");
    let address: usize = listing.lines().find(|line| line.contains(" SAMPLE ")).unwrap()[..4].parse().unwrap();
    let status = |word: u32| parts.check(&[head, &patched(code, 8 * address + 12, &word.to_le_bytes())]).status;
    assert_eq!([0x0DEA_DFEC, 1].map(status), [0, 1]);
}

#[test]
fn semantics_past_their_count_and_writes_that_the_chip_drops_are_no_faults() {
    let parts = Parts::new("gsh-habits", "");
    let [head, code, ..] = &parts.blocks;
    assert_eq!(parts.check(&[&patched(head, 4 * (17 + 31), &[0; 4]), code]).status, 0);
    let listing = parts.folder.ok("dis f.gsh");
    let is_refused = |operation: &str, gpr: u32| {
        let is_it = |line: &&str| line.contains(operation) && !line.contains("__");
        let at = 8 * listing.lines().find(is_it).unwrap()[..4].parse::<usize>().unwrap() + 4;
        let word = u32::from_le_bytes(code[HEADER_BYTES + at..][..4].try_into().unwrap());
        parts
            .check(&[head, &patched(code, at, &(word & !(0x7F << 21) | gpr << 21).to_le_bytes())])
            .out
            .contains("[GprCount]")
    };
    assert_eq!(
        [(": MULADD", 123), (": MULADD", 100), (": MUL_IEEE", 123)].map(|(op, gpr)| is_refused(op, gpr)),
        [false, true, true]
    );
}

#[test]
fn other_stages_are_named_and_passed_over() {
    let parts = Parts::new("gsh-compute", "");
    let [vertex_head, vertex, pixel_head, pixel, end] = &parts.blocks;
    let compute = [&end[..KIND], &[0, 0, 0, 14], &end[SIZE..]].concat();
    let ran = parts.check(&[vertex_head, vertex, pixel_head, pixel, &compute]);
    let names: Vec<_> = ran.out.lines().filter_map(|line| line.split(" is not checked").next()).collect();
    assert_eq!((ran.status, names), (0, vec!["note: compute shader 0"]));
    let ran = parts.check(&[&compute]);
    assert!(ran.status == 1 && ran.err.contains("the file has a compute shader: only vertex"), "{}", ran.err);
}
