//! The corpus: piglit's values, and the applications' shaders against the unoptimised interpreter.

mod applications;
mod lavapipe;
mod machine_code;
mod piglit;
mod pipelines;
mod text;
mod textures;
mod wii_u;

use anyhow::{Result, ensure};
use kiln_emulate::{Arithmetic, Case, Interpreter, Outcome, simulate};
use kiln_test_support::{corpus, exceptions};
use shaderkiln::ir::Level;
use shaderkiln::r600::{Chip, Target};
use shaderkiln::{Options, Passes, compile, passes, with_ir};

/// Every generation, with both sizes of stack entry and the errata that differ within one.
const CHIPS: [Chip; 6] = [Chip::R600, Chip::Rv730, Chip::Rv770, Chip::Cedar, Chip::Cypress, Chip::Cayman];

/// Lends each shader the same memory, with whatever the last one left in it.
struct Bench(Vec<u8>);

fn options(passes: Passes, strict_math: bool) -> Options<'static> {
    let mut options = Options::default();
    (options.passes, options.strict_math) = (passes, strict_math);
    options
}

impl Bench {
    fn new() -> Self {
        Self(vec![0xA5; 16 << 20])
    }

    fn random_case(&mut self, spirv: &[u8], seed: u64, invocations: u32) -> Result<Case> {
        let options = options(Passes::empty(), true);
        Ok(with_ir(spirv, &mut self.0, &options, |ir, _| Ok(Case::random(ir, seed, invocations)))?)
    }

    /// The checker runs first.
    fn simulate(&mut self, spirv: &[u8], options: &Options, target: &Target, case: &Case) -> Result<Vec<Outcome>> {
        let program = compile(spirv, &mut self.0, options, target)?;
        ensure!(
            target.max_gprs.is_none_or(|most| program.registers.gprs() <= most.into()),
            "it takes too many registers"
        );
        Ok(simulate(&program, case)?)
    }

    fn interpret(
        &mut self,
        spirv: &[u8],
        options: &Options,
        arithmetic: Arithmetic,
        case: &Case,
    ) -> Result<Vec<Outcome>> {
        Ok(with_ir(spirv, &mut self.0, options, |ir, arena| {
            ir.verify(arena.scratch(), Level::Canonical)?;
            passes::optimize(ir, arena.scratch(), options)?;
            ir.verify(arena.scratch(), Level::Canonical)?;
            Interpreter::new(ir).with_arithmetic(arithmetic).run(case)
        })?)
    }
}
