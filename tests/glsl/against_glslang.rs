//! Text gives the values that glslang's SPIR-V of it gives.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, anyhow, ensure};
use kiln_emulate::{Case, Interpreter, Outcome};
use kiln_test_support::exceptions::Misses;
use kiln_test_support::text::{EXTENSIONS, stage_of};
use shaderkiln::ir::Stage::Fragment;
use shaderkiln::{ErrorKind, Options, Passes, with_ir};

use crate::{Log, each_outcome, memory, programs};

pub fn through_glslang(name: &str, text: &str) -> Result<Vec<u8>> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("glsl");
    fs::create_dir_all(&folder)?;
    let (source, module) = (folder.join(name), folder.join(format!("{name}.spv")));
    fs::write(&source, text)?;
    let done = Command::new("glslangValidator")
        .args([if text.contains("atomic_uint") { "-G" } else { "-V" }, "-o"])
        .args([&module, &source])
        .output();
    let done = done.context("cannot run glslangValidator")?;
    ensure!(done.status.success(), "{}", String::from_utf8_lossy(&done.stdout));
    Ok(fs::read(module)?)
}

fn plain(mut options: Options) -> Options {
    (options.passes, options.strict_math, options.specialization_defaults) = (Passes::empty(), true, true);
    options
}

/// A random case, and what `module` gives for it.
pub fn reference(module: &[u8]) -> Result<(Case, Vec<Outcome>), shaderkiln::Error> {
    with_ir(module, &mut memory(), &plain(Options::default()), |ir, _| {
        let case = Case::random(ir, 0, 6);
        Interpreter::new(ir).run(&case).map(|outcomes| (case, outcomes))
    })
}

#[test]
fn random_programs_give_the_same_integers() -> Result<()> {
    let log = Log::default();
    for seed in 0..if env::var_os("KILN_ALL").is_some() { 2000 } else { 24 } {
        let text = programs::shader(seed);
        let (case, wanted) = reference(&through_glslang("random.frag", &text)?)?;
        ensure!(
            wanted
                .iter()
                .all(|it| !it.unspecified && it.output(0).unwrap().iter().all(|word| word.defined == u32::MAX))
        );
        for (way, got) in
            each_outcome(text.as_bytes(), &log.options(Fragment), &case).with_context(|| format!("seed {seed}"))?
        {
            Outcome::all_admit(&wanted, &got, 0.0).map_err(|miss| anyhow!("seed {seed}, {way}: {miss}\n{text}"))?;
        }
    }
    Ok(())
}

#[test]
fn the_project_s_own_shaders_give_the_same_values() {
    let (root, log, mut misses, mut compared) =
        (Path::new(env!("CARGO_MANIFEST_DIR")), Log::default(), Misses::default(), 0);
    let folders = [
        "examples/shaders",
        "tests/driver/state",
        "tests/r600",
        "tests/spirv/members",
        "tests/spirv/shaders",
        "tests/support",
    ];
    for entry in folders.iter().flat_map(|folder| walkdir::WalkDir::new(root.join(folder)).sort_by_file_name()) {
        let path = entry.unwrap().into_path();
        let Some(stage) = stage_of(&path) else { continue };
        let end = EXTENSIONS[stage as usize];
        let (text, options) = (fs::read_to_string(&path).unwrap(), plain(log.options(stage)));
        let mut compare = || -> Result<()> {
            match with_ir(text.as_bytes(), &mut memory(), &options, |_, _| Ok(())) {
                Err(error) if error.kind() == ErrorKind::Unsupported && log.take().contains("extension") => {
                    return Ok(());
                }
                read => read.map_err(|_| anyhow!(log.take()))?,
            }
            let (case, wanted) = reference(&through_glslang(&format!("own.{end}"), &text)?)?;
            let got = with_ir(text.as_bytes(), &mut memory(), &options, |ir, _| Interpreter::new(ir).run(&case))?;
            compared += 1;
            Outcome::all_admit(&wanted, &got, 1e-4).map_err(|miss| anyhow!(miss))
        };
        if let Err(miss) = compare() {
            misses.add(&path.strip_prefix(root).unwrap().to_string_lossy(), miss);
        }
    }
    misses.assert_are(&[
        ("glslang keeps more of a float literal than a float holds", &["tests/spirv/shaders/double-bits.comp"]),
        (
            "glslang has fewer vertices",
            &["tests/support/pipelines/257-vertices.geom", "tests/support/pipelines/513-vertices.geom"],
        ),
    ]);
    assert!(compared > 130, "{compared}");
}
