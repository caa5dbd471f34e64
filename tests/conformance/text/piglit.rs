//! Every piglit case gives piglit's values from its text, in the interpreter and on Cypress.

use anyhow::{Context, Error, Result};
use kiln_emulate::Arithmetic;
use kiln_test_support::text::{self, Source};
use shaderkiln::r600::{Chip, Target};
use shaderkiln::{Options, Passes};

use super::{by_name, sample};
use crate::corpus::{self, Shader};
use crate::exceptions::{Exception, Verdicts};
use crate::{Bench, options, piglit};

const AS_WRITTEN: &[Exception] =
    &[("takes the `min` of integers, which GLSL 1.10 lacks", &["/vs-loop-variable-iteration-limit-unroll;"])];
const UPGRADED: &[Exception] =
    &[("names `gl_MaxLights`, which the core profile lacks", &["glsl-1.10/execution/built-in-constants;"])];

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

fn test_each(shaders: &[Shader], exceptions: &'static [Exception], source: impl Fn(&Shader) -> Source) {
    let (mut bench, mut verdicts, mut right) = (Bench::new(), Verdicts::new(exceptions), 0);
    corpus::test_each(shaders, |shader, spirv| {
        right += usize::from(
            verdicts.note(&format!("{};", shader.name), gives_its_values(&mut bench, shader, spirv, &source(shader))),
        );
        Ok(())
    });
    println!("{right} of {} cases give their values", shaders.len());
    verdicts.assert_all_explained();
}

#[test]
#[ignore = "needs the corpus"]
fn as_piglit_wrote_it() {
    test_each(&sample(corpus::shaders("piglit"), 0, 2), AS_WRITTEN, |shader| text::original("piglit", shader));
}

#[test]
#[ignore = "needs the corpus"]
fn as_glslang_was_given_it() {
    let upgraded = |shader: &Shader| Source::read(shader.files.glsl.as_ref().unwrap());
    test_each(&sample(corpus::shaders("piglit"), 1, 8), UPGRADED, upgraded);
}
