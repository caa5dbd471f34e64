//! What producers other than glslang bring, and what a layer must hand on as it is.
//!
//! Each shader in `kept` has comments that list what its module `keeps:` when it is written, in the words of
//! [`summary`], and that say why the R600 family has it `refused:`, if it does.

mod entry_points;
mod float_controls;
mod folders;
mod shorthands;
mod specialisation;
mod summary;
mod variable_pointers;

use std::fs;

use anyhow::{Result, anyhow, ensure};
use kiln_emulate::{Case, Interpreter, Outcome, simulate};
use shaderkiln::ir::text::Text;
use shaderkiln::r600::{Chip, Target};
use shaderkiln::{ErrorKind, Options, Passes, compile, passes, with_ir};

use crate::tools::Folder;
use crate::{FAST_MATH_TOLERANCE, Kiln, file_name, files_in, in_project, options, test_all};
use summary::summary;

fn own_folder() -> Folder {
    Folder::new(&std::thread::current().name().unwrap().replace("::", "-"))
}

fn compiled(name: &str) -> Vec<u8> {
    let version = if name.ends_with(".mesh") || name.ends_with(".task") { "1.2" } else { "1.1" };
    let source = in_project(&format!("tests/spirv/kept/{name}"));
    own_folder().compile(&source, &format!("-V --target-env vulkan{version}")).unwrap()
}

fn assembled(version: &str, source: &str) -> Vec<u8> {
    let folder = own_folder();
    folder.save("in.spvasm", source.as_bytes());
    folder.run("spirv-as", &format!("--target-env spv{version} in.spvasm -o out.spv")).unwrap();
    let module = fs::read(folder.0.join("out.spv")).unwrap();
    folder.validate(&module).unwrap();
    module
}

fn modules() -> Vec<(String, Vec<u8>)> {
    files_in("tests/spirv/kept").iter().map(|path| (file_name(path), compiled(&file_name(path)))).collect()
}

/// What follows `// key: ` in a shader, divided at semicolons.
fn comments(name: &str, key: &str) -> Vec<String> {
    let (source, start) =
        (fs::read_to_string(in_project(&format!("tests/spirv/kept/{name}"))).unwrap(), format!("// {key}: "));
    source
        .lines()
        .filter_map(|line| line.strip_prefix(&start))
        .flat_map(|line| line.split("; "))
        .map(String::from)
        .collect()
}

fn run(shader: &[u8], options: &Options, subgroup_size: usize, case: &Case) -> Vec<Outcome> {
    let outcomes = with_ir(shader, &mut Kiln::new().arena, options, |ir, arena| {
        passes::optimize(ir, arena.scratch(), options)?;
        let mut interpreter = Interpreter::new(ir);
        interpreter.subgroup_size = subgroup_size;
        interpreter.run(case)
    });
    outcomes.unwrap()
}

/// The words of the buffers after a dispatch on `buffers`: of the module as it is written, and of its machine code.
fn buffers_after(module: &[u8], options: &Options, buffers: &[&[u32]]) -> [Vec<Vec<u32>>; 2] {
    let mut kiln = Kiln::new();
    let written = kiln.rewrite(module, options).unwrap();
    own_folder().validate(&written).unwrap();
    let program = compile(module, &mut kiln.arena, options, &Target::new(Chip::Cypress)).unwrap();
    let bound =
        buffers.iter().enumerate().map(|(at, words)| serde_json::json!({"set": 0, "binding": at, "words": words}));
    let case: Case =
        serde_json::from_value(serde_json::json!({"invocations": [{"buffers": Vec::from_iter(bound)}]})).unwrap();
    [run(&written, options, 1, &case), simulate(&program, &case).unwrap()].map(|outcomes| {
        outcomes[0].buffers.iter().map(|buffer| buffer.words.iter().map(|word| word.bits).collect()).collect()
    })
}

fn binary_ir(shader: &[u8]) -> Vec<u8> {
    with_ir(shader, &mut Kiln::new().arena, &Options::default(), |ir, _| Ok(ir.bytes().to_vec())).unwrap()
}

fn text_ir(shader: &[u8]) -> String {
    let text = with_ir(shader, &mut Kiln::new().arena, &Options::default(), |ir, arena| {
        Ok(Text::new(ir, arena.scratch())?.to_string())
    });
    text.unwrap()
}

fn check_written(name: &str, source: &[u8], written: &[u8]) -> Result<()> {
    own_folder().validate(written)?;
    let (before, after) = (summary(source), summary(written));
    ensure!(before == after, "{before:#?} has become {after:#?}");
    let listed = comments(name, "keeps");
    let missing = Vec::from_iter(listed.iter().filter(|&part| !after.iter().any(|line| line.contains(part))));
    ensure!(!listed.is_empty() && missing.is_empty(), "{missing:?} is not in {after:#?}");
    let case = Kiln::new().random_case(source, 1)?;
    for subgroup_size in [1, 4] {
        let wanted = run(source, &options(Passes::empty(), false), subgroup_size, &case);
        ensure!(wanted.iter().all(|outcome| !outcome.unspecified), "the case defines nothing");
        let got = run(written, &Options::default(), subgroup_size, &case);
        Outcome::all_admit(&wanted, &got, FAST_MATH_TOLERANCE).map_err(|miss| anyhow!(miss))?;
    }
    Ok(())
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn each_feature_is_written_again() {
    test_all(&modules(), |name, module| {
        check_written(name, module, &Kiln::new().rewrite(module, &Options::default())?)
    });
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn each_feature_lasts_in_both_forms_of_the_ir() {
    test_all(&modules(), |name, module| {
        let text = text_ir(module);
        ensure!(text_ir(text.as_bytes()) == text, "the text changes when it is read");
        [text.into_bytes(), binary_ir(module)]
            .iter()
            .try_for_each(|ir| check_written(name, module, &Kiln::new().rewrite(ir, &Options::default())?))
    });
}

#[test]
#[ignore = "needs glslang"]
fn the_r600_family_runs_each_feature_or_names_it() {
    test_all(&modules(), |name, module| {
        let mut kiln = Kiln::new();
        let Some(cause) = comments(name, "refused").pop() else {
            kiln.compare_simulated(module, &binary_ir(module), &Options::default())?;
            kiln.compare_simulated(module, module, &options(Passes::empty(), false))?;
            return kiln.compare_simulated(module, module, &Options::default());
        };
        let error = compile(module, &mut kiln.arena, &Options::default(), &crate::cypress()).err();
        let is_named =
            error.is_some_and(|error| error.kind() == ErrorKind::Unsupported && error.to_string().contains(&cause));
        ensure!(is_named, "{error:?}");
        Ok(())
    });
}

/// The interpreter is the witness above, so here its subgroups meet values that were worked out apart from it.
#[test]
#[ignore = "needs glslang"]
fn a_subgroup_operation_sees_just_the_lanes_that_reach_it() {
    const RESULT_WORDS: usize = 28;
    let integers = [1, 0, 1, 2, 0, 0, 1, 0];
    let given = [vec![0; 32], integers.to_vec(), vec![0; 8]].concat();
    let buffers = serde_json::json!([{"set": 0, "binding": 0, "words": given}, {"set": 0, "binding": 1, "words": vec![0; 16 * RESULT_WORDS]}]);
    let case = serde_json::from_value(serde_json::json!({"invocations": [{"buffers": buffers}]})).unwrap();
    let written = Kiln::new().rewrite(&compiled("subgroups.comp"), &Options::default()).unwrap();
    let outcome = run(&written, &Options::default(), 4, &case).remove(0);
    let column =
        |word: usize| Vec::from_iter(outcome.buffers[1].words.chunks(RESULT_WORDS).take(8).map(|row| row[word].bits));
    assert_eq!(column(0), [0b1101, 0b1101, 0b1101, 0b1101, 0b100, 0b100, 0b100, 0b100], "the ballot");
    assert_eq!(column(12), [0x701, 0x401, 0x702, 0x803, 0x400, 0x400, 0x501, 0x401], "the lanes of each trip");
    assert_eq!(
        column(13),
        [0x1_0200, 0x10_0001, 0x201, 0x10_0002, 0x40_0000, 0x40_0000, 0x1_0100, 0x40_0001],
        "of each arm"
    );
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn a_subgroups_built_in_is_known_under_a_capability_that_only_implies_it() {
    let source = "OpCapability Shader\nOpCapability GroupNonUniformRotateKHR\nOpExtension \"SPV_KHR_subgroup_rotate\"
        OpMemoryModel Logical GLSL450\nOpEntryPoint Vertex %main \"main\" %size %out
        OpDecorate %size BuiltIn SubgroupSize\nOpDecorate %out Location 0
        %void = OpTypeVoid\n%fn = OpTypeFunction %void\n%int = OpTypeInt 32 0
        %from = OpTypePointer Input %int\n%to = OpTypePointer Output %int
        %size = OpVariable %from Input\n%out = OpVariable %to Output
        %main = OpFunction %void None %fn\n%entry = OpLabel\n%x = OpLoad %int %size\nOpStore %out %x\nOpReturn\nOpFunctionEnd";
    let module = assembled("1.3", source);
    Kiln::new().compare_simulated(&module, &module, &Options::default()).unwrap();
}
