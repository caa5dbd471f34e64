//! Constants, and specialisation constants, which are settled as they are read.

use super::decorations::Has;
use super::ids::{Entry, Kind, bad_id, pair};
use super::words::{Instruction, Word};
use super::{Reader, op};
use crate::error::{Error, Result};
use crate::ir::{Modes, Rewrites, Type, Value, VariableFlags};

impl Reader<'_, '_> {
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn read_scalar_constant(&mut self, instruction: Instruction, is_special: bool) -> Result<()> {
        let (sort, id) = (self.sort(instruction.word(1))?, instruction.word(2));
        let (mut bits, is_bool) = match instruction.opcode() {
            op::ConstantTrue | op::SpecConstantTrue => (1, true),
            op::ConstantFalse | op::SpecConstantFalse => (0, true),
            _ => (pair(instruction.word(3), instruction.word(4)), false),
        };
        if !sort.is_vector() || sort.shape.lanes() != 1 || is_bool != (sort.shape == Type::BOOL) {
            return Err(Error::invalid("a constant does not suit its type"));
        } else if is_special && let Some(chosen) = self.specialization(id)? {
            bits = if is_bool { (chosen != 0).into() } else { chosen };
        }
        self.ids.declare(id, Entry::new(Kind::Constant, sort, bits & sort.shape.mask()))
    }

    fn specialization(&mut self, id: u32) -> Result<Option<u64>> {
        let decorations = self.decorations_of(id)?;
        if !decorations.has.contains(Has::SPEC_ID) {
            return Ok(None);
        }
        let chosen = self.options.specializations.iter().rfind(|chosen| chosen.id == decorations.location);
        if chosen.is_none() && !self.options.specialization_defaults {
            self.add_modes(Modes::UNSETTLED_CONSTANTS);
        }
        Ok(chosen.map(|chosen| chosen.bits))
    }

    pub(super) fn read_composite_constant(&mut self, instruction: Instruction) -> Result<()> {
        let id = instruction.word(2);
        if self.ids.get(id)?.low() != 0 && self.decorations_of(id)?.flags.contains(VariableFlags::BUILT_IN) {
            self.entry.workgroup_size = id;
        }
        self.read_construct(instruction)
    }

    /// `OpConstantNull`, and `OpUndef`, which is as good as a variable that has not been written.
    pub(super) fn read_zero(&mut self, instruction: Instruction) -> Result<()> {
        let sort = self.sort(instruction.word(1))?;
        let zero = self.filled(sort, |reader, scalar| reader.builder().constant(scalar, 0))?;
        self.define(instruction.word(2), zero)
    }

    /// Reads the operation as an ordinary instruction, and lets the builder fold it.
    pub(super) fn read_constant_operation(&mut self, instruction: Instruction) -> Result<()> {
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
        let rewrites = self.builder().rewrites;
        self.builder().rewrites |= Rewrites::FOLD;
        self.read_computation(Instruction { words: &words })?;
        self.builder().rewrites = rewrites;
        Ok(())
    }

    /// The value of an integer constant. One that needs more than 32 bits saturates.
    pub(super) fn literal(&mut self, id: u32) -> Result<u32> {
        match self.index(id)? {
            Index::Constant(value) => Ok(value),
            Index::Dynamic(_) => Err(bad_id("expected an integer constant, and found id", id)),
        }
    }

    /// An integer that picks a part of something.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn index(&mut self, id: u32) -> Result<Index> {
        match self.ids.near(id) {
            Some(entry) if entry.kind == Kind::Constant && entry.shape == Type::I32 => Ok(Index::Constant(entry.low())),
            _ => self.computed_index(id),
        }
    }

    #[inline(never)]
    fn computed_index(&mut self, id: u32) -> Result<Index> {
        let value = self.integer(id)?;
        Ok(match self.builder().ir.constant(value) {
            Some(bits) => Index::Constant(u32::try_from(bits).unwrap_or(u32::MAX)),
            None => Index::Dynamic(self.resize(value, Type::I32, true)),
        })
    }
}

#[derive(Clone, Copy)]
pub(super) enum Index {
    Constant(u32),
    /// An i32.
    Dynamic(Value),
}
