//! Adds an entry point to a module that the writer has made from the others of its source.
//!
//! That module's instructions start the sections, and ids go on from its bound. Each entry point has variables of its
//! own. Only what a module may not have twice is shared: plain types, specialisation constants and the workgroup size.

use spirv::{AddressingModel, BuiltIn, Capability, Decoration, Op as Spv};

use super::header::HEADER_WORDS;
use super::{Id, Section, Writer};
use crate::error::Result;

/// How far the sections reached before this entry point.
#[derive(Clone, Copy, Default)]
pub(super) struct Earlier {
    decorations: usize,
    globals: usize,
}

impl Earlier {
    pub(super) fn is_some(self) -> bool {
        self.globals != 0
    }
}

/// The opcode and the operands of each.
fn instructions(mut words: &[u32]) -> impl Iterator<Item = (u32, &[u32])> {
    core::iter::from_fn(move || {
        let ([head, operands @ ..], rest) = words.split_at_checked((*words.first()? >> 16) as usize)? else {
            return None;
        };
        words = rest;
        Some((head & 0xFFFF, operands))
    })
}

impl Writer<'_, '_> {
    #[cold]
    pub(super) fn resume(&mut self, module: &[u8]) -> Result<()> {
        const BOUND: usize = 3;
        let word = |at: usize| module.as_chunks().0.get(at).map(|&word| u32::from_le_bytes(word));
        let bound = word(BOUND).unwrap_or(self.main);
        (self.main, self.block, self.next_id) = (bound, bound + 1, bound + 2);
        let (mut at, mut is_in_functions) = (HEADER_WORDS, false);
        while let Some(head) = word(at) {
            let (op, end) = (Spv::from_u32(head & 0xFFFF).unwrap_or(Spv::Nop), at + (head >> 16).max(1) as usize);
            is_in_functions |= op == Spv::Function;
            self.has_extended_instructions |= op == Spv::ExtInstImport;
            if op == Spv::MemoryModel && word(at + 1) == Some(AddressingModel::PhysicalStorageBuffer64 as u32) {
                self.require(Capability::PhysicalStorageBufferAddresses);
            }
            let section = match op {
                _ if is_in_functions => Some(Section::Locals),
                Spv::Capability | Spv::Extension | Spv::ExtInstImport | Spv::MemoryModel => None,
                Spv::EntryPoint => Some(Section::EntryPoints),
                Spv::ExecutionMode | Spv::ExecutionModeId => Some(Section::Modes),
                Spv::Name | Spv::MemberName => Some(Section::Names),
                Spv::Decorate | Spv::MemberDecorate => Some(Section::Decorations),
                _ => Some(Section::Globals),
            };
            if let Some(section) = section {
                (at..end).filter_map(word).try_for_each(|word| self.sections[section as usize].push(word))?;
            }
            at = end;
        }
        let [decorations, globals] =
            [Section::Decorations, Section::Globals].map(|part| self.sections[part as usize].len());
        self.earlier = Earlier { decorations, globals };
        Ok(())
    }

    /// The same type, if an earlier entry point has it and it may not be declared again.
    #[cold]
    pub(super) fn earlier_type(&self, op: Spv, operands: &[u32]) -> Option<Id> {
        let is_unique = !matches!(op, Spv::TypeStruct | Spv::TypeArray | Spv::TypeRuntimeArray | Spv::TypePointer);
        let globals = self.sections[Section::Globals as usize].get(..self.earlier.globals).filter(|_| is_unique)?;
        instructions(globals).find_map(|(known, words)| match words {
            [id, rest @ ..] if known == op as u32 && rest == operands => Some(*id),
            _ => None,
        })
    }

    fn earlier_decorations(&self, wanted: Decoration) -> impl Iterator<Item = (Id, u32)> {
        let decorations = self.sections[Section::Decorations as usize].get(..self.earlier.decorations);
        instructions(decorations.unwrap_or_default()).filter_map(move |(op, operands)| match *operands {
            [id, decoration, operand] if op == Spv::Decorate as u32 && decoration == wanted as u32 => {
                Some((id, operand))
            }
            _ => None,
        })
    }

    /// Every entry point declares them all, in one order.
    pub(super) fn earlier_spec_constant(&self, number: usize) -> Option<Id> {
        self.earlier_decorations(Decoration::SpecId).nth(number).map(|(id, _)| id)
    }

    pub(super) fn has_earlier_workgroup_size(&self) -> bool {
        self.earlier_decorations(Decoration::BuiltIn).any(|(_, built_in)| built_in == BuiltIn::WorkgroupSize as u32)
    }
}
