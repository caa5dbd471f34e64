//! The applications' shaders have no expected values, so the unoptimised interpreter supplies them, on random inputs.

use anyhow::anyhow;
use kiln_emulate::{Arithmetic, Outcome};
use shaderkiln::ir::text::Text;
use shaderkiln::{Options, Passes, with_ir};

use crate::corpus;
use crate::exceptions::{Exception, Misses};
use crate::{Bench, options};

const SEEDS: u64 = 2;
pub const INVOCATIONS: u32 = 3;
pub const FAST_MATH_TOLERANCE: f32 = 1e-3;

/// Shaders whose random inputs test little.
const DULL: &[Exception] = &[
    ("it looks a corner up by the vertex's index", &["asymptote/blend.vert"]),
    (
        "it only writes buffers, and discards every pixel",
        &["asymptote/compress.frag", "asymptote/count.frag", "asymptote/zero.frag"],
    ),
    (
        "the alpha test drops the pixel on these seeds",
        &[
            "openmw-data/nv_nolighting@everything.frag",
            "openmw-data/nv_nolighting@per-pixel.frag",
            "openmw-data/objects@everything.frag",
            "openmw-data/objects@per-pixel.frag",
        ],
    ),
    (
        "the pixel shows the picture's plain background",
        &[
            "kodi-screensaver-shadertoy/skyatnight.frag",
            "kodi-screensaver-shadertoy/wiggly.frag",
            "kodi-visualization-shadertoy-data/electricpulse.frag",
            "kodi-visualization-shadertoy-data/kaleidoscopevisualizer.frag",
        ],
    ),
    ("its colour is a NaN on these seeds", &["kodi-visualization-shadertoy-data/cubescape.frag"]),
    (
        "it takes the root of 1 - cos^2, and the light's direction is longer than 1",
        &[
            "minetest-data/nodes_shader@leaves-pcf.vert",
            "minetest-data/nodes_shader@plants-poisson.vert",
            "minetest-data/nodes_shader@water-shadows.vert",
            "minetest-data/object_shader@water-shadows.vert",
        ],
    ),
];

impl Bench {
    /// The shader as text IR and as binary IR.
    pub fn forms(&mut self, input: &[u8]) -> anyhow::Result<(String, Vec<u8>)> {
        Ok(with_ir(input, &mut self.0, &Options::default(), |ir, arena| {
            Ok((Text::new(ir, arena.scratch())?.to_string(), ir.bytes().to_vec()))
        })?)
    }
}

/// The vertex and fragment shaders.
pub fn drawn() -> Vec<corpus::Shader> {
    corpus::shaders("apps")
        .into_iter()
        .filter(|shader| matches!(shader.stage.as_str(), "vertex" | "fragment"))
        .collect()
}

#[test]
#[ignore = "needs the corpus"]
fn random_inputs_give_finite_results_that_vary() {
    let (shaders, mut bench, mut dull) = (drawn(), Bench::new(), Misses::default());
    corpus::test_each(&shaders, |shader, spirv| {
        let mut results = Vec::new();
        for seed in 1..=3 {
            let case = bench.random_case(spirv, seed, 1)?;
            let outcome = bench.interpret(spirv, &Options::default(), Arithmetic::Ieee, &case)?.remove(0);
            let words = outcome.outputs.iter().flat_map(|output| output.words.clone());
            results.push(words.filter(|word| word.defined != 0 && !outcome.unspecified).collect::<Vec<_>>());
        }
        let is_finite = results.iter().flatten().all(|word| !word.is_float || f32::from_bits(word.bits).is_finite());
        if !is_finite || results.iter().all(|words| *words == results[0]) {
            dull.add(&shader.name, if is_finite { "constant" } else { "not finite" });
        }
        Ok(())
    });
    dull.assert_are(DULL);
}

/// Under fast math some of them turn a rounding into another result; `machine_code` judges those.
#[test]
#[ignore = "needs the corpus"]
fn strict_optimising_keeps_their_bits() {
    let mut bench = Bench::new();
    corpus::test_each(&drawn(), |_, spirv| {
        for seed in 0..SEEDS {
            let case = bench.random_case(spirv, seed, INVOCATIONS)?;
            let wanted = bench.interpret(spirv, &options(Passes::empty(), true), Arithmetic::Ieee, &case)?;
            let got = bench.interpret(spirv, &options(Passes::all(), true), Arithmetic::Ieee, &case)?;
            Outcome::all_admit(&wanted, &got, 0.0).map_err(|miss| anyhow!("seed {seed}: {miss}"))?;
        }
        Ok(())
    });
}

#[test]
#[ignore = "needs the corpus"]
fn both_stored_forms_round_trip() {
    let mut bench = Bench::new();
    corpus::test_each(&corpus::shaders("apps"), |_, spirv| {
        let (text, binary) = bench.forms(spirv)?;
        anyhow::ensure!(bench.forms(text.as_bytes())?.0 == text, "the text changed");
        anyhow::ensure!(bench.forms(&binary)? == (text, binary), "the binary form changed");
        Ok(())
    });
}
