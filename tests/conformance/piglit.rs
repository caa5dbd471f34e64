//! Every piglit case gives piglit's values.

use std::fs;

use anyhow::{Context, Result, anyhow};
use kiln_emulate::{Arithmetic, Case, Outcome};
use shaderkiln::r600::Target;
use shaderkiln::{Options, Passes};

use crate::corpus::{self, Shader};
use crate::{Bench, CHIPS, options};

/// Cases whose expected values the SPIR-V does not define, with the rule that allows ours.
const EXCEPTIONS: [(&str, &str); 1] = [(
    "spec/glsl-1.20/execution/qualifiers/vs-out-conversion-int-to-float-vec4-index",
    "glslang indexes an `out` argument after the call, so the module reads a component that it never wrote, and a \
     variable without an initialiser is undefined until it is written",
)];

/// An exception must miss, so that the list holds no more than it needs.
pub fn check(shader: &Shader, case: &Case, outcomes: &[Outcome]) -> Result<()> {
    match (case.check(outcomes), EXCEPTIONS.iter().find(|(name, _)| *name == shader.name)) {
        (Err(miss), None) => Err(anyhow!(miss)),
        (Ok(()), Some((_, reason))) => Err(anyhow!("it passes, though it is excepted because {reason}")),
        _ => Ok(()),
    }
}

pub fn case(shader: &Shader) -> Result<Case> {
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
            check(shader, &case, &outcomes).context(name)?;
        }
        Ok(())
    });
}

#[test]
#[ignore = "needs the corpus"]
fn in_the_simulator() {
    let mut bench = Bench::new();
    corpus::test_each(&corpus::shaders("piglit"), |shader, spirv| {
        let case = case(shader)?;
        for chip in CHIPS {
            let result = bench.simulate(spirv, &Options::default(), &Target::new(chip), &case);
            result.and_then(|outcomes| check(shader, &case, &outcomes)).context(chip)?;
        }
        Ok(())
    });
}
