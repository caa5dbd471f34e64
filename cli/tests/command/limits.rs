//! Each limit of docs/limits.md: an input just below it works, and one past it is refused by name, in 256 MiB.
//!
//! `--nocapture` shows how long each refusal took.

#[path = "../../../tests/support/module.rs"]
#[allow(dead_code, reason = "the tests of the reader use the rest")]
mod module;

use std::process::Command;
use std::time::Instant;

use module::{Module, bytes, made, words};
use spirv::{Decoration, Op, StorageClass};

use crate::{Folder, Ran};

#[track_caller]
fn assert_limit_of<I: AsRef<[u8]>>(command: &str, make: impl Fn(u32) -> I, [most, too_many]: [u32; 2], name: &str) {
    let folder = Folder::new(&format!("limit-{}", std::panic::Location::caller().line()));
    let run = |size| {
        folder.write("input", make(size));
        let (mut shell, start) = (Command::new("sh"), Instant::now());
        shell.current_dir(&folder.0).arg("-c").arg(format!("ulimit -v 262144; exec \"$0\" {command} input --json"));
        (Ran::from(shell.arg(env!("CARGO_BIN_EXE_kiln"))), start.elapsed())
    };
    let [(below, _), (past, time)] = [most, too_many].map(run);
    std::fs::remove_dir_all(&folder.0).unwrap();
    assert_eq!((below.status, below.err.as_str()), (0, ""), "{most} {name}");
    assert!(past.status == 1 && past.err.contains(name), "{too_many} {name}: {}", past.err);
    assert_eq!(past.lines()[0]["error"]["kind"], "limit");
    println!("{name}: refused in {time:.2?}");
}

#[track_caller]
fn assert_limit<I: AsRef<[u8]>>(make: impl Fn(u32) -> I, sizes: [u32; 2], name: &str) {
    assert_limit_of("opt", make, sizes, name);
}

fn lines(count: u32, line: impl Fn(u32) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

/// Text IR with the float `%x`, and the output `@out`.
fn shader(stage: &str, declarations: &str, body: &str) -> String {
    format!(
        "kiln-ir 1\nshader {stage}\n@in = variable input f32\n@out = variable output f32\n{declarations}\n\
         entry:\n%x = load f32 @in, 0\n{body}\nreturn\n"
    )
}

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
    assert_limit(|depth| chain_of_calls(depth, 1), [4095, 4096], "4096 nested selections, loops, calls");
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
fn a_loop_is_limited_in_exits() {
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
    assert_limit(exits, [255, 256], "255 exits from one loop");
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
fn a_run_is_limited_in_steps() {
    let counting = |trips| {
        let body = format!(
            "jump head\nhead: loop merge done\n%i = phi i32 [entry: 0], [next: %more]\n%ends = ule {trips}, %i\n\
             branch %ends, done, next merge next\nnext:\n%more = add %i, 1\njump head\ndone:"
        );
        shader("vertex", "", &body)
    };
    assert_limit_of("run -O0 --seed 0", counting, [990_000, 4_000_000_000], "10000000 interpreter steps");
}

#[test]
fn machine_code_is_limited_in_operations_stack_and_scratch_memory() {
    // A sine takes four operations.
    let sines = |count| {
        let body = lines(count, |i| format!("%s{} = sin %s{i}", i + 1));
        shader("vertex", "", &format!("%s0 = fneg %x\n{body}store @out, 0, %s{count}"))
    };
    assert_limit_of("compile", sines, [16_100, 16_200], "64512 machine operations");
    let loops = |depth| {
        let opened = lines(depth, |i| format!("jump head{i}\nhead{i}: loop merge done{i}"));
        let close = |i| format!("branch %ends, done{i}, next{i} merge next{i}\nnext{i}:\njump head{i}\ndone{i}:");
        shader("vertex", "", &format!("%ends = flt %x, 2.0\n{opened}{}", lines(depth, |i| close(depth - 1 - i))))
    };
    assert_limit_of("compile -O0", loops, [253, 256], "255 stack entries");
    let array = |elements: u32| {
        let body = "%i = bitcast i32 %x\n%at = shl %i, 2\nstore @a, %at, %x\n%y = load f32 @a, 8\nstore @out, 0, %y";
        shader("vertex", &format!("@a = variable private bytes={}", 4 * elements), body)
    };
    assert_limit_of("compile", array, [4096, 4097], "4096 16-byte elements of scratch memory");
}

#[test]
fn machine_code_is_limited_by_the_slots_of_the_chip() {
    let output = |count: u32| format!("@far = variable output f32 location={}", count - 1);
    let stored = |stage| move |count| shader(stage, &output(count), "store @far, 0, %x");
    assert_limit_of("compile", stored("vertex"), [32, 33], "32 output locations");
    assert_limit_of("compile", stored("fragment"), [8, 9], "8 colour targets");
    let read = |declaration: &str, offset: u32| {
        shader("fragment", declaration, &format!("%y = load f32 @far, {offset}\nstore @out, 0, %y"))
    };
    let input = |count| read(&format!("@far = variable input f32 location={}", count - 1), 0);
    assert_limit_of("compile", input, [32, 33], "32 input locations");
    let block = |size| read(&format!("@far = variable uniform bytes={size}"), size - 4);
    assert_limit_of("compile", block, [1 << 16, (1 << 16) + 4], "65536 bytes in a uniform block");
    let others = |count, kind| lines(count - 1, |i| format!("@other{i} = variable {kind} binding={i}"));
    let blocks = |count| read(&(others(count, "uniform bytes=4") + "@far = variable uniform bytes=4 set=1"), 0);
    assert_limit_of("compile", blocks, [15, 16], "15 banks");
    let sampled = |kind| {
        move |count| {
            let declarations = others(count, kind) + "@far = variable opaque sampled_texture 1d f32x4 set=1";
            let body = "%t = sample f32x4 @far, @far, %x\n%y = extract %t lane=0\nstore @out, 0, %y";
            shader("fragment", &declarations, body)
        }
    };
    assert_limit_of("compile", sampled("opaque texture 1d f32x4"), [32, 33], "32 textures");
    assert_limit_of("compile", sampled("opaque sampled_texture 1d f32x4"), [18, 19], "18 samplers");
    let compute = |threads, bytes: u32| {
        format!(
            "kiln-ir 1\nshader compute size_x={threads} size_y=1 size_z=1\n@s = variable shared bytes={bytes}\nstore @s, 0, 1\nreturn"
        )
    };
    assert_limit_of("compile", |threads| compute(threads, 4), [1024, 1025], "1024 invocations in a workgroup");
    assert_limit_of("compile", |bytes| compute(1, bytes), [32 << 10, (32 << 10) + 4], "32768 bytes of shared memory");
}
