//! Makes each reservation of the passes fail in turn, in the IR's buffer and in the scratch.
//!
//! A buffer grows by its smallest step, so every reservation that can be the first to fail is so once.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use kiln_emulate::{Case, Interpreter, Outcome};
use shaderkiln::arena::Arena;
use shaderkiln::ir::{Ir, Level, Record};
use shaderkiln::passes::optimize;
use shaderkiln::r600::{Chip, Target};
use shaderkiln::{Buffer, ErrorKind, Options, Profile, with_ir};

const PLENTY: usize = 1 << 17;

/// Between them, every pass fires on these.
const SAMPLES: [(&str, Profile); 12] = [
    ("blur.frag", Profile::R600),
    ("lights.frag", Profile::Generic),
    ("march_for.frag", Profile::R600),
    ("march_do.opt.frag", Profile::Generic),
    ("march_while.frag", Profile::Generic),
    ("median.frag", Profile::R600),
    ("sprite.frag", Profile::R600),
    ("waves.vert", Profile::R600),
    ("draws.comp", Profile::Intel),
    ("picking.comp", Profile::Intel),
    ("shadows.rchit", Profile::Intel),
    ("terrain.tesc", Profile::Intel),
];

/// Gives how many different shaders the stops left.
fn sweep(name: &str, options: &Options, short: Buffer) -> usize {
    let module = fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join(name)).unwrap();
    let (mut front, mut back, mut spare) = (vec![0; PLENTY], vec![0xA5; PLENTY], vec![0; PLENTY]);
    let fresh = |ir: &mut Ir, _: &Arena| {
        let case = Case::random(ir, 1, 2);
        Ok((ir.bytes().to_vec(), Interpreter::new(ir).run(&case)?, case))
    };
    let (bytes, wanted, case) = with_ir(&module, &mut spare, options, fresh).unwrap();
    assert!(wanted.iter().any(|outcome| !outcome.unspecified), "{name}");
    let (least, step) = if short == Buffer::Ir { (bytes.len(), size_of::<Record>()) } else { (0, 8) };
    let mut left = HashSet::new();
    for size in (least..PLENTY).step_by(step) {
        let [ir_size, scratch_size] = if short == Buffer::Ir { [size, PLENTY] } else { [PLENTY, size] };
        front[..bytes.len()].copy_from_slice(&bytes);
        let (front, spare) = (Arena::new(&mut front[..ir_size], Buffer::Ir), Arena::new(&mut spare, Buffer::Scratch));
        let mut ir = Ir::open(&front, bytes.len(), spare.scratch()).unwrap();
        let Err(error) = optimize(&mut ir, Arena::new(&mut back[..scratch_size], Buffer::Scratch).scratch(), options)
        else {
            return left.len();
        };
        let place = format!("{name} with {size} bytes of {short}");
        assert!(error.room().is_some_and(|(buffer, more)| buffer == short && more > size), "{place}: {error}");
        if left.insert(ir.bytes().to_vec()) {
            ir.verify(spare.scratch(), Level::Canonical).unwrap_or_else(|error| panic!("{place}: {error}"));
            let got = Interpreter::new(&ir).run(&case).unwrap_or_else(|error| panic!("{place}: {error}"));
            let tolerance = if options.strict_math { 0.0 } else { 1e-3 };
            assert_eq!(Outcome::all_admit(&wanted, &got, tolerance), Ok(()), "{place}");
        }
    }
    panic!("{name} never had room");
}

#[test]
fn a_run_that_stops_for_room_leaves_the_same_shader() {
    for short in [Buffer::Ir, Buffer::Scratch] {
        let stops = SAMPLES.map(|(name, profile)| {
            let mut options = Options::default();
            // Regrouping and the loop splits need fast math.
            (options.profile, options.strict_math) = (profile, profile == Profile::Intel);
            sweep(&format!("examples/shaders/{name}.spv"), &options, short)
        });
        assert!(stops.iter().sum::<usize>() > 2 * SAMPLES.len(), "{short}: {stops:?}");
    }
}

#[test]
fn a_compile_that_sends_discarded_lanes_out_of_loops_gives_the_same_code_or_no_room() {
    let source = include_bytes!("../filetests/interpreter/a-discarded-pixel-leaves-a-loop.kir");
    let (options, target) = (Options::default(), Target::new(Chip::Cypress));
    let (mut ample, mut tight) = (vec![0; 1 << 16], vec![0; 1 << 16]);
    let wanted = shaderkiln::compile(source, &mut ample, &options, &target).unwrap();
    for size in (0..=wanted.peak_bytes).rev().step_by(8) {
        match shaderkiln::compile(source, &mut tight[..size], &options, &target) {
            Ok(program) => assert_eq!(program.code, wanted.code),
            Err(error) => assert!(error.kind() == ErrorKind::NoRoom && size < wanted.peak_bytes, "{error}"),
        }
    }
}
