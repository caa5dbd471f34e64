//! Constants, and specialisation constants, which take their values as they are read.

use super::Preamble;
use crate::error::{Error, Result};
use crate::ir::{Modes, Rewrites, Type, VariableFlags};
use crate::lower::TypeId;
use crate::spirv::read::ids::{Constant, Entry, Ids};
use crate::spirv::read::values::Values;
use crate::spirv::read::words::{Instruction, Word};
use crate::spirv::read::{instructions, op};

impl Preamble<'_, '_, '_> {
    pub(super) fn read_scalar_constant(&mut self, instruction: Instruction, is_special: bool) -> Result<()> {
        let (ty, id) = (self.values.ids.ty(instruction.result_type())?, instruction.result());
        let (mut bits, is_bool) = match instruction.opcode() {
            op::ConstantTrue | op::SpecConstantTrue => (1, true),
            op::ConstantFalse | op::SpecConstantFalse => (0, true),
            _ => (instruction.long_word(3), false),
        };
        if !ty.is_vector() || ty.shape.lanes() != 1 || is_bool != (ty.shape == Type::BOOL) {
            return Err(Error::invalid("a constant does not suit its type"));
        } else if is_special && let Some(chosen) = self.specialization(id)? {
            bits = if is_bool { (chosen != 0).into() } else { chosen };
        }
        self.values.ids.declare(id, Entry::Constant(Constant { bits: bits & ty.shape.mask(), ty }))
    }

    fn specialization(&mut self, id: u32) -> Result<Option<u64>> {
        let Some(spec_id) = self.notes.of(&mut self.values.ids, id)?.spec_id else { return Ok(None) };
        let chosen = self.options.specializations.iter().rfind(|chosen| chosen.id == spec_id);
        if chosen.is_none() && !self.options.specialization_defaults {
            self.values.builder().ir.info_mut().modes |= Modes::UNSETTLED_CONSTANTS.bits();
        }
        Ok(chosen.map(|chosen| chosen.bits))
    }

    pub(super) fn read_composite_constant(&mut self, instruction: Instruction) -> Result<()> {
        let undefined = self.values.ids.undefined(instruction.result())?;
        if undefined.decorations != 0
            && self
                .notes
                .of(&mut self.values.ids, instruction.result())?
                .qualifiers
                .flags
                .contains(VariableFlags::BUILT_IN)
        {
            self.entry.workgroup_size = instruction.result();
        }
        instructions::composites::construct(self.values, instruction)
    }
}

/// The quick way through an `OpConstant` of 32 bits.
#[cfg_attr(not(small), inline(always))]
pub(super) fn read_plainly(ids: &mut Ids, instruction: Instruction) -> Option<()> {
    let [_, ty, id, bits] = instruction.exactly().filter(|_| !cfg!(small))?;
    let Entry::Type(ty @ TypeId { shape: Type::I32 | Type::F32, .. }) = *ids.near(ty)? else { return None };
    let entry = ids.near_mut(id).filter(|entry| entry.as_undefined().is_some())?;
    *entry = Entry::Constant(Constant { bits: bits.into(), ty });
    Some(())
}

/// Reads an `OpSpecConstantOp` as an ordinary instruction, and lets the builder fold it.
pub(super) fn read_operation(values: &mut Values, instruction: Instruction) -> Result<()> {
    const MOST_WORDS: usize = 32;
    let &[_, ty, id, opcode, ref operands @ ..] = instruction.words else {
        return Err(Error::invalid("OpSpecConstantOp names no operation"));
    };
    let number = u32::from_le_bytes(opcode);
    if !matches!(number, op::VectorShuffle..=op::CompositeInsert | op::ConvertFToU..=op::Not) {
        return Err(Instruction { words: &[opcode] }.unsupported());
    }
    let mut words = heapless::Vec::<Word, MOST_WORDS>::new();
    let copied = words.extend_from_slice(&[opcode, ty, id]).and_then(|()| words.extend_from_slice(operands));
    copied.map_err(|_| Error::limit(MOST_WORDS as u32, "words in an OpSpecConstantOp"))?;
    let rewrites = values.builder().rewrites;
    values.builder().rewrites |= Rewrites::FOLD;
    instructions::read(values, Instruction { words: &words })?;
    values.builder().rewrites = rewrites;
    Ok(())
}
