//! The corpus: piglit's values, and the applications' shaders against the unoptimised interpreter.

mod applications;
#[path = "../support/corpus.rs"]
mod corpus;
mod lavapipe;
mod piglit;

use anyhow::Result;
use shaderkiln::emulate::{Arithmetic, Case, Interpreter, Outcome};
use shaderkiln::ir::Level;
use shaderkiln::{Options, Passes, passes, with_ir};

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

    fn made_up(&mut self, spirv: &[u8], seed: u64, invocations: u32) -> Result<Case> {
        let options = options(Passes::empty(), true);
        Ok(with_ir(spirv, &mut self.0, &options, |ir, _| Ok(Case::made_up(ir, seed, invocations)))?)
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
