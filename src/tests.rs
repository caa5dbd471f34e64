//! Planted bugs. In these tests a fault does not panic, so they see what a release build does.

use alloc::string::ToString;
use alloc::vec;

use crate::arena::Arena;
use crate::error::Result;
use crate::ir::{Header, Ir, Level, Op, ShaderBuilder, Stage, Value};
use crate::r600::{Chip, Program, Target, compile_ir};
use crate::{Buffer, ErrorKind, Options, Profile, compile, compile_then, passes, spirv, with_ir};

const SHADER: &[u8] = include_bytes!("../examples/shaders/lit.frag.spv");
const TARGET: Target = Target::new(Chip::Cypress);
const MEMORY_BYTES: usize = 256 * 1024;
const STRAY: Value = Value::new(60_000);

#[track_caller]
fn assert_internal<T>(result: Result<T>, cause: &str) {
    let error = result.map(drop).unwrap_err();
    assert!(error.kind() == ErrorKind::Internal && error.to_string().contains(cause), "{error}");
}

fn first(ir: &Ir, op: Op) -> Value {
    ir.body().find(|&value| ir[value].op() == op).unwrap()
}

/// Gives `step` optimised IR in which one operand is out of range, and another arena to work in.
fn with_a_stray_operand(profile: Profile, step: impl FnOnce(&mut Ir, &Arena, &Options)) {
    let (mut front, mut back) = (vec![0; MEMORY_BYTES], vec![0; MEMORY_BYTES]);
    let (arena, work) = (Arena::new(&mut front, Buffer::Ir), Arena::new(&mut back, Buffer::Scratch));
    let options = Options { profile, ..Options::default() };
    let mut ir = spirv::read(SHADER, &arena, work.scratch(), &options).unwrap();
    passes::optimize(&mut ir, work.scratch(), &options).unwrap();
    let product = first(&ir, Op::FMul);
    ir[product].args[0] = STRAY;
    step(&mut ir, &work, &options);
}

#[test]
fn an_index_out_of_range_in_the_back_end_or_the_writer_is_an_internal_error() {
    const CAUSE: &str = "internal error: an index is out of range";
    with_a_stray_operand(Profile::R600, |ir, work, _| assert_internal(compile_ir(ir, &TARGET, work), CAUSE));
    // The fault outranks the lack of room.
    with_a_stray_operand(Profile::Generic, |ir, work, _| {
        assert_internal(spirv::write(ir, work.scratch(), &mut []), CAUSE)
    });
}

#[test]
fn no_call_takes_ir_that_a_fault_has_spoilt() {
    let (mut front, mut back, mut spare) = (vec![0; MEMORY_BYTES], vec![0; MEMORY_BYTES], vec![0; MEMORY_BYTES]);
    let (arena, work) = (Arena::new(&mut front, Buffer::Ir), Arena::new(&mut back, Buffer::Scratch));
    let (options, spare) = (Options::default(), Arena::new(&mut spare, Buffer::Scratch));
    let mut ir = spirv::read(SHADER, &arena, work.scratch(), &options).unwrap();
    work.scratch().table(1, 0u8).unwrap()[1u8] = 1;
    assert_internal(passes::optimize(&mut ir, work.scratch(), &options), "out of range");
    assert_internal(passes::optimize(&mut ir, spare.scratch(), &options), "spoilt");
    assert_internal(ir.verify(spare.scratch(), Level::Input), "spoilt");
    assert_internal(spirv::write(&ir, spare.scratch(), &mut [0; 8192]), "spoilt");
    assert_internal(compile_ir(&ir, &TARGET, &spare), "spoilt");
    assert_eq!(Ir::view(ir.bytes(), spare.scratch(), |_| ()).unwrap_err().kind(), ErrorKind::Invalid);
}

#[test]
fn the_reader_and_the_builder_tell_of_a_fault() {
    let (mut front, mut back) = (vec![0; MEMORY_BYTES], vec![0; MEMORY_BYTES]);
    let work = Arena::new(&mut back, Buffer::Scratch);
    work.scratch().list::<u8>(0).unwrap().pop_top();
    for input in [SHADER, b"not a shader"] {
        let arena = Arena::new(&mut front, Buffer::Ir);
        assert_internal(spirv::read(input, &arena, work.scratch(), &Options::default()), "a stack is empty");
    }
    let arena = Arena::new(&mut front, Buffer::Ir);
    let mut ir = Ir::new(&arena, Stage::Vertex).unwrap();
    let builder = ShaderBuilder::new(&mut ir, &Header::new(Stage::Vertex), work.scratch()).unwrap();
    assert_internal(builder.finish(), "a stack is empty");
}

#[test]
fn a_fault_in_what_is_done_with_lent_ir_is_told_too() {
    let (memory, options) = (&mut vec![0; MEMORY_BYTES], &Options::default());
    assert_internal(compile_then(SHADER, memory, options, &TARGET, |_, ir| ir[STRAY].op()), "out of range");
    assert_internal(with_ir(SHADER, memory, options, |ir, _| Ok(ir[STRAY].op())), "out of range");
}

#[test]
fn validation_finds_broken_ir_and_illegal_code() {
    let (options, memory) = (Options { validate: true, ..Options::default() }, &mut vec![0; MEMORY_BYTES]);
    with_a_stray_operand(Profile::R600, |ir, work, plain| {
        assert_eq!(ir.validate(work.scratch(), plain), Ok(()));
        assert_internal(ir.validate(work.scratch(), &options), "operand");
    });
    let program = compile(SHADER, memory, &options, &TARGET).unwrap();
    let cut = Program { code: &program.code[..program.code.len() - 2], ..program };
    assert_internal(crate::compile::validate(&cut, &options), "word ");
}
