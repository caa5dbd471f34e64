//! Calibrates the checker and the simulator on Mesa's code for piglit's cases with 64-bit numbers.
//!
//! Only Cayman's has the operations on doubles: for Cypress every back end of these releases does them in software.

use std::collections::BTreeSet;
use std::env;

use shaderkiln::internal::decode::{CfKind, Program};
use shaderkiln::internal::isa::{AluFlags, AluOp};
use shaderkiln::r600::Chip;

use super::tally::Tally;
use super::{expected, programs};
use crate::corpus;

/// They link, but Mesa's back end gives no code.
const NOT_COMPILED: [&str; 9] = [
    "/fs-ldexp-dvec4",
    "/fs-round-dvec3",
    "/fs-shift-vector-by-scalar",
    "/fs-shift-vector-by-vector",
    "/fs-step-double-dvec2",
    "/vs-round-dvec2",
    "/vs-round-dvec3",
    "/vs-roundEven-dvec2",
    "/vs-step-double-dvec2",
];

/// The operations on doubles that our own code has.
const OURS: [AluOp; 14] = {
    use AluOp::*;
    [
        Add64,
        Mul64,
        Fma64,
        Min64,
        Max64,
        Fract64,
        Sete64,
        Setne64,
        Setgt64,
        Setge64,
        Recip64,
        Recipsqrt64,
        Flt32ToFlt64,
        Flt64ToFlt32,
    ]
};

fn operations_on_doubles(code: &[u32], chip: Chip) -> BTreeSet<&'static str> {
    let (program, mut names) = (Program::new(code, chip.generation()), BTreeSet::new());
    for cf in program.instructions() {
        let CfKind::Alu(clause) = cf.unwrap().kind else { continue };
        for group in program.groups(&clause).map(Result::unwrap) {
            names.extend(group.instructions().filter(|alu| alu.op.has(AluFlags::DOUBLE)).map(|alu| alu.op.name()));
        }
    }
    names
}

#[test]
#[ignore = "needs the corpus and Mesa's r600 driver"]
fn mesa_s_code_gives_piglit_s_values_for_64_bit_numbers() {
    let (chip, shaders) = (Chip::Cayman, corpus::shaders("piglit"));
    let shaders: Vec<_> = shaders.iter().filter(|shader| shader.group == "wide").collect();
    let backends = if env::var_os("KILN_ALL").is_some() { &["sfn", "sfn-sb"][..] } else { &["sfn"] };
    let mut wrong = Vec::new();
    for backend in backends {
        let (mut tally, mut right, mut programs, mut witnessed) = (Tally::default(), 0, 0, BTreeSet::new());
        for (shader, compiled) in shaders.iter().zip(programs::compile(&shaders, chip, backend)) {
            let (name, has_code) = (format!("{backend} {}", shader.name), !compiled.code.is_empty());
            if has_code == NOT_COMPILED.iter().any(|end| name.ends_with(end)) {
                wrong.push(format!("{name}: Mesa {} compile it", if has_code { "can now" } else { "cannot" }));
            }
            if !has_code {
                continue;
            }
            programs += 1;
            match tally.judge(chip, &compiled, &expected(shader, chip)) {
                Ok(()) => {
                    right += 1;
                    witnessed.extend(operations_on_doubles(&compiled.code, chip));
                }
                Err(failure) => wrong.push(format!("{name}: {failure}")),
            }
        }
        println!("wide, {backend}: {right} of {programs} are legal and right, with {witnessed:?}");
        println!("programs with each warning: {:?}", tally.warnings);
        let unseen = OURS.iter().filter(|op| !witnessed.contains(op.name()));
        wrong.extend(unseen.map(|op| format!("{backend}: no program that is right has {}", op.name())));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
