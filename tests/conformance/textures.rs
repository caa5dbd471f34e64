//! Our machine code for the look-ups and queries that neither the corpus nor the random programs have.

use anyhow::{Context, Result, anyhow, ensure};
use kiln_emulate::{Arithmetic, Outcome};
use shaderkiln::r600::{Chip, Target};
use shaderkiln::{Options, Passes};

use crate::lavapipe::{SAMPLES, shader};
use crate::wii_u::ensure_no_gaps;
use crate::{Bench, CHIPS, options};

const INVOCATIONS: u32 = 12;
/// The chip's code finds a cube's face and some gradients itself, and rounds as it does so.
const TOLERANCE: f32 = 1e-4;

/// Beside lavapipe's samples, those for which the back end takes another way or works round an erratum.
const MORE: [(&str, &str); 40] = [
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
    ("sampler2D", "textureGather(t, p.xy) + textureGather(t, vec2(0.0, 1.0)).wzyx"),
    ("sampler2D", "textureGatherOffset(t, p.xy, ivec2(-3, 0)) + textureGatherOffset(t, p.zw, ivec2(20.0 * p.xy))"),
    ("sampler2DArray", "textureGatherOffset(t, vec3(p.xy, 3.0 * b.x), ivec2(2, -1))"),
    ("samplerCube", "textureGather(t, d)"),
    ("samplerCubeArray", "textureGather(t, vec4(d, 2.0 * b.x))"),
    ("samplerCubeArray", "textureGrad(t, vec4(d, 2.0 * b.x), 0.3 * b.xyz, 0.2 * p.wzy) + texture(t, vec4(d, 1.0))"),
    ("samplerCubeArrayShadow", "vec4(texture(t, vec4(d, 2.0 * b.x), b.y))"),
    ("sampler1D", "texture(t, 1.0) + textureGrad(t, p.x, b.x, 0.0) + textureOffset(t, p.y, 2, b.z)"),
    ("sampler1DArray", "textureGrad(t, vec2(p.x, 3.0 * b.y), 0.3 * b.x, 0.3 * p.w) + texture(t, vec2(0.0, 1.0))"),
    ("sampler2D", "textureGrad(t, p.xy, vec2(b.x, 0.0), vec2(0.0, 1.0)) + texture(t, p.xy, 0.0)"),
    ("sampler2D", "textureGradOffset(t, p.xy, 0.3 * b.xy, 0.3 * p.zw, ivec2(1, -2))"),
    ("sampler2D", "textureOffset(t, p.xy, ivec2(1, -2), b.x)"),
    ("sampler2D", "vec4(textureQueryLod(t, vec2(9.0 * p.x, 0.0)), textureSize(t, int(3.0 * b.x)))"),
    ("sampler2DArray", "textureGrad(t, vec3(p.xy, 3.0 * b.y), 0.3 * b.xy, 0.3 * p.zw)"),
    ("sampler2DRect", "texture(t, 4.0 * a.xy) + textureGradOffset(t, 4.0 * b.xy, a.xy, a.zw, ivec2(1, 0))"),
    ("sampler1DShadow", "vec4(texture(t, vec3(0.0, 0.0, b.z)), textureLod(t, vec3(p.x, 0.0, 1.0), 0.0), 0.0, 1.0)"),
    ("sampler2DShadow", "vec4(texture(t, vec3(p.x, 1.0, 0.0)), textureProj(t, vec4(p.xy, b.z, a.x), 0.0), 0.0, 1.0)"),
    ("sampler2DShadow", "vec4(textureGrad(t, vec3(p.xy, b.z), 0.3 * b.xy, 0.3 * p.zw))"),
    ("sampler2DArrayShadow", "vec4(textureGrad(t, vec4(p.xy, 3.0 * b.y, b.z), vec2(0.0), vec2(0.0)))"),
    ("sampler2DMS", "texelFetch(t, ivec2(7.0 * a.xy), int(4.0 * b.x))"),
];

/// Part of the message with which a chip must refuse a look-up, if it must.
fn refusal(chip: Chip, kind: &str, colour: &str) -> Option<&'static str> {
    let (gathers, compares) = (colour.contains("Gather"), kind.ends_with("Shadow"));
    let names_component = [", 1)", ", 2)", ", 3)"].iter().any(|last| colour.contains(last));
    let has_bias_or_gradients = colour.ends_with("), b.x))") || colour.contains("0.3 * b.xy");
    Some(match chip {
        _ if chip.generation().is_evergreen_or_later() => return None,
        Chip::Latte if gathers && compares => "a gather with a comparison",
        Chip::Latte if gathers && names_component => "any component but the first",
        Chip::Latte if gathers && !kind.starts_with("sampler") => "a gather of integers",
        Chip::Latte if kind.ends_with("ArrayShadow") && has_bias_or_gradients => {
            "a comparison with a bias or gradients"
        }
        Chip::Latte if colour.contains("textureSamples") => "number of samples",
        _ if gathers && chip != Chip::Latte => "before Evergreen",
        _ => return None,
    })
}

fn agree(bench: &mut Bench, spirv: &[u8], chip: Chip, seed: u64) -> Result<()> {
    let (case, arithmetic) = (bench.random_case(spirv, seed, INVOCATIONS)?, Arithmetic::Chip(chip.generation()));
    let wanted = bench.interpret(spirv, &options(Passes::empty(), true), arithmetic, &case)?;
    let mut words = wanted.iter().flat_map(|outcome| &outcome.outputs[0].words);
    ensure!(words.all(|word| word.defined == u32::MAX), "the reference leaves something open");
    if chip == Chip::Latte {
        for options in [Options::default(), options(Passes::empty(), true)] {
            ensure_no_gaps(bench, spirv, &options, &Target::new(chip))?;
        }
    }
    let got = bench.simulate(spirv, &options(Passes::all(), true), &Target::new(chip), &case)?;
    Outcome::all_admit(&wanted, &got, TOLERANCE).map_err(|miss| anyhow!(miss))
}

#[test]
#[ignore = "needs glslang"]
fn every_kind_of_look_up_gives_the_interpreter_s_texels() -> Result<()> {
    let (mut bench, mut misses) = (Bench::new(), Vec::new());
    for (kind, colour) in SAMPLES.map(|(kind, colour, _)| (kind, colour)).into_iter().chain(MORE) {
        let spirv = shader("textures.frag", kind, colour).context(colour)?;
        for (seed, chip) in (0..).zip(CHIPS.into_iter().chain([Chip::Latte])) {
            match (agree(&mut bench, &spirv, chip, seed), refusal(chip, kind, colour)) {
                (Ok(()), None) => {}
                (Err(error), Some(cause)) if error.to_string().contains(cause) => {}
                (result, _) => misses.push(format!("{chip}, {kind} {colour}: {result:?}")),
            }
        }
    }
    ensure!(misses.is_empty(), "{}", misses.join("\n"));
    Ok(())
}
