//! In strict mode, the passes and the back end keep every bit that a shader settles.

use shaderkiln::emulate::{Arithmetic, Case, Interpreter, Outcome, simulate};
use shaderkiln::ir::{Declaration, Dim, Ir};
use shaderkiln::r600::Target;
use shaderkiln::{Error, Options, Passes, Profile, compile, passes, with_ir};

/// Larger shaders are not run, as they would take the time of thousands of others.
const MOST_BYTES: u32 = 1024;
const MOST_STEPS: u32 = 20_000;

fn declarations<'i>(ir: &'i Ir) -> impl Iterator<Item = Declaration<'i>> {
    ir.declarations().map(|(_, declaration)| declaration)
}

fn is_small(ir: &Ir) -> bool {
    declarations(ir).all(|it| it.bytes.saturating_mul(it.elements.max(1)) <= MOST_BYTES)
}

pub fn stay_the_same(input: &[u8], options: &Options, target: &Target, memory: &mut [u8]) {
    let run = |ir: &Ir, case: &Case, step_limit| {
        let mut interpreter = Interpreter::new(ir).with_arithmetic(Arithmetic::Chip(target.chip.generation()));
        interpreter.step_limit = step_limit;
        interpreter.run(case)
    };
    let mut plain = *options;
    (plain.passes, plain.profile) = (Passes::empty(), Profile::Generic);
    let reference = with_ir(input, memory, &plain, |ir, _| {
        let case = is_small(ir).then(|| Case::made_up(ir, 1, 2));
        let has_cubes = declarations(ir).any(|variable| variable.dim == Dim::Cube);
        Ok(case.and_then(|case| Some((run(ir, &case, MOST_STEPS).ok()?, case, has_cubes))))
    });
    let Ok(Some((wanted, case, has_cubes))) = reference else { return };
    if wanted.iter().any(|outcome| outcome.unspecified) {
        return;
    }
    let optimised: Result<_, Error> = with_ir(input, memory, options, |ir, arena| {
        passes::optimize(ir, arena.scratch(), options)?;
        Ok(run(ir, &case, 100 * MOST_STEPS))
    });
    if let Ok(got) = optimised {
        assert_eq!(Outcome::all_admit(&wanted, &got.unwrap(), 0.0), Ok(()), "optimised, {options:?}");
    }
    // The chip rounds as it takes a cube's direction apart, and the simulator faults where it stores an undefined value.
    let stored = wanted.iter().flat_map(|outcome| outcome.buffers.iter().chain(&outcome.images));
    let is_exact = !has_cubes && stored.flat_map(|contents| &contents.words).all(|word| word.settled == u32::MAX);
    if let Some(program) = compile(input, memory, options, target).ok().filter(|_| is_exact) {
        let got = simulate(&program, &case).unwrap();
        assert_eq!(Outcome::all_admit(&wanted, &got, 0.0), Ok(()), "simulated, {:?} {target:?}", options.passes);
    }
}
