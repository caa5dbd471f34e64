//! The Wii U's code has no form that Cemu lacks, gives the right values, and is hardly longer than an RV730's.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use kiln_emulate::{Arithmetic, Outcome};
use shaderkiln::r600::check::emulator_gaps;
use shaderkiln::r600::{Abi, Chip, Target, Uniforms, decode};
use shaderkiln::{Options, Passes, compile};

use crate::applications::{INVOCATIONS, drawn};
use crate::corpus::{self, Shader};
use crate::exceptions::{Exception, Misses};
use crate::lavapipe::translated;
use crate::machine_code::CUBE_TOLERANCE;
use crate::{Bench, options, piglit};

const MODES: [Uniforms; 2] = [Uniforms::Blocks, Uniforms::Registers];
/// What the ways round may add to the corpus's groups.
const MOST_GROWTH: f64 = 1.03;
const PAST_THE_CONSTANT_FILE: &str = "256 vec4 of uniform registers";

/// Shaders for further forms, whose code `tests/driver/latte.rs` looks at too.
const OF_THE_DRIVER_TESTS: [&str; 6] = [
    "gather.frag",
    "gradients.frag",
    "indexed-uniform.frag",
    "shadow-level.frag",
    "skinning.vert",
    "texture-size-level.frag",
];

/// The shaders that the Wii U cannot hold, by a part of the message.
const REFUSED_CASES: &[Exception] = &[
    (
        "scratch memory",
        &[
            "spec/glsl-1.10/execution/temp-array-indexing/glsl-fs-giant-temp-array",
            "spec/glsl-1.10/execution/temp-array-indexing/glsl-vs-giant-temp-array",
            "spec/glsl-1.30/execution/fs-large-local-array-vec4",
        ],
    ),
    (
        PAST_THE_CONSTANT_FILE,
        &["spec/glsl-1.10/execution/glsl-fs-uniform-array-5", "spec/glsl-1.10/execution/glsl-fs-uniform-array-6"],
    ),
];
const REFUSED_APPLICATIONS: &[Exception] = &[
    (
        "writing a storage buffer or image before Evergreen",
        &["asymptote/blend.frag", "asymptote/compress.frag", "asymptote/count.frag", "asymptote/zero.frag"],
    ),
    (
        PAST_THE_CONSTANT_FILE,
        &[
            "openmw-data/groundcover@everything.frag",
            "openmw-data/objects@everything.frag",
            "openmw-data/terrain@everything.frag",
            "openmw-data/water@everything.frag",
        ],
    ),
];

fn gx2(chip: Chip, uniforms: Uniforms) -> Target<'static> {
    let mut target = Target::new(chip);
    (target.abi, target.uniforms) = (Abi::Gx2, uniforms);
    target
}

/// Gives `test` each shader in each mode in which it compiles; the others must be `refused` for their causes. Also holds the groups to
/// those on an RV730, which differs only in having no emulator.
fn for_each_that_fits(
    shaders: &[Shader],
    refused: &[Exception],
    mut test: impl FnMut(&mut Bench, &Shader, &[u8], &Target) -> Result<()>,
) {
    let (mut bench, mut refusals, [mut latte, mut rv730]) = (Bench::new(), Misses::default(), [0; 2]);
    corpus::test_each(shaders, |shader, spirv| {
        for (total, chip) in [(&mut latte, Chip::Latte), (&mut rv730, Chip::Rv730)] {
            match compile(spirv, &mut bench.0, &Options::default(), &gx2(chip, Uniforms::Blocks)) {
                // Wide products and quotients are mostly MULHI, which Cemu lacks, so they grow far more.
                Ok(_) if shader.group == "wide" => {}
                Ok(program) => *total += decode::count(program.code, chip)?.groups,
                Err(error) => {
                    ensure!(refused.iter().any(|(cause, _)| error.to_string().contains(cause)), "{chip}: {error}");
                    refusals.add(&shader.name, error);
                    return Ok(());
                }
            }
        }
        test(&mut bench, shader, spirv, &gx2(Chip::Latte, Uniforms::Blocks))?;
        let in_registers = gx2(Chip::Latte, Uniforms::Registers);
        match compile(spirv, &mut bench.0, &Options::default(), &in_registers) {
            Err(error) if error.to_string().contains(PAST_THE_CONSTANT_FILE) => refusals.add(&shader.name, error),
            _ => test(&mut bench, shader, spirv, &in_registers)?,
        }
        Ok(())
    });
    refusals.assert_are(refused);
    assert!(f64::from(latte) <= MOST_GROWTH * f64::from(rv730), "{latte} groups against {rv730}");
}

pub fn ensure_no_gaps(bench: &mut Bench, spirv: &[u8], options: &Options, target: &Target) -> Result<()> {
    let mut gaps = Vec::new();
    emulator_gaps(compile(spirv, &mut bench.0, options, target)?.code, |word, gap| gaps.push((word, gap)));
    ensure!(gaps.is_empty(), "{:?}: Cemu lacks {gaps:?}", target.uniforms);
    Ok(())
}

/// Fast, strict and unoptimised code has no gaps, and the strict code gives the interpreter's values.
fn ensure_right(bench: &mut Bench, spirv: &[u8], target: &Target) -> Result<()> {
    for options in [Options::default(), options(Passes::all(), true), options(Passes::empty(), false)] {
        ensure_no_gaps(bench, spirv, &options, target)?;
    }
    let tolerance = if bench.forms(spirv)?.0.contains("texture cube") { CUBE_TOLERANCE } else { 0.0 };
    let (case, arithmetic) = (bench.random_case(spirv, 1, INVOCATIONS)?, Arithmetic::Chip(target.chip.generation()));
    let wanted = bench.interpret(spirv, &options(Passes::empty(), true), arithmetic, &case)?;
    let got = bench.simulate(spirv, &options(Passes::all(), true), target, &case)?;
    Outcome::all_admit(&wanted, &got, tolerance).map_err(|miss| anyhow!("{:?}: {miss}", target.uniforms))
}

#[test]
#[ignore = "needs glslang"]
fn a_shader_for_each_form_gets_a_way_round_it() -> Result<()> {
    let mut bench = Bench::new();
    let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
    let own = fs::read_dir(tests.join("conformance/wii-u"))?.map(|entry| entry.unwrap().path());
    for source in own.chain(OF_THE_DRIVER_TESTS.map(|name| tests.join("driver/shaders").join(name))) {
        let name = source.file_name().unwrap();
        let spirv = translated(&name.to_string_lossy(), &fs::read_to_string(&source)?)?;
        for target in MODES.map(|mode| gx2(Chip::Latte, mode)) {
            ensure_right(&mut bench, &spirv, &target).with_context(|| name.display().to_string())?;
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs the corpus"]
fn the_applications() {
    for_each_that_fits(&drawn(), REFUSED_APPLICATIONS, |bench, _, spirv, target| ensure_right(bench, spirv, target));
}

#[test]
#[ignore = "needs the corpus"]
fn piglit_s_cases() {
    for_each_that_fits(&corpus::shaders("piglit"), REFUSED_CASES, |bench, shader, spirv, target| {
        let (case, options) = (piglit::case(shader)?, Options::default());
        ensure_no_gaps(bench, spirv, &options, target)?;
        piglit::check(shader, &case, &bench.simulate(spirv, &options, target, &case)?)
    });
}
