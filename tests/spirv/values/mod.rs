//! GLSL whose right result is known: it must come out of the interpreter, of every generation's code, and of the SPIR-V
//! that we write, under each set of options.

mod copies;
mod exits;
mod floats;
mod indices;
mod position;
mod straight;
mod tables;

use std::{fs, thread};

use kiln_emulate::{Case, Interpreter, Outcome, simulate};
use serde_json::json;
use shaderkiln::r600::{Abi, Chip, Target};
use shaderkiln::{Options, Passes, compile, passes, with_ir};

use crate::tools::Folder;
use crate::{Kiln, options};

const CHIPS: [Chip; 4] = [Chip::R600, Chip::Rv730, Chip::Cypress, Chip::Cayman];

/// Runs `tool` on `source`, in a folder of the running test's own.
fn translated(tool: &str, flags: &str, file: &str, source: &str) -> Vec<u8> {
    let folder = Folder::new(&thread::current().name().unwrap().replace("::", "-"));
    folder.save(file, source.as_bytes());
    folder.run(tool, &format!("{flags} {file} -o out.spv")).unwrap_or_else(|error| panic!("{error}\n{source}"));
    fs::read(folder.0.join("out.spv")).unwrap()
}

/// A fragment shader that has the output `o`, and a uniform block with `members`.
fn fragment(members: &str, rest: &str) -> Vec<u8> {
    let head =
        format!("#version 450\nlayout(location = 0) out vec4 o;\nlayout(binding = 0) uniform U {{ {members} }};");
    translated("glslangValidator", "-V", "shader.frag", &format!("{head}\n{rest}\n"))
}

/// The words of the uniform block, and the colour that they must give.
type Row = (Vec<u32>, [f32; 4]);

fn floats<const N: usize>(numbers: [f32; N]) -> Vec<u32> {
    numbers.map(f32::to_bits).to_vec()
}

fn case_of(rows: &[Row]) -> Case {
    let invocations = rows.iter().map(|(words, _)| json!({"buffers": [{"set": 0, "binding": 0, "words": words}]}));
    serde_json::from_value(json!({"invocations": Vec::from_iter(invocations)})).unwrap()
}

fn gx2() -> Target<'static> {
    let mut target = Target::new(Chip::Latte);
    target.abi = Abi::Gx2;
    target
}

fn interpreted(kiln: &mut Kiln, module: &[u8], options: &Options, case: &Case) -> Vec<Outcome> {
    let outcomes = with_ir(module, &mut kiln.arena, options, |ir, arena| {
        passes::optimize(ir, arena.scratch(), options)?;
        Interpreter::new(ir).run(case)
    });
    outcomes.unwrap()
}

#[track_caller]
fn assert_colours(way: &str, outcomes: &[Outcome], rows: &[Row]) {
    assert_eq!(outcomes.len(), rows.len());
    for (outcome, (words, wanted)) in outcomes.iter().zip(rows) {
        let colour = outcome.output(0).unwrap_or_else(|| panic!("{way}: there is no colour"));
        let got = Vec::from_iter(colour.iter().map(|word| (word.defined == !0).then_some(f32::from_bits(word.bits))));
        assert!(!outcome.unspecified, "{way}, with {words:x?}: the run is unspecified");
        assert_eq!(got, wanted.map(Some), "{way}, with {words:x?}");
    }
}

#[track_caller]
fn assert_on(target: &Target, module: &[u8], options: &Options, rows: &[Row]) {
    let way = format!("{}, strict {}, {:?}", target.chip, options.strict_math, options.passes.bits());
    let mut memory = vec![0xA5; 8 << 20];
    let program = compile(module, &mut memory, options, target).unwrap_or_else(|error| panic!("{way}: {error}"));
    assert_colours(&way, &simulate(&program, &case_of(rows)).unwrap_or_else(|error| panic!("{way}: {error}")), rows);
}

/// Fails unless `module` gives exactly the colours of `rows`, whichever way it runs.
#[track_caller]
fn assert_gives(module: &[u8], rows: &[Row]) {
    assert_gives_also_on(&[gx2()], module, rows);
}

#[track_caller]
fn assert_gives_also_on(further: &[Target], module: &[u8], rows: &[Row]) {
    let (mut kiln, case) = (Kiln::new(), case_of(rows));
    for options in [options(Passes::all(), false), options(Passes::all(), true), options(Passes::empty(), false)] {
        assert_colours("interpreted", &interpreted(&mut kiln, module, &options, &case), rows);
        let written = kiln.rewrite(module, &options).unwrap();
        assert_colours("written", &interpreted(&mut kiln, &written, &options, &case), rows);
        for (chip, is_robust) in CHIPS.into_iter().flat_map(|chip| [(chip, false), (chip, true)]) {
            let mut target = Target::new(chip);
            target.key.robust_buffer_access = is_robust;
            assert_on(&target, module, &options, rows);
        }
        further.iter().for_each(|target| assert_on(target, module, &options, rows));
        assert_on(&Target::new(Chip::Cypress), &written, &options, rows);
    }
}
