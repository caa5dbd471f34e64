//! One shader, as different tools write it, gives the same values.

use std::fs;

use anyhow::{Context, Result};
use shaderkiln::ir::text::Text;
use shaderkiln::{ErrorKind, Options, Passes, with_ir};

use crate::module::words;
use crate::tools::Folder;
use crate::{FAST_MATH_TOLERANCE, Kiln, in_project, options, sample, samples, test_all};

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

fn spellings(folder: &Folder, name: &str, module: &[u8]) -> Result<Vec<(&'static str, Vec<u8>)>> {
    let mut all = Vec::new();
    for flags in COMPILER_FLAGS {
        all.push((flags, folder.compile(&in_project("examples/shaders").join(name), flags)?));
    }
    for flags in ["-O", "-Os", "--strip-debug", "--merge-return --inline-entry-points-exhaustive --ssa-rewrite"] {
        all.push((flags, folder.convert("spirv-opt", flags, module)?));
    }
    folder.save("remapped.spv", module);
    folder.run("spirv-remap", "--do-everything --input remapped.spv --output .")?;
    all.push(("remapped", fs::read(folder.0.join("remapped.spv"))?));
    Ok(all)
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn every_spelling_gives_the_same_values() {
    let (mut kiln, folder) = (Kiln::new(), Folder::new("spellings"));
    test_all(&SAMPLES.map(|name| (name.to_string(), sample(name))), |name, module| {
        for (spelling, other) in spellings(&folder, name, module)? {
            kiln.compare(module, &other, &options(Passes::all(), false), FAST_MATH_TOLERANCE).context(spelling)?;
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
