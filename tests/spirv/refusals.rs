//! What is refused, and with which words.

use shaderkiln::{ErrorKind, Options, Place};
use spirv::{Capability, Op, StorageClass};

use crate::module::{bytes, made, words};
use crate::{Kiln, sample};

#[track_caller]
fn assert_refused(module: &[u8], kind: ErrorKind, words: &str) {
    let error = Kiln::new().read(module, &Options::default()).unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{error}");
}

#[test]
fn source_without_a_stage_and_assembly_are_told_what_they_need() {
    assert_refused(include_bytes!("../../examples/shaders/lit.frag"), ErrorKind::Invalid, "needs its stage");
    assert_refused(b"; SPIR-V\n  OpCapability Shader\n", ErrorKind::Invalid, "spirv-as");
    assert_refused(b"\x7FELF\0\0\0\0", ErrorKind::Invalid, "this is not SPIR-V");
    assert_refused(b"", ErrorKind::Invalid, "this is not SPIR-V");
}

#[test]
fn a_module_cut_anywhere_is_refused() {
    let (module, mut kiln) = (sample("sprite.frag"), Kiln::new());
    for length in 0..module.len() {
        let error = kiln.read(&module[..length], &Options::default()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Invalid, "{length}: {error}");
    }
}

#[test]
fn what_is_unsupported_is_named_and_placed() {
    let module = made(|module| module.body(Op::ReadClockKHR, &[]));
    let error = Kiln::new().read(&module, &Options::default()).unwrap_err();
    let word = words(&module).iter().position(|&word| word == 1 << 16 | Op::ReadClockKHR as u32).unwrap();
    assert_eq!(
        (error.place(), error.to_string()),
        (Place::Word(word as u32), format!("word {word}: OpReadClockKHR is not supported"))
    );
    let module = made(|module| _ = module.variable(StorageClass::CrossWorkgroup, module.int));
    assert_refused(&module, ErrorKind::Unsupported, "storage class CrossWorkgroup");
}

#[test]
fn a_capability_is_blamed_only_when_it_is_used() {
    const FROM_THE_FUTURE: u32 = 60_000;
    for capability in [Capability::Vector16 as u32, Capability::CooperativeMatrixKHR as u32, FROM_THE_FUTURE] {
        let module = made(|module| module.capabilities.push(capability));
        Kiln::new().read(&module, &Options::default()).unwrap();
    }
    let long_vector = |capability: Option<Capability>| {
        made(|module| {
            module.capabilities.extend(capability.map(|capability| capability as u32));
            module.ty(Op::TypeVector, &[module.int, 8]);
        })
    };
    assert_refused(&long_vector(None), ErrorKind::Invalid, "two to four scalars");
    assert_refused(&long_vector(Some(Capability::Vector16)), ErrorKind::Unsupported, "capability Vector16");
}

#[test]
fn an_undefined_image_may_be_declared_and_not_used() {
    let module = made(|module| {
        let sampler = module.ty(Op::TypeSampler, &[]);
        module.compute(Op::Undef, sampler, &[]);
    });
    Kiln::new().read(&module, &Options::default()).unwrap();
}

#[test]
fn an_operand_must_be_defined_and_have_the_right_type() {
    let module = made(|module| {
        let later = module.id();
        module.body(Op::Store, &[module.output, later]);
    });
    assert_refused(&module, ErrorKind::Invalid, "not dominated by the definition");
    let module = made(|module| {
        let yes = module.global(Op::ConstantTrue, module.bool, &[]);
        module.body(Op::Store, &[module.output, yes]);
    });
    assert_refused(&module, ErrorKind::Invalid, "wrong type");
}

#[test]
fn a_function_cannot_call_itself() {
    let recursive = made(|module| {
        let callee = module.id();
        module.compute(Op::FunctionCall, module.void, &[callee]);
        module.next_function(callee);
        module.compute(Op::FunctionCall, module.void, &[callee]);
    });
    assert_refused(&recursive, ErrorKind::Invalid, "calls itself");
}

#[test]
fn a_cycle_without_a_loop_ends() {
    let module = made(|module| module.body(Op::Branch, &[module.first_block]));
    assert_refused(&module, ErrorKind::Limit, "words and scalars read");
}

#[test]
fn the_id_bound_costs_no_memory() {
    let mut words = words(&sample("lit.frag"));
    words[3] = 4_194_303;
    let mut small = Kiln { arena: vec![0; 32 << 10], output: Vec::new() };
    small.read(&bytes(&words), &Options::default()).unwrap();
}
