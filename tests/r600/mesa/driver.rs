//! Runs a case on Mesa's code, with everything bound where Mesa's driver binds it.

use std::array::from_fn;

use kiln_emulate::simulator::{self, Machine, Quad, Rat, Resource, Simulator, Target, Value, Vertex};
use kiln_emulate::{Binding, BoundBuffer, Case, Contents, FIRST_BUILT_IN, Invocation, Outcome, Output, Word};
use shaderkiln::r600::Registers;
use shaderkiln::r600::registers::{MAX_VARYINGS, StageRegisters};
use spirv::BuiltIn;

use super::interface::Interface;
use super::programs::{Layout, name};

/// Far more than any shader of the corpus takes, and soon reached by one that hangs.
const STEP_LIMIT: u64 = 1 << 20;
const FIRST_TEXTURE: u32 = 18;
const FIRST_RETURN_BUFFER: u32 = 160;
const FIRST_STORAGE_BUFFER: u32 = 168;
/// What stands for poison in an outcome: a value that no case expects.
const POISON: f32 = 0.432_109;

pub struct Driver<'a> {
    pub layout: &'a Layout,
    pub registers: &'a Registers,
    pub interface: &'a Interface,
}

impl Driver<'_> {
    pub fn run(&self, code: &[u32], case: &Case) -> Result<Vec<Outcome>, simulator::Fault> {
        let simulator = Simulator::new(code, self.registers)?;
        case.invocations.iter().map(|invocation| self.invoke(&simulator, invocation)).collect()
    }

    fn invoke(&self, simulator: &Simulator, invocation: &Invocation) -> Result<Outcome, simulator::Fault> {
        let mut machine = self.machine(invocation);
        let run = match self.registers.stage {
            StageRegisters::Vertex(_) => simulator.run_vertices(&mut machine, &[vertex(invocation)]),
            StageRegisters::Pixel(_) => simulator.run_quads(&mut machine, &[self.quad(invocation)]),
            _ => simulator.dispatch(&mut machine, invocation.workgroups.unwrap_or([1; 3])),
        }?;
        let mut outcome = Outcome::default();
        outcome.executed.groups = Some(run.groups);
        if let Some(first) = run.invocations.first() {
            outcome.discarded = first.killed;
            outcome.outputs = first.exports.iter().filter_map(|(&target, values)| output(target, values)).collect();
        }
        let contents = |(bound, words): (&BoundBuffer, Vec<u32>)| Contents {
            at: bound.at,
            words: words.into_iter().map(Word::from).collect(),
        };
        outcome.buffers = invocation.buffers.iter().zip(machine.buffers).map(contents).collect();
        Ok(outcome)
    }

    pub fn machine(&self, invocation: &Invocation) -> Machine {
        let mut machine = Machine::default();
        machine.step_limit = STEP_LIMIT;
        machine.buffers = invocation.buffers.iter().map(|buffer| buffer.words.clone()).collect();
        let buffer_of =
            |block| invocation.buffers.iter().position(|buffer| Some(&buffer.at) == self.interface.bindings.get(block));
        // A block that Mesa has optimised away has no base.
        for uniform in self.layout.uniforms.iter().filter(|uniform| uniform.base != u32::MAX) {
            match uniform.kind.as_str() {
                // Bank 0 holds only OpenGL's transform of gl_FragCoord.y, here the identity.
                "ubo" if uniform.base == 0 => {
                    machine.bind_uniforms(Some(0), 0, [1f32, 0.0, 1.0, 0.0].map(f32::to_bits).into())
                }
                "ubo" if uniform.type_name.ends_with(']') => {
                    let first = self.interface.bindings[&uniform.name];
                    for (buffer, bound) in invocation.buffers.iter().enumerate() {
                        if (Binding { element: 0, ..bound.at }) == first {
                            bind_block(&mut machine, uniform.base + bound.at.element, buffer);
                        }
                    }
                }
                "ubo" => {
                    let Some(buffer) = buffer_of(&uniform.type_name) else { continue };
                    bind_block(&mut machine, uniform.base, buffer);
                }
                "ssbo" => {
                    let number = uniform.base;
                    let Some(buffer) = buffer_of(&uniform.type_name) else {
                        continue;
                    };
                    machine.rats.insert(self.layout.info.rat_base + number, Rat::Buffer(buffer));
                    machine.resources.insert(FIRST_STORAGE_BUFFER + number, Resource::Buffer { buffer, stride: 4 });
                    machine
                        .resources
                        .insert(FIRST_RETURN_BUFFER + number, Resource::Returns(self.layout.info.rat_base + number));
                }
                _ => self.bind_textures(&mut machine, invocation, &uniform.name, uniform.binding),
            }
        }
        machine
    }

    fn bind_textures(&self, machine: &mut Machine, invocation: &Invocation, name: &str, first: u32) {
        let Some(at) = self.interface.bindings.get(name) else { return };
        for bound in invocation.textures.iter().filter(|bound| (bound.at.set, bound.at.binding) == (at.set, at.binding))
        {
            let number = first + bound.at.element;
            machine.bind_texture(FIRST_TEXTURE + number, bound.image().unwrap().unwrap());
            machine.samplers.insert(number, bound.sampler);
        }
    }

    /// The triangle's vertices are the case's pixel and those to its right and below it.
    fn quad(&self, invocation: &Invocation) -> Quad {
        let mut quad = Quad::default();
        for id in self.layout.inputs.iter().map(|input| input.spi_sid).filter(|&id| id >= name::FIRST_VARYING_ID) {
            let planes: [_; 4] =
                from_fn(|chan| invocation.input(0, 4 * u64::from(id - name::FIRST_VARYING_ID) + chan as u64));
            quad.parameters
                .insert(id as u8, [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]].map(|at| planes.map(|plane| plane.at(at))));
        }
        let [x, y, z, w] = invocation.frag_coord.unwrap_or([0.5, 0.5, 0.5, 1.0]);
        for (number, pixel) in quad.pixels.iter_mut().enumerate() {
            let [right, down] = [number % 2, number / 2].map(|steps| steps as f32);
            (pixel.helper, pixel.barycentrics) = (number != 0, [[right, down]; 6]);
            pixel.position = [x + right, y + down, z, 1.0 / w];
        }
        quad.back_facing = built_in(invocation, "FrontFacing") == Some(0);
        quad
    }
}

fn bind_block(machine: &mut Machine, bank: u32, buffer: usize) {
    machine.banks[bank as usize] = Some(buffer);
    machine.resources.insert(bank, Resource::Buffer { buffer, stride: 16 });
}

fn built_in(invocation: &Invocation, name: &str) -> Option<u32> {
    invocation.built_ins.get(name)?.first().copied()
}

pub fn vertex(invocation: &Invocation) -> Vertex {
    let attribute = |location: u8| from_fn(|chan| invocation.input(0, 4 * u64::from(location) + chan as u64).bits);
    Vertex {
        index: built_in(invocation, "VertexIndex").unwrap_or(0),
        instance: built_in(invocation, "InstanceIndex").unwrap_or(0),
        attributes: (0..MAX_VARYINGS as u8).map(|location| (location, attribute(location))).collect(),
    }
}

fn output(target: Target, values: &[Value; 4]) -> Option<Output> {
    let location = match target {
        Target::Colour(location) => location.into(),
        Target::Parameter(id) => u32::from(id).checked_sub(name::FIRST_VARYING_ID)?,
        Target::Position => FIRST_BUILT_IN + BuiltIn::Position as u32,
        Target::Depth => FIRST_BUILT_IN + BuiltIn::FragDepth as u32,
        _ => return None,
    };
    Some(Output::new(location, 0, values.map(|value| Word::from(value.unwrap_or(POISON.to_bits()))).into()))
}
