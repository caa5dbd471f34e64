//! Every piglit case gives piglit's values.

use std::fs;

use anyhow::{Context, Result, anyhow};
use shaderkiln::Passes;
use shaderkiln::emulate::{Arithmetic, Case};

use crate::corpus::{self, Shader};
use crate::{Bench, options};

fn case(shader: &Shader) -> Result<Case> {
    Ok(Case::from_json(&fs::read(shader.files.case.as_ref().context("it has no case")?)?)?)
}

#[test]
#[ignore = "needs the corpus"]
fn in_the_interpreter() {
    let mut bench = Bench::new();
    corpus::test_each(&corpus::shaders("piglit"), |shader, spirv| {
        let case = case(shader)?;
        for (name, passes) in [("unoptimised", Passes::empty()), ("optimised", Passes::all())] {
            let outcomes = bench.interpret(spirv, &options(passes, false), Arithmetic::Ieee, &case).context(name)?;
            case.check(&outcomes).map_err(|miss| anyhow!("{name}: {miss}"))?;
        }
        Ok(())
    });
}
