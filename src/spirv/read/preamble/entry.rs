//! Chooses the entry point, and reads its execution modes.

use zerocopy::IntoBytes;
use zerocopy::little_endian::U16;

use crate::Options;
use crate::bounded::copy_items;
use crate::error::{Enumerant, Error, Place, Result};
use crate::ir::{Mode, SpecConstant, Type, Value};
use crate::lower::interface::{Text, add_name};
use crate::spirv::enumerants::{MODES, STAGES};
use crate::spirv::read::decorations::Notes;
use crate::spirv::read::ids::Marks;
use crate::spirv::read::op::{self, numbers};
use crate::spirv::read::values::Values;
use crate::spirv::read::words::{Instruction, Module, unsupported};

#[derive(Default)]
pub(super) struct EntryPoints {
    count: u32,
    /// The chosen one's function, or 0.
    function: u32,
    /// The chain of its modes among the notes.
    modes: u32,
    /// The id of the constant that is decorated as `WorkgroupSize`, which overrides the mode; or 0.
    pub workgroup_size: u32,
}

impl EntryPoints {
    pub(super) fn are_several(&self) -> bool {
        self.count > 1
    }

    #[inline(never)]
    pub(super) fn read(
        &mut self,
        module: Module,
        values: &mut Values,
        options: &Options,
        instruction: Instruction,
        at: u32,
    ) -> Result<()> {
        values.begin_instruction(at);
        let (model, name) = (instruction.word(1), instruction.string(3));
        self.count += 1;
        let stage = STAGES.iter().find(|(known, _)| *known as u32 == model).map(|&(_, stage)| stage);
        let is_chosen = |wanted: &str| match wanted.as_bytes().strip_prefix(name) {
            Some([b':', suffix @ ..]) => stage.is_some_and(|stage| stage.name().as_bytes() == suffix),
            rest => rest == Some(&[]),
        };
        if !module.entry_point.map_or_else(|| options.entry.is_none_or(is_chosen), |number| number + 1 == self.count) {
            return Ok(());
        } else if self.function != 0 {
            return Err(Error::invalid(
                "the module has several entry points: choose one with the option `entry` (--entry NAME[:STAGE])",
            ));
        }
        let stage = stage.ok_or(unsupported(Enumerant::ExecutionModel, model))?;
        self.function = instruction.word(2);
        for id in instruction.words_from(4 + name.len() / 4) {
            values.ids.marks(id)?.insert(Marks::INTERFACE);
        }
        let ir = &mut *values.builder().ir;
        (ir.info_mut().stage, ir.info_mut().spirv_minor) = (stage as u8, module.minor_version);
        let name = add_name(
            ir,
            Text { source: module.words.get(at as usize + 3..).unwrap_or_default().as_flattened(), length: name.len() },
        )?;
        ir[Value::ENTRY].set_name(name);
        Ok(())
    }

    /// A mode may name constants, which come later.
    pub(super) fn note_mode(&mut self, notes: &mut Notes, instruction: Instruction, at: u32) -> Result<()> {
        if instruction.word(1) == self.function {
            self.modes = notes.add(at, self.modes)?;
        }
        Ok(())
    }

    /// Reads the modes, and gives the id of the chosen function.
    pub(super) fn finish(
        &mut self,
        module: Module,
        values: &mut Values,
        notes: &Notes,
        options: &Options,
    ) -> Result<u32> {
        if self.function == 0 {
            return Err(Error::invalid(match options.entry {
                Some(_) => "the module has no entry point of the name that was asked for",
                None => "the module has no entry point",
            }));
        }
        let is_overridden = self.workgroup_size != 0 && values.builder().ir.stage().has_workgroups();
        while let Some(at) = notes.next(&mut self.modes) {
            read_mode(values, module.instruction(at)?, is_overridden).map_err(|error| error.at(Place::Word(at)))?;
        }
        if is_overridden {
            let sides = values.components(self.workgroup_size, Type::I32.with_lanes(3))?;
            for (side, &length) in sides.iter().take(3).enumerate() {
                set_side(values, side, self.workgroup_size, length)?;
            }
        }
        Ok(self.function)
    }
}

#[allow(non_upper_case_globals, reason = "the names are the specification's")]
fn read_mode(values: &mut Values, instruction: Instruction, is_size_overridden: bool) -> Result<()> {
    numbers!(ExecutionMode: OriginUpperLeft LocalSize LocalSizeId Invocations OutputVertices);
    let (mode, [x, y, z]) = (instruction.word(2), [3, 4, 5].map(|index| instruction.word(index)));
    let ir = &mut *values.builder().ir;
    match mode {
        OriginUpperLeft => {}
        LocalSize | LocalSizeId if is_size_overridden => {}
        LocalSize => ir.info_mut().workgroup_size = [length(x)?, length(y)?, length(z)?],
        LocalSizeId if instruction.opcode() == op::ExecutionModeId => {
            ir.declare_mode(Mode { number: mode, operand: 0 })?;
            for (side, id) in [x, y, z].into_iter().enumerate() {
                values.whole(id, Type::I32).and_then(|length| set_side(values, side, id, length))?;
            }
        }
        Invocations => ir.info_mut().invocations = count(x)?,
        OutputVertices => ir.info_mut().output_vertices = count(x)?,
        _ => match MODES.iter().find(|(known, _)| *known as u32 == mode) {
            Some((_, flag)) => ir.info_mut().modes |= flag.bits(),
            None if (Mode { number: mode, operand: x }).is_known() => {
                ir.declare_mode(Mode { number: mode, operand: x })?
            }
            None => return Err(unsupported(Enumerant::ExecutionMode, mode)),
        },
    }
    Ok(())
}

/// Gives one side of the workgroup the `value` of `id`.
fn set_side(values: &mut Values, side: usize, id: u32, value: Value) -> Result<()> {
    values.require_constant(id, value)?;
    let ir = &mut *values.builder().ir;
    let size = match ir.spec_constant(value) {
        Some(constant) => {
            copy_items(ir.blob_mut(value), SpecConstant { sides: constant.sides | 1 << side, ..constant }.as_bytes());
            count(constant.default.get() as u32)?
        }
        None => length(ir[value].bits() as u32)?,
    };
    ir.info_mut().workgroup_size.get_mut(side).into_iter().for_each(|length| *length = size);
    Ok(())
}

fn length(side: u32) -> Result<U16> {
    if side == 0 { Err(Error::invalid("a workgroup has a size of zero")) } else { count(side) }
}

fn count(operand: u32) -> Result<U16> {
    u16::try_from(operand).map(U16::new).map_err(|_| Error::limit(u16::MAX.into(), "invocations or vertices"))
}
