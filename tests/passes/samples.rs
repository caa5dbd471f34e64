//! The marching samples, as glslang emits them and after `spirv-opt -O`.
//!
//! `cargo test --test passes samples -- --nocapture` prints the figures of `docs/passes.md`.

use kiln_emulate::{Case, Executed, Outcome};
use shaderkiln::{Options, Passes};

use crate::support::{ARENA_BYTES, Optimized, optimize_and_run, with_passes};

const INVOCATIONS: u32 = 32;

fn optimize_sample(file: &str, options: &Options) -> Optimized {
    let spirv = std::fs::read(format!("{}/examples/shaders/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let optimized = shaderkiln::with_ir(&spirv, &mut vec![0; ARENA_BYTES], options, |ir, arena| {
        let case = Case::random(ir, 1, INVOCATIONS);
        Ok(optimize_and_run(ir, arena, options, &case))
    });
    optimized.unwrap()
}

/// Instructions in the code; then those executed, and the divides and transcendentals among them, in a mean run.
fn figures(optimized: &Optimized) -> [u64; 4] {
    let mean = |figure: fn(Executed) -> u64| {
        optimized.after.iter().map(|outcome| figure(outcome.executed)).sum::<u64>() / u64::from(INVOCATIONS)
    };
    let size = optimized.text.lines().filter(|line| line.starts_with(' ')).count() as u64;
    [size, mean(|run| run.instructions), mean(|run| run.divides), mean(|run| run.transcendentals)]
}

#[test]
fn each_geometric_step_loop_is_split_and_does_less_work() {
    let samples =
        [("for", Passes::VERSION_LOOPS), ("while", Passes::VERSION_LOOPS), ("do", Passes::HOIST_LOOP_CONSTANTS)];
    for (name, pass) in samples {
        for file in [format!("march_{name}.frag.spv"), format!("march_{name}.opt.frag.spv")] {
            let split = optimize_sample(&file, &Options::default());
            assert_eq!(split.report.rewrites(pass), 1, "{file}");
            assert_eq!(Outcome::all_admit(&split.before, &split.after, 1e-3), Ok(()), "{file}");
            let [whole, split] = [optimize_sample(&file, &with_passes(!pass)), split].map(|result| figures(&result));
            println!("{file}: {whole:?} became {split:?}");
            assert!(whole.iter().zip(split).skip(1).all(|(&whole, split)| split < whole), "{file}");

            let mut strict = Options::default();
            strict.strict_math = true;
            assert_eq!(optimize_sample(&file, &strict).report.rewrites(pass), 0, "{file}");
        }
    }
}
