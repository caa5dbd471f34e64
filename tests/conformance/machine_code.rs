//! The applications' machine code in the simulator, against the unoptimised interpreter with the chip's arithmetic.

use anyhow::{Context, Result, anyhow, ensure};
use shaderkiln::emulate::{Arithmetic, Case, Outcome};
use shaderkiln::r600::{Chip, Target};
use shaderkiln::{Options, Passes, compile};

use crate::applications::{FAST_MATH_TOLERANCE, INVOCATIONS, drawn};
use crate::{Bench, CHIPS, corpus, is_enough, options};

/// The chip takes a direction apart in the shader, and rounds as it does so.
const CUBE_TOLERANCE: f32 = 1e-4;
/// Made-up words from here on are floats, and the rest are small integers.
const LEAST_FLOAT: u32 = 1 << 24;

/// Gives `test` a case for each shader and chip, and the tolerance of strict code.
/// Before Evergreen a shader that writes memory is refused.
fn for_each_case(mut test: impl FnMut(&mut Bench, &[u8], Chip, &Case, f32) -> Result<()>) {
    let mut bench = Bench::new();
    corpus::test_each(&drawn(), |_, spirv| {
        let (text, _) = bench.forms(spirv)?;
        let tolerance = if text.contains("texture cube") { CUBE_TOLERANCE } else { 0.0 };
        let has_storage = text.contains(" = variable global");
        for (seed, chip) in (0..).zip(CHIPS) {
            if has_storage
                && !chip.generation().is_evergreen_or_later()
                && let Err(error) = compile(spirv, &mut bench.0, &Options::default(), &Target::new(chip))
            {
                ensure!(error.to_string().contains("before Evergreen is not supported"), "{chip}: {error}");
                continue;
            }
            let case = bench.made_up(spirv, seed, INVOCATIONS)?;
            test(&mut bench, spirv, chip, &case, tolerance).with_context(|| format!("{chip}, seed {seed}"))?;
        }
        Ok(())
    });
}

#[test]
#[ignore = "needs the corpus"]
fn strict_code_gives_the_same_bits_in_any_share_of_the_registers() {
    let (mut all, mut judged, mut squeezed) = (0, 0, [0; 2]);
    for_each_case(|bench, spirv, chip, case, tolerance| {
        let wanted =
            bench.interpret(spirv, &options(Passes::empty(), true), Arithmetic::Chip(chip.generation()), case)?;
        let (options, mut target) = (options(Passes::all(), true), Target::new(chip));
        let program = compile(spirv, &mut bench.0, &options, &target)?;
        let (gprs, interface) = (program.registers.gprs(), program.inputs.len() + program.outputs.len());
        let binds = [gprs > 48, gprs > 16 && interface <= 16];
        squeezed.iter_mut().zip(binds).for_each(|(count, binds)| *count += usize::from(binds));
        all += wanted.len();
        judged += wanted.iter().filter(|outcome| !outcome.unspecified).count();
        let shares = [48, 16].into_iter().zip(binds).filter_map(|(share, binds)| binds.then_some(Some(share)));
        for share in [None].into_iter().chain(shares) {
            target.max_gprs = share;
            let got = bench.simulate(spirv, &options, &target, case).with_context(|| format!("{share:?} GPRs"))?;
            Outcome::all_admit(&wanted, &got, tolerance).map_err(|miss| anyhow!("{share:?} GPRs: {miss}"))?;
        }
        Ok(())
    });
    println!("{judged} of {all} invocations were judged; programs over 48 and 16 registers: {squeezed:?}");
    assert!(is_enough(judged, 99, all));
}

/// The same case, with every float of its buffers and inputs one step further in `direction`.
fn nudged(mut case: Case, direction: i32) -> Case {
    for invocation in &mut case.invocations {
        let buffers = invocation.buffers.iter_mut().map(|buffer| &mut buffer.words);
        let words = buffers.chain(invocation.inputs.iter_mut().map(|input| &mut input.words)).flatten();
        words.filter(|word| **word >= LEAST_FLOAT).for_each(|word| *word = word.wrapping_add_signed(direction));
        let place = invocation.frag_coord.iter_mut().flat_map(|place| &mut place[..2]);
        place.for_each(|part| *part = f32::from_bits(part.to_bits().wrapping_add_signed(-2 * direction)));
    }
    case
}

/// A hash such as `fract(sin(x) * 43758.5)` turns any rounding into another result, so no tolerance can judge it.
/// An invocation counts only if its reference stays put when its inputs or its arithmetic change in the last place.
#[test]
#[ignore = "needs the corpus"]
fn fast_code_is_near_wherever_rounding_does_not_decide() {
    let (mut all, mut judged) = (0, 0);
    for_each_case(|bench, spirv, chip, case, _| {
        let (plain, arithmetic) = (options(Passes::empty(), false), Arithmetic::Chip(chip.generation()));
        let wanted = bench.interpret(spirv, &plain, arithmetic, case)?;
        let got = bench.simulate(spirv, &Options::default(), &Target::new(chip), case)?;
        for (index, (wanted, got)) in wanted.iter().zip(&got).enumerate() {
            all += 1;
            let Err(miss) = wanted.admits(got, FAST_MATH_TOLERANCE) else {
                judged += usize::from(!wanted.unspecified);
                continue;
            };
            let mut is_steady = true;
            for (direction, arithmetic) in [(0, Arithmetic::Ieee), (1, arithmetic), (-1, arithmetic)] {
                let mut other =
                    bench.interpret(spirv, &plain, arithmetic, &nudged(case.clone(), direction))?.remove(index);
                other.buffers.clone_from(&wanted.buffers);
                is_steady &= wanted.admits(&other, FAST_MATH_TOLERANCE / 10.0).is_ok();
            }
            ensure!(!is_steady, "invocation {index}: {miss}");
        }
        Ok(())
    });
    println!("{judged} of {all} invocations were judged");
    assert!(is_enough(judged, 95, all));
}
