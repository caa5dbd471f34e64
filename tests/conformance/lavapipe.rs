//! The interpreter's interpolation and texturing against Mesa's lavapipe, which no piglit case here covers.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use kiln_emulate::Arithmetic;
use kiln_emulate::texture::{Compare, Filter, Sampler, Wrap};
use serde_json::json;
use shaderkiln::Passes;

use crate::{Bench, options};

const INVOCATIONS: u32 = 24;
/// lavapipe filters with its own rounding. The samples' colours are of the order of 1.
const CLOSE: f32 = 1e-3;
/// lavapipe's logarithm is a straight line between powers of two, so a level of detail is off by up to 0.043, and
/// the levels here differ by up to 0.75.
const BLENDED: f32 = 0.035;

/// The texture's type, the colour, and the tolerance. `a` and `b` are varyings in 0.25..1, and `p` is in -1.5..1.5.
/// The direction `d` crosses a cube's edges but keeps off its corners, where Vulkan leaves a choice.
pub const SAMPLES: [(&str, &str, f32); 24] = [
    ("sampler2D", "a * b + vec4(dFdx(a.x), dFdy(a.y), fwidth(b.z), dFdxFine(a.w * b.w))", CLOSE),
    ("sampler2D", "vec4(interpolateAtOffset(a, vec2(0.25, -0.125)).xy, interpolateAtCentroid(b).zw)", CLOSE),
    ("sampler1D", "textureLod(t, p.x, 4.0 * b.x - 1.5)", CLOSE),
    ("sampler1DArray", "textureLod(t, vec2(p.x, 4.0 * b.y - 1.0), 1.0)", CLOSE),
    ("sampler2D", "textureLod(t, p.xy, 6.0 * b.x - 2.0)", CLOSE),
    ("sampler2D", "textureLodOffset(t, p.xy, 1.0, ivec2(-3, 2))", CLOSE),
    ("sampler2D", "textureProjLod(t, vec3(p.xy, b.x), 0.0)", CLOSE),
    ("sampler2D", "texture(t, p.xy)", BLENDED),
    ("sampler2D", "texture(t, a.xy, b.x)", BLENDED),
    ("sampler2D", "textureGrad(t, p.xy, 0.3 * b.xy, 0.3 * p.zw)", BLENDED),
    ("sampler2D", "vec4(0.5 * textureQueryLod(t, p.xy).y, textureSize(t, 2), textureQueryLevels(t))", BLENDED),
    ("sampler2D", "texelFetchOffset(t, ivec2(3.0 * a.xy), 1, ivec2(2, 1))", CLOSE),
    ("sampler2D", "textureGather(t, p.xy, 2)", CLOSE),
    ("sampler2D", "textureGatherOffset(t, p.xy, ivec2(1, -2), 1)", CLOSE),
    ("usampler2D", "vec4(texelFetch(t, ivec2(7.0 * a.xy), 0))", CLOSE),
    ("sampler2DArray", "textureLod(t, vec3(p.xy, 4.0 * b.y - 1.0), b.x)", CLOSE),
    ("sampler2DArray", "texelFetch(t, ivec3(2.9 * a.xyz), 1) + vec4(textureSize(t, 1), 0)", CLOSE),
    ("sampler3D", "textureLod(t, p.xyz, 2.0 * b.x - 0.5)", CLOSE),
    ("sampler3D", "texture(t, p.xyz)", BLENDED),
    ("samplerCube", "textureLod(t, d, 0.0)", CLOSE),
    ("samplerCube", "textureLod(t, d.zxy, 0.0)", CLOSE),
    ("samplerCubeArray", "textureLod(t, vec4(d.yzx, 3.0 * b.y - 0.6), 0.0)", CLOSE),
    ("sampler2DShadow", "vec4(textureLod(t, vec3(p.xy, b.z), 0.0))", CLOSE),
    ("sampler2DShadow", "textureGather(t, p.xy, b.z)", CLOSE),
];

/// Where the level of detail is inexact, nothing may jump with it.
fn samplers(tolerance: f32) -> Vec<Sampler> {
    use Filter::{Linear, Nearest};
    let linear = Sampler { magnify: Linear, minify: Linear, mip: Linear, ..Sampler::default() };
    let mirrored = [Wrap::MirroredRepeat, Wrap::ClampToEdge, Wrap::Repeat];
    let bordered = [Wrap::ClampToBorder, Wrap::MirroredRepeat, Wrap::ClampToEdge];
    let smooth = [linear, Sampler { wrap: mirrored, lod_bias: 0.5, max_lod: 2.5, compare: Compare::Greater, ..linear }];
    let stepped = [Sampler::default(), Sampler { minify: Nearest, mip: Nearest, wrap: bordered, ..linear }];
    smooth.into_iter().chain(stepped.into_iter().filter(|_| tolerance == CLOSE)).collect()
}

/// A fragment shader as SPIR-V. Tests that may run together need their own `file`.
pub fn shader(file: &str, sampler: &str, colour: &str) -> Result<Vec<u8>> {
    let glsl = format!(
        "#version 450
        layout(location = 0) in vec4 a;
        layout(location = 1) in vec4 b;
        layout(binding = 0) uniform {sampler} t;
        layout(location = 0) out vec4 colour;
        void main() {{
            vec4 p = 4.0 * a - 2.5;
            vec3 d = vec3(p.xy, 0.5 * p.z * max(abs(p.x), abs(p.y)));
            colour = {colour};
        }}"
    );
    translated(file, &glsl)
}

/// `glsl` as SPIR-V, by way of a file whose name gives the stage.
pub fn translated(file: &str, glsl: &str) -> Result<Vec<u8>> {
    let source = Path::new(env!("CARGO_TARGET_TMPDIR")).join(file);
    fs::write(&source, glsl)?;
    let module = source.with_extension("spv");
    ensure!(
        Command::new("glslangValidator").args(["--quiet", "-V", "-o"]).args([&module, &source]).status()?.success()
    );
    Ok(fs::read(module)?)
}

#[test]
#[ignore = "needs glslang and lavapipe"]
fn interpolation_and_texturing_agree() -> Result<()> {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/conformance/draw-on-lavapipe");
    let mut lavapipe = Command::new(script).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (mut jobs, answers) = (lavapipe.stdin.take().context("no pipe")?, lavapipe.stdout.take().context("no pipe")?);
    let (mut answers, mut bench, mut misses) = (BufReader::new(answers).lines(), Bench::new(), Vec::new());
    for (seed, (kind, colour, tolerance)) in (0..).zip(SAMPLES) {
        let spirv = shader("lavapipe.frag", kind, colour)?;
        for (number, sampler) in samplers(tolerance).into_iter().enumerate() {
            let mut case = bench.random_case(&spirv, seed, INVOCATIONS)?;
            case.invocations.iter_mut().for_each(|invocation| invocation.textures[0].sampler = sampler);
            writeln!(jobs, "{}", json!({ "spirv": spirv, "case": case, "is_depth": kind.ends_with("Shadow") }))?;
            let theirs: Vec<[f32; 4]> = serde_json::from_str(&answers.next().context("lavapipe stopped")??)?;
            let outcomes = bench.interpret(&spirv, &options(Passes::empty(), true), Arithmetic::Ieee, &case)?;
            ensure!(theirs.len() == outcomes.len());
            for (outcome, theirs) in outcomes.iter().zip(theirs) {
                let ours: Vec<_> = outcome.outputs[0].words.iter().map(|word| f32::from_bits(word.bits)).collect();
                if !ours.iter().zip(theirs).all(|(ours, theirs)| (ours - theirs).abs() <= tolerance) {
                    misses.push(format!("{kind} {colour}, sampler {number}: {ours:?}, and on lavapipe {theirs:?}"));
                }
            }
        }
    }
    drop(jobs);
    ensure!(lavapipe.wait()?.success() && misses.is_empty(), "{}", misses.join("\n"));
    Ok(())
}
