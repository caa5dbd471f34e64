//! Binds one invocation's resources in the slots that a program's reflection names, and reads them back.

use std::collections::BTreeMap;

use shaderkiln::ir::Stage;
use shaderkiln::r600::registers::StageRegisters;
use shaderkiln::r600::{self, BindingKind, DriverValue, DriverValueKind, Program};
use spirv::BuiltIn;

use super::simulator::{Fault, FaultKind, Machine, Rat, Resource};
use super::{Binding, Contents, Invocation, Outcome, Word};
use crate::outcome::LEVELS;

/// A bank is read in lines of this many words.
const LINE_WORDS: usize = 64;
const BANK_WORDS: usize = 1 << 14;
const CONSTANT_FILE_WORDS: usize = 1024;
const ROW_BYTES: u32 = 16;
/// The first instance of a case that names none. It is not zero, so that a shader must add it.
const FIRST_INSTANCE: u32 = 7;
/// The same for SQ_VTX_BASE_VTX_LOC.
const VERTEX_OFFSET: u32 = 5;

/// What a driver tells a stage about the patches of a draw.
#[derive(Clone, Copy, Default)]
pub(super) struct Patch {
    pub layout: [u32; 4],
    pub start: u32,
    pub vertices: u32,
}

/// A machine with one invocation's resources in a program's slots.
pub struct Bound<'b> {
    /// What the code runs on.
    pub machine: Machine,
    patch: Patch,
    program: &'b Program<'b>,
    invocation: &'b Invocation,
    /// Where each storage buffer and image is in the machine.
    buffers: BTreeMap<Binding, usize>,
    images: BTreeMap<Binding, usize>,
}

/// What the program adds to the hardware's instance id.
pub(super) fn first_instance(program: &Program, invocation: &Invocation) -> u32 {
    if !program.driver_values.iter().any(|value| value.kind == DriverValueKind::BaseInstance) {
        return 0;
    }
    invocation.built_ins.get("BaseInstance").and_then(|words| words.first().copied()).unwrap_or(FIRST_INSTANCE)
}

/// What the program adds to the hardware's vertex id.
pub(super) fn vertex_offset(program: &Program) -> u32 {
    if program.driver_values.iter().any(|value| value.kind == DriverValueKind::VertexOffset) {
        VERTEX_OFFSET
    } else {
        0
    }
}

fn stage(program: &Program) -> Stage {
    match &program.registers.stage {
        first if first.semantics().is_some() => Stage::Vertex,
        StageRegisters::Hull(_) => Stage::TessellationControl,
        StageRegisters::Geometry(_) => Stage::Geometry,
        StageRegisters::Pixel(_) => Stage::Fragment,
        StageRegisters::Compute(_) => Stage::Compute,
        _ => Stage::TessellationEvaluation,
    }
}

fn write(memory: &mut Vec<u32>, offset: u32, words: &[u32]) {
    let (start, end) = (offset as usize / 4, offset as usize / 4 + words.len());
    memory.resize(memory.len().max(end.next_multiple_of(LINE_WORDS)), 0);
    memory[start..end].copy_from_slice(words);
}

/// Each of a binding's counters, with its dword in the buffer.
fn counters(slots: &r600::Binding) -> impl Iterator<Item = (u32, usize)> {
    (u32::from(slots.counter)..).zip(usize::from(slots.offset / 4)..).take(slots.bytes as usize / 4)
}

impl<'b> Bound<'b> {
    /// Binds what `program` uses.
    pub fn new(program: &'b Program<'b>, invocation: &'b Invocation) -> Result<Self, Fault> {
        Self::with_patch(program, invocation, Patch::default())
    }

    pub(super) fn with_patch(
        program: &'b Program<'b>,
        invocation: &'b Invocation,
        patch: Patch,
    ) -> Result<Self, Fault> {
        let (buffers, images) = Default::default();
        let mut bound = Self { machine: Machine::default(), patch, program, invocation, buffers, images };
        for slots in program.bindings {
            for element in 0..slots.count {
                bound.bind(slots, element)?;
            }
        }
        Ok(bound)
    }

    /// Replaces each of the driver's values for which `choose` has words.
    pub fn supply(&mut self, choose: impl Fn(&DriverValue) -> Option<Vec<u32>>) {
        let Some(block) = self.program.bindings.iter().find(|slots| slots.kind == BindingKind::DriverValues) else {
            return;
        };
        let words = match self.machine.banks[usize::from(block.bank)] {
            Some(buffer) => &mut self.machine.buffers[buffer],
            None => &mut self.machine.constant_file,
        };
        for value in self.program.driver_values {
            choose(value).inspect(|chosen| write(words, (block.offset + value.offset).into(), chosen));
        }
    }

    fn bind(&mut self, slots: &r600::Binding, element: u8) -> Result<(), Fault> {
        let (invocation, at) =
            (self.invocation, Binding { set: slots.set, binding: slots.binding, element: element.into() });
        let words = invocation.buffer(at).map_or(&[][..], |buffer| &buffer.words);
        let [resource, sampler] = [slots.resource, slots.sampler].map(|slot| u32::from(slot) + at.element);
        match slots.kind {
            // Even one that is not used is part of the outcome.
            BindingKind::StorageImage | BindingKind::InputAttachment => {
                let Some(image) = self.add_image(at)? else { return Ok(()) };
                self.images.insert(at, image);
                self.bind_storage(slots, at.element, Resource::Texture(image), Rat::Image(image));
            }
            _ if !slots.is_used => {}
            BindingKind::UniformBlock => {
                let block = invocation.uniform_block(stage(self.program), at);
                self.bind_block(slots, element, block.map_or(&[], |block| &block.words));
            }
            BindingKind::PushConstants => self.bind_block(slots, element, &invocation.push_constants),
            BindingKind::DriverValues => {
                let mut words = Vec::new();
                for value in self.program.driver_values {
                    write(&mut words, value.offset.into(), &self.driver_value(value));
                }
                self.bind_block(slots, element, &words);
            }
            BindingKind::StorageBuffer => {
                let buffer = *self.buffers.entry(at).or_insert_with(|| {
                    self.machine.buffers.push(words.to_vec());
                    self.machine.buffers.len() - 1
                });
                let stride = size_of::<u32>() as u32;
                self.bind_storage(slots, at.element, Resource::Buffer { buffer, stride }, Rat::Buffer(buffer));
            }
            BindingKind::AtomicCounters => {
                let word = |dword: usize| words.get(dword).copied().unwrap_or(0);
                self.machine.counters.extend(counters(slots).map(|(counter, dword)| (counter, word(dword))));
            }
            BindingKind::Texture | BindingKind::Sampler | BindingKind::SampledTexture => {
                if slots.kind.has_resource()
                    && let Some(image) = self.add_image(at)?
                {
                    self.machine.resources.insert(resource, Resource::Texture(image));
                }
                if let Some(bound) = invocation.texture(at).filter(|_| slots.kind.has_sampler()) {
                    self.machine.samplers.insert(sampler, bound.sampler);
                }
            }
            _ => return Err(FaultKind::Unsupported("this kind of binding").at(0)),
        }
        Ok(())
    }

    fn add_image(&mut self, at: Binding) -> Result<Option<usize>, Fault> {
        let Some(bound) = self.invocation.texture(at).filter(|_| !self.images.contains_key(&at)) else {
            return Ok(self.images.get(&at).copied());
        };
        let image = bound.image().map_err(|_| Fault { word: 0, kind: FaultKind::Unsupported("so large a texture") })?;
        Ok(image.map(|image| {
            self.machine.textures.push(image);
            self.machine.textures.len() - 1
        }))
    }

    /// Only what the reflection asks for is bound.
    fn bind_storage(&mut self, slots: &r600::Binding, element: u32, resource: Resource, target: Rat) {
        let [first, rat, returns] =
            [slots.resource, slots.rat, slots.return_resource].map(|slot| u32::from(slot) + element);
        if slots.is_used {
            self.machine.resources.insert(first, resource);
        }
        if slots.is_written || slots.has_returns {
            self.machine.rats.insert(rat, target);
        }
        if slots.has_returns {
            self.machine.resources.insert(returns, Resource::Returns(rat));
        }
    }

    /// A block that the case lacks is all zeros, as in the interpreter.
    fn bind_block(&mut self, slots: &r600::Binding, element: u8, words: &[u32]) {
        let (machine, offset) = (&mut self.machine, u32::from(slots.offset));
        let declared = &words[..words.len().min(slots.bytes.div_ceil(4) as usize)];
        if self.program.registers.constant_file {
            machine.constant_file.resize(CONSTANT_FILE_WORDS, 0);
            let start = offset + u32::from(element) * slots.bytes.next_multiple_of(ROW_BYTES);
            return write(&mut machine.constant_file, start, declared);
        }
        let Some(bank) = machine.banks.get_mut(usize::from(slots.bank) + usize::from(element)) else { return };
        let is_shared = bank.is_some();
        let buffer = *bank.get_or_insert_with(|| {
            machine.buffers.push(vec![0; if words.is_empty() { BANK_WORDS } else { 0 }]);
            machine.buffers.len() - 1
        });
        write(&mut machine.buffers[buffer], offset, if is_shared { declared } else { words });
        let resource = u32::from(slots.resource) + u32::from(element);
        machine.resources.insert(resource, Resource::Buffer { buffer, stride: ROW_BYTES });
    }

    /// A pixel's samples are at its centre, but for the one that is shaded. A texel buffer has four channels.
    fn driver_value(&self, value: &DriverValue) -> Vec<u32> {
        let (machine, built_in) = (&self.machine, |name| self.invocation.built_in(name, 0).bits);
        let (size, cubes) = match machine.resources.get(&value.resource.into()) {
            Some(&Resource::Buffer { buffer, .. }) => (size_of_val(machine.buffers[buffer].as_slice()) as u32, 0),
            Some(&Resource::Texture(image)) => {
                let shape = machine.textures[image].shape();
                (shape.size[0], shape.layers.unwrap_or(1))
            }
            _ => (0, 0),
        };
        match value.kind {
            DriverValueKind::BaseVertex => vec![built_in(BuiltIn::BaseVertex)],
            DriverValueKind::BaseInstance => vec![first_instance(self.program, self.invocation)],
            DriverValueKind::VertexOffset => vec![VERTEX_OFFSET],
            DriverValueKind::DrawIndex => vec![built_in(BuiltIn::DrawIndex)],
            DriverValueKind::ViewIndex => vec![built_in(BuiltIn::ViewIndex)],
            DriverValueKind::GroupCount => self.invocation.workgroups.unwrap_or([1; 3]).to_vec(),
            DriverValueKind::SamplePositions => {
                let own = [0, 1].map(|axis| self.invocation.built_in(BuiltIn::SamplePosition, axis).bits);
                let place = |sample| if sample == built_in(BuiltIn::SampleId) { own } else { [0.5f32.to_bits(); 2] };
                (0..8).map(place).flat_map(|[x, y]| [x, y, 0, 0]).collect()
            }
            DriverValueKind::Cubes => vec![cubes],
            DriverValueKind::BufferSize => vec![size],
            DriverValueKind::TexelChannels => vec![u32::MAX, u32::MAX, u32::MAX, u32::MAX, 0],
            DriverValueKind::PatchLayout => self.patch.layout.into(),
            DriverValueKind::PatchStart => vec![self.patch.start],
            // A case has no sampler that counts texels, and each RAT starts with its buffer.
            DriverValueKind::RatOffset | DriverValueKind::UnnormalisedSamplers => vec![0],
            DriverValueKind::PatchVertices => vec![self.patch.vertices],
            DriverValueKind::DefaultLevels => {
                let words = LEVELS.into_iter().flat_map(|(name, count)| (0..count).map(move |word| (name, word)));
                words.map(|(name, word)| self.invocation.built_in(name, word).bits).collect()
            }
            other => unreachable!("the simulator has no value for {other:?}"),
        }
    }

    /// Gives a simulated outcome the memory as it is now, and the work of its wave.
    pub fn finish(&self, outcome: &mut Outcome, groups: u64, clauses: u64) {
        (outcome.buffers, outcome.images, outcome.is_simulated) = (self.buffers(), self.images(), true);
        (outcome.executed.groups, outcome.executed.clauses) = (Some(groups), Some(clauses));
    }

    fn buffers(&self) -> Vec<Contents> {
        let contents = self.invocation.buffers.iter().map(|buffer| {
            let words = self.buffers.get(&buffer.at).map_or(&buffer.words, |&now| &self.machine.buffers[now]);
            let mut words: Vec<Word> = words.iter().map(|&bits| bits.into()).collect();
            let is_counted_here = |slots: &&r600::Binding| {
                let at = Binding { set: slots.set, binding: slots.binding, element: 0 };
                slots.kind == BindingKind::AtomicCounters && slots.is_written && at == buffer.at
            };
            for (counter, dword) in self.program.bindings.iter().filter(is_counted_here).flat_map(counters) {
                words.get_mut(dword).into_iter().for_each(|word| *word = self.machine.counters[&counter].into());
            }
            Contents { at: buffer.at, words }
        });
        contents.collect()
    }

    fn images(&self) -> Vec<Contents> {
        let contents = self.images.iter().map(|(&at, &image)| {
            let image = &self.machine.textures[image];
            let word = |&bits: &u32| Word { is_float: !image.shape().integer, ..bits.into() };
            Contents { at, words: image.texels().as_flattened().iter().map(word).collect() }
        });
        contents.collect()
    }
}
