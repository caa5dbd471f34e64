//! Our own GLSL samples declare the same through the front end as through glslang: offsets, strides, locations,
//! bindings and captures.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use kiln_test_support::text::{Source, stage_of};
use shaderkiln::ir::{Ir, Space, VariableFlags};
use shaderkiln::{Options, with_ir};
use walkdir::WalkDir;

use crate::exceptions::{Exception, Verdicts};
use crate::{Bench, corpus};

/// Samples with no module beside them, for which glslang is run. They are the ones about layouts, unless `KILN_ALL` is set.
const ABOUT_LAYOUTS: [&str; 3] = ["tests/spirv/members", "tests/spirv/shaders", "tests/conformance/text/layouts"];

const EXCEPTIONS: &[Exception] = &[
    (
        "needs an extension that the front end lacks",
        &[
            "/addresses.comp",
            "/barycentric.frag",
            "/draws.comp",
            "/half-bits.",
            "/narrow-storage.comp",
            "/narrow.comp",
            "/picking.comp",
            "/post-depth-coverage.frag",
            "/unread-returns.comp",
            "/kept/float-atomics.",
            "/kept/interlock.",
            "/kept/least-level.",
            "/kept/memory-model.",
            "/kept/old-subgroups.",
            "/kept/per-vertex.",
            "/kept/sparse.",
            "/kept/views.",
            "/kept/wide-image.",
        ],
    ),
    ("has loose uniforms, which the SPIR-V reader lists in the order of use", &["/spellings/loose.vert"]),
];

/// A line for each variable that a driver sees. glslang declares built-ins that are not used, so only the captured count.
fn declared(ir: &Ir) -> BTreeSet<String> {
    let seen = ir.declarations().filter_map(|(value, mut variable)| {
        let is_captured = variable.flags.contains(VariableFlags::CAPTURED);
        let is_own = matches!(variable.space, Space::Private | Space::Shared);
        if variable.space == Space::Output && !is_captured {
            (variable.set, variable.binding) = (0, 0);
        }
        // Each access to a buffer has these, and glslang writes them on the members alone.
        if variable.space == Space::Global {
            variable.flags -= VariableFlags::COHERENT | VariableFlags::VOLATILE;
        }
        let parts = ir.layout_parts(value).map(|part| {
            let (name, order) = (part.name().escape_ascii(), if part.is_row_major() { " by rows" } else { "" });
            format!(
                "{name} {:?} {:?} {}{order} at {} by {}",
                part.kind(),
                part.ty(),
                part.count(),
                part.offset(),
                part.stride()
            )
        });
        let name = std::mem::take(&mut variable.name).escape_ascii();
        let is_seen = !is_own && (is_captured || !variable.flags.contains(VariableFlags::BUILT_IN));
        is_seen.then(|| format!("{name} {variable:?} {:?}", parts.collect::<Vec<_>>()))
    });
    seen.collect()
}

/// The module beside `source`, or else glslang's for Vulkan, or for OpenGL.
fn module(source: &Path, may_run_glslang: bool) -> Option<Vec<u8>> {
    let made = Path::new(env!("CARGO_TARGET_TMPDIR")).join("layouts.spv");
    let glslang =
        |flag: &&str| Command::new("glslangValidator").args([flag, "-o"]).args([&made, source]).output().unwrap();
    let is_made = || may_run_glslang && ["-V", "-G"].iter().any(|flag| glslang(flag).status.success());
    fs::read(source.with_added_extension("spv")).ok().or_else(|| is_made().then(|| fs::read(&made).unwrap()))
}

fn compare(bench: &mut Bench, spirv: &[u8], source: &Source) -> Result<()> {
    let mut options = source.options(Options::default());
    options.specialization_defaults = true;
    let mut read = |input| with_ir(input, &mut bench.0, &options, |ir, _| Ok(declared(ir)));
    let (theirs, ours) = (read(spirv)?, read(&source.text)?);
    let only =
        |one: &BTreeSet<String>, other| one.difference(other).map(|line| format!("\n  {line}")).collect::<String>();
    ensure!(ours == theirs, "only glslang has:{}\nonly we have:{}", only(&theirs, &ours), only(&ours, &theirs));
    Ok(())
}

#[test]
#[ignore = "needs glslang"]
fn they_are_glslangs() {
    let (mut bench, mut verdicts, mut counts) = (Bench::new(), Verdicts::new(EXCEPTIONS), [0; 2]);
    let files = ["examples/shaders", "tests"].into_iter().flat_map(|folder| WalkDir::new(folder).sort_by_file_name());
    for path in files.map(|entry| entry.unwrap().into_path()).filter(|path| stage_of(path).is_some()) {
        let may_run_glslang = corpus::takes_all() || ABOUT_LAYOUTS.iter().any(|folder| path.starts_with(folder));
        // The front end's own tests include text that is wrong on purpose.
        if let Some(spirv) =
            Some(&path).filter(|path| !path.starts_with("tests/glsl")).and_then(|path| module(path, may_run_glslang))
        {
            counts[usize::from(
                verdicts.note(&path.to_string_lossy(), compare(&mut bench, &spirv, &Source::read(&path))),
            )] += 1;
        }
    }
    println!("{} samples declare the same, and {} do not", counts[1], counts[0]);
    assert!(counts[1] > 0, "no sample was found");
    verdicts.assert_all_explained();
}
