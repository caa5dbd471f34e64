//! piglit's compiler tests that need no extension: the valid are accepted, and the others are refused as invalid.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Result, anyhow, bail, ensure};
use kiln_test_support::text::{self, Entry, Source};
use shaderkiln::r600::registers::Domain;
use shaderkiln::r600::{Chip, Target};
use shaderkiln::{Error, ErrorKind, Options, compile, glsl, with_ir};

use crate::exceptions::{Exception, Misses, Verdicts};
use crate::{Bench, corpus};

/// Most tests are in a few generated folders, which repeat one for every type. An even sample has so many of each folder.
const OF_A_FOLDER: usize = 40;

/// Tests on which our verdict is not piglit's.
const OTHER_VERDICT: &[Exception] = &[
    (
        "it requires an unknown extension, which is refused as unsupported: we cannot tell that none has the name",
        &[
            "tests/glslparsertest/shaders/extension3.V110.frag",
            "tests/spec/glsl-1.10/preprocessor/bogus-extension-test.frag",
        ],
    ),
    (
        "a `debug` or `optimize` pragma is ignored, in a function too",
        &[
            "tests/glslparsertest/glsl2/pragma-03.vert",
            "tests/glslparsertest/glsl2/pragma-04.vert",
            "tests/glslparsertest/glsl2/pragma-05.vert",
            "tests/glslparsertest/glsl2/pragma-06.vert",
        ],
    ),
    (
        "the fixed-function limits stay in the core profile, as in glslang",
        &[
            "tests/spec/glsl-1.40/compiler/gl_MaxClipPlanes.vert",
            "tests/spec/glsl-1.40/compiler/gl_MaxLights.frag",
            "tests/spec/glsl-1.40/compiler/gl_MaxTextureCoords.vert",
            "tests/spec/glsl-1.40/compiler/gl_MaxTextureUnits.vert",
        ],
    ),
    ("a definition may leave a parameter unnamed", &["tests/glslparsertest/glsl2/parameters-04.vert"]),
    (
        "in GLSL 1.10 a function does not hide the built-ins of its name",
        &["tests/glslparsertest/glsl2/redeclaration-04.vert"],
    ),
    ("rectangle textures stay when their extension is disabled", &["tests/glslparsertest/glsl2/tex_rect-02.frag"]),
    ("the number of samplers is the back end's limit", &["tests/glslparsertest/glsl2/too-many-samplers.frag"]),
    (
        "a layout may name its primitive twice",
        &["tests/spec/glsl-1.50/compiler/incorrect-in-layout-qualifier-repeated-prim.geom"],
    ),
    (
        "a prototype's result may have another precision than the definition's",
        &["tests/spec/glsl-es-1.00/compiler/mismatched-return-precision.frag"],
    ),
];
/// Valid and whole stages that give no code for Cypress, and are not refused as unsupported.
const NO_CODE: &[Exception] = &[];

/// Of each folder's valid tests, and of its invalid ones, some that are spread over it.
fn even_sample(tests: &[Entry]) -> Vec<&Entry> {
    let mut folders = BTreeMap::<_, Vec<_>>::new();
    for test in tests {
        folders.entry((test.name.rsplit_once('/').unwrap().0, test.is_valid)).or_default().push(test);
    }
    let spread = |all: &Vec<_>| {
        let count = all.len().min(OF_A_FOLDER);
        (0..count).map(|index| all[index * all.len() / count]).collect::<Vec<_>>()
    };
    folders.values().flat_map(spread).collect()
}

fn options(source: &Source) -> Options<'static> {
    let mut options = source.options(Options::default());
    options.validate = true;
    options
}

/// A crash is a failure that no exception excuses.
fn without_crash(test: &Entry, work: impl FnOnce() -> Result<(), Error>) -> Result<(), Error> {
    let outcome = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| panic!("{} panics", test.name));
    outcome.inspect_err(|error| assert!(error.kind() != ErrorKind::Internal, "{}: {error}", test.name))
}

fn judge(test: &Entry, memory: &mut [u8]) -> Result<()> {
    let source = &test.sources()[0];
    let outcome = without_crash(test, || match test.is_linked {
        true => with_ir(&source.text, memory, &options(source), |_, _| Ok(())),
        false => glsl::check(&source.text, memory, &options(source)),
    });
    match outcome {
        Ok(()) => ensure!(test.is_valid, "it is invalid, and accepted"),
        Err(error) if test.is_valid => bail!("it is valid, and refused: {error}"),
        Err(error) => ensure!(error.kind() == ErrorKind::Invalid, "it is invalid, and refused otherwise: {error}"),
    }
    Ok(())
}

#[test]
#[ignore = "needs the corpus"]
fn verdicts_are_piglits() {
    let (tests, mut bench, mut misses) = (text::entries("compiler"), Bench::new(), Misses::default());
    let mut is_right = BTreeMap::new();
    for test in &tests {
        is_right.insert(&test.name, judge(test, &mut bench.0).inspect_err(|miss| misses.add(&test.name, miss)).is_ok());
    }
    for (title, chosen) in [("all", tests.iter().collect()), ("evenly by folder", even_sample(&tests))] {
        for (is_valid, verdict) in [(true, "valid tests are accepted"), (false, "invalid tests are refused as invalid")]
        {
            let of_kind: Vec<_> = chosen.iter().filter(|test| test.is_valid == is_valid).collect();
            let (right, count) = (of_kind.iter().filter(|test| is_right[&test.name]).count(), of_kind.len());
            println!("{title}: {right} of {count} {verdict} ({:.1}%)", 100.0 * right as f64 / count as f64);
        }
    }
    misses.assert_are(OTHER_VERDICT);
}

/// What a link asks of a stage, and a compile does not. Many valid tests leave it out.
const OF_A_LINK: [&str; 3] = ["has no `main`", "needs layouts with its two primitives", "the function has no body"];

#[test]
#[ignore = "needs the corpus"]
fn whole_stages_compile_or_are_refused_by_name() {
    let (tests, mut bench, mut verdicts) = (text::entries("compiler"), Bench::new(), Verdicts::new(NO_CODE));
    let (mut target, mut counts) = (Target::new(Chip::Cypress), BTreeMap::<_, u32>::new());
    target.key.domain = Some(Domain::Triangles);
    let chosen = if corpus::takes_all() { tests.iter().collect() } else { even_sample(&tests) };
    for test in chosen.into_iter().filter(|test| test.is_valid) {
        let source = &test.sources()[0];
        if glsl::check(&source.text, &mut bench.0, &options(source)).is_err() {
            continue;
        }
        let outcome = without_crash(test, || compile(&source.text, &mut bench.0, &options(source), &target).map(drop));
        let cause = outcome.err().map(|error| error.to_string()).unwrap_or_default();
        let class = match outcome {
            Ok(()) => Ok("compile"),
            Err(error) if error.kind() == ErrorKind::Unsupported => Ok("are refused as unsupported"),
            Err(_) if !test.is_linked && OF_A_LINK.iter().any(|lack| cause.contains(lack)) => Ok("are no whole stage"),
            Err(error) => Err(anyhow!(error)),
        };
        *counts.entry(*class.as_ref().unwrap_or(&"are exceptions")).or_default() += 1;
        verdicts.note(&test.name, class.map(drop));
    }
    counts.iter().for_each(|(class, count)| println!("{count} valid tests {class}"));
    verdicts.assert_all_explained();
}
