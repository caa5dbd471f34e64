//! The one-call compile.

use crate::error::Result;
use crate::ir::Ir;
use crate::r600::{Program, Target, compile_ir};
use crate::{Options, Profile, Source, passes, source};

/// Compiles SPIR-V, or IR, to machine code. All the work is done in `memory`, and the program is left there.
///
/// `memory` needs no alignment and no initial contents. The profile in `options` is ignored.
///
/// ```
/// use shaderkiln::Options;
/// use shaderkiln::r600::{Chip, Target};
///
/// let spirv = include_bytes!("../examples/shaders/lit.frag.spv");
/// let mut memory = [0; 64 * 1024];
/// let program = shaderkiln::compile(spirv, &mut memory, &Options::default(), &Target::new(Chip::Cypress))?;
/// println!("{} dwords, {} registers", program.code.len(), program.registers.gprs());
/// # Ok::<(), shaderkiln::Error>(())
/// ```
pub fn compile<'m>(input: &[u8], memory: &'m mut [u8], options: &Options, target: &Target) -> Result<Program<'m>> {
    compile_then(input, memory, options, target, |program, _| program)
}

/// As [`compile`], and then lends `then` the optimised IR too, which has the names and layouts of the interface.
pub fn compile_then<'m, R>(
    input: &[u8],
    memory: &'m mut [u8],
    options: &Options,
    target: &Target,
    then: impl FnOnce(Program<'m>, &Ir) -> R,
) -> Result<R> {
    let arena = source::arena_for(input, memory)?;
    let ir = read_and_optimize(input, &arena, options)?;
    Ok(then(compile_ir(&ir, target, &arena)?, &ir))
}

fn read_and_optimize<'a>(input: &[u8], arena: &'a crate::arena::Arena<'a>, options: &Options) -> Result<Ir<'a>> {
    let options = Options { profile: Profile::R600, ..*options };
    let mut ir = source::read(input, arena, &options)?;
    let optimize = if Source::of(input) == Source::Spirv { passes::optimize_fresh } else { passes::optimize };
    optimize(&mut ir, arena.scratch(), &options)?;
    Ok(ir)
}
