//! Constants, and specialisation constants, which take their values as they are read unless the options keep them.

use super::Preamble;
use crate::error::{Error, Result};
use crate::ir::{Rewrites, SpecConstant, Type, VariableFlags};
use crate::lower::interface::{Names, keep_spec_constant};
use crate::lower::types::{Name, TypeFlags};
use crate::lower::{Rvalue, TypeId, splat};
use crate::spirv::read::decorations::Decorations;
use crate::spirv::read::ids::{Constant, Entry, Ids, Operand};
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
        }
        if is_special
            && let Decorations { spec_id: Some(spec_id), qualifiers, .. } = self.notes.of(&mut self.values.ids, id)?
        {
            match self.options.specialized(spec_id, bits) {
                Some(chosen) => bits = if is_bool { (chosen != 0).into() } else { chosen },
                None if self.keep_spec_constant(id, Constant { bits, ty }, spec_id, qualifiers.name)? => return Ok(()),
                None => {}
            }
        }
        self.values.ids.declare(id, Entry::Constant(Constant { bits: bits & ty.shape.mask(), ty }))
    }

    /// False if it must take its default after all.
    #[cold]
    fn keep_spec_constant(&mut self, id: u32, default: Constant, spec_id: u32, name: Name) -> Result<bool> {
        let (Constant { bits, ty }, needed) = (default, self.values.retry.needed_constant);
        let is_signed = self.values.lower.types[ty].flags.contains(TypeFlags::SIGNED).into();
        let constant =
            SpecConstant { default: (bits & ty.shape.mask()).into(), id: spec_id.into(), is_signed, sides: 0 };
        let kept = keep_spec_constant(self.values.builder().ir, ty.shape, &constant, self.module.text(name), needed)?;
        let Some(value) = kept else { return Ok(false) };
        self.values.ids.declare(id, Entry::Operand(Operand::value(Rvalue::vector(ty, splat(value))))).map(|()| true)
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
        if crate::subset::READS_EVERYTHING && instruction.opcode() >= op::ConstantCompositeReplicateEXT {
            return instructions::shorthands::replicate(self.values, instruction);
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

/// Reads an `OpSpecConstantOp` as an ordinary instruction, at the start of the body, and lets the builder fold it.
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
