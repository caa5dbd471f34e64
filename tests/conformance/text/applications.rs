//! Each application's shader, from its original text, is as good as from the SPIR-V that glslang made of its upgrade.

use anyhow::{Context, Result, ensure};
use kiln_emulate::{Arithmetic, Case};
use kiln_test_support::text::{self, Source};
use shaderkiln::r600::{Abi, Chip, Target, decode};
use shaderkiln::{Options, Passes, compile};

use super::{by_name, sample};
use crate::applications::{FAST_MATH_TOLERANCE, INVOCATIONS};
use crate::exceptions::{Exception, Misses, Verdicts};
use crate::machine_code::{LOST, UNSTEADY};
use crate::{Bench, corpus, options};

const CHIPS: [Chip; 4] = [Chip::Cypress, Chip::Rv730, Chip::Cayman, Chip::Latte];
/// How many ALU groups text may take, in hundredths of its SPIR-V's.
const MOST_PERCENT: u32 = 102;
const MOST_MEDIAN_PEAK_BYTES: usize = 48 * 1024;
/// glslang folds constants in doubles, and we do in floats, so the last bits of a constant may differ.
const STRICT_TOLERANCE: f32 = 1e-4;

/// Shaders that take more than that on Cypress.
const LONGER: &[Exception] = &[];
/// Shaders whose text and SPIR-V give different values.
const DIFFERENT: &[Exception] = &[];

fn target(chip: Chip) -> Target<'static> {
    let mut target = Target::new(chip);
    target.abi = if chip == Chip::Latte { Abi::Gx2 } else { Abi::Mesa };
    target
}

#[test]
#[ignore = "needs the corpus"]
fn they_compile_to_as_little_code_in_little_memory() {
    let (shaders, mut bench, mut longer) = (corpus::shaders("apps"), Bench::new(), Misses::default());
    let mut options = Options::default();
    for chip in CHIPS {
        let (mut totals, mut peaks) = ([0; 2], Vec::new());
        corpus::test_each(&shaders, |shader, spirv| {
            let source = text::original("apps", shader);
            options = source.options(options);
            let mut figures = |input| {
                compile(input, &mut bench.0, &options, &target(chip))
                    .map(|it| (decode::count(it.code, chip).unwrap().groups, it.peak_bytes))
            };
            let Ok((of_spirv, _)) = figures(spirv) else {
                ensure!(!chip.generation().is_evergreen_or_later(), "{chip} refuses its SPIR-V");
                return Ok(());
            };
            let (of_text, peak) = figures(&source.text).context(chip)?;
            if chip == Chip::Cypress && 100 * of_text > MOST_PERCENT * of_spirv {
                longer.add(&shader.name, format!("{of_text} groups, against {of_spirv}"));
            }
            totals = [totals[0] + of_text, totals[1] + of_spirv];
            peaks.push(peak);
            Ok(())
        });
        peaks.sort_unstable();
        let ([of_text, of_spirv], median, most) = (totals, peaks[peaks.len() / 2], peaks[peaks.len() - 1]);
        println!(
            "{chip}: {} shaders, {of_text} groups against {of_spirv}; peak bytes {median} median, {most} most",
            peaks.len()
        );
        assert!(100 * of_text <= MOST_PERCENT * of_spirv && median < MOST_MEDIAN_PEAK_BYTES, "{chip}");
    }
    longer.assert_are(LONGER);
}

/// The reference is the SPIR-V in the unoptimised interpreter. Fast code is judged only if `is_steady`.
fn agree(bench: &mut Bench, spirv: &[u8], source: &Source, chip: Chip, case: &Case, is_steady: bool) -> Result<()> {
    let (plain, arithmetic) = (source.options(options(Passes::empty(), true)), Arithmetic::Chip(chip.generation()));
    let stages = [bench.interfaces(spirv, source, &plain)?];
    let (wanted, own) = (bench.interpret(spirv, &plain, arithmetic, case)?, by_name::case_for_text(case, &stages)?);
    let admit =
        |got, tolerance| by_name::admit(&wanted, got, &stages, stages[0].each_ref().map(|it| &it.outputs), tolerance);
    admit(bench.interpret(&source.text, &plain, arithmetic, &own)?, STRICT_TOLERANCE).context("interpreted")?;
    let target = Target::new(chip);
    if compile(spirv, &mut bench.0, &Options::default(), &target).is_err() {
        return Ok(());
    }
    let strict = source.options(options(Passes::all(), true));
    admit(bench.simulate(&source.text, &strict, &target, &own)?, STRICT_TOLERANCE).context("strict code")?;
    if is_steady {
        let fast = bench.simulate(&source.text, &source.options(Options::default()), &target, &own)?;
        admit(fast, FAST_MATH_TOLERANCE).context("fast code")?;
    }
    Ok(())
}

#[test]
#[ignore = "needs the corpus"]
fn they_agree_with_their_spirv() {
    let (mut bench, mut verdicts) = (Bench::new(), Verdicts::new(DIFFERENT));
    for (part, chip) in CHIPS.into_iter().enumerate() {
        let (shaders, mut right) = (sample(corpus::shaders("apps"), part, CHIPS.len()), 0);
        corpus::test_each(&shaders, |shader, spirv| {
            let is_steady = !LOST.iter().chain(UNSTEADY).any(|(_, names)| names.contains(&shader.name.as_str()));
            let case = bench.random_case(spirv, part as u64, INVOCATIONS)?;
            let result = agree(&mut bench, spirv, &text::original("apps", shader), chip, &case, is_steady);
            right += usize::from(verdicts.note(&format!("{} {chip}", shader.name), result));
            Ok(())
        });
        println!("{chip}: {right} of {} agree", shaders.len());
    }
    verdicts.assert_all_explained();
}
