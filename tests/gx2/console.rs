//! Plays GX2 and a Wii U program: sets the simulator up from what the `gfx2` crate read, finding everything by name.

use anyhow::{Context, Result, ensure};
use gfx2::{
    AttribVar, LoopVar, PixelShader as Ps, SamplerVar, ShaderMode, UniformBlock, UniformVar, VertexShader as Vs,
};
use kiln_emulate::{BoundBuffer, BoundTexture, Case, Invocation, Outcome, simulate};
use shaderkiln::Options;
use shaderkiln::r600::registers::{NO_SEMANTIC, PixelRegisters, StageRegisters, VertexRegisters};
use shaderkiln::r600::{Binding, BindingKind, Chip, Registers, Target, Varying};

use crate::source::{Source, type_name};

const FIRST_SEMANTIC: u8 = 0x8A;
const FIRST_BLOCK_RESOURCE: u8 = 0x80;
const UNIFORM_REGISTER_WORDS: u32 = 1024;
const CLAUSE_TEMPORARIES: u8 = 4;
/// What a word holds that no uniform's name led to.
const UNSET: u32 = 0x7F7F_7F7F;

/// A shader, as `GX2SetVertexShader` or `GX2SetPixelShader` leaves it.
pub struct Bound {
    code: Vec<u32>,
    registers: Registers,
    inputs: Vec<Varying>,
    outputs: Vec<Varying>,
    blocks: Vec<UniformBlock>,
    uniforms: Vec<UniformVar>,
    samplers: Vec<SamplerVar>,
    attributes: Vec<AttribVar>,
}

fn varying(location: u8, slot: u8, semantic: u8) -> Varying {
    let mut varying = Varying::default();
    (varying.location, varying.components, varying.slot, varying.semantic) = (location, 0xF, slot, semantic);
    varying
}

fn parameters(semantics: impl Iterator<Item = u8>) -> Vec<Varying> {
    let named = (0..).zip(semantics).filter(|(_, id)| (FIRST_SEMANTIC..NO_SEMANTIC).contains(id));
    named.map(|(slot, id)| varying(id - FIRST_SEMANTIC, slot, id)).collect()
}

fn registers(stage: StageRegisters, resources: u32, mode: ShaderMode, loops: &[LoopVar]) -> Registers {
    let mut registers = Registers::new(Chip::Latte, stage);
    (registers.resources, registers.clause_temporaries) = (resources, CLAUSE_TEMPORARIES);
    registers.constant_file = mode == ShaderMode::UniformRegister;
    registers.loop_const = loops.iter().find(|constant| constant.offset == 0).map_or(0, |constant| constant.value);
    registers
}

pub fn words(code: &[u8]) -> Vec<u32> {
    code.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

impl Bound {
    pub fn vertex(shader: Vs) -> Self {
        let (regs, mut stage) = (shader.regs, VertexRegisters::default());
        (stage.out_config, stage.out_cntl) = (regs[Vs::SPI_VS_OUT_CONFIG], regs[Vs::PA_CL_VS_OUT_CNTL]);
        let ids = regs[Vs::SPI_VS_OUT_ID_0..][..regs[Vs::NUM_SPI_VS_OUT_ID] as usize]
            .iter()
            .flat_map(|ids| ids.to_le_bytes());
        stage.out_ids.iter_mut().zip(ids).for_each(|(to, id)| *to = id);
        let semantics = &regs[Vs::SQ_VTX_SEMANTIC_0..][..regs[Vs::NUM_SQ_VTX_SEMANTIC] as usize];
        let kept = semantics.iter().enumerate().filter(|(entry, _)| regs[Vs::SQ_VTX_SEMANTIC_CLEAR] >> entry & 1 == 0);
        kept.for_each(|(entry, &location)| stage.semantics[entry] = location as u8);
        // The fetch shader has a stream for each attribute that the program found by name.
        let streams = shader.attrib_vars.iter().flat_map(|it| {
            let columns =
                type_name(it.ty).split_once('x').map_or(1, |(name, _)| name["Float".len()..].parse().unwrap());
            it.location..it.location + columns * it.count.max(1)
        });
        Self {
            code: words(&shader.program),
            registers: registers(
                StageRegisters::Vertex(stage),
                regs[Vs::SQ_PGM_RESOURCES_VS],
                shader.mode,
                &shader.loop_vars,
            ),
            inputs: streams.map(|location| varying(location as u8, 0, 0)).collect(),
            outputs: parameters(stage.out_ids.into_iter()),
            blocks: shader.uniform_blocks,
            uniforms: shader.uniform_vars,
            samplers: shader.sampler_vars,
            attributes: shader.attrib_vars,
        }
    }

    pub fn pixel(shader: Ps) -> Self {
        let (regs, mut stage) = (shader.regs, PixelRegisters::default());
        (stage.exports, stage.input_z) = (regs[Ps::SQ_PGM_EXPORTS_PS], regs[Ps::SPI_INPUT_Z]);
        (stage.in_control_0, stage.in_control_1) = (regs[Ps::SPI_PS_IN_CONTROL_0], regs[Ps::SPI_PS_IN_CONTROL_1]);
        (stage.cb_shader_mask, stage.db_shader_control) = (regs[Ps::CB_SHADER_MASK], regs[Ps::DB_SHADER_CONTROL]);
        let inputs = &regs[Ps::SPI_PS_INPUT_CNTL_0..][..regs[Ps::NUM_SPI_PS_INPUT_CNTL] as usize];
        stage.input_cntl[..inputs.len()].copy_from_slice(inputs);
        let targets = (0..8).filter(|target| regs[Ps::CB_SHADER_CONTROL] >> target & 1 != 0);
        Self {
            code: words(&shader.program),
            registers: registers(
                StageRegisters::Pixel(stage),
                regs[Ps::SQ_PGM_RESOURCES_PS],
                shader.mode,
                &shader.loop_vars,
            ),
            inputs: parameters(inputs.iter().map(|&control| control as u8)),
            outputs: targets.map(|target| varying(target, target, 0)).collect(),
            blocks: shader.uniform_blocks,
            uniforms: shader.uniform_vars,
            samplers: shader.sampler_vars,
            attributes: Vec::new(),
        }
    }

    /// Every entry says what the source says, and a block that is listed has all of its members.
    pub fn check_tables(&self, source: &Source) -> Result<()> {
        ensure!(!self.registers.constant_file || self.blocks.is_empty(), "it has blocks and uniform registers");
        for it in &self.uniforms {
            let wanted = source.uniforms.get(&it.name).with_context(|| format!("the source has no {it:?}"))?;
            ensure!((type_name(it.ty), it.count) == (wanted.ty.clone(), wanted.count), "{it:?} is not {wanted:?}");
            let is_placed = match self.blocks.get(it.index as usize) {
                Some(block) => {
                    block.name == wanted.block
                        && it.offset == wanted.offset
                        && 4 * (it.offset + wanted.span) <= block.size
                }
                None => self.registers.constant_file && it.index == u32::MAX && it.offset % 4 == wanted.offset % 4,
            };
            ensure!(is_placed, "{it:?} is not where {wanted:?} is");
        }
        let is_listed = |block: &String| self.uniforms.iter().any(|it| source.uniforms[&it.name].block == *block);
        let mut blocks: Vec<_> = source
            .uniforms
            .values()
            .map(|it| it.block.clone())
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .collect();
        blocks.retain(is_listed);
        let members = source.uniforms.values().filter(|it| blocks.contains(&it.block)).count();
        ensure!(members == self.uniforms.len(), "{} of {members} uniforms are listed", self.uniforms.len());
        for it in &self.samplers {
            ensure!(source.samplers.get(&it.name).is_some_and(|wanted| wanted.1 == it.ty), "{it:?} is wrong");
        }
        for it in &self.attributes {
            ensure!(source.inputs.get(&it.name) == Some(&(type_name(it.ty), it.count, it.location)), "{it:?} is wrong");
        }
        Ok(())
    }

    /// The location and the words of each block, or of the uniform registers.
    fn storage(&self) -> Vec<(u32, u32)> {
        let registers = self.registers.constant_file.then_some((0, UNIFORM_REGISTER_WORDS));
        self.blocks.iter().map(|block| (block.location, block.size / 4)).chain(registers).collect()
    }

    /// Moves the uniforms and textures from where the source binds them to where the tables say.
    fn place(&self, source: &Source, given: &Invocation) -> Invocation {
        let at = |set, binding| kiln_emulate::Binding { set, binding, element: 0 };
        let mut placed = given.clone();
        let unset = |(location, words)| BoundBuffer {
            at: at(0, location),
            words: vec![UNSET; words as usize],
            ..BoundBuffer::default()
        };
        placed.buffers = self.storage().into_iter().map(unset).collect();
        for it in &self.uniforms {
            let uniform = &source.uniforms[&it.name];
            let from =
                uniform.at.map_or(Some(&given.push_constants), |at| given.buffer(at).map(|buffer| &buffer.words));
            let to = &mut placed.buffers[if self.registers.constant_file { 0 } else { it.index as usize }].words;
            for word in 0..uniform.span {
                let value = from.and_then(|from| from.get((uniform.offset + word) as usize));
                to[(it.offset + word) as usize] = value.copied().unwrap_or(0);
            }
        }
        let texture = |it: &SamplerVar| {
            Some(BoundTexture { at: at(1, it.location), ..given.texture(source.samplers[&it.name].0)?.clone() })
        };
        placed.textures = self.samplers.iter().filter_map(texture).collect();
        placed
    }

    fn bindings(&self) -> Vec<Binding> {
        let binding = |kind, set, slot: u32, resource| {
            let mut it = Binding::default();
            (it.kind, it.set, it.binding, it.count, it.is_used) = (kind, set, slot, 1, true);
            (it.bank, it.sampler, it.resource) = (slot as u8, slot as u8, slot as u8 + resource);
            it
        };
        let blocks = self.storage().into_iter().map(|(location, words)| {
            let mut block = binding(BindingKind::UniformBlock, 0, location, FIRST_BLOCK_RESOURCE);
            block.bytes = 4 * words;
            block
        });
        blocks.chain(self.samplers.iter().map(|it| binding(BindingKind::SampledTexture, 1, it.location, 0))).collect()
    }

    pub fn run(&self, source: &Source, case: &Case) -> Result<Vec<Outcome>> {
        // Only a compile makes a `Program`, so this is that of another shader, with every part replaced.
        let (mut memory, bindings) = (vec![0; 1 << 16], self.bindings());
        let mut program =
            shaderkiln::compile(crate::VERTEX, &mut memory, &Options::default(), &Target::new(Chip::Latte))?;
        (program.code, program.registers, program.bindings) = (&self.code, self.registers, &bindings);
        (program.inputs, program.outputs, program.driver_values) = (&self.inputs, &self.outputs, &[]);
        let placed = Case::new(case.invocations.iter().map(|given| self.place(source, given)).collect());
        Ok(simulate(&program, &placed)?)
    }
}
