//! Stored programs.

use shaderkiln::emulate::{Case, simulate};
use shaderkiln::r600::{Chip, Program, Target};
use shaderkiln::{Buffer, Options, compile};

use super::ROOM;

/// `kiln compile frozen.kir -t rv770`, when the format was frozen.
const FROZEN: &[u8] = include_bytes!("samples/version-1.program");

fn stored(program: &Program) -> Vec<u8> {
    program.store(&mut vec![0; program.stored_size()]).unwrap().to_vec()
}

#[test]
fn the_frozen_program_still_runs() {
    let mut memory = vec![0; ROOM];
    let program = Program::load(FROZEN, &mut memory).unwrap();
    assert_eq!((program.registers.chip, program.per_sample_shading), (Chip::Rv770, false));
    let json = r#"{"output": 1, "invocations": [{"expect": [0.125, 0.5, 0.25, 1],
        "buffers": [{"set": 1, "binding": 2, "words": [0, 1056964608]}],
        "inputs": [{"location": 3, "words": [1048576000]}]}]}"#;
    let case = Case::from_json(json.as_bytes()).unwrap();
    assert_eq!(case.check(&simulate(&program, &case).unwrap()), Ok(()));
}

#[test]
fn a_program_is_refused_unless_it_is_whole() {
    let (mut memory, mut other) = (vec![0; ROOM], vec![0; ROOM]);
    let source = include_bytes!("samples/frozen.kir");
    let program = compile(source, &mut memory, &Options::default(), &Target::new(Chip::Cayman)).unwrap();
    let mut bytes = stored(&program);
    assert_eq!(Program::load(&bytes, &mut other).unwrap().code, program.code);
    assert_eq!(program.store(&mut [0; 20]).unwrap_err().room(), Some((Buffer::Output, bytes.len())));
    assert!((0..bytes.len()).all(|length| Program::load(&bytes[..length], &mut other).is_err()));
    bytes[Program::MAGIC.len()] = 3;
    assert_eq!(Program::load(&bytes, &mut other).unwrap_err().to_string(), "program format version 3 is not supported");
}
