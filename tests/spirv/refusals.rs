//! What is refused, and with which words. Each limit is tried from both sides.

use shaderkiln::{ErrorKind, Options, Place};
use spirv::{Capability, Op, StorageClass};

use crate::module::{Module, bytes, words};
use crate::{Kiln, sample};

#[track_caller]
fn assert_refused(module: &[u8], kind: ErrorKind, words: &str) {
    let error = Kiln::new().read(module, &Options::default()).unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{error}");
}

/// `make(most)` is read, and `make(too_many)` is over the limit that `words` names.
#[track_caller]
fn assert_limit(make: impl Fn(u32) -> Vec<u8>, [most, too_many]: [u32; 2], words: &str) {
    Kiln::new().read(&make(most), &Options::default()).unwrap();
    assert_refused(&make(too_many), ErrorKind::Limit, words);
}

fn made(build: impl FnOnce(&mut Module)) -> Vec<u8> {
    let mut module = Module::new();
    build(&mut module);
    module.finish()
}

#[test]
fn source_and_assembly_are_told_the_command_that_converts_them() {
    assert_refused(include_bytes!("../../examples/shaders/lit.frag"), ErrorKind::Invalid, "glslangValidator -V");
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
    let module = made(|module| module.capabilities.push(Capability::GroupNonUniform as u32));
    let error = Kiln::new().read(&module, &Options::default()).unwrap_err();
    assert_eq!(
        (error.place(), error.to_string().as_str()),
        (Place::Word(7), "word 7: capability GroupNonUniform is not supported")
    );

    let module = made(|module| module.body(Op::ImageSparseFetch, &[]));
    assert_refused(&module, ErrorKind::Unsupported, "OpImageSparseFetch is not supported");
    let module = made(|module| _ = module.variable(StorageClass::AtomicCounter, module.int));
    assert_refused(&module, ErrorKind::Unsupported, "storage class AtomicCounter");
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

/// Each function calls the next `calls` times.
fn chain_of_calls(depth: u32, calls: u32) -> Vec<u8> {
    made(|module| {
        for _ in 0..depth {
            let callee = module.id();
            (0..calls).for_each(|_| _ = module.compute(Op::FunctionCall, module.void, &[callee]));
            module.next_function(callee);
        }
    })
}

#[test]
fn calls_are_limited_in_depth_and_in_growth() {
    assert_limit(|depth| chain_of_calls(depth, 1), [4095, 4096], "nested selections, loops, calls");
    assert_limit(|depth| chain_of_calls(depth, 2), [15, 60], "with every call inlined");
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
fn the_id_bound_is_limited_and_costs_no_memory() {
    let with_bound = |bound| {
        let mut words = words(&sample("lit.frag"));
        words[3] = bound;
        bytes(&words)
    };
    assert_limit(with_bound, [4_194_303, 4_194_304], "4194303 ids");
    let mut small = Kiln { arena: vec![0; 32 << 10], output: Vec::new() };
    small.read(&with_bound(4_194_303), &Options::default()).unwrap();
}

#[test]
fn selections_are_limited_in_depth() {
    let nested = |depth| {
        made(|module| {
            let (value, zero) = (module.compute(Op::Load, module.int, &[module.input]), module.constant(0));
            let condition = module.compute(Op::IEqual, module.bool, &[value, zero]);
            let merges: Vec<_> = (0..depth).map(|_| module.id()).collect();
            for &merge in &merges {
                let arm = module.id();
                module.body(Op::SelectionMerge, &[merge, 0]);
                module.body(Op::BranchConditional, &[condition, arm, merge]);
                module.body(Op::Label, &[arm]);
            }
            for &merge in merges.iter().rev() {
                module.body(Op::Branch, &[merge]);
                module.body(Op::Label, &[merge]);
            }
        })
    };
    assert_limit(nested, [2048, 2049], "2048 nested selections");
}

#[test]
fn types_variables_and_values_are_limited_in_size() {
    let arrays = |depth, length, then: fn(&mut Module, u32)| {
        made(|module| {
            let ty = (0..depth).fold(module.int, |element, _| module.array(element, length));
            then(module, ty);
        })
    };
    let declare = |module: &mut Module, ty| _ = module.variable(StorageClass::Private, ty);
    let zeros = |module: &mut Module, ty| _ = module.global(Op::ConstantNull, ty, &[]);
    assert_limit(|depth| arrays(depth, 1, zeros), [255, 256], "255 nested arrays and structs");
    assert_limit(|length| arrays(1, length, declare), [1 << 22, (1 << 22) + 1], "bytes in a variable");
    assert_limit(|depth| arrays(depth, 2, zeros), [16, 17], "65536 scalars in one value");
    assert_limit(|depth| arrays(depth, 1000, declare), [2, 200], "bytes in a variable");
}

#[test]
fn structs_of_nothing_cannot_take_long() {
    let doubled = |depth| {
        made(|module| {
            let empty = module.ty(Op::TypeStruct, &[]);
            let ty = (0..depth).fold(empty, |member, _| module.ty(Op::TypeStruct, &[member, member]));
            module.global(Op::ConstantNull, ty, &[]);
        })
    };
    assert_limit(doubled, [10, 100], "words and scalars read");
}
