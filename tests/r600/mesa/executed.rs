//! Where there are loops, the size of the code says little, so this counts the ALU groups that it executes.

use std::fs;

use anyhow::{Context, Result, ensure};
use kiln_emulate::{Case, Outcome, simulate};
use shaderkiln::r600::{Chip, Target};
use shaderkiln::{Options, compile};

use super::driver::Driver;
use super::{CHIPS, expected, programs};
use crate::corpus::{self, Shader};
use crate::exceptions::{Exception, Misses};
use crate::module::instructions;

const MOST_RATIO: f64 = 0.95;
/// The shaders that are not counted, each with its chip.
const LEFT_OUT: &[Exception] = &[("R700 cannot write memory", &["asymptote/blend.frag rv730"])];

fn has_loops(shader: &Shader) -> bool {
    let module = fs::read(&shader.files.spirv).unwrap();
    instructions(&module).any(|(op, _)| op == spirv::Op::LoopMerge)
}

/// Ours and Mesa's, with a wave for each invocation.
fn groups(shader: &Shader, theirs: &programs::Compiled, chip: Chip) -> Result<[u64; 2]> {
    let (module, mut memory) = (fs::read(&shader.files.spirv).unwrap(), vec![0; 1 << 22]);
    let ours = compile(&module, &mut memory, &Options::default(), &Target::new(chip))?;
    let expected = expected(shader, chip);
    ensure!(!theirs.code.is_empty(), "Mesa cannot compile it");
    let registers = theirs.registers(chip, [1; 3]);
    let driver = Driver { layout: &theirs.layout, registers: &registers, interface: &expected.interface };
    let count = |outcomes: Vec<Outcome>| outcomes[0].executed.groups.unwrap();
    expected.case.invocations.iter().try_fold([0, 0], |[our_sum, their_sum], invocation| {
        let case = Case::new(vec![invocation.clone()]);
        Ok([
            our_sum + count(simulate(&ours, &case).unwrap()),
            their_sum + count(driver.run(&theirs.code, &case).context("Mesa's code")?),
        ])
    })
}

#[test]
#[ignore = "needs the corpus and Mesa's r600 driver"]
fn shaders_with_loops_execute_fewer_groups_than_mesa_s() {
    let mut shaders = corpus::shaders("apps");
    shaders.retain(|shader| ["vertex", "fragment"].contains(&shader.stage.as_str()) && has_loops(shader));
    let mut left_out = Misses::default();
    for chip in CHIPS {
        let compiled = programs::compile(&shaders.iter().collect::<Vec<_>>(), chip, "sfn-sb");
        let count = |(one, theirs): (&Shader, _)| {
            groups(one, theirs, chip)
                .inspect_err(|error| left_out.add(&format!("{} {chip}", one.name), format!("{error:#}")))
                .ok()
        };
        let each: Vec<_> = shaders.iter().zip(&compiled).filter_map(count).collect();
        let [ours, theirs] = [0, 1].map(|side| each.iter().map(|pair| pair[side]).sum::<u64>());
        let logs = each.iter().map(|&[ours, theirs]| (ours.max(1) as f64 / theirs.max(1) as f64).ln());
        let (total, mean) = (ours as f64 / theirs as f64, (logs.sum::<f64>() / each.len() as f64).exp());
        let (ran, all) = (each.len(), shaders.len());
        println!("executed on {chip}: {total:.3} in all ({ours} groups), {mean:.3} geometric mean; {ran} of {all} ran");
        assert!(total.max(mean) <= MOST_RATIO);
    }
    left_out.assert_are(LEFT_OUT);
}
