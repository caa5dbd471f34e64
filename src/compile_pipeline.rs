//! The one-call compile of a whole pipeline.
//!
//! The reader of an interface decides its layout, so the stages are compiled from the last to the first.

use spirv::BuiltIn;

use crate::arena::Arena;
use crate::compile::{PairError, compile_in};
use crate::error::{Buffer, Error, Result};
use crate::ir::{Ir, Stage};
use crate::r600::registers::{Patches, PipelineRegisters, Registers};
use crate::r600::{Abi, Inspection, PipelineKey, Program, Target, default_control_shader_in, tessellator};
use crate::source::{Input, NamedInputs};
use crate::{Options, with_ir};

const MOST_STAGES: usize = 5;
/// The pixel shader's share in GX2's geometry mode.
const PIXEL_REGISTERS_AFTER_GEOMETRY: u8 = 76;
const OUT_OF_ORDER: Error = Error::invalid(
    "a pipeline is a vertex shader and then any of a control, an evaluation, a geometry and a fragment shader, in that order",
);
const NO_EVALUATION: Error = Error::invalid("a control shader needs an evaluation shader after it");
/// Only passed from a stage's first attempt to its second.
const NEEDS_CONTROL: Error = Error::invalid("the evaluation shader needs to know what the control shader declares");

/// The programs of linked stages.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Pipeline<'m> {
    /// The vertex shader. Its `peak_bytes` is enough for the pipeline.
    pub vertex: Program<'m>,
    /// The control shader, or the [default one](crate::r600::default_control_shader) if only an evaluation shader was given.
    pub control: Option<Program<'m>>,
    /// The evaluation shader.
    pub evaluation: Option<Program<'m>>,
    /// The geometry shader, with its copy shader.
    pub geometry: Option<Program<'m>>,
    /// The fragment shader.
    pub fragment: Option<Program<'m>>,
}

impl<'m> Pipeline<'m> {
    /// Each stage that it has, in order.
    pub fn programs(&self) -> impl Iterator<Item = (Stage, &Program<'m>)> {
        let all = [
            Some(&self.vertex),
            self.control.as_ref(),
            self.evaluation.as_ref(),
            self.geometry.as_ref(),
            self.fragment.as_ref(),
        ];
        Stage::ALL.iter().copied().zip(all).filter_map(|(stage, program)| Some((stage, program?)))
    }

    /// The registers that depend on several stages. `patches` counts only with tessellation.
    ///
    /// # Errors
    /// Such patches do not fit the LDS.
    pub fn registers(&self, patches: Patches) -> Result<PipelineRegisters> {
        let mut stages = heapless::Vec::<&Registers, MOST_STAGES>::new();
        for (_, program) in self.programs() {
            stages.push(&program.registers).map_err(|_| OUT_OF_ORDER)?;
        }
        PipelineRegisters::new(&stages, patches)
    }
}

/// Compiles two to five shaders, in the order of their stages in `inputs` and `options`, and links them: each loses the
/// varyings that no later stage reads and nothing captures, with the work that feeds them, and the rest are packed.
///
/// The first is a vertex shader. To give each stage slots or a register budget of its own, compile them by hand from the
/// last to the first, with [`Target::packs_inputs`] and each for [`Target::linked_to`] the next.
pub fn compile_pipeline<'m>(
    inputs: &[&[u8]],
    memory: &'m mut [u8],
    options: &[&Options],
    target: &Target,
) -> Result<Pipeline<'m>, PairError> {
    compile_pipeline_then(inputs, memory, options, target, &mut |_, _| Ok(()))
}

/// As [`compile_pipeline`], and lends `then` each given shader's program and optimised IR, from the last to the first.
pub fn compile_pipeline_then<'m>(
    inputs: &[&[u8]],
    memory: &'m mut [u8],
    options: &[&Options],
    target: &Target,
    then: &mut dyn FnMut(&Program<'m>, &Ir) -> Result<()>,
) -> Result<Pipeline<'m>, PairError> {
    let refuse = |error| PairError { stage: Stage::Vertex, error };
    if !(2..=MOST_STAGES).contains(&inputs.len()) || inputs.len() != options.len() {
        return Err(refuse(Error::invalid("a pipeline has two to five shaders, each with its options")));
    }
    let target = Target { fragment_inputs: None, reader: None, packs_inputs: true, ..*target };
    let mut linker = Linker {
        shaders: inputs.len(),
        whole: memory.len(),
        memory,
        target,
        programs: [None; _],
        next: None,
        next_names: NamedInputs::default(),
        stage: Stage::Vertex,
        has_asked_for_control: false,
        peak_bytes: 0,
    };
    let mut stages = inputs.iter().copied().zip(options.iter().copied()).rev().peekable();
    while let Some(shader) = stages.next() {
        let before = stages.peek().copied();
        if before.is_none() && linker.next == Some(Stage::TessellationEvaluation) {
            linker.add_default_control().map_err(|refusal| linker.explain(refusal, shader))?;
        }
        linker.add(shader, before, then)?;
    }
    let [Some(mut vertex), control, evaluation, geometry, fragment] = linker.programs else {
        return Err(refuse(OUT_OF_ORDER));
    };
    vertex.peak_bytes = linker.peak_bytes;
    let pipeline = Pipeline { vertex, control, evaluation, geometry, fragment };
    if evaluation.is_some() {
        let checked = pipeline.registers(Patches::of(target.key.patch_vertices.unwrap_or(1)));
        checked.map_err(|error| PairError { stage: Stage::TessellationControl, error })?;
    }
    Ok(pipeline)
}

type Shader<'i> = (&'i [u8], &'i Options<'i>);

struct Linker<'m, 't> {
    /// How many were given.
    shaders: usize,
    /// What the programs so far do not lie in, of `whole` bytes.
    memory: &'m mut [u8],
    whole: usize,
    target: Target<'t>,
    /// By stage.
    programs: [Option<Program<'m>>; MOST_STAGES],
    /// The stage that was compiled last.
    next: Option<Stage>,
    next_names: NamedInputs,
    /// That of the shader in hand.
    stage: Stage,
    /// Whether the evaluation shader has turned out to [need](needs_control) what the control shader declares.
    has_asked_for_control: bool,
    peak_bytes: usize,
}

impl<'m: 't, 't> Linker<'m, 't> {
    fn linked_target(&self) -> Result<Target<'t>> {
        let next = self.next.and_then(|stage| *self.programs.get(stage as usize)?);
        next.map_or(Ok(self.target), |next| self.target.linked_to(&next))
    }

    fn add_default_control(&mut self) -> Result<(), PairError> {
        let (stage, kept) = (Stage::TessellationControl, self.whole - self.memory.len());
        let arena = Arena::new(core::mem::take(&mut self.memory), Buffer::Arena);
        let program = self.linked_target().and_then(|target| default_control_shader_in(&arena, &target));
        self.memory = arena.into_unused();
        self.keep(stage, kept, program)
    }

    /// The default control shader is made before the `first` shader is read, which may not be a vertex shader.
    fn explain(&mut self, refusal: PairError, (first, options): Shader) -> PairError {
        match with_ir(first, self.memory, &options.quiet(), |ir, _| Ok(ir.stage())) {
            Ok(stage) if stage != Stage::Vertex => PairError { stage, error: OUT_OF_ORDER },
            _ => refusal,
        }
    }

    fn add(
        &mut self,
        shader: Shader,
        before: Option<Shader>,
        then: &mut dyn FnMut(&Program<'m>, &Ir) -> Result<()>,
    ) -> Result<(), PairError> {
        let kept = self.whole - self.memory.len();
        // A shader that cannot be read is named by the place that it has.
        self.stage = match self.next {
            _ if before.is_none() => Stage::Vertex,
            None => Stage::Fragment,
            Some(next) => Stage::ALL.get((next as usize).saturating_sub(1)).copied().unwrap_or(Stage::Vertex),
        };
        let program = self.linked_target().and_then(|mut target| {
            // Under GX2 three stages are a vertex, a geometry and a fragment shader, and they share the registers.
            if target.abi == Abi::Gx2 && self.next.is_none() && self.shaders > 2 {
                target.max_gprs = target.max_gprs.or(Some(PIXEL_REGISTERS_AFTER_GEOMETRY));
            }
            let had_asked = self.has_asked_for_control;
            let first = self.compile(shader, &target, before.is_some(), then);
            if had_asked == self.has_asked_for_control {
                return first;
            }
            let key = self.key_after(before, &target)?;
            self.compile(shader, &Target { key, ..target }, true, then)
        });
        self.keep(self.stage, kept, program)
    }

    /// `is_later` says that it is not the first of the pipeline.
    fn compile(
        &mut self,
        (input, options): Shader,
        target: &Target,
        is_later: bool,
        then: &mut dyn FnMut(&Program<'m>, &Ir) -> Result<()>,
    ) -> Result<Program<'m>> {
        let (names, next) = (NamedInputs::default(), self.next);
        let input = Input::new(input).linked(
            (!is_later).then_some(Stage::Vertex),
            is_later.then_some(&names),
            Some(&self.next_names),
        );
        let later_bindings = &self.programs.map(|program| program.map_or(&[][..], |program| program.bindings));
        let target = &Target { later_bindings, ..*target };
        let arena = input.arena(core::mem::take(&mut self.memory))?;
        let mut admit = |ir: &Ir| {
            self.stage = ir.stage();
            let is_in_order = match next {
                _ if is_later == (ir.stage() == Stage::Vertex) || ir.stage() as usize >= MOST_STAGES => false,
                Some(next) => (ir.stage() as u8) < next as u8,
                None => true,
            };
            if !is_in_order {
                return Err(OUT_OF_ORDER);
            } else if ir.stage() == Stage::TessellationControl && next != Some(Stage::TessellationEvaluation) {
                return Err(NO_EVALUATION);
            }
            let asks = !self.has_asked_for_control && needs_control(ir, target);
            self.has_asked_for_control |= asks;
            if asks { Err(NEEDS_CONTROL) } else { Ok(()) }
        };
        let compiled = compile_in(&arena, input, &mut admit, options, target, Inspection::new(options.validate));
        let result = compiled.and_then(|(program, ir)| then(&program, &ir).and(ir.faults().check()).map(|()| program));
        self.memory = arena.into_unused();
        if result.is_ok() {
            self.next_names = names;
        }
        result
    }

    /// The key for an evaluation shader, with what the shader `before` it declares, if that is a control shader.
    fn key_after(&mut self, before: Option<Shader>, target: &Target) -> Result<PipelineKey> {
        let Some((input, options)) = before else { return Ok(target.key) };
        let key = with_ir(input, self.memory, &options.quiet().for_target(target), |ir, arena| {
            self.peak_bytes = self.peak_bytes.max(arena.peak_bytes());
            let is_control = ir.stage() == Stage::TessellationControl;
            let vertices = u8::try_from(ir.info().output_vertices.get()).ok();
            let key = PipelineKey { domain: tessellator(ir, target).domain, patch_vertices: vertices, ..target.key };
            Ok(if is_control { key } else { target.key })
        });
        // A shader that cannot be read is refused when its turn comes.
        key.or_else(|error| if error.room().is_some() { Err(error) } else { Ok(target.key) })
    }

    fn keep(&mut self, stage: Stage, kept: usize, program: Result<Program<'m>>) -> Result<(), PairError> {
        let with_kept = |error: Error| {
            error.room().map_or(error, |(buffer, bytes)| Error::no_room(buffer, bytes.saturating_add(kept)))
        };
        let program = program.map_err(|error| PairError { stage, error: with_kept(error) })?;
        self.peak_bytes = self.peak_bytes.max(program.peak_bytes + kept);
        *self.programs.get_mut(stage as usize).ok_or(PairError { stage, error: OUT_OF_ORDER })? = Some(program);
        self.next = Some(stage);
        Ok(())
    }
}

/// The control shader may be the one that declares the domain, and it decides how many vertices a patch has.
fn needs_control(ir: &Ir, target: &Target) -> bool {
    let asks_for_vertices = || ir.variables().any(|(_, variable)| variable.is_built_in(BuiltIn::PatchVertices));
    ir.stage() == Stage::TessellationEvaluation && (tessellator(ir, target).domain.is_none() || asks_for_vertices())
}
