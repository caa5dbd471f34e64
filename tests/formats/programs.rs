//! Stored programs.

use kiln_emulate::{Case, Interpreter, Linked, Outcome, simulate, simulate_pipeline, with_stages};
use shaderkiln::r600::{BindingKind, Chip, DriverValueKind, Program, Target};
use shaderkiln::{Buffer, Options, Place, compile};

use super::ROOM;

/// `kiln compile frozen.kir -t rv770`, when the format was frozen.
const FROZEN: &[u8] = include_bytes!("samples/version-1.program");

/// `per-sample.frag` for two chips, and `supplied.vert` and `volatile-read-only.comp` of `tests/driver/shaders`.
const PER_SAMPLE: [&[u8]; 2] = [
    include_bytes!("samples/version-1-per-sample-cypress.program"),
    include_bytes!("samples/version-1-per-sample-rv730.program"),
];
const VERTEX: &[u8] = include_bytes!("samples/version-1-vertex.program");
const COMPUTE: &[u8] = include_bytes!("samples/version-1-compute.program");
/// `per-sample.frag` for Cypress, when version 2 was frozen.
const FROZEN_2: &[u8] = include_bytes!("samples/version-2.program");
/// The five stages of the terrain in `examples/shaders`, linked for Cypress, when version 2 gained them.
const STAGES: [&[u8]; 5] = [
    include_bytes!("samples/version-2-local.program"),
    include_bytes!("samples/version-2-hull.program"),
    include_bytes!("samples/version-2-export.program"),
    include_bytes!("samples/version-2-geometry.program"),
    include_bytes!("samples/version-2-pixel.program"),
];
/// `counted.kir` for Cayman, with `--first-counter 5`.
const COUNTED: &[u8] = include_bytes!("samples/version-2-counted.program");

fn load(bytes: &[u8]) -> Program<'static> {
    Program::load(bytes, vec![0; ROOM].leak()).unwrap()
}

fn uncached(program: &Program) -> Vec<bool> {
    program.bindings.iter().map(|binding| binding.is_uncached).collect()
}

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
fn version_1_loses_nothing_on_its_way_to_version_2() {
    for old in [FROZEN, VERTEX, COMPUTE].into_iter().chain(PER_SAMPLE) {
        let program = load(old);
        let mut new = stored(&program);
        let code_start = new.len()
            - postcard::experimental::serialized_size(&program.code.len()).unwrap()
            - size_of_val(program.code);
        new.drain(code_start - 1 - program.bindings.len()..code_start);
        new[Program::MAGIC.len()] -= 1;
        assert_eq!(new, old);
    }
}

#[test]
fn what_version_1_lacks_is_derived() {
    for program in PER_SAMPLE.map(load) {
        assert_eq!((program.per_sample_shading, uncached(&program)), (true, vec![false, true, true]));
    }
    let register = |bytes, name| {
        let mut found = None;
        load(bytes).registers.for_each(|it| found = found.or((it.name == name).then_some((it.address, it.value))));
        found.unwrap()
    };
    assert_eq!(register(VERTEX, "SQ_LOOP_CONST"), (0x3E200 + 4 * 32, 0x0100_0FFF));
    assert_eq!(register(COMPUTE, "SQ_LOOP_CONST"), (0x3A200 + 4 * 160, 0x0100_0FFF));
    assert_eq!(register(COMPUTE, "SPI_COMPUTE_NUM_THREAD_X"), (0x286EC, 128));
    // Its code still reads the draw's values where they then were.
    assert!(load(VERTEX).driver_values.iter().any(|it| (it.kind, it.offset) == (DriverValueKind::BaseInstance, 4)));
}

#[test]
fn the_frozen_program_of_version_2_still_runs() {
    let program = load(FROZEN_2);
    assert_eq!(stored(&program), FROZEN_2);
    assert_eq!((program.per_sample_shading, uncached(&program)), (true, vec![false, true, false]));
    let json = r#"{"invocations": [{"expect": [0.125, 0.25, 0.75, 0.25],
        "buffers": [{"set": 0, "binding": 0, "words": [1056964608, 0]},
                    {"set": 0, "binding": 1, "words": [1048576000, 1048576000]},
                    {"set": 0, "binding": 2, "words": [1056964608, 1056964608]}],
        "inputs": [{"location": 0, "words": [1048576000, 1056964608]}]}]}"#;
    let case = Case::from_json(json.as_bytes()).unwrap();
    assert_eq!(case.check(&simulate(&program, &case).unwrap()), Ok(()));
}

#[test]
fn the_frozen_stages_still_run_together() {
    let programs = STAGES.map(load);
    assert_eq!(programs.each_ref().map(stored), STAGES);
    let sources = ["terrain.vert", "terrain.tesc", "terrain.tese", "facets.geom", "terrain.frag"]
        .map(|name| std::fs::read(format!("{}/examples/shaders/{name}.spv", env!("CARGO_MANIFEST_DIR"))).unwrap());
    let (case, wanted) = with_stages(&sources, &Options::default(), |stages| {
        let case = Case::random_primitives(stages, 1, 2, Some(4));
        let wanted = Linked::new(stages.iter().map(|ir| Interpreter::new(ir)).collect())?.run(&case)?;
        Ok((case, wanted))
    })
    .unwrap();
    assert!(wanted[0].emitted() >= 3);
    assert_eq!(Outcome::all_admit(&wanted, &simulate_pipeline(&programs.each_ref(), &case).unwrap(), 1e-3), Ok(()));
}

#[test]
fn the_frozen_counter_and_capture_are_where_they_were() {
    let program = load(COUNTED);
    assert_eq!(stored(&program), COUNTED);
    let [counter] = program.bindings else { panic!("{:?}", program.bindings) };
    assert_eq!((counter.kind, counter.offset, counter.counter), (BindingKind::AtomicCounters, 8, 5));
    let json = r#"{"invocations": [{"buffers": [{"set": 1, "binding": 2, "words": [0, 0, 41]}]}]}"#;
    let outcome = simulate(&program, &Case::from_json(json.as_bytes()).unwrap()).unwrap().remove(0);
    assert_eq!(outcome.captures.iter().map(|capture| capture.buffer).collect::<Vec<_>>(), [1]);
    assert_eq!(outcome.output(0).unwrap()[0].bits, 41);
}

#[test]
fn a_frozen_stage_that_is_cut_short_or_damaged_is_refused_or_stored_again() {
    let mut memory = vec![0; ROOM];
    for mut bytes in STAGES.into_iter().chain([COUNTED]).map(<[u8]>::to_vec) {
        assert!((0..bytes.len()).all(|length| Program::load(&bytes[..length], &mut memory).is_err()));
        for (at, change) in (0..bytes.len()).flat_map(|at| [1, 0x10, 0x80].map(|change| (at, change))) {
            bytes[at] ^= change;
            if let Ok(again) = Program::load(&bytes, &mut memory).map(|program| stored(&program)) {
                assert_eq!(Program::load(&again, &mut memory).map(|program| stored(&program)).as_ref(), Ok(&again));
            }
            bytes[at] ^= change;
        }
    }
}

#[test]
fn a_program_is_refused_unless_it_is_whole() {
    let (mut memory, mut other) = (vec![0; ROOM], vec![0; ROOM]);
    let source = include_bytes!("samples/frozen.kir");
    let program = compile(source, &mut memory, &Options::default(), &Target::new(Chip::Cayman)).unwrap();
    let mut bytes = stored(&program);
    assert_eq!(Program::load(&bytes, &mut other).unwrap().code, program.code);
    assert_eq!(program.store(&mut [0; 20]).unwrap_err().room(), Some((Buffer::Output, bytes.len())));
    for length in 0..bytes.len() {
        let place = Program::load(&bytes[..length], &mut other).unwrap_err().place();
        assert!(matches!(place, Place::Byte(at) if at as usize <= length), "{place:?} of {length} bytes");
    }
    let longer = Program::load(&[&bytes[..], &[0]].concat(), &mut other).unwrap_err();
    assert_eq!(longer.place(), Place::Byte(bytes.len() as u32));
    bytes[Program::MAGIC.len()] = 3;
    assert_eq!(
        Program::load(&bytes, &mut other).unwrap_err().to_string(),
        "byte 8: program format version 3 is not supported"
    );
}
