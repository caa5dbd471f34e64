//! Names and decorations. They come before what they describe, so they are chained to its id until it is defined.

use spirv::Decoration;

use super::ids::{Ids, Marks, Undefined};
use super::op::{self, numbers};
use super::words::{Instruction, Module, unsupported};
use crate::arena::{List, Scratch};
use crate::error::{Enumerant, Error, Place, Result};
use crate::ir::VariableFlags;
use crate::lower::Budget;
use crate::lower::interface::{Names, Text};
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
        let late = Error::invalid("a decoration or a member's name comes after what it describes");
        let next = ids.get(id)?.replace_decorations(self.notes.len() as u32 + 1).ok_or(late)?;
        self.notes.push(Note { at, next })
    }

    /// `OpGroupDecorate`.
    pub(super) fn attach_group(&mut self, ids: &mut Ids, budget: &mut Budget, instruction: Instruction) -> Result<()> {
        let id = instruction.word(1);
        let Some(group) = ids.get(id)?.as_undefined() else {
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

    /// Adds to `own` the decorations of an id that has not been defined yet. Those of a struct's `members` go to them.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn gather(&self, undefined: Undefined, own: &mut Decorations, members: &mut [Member]) -> Result<()> {
        let mut chain = undefined.decorations;
        own.qualifiers.name = undefined.name;
        while let Some(at) = self.next(&mut chain) {
            if cfg!(small) || self.add_plainly(at, own, members).is_none() {
                self.add_any(at, own, members).map_err(|error| error.at(Place::Word(at)))?;
            }
        }
        Ok(())
    }

    /// The same, for an id that is not a struct.
    #[inline(never)]
    pub(super) fn of(&self, ids: &mut Ids, id: u32) -> Result<Decorations> {
        let mut own = Decorations::default();
        self.gather(ids.undefined(id)?, &mut own, &mut []).map(|()| own)
    }

    /// The quick way, for a member's name or a decoration that only sets a number.
    #[cfg_attr(not(small), inline(always))]
    fn add_plainly(&self, at: u32, own: &mut Decorations, members: &mut [Member]) -> Option<()> {
        let [head, _, first, second, third] = Instruction { words: self.module.words.get(at as usize..)? }.first()?;
        if head == 4 << 16 | op::Decorate {
            return set_number(&mut own.qualifiers, first, second);
        }
        let qualifiers = &mut members.get_mut(first as usize)?.qualifiers;
        if head == 5 << 16 | op::MemberDecorate {
            return set_number(qualifiers, second, third);
        }
        (head & 0xFFFF == op::MemberName && head >> 16 > 2).then(|| qualifiers.name = Name(at))
    }

    #[inline(never)]
    fn add_any(&self, at: u32, own: &mut Decorations, members: &mut [Member]) -> Result<()> {
        let note = self.module.instruction(at)?;
        let (to, first) = if note.opcode() == op::Decorate {
            (&mut own.qualifiers, 2)
        } else if let Some(member) = members.get_mut(note.word(2) as usize) {
            (&mut member.qualifiers, 3)
        } else {
            return Err(Error::invalid("a decoration or a name is for a member that does not exist"));
        };
        match (note.opcode(), note.word(first), note.word(first + 1)) {
            (op::MemberName, ..) => to.name = Name(at),
            (op::Decorate, decoration, id) if decoration == Decoration::SpecId as u32 => own.spec_id = Some(id),
            (op::Decorate, decoration, _) if decoration == Decoration::BufferBlock as u32 => own.is_buffer_block = true,
            (_, decoration, operand) => {
                return set_number(to, decoration, operand).map_or_else(|| qualify(to, decoration, operand), Ok);
            }
        }
        Ok(())
    }
}

/// A decoration whose operand goes to one of the qualifiers' numbers.
#[derive(Clone, Copy)]
struct Number {
    /// Location, offset, stride, set or binding.
    field: u8,
    given: Given,
    is_built_in: bool,
}

const NUMBERS: [Number; Decoration::InputAttachmentIndex as usize + 1] = {
    use Decoration::*;
    const fn number(field: u8, given: Given) -> Number {
        Number { field, given, is_built_in: false }
    }
    let mut table = [number(u8::MAX, Given::empty()); _];
    table[Location as usize] = number(0, Given::LOCATION);
    table[BuiltIn as usize] = Number { is_built_in: true, ..number(0, Given::empty()) };
    table[InputAttachmentIndex as usize] = number(0, Given::empty());
    table[Offset as usize] = number(1, Given::OFFSET);
    table[ArrayStride as usize] = number(2, Given::empty());
    table[MatrixStride as usize] = number(2, Given::empty());
    table[DescriptorSet as usize] = number(3, Given::empty());
    table[XfbBuffer as usize] = number(3, Given::XFB_BUFFER);
    table[Binding as usize] = number(4, Given::empty());
    table[XfbStride as usize] = number(4, Given::empty());
    table
};

#[cfg_attr(not(small), inline(always))]
fn set_number(to: &mut Qualifiers, decoration: u32, operand: u32) -> Option<()> {
    let number = NUMBERS.get(decoration as usize)?;
    let mut fields = [&mut to.location, &mut to.offset, &mut to.stride, &mut to.set, &mut to.binding];
    **fields.get_mut(usize::from(number.field))? = operand;
    to.given |= number.given;
    to.flags |= if number.is_built_in { VariableFlags::BUILT_IN } else { VariableFlags::empty() };
    Some(())
}

/// Any other decoration.
#[allow(non_upper_case_globals, reason = "the names are the specification's")]
fn qualify(to: &mut Qualifiers, decoration: u32, operand: u32) -> Result<()> {
    numbers!(Decoration: Component Index Stream RowMajor GLSLShared GLSLPacked Aliased AliasedPointer);
    numbers!(Decoration: RestrictPointer Uniform NonUniform UserSemantic UserTypeGOOGLE);
    let small = |most: u32| match operand <= most {
        true => Ok(operand as u8),
        false => Err(Error::invalid("a Component, Index or Stream is out of range")),
    };
    match decoration {
        Component => to.component = small(3)?,
        Index => to.index = small(1)?,
        Stream => (to.stream, to.given) = (small(u8::MAX.into())?, to.given | Given::STREAM),
        RowMajor => to.given |= Given::ROW_MAJOR,
        GLSLShared | GLSLPacked | Aliased | AliasedPointer | RestrictPointer | Uniform | NonUniform => {}
        UserSemantic | UserTypeGOOGLE => {}
        _ => {
            let known = FLAG_DECORATIONS.iter().find(|(known, _)| *known as u32 == decoration);
            to.flags |= known.ok_or(unsupported(Enumerant::Decoration, decoration))?.1;
        }
    }
    Ok(())
}

/// A name is the word of its `OpName` or `OpMemberName`.
impl Names for Module<'_> {
    fn text(&self, Name(at): Name) -> Text<'_> {
        let found = || {
            let rest = self.words.get(at as usize..).filter(|_| at != 0)?;
            let head = u32::from_le_bytes(*rest.first()?) as usize;
            // The string is the last operand, and its terminator is in its last word.
            let (start, last) = (if head as u32 & 0xFFFF == op::Name { 2 } else { 3 }, (head >> 16).wrapping_sub(1));
            let in_last = 4 - u32::from_le_bytes(*rest.get(last)?).leading_zeros() as usize / 8;
            Some(Text { source: rest.get(start..)?.as_flattened(), length: 4 * last.checked_sub(start)? + in_last })
        };
        found().unwrap_or_default()
    }
}
