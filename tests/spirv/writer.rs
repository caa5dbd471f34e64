//! What we write is valid, keeps its interface, and gives the values of what we read.

use std::env;

use anyhow::{Context, Result, ensure};
use kiln_emulate::{Case, Outcome};
use serde_json::json;
use shaderkiln::ir::Space;
use shaderkiln::ir::text::Text;
use shaderkiln::{Buffer, ErrorKind, Options, Passes, Profile, Specialization, with_ir};
use spirv::{Decoration, Op};

use crate::module::{Module, has_capability, instructions};
use crate::tools::{Folder, feature_shaders};
use crate::{
    FAST_MATH_TOLERANCE, FLOAT_ARITHMETIC, Kiln, admit, corpus, in_project, options, sample, samples, test_all,
};

/// Shaders that the interpreter cannot run on random input, which has no addresses and no scene.
fn needs_more_than_a_seed(module: &[u8]) -> bool {
    use spirv::Capability::{InputAttachment, PhysicalStorageBufferAddresses, RayQueryKHR, RayTracingKHR};
    [InputAttachment, PhysicalStorageBufferAddresses, RayQueryKHR, RayTracingKHR]
        .iter()
        .any(|&needed| has_capability(module, needed))
}

/// Rewrites `module` in three ways, and reads each back.
fn round_trip(kiln: &mut Kiln, module: &[u8]) -> Result<()> {
    let (declared, ways) =
        (interface(kiln, module)?, [(Passes::empty(), true), (Passes::all(), true), (Passes::all(), false)]);
    for (passes, is_strict) in ways {
        let written = kiln.rewrite(module, &options(passes, is_strict))?;
        ensure!(instructions(&written).filter(|(op, _)| *op == Op::Function).count() == 1, "a function is left");
        ensure!(is_strict || interface(kiln, &written)? == declared, "the interface has changed");
        if !needs_more_than_a_seed(module) {
            let tolerance = if is_strict { 0.0 } else { FAST_MATH_TOLERANCE };
            kiln.compare(module, &written, &options(Passes::empty(), true), tolerance)?;
        }
    }
    Ok(())
}

/// The stage and modes, and each variable that the driver or another stage sees, with its name and layout.
fn interface(kiln: &mut Kiln, module: &[u8]) -> Result<Vec<String>> {
    Ok(with_ir(module, &mut kiln.arena, &options(Passes::empty(), true), |ir, arena| {
        let text = Text::new(ir, arena.scratch())?.to_string();
        let own = [Space::Private, Space::Shared, Space::RayQuery].map(|space| format!("variable {}", space.name()));
        let is_seen = |line: &&str| {
            line.contains("= variable") && !line.contains("built_in") && !own.iter().any(|own| line.contains(own))
        };
        let described = text.lines().filter(is_seen).map(|line| {
            let (line, symbol) = line.split_once(" layout=").unwrap_or((line, "none"));
            let layout = text.lines().find_map(|line| line.strip_prefix(&format!("{symbol} = ")));
            let (name, description) = line.split_once(" = ").unwrap_or_default();
            let description = description.split(" name=").next().unwrap_or_default();
            // A block is as coherent or volatile as its most careful member.
            let description = description.replace(" coherent", "").replace(" volatile", "");
            format!("{} {description} {layout:?}", name.split('.').next().unwrap_or_default())
        });
        Ok(text.lines().take(2).map(|line| line.replace(" non_uniform", "")).chain(described).collect())
    })?)
}

#[test]
fn samples_come_back_the_same() {
    let mut kiln = Kiln::new();
    test_all(&samples(), |_, module| round_trip(&mut kiln, module));
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn samples_and_every_feature_are_valid_and_come_back_the_same() {
    let (mut kiln, folder) = (Kiln::new(), Folder::new("features"));
    test_all(&[samples(), feature_shaders()].concat(), |_, module| {
        folder.validate(&kiln.rewrite(module, &options(Passes::all(), false))?)?;
        folder.validate(&kiln.rewrite(module, &options(Passes::empty(), true))?)?;
        round_trip(&mut kiln, module)
    });
}

#[test]
#[ignore = "needs the corpus and SPIRV-Tools"]
fn applications_are_valid_and_come_back_the_same() {
    let (mut kiln, folder) = (Kiln::new(), Folder::new("applications"));
    corpus::test_each(&corpus::shaders("apps"), |_, module| {
        folder.validate(&kiln.rewrite(module, &Options::default())?)?;
        round_trip(&mut kiln, module)
    });
}

/// As glslang compiles it, this reads a lane that was never written. We give such lanes zero; lavapipe happens not to.
const READS_UNWRITTEN: &str = "vs-out-conversion-int-to-float-vec4-index";

/// One case in `KILN_STRIDE` is run; by default, one in twelve.
#[test]
#[ignore = "needs the corpus, SPIRV-Tools and lavapipe"]
fn piglit_cases_are_valid_and_give_their_values_on_lavapipe() {
    let (mut kiln, folder) = (Kiln::new(), Folder::new("piglit"));
    let stride = env::var("KILN_STRIDE").map_or(12, |stride| stride.parse().unwrap());
    let (mut cases, mut index, mut turns) = (corpus::shaders("piglit"), Vec::new(), (0..stride).cycle());
    // Only the `ldexp` cases look at the sign of a zero, which a driver readily loses.
    cases.retain(|shader| turns.next() == Some(0) || shader.name.contains("ldexp"));
    corpus::test_each(&cases, |shader, module| {
        let (written, name) = (kiln.rewrite(module, &Options::default())?, format!("{}.spv", index.len()));
        folder.save(&name, &written);
        if !shader.name.ends_with(READS_UNWRITTEN) {
            let files = json!({ "spirv": name, "case": shader.files.case });
            index.push(json!({ "name": shader.name, "stage": shader.stage, "files": files }).to_string() + "\n");
        }
        folder.validate(&written)
    });
    folder.save("index.jsonl", index.concat().as_bytes());

    let report = folder.run(in_project("tools/corpus/validate"), ".. --only piglit").unwrap();

    assert_eq!(report, format!("piglit: {} passed, 0 failed\n", index.len()));
}

/// The interpreter's outcome, with the buffers that lavapipe leaves in place of its own.
fn dispatched(folder: &Folder, module: &[u8], case: &Case, like: &Outcome) -> Result<Outcome> {
    folder.save("compute.spv", module);
    folder.save("case.json", &serde_json::to_vec(&case.invocations[0])?);
    let buffers: Vec<Vec<u32>> =
        serde_json::from_str(&folder.run(in_project("tests/spirv/dispatch"), "compute.spv case.json")?)?;
    let mut outcome = like.clone();
    for buffer in &mut outcome.buffers {
        let place = case.invocations[0].buffers.iter().position(|bound| bound.at == buffer.at).unwrap();
        buffer.words.iter_mut().zip(&buffers[place]).for_each(|(word, &bits)| word.bits = bits);
    }
    Ok(outcome)
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and lavapipe"]
fn compute_shaders_leave_the_same_buffers_on_lavapipe_before_and_after() {
    let (mut kiln, folder) = (Kiln::new(), Folder::new("compute"));
    let mut modules = [samples(), feature_shaders()].concat();
    modules.retain(|(name, module)| name.contains(".comp") && !name.contains("1.3") && !needs_more_than_a_seed(module));
    test_all(&modules, |name, module| {
        let mut case = kiln.random_case(module, 1)?;
        // The feature shaders' workgroups would race with each other.
        if !name.ends_with(".spv") {
            case.invocations[0].workgroups = Some([1, 1, 1]);
        }
        let interpreted = kiln.run(module, &options(Passes::empty(), true), &case)?.remove(0);
        ensure!(!interpreted.unspecified, "the case defines nothing");

        let original = dispatched(&folder, module, &case, &interpreted)?;
        let written = dispatched(&folder, &kiln.rewrite(module, &options(Passes::all(), false))?, &case, &interpreted)?;

        admit(module, &interpreted, original.clone(), FAST_MATH_TOLERANCE).context("the reader")?;
        admit(module, &original, written, FAST_MATH_TOLERANCE).context("the writer")
    });
}

#[test]
fn a_specialisation_constant_is_never_settled_unasked() {
    let (mut kiln, mut module) = (Kiln::new(), Module::new());
    let constant = module.global(Op::SpecConstant, module.int, &[5]);
    module.decorate(constant, Decoration::SpecId, &[9]);
    module.body(Op::Store, &[module.output, constant]);
    let (module, mut chosen) = (module.finish(), Options::default());
    let stored = |written: Vec<u8>| {
        instructions(&written).filter(|(op, _)| *op == Op::Constant).map(|(_, words)| words[2]).max()
    };

    let kept = kiln.rewrite(&module, &chosen).unwrap();
    chosen.specializations = &[Specialization { id: 9, bits: 77 }];

    assert!(instructions(&kept).any(|(op, words)| op == Op::SpecConstant && words[2] == 5));
    assert_eq!(stored(kept), None);
    assert_eq!(stored(kiln.rewrite(&module, &chosen).unwrap()), Some(77));
    assert_eq!(stored(kiln.rewrite(&module, &options(Passes::all(), false)).unwrap()), Some(5));
}

#[test]
fn capabilities_and_extensions_come_from_the_source_or_else_from_what_is_written() {
    let rewrite = |head: &str, built_in: &str| {
        let shader =
            format!("kiln-ir 1\nshader vertex {head}\n@it = variable output i32 built_in={built_in}\nreturn\n");
        let written = Kiln::new().rewrite(shader.as_bytes(), &Options::default()).map_err(|error| error.to_string())?;
        let extensions = instructions(&written).filter(|(op, _)| *op == Op::Extension).count();
        Ok::<_, String>((has_capability(&written, spirv::Capability::ShaderLayer), extensions))
    };

    assert_eq!(rewrite("", "Layer"), Ok((false, 1)));
    assert_eq!(rewrite("spirv_minor=5", "Layer"), Ok((true, 0)));
    assert_eq!(rewrite("\nenables ShaderLayer \"SPV_A\" \"SPV_B\"", "Layer"), Ok((true, 2)));
    assert!(rewrite("", "BaryCoordSmoothAMD").unwrap_err().contains("BaryCoordSmoothAMD"));
}

#[test]
fn an_instruction_whose_capability_the_source_lacks_is_refused_by_name() {
    let rows = [
        ("%y = ddx %x immediate=2", "DerivativeControl"),
        ("%long = f_to_s i64 %x\n%y = s_to_f f32 %long", "Int64"),
        ("%half = fconvert f16 %x\n%twice = fmul %half, %half\n%y = fconvert f32 %twice", "Float16"),
    ];
    for (body, capability) in rows {
        let shader = format!(
            "kiln-ir 1\nshader fragment\nenables Shader\n@x = variable input f32\n@y = variable output f32\n\
             %x = load f32 @x, 0\n{body}\nstore @y, 0, %y\nreturn\n"
        );
        let refusal = Kiln::new().rewrite(shader.as_bytes(), &Options::default()).unwrap_err();
        assert!(refusal.kind() == ErrorKind::Unsupported && refusal.to_string().contains(capability), "{refusal}");
    }
}

#[test]
fn long_integers_are_computed_in_two_words() {
    let results = ["add %a, %b", "sub %a, %b", "mul %a, %b", "shl %a, 7", "shl %a, 52", "ushr %b, 7", "ushr %b, 52"];
    let results =
        results.into_iter().chain(["sconvert i64 %low", "uconvert i64 %low", "select %same, %a, %b", "not %a"]);
    let mut body = "@data = variable global bytes=128\n%x = load i64 @data, 0\n%y = load i64 @data, 8\n\
        %a = xor %x, 0xF1234567FEDCBA98:i64\n%b = xor %y, 0x89ABCDEFFFFFFFF0:i64\n%low = low32 i32 %a\n%same = eq %a, %b\n"
        .to_string();
    for (number, result) in (2..).zip(results) {
        body += &format!("%r{number} = {result}\nstore @data, {}, %r{number}\n", 8 * number);
    }
    let (mut kiln, strict) = (Kiln::new(), options(Passes::empty(), true));
    let shader = format!("kiln-ir 1\nshader compute size_x=1 size_y=1 size_z=1\nenables Shader\n{body}return\n");

    let written = kiln.rewrite(shader.as_bytes(), &strict).unwrap();

    assert!(!instructions(&written).any(|(op, words)| op == Op::TypeInt && words[1] == 64));
    let case = kiln.random_case(shader.as_bytes(), 0).unwrap();
    let [wanted, got] = [shader.as_bytes(), &written].map(|module| kiln.run(module, &strict, &case).unwrap());
    assert_eq!(Outcome::all_admit(&wanted, &got, 0.0), Ok(()));
}

#[test]
#[ignore = "needs glslang"]
fn a_buffer_that_is_picked_alike_in_all_lanes_is_not_marked_as_non_uniform() {
    let module = Folder::new("non-uniform").compile(&in_project("tests/spirv/shaders/non-uniform.frag"), "-V").unwrap();

    let written = Kiln::new().rewrite(&module, &Options::default()).unwrap();

    let marked =
        instructions(&written).filter(|(op, words)| *op == Op::Decorate && words[1] == Decoration::NonUniform as u32);
    assert_eq!(marked.count(), 2, "the pointer to the texture, and the texture");
}

#[test]
#[ignore = "needs glslang"]
fn an_explicit_fma_stays_one() {
    let module = Folder::new("fma").compile(&in_project("tests/spirv/shaders/fma.comp"), "-V").unwrap();
    for (passes, is_strict) in [(Passes::empty(), true), (Passes::all(), true), (Passes::all(), false)] {
        let written = Kiln::new().rewrite(&module, &options(passes, is_strict)).unwrap();

        let is_fma = |(op, words): &(Op, Vec<u32>)| *op == Op::ExtInst && words[3] == spirv::GlslStd450Op::Fma as u32;
        assert_eq!(instructions(&written).filter(is_fma).count(), 1);
    }
}

#[test]
fn a_legacy_product_of_zero_and_infinity_is_still_zero() {
    let shader = "kiln-ir 1\nshader vertex\n@in = variable input f32\n@out = variable output f32\n%x = load f32 @in, 0
        %zero = fsub %x, %x\n%infinity = rcp %zero\n%y = fmul_legacy %infinity, %zero\nstore @out, 0, %y\nreturn\n";
    let (mut kiln, strict) = (Kiln::new(), options(Passes::all(), true));
    let written = kiln.rewrite(shader.as_bytes(), &strict).unwrap();
    let case = kiln.random_case(&written, 0).unwrap();
    assert_eq!(kiln.run(&written, &strict, &case).unwrap()[0].output(0).unwrap()[0].bits, 0);
}

#[test]
fn a_block_that_is_no_struct_is_refused() {
    let shader = "kiln-ir 1\nshader compute\n@words = layout array count=16 stride=4, vector i32\n\
        @data = variable global layout=@words\n%size = buffer_size i32 @data\nstore @data, 0, %size\nreturn\n";
    let refusal = Kiln::new().rewrite(shader.as_bytes(), &Options::default()).unwrap_err();
    assert!(refusal.to_string().contains("layout is not a struct"), "{refusal}");
}

#[test]
fn strict_arithmetic_is_written_as_no_contraction() {
    let mut kiln = Kiln::new();
    let mut marked = |is_strict| {
        let written = kiln.rewrite(&sample("lit.frag"), &options(Passes::all(), is_strict)).unwrap();
        let all = |wanted: &dyn Fn(Op, &[u32]) -> bool| {
            instructions(&written).filter(|(op, words)| wanted(*op, words)).count()
        };
        let arithmetic = all(&|op, _| FLOAT_ARITHMETIC.contains(&op));
        (all(&|op, words| op == Op::Decorate && words[1] == Decoration::NoContraction as u32), arithmetic)
    };

    let ((strict, arithmetic), (fast, _)) = (marked(true), marked(false));

    assert!(strict == arithmetic && strict > 0 && fast == 0);
}

#[test]
fn names_are_kept_unless_they_are_stripped() {
    let (mut kiln, mut stripping) = (Kiln::new(), Options::default());
    stripping.strip_names = true;
    let names =
        |written: Vec<u8>| instructions(&written).filter(|(op, _)| matches!(op, Op::Name | Op::MemberName)).count();

    assert_eq!(names(kiln.rewrite(&sample("lit.vert"), &Options::default()).unwrap()), 9);
    assert_eq!(names(kiln.rewrite(&sample("lit.vert"), &stripping).unwrap()), 0);
}

#[test]
fn a_short_output_buffer_is_told_the_exact_size_and_left_alone() {
    let mut kiln = Kiln::new();
    let whole = kiln.rewrite(&sample("lit.frag"), &Options::default()).unwrap();
    kiln.output = vec![7; whole.len() - 1];

    let error = kiln.rewrite(&sample("lit.frag"), &Options::default()).unwrap_err();

    assert_eq!(error.room(), Some((Buffer::Output, whole.len())));
    assert!(kiln.output.iter().all(|&byte| byte == 7));
}

#[test]
fn ir_of_the_intel_profile_is_refused() {
    let mut intel = Options::default();
    intel.profile = Profile::Intel;

    let error = Kiln::new().rewrite(&sample("lit.vert"), &intel).unwrap_err();

    assert!(error.to_string().contains("intel profile"), "{error}");
}
