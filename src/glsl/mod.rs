//! Reads GLSL text into canonical IR.
//!
//! [`compile`](crate::compile) and every other call that takes a shader take text too, if the [options](Options) say its stage.
//!
//! ```
//! use shaderkiln::ir::Stage;
//! use shaderkiln::r600::{Chip, Target};
//!
//! let text = "uniform vec4 tint; void main() { gl_FragColor = tint * 0.5; }";
//! let mut options = shaderkiln::Options::default();
//! options.glsl.stage = Some(Stage::Fragment);
//! let mut memory = [0; 64 * 1024];
//! let program = shaderkiln::compile(text.as_bytes(), &mut memory, &options, &Target::new(Chip::Cypress))?;
//! assert_eq!(program.bindings.len(), 1);
//! # Ok::<(), shaderkiln::Error>(())
//! ```

// There are three steps, which share a `Unit`:
//
// | Part           | Reads  | Writes                                             |
// | -------------- | ------ | -------------------------------------------------- |
// | `preprocessor` | text   | tokens, the dialect                                |
// | `parser`       | tokens | types, variables, functions and checked `code`     |
// | `emit`         | code   | IR, through `lower`, with every call inlined       |

mod built_ins;
mod code;
mod decimal;
mod diagnostic;
mod dialect;
mod emit;
mod files;
mod hash_index;
mod lexer;
mod name_list;
mod numbers;
mod options;
mod parser;
mod preprocessor;
mod qualifiers;
mod spelling;
mod symbols;
mod types;
mod unit;
mod varyings;
mod words;

pub use diagnostic::Diagnostic;
pub use options::{File, Host, Include, Options};
pub use varyings::Varyings;

use crate::Passes;
use crate::analysis::speculation_cost;
use crate::arena::{Arena, Scratch};
use crate::error::{Buffer, Error, Result};
use crate::ir::{Builder, FastMath, Flattening, Flow, Ir, Stage, Value};
use crate::lower::{Budget, Lower};
use emit::Emitter;
use unit::Unit;

/// Reads a shader into the front of `arena`. `scratch` may come from `arena`; all that is taken from it is given back.
///
/// # Errors
/// The shader is invalid, uses something unsupported or is over a limit, or a buffer is too small.
pub fn read<'a>(text: &[u8], arena: &'a Arena<'a>, scratch: Scratch<'_>, options: &crate::Options) -> Result<Ir<'a>> {
    read_linked(text, arena, scratch, options, None)
}

/// Checks text as `glCompileShader` does: it need not be a whole stage, with a `main` and its layouts.
///
/// # Errors
/// As for [`read`].
pub fn check(text: &[u8], memory: &mut [u8], options: &crate::Options) -> Result<()> {
    let arena = Arena::new(memory, Buffer::Arena);
    Ir::new(&arena, Stage::Vertex)?
        .edit(arena.scratch(), |ir, scratch| read_into(ir, text, &mut Goal::Check, scratch, options))
}

/// What the stage before a shader needs for [`Options::next_inputs`]. The host is told nothing.
///
/// # Errors
/// As for [`read`].
pub fn inputs(text: &[u8], memory: &mut [u8], options: &crate::Options) -> Result<Varyings> {
    let (arena, mut inputs) = (Arena::new(memory, Buffer::Arena), Varyings::default());
    read_linked(text, &arena, arena.scratch(), &options.quiet(), Some(&mut inputs))?;
    Ok(inputs)
}

/// As [`read`], and adds the shader's inputs to `inputs`.
pub(crate) fn read_linked<'a>(
    text: &[u8],
    arena: &'a Arena<'a>,
    scratch: Scratch<'_>,
    options: &crate::Options,
    inputs: Option<&mut Varyings>,
) -> Result<Ir<'a>> {
    let mut ir = Ir::new(arena, Stage::Vertex)?;
    ir.edit(scratch, |ir, scratch| {
        read_into(ir, text, &mut Goal::Shader(inputs), scratch, options)?;
        ir.faults().check().and_then(|()| ir.validate(scratch, options))
    })?;
    Ok(ir)
}

/// Reads text again, over `ir`. With a `refusal` of a value, it tells the host, and gives the line that made that.
#[cfg(feature = "r600")]
#[cold]
pub(crate) fn origin(
    refusal: Option<(Value, Error)>,
    ir: &mut Ir,
    text: &[u8],
    scratch: Scratch,
    options: &crate::Options,
) -> Result<crate::Place> {
    let mut goal = Goal::Origin(refusal, crate::Place::Whole);
    read_into(ir, text, &mut goal, scratch, options)?;
    Ok(if let Goal::Origin(_, place) = goal { place } else { crate::Place::Whole })
}

/// Asks the host for each file that the shader includes, and says whether that is all of them. It is told nothing.
#[cfg(feature = "cache")]
pub(crate) fn preprocess(text: &[u8], memory: &mut [u8], options: &crate::Options) -> bool {
    let (arena, options) = (Arena::new(memory, Buffer::Arena), options.quiet());
    let run = |scratch: Scratch| {
        preprocessor::run(&mut Unit::new(&options.glsl, stage(&options.glsl)?, scratch)?, text, scratch).map(drop)
    };
    arena.scratch().call(run).is_ok()
}

enum Goal<'g> {
    Check,
    Shader(Option<&'g mut Varyings>),
    /// No if is flattened and no store put off, so that each value is made where its statement is.
    #[cfg_attr(not(feature = "r600"), expect(dead_code, reason = "only the back end asks"))]
    Origin(Option<(Value, Error)>, crate::Place),
}

fn stage(options: &Options) -> Result<Stage> {
    match options.stage {
        Some(stage) if stage as u8 <= Stage::Compute as u8 => Ok(stage),
        Some(Stage::Task | Stage::Mesh) => Err(Error::unsupported("a task or mesh shader in GLSL")),
        Some(_) => Err(Error::unsupported("a ray-tracing shader in GLSL")),
        None => Err(Error::invalid("this is not SPIR-V or IR, and GLSL text needs its stage")),
    }
}

#[inline(never)]
fn read_into(ir: &mut Ir, text: &[u8], goal: &mut Goal, scratch: Scratch, options: &crate::Options) -> Result<()> {
    let (stage, mut needed_constant) = (stage(&options.glsl)?, None);
    loop {
        ir.start(stage)?;
        let is_last = needed_constant.is_some();
        let outcome = scratch.scope(|scratch| {
            let unit = &mut Unit::new(&options.glsl, stage, scratch)?;
            unit.warns = !is_last && !matches!(goal, Goal::Origin(..));
            let outcome = attempt(ir, unit, text, goal, &mut needed_constant, scratch, options);
            outcome.map_err(|error| if is_last == needed_constant.is_some() { unit.refuse(error) } else { error })
        });
        if is_last == needed_constant.is_some() {
            return outcome;
        }
    }
}

#[cfg_attr(small, inline(never))]
fn attempt<'s>(
    ir: &mut Ir,
    unit: &mut Unit<'s>,
    text: &'s [u8],
    goal: &mut Goal,
    needed_constant: &mut Option<u32>,
    scratch: Scratch<'s>,
    options: &crate::Options,
) -> Result<()> {
    let (tokens, target) = (preprocessor::run(unit, text, scratch)?, options.target_info());
    (ir.facts.folded_under, ir.facts.has_chained_offsets) = (Some(options.rewrites()), target.keeps_source_details);
    let cost = |ir: &Ir, value| speculation_cost(ir, value, target);
    let expected = tokens.len().min(Ir::MAX_RECORDS);
    let mut flow = Flow::new(Builder::new(ir, scratch, options.rewrites(), expected / 3)?, scratch, expected / 8)?;
    if target.is_straightened_early && options.passes.contains(Passes::IF_CONVERT) && !matches!(goal, Goal::Origin(..))
    {
        flow.flattening = Some(Flattening { limit: target.flatten_limits.outside_loops, cost: &cost });
    }
    flow.builder.math = if options.strict_math { FastMath::empty() } else { FastMath::all() };
    let emitter = &mut Emitter::new(Lower::new(flow, Budget::FULL, scratch)?, options, scratch)?;
    emitter.needed_constant = *needed_constant;
    let outcome = parser::run(unit, &tokens, emitter, scratch).and_then(|()| match goal {
        Goal::Check => Ok(()),
        Goal::Shader(inputs) => emitter.emit(unit, inputs.as_deref_mut()),
        Goal::Origin(refusal, place) => {
            emitter.sought = Some(refusal.map_or(Value::NONE, |(value, _)| value));
            emitter.emit(unit, None)?;
            unit.focus(emitter.origin, Default::default());
            refusal.iter().for_each(|&(_, error)| *place = unit.refuse(error).place());
            Ok(())
        }
    });
    *needed_constant = emitter.needed_constant;
    emitter.lower.builder().status().and(outcome)
}
