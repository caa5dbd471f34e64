//! Our own samples, in each of the formats.

use std::fs;
use std::path::Path;

use kiln_emulate::Case;
use shaderkiln::cache::Cache;
use shaderkiln::ir::text::Text;
use shaderkiln::r600::gx2::Form;
use shaderkiln::r600::{Chip, Program, Target, Uniforms};
use shaderkiln::{Options, Passes, Profile, compile, compile_gx2, passes, with_ir};

use crate::{bytes, case, memory};

const CHIPS: [Chip; 4] = [Chip::R600, Chip::Rv770, Chip::Cedar, Chip::Cayman];

/// The files in and under `folders` whose names end so, in order.
fn files(folders: &[&str], extension: &str) -> Vec<Vec<u8>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let (mut pending, mut found): (Vec<_>, Vec<_>) = (folders.iter().map(|folder| root.join(folder)).collect(), vec![]);
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|end| end == extension) {
            found.push(path);
        }
    }
    found.sort();
    found.iter().map(|path| fs::read(path).unwrap()).collect()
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
