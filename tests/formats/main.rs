//! The stored forms of the IR: frozen samples keep opening, and text reads alike however it was saved.

mod gsh;
mod programs;
mod verifier;

use shaderkiln::arena::Arena;
use shaderkiln::ir::text::{self, Text};
use shaderkiln::ir::{Ir, Level};
use shaderkiln::{Buffer, Error, ErrorKind};

const TEXT: &str = include_str!("samples/version-1.kir");
/// `fma`, `quantize_half`, `enables` and `layout joins`, which version 1 gained after 0.1.0.
const ADDITIONS: &str = include_str!("samples/version-1-additions.kir");
/// Modes, specialisation constants, subgroups, scopes and indices, which it gained too.
const FEATURES: &str = include_str!("samples/version-1-features.kir");
/// Initial values.
const INITIAL: &str = include_str!("samples/version-1-initial.kir");
const ROOM: usize = 1 << 16;

type Read = fn(&[u8]) -> Result<(String, Level, Vec<u8>), Error>;

fn describe(ir: &Ir, arena: &Arena) -> (String, Level, Vec<u8>) {
    (Text::new(ir, arena.scratch()).unwrap().to_string(), ir.level(), ir.bytes().to_vec())
}

fn parse(source: &[u8]) -> Result<(String, Level, Vec<u8>), Error> {
    let mut memory = vec![0xA5; ROOM];
    let arena = Arena::new(&mut memory, Buffer::Arena);
    text::parse(source, &arena, arena.scratch()).map(|ir| describe(&ir, &arena))
}

fn open(bytes: &[u8]) -> Result<(String, Level, Vec<u8>), Error> {
    let mut memory = vec![0xA5; ROOM];
    memory[..bytes.len()].copy_from_slice(bytes);
    let arena = Arena::new(&mut memory, Buffer::Arena);
    Ir::open(&arena, bytes.len(), arena.scratch()).map(|ir| describe(&ir, &arena))
}

#[test]
fn frozen_text_prints_as_it_was_written() {
    for text in [TEXT, ADDITIONS, FEATURES, INITIAL] {
        let (printed, level, bytes) = parse(text.as_bytes()).unwrap();
        assert_eq!((printed.as_str(), level), (text, Level::Canonical));
        assert_eq!(open(&bytes).unwrap().0, text);
    }
}

#[test]
fn text_reads_alike_however_it_was_saved() {
    let spellings = [
        TEXT.replace('\n', "\r\n"),
        TEXT.replace('\n', "\r"),
        format!("\u{FEFF}{TEXT}"),
        TEXT.replace("    ", "\t").replace(", ", ",\t"),
        TEXT.replace('\n', " ; a comment\n\n \n"),
        format!("; a comment\n\n{}", TEXT.trim_end()),
    ];
    for spelling in spellings {
        assert!(text::is_text(spelling.as_bytes()));
        assert_eq!(parse(spelling.as_bytes()), parse(TEXT.as_bytes()));
    }
    let utf16: Vec<u8> = format!("\u{FEFF}{TEXT}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(parse(&utf16).unwrap_err().to_string(), "text IR must be UTF-8");
}

#[test]
fn graphs_without_structure_round_trip() {
    let source = "kiln-ir 1
        shader compute
        @data = variable global bytes=4
        entry: %n = load i32 @data, 0
               jump head
        head:  %i = phi i32 [entry: %n], [head: %next], [tail: %next]
               %next = add %i, 1
               %small = ult %next, 4
               branch %small, head, tail
        tail:  %again = ne %next, 9
               branch %again, head, done
        done:  store @data, 0, %next
               return";
    let (printed, level, _) = parse(source.as_bytes()).unwrap();
    assert_eq!(level, Level::Input);
    assert_eq!(parse(printed.as_bytes()).unwrap().0, printed);
}

#[test]
fn newer_versions_are_refused_by_number() {
    let error = parse(TEXT.replace("kiln-ir 1", "kiln-ir 2").as_bytes()).unwrap_err();
    assert_eq!(error.to_string(), "line 1: text IR version 2 is not supported");
    let mut bytes = parse(TEXT.as_bytes()).unwrap().2;
    bytes[8] = 2;
    assert_eq!(open(&bytes).unwrap_err().to_string(), "IR format version 2 is not supported");
}

/// Whatever is accepted must print, and that text must be accepted in turn.
#[test]
fn damage_to_any_byte_is_refused_or_harmless() {
    let texts = [TEXT, ADDITIONS, INITIAL].map(|text| (text.as_bytes().to_vec(), parse as Read));
    let binaries = [TEXT, ADDITIONS, INITIAL].map(|text| (parse(text.as_bytes()).unwrap().2, open as Read));
    for (sample, read) in texts.into_iter().chain(binaries) {
        for (place, change) in (0..sample.len()).flat_map(|place| [1, 2, 4, 0x10, 0x80].map(|change| (place, change))) {
            let mut damaged = sample.clone();
            damaged[place] ^= change;
            match read(&damaged) {
                Ok((printed, ..)) => assert!(parse(printed.as_bytes()).is_ok(), "{printed}"),
                Err(error) => assert_ne!(error.kind(), ErrorKind::NoRoom),
            }
        }
    }
}

/// Each sample is `kiln opt -O0` of the text beside it, when that was frozen.
#[test]
fn frozen_binary_ir_still_opens() {
    assert_eq!(open(include_bytes!("samples/version-1.ir")).unwrap().0, TEXT);
    assert_eq!(open(include_bytes!("samples/version-1-additions.ir")).unwrap().0, ADDITIONS);
    assert_eq!(open(include_bytes!("samples/version-1-features.ir")).unwrap().0, FEATURES);
    assert_eq!(open(include_bytes!("samples/version-1-initial.ir")).unwrap().0, INITIAL);
}
