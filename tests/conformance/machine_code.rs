//! The applications' machine code in the simulator, against the unoptimised interpreter with the chip's arithmetic.

use anyhow::{Context, Result, anyhow, ensure};
use kiln_emulate::{Arithmetic, Case, Interpreter, Outcome};
use shaderkiln::r600::{Chip, Target};
use shaderkiln::{Options, Passes, compile, with_ir};

use crate::applications::{FAST_MATH_TOLERANCE, INVOCATIONS, drawn};
use crate::exceptions::{Exception, Misses};
use crate::{Bench, CHIPS, corpus, options};

/// The chip takes a direction apart in the shader, and rounds as it does so.
pub const CUBE_TOLERANCE: f32 = 1e-4;
/// Random words from here on are floats, and the rest are small integers.
const LEAST_FLOAT: u32 = 1 << 24;

/// Shaders with an invocation for which any result is right.
pub const LOST: &[Exception] = &[(
    "it branches on a look-up or a derivative that it takes where the quad has diverged",
    &[
        "kodi-visualization-shadertoy-data/coloredbars.frag",
        "mgba-common/fish.shader/fish.frag",
        "minetest-data/nodes_shader@plants-poisson.frag",
        "minetest-data/object_shader@plants-poisson.frag",
        "openmw-data/objects@everything.frag",
    ],
)];
/// Shaders whose fast code cannot always be judged.
pub const UNSTEADY: &[Exception] = &[
    (
        "a hash or a ray march magnifies a rounding",
        &[
            "kodi-screensaver-shadertoy/balloffire.frag",
            "kodi-screensaver-shadertoy/fractaltiling.frag",
            "kodi-screensaver-shadertoy/skyatnight.frag",
            "kodi-screensaver-shadertoy/startunnel.frag",
            "kodi-visualization-shadertoy-data/io.frag",
        ],
    ),
    (
        "it takes a whole power of a negative number, which is a NaN in the reference and a product in fast code",
        &[
            "kodi-screensaver-shadertoy/bleepyblocks.frag",
            "kodi-screensaver-shadertoy/plasmacircles.frag",
            "minetest-data/nodes_shader@leaves-pcf.vert",
            "minetest-data/nodes_shader@plants-poisson.vert",
            "minetest-data/nodes_shader@water-shadows.vert",
            "minetest-data/object_shader@water-shadows.vert",
        ],
    ),
];

/// Gives `test` a case for each shader and chip, and the tolerance of strict code.
/// Before Evergreen a shader that writes memory is refused.
fn for_each_case(mut test: impl FnMut(&mut Bench, (&str, &[u8]), Chip, &Case, f32) -> Result<()>) {
    let mut bench = Bench::new();
    corpus::test_each(&drawn(), |shader, spirv| {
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
            let case = bench.random_case(spirv, seed, INVOCATIONS)?;
            test(&mut bench, (&shader.name, spirv), chip, &case, tolerance)
                .with_context(|| format!("{chip}, seed {seed}"))?;
        }
        Ok(())
    });
}

#[test]
#[ignore = "needs the corpus"]
fn strict_code_gives_the_same_bits_in_any_register_budget() {
    let (mut lost, mut squeezed) = (Misses::default(), [0; 2]);
    for_each_case(|bench, (name, spirv), chip, case, tolerance| {
        let wanted =
            bench.interpret(spirv, &options(Passes::empty(), true), Arithmetic::Chip(chip.generation()), case)?;
        let (options, mut target) = (options(Passes::all(), true), Target::new(chip));
        let program = compile(spirv, &mut bench.0, &options, &target)?;
        let (gprs, interface) = (program.registers.gprs(), program.inputs.len() + program.outputs.len());
        let binds = [gprs > 48, gprs > 16 && interface <= 16];
        squeezed.iter_mut().zip(binds).for_each(|(count, binds)| *count += usize::from(binds));
        if wanted.iter().any(|outcome| outcome.is_lost) {
            lost.add(name, "the reference turns on an unspecified value");
        }
        let budgets = [48, 16].into_iter().zip(binds).filter_map(|(budget, binds)| binds.then_some(Some(budget)));
        for budget in [None].into_iter().chain(budgets) {
            target.max_gprs = budget;
            let got = bench.simulate(spirv, &options, &target, case).with_context(|| format!("{budget:?} GPRs"))?;
            Outcome::all_admit(&wanted, &got, tolerance).map_err(|miss| anyhow!("{budget:?} GPRs: {miss}"))?;
        }
        Ok(())
    });
    println!("programs over 48 and 16 registers: {squeezed:?}");
    lost.assert_are(LOST);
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
/// A miss is excused only if the reference itself moves when its inputs or its arithmetic change in the last place, or
/// if it follows from a NaN, which Vulkan leaves open.
#[test]
#[ignore = "needs the corpus"]
fn fast_code_is_near_wherever_rounding_does_not_decide() {
    let mut unjudged = Misses::default();
    for_each_case(|bench, (name, spirv), chip, case, _| {
        let (plain, arithmetic) = (options(Passes::empty(), false), Arithmetic::Chip(chip.generation()));
        let wanted = bench.interpret(spirv, &plain, arithmetic, case)?;
        let got = bench.simulate(spirv, &Options::default(), &Target::new(chip), case)?;
        for (index, (wanted, got)) in wanted.iter().zip(&got).enumerate() {
            if wanted.is_lost {
                unjudged.add(name, "the reference turns on an unspecified value");
            }
            let Err(miss) = wanted.admits(got, FAST_MATH_TOLERANCE) else { continue };
            let with_open_nans = with_ir(spirv, &mut bench.0, &plain, |ir, _| {
                let mut interpreter = Interpreter::new(ir).with_arithmetic(arithmetic);
                interpreter.leaves_nans_open = true;
                interpreter.invoke(&case.invocations[index])
            })?;
            let mut is_steady = with_open_nans.admits(got, FAST_MATH_TOLERANCE).is_err();
            for (direction, arithmetic) in [(0, Arithmetic::Ieee), (1, arithmetic), (-1, arithmetic)] {
                let mut other =
                    bench.interpret(spirv, &plain, arithmetic, &nudged(case.clone(), direction))?.remove(index);
                other.buffers.clone_from(&wanted.buffers);
                is_steady &= wanted.admits(&other, FAST_MATH_TOLERANCE / 10.0).is_ok();
            }
            ensure!(!is_steady, "invocation {index}: {miss}");
            unjudged.add(name, format!("{chip}, invocation {index}: {miss}"));
        }
        Ok(())
    });
    unjudged.assert_are(&[LOST, UNSTEADY].concat());
}
