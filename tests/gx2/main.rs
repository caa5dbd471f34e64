//! `.gsh` files, as another project's reader sees them: their tables against the SPIR-V, and their code against the
//! interpreter.

mod console;
mod container;
mod geometry;
mod source;

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Context, Result, anyhow, ensure};
use console::Bound;
use exceptions::{Exception, Misses};
use kiln_emulate::{Arithmetic, Case, FIRST_BUILT_IN, Interpreter, Outcome, Word};
use kiln_test_support::{corpus, exceptions};
use shaderkiln::ir::text::Text;
use shaderkiln::r600::gx2::Form;
use shaderkiln::r600::{Abi, Chip, Target, Uniforms, Varying};
use shaderkiln::{Options, PairError, Passes, compile_gx2, with_ir};
use source::Source;

const VERTEX: &[u8] = include_bytes!("../../examples/shaders/lit.vert.spv");
const FRAGMENT: &[u8] = include_bytes!("../../examples/shaders/lit.frag.spv");
const MODES: [Uniforms; 2] = [Uniforms::Blocks, Uniforms::Registers];
const MEMORY_BYTES: usize = 16 << 20;
const INVOCATIONS: u32 = 3;
/// The chip takes a cube's direction apart in the shader, and rounds. All else is compared bit for bit.
const CUBE_TOLERANCE: f32 = 1e-4;

fn target(uniforms: Uniforms) -> Target<'static> {
    let mut target = Target::new(Chip::Latte);
    (target.abi, target.uniforms) = (Abi::Gx2, uniforms);
    target
}

fn strict() -> Options<'static> {
    let mut options = Options::default();
    options.strict_math = true;
    options
}

fn gsh(pair: [&[u8]; 2], options: &Options, uniforms: Uniforms) -> Result<Vec<u8>, PairError> {
    let (mut memory, mut file) = (vec![0; MEMORY_BYTES], vec![0; MEMORY_BYTES]);
    let written = compile_gx2(pair, &mut memory, [options; 2], &target(uniforms), Form::File, &mut file)?;
    Ok(file[..written.bytes].to_vec())
}

/// Linking leaves only the varyings that the pixel shader reads.
fn keep_linked(outcome: &mut Outcome, read: &[Varying]) {
    for output in outcome.outputs.iter_mut().filter(|output| output.location < FIRST_BUILT_IN) {
        let lanes =
            read.iter().find(|input| output.location == u32::from(input.location)).map_or(0, |input| input.components);
        let unread = output.words.iter_mut().enumerate().filter(|(lane, _)| lanes >> lane & 1 == 0);
        unread.for_each(|(_, word)| *word = Word::default());
    }
}

fn check_stage(spirv: &[u8], bound: &Bound, linked: Option<&[Varying]>) -> Result<()> {
    let (source, mut unoptimised) = (Source::read(spirv), strict());
    bound.check_tables(&source)?;
    unoptimised.passes = Passes::empty();
    let (case, mut wanted, has_cubes) = with_ir(spirv, &mut vec![0; MEMORY_BYTES], &unoptimised, |ir, arena| {
        let case = Case::random(ir, 1, INVOCATIONS);
        let wanted = Interpreter::new(ir).with_arithmetic(Arithmetic::Chip(Chip::Latte.generation())).run(&case)?;
        Ok((case, wanted, Text::new(ir, arena.scratch())?.to_string().contains("texture cube")))
    })?;
    let mut got = bound.run(&source, &case)?;
    for outcome in wanted.iter_mut().chain(&mut got) {
        outcome.buffers.clear();
        linked.into_iter().for_each(|read| keep_linked(outcome, read));
    }
    Outcome::all_admit(&wanted, &got, if has_cubes { CUBE_TOLERANCE } else { 0.0 }).map_err(|miss| anyhow!(miss))
}

fn check_file([vertex, fragment]: [&[u8]; 2], file: &[u8], uniforms: Uniforms) -> Result<()> {
    container::check(file);
    let mut read = gfx2::Shader::from_gsh(file).map_err(|error| anyhow!("{error:?}"))?;
    let mut memory = vec![0; MEMORY_BYTES];
    let linked = shaderkiln::compile(fragment, &mut memory, &strict(), &target(uniforms))?.inputs;
    check_stage(vertex, &Bound::vertex(read.vertex.remove(0)), Some(linked)).context("vertex")?;
    check_stage(fragment, &Bound::pixel(read.pixel.remove(0)), None).context("pixel")
}

#[test]
fn the_samples_run_from_their_files_in_both_modes() -> Result<()> {
    let tables: [&[u8]; 2] = [include_bytes!("shaders/tables.vert.spv"), include_bytes!("shaders/tables.frag.spv")];
    for (pair, uniforms) in [[VERTEX, FRAGMENT], tables].into_iter().flat_map(|pair| MODES.map(|mode| (pair, mode))) {
        check_file(pair, &gsh(pair, &strict(), uniforms)?, uniforms).with_context(|| format!("{uniforms:?}"))?;
    }
    Ok(())
}

#[test]
fn initialisers_fill_the_table_of_initial_values() {
    let vertex = "#version 450
        layout(binding = 0) uniform Camera { mat4 view; };
        uniform float plain; uniform ivec2 counts = ivec2(3, -1); uniform float idle = 7.0; uniform float scale = 0.5;
        void main() { gl_Position = view * vec4(plain, counts, scale); }";
    for uniforms in MODES {
        let file = gsh([vertex.as_bytes(), b"void main() {}"], &strict(), uniforms).unwrap();
        container::check(&file);
        let shader = gfx2::Shader::from_gsh(&file).unwrap().vertex.remove(0);
        let start = shader.uniform_vars.iter().find(|it| it.name == "plain").unwrap().offset;
        let listed: Vec<_> = shader.initial_values.iter().map(|it| (it.offset, it.value.map(f32::to_bits))).collect();
        let wanted = [(start, [0; 4]), (start + 4, [3, u32::MAX, 0, 0]), (start + 8, [0.5f32.to_bits(), 0, 0, 0])];
        assert_eq!(listed, wanted, "{uniforms:?}");
        assert_eq!(start, if uniforms == Uniforms::Registers { 16 } else { 0 });
        let loose = shader.uniform_blocks.iter().find(|it| it.name == "gl_DefaultUniformBlock").map(|it| it.size);
        assert_eq!(loose, (uniforms == Uniforms::Blocks).then_some(48), "the last entry must fit its block");
    }
}

/// Pairs that are refused, by a part of the message. Each stage was compiled alone, so some pairs' locations do not
/// agree. Others need what the chip lacks.
const REFUSED: &[Exception] = &[
    (
        "writing a storage buffer or image before Evergreen",
        &["asymptote/blend.frag", "asymptote/compress.frag", "asymptote/count.frag", "asymptote/zero.frag"],
    ),
    (
        "reads more components than the vertex shader has",
        &[
            "libreoffice-impress/reflection.frag",
            "meshlab/normalmap.frag",
            "minetest-data/nodes_shader@leaves-pcf.frag",
            "minetest-data/nodes_shader@plants-poisson.frag",
            "minetest-data/nodes_shader@water-shadows.frag",
            "minetest-data/object_shader@leaves-pcf.frag",
            "minetest-data/object_shader@plants-poisson.frag",
            "minetest-data/object_shader@water-shadows.frag",
            "openmw-data/nv_nolighting.frag",
            "openmw-data/nv_nolighting@everything.frag",
            "openmw-data/nv_nolighting@per-pixel.frag",
        ],
    ),
];
/// Those that are refused too when uniforms are in registers.
const TOO_MANY_UNIFORMS: &[Exception] = &[(
    "256 vec4 of uniform registers",
    &[
        "openmw-data/groundcover@everything.frag",
        "openmw-data/objects@everything.frag",
        "openmw-data/terrain@everything.frag",
        "openmw-data/water@everything.frag",
    ],
)];

#[test]
#[ignore = "needs the corpus"]
fn the_applications_run_from_their_files_in_both_modes() {
    let stem = |shader: &corpus::Shader| shader.files.spirv.with_extension("").with_extension("");
    let stages = |shader: &corpus::Shader| ["vert.spv", "frag.spv"].map(|end| stem(shader).with_added_extension(end));
    let (mut programs, mut seen) = (corpus::shaders("apps"), BTreeSet::new());
    programs.retain(|shader| stages(shader).iter().all(|path| path.exists()) && seen.insert(stem(shader)));
    for uniforms in MODES {
        let (mut refused, more) =
            (Misses::default(), if uniforms == Uniforms::Registers { TOO_MANY_UNIFORMS } else { &[] });
        corpus::test_each(&programs, |shader, _| {
            let [vertex, fragment] = stages(shader).map(fs::read);
            let pair = [&vertex?[..], &fragment?[..]];
            match gsh(pair, &strict(), uniforms) {
                Ok(file) => check_file(pair, &file, uniforms).with_context(|| format!("{uniforms:?}"))?,
                Err(refusal) => {
                    let error = refusal.error.to_string();
                    let is_named =
                        |(cause, names): &Exception| error.contains(cause) && names.contains(&shader.name.as_str());
                    ensure!(REFUSED.iter().chain(more).any(is_named), "{uniforms:?}: {error}");
                    refused.add(&shader.name, error);
                }
            }
            Ok(())
        });
        refused.assert_are(&[REFUSED, more].concat());
    }
}
