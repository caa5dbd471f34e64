//! Every piglit case gives piglit's values from its text, in the interpreter and on Cypress.

use anyhow::{Context, Error, Result};
use kiln_emulate::Arithmetic;
use kiln_test_support::text::{self, Source};
use shaderkiln::r600::{Chip, Target};
use shaderkiln::{Options, Passes};

use super::{by_name, sample};
use crate::corpus::{self, Shader};
use crate::{Bench, options, piglit};

fn gives_its_values(bench: &mut Bench, shader: &Shader, spirv: &[u8], source: &Source) -> Result<()> {
    let (plain, fast) = (source.options(options(Passes::empty(), false)), source.options(Options::default()));
    let stages = [bench.interfaces(spirv, source, &plain)?];
    let mut case = by_name::case_for_text(&piglit::case(shader)?, &stages)?;
    case.output = by_name::output_of_text(case.output, &stages[0])?;
    let interpreted = bench.interpret(&source.text, &plain, Arithmetic::Ieee, &case)?;
    case.check(&interpreted).map_err(Error::msg).context("interpreted")?;
    let simulated = bench.simulate(&source.text, &fast, &Target::new(Chip::Cypress), &case)?;
    case.check(&simulated).map_err(Error::msg).context("simulated")
}

fn test_each(shaders: &[Shader], source: impl Fn(&Shader) -> Source) {
    let mut bench = Bench::new();
    corpus::test_each(shaders, |shader, spirv| gives_its_values(&mut bench, shader, spirv, &source(shader)));
    println!("{} cases give their values", shaders.len());
}

#[test]
#[ignore = "needs the corpus"]
fn as_piglit_wrote_it() {
    test_each(&sample(corpus::shaders("piglit"), 0, 2), |shader| text::original("piglit", shader));
}

#[test]
#[ignore = "needs the corpus"]
fn as_glslang_was_given_it() {
    let upgraded = |shader: &Shader| Source::read(shader.files.glsl.as_ref().unwrap());
    test_each(&sample(corpus::shaders("piglit"), 1, 8), upgraded);
}
