//! The separate steps of the Rust API, and what a call leaves in the caller's memory.

use kiln_emulate::{Case, Interpreter, Outcome, simulate};
use shaderkiln::arena::Arena;
use shaderkiln::ir::{Level, Space};
use shaderkiln::r600::{Chip, Target, clauses, compile_ir};
use shaderkiln::{Buffer, Options, Profile, compile, compile_then, passes, spirv, with_ir};

const LIT: &[u8] = include_bytes!("../../examples/shaders/lit.frag.spv");
const TARGET: Target = Target::new(Chip::Cypress);
const MEMORY_BYTES: usize = 256 * 1024;

/// It lacks all that the back end needs: its loop has two latches and no structure, it stores its output inside that,
/// and the loop never ends for a step of zero, which it discards.
const RAW: &[u8] = br#"kiln-ir 1
    shader fragment
    @in = variable input i32 flat
    @out = variable output i32
    @ends = variable uniform bytes=16 binding=3 name="ends"
    entry: %step = load i32 @in, 0
    %stands_still = eq %step, 0
    discard %stands_still
    %given = load i32 @ends, 0
    %end = or %given, 4
    jump head
    head: %i = phi i32 [entry: 0], [body: %next], [even: %next]
    %goes_on = ult %i, %end
    branch %goes_on, body, done
    body: %next = add %i, %step
    %low = and %next, 1
    %is_odd = ne %low, 0
    branch %is_odd, head, even
    even: store @out, 0, %next
    jump head
    done: return"#;

#[test]
fn compile_ir_takes_ir_of_any_level_and_profile() {
    let still = Case::from_json(br#"{"invocations": [{"inputs": [{"location": 0, "words": [0]}]}]}"#).unwrap();
    for profile in [None, Some(Profile::Generic), Some(Profile::R600)] {
        let checked = with_ir(RAW, &mut vec![0; MEMORY_BYTES], &Options::default(), |ir, arena| {
            assert_eq!(ir.level(), Level::Input);
            let case = Case::random(ir, 7, 8);
            let wanted = Interpreter::new(ir).run(&case)?;
            if let Some(profile) = profile {
                let mut options = Options::default();
                options.profile = profile;
                passes::optimize(ir, arena.scratch(), &options)?;
            }
            let program = compile_ir(ir, &TARGET, arena)?;
            Outcome::all_admit(&wanted, &simulate(&program, &case).unwrap(), 0.0).unwrap();
            let dropped = &simulate(&program, &still).unwrap()[0];
            assert!(dropped.discarded && dropped.executed.groups.unwrap() < 100, "{profile:?}");
            let block = ir.declarations().find(|(_, variable)| variable.space == Space::Uniform).unwrap().0;
            assert_eq!(program.bindings[0].variable, block);
            Ok(())
        });
        assert_eq!(checked, Ok(()), "{profile:?}");
    }
}

#[test]
fn compile_ir_makes_room_for_a_copy_that_grows_much() {
    let shader = b"kiln-ir 1\nshader vertex\n@in = variable input i32\n@out = variable output f32x4 bytes=256\n\
        %n = load i32 @in, 0\n%at = and %n, 252\nstore @out, %at, 1.0\nreturn";
    let outputs = with_ir(shader, &mut vec![0; MEMORY_BYTES], &Options::default(), |ir, _| {
        let peak = compile_ir(ir, &TARGET, &Arena::new(&mut vec![0; MEMORY_BYTES], Buffer::Ir))?.peak_bytes;
        let short = compile_ir(ir, &TARGET, &Arena::new(&mut vec![0; peak / 2], Buffer::Ir)).map(drop).unwrap_err();
        assert!(short.room().is_some_and(|(buffer, bytes)| buffer == Buffer::Ir && bytes > peak / 2));
        Ok(compile_ir(ir, &TARGET, &Arena::new(&mut vec![0; peak], Buffer::Scratch))?.outputs.len())
    });
    assert_eq!(outputs, Ok(16));
}

/// Scratch has padding, which is uninitialised, so none of it may be left.
#[test]
fn a_call_leaves_nothing_in_memory_but_its_result() {
    const UNTOUCHED: u8 = 0xAA;
    let is_clean = |bytes: &[u8]| bytes.iter().all(|byte| [0, UNTOUCHED].contains(byte));
    let (options, mut memory) = (Options::default(), vec![UNTOUCHED; MEMORY_BYTES]);
    let (mut front, mut output) = (vec![0; MEMORY_BYTES], vec![0; MEMORY_BYTES]);
    let (arena, work) = (Arena::new(&mut front, Buffer::Ir), Arena::new(&mut memory, Buffer::Scratch));
    let mut ir = spirv::read(LIT, &arena, work.scratch(), &options).unwrap();
    passes::optimize(&mut ir, work.scratch(), &options).unwrap();
    spirv::write(&ir, work.scratch(), &mut output).unwrap();
    assert!(is_clean(&memory) && memory.contains(&0));

    let code = compile(LIT, &mut output, &options, &TARGET).unwrap().code;
    clauses::reform(code, TARGET.chip, &mut memory, &mut vec![0; code.len()]).unwrap();
    assert!(is_clean(&memory));

    let start = memory.as_ptr().addr();
    let tables = compile_then(LIT, &mut memory, &options, &TARGET, |program, _| {
        program.outputs.as_ptr().addr() - start..program.code.as_ptr_range().end.addr() - start
    });
    let tables = tables.unwrap();
    assert!(is_clean(&memory[MEMORY_BYTES / 2..tables.start]) && is_clean(&memory[tables.end..]));
}
