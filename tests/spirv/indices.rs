//! An index that was in range is written in range. Our reader and interpreter go by offsets, and would not notice an
//! index that runs from one member into the next, so the written module is evaluated here.

use std::collections::HashMap;

use kiln_emulate::{Interpreter, Random};
use shaderkiln::{Options, Passes, Profile, passes, with_ir};
use spirv::{Decoration, Op, StorageClass};

use crate::module::{Module, instructions};
use crate::tools::Folder;
use crate::{Kiln, in_project, options};

/// The lengths of each member's arrays, whose elements are words.
const MEMBERS: [&[u32]; 5] = [&[2], &[2], &[4, 2], &[2, 3], &[6]];
const FACTORS: [i32; 7] = [4, 4, 4, 8, -4, -6, 0x5555_5554];

/// Each store to a block in a module without branches, as its indices and its value, when the input is `input`.
fn stores(module: &[u8], input: u32) -> Vec<(Vec<u32>, u32)> {
    let (mut values, mut chains, mut stores) = (HashMap::<u32, Vec<u32>>::new(), HashMap::new(), Vec::new());
    for (op, words) in instructions(module) {
        let all = |ids: &[u32]| Vec::from_iter(ids.iter().flat_map(|id| values[id].clone()));
        let binary = |apply: fn(u32, u32) -> u32| vec![apply(values[&words[2]][0], values[&words[3]][0])];
        let value = match op {
            Op::Constant => vec![words[2]],
            Op::Load => vec![input],
            Op::IAdd => binary(u32::wrapping_add),
            Op::ISub => binary(u32::wrapping_sub),
            Op::IMul => binary(u32::wrapping_mul),
            Op::ShiftLeftLogical => binary(|a, b| a << b),
            Op::IEqual => binary(|a, b| (a == b).into()),
            Op::UDiv => binary(|a, b| a / b),
            Op::Select => values[&words[if values[&words[2]][0] != 0 { 3 } else { 4 }]].clone(),
            Op::ConstantComposite | Op::CompositeConstruct => all(&words[2..]),
            Op::CompositeExtract => vec![values[&words[2]][words[3] as usize]],
            Op::AccessChain => {
                chains.insert(words[1], all(&words[3..]));
                continue;
            }
            Op::Store => {
                stores.push((chains[&words[0]].clone(), values[&words[1]][0]));
                continue;
            }
            _ => continue,
        };
        values.insert(words[1], value);
    }
    stores.sort();
    stores
}

/// Stores to a run of neighbouring words. Each index is a multiple of the input plus what brings it into range.
fn module(random: &mut Random, input: u32) -> Vec<u8> {
    let (mut module, mut places, mut types) = (Module::new(), Vec::new(), Vec::new());
    let block = module.id();
    for (member, lengths) in (0..).zip(MEMBERS) {
        module.decorate_member(block, member, Decoration::Offset, 4 * places.len() as u32);
        let (mut ty, mut words) = (module.int, 1);
        for &length in lengths.iter().rev() {
            ty = module.array(ty, length);
            module.decorate(ty, Decoration::ArrayStride, &[4 * words]);
            words *= length;
        }
        types.push(ty);
        places.extend((0..words).map(|word| match *lengths {
            [_, inner] => (member, vec![word / inner, word % inner]),
            _ => (member, vec![word]),
        }));
    }
    module.declare(Op::TypeStruct, &[&[block], &types[..]].concat());
    module.decorate(block, Decoration::BufferBlock, &[]);
    let buffer = module.variable(StorageClass::Uniform, block);
    let pointer = module.ty(Op::TypePointer, &[StorageClass::Uniform as u32, module.int]);
    let (loaded, factors) =
        (module.compute(Op::Load, module.int, &[module.input]), [(); 2].map(|()| random.pick(&FACTORS) as u32));
    let first = random.below(places.len() as u32 - 1) as usize;
    let mut run = Vec::from_iter(places.into_iter().skip(first).take(2 + random.below(7) as usize));
    while !run.is_empty() {
        let (member, indices) = run.swap_remove(random.below(run.len() as u32) as usize);
        let mut chain = vec![buffer, module.constant(member)];
        for (index, factor) in indices.into_iter().zip(factors) {
            let [scale, rest] =
                [factor, index.wrapping_sub(factor.wrapping_mul(input))].map(|bits| module.constant(bits));
            let product = module.compute(Op::IMul, module.int, &[loaded, scale]);
            chain.push(module.compute(Op::IAdd, module.int, &[product, rest]));
        }
        let (place, value) =
            (module.compute(Op::AccessChain, pointer, &chain), module.constant(100 + run.len() as u32));
        module.body(Op::Store, &[place, value]);
    }
    module.finish()
}

#[test]
fn each_store_is_written_with_the_indices_that_it_had() {
    let mut kiln = Kiln::new();
    for seed in 0..2000 {
        let mut random = Random::new(&[seed]);
        let input = random.pick(&[0, 0, 1, -1, -3, 0x4000_0000, i32::MIN]) as u32;
        let (module, mut options) = (module(&mut random, input), options(Passes::all(), false));
        options.memory.checked_bounds = random.chance(20);

        let written = kiln.rewrite(&module, &options).unwrap();

        assert_eq!(stores(&written, input), stores(&module, input), "seed {seed}");
    }
}

#[test]
fn a_negative_constant_or_factor_of_stored_ir_goes_into_the_index() {
    let shader = "kiln-ir 1\nshader vertex\n@i = variable input i32\n@words = variable global\n%i = load i32 @i, 0\n\
        %up = mul %i, 4\n%back = add %up, -8\nstore @words, %back, 1\n\
        %down = mul %i, -12\n%on = add %down, 80\nstore @words, %on, 2\nreturn\n";

    let written = Kiln::new().rewrite(shader.as_bytes(), &Options::default()).unwrap();

    assert_eq!(stores(&written, 5), [(vec![0, 3], 1), (vec![0, 5], 2)]);
}

/// Folded into the choice, the constant would no longer say that the second member is meant.
#[test]
fn a_choice_between_constant_indices_stays_in_its_member() {
    for term in ["%up = index %pick, 4", "%up = shl %pick, 2", "%up = mul 4, %pick", "%up = select %is_five, 4, 12"] {
        let shader = format!(
            "kiln-ir 1\nshader vertex\n@i = variable input i32\n\
             @l = layout struct count=2, array count=4 stride=4, vector i32, array count=4 offset=16 stride=4, vector i32\n\
             @b = variable global bytes=32 layout=@l\n%i = load i32 @i, 0\n%is_five = eq %i, 5\n\
             %pick = select %is_five, 1, 3\n{term}\n%on = add %up, 16\nstore @b, %on, 7\nreturn\n"
        );

        let written = Kiln::new().rewrite(shader.as_bytes(), &Options::default()).unwrap();

        assert_eq!([5, 0].map(|input| stores(&written, input)), [[(vec![1, 1], 7)], [(vec![1, 3], 7)]], "{term}");
    }
}

#[test]
fn a_store_in_text_that_no_access_chain_reaches_is_refused_and_not_dropped() {
    let shader = "kiln-ir 1\nshader compute\nenables Shader\n\
        @l = layout struct count=2, vector i32, array count=8 offset=16 stride=16, vector f32x4\n\
        @b = variable global bytes=144 layout=@l\n%i = load i32 @b, 0\n%up = shl %i, 5\n%back = add %up, -16\n\
        store @b, %back, 7.0\nreturn\n";

    let error = Kiln::new().rewrite(shader.as_bytes(), &Options::default()).unwrap_err();

    assert!(error.to_string().contains("does not follow its variable's layout"), "{error}");
}

#[test]
#[ignore = "needs glslang"]
fn indices_with_a_negative_part_give_their_elements_under_each_profile() {
    const FIRST_RESULT: usize = 64;
    let source = in_project("tests/spirv/shaders/negative-indices.comp");
    let (mut kiln, module) = (Kiln::new(), Folder::new("indices").compile(&source, "-V").unwrap());
    let mut case = kiln.random_case(&module, 0).unwrap();
    case.invocations.iter_mut().for_each(|invocation| invocation.workgroups = Some([1, 1, 1]));
    for (profile, is_checked) in [Profile::Generic, Profile::Intel].into_iter().flat_map(|it| [(it, false), (it, true)])
    {
        let mut options = Options::default();
        (options.profile, options.memory.checked_bounds) = (profile, is_checked);

        let outcomes = with_ir(&module, &mut kiln.arena, &options, |ir, arena| {
            passes::optimize(ir, arena.scratch(), &options)?;
            let mut interpreter = Interpreter::new(ir);
            interpreter.robust_buffer_access = is_checked;
            interpreter.run(&case)
        });

        let results =
            Vec::from_iter(outcomes.unwrap()[0].buffers[0].words[FIRST_RESULT..][..7].iter().map(|word| word.bits));
        assert_eq!(results, [111_111, 131_717, 1111, 4126, 1423, 2, 3], "{profile:?}, checked: {is_checked}");
    }
}
