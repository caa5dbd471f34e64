//! The start of the module, which is written last, and the joining of the sections.

use spirv::{AddressingModel, Capability, ExecutionMode, MemoryModel, Op as Spv};

use super::capabilities::extension_for;
use super::{GLSL_INSTRUCTIONS, Section, Writer};
use crate::error::{Buffer, Error, Result};
use crate::ir::{Modes, Stage, Value};
use crate::spirv::enumerants::{MODES, STAGES};

/// The number that the registry keeps for tools that have none of their own.
const GENERATOR: u32 = 0;
pub(super) const HEADER_WORDS: usize = 5;

impl Writer<'_, '_> {
    pub(super) fn finish(&mut self, out: &mut [u8]) -> Result<usize> {
        self.require_for_stage();
        self.write_capabilities();
        self.write_entry_point();
        self.write_modes();
        if let Some(error) = self.failure {
            return Err(error);
        }
        let bytes = 4 * self.sections.iter().fold(HEADER_WORDS, |words, section| words + section.len());
        let out = out.get_mut(..bytes).ok_or(Error::no_room(Buffer::Output, bytes))?;
        let version = 1 << 16 | u32::from(self.ir.info().spirv_minor) << 8;
        let header: [u32; HEADER_WORDS] = [spirv::MAGIC_NUMBER, version, GENERATOR, self.next_id, 0];
        let mut rest = out.as_chunks_mut().0;
        for words in core::iter::once(&header[..]).chain(self.sections.iter().map(|section| &**section)) {
            rest.iter_mut().zip(words).for_each(|(to, word)| *to = word.to_le_bytes());
            rest = rest.get_mut(words.len()..).unwrap_or_default();
        }
        Ok(bytes)
    }

    fn put_extension(&mut self, name: &[u8]) {
        self.push_string(name);
        self.put_operands(Section::Header, Spv::Extension, &[]);
    }

    fn write_needed_capabilities(&mut self) {
        for index in 0..self.capabilities.len() {
            self.put(Section::Header, Spv::Capability, &[self.capabilities[index]]);
        }
        let minor = self.ir.info().spirv_minor;
        for index in 0..self.capabilities.len() {
            let Some(extension) = extension_for(self.capabilities[index], minor) else { continue };
            if !self.capabilities.iter().take(index).any(|&earlier| extension_for(earlier, minor) == Some(extension)) {
                self.put_extension(extension.as_bytes());
            }
        }
    }

    fn write_capabilities(&mut self) {
        if let Some(enables) = self.ir.enables() {
            enables.capabilities().for_each(|capability| self.put(Section::Header, Spv::Capability, &[capability]));
            enables.extensions().for_each(|name| self.put_extension(name));
        } else {
            self.write_needed_capabilities();
        }
        if self.has_extended_instructions {
            self.push_string(b"GLSL.std.450");
            self.put_operands(Section::Header, Spv::ExtInstImport, &[GLSL_INSTRUCTIONS]);
        }
        let has_addresses = self.capabilities.contains(&(Capability::PhysicalStorageBufferAddresses as u32));
        let addressing =
            if has_addresses { AddressingModel::PhysicalStorageBuffer64 } else { AddressingModel::Logical };
        let model = if self.has_vulkan_memory { MemoryModel::Vulkan } else { MemoryModel::GLSL450 };
        self.put(Section::Header, Spv::MemoryModel, &[addressing as u32, model as u32]);
    }

    fn write_entry_point(&mut self) {
        let model = STAGES.iter().find(|(_, stage)| *stage == self.ir.stage()).map_or(0, |&(model, _)| model as u32);
        let name = self.ir.name(Value::ENTRY);
        self.push_string(if name.is_empty() { b"main" } else { name });
        let listed = self.operands.extend_from_slice(&self.interface);
        self.note(listed);
        self.put_operands(Section::EntryPoints, Spv::EntryPoint, &[model, self.main]);
    }

    fn write_modes(&mut self) {
        let (info, stage) = (self.ir.info(), self.ir.stage());
        if stage == Stage::Fragment && !info.modes().contains(Modes::ORIGIN_LOWER_LEFT) {
            self.put_mode(ExecutionMode::OriginUpperLeft, &[]);
        } else if stage.has_workgroups() {
            self.write_workgroup_size();
        }
        for mode in self.ir.modes().filter(|mode| !mode.is(ExecutionMode::LocalSizeId)) {
            let operand = mode.has_operand().then_some(mode.operand);
            self.append(Section::Modes, Spv::ExecutionMode, &[self.main, mode.number], operand.as_slice());
        }
        let modes = self.written_modes();
        for &(mode, _) in MODES.iter().filter(|(_, flag)| modes.contains(*flag)) {
            self.put_mode(mode, &[]);
        }
        if info.invocations != 0 {
            self.put_mode(ExecutionMode::Invocations, &[info.invocations.get().into()]);
        }
        if info.output_vertices != 0 || matches!(stage, Stage::Geometry | Stage::Mesh) {
            self.put_mode(ExecutionMode::OutputVertices, &[info.output_vertices.get().into()]);
        }
    }

    pub(super) fn put_mode(&mut self, mode: ExecutionMode, operands: &[u32]) {
        self.append(Section::Modes, Spv::ExecutionMode, &[self.main, mode as u32], operands);
    }
}
