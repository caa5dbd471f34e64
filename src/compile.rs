//! The one-call compile.

use crate::arena::{Arena, Scratch};
use crate::error::{Error, Place, Result};
use crate::ir::{Ir, ShaderBuilder, Stage};
use crate::origin::trace_back;
use crate::passes::{Context, pipeline};
use crate::r600::{Inspection, Program, Target, backend, check, legalize, link};
use crate::source::{Input, NamedInputs};
use crate::{Options, Passes, Profile};

/// With this register budget, any if that a front end flattens fits.
const AMPLE_REGISTERS: u8 = 32;

/// Compiles SPIR-V, GLSL or IR to machine code. All the work is done in `memory`, and the program is left there.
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
    let input = Input::new(input);
    let arena = input.arena(memory)?;
    let (program, ir) = compile_in(&arena, input, &mut |_| Ok(()), options, target, Inspection::new(options.validate))?;
    let result = then(program, &ir);
    ir.faults().check().map(|()| result)
}

/// As [`compile`], and calls `print` with the shader as each phase leaves it. That is done again for each attempt that
/// the back end needs, and as far as it gets if it fails.
#[cfg(feature = "text")]
pub fn compile_printing<'m>(
    input: &[u8],
    memory: &'m mut [u8],
    options: &Options,
    target: &Target,
    print: &dyn Fn(crate::r600::inspection::Phase, &dyn core::fmt::Display),
) -> Result<Program<'m>> {
    let (input, inspection) = (Input::new(input), Inspection::new(options.validate).printing(print));
    compile_in(&input.arena(memory)?, input, &mut |_| Ok(()), options, target, inspection).map(|(program, _)| program)
}

/// Ends a shader that is being built, and compiles it where it lies. The work is done in `arena`, which may be the
/// builder's, and the program is left in its memory. The IR is left optimised.
///
/// It is quicker than [`compile`] of the finished IR, which must copy and verify that, and quickest after
/// [`ShaderBuilder::set_profile`] with [`Profile::R600`].
pub fn compile_built<'m>(
    shader: ShaderBuilder,
    arena: &Arena<'m>,
    options: &Options,
    target: &Target,
) -> Result<Program<'m>> {
    let options = options.for_target(target);
    let ir = shader.end(options.validate || cfg!(debug_assertions))?;
    ir.edit(arena.scratch(), |ir, scratch| {
        // The passes have numbered the values anew.
        optimize_and_emit(ir, &options, target, Inspection::new(options.validate), scratch, arena).map_err(|error| {
            if matches!(error.place(), Place::Value(_)) { error.moved_to(Place::Whole) } else { error }
        })
    })
}

pub(crate) const NOT_A_PAIR: Error = Error::invalid("a pair is a vertex shader and then a fragment shader");

/// A vertex shader and the fragment shader that it feeds.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Pair<'m> {
    /// The vertex shader. Its `peak_bytes` is enough for the pair.
    pub vertex: Program<'m>,
    /// The fragment shader.
    pub fragment: Program<'m>,
}

/// Why a pair or a pipeline was refused. When two stages disagree, the earlier is named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the {} shader: {error}", stage.name())]
#[non_exhaustive]
pub struct PairError {
    /// Which shader.
    pub stage: Stage,
    /// Its refusal.
    pub error: Error,
}

/// Compiles a vertex and a fragment shader, in that order in `inputs` and `options`, and links them: the vertex
/// shader loses the varyings that are not read, and the work that feeds them.
///
/// This is [`compile`] of the fragment shader, and then of the vertex shader for [`Target::linked_to`] it.
/// Do that by hand to give each stage slots or a register budget of its own.
pub fn compile_pair<'m>(
    [vertex, fragment]: [&[u8]; 2],
    memory: &'m mut [u8],
    options: [&Options; 2],
    target: &Target,
) -> Result<Pair<'m>, PairError> {
    let (whole, unlinked) = (memory.len(), Target { fragment_inputs: None, ..*target });
    let (keep, names) = (|program, _: &Ir| Ok(program), &NamedInputs::default());
    let (fragment, rest) = compile_stage(Stage::Fragment, fragment, names, memory, options[1], &unlinked, keep)?;
    let (kept, later) = (whole - rest.len(), [fragment.bindings]);
    let later_bindings = if cfg!(feature = "counters") { &later[..] } else { target.later_bindings };
    let linked = Target { fragment_inputs: Some(fragment.inputs), later_bindings, ..*target };
    let (mut vertex, _) =
        compile_stage(Stage::Vertex, vertex, names, rest, options[0], &linked, keep).map_err(|mut refusal| {
            if let Some((buffer, bytes)) = refusal.error.room() {
                refusal.error = Error::no_room(buffer, bytes.saturating_add(kept));
            }
            refusal
        })?;
    vertex.peak_bytes = fragment.peak_bytes.max(vertex.peak_bytes + kept);
    Ok(Pair { vertex, fragment })
}

/// Compiles one shader of a pair. Gives what `then` makes of it, and the memory that the program does not lie in.
pub(crate) fn compile_stage<'m, R>(
    stage: Stage,
    input: &[u8],
    names: &NamedInputs,
    memory: &'m mut [u8],
    options: &Options,
    target: &Target,
    then: impl FnOnce(Program<'m>, &Ir) -> Result<R>,
) -> Result<(R, &'m mut [u8]), PairError> {
    let (own, next) = if stage == Stage::Fragment { (Some(names), None) } else { (None, Some(names)) };
    let (input, in_pair) = (Input::new(input).linked(Some(stage), own, next), |error| PairError { stage, error });
    let arena = input.arena(memory).map_err(in_pair)?;
    let (program, ir) = compile_in(
        &arena,
        input,
        &mut |ir| if ir.stage() == stage { Ok(()) } else { Err(NOT_A_PAIR) },
        options,
        target,
        Inspection::new(options.validate),
    )
    .map_err(in_pair)?;
    let result = then(program, &ir);
    let result = ir.faults().check().and(result).map_err(in_pair)?;
    Ok((result, arena.into_unused()))
}

impl Options<'_> {
    /// With what follows from the target.
    #[cfg_attr(not(feature = "glsl"), expect(unused_variables, reason = "only GLSL is read by its target"))]
    #[inline]
    pub(crate) fn for_target(&self, target: &Target) -> Self {
        Options {
            profile: Profile::R600,
            #[cfg(feature = "glsl")]
            glsl: self.glsl.for_target(target),
            ..*self
        }
    }
}

/// `admit` sees the shader as soon as it is read. All is done in one scope, so that scratch is wiped only once.
pub(crate) fn compile_in<'a, 'm>(
    arena: &'a Arena<'m>,
    input: Input,
    admit: &mut dyn FnMut(&Ir) -> Result<()>,
    options: &Options,
    target: &Target,
    inspection: Inspection,
) -> Result<(Program<'m>, Ir<'a>)> {
    let options = options.for_target(target);
    let result = arena.scratch().call(|scratch| {
        // Only the pass weighs an if against a small register budget.
        let kept = if target.register_budget(None) < AMPLE_REGISTERS { Passes::IF_CONVERT } else { Passes::empty() };
        let mut ir = input.read(arena, scratch, &Options { passes: options.passes - kept, ..options })?;
        admit(&ir)?;
        match optimize_and_emit(&mut ir, &options, target, inspection, scratch, arena) {
            Ok(program) => Ok((program, ir)),
            Err(error) => Err(trace_back(error, input, &mut ir, scratch, &options)),
        }
    });
    result.map_err(|error| input.with_likely_room(error))
}

fn optimize_and_emit<'m>(
    ir: &mut Ir,
    options: &Options,
    target: &Target,
    inspection: Inspection,
    scratch: Scratch,
    arena: &Arena<'m>,
) -> Result<Program<'m>> {
    let cx = &mut Context::new(ir, scratch, options);
    cx.register_budget = backend::register_budget(cx.ir, target);
    pipeline::prepare(cx)?;
    legalize::before_optimizing(cx)?;
    legalize::split_interface(cx, target)?;
    if target.fragment_inputs.is_some() || !target.output_numbers.is_empty() {
        scratch.scope(|scratch| link::drop_unread(cx.ir, target, scratch))?;
    }
    // This leaves dead values, which the back end skips.
    pipeline::optimize(cx)?;
    let layout = legalize::outputs_to_memory(cx, target, scratch)?;
    legalize::before_selecting(cx, target.chip)?;
    let passes_cut_short = cx.report.cut_short();
    ir.validate(scratch, options)?;
    let job = backend::Job {
        ir,
        target,
        caller_variable: &|variable| variable,
        inspection,
        output_layout: layout.as_ref(),
        geometry: None,
    };
    let mut program = backend::run(&job, scratch, arena)?;
    program.passes_cut_short = passes_cut_short;
    if target.keeps_declarations {
        let declarations = arena.lasting(ir.excerpt_bytes(), 0)?;
        ir.write_excerpt(declarations);
        (program.declarations, program.peak_bytes) = (declarations, arena.peak_bytes());
    }
    validate(&program, options).map(|()| program)
}

/// Under [`Options::validate`], checks the code that the compiler has made.
pub(crate) fn validate(program: &Program, options: &Options) -> Result<()> {
    if cfg!(feature = "validate") && options.validate {
        let copy = program.copy_shader.as_ref().map(|copy| (copy.code, &copy.registers));
        for (code, registers) in [(program.code, &program.registers)].into_iter().chain(copy) {
            check::first_complaint(code, registers.chip, Some(registers))
                .map_err(|complaint| Error::from(complaint).in_own_work())?;
        }
    }
    Ok(())
}
