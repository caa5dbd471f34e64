//! Chooses the entry point, and reads its execution modes.

use spirv::ExecutionMode;
use zerocopy::little_endian::U16;

use super::ids::Marks;
use super::words::{Instruction, unsupported};
use super::{Reader, op};
use crate::error::{Enumerant, Error, Result};
use crate::ir::{Modes, Value};
use crate::spirv::enumerants::{MODES, STAGES};

#[derive(Clone, Copy, Default)]
pub(super) struct EntryPoints {
    /// The chosen one's function, or 0.
    pub function: u32,
    pub count: u32,
    /// The first of the chosen one's modes among the notes.
    modes: u32,
    /// The id of the constant that is decorated as `WorkgroupSize`, which overrides the mode; or 0.
    pub workgroup_size: u32,
}

impl Reader<'_, '_> {
    pub(super) fn read_entry_point(&mut self, instruction: Instruction) -> Result<()> {
        let (model, name) = (instruction.word(1), instruction.string(3));
        self.entry.count += 1;
        let stage = STAGES.iter().find(|(known, _)| *known as u32 == model).map(|&(_, stage)| stage);
        let is_chosen = |wanted: &str| match wanted.as_bytes().strip_prefix(name) {
            Some([b':', suffix @ ..]) => stage.is_some_and(|stage| stage.name().as_bytes() == suffix),
            rest => rest == Some(&[]),
        };
        if !self.options.entry.is_none_or(is_chosen) {
            return Ok(());
        } else if self.entry.function != 0 {
            return Err(Error::invalid(
                "the module has several entry points: choose one with the option `entry` (--entry NAME[:STAGE])",
            ));
        }
        let stage = stage.ok_or(unsupported(Enumerant::ExecutionModel, model))?;
        self.entry.function = instruction.word(2);
        for id in instruction.words_from(4 + name.len() / 4) {
            self.ids.marks(id)?.insert(Marks::INTERFACE);
        }
        let ir = &mut *self.flow.builder.ir;
        (ir.info_mut().stage, ir.info_mut().spirv_minor) = (stage as u8, self.module.minor_version);
        ir[Value::ENTRY].args[0] = ir.declare_name(name)?;
        Ok(())
    }

    /// A mode may name constants, which come later.
    pub(super) fn note_mode(&mut self, instruction: Instruction) -> Result<()> {
        if instruction.word(1) == self.entry.function {
            self.entry.modes = self.add_note(self.at, self.entry.modes)?;
        }
        Ok(())
    }

    pub(super) fn read_modes(&mut self) -> Result<()> {
        if self.entry.function == 0 {
            return Err(Error::invalid(match self.options.entry {
                Some(_) => "the module has no entry point of the name that was asked for",
                None => "the module has no entry point",
            }));
        }
        let mut link = self.entry.modes;
        while let Some(at) = self.next_note(&mut link) {
            self.at = at;
            self.read_mode(self.module.instruction(at)?)?;
        }
        if self.entry.workgroup_size != 0 {
            let lanes = self.lanes(self.entry.workgroup_size, crate::ir::Type::I32.with_lanes(3))?;
            let [x, y, z, _] = lanes.map(|lane| self.flow.builder.ir.constant(lane).unwrap_or(0) as u32);
            self.set_workgroup_size([x, y, z])?;
        }
        Ok(())
    }

    fn read_mode(&mut self, instruction: Instruction) -> Result<()> {
        let (mode, operands) = (instruction.word(2), [3, 4, 5].map(|index| instruction.word(index)));
        match ExecutionMode::from_u32(mode) {
            Some(ExecutionMode::OriginUpperLeft) => {}
            Some(ExecutionMode::LocalSize) => self.set_workgroup_size(operands)?,
            Some(ExecutionMode::LocalSizeId) if instruction.opcode() == op::ExecutionModeId => {
                let [x, y, z] = operands;
                let size = [self.literal(x)?, self.literal(y)?, self.literal(z)?];
                self.set_workgroup_size(size)?;
            }
            Some(ExecutionMode::Invocations) => self.builder().ir.info_mut().invocations = count(operands[0])?,
            Some(ExecutionMode::OutputVertices) => self.builder().ir.info_mut().output_vertices = count(operands[0])?,
            _ => {
                let known = MODES.iter().find(|(known, _)| *known as u32 == mode);
                self.add_modes(known.ok_or(unsupported(Enumerant::ExecutionMode, mode))?.1);
            }
        }
        Ok(())
    }

    fn set_workgroup_size(&mut self, [x, y, z]: [u32; 3]) -> Result<()> {
        if x == 0 || y == 0 || z == 0 {
            return Err(Error::invalid("a workgroup has a size of zero"));
        }
        self.builder().ir.info_mut().workgroup_size = [count(x)?, count(y)?, count(z)?];
        Ok(())
    }

    pub(super) fn add_modes(&mut self, modes: Modes) {
        self.builder().ir.info_mut().modes |= modes.bits();
    }
}

fn count(operand: u32) -> Result<U16> {
    u16::try_from(operand).map(U16::new).map_err(|_| Error::limit(u16::MAX.into(), "invocations or vertices"))
}
