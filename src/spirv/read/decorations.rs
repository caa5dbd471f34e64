//! Names and decorations. They come before what they describe, so they are chained to its id until it is defined.

use spirv::Decoration;

use super::ids::{Entry, Ids, Marks, Undefined};
use super::op::{self, numbers};
use super::words::{Instruction, Module, unsupported};
use crate::arena::{List, Scratch};
use crate::error::{Enumerant, Error, Place, Result};
use crate::ir::VariableFlags;
use crate::lower::Budget;
use crate::lower::types::{Given, Member, Name, Qualifiers};
use crate::spirv::enumerants::FLAG_DECORATIONS;

/// The word at which an instruction starts, in a chain. Links count from 1.
#[derive(Clone, Copy, Default)]
struct Note {
    at: u32,
    next: u32,
}

/// All that is said of one id.
#[derive(Clone, Copy, Default)]
pub(super) struct Decorations {
    /// Its `stride` may also be an array's.
    pub qualifiers: Qualifiers,
    pub spec_id: Option<u32>,
    pub is_buffer_block: bool,
}

/// Chains of instructions that are to be read later.
pub(super) struct Notes<'r> {
    module: Module<'r>,
    notes: List<'r, Note>,
}

impl<'r> Notes<'r> {
    #[inline]
    pub(super) fn new(module: Module<'r>, scratch: Scratch<'r>) -> Result<Self> {
        Ok(Self { module, notes: scratch.list(module.words.len() / 14)? })
    }

    /// Puts the instruction at word `at` in front of a chain, and gives the new chain.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn add(&mut self, at: u32, chain: u32) -> Result<u32> {
        self.notes.push(Note { at, next: chain })?;
        Ok(self.notes.len() as u32)
    }

    /// Takes the first instruction off `chain`, and gives its word.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn next(&self, chain: &mut u32) -> Option<u32> {
        let note = self.notes.get((*chain as usize).wrapping_sub(1))?;
        *chain = note.next;
        Some(note.at)
    }

    /// Notes that the decoration or the member's name at word `at` describes `id`.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn attach(&mut self, ids: &mut Ids, id: u32, at: u32) -> Result<()> {
        let Entry::Undefined(undefined) = ids.get(id)? else {
            return Err(Error::invalid("a decoration or a member's name comes after what it describes"));
        };
        undefined.decorations = self.add(at, undefined.decorations)?;
        Ok(())
    }

    /// `OpGroupDecorate`.
    pub(super) fn attach_group(&mut self, ids: &mut Ids, budget: &mut Budget, instruction: Instruction) -> Result<()> {
        let id = instruction.word(1);
        let Entry::Undefined(group) = *ids.get(id)? else {
            return Err(super::ids::bad_id("this is not a decoration group: id", id));
        };
        let marks = *ids.marks(id)? & (Marks::PRECISE | Marks::BLOCK);
        for target in instruction.words_from(2) {
            ids.marks(target)?.insert(marks);
            let mut chain = group.decorations;
            while let Some(at) = self.next(&mut chain) {
                budget.spend(1)?;
                self.attach(ids, target, at)?;
            }
        }
        Ok(())
    }

    /// The decorations of an id that has not been defined yet. Those of a struct's `members` go to them.
    pub(super) fn gather(&self, undefined: Undefined, members: &mut [Member]) -> Result<Decorations> {
        let (mut own, mut chain) = (Decorations::default(), undefined.decorations);
        own.qualifiers.name = undefined.name;
        while let Some(at) = self.next(&mut chain) {
            let note = self.module.instruction(at)?;
            let added = if note.opcode() == op::Decorate {
                own.add(note.word(2), note.word(3))
            } else {
                match members.get_mut(note.word(2) as usize) {
                    None => Err(Error::invalid("a decoration or a name is for a member that does not exist")),
                    Some(member) if note.opcode() == op::MemberName => {
                        member.qualifiers.name = Name(at);
                        Ok(())
                    }
                    Some(member) => qualify(&mut member.qualifiers, note.word(3), note.word(4)),
                }
            };
            added.map_err(|error| error.at(Place::Word(at)))?;
        }
        Ok(own)
    }

    /// The same, for an id that is not a struct.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn of(&self, ids: &mut Ids, id: u32) -> Result<Decorations> {
        self.gather(ids.undefined(id)?, &mut [])
    }
}

impl Decorations {
    #[cfg_attr(not(small), inline(always))]
    fn add(&mut self, decoration: u32, operand: u32) -> Result<()> {
        if decoration == Decoration::SpecId as u32 {
            self.spec_id = Some(operand);
        } else if decoration == Decoration::BufferBlock as u32 {
            self.is_buffer_block = true;
        } else {
            qualify(&mut self.qualifiers, decoration, operand)?;
        }
        Ok(())
    }
}

#[cfg_attr(not(small), inline(always))]
#[allow(non_upper_case_globals, reason = "the names are the specification's")]
fn qualify(to: &mut Qualifiers, decoration: u32, operand: u32) -> Result<()> {
    numbers!(Decoration: Location Offset BuiltIn InputAttachmentIndex ArrayStride MatrixStride DescriptorSet XfbBuffer);
    numbers!(Decoration: Binding XfbStride Component Index Stream RowMajor GLSLShared GLSLPacked Aliased AliasedPointer);
    numbers!(Decoration: RestrictPointer Uniform NonUniform);
    let small = |most: u32| match operand <= most {
        true => Ok(operand as u8),
        false => Err(Error::invalid("a Component, Index or Stream is out of range")),
    };
    match decoration {
        Location => (to.location, to.given) = (operand, to.given | Given::LOCATION),
        Offset => (to.offset, to.given) = (operand, to.given | Given::OFFSET),
        BuiltIn => (to.location, to.flags) = (operand, to.flags | VariableFlags::BUILT_IN),
        InputAttachmentIndex => to.location = operand,
        ArrayStride | MatrixStride => to.stride = operand,
        DescriptorSet => to.set = operand,
        XfbBuffer => (to.set, to.given) = (operand, to.given | Given::XFB_BUFFER),
        Binding | XfbStride => to.binding = operand,
        Component => to.component = small(3)?,
        Index => to.index = small(1)?,
        Stream => (to.stream, to.given) = (small(u8::MAX.into())?, to.given | Given::STREAM),
        RowMajor => to.given |= Given::ROW_MAJOR,
        GLSLShared | GLSLPacked | Aliased | AliasedPointer | RestrictPointer | Uniform | NonUniform => {}
        _ => {
            let known = FLAG_DECORATIONS.iter().find(|(known, _)| *known as u32 == decoration);
            to.flags |= known.ok_or(unsupported(Enumerant::Decoration, decoration))?.1;
        }
    }
    Ok(())
}

/// A name is the word of its `OpName` or `OpMemberName`.
impl crate::lower::interface::Names for Module<'_> {
    fn text(&self, Name(at): Name) -> &[u8] {
        match self.instruction(at) {
            Ok(name) if at != 0 => name.string(if name.opcode() == op::Name { 2 } else { 3 }),
            _ => &[],
        }
    }
}
