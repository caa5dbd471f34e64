//! Names and decorations. They come before what they describe, so they are chained to its id until it is defined.

use bitflags::bitflags;
use spirv::Decoration;

use super::ids::{Entry, Kind, Marks};
use super::op::numbers;
use super::words::{Instruction, unsupported};
use super::{Reader, op};
use crate::error::{Enumerant, Error, Result};
use crate::ir::{FastMath, VariableFlags};
use crate::spirv::enumerants::FLAG_DECORATIONS;

/// An instruction's place, in a chain. Links count from 1.
#[derive(Clone, Copy, Default)]
pub(super) struct Note {
    at: u32,
    next: u32,
}

bitflags! {
    /// Decorations that the IR's variables do not carry as flags.
    #[derive(Clone, Copy, Default)]
    pub(super) struct Has: u8 {
        const LOCATION = 1 << 0;
        const OFFSET = 1 << 1;
        const SPEC_ID = 1 << 2;
        const ROW_MAJOR = 1 << 3;
        const BUFFER_BLOCK = 1 << 4;
        const XFB_BUFFER = 1 << 5;
        const STREAM = 1 << 6;
    }
}

/// All that is said of one id or member. Decorations that never meet share a field.
#[derive(Clone, Copy, Default)]
pub(super) struct Decorations {
    /// The place of its name, or 0.
    pub name: u32,
    pub flags: VariableFlags,
    /// Also a built-in, an input attachment's index or a specialisation id.
    pub location: u32,
    pub offset: u32,
    /// Of an array or a matrix.
    pub stride: u32,
    /// Also a transform feedback buffer.
    pub set: u32,
    /// Also that buffer's stride.
    pub binding: u32,
    pub has: Has,
    pub component: u8,
    pub index: u8,
    pub stream: u8,
}

impl Decorations {
    #[cfg_attr(not(small), inline(always))]
    #[allow(non_upper_case_globals, reason = "the names are the specification's")]
    fn add(&mut self, decoration: u32, operand: u32) -> Result<()> {
        numbers!(Decoration: Location Offset SpecId BuiltIn InputAttachmentIndex ArrayStride MatrixStride DescriptorSet);
        numbers!(Decoration: XfbBuffer Binding XfbStride Component Index Stream RowMajor BufferBlock GLSLShared);
        numbers!(Decoration: GLSLPacked Aliased AliasedPointer RestrictPointer Uniform NonUniform);
        let small = |most: u32| match operand <= most {
            true => Ok(operand as u8),
            false => Err(Error::invalid("a Component, Index or Stream is out of range")),
        };
        match decoration {
            Location => (self.location, self.has) = (operand, self.has | Has::LOCATION),
            Offset => (self.offset, self.has) = (operand, self.has | Has::OFFSET),
            SpecId => (self.location, self.has) = (operand, self.has | Has::SPEC_ID),
            BuiltIn => (self.location, self.flags) = (operand, self.flags | VariableFlags::BUILT_IN),
            InputAttachmentIndex => self.location = operand,
            ArrayStride | MatrixStride => self.stride = operand,
            DescriptorSet => self.set = operand,
            XfbBuffer => (self.set, self.has) = (operand, self.has | Has::XFB_BUFFER),
            Binding | XfbStride => self.binding = operand,
            Component => self.component = small(3)?,
            Index => self.index = small(1)?,
            Stream => (self.stream, self.has) = (small(u8::MAX.into())?, self.has | Has::STREAM),
            RowMajor => self.has |= Has::ROW_MAJOR,
            BufferBlock => self.has |= Has::BUFFER_BLOCK,
            GLSLShared | GLSLPacked | Aliased | AliasedPointer | RestrictPointer | Uniform | NonUniform => {}
            _ => {
                let known = FLAG_DECORATIONS.iter().find(|(known, _)| *known as u32 == decoration);
                self.flags |= known.ok_or(unsupported(Enumerant::Decoration, decoration))?.1;
            }
        }
        Ok(())
    }
}

impl<'r> Reader<'r, '_> {
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn add_note(&mut self, at: u32, next: u32) -> Result<u32> {
        self.notes.push(Note { at, next })?;
        Ok(self.notes.len() as u32)
    }

    /// The place of the note at `link`, which moves on.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn next_note(&self, link: &mut u32) -> Option<u32> {
        let note = self.notes.get((*link as usize).wrapping_sub(1))?;
        *link = note.next;
        Some(note.at)
    }

    #[cfg_attr(not(small), inline(always))]
    fn chain(&mut self, id: u32, at: u32) -> Result<()> {
        let slot = self.ids.slot(id)?;
        if self.ids.entries[slot].kind != Kind::Unknown {
            return Err(Error::invalid("a decoration or a member's name comes after what it describes"));
        }
        self.ids.entries[slot].data = self.add_note(at, self.ids.entries[slot].low())?.into();
        Ok(())
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn note_name(&mut self, instruction: Instruction) -> Result<()> {
        let entry = self.ids.get(instruction.word(1))?;
        if entry.kind == Kind::Unknown {
            entry.tag = self.at;
        }
        Ok(())
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn note_member_name(&mut self, instruction: Instruction) -> Result<()> {
        if self.options.strip_names { Ok(()) } else { self.chain(instruction.word(1), self.at) }
    }

    /// The decoration itself is word `index`.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn note_decoration(&mut self, instruction: Instruction, index: usize) -> Result<()> {
        use Decoration::*;
        let (target, decoration) = (instruction.word(1), instruction.word(index));
        let is = |known: Decoration| decoration == known as u32;
        if is(RelaxedPrecision) || is(ColMajor) {
            return Ok(());
        } else if is(Block) {
            return self.ids.marks(target).map(|marks| marks.insert(Marks::BLOCK));
        } else if is(NoContraction) {
            self.has_precise = true;
            return self.ids.marks(target).map(|marks| marks.insert(Marks::PRECISE));
        } else if is(Invariant) {
            self.math = FastMath::empty();
        } else if is(FPRoundingMode) {
            return Err(unsupported(Enumerant::Decoration, decoration));
        }
        self.chain(target, self.at)
    }

    pub(super) fn note_group(&mut self, instruction: Instruction) -> Result<()> {
        let group = self.ids.expect(instruction.word(1), Kind::Unknown, "this is not a decoration group: id")?;
        let marks = *self.ids.marks(instruction.word(1))? & (Marks::PRECISE | Marks::BLOCK);
        for target in instruction.words_from(2) {
            self.ids.marks(target)?.insert(marks);
            let mut link = group.low();
            while let Some(at) = self.next_note(&mut link) {
                self.spend(1)?;
                self.chain(target, at)?;
            }
        }
        Ok(())
    }

    /// Gathers the decorations of an id from the entry that it had before its definition.
    /// Those of a struct's members go to the members from `first_member` on.
    pub(super) fn decorations(&mut self, undefined: Entry, first_member: usize) -> Result<Decorations> {
        let mut own = Decorations { name: undefined.tag, ..Decorations::default() };
        let mut link = undefined.low();
        while let Some(at) = self.next_note(&mut link) {
            let note = self.module.instruction(at)?;
            let added = if note.opcode() == op::Decorate {
                own.add(note.word(2), note.word(3))
            } else {
                match self.members.get_mut(first_member.saturating_add(note.word(2) as usize)) {
                    None => Err(Error::invalid("a decoration or a name is for a member that does not exist")),
                    Some(member) if note.opcode() == op::MemberName => {
                        member.decorations.name = at;
                        Ok(())
                    }
                    Some(member) => member.decorations.add(note.word(3), note.word(4)),
                }
            };
            added.inspect_err(|_| self.at = at)?;
        }
        Ok(own)
    }

    /// The decorations of an id that is not a struct and has not been defined yet.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn decorations_of(&mut self, id: u32) -> Result<Decorations> {
        let undefined = self.ids.expect(id, Kind::Unknown, "there is a second definition of id")?;
        self.decorations(undefined, usize::MAX)
    }

    /// The text of the `OpName` or `OpMemberName` at word `at`; nothing if that is 0.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn name(&self, at: u32) -> &'r [u8] {
        match self.module.instruction(at) {
            Ok(name) if at != 0 && !self.options.strip_names => {
                name.string(if name.opcode() == op::Name { 2 } else { 3 })
            }
            _ => &[],
        }
    }
}
