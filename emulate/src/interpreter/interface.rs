//! What a thread gets from its case, and what the case gets back.

use std::collections::BTreeMap;
use std::ops::Range;

use shaderkiln::internal::float;
use shaderkiln::ir::{Declaration, Ir, Modes, Op, Resource, Space, Stage, Type, Value, VariableFlags};
use spirv::BuiltIn;

use super::memory::Memory;
use super::schedule::variable_of;
use super::schedule::{Local, Run, unflatten};
use super::thread::Components;
use super::{Arithmetic, Scalar};
use crate::Result;
use crate::declaration::built_in;
use crate::operands::{self, Interpolate};
use crate::{Contents, FIRST_BUILT_IN, Outcome, Output, Plane, Word};

const COMPONENTS: usize = 4;
const UNINTERPOLATED: VariableFlags =
    VariableFlags::FLAT.union(VariableFlags::PER_VERTEX).union(VariableFlags::PER_PRIMITIVE);

impl Run<'_> {
    pub(super) fn is_quad(&self) -> bool {
        self.shader.ir.stage() == Stage::Fragment
    }

    /// An input variable as `thread` sees it, at `offset` from its pixel's centre.
    pub(super) fn input(&self, thread: usize, variable: &Declaration, vertex: u32, offset: [f32; 2]) -> Memory {
        let count = variable.bytes.div_ceil(4) as usize;
        if let Some(received) = self.invocation.received.as_ref().filter(|_| is_varying(variable)) {
            return receive(received, variable, vertex);
        }
        let word = |word| self.input_word(thread, variable, vertex, word, offset);
        Memory::from_words(&(0..count).map(word).collect::<Vec<_>>())
    }

    fn input_word(&self, thread: usize, variable: &Declaration, vertex: u32, word: usize, offset: [f32; 2]) -> u32 {
        let plane = match built_in(variable) {
            Some(built_in) => match self.system_value(thread, built_in) {
                Some(words) => Plane { bits: words.get(word).copied().unwrap_or(0), slopes: [0.0; 2] },
                None => self.invocation.vertex_built_in(vertex, built_in, word, variable.bytes as usize / 4),
            },
            None => {
                let first = 4 * u64::from(variable.location) + u64::from(variable.component);
                self.invocation.input(vertex, first + word as u64)
            }
        };
        let is_smooth = self.is_quad()
            && matches!(variable.ty.scalar(), Type::F32 | Type::F16)
            && !variable.flags.intersects(UNINTERPOLATED);
        let place = [(thread & 1) as f32 + offset[0], (thread >> 1) as f32 + offset[1]];
        let bits = if is_smooth { plane.at(place) } else { plane.bits };
        let bits = narrowed(variable, bits);
        let is_whole_centre = built_in(variable) == Some(BuiltIn::FragCoord)
            && word < 2
            && self.shader.ir.header().modes.contains(Modes::PIXEL_CENTER_INTEGER);
        if is_whole_centre { (f32::from_bits(bits) - 0.5).to_bits() } else { bits }
    }

    /// The built-ins that follow from a thread's place in the run.
    fn system_value(&self, thread: usize, built_in: BuiltIn) -> Option<[u32; 4]> {
        let (size, index) = (self.workgroup_size(), thread as u32);
        let local = unflatten(index, size);
        let [x, y, z] = match built_in {
            BuiltIn::HelperInvocation => [(thread != 0).into(); 3],
            // The case has the whole pixel's coverage.
            BuiltIn::SampleMask if shades_each_sample(self.shader.ir) => {
                [self.invocation.built_in(built_in, 0).bits & self.invocation.sample_bit(), 0, 0]
            }
            BuiltIn::LocalInvocationIndex => [index; 3],
            BuiltIn::InvocationId if self.shader.ir.stage() == Stage::TessellationControl => [index; 3],
            BuiltIn::LocalInvocationId => local,
            BuiltIn::WorkgroupId => self.workgroup,
            BuiltIn::NumWorkgroups => self.workgroups(),
            BuiltIn::WorkgroupSize => size,
            BuiltIn::GlobalInvocationId => [0, 1, 2].map(|axis| self.workgroup[axis] * size[axis] + local[axis]),
            _ => return self.subgroup_built_in(thread, built_in),
        };
        Some([x, y, z, 0])
    }

    /// A pixel has one sample and is wholly covered, so only an offset moves from its centre.
    pub(super) fn interpolate(&self, thread: usize, at: Value) -> Components {
        let ir = self.shader.ir;
        let Interpolate { input, offset: first, position } = operands::interpolate(ir, at);
        let (offset, is_defined) = match *self.components(thread, position) {
            [x, y] => ([x.float(), y.float()], x.is_defined() && y.is_defined()),
            _ => ([0.0; 2], true),
        };
        let first = self.scalar(thread, first).bits as usize / 4;
        let component =
            |component| Scalar::defined(self.input_word(thread, &ir.declaration(input), 0, first + component, offset));
        (0..ir[at].ty().lanes()).map(|index| component(index).provided(is_defined)).collect()
    }

    pub(super) fn into_outcome(mut self) -> Result<Outcome> {
        let ir = self.shader.ir;
        if ir.stage().is_ray_tracing() {
            self.leave_regions()?;
            self.hand_back()?;
        } else if ir.stage() != Stage::Geometry && !self.outcome.discarded {
            self.publish_urb();
            self.outcome.outputs = self.outputs(0);
            self.capture(0);
        }
        self.outcome.unspecified = self.outcome.is_lost || (self.lacked_a_neighbour.get() && self.wrote_an_open_word());
        self.outcome.possible_outputs = self.possible_outputs();
        self.keep_records();
        let buffers = self.invocation.buffers.iter().zip(&self.buffers);
        let buffers = buffers.map(|(buffer, memory)| Contents {
            at: buffer.at,
            words: memory.words().map(|(word, _)| self.observed(word)).collect(),
        });
        let is_storage = |set: u32, binding: u32| {
            let is_bound = |image: &Declaration| (image.set, image.binding) == (set, binding);
            ir.declarations().any(|(_, image)| image.resource == Resource::StorageImage && is_bound(&image))
        };
        let images = self.images.iter().filter(|(at, _)| is_storage(at.set, at.binding)).map(|(&at, image)| {
            let word = |&bits: &u32| Word { is_float: !image.shape().integer, ..bits.into() };
            Contents { at, words: image.texels().as_flattened().iter().map(word).collect() }
        });
        Ok(Outcome { buffers: buffers.collect(), images: images.collect(), ..self.outcome })
    }

    /// Whether an output or a buffer was given a value that the shader does not define.
    fn wrote_an_open_word(&self) -> bool {
        let is_output = |local: &Local| {
            local.owner == Some(0)
                && self.shader.ir.declaration(variable_of(self.shader.ir, local)).space == Space::Output
        };
        let outputs = self.locals.iter().filter(|(local, _)| is_output(local) && !self.outcome.discarded);
        let mut words = outputs.map(|(_, memory)| memory).chain(&self.buffers).flat_map(Memory::words);
        words.any(|(word, is_written)| is_written && word.defined != u32::MAX)
    }

    /// The locations of each output variable that the shader stores to on some path.
    fn possible_outputs(&self) -> Vec<Range<u32>> {
        let ir = self.shader.ir;
        let stored = ir
            .body()
            .filter(|&value| ir[value].op() == Op::Store)
            .map(|store| ir.declaration(operands::access(ir, store).base));
        let locations = |output: Declaration| {
            let (first, count) = match built_in(&output) {
                Some(_) => (FIRST_BUILT_IN + output.location, 1),
                None => (output.location, (output.bytes / 4 + u32::from(output.component)).div_ceil(4)),
            };
            first..first.saturating_add(count)
        };
        stored.filter(|variable| variable.space == Space::Output).map(locations).collect()
    }

    /// On a chip, a move may flush a denormal or keep it.
    pub(super) fn observed(&self, word: Word) -> Word {
        let may_flush = matches!(self.shader.arithmetic, Arithmetic::Chip(_))
            && word.is_float
            && f32::from_bits(word.bits).is_subnormal();
        if may_flush { Word { defined: 0, ..word } } else { word }
    }

    pub(super) fn outputs(&self, stream: u8) -> Vec<Output> {
        let mut outputs = BTreeMap::<(u32, u32), Vec<Word>>::new();
        for (local, memory) in self.locals.iter().filter(|(local, _)| local.owner.is_none_or(|owner| owner == 0)) {
            let variable = self.shader.ir.declaration(variable_of(self.shader.ir, local));
            let (first, index) = (variable.location, u32::from(variable.index) + local.element);
            // Early tests have already used the pixel's own depth and the pipeline's stencil reference.
            let is_too_late = self.shader.ir.header().modes.contains(Modes::EARLY_FRAGMENT_TESTS)
                && matches!(built_in(&variable), Some(BuiltIn::FragDepth | BuiltIn::FragStencilRefEXT));
            if variable.space != Space::Output || variable.stream != stream || is_too_late {
                continue;
            }
            for (place, (word, _)) in memory.words().enumerate().filter(|(_, (_, is_written))| *is_written) {
                let (location, length, place) = match built_in(&variable) {
                    Some(_) => (FIRST_BUILT_IN + first, memory.len().div_ceil(4) as usize, place),
                    None => {
                        let place = place + usize::from(variable.component);
                        (first.wrapping_add((place / COMPONENTS) as u32), COMPONENTS, place % COMPONENTS)
                    }
                };
                let words = outputs.entry((location, index)).or_default();
                words.resize(words.len().max(length), Word::default());
                words[place] = self.observed(widened(&variable, word));
            }
        }
        outputs.into_iter().map(|((location, index), words)| Output::new(location, index, words)).collect()
    }
}

/// Whether an input is an output of the stage before.
fn is_varying(input: &Declaration) -> bool {
    input.flags.contains(VariableFlags::ELEMENTS)
        || matches!(built_in(input), None | Some(BuiltIn::TessLevelOuter | BuiltIn::TessLevelInner))
}

/// An input as the stage before has left it among its `outputs`.
fn receive(outputs: &[Output], input: &Declaration, vertex: u32) -> Memory {
    let mut memory = Memory::zeros(input.bytes.next_multiple_of(4) as usize, false);
    for word in 0..input.bytes.div_ceil(4) {
        let (location, place) = match (built_in(input), word + u32::from(input.component)) {
            (Some(_), _) => (FIRST_BUILT_IN + input.location, word),
            (None, dword) => (input.location.saturating_add(dword / 4), dword % 4),
        };
        let output = outputs.iter().find(|output| (output.location, output.index) == (location, vertex));
        if let Some(&given) = output.and_then(|output| output.words.get(place as usize)) {
            let bits = narrowed(input, given.bits);
            memory.write(4 * u64::from(word), Type::I32, Word { bits, ..given }.into());
        }
    }
    memory
}

/// As in Vulkan, an input that differs between samples makes a fragment shader run for each.
fn shades_each_sample(ir: &Ir) -> bool {
    ir.declarations().filter(|(_, input)| input.space == Space::Input).any(|(_, input)| {
        input.flags.contains(VariableFlags::SAMPLE)
            || matches!(built_in(&input), Some(BuiltIn::SampleId | BuiltIn::SamplePosition))
    })
}

/// The reverse of [`widened`]. An integer's spare bits are never read.
fn narrowed(input: &Declaration, bits: u32) -> u32 {
    if input.ty.scalar() == Type::F16 { float::from_f64(Type::F16, f32::from_bits(bits).into()) as u32 } else { bits }
}

/// An 8- or 16-bit component shows as the same number in 32 bits, and a case gives one so.
fn widened(output: &Declaration, word: Word) -> Word {
    let (ty, spare) = (output.ty.scalar(), u32::BITS.saturating_sub(output.ty.bits()));
    let bits = match ty {
        Type::F16 => float::from_f64(Type::F32, float::to_f64(ty, (word.bits & 0xFFFF).into())) as u32,
        Type::I8 | Type::I16 if output.flags.contains(VariableFlags::SIGNED) => {
            ((word.bits << spare) as i32 >> spare) as u32
        }
        Type::I8 | Type::I16 => word.bits << spare >> spare,
        _ => return word,
    };
    Word { bits, defined: if !word.defined << spare == 0 { u32::MAX } else { 0 }, is_float: ty == Type::F16 }
}
