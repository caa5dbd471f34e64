use spirv::{Capability, Decoration, Op, StorageClass};

use super::module::{Module, bytes, made, starts, words};
use super::{assert_limit, assert_limit_of, shader};
use crate::Folder;

#[test]
fn a_module_is_limited_in_size_ids_types_and_functions() {
    let padded = |size: u32| {
        let mut words = words(&made(|_| {}));
        words.splice(5..5, vec![1 << 16 | Op::Nop as u32; size as usize / 4 - words.len()]);
        bytes(&words)
    };
    assert_limit(padded, [64 << 20, (64 << 20) + 4], "67108864 bytes in a module");
    assert_limit(|bound| made(|module| module.bound = bound), [4_194_303, 4_194_304], "4194303 ids");
    // The module has three types of its own, and one function.
    let types = |count| made(|module| (3..count).for_each(|_| _ = module.ty(Op::TypeStruct, &[module.int])));
    assert_limit(types, [65_535, 65_536], "65535 types");
    let functions =
        |count| made(|module| (1..count).for_each(|_| _ = Some(module.id()).map(|id| module.next_function(id))));
    assert_limit(functions, [65_535, 65_536], "65535 functions");
}

#[test]
fn entry_points_and_their_modes_are_limited_in_number() {
    let entry_points = |count: u32| {
        let mut words = words(&made(|_| {}));
        let at = starts(&words).into_iter().find(|&at| words[at] as u16 == Op::EntryPoint as u16).unwrap();
        let first = words[at..][..(words[at] >> 16) as usize].to_vec();
        let name = |number| u32::from_le_bytes(format!("e{number:03}").as_bytes().try_into().unwrap());
        words.splice(at..at, (1..count).flat_map(|number| [&first[..3], &[name(number)], &first[4..]].concat()));
        bytes(&words)
    };
    assert_limit_of("opt input --emit spirv", entry_points, [256, 257], "256 entry points");
    let modes = |count| shader("vertex", &"mode RoundingModeRTE 32\n".repeat(count as usize), "");
    assert_limit(modes, [64, 65], "64 execution modes");
}

#[test]
fn variable_pointers_are_limited_in_the_places_that_they_start_from() {
    let among_buffers = |count| {
        made(|module| {
            module.capabilities.push(Capability::VariablePointersStorageBuffer as u32);
            let block = module.ty(Op::TypeStruct, &[module.int]);
            module.decorate(block, Decoration::Block, &[]);
            module.decorate_member(block, 0, Decoration::Offset, 0);
            let pointer = module.ty(Op::TypePointer, &[StorageClass::StorageBuffer as u32, module.int]);
            let (choice, zero) = (module.compute(Op::Load, module.int, &[module.input]), module.constant(0));
            let mut chosen = module.global(Op::ConstantNull, pointer, &[]);
            for binding in 0..count {
                let (buffer, number) = (module.variable(StorageClass::StorageBuffer, block), module.constant(binding));
                module.decorate(buffer, Decoration::Binding, &[binding]);
                let word = module.compute(Op::AccessChain, pointer, &[buffer, zero]);
                let is_chosen = module.compute(Op::IEqual, module.bool, &[choice, number]);
                chosen = module.compute(Op::Select, pointer, &[is_chosen, word, chosen]);
            }
            let value = module.compute(Op::Load, module.int, &[chosen]);
            module.body(Op::Store, &[module.output, value]);
        })
    };
    assert_limit(among_buffers, [63, 64], "63 places that variable pointers");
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
    assert_limit(|depth| chain_of_calls(depth, 1), [4095, 4096], "4096 nested ifs, loops, calls");
    assert_limit(|depth| chain_of_calls(depth, 2), [16, 17], "with every call inlined");
    assert_limit(|depth| chain_of_calls(depth, 2), [1, 4000], "with every call inlined");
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
    assert_limit(nested, [2048, 2049], "2048 nested ifs");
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

#[test]
fn a_block_is_limited_in_members() {
    let block = |members: u32| {
        made(|module| {
            let ty = module.id();
            (0..members).for_each(|member| module.decorate_member(ty, member, Decoration::Offset, 4 * member));
            module.declare(Op::TypeStruct, &[vec![ty], vec![module.int; members as usize]].concat());
            module.variable(StorageClass::Uniform, ty);
        })
    };
    assert_limit(block, [3854, 3855], "65535 bytes in the description of a block");
}

#[test]
fn a_shader_is_limited_in_records() {
    let sums = |count| {
        made(|module| {
            let first = module.compute(Op::Load, module.int, &[module.input]);
            let last = (0..count).fold(first, |last, _| module.compute(Op::IMul, module.int, &[last, first]));
            module.body(Op::Store, &[module.output, last]);
        })
    };
    assert_limit(sums, [65_500, 65_536], "65535 IR records");
}

#[test]
fn a_loop_may_have_more_exits_than_a_phi_has_inputs() {
    let exits = |count| {
        made(|module| {
            let value = module.compute(Op::Load, module.int, &[module.input]);
            let [header, mut block, latch, exit] = [(); 4].map(|()| module.id());
            module.body(Op::Branch, &[header]);
            module.body(Op::Label, &[header]);
            module.body(Op::LoopMerge, &[exit, latch, 0]);
            module.body(Op::Branch, &[block]);
            for number in 0..count {
                module.body(Op::Label, &[block]);
                let number = module.constant(number);
                let leaves = module.compute(Op::IEqual, module.bool, &[value, number]);
                block = module.id();
                module.body(Op::BranchConditional, &[leaves, exit, block]);
            }
            for (label, next) in [(block, latch), (latch, header)] {
                module.body(Op::Label, &[label]);
                module.body(Op::Branch, &[next]);
            }
            module.body(Op::Label, &[exit]);
        })
    };
    let folder = Folder::new("many-exits");
    folder.write("input", exits(1000));
    let ran = folder.kiln("opt input");
    assert_eq!(ran.status, 0, "{}", ran.err);
}

#[test]
fn an_input_is_limited_in_the_places_that_an_index_may_reach() {
    let indexed = |length| {
        made(|module| {
            let ty = module.array(module.int, length);
            let (array, index) =
                (module.variable(StorageClass::Input, ty), module.compute(Op::Load, module.int, &[module.input]));
            module.decorate(array, Decoration::Location, &[1]);
            let pointer = module.ty(Op::TypePointer, &[StorageClass::Input as u32, module.int]);
            let element = module.compute(Op::AccessChain, pointer, &[array, index]);
            let value = module.compute(Op::Load, module.int, &[element]);
            module.body(Op::Store, &[module.output, value]);
        })
    };
    assert_limit(indexed, [1024, 1025], "1024 places");
}

#[test]
fn a_name_is_limited_in_length() {
    let named = |length| {
        shader("vertex", &format!("@a = variable output f32 location=1 name=\"{}\"", "n".repeat(length as usize)), "")
    };
    assert_limit(named, [65_535, 65_536], "65535 bytes in a name");
}

#[test]
fn a_constant_operation_is_limited_in_words() {
    let extraction = |words: u32| {
        made(|module| {
            let depth = words - 4;
            let ty = (0..depth).fold(module.int, |element, _| module.array(element, 1));
            let whole = module.global(Op::ConstantNull, ty, &[]);
            let operands = [vec![Op::CompositeExtract as u32, whole], vec![0; depth as usize]].concat();
            module.global(Op::SpecConstantOp, module.int, &operands);
        })
    };
    assert_limit(extraction, [32, 33], "32 words in an OpSpecConstantOp");
}

#[test]
fn variables_are_limited_in_scalars() {
    let arrays = |count| {
        made(|module| {
            let ty = module.array(module.int, 64);
            (0..count).for_each(|_| _ = module.variable(StorageClass::Private, ty));
        })
    };
    assert_limit(arrays, [16_380, 16_385], "1048576 scalars in variables");
}
