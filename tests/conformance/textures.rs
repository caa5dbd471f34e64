//! Our machine code for the look-ups and queries that neither the corpus nor the random programs have.

use anyhow::{Context, Result, anyhow, ensure};
use shaderkiln::Passes;
use shaderkiln::emulate::{Arithmetic, Outcome};
use shaderkiln::r600::{Chip, Target};

use crate::lavapipe::{SAMPLES, shader};
use crate::{Bench, CHIPS, options};

const INVOCATIONS: u32 = 12;
/// The chip's code finds a cube's face and some gradients itself, and rounds as it does so.
const TOLERANCE: f32 = 1e-4;

/// Beside lavapipe's samples, those for which the back end takes another way or works round an erratum.
const MORE: [(&str, &str); 20] = [
    ("usamplerCube", "vec4(textureGather(t, d, 1))"),
    ("isamplerCubeArray", "vec4(textureGather(t, vec4(d, 2.0 * b.x)))"),
    ("isampler2D", "vec4(textureGatherOffset(t, p.xy, ivec2(20.0 * p.zw), 2))"),
    ("usampler2D", "vec4(textureGather(t, p.xy, 1))"),
    ("isampler2DArray", "vec4(textureGather(t, vec3(p.xy, 3.0 * b.x)))"),
    ("sampler2D", "textureGatherOffset(t, p.xy, ivec2(20.0 * p.zw), 3)"),
    ("sampler2DShadow", "textureGatherOffset(t, p.xy, b.z, ivec2(20.0 * p.zw))"),
    ("samplerCube", "textureGather(t, d, 2)"),
    ("samplerCube", "texture(t, d, b.x) + texture(t, d.yzx)"),
    ("samplerCube", "textureGrad(t, d, 0.3 * b.xyz, 0.2 * p.wzy) + textureGrad(t, d.zxy, 0.3 * p.xyz, 0.2 * b.wzy)"),
    ("samplerCubeArray", "vec4(textureSize(t, 1), textureQueryLevels(t))"),
    ("samplerCubeShadow", "vec4(texture(t, vec4(d, b.x)))"),
    ("sampler2DShadow", "vec4(texture(t, vec3(p.xy, b.z), b.x), textureLod(t, vec3(p.xy, b.z), 1.0), 0.0, 1.0)"),
    ("sampler1DArrayShadow", "vec4(texture(t, vec3(p.x, 3.0 * b.y, b.z), b.x))"),
    ("sampler2DArrayShadow", "vec4(textureGrad(t, vec4(p.xy, 3.0 * b.y, b.z), 0.3 * b.xy, 0.3 * p.zw))"),
    ("sampler2DMS", "texelFetch(t, ivec2(7.0 * a.xy), int(4.0 * b.x)) + float(textureSamples(t))"),
    ("sampler2DMSArray", "texelFetch(t, ivec3(2.9 * a.xyz), int(4.0 * b.x))"),
    ("samplerBuffer", "texelFetch(t, int(200.0 * a.x)) + float(textureSize(t))"),
    ("sampler1DArray", "vec4(textureQueryLod(t, 40.0 * p.x), textureSize(t, 2)) + texelFetch(t, ivec2(2.9 * a.xy), 0)"),
    ("sampler3D", "textureLodOffset(t, p.xyz, 0.0, ivec3(-3, 2, 1)) + vec4(textureSize(t, 1), 0)"),
];

fn agree(bench: &mut Bench, spirv: &[u8], chip: Chip, seed: u64) -> Result<()> {
    let (case, arithmetic) = (bench.made_up(spirv, seed, INVOCATIONS)?, Arithmetic::Chip(chip.generation()));
    let wanted = bench.interpret(spirv, &options(Passes::empty(), true), arithmetic, &case)?;
    let mut words = wanted.iter().flat_map(|outcome| &outcome.outputs[0].words);
    ensure!(words.all(|word| word.settled == u32::MAX), "the reference leaves something open");
    let got = bench.simulate(spirv, &options(Passes::all(), true), &Target::new(chip), &case)?;
    Outcome::all_admit(&wanted, &got, TOLERANCE).map_err(|miss| anyhow!(miss))
}

#[test]
#[ignore = "needs glslang"]
fn every_kind_of_look_up_gives_the_interpreter_s_texels() -> Result<()> {
    let (mut bench, mut misses) = (Bench::new(), Vec::new());
    for (kind, colour) in SAMPLES.map(|(kind, colour, _)| (kind, colour)).into_iter().chain(MORE) {
        let spirv = shader("textures.frag", kind, colour).context(colour)?;
        let needs_evergreen = colour.contains("Gather") || colour.contains("interpolateAt");
        for (seed, chip) in (0..).zip(CHIPS) {
            let may_refuse = needs_evergreen && !chip.generation().is_evergreen_or_later();
            match agree(&mut bench, &spirv, chip, seed) {
                Err(error) if may_refuse && error.to_string().contains("before Evergreen") => {}
                Err(error) => misses.push(format!("{chip}, {kind} {colour}: {error}")),
                Ok(()) => {}
            }
        }
    }
    ensure!(misses.is_empty(), "{}", misses.join("\n"));
    Ok(())
}
