//! The file itself: what the loaders of wut and RetroArch ask of it, and our own reader.

use shaderkiln::r600::Uniforms;
use shaderkiln::r600::gx2::{self, Entry, Form};
use shaderkiln::{Buffer, ErrorKind, Options, compile_gx2};

use crate::{FRAGMENT, VERTEX, gsh, target};

const DATA: u32 = 0xD06;
const NAME: u32 = 0xCA7;

fn word(bytes: &[u8], at: usize) -> u32 {
    u32::from_be_bytes(bytes[at..at + 4].try_into().unwrap())
}

fn untag(pointer: u32, tag: u32) -> usize {
    assert_eq!(pointer >> 20, tag);
    pointer as usize & 0xF_FFFF
}

/// The patches list each pointer once and nothing else, so a loader that applies them leaves no tag behind.
fn check_head(head: &[u8]) {
    let trailer = &head[head.len() - 40..];
    assert_eq!((&trailer[..4], word(trailer, 4)), (&b"}BLK"[..], 40));
    let (names, patches) = (untag(word(trailer, 0x18), DATA), untag(word(trailer, 0x24), DATA));
    assert_eq!([word(trailer, 0xC) as usize, names + word(trailer, 0x14) as usize], [patches; 2]);
    let mut listed: Vec<_> =
        (0..word(trailer, 0x20) as usize).map(|at| untag(word(head, patches + 4 * at), DATA)).collect();
    listed.sort_unstable();
    let pointers: Vec<_> = (0..names).step_by(4).filter(|&at| [DATA, NAME].contains(&(word(head, at) >> 20))).collect();
    assert_eq!(listed, pointers);
}

pub fn check(file: &[u8]) {
    check_blocks(file, &[3, 5, 6, 7]);
}

/// `kinds` are the types of the blocks before the end.
pub fn check_blocks(file: &[u8], kinds: &[u32]) {
    assert_eq!((&file[..4], [4, 8, 12, 16, 20].map(|at| word(file, at))), (&b"Gfx2"[..], [32, 7, 1, 2, 1]));
    let mut at = 32;
    for &kind in kinds.iter().chain(&[1]) {
        assert_eq!((&file[at..at + 4], [4, 8, 16].map(|field| word(file, at + field))), (&b"BLK{"[..], [32, 1, kind]));
        let data = at + 32..at + 32 + word(file, at + 20) as usize;
        match kind {
            3 | 6 | 8 => check_head(&file[data.clone()]),
            5 | 7 | 9 | 10 => assert_eq!(data.start % 256, 0, "the code is not aligned"),
            _ => {}
        }
        at = data.end;
    }
    assert_eq!(at, file.len());
}

fn sample() -> Vec<u8> {
    gsh([VERTEX, FRAGMENT], &Options::default(), Uniforms::Blocks).unwrap()
}

#[test]
fn our_reader_agrees_with_gfx2() {
    let file = sample();
    let theirs = gfx2::Shader::from_gsh(&file).unwrap();
    let ours: Vec<_> = gx2::read(&file).unwrap().map(Result::unwrap).collect();
    let mut uniforms = Vec::new();
    let note = |name: &[u8], entry| {
        if let Entry::Uniform { ty, count, offset, block, .. } = entry {
            uniforms.push((name.to_vec(), ty.0, count, offset, block));
        }
    };
    ours[0].for_each_entry(note).unwrap();

    let wanted = theirs.vertex[0].uniform_vars.iter();
    assert!(!uniforms.is_empty());
    assert!(
        wanted.map(|it| (it.name.clone().into_bytes(), it.ty as u32, it.count, it.offset, Some(it.index))).eq(uniforms)
    );
    assert_eq!([ours[0].code, ours[1].code], [&theirs.vertex[0].program, &theirs.pixel[0].program]);
    let mut memory = vec![0; 1 << 16];
    let program = shaderkiln::compile(FRAGMENT, &mut memory, &Options::default(), &target(Uniforms::Blocks)).unwrap();
    assert_eq!(ours[1].registers.stage, program.registers.stage);
}

#[test]
fn a_damaged_file_is_refused_or_read_without_a_panic() {
    let mut file = sample();
    let read =
        |file: &[u8]| gx2::read(file).and_then(|shaders| shaders.collect::<Result<Vec<_>, _>>()).map(|all| all.len());

    assert_eq!(read(VERTEX).unwrap_err().to_string(), "byte 0: this is not a .gsh file");
    assert!((0..file.len()).all(|length| read(&file[..length]).is_err()));
    for at in 0..file.len() {
        file[at] ^= 0xFF;
        assert!(!read(&file).is_ok_and(|shaders| shaders > 2));
        file[at] ^= 0xFF;
    }
}

#[test]
fn a_short_buffer_learns_a_size_that_is_enough() {
    let (file, mut memory, options) = (sample(), vec![0; 1 << 16], Options::default());
    for form in [Form::File, Form::Structures] {
        let mut make = |output: &mut [u8]| {
            compile_gx2([VERTEX, FRAGMENT], &mut memory, [&options; 2], &target(Uniforms::Blocks), form, output)
        };
        for length in (0..file.len() / 2).step_by(97) {
            let refusal = make(&mut vec![0; length]).unwrap_err().error;
            let (Buffer::Output, enough) = refusal.room().unwrap() else { panic!("{refusal}") };
            let mut output = vec![length as u8; enough];
            make(&mut output).unwrap();
            assert!(form != Form::File || output == file);
        }
    }
}

#[test]
fn a_wrong_stage_or_chip_is_refused() {
    let options = Options::default();
    for pair in [[VERTEX, VERTEX], [FRAGMENT, FRAGMENT], [FRAGMENT, VERTEX]] {
        assert_eq!(gsh(pair, &options, Uniforms::Blocks).unwrap_err().error.kind(), ErrorKind::Invalid);
    }
    let cypress = shaderkiln::r600::Target::new(shaderkiln::r600::Chip::Cypress);
    let refusal = compile_gx2([VERTEX, FRAGMENT], &mut [], [&options; 2], &cypress, Form::File, &mut []).unwrap_err();
    assert_eq!(refusal.error.to_string(), "GX2 output for any chip but latte is not supported");
}
