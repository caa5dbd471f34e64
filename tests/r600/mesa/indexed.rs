//! Atomic counters and the index registers: Mesa's code for our samples, and then ours, against the interpreter.
//!
//! Mesa is given the GLSL, since its SPIR-V path crashes on counters.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use kiln_emulate::simulator::Simulator;
use kiln_emulate::{Bound, Case, Interpreter, Outcome, simulate};
use kiln_test_support::exceptions::{Exception, Misses};
use shaderkiln::ir::COUNTER_SET;
use shaderkiln::r600::check::check;
use shaderkiln::r600::decode::disassemble;
use shaderkiln::r600::{Bind, Chip, Program, Slots, Target};
use shaderkiln::{Options, compile, with_ir};

use super::programs::{Compiled, SCRIPT, json_lines};

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/r600/mesa/indexed");
const CHIPS: [Chip; 2] = [Chip::Cypress, Chip::Cayman];

const EXCEPTIONS: &[Exception] = &[
    (
        "Mesa leaves out the new value of a compare-and-swap; its later source puts that in z, as we do",
        &[
            "compared-counter cypress sfn",
            "compared-counter cayman sfn",
            "compared-counter cypress backports",
            "compared-counter cayman backports",
        ],
    ),
    (
        "Mesa 22 reuses the register of an image's index before its last load",
        &["images cypress sfn", "images cayman sfn"],
    ),
];

struct Sample {
    source: PathBuf,
    spirv: Vec<u8>,
    case: Case,
    wanted: Vec<Outcome>,
}

fn sample(source: PathBuf) -> Sample {
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join(source.with_extension("spv").file_name().unwrap());
    let output = Command::new("glslangValidator").arg("-G").arg(&source).arg("-o").arg(&file).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    let spirv = fs::read(file).unwrap();
    let (case, wanted) = with_ir(&spirv, &mut vec![0; 1 << 20], &Options::default(), |ir, _| {
        let case = Case::random(ir, 3, 1);
        Interpreter::new(ir).run(&case).map(|wanted| (case, wanted))
    })
    .unwrap();
    assert!(!wanted[0].unspecified, "{}", source.display());
    Sample { source, spirv, case, wanted }
}

/// Runs Mesa's code with everything bound as `ours` has it.
fn judge(theirs: &Compiled, ours: &Program, sample: &Sample) -> Result<(), String> {
    let (chip, invocation) = (ours.registers.chip, &sample.case.invocations[0]);
    let mut registers = theirs.registers(chip, [1; 3]);
    registers.stage = ours.registers.stage;
    let mut errors = Vec::new();
    check(&theirs.code, chip, Some(&registers), |it| errors.extend(Some(it).filter(|it| !it.rule.is_caution())));
    errors.first().map_or(Ok(()), |error| Err(error.to_string()))?;
    // Mesa's RAT accesses all return something, and its image loads go through the RAT.
    let mut bindings = ours.bindings.to_vec();
    bindings.iter_mut().for_each(|binding| binding.has_returns = binding.kind.is_storage());
    let mut program = *ours;
    program.bindings = &bindings;
    let mut bound = Bound::new(&program, invocation).unwrap();
    let simulator = Simulator::new(&theirs.code, &registers).unwrap();
    simulator.dispatch(&mut bound.machine, invocation.workgroups.unwrap()).map_err(|fault| fault.to_string())?;
    let mut got = Outcome::default();
    bound.finish(&mut got, 0, 0);
    sample.wanted[0].admits(&got, 1e-4)
}

fn uses_gds_or_an_index(code: &[u32], chip: Chip) -> bool {
    let listing = disassemble(code, chip).to_string();
    listing.contains("GDS_") || listing.contains("IDX")
}

#[test]
#[ignore = "needs glslang and Mesa's r600 driver"]
fn counters_and_indexed_resources_give_the_interpreter_s_values_in_mesa_s_code_and_ours() {
    let samples: Vec<_> = fs::read_dir(SAMPLES).unwrap().map(|entry| sample(entry.unwrap().path())).collect();
    // Mesa's first block is bank 1, and its counters are in the order of their offsets.
    let [mut first_block, mut counters] = [Slots::PRESET; 2];
    (first_block.bank, counters.offset) = (Some(1), Some(0));
    let (binds, mut failures) =
        ([Bind::new(0, 0, first_block), Bind::new(COUNTER_SET, 0, counters)], Misses::default());
    for (chip, backend) in CHIPS.into_iter().flat_map(|chip| ["sfn", "backports"].map(|backend| (chip, backend))) {
        let options = ["--separable", "--quick", "--code", "--layout", "--chip", chip.name(), "--backend", backend];
        let output = Command::new(SCRIPT).args(options).args(samples.iter().map(|it| &it.source)).output().unwrap();
        let compiled = json_lines(&output.stdout);
        assert_eq!(compiled.len(), samples.len(), "{}", String::from_utf8_lossy(&output.stderr));
        for (theirs, sample) in compiled.iter().zip(&samples) {
            let name = format!("{} {chip} {backend}", sample.source.file_stem().unwrap().display());
            let (mut memory, mut target) = (vec![0; 1 << 20], Target::new(chip));
            target.binds = &binds;
            let ours = compile(&sample.spirv, &mut memory, &Options::default(), &target).unwrap();
            let got = simulate(&ours, &sample.case).unwrap_or_else(|fault| panic!("{name}: {fault}"));
            Outcome::all_admit(&sample.wanted, &got, 1e-4).unwrap_or_else(|miss| panic!("{name}: {miss}"));
            assert!(uses_gds_or_an_index(ours.code, chip), "{name}");
            match judge(theirs, &ours, sample) {
                Ok(()) => assert!(uses_gds_or_an_index(&theirs.code, chip), "{name}"),
                Err(failure) => failures.add(&name, format!("{failure}\n{}", disassemble(&theirs.code, chip))),
            }
        }
    }
    failures.assert_are(EXCEPTIONS);
}
