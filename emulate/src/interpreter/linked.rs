//! Runs the stages of a pipeline one after another, from a primitive's vertices to the rasteriser's input.
//!
//! Varyings meet by location. A fragment shader is not run: it only says which varyings are kept.

use std::collections::{BTreeMap, BTreeSet};

use shaderkiln::internal::invalid;
use shaderkiln::ir::{Ir, Modes, Op, Space, Stage, Type, Value};
use shaderkiln::r600::registers::Domain;
use shaderkiln::{Options, memory_estimate, with_ir};
use spirv::BuiltIn;

use super::Interpreter;
use crate::declaration::{built_in, domain, input_vertices};
use crate::outcome::LEVELS;
use crate::{Case, Event, FIRST_BUILT_IN, Invocation, Outcome, Output, Result, Word, operands};

const PRIMITIVE_ID: u32 = FIRST_BUILT_IN + BuiltIn::PrimitiveId as u32;

/// The shaders of a pipeline, ready to run.
pub struct Linked<'i> {
    /// The domain, if neither tessellation shader declares it.
    pub domain: Option<Domain>,
    stages: Vec<Interpreter<'i>>,
}

/// Reads shaders of any form, and lends them all to `work` at once.
pub fn with_stages<R>(
    inputs: &[impl AsRef<[u8]>],
    options: &Options,
    work: impl FnOnce(&[&Ir]) -> Result<R>,
) -> Result<R> {
    fn read<R>(
        inputs: &[&[u8]],
        options: &Options,
        earlier: &[&Ir],
        work: impl FnOnce(&[&Ir]) -> Result<R>,
    ) -> Result<R> {
        /// Reading takes less than a compile, but a module's calls are inlined.
        const SPARE_BYTES: usize = 1 << 20;
        let [input, rest @ ..] = inputs else { return work(earlier) };
        let mut memory = vec![0; memory_estimate(input.len()) + SPARE_BYTES];
        with_ir(input, &mut memory, options, |ir, _| read(rest, options, &[earlier, &[ir]].concat(), work))
    }
    read(&Vec::from_iter(inputs.iter().map(AsRef::as_ref)), options, &[], work)
}

/// The outputs of one vertex.
type Shaded = Vec<Output>;

fn numbered(vertices: &[Shaded]) -> Vec<Output> {
    let each = (0..).zip(vertices);
    each.flat_map(|(index, outputs)| outputs.iter().map(move |output| Output { index, ..output.clone() })).collect()
}

impl<'i> Linked<'i> {
    /// `stages` are in order, and start with a vertex shader.
    pub fn new(stages: Vec<Interpreter<'i>>) -> Result<Self> {
        let order: Vec<_> = stages.iter().map(|stage| stage.ir.stage() as u8).collect();
        let has = |stage: Stage| order.contains(&(stage as u8));
        let is_sound = has(Stage::Vertex)
            && order.is_sorted_by(|a, b| a < b)
            && order.last() <= Some(&(Stage::Fragment as u8))
            && (has(Stage::TessellationEvaluation) || !has(Stage::TessellationControl));
        const ORDER: &str = "a pipeline to run is a vertex shader and later stages in order, with an evaluation shader after a control shader";
        if is_sound { Ok(Self { domain: None, stages }) } else { Err(invalid(ORDER)) }
    }

    fn stage(&self, stage: Stage) -> Option<&Interpreter<'i>> {
        self.stages.iter().find(|each| each.ir.stage() == stage)
    }

    /// Runs each invocation of `case`, which is one primitive or patch.
    pub fn run(&self, case: &Case) -> Result<Vec<Outcome>> {
        case.invocations.iter().map(|primitive| self.invoke(primitive)).collect()
    }

    fn invoke(&self, primitive: &Invocation) -> Result<Outcome> {
        let mut flight = Flight { given: primitive, next: primitive.clone(), outcome: Outcome::default() };
        let (evaluation, geometry) = (self.stage(Stage::TessellationEvaluation), self.stage(Stage::Geometry));
        let mut corners = match (evaluation, geometry) {
            (None, Some(geometry)) => input_vertices(geometry.ir),
            _ => primitive.vertex_count(),
        };
        let mut vertices = Vec::new();
        for vertex in 0..corners {
            let Invocation { inputs, built_ins, .. } = primitive.vertex(vertex);
            (flight.next.inputs, flight.next.built_ins) = (inputs, built_ins);
            vertices.push(flight.run(&self.stages[0])?);
        }
        if let Some(evaluation) = evaluation {
            (vertices, corners) = self.tessellate(&mut flight, evaluation, &vertices)?;
        }
        match geometry {
            Some(geometry) => flight.amplify(geometry, vertices.chunks_exact(corners as usize))?,
            None => flight.outcome.outputs = numbered(&vertices),
        }
        if let Some(fragment) = self.stage(Stage::Fragment) {
            let read = inputs_read(fragment.ir);
            if geometry.is_none() && read.contains_key(&PRIMITIVE_ID) {
                let id = vec![primitive.built_in(BuiltIn::PrimitiveId, 0).bits.into()];
                let ids = (0..vertices.len() as u32).map(|index| Output::new(PRIMITIVE_ID, index, id.clone()));
                flight.outcome.outputs.extend(ids);
            }
            flight.outcome.keep_first_stream();
            flight.outcome.outputs.retain_mut(|output| keep(output, &read));
        }
        flight.outcome.outputs.sort_by_key(|output| (output.index, output.location));
        flight.outcome.outputs.retain(Output::is_defined);
        Ok(flight.outcome)
    }

    /// Gives a vertex for each domain point, and how many of them make a primitive.
    fn tessellate(
        &self,
        flight: &mut Flight,
        evaluation: &Interpreter,
        vertices: &[Shaded],
    ) -> Result<(Vec<Shaded>, u32)> {
        let (given, control) = (flight.given, self.stage(Stage::TessellationControl));
        let both = || control.into_iter().chain([evaluation]);
        let declared = both().find_map(|stage| domain(stage.ir));
        let domain = declared.or(self.domain).ok_or(invalid("no shader declares the domain"))?;
        flight.receive(numbered(vertices));
        flight.set(BuiltIn::PatchVertices, [vertices.len() as u32]);
        let patch = match control {
            Some(control) => {
                let patch = flight.run(control)?;
                flight.set(BuiltIn::PatchVertices, [control.ir.header().output_vertices.into()]);
                patch
            }
            None => {
                let default = |(name, count)| {
                    let level = |word| Word { is_float: true, ..given.built_in(name, word).bits.into() };
                    Output::new(FIRST_BUILT_IN + name as u32, 0, (0..count).map(level).collect())
                };
                numbered(vertices).into_iter().chain(LEVELS.map(default)).collect()
            }
        };
        flight.outcome.events.push(Event::tessellate(domain, |name, word| {
            let levels = patch.iter().find(|output| output.location == FIRST_BUILT_IN + name as u32);
            levels.and_then(|levels| levels.words.get(word).copied()).unwrap_or_default()
        }));
        flight.next.received = Some(patch);
        flight.outcome.captures.clear();
        let mut points = Vec::new();
        for [u, v] in given.domain_points() {
            let third = if domain == Domain::Triangles { 1.0 - u - v } else { 0.0 };
            flight.set(BuiltIn::TessCoord, [u, v, third].map(f32::to_bits));
            points.push(flight.run(evaluation)?);
        }
        let makes_points = both().any(|stage| stage.ir.header().modes.contains(Modes::POINT_MODE));
        Ok((points, if makes_points { 1 } else { 2 + u32::from(domain != Domain::Isolines) }))
    }
}

/// One primitive on its way.
struct Flight<'f> {
    given: &'f Invocation,
    /// What the next shader runs on.
    next: Invocation,
    outcome: Outcome,
}

impl Flight<'_> {
    /// Starts a later stage, so that the one before captures nothing.
    fn receive(&mut self, outputs: Vec<Output>) {
        (self.next.received, self.next.built_ins) = (Some(outputs), self.given.built_ins.clone());
        self.outcome.captures.clear();
    }

    fn set<const N: usize>(&mut self, name: BuiltIn, words: [u32; N]) {
        self.next.built_ins.insert(format!("{name:?}"), words.into());
    }

    /// Gives the outputs of one invocation, and adds all else that it did to the outcome.
    fn run(&mut self, stage: &Interpreter) -> Result<Vec<Output>> {
        let (own, all) = (stage.invoke(&self.next)?, &mut self.outcome);
        for (buffer, contents) in self.next.buffers.iter_mut().zip(&own.buffers) {
            buffer.words = contents.words.iter().map(|word| word.bits).collect();
        }
        own.captures.into_iter().for_each(|capture| all.capture(capture.buffer, capture.words));
        all.events.extend(own.events);
        all.executed += own.executed;
        (all.buffers, all.possible_outputs) = (own.buffers, own.possible_outputs);
        all.is_lost |= own.is_lost;
        all.unspecified |= own.unspecified;
        all.breaks_a_claim |= own.breaks_a_claim;
        Ok(own.outputs)
    }

    fn amplify<'v>(&mut self, geometry: &Interpreter, primitives: impl Iterator<Item = &'v [Shaded]>) -> Result<()> {
        let mut earlier = Vec::new();
        for vertices in primitives {
            self.receive(numbered(vertices));
            self.outcome.captures = earlier;
            for instance in 0..geometry.ir.header().invocations.max(1) {
                self.set(BuiltIn::InvocationId, [instance.into()]);
                let first = self.outcome.emitted();
                let outputs = self.run(geometry)?;
                self.outcome
                    .outputs
                    .extend(outputs.into_iter().map(|each| Output { index: first + each.index, ..each }));
            }
            earlier = self.outcome.captures.clone();
        }
        self.outcome.captures = earlier;
        Ok(())
    }
}

/// Clears what the fragment shader does not read of an output, and says whether the rasteriser gets it.
fn keep(output: &mut Output, read: &BTreeMap<u32, u8>) -> bool {
    if output.location >= FIRST_BUILT_IN {
        return output.location != PRIMITIVE_ID || read.contains_key(&PRIMITIVE_ID);
    }
    output.mask(read.get(&output.location).copied().unwrap_or(0));
    true
}

/// The values that a store, a branch or any other effect depends on.
fn live_values(ir: &Ir) -> BTreeSet<u16> {
    let has_effect = |&value: &Value| match ir[value].op() {
        Op::Element => false,
        op => ir[value].ty() == Type::VOID || matches!(op, Op::Atomic | Op::ImageAtomic),
    };
    let (mut waiting, mut live): (Vec<_>, _) = (ir.body().filter(has_effect).collect(), BTreeSet::new());
    while let Some(value) = waiting.pop() {
        if value.is_some() && live.insert(value.id()) {
            waiting.extend(ir.operands(value));
        }
    }
    live
}

/// By location, a bit for each component that a fragment shader reads.
fn inputs_read(ir: &Ir) -> BTreeMap<u32, u8> {
    let (live, mut lanes_used, mut read) = (live_values(ir), BTreeMap::<u16, u32>::new(), BTreeMap::new());
    let body = || ir.body().filter(|value| live.contains(&value.id()));
    for user in body() {
        let lanes = if ir[user].op() == Op::Extract { 1 << ir[user].immediate() } else { u32::MAX };
        ir.operands(user).iter().for_each(|operand| *lanes_used.entry(operand.id()).or_default() |= lanes);
    }
    for load in body().filter(|&value| matches!(ir[value].op(), Op::Load | Op::Interpolate)) {
        let operands::Access { base, offset, .. } = operands::access(ir, load);
        let input = ir.declaration(base);
        if ir[base].ty() == Type::I64 || input.space != Space::Input {
            continue;
        } else if built_in(&input).is_some() {
            read.insert(FIRST_BUILT_IN + input.location, u8::MAX);
            continue;
        }
        // A run-time offset may name any element, and its constant part names the place in one.
        let step = input.ty.bytes().max(1).next_multiple_of(16);
        let addend = (ir[offset].op() == Op::IAdd).then(|| ir.constant(ir.operand(offset, 1))).flatten();
        let starts: Vec<_> = match ir.constant(offset) {
            Some(offset) => vec![offset as u32],
            None => (addend.unwrap_or(0) as u32 % step..input.bytes).step_by(step as usize).collect(),
        };
        let (size, used) = (ir[load].ty().scalar().bytes().max(4), lanes_used.get(&load.id()).copied().unwrap_or(0));
        let bytes = (0..size * ir[load].ty().lanes() as u32).filter(|byte| used >> (byte / size) & 1 == 1);
        for byte in starts.into_iter().flat_map(|start| bytes.clone().map(move |byte| start.saturating_add(byte))) {
            let dword = u32::from(input.component) + byte / 4;
            *read.entry(input.location.saturating_add(dword / 4)).or_default() |= 1 << (dword % 4);
        }
    }
    read
}
