//! Turns what the hardware's stages have given into an outcome, as the interpreter would state it.

use shaderkiln::ir::Op;
use shaderkiln::r600::registers::{Domain, StageRegisters};
use shaderkiln::r600::{Chip, Program, Registers, RingOutput, Varying};
use spirv::BuiltIn;

use super::varyings::{gather, if_written, unpack};
use crate::draw::{collect, word};
use crate::outcome::IdleCuts;
use crate::simulator::{self, Cause, Drawn, Emission, Target, UNSENT, Value};
use crate::{Event, FIRST_BUILT_IN, Outcome, Output, Word};

/// Adds one vertex's records to the stream-out buffers, which start as zeros.
pub(crate) fn add_captures(outcome: &mut Outcome, shaded: &simulator::Invocation) {
    for (buffer, record) in (0..).zip(&shaded.captured).filter(|(_, record)| !record.is_empty()) {
        let held = |&value: &Value| if value == UNSENT { 0.into() } else { word(if_written(value)) };
        outcome.capture(buffer, record.iter().map(held).collect());
    }
}

/// The factor that the hardware takes for one level, if the domain has that level.
pub(super) fn factor(factors: &[Value], name: BuiltIn, level: usize) -> Option<Value> {
    let outer = (factors.len() / 2 + 1).min(factors.len());
    let (outer, inner) = factors.split_at(outer);
    match name {
        // Isolines have theirs the other way round.
        BuiltIn::TessLevelOuter if inner.is_empty() => outer.iter().rev().nth(level),
        BuiltIn::TessLevelOuter => outer.get(level),
        _ => inner.get(level),
    }
    .copied()
}

/// The outcome of one primitive. `registers` are those of the VS stage, and `outputs` names its parameters.
///
/// Stream 0 is what the VS stage exports. With `ring`, a geometry shader's, there are events too, and the outputs of
/// the other streams are read from there.
pub fn rasteriser_input(
    drawn: &Drawn,
    registers: &Registers,
    outputs: &[Varying],
    ring: Option<&[RingOutput]>,
) -> Outcome {
    let mut outcome = Outcome { is_simulated: true, ..Outcome::default() };
    if let Some(&domain) =
        [Domain::Isolines, Domain::Triangles, Domain::Quads].get((drawn.factors.len() / 2).wrapping_sub(1))
    {
        let level =
            |name, level| factor(&drawn.factors, name, level).map_or(Word::default(), |value| word(if_written(value)));
        outcome.events.push(Event::tessellate(domain, |name, word| Word { is_float: true, ..level(name, word) }));
    }
    let mut index = 0;
    for emission in drawn.runs.iter().flatten() {
        let (op, stream) = match emission {
            Emission::Cut(stream) => (Op::EndPrimitive, *stream),
            Emission::Vertex { stream, ring: item, shaded } => {
                let in_stream = ring.unwrap_or_default().iter().filter(|output| output.stream == *stream);
                outcome.outputs.extend(match stream {
                    0 => exported(registers, outputs, shaded, index),
                    _ => unpack(in_stream.map(as_varying), item, index),
                });
                outcome.poison = outcome.poison.or(shaded.poison().map(|(_, poison)| poison.to_string()));
                add_captures(&mut outcome, shaded);
                index += 1;
                (Op::EmitVertex, *stream)
            }
        };
        outcome.events.extend(ring.map(|_| Event::new(op, vec![u32::from(stream).into()])));
    }
    outcome
}

fn as_varying(output: &RingOutput) -> Varying {
    let mut varying = Varying::default();
    (varying.location, varying.components, varying.slot) = (output.location, output.components, output.dword);
    varying
}

fn exported(registers: &Registers, outputs: &[Varying], shaded: &simulator::Invocation, index: u32) -> Vec<Output> {
    let mut shaded = shaded.clone();
    shaded.exports.values_mut().for_each(|values| *values = values.map(if_written));
    let mut exported = collect(registers, outputs, &shaded).outputs;
    exported.iter_mut().for_each(|output| output.index = index);
    // A built-in that is also a parameter has only one right value.
    let built_ins = outputs.iter().filter(|output| output.location >= Varying::CLIP_DISTANCES).flat_map(|&output| {
        let values = shaded.exports.get(&Target::Parameter(output.semantic)).copied().unwrap_or([UNSENT; 4]);
        (0..4)
            .filter(move |component| output.components >> component & 1 == 1)
            .map(move |component| (output, component, values[component]))
    });
    for parameter in gather(built_ins, index) {
        match exported.iter_mut().find(|output| output.location == parameter.location) {
            Some(output) => {
                let both = output
                    .words
                    .iter_mut()
                    .zip(parameter.words)
                    .filter(|(own, other)| own.defined & other.defined != 0);
                both.filter(|(own, other)| own.bits != other.bits)
                    .for_each(|(own, _)| *own = word(Cause::Input.poison()));
            }
            None if parameter.location == FIRST_BUILT_IN + BuiltIn::PrimitiveId as u32 => exported.push(parameter),
            None => {}
        }
    }
    exported.sort_by_key(|output| output.location);
    exported
}

/// The same for one of our programs, which is the last before the rasteriser, with those of its `outputs` that count.
pub(super) fn of_program(drawn: &Drawn, program: &Program, outputs: &[Varying]) -> Outcome {
    let (Some(copy), StageRegisters::Geometry(geometry)) = (&program.copy_shader, &program.registers.stage) else {
        return rasteriser_input(drawn, &program.registers, outputs, None);
    };
    let mut outcome = rasteriser_input(drawn, &copy.registers, outputs, Some(copy.ring));
    // A position is exported even if the shader has none.
    if !copy.ring.iter().any(|output| output.location == Varying::POSITION) {
        outcome.outputs.retain(|output| output.location != FIRST_BUILT_IN + BuiltIn::Position as u32);
    }
    if program.registers.chip == Chip::Latte {
        outcome.idle_cuts = if geometry.out_prim_type == 0 { IdleCuts::All } else { IdleCuts::Last };
    }
    outcome
}
