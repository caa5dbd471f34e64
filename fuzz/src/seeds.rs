//! Our own samples, in each of the formats.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use kiln_emulate::Case;
use shaderkiln::cache::Cache;
use shaderkiln::ir::text::Text;
use shaderkiln::r600::gx2::Form;
use shaderkiln::r600::{Chip, Program, Target, Uniforms};
use shaderkiln::{Options, Passes, Profile, compile, compile_gx2, passes, with_ir};

use crate::glsl::glsl_input;
use crate::{bytes, case, memory};

const CHIPS: [Chip; 4] = [Chip::R600, Chip::Rv770, Chip::Cedar, Chip::Cayman];

/// The files in and under `folder`, in order.
fn paths(folder: &Path) -> Vec<PathBuf> {
    let (mut pending, mut found) = (vec![folder.to_owned()], vec![]);
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else {
            found.push(path);
        }
    }
    found.sort();
    found
}

fn ours(folder: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder)
}

/// Our files in and under `folders` whose names end so.
fn files(folders: &[&str], extension: &str) -> Vec<Vec<u8>> {
    let all = folders.iter().flat_map(|folder| paths(&ours(folder)));
    all.filter(|path| path.extension().is_some_and(|end| end == extension))
        .map(|path| fs::read(path).unwrap())
        .collect()
}

/// The GLSL files in and under `folder`. Of a large folder it takes some, as most of those are one test over and over.
pub fn glsl_under(folder: &Path) -> Vec<Vec<u8>> {
    const MOST_OF_A_FOLDER: usize = 100;
    let mut folders = BTreeMap::<_, Vec<_>>::new();
    for path in paths(folder) {
        let input = || glsl_input(path.extension()?.to_str()?, &fs::read(&path).ok()?);
        folders.entry(path.parent().map(Path::to_owned)).or_default().extend(input());
    }
    let thinned = |inputs: Vec<Vec<u8>>| {
        let step = inputs.len().div_ceil(MOST_OF_A_FOLDER).max(1);
        inputs.into_iter().step_by(step)
    };
    folders.into_values().flat_map(thinned).collect()
}

pub fn glsl() -> Vec<Vec<u8>> {
    const IN_PARTS: [&str; 3] = [
        "// frag\n#version 330\n#include \"a\"\n#include <b>\n#if defined(N) && N > 1 << 1\nout vec4 CAT(co, lor);\n#endif\n\
         \0a#pragma once\n#include \"b\"\n#define CAT(x, y) x ## y\n\0b#ifndef B\n#define B __LINE__\n#line 7 2\n#endif\n\
         \0DN=3\0DTWICE(x)=(x + x)\0Svoid main() { color = vec4(TWICE(B)); }",
        "// vert\n#version 120\nvarying vec2 uv[2];\nuniform float k = 2;\n\
         void main() { gl_Position = ftransform(); gl_FrontColor = gl_Color; uv[1] = gl_MultiTexCoord0.st * k; }\
         \0F#version 120\nvarying vec2 uv[2];\nuniform sampler2D s;\n\
         void main() { gl_FragColor = gl_Color * texture2D(s, uv[1]) * gl_Fog.color; }",
        "// vert\n#version 310 es\n#extension GL_EXT_shader_io_blocks : enable\nout B { flat int i; } b;\n\
         void main() { b.i = gl_Vertex\\\nID; }\
         \0F#version 320 es\nprecision mediump float;\nin B { flat int i; };\nout vec4 c;\nvoid main() { c = vec4(i); }",
    ];
    let folders = ["tests/gx2", "tests/r600/mesa/indexed", "tests/support/pipelines"];
    let samples = folders.iter().flat_map(|folder| glsl_under(&ours(folder)));
    IN_PARTS.iter().map(|input| input.as_bytes().to_vec()).chain(samples).collect()
}

pub fn modules() -> Vec<Vec<u8>> {
    files(&["examples/shaders", "tests/driver", "tests/gx2"], "spv")
}

fn written_by_hand() -> Vec<Vec<u8>> {
    files(&["tests/filetests", "tests/formats"], "kir")
}

/// Each sample as it is read, and as the Intel profile leaves it, in both stored forms.
fn stored_ir() -> Vec<[Vec<u8>; 2]> {
    let (mut all, mut options) = (Vec::new(), Options::default());
    for shader in modules().into_iter().chain(written_by_hand()) {
        for lowers in [false, true] {
            (options.passes, options.profile) =
                if lowers { (Passes::all(), Profile::Intel) } else { (Passes::empty(), Profile::Generic) };
            all.extend(with_ir(&shader, &mut memory(), &options, |ir, arena| {
                if lowers {
                    passes::optimize(ir, arena.scratch(), &options)?;
                }
                Ok([ir.bytes().to_vec(), Text::new(ir, arena.scratch())?.to_string().into_bytes()])
            }));
        }
    }
    all
}

pub fn binary_ir() -> Vec<Vec<u8>> {
    stored_ir().into_iter().map(|[binary, _]| binary).collect()
}

pub fn text_ir() -> Vec<Vec<u8>> {
    stored_ir().into_iter().map(|[_, text]| text).chain(written_by_hand()).collect()
}

fn compiled(convert: impl Fn(&Program) -> Vec<u8>) -> Vec<Vec<u8>> {
    let (mut all, mut memory) = (Vec::new(), memory());
    for module in modules() {
        for (chip, budget) in CHIPS.into_iter().flat_map(|chip| [(chip, None), (chip, Some(6))]) {
            let mut target = Target::new(chip);
            target.max_gprs = budget;
            all.extend(compile(&module, &mut memory, &Options::default(), &target).map(|program| convert(&program)));
        }
    }
    all
}

pub fn machine_code() -> Vec<Vec<u8>> {
    let number = |chip| Chip::ALL.iter().position(|&known| known == chip).unwrap() as u8;
    compiled(|program| [vec![number(program.registers.chip)], bytes(program.code)].concat())
}

pub fn programs() -> Vec<Vec<u8>> {
    compiled(|program| program.store(&mut vec![0; program.stored_size()]).unwrap().to_vec())
}

pub fn caches() -> Vec<Vec<u8>> {
    let saved = |modules: &[Vec<u8>]| {
        let mut store = memory();
        let cache = Cache::new(&mut store, [0; 16]).unwrap();
        for module in modules {
            _ = cache.compile(module, &mut memory(), &Options::default(), &Target::new(Chip::Cypress));
        }
        cache.save(&mut memory()).unwrap().to_vec()
    };
    modules().chunks(6).map(saved).collect()
}

pub fn gsh_files() -> Vec<Vec<u8>> {
    let (modules, options, mut all) = (modules(), Options::default(), Vec::new());
    // In the order of their names, a fragment shader is followed by its vertex shader.
    for ([fragment, vertex], uniforms) in
        modules.array_windows().flat_map(|pair| [(pair, Uniforms::Blocks), (pair, Uniforms::Registers)])
    {
        let (mut target, mut file) = (Target::new(Chip::Latte), memory());
        target.uniforms = uniforms;
        let written = compile_gx2([vertex, fragment], &mut memory(), [&options; 2], &target, Form::File, &mut file);
        all.extend(written.map(|written| file[..written.bytes].to_vec()));
    }
    all.push(include_bytes!("../../tests/formats/samples/billboard.gsh").to_vec());
    all
}

pub fn cases() -> Vec<Vec<u8>> {
    let random_case = |shader| {
        let case = with_ir(shader, &mut memory(), &Options::default(), |ir, _| Ok(Case::random(ir, 1, 1))).unwrap();
        serde_json::to_vec(&case).unwrap()
    };
    let by_hand = br#"{"output": 0, "tolerance": 0.1, "invocations": [{"expect": [0, 0.5, 1, 1], "workgroups": [1, 1, 1],
        "frag_coord": [0.5, 0.5, 0, 1], "push_constants": [1, 2], "built_ins": {"VertexIndex": [3]},
        "textures": [{"set": 0, "binding": 1, "shape": {"dimension": "d2", "size": [1, 1, 1]}, "words": [0, 1, 2, 3]}]}]}"#;
    case::SHADERS.map(random_case).into_iter().chain([by_hand.to_vec()]).collect()
}
