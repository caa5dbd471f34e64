//! Inputs and outputs that hold structs. Each shader of `members/` has a second spelling, under `PLAIN`, with a variable
//! for each member, and must do what that one does.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use kiln_emulate::{Interpreter, Outcome, simulate};
use shaderkiln::ir::Space;
use shaderkiln::ir::text::Text;
use shaderkiln::r600::{Chip, Target};
use shaderkiln::{Options, Passes, Profile, compile, passes, with_ir};
use spirv::Capability::TransformFeedback;
use spirv::{Decoration, Op, StorageClass};

use crate::module::{Module, bytes, has_capability, instructions, starts, words};
use crate::stand_in::Interface;
use crate::tools::Folder;
use crate::{FLOAT_ARITHMETIC, Kiln, file_name, files_in, in_project, options};

const CHIPS: [Chip; 4] = [Chip::R600, Chip::Rv770, Chip::Cypress, Chip::Cayman];
const SEEDS: u64 = 8;

/// The inputs and outputs as a driver's own back end sees them, without their names.
fn declarations(kiln: &mut Kiln, module: &[u8]) -> Result<Vec<String>> {
    Ok(with_ir(module, &mut kiln.arena, &Options::default(), |ir, _| {
        let varyings = ir.declarations().filter(|(_, it)| matches!(it.space, Space::Input | Space::Output));
        let mut all = Vec::from_iter(varyings.map(|(_, mut declaration)| {
            declaration.name = b"";
            // A buffer means nothing to what is not captured.
            if !declaration.flags.contains(shaderkiln::ir::VariableFlags::CAPTURED) {
                (declaration.set, declaration.binding) = (0, 0);
            }
            format!("{declaration:?}")
        }));
        all.sort();
        Ok(all)
    })?)
}

fn compare_spellings(kiln: &mut Kiln, folder: &Folder, source: &Path) -> Result<()> {
    let (joined, plain) = (folder.compile(source, "-V")?, folder.compile(source, "-V -DPLAIN")?);
    let (wanted, got) = (declarations(kiln, &plain)?, declarations(kiln, &joined)?);
    ensure!(wanted == got, "the declarations are {got:#?}, and not {wanted:#?}");
    let (strict, name) = (options(Passes::all(), true), file_name(source));
    let written = kiln.rewrite(&joined, &strict)?;
    folder.validate(&written)?;
    ensure!(
        Interface::of(&written, &written)?.slots.iter().filter(|slot| slot.built_in.is_none()).eq(Interface::of(
            &plain, &plain
        )?
        .slots
        .iter()
        .filter(|slot| slot.built_in.is_none())),
        "the slots differ"
    );
    let mut intel = strict;
    intel.profile = Profile::Intel;
    // The R600 back end has no transform feedback.
    let is_for_r600 =
        (name.ends_with(".vert") || name.ends_with(".frag")) && !has_capability(&joined, TransformFeedback);
    for seed in 0..SEEDS {
        let case = kiln.random_case(&plain, seed)?;
        let wanted = kiln.run(&plain, &strict, &case)?;
        ensure!(wanted.iter().all(|outcome| !outcome.unspecified), "the case defines nothing");
        let admit = |got: Vec<Outcome>| Outcome::all_admit(&wanted, &got, 1e-5).map_err(|miss| anyhow!(miss));
        admit(kiln.run(&joined, &strict, &case)?).context("as read")?;
        admit(kiln.run(&written, &strict, &case)?).context("as written")?;
        let lowered = with_ir(&joined, &mut kiln.arena, &intel, |ir, arena| {
            passes::optimize(ir, arena.scratch(), &intel)?;
            Interpreter::new(ir).run(&case)
        });
        admit(lowered?).context("under the intel profile")?;
        // `interpolateAt` needs Evergreen.
        for &chip in CHIPS.iter().skip(if name.contains("interpolate") { 2 } else { 0 }).filter(|_| is_for_r600) {
            let program = compile(&joined, &mut kiln.arena, &strict, &Target::new(chip))?;
            admit(simulate(&program, &case)?).with_context(|| format!("on {chip:?}"))?;
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn members_do_what_plain_variables_do() {
    let (mut kiln, folder) = (Kiln::new(), Folder::new("members"));
    let failures = files_in("tests/spirv/members").into_iter().filter_map(|source| {
        Some(format!("{}: {:#}", file_name(&source), compare_spellings(&mut kiln, &folder, &source).err()?))
    });
    let failures = Vec::from_iter(failures);
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
#[ignore = "needs glslang"]
fn an_invariant_member_withholds_fast_math() {
    let source = in_project("tests/spirv/shaders/block-array-invariant.vert");
    let module = Folder::new("invariant").compile(&source, "-V").unwrap();

    let written = Kiln::new().rewrite(&module, &Options::default()).unwrap();

    let is_guard = |(op, words): &(Op, Vec<u32>)| *op == Op::Decorate && words[1] == Decoration::NoContraction as u32;
    let guarded = Vec::from_iter(instructions(&written).filter(is_guard).map(|(_, words)| words[0]));
    let arithmetic = instructions(&written).filter(|(op, _)| FLOAT_ARITHMETIC.contains(op)).map(|(_, words)| words[1]);
    assert!(!guarded.is_empty() && arithmetic.eq(guarded));
}

/// Two blocks of two words at location 1, of which the first words are flat. All are captured, from buffer 1 on.
fn array_of_blocks() -> Vec<u8> {
    let mut module = Module::new();
    module.capabilities.push(TransformFeedback as u32);
    let block = module.ty(Op::TypeStruct, &[module.int, module.int]);
    module.decorate(block, Decoration::Block, &[]);
    module.qualify_member(block, 0, Decoration::Flat);
    [0, 1].into_iter().for_each(|member| module.decorate_member(block, member, Decoration::Offset, 4 * member));
    let array = module.array(block, 2);
    let blocks = module.variable(StorageClass::Output, array);
    for (decoration, operand) in [(Decoration::Location, 1), (Decoration::XfbBuffer, 1), (Decoration::XfbStride, 8)] {
        module.decorate(blocks, decoration, &[operand]);
    }
    module.listed.push(blocks);
    module.finish()
}

#[test]
fn an_array_of_blocks_keeps_its_qualifiers_and_captures_through_text() {
    let (mut kiln, module) = (Kiln::new(), array_of_blocks());
    let text = with_ir(&module, &mut kiln.arena, &Options::default(), |ir, arena| {
        Ok(Text::new(ir, arena.scratch())?.to_string())
    });

    let written = kiln.rewrite(text.unwrap().as_bytes(), &Options::default()).unwrap();

    crate::stand_in::check(&module, &written).unwrap();
    let slots = Interface::of(&written, &written).unwrap().slots;
    let captured = slots.iter().filter_map(|slot| Some((slot.location, slot.qualifiers.len(), slot.capture?)));
    assert_eq!(Vec::from_iter(captured), [(1, 1, [1, 8, 0]), (2, 0, [1, 8, 4]), (3, 1, [2, 8, 0]), (4, 0, [2, 8, 4])]);
}

#[test]
fn a_layout_that_joins_too_few_variables_is_refused() {
    let shader = "kiln-ir 1\nshader vertex\n@a = variable output f32\n\
        @whole = layout joins @a as _, struct count=2, vector f32, vector f32 offset=16\nreturn\n";
    let refusal = Kiln::new().rewrite(shader.as_bytes(), &Options::default()).unwrap_err();
    assert!(refusal.to_string().contains("does not match the inputs or outputs"), "{refusal}");
}

#[test]
fn the_comparison_of_interfaces_notices_each_lost_decoration_and_gained_capability() {
    let module = array_of_blocks();
    let all = words(&module);
    let mut changes = 0;
    for (start, (op, operands)) in starts(&all).into_iter().zip(instructions(&module)) {
        let mut changed = all.clone();
        match op {
            Op::Capability => changed[start + 1] = spirv::Capability::Int64 as u32,
            // A missing location counts as zero.
            Op::Decorate if operands[1..] == [Decoration::Location as u32, 0] => continue,
            Op::Decorate | Op::MemberDecorate => drop(changed.drain(start..=start + operands.len())),
            _ => continue,
        }
        assert!(crate::stand_in::check(&module, &bytes(&changed)).is_err(), "{op:?} {operands:?}");
        changes += 1;
    }
    assert_eq!(changes, 9);
}

#[test]
fn a_members_stream_overrides_its_blocks() {
    let mut module = Module::new();
    module.capabilities.push(spirv::Capability::GeometryStreams as u32);
    let block = module.ty(Op::TypeStruct, &[module.int; 3]);
    module.decorate(block, Decoration::Block, &[]);
    [(1, 2), (2, 0)]
        .into_iter()
        .for_each(|(member, stream)| module.decorate_member(block, member, Decoration::Stream, stream));
    let output = module.variable(StorageClass::Output, block);
    module.decorate(output, Decoration::Location, &[1]);
    module.decorate(output, Decoration::Stream, &[1]);
    module.listed.push(output);

    let written = Kiln::new().rewrite(&module.finish(), &Options::default()).unwrap();

    let streams = instructions(&written).filter_map(|(op, words)| match (op, words.get(1..).unwrap_or_default()) {
        (Op::Decorate, &[decoration, stream]) if decoration == Decoration::Stream as u32 => Some((None, stream)),
        (Op::MemberDecorate, &[member, decoration, stream]) if decoration == Decoration::Stream as u32 => {
            Some((Some(member), stream))
        }
        _ => None,
    });
    assert_eq!(Vec::from_iter(streams), [(Some(0), 1), (Some(1), 2), (Some(2), 0)]);
}
