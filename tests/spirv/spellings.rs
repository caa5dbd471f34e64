//! One shader, as different tools write it, gives the same values.

use std::fs;

use anyhow::{Context, Result};
use shaderkiln::ir::text::Text;
use shaderkiln::{ErrorKind, Options, Passes, with_ir};

use crate::module::words;
use crate::tools::Folder;
use crate::{FAST_MATH_TOLERANCE, Kiln, corpus, in_project, options, sample, samples, test_all};

const SAMPLES: [&str; 10] = [
    "lit.vert",
    "lit.frag",
    "blur.frag",
    "sprite.frag",
    "lights.frag",
    "waves.vert",
    "median.frag",
    "histogram.comp",
    "march_for.frag",
    "march_do.frag",
];

const COMPILER_FLAGS: [&str; 11] = [
    "-V --target-env spirv1.1",
    "-V --target-env spirv1.2",
    "-V --target-env vulkan1.1",
    "-V --target-env vulkan1.1 --target-env spirv1.4",
    "-V --target-env vulkan1.2",
    "-V --target-env vulkan1.3",
    "-V -g",
    "-V -gV",
    "-V -gVS",
    "-V -g0",
    "-G",
];

/// Gives each sampler of a GLSL source an image of its own, at the same binding.
fn with_separate_samplers(source: &str) -> String {
    let separate = |line: &str| match line.strip_suffix(';').and_then(|line| line.split_once("uniform sampler2D ")) {
        Some((layout, name)) => format!(
            "{layout}uniform texture2D {name}_image;\n{layout}uniform sampler {name}_sampler;\n\
             #define {name} sampler2D({name}_image, {name}_sampler)\n"
        ),
        None => format!("{line}\n"),
    };
    source.lines().map(separate).collect()
}

/// The shader does nothing unless the operations on its constants come out right.
fn behind_constant_operations(source: &str) -> String {
    source.replace("void main()", "void work()")
        + "layout(constant_id = 0) const int K = 7;
           layout(constant_id = 1) const bool B = false;
           const ivec2 PAIR = ivec2(K * 3 - 1, K << 2).yx;
           const bool RUNS = !B && (PAIR.x / 3 ^ PAIR.y % 6) == 11 && uint(-K) > 5u;
           void main() { if (RUNS) work(); }"
}

/// What glslang makes of the source, rewritten, and what the other producers make of it.
fn from_other_sources(folder: &Folder, name: &str, module: &[u8]) -> Result<Vec<(&'static str, Vec<u8>)>> {
    let source = fs::read_to_string(in_project("examples/shaders").join(name))?;
    let compile = |source: String, flags: &str| {
        folder.save(name, source.as_bytes());
        folder.compile(&folder.0.join(name), flags)
    };
    let stage = name.rsplit('.').next().unwrap_or_default();
    folder.save("in.spv", module);
    let hlsl = compile(folder.run("spirv-cross", "--hlsl --shader-model 50 in.spv")?, "-V -D -e main")?;
    let constants = compile(behind_constant_operations(&source), "-V")?;
    // naga has no combined samplers. It is told to allow an image and a sampler at one binding.
    let separate = compile(with_separate_samplers(&source), "-V")?;
    let naga = |arguments: &str| {
        let program = corpus::cache().join("shaderkiln-naga-30.0.1/bin/naga");
        folder.run(program, &format!("--validate 15 --keep-coordinate-space {arguments} naga.spv"))?;
        anyhow::Ok(fs::read(folder.0.join("naga.spv"))?)
    };
    let mut all = vec![("naga", naga("out.spv")?), ("HLSL", hlsl), ("constants", constants), ("separate", separate)];
    // Its GLSL has no atomics.
    if !source.contains("atomic") {
        all.push(("naga's GLSL", naga(&format!("--input-kind glsl --shader-stage {stage} {name}"))?));
    }
    Ok(all)
}

fn spellings(folder: &Folder, name: &str, module: &[u8]) -> Result<Vec<(&'static str, Vec<u8>)>> {
    let mut all = from_other_sources(folder, name, module)?;
    for flags in COMPILER_FLAGS {
        all.push((flags, folder.compile(&in_project("examples/shaders").join(name), flags)?));
    }
    for flags in ["-O", "-Os", "--strip-debug", "--merge-return --inline-entry-points-exhaustive --ssa-rewrite"] {
        all.push((flags, folder.convert("spirv-opt", flags, module)?));
    }
    folder.save("remapped.spv", module);
    folder.run("spirv-remap", "--do-everything --input remapped.spv --output .")?;
    all.push(("remapped", fs::read(folder.0.join("remapped.spv"))?));
    folder.save("other.spv", &sample("terrain.tese"));
    all.push(("linked", folder.convert("spirv-link", "--target-env vulkan1.0 other.spv", module)?));
    all.push(("big-endian", words(module).into_iter().flat_map(u32::to_be_bytes).collect()));
    Ok(all)
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools, SPIRV-Cross and naga"]
fn every_spelling_gives_the_same_values_interpreted_and_simulated() {
    let (mut kiln, folder, mut reading) = (Kiln::new(), Folder::new("spellings"), options(Passes::all(), false));
    test_all(&SAMPLES.map(|name| (name.to_string(), sample(name))), |name, module| {
        let entries = [(".vert", "main:vertex"), (".frag", "main:fragment"), (".comp", "main:compute")];
        reading.entry = entries.into_iter().find(|(end, _)| name.ends_with(end)).map(|(_, entry)| entry);
        for (spelling, other) in spellings(&folder, name, module)? {
            kiln.compare(module, &other, &reading, FAST_MATH_TOLERANCE).context(spelling)?;
            kiln.compare_simulated(module, &other, &reading).context(spelling)?;
        }
        Ok(())
    });
}

#[test]
#[ignore = "needs glslang"]
fn hlsl_and_loose_uniforms_give_the_same_values() {
    let (mut kiln, folder) = (Kiln::new(), Folder::new("languages"));
    let hlsl = "-V -D -S frag -e main";
    for (name, source, flags) in [
        ("lit.frag", "lit.hlsl", hlsl),
        ("lit.frag", "lit.hlsl", &format!("{hlsl} -Od")),
        ("lit.vert", "loose.vert", "-G"),
    ] {
        let other = folder.compile(&in_project("tests/spirv/spellings").join(source), flags).unwrap();
        kiln.compare(&sample(name), &other, &Options::default(), FAST_MATH_TOLERANCE)
            .and_then(|()| kiln.compare_simulated(&sample(name), &other, &Options::default()))
            .context(flags.to_string())
            .unwrap();
    }
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn one_of_several_entry_points_is_chosen_by_name_and_stage() {
    let (mut kiln, folder, mut chosen) = (Kiln::new(), Folder::new("entries"), options(Passes::all(), true));
    folder.save("other.spv", &sample("waves.vert"));
    let both = folder.convert("spirv-link", "--target-env vulkan1.0 other.spv", &sample("sprite.frag")).unwrap();

    for entry in [None, Some("main"), Some("absent")] {
        chosen.entry = entry;
        let error = kiln.read(&both, &chosen).unwrap_err();
        assert!(error.kind() == ErrorKind::Invalid && error.to_string().contains("entry point"), "{error}");
    }
    for (entry, name) in [("main:vertex", "waves.vert"), ("main:fragment", "sprite.frag")] {
        chosen.entry = Some(entry);
        kiln.compare(&sample(name), &both, &chosen, 0.0).unwrap();
        folder.validate(&kiln.rewrite(&both, &chosen).unwrap()).unwrap();
    }
}

#[test]
fn byte_order_alignment_and_old_contents_change_nothing() {
    let (mut clean, mut dirty) = (vec![0; 1 << 20], vec![0xFF; 1 << 20]);
    let read = |module: &[u8], memory: &mut [u8]| {
        with_ir(module, memory, &Options::default(), |ir, _| Ok(ir.bytes().to_vec()))
    };
    test_all(&samples(), |_, module| {
        let swapped: Vec<u8> = [0].into_iter().chain(words(module).into_iter().flat_map(u32::to_be_bytes)).collect();
        anyhow::ensure!(read(module, &mut clean)? == read(&swapped[1..], &mut dirty[3..])?, "the IR differs");
        Ok(())
    });
}

#[test]
fn a_block_keeps_its_members() {
    let print = |input: &[u8]| {
        with_ir(input, &mut vec![0; 1 << 20], &Options::default(), |ir, arena| {
            Ok(Text::new(ir, arena.scratch())?.to_string())
        })
    };
    let layout = concat!(
        r#"layout struct "Scene" count=3, vector f32x3 "ambient", vector i32 "light_count" offset=12 signed, "#,
        r#"array "lights" count=8 offset=16 stride=32, struct count=3, vector f32x3 "position", "#,
        r#"vector f32 "radius" offset=12, vector f32x3 "color" offset=16"#,
    );

    let text = print(&sample("lights.frag")).unwrap();

    assert!(text.contains(layout) && text.contains("bytes=268"), "{text}");
    assert_eq!(print(text.as_bytes()).unwrap(), text);
    assert!(print(text.replace("count=3, vector f32x3 \"ambient\"", "count=4, vector f32x3").as_bytes()).is_err());
}
